"""Sparse tensors from dense ones, parts and rows, and back, against NumPy."""

import json
import sqlite3
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import arrays, masked
from support import NUMERIC_DTYPES, Decoded, connect, encode

DB = connect()
LONGEST = (1 << 63) - 1


def zero(array):
    return "" if array.dtype == object else 0


@given(arrays())
def test_sparse_stores_the_non_zeros(array):
    assert DB.call("tensor_sparse", encode(array)) == encode(array, array != zero(array))


@given(masked(arrays(), sparse=True))
def test_parts(sample):
    array, stored = sample
    x = encode(array, stored)
    assert DB.call("tensor_sparse", x) == x
    assert DB.call("tensor_indices", x) == encode(np.argwhere(stored).astype("int64"))
    assert DB.call("tensor_values", x) == encode(array[stored])
    array[~stored] = zero(array)
    assert DB.call("tensor_dense", x) == DB.call("tensor_dense", encode(array)) == encode(array)


@given(masked(arrays(), sparse=True), st.integers(0, 99))
def test_from_parts_in_any_order(sample, seed):
    array, stored = sample
    order = np.random.default_rng(seed).permutation(stored.sum())
    parts = encode(np.argwhere(stored)[order]), encode(array[stored][order])
    x = DB.call("tensor_sparse", *parts, json.dumps(array.shape))
    assert x == encode(array, stored & (array == array))


@given(masked(arrays(NUMERIC_DTYPES), sparse=True), st.sampled_from([1, -3, 0.5, " NaN", "-inf"]))
def test_fill(sample, fill):
    array, stored = sample
    dtype = array.dtype
    if dtype.kind != "f" and not isinstance(fill, int):
        dtype = "float64"
    elif dtype.kind == "b" and fill != 1:
        dtype = "int64"
    expected = array.astype(dtype)
    expected[~stored] = float(fill)
    assert DB.call("tensor_dense", encode(array, stored), fill) == encode(expected)


@pytest.mark.parametrize("dense, fill, result", [
    ('["","a"]', "nan", '["nan","a"]'), ('["","a"]', 7, '["7","a"]'), ("[0,2]", "", "[0,2]"),
    ("[0,2]", 3.0, "[3,2]"), ("[1,2]", "nan", "[1.0,2.0]"),
])
def test_fill_edges(db, dense, fill, result):
    assert db.one("SELECT tensor_json(tensor_dense(tensor_sparse(?), ?))", dense, fill) == result


def test_long_fill(db):
    x = db.one("SELECT tensor_dense(tensor_sparse('[[70000]]', '[1]', 70001), 9)")
    assert x == encode([9] * 70_000 + [1])


@pytest.mark.parametrize("items", [[0, 5], ["", "a"]])
def test_layouts_keep_axes(db, items):
    array, axes = np.array(items), [{"month": ["jan", 2]}]
    sparse = encode(array, np.array([False, True]), axes)
    assert db.call("tensor_sparse", encode(array, axes=axes)) == sparse
    assert db.call("tensor_dense", sparse) == encode(array, axes=axes)


def test_plain_values_have_one_layout(db):
    assert db.rows("SELECT tensor_sparse(0), tensor_dense(2.5)") == [(0, 2.5)]


ENTRIES = st.tuples(
    st.sampled_from([0, 1, 1 << 32, LONGEST - 1]),
    st.integers(0, 2),
    st.none() | st.integers(-3, 3) | st.sampled_from([0.5, -2.0]),
)


@given(st.lists(ENTRIES, min_size=1), st.sampled_from(["", "TEXT"]))
def test_tsparse_agrees_with_group_by(entries, affinity):
    DB.fill(f"t(i {affinity}, j {affinity}, v {affinity})", entries)
    x = Decoded(DB.one(f"SELECT tsparse('[{LONGEST},3]', i, j, v) FROM t"))
    sums = DB.rows("SELECT i + 0, j + 0, sum(v) FROM t WHERE v NOTNULL GROUP BY 1, 2 ORDER BY 1, 2")
    assert x.shape == (LONGEST, 3)
    assert x.dtype == ("float64" if any(isinstance(v, float) for _, _, v in entries) else "int64")
    assert [(*index, v) for index, v in zip(x.indices.tolist(), x.values.tolist())] == sums


LARGE = st.sampled_from([sign * 2**n + i for sign in (1, -1) for n in (53, 62) for i in (-1, 0, 3)])


@given(st.lists(st.tuples(st.integers(0, 1), LARGE | st.just(-LONGEST - 1))), st.data())
def test_tsparse_rounds_integers_only_after_summing_them(entries, data):
    entries = data.draw(st.permutations(entries + [(0, 0.5), (1, LONGEST)]))
    DB.fill("t(i, v)", entries)
    sums = [float(sum(Fraction(v) for i, v in entries if i == at)) for at in (0, 1)]
    assert Decoded(DB.one("SELECT tsparse(2, i, v) FROM t")).values.tolist() == sums


