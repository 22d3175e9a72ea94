import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import numbers

from support import Decoded, encode

NUMBER = st.none() | st.integers(-2, 2)
ROW = st.tuples(
    st.none() | st.lists(st.integers(-9, 9), min_size=2, max_size=2).map(str),
    NUMBER,
    st.lists(st.integers(0, 2**62), max_size=3),
    st.text("ab", max_size=2),
)


@given(st.lists(ROW, max_size=12), st.integers(1, 5), st.booleans())
def test_batches_hold_every_row_in_order(db, rows, size, drop):
    db.fill("t(d, s, i, c)", [(d, s, encode(np.array(i, "int64")), c) for d, s, i, c in rows])
    db.execute("DROP TABLE IF EXISTS b")
    db.execute(
        f"CREATE VIRTUAL TABLE b USING tbatch(t, carry='c(text)', sparse_int=i, sparse_float=s,"
        f" dense_float='d(2)', size={size}, drop_remainder={int(drop)})"
    )
    parts = [rows[at : at + size] for at in range(0, len(rows), size)]
    parts = [part for part in parts if len(part) == size or not drop]
    batches = db.rows("SELECT * FROM b")
    assert [batch[:2] for batch in batches] == [(at, len(part)) for at, part in enumerate(parts)]
    for batch, part in zip(batches, parts):
        dense, sparse, lists, carried = zip(*part)
        d, s, i, c = map(Decoded, batch[2:])
        assert (d.dtype, s.dtype, i.dtype, c.dtype) == ("float32", "float32", "int64", "text")
        vectors = [text[1:-1].split(",") if text else ["nan"] * 2 for text in dense]
        np.testing.assert_array_equal(d.dense(), np.array(vectors, float))
        assert s.shape == (len(part), 1)
        assert list(zip(s.indices[:, 0], s.values)) == [
            (at, value) for at, value in enumerate(sparse) if value is not None
        ]
        assert i.shape == (len(part), max(map(len, lists)))
        assert i.values.tolist() == sum(lists, [])
        assert i.indices.tolist() == [[r, k] for r, x in enumerate(lists) for k in range(len(x))]
        assert tuple(c.values) == carried


def test_integers_are_never_rounded(db):
    odd = 2**53 + 1
    sparse = f'{{"shape":[9],"indices":[[2],[5]],"values":[null,{odd}]}}'
    rows = [f"[{odd},null]", f"[1.0,{odd}]", f" {odd}.0", sparse, "[null]", ""]
    db.fill("t(a, b)", [(row, f"{odd}.0") for row in rows])
    db.execute("CREATE VIRTUAL TABLE b USING tbatch(t, sparse_int=a, carry='b(int64)')")
    ((a, b),) = db.rows("SELECT a, b FROM b")
    assert Decoded(a).dense().tolist() == [[odd, 0], [1, odd], [odd, 0], [odd, 0], [0, 0], [0, 0]]
    assert b == encode([odd] * len(rows))
    db.execute("INSERT INTO t VALUES ('[null,-9223372036854775809]', 0)")
    assert "overflow" in db.error("SELECT * FROM b")


def test_it_is_lazy_and_holds_one_batch(db):
    db.execute("PRAGMA temp_store = MEMORY")  # so that passing the limit is an error
    db.call("tensor_memory_limit", 100_000)
    db.execute(f"CREATE VIRTUAL TABLE temp.b USING tbatch('{numbers(-1)}', dense_float=i)")
    last = db.rows("SELECT batch_size, tensor_at(i, -1, 0) FROM b LIMIT 1 OFFSET 99")
    assert last == [(1024, 102400.0)]


@pytest.mark.parametrize(
    "options, message",
    [
        ("carry=a", "no feature"),
        ("dense_float=a, size=0", "size must be at least 1"),
        ("dense_float='a(x)'", "dense_float: "),
        ("dense_float=z", "dense_float: no column 'z'"),
        ("dense_float=a, carry=a", "duplicate column name: a"),
    ],
)
def test_errors_at_creation(db, options, message):
    db.fill("t(a)", [])
    assert message in db.error(f"CREATE VIRTUAL TABLE b USING tbatch(t, {options})")


def test_a_bad_value_names_its_row_and_column(db):
    db.fill("t(a, b)", [(1, 1), (2, "N/A")])
    db.execute("CREATE VIRTUAL TABLE b USING tbatch(t, dense_float='a,b')")
    assert db.error("SELECT * FROM b").startswith(
        "tbatch: row 2, column 'b': expected a number, not 'N/A'")


def test_a_sparse_row_points_to_sparse_float(db):
    db.fill("t(a)", [(encode([1, 2], np.array([True, False])),)])
    db.execute("CREATE VIRTUAL TABLE b USING tbatch(t, dense_float='a(2)')")
    assert "sparse_float" in db.error("SELECT * FROM b")


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 40), reason="it says only 'no such table'")
def test_there_is_no_called_form(db):
    assert "CREATE VIRTUAL TABLE" in db.error("SELECT * FROM tbatch('t')")


@pytest.mark.parametrize("keep_nan, positions", [
    (", keep_nan=0", [[0, 2], [2, 1]]), ("", [[0, 0], [0, 2], [2, 0], [2, 1], [2, 2]]),
])
def test_keep_nan_keeps_what_a_row_stores(db, keep_nan, positions):
    db.fill("t(x, n)", [('{"shape":[3],"indices":[[0],[2]],"values":[null,2]}', "[null,4]"),
                        (None, None), ("[null,0,null]", 5)])
    db.execute(
        f"CREATE VIRTUAL TABLE b USING tbatch(t, sparse_float='x(3)', sparse_int=n{keep_nan})")
    x, n = map(Decoded, db.rows("SELECT x, n FROM b")[0])
    assert x.indices.tolist() == positions
    assert x.values[~np.isnan(x.values)].tolist() == [2, 0]
    assert n.values.tolist() == [4, 5]


@pytest.mark.parametrize("item, id, is_kept", [
    ("id", 2**53, True), ("id", 2**53 + 1, False), ("id", f" {2**53 + 1}", False),
    ("id", "1" * 20, False), ("id", 2**63 - 1, False), ("id(int64)", 2**63 - 1, True),
    ("id(float32)", 2**24, True), ("id(float32)", 2**24 + 1, False),
    ("id(float32)", str(-2**24 - 1), False), ("id(text)", "1" * 20, True),
])
def test_a_carried_id_is_kept_or_refused(db, item, id, is_kept):
    db.fill("t(id, x)", [(id, 2**53 + 1)])
    db.execute(f"CREATE VIRTUAL TABLE b USING tbatch(t, dense_float=x, carry='{item}')")
    if is_kept:
        assert db.one("SELECT tensor_at(id, 0) FROM b") == id
    else:
        message = db.error("SELECT * FROM b")
        assert "column 'id'" in message and "would round" in message and str(id).strip() in message
