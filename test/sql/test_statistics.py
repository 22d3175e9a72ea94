"""tsum, tmin, tmax, tmean, tvar and tsize, against exact fractions, NumPy and plain SQL."""

import json
import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import NUMERIC_DTYPES, Decoded, encode

INF = math.inf
LEAST, MOST = -(2**63), 2**63 - 1
STATISTICS = ["tsum", "tmin", "tmax", "tmean", "tvar", "tsize"]
INTEGERS = st.integers(LEAST, MOST) | st.integers(-9, 9)
REALS = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-9, 9)


def over(db, expression, values):
    db.fill("t(x)", [(value,) for value in values])
    return db.one(f"SELECT {expression} FROM t")


def typed(value):
    return type(value), value


def rounded(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return INF if fraction > 0 else -INF


def exact(name, values):
    """A statistic of finite Python numbers, rounded once."""
    if name == "tsize" or not values:
        return len(values) if name == "tsize" else None
    fractions = [Fraction(value) for value in values]
    mean = sum(fractions) / len(values)
    if name in ("tmean", "tvar"):
        spread = sum((x - mean) ** 2 for x in fractions) / len(values)
        return rounded(mean if name == "tmean" else spread)
    result = {"tsum": sum, "tmin": min, "tmax": max}[name](fractions)
    return int(result) if all(isinstance(x, int) for x in values) else rounded(result)


def random_array(rng, dtype, shape, nans=0.0):
    if dtype.startswith("float"):
        values = rng.normal(3, 10, shape)
        return np.where(rng.random(shape) < nans, np.nan, values).astype(dtype)
    return np.asarray(rng.integers(0, 2 if dtype == "bool" else 1000, shape)).astype(dtype)


def test_numbers_are_rounded_once(db):
    @settings(max_examples=60)
    @given(st.lists(REALS) | st.lists(INTEGERS) | st.lists(REALS | INTEGERS))
    def check(values):
        db.fill("t(x)", [(value,) for value in values])
        for name in STATISTICS:
            expected = exact(name, values)
            if isinstance(expected, int) and not LEAST <= expected <= MOST:
                assert "tsum: integer overflow" in db.error("SELECT tsum(x) FROM t")
            else:
                assert typed(db.one(f"SELECT {name}(x) FROM t")) == typed(expected)
                assert typed(db.one(f"SELECT {name}(x, 0) FROM t")) == typed(expected)

    check()


@pytest.mark.parametrize("expression, values, expected", [
    ("tsum(x)", [1e100, 1, -1e100], 1.0),
    ("tsum(x)", [1e308, 1e308, -1e308], 1e308),
    ("tsum(x)", [1e308, 1e308], INF),
    ("tsum(x)", [1.0, 2.0**-53], 1.0),
    ("tsum(x)", [1.0, 2.0**-53, 5e-324], 1 + 2.0**-52),
    ("tsum(x)", [5e-324, 5e-324], 1e-323),
    ("tsum(x)", [MOST, 1, -1], MOST),
    ("tsum(x)", [LEAST], LEAST),
    ("tsum(x)", [MOST, LEAST, 0.5], -0.5),
    ("tsum(x)", [-INF, 1], -INF),
    ("tsum(x)", [INF, -INF], None),
    ("tsum(x)", [" 39", "", None, "+3 ", "NaN"], 42),
    ("tsum(x)", ["[1,2]", "[]", "[null]", "[[3],[4]]", 5], 15),
    ("tmean(x)", [1.7e308] * 3, 1.7e308),
    ("tmean(x)", [5e-324, 0], 0.0),
    ("tmean(x)", [5e-324, 5e-324, 0], 5e-324),
    ("tmean(x)", [INF, 1], INF),
    ("tvar(x)", [1e9 + 1, 1e9 + 2, 1e9 + 3], 2 / 3),
    ("tvar(x)", [MOST, MOST - 1, MOST - 2], 2 / 3),
    ("tvar(x)", [1e308, -1e308], INF),
    ("tvar(x)", [INF, 1], None),
    ("tmin(x)", [5, LEAST], LEAST),
    ("tmin(x)", [MOST], MOST),
    ("tmin(x)", [1, 2.5], 1.0),
    ("tmin(x)", [INF], INF),
    ("tmax(x)", [" 653", " 3770", ""], 3770),
    ("tmax(x)", ["[true,false]"], 1),
    ("tsize(x)", [None, "", "[null,1]", INF], 2),
    ("tsize(x, 0)", ["[null,null]"], 0),
    ("tsum(x, 0)", ["[null,null]", None], None),
    ("tsum(x, 0)", ["[]"], None),
    ("tsum(x, NULL)", ["[1,2]"], 3),
])
def test_edges(db, expression, values, expected):
    assert typed(over(db, expression, values)) == typed(expected)


@pytest.mark.parametrize("values", [[0.0, -0.0], [-0.0, 0.0]])
def test_the_order_of_zeros_plays_no_part(db, values):
    assert [math.copysign(1, over(db, f"{f}(x)", values)) for f in ("tmin", "tmax")] == [-1, 1]


@pytest.mark.parametrize("dtype", NUMERIC_DTYPES)
def test_all_elements_together(db, dtype):
    rng = np.random.default_rng(1)
    for nans, scale in [(0, 1), (0.2, 1), (0, 1e30)]:
        arrays = [random_array(rng, dtype, shape, nans) for shape in [(3,), (9, 31), (0, 2), (70,)]]
        if dtype.startswith("float"):
            arrays[3][::4] *= np.array([scale, -scale, 1 / scale] * 6, dtype)
        stored = rng.random(70) < 0.7
        elements = np.concatenate([a.ravel() for a in arrays] + [arrays[3][stored]]).tolist()
        values = [x + 0 for x in elements if x == x]
        rows = [encode(a) for a in arrays] + [encode(arrays[3], stored), None]
        for name in STATISTICS:
            assert typed(over(db, f"{name}(x)", rows)) == typed(exact(name, values))


def test_an_infinity_within_a_long_row(db):
    row = encode(np.array([1] * 40 + [-INF], "float32"))
    assert [over(db, f"{f}(x)", [row]) for f in STATISTICS] == [-INF, -INF, 1, -INF, None, 41]


NUMPY = {
    "tsum": np.nansum, "tmin": np.nanmin, "tmax": np.nanmax, "tmean": np.nanmean, "tvar": np.nanvar,
    "tsize": lambda values, axis: np.sum(~np.isnan(values), axis),
}


def result_dtype(name, dtypes):
    promoted = np.result_type(*dtypes)
    if name == "tsize" or (name == "tsum" and promoted.kind != "f"):
        return "int64"
    return promoted.name if promoted.kind == "f" or name in ("tmin", "tmax") else "float64"


def test_positions_match_numpy(db):
    @settings(max_examples=60)
    @given(
        dtypes=st.lists(st.sampled_from(NUMERIC_DTYPES), min_size=1, max_size=2),
        shape=st.sampled_from([(1,), (7,), (300,), (2, 3), (5, 4, 9)]),
        nans=st.sampled_from([0, 0.002, 0.5]), sparse=st.booleans(), seed=st.integers(0, 999),
    )
    def check(dtypes, shape, nans, sparse, seed):
        rng = np.random.default_rng(seed)
        arrays = [random_array(rng, d, shape, nans) for d in dtypes for _ in range(seed % 4 + 1)]
        masks = [rng.random(shape) < 0.5 if sparse else None for _ in arrays]
        db.fill("t(x)", [(encode(a, m),) for a, m in zip(arrays, masks)] + [(None,)])
        stack = np.array(arrays, "float64")
        if sparse:
            stack[~np.array(masks)] = np.nan
        present = ~np.isnan(stack).all(0)
        for name in STATISTICS:
            blob = db.one(f"SELECT {name}(x, 0) FROM t")
            if not present.any():
                assert blob == (0 if name == "tsize" else None)
                continue
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                expected = NUMPY[name](stack, 0)
            result = Decoded(blob)
            assert (result.dtype, result.sparse) == (result_dtype(name, dtypes), sparse)
            assert blob == encode(result.dense(), present if sparse else None)
            np.testing.assert_allclose(
                result.values, expected[present] if sparse else expected.ravel(),
                rtol=2e-7 if result.dtype == "float32" else 1e-12, atol=1e-12)

    check()


@pytest.mark.parametrize("name, rows, expected", [
    ("tsum", [[MOST, LEAST], [1, -1], [-1, 1]], [MOST, LEAST]),
    ("tsum", [[1e100], [1.0], [-1e100]], [1.0]),
    ("tsum", [[MOST], [0.5], [-MOST]], [0.5]),
    ("tsum", [[INF, INF, None], [1, -INF, None]], [INF, None, 0.0]),
    ("tmean", [[MOST], [MOST]], [2.0**63]),
    ("tmin", [[MOST, LEAST], [MOST - 1, LEAST + 1]], [MOST - 1, LEAST]),
    ("tmax", [[MOST, LEAST], [MOST - 1, LEAST]], [MOST, LEAST]),
    ("tmax", [[-3, -1], [-2.5, -INF], [-7, -7]], [-2.5, -1.0]),
    ("tvar", [[MOST, LEAST], [MOST - 2, LEAST + 2]], [1.0, 1.0]),
    ("tvar", [[1e308, INF, 1, 1e308], [-1e308, 1, INF, 1e308]], [INF, None, None, 0.0]),
])
def test_edges_per_position(db, name, rows, expected):
    texts = [json.dumps(row).replace("Infinity", "9e999") for row in rows]
    result = json.loads(over(db, f"tensor_json({name}(x, 0))", texts))
    assert list(map(typed, result)) == list(map(typed, expected))


@pytest.mark.parametrize("first", [1e9, 0.0, 1e15])
def test_variance_per_position_is_stable(db, first):
    values = [first] + (1e9 + np.random.default_rng(2).random(2000)).tolist()
    result = Decoded(over(db, "tvar(x, 0)", [encode([value]) for value in values]))
    assert result.values[0] == pytest.approx(exact("tvar", values), rel=1e-13)


def test_a_sparse_shape_costs_nothing(db):
    def row(indices, values):
        return json.dumps({"shape": [MOST, MOST], "indices": indices, "values": values})

    rows = [row([[300, 1], [MOST - 1, 0]], [1, 2]), row([[2, MOST - 1], [300, 1]], [-3, 4])]
    result = Decoded(over(db, "tmax(x, 0)", rows))
    assert result.indices.tolist() == [[2, MOST - 1], [300, 1], [MOST - 1, 0]]
    assert result.values.tolist() == [-3, 4, 2]


@pytest.mark.parametrize("name", STATISTICS)
@pytest.mark.parametrize("stored", [None, np.eye(2, dtype=bool)])
def test_axes_are_kept(db, name, stored):
    axes = ["user", {"month": ["jan", 2]}]
    rows = [encode(np.full((2, 2), fill), stored, axes) for fill in (1, 2.5)]
    assert Decoded(over(db, f"{name}(x, 0)", rows)).axes == axes


def labeled(axis):
    return encode([1, 2], axes=[axis])


@pytest.mark.parametrize("expression, values, words", [
    ("tsum(x, 0)", ["[1,2,3]", "[1,2]"], ["tsum: expected shape [3], not [2]"]),
    ("tvar(x, 0)", [1, "[1]"], ["tvar: expected shape [], not [1]"]),
    ("tmin(x, 0)", ["[1]", encode([1], np.array([True]))], ["dense", "sparse"]),
    ("tsum(x, 0)", [labeled("a"), labeled("b")], ["'a'", "'b'"]),
    ("tsum(x, 0)", [labeled("a"), "[1,2]"], ["'a'", "unnamed"]),
    ("tsum(x, 0)", ["[1,2]", labeled("a")], ["'a'", "unnamed"]),
    ("tsum(x, 0)", [labeled({"a": ["p", "q"]}), labeled({"a": ["q", "p"]})], ["'p'", "'q'"]),
    ("tsum(x, 0)", [f"[{MOST}]", "[1]"], ["overflow"]),
    ("tsum(x)", [LEAST, -1], ["overflow"]),
    ("tsum(x)", [1, "12abc"], ["tsum: ", "12abc"]),
    ("tsize(x)", ['["a"]'], ["tsize: ", "text"]),
    ("tmax(x)", [b"\0\0\x80?"], ["tensor_from_raw"]),
    ("tsum(x, 2)", [1], ["reduce_instance_dims", "2"]),
    ("tsum(1, x)", [0, 1], ["reduce_instance_dims"]),
    ("tmean(1, 1, x)", [-2], ["weight", "-2"]),
    ("tmean(NULL, 1, x)", [-1], ["weight", "-1"]),
    ("tmean('', 0, x)", [INF], ["weight", "inf"]),
    ("tmean(1, 1, x)", [INF], ["weight", "inf"]),
    ("tmean(1, 1, x)", ["heavy"], ["weight", "heavy"]),
    ("tmean('[0]', 0, x)", [1e308, 1e308], ["overflow", "weights"]),
])
def test_errors(db, expression, values, words):
    db.fill("t(x)", [(value,) for value in values])
    message = db.error(f"SELECT {expression} FROM t")
    assert all(word in message for word in words), message


def test_weighted_mean_of_numbers(db):
    weights = st.none() | st.integers(0, MOST) | st.floats(0, allow_infinity=False)

    @settings(max_examples=60)
    @given(st.lists(st.tuples(st.none() | REALS | INTEGERS, weights)))
    def check(rows):
        db.fill("t(x, w)", rows)
        pairs = [(Fraction(x), Fraction(w)) for x, w in rows if x is not None and w]
        result = db.one("SELECT tmean(x, 1, w) FROM t")
        if pairs:
            expected = float(sum(x * w for x, w in pairs) / sum(w for _, w in pairs))
            assert abs(result - expected) <= math.ulp(expected)
        else:
            assert result is None

    check()


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize("sparse", [False, True])
def test_weighted_mean_of_tensors(db, dtype, sparse):
    rng = np.random.default_rng(3)
    weights = [1, 1, 0.25, None, 0, 7, 1, "2"]
    stack = random_array(rng, dtype, (len(weights), 40), nans=0.02)
    stored = rng.random(stack.shape) < (0.9 if sparse else 1)
    db.fill("t(x, w)", [(encode(row, mask if sparse else None), w)
                        for row, mask, w in zip(stack, stored, weights)])
    counted = (stored & ~np.isnan(stack)) * np.array([float(w or 0) for w in weights])[:, None]
    values = np.nan_to_num(stack.astype("float64"))
    together, apart = db.rows("SELECT tmean(x, 1, w), tmean(x, 0, w) FROM t")[0]
    assert together == pytest.approx(np.average(values, weights=counted), rel=1e-13)
    np.testing.assert_allclose(Decoded(apart).dense(), np.average(values, 0, counted), rtol=2e-7)


def test_a_heavy_nan_takes_no_weight_from_its_position(db):
    db.fill("t(x, w)", [("[null,1]", 1e30), ("[5,9e999]", 0), ("[3,1]", 1)])
    assert db.one("SELECT tensor_json(tmean(x, 0, w)) FROM t") == "[3.0,1.0]"


def test_groups_match_plain_sql(db):
    rng = np.random.default_rng(4)
    db.fill("t(g, x)", rng.integers(-200, 200, (1000, 2)).tolist())
    query = "SELECT {}(x), {}(x), {}(x), {}(x), {}(x) FROM t GROUP BY g"
    assert db.rows(query.format("tsum", "tmin", "tmax", "tmean", "tsize")) == db.rows(
        query.format("sum", "min", "max", "avg", "count"))


@pytest.mark.parametrize("frame", [
    "ROWS 2 PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING", "ROWS UNBOUNDED PRECEDING",
    "ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING", "RANGE BETWEEN 2 PRECEDING AND 1 PRECEDING",
    "GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "ROWS 3 PRECEDING EXCLUDE TIES",
])
def test_a_frame_gives_what_a_fresh_sum_would(db, frame):
    rng = np.random.default_rng(5)
    values = [None, "", 1, -7, "3", 2**55, 0.1, 1e300, -1e300, 5e-324, INF, -INF, "[1,2]", "[null]"]
    values += [encode(random_array(rng, dtype, 50, 0.1)) for dtype in NUMERIC_DTYPES]
    weights = [None, 0, 1, 3, 0.1, 1e300]
    db.fill("t(k, x, w)", [(int(rng.integers(60)), values[rng.integers(len(values))],
                            weights[rng.integers(len(weights))]) for _ in range(120)])
    calls = ["tsum(x)", "tmean(x)", "tmean(x, 1, w)", "tsize(x)", "tvar(x)"]
    for members, *sliding in db.rows(
        f"SELECT group_concat(rowid) OVER f, {', '.join(call + ' OVER f' for call in calls)} "
        f"FROM t WINDOW f AS (ORDER BY k {frame})"
    ):
        (fresh,) = db.rows(f"SELECT {', '.join(calls)} FROM t WHERE rowid IN ({members or ''})")
        assert list(map(typed, sliding)) == list(map(typed, fresh))


@pytest.mark.parametrize("frame", [
    "ROWS 2 PRECEDING", "ROWS UNBOUNDED PRECEDING", "ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING"])
@pytest.mark.parametrize("sparse", [False, True])
def test_a_frame_of_positions_gives_what_a_fresh_sum_would(db, frame, sparse):
    rng = np.random.default_rng(6)
    extremes = np.array([0.1, 1e300, -1e300, 5e-324, 1e-200, INF, -INF, np.nan, 3, 0, 1e17])

    def row():
        dtype = str(rng.choice([*NUMERIC_DTYPES, "float32", "extreme", "wide", "missing"]))
        if dtype == "missing":
            return None
        array = (rng.choice(extremes, 300) if dtype == "extreme"
                 else rng.integers(-2**55, 2**55, 300) if dtype == "wide"
                 else random_array(rng, dtype, 300, rng.choice([0, 0.2])))
        return encode(array, rng.random(300) < 0.05 if sparse else None)

    weights = [None, 0, 1, 1, 3, 0.1]
    db.fill("t(x, w)", [(row(), weights[rng.integers(len(weights))]) for _ in range(80)])
    calls = ["tsum(x, 0)", "tmean(x, 0)", "tmean(x, 0, w)", "tsize(x, 0)", "tvar(x, 0)"]
    for members, *sliding in db.rows(
        f"SELECT group_concat(rowid) OVER f, {', '.join(call + ' OVER f' for call in calls)} "
        f"FROM t WINDOW f AS (ORDER BY rowid {frame})"
    ):
        (fresh,) = db.rows(f"SELECT {', '.join(calls)} FROM t WHERE rowid IN ({members or ''})")
        assert sliding == list(fresh)


@pytest.mark.parametrize("dtypes", [["float32"], ["float64"], ["int64", "float32", "float64"]])
def test_the_sums_of_positions_are_exact(db, dtypes):
    rng = np.random.default_rng(7)
    rows = []
    for dtype in dtypes * 40:
        reach = {"float32": 12, "float64": 140, "int64": 17}[dtype]
        rows.append((rng.normal(size=20) * 10.0 ** rng.integers(-reach, reach, 20)).astype(dtype))
    db.fill("t(x)", [(encode(row),) for row in rows])
    sums, variances = map(Decoded, db.rows("SELECT tsum(x, 0), tvar(x, 0) FROM t")[0])
    for position, values in enumerate(zip(*(row.tolist() for row in rows))):
        assert sums.values[position] == np.array(exact("tsum", values), sums.dtype)
        assert variances.values[position] == pytest.approx(
            exact("tvar", values), rel=np.finfo(sums.dtype).eps, abs=0)


def test_a_moving_frame_of_sparse_rows_forgets_old_positions(db):
    db.execute("SELECT tensor_memory_limit(200000)")
    db.fill("t(x)", [(json.dumps({"shape": [10**9], "indices": [[i]], "values": [i]}),)
                     for i in range(20000)])
    sums = db.rows("SELECT tensor_sum(tsum(x, 0) OVER (ROWS 1 PRECEDING)) FROM t")
    assert sums == [(max(2 * i - 1, 0),) for i in range(20000)]
