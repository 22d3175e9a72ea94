"""Any statement over one of our tables gives what it gives over an ordinary copy of the table.

A table joins this test with a line in TABLES. ROUNDS=100 in the environment tries more statements.
"""

import os
import random
import re
import sqlite3

import pytest
from random_statements import Statements

# The source `s` has id, a key; a and b, of any type; n, an integer; word, text; vector, two numbers
# as JSON; and label, 0 or 1. What follows a semicolon is run first.
TABLES = [
    "USING tapply(s, fit=f); CREATE TABLE f AS SELECT fit FROM tfit('s', 'n zscore, word onehot')",
    "tapply('SELECT a, n FROM s', (SELECT tfit('n zscore', rowid) FROM other))",
    "USING tbatch(s, size=2, dense_float=n, carry=id)",
    "USING tdedup(s)",
    "USING tdedup(s, key='a,b')",
    "USING tdedup(s, key=a, keep=last)",
    "USING tdedup(s, key='b,word', window=3)",
    "USING tdedup(s, key=a, time=id, within=3)",
    "tdedup('SELECT a FROM s')",
    "USING tdedup(s, near=vector, cosine=0.99)",
    "tdrift('s', 'SELECT * FROM s WHERE id < 9')",
    "tensor_each('[[1,0.3],[2,null],[1,1e300]]')",
    "tevaluate('s', (SELECT model FROM m));"
    "CREATE TABLE m AS SELECT model FROM ttrain('s', 'label label, n zscore')",
    "tfit('s', 'n zscore')",
    "timportance('s', (SELECT model FROM m));"
    "CREATE TABLE m AS SELECT model FROM ttrain('s', 'label label, n zscore, word onehot')",
    "tnearest('SELECT a, vector FROM s', '[1,1]', 9)",
    "tneighbors('SELECT a, vector FROM s', 1)",
    """USING tpredict(s, model=m); CREATE TABLE m AS
       SELECT tensor_model('{"coef": [2]}', fit) AS model FROM tfit('s', 'n number')""",
    """tpredict('SELECT a, n FROM s', (SELECT model FROM m)); CREATE TABLE m AS
       SELECT tensor_model('{"coef": [2]}', fit) AS model FROM tfit('s', 'n number')""",
    "tprofile('s')",
    "tpredict('SELECT a, vector FROM s', tensor_model(json_object('coef', json_array(1, 0.5))))",
    "USING treduce(f, dims='a,word,b', value=n, axes=word);"
    "CREATE VIEW f AS SELECT * FROM s WHERE a NOTNULL AND b NOTNULL",
    "USING treduce(s, dims='a,word', value=vector, axes=word, op='count,sum')",
    "USING treduce(s, dims='b,word', axes=[], op=count)",
    "treduce('SELECT word, label, n FROM s', '[]', NULL, 'max')",
    "ttrain('s', 'label label, n zscore, word onehot')",
    "USING tvocab(s, value=a)",
    "tvocab('SELECT b, n FROM s', NULL, 1)",
    "tvocab(tensor_query('SELECT a FROM s WHERE n <> ?', 2))",
]
# These are tried only with filters.
NAMED = [
    "USING treduce(s, dims='a,b', value=id, axes=[], op='sum,min')",
    "USING treduce(s, dims='n,label', value=id, shape='[4,2]', axes=label, keep_dims=1)",
    "USING tdedup(s, key=a, near=vector)",
    "tapply('s', (SELECT tfit('n zscore', rowid) FROM other))",
]
REST = "n, word, vector, label FROM base"
SOURCES = {
    "columns": f"SELECT id, a, b, {REST}",
    "casts": f"SELECT id, CAST(a AS NUMERIC) AS a, CAST(b AS TEXT) AS b, {REST}",
    "union": f"SELECT id, a, b, {REST} WHERE id < 9 "
             f"UNION ALL SELECT id, b, a, {REST} WHERE id >= 9",
    "table": None,
}
# A filter can reach the sources of these, and those that are created keep the source's collations.
FILTERING = re.compile(r"(USING )?t(apply|dedup|predict|reduce)\(")
PASSING = re.compile(r"USING t(apply|dedup|predict)\(")
INDEXES = ["a", "b", "a, b", "b DESC, n", "a COLLATE NOCASE", "b COLLATE RTRIM", "word", "n, a",
           "word COLLATE NOCASE, vector", "label", "CAST(b AS TEXT)"]
