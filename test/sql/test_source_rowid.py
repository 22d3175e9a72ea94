"""tdedup's source_rowid, beside the rowids that GROUP BY finds."""

import random

import pytest


@pytest.mark.parametrize("keep, pick", [("first", "min"), ("last", "max")])
@pytest.mark.parametrize("columns, rowid", [
    ("k, v", "rowid"), ("k, v, id INTEGER PRIMARY KEY", "id"), ("k, v, rowid, _ROWID_", "oid"),
])
def test_it_is_the_rowid_in_the_source(db, columns, rowid, keep, pick):
    chance = random.Random(1)
    db.execute(f"CREATE TABLE t({columns})")
    db.executemany(f"INSERT INTO t({rowid}, k, v) VALUES (?, ?, ?)", [
        (key, chance.randrange(500), chance.random())
        for key in {chance.randrange(-10**12, 10**12) for _ in range(3000)}])
    db.execute(f"CREATE VIRTUAL TABLE d USING tdedup(t, key=k, keep={keep}, source_rowid=origin)")
    wanted = db.rows(f"SELECT {pick}({rowid}), k, v FROM t GROUP BY k ORDER BY 1")
    assert db.rows("SELECT origin, k, v FROM d") == wanted
    db.execute(f"DELETE FROM t WHERE {rowid} NOT IN (SELECT origin FROM d)")
    assert db.rows(f"SELECT {rowid}, k, v FROM t") == wanted


def test_it_is_no_part_of_the_default_key(db):
    db.fill("t(k)", [("a",), ("a",), ("b",)])
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(t, source_rowid='its id')")
    assert db.rows('SELECT *, typeof("its id") FROM d') == [
        ("a", 1, "integer"), ("b", 3, "integer")]


@pytest.mark.parametrize("arguments, cause", [
    ("v, source_rowid=r", "table with a rowid"),
    ("'SELECT k FROM t', source_rowid=r", "table with a rowid"),
    ("keyed, source_rowid=r", "table with a rowid"),
    ("hidden, source_rowid=r", "hide its rowid"),
    ("t, source_rowid=K", "must name a new column"),
    ("t, source_rowid=rowid", "must name a new column"),
    ("t, source_rowid=''", "must name a new column"),
    ("t, key=r, source_rowid=r", "no column 'r'"),
])
def test_refusals(db, arguments, cause):
    db.executescript("""CREATE TABLE t(k); CREATE VIEW v AS SELECT k FROM t;
        CREATE TABLE keyed(k PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE hidden(rowid, _rowid_, oid)""")
    assert cause in db.error(f"CREATE VIRTUAL TABLE temp.d USING tdedup({arguments})")
