"""A table's own statements can make SQLite reload the schema under the statement that uses the
table. That statement must then stop, and work when it is run again."""

import sqlite3

import pytest

from created import KINDS
from support import connect

ADVICE = "the database's schema has changed; run the statement again"
SOURCE = "CREATE TABLE s(k INTEGER PRIMARY KEY, v) {}; INSERT INTO s VALUES (1, 5), (2, 6)"


@pytest.fixture
def pair(tmp_path):
    connections = [connect(tmp_path / "file.db") for _ in range(2)]
    for connection in connections:
        connection.execute("PRAGMA synchronous = OFF")
    yield connections
    for connection in connections:
        connection.close()


@pytest.mark.parametrize("kind", KINDS)
def test_creating_a_table_over_a_source_that_was_made_elsewhere(pair, kind):
    db, other = pair
    db.execute("CREATE TABLE first(a)")
    other.executescript(SOURCE.format(""))
    create = f"CREATE VIRTUAL TABLE temp.t USING {KINDS[kind].format('s')}"
    assert ADVICE in db.error(create)
    assert db.rows("SELECT * FROM temp.sqlite_master") == []
    db.execute(create)
    other.execute(create)
    assert db.rows("SELECT * FROM t") == other.rows("SELECT * FROM t") != []


def test_creating_a_table_over_a_source_without_a_rowid(pair):
    db, other = pair
    db.executescript(SOURCE.format("WITHOUT ROWID"))
    other.execute("CREATE TABLE unrelated(a)")
    assert ADVICE in db.error("CREATE VIRTUAL TABLE temp.t USING tdedup(s)")
    db.execute("CREATE VIRTUAL TABLE temp.t USING tdedup(s)")
    assert db.rows("SELECT * FROM t") == [(1, 5), (2, 6)]


@pytest.mark.parametrize("select", [
    "SELECT k FROM t", "SELECT value FROM tvocab('SELECT k FROM s')", "SELECT count(*) FROM t",
    "SELECT tensor_source_plan('s') NOTNULL",
])
def test_writing_to_temp_while_reading(pair, select):
    db, other = pair
    db.executescript(SOURCE.format("") + """;
        CREATE VIRTUAL TABLE temp.t USING tdedup(s);
        CREATE TEMP TABLE o(id INTEGER PRIMARY KEY AUTOINCREMENT, a UNIQUE);
        CREATE TEMP TRIGGER noted AFTER INSERT ON o BEGIN SELECT 1; END""")
    expected = sorted(db.rows(select))
    other.execute("CREATE TABLE unrelated(a)")
    try:
        db.execute(f"INSERT INTO o(a) {select}")
    except sqlite3.OperationalError as error:
        assert ADVICE in str(error) and db.rows("SELECT * FROM o") == []
        db.execute(f"INSERT INTO o(a) {select}")
    assert db.rows("SELECT a FROM o ORDER BY a") == expected


def test_a_query_that_only_reads_goes_on(pair):
    db, other = pair
    db.executescript(SOURCE.format("") + "; CREATE VIRTUAL TABLE temp.t USING tdedup(s)")
    db.executescript("CREATE TEMP TABLE a(district); CREATE TEMP TABLE b(x, y AS (x))")
    other.execute("CREATE TABLE unrelated(a)")
    assert db.rows("SELECT * FROM t") == [(1, 5), (2, 6)]


def lock_main(db, writer):
    writer.execute("BEGIN EXCLUSIVE")


def deny_pragmas(db, writer):
    db.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action == sqlite3.SQLITE_PRAGMA))


def hide_temp(db, writer):
    db.set_authorizer(lambda _, name, __, database, ___:
                      sqlite3.SQLITE_DENY * ((database, name) == ("temp", "sqlite_master")))


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 37), reason="it has no STRICT tables")
@pytest.mark.parametrize("hinder", [lambda *_: None, lock_main, deny_pragmas, hide_temp])
def test_reading_a_virtual_column_of_a_strict_table(pair, tmp_path, hinder):
    db, writer = pair
    other = connect(tmp_path / "aux.db")
    other.executescript(SOURCE.format(""))
    db.execute("ATTACH ? AS aux", [str(tmp_path / "aux.db")])
    db.executescript("""PRAGMA busy_timeout = 0; CREATE TABLE first(a);
        CREATE VIRTUAL TABLE temp.t USING tdedup(s);
        CREATE TEMP TABLE g(a INTEGER, b INTEGER AS (a + 1)) STRICT; INSERT INTO g VALUES (1)""")
    select = "SELECT k, b FROM t CROSS JOIN g"
    assert db.rows(select) == [(1, 2), (2, 2)]
    points_into_schema = any(row[1] == "TypeCheck" for row in db.rows(f"EXPLAIN {select}"))
    hinder(db, writer)
    other.execute("CREATE TABLE unrelated(a)")
    other.close()
    if points_into_schema:
        assert ("temp.sqlite_master" if hinder is hide_temp else ADVICE) in db.error(select)
        db.set_authorizer(None)
    assert db.rows(select) == [(1, 2), (2, 2)]


def test_a_reader_does_not_need_to_see_the_schema_of_temp(db):
    db.executescript(SOURCE.format("") + "; CREATE VIRTUAL TABLE temp.t USING tdedup(s)")
    db.set_authorizer(lambda action, table, *_: sqlite3.SQLITE_DENY
                      if table in ("sqlite_master", "sqlite_temp_master") else sqlite3.SQLITE_OK)
    assert db.rows("SELECT * FROM t") == [(1, 5), (2, 6)]
