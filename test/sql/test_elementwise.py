"""Elementwise operations beside NumPy: dtypes, broadcasting, names, sparsity and errors."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from support import NUMERIC_DTYPES, Decoded, encode, to_array

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

KEEPING = {
    "abs": np.abs, "neg": np.negative, "sign": np.sign, "square": np.square, "round": np.rint,
    "ceil": np.ceil, "floor": np.floor, "relu": lambda x: np.maximum(x, 0),
}
ARITHMETIC = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.true_divide, "mod": np.mod,
    "pow": np.power, "maximum": np.maximum, "minimum": np.minimum,
    "squared_difference": lambda a, b: np.square(a - b),
}
COMPARISONS = {
    "equal": operator.eq, "not_equal": operator.ne, "less": operator.lt, "less_equal": operator.le,
    "greater": operator.gt, "greater_equal": operator.ge,
}
LOGIC = {name: getattr(np, name) for name in ("logical_and", "logical_or", "logical_xor")}
ZERO_STAYS = [*KEEPING, "sqrt", "sin", "tan", "asin", "atan", "erf", "tanh"]
ZERO_MOVES = "reciprocal rsqrt exp log cos acos lgamma digamma erfc sigmoid logical_not".split()
MIN, MAX = -(2**63), 2**63 - 1

seeds = st.integers(0, 2**32).map(np.random.default_rng)
dtypes = st.sampled_from(NUMERIC_DTYPES)


def sample(rng, dtype, shape):
    if dtype == "bool":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.startswith("int"):
        return np.asarray(rng.integers(-9, 10, shape), dtype)
    special = rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf, 0.5, 2.5, 1e-40, 3e38], shape)
    return np.where(rng.random(shape) < 0.2, special, rng.normal(0, 4, shape)).astype(dtype)


def promote(a, b):
    """NumPy 2's result dtype, in which a Python number counts only for its kind."""
    arrays = [x.dtype for x in (a, b) if isinstance(x, np.ndarray)]
    dtype = np.promote_types(arrays[0], arrays[-1])
    for x in a, b:
        if isinstance(x, float) and dtype.kind != "f":
            dtype = np.dtype("float64")
        elif isinstance(x, int) and dtype.kind == "b":
            dtype = np.dtype("int64")
    return dtype


def to_sql(x):
    return encode(x) if isinstance(x, np.ndarray) else x


def assert_result(result, expected, axes=None, rtol=0):
    expected = np.asarray(expected)
    if expected.ndim:
        decoded = Decoded(result)
        assert (decoded.dtype, decoded.shape) == (expected.dtype.name, expected.shape)
        assert decoded.axes == axes
        if not decoded.sparse:
            assert result == encode(decoded.dense(), axes=axes)  # holds only the one NaN
    np.testing.assert_allclose(to_array(result).astype(float), expected.astype(float), rtol=rtol)


def as_json(db, expression):
    return db.one(f"SELECT tensor_json({expression})")


def check_binary(db, name, a, b):
    dtype = promote(a, b)
    if name in LOGIC:
        expected = LOGIC[name](np.asarray(a) != 0, np.asarray(b) != 0)
    elif name in COMPARISONS:
        expected = COMPARISONS[name](np.asarray(a, dtype), np.asarray(b, dtype))
    elif dtype.kind == "b" and name in ("sub", "squared_difference"):
        assert "not bool" in db.error(f"SELECT tensor_{name}(?, ?)", to_sql(a), to_sql(b))
        return
    else:
        if name in ("mod", "pow") and dtype.kind != "f":
            dtype = np.promote_types(dtype, "int32")
            b = b | True if name == "mod" else abs(b)
            b = np.asarray(b) if isinstance(b, np.generic) else b
        expected = ARITHMETIC[name](np.asarray(a, dtype), np.asarray(b, dtype))
    rtol = 4 * np.finfo(dtype).eps if name == "pow" and dtype.kind == "f" else 0
    assert_result(db.call(f"tensor_{name}", to_sql(a), to_sql(b)), expected, rtol=rtol)


