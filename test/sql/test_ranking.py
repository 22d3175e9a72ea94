"""tensor_argmax, tensor_argmin, tensor_topk, tensor_softmax, tensor_fill and tensor_mask."""

import json

import numpy as np
import pytest
from scipy.special import softmax

from support import NUMERIC_DTYPES, Decoded, encode, to_array

SHAPES = [(1,), (7,), (300,), (4, 5), (2, 60), (3, 1, 4), (2, 3, 4, 2)]
LABELED = encode(np.array([[1.0, np.nan, 3], [6, 5, 4]]),
                 axes=[{"shop": ["a", "b"]}, {"month": [1, 2, 3]}])


def samples(dtype):
    """Arrays with many ties and the dtype's extremes, and arrays with neither."""
    rng = np.random.default_rng(1)
    if dtype.startswith("float"):
        pools = [[0.0, -0.0, -1, -2], [0.0, -0.0, 1, 2], [np.nan, np.inf, -np.inf, 0, 1, 1e-45]]
    elif dtype == "bool":
        pools = [[0, 1], [0], [1]]
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        pools = [[0, -1, -2], [0, 1, 2], [least, least + 1, most - 1, most], [least], [most]]
    for shape in SHAPES:
        for pool in [*pools, range(-500, 500)]:
            array = rng.choice(np.array(pool).astype(dtype), shape)
            yield array, None
            yield np.sort(array), None
            for density in [0, 0.5, 0.9, 1]:
                stored = rng.random(shape) < density
                yield np.where(stored, array, np.zeros(1, dtype)), stored


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_arg_extremes_match_numpy(db, name, dtype):
    for array, stored in samples(dtype):
        for axis in [None, *range(-1, array.ndim - 1)]:
            result = to_array(db.call(f"tensor_{name}", encode(array, stored), axis))
            assert result.dtype == "int64"
            assert result.tolist() == getattr(np, name)(array, axis).tolist(), (array, stored, axis)


def best_first(values, positions):
    return sorted(positions, key=lambda i: (1, 0) if values[i] != values[i] else (0, -values[i]))


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_topk_matches_a_stable_sort(db, dtype):
    for array, stored in samples(dtype):
        if stored is not None and array.ndim > 1:
            continue
        positions = range(array.shape[-1]) if stored is None else np.flatnonzero(stored).tolist()
        orders = [best_first(line, positions)
                  for line in array.reshape(-1, array.shape[-1]).tolist()]
        for k in [0, 1, 3, 20, 299, 2**63 - 1]:
            result = Decoded(db.call("tensor_topk", encode(array, stored), k))
            assert result.shape == (*array.shape[:-1], min(k, len(positions)))
            assert result.values.tolist() == [i for order in orders for i in order[:k]]


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_softmax_matches_scipy(db, dtype):
    wanted = "float32" if dtype == "float32" else "float64"
    for array in (array for array, stored in samples(dtype) if stored is None):
        for axis in [None, *range(array.ndim)]:
            result = db.call("tensor_softmax", encode(array), axis)
            with np.errstate(all="ignore"):
                expected = softmax(array.astype("float64"), -1 if axis is None else axis)
            assert result == encode(to_array(result).astype(wanted))
            np.testing.assert_allclose(to_array(result), expected, 16 * np.finfo(wanted).eps,
                                       np.finfo(wanted).tiny)


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_fill_and_mask_match_numpy(db, dtype):
    rng = np.random.default_rng(2)
    for array, stored in samples(dtype):
        x = encode(array, stored)
        filled = array.copy()
        filled[array != array] = 0.1
        assert db.call("tensor_fill", x, 0.1) == encode(filled, stored)
        keep = rng.random(len(array)) < rng.choice([0, 0.5, 1])
        expected = encode(array[keep], None if stored is None else stored[keep])
        for given in [encode(keep), encode(keep * 2.5, keep), json.dumps(keep.tolist())]:
            assert db.call("tensor_mask", x, given) == expected


