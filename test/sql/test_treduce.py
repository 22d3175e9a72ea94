import json
import math
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import KEYS, reported, typed

SQL_OPS = {"sum": "sum", "mean": "avg", "min": "min", "max": "max", "count": "count"}
NAMES = ["a", "b", "c"]
COORDINATES = st.none() | KEYS
SMALL_VALUES = st.none() | st.integers(-9, 9)


@given(
    st.lists(st.tuples(COORDINATES, COORDINATES, st.integers(0, 2), SMALL_VALUES), max_size=90),
    st.sets(st.integers(0, 2)),
    st.booleans(),
    st.sampled_from(list(SQL_OPS)),
)
def test_both_forms_are_group_by(db, rows, axes, keep_dims, op):
    db.fill("t(a, b, c, v)", rows)
    groups = [name for axis, name in enumerate(NAMES) if axis not in axes]
    shown = [name if name in groups else "0" for name in NAMES if keep_dims or name in groups]
    by = ", ".join(["NULL", *groups])
    expected = db.rows(
        f"SELECT {', '.join([*shown, SQL_OPS[op] + '(v)'])} FROM t WHERE v NOTNULL"
        f" GROUP BY {by} ORDER BY {by}"
    )
    expected = typed([(*map(reported, row[:-1]), row[-1]) for row in expected])
    columns = ", ".join([*(f"i{axis}" for axis in range(len(shown))), "value"])
    axes = json.dumps(sorted(axes))
    for source in ["t", "SELECT * FROM t;"]:
        called = db.rows(f"SELECT {columns} FROM treduce(?, ?, ?, ?)", source, axes, keep_dims, op)
        assert typed(called) == expected
    db.execute("DROP TABLE IF EXISTS r")
    db.execute(
        "CREATE VIRTUAL TABLE r USING"
        f" treduce(t, dims='a,b,c', value=v, axes={axes}, keep_dims={keep_dims}, op={op})"
    )
    assert typed(db.rows("SELECT * FROM r")) == expected


