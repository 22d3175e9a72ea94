"""A join on one of the tables reads its source once, by lookups, and gives what a scan would."""

import itertools
import sqlite3

import pytest
from keys import numbers

needs_lookups = pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="it only scans")
AFFINITIES = ["", "TEXT", "INTEGER", "REAL"]
VALUES = [None, 1, 1.0, "1", " 1", "1.0", "01", "1e0", b"1", "a", "A", "", 0.1 + 0.2, 0.3, "0.3"]
VALUES += [2**53 + 1, str(2**53 + 1), 2.0**53, 1e300, "1.0e+300", "Inf", float("inf"), 1 - 2**-53]
VALUES += [1e20, "1" + "0" * 20, "1" + "0" * 19 + "1", "1e20", -(2**63), str(-(2**63) - 1)]
VALUES += ["1\0x", "a\0b", "A\0c", "0.30000000000000004441", "9007199254740993.0"]
CONDITIONS = [
    "d.k = p.k",
    "d.k IS p.k",
    "d.k = +p.k",
    "d.k = CAST(p.k AS TEXT)",
    "d.k = p.k COLLATE NOCASE",
    "d.k = p.k AND d.n = p.rowid",
    "d.k = p.k OR d.n = p.rowid",
    "d.rowid = p.k",
    "d.k IN (p.k, 'a')",
    "d.k < p.k",
]


@pytest.mark.parametrize("ours, theirs", itertools.product(AFFINITIES, repeat=2))
def test_a_lookup_gives_the_rows_of_a_scan(db, ours, theirs):
    db.fill(f"t(k {ours}, n)", [(value, n) for n, value in enumerate(VALUES, 1)])
    db.fill(f"p(k {theirs})", [(value,) for value in VALUES])
    db.execute("CREATE VIRTUAL TABLE once USING tdedup(t)")
    db.execute("PRAGMA automatic_index = OFF")
    for condition in CONDITIONS:
        join = f"SELECT p.rowid, d.n FROM p LEFT JOIN {{}} d ON {condition} ORDER BY 1, 2"
        assert db.rows(join.format("once")) == db.rows(join.format("t")), condition


def count_steps(db):
    """A list that grows by one for each thousand of SQLite's instructions."""
    steps = []
    db.set_progress_handler(lambda: steps.append(1), 1000)
    return steps


@pytest.fixture
def reads(db):
    """How many source rows the view `counted` has given."""
    seen = []
    db.create_function("seen", 1, lambda value: seen.append(value) or value)
    db.execute(f"CREATE TABLE t AS {numbers(2000)}")
    db.execute("CREATE TEMP VIEW counted AS SELECT seen(i) AS i, 1 AS v FROM t")
    db.execute("CREATE VIRTUAL TABLE temp.once USING tdedup(counted, key=i)")
    return seen


@pytest.mark.parametrize("limit", [2**30, 1], ids=["in memory", "spilled"])
@pytest.mark.parametrize(
    "table, condition",
    [
        ("once", "d.i = t.i"),
        ("once", "d.i = CAST(t.i AS TEXT) + 0.0"),
        ("treduce('counted', '[]')", "d.i0 = t.i"),
        ("treduce('counted', '[]')", "d.coords = json_array(t.i)"),
        ("tvocab('counted')", "d.value = t.i"),
        ("tvocab('counted')", "d.id = t.i - 1"),
    ],
)
@needs_lookups
def test_a_join_is_one_read_and_then_lookups(db, reads, table, condition, limit):
    db.call("tensor_memory_limit", limit)
    steps = count_steps(db)
    assert db.one(f"SELECT count(d.rowid) FROM t LEFT JOIN {table} d ON {condition}") == 2000
    assert len(reads) == 2000
    assert len(steps) < 1000  # scans take over ten times as many


@needs_lookups
def test_identifiers_of_twenty_digits_are_looked_up(db):
    db.fill("t(k TEXT)", [(f"8901260000000{i:07}",) for i in range(2000)])
    steps = count_steps(db)
    assert db.one("SELECT count(id) FROM t LEFT JOIN tvocab('t') ON value = k") == 2000
    assert len(steps) < 1000


@pytest.mark.parametrize("table", ["once", "tvocab('counted')"])
@pytest.mark.parametrize("condition", ["1", "d.rowid = column1 OR d.rowid + 0 = 9", "d.rowid > 5"])
def test_a_join_without_a_key_is_one_read(db, reads, table, condition):
    join = f"SELECT count(*) FROM (VALUES (1), (2), (3)) LEFT JOIN {{}} d ON {condition}"
    assert db.one(join.format(table)) == db.one(join.format("t"))
    assert len(reads) == 2000


def test_a_stream_too_large_to_keep_on_a_guess_is_read_twice_at_most(db, reads):
    db.call("tensor_memory_limit", 100_000)
    assert db.one("SELECT count(*) FROM (VALUES (1), (2), (3), (4)) CROSS JOIN once") == 8000
    assert len(reads) == 4000


