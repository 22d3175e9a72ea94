"""A created table outlasts whatever is done to its database, its name and its source."""

import sqlite3
import subprocess

import pytest

from created import KINDS
from support import EXTENSION, connect, shell_command

ROWS = [(1, 10), (2, 20), (1, 10), (3, 5)]


class Subject:
    """The table t, over s, in a file."""

    def __init__(self, kind, path):
        self.kind, self.path, self.db = kind, path, connect(path)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.fill("s(k INTEGER, v INTEGER)", ROWS)
        self.db.execute(f"CREATE VIRTUAL TABLE t USING {KINDS[kind].format('s')}")
        self.first_rows = self.rows()
        assert self.first_rows

    def rows(self, name="t"):
        return self.db.rows(f"SELECT * FROM {name}")

    def reopen(self, path=None):
        self.db.close()
        self.db = connect(path or self.path)


@pytest.fixture(params=KINDS)
def subject(request, tmp_path):
    made = Subject(request.param, tmp_path / "file.db")
    yield made
    made.db.close()


@pytest.mark.parametrize("script", [
    "",
    "VACUUM",
    "ANALYZE; REINDEX; PRAGMA integrity_check",
    "CREATE INDEX backwards ON s(v DESC, k DESC)",
    "BEGIN; DROP TABLE t; ROLLBACK",
    "BEGIN; DROP TABLE s; ROLLBACK",
    "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO t",
    "ALTER TABLE s RENAME TO u; ALTER TABLE u RENAME TO s",
    "ALTER TABLE s ADD COLUMN w; ALTER TABLE s DROP COLUMN w",
    "ALTER TABLE s RENAME TO u; CREATE VIEW s AS SELECT * FROM u",
    "CREATE TABLE u AS SELECT * FROM s; DROP TABLE s; ALTER TABLE u RENAME TO s",
])
def test_it_survives(script, subject):
    subject.db.executescript(script)
    assert subject.rows() == subject.first_rows
    subject.reopen()
    assert subject.rows() == subject.first_rows


def test_a_new_name(subject):
    subject.db.executescript('CREATE VIEW w AS SELECT * FROM t; ALTER TABLE t RENAME TO "new name"')
    assert subject.rows('"new name"') == subject.rows("w") == subject.first_rows


def test_vacuum_into_a_copy_that_is_opened_read_only(subject, tmp_path):
    subject.db.rows("VACUUM INTO ?", str(tmp_path / "copy.db"))
    subject.reopen(tmp_path / "copy.db")
    subject.db.execute("PRAGMA query_only = ON")
    assert subject.rows() == subject.first_rows


@pytest.mark.parametrize("loaded", [False, True])
def test_dump_and_restore(loaded, subject, tmp_path):
    shell = shell_command("-bail", load=[EXTENSION] * loaded)
    dump = subprocess.check_output([*shell, subject.path, ".dump"])
    subprocess.run([*shell, tmp_path / "restored.db"], input=dump, check=True)
    subject.reopen(tmp_path / "restored.db")
    assert subject.rows() == subject.first_rows


def test_attached_under_any_name(subject):
    subject.reopen(":memory:")
    subject.db.fill("s(k, v)", [(9, 9)])
    for name in ["guest", '"odd ""name"""']:
        subject.db.rows(f"ATTACH ? AS {name}", str(subject.path))
        assert subject.rows(f"{name}.t") == subject.first_rows
        subject.db.execute(f"DETACH {name}")


def test_the_rest_of_the_file_works_without_the_extension(subject):
    plain = sqlite3.connect(subject.path, isolation_level=None)
    plain.execute("VACUUM")
    assert plain.execute("SELECT * FROM s").fetchall() == ROWS
    plain.close()
    assert subject.rows() == subject.first_rows


def test_a_change_by_another_connection(subject):
    other = connect(subject.path)
    other.executescript("""DROP TABLE s; CREATE TABLE s(k INTEGER, v INTEGER);
                           INSERT INTO s VALUES (8, 9)""")
    assert subject.rows() == other.rows("SELECT * FROM t") != subject.first_rows
    other.close()


def test_columns_are_found_by_name(subject):
    query = f"SELECT {'k, v' if subject.kind == 'tdedup' else '*'} FROM t"
    subject.db.executescript("""CREATE TABLE u AS SELECT 0 AS first, v, k FROM s; DROP TABLE s;
                                CREATE TABLE s AS SELECT * FROM u""")
    assert subject.db.rows(query) == subject.first_rows
    subject.reopen()
    assert subject.db.rows(query) == subject.first_rows


def test_a_source_that_loses_a_column(subject):
    subject.db.executescript("DROP TABLE s; CREATE TABLE s(j, v); INSERT INTO s VALUES (1, 2)")
    assert "no column 'k'" in subject.db.error("SELECT * FROM t")
    subject.db.execute("DROP TABLE t")


@pytest.mark.parametrize("reopened", [False, True])
def test_a_source_that_is_dropped(reopened, subject):
    subject.db.execute("DROP TABLE s")
    if reopened:
        subject.reopen()
    assert "no such table" in subject.db.error("SELECT * FROM t")
    subject.db.executescript("VACUUM; ALTER TABLE t RENAME TO u; DROP TABLE u")
    assert subject.rows("sqlite_master") == []


def test_a_source_that_comes_back(subject):
    subject.db.execute("DROP TABLE s")
    subject.reopen()
    subject.db.error("SELECT * FROM t")
    subject.db.fill("s(k INTEGER, v INTEGER)", ROWS)
    if subject.kind != "tbatch":  # The others take columns or types from the source.
        assert "open the database again" in subject.db.error("SELECT * FROM t")
        subject.reopen()
    assert subject.rows() == subject.first_rows


def test_loading_the_extension_again(subject):
    subject.db.load_extension(str(EXTENSION))
    assert subject.rows() == subject.first_rows