@pytest.mark.parametrize("name", KEEPING)
def test_unary_operations_keep_the_dtype(db, name):
    for dtype in NUMERIC_DTYPES:
        for shape in (), (0, 2), (3, 1, 101):
            x = sample(np.random.default_rng(1), dtype, shape)
            if (name, dtype) == ("neg", "bool"):
                assert "not bool" in db.error("SELECT tensor_neg(?)", encode(x))
                continue
            expected = KEEPING[name](x if x.dtype.kind == "f" else x.astype(float)).astype(dtype)
            assert_result(db.call(f"tensor_{name}", encode(x)), expected)


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_other_unary_dtypes(db, dtype):
    x = sample(np.random.default_rng(2), dtype, (300,))
    real = "float32" if dtype == "float32" else "float64"
    assert_result(db.call("tensor_sqrt", encode(x)), np.sqrt(x.astype(real)))
    assert_result(db.call("tensor_exp", encode(x)), np.exp(x.astype(real)), rtol=1e-6)
    assert_result(db.call("tensor_logical_not", encode(x)), x == 0)


@pytest.mark.parametrize("name", [*ARITHMETIC, *COMPARISONS, *LOGIC])
def test_every_pair_of_dtypes(db, name):
    rng = np.random.default_rng(3)
    for dtype in NUMERIC_DTYPES:
        a = sample(rng, dtype, (300,))
        for other in NUMERIC_DTYPES:
            check_binary(db, name, a, sample(rng, other, (300,)))
            check_binary(db, name, a, sample(rng, other, ()))
        for number in 3, -2, 0.1:
            check_binary(db, name, a, number)
            check_binary(db, name, number, a)


@settings(max_examples=150)
@given(seeds, st.sampled_from([*ARITHMETIC, *COMPARISONS, *LOGIC]), dtypes, dtypes,
       mutually_broadcastable_shapes(num_shapes=2, max_dims=5, min_side=0, max_side=7))
def test_broadcasting(db, rng, name, a, b, shapes):
    check_binary(db, name, *map(sample, [rng, rng], [a, b], shapes.input_shapes))


@pytest.mark.parametrize("shapes", [
    [(700, 3), (3,)], [(3, 700), (700,)], [(3, 700), (3, 1)], [(41, 1, 7), (19, 1)],
    [(1, 1), (600, 1)], [(2,) * 8, (2, 1) * 4], [(40000,), (40000,)],
])
def test_broadcasting_across_blocks(db, shapes):
    rng = np.random.default_rng(4)
    for pair in ["float64", "float64"], ["int32", "float32"], ["bool", "int32"]:
        check_binary(db, "sub", *map(sample, [rng, rng], pair, shapes))


@settings(max_examples=80)
@given(seeds, dtypes, dtypes, dtypes,
       mutually_broadcastable_shapes(num_shapes=3, max_dims=4, min_side=0, max_side=7))
def test_where(db, rng, condition, a, b, shapes):
    condition, a, b = map(sample, [rng] * 3, [condition, a, b], shapes.input_shapes)
    for other in b, 2, 0.1:
        dtype = promote(a, other)
        expected = np.where(condition != 0, a.astype(dtype), np.asarray(other, dtype))
        assert_result(db.call("tensor_where", *map(to_sql, [condition, a, other])), expected)


