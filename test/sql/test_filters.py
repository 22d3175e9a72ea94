"""A filter on a table reaches its source, and changes no row. test_differential.py has more."""

import random
import sqlite3

import pytest
from keys import numbers

from support import connect

ROWS = 3000
needs_equality = pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="= is not sent")
REDUCE = "treduce({}, dims='day,who,tag', value=x, axes=[])"
TABLES = [REDUCE, "tdedup({}, key='day,who,tag')", "tdedup({}, key='day,who,tag', keep=last)",
          "tapply({}, fit=f)", "tpredict({}, model=m)"]


@pytest.fixture
def db(db):
    db.executescript(f"""
        CREATE TABLE e(id INTEGER PRIMARY KEY, day INTEGER, who TEXT COLLATE NOCASE, tag, x REAL);
        INSERT INTO e SELECT 2 * i, i % 300, printf('u%03d', i % 150), i % 100, 1.0 / i
        FROM ({numbers(ROWS)});
        CREATE INDEX by_day ON e(day); CREATE INDEX by_tag ON e(tag, x);
        CREATE INDEX by_who ON e(who, x); CREATE INDEX by_bytes ON e(who COLLATE BINARY);
        CREATE VIEW v AS SELECT id, day, who, tag, x * 2 AS x FROM e;
        CREATE TABLE f AS SELECT tfit('x number', 1) AS fit;
        CREATE TABLE m AS SELECT tensor_model('{{"coef": [2]}}', fit) AS model FROM f""")
    return db


def create(db, table, source="e"):
    db.executescript(f"""CREATE VIRTUAL TABLE temp.t USING {table.format(source)};
                         CREATE TABLE copy AS SELECT * FROM t""")


def scans(db, sql, *parameters):
    """Gives the rows, and SQLite's work for them as a multiple of the least that a scan takes."""
    ticks = []
    db.set_progress_handler(lambda: ticks.append(1), 50)
    rows = db.rows(sql, *parameters)
    db.set_progress_handler(None, 0)
    return rows, 50 * len(ticks) / (3 * ROWS)


@needs_equality
@pytest.mark.parametrize("table", TABLES)
def test_an_index_serves_each_kind_of_term(db, table):
    create(db, table)
    for term in ["day = 7", "day = ?", "day = '7'", "day IS 7", "day IN (7, 9)", "day > 298",
                 "day = 7 OR day = 9", "day BETWEEN 7 AND 8.5", "day IN (SELECT 7 UNION SELECT 9)",
                 "day = (SELECT max(day) FROM e)", "who = 'u007'", "who < 'u001'", "tag = 7",
                 "who IN ('u007', 'u009')", "tag IN (7, '7', NULL)", "day = 7 AND x > 0"]:
        parameters = [7] * term.count("?")
        rows, work = scans(db, f"SELECT * FROM t WHERE {term}", *parameters)
        assert rows == db.rows(f"SELECT * FROM copy WHERE {term}", *parameters) != [], term
        assert work < 0.5, term


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("source", ["e", "v", "'SELECT * FROM e WHERE x > 0'", "keyed"])
def test_each_kind_of_source(db, table, source):
    db.executescript("""
        CREATE TABLE keyed(id, day INTEGER, who, tag, x, PRIMARY KEY(x, id DESC)) WITHOUT ROWID;
        INSERT INTO keyed SELECT * FROM e; CREATE INDEX keyed_by_day ON keyed(day, id)""")
    create(db, table, source)
    for term in ["day IS 7", "day IS NULL"]:
        rows, work = scans(db, f"SELECT * FROM t WHERE {term}")
        assert rows == db.rows(f"SELECT * FROM copy WHERE {term}") and work < 0.5


@needs_equality
@pytest.mark.parametrize("sql, rows", [
    ("SELECT prediction FROM tpredict('e', (SELECT model FROM m)) WHERE key = 4", [(1.0,)]),
    ("SELECT key FROM tapply('e', (SELECT fit FROM f)) WHERE rowid IN (3, 4)", [(4,)]),
    ("SELECT value FROM treduce('SELECT day, x > 0 FROM e', '[]') WHERE i0 = 7", [(10,)]),
    ("SELECT value FROM treduce(tensor_query('SELECT day, x > ? FROM e', 0), '[]') WHERE i0 = 7",
     [(10,)]),
])
def test_the_called_forms(db, sql, rows):
    ours, work = scans(db, sql)
    assert ours == rows and work < 0.5


