"""A database file gets nothing from the extension that SQLite would deny to a view in it."""

import sqlite3

import pytest

from created import KINDS
from support import EXTENSION, Connection

every_kind = pytest.mark.parametrize("kind", KINDS)
NOT_A_SOURCE = "must be an ordinary table, a view"


def stored(kind, source, name="t"):
    return ("table", name, f"CREATE VIRTUAL TABLE {name} USING {KINDS[kind].format(source)}")


def view(name, query):
    return ("view", name, f"CREATE VIEW {name} AS {query}")


@pytest.fixture
def forge(tmp_path):
    """Writes a file without the extension's checks: `script`, then entries of sqlite_schema.

    An entry for the table `data` or its index `i` replaces the one that is there.
    """
    def write(*entries, script=""):
        path = tmp_path / "forged.db"
        maker = sqlite3.connect(path, isolation_level=None)
        maker.executescript(f"""PRAGMA synchronous = OFF; CREATE TABLE data(k, v);
            CREATE INDEX i ON data(k); INSERT INTO data VALUES (1, 2); {script};
            PRAGMA writable_schema = ON""")
        maker.execute("BEGIN")
        for kind, name, sql in entries:
            table = "data" if kind == "trigger" else name
            if name in ("data", "i"):
                maker.execute("UPDATE sqlite_master SET sql = ? WHERE name = ?", (sql, name))
            else:
                root = 2 if sql.startswith("CREATE TABLE") else 0
                maker.execute("INSERT INTO sqlite_master VALUES (?, ?, ?, ?, ?)",
                              (kind, name, table, root, sql))
        maker.execute("COMMIT")
        maker.close()
        return path
    return write


@pytest.fixture(params=["OFF", "ON"])
def victim(request, witnessed):
    """Opens a file, with and without trusted_schema. No marker may have run by the test's end."""
    opened = []

    def open_file(path):
        opened.append(witnessed(path))
        opened[-1].execute(f"PRAGMA trusted_schema = {request.param}")
        return opened[-1]

    yield open_file
    assert witnessed().one("SELECT marker_uses()") == 0


def test_the_markers_work_in_direct_sql(witnessed):
    db = witnessed()
    db.rows("SELECT * FROM tdedup('SELECT marker() + pure_marker(1) + plain_marker(1)')")
    db.error("SELECT * FROM tvocab('marker_table')")
    assert db.one("SELECT marker_uses()") == 4


@every_kind
def test_an_honest_file_works(kind, forge, victim):
    db = victim(forge(view("s", "SELECT k, tensor_abs(v) AS v FROM data"), stored(kind, "s"),
                      stored("tdedup", "t", "again"), view("top", "SELECT * FROM again")))
    assert len(db.rows("SELECT * FROM top")) == 1


@every_kind
@pytest.mark.parametrize("source, message", [
    ("'SELECT marker() AS k, 1 AS v'", "temp"),
    ("'/**/ WITH s(k, v) AS (VALUES (marker(), 1)) SELECT * FROM s'", "temp"),
    ("'(SELECT marker() AS k, 1 AS v)'", "no such table"),
    ("'data WHERE marker()'", "no such table"),
    ("'data\" WHERE marker() --'", "no such table"),
    ("'\"data\" WHERE marker()'", "no such table"),
    ("'data; SELECT marker()'", "no such table"),
    ("marker_table", NOT_A_SOURCE),
    ("foreign_table", NOT_A_SOURCE),
    ("pragma_database_list", NOT_A_SOURCE),
    ("tdedup", NOT_A_SOURCE),
    ("calls", "unsafe use of marker"),
    ("reads", "unsafe use of virtual table"),
    ("secret", "no such table"),
    ("temp.secret", "same database"),
    ("other.hidden", "same database"),
    ("'\"other\".\"hidden\"'", "same database"),
    ("hidden", "no such table"),
    ("peeks", "no such table"),
    ("sqlite_temp_master", "no such table"),
])
def test_a_stored_table_refuses_its_source(kind, source, message, forge, victim):
    db = victim(forge(
        ("table", "foreign_table", "CREATE VIRTUAL TABLE foreign_table USING marker_table"),
        view("calls", "SELECT marker() AS k, 1 AS v"), view("reads", "SELECT * FROM foreign_table"),
        view("peeks", "SELECT * FROM secret"), stored(kind, source)))
    db.executescript("""CREATE TEMP TABLE secret AS SELECT 7 AS k, 7 AS v;
        ATTACH ':memory:' AS other; CREATE TABLE other.hidden AS SELECT * FROM secret""")
    assert message in db.error("SELECT * FROM t")
    db.execute("DROP TABLE t")


