"""Rows to a tensor with tstack, and a tensor to rows with tensor_each, against NumPy."""

import itertools
import json
import sqlite3
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from samples import arrays, masked
from support import NUMERIC_DTYPES, Decoded, connect, encode

DB = connect()
SPARSE = '{"shape":[2],"indices":[[1]],"values":[5]}'


def stack(rows, dtype=None):
    DB.fill("t(x)", [(row,) for row in rows])
    return DB.one("SELECT tstack(x, ?) FROM t", dtype)


def assert_stack(rows, expected, stored, arrays):
    """It must be `expected`, unless that has rounded an integer of the arrays."""
    integers = [int(x) for array in arrays if array.dtype.kind == "i" for x in array.ravel()]
    if expected.dtype.kind == "f" and any(float(x) != x for x in integers):
        with pytest.raises(sqlite3.Error, match="float64 would round the integer"):
            stack(rows)
    else:
        assert stack(rows) == encode(expected, stored)


@pytest.mark.parametrize("row", ["[{}, 0.5]", "[[null],[{}]]", "{{NULL,{}}}", "[0.5 {}]"])
def test_an_id_is_not_rounded_by_its_own_row(db, row):
    assert "would round" in db.error("SELECT tstack(?)", row.format(2**53 + 1))
    for kept in 2**53 + 2, "9007199254740993.0":
        text = row.format(kept)
        assert db.call("tstack", text) == db.call("tstack", text, "float64")


@pytest.mark.parametrize("id", [2**53 + 1, str(-2**53 - 1), "[9007199254740993]"])
@pytest.mark.parametrize("order", [1, -1])
def test_stack_rounds_an_id_only_when_asked(id, order):
    for other in None, "[0.5]" if "[" in str(id) else 0.5:
        with pytest.raises(sqlite3.Error, match="9007199254740993"):
            stack([id, other][::order])
        assert 2**53 in np.abs(Decoded(stack([id, other][::order], "float64")).values)
    with pytest.raises(sqlite3.Error, match="give the dtype text"):
        stack(["9" * 20])


@given(st.data(), st.booleans(), st.sampled_from([NUMERIC_DTYPES, ["text"]]))
def test_stack_promotes_as_numpy_does(data, sparse, dtypes):
    shape = data.draw(hnp.array_shapes(min_side=0, max_side=3))
    rows = data.draw(st.lists(masked(arrays(dtypes, shape), sparse), min_size=1, max_size=4))
    dtype = reduce(np.promote_types, [array.dtype for array, _ in rows])
    expected = np.stack([array.astype(dtype) for array, _ in rows])
    stored = np.stack([mask for _, mask in rows]) if sparse else None
    assert_stack([encode(*row) for row in rows], expected, stored,
                 [array[mask] if sparse else array for array, mask in rows])


@given(st.data(), st.sampled_from(NUMERIC_DTYPES), st.booleans())
def test_stack_keeps_missing_rows(data, dtype, sparse):
    array, stored = data.draw(masked(arrays([dtype], (4, 2)), sparse))
    missing = data.draw(st.lists(st.integers(0, 3), min_size=1, max_size=3))
    rows = [None if i in missing else encode(array[i], stored[i] if sparse else None)
            for i in range(4)]
    kept = np.delete(array, missing, 0)
    if sparse:
        stored[missing] = False
    else:
        array = array.astype(dtype if dtype == "float32" else "float64")
        array[missing] = np.nan
    assert_stack(rows, array, stored, [] if sparse else [kept])


def test_stack_has_one_dtype_in_any_order():
    for dtypes in itertools.product([None, *NUMERIC_DTYPES], repeat=3):
        if not any(dtypes):
            continue
        dtype = np.result_type(*filter(None, dtypes))
        if None in dtypes and dtype.kind != "f":
            dtype = "float64"
        expected = np.array([[1 if name else np.nan] for name in dtypes], dtype)
        assert stack([name and encode(np.ones(1, name)) for name in dtypes]) == encode(expected)


@pytest.mark.parametrize("rows, dtype, expected", [
    ([1, "2"], None, np.int64([1, 2])),
    ([1, 2.5], None, np.float64([1, 2.5])),
    ([1, "", "nan"], None, np.float64([1, np.nan, np.nan])),
    ([None, None], None, np.float64([np.nan, np.nan])),
    ([None, 1], "float32", np.float32([np.nan, 1])),
    ([1.0, "2"], "int32", np.int32([1, 2])),
    ([" a", "", "[1]", "nan", 7], "text", np.array([" a", "", "[1]", "nan", "7"])),
    (['["a"]', '["b"]'], None, np.array([["a"], ["b"]])),
    ([encode(["a"]), encode(np.float32([0.1]))], "text", np.array([["a"], ["0.1"]])),
    ([encode(["1.5"])], "float64", np.float64([[1.5]])),
])
def test_stack_of_plain_values(rows, dtype, expected):
    assert stack(rows, dtype) == encode(expected)


def test_stack_edges():
    assert stack([]) is None
    assert Decoded(stack([None, SPARSE], "int32")).indices.tolist() == [[1, 1]]
    huge = '{"shape":[9223372036854775807],"indices":[[7]],"values":[1]}'
    assert Decoded(stack([None, huge, None])).shape == (3, (1 << 63) - 1)


