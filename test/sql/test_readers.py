"""The page reader beside the SQL reader and plain SQL, on random files in every state."""

import math
import random
import sqlite3
import struct

import pytest

from support import EXTENSION, connect

TYPES = ["INTEGER", "REAL", "TEXT", "BLOB", "NUMERIC", ""]
JOURNALS = ["delete", "truncate", "persist", "memory", "off", "wal"]
DEFAULTS = ["NULL", "7", "-0.1", "1e300", "'it''s'", "x'00ff'", "'12'", "9223372036854775807"]


def random_value(chance, longest):
    kind = chance.randrange(7)
    if kind < 2:
        sign = chance.choice([-1, 1])
        return sign * chance.getrandbits(chance.choice([1, 7, 8, 15, 23, 31, 47, 63]))
    if kind == 2:
        return chance.choice([chance.uniform(-9, 9), 3.0, 2.0**53, -0.0, math.inf, 5e-324])
    size = chance.choice([0, 1, 3, 14, 15, 57, 58, chance.randrange(longest)])
    if kind == 3:
        return chance.randbytes(size)
    return None if kind == 4 else "é\0ab"[chance.randrange(4):].ljust(size, "x")


def make_random_table(db, chance, schema="main"):
    """A table `t` with a unique column `n`, after deletions, updates and added columns."""
    width = chance.choice([1, 2, 5, 70, 140])
    longest = chance.choice([20, 600, 9000, 140_000]) if width < 70 else 20
    columns = [f"c{i} {chance.choice(TYPES)}" for i in range(width)]
    columns.insert(chance.randrange(width + 1), chance.choice(["n INTEGER PRIMARY KEY", "n"]))
    columns.append("twice REAL AS (n * 2) STORED")
    db.execute(f"CREATE TABLE {schema}.t({', '.join(columns)})")
    names = ["n"] + [f"c{i}" for i in range(width)]
    db.execute("BEGIN")
    for _ in range(chance.randint(1, 3)):
        rows = chance.choice([1, 40, 1500]) if longest <= 600 and width < 70 else 40
        db.executemany(
            f"INSERT OR IGNORE INTO t({', '.join(names)}) VALUES ({', '.join('?' * len(names))})",
            [[chance.getrandbits(chance.choice([40, 62])) * chance.choice([-1, 1])]
             + [random_value(chance, longest) for _ in names[1:]] for _ in range(rows)])
        if chance.random() < 0.5:
            names.append(f"c{len(names)}")
            db.execute(f"ALTER TABLE t ADD {names[-1]} {chance.choice(TYPES)} "
                       f"DEFAULT {chance.choice(DEFAULTS)}")
    db.execute("DELETE FROM t WHERE n % 7 = 0 AND rowid > (SELECT min(rowid) FROM t)")
    db.execute("UPDATE t SET c0 = c0 || 'longer' WHERE n % 5 = 0 AND typeof(c0) = 'text'")
    db.execute("CREATE INDEX " + schema + ".i ON t(c0)")
    db.execute("COMMIT")
    return names


def exact(rows):
    return [[(type(value), repr(value)) for value in row] for row in rows]


def read(db, sql):
    """The rows, and whether the SQL reader gave any of them."""
    statements = []
    db.set_trace_callback(statements.append)
    rows = db.rows(sql)
    db.set_trace_callback(None)
    by_sql = any("tensor_internal_row" in each for each in statements)
    by_pages = any("SELECT 0,0,0" in each for each in statements)
    return rows, {(True, False): "pages", (True, True): "both"}.get((by_pages, by_sql), "sql")


def check_both_readers(db, names, chance, plan="pages"):
    column = chance.choice(names)
    db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.d USING tdedup(t, key=n, source_rowid=r)")
    whole = exact(db.rows("SELECT *, rowid FROM t NOT INDEXED"))
    counts = db.rows(f"SELECT {column}, count(*) FROM t WHERE {column} NOT NULL GROUP BY 1")
    for setting in (1, 0):
        db.call("tensor_page_reader", setting)
        shown = db.call("tensor_source_plan", "t")
        assert (plan if setting else "tensor_page_reader is off") in shown
        rows, reader = read(db, "SELECT * FROM d")
        assert (exact(rows), reader) == (whole, shown.partition(":")[0])
        source = f"SELECT {column} FROM t NOT INDEXED"
        rows, reader = read(db, f"SELECT value, count FROM tvocab('{source}')")
        assert (dict(rows), reader) == (dict(counts), shown.partition(":")[0])
    db.call("tensor_page_reader", 1)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.db"


