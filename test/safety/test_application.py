"""The database that the guide "In an application" builds, beside a writer process and in tools."""

import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from support import EXTENSION, ROOT, code_of, connect, encode, shell_command, to_array
from test_docs import mistakes

GUIDE = "guides/in-an-application.md"
SPECS = [
    "refunded label, amount zscore(invalid=missing, fill=median), country onehot",
    "refunded label, country onehot, amount number(invalid=missing, fill=0)",
]
BAD_FIELDS = [None, "", "a lot", "N/A", "1e999", float("-inf"), 1e300, "[1,2]", "[1,", "a\0b", b"",
              b"\xff\xfe", encode([1.5, 2.5])]

# It never waits for a lock, so it fails if the reader ever blocks it. It reopens the file now and
# then, as a restarted application would, and stops when its input ends.
WRITER = f"""
import itertools, random, select, sqlite3, sys
inf, chance = float("inf"), random.Random(1)
for turn in itertools.count():
    if turn % 20 == 0:
        db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=60)
        db.enable_load_extension(True)
        db.load_extension(sys.argv[2])
        db.executescript("PRAGMA synchronous = OFF; PRAGMA busy_timeout = 0")
    db.execute("BEGIN IMMEDIATE")
    for _ in range(5):
        fields = [chance.choice(["CH", "DE", "FR"]), chance.randrange(600)]
        fields[chance.randrange(2)] = chance.choice({BAD_FIELDS!r} + fields * 9)
        db.execute("INSERT INTO orders(day, country, amount) VALUES (?, ?, ?)", [turn, *fields])
    for table in ["alerts", "every_alert"]:
        db.execute(f"INSERT INTO {{table}} VALUES (?, ?)", [turn % 3, 500 * turn + turn % 7 * 900])
    db.execute("COMMIT")
    if select.select([sys.stdin], [], [], 0.004)[0]:
        print(turn + 1)
        break
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("application")
    assert not mistakes((ROOT / "docs" / GUIDE).read_text("utf-8"), directory, "app.db")
    return directory / "app.db"


@pytest.fixture
def path(built, tmp_path):
    return shutil.copy(built, tmp_path)


@pytest.fixture
def db(path):
    with closing(connect(path)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
        yield connection


def without_extension(path, script):
    return subprocess.run(shell_command(path, load=()), input=script, capture_output=True)


def assert_reports_are_right(db):
    db.execute("BEGIN")
    means = db.rows("SELECT country, avg(risk) FROM orders WHERE risk NOTNULL GROUP BY 1")
    assert dict(db.rows("SELECT * FROM mean_risk")) == pytest.approx(dict(means))
    day = db.one("SELECT max(day) FROM orders")
    assert db.rows("SELECT country, count, amount_max FROM sales WHERE day = ?", day) == db.rows(
        "SELECT country, count(*), max(amount) FROM priced WHERE day = ? GROUP BY 1", day)
    db.execute("COMMIT")


def test_beside_a_writer_process(db, path, tmp_path):
    db.executescript("""DELETE FROM alerts; CREATE TABLE every_alert(host TEXT, at INTEGER);
        CREATE VIRTUAL TABLE temp.hourly USING tdedup(every_alert, time=at, within=3600)""")
    guide = {}
    exec(code_of(GUIDE, "python"), guide)
    before = db.one("SELECT count(*) FROM orders")
    statements, reads_of_pages, deadline = [], set(), time.monotonic() + 120
    command = [sys.executable, "-c", WRITER, path, EXTENSION]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        while len(reads_of_pages) < 45:
            assert writer.poll() is None and time.monotonic() < deadline
            statements.clear()
            db.set_trace_callback(statements.append)
            report = guide["refresh"](db)
            db.set_trace_callback(None)
            if not any("tensor_internal_row" in sql for sql in statements):
                reads_of_pages.add(repr(report))
            assert_reports_are_right(db)
            time.sleep(0.002)
        assert not without_extension(path, f"VACUUM INTO '{tmp_path}/copy.db';".encode()).stderr
        turns = int(writer.communicate()[0])
    assert db.rows("SELECT count(*), count(risk) FROM orders WHERE id > ?", before) == [
        (5 * turns, 5 * turns)]
    assert db.rows("SELECT * FROM alerts") == db.rows("SELECT * FROM hourly")
    assert 3 < db.one("SELECT count(*) FROM alerts") < turns
    with closing(connect(tmp_path / "copy.db")) as copy:
        assert_reports_are_right(copy)


@pytest.mark.parametrize("spec", SPECS)
def test_no_field_loses_its_row_and_no_model_swaps_them(db, path, spec):
    model = db.one("SELECT model FROM ttrain('orders', ?)", spec)
    with closing(connect(path)) as other:
        other.rows("UPDATE current SET model = ?", model)

    def risk(country, amount):
        row = db.execute("INSERT INTO orders(country, amount) VALUES (?, ?)", [country, amount])
        return db.one("SELECT risk FROM orders WHERE id = ?", row.lastrowid)

    in_order = [300, "DE"] if spec.index("amount") < spec.index("country") else ["DE", 300]
    assert risk("DE", 300) == db.call("tensor_predict", model, *in_order)
    for bad in BAD_FIELDS:
        assert risk("DE", bad) == risk("DE", None)
        assert risk(bad, 300) == risk("Atlantis", 300)


@pytest.mark.parametrize("item", ["amount zscore(fill=0)", "amount zscore(invalid=missing)"])
def test_a_model_that_would_refuse_rows_is_refused(db, item):
    source = "SELECT * FROM orders WHERE day < 3"
    deploy = "UPDATE current SET model = (SELECT model FROM ttrain(?, ?))"
    assert "column 'amount'" in db.error(deploy, source, f"refunded label, {item}")


@pytest.mark.parametrize("way", ["VACUUM; VACUUM INTO '{}';", ".backup '{}'", ".dump", "Python"])
def test_a_backup_without_the_extension(db, path, tmp_path, way):
    copy = tmp_path / "copy.db"
    if way == "Python":
        with closing(sqlite3.connect(path)) as stock, closing(sqlite3.connect(copy)) as target:
            stock.backup(target)
    else:
        shell = without_extension(path, way.format(copy).encode())
        assert not shell.stderr and not without_extension(copy, shell.stdout).stderr
    with closing(connect(copy)) as restored:
        for each in db, restored:
            each.execute("INSERT INTO orders(day, country, amount) VALUES (9, 'CH', 99)")
        for table in ["orders", "current", "sales", "commonest", "alerts"]:
            assert restored.rows(f"SELECT * FROM {table}") == db.rows(f"SELECT * FROM {table}")


@pytest.mark.parametrize("schema, lost", [
    ("CREATE TABLE t(v, total AS (tensor_sum(v)))", "t"),
    ("CREATE TABLE t(v CHECK (tensor_sum(v) > 0))", "t"),
    ("CREATE TABLE t(v); CREATE INDEX i ON t(tensor_sum(v))", "i"),
])
def test_what_the_guide_warns_of(db, path, tmp_path, schema, lost):
    db.executescript(schema)
    assert b"tensor_sum" in without_extension(path, b"VACUUM;").stderr
    without_extension(tmp_path / "copy.db", without_extension(path, b".dump").stdout)
    with closing(connect(tmp_path / "copy.db")) as restored:
        names = [name for name, in restored.rows("SELECT name FROM sqlite_master")]
        assert "orders" in names and lost not in names
    with pytest.raises(sqlite3.Error), closing(connect()) as target:
        target.executescript("\n".join(db.iterdump()))


@pytest.mark.parametrize("kind", [
    "number(", "scale01(indicator=1,", "zscore(log=both,", "robust(", "buckets(n=2,", "date("])
def test_under_invalid_missing_every_kind_gives_finite_features(db, kind):
    fit = db.one("SELECT tfit(?, id / 1e6) FROM orders", f"x {kind} invalid=missing, fill=mean)")
    missing = db.call("tensor_apply", fit, None)
    assert db.call("tensor_apply", fit, "[1,2,3]") == db.call("tensor_apply", fit, b"") == missing
    assert db.call("tensor_apply", fit, 1e6) != missing
    for value in [*BAD_FIELDS, 1e38]:
        assert np.isfinite(to_array(db.call("tensor_apply", fit, value))).all()


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="= does not reach the source")
def test_a_report_of_one_day_reads_that_day(db):
    db.executescript("""DROP TRIGGER score; INSERT INTO orders(day, country, amount)
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
        SELECT 10 + i / 50, NULL, i FROM n""")
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 1)
    assert db.rows("SELECT country, count FROM sales WHERE day = 20") == [(None, 50)]
    assert len(steps) < 5000  # That is less than one step for each row of the table.


def test_the_upsert_of_sketches_reads_only_its_batch(db):
    upsert = re.search(r"INSERT INTO daily\n.*?;", code_of(GUIDE, "sql"), re.S)[0]
    db.execute("""INSERT INTO visits(day, user, page, ms)
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
        SELECT 'busy', i, '/', i FROM n""")
    before_batch = db.one("SELECT max(id) - 10 FROM visits")
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 1)
    db.execute(upsert.replace("id > 0", "id > ?"), [before_batch])
    assert len(steps) < 5000
    assert db.one("SELECT tdistinct(users) FROM daily WHERE day = 'busy'") == 10
