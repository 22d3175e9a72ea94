"""The same answers in any encoding and locale, and under low limits or an authorizer no others."""

import locale
import sqlite3
import subprocess

import pytest

from created import KINDS
from support import connect

ROWS = [(1, 0.5, "naïve café", "1.25"), (2, 1.5, "日本 😀", " 2.5e-1 "), (1, 2.25, "\uffee", "3"),
        (3, -4.125, "😀", ""), (2, 1e21, "naïve café", "0.1")]
FIT = "(SELECT tfit('é zscore(missing=0.5), w onehot, d tfidf, b buckets(n=2)', v, w, w, n) FROM s)"
TOUR = [
    """SELECT tensor_json(tensor('[0.1, 1.5e-7, 123456789.125, 1e300]')), tensor('["é😀"]')""",
    "SELECT tensor_json(tensor('[0.1, 2.5]', 'float32')), tensor_json(tensor('[0.5]', 'text'))",
    """SELECT tensor_select(tensor_label('[1.5, 2]', '[{"größe":["é", "😀"]}]'), 'größe', 'é')""",
    """SELECT * FROM tensor_each('["é", "😀"]')""",
    "SELECT tensor_libsvm('[0.5, 2.25]', 1.5), tensor_bars('[0.5, 1]'), tensor_npy('[0.5]')",
    "SELECT tsum(n), tmean(n, 1, '0.5'), tvar(v), tquantiles(n, 3), thistogram(n, '[0.2]') FROM s",
    "SELECT tuniques(w), tuniques(v), tstack(w, 'text'), tsparse('[4]', k, n) FROM s",
    "SELECT tsum(n) OVER (ORDER BY rowid ROWS 1 PRECEDING) FROM s",
    "SELECT tensor_tokens(w), tensor_ngrams(tensor_split(w), 1, 2), tensor_split(w, 'é') FROM s",
    f"SELECT {FIT}, tensor_fit_json({FIT}), tensor_feature_names({FIT})",
    f"SELECT tensor_apply({FIT}, v, w, w, n) FROM s",
    "SELECT tensor_apply_column(tfit('c hash', v), 'c', 0.5) FROM s",
    "SELECT * FROM tvocab('SELECT w, n FROM s')",
    "SELECT * FROM treduce('SELECT w AS é, v, n FROM s', 'é')",
    "SELECT * FROM tdedup('SELECT w FROM s')",
    "SELECT id FROM s CROSS JOIN tvocab('SELECT w FROM s') ON value = w",
    "SELECT id FROM s CROSS JOIN tvocab('SELECT v FROM s') ON value = v",
    "SELECT tsum('1,5')",
    "SELECT tensor('[2.5]', 'int64')",
    "SELECT tensor_abs('é')",
    *(f"SELECT * FROM {kind}_é" for kind in KINDS),
]


def prepared(*pragmas):
    db = connect()
    db.executescript(";".join(pragmas))
    db.fill("s(k, v, w, n)", ROWS)
    for kind, module in KINDS.items():
        db.execute(f"CREATE VIRTUAL TABLE {kind}_é USING {module.format('s')}")
    return db


def tour(db):
    def outcome(query):
        try:
            return db.rows(query)
        except sqlite3.Error as error:
            return str(error)
    return {query: outcome(query) for query in TOUR}


@pytest.fixture(scope="module")
def usual():
    answers = tour(prepared())
    assert sum(isinstance(answer, str) for answer in answers.values()) == 3, answers
    return answers


@pytest.mark.parametrize("encoding", ["UTF-16le", "UTF-16be"])
def test_utf16(encoding, usual):
    db = prepared(f"PRAGMA encoding = '{encoding}'")
    assert db.one("PRAGMA encoding") == encoding
    assert tour(db) == usual


@pytest.mark.parametrize("query", [
    "SELECT value FROM tvocab('SELECT w FROM s') ORDER BY value",
    "SELECT i0 FROM treduce('SELECT w, v FROM s', '[]') ORDER BY i0",
])
def test_order_by_follows_the_database_encoding(query):
    db = prepared("PRAGMA encoding = 'UTF-16le'")
    assert db.rows(query) == db.rows("SELECT DISTINCT w FROM s ORDER BY w")


def test_a_locale_with_a_decimal_comma(usual, tmp_path, monkeypatch):
    numbers = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    made = subprocess.run(["localedef", "--force", "--quiet", tmp_path / "comma"],
                          input=numbers, text=True)
    assert made.returncode <= 1  # 1 warns of the categories that are left out
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    try:
        assert locale.localeconv()["decimal_point"] == ","
        assert tour(prepared()) == usual
    finally:
        monkeypatch.undo()
        locale.setlocale(locale.LC_NUMERIC, before)


