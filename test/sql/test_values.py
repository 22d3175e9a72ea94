"""tensor, tensor_json and the functions that describe a tensor, against NumPy and Python's json."""

import json
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import arrays, masked
from support import NUMERIC_DTYPES, Decoded, connect, encode

DB = connect()


def as_json(x):
    return DB.call("tensor_json", x)


@given(masked(arrays()))
def test_description(sample):
    array, stored = sample
    x = encode(array, stored)
    assert json.loads(DB.call("tensor_shape", x)) == list(array.shape)
    assert DB.call("tensor_dtype", x) == Decoded(x).dtype
    assert DB.call("tensor_layout", x) == ("dense" if stored is None else "sparse")
    assert DB.call("tensor", x) == x


@given(masked(arrays(min_side=1)))
def test_json_reads_back_to_the_same_bytes(sample):
    x = encode(*sample)
    assert DB.call("tensor", as_json(x), Decoded(x).dtype) == x


@given(arrays(["float64", "int64", "bool", "text"], min_side=1), st.booleans())
def test_json_agrees_with_python(array, ascii_only):
    items = array.astype(object)
    items[array != array] = None
    assert json.loads(as_json(encode(array))) == items.tolist()
    text = json.dumps(items.tolist(), indent=1, ensure_ascii=ascii_only)
    if array.dtype.kind == "f":
        text = text.replace("Infinity", "9e999")
    assert DB.call("tensor", text) == encode(array)


def digits(text):
    return re.sub(r"e.*|\D", "", text).strip("0")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_take_the_fewest_digits(dtype):
    limits = np.finfo(dtype)
    random = np.frombuffer(np.random.default_rng(1).bytes(40_000), dtype)
    powers = np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp))
    known = [0.1, 1e23, 5e-324, 1e16, 1e15, 1e-4, 1e-5, 7.038531e-26, limits.max]
    array = np.concatenate([random[np.isfinite(random)], powers, known]).astype(dtype)
    text = as_json(encode(array))
    assert DB.call("tensor", text, dtype) == encode(array)
    for item, value in zip(text[1:-1].split(","), array):
        assert "." in item or "e" in item
        if dtype == "float64":
            assert digits(item) == digits(repr(float(value)))
        elif np.float32(float(str(value))) == value:  # JSON numbers are read as doubles first
            assert digits(item) == digits(str(value))


def test_common_numbers_are_written_as_python_writes_them():
    rng = np.random.default_rng(2)
    integers = rng.integers(-2**63, 2**63, 8000) >> rng.integers(0, 64, 8000)
    tens = 10 ** np.arange(19, dtype="int64")
    decimals = integers / 10.0 ** rng.integers(-8, 30, 8000)
    halves = np.ldexp(integers, rng.integers(-60, 20, 8000, "int32"))
    for array in [integers, tens, tens - 1, tens * 1.0, decimals, halves]:
        assert as_json(encode(array))[1:-1].split(",") == list(map(repr, array.tolist()))
    singles = np.append(decimals, halves).astype("float32")
    written = json.loads(as_json(encode(singles)))
    assert written == [float(np.format_float_scientific(x)) for x in singles]


@pytest.mark.parametrize("given_text, dtype, written", [
    ("[1, 2]", "int64", "[1,2]"),
    ("[1, 2.0]", "float64", "[1.0,2.0]"),
    ("[1, null]", "float64", "[1.0,null]"),
    ("[true, 2]", "int64", "[1,2]"),
    ("[9223372036854775808, 1]", "float64", "[9.223372036854776e+18,1.0]"),
    ("[true, false]", "bool", "[true,false]"),
    ('["a\\n", "\\u00e9"]', "text", '["a\\n","é"]'),
    (" [] ", "float64", "[]"),
    ("[[], []]", "float64", "[[],[]]"),
    ("[-9223372036854775808]", "int64", "[-9223372036854775808]"),
    ("[-0.0, 1e999, -1e999]", "float64", "[-0.0,9e999,-9e999]"),
    ('{"values": [5], "shape": [2, 3], "indices": [[0, 1]]}', "int64",
     '{"shape":[2,3],"indices":[[0,1]],"values":[5]}'),
    ('{"shape":[2,3],"indices":[],"values":[]}', "float64",
     '{"shape":[2,3],"indices":[],"values":[]}'),
    (" 7 ", "int64", "7"),
    ("1e2", "float64", "100.0"),
    ("-INF", "float64", "-9e999"),
])
def test_json_dtypes(db, given_text, dtype, written):
    assert db.one("SELECT tensor_dtype(tensor(?))", given_text) == dtype
    assert db.one("SELECT tensor_json(tensor(?))", given_text) == written