@pytest.mark.parametrize("name", [b"f", "f\0x", "F"])
@pytest.mark.parametrize("start", ["CREATE VIRTUAL", "create/**/virtual"])
def test_a_decoy_entry_does_not_vouch_for_another_module(name, start, forge, victim):
    db = victim(forge(("table", name, f"{start} TABLE f USING marker_table"),
                      ("table", "f", "CREATE TABLE IF NOT EXISTS f(k, v)"), stored("tvocab", "f")))
    assert NOT_A_SOURCE in db.error("SELECT * FROM t")


@pytest.mark.parametrize("decoy", [
    ("table", "marker_table", "CREATE TABLE unrelated(k, v)"),
    ("view", "marker_table", "CREATE VIEW unrelated AS SELECT 1"),
    ("view", "marker_table", "CREATE VIEW IF NOT EXISTS data AS SELECT 1"),
    ("trigger", "marker_table", "CREATE TRIGGER marker_table DELETE ON data BEGIN SELECT 1; END"),
])
def test_a_decoy_entry_does_not_vouch_for_a_called_table(decoy, forge, victim):
    message = victim(forge(decoy, stored("tvocab", "marker_table"))).error("SELECT * FROM t")
    assert NOT_A_SOURCE in message or "malformed database schema" in message


@every_kind
def test_a_temp_table_does_not_shadow_the_source(kind, forge, victim):
    db = victim(forge(stored(kind, "data")))
    before = db.rows("SELECT * FROM t")
    db.execute("CREATE TEMP TABLE data AS SELECT 7 AS k, 7 AS v")
    assert db.rows("SELECT * FROM t") == before


@every_kind
def test_an_attached_file_cannot_read_the_main_one(kind, forge, victim):
    db = victim(":memory:")
    db.execute("CREATE TABLE secret AS SELECT 7 AS k, 7 AS v")
    guest = forge(stored(kind, "secret"), stored(kind, "main.secret", "u"))
    db.rows("ATTACH ? AS guest", str(guest))
    assert "no such table" in db.error("SELECT * FROM t")
    assert "same database" in db.error("SELECT * FROM u")


@every_kind
@pytest.mark.parametrize("column", ["k AS (pure_marker(v))", "k AS (plain_marker(v))"])
def test_a_generated_column_of_the_source(kind, column, forge, witnessed):
    source = ("table", "data", f"CREATE TABLE data(v, {column})")
    db = witnessed(forge(source, stored(kind, "data")))
    db.execute("PRAGMA trusted_schema = OFF")
    assert "unsafe use" in db.error("SELECT * FROM t")
    assert db.one("SELECT marker_uses()") == 0


def test_names_and_types_are_never_run(forge, victim):
    name = '"k"",marker()) --"'
    db = victim(forge(stored("tdedup", "'a\"b'"), script=f"""
        CREATE TABLE "a""b"({name} "x"", y HIDDEN); --" PRIMARY KEY) WITHOUT ROWID;
        INSERT INTO "a""b" VALUES (5)"""))
    assert db.rows("SELECT * FROM t") == db.rows(f"SELECT {name} FROM t") == [(5,)]


@pytest.mark.parametrize("module", ["tdedup", "tvocab", "treduce"])
@pytest.mark.parametrize("query", [
    "SELECT value FROM {}('SELECT marker()')",
    "SELECT value FROM {} WHERE arg_source = 'SELECT marker()'",
    "WITH c AS (SELECT value FROM {}('SELECT marker()')) SELECT * FROM c",
    "SELECT k FROM data ORDER BY (SELECT value FROM {}('SELECT marker()')) LIMIT 1",
    "SELECT sum(k) OVER w FROM data WINDOW w AS (ORDER BY (SELECT 1 FROM {}('SELECT marker()')))",
])
@pytest.mark.parametrize("created", [False, True])
def test_the_called_form_is_direct_only(module, query, created, forge, victim):
    if "WINDOW" in query and sqlite3.sqlite_version_info < (3, 40):
        pytest.skip("this SQLite lets a view's WINDOW clause call marker() itself")
    query = query.format(module)
    trigger = f"CREATE TRIGGER g DELETE ON data BEGIN SELECT ({query}); END"
    own_copy = [("table", module, f"CREATE VIRTUAL TABLE {module} USING {module}")] * created
    db = victim(forge(*own_copy, view("v", query), ("trigger", "g", trigger)))
    assert "unsafe use of virtual table" in db.error("SELECT * FROM v")
    assert "unsafe use of virtual table" in db.error("DELETE FROM data")


RAISE_LIMIT = "tensor_memory_limit(12345)"


