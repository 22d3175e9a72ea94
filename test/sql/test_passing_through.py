"""tdedup, tapply and tpredict give a source's rowids, types and collations as the source does."""

import sqlite3

import pytest

SETUP = """CREATE TABLE f AS SELECT tfit('x number', 1) AS fit;
           CREATE TABLE m AS SELECT tensor_model('{"coef": [2]}', fit) AS model FROM f"""
CREATED = ["tdedup({})", "tdedup({}, key=x, keep=last)", "tapply({}, fit=f)",
           "tpredict({}, model=m)"]
CALLED = ["tdedup('{}')", "tapply('{}', (SELECT fit FROM f))",
          "tpredict('{}', (SELECT model FROM m))"]
ROWIDS = [-(2**63), -1, 0, 7, 2**63 - 1]


@pytest.fixture(params=["pages", "sql"])
def db(request, db, tmp_path):
    db.executescript(SETUP)
    db.execute("ATTACH ? AS file", [str(tmp_path / "file.db")])
    db.execute("PRAGMA file.synchronous = OFF")
    db.call("tensor_page_reader", request.param == "pages")
    return db


def table_over(db, table, source):
    if table in CALLED:
        return table.format(source)
    db.execute(f"CREATE VIRTUAL TABLE temp.ours USING {table.format(source)}")
    return "ours"


@pytest.mark.parametrize("table", CREATED + CALLED)
def test_the_rowid_of_a_table(db, table):
    db.execute("CREATE TABLE file.s(x)")
    db.executemany("INSERT INTO s(rowid, x) VALUES (?, ?)", zip(ROWIDS, range(5)))
    ours = table_over(db, table, "s")
    assert db.rows(f"SELECT rowid FROM {ours}") == [(rowid,) for rowid in ROWIDS]
    joined = db.rows(f"SELECT s.x, o.rowid FROM s LEFT JOIN {ours} AS o ON o.rowid = s.rowid")
    assert joined == list(enumerate(ROWIDS))


@pytest.mark.parametrize("table", CREATED + CALLED)
@pytest.mark.parametrize("source", [
    "TABLE file.s(x PRIMARY KEY) WITHOUT ROWID; INSERT INTO s VALUES (5), (9)",
    "VIEW s AS SELECT 5 AS x UNION ALL SELECT 9",
])
def test_a_position_where_the_source_has_no_rowid(db, table, source):
    db.executescript(f"CREATE {source}")
    assert db.rows(f"SELECT rowid FROM {table_over(db, table, 's')}") == [(1,), (2,)]


def test_deleting_duplicates_by_rowid_through_a_chain(db):
    db.executescript("""
        CREATE TABLE file.s(x); INSERT INTO s VALUES (0), (1), (1), (2); DELETE FROM s WHERE x = 0;
        CREATE VIRTUAL TABLE temp.once USING tdedup(s);
        CREATE VIRTUAL TABLE temp.scored USING tpredict(once, model=m);
        DELETE FROM s WHERE rowid NOT IN (SELECT rowid FROM scored)""")
    assert db.rows("SELECT rowid, x FROM s") == [(2, 1), (4, 2)]


def test_a_hidden_rowid_is_an_error(db):
    db.executescript("CREATE TABLE file.s AS SELECT 5 AS x")
    db.set_authorizer(lambda _, *read: sqlite3.SQLITE_IGNORE * (read[:2] == ("s", "ROWID")))
    assert db.rows("SELECT value FROM tdedup('s')") == [(5,)]
    assert "rowid cannot be read" in db.error("SELECT rowid FROM tdedup('s')")


@pytest.mark.parametrize("table", CREATED)
@pytest.mark.parametrize("source", ["s", "v", "'SELECT * FROM s WHERE x'"])
def test_collations(db, table, source):
    db.create_collation("back wards", lambda a, b: (a < b) - (a > b))
    db.executescript("""
        CREATE TABLE file.s(x, a TEXT COLLATE NOCASE, b COLLATE RTRIM, c COLLATE "back wards", d);
        INSERT INTO s VALUES (1, 'Tea', 'a ', 'p', 'A'), (2, 'jam', 'a', 'q', 'a');
        CREATE TEMP VIEW v AS SELECT x, a, b, c, d COLLATE NOCASE AS d FROM s""")
    table_over(db, table, source)
    for rest in ["WHERE a = 'tea'", "WHERE b = 'a'", "WHERE d = 'a'", "ORDER BY a", "ORDER BY c"]:
        stock = db.rows(f"SELECT x FROM {'v' if source == 'v' else 's'} {rest}")
        assert db.rows(f"SELECT x FROM ours {rest}") == stock != []


@pytest.mark.parametrize("table", CREATED + [
    "tvocab({}, value=x)", "treduce({}, dims=x, op=count, axes=[])"])
@pytest.mark.parametrize("before, after", [("", "TEXT"), ("", "INTEGER"), ("TEXT", "")])
def test_a_source_that_returns_with_another_type(db, table, before, after):
    db.execute(f"CREATE TABLE s(x {before})")
    table_over(db, table, "s")
    db.fill(f"s(x {after})", [(1,)])
    assert "changed the type of column" in db.error("SELECT * FROM ours")


@pytest.mark.parametrize("before, after", [("BINARY", "NOCASE"), ("NOCASE", "BINARY")])
def test_a_source_that_returns_with_another_collation(db, before, after):
    db.execute(f"CREATE TABLE s(x COLLATE {before})")
    table_over(db, "tdedup({})", "s")
    db.fill(f"s(x COLLATE {after})", [("a",)])
    assert "collation" in db.error("SELECT * FROM ours")
