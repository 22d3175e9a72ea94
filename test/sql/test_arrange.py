"""Axis names, labels and the shape operations, against NumPy, in both layouts."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import DTYPES, NUMERIC_DTYPES, Decoded, connect, encode

HUGE = 2**63 - 1
TABLE = encode(np.arange(6).reshape(2, 3), axes=["x", {"y": ["a", "b", 7]}])
SPARSE = encode(np.eye(2), np.eye(2) != 0)
DB = connect()
# A seed stands for a whole case, which is much quicker than drawing each element.
seeds = given(st.integers(0, 2**32).map(np.random.default_rng))


class Sample:
    """An array, and the mask and axes that make it sparse and labeled."""

    def __init__(self, array, stored=None, axes=None):
        self.array, self.stored, self.axes = np.asarray(array), stored, axes

    @classmethod
    def draw(cls, rng, shape=None, dtypes=DTYPES[1:], sparse=None):
        if shape is None:
            shape = rng.choice([0, 1, 2, 3, 5], rng.integers(1, 5), p=[.04, .16, .3, .3, .2])
        dtype = rng.choice(dtypes)
        array = rng.integers(-3, 4, shape)
        if dtype == "text":
            array = np.array(["", "é", "a", "bb", "1", "[x", "long " * 5], dtype=object)[array]
        else:
            array = array.astype(dtype)
        if array.dtype.kind == "f":
            array /= 4
        stored = None
        if rng.random() < 0.5 if sparse is None else sparse:
            stored = rng.random(shape) < rng.random()
            array[~stored] = "" if dtype == "text" else 0
        return cls(array, stored)

    @classmethod
    def labeled(cls, rng):
        x = cls.draw(rng)
        if rng.random() < 0.7:
            x.axes = [draw_axis(rng, f"n{i}", size) for i, size in enumerate(x.array.shape)]
        return x

    def labels(self, axis):
        entry = self.axes[axis] if self.axes else None
        return entry[f"n{axis}"] if isinstance(entry, dict) else None

    def moved(self, move, axes):
        return Sample(move(self.array), None if self.stored is None else move(self.stored), axes)

    def picked(self, axis, positions):
        axes, labels = list(self.axes or []), self.labels(axis)
        if isinstance(positions, int):
            del axes[axis : axis + 1]
        elif labels is not None:
            axes[axis] = {f"n{axis}": [labels[position] for position in positions]}
        index = positions if isinstance(positions, int) else np.array(positions, int)
        return self.moved(lambda array: array[(slice(None),) * axis + (index, ...)], axes)

    @property
    def sql(self):
        """What SQL holds for it. Equal tensors have equal bytes, so this checks everything."""
        return encode(self.array, self.stored, self.axes) if self.array.ndim else self.array.item()


def draw_axis(rng, name, size):
    labels = [str(i // 2) if i % 2 else i // 2 for i in rng.permutation(size).tolist()]
    return {name: labels} if rng.random() < 0.6 else name


def spell_axis(rng, x, axis):
    return [axis, axis - x.array.ndim, f"n{axis}" if x.axes else str(axis)][rng.integers(3)]


@seeds
def test_labels_are_set_read_renamed_and_removed(rng):
    x = Sample.labeled(rng)
    bare = Sample(x.array, x.stored).sql
    assert DB.call("tensor_label", bare, json.dumps(x.axes or [])) == x.sql
    assert json.loads(DB.call("tensor_axes", x.sql) or "null") == x.axes
    assert DB.call("tensor_label", x.sql, "[]") == bare
    if x.axes:
        axes = json.loads(json.dumps(x.axes).replace('"n0"', '"new"'))
        renamed = DB.call("tensor_rename", x.sql, "n0", "new")
        assert renamed == Sample(x.array, x.stored, axes).sql


@settings(max_examples=300)
@seeds
def test_select_take_and_slice(rng):
    x = Sample.labeled(rng)
    axis = int(rng.integers(x.array.ndim))
    size, labels, spelled = x.array.shape[axis], x.labels(axis), spell_axis(rng, x, axis)
    if labels is None:
        positions = keys = rng.integers(-size, size, rng.integers(8)).tolist() if size else []
    else:
        positions = rng.permutation(size)[: rng.integers(size + 1)].tolist()
        keys = [labels[position] for position in positions]
    assert DB.call("tensor_take", x.sql, spelled, json.dumps(keys)) == x.picked(axis, positions).sql
    for position, key in zip(positions, keys):
        assert DB.call("tensor_select", x.sql, spelled, key) == x.picked(axis, position).sql
    start, stop = rng.choice([None, -HUGE - 1, HUGE, *range(-6, 7)], 2)
    expected = x.picked(axis, list(range(size))[start:stop])
    assert DB.call("tensor_slice", x.sql, spelled, start, stop) == expected.sql


@seeds
def test_at(rng):
    x = Sample.labeled(rng)
    at = ()
    for size in x.array.shape:
        if size == 0:
            break
        at += (int(rng.integers(-size, size)),)
        expected = x.moved(lambda array: array[(*at, ...)], x.axes and x.axes[len(at) :])
        assert DB.call("tensor_at", x.sql, *at) == expected.sql


@settings(max_examples=200)
@seeds
def test_transpose(rng):
    x = Sample.labeled(rng)
    order = rng.permutation(x.array.ndim).tolist()
    expected = x.moved(lambda array: array.transpose(order), x.axes and [x.axes[i] for i in order])
    listed = json.dumps([spell_axis(rng, x, axis) for axis in order])
    assert DB.call("tensor_transpose", x.sql, listed) == expected.sql
    assert DB.call("tensor_transpose", x.sql) == x.moved(np.transpose, x.axes and x.axes[::-1]).sql


@seeds
def test_reshape_and_unique(rng):
    x = Sample.draw(rng, sparse=False)
    x.axes = [f"n{axis}" for axis in range(x.array.ndim)]
    shape = rng.permutation([*x.array.shape, 1]).tolist()
    if x.array.size:
        shape[rng.integers(len(shape))] = -1
    assert DB.call("tensor_reshape", x.sql, json.dumps(shape)) == encode(x.array.reshape(shape))
    firsts = np.array(list(dict.fromkeys(x.array.ravel().tolist())), x.array.dtype)
    assert DB.call("tensor_unique", x.sql) == encode(firsts)


def test_unique_floats_and_many_long_texts(db):
    floats = encode(np.array([-0.0, np.nan, 0.0, np.inf, 1e300, np.nan, np.inf]))
    assert db.call("tensor_unique", floats) == encode(np.array([-0.0, np.nan, np.inf, 1e300]))
    texts = np.array(["x" * 500 + str(i) for i in range(300)], dtype=object)
    assert db.call("tensor_unique", encode(np.repeat(texts, 3))) == encode(texts)
    assert db.call("tensor_unique", 5) == encode(np.array([5], np.int64))


@settings(max_examples=200)
@seeds
def test_concat(rng):
    shape = rng.integers(0, 4, rng.integers(1, 4)) + rng.integers(2)
    axis, named, labeled = int(rng.integers(len(shape))), rng.random() < 0.5, rng.random() < 0.5
    axes = [draw_axis(rng, f"n{i}", size) for i, size in enumerate(shape)]
    dtypes = ["text"] if rng.random() < 0.2 else NUMERIC_DTYPES
    parts, arguments, labels = [], [], []
    for _ in range(rng.integers(1, 4)):
        shape[axis] = rng.integers(4)
        part = Sample.draw(rng, shape, dtypes, sparse=rng.random() < 0.25)
        parts.append(part)
        if named:  # each part after the first has its axes in an order of its own
            own = list(range(len(labels), len(labels) + shape[axis]))
            labels += own
            axes[axis] = {f"n{axis}": own} if labeled else f"n{axis}"
            order = rng.permutation(len(shape)) if arguments else range(len(shape))
            part = part.moved(lambda array: array.transpose(order), [axes[i] for i in order])
        arguments.append(part.sql)
    axes[axis] = {f"n{axis}": labels} if labeled else f"n{axis}"
    expected = Sample(np.concatenate([x.array for x in parts], axis), None, axes if named else None)
    if any(x.stored is not None for x in parts):
        masks = [x.array.astype(bool) if x.stored is None else x.stored for x in parts]
        expected.stored = np.concatenate(masks, axis)
    assert DB.call("tensor_concat", spell_axis(rng, expected, axis), *arguments) == expected.sql


@settings(max_examples=200)
@seeds
def test_matmul(rng):
    rows, inner, columns = (rng.choice(sizes) for sizes in ([0, 1, 3], [0, 1, 6, 70], [0, 9, 515]))
    a = Sample.draw(rng, (rows, inner)[rng.integers(2) :], NUMERIC_DTYPES)
    b = Sample.draw(rng, (inner, columns)[: rng.integers(1, 3)], NUMERIC_DTYPES, sparse=False)
    product = a.array @ b.array
    expected = Sample(product + np.zeros_like(product))  # a sum that starts at 0.0 is never -0.0
    assert DB.call("tensor_matmul", a.sql, b.sql) == expected.sql
    shared = draw_axis(rng, "k", inner)
    a.axes = [draw_axis(rng, "i", rows), shared][-a.array.ndim :]
    b.axes = [shared, draw_axis(rng, "j", columns)][: b.array.ndim]
    expected.axes = a.axes[:-1] + b.axes[1:]
    a, b = (x.moved(np.transpose, x.axes[::-1]) if rng.random() < 0.5 else x for x in (a, b))
    assert DB.call("tensor_matmul", a.sql, b.sql) == expected.sql


def test_matmul_of_integers_fails_only_on_the_final_value(db):
    least = -HUGE - 1
    a = json.dumps([least] * 8 + [3])
    assert db.call("tensor_matmul", a, json.dumps([HUGE] * 4 + [-HUGE] * 4 + [5])) == 15
    four = json.dumps([least] * 4)  # exactly 2^128, which wraps to 0
    assert "overflow" in db.error("SELECT tensor_matmul(?, ?)", four, four)
    narrow = encode(np.array([2**16], "int32"))
    assert "does not fit int32" in db.error("SELECT tensor_matmul(?, ?)", narrow, narrow)


def test_matmul_accumulates_in_float64_and_skips_absent_entries(db):
    a, ones = np.array([2**24, 1, -(2**24)], "float32"), np.ones(3, "float32")
    assert db.call("tensor_matmul", encode(a), encode(ones)) == 1.0
    assert db.call("tensor_matmul", SPARSE, "[null,2]") == encode(np.array([np.nan, 2]))
    assert db.call("tensor_matmul", "[[0.0]]", "[9e999]") == encode(np.array([np.nan]))


def test_long_copies(db):
    x = np.arange(140000, dtype="int32").reshape(70000, 2)
    assert db.call("tensor_transpose", encode(x)) == encode(x.T)
    longer = np.vstack([x, np.int64([[1, 2]])])
    assert db.call("tensor_concat", 0, encode(x), "[[1,2]]") == encode(longer)


def test_many_labels(db):
    labels = [f"{'label ' * (i % 50)}{i}" for i in range(3000)]
    x = db.call("tensor_label", encode(np.arange(3000)), json.dumps([{"k": labels}]))
    taken = db.call("tensor_take", x, "k", json.dumps(labels[::-3]))
    assert taken == encode(np.arange(3000)[::-3], axes=[{"k": labels[::-3]}])


@pytest.mark.parametrize("sql, shape, indices, values", [
    ("tensor_transpose(x)", [HUGE, HUGE], [[0, HUGE - 1], [HUGE - 1, 5]], [2, 1]),
    ("tensor_at(x, -1)", [HUGE], [[0]], [2]),
    ("tensor_select(x, 1, -1)", [HUGE], [[5]], [1]),
    ("tensor_slice(x, 0, 5, -1)", [HUGE - 6, HUGE], [[0, HUGE - 1]], [1]),
    ("tensor_take(x, 1, '[0,-1,0]')", [HUGE, 3], [[5, 1], [HUGE - 1, 0], [HUGE - 1, 2]], [1, 2, 2]),
    ("tensor_concat(1, tensor_slice(x, 1, 1), tensor_slice(x, 1, 0, 1))",
     [HUGE, HUGE], [[5, HUGE - 2], [HUGE - 1, HUGE - 1]], [1, 2]),
])
def test_vast_sparse_shapes(db, sql, shape, indices, values):
    x = {"shape": [HUGE, HUGE], "indices": [[5, HUGE - 1], [HUGE - 1, 0]], "values": [1, 2]}
    result = Decoded(db.one(f"SELECT {sql} FROM (SELECT ? AS x)", json.dumps(x)))
    assert (list(result.shape), result.indices.tolist()) == (shape, indices)
    assert result.values.tolist() == values


def test_vast_empty_shapes(db):
    x = db.call("tensor_reshape", "[]", f"[{HUGE},{HUGE},0]")
    assert db.call("tensor_transpose", x) == db.call("tensor_reshape", "[]", f"[0,{HUGE},{HUGE}]")
    assert db.call("tensor_concat", 2, x, x) == x
    tall, wide = (db.call("tensor_reshape", "[]", shape) for shape in (f"[{HUGE},0]", "[0,0]"))
    assert db.call("tensor_matmul", tall, wide) == tall
    assert "too big" in db.error("SELECT tensor_matmul(?, '[]')", tall)


@pytest.mark.parametrize("sql, expected", [
    ("tensor_at(5)", 5),
    ("tensor_at('[[1,2]]', ' 0', 1.0)", 2),
    ("tensor_at('[1]', NULL)", None),
    ("tensor_at('[1]', '')", None),
    ("tensor_at(NULL, 0)", None),
    ("tensor_at(tensor_select(t, 'y', 7.0), 1)", 5),
    ("tensor_select(tensor_label('[4]', '[{\"k\":[\"\"]}]'), 0, '')", 4),
    ("tensor_select(t, 'y', NULL)", None),
    ("tensor_take(t, 'y', NULL)", None),
    ("tensor_axes(tensor_take(t, 'y', '7, a'))", '["x",{"y":[7,"a"]}]'),
    ("tensor_axes(tensor_take(t, 'y', '[]'))", '["x",{"y":[]}]'),
    ("tensor_axes(tensor_label(t, NULL))", None),
    ("json_array(tensor_axes(tensor_label('[1]', ' [ \"\\u00e9\\\"\" ] ')))", '[["é\\""]]'),
    ("tensor_label(5, '[]')", 5),
    ("tensor_transpose(5)", 5),
    ("tensor_reshape('[[7]]', '[]')", 7),
    ("tensor_reshape(t, NULL)", None),
    ("tensor_concat(0, '[1]', NULL)", None),
    ("tensor_matmul('[1]', NULL)", None),
])
def test_edges(db, sql, expected):
    assert db.one(f"SELECT {sql} FROM (SELECT ? AS t)", TABLE) == expected


@pytest.mark.parametrize("sql, words", [
    ("tensor_label(t, '[\"a\"]')", ["2 axes", "not 1"]),
    ("tensor_label(t, '[\"a\",\"b\",\"c\"]')", ["2 axes", "not 3"]),
    ("tensor_label(t, '[\"a\",\"a\"]')", ["'a'", "repeated"]),
    ("tensor_label(t, '[\"a,b\",\"c\"]')", ["comma"]),
    ("tensor_label(t, '[\"-1\",\"c\"]')", ["integer"]),
    ("tensor_label(t, '[1,2]')", ["axis name"]),
    ("tensor_label(t, 'a,b')", ["JSON array", "'a,b'"]),
    ("tensor_label('[1,2]', '[{\"k\":[1]}]')", ["2 labels", "'k'", "not 1"]),
    ("tensor_label('[1,2]', '[{\"k\":[1,1.0]}]')", ["label 1", "repeated"]),
    ("tensor_label('[1]', '[{\"k\":[1.5]}]')", ["1.5"]),
    ("tensor_label('[1]', '[{\"k\":[true]}]')", ["string or an integer"]),
    ("tensor_label('[1]', '[{\"k\":[1],\"m\":[1]}]')", ["}"]),
    ("tensor_label('[1]', '[\"k\"] x')", ["JSON"]),
    ("tensor_rename(t, 'x', 'y')", ["'y'", "repeated"]),
    ("tensor_rename(t, 'z', 'w')", ["'z'"]),
    ("tensor_rename(t, 'x', 3)", ["text", "3"]),
    ("tensor_rename('[1]', 0, 'w')", ["tensor_label"]),
    ("tensor_at(t, 2)", ["position 2", "size 2"]),
    ("tensor_at(t, 0, -4)", ["position -4", "size 3"]),
    ("tensor_at(t, 0.5)", ["0.5"]),
    ("tensor_at(t, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)", ["[2,3]", "10"]),
    ("tensor_select(t, 'y', '7')", ["'y'", "no label '7'"]),
    ("tensor_select(t, 'y', 0)", ["no label 0"]),
    ("tensor_select(t, 'x', 'a')", ["position", "'a'"]),
    ("tensor_select(t, 'x,y', 0)", ["one axis"]),
    ("tensor_take(t, 'y', '[\"a\",\"z\"]')", ["no label 'z'"]),
    ("tensor_take(t, 'y', '[\"a\",\"a\"]')", ["'a'", "repeated"]),
    ("tensor_take(t, 'y', '[null]')", ["NULL"]),
    ("tensor_take(t, 'x', '[null]')", ["NULL"]),
    ("tensor_slice(t, 2, 0)", ["axis 2", "rank 2"]),
    ("tensor_slice(t, 0, 'a')", ["start", "'a'"]),
    ("tensor_transpose(t, '[0,0]')", ["all 2 axes", "not 1"]),
    ("tensor_reshape(t, '[4,-1]')", ["[2,3]", "[4,-1]"]),
    ("tensor_reshape(t, '[-1,-1]')", ["one -1"]),
    ("tensor_reshape('[]', '[0,-1]')", ["[0]", "[0,-1]"]),
    ("tensor_reshape('[]', '[4294967296,4294967296]')", ["[0]", "4294967296"]),
    ("tensor_reshape(s, '[4]')", ["tensor_dense"]),
    ("tensor_unique(s)", ["tensor_dense"]),
    ("tensor_concat(0, '[[1]]', '[[1,2]]')", ["[1,1]", "[1,2]"]),
    ("tensor_concat(0, '[1]', 2)", ["[1]", "[]"]),
    ("tensor_concat(0, '[1]', '[\"a\"]')", ["int64", "text"]),
    ("tensor_concat('y', t, t)", ["'a'", "repeated"]),
    ("tensor_concat('x', t, '[[1,2,3]]')", ["[x,y]", "[1,3]"]),
    ("tensor_concat('x', t, tensor_rename(t, 'y', 'z'))", ["[x,y]", "[x,z]"]),
    ("tensor_concat('x', t, tensor_take(t, 'y', 'b,a,7'))", ["'y'", "'a'", "'b'"]),
    ("tensor_concat('y', t, tensor_label(t, '[\"x\",\"y\"]'))", ["'y'", "labels"]),
    (f"tensor_concat(0, '[[]]', tensor_reshape('[]', '[{HUGE},0]'))", ["overflow", str(HUGE)]),
    ("tensor_matmul('[[1,2]]', '[1]')", ["[1,2]", "[1]"]),
    ("tensor_matmul('[[[1]]]', 1)", ["[1,1,1]", "[]"]),
    ("tensor_matmul('[1,2]', s)", ["tensor_dense"]),
    ("tensor_matmul('[\"a\"]', '[1]')", ["text"]),
    ("tensor_matmul(t, t)", ["[x,y]", "not 2"]),
    ("tensor_matmul(t, tensor_label('[1]', '[\"z\"]'))", ["[x,y]", "[z]", "not 0"]),
    ("tensor_matmul(t, tensor_label('[1]', '[\"x\"]'))", ["'x'", "size 2", "1"]),
    ("tensor_matmul(t, '[1,2,3]')", ["[x,y]", "[3]"]),
])
def test_errors_name_both_sides(db, sql, words):
    message = db.error(f"SELECT {sql} FROM (SELECT ? AS t, ? AS s)", TABLE, SPARSE)
    assert message.startswith(sql.partition("(")[0] + ": ")
    assert [word for word in words if word not in message] == []


def test_a_list_is_never_misread(db):
    codes = encode([1, 2, 3], axes=[{"code": [7, "007", "9"]}])
    assert db.one("SELECT tensor_json(tensor_take(?, 0, '9, 007, 7'))", codes) == "[3,2,1]"
    assert "no label 9" in db.error("SELECT tensor_take(?, 0, '[9]')", codes)
    assert "bools" in db.error("SELECT tensor_take('[5,6]', 0, tensor_greater('[5,6]', 5))")
    assert "bools" in db.error("SELECT tensor_sum('[[1,2]]', '[true]')")
    bracketed = encode([1, 2], axes=["[]"])
    assert db.call("tensor_sum", bracketed, "[]") == bracketed


@pytest.mark.parametrize("label", ["null", "true", "0.5", "-9223372036854775809"])
def test_what_is_no_label(db, label):
    message = db.error("SELECT tensor_label('[1]', ?)", f'[{{"x": [{label}]}}]')
    assert "must be a string or an integer" in message
