"""tensor_tokens, tensor_split and tensor_ngrams, against an FTS5 index and Python."""

import sqlite3

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from support import Decoded, connect, encode


def words(blob):
    tensor = Decoded(blob)
    assert (tensor.dtype, len(tensor.shape), tensor.sparse) == ("text", 1, False)
    return tensor.values.tolist()


@pytest.mark.parametrize("tokenizer", [
    None, "ascii", "porter unicode61", "trigram", " unicode61  remove_diacritics 0 ",
    "unicode61 tokenchars '-'' ' separators 'a'",
])
@settings(max_examples=40)
@given(text=st.text("abAÉéß日 -',.1\n", max_size=30) | st.just("Running dogs' caresses"))
def test_tokens_are_what_fts5_indexes(db, tokenizer, text):
    db.executescript(f"""
        DROP TABLE IF EXISTS f;
        CREATE VIRTUAL TABLE f USING fts5(x, tokenize="{(tokenizer or 'unicode61').strip()}");
        CREATE VIRTUAL TABLE IF NOT EXISTS v USING fts5vocab(f, instance)""")
    db.rows("INSERT INTO f VALUES (?)", text)
    indexed = [term for (term,) in db.rows("SELECT term FROM v ORDER BY offset")]
    assert words(db.call("tensor_tokens", text, tokenizer)) == indexed


@settings(max_examples=40)
@given(st.text("ab \t\n,é\0", max_size=20), st.none() | st.text("ab, é", min_size=1, max_size=3))
def test_split_is_pythons(db, text, separator):
    assert words(db.call("tensor_split", text, separator)) == text.split(separator)


@settings(max_examples=40)
@given(st.lists(st.text("abé", max_size=3), max_size=9), st.integers(1, 5), st.integers(0, 9))
def test_ngrams(db, tokens, least, more):
    expected = [
        " ".join(tokens[start : start + length])
        for start in range(len(tokens))
        for length in range(least, least + more + 1)
        if start + length <= len(tokens)
    ]
    result = db.call("tensor_ngrams", encode(np.array(tokens, object)), least, least + more)
    assert result == encode(np.array(expected, object))


@pytest.mark.parametrize("call, expected", [
    ("tensor_tokens(NULL)", None),
    ("tensor_split(NULL)", None),
    ("tensor_ngrams(NULL, 1, 2)", None),
    ("tensor_tokens('[\"A\"]')", '["a"]'),
    ("tensor_tokens(-2.5)", '["2","5"]'),
    ("tensor_split(1020, 0)", '["1","2",""]'),
    ("tensor_ngrams('[]', 1, 2)", "[]"),
    ("tensor_ngrams('[1,2,3]', 2, NULL)", '["1 2","2 3"]'),
])
def test_edges(db, call, expected):
    assert db.one(f"SELECT tensor_json({call})") == expected


@pytest.mark.parametrize("call, mention", [
    ("tensor_tokens('a', 'klingon')", "no such tokenizer: 'klingon'"),
    ("tensor_tokens('a', 'porter klingon')", "'porter klingon'"),
    ("tensor_tokens('abc', 'trigram case_sensitive')", "'trigram case_sensitive'"),
    ("tensor_tokens('a', 'unicode61 tokenchars ''-')", "tokenizer must be"),
    ("tensor_tokens('a', '')", "tokenizer must be"),
    ("tensor_tokens('a', 3)", "not 3"),
    (f"tensor_tokens('a', '{'porter ' * 33}')", "more than 32 words"),
    ("tensor_tokens(x'61')", "not a BLOB"),
    ("tensor_split('a', '')", "separator"),
    ("tensor_split('a', x'61')", "separator"),
    ("tensor_split('a', hex(zeroblob(513)))", "1024 bytes"),
    ("tensor_ngrams('[\"a\"]', 0, 1)", "min"),
    ("tensor_ngrams('[\"a\"]', 2, 1)", "max"),
    ("tensor_ngrams('[\"a\"]', 1, 1025)", "1025"),
    ("tensor_ngrams('[[\"a\"]]', 1, 1)", "[1,1]"),
])
def test_errors(db, call, mention):
    message = db.error(f"SELECT {call}")
    assert message.startswith(call.partition("(")[0] + ": ") and mention in message


def test_too_many_ngrams_are_refused_at_once(db):
    with pytest.raises(sqlite3.DataError):
        db.one("SELECT tensor_ngrams(tensor_split(?), 1, 1024)", "a " * 100_000)


def test_tokenizing_prepares_one_statement_for_the_connection(db):
    statements = []
    db.set_trace_callback(statements.append)
    for _ in range(2):
        db.rows("SELECT tensor_tokens(column1) FROM (VALUES ('a'), ('b'), ('c'))")
    assert sum("fts5" in statement for statement in statements) == 1


def test_a_host_without_fts5(db):
    db.create_function("fts5", 1, lambda pointer: None)
    assert "needs FTS5" in db.error("SELECT tensor_tokens('a')")
    assert "needs FTS5" in db.error("SELECT tfit('x tfidf', 'a')")
    assert db.one("SELECT tensor_feature_names(tfit('x tfidf', tensor_split('a')))") == '["x=a"]'


def test_a_utf16_database():
    db = connect()
    db.execute("PRAGMA encoding='UTF-16le'")
    db.fill("t(x)", [("Größe 日本",)])
    assert words(db.one("SELECT tensor_tokens(x) FROM t")) == ["große", "日本"]
    assert db.one("SELECT tensor_apply_column(tfit('é vocab', x), 'é', 'Größe 日本') FROM t") == 0
