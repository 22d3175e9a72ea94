"""A statement that writes sees a table's rows as they were when it first read them."""

import pytest
from keys import numbers


@pytest.mark.parametrize("table", ["words", "tvocab('s')"])
def test_encoding_a_column_in_place(db, table):
    db.fill("s(a)", [(word,) for word in "ppqqqr"])
    db.execute("CREATE VIRTUAL TABLE words USING tvocab(s)")
    db.execute(f"UPDATE s SET a = (SELECT id FROM {table} WHERE value = s.a)")
    assert db.one("SELECT group_concat(a) FROM s") == "1,1,0,0,0,2"


def test_each_side_of_a_union(db):
    db.fill("s(a, b)", [("x", 1)])
    db.execute("CREATE VIRTUAL TABLE r USING treduce(s, dims=a, value=b, axes=[])")
    db.execute("INSERT INTO s SELECT * FROM r UNION ALL SELECT * FROM r")
    assert db.rows("SELECT b FROM s") == [(1,)] * 3


@pytest.mark.parametrize("limit", [2**30, 1], ids=["in memory", "spilled"])
def test_not_exists(db, limit):
    db.execute(f"CREATE TABLE t AS {numbers(3000)}")
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(t)")
    db.call("tensor_memory_limit", limit)
    db.execute("""INSERT INTO t SELECT column1 FROM (VALUES (-2), (-2), (7), (-3), (-3))
                  WHERE NOT EXISTS (SELECT 1 FROM d WHERE i = column1)""")
    assert db.rows("SELECT i FROM t WHERE rowid > 3000") == [(-2,), (-2,), (-3,), (-3,)]


def test_the_next_run_of_a_statement_sees_what_the_last_wrote(db):
    db.fill("t(x)", [(1,)])
    db.executemany("INSERT INTO t SELECT max(value) + ? FROM tdedup('t')", [(1,), (1,), (1,)])
    assert db.rows("SELECT x FROM t") == [(1,), (2,), (3,), (4,)]


def test_a_trigger_sees_the_rows_before_it(db):
    db.executescript("""
        CREATE TABLE t(x); CREATE TABLE seen(n);
        CREATE VIRTUAL TABLE d USING tdedup(t);
        CREATE TRIGGER noted AFTER INSERT ON t BEGIN INSERT INTO seen SELECT count(*) FROM d; END;
        INSERT INTO t VALUES (1), (1), (2)""")
    assert db.rows("SELECT n FROM seen") == [(1,), (1,), (2,)]


def test_a_pending_returning_is_not_a_write(db):
    db.fill("t(x)", [(1,), (1,)])
    db.executescript("CREATE TABLE gone(x); CREATE VIRTUAL TABLE lost USING tdedup(gone)")
    db.executescript("CREATE VIRTUAL TABLE d USING tdedup(t); DROP TABLE gone")
    db.execute("ALTER TABLE t RENAME x TO y")  # so that both tables must connect again
    pending = db.execute("INSERT INTO t VALUES (2), (3), (4) RETURNING y")
    assert db.one("SELECT count(*) FROM d") == 4
    assert db.rows("PRAGMA table_info(lost)")
    endless = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert db.rows("SELECT value FROM tdedup(?) LIMIT 2", endless) == [(0,), (1,)]
    assert pending.fetchall() == [(2,), (3,), (4,)]
