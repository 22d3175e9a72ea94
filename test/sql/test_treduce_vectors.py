"""treduce of vectors, against the analyzers under GROUP BY and against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Decoded, encode, to_array

ALL_OPS = "op='count,sum,mean,min,max'"
ANALYZED = """SELECT k, count(v), tsum(v, 0), tmean(v, 0), tmin(v, 0), tmax(v, 0) FROM t
              WHERE v NOTNULL GROUP BY k ORDER BY k"""


def reduce(db, options=ALL_OPS):
    db.execute("DROP TABLE IF EXISTS r")
    db.execute(f"CREATE VIRTUAL TABLE temp.r USING treduce(t, dims=k, value=v, axes=[], {options})")
    return db.rows("SELECT * FROM r")


def vectors(dtype, elements):
    return st.lists(elements, min_size=3, max_size=3).map(lambda x: encode(np.array(x, dtype)))


# Sums of these are exact, so the two ways of summing give the same bytes.
QUARTERS = st.integers(-40, 40).map(lambda n: n / 4)
ODD = QUARTERS | st.sampled_from([np.nan, np.nan, np.inf, -np.inf])
SINGLES = vectors("float32", QUARTERS)
KINDS = [
    SINGLES,
    SINGLES | vectors("float32", ODD),
    vectors("float64", ODD),
    vectors("int32", st.integers(-(2**31), 2**31 - 1)),
    vectors("int64", st.integers(-9, 9)),
    vectors("bool", st.booleans()),
    st.sampled_from(["[1,2,3]", " {0.5,2,3}", "[null,null,null]", None]),
]


@given(st.lists(st.sampled_from(KINDS), min_size=1, max_size=3).flatmap(
    lambda kinds: st.lists(st.tuples(st.sampled_from([None, 1, "a"]), st.one_of(kinds)))))
def test_vectors_are_reduced_as_the_analyzers_do(db, rows):
    db.fill("t(k, v)", rows)
    assert reduce(db) == db.rows(ANALYZED)


@pytest.mark.parametrize("op", ["sum", "min", "max", "'min,max'", "'mean,max'", "count"])
def test_each_op_alone_keeps_the_labels(db, op):
    rows = [[1, 5], [3, -2], [np.nan, 9], [0, 0]]
    db.fill("t(k, v)", [(0, encode(np.float32(row), axes=[{"side": ["l", "r"]}])) for row in rows])
    names = op.strip("'").split(",")
    calls = ["count(v)" if name == "count" else f"t{name}(v, 0)" for name in names]
    assert reduce(db, f"op={op}") == db.rows(f"SELECT k, {', '.join(calls)} FROM t")


@pytest.mark.parametrize("limit", [None, 200_000])
@pytest.mark.parametrize("raw", ["float32", "float16", "float64", "int8"])
def test_raw_vectors_against_numpy(db, raw, limit):
    random = np.random.default_rng(1)
    labels, matrix = random.integers(0, 150, 900), random.normal(0, 20, (900, 37)).astype(raw)
    db.fill("t(k, v)", [(int(k), row.tobytes()) for k, row in zip(labels, matrix)] + [(0, "")])
    db.call("tensor_memory_limit", limit)
    results = reduce(db, f"{ALL_OPS}, raw={raw}")
    assert [row[0] for row in results] == sorted(set(labels))
    for label, count, *tensors in results:
        group = matrix[labels == label].astype("float64")
        assert count == len(group)
        for tensor, op in zip(tensors, [np.sum, np.mean, np.min, np.max]):
            got = to_array(tensor)
            np.testing.assert_allclose(got, op(group, axis=0).astype(got.dtype), 1e-13, 1e-13)
    assert Decoded(results[0][2]).dtype == {"float16": "float32", "int8": "int64"}.get(raw, raw)


@pytest.mark.parametrize(
    "values, expected",
    [
        ([np.float32([2**24]), np.float32([1]), np.float32([-(2**24)])], 1),
        ([[1e100], [1.0], [-1e100]], 1),
        ([[1e308], [1e308], [-1e308]], 1e308),
        ([[2**63 - 1], [2**63 - 1], [-(2**63)]], 2**63 - 2),
    ],
)
def test_sums_lose_nothing_on_the_way(db, values, expected):
    db.fill("t(k, v)", [(0, encode(value)) for value in values])
    assert to_array(reduce(db, "op=sum")[0][1]).tolist() == [expected]


def test_opposite_infinities_and_empty_vectors(db):
    for rows in [[np.inf, np.inf], [-np.inf, 1]], [[], []]:
        db.fill("t(k, v)", [(0, encode(np.float32(row))) for row in rows])
        assert reduce(db) == db.rows(ANALYZED)


def test_a_shape_reads_the_coordinates_of_vectors(db):
    db.fill("t(k, v)", [(" 1", encode([1, 2])), (None, None), (1, encode([3, 4]))])
    assert reduce(db, "shape=[2]") == [(1, encode([4, 6]))]


def test_groups_hold_to_the_memory_limit(db):
    db.fill("t(k, v)", [(k, bytes(4000)) for k in range(100)])
    db.execute("PRAGMA temp_store = MEMORY")
    db.call("tensor_memory_limit", 4_000_000)
    assert len(reduce(db, "raw=float32")) == 100
    db.call("tensor_memory_limit", 1_000_000)
    assert "tensor_memory_limit" in db.error("SELECT * FROM r")
    db.execute("PRAGMA temp_store = FILE")
    db.fill("t(k, v)", [(0, bytes(40_000))])
    db.execute("CREATE VIRTUAL TABLE long USING treduce(t, dims=k, value=v, raw=float32)")
    assert "tensor_memory_limit" in db.error("SELECT * FROM long")


@pytest.mark.parametrize(
    "values, options, message",
    [
        (["[1,2]", "[1]"], "", "row 2, column 'v': expected shape [2], not [1]"),
        ([encode([1, 2]), encode([1])], "", "row 2, column 'v': expected shape [2], not [1]"),
        ([None, "[1,2]", 3], "", "row 3, column 'v': expected a vector, not 3"),
        ([3, "[1,2]"], "", "row 2, column 'v': expected a number, not '[1,2]'"),
        ([3], ", raw=float32", "expected a vector, not 3"),
        (["[[1]]"], "", "expected a vector, not shape [1,1]"),
        (['["a"]'], "", "text"),
        ([encode([1, 0], stored=np.array([True, False]))], "", "tensor_dense"),
        ([None, bytes(8)], "", "row 2, column 'v': expected a number or a vector"),
        ([bytes(8), bytes(7)], ", raw=float32", "row 2, column 'v': expected a multiple of 4"),
        ([encode([1], axes=[{"a": [label]}]) for label in "xy"], "", "row 2"),
        (["[9223372036854775807]", "[1]"], ", axes=[]", "'k' = 0: integer overflow"),
    ],
)
def test_errors(db, values, options, message):
    db.fill("t(k, v)", [(0, value) for value in values])
    db.execute(f"CREATE VIRTUAL TABLE r USING treduce(t, dims=k, value=v{options})")
    assert message in db.error("SELECT * FROM r")