TYPES = ["", "TEXT", "INTEGER", "REAL", "NUMERIC", "TEXT COLLATE NOCASE", "COLLATE RTRIM"]
COMMON = [None, 1, 1.0, "1", 2, "2", "a", "A"]
RARE = [" 1", "1.0", "01", "1e0", b"1", "a ", "", "é", "É", 0, -0.0, 0.1 + 0.2, 0.3, "0.3", "1\0x"]
RARE += ["a\0b", "A\0c", 2**53 + 1, str(2**53 + 1), 2.0**53, 1e300, "1.0e+300", "Inf", float("inf")]
RARE += [1e20, "1" + "0" * 20, "1e20", -(2**63), str(-(2**63) - 1), "0.30000000000000004441"]
ROUNDS = int(os.environ.get("ROUNDS", 1))
QUERIES, WRITES, FILTERS = 60, 15, 40


def fill(db, rng, source):
    values = COMMON + rng.sample(RARE, 8)
    db.fill(
        f"base(id INTEGER PRIMARY KEY, a {rng.choice(TYPES)}, b {rng.choice(TYPES)}, "
        "n INTEGER, word TEXT, vector, label INTEGER)",
        [(i, *rng.choices(values, k=2), rng.randrange(4), rng.choice(["a", "A", "1", "b c"]),
          f"[{rng.randint(1, 4)},{rng.randint(-2, 2)}]", i % 2) for i in range(1, 17)],
    )
    db.fill("other(k, k_text TEXT, k_integer INTEGER, k_real REAL, k_nocase TEXT COLLATE NOCASE)",
            [rng.choices(values, k=5) for _ in range(12)])
    db.execute(f"CREATE VIEW s AS {source}" if source else "ALTER TABLE base RENAME TO s")
    return values


def make_table(db, line):
    """Gives what stands for the table in a FROM clause, and its name."""
    table, _, setup = line.partition(";")
    db.executescript(setup)
    if not table.startswith("USING"):
        return table, table.partition("(")[0]
    db.execute(f"CREATE VIRTUAL TABLE ours {table}")
    return "ours", "ours"


def collation_of(db, column):
    """A UNION compares by the collation of its first side."""
    union = f"SELECT count(*) FROM (SELECT {column} FROM s WHERE 0 UNION VALUES ('a'), (?))"
    if db.one(union, "A") == 1:
        return "NOCASE"
    return "RTRIM" if db.one(union, "a ") == 1 else "BINARY"


def round_large_integers(db):
    """REAL and NUMERIC compare alike, except that REAL rounds the integers of an IN's subquery."""
    for column in ["k", "k_text", "k_integer", "k_nocase"]:
        for kind in (int, str):
            update = f"UPDATE other SET {column} = ? WHERE {column} = ?"
            db.rows(update, kind(2**53), kind(2**53 + 1))


def make_twin(db, table, name, collated):
    """The types come after the rows, since a UNION's values need not suit its column's type."""
    columns = db.rows("SELECT name, type FROM pragma_table_info(?)", name)
    quoted = [f'"{column}"' for column, _ in columns]
    db.execute(f"CREATE TABLE twin({', '.join(quoted)})")
    db.execute(f"INSERT INTO twin(rowid, {', '.join(quoted)}) SELECT rowid, * FROM {table}")
    for at, (column, kind) in enumerate(columns):
        if kind == "REAL" and db.rows(f"SELECT 1 FROM twin WHERE typeof({quoted[at]}) = 'integer'"):
            columns[at] = column, "NUMERIC"  # It leaves an integer as it is.
            round_large_integers(db)
    collations = {column: f"COLLATE {collation_of(db, column)}" for column in "ab" if collated}
    typed = ", ".join(f'"{name}" {kind} {collations.get(name, "")}' for name, kind in columns)
    db.execute("PRAGMA writable_schema = ON")
    db.rows("UPDATE sqlite_master SET sql = ? WHERE name = 'twin'", f"CREATE TABLE twin({typed})")
    db.executescript("""PRAGMA writable_schema = OFF; -- and ALTER TABLE reloads the schema
                        ALTER TABLE twin RENAME TO typed; ALTER TABLE typed RENAME TO twin""")
    assert db.rows("SELECT name, type FROM pragma_table_info('twin')") == columns
    return [column for column, _ in columns]


