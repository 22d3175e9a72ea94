"""What all four tables share: their sources, their options, and writes."""

import itertools
import json

import pytest
from keys import numbers


@pytest.fixture
def db(db):
    db.fill("t(x)", [(3,), (1,), (3,), (2,)])
    return db


def values(db, source):
    return [value for (value,) in db.rows("SELECT value FROM tdedup(?)", source)]


@pytest.mark.parametrize(
    "source",
    ["t", " T ", '"t"', "[t]", "main.t", '"main".`t`', "SELECT * FROM t", "select x from t;; -- a"]
    + ["/* a */ -- b\nWITH c AS (SELECT x FROM t) SELECT * FROM c /* open", "VALUES (3),(1),(2)"],
)
def test_ways_to_write_a_source(db, source):
    assert values(db, source) == [3, 1, 2]
    assert {value for (value,) in db.rows("SELECT value FROM tvocab(?)", source)} == {1, 2, 3}


@pytest.mark.parametrize("name", ["values", "with gaps", "a.b", 'say "hi"', "it's", "x=1"])
def test_odd_names(db, name):
    quoted = '"' + name.replace('"', '""') + '"'
    db.execute(f"CREATE TABLE {quoted} AS SELECT x AS {quoted} FROM t")
    db.execute(f"CREATE VIRTUAL TABLE d USING tdedup({quoted}, KEY = {quoted})")
    assert values(db, name) == [3, 1, 2]
    assert db.rows(f"SELECT {quoted} FROM d") == [(3,), (1,), (2,)]


@pytest.mark.parametrize(
    "source, message",
    [
        ("nowhere", "no such table: nowhere"),
        ("other.t", "no such table: other.t"),
        ("DELETE FROM t", "must start with SELECT, WITH or VALUES"),
        ("PRAGMA foreign_keys = 1", "must start with SELECT, WITH or VALUES"),
        ("SELECT 1; PRAGMA foreign_keys = 1", "single statement"),
        ("WITH c AS (SELECT 1) DELETE FROM t", "read-only"),
        ("SELECT ?", "no parameters"),
        ("SELECT y FROM t", "no such column: y"),
        ("SELECT tensor_internal_row(1)", "only this extension's tables"),
        ("t\0", "source must be a name or a query"),
        ("'t", "no such table"),
        (7, "source must be a name or a query, not 7"),
    ],
)
def test_refused_sources_change_nothing(db, source, message):
    error = db.error("SELECT * FROM tdedup(?)", source)
    assert error.startswith("tdedup: ") and message in error
    assert (db.one("SELECT count(*) FROM t"), db.one("PRAGMA foreign_keys")) == (4, 0)


def test_a_null_source_has_no_rows_and_none_is_an_error(db):
    assert values(db, None) == []
    assert "must be a source" in db.error("SELECT * FROM tdedup")


@pytest.mark.parametrize(
    "query, expected",
    [
        ("SELECT x FROM t ORDER BY x LIMIT 2", [(2, 1), (1, 1)]),
        ("SELECT x FROM t WHERE x + 0 < 3", [(2, 1), (1, 1)]),
        ("SELECT DISTINCT x FROM t ORDER BY -x LIMIT 1", [(3, 1)]),
        ("SELECT max(x) FROM t UNION ALL SELECT 3", [(3, 2)]),
    ],
)
def test_only_the_rows_that_a_query_or_view_gives_are_read(db, query, expected):
    db.execute(f"CREATE VIEW v AS {query}")
    for source in [query, "v"]:
        assert db.rows("SELECT value, count FROM tvocab(?)", source) == expected
        assert values(db, source) == list(dict.fromkeys(x for (x,) in db.rows(query)))