@pytest.mark.parametrize("reverse", ["OFF", "ON"])
@pytest.mark.parametrize("source", ["e", "v"])
@pytest.mark.parametrize("table", ["tdedup({}, key=tag)", "tdedup({}, key=tag, keep=last)"])
def test_an_index_does_not_change_which_row_is_first(db, table, source, reverse):
    db.execute(f"PRAGMA reverse_unordered_selects = {reverse}")
    create(db, table, source)
    for term in ["tag IS 7", "tag > 97", "tag IN (9, 7)"]:
        select = f"SELECT id FROM {{}} WHERE {term} ORDER BY 1"
        assert db.rows(select.format("t")) == db.rows(select.format("copy")) != []


@pytest.mark.parametrize("index", ["k", "k DESC", "k, x"])
def test_an_index_does_not_change_the_bits_of_a_sum(db, index):
    chance = random.Random(0)
    terms = [chance.random() * 2.0 ** chance.randrange(300) for _ in range(40)]
    rows = [(k, sign * term) for k in range(9) for term in terms for sign in (1, -1)]
    chance.shuffle(rows)
    db.fill("s(k INTEGER, x)", rows)
    db.execute(f"CREATE INDEX i ON s({index})")
    create(db, "treduce({}, dims=k, value=x, axes=[])", "s")
    assert db.one("SELECT count(DISTINCT x) FROM copy") > 5  # The order alone sets them apart.
    for term in ["k IS 7", "k > 5", "k IN (1, 4)"]:
        select = f"SELECT * FROM {{}} WHERE {term}"
        assert db.rows(select.format("t")) == db.rows(select.format("copy"))


@pytest.mark.parametrize("source", ["s", "'SELECT * FROM s'"])
@pytest.mark.parametrize("index", ["x", "k", "j, k"])
@pytest.mark.parametrize("text", ["\u00a01", "1\u2003", "\ufeff1"])
def test_a_coordinate_that_its_integer_column_left_as_text(db, source, index, text):
    db.fill("s(j INTEGER, k INTEGER, x)", [(0, 1, 1), (0, text, 2), (0, 2, 4)])
    db.execute(f"CREATE INDEX i ON s({index})")
    create(db, "treduce({}, dims='j,k', value=x, axes=[], shape=[1,3])", source)
    for term in ["k IS 1", "k < 2", "j IS 0 AND k IN (0, 1)"]:
        assert db.rows(f"SELECT x FROM t WHERE {term}") == [(3,)]


def test_an_index_serves_a_table_with_a_shape(db):
    create(db, "treduce({}, dims=day, value=x, axes=[], shape=[300])")
    rows, work = scans(db, "SELECT * FROM t WHERE day IS 7")
    assert rows == db.rows("SELECT * FROM copy WHERE day IS 7") != [] and work < 0.5


@needs_equality
def test_a_real_column_rounds_the_integers_of_a_subquery_as_sqlite_does(db):
    db.fill("s(k REAL)", [(2.0**53,), (1.5,)])
    create(db, "treduce({}, dims=k, axes=[], op=count)", "s")
    select = f"SELECT k FROM {{}} WHERE k IN (SELECT {2**53 + 1})"
    assert db.rows(select.format("t")) == db.rows(select.format("s"))


def test_a_view_keeps_its_order_when_an_index_appears_elsewhere(tmp_path):
    db, other = connect(tmp_path / "file.db"), connect(tmp_path / "file.db")
    db.executescript("""CREATE TABLE s(k, x); INSERT INTO s VALUES (1, 9), (1, 2), (2, 0);
        CREATE VIRTUAL TABLE temp.t USING tdedup('SELECT * FROM s', key=k)""")
    other.execute("CREATE INDEX i ON s(k, x)")
    assert db.rows("SELECT x FROM t WHERE k IS 1") == [(9,)]
    db.close()
    other.close()