@pytest.mark.parametrize("name", COMPARISONS)
def test_an_integer_is_promoted_before_it_meets_a_float(db, name):
    integers = [MIN, MIN + 1, -(2**53) - 1, 0, 2**24 + 1, 2**53, 2**53 + 1, MAX]
    reals = [-math.inf, -(2.0**63), -(2.0**53), -0.0, 0.5, 2.0**24, 2.0**53, 2.0**63, math.nan]
    test, function = COMPARISONS[name], f"tensor_{name}"
    for dtype in "float32", "float64":
        column, row = encode(np.array(integers)[:, None]), encode(np.array(reals, dtype))
        expected = [[test(float(i), r) for r in reals] for i in integers]
        assert_result(db.call(function, column, row), expected)
        for i in integers:
            expected = test(np.array(reals, dtype), np.array([i], dtype))
            assert_result(db.call(function, row, i), expected)
    assert_result(db.call(function, encode(np.int32([0])), MAX), [test(0, MAX)])


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_integers_fit_or_fail(db, dtype):
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    root = math.isqrt(most)
    edges = [least, least + 1, -root - 1, -2, -1, 0, 1, 2, 31, 63, root, root + 1, most]
    cases = [(name, f, [a]) for a in edges
             for name, f in [("abs", abs), ("neg", operator.neg), ("square", lambda x: x * x)]]
    binary = {"add": operator.add, "sub": operator.sub, "mul": operator.mul,
              "squared_difference": lambda a, b: (a - b) ** 2}
    cases += [(name, f, [a, b]) for name, f in binary.items() for a in edges for b in edges]
    cases += [("mod", operator.mod, [a, b]) for a in edges for b in edges if b]
    cases += [("pow", pow, [a, b]) for a in edges for b in edges
              if b >= 0 and (b < 64 or abs(a) < 2)]
    for name, function, numbers in cases:
        sql = f"SELECT tensor_{name}({', '.join('?' * len(numbers))})"
        operands = [encode(np.array([1] * 9 + [x] + [1] * 30, dtype)) for x in numbers]
        if least <= function(*numbers) <= most:
            assert to_array(db.one(sql, *operands))[9] == function(*numbers)
        else:
            quoted = " and ".join(map(str, numbers))
            assert db.error(sql, *operands) == f"tensor_{name}: {dtype} overflow at {quoted}"


@pytest.mark.parametrize("expression, value", [
    ("tensor_add(1, ' 2 ')", 3), ("tensor_add('1e1', 2)", 12.0), ("tensor_div(1, 0)", math.inf),
    ("tensor_div(0, 0)", None), ("tensor_mod(7, -3)", -2), ("tensor_mod(7.5, -2)", -0.5),
    ("tensor_mod(1.0, 0)", None), ("tensor_pow(2.0, -1)", 0.5), ("tensor_less(1, 1.5)", 1),
    ("tensor_round(-3.5)", -4.0), ("tensor_exp(0)", 1.0), ("tensor_where(0.5, 1, 2)", 1),
    ("tensor_logical_and(1e-300, -4)", 1), ("tensor_exp(NULL)", None), ("tensor_abs('')", None),
    ("tensor_add('[1]', NULL)", None), ("tensor_equal('NaN', '[1]')", None),
    ("tensor_where(NULL, 1, 2)", None), ("tensor_where(1, 1, NULL)", None),
    ("""tensor_equal('["a"]', NULL)""", None), ("tensor_equal(NULL, 'cat')", None),
])
def test_plain_values(db, expression, value):
    result = db.one(f"SELECT {expression}")
    assert (result, type(result)) == (value, type(value))


def test_signed_zeros(db):
    zeros = np.array([0.0, -0.0])
    for name, signs in [("abs", [0, 0]), ("neg", [1, 0]), ("sign", [0, 0]), ("relu", [0, 0])]:
        assert np.signbit(to_array(db.call(f"tensor_{name}", encode(zeros)))).tolist() == signs
    assert np.signbit(to_array(db.call("tensor_mod", 4.0, "[2, -2]"))).tolist() == [0, 1]


@pytest.mark.parametrize("expression, words", [
    ("tensor_add('[1,2]', '[1,2,3]')", ["tensor_add: ", "[2]", "[3]"]),
    ("tensor_where('[1,2]', 1, '[1,2,3]')", ["tensor_where: ", "[2]", "[3]"]),
    ("tensor_add(1, '12abc')", ["12abc"]),
    ("tensor_add(1, x'0102')", ["tensor_from_raw"]),
    ("tensor_mod('[7]', 0)", ["7 by zero"]),
    ("tensor_pow(2, '[1,-1]')", ["negative power -1"]),
    ("""tensor_exp('["a"]')""", ["text"]),
    ("""tensor_add('["a"]', 'b')""", ["text"]),
    ("""tensor_equal('["1"]', 1)""", ["text", "int64"]),
    ("""tensor_where('["a"]', 1, 2)""", ["text"]),
])
def test_errors(db, expression, words):
    message = db.error(f"SELECT {expression}")
    assert all(word in message for word in words), message


