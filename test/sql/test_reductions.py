"""The eight reductions of one tensor, against NumPy, SciPy and exact integers."""

import itertools
import json
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from support import NUMERIC_DTYPES, Decoded, connect, encode, to_array

HUGE = 2**63 - 1
SPARSE_OPS = ["sum", "mean", "min", "max"]
OPS = SPARSE_OPS + ["prod", "all", "any", "logsumexp"]
EMPTY_SPARSE = '{"shape":[0,3],"indices":[],"values":[]}'
DB = connect()
seeds = given(st.integers(0, 2**32).map(np.random.default_rng))


def draw(rng):
    """An array whose sums are exact in any order, some of its axes, and keep_dims."""
    shape = rng.integers(1, 5, rng.integers(1, 6))
    shape[rng.integers(len(shape))] = rng.choice([1, 3, 16, 37])
    array = rng.integers(-2, 3, shape).astype(rng.choice(NUMERIC_DTYPES))
    if array.dtype.kind == "f":
        array /= 2
        for special in (np.nan, np.inf, -np.inf):
            if rng.random() < 0.2:
                array.flat[rng.integers(array.size)] = special
    axes = rng.permutation(array.ndim)[: rng.integers(array.ndim + 1)].tolist()
    return array, axes, bool(rng.integers(2))


def reference(op, array, axes, keep_dims):
    options = {"axis": tuple(axes), "keepdims": keep_dims}
    wide = array.astype("float64") if array.dtype.kind == "f" or op == "logsumexp" else array
    if op in ("sum", "prod") and array.dtype.kind != "f":
        options["dtype"] = "int64"
    with np.errstate(all="ignore"):
        result = np.asarray((logsumexp if op == "logsumexp" else getattr(np, op))(wide, **options))
    return result.astype(array.dtype) if array.dtype.kind == result.dtype.kind == "f" else result


def check(op, result, expected):
    actual = to_array(result)
    assert actual.shape == expected.shape
    if expected.ndim:
        assert actual.dtype == expected.dtype
    elif result is not None:
        assert isinstance(result, float if expected.dtype.kind == "f" else int)
    if op == "logsumexp":
        np.testing.assert_allclose(actual, expected, 8 * np.finfo(expected.dtype).eps, 1e-13)
    else:
        np.testing.assert_array_equal(actual, expected)


@settings(max_examples=200)
@seeds
def test_dense_against_numpy(rng):
    array, axes, keep_dims = draw(rng)
    for op in OPS:
        x = np.sign(array) if op == "prod" and array.dtype.kind == "i" else array
        result = DB.call(f"tensor_{op}", encode(x), json.dumps(axes), keep_dims)
        check(op, result, reference(op, x, axes, keep_dims))


@settings(max_examples=300)
@seeds
def test_sparse_equals_dense(rng):
    array, axes, keep_dims = draw(rng)
    stored = rng.random(array.shape) < rng.choice([0, 0.03, 0.1, 0.5, 0.9, 1])
    array[~stored] = 0
    groups = stored.any(tuple(axes), keepdims=keep_dims)
    for op in SPARSE_OPS:
        dense = DB.call(f"tensor_{op}", encode(array), json.dumps(axes), keep_dims)
        sparse = DB.call(f"tensor_{op}", encode(array, stored), json.dumps(axes), keep_dims)
        assert sparse == (encode(to_array(dense), groups) if groups.ndim else dense)


@pytest.mark.parametrize("shape", [(4200, 3), (3, 4200), (2, 2100, 2), (70, 5, 70)])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_longer_than_a_tile(db, shape, dtype):
    array = np.random.default_rng(1).integers(-99, 99, shape).astype(dtype)
    for axes in ([0], [1], [0, -1], range(len(shape))):
        for op in ("sum", "min", "logsumexp"):
            result = db.call(f"tensor_{op}", encode(array), json.dumps(list(axes)))
            check(op, result, reference(op, array, axes, False))


@pytest.mark.parametrize("shape", [(40, 30, 20), (3, HUGE, 10**6), (HUGE, HUGE, HUGE)])
def test_many_sparse_entries(db, shape):
    """Runs, flat cells, and sorts of one stretch and of several."""
    rng = np.random.default_rng(2)
    columns = [rng.choice(rng.integers(0, size, 80), 15000).tolist() for size in shape]
    indices = sorted(set(zip(*columns)))
    values = rng.integers(-9, 9, len(indices)).tolist()
    x = json.dumps({"shape": shape, "indices": indices, "values": values})
    for kept in [*itertools.combinations(range(3), 1), *itertools.combinations(range(3), 2)]:
        axes = [axis for axis in range(3) if axis not in kept]
        sums = defaultdict(int)
        for index, value in zip(indices, values):
            sums[tuple(index[axis] for axis in kept)] += value
        result = Decoded(db.call("tensor_sum", x, json.dumps(axes)))
        entries = list(zip(map(tuple, result.indices.tolist()), result.values.tolist()))
        assert entries == sorted(sums.items())
    assert db.call("tensor_mean", x) == pytest.approx(sum(values) / math.prod(shape), 1e-14, 0)