@pytest.mark.parametrize("table, source", [(REDUCE, "e"), (TABLES[1], "v"), (TABLES[4], "v")])
def test_a_filter_does_not_renumber_rows(db, table, source):
    create(db, table, source)
    select = "SELECT rowid FROM {} WHERE day IS 7"
    assert db.rows(select.format("t")) == db.rows(select.format("copy")) != [(1,)]


def test_training_rows_keep_their_folds(db):
    db.execute("CREATE VIEW labeled AS SELECT id, tag, day % 7 = 0 AS y FROM e")
    db.execute("CREATE TABLE g AS SELECT fit FROM tfit('labeled', 'y label, tag target')")
    create(db, "tapply({}, fit=g, training=1)", "labeled")
    select = "SELECT features FROM {} WHERE id BETWEEN 100 AND 120"
    assert db.rows(select.format("t")) == db.rows(select.format("copy")) != []


def test_a_function_in_a_view_is_called_once_for_a_row(db):
    chance = random.Random(0)
    db.create_function("draw", 0, chance.random)
    create(db, "tapply('SELECT draw() AS u, x FROM e', fit=f)")
    chance.seed(1)
    expected = db.rows("SELECT u FROM t WHERE +u < 0.5")
    chance.seed(1)
    assert db.rows("SELECT u FROM t WHERE u < 0.5") == expected


@pytest.mark.parametrize("term", [
    "k IN (SELECT 'a' COLLATE NOCASE)", "k = 'a' COLLATE NOCASE OR k = 'b' COLLATE NOCASE",
    "k < (SELECT day FROM dates)", "k = CAST(9 AS INTEGER)", "k LIKE 'a%'", "k < 10",
    "(k, k COLLATE RTRIM) < ('a' COLLATE NOCASE, '')", "k IN (SELECT n FROM dates)",
])
@pytest.mark.parametrize("declared", ["TEXT", ""])
def test_comparisons_that_a_bound_value_would_not_repeat(db, term, declared):
    db.fill(f"s(k {declared})", [(k,) for k in ["A", "a", "B", "9", "09", 9, b"ab", None]])
    db.executescript("""CREATE INDEX i ON s(k);
        CREATE TABLE dates(day DATE, n INTEGER); INSERT INTO dates VALUES ('2024-01-01', 9)""")
    create(db, "tdedup({})", "s")
    assert db.rows(f"SELECT * FROM t WHERE {term}") == db.rows(f"SELECT * FROM copy WHERE {term}")


def test_a_called_form_does_not_take_on_the_affinity_of_its_source(db):
    """Its key has no type, so every number is below the text."""
    select = """SELECT count(*) FROM tapply('e', (SELECT fit FROM f))
                WHERE key BETWEEN CAST(? AS INTEGER) AND '9'"""
    assert db.one(select, 0) == ROWS


@needs_equality
def test_a_list_longer_than_a_statement_can_bind(db):
    create(db, TABLES[4])
    db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 100)
    assert db.one("SELECT count(*) FROM t WHERE id IN (SELECT id FROM e LIMIT 200)") == 200


@needs_equality
@pytest.mark.parametrize("table", TABLES)
def test_a_short_join_searches(db, table):
    create(db, table)
    join = "SELECT * FROM (VALUES (7), (7), (NULL), (9), ('8')) LEFT JOIN {} ON day = column1"
    rows, work = scans(db, join.format("t"))
    assert sorted(rows, key=repr) == sorted(db.rows(join.format("copy")), key=repr)
    assert work < 0.7


@pytest.mark.parametrize("on", ["t.day BETWEEN e.day AND e.day", "t.day IS 7"])
def test_a_join_without_a_key_goes_on_searching(db, on):
    create(db, TABLES[4])
    rows, work = scans(db, f"SELECT count(*) FROM e CROSS JOIN t ON {on} WHERE e.id <= 600")
    assert rows == [(3000,)] and work < 30  # Scans would take 300.