def test_a_plain_number_that_the_dtype_cannot_hold(db):
    x = encode(np.int32([1]))
    assert "overflow" in db.error("SELECT tensor_add(?, 3000000000)", x)
    assert "overflow" in db.error("SELECT tensor_where(0, ?, 3000000000)", x)
    assert_result(db.call("tensor_add", encode(np.float32([1])), 1e300), np.float32([np.inf]))


def test_a_result_that_is_too_large(db):
    column, row = encode(np.zeros((40000, 1), bool)), encode(np.zeros(40000, bool))
    assert "tensor_div: " in db.error("SELECT tensor_div(?, ?)", column, row)


@pytest.mark.parametrize("name", COMPARISONS)
def test_text_compares_with_literal_text(db, name):
    words = np.array(["", "nan", " a", "a", "ab", "1", "[1]", "é", "a\0b"] * 40, object)
    test, function = COMPARISONS[name], f"tensor_{name}"
    for word in words[:9]:
        assert_result(db.call(function, encode(words), word), [test(w, word) for w in words])
        assert_result(db.call(function, word, encode(words)), [test(word, w) for w in words])
    assert_result(db.call(function, encode(words[:9, None]), encode(words)),
                  [[test(a, b) for b in words] for a in words[:9]])


def test_text_written_as_json(db):
    assert as_json(db, """tensor_equal('b', '["a","b"]')""") == "[false,true]"
    assert as_json(db, """tensor_equal('["a","c"]', '["a","b"]')""") == "[true,false]"


def test_where_picks_text(db):
    words, picks = np.array([f"w{i}" for i in range(600)], object), np.arange(600) % 3 == 0
    for other in "", "rest":
        expected = encode(np.where(picks, words, other))
        assert db.call("tensor_where", encode(picks), encode(words), other) == expected
    assert db.call("tensor_where", 0, "no", encode(np.array("yes"))) == "yes"


AXES = {"w": {"w": [7]}, "x": {"x": list("abcde")}, "y": "y", "z": {"z": list(range(60, 0, -1))}}
SIZES = {"w": 1, "x": 5, "y": 3, "z": 60}
names = st.lists(st.sampled_from("wxyz"), min_size=1, unique=True)


def labeled(rng, dtype, own, result, sparse=False):
    """A BLOB with axes `own`; then its elements and which are stored, on the axes `result`."""
    x = sample(rng, dtype, [SIZES[name] for name in own])
    stored = rng.random(x.shape) < 0.4 if sparse else None
    blob = encode(x, stored, [AXES[name] for name in own])

    def arrange(array):
        ordered = array.transpose([own.index(name) for name in result if name in own])
        return ordered.reshape([SIZES[name] if name in own else 1 for name in result])

    return blob, arrange(Decoded(blob).dense()), arrange(stored) if sparse else None


@settings(max_examples=60)
@given(seeds, names, names, names)
def test_alignment_by_name(db, rng, first, second, third):
    result = list(dict.fromkeys(first + second))
    (a, x, _), (b, y, _) = (labeled(rng, "float64", own, result) for own in (first, second))
    assert_result(db.call("tensor_sub", a, b), x - y, [AXES[name] for name in result])
    assert Decoded(db.call("tensor_exp", a)).axes == Decoded(a).axes
    assert Decoded(db.call("tensor_sub", 1, b)).axes == Decoded(b).axes

    result = list(dict.fromkeys(first + second + third))
    blobs, arrays, _ = zip(*(labeled(rng, "int32", own, result) for own in (first, second, third)))
    assert_result(db.call("tensor_where", *blobs), np.where(*arrays), [AXES[n] for n in result])


def test_axes_that_disagree(db):
    def error(a, b):
        return db.error("SELECT tensor_add(?, ?)", a, b)

    months = encode([1, 2], axes=[{"month": ["jan", "feb"]}])
    assert "month" in error(months, encode([1, 2], axes=[{"month": ["feb", "jan"]}]))
    assert "month" in error(encode([1, 2], axes=["month"]), encode([1], axes=["month"]))
    assert "unlabeled" in error(months, "[1, 2]")
    assert "unlabeled" in error("[1]", months)
    assert "past rank 8" in error(encode(np.ones([1] * 8), axes=list("abcdefgh")), months)


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES[:4])
def test_sparse_unary(db, dtype):
    sparse, dense, stored = labeled(np.random.default_rng(5), dtype, "xyz", "xyz", sparse=True)
    for name in ZERO_STAYS:
        expected = to_array(db.call(f"tensor_{name}", encode(dense)))
        assert db.call(f"tensor_{name}", sparse) == encode(expected, stored, Decoded(sparse).axes)
    for name in ZERO_MOVES:
        assert "tensor_dense" in db.error(f"SELECT tensor_{name}(?)", sparse)