@pytest.fixture
def db(path):
    connection = connect(path)
    connection.execute("PRAGMA synchronous = OFF")
    yield connection
    connection.close()


@pytest.mark.parametrize("seed", range(72))
def test_random_files(db, tmp_path, seed):
    chance = random.Random(seed)
    schema = chance.choice(["main", "main", '"an other"'])
    if schema != "main":
        db.execute(f"ATTACH ? AS {schema}", [str(tmp_path / "other.db")])
    for pragma in [
        "synchronous = OFF", f"page_size = {512 << seed % 8}",
        f"auto_vacuum = {chance.randrange(3)}",
        f"locking_mode = {chance.choice(['normal', 'exclusive'])}",
        f"journal_mode = {JOURNALS[seed // 8 % 6]}",
        f"mmap_size = {chance.choice([0, 30_000, 1 << 30])}",
    ]:
        db.rows(f"PRAGMA {schema}.{pragma}")
    db.rows(f"PRAGMA threads = {chance.randrange(4)}")
    db.call("tensor_memory_limit", chance.choice([1 << 30, 1 << 20]))
    names = make_random_table(db, chance, schema)
    db.rows(f"PRAGMA {schema}.wal_checkpoint(TRUNCATE)")
    check_both_readers(db, names, chance)


@pytest.mark.parametrize("before, after, plan", [
    ("PRAGMA journal_mode = WAL", "", "PRAGMA wal_checkpoint copies"),
    ("PRAGMA journal_mode = WAL", "PRAGMA wal_checkpoint(FULL)", "pages"),
    ("PRAGMA journal_mode = WAL", "PRAGMA wal_checkpoint", "pages"),
    ("PRAGMA journal_mode = WAL", "PRAGMA wal_checkpoint; UPDATE t SET c0 = 1", "WAL is ahead"),
    ("", "BEGIN; UPDATE t SET c0 = 'new'", "write transaction"),
    ("", "BEGIN; UPDATE t SET c0 = 'new'; ROLLBACK", "pages"),
    ("", "BEGIN; SELECT count(*) FROM t", "pages"),
    ("", "CREATE TEMP TABLE log(x); BEGIN; INSERT INTO log VALUES (1)", "pages"),
    ("", "CREATE TEMP TABLE t AS SELECT * FROM t", "in memory or temporary"),
    ("", "ALTER TABLE t ADD v AS (n + 1)", None),
])
def test_states_of_a_connection(db, before, after, plan):
    chance = random.Random(1)
    db.executescript(before)
    names = make_random_table(db, chance)
    db.executescript(after)
    if plan:
        check_both_readers(db, names, chance, plan)
    else:
        assert "stored columns" in db.call("tensor_source_plan", "t")


@pytest.mark.parametrize("name", [":memory:", ""])
def test_a_database_without_a_file(name):
    db = connect(name)
    check_both_readers(db, make_random_table(db, random.Random(2)), random.Random(2), "in memory")


@pytest.mark.parametrize("source, is_scan", [
    ("t", True), ("main.t", True), ("plain", True), ("SELECT b, a, b, rowid FROM t", True),
    ("SELECT a FROM t NOT INDEXED", True), ("SELECT b FROM t ORDER BY rowid", True),
    ("SELECT a FROM t", False), ("keyed", False), ("SELECT b + 1 FROM t", False),
    ("SELECT b FROM t WHERE a", False), ("SELECT b FROM t LIMIT 2", False),
    ("SELECT b FROM t ORDER BY rowid DESC", False), ("SELECT t.b FROM t, t AS u", False),
    ("SELECT DISTINCT b FROM t", False), ("SELECT b FROM t UNION ALL SELECT b FROM t", False),
    ("SELECT CAST(b AS TEXT) FROM t", False), ("VALUES (1)", False), ("sqlite_master", False),
])
def test_only_a_bare_scan_uses_pages(db, source, is_scan):
    db.executescript("""
        CREATE TABLE t(a, b REAL, c TEXT); INSERT INTO t VALUES (3, 1, 'x'), (2, 2.5, 'y');
        CREATE INDEX covering ON t(a); CREATE VIEW plain AS SELECT b AS z FROM t;
        CREATE TABLE keyed(k PRIMARY KEY) WITHOUT ROWID; INSERT INTO keyed VALUES (1)""")
    assert (db.call("tensor_source_plan", source) == "pages") == is_scan