@pytest.mark.parametrize("call, axes", [
    ("tensor_argmax(?, 'shop')", [{"month": [1, 2, 3]}]),
    ("tensor_argmin(?, 'month')", [{"shop": ["a", "b"]}]),
    ("tensor_topk(?, 2)", [{"shop": ["a", "b"]}, "month"]),
    ("tensor_softmax(?, 'shop')", Decoded(LABELED).axes),
    ("tensor_fill(?, 0)", Decoded(LABELED).axes),
    ("tensor_mask(?, '[0,1]')", [{"shop": ["b"]}, {"month": [1, 2, 3]}]),
    ("tensor_mask(?1, tensor_greater(tensor_at(tensor_transpose(?1), 0), 2))",
     [{"shop": ["b"]}, {"month": [1, 2, 3]}]),
])
def test_the_axes_that_remain_keep_their_labels(db, call, axes):
    assert Decoded(db.one(f"SELECT {call}", LABELED)).axes == axes


WIDE = """'{"shape":[3000000000,3000000000],"indices":[[0,0],[2999999999,7]],"values":[-1,5]}'"""


@pytest.mark.parametrize("call, expected", [
    ("tensor_argmax(5)", 0),
    ("tensor_softmax(5)", 1.0),
    ("tensor_fill(5, 1)", 5),
    (f"tensor_argmax({WIDE})", 2999999999 * 3000000000 + 7),
    (f"tensor_argmin({WIDE})", 0),
    ("tensor_json(tensor_argmax('[[],[]]', 0))", "[]"),
    ("tensor_json(tensor_softmax('[[],[]]'))", "[[],[]]"),
    ("tensor_json(tensor_topk('[[],[]]', 2))", "[[],[]]"),
    ("tensor_json(tensor_mask('[\"a\",\"b\"]', '[false,true]'))", '["b"]'),
    ("tensor_json(tensor_mask('[]', '[]'))", "[]"),
    ("tensor_argmax(NULL)", None),
    ("tensor_topk('', 1)", None),
    ("tensor_fill(NULL, 1)", None),
    ("tensor_fill('[null]', NULL)", None),
    ("tensor_mask('[1]', NULL)", None),
])
def test_edges(db, call, expected):
    assert db.one(f"SELECT {call}") == expected


@pytest.mark.parametrize("call, words", [
    ("tensor_argmax('[]')", "empty axis"),
    ("tensor_argmin('[[],[]]', 1)", "empty axis"),
    ("tensor_argmax('[[1]]', '0,1')", "one axis"),
    ("tensor_argmax('[1]', 1)", "out of range"),
    ("tensor_argmax('[\"a\"]')", "text"),
    (f"tensor_argmax({WIDE.replace('3000', '4000')})", "overflow"),
    (f"tensor_argmax({WIDE}, 1)", "too big"),
    ("tensor_topk(5, 1)", "an axis"),
    ("tensor_topk('[1]', -1)", "k must"),
    ("tensor_topk('[1]', NULL)", "k must"),
    ("tensor_topk('[\"a\"]', 1)", "text"),
    ("tensor_topk(tensor_sparse('[[1]]'), 1)", "tensor_dense"),
    ("tensor_softmax(tensor_sparse('[1]'))", "tensor_dense"),
    ("tensor_softmax('[\"a\"]')", "text"),
    ("tensor_fill('[null]', '[1]')", "a number for value"),
    ("tensor_fill('[\"a\"]', 1)", "text"),
    ("tensor_mask(5, '[1]')", "an axis"),
    ("tensor_mask('[1,2]', '[1]')", "expected shape [2] for keep, not [1]"),
    ("tensor_mask('[1,2]', 1)", "expected shape [2] for keep, not []"),
    ("tensor_mask('[1,2]', '[1,null]')", "position 1"),
    ("tensor_mask('[1]', '[\"a\"]')", "keep: "),
    (f"tensor_mask(x'{LABELED.hex()}', tensor_label('[0,1]', '[\"month\"]'))", "'shop'"),
    (f"tensor_mask(x'{LABELED.hex()}', tensor_label('[0,1]', '[{{\"shop\":[\"b\",\"a\"]}}]'))",
     "label"),
])
def test_errors(db, call, words):
    message = db.error(f"SELECT {call}")
    assert message.startswith(call.partition("(")[0] + ": ") and words in message, message
