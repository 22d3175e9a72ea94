"""tensor_query: a source with values for its parameters."""

import struct

import pytest

VALUES = [None, 0, -(2**63), 2**53 + 1, 0.1 + 0.2, 1.0, 5e-324, float("-inf"), "", "1", "a\0b"]
VALUES += ["'); DROP TABLE t; --", "é" * 5000, b"", b"\0\xff"]


@pytest.fixture
def db(db):
    db.fill("t(day, tag)", [(1, "a"), (1, "b"), (2, "a"), (1, "a"), ("1", "c")])
    return db


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_value_keeps_its_type_and_bits(db, value):
    returned = db.one("SELECT value FROM tdedup(tensor_query('SELECT ?', ?))", value)
    assert repr(returned) == repr(value)


@pytest.mark.parametrize("query", [
    "SELECT tag FROM t WHERE day = ? AND tag <> ?",
    "SELECT tag FROM t WHERE tag <> ?2 AND day IN (?1, ?1 + 9)",
    "SELECT tag FROM t WHERE day = :day AND tag <> ? ORDER BY tag LIMIT 9",
    "WITH c AS (SELECT * FROM t WHERE day = ?) SELECT tag FROM c WHERE tag <> ?; -- a comment",
])
def test_parameters_are_numbered_as_in_any_statement(db, query):
    source = db.call("tensor_query", query, 1, "b")
    assert db.rows("SELECT value, count FROM tvocab(?)", source) == [("a", 2)]
    assert db.rows("SELECT value FROM tdedup(?)", source) == [("a",)]


def test_values_from_a_join(db):
    ours = """SELECT day, i0, value FROM (SELECT DISTINCT day FROM t),
              treduce(tensor_query('SELECT tag, 1 FROM t WHERE day = ?', day), '[]')
              ORDER BY 1, 2"""
    assert db.rows(ours) == db.rows("SELECT day, tag, count(*) FROM t GROUP BY 1, 2 ORDER BY 1, 2")


def test_a_query_may_use_itself_with_other_values_but_not_without_end(db):
    query = """SELECT ?2 UNION ALL
               SELECT value FROM tdedup(iif(?2 = 0, NULL, tensor_query(?1, ?1, ?2 - ?3, ?3)))"""
    call = "SELECT value FROM tdedup(tensor_query(?1, ?1, 2, ?2))"
    assert db.rows(call, query, 1) == [(2,), (1,), (0,)]
    assert "leads back" in db.error(call, query, 0)
    assert "nested more than 32 deep" in db.error(call, query, -1)


@pytest.mark.parametrize("names", [(":hi", ":lo"), ("@hi", "$lo"), ("$2", "$1")])
def test_two_named_parameters_are_refused(db, names):
    error = db.error("SELECT * FROM tdedup(tensor_query(?, 1, 2))", "SELECT {} - {}".format(*names))
    assert "by position" in error and all(name in error for name in names)


@pytest.mark.parametrize("query, value", [(":x * :x - ?2", 7), ("?2 - ?1", -1), ("? - ?", 1)])
def test_one_name_and_any_numbers_are_taken(db, query, value):
    assert db.one("SELECT value FROM tdedup(tensor_query(?, 3, 2))", f"SELECT {query}") == value


def test_a_name_and_null(db):
    assert db.one("SELECT count(*) FROM treduce(tensor_query('SELECT day, 1 FROM t'), '[]')") == 3
    assert db.call("tensor_query", None, 1) is None


@pytest.mark.parametrize("source, message", [
    ("tensor_query('SELECT ?')", "1 parameter, but tensor_query was given 0 values"),
    ("tensor_query('SELECT ?, ?', 1)", "2 parameters, but tensor_query was given 1 value"),
    ("tensor_query('t', 1)", "0 parameters"),
    ("tensor_query('DELETE FROM t WHERE ?', 1)", "must start with SELECT"),
    ("tensor_query(5)", "expected the text of a query, not 5"),
    ("tensor_query('t' || char(0))", "expected the text of a query"),
    ("tensor_query(tensor_query('t'))", "not a query"),
    ("tensor('[1]')", "must be a name or a query, not a tensor"),
    ("CAST('t' AS BLOB)", "must be a name or a query"),
    ("x'5451f5ff02'", "format version 2"),
])
def test_refusals(db, source, message):
    assert message in db.error(f"SELECT * FROM tvocab({source})")
    assert db.one("SELECT count(*) FROM t") == 5


def test_the_bytes_and_every_cut_of_them(db):
    blob = b"TQ\xf5\xff\1SELECT ? || ?\0" + struct.pack("<BqBQ", 1, 7, 3, 2) + b"ab"
    assert db.call("tensor_query", "SELECT ? || ?", 7, "ab") == blob
    assert db.one("SELECT value FROM tdedup(?)", blob) == "7ab"
    for size in range(4, len(blob)):
        message = db.error("SELECT value FROM tdedup(?)", blob[:size])
        assert ("was given" if size in (19, 28) else "the query is damaged") in message


def test_a_query_is_no_tensor(db):
    assert "a query" in db.error("SELECT tensor(tensor_query('t'))")