@pytest.mark.parametrize("temp_store, passes", [("FILE", 1), ("MEMORY", 2)])
@needs_lookups
def test_a_bound_key_on_a_long_stream_keeps_to_the_limit(db, temp_store, passes):
    seen = []
    db.execute(f"PRAGMA temp_store = {temp_store}")
    db.create_function("seen", 1, lambda value: seen.append(value) or value)
    source = f"SELECT seen(i) AS i FROM ({numbers(9000)})"
    db.execute(f"CREATE VIRTUAL TABLE temp.d USING tdedup('{source}', window=10)")
    db.call("tensor_memory_limit", 50_000)
    assert db.rows("SELECT i FROM d WHERE i = ?", 8000) == [(8000,)]
    db.call("tensor_memory_limit", 2_000_000)
    seen.clear()
    assert db.one("SELECT sum(i) FROM (VALUES (1), (2), (3)) LEFT JOIN d ON i = column1") == 6
    assert len(seen) == passes * 9000


def test_hidden_coordinates_convert_nothing(db):
    db.fill("z(zip TEXT, v)", [("01234", 1), ("1234", 1), ("1e3", 1)])
    assert db.one("SELECT count(*) FROM z JOIN treduce('z', '[]') ON i0 = zip") == 3
    db.execute("CREATE TABLE copy AS SELECT i0 FROM treduce('z', '[]')")
    assert db.rows("SELECT * FROM copy") == db.rows("SELECT zip FROM z")


def test_arguments_from_a_join(db):
    db.fill("t(x)", [(1,), (2,), (3,)])
    db.fill("k(source, k)", [("t", 1), ("t", 1), ("t", 3), (None, 1), ("SELECT 9", None)])
    rows = db.rows("SELECT k.rowid, count(*) FROM tvocab(source, k), k GROUP BY 1")
    assert rows == [(1, 1), (2, 1), (3, 3), (5, 1)]


def test_a_correlated_subquery(db):
    db.fill("t(x)", [(5,), (5,), (6,)])
    counts = db.rows("SELECT (SELECT count FROM tvocab('t') WHERE value = x) FROM t")
    assert counts == [(2,), (2,), (1,)]


@pytest.mark.parametrize("key, query", [
    ("'Word ' || i", "SELECT count(d.k) FROM t LEFT JOIN d ON d.k = upper(t.k) COLLATE NOCASE"),
    ("i", "SELECT sum((SELECT count(*) FROM d WHERE d.k = t.k)) FROM t"),
    ("i", "SELECT count(*) FROM d WHERE k IN (SELECT k FROM t) AND +k IN (SELECT k FROM t)"),
    ("'89012600000' || (1000000 + i)", "SELECT count(d.k) FROM t LEFT JOIN d USING (k)"),
    ("'0.890126000000000' || (10000 + i)", "SELECT count(d.k) FROM t LEFT JOIN d USING (k)"),
    ("i", """WITH RECURSIVE r(k) AS (SELECT min(k) FROM t UNION ALL
             SELECT d.k FROM r CROSS JOIN d ON d.k = r.k + 1) SELECT count(*) FROM r"""),
], ids=["nocase", "correlated", "two lists", "18 digits", "long fractions", "recursive"])
@needs_lookups
def test_other_ways_to_join(db, reads, key, query):
    db.executescript(f"""
        CREATE TABLE u AS SELECT {key} AS k FROM (SELECT i FROM t LIMIT 1000); DROP TABLE t;
        CREATE TABLE t AS SELECT k FROM u;
        CREATE VIRTUAL TABLE temp.d USING tdedup('SELECT seen(k) AS k FROM t')""")
    steps = count_steps(db)
    assert db.one(query) == 1000
    assert len(reads) == 1000
    assert len(steps) < 500


def test_a_replaced_nocase_is_obeyed(db):
    db.create_collation("NOCASE", lambda a, b: (a.lower() > b.lower()) - (a.lower() < b.lower()))
    db.fill("t(k)", [("É",), ("é",), ("ß",)])
    assert db.one("SELECT count(*) FROM t CROSS JOIN tdedup('t') ON value = k COLLATE NOCASE") == 5


def test_a_null_argument_beside_or(db):
    db.fill("s(a)", [("p",), ("q",)])
    db.fill("u(a, b)", [("p", "q")])
    query = "SELECT id FROM tvocab('s', NULL, 1), u WHERE value = u.a OR value = u.b ORDER BY id"
    assert db.rows(query) == [(0,), (1,)]


@pytest.mark.parametrize("rows, count", [("SELECT * FROM u", 2), ("SELECT '9', 'q'", 0)])
def test_a_row_value_in(db, rows, count):
    db.fill("s(id TEXT, day TEXT)", [("1", "x"), ("2", "y"), ("07", "z")])
    db.fill("u(id TEXT, day TEXT)", [("2", "y"), ("07", "z"), ("1", "z"), ("01", "x")])
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(s)")
    assert db.one(f"SELECT count(*) FROM d WHERE (id, day) IN ({rows})") == count


