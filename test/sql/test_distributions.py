"""tquantile, tquantiles, thistogram and tcovariance, against sorting, bisection and NumPy."""

import bisect
import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import NUMERIC_DTYPES, Decoded, encode

LEAST, MOST = -(2**63), 2**63 - 1
INTEGERS = st.integers(LEAST, MOST) | st.integers(-3, 3)
EDGES = st.sampled_from([LEAST, MOST, 2**53 + 1, 2.0**53, 2.0**63, -(2.0**63), -0.0, 0, -0.5])
NUMBERS = INTEGERS | st.floats(allow_nan=False) | EDGES


def over(db, expression, values, *parameters):
    db.fill("t(x)", [(value,) for value in values])
    return db.one(f"SELECT {expression} FROM t", *parameters)


def boundaries(values, buckets):
    ordered = sorted(values)
    return [ordered[i * len(ordered) // buckets] for i in range(1, buckets)]


def test_quantiles_of_numbers(db):
    @settings(max_examples=60)
    @given(st.lists(INTEGERS, min_size=1) | st.lists(NUMBERS, min_size=1), st.integers(1, 40))
    def check(values, buckets):
        kind = int if all(isinstance(x, int) for x in values) else float
        result = json.loads(over(db, "tquantiles(x, ?)", values + [None], buckets))
        assert result == [kind(x) for x in boundaries(values, buckets)]
        assert list(map(type, result)) == [kind] * (buckets - 1)

    check()


@pytest.mark.parametrize("count", [1, 2, 33, 100, 1000, 5000])
def test_a_share_is_the_first_to_reach_it_in_cume_dist(db, count):
    rng = np.random.default_rng(count)
    shares = [*(np.arange(101) / 100), 1e-300, 1 / 3, 0.5, *rng.random(20)]
    shares = rng.permutation(shares).tolist()
    for values in (rng.normal(size=count), rng.integers(-9, 9, count) << 59):
        found = json.loads(over(db, "tquantile(x, ?)", values.tolist(), json.dumps(shares)))
        ranked = db.rows("SELECT cume_dist() OVER (ORDER BY x), x FROM t")
        assert found == [ranked[bisect.bisect_left(ranked, (q,))][1] for q in shares]
        assert repr([db.one("SELECT tquantile(x, ?) FROM t", q) for q in shares[:5]]) == repr(
            found[:5])


def test_float32_shares_mean_what_they_print_as(db):
    shares = np.arange(1001) / 1000
    found = over(db, "tquantile(x, ?)", range(1, 1001), encode(shares.astype("float32")))
    assert json.loads(found) == [1, *range(1, 1001)]


def test_shares_in_each_form(db):
    assert db.rows("SELECT tquantile(?1, '0.5'), tquantile(?1, tensor('[1]')), tquantile(?1, '[]'),"
                   " tquantile(NULL, '[1]'), json_array(tquantile(?1, '[0]'), tquantile(?1, 0))",
                   "[3,1,2]") == [(2, "[3]", "[]", None, "[[1],1]")]
    for share, message in [(99, "from 0 to 1, not 99"), (-0.1, "not -0.1"), (None, "not NULL"),
                           ("[0.5,null]", "not NULL"), ("[[1]]", "array of numbers"),
                           ("p99", "q: expected a number")]:
        assert message in db.error("SELECT tquantile(NULL, ?)", share)
    assert "q must not change" in db.error("SELECT tquantile(1, column1) FROM (VALUES (0), (1))")


@pytest.mark.parametrize("make", [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.random(n).astype("float32"),
    lambda rng, n: rng.integers(LEAST, MOST, n),
    lambda rng, n: rng.integers(0, 300, n).astype("int32"),
    lambda rng, n: rng.random(n) < 0.3,
    lambda rng, n: np.full(n, 7),
    lambda rng, n: np.arange(n)[::-1] << 32,
    lambda rng, n: np.minimum(np.arange(n), n - np.arange(n)),
    lambda rng, n: rng.integers(0, MOST, n) >> rng.integers(0, 63, n),
])
def test_quantiles_of_many_values(db, make):
    values = make(np.random.default_rng(1), 20_000)
    for buckets in (2, 100, 3001):
        result = over(db, "tquantiles(x, ?)", map(encode, np.split(values, 8)), buckets)
        assert json.loads(result) == boundaries(values.tolist(), buckets)


@pytest.mark.parametrize("expression, values, expected", [
    ("tquantiles(x, 2)", [], None),
    ("tquantiles(x, 2)", [None, "", "[null]"], None),
    ("tquantiles(x, 1)", [5], "[]"),
    ("tquantiles(x, '4')", [0, 0, " 0", 0, 1], "[0,0,0]"),
    ("tquantiles(x, 2)", ["[1,null,2,3]"], "[2.0]"),
    ("tquantiles(x, 2)", [1, "[]", 2], "[2]"),
    ("tquantiles(x, 2)", ['{"shape":[99],"indices":[[4]],"values":[5]}'], "[5]"),
    ("thistogram(x, '[1]')", [], None),
    ("thistogram(x, '[1]')", [None], "[0,0]"),
    ("thistogram(x, '[]')", [1, 2], "[2]"),
    ("thistogram(x, '[1,1,5]')", ["[10,10,10,null,1,0]"], "[1,0,1,3]"),
    ("thistogram(x, tensor('[0.5,2]'))", [0, 1, "2"], "[1,1,1]"),
    ("thistogram(x, '[1]')", ['{"shape":[99],"indices":[[4]],"values":[5]}'], "[0,1]"),
    ("tcovariance(x)", [], None),
    ("tcovariance(x)", [None, "[1,null]"], None),
    ("tensor_shape(tcovariance(x))", ["[]"], "[0,0]"),
    ("tensor_json(tcovariance(x))", ["[1,2]"], "[[0.0,0.0],[0.0,0.0]]"),
    ("tensor_json(tcovariance(x))", ["[1,9e999]", "[3,1]"], "[[1.0,null],[null,null]]"),
    ("tensor_json(tcovariance(x))", [f"[{MOST}]", f"[{MOST - 2}]"], "[[1.0]]"),
])
def test_edges(db, expression, values, expected):
    assert over(db, expression, values) == expected


def test_histogram_compares_exactly(db):
    @settings(max_examples=60)
    @given(st.lists(NUMBERS, min_size=1), st.lists(NUMBERS).map(sorted))
    def check(values, edges):
        bins = [bisect.bisect_right(edges, value) for value in values + edges]
        text = json.dumps(edges).replace("Infinity", "9e999")
        result = over(db, "thistogram(x, ?)", values + edges, text)
        assert json.loads(result) == np.bincount(bins, minlength=len(edges) + 1).tolist()

    check()


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_histogram_of_tensors(db, dtype):
    values = np.random.default_rng(2).integers(-9, 9, (3, 400)).astype(dtype)
    edges = [-4, 0, 0.5, 1, 7]
    result = over(db, "thistogram(x, ?)", map(encode, values), json.dumps(edges))
    assert json.loads(result) == np.bincount(np.digitize(values.ravel(), edges), None, 6).tolist()


def test_covariance_matches_numpy(db):
    @settings(max_examples=60)
    @given(st.sampled_from(NUMERIC_DTYPES), st.integers(1, 30), st.integers(1, 13), st.integers(0))
    def check(dtype, count, width, seed):
        rows = np.trunc(np.random.default_rng(seed).normal(0, 3, (count, width))).astype(dtype)
        skipped = encode([1.0] * (width - 1) + [math.nan])
        result = Decoded(over(db, "tcovariance(x)", [skipped, *map(encode, rows), None]))
        assert (result.dtype, result.shape) == ("float64", (width, width))
        assert (result.dense() == result.dense().T).all()
        np.testing.assert_allclose(result.dense(), np.cov(rows.T, bias=True), atol=1e-12)

    check()


@pytest.mark.parametrize("other", [4, math.inf, -math.inf])
def test_covariance_with_an_infinity_in_any_order(db, other):
    for rows in itertools.permutations([[1, math.inf, 2], [3, other, 9], [8, 5.0, -1]]):
        with np.errstate(invalid="ignore"):
            expected = np.cov(np.array(rows).T, bias=True)
        result = Decoded(over(db, "tcovariance(x)", map(encode, rows)))
        np.testing.assert_allclose(result.dense(), expected)


@pytest.mark.parametrize("first", [0, 10**6])
@pytest.mark.parametrize("offset", [1e12, 2**62])
def test_covariance_is_stable(db, first, offset):
    rows = np.random.default_rng(3).integers(0, 9, (1000, 3))
    rows[0] += first
    result = Decoded(over(db, "tcovariance(x)", map(encode, rows + offset)))
    np.testing.assert_allclose(result.dense(), np.cov(rows.T, bias=True), rtol=1e-11)


@pytest.mark.parametrize("expression, values, words", [
    ("tquantiles(x, 0)", [1], ["tquantiles: ", "num_buckets", "0"]),
    ("tquantiles(x, 2.5)", [1], ["num_buckets", "2.5"]),
    ("tquantiles(x, NULL)", [1], ["num_buckets", "NULL"]),
    ("tquantiles(x, 1000000000000)", [1], ["num_buckets", "1000000000000"]),
    ("tquantiles(1, x)", [2, 3], ["num_buckets"]),
    ("tquantiles(x, 2)", ['["a"]'], ["text"]),
    ("thistogram(x, '[2,1]')", [1], ["thistogram: ", "boundaries", "[2,1]", "decrease"]),
    ("thistogram(x, '[1,null]')", [1], ["boundaries", "null"]),
    ("thistogram(x, '[\"a\"]')", [1], ["boundaries"]),
    ("thistogram(x, '[[1]]')", [1], ["boundaries", "[[1]]", "flat list", "nested"]),
    ("thistogram(x, 10)", [1], ["boundaries", "10"]),
    ("thistogram(x, NULL)", [1], ["boundaries", "NULL"]),
    ("thistogram(1, x)", ["[1]", "[2]"], ["boundaries"]),
    ("tcovariance(x)", ["[1,2]", "[1]"], ["tcovariance: expected shape [2], not [1]"]),
    ("tcovariance(x)", [1], ["vector", "[]"]),
    ("tcovariance(x)", [encode([1], np.array([True]))], ["tensor_dense"]),
    ("tcovariance(x)", [encode([1], axes=["a"]), encode([1], axes=["b"])], ["'a'", "'b'"]),
])
def test_errors(db, expression, values, words):
    db.fill("t(x)", [(value,) for value in values])
    message = db.error(f"SELECT {expression} FROM t")
    assert all(word in message for word in words), message


def test_a_covariance_too_large_is_refused_at_once(db):
    assert "too big" in db.error("SELECT tcovariance(?)", encode(np.zeros(100_000, bool)))


@pytest.mark.parametrize("call", ["tquantiles(?, 2)", "tsum(?, 0)", "tcovariance(?)"])
def test_the_memory_limit_holds(db, call):
    db.call("tensor_memory_limit", 65536)
    assert "tensor_memory_limit" in db.error(f"SELECT {call}", encode(np.ones(10_000)))