# Of row n of 12,000. Coordinates that fill a box go to a grid, which grows or is given up.
PATTERNS = {
    "boxed": lambda n, draw: draw(-20, 20),
    "rising": lambda n, draw: n // 3,
    "falling": lambda n, draw: 10**12 - n // 3,
    "spreading": lambda n, draw: draw(-n // 50, n // 50),
    "thinning": lambda n, draw: n if n < 5000 else n * n,
    "whole reals": lambda n, draw: draw(0, 9) * draw(0, 1) * 1.0 or 1,
    "at the top": lambda n, draw: 2**63 - 1 - draw(0, 9),
    "at the bottom": lambda n, draw: -(2**63) + draw(0, 9),
    **{
        f"stray {stray!r}": lambda n, draw, stray=stray: stray if n in (2500, 7000) else draw(0, 99)
        for stray in [None, "7", b"", 0.5, 1e300, 2**63 - 1, -(2**63), 10**6]
    },
}


@pytest.mark.parametrize("limit", [None, 60_000])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_many_rows_of_integer_coordinates(db, pattern, limit):
    draw = random.Random(pattern).randint
    rows = [(PATTERNS[pattern](n, draw), draw(0, 2), draw(-1, 1)) for n in range(12000)]
    db.fill("t(a, b, v)", rows)
    db.call("tensor_memory_limit", limit)
    for op, axes, by in [
        *((op, "[]", "a, b") for op in SQL_OPS), ("sum", "b", "a"), ("min", "a", "b")
    ]:
        expected = db.rows(f"SELECT {by}, {SQL_OPS[op]}(v) FROM t GROUP BY {by} ORDER BY {by}")
        expected = [(*map(reported, row[:-1]), row[-1]) for row in expected]
        columns = "i0, i1" if "," in by else "i0"
        query = f"SELECT {columns}, value FROM treduce('t', '{axes}', 0, '{op}')"
        assert typed(db.rows(query)) == typed(expected)
        again = f"SELECT r.* FROM (VALUES (1), (2)) CROSS JOIN ({query}) AS r"
        assert db.rows(again) == 2 * expected


def test_a_grid_needs_no_higher_limit_than_the_key_table(db):
    db.fill("t(k, v)", [(k, 1) for k in range(50000)])
    db.execute("PRAGMA temp_store = MEMORY")
    for limit in range(3_500_000, 5_000_000, 125_000):
        db.call("tensor_memory_limit", limit)
        assert db.one("SELECT count(*) FROM treduce('t', '[]')") == 50000


@given(st.lists(st.floats(-1e15, 1e15) | st.integers(-(2**62), 2**62), max_size=40))
def test_a_float_sum_is_compensated(db, values):
    values.append(0.1)
    db.fill("t(v)", [(value,) for value in values])
    exact = sum(map(Fraction, values))
    slack = Fraction(math.ulp(exact)) + sum(abs(Fraction(value)) for value in values) / 2**95
    assert abs(Fraction(db.one("SELECT value FROM treduce('t')")) - exact) <= slack


@pytest.mark.parametrize(
    "op, values, expected",
    [
        ("sum", [2**63 - 1, 2**63 - 1, -(2**63)], 2**63 - 2),
        ("sum", [1e308, 1e308, -1e308], 1e308),
        ("sum", [math.inf, 1.0], math.inf),
        ("sum", [math.inf, -math.inf], None),
        ("sum", [" 2", "", "nan", "3"], 5),
        ("mean", [1e308, 1e308], 1e308),
        ("mean", [2**63 - 1, 2**63 - 1], 2.0**63),
        ("max", [-3], -3),
        ("max", [3, 2.5], 3.0),
        ("min", [2**53 + 1, 2**53 + 2], 2**53 + 1),
        ("min", ["10", "9"], 9),
    ],
)
def test_edge_values(db, op, values, expected):
    db.fill("t(v)", [(value,) for value in values])
    result = db.rows("SELECT value FROM treduce('t', NULL, NULL, ?)", op)
    assert typed(result) == typed([(expected,)])


def test_json_columns_and_hidden_columns(db):
    db.fill("t(User, item, v)", [("o'\"k", 1.5, 1), ("", None, None)])
    assert db.rows("SELECT *, i1, i2, reduced_shape, arg_axes FROM treduce('t', '[]')") == [
        ('["o\'\\"k",1.5]', 1, 1.5, None, None, "[]")
    ]
    assert db.one("SELECT json_array(coords) FROM treduce('t', 'user')") == "[[1.5]]"


def test_a_shape_makes_imported_text_into_integers(db):
    db.fill("t(i TEXT, j TEXT, v TEXT)", [(" 10", "0", "1"), ("9", "1", "2"), ("10.0", "1", "4")])
    options = "dims='i,j', value=v, axes=-1, shape=[11,2]"
    db.execute(f"CREATE VIRTUAL TABLE r USING treduce(t, {options})")
    assert db.rows("SELECT *, reduced_shape FROM r") == [(9, 2, "[11]"), (10, 5, "[11]")]
    assert db.rows("SELECT i FROM r WHERE i > 9") == [(10,)]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("'SELECT 1, 1', 0, 0, 'sum,max'", "a list of ops needs CREATE VIRTUAL TABLE"),
        ("'SELECT 1, tensor(''[1]'')'", "expected a number, not a tensor"),
        ("'SELECT 1 i, ''?'' v'", "row 1, column 'v': expected a number, not '?'"),
        ("'SELECT 5 i, 1', 0, 0, 'sum', '[5]'", "coordinate 5 is out of range for axis 'i' of"),
        ("'SELECT 0.5, 1', 0, 0, 'sum', '[5]'", "must be an integer, not 0.5"),
        ("'SELECT 1, 1', 0, 0, 'sum', '[5,5]'", "shape [5,5] has 2 axes, but a row has 1"),
        ("'SELECT 1, 1', 1", "axis 1 is out of range for rank 1"),
        ("'SELECT 1 i, 1', 'j'", "unknown axis 'j': the axes are [i]"),
        ("'SELECT 1, 1', 0, 2", "keep_dims must be 0 or 1, not 2"),
        ("'SELECT 1 i, 2 I, 1', 'i'", "two axes are named 'i'"),
        ("'SELECT x''00'''", "tensor_from_raw"),
        ("'SELECT tensor(column1) FROM (VALUES (1), (''?''))'", "such text (reading row 2)"),
        ("'VALUES (7, 9223372036854775807), (7, 1)', '[]'", "'column1' = 7: integer overflow"),
        ("'SELECT 1, 1', 0, 0, 'median'", "op must be sum, mean, min, max or count, not 'median'"),
        ("'SELECT 0,1,2,3,4,5,6,7,8,9'", "the rank is at most 8"),
        ("'VALUES (9223372036854775807), (1)'", "overflow"),
        ("'SELECT x''00'', 1', '[]'", "coords: JSON cannot hold a BLOB"),
        ("'SELECT 1, 1', 0, 0, 'sum', '[2]', 0", "too many arguments"),
    ],
)
def test_errors(db, arguments, message):
    assert message in db.error(f"SELECT * FROM treduce({arguments})")