def assert_right_or_refused(answers, usual, refusals):
    for query, answer in answers.items():
        if answer == usual[query]:
            continue
        assert isinstance(answer, str), (query, answer)
        # When SQLite refuses to declare this table's columns, it gives no reason.
        undeclared = "tensor_each" in query and answer in (
            "vtable constructor failed: tensor_each", "no such table: tensor_each")
        # SQLite 3.35 drops the reason for any called form.
        undeclared |= sqlite3.sqlite_version_info < (3, 36) and any(
            f"{kind}(" in query and answer == f"no such table: {kind}" for kind in KINDS)
        assert undeclared or any(words in answer for words in refusals), (query, answer)


@pytest.mark.parametrize("limit, values, refusals", [
    # SQLite drops a message that is itself past the length limit.
    ("LENGTH", [*range(30, 300, 9), 1000], ["too big", "SQL logic error"]),
    ("SQL_LENGTH", range(20, 300, 20), ["too long", "too big", "too large"]),
    ("FUNCTION_ARG", range(6), ["too many arguments"]),
    ("COLUMN", range(1, 20), ["too many", "more columns", "aggregate terms"]),
    ("EXPR_DEPTH", range(1, 6), ["too large"]),
    ("VARIABLE_NUMBER", [0], ["variable"]),
    ("COMPOUND_SELECT", [1], []),
    ("LIKE_PATTERN_LENGTH", [0], []),
])
def test_a_low_limit(limit, values, refusals, usual):
    for value in values:
        db = prepared()
        category = getattr(sqlite3, f"SQLITE_LIMIT_{limit}")
        before = db.setlimit(category, value)
        assert_right_or_refused(tour(db), usual, refusals)
        db.setlimit(category, before)
        assert tour(db) == usual


@pytest.mark.parametrize("kind", KINDS)
def test_a_source_wider_than_a_function_call(kind, usual):
    db = prepared()
    db.setlimit(sqlite3.SQLITE_LIMIT_FUNCTION_ARG, 0)
    query = f"SELECT * FROM {kind}_é"
    assert db.rows(query) == usual[query]


def answering(verdict, action, name=None):
    def authorizer(asked, first, second, *_):
        return verdict if asked == action and name in (None, first, second) else sqlite3.SQLITE_OK
    return authorizer


@pytest.mark.parametrize("verdict", [sqlite3.SQLITE_DENY, sqlite3.SQLITE_IGNORE])
@pytest.mark.parametrize("action, name", [
    (sqlite3.SQLITE_FUNCTION, "tensor_internal_row"),
    (sqlite3.SQLITE_FUNCTION, "tensor_internal_rows"),
    (sqlite3.SQLITE_FUNCTION, "total"),
    (sqlite3.SQLITE_PRAGMA, None),
])
def test_an_authorizer_need_not_know_how_sources_are_read(verdict, action, name, usual):
    db = prepared()
    db.set_authorizer(answering(verdict, action, name))
    assert tour(db) == usual


@pytest.mark.parametrize("action, name", [
    (sqlite3.SQLITE_FUNCTION, "fts5"),
    (sqlite3.SQLITE_READ, "sqlite_master"),
    (sqlite3.SQLITE_SELECT, None),
])
def test_an_authorizer_that_denies_what_is_needed(action, name, usual):
    db = prepared()
    db.set_authorizer(answering(sqlite3.SQLITE_DENY, action, name))
    answers = tour(db)
    assert answers != usual
    assert_right_or_refused(answers, usual, ["not authorized", "prohibited"])
    db.set_authorizer(None)
    assert tour(db) == usual


@pytest.mark.parametrize("table", [*(f"{kind}_é" for kind in KINDS), "tdedup('SELECT k FROM s')"])
def test_an_authorizer_guards_the_source(table):
    db = prepared()
    db.set_authorizer(answering(sqlite3.SQLITE_DENY, sqlite3.SQLITE_READ, "s"))
    assert "prohibited" in db.error(f"SELECT * FROM {table}")


def test_a_column_that_an_authorizer_hides_is_null():
    db = prepared()
    db.set_authorizer(answering(sqlite3.SQLITE_IGNORE, sqlite3.SQLITE_READ, "k"))
    assert db.rows("SELECT * FROM tdedup('SELECT k FROM s')") == [(None,)]
    assert db.rows("SELECT * FROM tvocab_é") == []


@pytest.mark.parametrize("pragma", [
    "short_column_names = OFF",
    "case_sensitive_like = ON",
    "automatic_index = OFF",
    "count_changes = ON",
    "trusted_schema = OFF",
])
def test_a_pragma_changes_nothing(pragma, usual):
    assert tour(prepared(f"PRAGMA {pragma}")) == usual