@settings(max_examples=80)
@given(seeds, st.sampled_from(["add", "sub", "mul"]), dtypes, st.sampled_from(NUMERIC_DTYPES[:4]),
       names, st.data())
def test_two_sparse_operands_equal_the_dense_result(db, rng, name, first, second, own, data):
    a, x, in_a = labeled(rng, first, own, own, sparse=True)
    b, y, in_b = labeled(rng, second, data.draw(st.permutations(own)), own, sparse=True)
    expected = ARITHMETIC[name](x.astype(promote(x, y)), y.astype(promote(x, y)))
    stored = in_a & in_b | (expected != 0) if name == "mul" else in_a | in_b
    assert not expected[~stored].any()
    assert db.call(f"tensor_{name}", a, b) == encode(expected, stored, Decoded(a).axes)


@settings(max_examples=80)
@given(seeds, st.sampled_from([("mul", 0), ("mul", 1), ("div", 0)]), dtypes, dtypes, names, names)
def test_sparse_by_dense_touches_stored_entries_only(db, rng, case, first, second, own, other):
    name, sparse = case
    result = list(dict.fromkeys(own + other))
    a, x, in_a = labeled(rng, first, own, result, sparse == 0)
    b, y, in_b = labeled(rng, second, other, result, sparse == 1)
    expected = ARITHMETIC[name](x.astype(promote(x, y)), y.astype(promote(x, y)))
    stored = np.broadcast_to([in_a, in_b][sparse], expected.shape)
    assert db.call(f"tensor_{name}", a, b) == encode(expected, stored, [AXES[n] for n in result])


@settings(max_examples=60)
@given(seeds, mutually_broadcastable_shapes(num_shapes=2, min_dims=1, min_side=0, max_side=6))
def test_sparse_broadcasts_with_dense(db, rng, shapes):
    x, y = (sample(rng, "float32", shape) for shape in shapes.input_shapes)
    stored = rng.random(x.shape) < 0.5
    expected = encode(x * y, np.broadcast_to(stored, shapes.result_shape))
    assert db.call("tensor_mul", encode(x, stored), encode(y)) == expected
    assert db.call("tensor_div", encode(x, stored), 0) == encode(x / np.float32(0), stored)


def test_sparse_costs_nothing_by_its_shape(db):
    def huge(indices, values):
        return f'{{"shape":[{MAX},{MAX},2],"indices":{indices},"values":{values}}}'.replace(" ", "")

    first, last = [0, 5, 0], [MAX - 1, MAX - 1, 1]
    a, b = huge([first, last], [2, 3]), huge([last], [-3])
    assert as_json(db, f"tensor_add('{a}', '{b}')") == huge([first, last], [2, 0])
    assert as_json(db, f"tensor_mul('{a}', '{b}')") == huge([last], [-9])
    assert as_json(db, f"tensor_mul('[10,100]', '{a}')") == huge([first, last], [20, 300])
    assert as_json(db, f"tensor_neg('{b}')") == huge([last], [3])


def test_what_would_not_stay_sparse(db):
    x = np.array([0, 2])
    sparse, dense, wide = encode(x, x > 0), encode(x), encode([x, x], np.array([x, x]) > 0)
    cases = [("add", sparse, 1), ("sub", dense, sparse), ("div", 1, sparse),
             ("add", sparse, wide), ("mul", wide, sparse), ("where", dense, sparse, 0),
             ("where", sparse, 1, 0)]
    cases += [(name, sparse, sparse) for name in ["div", "mod", "maximum", *COMPARISONS, *LOGIC]]
    for name, *operands in cases:
        sql = f"SELECT tensor_{name}({', '.join('?' * len(operands))})"
        assert "tensor_dense" in db.error(sql, *operands)