@pytest.mark.parametrize(
    "options, message",
    [
        ("value=v", "dims and value are required"),
        ("dims=i", "the option value is required, except with op=count alone"),
        ("dims=i, op='count,max'", "the option value is required"),
        ("dims=i, op=count, raw=float32", "the option value is required"),
        ("dims=i, value=v, op='sum,max,SUM'", "op sum is repeated"),
        ("dims=i, value=v, op='sum,'", "op must be sum, mean, min, max or count, not ''"),
        ("dims=i, value=v, op=[]", "op must name an operation"),
        ("dims=i, value=v, raw=float33", "raw must be"),
        ("dims='i,I', value=v", "column 'I' is repeated"),
        ("dims='i,v', value=v", "value 'v' is also one of the dims"),
        ("dims='i,', value=v", "expected a column's name, not ''"),
        ("dims=j, value=v", "dims: no column 'j' in source 't'"),
    ],
)
def test_errors_at_creation(db, options, message):
    db.fill("t(i, v)", [])
    assert message in db.error(f"CREATE VIRTUAL TABLE r USING treduce(t, {options})")
    assert db.one("SELECT count(*) FROM sqlite_master") == 1


@pytest.mark.parametrize("source", ["t", "v", "SELECT * FROM t"])
@pytest.mark.parametrize("axes", ["0", "2", "0,2", None])
@pytest.mark.parametrize("column", NAMES)
def test_a_shape_refuses_a_null_coordinate_on_any_axis(db, source, axes, column):
    blank = (None, None, None, "")
    db.fill("t(a, b, c, x)", [(1, 2, 3, 4), blank, ("0", 2, 1, 5), (1, 2, 3, 6)])
    db.execute("CREATE VIEW v AS SELECT * FROM t")
    query = "SELECT sum(value) FROM treduce(?, ?, 0, 'sum', '[4,4,4]')"
    assert db.one(query, source, axes) == 15
    db.execute(f"UPDATE t SET {column} = NULL WHERE x = 6")
    assert f"row 4, column '{column}': a coordinate must not" in db.error(query, source, axes)


def create(db, options):
    """Gives the names of the columns."""
    db.execute("DROP TABLE IF EXISTS r")
    db.execute(f"CREATE VIRTUAL TABLE r USING treduce(t, {options})")
    return [name for name, in db.rows("SELECT name FROM pragma_table_info('r')")]


@given(
    st.lists(st.tuples(COORDINATES, SMALL_VALUES), max_size=40),
    st.lists(st.sampled_from(list(SQL_OPS)), min_size=1, unique=True),
)
def test_a_list_of_ops_is_group_by(db, rows, ops):
    db.fill("t(k, v)", rows)
    written = ", ".join(ops) if len(ops) > 1 else json.dumps(ops)
    names = create(db, f"dims=k, value=v, axes=[], op='{written}'")
    assert names == ["k", *(op if op == "count" else f"v_{op}" for op in ops)]
    calls = ", ".join(f"{SQL_OPS[op]}(v)" for op in ops)
    expected = db.rows(f"SELECT k, {calls} FROM t WHERE v NOTNULL GROUP BY k ORDER BY k")
    assert typed(db.rows("SELECT * FROM r")) == typed([(reported(k), *v) for k, *v in expected])


@pytest.mark.parametrize("limit", [None, 60_000])
@pytest.mark.parametrize("ops", ["count,max", "min,max", "sum,count", "max,mean,min,count,sum"])
def test_a_list_of_ops_in_a_grid_and_in_temporary_files(db, ops, limit):
    draw = random.Random(ops).randint
    db.fill("t(k, v)", [(draw(0, 1500), draw(-40, 40) / 4) for _ in range(6000)])
    db.call("tensor_memory_limit", limit)
    create(db, f"dims=k, value=v, axes=[], op='{ops}'")
    calls = ", ".join(f"{SQL_OPS[op]}(v)" for op in ops.split(","))
    expected = db.rows(f"SELECT k, {calls} FROM t GROUP BY k ORDER BY k")
    assert typed(db.rows("SELECT * FROM r")) == typed(expected)


def test_count_needs_no_value(db):
    db.fill("t(k, day, v)", [("a", "1", None), (None, 0, 1), ("a", 1, "x"), (None, 1, b"")])
    assert create(db, "dims='k,day', axes=day, op=count") == ["k", "count"]
    assert db.rows("SELECT * FROM r") == [(None, 2), ("a", 2)]
    create(db, "dims=day, axes=[], op=count, shape=[2]")
    assert db.rows("SELECT * FROM r") == [(0, 1), (1, 3)]
    create(db, "dims=[], op=count")
    assert db.rows("SELECT * FROM r") == [(4,)]


def test_a_dimension_cannot_have_the_name_of_a_result(db):
    db.fill("t(count)", [])
    sql = "CREATE VIRTUAL TABLE r USING treduce(t, dims=count, axes=[], op=count)"
    assert "duplicate column name: count" in db.error(sql)