def test_other_encodings_and_reserved_bytes(db, path, tmp_path):
    db.executescript("PRAGMA encoding = 'UTF-16be'; CREATE TABLE t(x); INSERT INTO t VALUES ('é')")
    assert "UTF-8" in db.call("tensor_source_plan", "t")
    assert db.rows("SELECT value FROM tvocab('t')") == [("é",)]
    empty = connect(tmp_path / "reserved.db")
    empty.executescript("PRAGMA page_size = 1024; PRAGMA user_version = 1")
    image = bytearray((tmp_path / "reserved.db").read_bytes())
    image[20], image[105:107] = 32, struct.pack(">H", 1024 - 32)
    (tmp_path / "reserved.db").write_bytes(image)
    other = connect(tmp_path / "reserved.db")
    names = make_random_table(other, random.Random(3))
    check_both_readers(other, names, random.Random(3), "reserved bytes")


def test_a_shared_cache_uses_sql(db, path):
    db.fill("t(x)", [(1,)])
    shared = sqlite3.connect(f"{path.as_uri()}?cache=shared", uri=True)
    shared.enable_load_extension(True)
    shared.load_extension(str(EXTENSION))
    assert shared.execute("SELECT tensor_source_plan('t')").fetchone()[0].startswith("sql: ")


def test_a_stored_nan_is_null(db, path):
    db.fill("t(n, x REAL)", [(1, 1.25), (2, 2.5)])
    stored, nan = struct.pack(">d", 1.25), struct.pack(">d", math.nan)
    path.write_bytes(path.read_bytes().replace(stored, nan))
    again = connect(path)
    assert again.rows("SELECT x FROM t") == [(None,), (2.5,)]
    check_both_readers(again, ["x"], random.Random(0))


def test_an_empty_table(db):
    db.execute("CREATE TABLE t(x)")
    assert db.rows("SELECT * FROM tvocab('t') UNION ALL SELECT 1, 2, * FROM tdedup('t')") == []
    assert db.rows("SELECT tensor_source_plan('t'), tensor_source_plan(NULL)") == [("pages", None)]


def test_huge_values(db):
    db.fill("t(n, big, after)", [(n, bytes([n]) * (n % 3 * 700_000), n / 2) for n in range(9)])
    check_both_readers(db, ["after"], random.Random(0))


@pytest.mark.parametrize("setting", [0, 1])
@pytest.mark.parametrize("size", [1500, 9000])
def test_the_length_limit(db, setting, size):
    db.fill("t(x)", [("a",), ("b",), ("c" * size,), ("d",)])
    db.call("tensor_page_reader", setting)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1000)
    assert db.rows("SELECT * FROM tdedup('t') LIMIT 2") == [("a",), ("b",)]
    assert "too big" in db.error("SELECT * FROM tdedup('t')")
    assert "too big" in db.error("SELECT * FROM tvocab('t')")


@pytest.mark.parametrize("verdict", [sqlite3.SQLITE_IGNORE, sqlite3.SQLITE_DENY])
def test_an_authorizer_is_obeyed(db, verdict):
    db.fill("t(x, secret)", [(1, 5), (1, 6)])
    db.set_authorizer(lambda action, *_: verdict if action == sqlite3.SQLITE_PRAGMA else 0)
    assert db.rows("SELECT value, count FROM tvocab('t')") == [(1, 11)]
    db.set_authorizer(lambda _, table, column, *rest: sqlite3.SQLITE_IGNORE * (column == "secret"))
    assert db.rows("SELECT value FROM tvocab('SELECT secret FROM t')") == []


def fill_numbers(db, rows):
    db.execute(f"""CREATE TABLE t AS WITH RECURSIVE c(n) AS
        (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT {rows}) SELECT n, 'old' AS v FROM c""")


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("commits", [True, False])
def test_a_write_between_two_rows_hands_over_to_sql(db, journal, commits):
    fill_numbers(db, 20_000)
    db.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA mmap_size = 10000000; "
                     "CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    statements = []
    db.set_trace_callback(statements.append)
    cursor = db.execute("SELECT rowid, * FROM d")
    rows = cursor.fetchmany(1000)
    assert not any("tensor_internal_row" in each for each in statements)
    db.execute("BEGIN")
    db.execute("UPDATE t SET v = printf('%050d', n) WHERE n > 10000")
    if commits:
        db.execute("COMMIT")
    assert rows + cursor.fetchall() == db.rows("SELECT n, n, v FROM t")
    assert any("tensor_internal_row" in each for each in statements)