@pytest.mark.parametrize("cause, texts", [
    ("uneven", ["[[1,2],[3]]", "[1,[2]]", "[[1],2]", "[[],[1]]"]),
    ("string", ['[1,"a"]', '["a",null]']),
    ("malformed", ["[1,]", "[1", "[1]]", "[0x1]", "[1;2]", '["a]', '["\\x"]', "{,}"]),
    ("at most 8", ["[" * 9 + "1" + "]" * 9, "[" * 9999]),
    ("indices", ['{"shape":[2]}', '{"shape":[2],"indices":[[0]],"values":[1,2]}']),
    ("out of range", ['{"shape":[2],"indices":[[2]],"values":[1]}']),
])
def test_bad_json(db, cause, texts):
    messages = [db.error("SELECT tensor(?)", text) for text in texts]
    assert [each for each in messages if not re.match(f"tensor: .*{cause}", each)] == []


@given(masked(arrays(NUMERIC_DTYPES)), st.sampled_from(["float32", "float64", "int32", "int64"]))
def test_cast(sample, dtype):
    array, stored = sample
    x = encode(array, stored)
    with np.errstate(all="ignore"):
        cast = array.astype(dtype)
    kept = ... if stored is None else stored
    if dtype.startswith("float") or cast[kept].tolist() == array[kept].tolist():
        assert DB.call("tensor", x, dtype) == encode(cast, stored)
    else:
        assert DB.error("SELECT tensor(?, ?)", x, dtype).startswith("tensor: ")


def test_cast_keeps_axes(db):
    axes = [{"month": ["jan", 2]}]
    x = encode([1, 2], axes=axes)
    assert db.call("tensor", x, "FLOAT32") == encode(np.float32([1, 2]), axes=axes)


@pytest.mark.parametrize("value, dtype, result", [
    (3, None, 3), (3, "float64", 3.0), (3.0, "int32", 3), (" 2.5 ", None, 2.5),
    ("inf", None, math.inf), (0.1, "float32", float(np.float32(0.1))), (1, "bool", 1),
    (3, "text", "3"),
    (" ham ", "text", " ham "), ("", "text", ""), ("nan", "text", "nan"), ("007", "text", "007"),
    (None, "text", None), (None, "int64", None), ("", "int64", None), ("NaN", None, None),
])
def test_plain_values(db, value, dtype, result):
    got = db.call("tensor", value, dtype)
    assert (got, type(got)) == (result, type(result))


def is_int64(fraction):
    return fraction.denominator == 1 and -(2**63) <= fraction < 2**63


NEAR_EDGES = st.sampled_from([n + i for n in (0, 2**53, 2**63, -(2**63)) for i in range(-2, 3)])
SPELLINGS = st.builds(
    "{}{}".format,
    NEAR_EDGES | st.integers(-(2**63), 2**63),
    st.sampled_from(["", "", ".0", "e0", ".000e1", ".5", ".00000000000000000001", "e-400", "e400"]),
)


@given(st.lists(SPELLINGS, min_size=1, max_size=3))
def test_text_reaches_an_integer_dtype_exactly_or_not_at_all(items):
    exact = [Fraction(item) for item in items]
    text = f"[{','.join(items)}]"
    sparse = f'{{"shape":[3],"indices":{[[i] for i in range(len(items))]},"values":{text}}}'
    DB.fill("t(x)", [(item,) for item in items])
    for sql, argument in [
        ("tensor(?, 'int64')", text),
        ("tensor(?, 'int64')", json.dumps(items)),
        ("tensor(tensor(?, 'text'), 'int64')", text),
        ("tensor_values(tensor(?, 'int64'))", sparse),
        ("tensor_at(tstack(?, 'int64'), 0)", text),
        ("tstack(x, ?) FROM t", "int64"),
        ("tensor_from_raw(tensor_raw(?, 'int64'), 'int64')", text),
    ]:
        if all(map(is_int64, exact)):
            assert DB.one(f"SELECT {sql}", argument) == encode(np.int64([int(x) for x in exact]))
        else:
            wrong = next(i for i, x in enumerate(exact) if not is_int64(x))
            message = DB.error(f"SELECT {sql}", argument)
            assert f"int64 cannot hold {items[wrong]}" in message
            assert ("overflow" in message) == (exact[wrong].denominator == 1)