@needs_equality
@pytest.mark.parametrize("table, source", [(REDUCE, "e"), (TABLES[4], "e"), (TABLES[3], "v")])
@pytest.mark.parametrize("on", ["t.day = e.day AND +t.tag = 1", "t.day > 0 AND t.x = e.x"])
@pytest.mark.parametrize("statement", [
    "SELECT count(*) FROM e CROSS JOIN t ON {}",
    "SELECT sum((SELECT count(*) FROM t WHERE {})) FROM e",
    "INSERT INTO e(day) SELECT t.day FROM e CROSS JOIN t ON {}",
    "INSERT INTO copy(day) SELECT t.day FROM e CROSS JOIN t ON {}",
    "DELETE FROM e WHERE EXISTS (SELECT 1 FROM t WHERE {})",
    "UPDATE e SET tag = 0 FROM (SELECT e.id FROM e CROSS JOIN t ON {}) AS u WHERE u.id = e.id",
])
def test_a_long_join_comes_to_read_the_source_once(db, table, source, on, statement):
    create(db, table, source)
    searches = []
    db.set_trace_callback(lambda sql: searches.append(sql) if '."day"' in sql else None)
    _, work = scans(db, statement.format(on))
    assert len(searches) < ROWS / 10 and work < 100


@needs_equality
@pytest.mark.parametrize("statement", [
    "UPDATE e SET x = (SELECT x FROM {} AS t WHERE t.day = e.day) WHERE id < 2000",
    """CREATE TEMP TRIGGER latest AFTER INSERT ON e BEGIN
         UPDATE e SET tag = (SELECT x FROM {} WHERE day = new.day) WHERE id = new.id; END;
       INSERT INTO e(day, x) VALUES (7, 1), (7, 2), (400, 3)""",
    """INSERT INTO e(day, x) SELECT column1, 1 FROM (VALUES (400), (400), (7))
       WHERE NOT EXISTS (SELECT 1 FROM {} WHERE day = column1)""",
    "DELETE FROM e WHERE (SELECT x FROM {} AS t WHERE t.day = e.day) > 19",
])
def test_a_statement_that_writes_sees_what_it_would_through_a_view(db, statement):
    """The view gives a day's sum to a scalar subquery, which SQLite runs for each row."""
    db.executescript("""UPDATE e SET x = id % 5;
        CREATE VIRTUAL TABLE ours USING treduce(e, dims=day, value=x, axes=[]);
        CREATE VIEW stock AS
        SELECT day, (SELECT sum(x) FROM e WHERE day = d.day) AS x FROM e AS d""")
    results = []
    for table in ["ours", "stock"]:
        db.executescript(f"BEGIN; {statement.format(table)}")
        results.append(db.rows("SELECT * FROM e"))
        db.rollback()
    assert results[0] == results[1] != db.rows("SELECT * FROM e")


def test_without_an_index_a_statement_that_writes_sees_the_rows_before_it(db):
    db.executescript("""CREATE TABLE s(k, x); INSERT INTO s VALUES (1, 1), (1, 2), (2, 5);
        CREATE VIRTUAL TABLE sums USING treduce(s, dims=k, value=x, axes=[]);
        UPDATE s SET x = (SELECT x FROM sums WHERE k = s.k)""")
    assert db.rows("SELECT x FROM s") == [(3,), (3,), (5,)]


@needs_equality
def test_a_trigger_scores_the_new_row_by_a_search(db):
    db.executescript("""CREATE VIRTUAL TABLE p USING tpredict(e, model=m); CREATE TABLE got(y);
        CREATE TRIGGER score AFTER INSERT ON e BEGIN
          INSERT INTO got SELECT prediction FROM p WHERE id = new.id; END""")
    _, work = scans(db, "INSERT INTO e(x) VALUES (1), (2), (3)")
    assert db.rows("SELECT * FROM got") == [(2.0,), (4.0,), (6.0,)] and work < 0.5


@pytest.mark.parametrize("table, place", [
    (TABLES[3], "rowid 14"), (TABLES[4], "rowid 14"),
    (REDUCE, "row 1 of those that pass the filter, column 'x'"),
])
def test_an_error_says_how_it_counts_rows(db, table, place):
    create(db, table)
    db.execute("UPDATE e SET x = 'bad' WHERE id = 14")
    assert place in db.error("SELECT * FROM t WHERE day IS 7")