@pytest.mark.parametrize("page_size, longest", [(512, 9), (65536, 9), (512, 3000), (4096, 99_000)])
def test_sql_goes_on_after_the_right_rowid(db, page_size, longest):
    """Chunks end after a leaf, within one that has too many rows, and before a long record."""
    chance = random.Random(longest)
    rowids = sorted(chance.randrange(-2**61, 2**61) for _ in range(9000))
    db.executescript(f"""PRAGMA page_size = {page_size}; CREATE TABLE log(x); CREATE TABLE t(n, v);
        CREATE VIRTUAL TABLE temp.d USING tdedup(t, window=1); BEGIN""")
    db.executemany("INSERT INTO t(rowid, n, v) VALUES (?, ?, zeroblob(?))",
                   [(rowid, n, longest * (n % 97 == 0)) for n, rowid in enumerate(rowids)])
    db.execute("COMMIT")
    db.call("tensor_memory_limit", 3_000_000)
    for first in [1, 50, 300, 2500]:
        assert db.call("tensor_source_plan", "t") == "pages"
        cursor = db.execute("SELECT rowid, n, v NOT NULL FROM d")
        rows = cursor.fetchmany(first)
        db.execute("INSERT INTO log VALUES (1)")
        assert rows + cursor.fetchall() == [(rowid, n, 1) for n, rowid in enumerate(rowids)]


def test_every_width_of_integer(db):
    numbers = [0, *(sign * 2**bits - less for bits in range(63) for sign in (1, -1)
                    for less in (0, 1)), 2**63 - 1, -2**63]
    db.fill("t(n INTEGER PRIMARY KEY, x, whole REAL)", [(n, x, x) for n, x in enumerate(numbers)])
    check_both_readers(db, ["x"], random.Random(0))