@pytest.mark.parametrize("suffix", ["", "WITHOUT ROWID"])
def test_an_index_does_not_change_the_order(db, suffix):
    db.execute(f"CREATE TABLE s(u UNIQUE, id INTEGER PRIMARY KEY, x, wide VARCHAR(900)) {suffix}")
    db.execute("INSERT INTO s SELECT -rowid, rowid, x, '' FROM t")
    db.execute("CREATE INDEX by_x ON s(x)")
    db.execute("CREATE VIRTUAL TABLE b USING tbatch(s, dense_float=x)")
    assert db.one("SELECT tensor_json(x) FROM b") == "[[3.0],[1.0],[3.0],[2.0]]"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "the first argument must be a source"),
        ("key=x", "the first argument must be a source"),
        ("t, x", "expected an option as name=value, not 'x'"),
        ("t, kye=x", "unknown option 'kye'; the options are source, key, window, keep"),
        ("t, key=x, KEY=x", "option key is given twice"),
        ("t, key=", "option key has no value"),
        ("nowhere", "no such table"),
        ("'SELECT x FROM t'", "temp"),
        ("main.t", "same database"),
        ("pragma_function_list", "an ordinary table, a view"),
    ],
)
def test_refused_creations(db, arguments, message):
    assert message in db.error(f"CREATE VIRTUAL TABLE d USING tdedup({arguments})")
    assert db.one("SELECT count(*) FROM sqlite_master") == 1


def test_a_null_option_is_its_default(db):
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(source=t, window=NULL)")
    assert db.rows("SELECT * FROM d") == [(3,), (1,), (2,)]


def test_tables_stack(db):
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(t)")
    db.execute("CREATE VIRTUAL TABLE v USING tvocab(d)")
    assert db.rows("SELECT value, count FROM v") == [(3, 1), (2, 1), (1, 1)]
    assert values(db, "SELECT value % 2 FROM tdedup('t')") == [1, 0]


def test_a_source_that_leads_back_is_an_error(db):
    db.execute("CREATE VIEW v AS SELECT x FROM t")
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(v)")
    db.executescript("DROP VIEW v; CREATE VIEW v AS SELECT x FROM d")
    assert "leads back" in db.error("SELECT * FROM d")
    db.fill("q(text)", [("SELECT value FROM q, tdedup(text)",)])
    assert "leads back" in db.error("SELECT value FROM q, tdedup(text)")


def test_columns_are_found_by_name_at_each_query(db):
    db.execute("CREATE VIEW v AS SELECT 1 a, 2 b")
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(v, key=b)")
    db.executescript("DROP VIEW v; CREATE VIEW v AS SELECT 5 c, 4 b, 3 a")
    assert db.rows("SELECT a, b FROM d") == [(3, 4)]
    db.executescript("DROP VIEW v; CREATE VIEW v AS SELECT 4 b")
    assert "no column 'a'" in db.error("SELECT a, b FROM d")


def test_a_statement_never_meets_its_own_rows(db):
    db.execute(f"INSERT INTO t SELECT i + 3 FROM ({numbers(3000)})")
    db.execute("INSERT INTO t SELECT value + 10000 FROM tdedup('t')")
    assert db.rows("SELECT count(*), max(x) FROM t") == [(3004 + 3003, 13003)]


def test_a_failed_write_leaves_nothing(db):
    db.execute("INSERT INTO t VALUES ('junk')")
    insert = "INSERT INTO t SELECT value FROM treduce('SELECT x, x FROM t', '[]')"
    assert "row 5" in db.error(insert)
    assert db.one("SELECT count(*) FROM t") == 5


@pytest.mark.parametrize("definition, expected", [
    ("s(x, k INTEGER PRIMARY KEY)", [3, 1, 2]),
    ("s(x, rowid)", [2, 1, 3]),
    ("s(x, _rowid_ PRIMARY KEY) WITHOUT ROWID", [3, 1, 2]),
    ("s(x, k, PRIMARY KEY(k COLLATE NOCASE DESC)) WITHOUT ROWID", [2, 1, 3]),
])
@pytest.mark.parametrize("reverse", ["ON", "OFF"])
def test_a_table_is_read_in_the_order_of_its_key(db, definition, expected, reverse):
    db.fill(definition, [(2, 9), (1, 8), (3, 7)])
    db.executescript(f"""CREATE INDEX by_x ON s(x); PRAGMA reverse_unordered_selects = {reverse};
                         CREATE VIRTUAL TABLE b USING tbatch(s, dense_float=x)""")
    assert json.loads(db.one("SELECT tensor_json(x) FROM b")) == [[x] for x in expected]


def test_a_table_whose_columns_hide_its_rowid(db):
    db.fill("s(rowid, _rowid_, oid)", [(2, 2, 2), (1, 1, 1)])
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(s)")
    assert db.rows("SELECT oid FROM d") == [(2,), (1,)]
    assert "hide its rowid" in db.error("CREATE VIRTUAL TABLE e USING tdedup(s, source_rowid=r)")
    db.execute("PRAGMA reverse_unordered_selects = ON")
    assert "reverse_unordered_selects" in db.error("SELECT * FROM d")