def test_stack_names_the_new_axis():
    month = {"month": ["jan", "feb"]}
    rows = [None, encode([1, 2], axes=[month]), encode([3, 4], axes=[month])]
    assert Decoded(stack(rows)).axes == ["row", month]
    assert Decoded(stack([stack([stack(rows)])])).axes == ["row3", "row2", "row", month]


@pytest.mark.parametrize("rows, dtype, words", [
    (["[1,2,3]", "[1,2]"], None, ["expected shape [3], not [2]"]),
    (["[1]", 1], None, ["[1]", "[]"]),
    (["[1,2]", SPARSE], None, ["dense", "sparse"]),
    (["[1]", '["a"]'], None, ["text", "int64"]),
    (["ham"], None, ["'ham'", "dtype 'text'"]),
    ([1, None], "int64", ["int64", "missing"]),
    ([None, 1], "bool", ["bool", "missing"]),
    ([None], "text", ["text", "missing"]),
    (['["a"]', None], None, ["text", "missing"]),
    ([1.5], "int32", ["1.5"]),
    ([1], "int7", ["dtype", "'int7'"]),
    ([encode(np.zeros((1,) * 8))], None, ["rank", "8"]),
    ([encode([1], axes=["a"]), "[1]"], None, ["'a'", "unnamed"]),
    ([encode([1], axes=["a"]), encode([1], axes=["b"])], None, ["'a'", "'b'"]),
    ([encode([1], axes=[{"a": ["x"]}]), encode([1], axes=[{"a": ["y"]}])], None, ["'x'", "'y'"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_stack_errors(rows, dtype, words):
    with pytest.raises(sqlite3.Error, match="^tstack: ") as raised:
        stack(rows, dtype)
    assert all(word in str(raised.value) for word in words), raised.value


def test_stack_stops_at_the_length_limit(db):
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1000)
    endless = "WITH RECURSIVE t(x) AS (SELECT 1 UNION ALL SELECT x FROM t)"
    with pytest.raises(sqlite3.DataError, match="^tstack: "):
        db.one(f"{endless} SELECT tstack(x) FROM t")


@given(masked(arrays()))
def test_each(sample):
    array, stored = sample
    rows = DB.rows("SELECT coords, value, i0, i1, i2, i3, i7, coord_labels FROM tensor_each(?)",
                   encode(array, stored))
    indices = np.argwhere(np.ones(array.shape) if stored is None else stored).tolist()
    assert len(rows) == len(indices)
    for (coords, value, *columns, labels), index in zip(rows, indices):
        element = array.item(*index)
        assert coords == labels == json.dumps(index, separators=(",", ":"))
        assert value == (element if element == element else None)
        assert columns == (index + [None] * 4)[:5]


def test_each_of_plain_values(db):
    assert db.rows("SELECT * FROM tensor_each(' 5')") == [("[]", 5)]
    assert db.rows("SELECT * FROM tensor_each(NULL)") == []
    assert db.rows("SELECT * FROM tensor_each('')") == []


def test_each_shows_labels(db):
    x = encode([[1, 2]], axes=["user", {"month": ['j"an', 12]}])
    rows = db.rows("SELECT json_array(coord_labels) FROM tensor_each(?)", x)
    assert rows == [('[[0,"j\\"an"]]',), ("[[0,12]]",)]


def test_each_in_joins(db):
    db.fill("t(x)", [("[1,2]",), (None,), (encode([3]),)])
    assert db.rows("SELECT value FROM tensor_each(t.x), t") == [(1,), (2,), (3,)]
    left = db.rows("SELECT value FROM t LEFT JOIN tensor_each(t.x)")
    assert left == [(1,), (2,), (None,), (3,)]
    either = db.rows("SELECT value FROM t, tensor_each(x) WHERE i0 = '1' OR value = 3")
    assert either == [(2,), (3,)]
    dot = "sum(a.value * b.value) FROM tensor_each('[1,2]') a JOIN tensor_each('[3,4]') b"
    assert db.one(f"SELECT {dot} ON a.i0 = b.i0") == 11
    assert db.rows("SELECT arg_x, rowid FROM tensor_each WHERE arg_x = '[7]'") == [("[7]", 1)]


def test_each_in_an_untrusted_view(db):
    db.execute("PRAGMA trusted_schema = OFF")
    db.execute("CREATE VIEW v AS SELECT tensor_json(tstack(value)) FROM tensor_each('[[1],[2]]')")
    assert db.one("SELECT * FROM v") == "[1,2]"


@pytest.mark.parametrize("sql, message", [
    ("SELECT * FROM tensor_each('[1]', 0)", "tensor_each: too many arguments"),
    ("SELECT * FROM tensor_each('[1]', NULL, 0)", "tensor_each: too many arguments"),
    ("SELECT * FROM tensor_each", "tensor_each: expected a tensor"),
    ("SELECT * FROM tensor_each(x'00')", "tensor_from_raw"),
    ("CREATE VIRTUAL TABLE e USING tensor_each('[1]')", "no such module"),
])
def test_each_errors(db, sql, message):
    assert message in db.error(sql)