def test_tsparse_edges(db):
    assert db.one("SELECT tsparse('[2]', 0, 1) WHERE 0") is None
    db.fill("t(v)", [(LONGEST,), (1,), (-1,), ("",), ("nan",)])
    assert Decoded(db.one("SELECT tsparse(1, 0.0, v) FROM t")).values.tolist() == [LONGEST]
    assert "overflow" in db.error("SELECT tsparse(1, 0, v) FROM t WHERE v != -1")
    assert "shape" in db.error("SELECT tsparse(rowid, 0, 1) FROM t")
    eight = db.one("SELECT tsparse('1,1,1,1,1,1,1,2', 0, 0, 0, 0, 0, 0, 0, 1, 5)")
    assert Decoded(eight).indices.tolist() == [[0] * 7 + [1]]


COORDINATE = st.integers(0, 2) | st.sampled_from([1.0, 2**53 + 1])
SKIPPED = st.tuples(*[st.sampled_from([None, -1, 0, 0.5, 5, LONGEST])] * 2, st.none())
KEPT = st.tuples(COORDINATE, st.integers(0, 2), st.sampled_from([0.5, -0.0, 3.0]))


@given(st.lists(KEPT | SKIPPED), KEPT)
def test_from_parts_skips_a_missing_value_wherever_it_is(entries, last):
    entries = [*entries, last]
    sums = {}
    for i, j, value in entries:
        if value is not None:
            sums[int(i), j] = sums.get((int(i), j), 0) + value
    parts = [entry[:2] for entry in entries], [entry[2] for entry in entries], [LONGEST, 3]
    x = DB.call("tensor_sparse", *map(json.dumps, parts))
    found = zip(map(tuple, Decoded(x).indices.tolist()), Decoded(x).values.tolist())
    assert list(found) == sorted(sums.items())
    DB.fill("t(i, j, v)", entries)
    assert x == DB.one(f"SELECT tsparse('[{LONGEST},3]', i, j, v) FROM t")


def test_from_parts_edges(db):
    sql = "SELECT tensor_json(tensor_sparse(?, ?, ?))"
    summed = '{"shape":[3],"indices":[[0],[2]],"values":[0.0,5.0]}'
    assert db.one(sql, "[[2],[0],[2],[1]]", "[2,0,3,null]", "[3]") == summed
    assert db.one(sql, "[]", "[]", "[2,2]") == '{"shape":[2,2],"indices":[],"values":[]}'
    assert db.one(sql, None, "[1]", "[1]") is db.one(sql, "[[0]]", "[1]", None) is None


@pytest.mark.parametrize("values", ["[2]", '["a"]'])
def test_a_huge_shape_is_never_allocated(db, values):
    x = db.call("tensor_sparse", "[[5,5]]", values, f"[{LONGEST},{LONGEST}]")
    assert db.one("SELECT tensor_json(tensor_values(?))", x) == values
    with pytest.raises(sqlite3.DataError, match="tensor_dense: "):
        db.call("tensor_dense", x)


@pytest.mark.parametrize("call, words", [
    ("tsparse('[2]', 2, 1)", ["2"]),
    ("tsparse('[2]', -1, 1)", ["-1"]),
    ("tsparse('[2]', 0.5, 1)", ["0.5"]),
    ("tsparse('[2]', NULL, 1)", ["NULL"]),
    ("tsparse('[2]', 0, 'x')", ["'x'"]),
    ("tsparse('[2,2]', 0, 1)", ["2 coordinates", "not 1"]),
    ("tsparse('[2]', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1)", ["1 coordinate ", "not 10"]),
    ("tsparse(NULL, 0, 1)", ["shape", "NULL"]),
    ("tensor_sparse('[[3]]', '[1]', '[3]')", ["3"]),
    ("tensor_sparse('[[0.5]]', '[1]', '[3]')", ["0.5"]),
    ("tensor_sparse('[[0],[1]]', '[1]', '[3]')", ["2", "1"]),
    ("tensor_sparse('[[0,0]]', '[1]', '[3]')", ["2", "1"]),
    ("tensor_sparse('[[0],[0]]', '[\"a\",\"b\"]', '[3]')", ["text"]),
    ("tensor_indices('[1]')", ["tensor_sparse"]),
    ("tensor_values(1)", ["tensor_sparse"]),
    ("tensor_dense('[1]', 'x')", ["fill", "'x'"]),
    ("tensor_dense('[\"a\"]', x'00')", ["fill"]),
    ("tensor_dense(tensor('[1]', 'int32'), 4294967296)", ["fill", "overflow"]),
])
def test_errors(db, call, words):
    message = db.error(f"SELECT {call}")
    assert message.startswith(call.partition("(")[0] + ": ")
    assert all(word in message for word in words), message
