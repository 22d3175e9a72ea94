"""Many files on a local Dask cluster give what one file with all of their rows gives."""

import logging
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from distributed import Client, LocalCluster

from support import connect

TABLE = "sales(item, day, price, embedding)"


@pytest.fixture(scope="module")
def client(package, tmp_path_factory):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, memory_limit=0,
        local_directory=str(tmp_path_factory.mktemp("dask")), silence_logs=logging.CRITICAL,
    ) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(1)
    return [
        (f"item{random.zipf(1.5) % 40}", int(random.integers(7)), 1e6 + random.normal(),
         str(random.integers(9, size=3).tolist()))
        for _ in range(600)
    ]


@pytest.fixture
def files(rows, tmp_path):
    """Of uneven sizes, one empty, with names that a URI must escape."""
    paths = [tmp_path / f"tenant #{i}?.db" for i in range(4)]
    for path, part in zip(paths, [rows[:1], [], rows[1:200], rows[200:]]):
        with closing(connect(path)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.fill(TABLE, part)
    return paths


MERGES = {
    "moments": (
        "SELECT tsum(price), tmean(price), tvar(price) FROM sales",
        "SELECT tsum(price) AS total, tsize(price) AS n, tmean(price) AS mean, tvar(price) AS var"
        " FROM sales",
        "SELECT tsum(total), grand, tmean(var + (mean - grand) * (mean - grand), 1, n)"
        " FROM parts, (SELECT tmean(mean, 1, n) AS grand FROM parts)",
    ),
    "tensors": (
        "SELECT tsum(embedding, 0) FROM sales",
        "SELECT tsum(embedding, 0) AS total FROM sales",
        "SELECT tsum(total, 0) FROM parts",
    ),
    "vocabulary": (
        "SELECT id, value, count FROM tvocab('SELECT item FROM sales', 10)",
        "SELECT value, count FROM tvocab('SELECT item FROM sales')",
        "SELECT id, value, count FROM tvocab('parts', 10)",
    ),
    "reduction": (
        "SELECT i0, value FROM treduce('SELECT item, day, price FROM sales', 'day')",
        "SELECT i0, value FROM treduce('SELECT item, day, price FROM sales', 'day')",
        "SELECT i0, value FROM treduce('parts', '[]')",
    ),
}


@pytest.mark.parametrize("name", MERGES)
def test_merged_parts_equal_one_file(package, client, files, rows, db, name):
    whole, query, merge = MERGES[name]
    db.fill(TABLE, rows)
    expected = [pytest.approx(row, rel=1e-9) for row in db.rows(whole)]
    assert package.many.query_files(client, files, query, merge) == expected


def test_order_parameters_and_fresh_reads(package, client, files):
    def counts():
        query = "SELECT count(*) + ? FROM sales"
        return package.many.query_files(client, files, query, "SELECT * FROM parts", [1000])

    assert counts() == [(1001,), (1000,), (1199,), (1400,)]
    with closing(connect(files[0])) as db:
        db.execute("DELETE FROM sales")
    assert counts()[0] == (1000,)


def test_an_error_names_the_file_and_nothing_is_written(package, client, files, tmp_path):
    missing = tmp_path / "missing.db"
    with pytest.raises(sqlite3.OperationalError, match="missing.db: unable to open"):
        package.many.query_files(client, [files[0], missing], "SELECT 1", "SELECT 1")
    assert not missing.exists()
    with pytest.raises(sqlite3.OperationalError, match="readonly"):
        package.many.query_files(client, files, "DELETE FROM sales", "SELECT 1")


def test_files_must_agree_on_the_columns(package, client, files):
    with closing(connect(files[2])) as db:
        db.execute("ALTER TABLE sales RENAME price TO cost")
    with pytest.raises(ValueError, match="tenant #2.*expected the columns"):
        package.many.query_files(client, files, "SELECT * FROM sales", "SELECT 1")
