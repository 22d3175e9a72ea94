import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import KEYS, numbers, typed


def deduplicate(rows, key, window=None, keep="first"):
    """The kept rows, each after its position."""
    kept_at, kept = {}, []
    for position, row in enumerate(rows, 1):
        before = kept_at.get(key(row))
        if before is None or keep == "last" or (window and position - before > window):
            kept_at[key(row)] = position
            kept.append((position, *row))
    return [row for row in kept if keep == "first" or kept_at[key(row[1:])] == row[0]]


def create(db, source, **options):
    db.execute("DROP TABLE IF EXISTS d")
    written = "".join(f", {name}={value}" for name, value in options.items())
    db.execute(f"CREATE VIRTUAL TABLE temp.d USING tdedup({source}{written})")


MODES = [{}, {"keep": "last"}, {"window": 1}, {"window": 3}, {"window": 700}]


@given(
    st.lists(st.tuples(st.none() | KEYS, st.none() | KEYS, st.integers(0, 1)), max_size=60),
    st.sampled_from(MODES),
    st.sampled_from(["t", "'SELECT * FROM t'"]),
)
def test_rows_pass_through_unchanged(db, rows, mode, source):
    db.fill("t(a, b, c)", rows)
    create(db, source, key="'b,a'", **mode)
    expected = deduplicate(rows, lambda row: row[:2], **mode)
    assert typed(db.rows("SELECT rowid, * FROM d")) == typed(expected)
    create(db, source, **mode)
    assert typed(db.rows("SELECT rowid, * FROM d")) == typed(deduplicate(rows, tuple, **mode))


@pytest.mark.parametrize("mode", MODES + [{"window": 9000}], ids=str)
@pytest.mark.parametrize("limit", [2**30, 1], ids=["in memory", "spilled"])
@pytest.mark.parametrize("key", ["i * i % 997", "'a key that is long ' || (i * i % 20011)"])
def test_long_streams(db, key, limit, mode):
    db.execute(f"CREATE TABLE t AS SELECT {key} AS k, i FROM ({numbers(30000)})")
    db.call("tensor_memory_limit", limit)
    create(db, "t", key="k", **mode)
    expected = deduplicate(db.rows("SELECT * FROM t"), lambda row: row[0], **mode)
    assert db.rows("SELECT rowid, * FROM d") == expected


@pytest.mark.parametrize("limit", [2**30, 1], ids=["in memory", "spilled"])
def test_a_limit_ends_an_endless_source(db, limit):
    db.call("tensor_memory_limit", limit)
    source = f"SELECT i / 2 FROM ({numbers(-1)})"
    assert db.rows("SELECT value FROM tdedup(?) LIMIT 9000", source) == [(i,) for i in range(9000)]


def test_a_short_limit_reads_no_further_than_it_must(db):
    source = f"SELECT CASE WHEN i < 4 THEN i ELSE tensor('junk') END FROM ({numbers(-1)})"
    assert db.rows("SELECT value FROM tdedup(?) LIMIT 3", source) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("mode", [{"window": 50}, {"keep": "last", "key": "k"}], ids=str)
def test_memory_follows_the_window_or_the_keys_and_not_the_rows(db, mode):
    db.execute("PRAGMA temp_store = MEMORY")  # so that passing the limit is an error
    db.call("tensor_memory_limit", 1_000_000)
    create(db, f"'SELECT i, i % 9 AS k FROM ({numbers(200000)})'", **mode)
    assert db.one("SELECT count(*) FROM d") == (9 if "keep" in mode else 200000)


def test_large_rows(db):
    db.execute(f"CREATE TABLE t AS SELECT i % 5 k, randomblob(70000) v FROM ({numbers(12)})")
    db.call("tensor_memory_limit", 1)
    create(db, "t", key="k", keep="last")
    assert db.rows("SELECT * FROM d") == db.rows("SELECT * FROM t WHERE rowid > 7")
    assert db.rows("SELECT * FROM tdedup('SELECT v FROM t')") == db.rows("SELECT v FROM t")


def test_more_columns_than_a_function_takes(db):
    db.fill(f"t({', '.join(f'c{i}' for i in range(1200))})", [range(1200)] * 2)
    create(db, "t")
    assert db.rows("SELECT * FROM d") == [tuple(range(1200))]


def test_declared_types_pass_through(db):
    db.fill('t(a VARCHAR(5), b "odd) type", c)', [("1", 2, 3)])
    create(db, "t")
    types = "SELECT name, type FROM pragma_table_info(?)"
    assert db.rows(types, "d") == db.rows(types, "t")
    assert db.rows("SELECT c FROM d WHERE a = 1") == [(3,)]


def test_a_type_or_a_name_cannot_change_a_column(db):
    db.fill('t(a TEXT hidden, b hidden, "007")', [("1", 2, 3)])
    create(db, "t", key="007")
    assert db.rows("SELECT * FROM d WHERE a = 1") == [("1", 2, 3)]


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 37), reason="no STRICT tables")
def test_a_strict_any_column_converts_nothing(db):
    db.executescript("CREATE TABLE t(x ANY) STRICT; INSERT INTO t VALUES ('1'), (1), ('01')")
    create(db, "t")
    assert db.rows("SELECT x FROM d WHERE x = '1'") == [("1",)]


def test_any_is_numeric_in_another_table(db):
    db.executescript("CREATE TABLE t(x ANY, y); INSERT INTO t VALUES (1, 1), ('a', 2)")
    create(db, "t")
    for table in "td":
        assert db.rows(f"SELECT x FROM {table} WHERE x = '1'") == [(1,)]
        assert db.rows(f"SELECT x FROM {table} WHERE y = '1'") == []


@pytest.mark.parametrize(
    "options, message",
    [
        ("window=0", "window must be at least 1, not '0'"),
        ("keep=middle", "keep must be first or last, not 'middle'"),
        ("keep=last, window=2", "keep=last cannot be used with window"),
        ("time=a", "the options time and within need each other"),
        ("within=5", "the options time and within need each other"),
        ("time=z, within=5", "time: no column 'z'"),
        ("time=a, within=0", "within must be a finite number above 0, not '0'"),
        ("time=a, within=1e999", "within must be a finite number above 0"),
        ("time=a, within=nan", "within must be a finite number above 0"),
        ("time=a, within='1 hour'", "within must be a finite number above 0, not '1 hour'"),
        ("time=a, within=5, key='b,A'", "time 'a' is also in the key"),
        ("time=a, within=5, window=2", "time cannot be used with window"),
        ("time=a, within=5, keep=last", "time cannot be used with keep=last"),
        ("time=a, within=5, near=b", "time cannot be used with near"),
        ("key=z", "key: no column 'z'"),
        ("key=[]", "key must name a column"),
    ],
)
def test_errors(db, options, message):
    db.fill("t(a, b)", [])
    assert message in db.error(f"CREATE VIRTUAL TABLE d USING tdedup(t, {options})")


def test_the_called_form_takes_one_column(db):
    assert "1 column, not 2" in db.error("SELECT * FROM tdedup('SELECT 1, 2')")


def test_keep_last_drops_large_replaced_rows_early(db):
    db.execute(f"CREATE VIEW wide AS SELECT 1 AS k, i, zeroblob(6000) FROM ({numbers(5000)})")
    db.execute("CREATE VIRTUAL TABLE latest USING tdedup(wide, key=k, keep=last)")
    db.execute("PRAGMA temp_store = MEMORY")
    db.call("tensor_memory_limit", 2_000_000)
    assert db.rows("SELECT i FROM latest") == db.rows("SELECT max(i) FROM wide")
