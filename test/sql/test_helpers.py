"""Helpers count, deduplicate and profile long chunks, and the answers are those of plain SQL."""

import pytest

from support import connect

KEYS = {
    "integers": "n * n % 50021 - 9",
    "words": "'k' || (n * n % 20011)",
    "mixed": """CASE n / 900 % 2 * (n % 5) WHEN 1 THEN printf('%0*d', n % 30, n * n % 3001)
        WHEN 2 THEN n % 999 / 4.0 WHEN 3 THEN zeroblob(n % 20) WHEN 4 THEN NULL
        ELSE iif(n % 15000, n % 7001, printf('%9000d', n % 4)) END""",
}


@pytest.fixture(scope="module", params=KEYS)
def db(request, tmp_path_factory):
    connection = connect(tmp_path_factory.mktemp("helpers") / "x.db")
    connection.executescript(f"""PRAGMA synchronous = OFF; PRAGMA page_size = 1024;
        CREATE TABLE t AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c
          LIMIT 90000) SELECT {KEYS[request.param]} AS k, n % 3 AS part, n FROM c;
        CREATE VIRTUAL TABLE temp.by_key USING tdedup(t, key=k);
        CREATE VIRTUAL TABLE temp.by_pair USING tdedup(t, key='k, part')""")
    assert connection.call("tensor_source_plan", "t") == "pages"
    yield connection
    connection.close()


def results(db, sql):
    """Under the lower limit, the keys go back to the one table part of the way through."""
    for threads, limit in [(1, 1 << 30), (3, 1 << 30), (1, 6 << 20)]:
        db.executescript(f"PRAGMA threads = {threads}; SELECT tensor_memory_limit({limit})")
        yield db.rows(sql)


@pytest.mark.parametrize("weight, total", [("", "count(*)"), (", n", "sum(n)")])
def test_counts(db, weight, total):
    expected = db.rows(f"""SELECT k, {total} FROM t WHERE k NOTNULL GROUP BY k
                           ORDER BY 2 DESC, 1 DESC""")
    for rows in results(db, f"SELECT value, count FROM tvocab('SELECT k {weight} FROM t')"):
        assert rows == expected


@pytest.mark.parametrize("table, key", [("by_key", "k"), ("by_pair", "k, part")])
def test_first_rows(db, table, key):
    expected = db.rows(f"SELECT min(n), k FROM t GROUP BY {key} ORDER BY 1")
    for rows in results(db, f"SELECT n, k FROM {table}"):
        assert rows == expected


def test_sql_goes_on_with_the_keys_that_helpers_filed(db):
    db.executescript("""PRAGMA threads = 2; SELECT tensor_memory_limit(1 << 30);
        CREATE TABLE log(x)""")
    expected = db.rows("SELECT min(n) FROM t GROUP BY k, part ORDER BY 1")
    statements = []
    db.set_trace_callback(statements.append)
    cursor = db.execute("SELECT n FROM by_pair")
    rows = cursor.fetchmany(sum(n < 40000 for n, in expected))
    db.execute("INSERT INTO log VALUES (1)")
    assert rows + cursor.fetchall() == expected
    assert any("tensor_internal_row" in each for each in statements)


def test_a_profile(db):
    """Under the lowest limit all columns share one tally, and under the next some come to."""
    db.execute("""CREATE TABLE p AS SELECT k, n, part, n * n % 9973 / 8.0 AS x,
        CASE n % 4 WHEN 0 THEN 9223372036854775807 - n WHEN 1 THEN -9007199254740992 - n
          WHEN 2 THEN 9223372036854775808.0 ELSE -0.0 END AS vast,
        iif(n % 1000, n % 77, '' || n) AS some_text, iif(n < 20000, NULL, 20200101 + n % 28) AS day
        FROM t LIMIT 30000""")
    profiles = []
    for threads, limit in [(0, 500_000), (0, 1 << 30), (2, 1 << 30), (1, 5 << 20)]:
        db.executescript(f"PRAGMA threads = {threads}; SELECT tensor_memory_limit({limit})")
        profiles.append(db.rows("SELECT *, snapshot FROM tprofile('p')"))
    assert all(profile == profiles[0] for profile in profiles)
    db.executescript("PRAGMA threads = 1; SELECT tensor_memory_limit(1 << 30)")
    for name, *figures in db.rows("""SELECT name, uniques, min, max FROM tprofile('p')
                                     WHERE name IN ('n', 'x', 'vast')"""):
        assert [tuple(figures)] == db.rows(
            f"SELECT count(DISTINCT {name}), min({name}) * 1.0, max({name}) * 1.0 FROM p")
