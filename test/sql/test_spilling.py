"""Past tensor_memory_limit the results are those that memory gives."""

import sqlite3
import subprocess

import pytest
from keys import numbers
from support import shell_command

KEYS = ["i * 7919 % 30011", "'a long shared prefix ' || (i * i % 30011)", "(i % 9001) << 32"]
QUERIES = [
    "SELECT tuniques(k) FROM t",
    "SELECT tuniques(k, 20, 2) FROM t",
    "SELECT * FROM tvocab('SELECT k, v FROM t')",
    *(f"SELECT * FROM treduce('t', 'j', 0, '{op}')" for op in "sum mean min max count".split()),
]


@pytest.fixture(params=KEYS)
def db(db, request):
    value = "CASE WHEN i % 11 THEN i % 5 ELSE i / 4.0 END"
    rows = numbers(40000)
    db.execute(f"CREATE TABLE t AS SELECT {request.param} k, i j, {value} v FROM ({rows})")
    return db


# The smaller limit makes more runs than one merge can take.
@pytest.mark.parametrize("limit", [1, 300_000])
def test_results_are_the_same(db, limit):
    in_memory = [repr(db.rows(query)) for query in QUERIES]
    db.call("tensor_memory_limit", limit)
    for query, expected in zip(QUERIES, in_memory):
        assert repr(db.rows(query)) == expected, query
    grouped = db.rows("SELECT k, count(*) FROM t GROUP BY k ORDER BY k")
    assert db.rows("SELECT i0, value FROM treduce('t', 1, 0, 'count')") == grouped


def test_without_temporary_files_it_is_an_error(db):
    db.execute("PRAGMA temp_store = MEMORY")
    db.call("tensor_memory_limit", 100_000)
    for query in QUERIES + ["SELECT count(*) FROM tdedup('SELECT k FROM t')"]:
        assert "tensor_memory_limit" in db.error(query)


@pytest.mark.parametrize("table", ["tvocab('long')", "tdedup('long')"])
def test_long_keys_are_merged_a_few_at_a_time(table):
    """In the shell, since a heap limit is the whole process's. The keys take 60 MB."""
    script = f"""PRAGMA hard_heap_limit = 12000000; SELECT tensor_memory_limit(1000000);
        CREATE VIEW long AS SELECT printf('%d%.*c', i, 200000, 'x') FROM ({numbers(300)});
        SELECT count(*) FROM {table};"""
    done = subprocess.run(shell_command(":memory:", script), capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()[-1]) == ("", "300")


@pytest.mark.parametrize("verdict", [sqlite3.SQLITE_DENY, sqlite3.SQLITE_IGNORE])
def test_nothing_spills_if_temp_store_cannot_be_read(db, verdict):
    db.call("tensor_memory_limit", 100_000)
    db.set_authorizer(lambda action, *_: verdict if action == sqlite3.SQLITE_PRAGMA else 0)
    assert "may not read PRAGMA temp_store" in db.error("SELECT tuniques(k) FROM t")