@given(st.lists(st.sampled_from([-HUGE - 1, -HUGE, HUGE, 2**62, 2**32, -2, -1, 0, 1]), min_size=1))
def test_integers_fail_only_on_the_final_value(values):
    x = np.array(values, "int64")
    for op, exact, blob in [("sum", sum(values), encode(x)),
                            ("sum", sum(values), encode(x, x != 0)),
                            ("prod", math.prod(values), encode(x))]:
        if -HUGE - 1 <= exact <= HUGE:
            assert DB.call(f"tensor_{op}", blob) == exact
        else:
            assert "overflow" in DB.error(f"SELECT tensor_{op}(?)", blob)
    assert DB.call("tensor_mean", encode(x)) == pytest.approx(sum(values) / len(values), 1e-15, 0)
    assert DB.call("tensor_min", encode(x)) == min(values)
    assert DB.call("tensor_max", encode(x)) == max(values)


def test_floats_accumulate_in_float64(db):
    assert db.call("tensor_sum", encode(np.array([2**24, 1, 1, -(2**24)], "float32"))) == 2.0
    assert db.call("tensor_mean", encode(np.full(40, 2.0**127, "float32"))) == 2.0**127
    assert db.call("tensor_sum", encode(np.full(200000, 0.1))) == pytest.approx(20000, 1e-13)
    assert db.call("tensor_prod", encode(np.array([2.0**600, 2.0**-600] * 32))) == 1.0


@pytest.mark.parametrize("x, expected", [
    ("[1000,1000]", 1000 + math.log(2)),
    ("[-1000,-1000]", -1000 + math.log(2)),
    ("[0,-50]", math.exp(-50)),
    ("[1e308,-1e308]", 1e308),
    ("[-9e999,-9e999]", -math.inf),
    ("[-9e999,3]", 3),
    ("[9e999,1,9e999]", math.inf),
    ("[]", -math.inf),
    ("[null,9e999]", None),
    ("[9e999,null]", None),
])
def test_logsumexp_is_stable(db, x, expected):
    assert db.call("tensor_logsumexp", x) == pytest.approx(expected, 1e-15, 0)


@pytest.mark.parametrize("op, identity", [
    ("sum", 0), ("prod", 1), ("mean", np.nan), ("all", True), ("any", False),
    ("logsumexp", -np.inf),
])
def test_over_nothing(db, op, identity):
    x = encode(np.zeros((2, 0, 3), "int32"))
    dtype = {int: "int64", float: "float64", bool: "bool"}[type(identity)]
    assert db.call(f"tensor_{op}", x, 1) == encode(np.full((2, 3), identity, dtype))
    assert db.call(f"tensor_{op}", x, 0) == encode(np.full((0, 3), identity, dtype))


@pytest.mark.parametrize("stored", [None, np.ones((2, 2, 2), bool)])
def test_names_and_labels(db, stored):
    x = encode(np.ones((2, 2, 2)), stored, [{"a": [1, 2]}, "b", {"c": ["p", "q"]}])
    assert Decoded(db.call("tensor_sum", x, "a")).axes == ["b", {"c": ["p", "q"]}]
    assert Decoded(db.call("tensor_max", x, "c, b", 1)).axes == [{"a": [1, 2]}, "b", "c"]
    assert db.call("tensor_sum", x, "[]") == x
    assert db.call("tensor_sum", x, "a,b,c,0") == 8.0


def test_edges(db):
    assert [db.call("tensor_sum", x) for x in (None, "", " 3", 0.5)] == [None, None, 3, 0.5]
    assert db.call("tensor_sum", "[1,2]", None, None) == 3
    assert db.call("tensor_max", encode(np.zeros((0, 3))), 1) == encode(np.zeros(0))
    assert db.call("tensor_sum", "[[9e999],[-9e999]]", 0) == encode(np.array([np.nan]))
    assert db.call("tensor_mean", EMPTY_SPARSE) is None


@pytest.mark.parametrize("sql, words", [
    ("tensor_min('[[],[]]', 1)", ["[2,0]"]),
    (f"tensor_max('{EMPTY_SPARSE}', 0)", ["[0,3]"]),
    (f"tensor_mean('{EMPTY_SPARSE}', 0)", ["[0,3]", "[3]", "tensor_dense"]),
    *((f"tensor_{op}('{EMPTY_SPARSE}')", ["tensor_dense"]) for op in OPS[4:]),
    ("tensor_sum('[\"a\"]')", ["text"]),
    ("tensor_sum('[1]', 1)", ["axis 1", "rank 1"]),
    ("tensor_sum('[1]', 'month')", ["'month'"]),
    ("tensor_sum('[1]', 0, 'yes')", ["keep_dims", "'yes'"]),
    (f"tensor_sum(tensor_reshape('[]', '[0,{HUGE}]'), 0)", ["too big", f"[{HUGE}]"]),
])
def test_errors(db, sql, words):
    message = db.error(f"SELECT {sql}")
    assert message.startswith(sql.partition("(")[0] + ": ")
    assert [word for word in words if word not in message] == []