def start_reading_pages(db):
    fill_numbers(db, 20_000)
    db.execute("CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    assert db.call("tensor_source_plan", "t") == "pages"
    return db.execute("SELECT * FROM d")


def test_a_scan_does_not_go_on_in_another_table_of_the_same_name(db):
    cursor = start_reading_pages(db)
    db.execute("CREATE TEMP TABLE t AS SELECT -n AS n, v FROM main.t")
    db.execute("DELETE FROM main.t WHERE n = 1")
    with pytest.raises(sqlite3.OperationalError, match="the source was replaced"):
        cursor.fetchall()


def test_a_scan_goes_on_after_another_database_is_detached(db, tmp_path):
    db.execute("ATTACH ':memory:' AS early")
    db.execute("ATTACH ? AS late", [str(tmp_path / "late.db")])
    db.execute("CREATE TABLE late.u(n)")
    db.executemany("INSERT INTO u VALUES (?)", [(n,) for n in range(2)])
    db.executescript("INSERT INTO u SELECT n + (SELECT count(*) FROM u) FROM u;" * 12)
    db.execute("CREATE VIRTUAL TABLE temp.d USING tdedup(u)")
    assert db.call("tensor_source_plan", "u") == "pages"
    cursor = db.execute("SELECT n FROM d")
    db.execute("DETACH early")
    db.execute("DELETE FROM u WHERE n = 8000")
    assert cursor.fetchall() == [(n,) for n in range(8192) if n != 8000]


@pytest.mark.parametrize("column", ["rowid", "rowid DEFAULT 0", "ROWID AS (9e9)"])
def test_a_scan_does_not_go_on_by_a_new_column_named_rowid(db, column):
    cursor = start_reading_pages(db)
    db.execute(f"ALTER TABLE t ADD {column}")
    with pytest.raises(sqlite3.OperationalError, match="the source was replaced or hidden"):
        cursor.fetchall()


@pytest.mark.parametrize("setup", [
    "PRAGMA reverse_unordered_selects = ON", "CREATE INDEX i ON t(n); ANALYZE",
    "ALTER TABLE t ADD rowid DEFAULT 0", "ALTER TABLE t ADD oid DEFAULT 0",
])
def test_sql_goes_on_in_the_order_of_the_true_rowid(db, setup):
    fill_numbers(db, 2000)
    db.executescript(f"{setup}; CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    statements = []
    db.set_trace_callback(statements.append)
    cursor = db.execute("SELECT n FROM d")
    rows = cursor.fetchmany(10)
    assert any("SELECT 0,0,0" in each for each in statements)
    db.execute("DELETE FROM t WHERE n = 2000")
    assert rows + cursor.fetchall() == [(n,) for n in range(1, 2000)]


def test_a_write_that_cannot_be_rolled_back_ends_a_scan(db):
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = 5")
    cursor = start_reading_pages(db)
    for sql in ["BEGIN", "UPDATE t SET v = 'new'", "ROLLBACK"]:
        db.execute(sql)
    with pytest.raises(sqlite3.OperationalError, match="abort"):
        cursor.fetchall()


def test_a_hidden_rowid_loses_no_rows_after_a_write(db):
    fill_numbers(db, 20_000)
    db.execute("CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    db.set_authorizer(lambda _, table, column, *rest: sqlite3.SQLITE_IGNORE * (column == "ROWID"))
    cursor = db.execute("SELECT * FROM d")
    rows = cursor.fetchmany(10)
    db.execute("UPDATE t SET v = 'new' WHERE n = 1")
    assert len(rows + cursor.fetchall()) == 20_000


def test_a_callback_that_writes_gets_an_error_and_no_wrong_rows(db):
    fill_numbers(db, 20_000)
    db.set_trace_callback(lambda sql: "SELECT 0,0,0" in sql and db.execute("DELETE FROM t"))
    assert "a callback wrote" in db.error("SELECT * FROM tvocab('SELECT v FROM t')")


@pytest.mark.parametrize("limit", [sqlite3.SQLITE_LIMIT_EXPR_DEPTH, sqlite3.SQLITE_LIMIT_COLUMN])
def test_low_limits_do_not_stop_a_scan(db, limit):
    fill_numbers(db, 3)
    db.setlimit(limit, 10)
    assert db.rows("SELECT value, count FROM tvocab('SELECT v FROM t')") == [("old", 3)]


def test_another_connection_cannot_change_a_scan(db, path):
    fill_numbers(db, 20_000)
    db.executescript("PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    other = connect(path)
    other.executescript("CREATE TABLE gap(x); VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    before = db.rows("SELECT * FROM t")
    assert db.call("tensor_source_plan", "t") == "pages"
    cursor = db.execute("SELECT * FROM d")
    rows = cursor.fetchmany(10)
    other.executescript("PRAGMA busy_timeout = 0; DELETE FROM t WHERE n % 2; VACUUM; "
                        "PRAGMA wal_checkpoint(PASSIVE)")
    assert rows + cursor.fetchall() == before
    assert db.one("SELECT count(*) FROM d") == 10_000


def test_a_progress_handler_stops_a_scan(db):
    fill_numbers(db, 100_000)
    assert db.call("tensor_source_plan", "t") == "pages"
    db.set_progress_handler(lambda: True, 1000)
    assert "interrupted" in db.error("SELECT * FROM tvocab('SELECT v FROM t')")


def test_an_error_names_its_row(db):
    fill_numbers(db, 100_000)
    db.executescript("UPDATE t SET v = iif(n = 91234, 'bad', n); PRAGMA threads = 2")
    assert "row 91234, column 'v'" in db.error("SELECT * FROM treduce('t')")


@pytest.mark.parametrize("limit", [1 << 30, 400_000])
@pytest.mark.parametrize("coordinate", ["n * n % 4001", "'k' || (n * n % 9001)",
                                        "iif(n = 30000, 'stray', n * n % 9001)",
                                        "printf('%0*d', n % 30, n * n % 3001)"])
def test_the_same_bits_for_any_reader_and_threads(db, coordinate, limit):
    """The values cancel so far that even a compensated sum shows its order and its spills."""
    fill_numbers(db, 60_000)
    db.execute(f"""CREATE TABLE e AS SELECT {coordinate} AS k,
        (n * 7919 % 1009 + 0.1) * iif(n % 3, 1e20, 1e-20) * iif(n % 5, 1, 1e20) AS x FROM t""")
    db.execute("INSERT INTO e SELECT k, -x FROM e WHERE abs(x) > 1 ORDER BY rowid DESC")
    db.call("tensor_memory_limit", limit)
    results = []
    for setting, threads in [(0, 0), (1, 0), (1, 1), (1, 3)]:
        db.executescript(f"SELECT tensor_page_reader({setting}); PRAGMA threads = {threads}")
        results.append(db.rows("SELECT i0, value FROM treduce('e', '[]')")
                       + db.rows("SELECT value, count FROM tvocab('e', 50)"))
    assert all(result == results[0] for result in results)


def test_a_file_cannot_call_the_settings(db):
    db.executescript("""CREATE TABLE t(x); CREATE VIEW off AS SELECT tensor_page_reader(0);
        CREATE VIEW plan AS SELECT tensor_source_plan('t')""")
    assert "unsafe use" in db.error("SELECT * FROM off")
    assert "unsafe use" in db.error("SELECT * FROM plan")
    assert db.rows("SELECT tensor_page_reader(), tensor_page_reader(NULL)") == [(1, 1)]
    assert "must be 0 or 1" in db.error("SELECT tensor_page_reader(2)")
    assert "no such table" in db.error("SELECT tensor_source_plan('nothing')")