@pytest.mark.parametrize("source", ["t", "v", "'SELECT t.x FROM t'", "'SELECT * FROM v'"])
@pytest.mark.parametrize("full, short", [(1, 0), (1, 1), (0, 0)])
def test_the_pragmas_for_column_names_change_nothing(db, source, full, short):
    db.executescript(f"""CREATE VIEW v AS SELECT x FROM t;
                         PRAGMA full_column_names = {full}; PRAGMA short_column_names = {short};
                         CREATE VIRTUAL TABLE temp.d USING tdedup({source}, key=x)""")
    assert db.rows("SELECT x FROM d") == [(3,), (1,), (2,)]


@pytest.mark.parametrize("expression", [
    "CAST(a AS INTEGER)", "CAST(b AS TEXT)", "CAST(a AS REAL)", "CAST(a AS NUMERIC)", "a || ''",
    "a COLLATE BINARY", "(SELECT b)", "rowid",
])
@pytest.mark.parametrize("source", ["v", "'SELECT * FROM v'"])
def test_a_column_keeps_the_affinity_that_it_has_in_a_view(db, expression, source):
    db.fill("s(a TEXT, b INTEGER, c)", [("1", 1, 1), ("2", 2, "2"), ("03", 3, 3.0)])
    db.execute(f"CREATE VIEW v AS SELECT {expression} AS k FROM s")
    db.execute(f"CREATE VIRTUAL TABLE temp.d USING tdedup({source})")
    query = "SELECT k = a, k = b, k = c, k = 1, k = '1' FROM {}, s ORDER BY k, b"
    assert db.rows(query.format("d")) == db.rows(query.format("v"))


@pytest.mark.parametrize("first, second", itertools.permutations(["a", "b", "c"], 2))
def test_the_values_of_a_union_are_not_converted(db, first, second):
    db.fill("s(a TEXT, b INTEGER, c REAL)", [("1", 2, 3.5)])
    query = f"SELECT {first} FROM s UNION ALL SELECT {second} FROM s"
    for table in ["tvocab", "tdedup"]:
        ours = db.rows(f"SELECT value FROM {table}(?)", query)
        assert sorted(map(repr, ours)) == sorted(map(repr, db.rows(query)))


@pytest.mark.parametrize("options, rows", [
    ("", [(1,), (1,)]), (", source_rowid=r", [(1, 1), (1, 2)]), (", key=x", [(1,)]),
])
def test_a_whole_row_includes_a_column_that_came_later(db, options, rows):
    db.execute(f"CREATE VIRTUAL TABLE d USING tdedup(t{options})")
    db.fill("t(y, x)", [("a", 1), ("b", 1), ("a", 1)])
    assert db.rows("SELECT * FROM d") == rows


def test_a_column_whose_type_has_changed(db):
    db.fill("s(x INTEGER)", [(1,)])
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(s)")
    db.fill("s(x BIGINT)", [(2,)])
    assert db.rows("SELECT x FROM d") == [(2,)]
    db.fill("s(x TEXT)", [("02",)])
    assert "changed the type of column 'x'" in db.error("SELECT x FROM d WHERE x = '2'")


@pytest.mark.parametrize("change, message", [
    ("RENAME TO u", "no such table: main.t"), ("RENAME x TO y", "key: no column 'x' in source 't'"),
])
def test_a_rename_is_reported_as_what_is_missing(db, change, message):
    db.executescript("ALTER TABLE t ADD z; CREATE VIRTUAL TABLE d USING tdedup(t, key=x)")
    db.execute(f"ALTER TABLE t {change}")
    assert message in db.error("SELECT * FROM d")
    if "column" in message:  # without a source, the table has no columns to name
        assert message in db.error("SELECT z FROM d")


@pytest.mark.parametrize("name", ["my view", "with gaps"])
def test_a_view_whose_name_has_a_space(db, name):
    db.execute(f'CREATE VIEW "{name}" AS SELECT x FROM t')
    db.execute(f'CREATE VIRTUAL TABLE d USING tdedup("{name}")')
    assert values(db, name) == values(db, "d") == [3, 1, 2]
    db.execute("DROP TABLE t")
    assert "no such table: main.t" in db.error("SELECT * FROM tdedup(?)", name)
    assert "no such table: main.t" in db.error("SELECT * FROM d")