@pytest.mark.parametrize("schema_first", [False, True])
@pytest.mark.parametrize("entry, statement", [
    (view("v", f"SELECT {RAISE_LIMIT}"), "SELECT * FROM v"),
    (("trigger", "g", f"CREATE TRIGGER g DELETE ON data BEGIN SELECT {RAISE_LIMIT}; END"),
     "DELETE FROM data"),
    (("table", "data", f"CREATE TABLE data(k, v DEFAULT ({RAISE_LIMIT}))"),
     "INSERT INTO data(k) VALUES (1)"),
    (("table", "data", f"CREATE TABLE data(k, v CHECK ({RAISE_LIMIT}))"),
     "INSERT INTO data VALUES (1, 2)"),
    (("table", "data", f"CREATE TABLE data(k, v CHECK ({RAISE_LIMIT}))"), "PRAGMA integrity_check"),
    (("table", "data", f"CREATE TABLE data(k, v, w AS ({RAISE_LIMIT}))"), "SELECT * FROM data"),
    (("index", "i", f"CREATE INDEX i ON data(k + {RAISE_LIMIT})"),
     "INSERT INTO data VALUES (1, 2)"),
])
def test_a_file_cannot_set_the_memory_limit(entry, statement, schema_first, forge):
    """SQLite's own check misses some of these, most in a schema that it read before loading."""
    db = sqlite3.connect(forge(entry), factory=Connection)
    if schema_first:
        db.rows("SELECT * FROM sqlite_master")
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    assert any(words in db.error(statement) for words in ["unsafe use", "non-deterministic"])
    db.execute("PRAGMA writable_schema = ON")  # so that a refused schema lets this much run
    assert db.one("SELECT tensor_memory_limit()") == 1 << 30
    db.close()


def test_a_source_cannot_set_the_memory_limit_by_a_column_of_that_name(forge):
    table = "CREATE TABLE data(k, v, tensor_memory_limit AS (tensor_memory_limit(5)))"
    db = sqlite3.connect(forge(("table", "data", table), stored("tdedup", "data")),
                         factory=Connection)
    db.rows("SELECT * FROM sqlite_master")
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    assert "unsafe use" in db.error("SELECT * FROM t")
    db.execute("PRAGMA writable_schema = ON")
    assert db.one("SELECT tensor_memory_limit()") == 1 << 30
    db.close()


def test_a_chain_of_broken_tables_is_tried_once(forge, victim):
    chain = [f"CREATE VIRTUAL TABLE t{i} USING tvocab(t{i - 1}, top_k=-1)" for i in range(1, 13)]
    db = victim(forge(*(("table", sql.split()[3], sql) for sql in chain)))
    selects = []
    db.set_authorizer(lambda action, *_: selects.append(action == sqlite3.SQLITE_SELECT) or 0)
    assert "top_k" in db.error("SELECT * FROM t12")
    assert 0 < sum(selects) < 50  # a second try at each level would make thousands


def test_a_view_cannot_feed_the_table_that_reads_it(forge, victim):
    db = victim(forge(view("s", "SELECT tensor_internal_row(9) AS k"), stored("tvocab", "s")))
    assert "unsafe use" in db.error("SELECT * FROM t")


@every_kind
@pytest.mark.parametrize("loop", [
    [stored("tdedup", "s", "s")],
    [stored("tdedup", "t", "s")],
    [view("s", "SELECT 1 AS k, 1 AS v FROM t")],
    [view("s", "SELECT (SELECT count(*) FROM t) AS k, v FROM data")],
    [view("s", "SELECT * FROM data UNION ALL SELECT 1, 1 FROM u"), stored("tvocab", "s", "u")],
])
def test_a_loop_is_an_error(kind, loop, forge, victim):
    db = victim(forge(*loop, stored(kind, "s")))
    for _ in range(2):
        message = db.error("SELECT * FROM t")
        # A tdedup in the loop has no columns to give.
        assert "recursive" in message or "no column" in message
    db.execute("DROP TABLE t")


@every_kind
def test_a_loop_made_after_the_table_was_opened(kind, db):
    db.executescript(f"""CREATE VIEW s AS SELECT 1 AS k, 1 AS v; {stored(kind, "s")[2]};
        DROP VIEW s; CREATE VIEW s AS SELECT 1 AS k, 1 AS v FROM t""")
    assert "recursive" in db.error("SELECT * FROM t")


def test_a_long_chain_does_not_exhaust_the_stack(forge, victim):
    chain = [stored("treduce", f"t{i}" if i else "data", f"t{i + 1}") for i in range(3000)]
    db = victim(forge(*chain))
    assert "32 deep" in db.error("SELECT * FROM t3000")
    assert db.rows("SELECT * FROM t32") == [(1, 2)]
    assert "32 deep" in db.error("SELECT * FROM t33")
