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
@given(st.lists(st.text("abé", max_size=3), max_size=9), st.integers(1, 5),
       st.integers(0, 9) | st.just(2**62))
def test_ngrams(db, tokens, least, more):
    expected = [
        " ".join(tokens[start : start + length])
        for start in range(len(tokens))
        for length in range(least, min(least + more, len(tokens) - start) + 1)
    ]
    result = db.call("tensor_ngrams", encode(np.array(tokens, object)), least, least + more)
    assert result == encode(np.array(expected, object))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_ngrams_spell_numbers_as_categories(db, dtype):
    spelled = ["3", "0.1", "0", "-70000", "1e+30", "inf"]
    numbers = encode(np.array([float(word) for word in spelled], dtype))
    assert words(db.call("tensor_ngrams", numbers, 1, 1)) == spelled
    assert db.one("SELECT tfit(?1, ?2) = tfit(?1, tensor_ngrams(?2, 1, 1))", "x onehot", numbers)


@pytest.mark.parametrize("call, expected", [
    ("tensor_tokens(NULL)", None),
    ("tensor_split(NULL)", None),
    ("tensor_ngrams(NULL, 1, 2)", None),
    ("tensor_tokens('[\"A\"]')", '["a"]'),
    ("tensor_tokens(-2.5)", '["2","5"]'),
    ("tensor_split(1020, 0)", '["1","2",""]'),
    ("tensor_ngrams('', 1, 2)", None),
    ("tensor_ngrams('[]', 1, 2)", "[]"),
    ("tensor_ngrams('[1,null,3]', 2, 2)", '["1 nan","nan 3"]'),
    ("tensor_ngrams('[1,2]', 9223372036854775807, NULL)", "[]"),
    ("tensor_ngrams(tensor_split(hex(zeroblob(600)), 0), 2000, NULL)", "[]"),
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
    ("tensor_ngrams(tensor_split(hex(zeroblob(512)), 0), 1025, 9999)", "1024 for 1025 tokens"),
    ("tensor_ngrams('a b', 1, 2)", "not the text 'a b'; use tensor_tokens or tensor_split"),
    ("tensor_ngrams('12', 1, 2)", "not the text '12'"),
    ("tensor_tokens(tensor_split('a'))", "not a tensor"),
    ("tensor_split(tensor_split('a'))", "not a tensor"),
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
