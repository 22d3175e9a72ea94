"""Many files on a local Dask cluster give what Python computes from all of their rows."""

import json
import logging
import re
import sqlite3
import statistics
from collections import Counter
from contextlib import closing, nullcontext
from functools import partial

import numpy as np
import pytest
from distributed import Client, LocalCluster

from support import code_of, connect, encode

TABLE = "sales(item, day, price, v)"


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
        (f"item{random.zipf(1.5) % 40}", int(random.integers(7)), 7 + 3 * random.normal(),
         json.dumps([x or None for x in random.integers(4, size=3).tolist()]))
        for _ in range(600)
    ]


def write(directory, parts):
    """A file for each part, under a name that a URI must escape."""
    paths = [directory / f"tenant #{i}?.db" for i in range(len(parts))]
    for path, part in zip(paths, parts):
        with closing(connect(path)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.fill(TABLE, part)
    return paths


def uneven(rows):
    return [rows[:1], [], rows[1:200], rows[200:]]


@pytest.fixture
def files(rows, tmp_path):
    return write(tmp_path, uneven(rows))


@pytest.fixture
def merged(package, client, tmp_path):
    """Runs the guide's recipe for `table` on any parts: its first file's query, then its merge."""
    def run(table, parts):
        recipe = rf"CREATE TABLE {table} AS(.*?)UNION ALL.*?;(.*?);"
        query, merge = re.search(recipe, code_of("guides/many-databases.md", "sql"), re.S).groups()
        query = query.replace("north.", "")
        merge = re.sub(rf"\b{table}\b", "parts", merge)
        return package.many.query_files(client, write(tmp_path, parts), query, merge)

    return run


def sales(values):
    return [("tea", 1, value, value) for value in values]


@pytest.mark.parametrize("prices", [
    [1e100, 0.1, -1e100, 0.7], range(2**60, 2**60 + 7), [np.inf, -np.inf, 1], [np.inf, 1, 2],
], ids=["cancelling", "timestamps", "both infinities", "an infinity"])
def test_moments_are_those_of_one_file(db, merged, prices):
    db.fill(TABLE, sales(prices))
    assert merged("moments", [sales(prices[:2]), [], sales(prices[2:])]) == db.rows(
        "SELECT tsum(price), tmean(price), tvar(price), tmin(price), tmax(price) FROM sales")


def test_quantiles_distinct_counts_and_top_values(merged, rows):
    prices, items = sorted(row[2] for row in rows), Counter(row[0] for row in rows)
    ((quantiles, distinct, top),) = merged("summaries", uneven(rows))
    assert json.loads(quantiles) == pytest.approx([prices[299], prices[593]], rel=0.01)
    assert (distinct, dict(json.loads(top))) == (len(items), dict(items.most_common(3)))


def test_the_guides_program(package, client, rows, tmp_path, monkeypatch):
    (tmp_path / "tenants").mkdir()
    write(tmp_path / "tenants", uneven(rows))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("distributed.Client", lambda: nullcontext(client))
    names = {"__name__": "__main__"}
    exec(code_of("guides/many-databases.md", "python"), names)
    ((mean, variance, p99, distinct, top),) = names["summary"]
    prices, items = sorted(row[2] for row in rows), Counter(row[0] for row in rows)
    assert (mean, variance) == (statistics.mean(prices), statistics.pvariance(prices))
    assert p99 == pytest.approx(prices[593], rel=0.01)
    assert (distinct, json.loads(top)[0]) == (len(items), items.most_common(1)[0][0])


def test_undefined_parts_are_counted(merged):
    both = [encode([np.inf, 1]), encode([-np.inf, 1])]
    assert merged("vectors", [sales(both), [], sales(["[1,2]"])])[0][-1] == 1


@pytest.mark.parametrize("sparse", [False, True])
def test_means_of_vectors_with_gaps(merged, rows, sparse):
    vectors = np.array([json.loads(row[3]) for row in rows], float)
    blobs = [encode(v, stored=~np.isnan(v) if sparse else None) for v in vectors]
    ((means, undefined),) = merged("vectors", [*uneven(sales(blobs)), sales([None])])
    assert (json.loads(means), undefined) == (pytest.approx(np.nanmean(vectors, 0).tolist()), 0)


def test_histograms(merged, rows):
    prices = [row[2] for row in rows]
    ((counts,),) = merged("bins", uneven(rows))
    assert json.loads(counts) == np.histogram(prices, [-np.inf, 5, 9, np.inf])[0].tolist()


def test_vocabularies(merged, rows):
    found = merged("counts", uneven(rows))
    expected = Counter(row[0] for row in rows)
    assert {value: count for _, value, count in found} == expected
    assert [count for *_, count in found] == sorted(expected.values(), reverse=True)


def test_reductions(merged, rows):
    items = sorted({row[0] for row in rows})
    totals = [pytest.approx(sum(row[2] for row in rows if row[0] == item)) for item in items]
    assert merged("totals", uneven(rows)) == list(zip(items, totals))


def test_one_value_is_not_taken_for_a_list(package, client, files):
    for paths, parameters in (str(files[0]), ()), (files[0], ()), (files, "tea"):
        with pytest.raises(TypeError, match="expected a list of"):
            package.many.query_files(client, paths, "SELECT 1", "SELECT 1", parameters)


def test_a_large_parameter(package, client, files):
    query, merge = "SELECT length(?) AS size", "SELECT sum(size) FROM parts"
    assert package.many.query_files(client, files, query, merge, [bytes(200_000)]) == [(800_000,)]


def test_a_fit_of_a_wide_query(db, package, client, files, rows):
    query = f"SELECT {', '.join(f'day + {i} AS c{i}' for i in range(300))} FROM sales"
    spec = ", ".join(f"c{i} scale01" for i in range(0, 300, 2))
    db.fill(TABLE, rows)
    expected = db.one("SELECT fit FROM tfit(?, ?)", query, spec)
    assert package.many.fit_files(client, files, query, spec) == expected


def test_order_parameters_and_fresh_reads(package, client, files):
    query = "SELECT count(*) + ? FROM sales"

    def counts():
        return package.many.query_files(client, files, query, "SELECT * FROM parts", [1000])

    assert counts() == [(1001,), (1000,), (1199,), (1400,)]
    # Dask reuses the result of a pure task for as long as anyone holds it.
    job = partial(package.many._run_query, query)
    held = client.map(partial(package.many._read_part, job=job, parameters=[1000]), [str(files[0])])
    client.gather(held)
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


SPEC = """price zscore(fill=median), item onehot(top_k=5, missing="it's"), day buckets(n=3)"""


def test_the_fit_of_many_files_is_that_of_all_their_rows(package, client, files, rows, db):
    db.fill(TABLE, [row for row in rows if row[1] > 1])
    query = "SELECT * FROM sales WHERE day > :first -- not the weekend"
    fit = package.many.fit_files(client, files, query, SPEC, {"first": 1})
    assert fit == db.one("SELECT fit FROM tfit('sales', ?)", SPEC)
    prices = [row[2] for row in rows if row[1] > 1]
    assert db.call("tensor_apply_column", fit, "price", 0) == pytest.approx(
        -statistics.mean(prices) / statistics.pstdev(prices))


def test_a_fit_finds_each_files_columns_by_name(package, client, files):
    expected = package.many.fit_files(client, files, "SELECT * FROM sales", SPEC)
    with closing(connect(files[2])) as db:
        db.execute("ALTER TABLE sales RENAME TO old")
        db.execute("""CREATE TABLE sales AS SELECT price, 0 AS [it's "new"], day, item FROM old""")
    assert package.many.fit_files(client, files, "SELECT * FROM sales;", SPEC) == expected
    with closing(connect(files[3])) as db:
        db.execute("ALTER TABLE sales RENAME price TO cost")
    with pytest.raises(sqlite3.OperationalError, match="tenant #3.*price"):
        package.many.fit_files(client, files, "SELECT * FROM sales", SPEC)


def test_a_fit_does_not_guess_between_columns_of_one_name(package, client, files):
    fit = partial(package.many.fit_files, client, files, spec="price zscore")
    expected = fit("SELECT price FROM sales")
    assert fit("SELECT day, day, price FROM sales") == expected
    assert fit("SELECT day AS PRICE, price FROM sales") == expected
    with pytest.raises(sqlite3.OperationalError, match=r"'price \(column 2\)'"):
        fit("SELECT day AS price, price FROM sales")


def test_what_cannot_be_fitted_in_parts(package, client, files):
    with pytest.raises(ValueError, match="no rows"):
        package.many.fit_files(client, files, "SELECT * FROM sales WHERE 0", SPEC)
    with pytest.raises(sqlite3.OperationalError, match="merge"):
        package.many.fit_files(client, files, "SELECT * FROM sales", "item target, price label")