@pytest.mark.parametrize("table", ["tdedup(s)", "tdedup(s, window=1)"])
@pytest.mark.parametrize("ours", ["TEXT", "", "INTEGER", "TEXT COLLATE NOCASE"])
@pytest.mark.parametrize("theirs", ["TEXT", "", "INTEGER", "INTEGER UNIQUE"])
@pytest.mark.parametrize("left, right", [
    ("a, b", "a, b"), ("b, a", "b, a"), ("b, a", "b, a COLLATE NOCASE"), ("b, a", "b, +a"),
    ("b, a COLLATE NOCASE", "b, a"), ("a, b || ''", "a, b"),
])
def test_a_row_value_in_is_right_or_an_error(db, table, ours, theirs, left, right):
    db.fill(f"s(a {ours}, b TEXT)", [("02", "x"), ("2", "y"), (2, "x"), ("Z", "x"), ("z", "y")])
    db.fill(f"u(a {theirs}, b TEXT)", [(2, "x"), ("z", "x"), ("Z", "y")])
    db.execute(f"CREATE VIRTUAL TABLE d USING {table}")
    db.execute(f"CREATE TABLE copy(a {ours}, b TEXT)")
    db.execute("INSERT INTO copy SELECT * FROM d")
    db.execute(f"CREATE VIEW hidden AS SELECT * FROM d WHERE ({left}) IN (SELECT {right} FROM u)")
    expected = db.rows(f"SELECT * FROM copy WHERE ({left}) IN (SELECT {right} FROM u)")
    try:
        assert sorted(db.rows("SELECT * FROM hidden"), key=repr) == sorted(expected, key=repr)
    except sqlite3.OperationalError as error:
        assert "column 'a' and its side of a row-value IN differ" in str(error)
        assert "COLLATE" in right or ours != "INTEGER" and ours.partition(" ")[0] != theirs


def test_a_join_on_text_after_an_empty_statement(db):
    db.fill("s(a TEXT)", [("x",)])
    assert db.one("; /* */ SELECT count(*) FROM s CROSS JOIN tvocab('s') ON value = a") == 1


@needs_lookups
def test_a_join_is_refused_if_it_cannot_be_told_from_a_row_value_in(db):
    db.fill("s(a TEXT)", [("x",)])
    join = "SELECT count(*) FROM s CROSS JOIN tvocab('s') ON value = a" + " " * 500
    db.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, len(join))
    assert "needs EXPLAIN" in db.error(join)


@pytest.mark.parametrize("argument, sums", [
    ("?1", [1, 1, 1]), ("(SELECT query FROM q)", [1, 1, 1]), ("printf('%s', ?1)", [1, 1, 1]),
    ("query", [1, 2, 1]), ("iif(n = 1, ?1, ?2)", [1, 2, 1]),
    ("coalesce(?3, query || '')", [1, 2, 1]),
    ("(SELECT query FROM q AS i WHERE i.rowid = q.rowid)", [1, 2, 1]),
    ("CASE n WHEN 1 THEN (SELECT ?1) ELSE (SELECT ?2) END", [1, 2, 1]),
])
def test_a_large_argument_is_taken_as_fixed_only_if_it_is(db, argument, sums):
    one, two = (f"SELECT {n}" + " " * 5000 for n in (1, 2))
    db.fill("q(n, query)", [(1, one), (2, two), (1, one)])
    join = f"SELECT value FROM q LEFT JOIN tdedup({argument}) WHERE ?3 IS NULL"
    assert db.rows(join, one, two, None) == [(n,) for n in sums]


def long_query(n):
    return f"SELECT {n}" + " " * 5000


def test_a_generated_column_beside_a_parameter_is_not_taken_as_fixed(db):
    db.rows("CREATE TABLE q(n, query AS (printf('SELECT %-5001d', n)))")
    db.rows("INSERT INTO q VALUES (1), (2), (1)")
    join = "SELECT value FROM q LEFT JOIN tdedup(coalesce(query, ?))"
    assert db.rows(join, long_query(3)) == [(1,), (2,), (1,)]


COLUMN_JOIN = "SELECT value FROM q CROSS JOIN s LEFT JOIN tdedup(q.query)"


@pytest.mark.parametrize("numbers", [[1], [1, 2], [1, 1, 2]])
def test_a_large_column_is_compared_unless_its_table_has_one_row(db, numbers):
    db.fill("q(query)", [(long_query(n),) for n in numbers])
    db.fill("s(i)", [(i,) for i in range(4)])
    assert db.rows(COLUMN_JOIN) == [(n,) for n in numbers for _ in range(4)]


@pytest.mark.parametrize("commits", [False, True])
def test_a_large_column_is_compared_again_after_a_write(db, commits):
    db.fill("q(query)", [(long_query(1),)])
    db.fill("s(i)", [(i,) for i in range(6)])
    rows = db.execute(COLUMN_JOIN)
    assert rows.fetchmany(4) == [(1,)] * 4
    db.rows("BEGIN")
    db.rows("INSERT INTO q VALUES (?)", long_query(2))
    if commits:
        db.rows("COMMIT")
    assert rows.fetchall() == [(1,)] * 2 + [(2,)] * 6
