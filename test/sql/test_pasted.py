"""Values as people paste them: words, Unicode's white space, and other programs' arrays."""

import json
import struct
import sys
from fractions import Fraction

import numpy as np
import pytest

from support import Decoded, encode

# Python also counts the four ASCII separators, which Unicode does not.
SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace() and not 0x1c <= code <= 0x1f]
PADDING = [*SPACES, "\ufeff", "\ufeff \xa0\t"]
# Wherever ? is a data value.
READERS = [
    "tensor(?)", "tensor(?, 'float32')", "tensor(?, 'int32')", "tensor_add(2, ?)", "tsum(?)",
    "tmean(5, 1, ?)", "tquantiles(?, 2)", "thistogram(?, '[1]')", "tstack(?)",
    "tsparse('[2]', 0, ?)", "tsparse('[2]', ?, 5)", "tensor_at('[5,6]', ?)",
    "tensor_raw(?, 'int8')", "tensor_libsvm('[1]', ?)", "tensor(json_array(?), 'float64')",
    "tensor_fill('[null]', ?)", "tensor_apply(tfit('x number', 1), ?)",
    "tensor_apply(tfit('x zscore', ?), 3)",
    "value FROM treduce('SELECT 0, ' || quote(?))", "count FROM tvocab('SELECT 0, ' || quote(?))",
    "* FROM treduce('SELECT ' || quote(?) || ', 5', '[]', 0, 'sum', '[2]')",
]


@pytest.mark.parametrize("reader", READERS)
def test_padded_text_and_words_are_numbers(db, reader):
    for spelling, number in [("1", 1), ("true", 1), ("TRUE", 1), ("False", 0)]:
        expected = db.rows(f"SELECT {reader}", number)
        for padding in ["", *PADDING]:
            assert db.rows(f"SELECT {reader}", padding + spelling + padding) == expected


@pytest.mark.parametrize("padding", PADDING)
def test_padding_around_a_tensor_or_nothing(db, padding):
    assert db.call("tensor", f"{padding}[1,2]{padding}") == encode([1, 2])
    assert db.call("tensor", padding) is None
    assert db.call("tensor_ngrams", padding, 1, 2) is None
    assert db.call("tensor", f"nan{padding}") is None


@pytest.mark.parametrize("text, shown", [
    ("1\xa000", r"'1\u00a000'"), ("\u200b1", r"'\u200b1'"), ("1\ufeff2", r"'1\ufeff2'"),
    ("truer", "'truer'"), ("t", "'t'"), ("yes", "'yes'"), ("-true", "'-true'"), ("é", "'é'"),
])
def test_an_error_shows_what_cannot_be_seen(db, text, shown):
    assert db.error("SELECT tensor(?)", text) == f"tensor: expected a number, not {shown}"


def test_what_is_not_data_is_read_as_it_stands(db):
    labeled = encode([5, 6, 7], axes=[{"true": ["true", 1, "\xa01"]}])
    assert [db.call("tensor_select", labeled, "true", x) for x in ["true", 1, "\xa01"]] == [5, 6, 7]
    assert db.call("tensor", "\xa0true", "text") == "\xa0true"
    assert "num_buckets" in db.error("SELECT tquantiles(1, ?)", "\xa02")
    assert "num_buckets" in db.error("SELECT tquantiles(1, 'true')")
    db.fill("t(x)", [("true",), (1,), ("\xa01",), ("1",)])
    assert db.one("SELECT count(*) FROM tdedup('t')") == 4


def printable_arrays():
    rng = np.random.default_rng(1)
    for shape in [(1,), (3,), (90,), (2, 3), (3, 1), (2, 2, 40)]:
        yield rng.integers(-(2**63), 2**63 - 1, shape)
        yield rng.integers(-9, 99, shape)
        yield rng.integers(-9, 99, shape) / 4
        yield rng.random(shape) < 0.5
        yield rng.choice([np.nan, np.inf, -np.inf, 1e-30, -2.5e17, 1], shape)


def test_arrays_as_numpy_prints_them(db):
    for array in printable_arrays():
        assert db.call("tensor", str(array)) == encode(array)
        assert db.call("tensor", np.array2string(array, separator=", ")) == encode(array)
        assert db.call("tensor", str(array.tolist())) == encode(array)


def test_arrays_as_postgresql_prints_them(db):
    words = {"[": "{", "]": "}", " ": "", "true": "t", "false": "f"}
    for array in printable_arrays():
        text = json.dumps(array.tolist())
        for ours, theirs in words.items():
            text = text.replace(ours, theirs)
        assert db.call("tensor", text) == encode(array)
        assert db.call("tensor", text.replace("NaN", "NULL").replace(",", " ,\n")) == encode(array)
    assert db.call("tensor", "{}") == encode([])


@pytest.mark.parametrize("shape", [(2000,), (2000, 1), (3, 2000)])
def test_an_array_that_numpy_shortened_is_refused(db, shape):
    with np.printoptions(threshold=sys.maxsize):
        assert Decoded(db.call("tensor", str(np.ones(shape)))).shape == shape
    for text in [str(np.ones(shape)), np.array2string(np.ones(shape), separator=", ")]:
        assert "NumPy left values out" in db.error("SELECT tensor(?)", text)
    assert db.call("tensor_json", '["..."]') == '["..."]'


@pytest.mark.parametrize("text, words", [
    ("[1,5 2,5]", "expected ',' or ']'"), ("[1 2,3]", "expected a space"),
    ("[[1 2],[3 4]]", "expected a space"), ("[[1 2][3 4]]", "expected a space"),
    ("[1 2", "at the end"), ("[[1 2] [3]]", "uneven"), ("{1 2}", "expected ',' or '}'"),
    ("{1,2]", "expected ',' or '}'"), ("{{1},[2]}", "uneven"), ("{a,b}", "expected a number"),
    ('{1,"2"}', "expected a number"), ('["a" "b"]', "expected ',' or ']'"),
    ("['a' 'b']", "expected a number"), ("[t f]", "expected a number"),
])
def test_notations_do_not_mix(db, text, words):
    assert words in db.error("SELECT tensor(?)", text)


def test_text_is_rounded_to_float32_once(db):
    """Digits a hair from the midpoint of two float32s have that midpoint as their double."""
    rng = np.random.default_rng(2)
    for bits in [0, 1, 0x7fffff, 0x7f7ffffe, *rng.integers(0, 0x7f7fffff, 100).tolist()]:
        below, above = struct.unpack("<2f", struct.pack("<2I", bits, bits + 1))
        middle = int((Fraction(below) + Fraction(above)) / 2 * 10**160)
        for digits, nearest in [(middle - 1, below), (middle + 1, above),
                                (middle, above if bits % 2 else below)]:
            text = f"{digits}e-160"
            assert db.call("tensor", "-" + text, "float32") == -nearest
            for listed in [f"[{text}]", f"{{{text}}}", encode([text])]:
                assert db.call("tensor_raw", listed, "float32") == struct.pack("<f", nearest)


@pytest.mark.parametrize("reader", [
    "tensor(?)", "tensor_json(?)", "tensor_add(1, ?)", "tsum(?)", "tstack(?)",
    "tensor_from_raw(?, 'float32')", "tensor_reshape('[1]', ?)",
])
def test_another_of_our_blobs_is_named(db, reader):
    assert "not a fit" in db.error(f"SELECT {reader}", db.one("SELECT tfit('x zscore', 1)"))
    assert "not a model" in db.error(f"SELECT {reader}", b"TM\xf5\xff\1\0\0\0")