def test_json_is_rounded_once(db):
    above_a_tie = 2**60 + 2**36 + 1  # its double is the tie, which rounds down
    x = Decoded(db.call("tensor", f"[{above_a_tie}, 0.5]", "float32"))
    assert x.values.tolist() == [2**60 + 2**37, 0.5]
    odd = 2**53 + 1
    sparse = json.dumps({"shape": [odd + 2, 2.0], "indices": [[odd, 1.0]], "values": [1]})
    x = Decoded(db.call("tensor", sparse))
    assert (x.shape, x.indices.tolist()) == ((odd + 2, 2), [[odd, 1]])
    x = db.call("tensor", "[1.50, 18446744073709551617, null, true, -Infinity]", "text")
    assert x == encode(["1.50", "18446744073709551617", "nan", "1", "-inf"])


@pytest.mark.parametrize("affinity", ["TEXT", "REAL", ""])
def test_a_vector_from_imported_columns(db, affinity):
    db.fill(f"t(a {affinity}, b {affinity}, c, d)", [(" 3", "", None, 0.5)])
    cells = ", ".join(f"tensor({column})" for column in "abcd")
    x = db.one(f"SELECT tensor(json_array({cells}), 'float64') FROM t")
    assert x == encode([3, np.nan, np.nan, 0.5])
    assert db.one("SELECT tensor(json_array(b, c, ' 3'), 'float64') FROM t") == encode(
        [np.nan, np.nan, 3])
    assert "not '?'" in db.error("SELECT tensor(json_array(b, '?'), 'float64') FROM t")
    assert "missing" in db.error("SELECT tensor(json_array(b, '3'), 'int64') FROM t")
    assert "beside" in db.error("SELECT tensor(json_array('3', d), 'float64') FROM t")
    assert "beside" in db.error("SELECT tensor(json_array(b, d), 'text') FROM t")


def test_text_casts(db):
    assert as_json(db.call("tensor", '[" 1", "2.5", ""]', "float64")) == "[1.0,2.5,null]"
    assert as_json(db.call("tensor", "[1.5, 2]", "text")) == '["1.5","2"]'
    assert db.call("tensor", "[]", "text") == encode(np.array([], dtype=object))


@pytest.mark.parametrize("call, words", [
    ("tensor('12abc')", ["'12abc'"]),
    ("tensor('1,5')", ["'1,5'"]),
    ("tensor(x'0000803f')", ["tensor_from_raw"]),
    ("tensor(x'')", ["tensor_from_raw"]),
    ("tensor('[1]', 'int8')", ["dtype", "'int8'"]),
    ("tensor('[1.5]', 'int32')", ["1.5"]),
    ("tensor('[2147483648]', 'int32')", ["overflow", "2147483648"]),
    ("tensor('[\"a\"]', 'float32')", ["'a'"]),
    ("tensor_shape('?')", ["'?'"]),
    ("tensor_bars('[1,-2]')", ["-2"]),
    ("tensor_bars('[[1]]')", ["vector", "[1,1]"]),
    ("tensor_bars('[\"a\"]')", ["text"]),
    ("tensor_bars(tensor_sparse('[1]'))", ["tensor_dense"]),
])
def test_errors(db, call, words):
    message = db.error(f"SELECT {call}")
    assert message.startswith(call.partition("(")[0] + ": ")
    assert all(word in message for word in words), message


@pytest.mark.parametrize("name", [
    "json", "shape", "dtype", "layout", "npy", "bars", "sparse", "dense", "indices", "values",
    "libsvm", "batch_size",
])
def test_missing_gives_null(db, name):
    assert [db.call(f"tensor_{name}", x) for x in (None, " ", "nan")] == [None] * 3


def test_every_cut_of_a_tensor_is_refused(db):
    array = np.array([["a", "bc"]], dtype=object)
    x = encode(array, array != "", ["row", {"column": [1, "two"]}])
    for blob in [x[:size] for size in range(len(x))] + [x + b"\0"]:
        cause = "not a tensor" if len(blob) < 4 else "cut short" if blob < x else "bytes follow"
        assert cause in db.error("SELECT tensor_json(?)", blob)


def test_json_results_nest(db):
    assert db.one("SELECT json_array(tensor_json('[1]'), tensor_shape(2))") == "[[1],[]]"


def test_version(db):
    assert re.fullmatch(r"\d+\.\d+\.\d+", db.call("tensor_version"))


@pytest.mark.parametrize("vector, line", [
    ("[0,1,2,3,4,5,6,7]", "▁▂▃▄▅▆▇█"), ("[0,0]", "▁▁"), ("[5,5]", "██"), ("[]", ""),
    ("[1,null,0]", "█ ▁"), ("[1,9e999]", "▁█"), ("[true,false]", "█▁"), ("[1e308,1.7e308]", "▅█"),
])
def test_bars(db, vector, line):
    assert db.call("tensor_bars", vector) == line