def outcome(db, sql, parameters, written=None):
    parameters = parameters[:2 if "?2" in sql else "?1" in sql]
    db.execute("BEGIN")
    rows = db.rows(sql, *parameters)
    if written:
        rows = [row[1:] for row in db.rows(f"SELECT * FROM {written}")]
    db.execute("ROLLBACK")
    return sorted(map(repr, rows))


def compare(db, table, sql, parameters, written=None):
    """Only a row-value IN may be an error in place of the copy's rows."""
    try:
        ours = outcome(db, sql.format(t=table), parameters, written)
    except sqlite3.OperationalError as error:
        assert "row-value IN differ" in str(error) and ") IN (SELECT" in sql, (sql, error)
        db.rollback()
        return
    assert ours == outcome(db, sql.format(t="twin"), parameters, written), f"{sql} {parameters}"


def prepare(db, rng, line, source):
    values = fill(db, rng, SOURCES[source])
    table, name = make_table(db, line)
    columns = make_twin(db, table, name, PASSING.match(line))
    assert db.one("SELECT count(*) FROM twin") > 0
    db.execute("PRAGMA automatic_index = OFF")  # so that the copy is always scanned
    return values, table, Statements(rng, columns, called=name != "ours")


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("line", TABLES)
def test_a_table_is_like_its_copy(db, line, source, seed):
    rng = random.Random(f"{line} {source} {seed}")
    values, table, statements = prepare(db, rng, line, source)
    base = "base" if SOURCES[source] else "s"
    db.execute(f"CREATE TABLE spare AS SELECT * FROM {base}")
    for _ in range(QUERIES):
        compare(db, table, statements.query(), rng.choices(values, k=2))
    for _ in range(WRITES):
        sql = statements.write()
        # A filter sees an UPDATE's earlier rows, as test_filters.py shows, and the copy cannot.
        written = "spare" if FILTERING.match(line) and sql.startswith("UPDATE") else base
        sql = re.sub(r"\bbase\b", written, sql)
        compare(db, table, sql, rng.choices(values, k=2), written)


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("indexes", [0, 5])
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("line", [line for line in TABLES + NAMED if FILTERING.match(line)])
def test_a_filter_changes_no_row(db, line, source, indexes, seed):
    """The copy is made again after the indexes, since they may change the order of a view."""
    rng = random.Random(f"{line} {source} {indexes} {seed}")
    values, table, statements = prepare(db, rng, line, source)
    for number, columns in enumerate(rng.sample(INDEXES, indexes)):
        db.execute(f"CREATE INDEX i{number} ON {'base' if SOURCES[source] else 's'}({columns})")
    db.execute("DROP TABLE twin")
    make_twin(db, table, table.partition("(")[0], PASSING.match(line))
    favoured = [column for column in statements.columns if column[1:-1] in ("a", "b", "key")]
    statements.columns[:0] = favoured * 2
    for _ in range(FILTERS):
        sql = statements.filter()
        compare(db, table, sql, rng.choices(values, k=2))
        if rng.random() < 0.2:  # A statement that writes searches by other rules.
            compare(db, table, f"CREATE TABLE got AS SELECT 0, * FROM ({sql})", values, "got")


def test_every_table_is_compared(db):
    modules = "SELECT name FROM pragma_module_list WHERE name NOT LIKE 'pragma%'"
    ours = set(db.rows(modules)) - set(sqlite3.connect(":memory:").execute(modules))
    assert ours == {(line.removeprefix("USING ").partition("(")[0],) for line in TABLES}
