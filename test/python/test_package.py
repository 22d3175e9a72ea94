"""Loading, and the exchange with NumPy and SciPy, against the extension's own answers."""

import io
import re
import sqlite3
from collections import Counter

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from support import NUMERIC_DTYPES, code_of, connect, encode

SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=3)
OTHER_DTYPES = ["int8", "uint8", "int16", "uint16", "uint32", "float16", ">f8", ">i4"]


@pytest.fixture(scope="module")
def arrays(package):
    return package.arrays


def test_load_leaves_loading_off(package):
    connection = sqlite3.connect(":memory:")
    package.load(connection)
    assert connection.execute("SELECT tsum(2)").fetchall() == [(2,)]
    with pytest.raises(sqlite3.OperationalError, match="not authorized"):
        connection.execute("SELECT load_extension(?)", [package.loadable_path()])


def test_a_python_that_cannot_load_extensions_is_told_so(package):
    class WithoutLoading(sqlite3.Connection):
        enable_load_extension = property()

    with pytest.raises(sqlite3.NotSupportedError, match="cannot load SQLite extensions"):
        package.load(WithoutLoading(":memory:"))


def test_an_argument_of_the_wrong_type_is_named(package, arrays, db):
    for function, argument, found in [
        (package.load, db.cursor(), "Cursor"),
        (arrays.to_scipy, None, "NULL"),
        (arrays.to_scipy, 3, "int"),
        (arrays.to_numpy, (encode([1]),), "tuple"),
        (arrays.from_scipy, np.eye(2), "ndarray"),
    ]:
        with pytest.raises(TypeError, match=f"^expected .*, not {found}$"):
            function(argument)


@pytest.mark.parametrize(
    "result, expected",
    [("thistogram(column1, '[2]')", [1, 2]), ("tquantiles(column1, 3)", [2, 3])],
)
def test_json_results_need_tensor(arrays, db, result, expected):
    ((text, blob),) = db.rows(f"SELECT {result}, tensor({result}) FROM (VALUES (1), (2), (3))")
    assert arrays.to_numpy(blob).tolist() == expected
    for function in arrays.to_numpy, arrays.to_scipy:
        for json in text, ' {"shape":[1],"indices":[],"values":[]}':
            with pytest.raises(ValueError, match=r"wrap it in tensor\(\)"):
                function(json)
    assert arrays.to_numpy("a[0]").tolist() == "a[0]"


@given(hnp.arrays(st.sampled_from(NUMERIC_DTYPES + OTHER_DTYPES), SHAPES))
def test_from_numpy_gives_the_bytes_that_the_extension_does(arrays, array):
    file = io.BytesIO()
    np.save(file, array.T)
    blob = arrays.from_numpy(array.T)
    assert blob == connect().call("tensor", file.getvalue())
    np.testing.assert_array_equal(arrays.to_numpy(blob), array.T)


@pytest.mark.parametrize("dtype", [str, object])
def test_text(arrays, db, dtype):
    words = [["naïve", ""], ["a", "bc"]]
    blob = arrays.from_numpy(np.array(words, dtype))
    assert blob == db.call("tensor", '[["naïve",""],["a","bc"]]')
    assert arrays.to_numpy(blob).tolist() == words


def test_to_numpy_passes_over_labels_and_takes_plain_values(arrays):
    labeled = encode([[1, 2]], axes=["user", {"month": ["jan", 2]}])
    assert arrays.to_numpy(labeled).tolist() == [[1, 2]]
    assert arrays.to_numpy(3).tolist() == 3
    assert np.isnan(arrays.to_numpy(None))


@pytest.mark.parametrize(
    "array, error",
    [
        ([1j], TypeError),
        (["a", None], TypeError),
        (["a", np.nan], TypeError),
        ([np.array(["a"]), np.array([1])], TypeError),
        ([b"\xff"], ValueError),
        (np.ma.masked_equal([1, 2], 2), TypeError),
        ([(np.ma.masked_equal([1, 2], 2),)], TypeError),
        ([1.0, np.ma.masked], TypeError),
        ([2**63, -1], OverflowError),
        ([2**64], OverflowError),
        ([2**53 + 1, 0.5], ValueError),
        ([np.int64(2**53 + 1), 0.5], ValueError),
        ([np.array([2**53 + 1]), np.array([0.5])], ValueError),
        (np.array([2**63], np.uint64), OverflowError),
        (np.zeros([1] * 9), ValueError),
    ],
)
def test_from_numpy_refuses_what_it_would_change(arrays, array, error):
    with pytest.raises(error):
        arrays.from_numpy(array)


@pytest.mark.parametrize(
    "items, json",
    [
        ([[1, 2.5], [np.nan, 2**53]], "[[1,2.5],[null,9007199254740992]]"),
        ([np.uint64(2**63 - 1), -1], "[9223372036854775807,-1]"),
        (["a\0", "b"], r'["a\u0000","b"]'),
    ],
)
def test_from_numpy_keeps_the_items_of_a_list(arrays, db, items, json):
    assert arrays.from_numpy(items) == db.call("tensor", json)


@pytest.mark.parametrize("at, byte", [(5, 0), (5, 7), (6, 4), (15, 0x80)])
def test_a_damaged_dtype_flag_or_size_is_refused(arrays, at, byte):
    blob = bytearray(encode([1, 2]))
    blob[at] = byte
    with pytest.raises(ValueError, match="header is damaged"):
        arrays.to_numpy(bytes(blob))


def test_damaged_bytes_are_refused(arrays):
    blob = encode([["a", "bc"]], axes=["user", {"month": ["jan", 2]}])
    cut = [blob[:size] for size in range(len(blob))]
    for damaged in [*cut, blob + b"\0", blob[:4] + b"\2" + blob[5:]]:
        with pytest.raises(ValueError):
            arrays.to_numpy(damaged)


def test_scipy_sums_repeats_and_keeps_zeros(arrays, db):
    matrix = scipy.sparse.coo_matrix(([5.0, 0.0, 1.0, 2.0], ([1, 0, 0, 1], [0, 2, 1, 0])), (3, 4))
    blob = arrays.from_scipy(matrix)
    json = '{"shape":[3,4],"indices":[[0,1],[0,2],[1,0]],"values":[1.0,0.0,7.0]}'
    assert blob == db.call("tensor", json)
    assert matrix.nnz == 4
    back = arrays.to_scipy(blob)
    assert (back.nnz, back.toarray().tolist()) == (3, matrix.toarray().tolist())


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
@given(st.data())
def test_repeated_integers_never_wrap(arrays, dtype, data):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    entry = st.tuples(st.integers(0, 2), st.sampled_from([low, 1, high // 2, high]))
    entries = data.draw(st.lists(entry, max_size=6))
    sums = Counter()
    for column, value in entries:
        sums[column] += value
    columns, values = [c for c, _ in entries], np.array([v for _, v in entries], dtype)
    matrix = scipy.sparse.csr_matrix((values, columns, [0, len(entries)]), (1, 3))
    bound = 2**63 if dtype in ("u4", "i8", "u8") else 2**31
    if all(-bound <= total < bound for total in sums.values()):
        back = arrays.to_scipy(arrays.from_scipy(matrix))
        assert dict(zip(back.indices.tolist(), back.data.tolist())) == dict(sums)
    else:
        with pytest.raises(OverflowError, match="overflow"):
            arrays.from_scipy(matrix)


def test_to_scipy_refuses_what_a_matrix_cannot_hold(arrays):
    with pytest.raises(ValueError, match="expected rank 1 or 2, not 3"):
        arrays.to_scipy(encode([[[1]]], stored=np.array([[[True]]])))
    with pytest.raises(TypeError, match="cannot hold text"):
        arrays.to_scipy(encode(["a"], stored=np.array([True])))


def test_a_sparse_vector_is_one_row(arrays):
    blob = encode([0, 4, 0], stored=np.array([False, True, False]))
    assert arrays.to_scipy(blob).toarray().tolist() == [[0, 4, 0]]


def test_layouts_never_change_silently(arrays):
    with pytest.raises(ValueError, match="use to_scipy$"):
        arrays.to_numpy(encode([1], stored=np.array([True])))
    with pytest.raises(ValueError, match="use to_numpy$"):
        arrays.to_scipy(encode([1]))


def test_batches(arrays, db):
    db.fill("t(x, tags, id)", [(1, "[7,8]", 10), (None, None, 11), (3, 9, 12)])
    db.execute(
        'CREATE VIRTUAL TABLE "my batches" '
        "USING tbatch(t, size=2, dense_float=x, sparse_int=tags, carry='id(int64)')"
    )
    first, second = arrays.batches(db, "my batches")
    assert list(first) == ["x", "tags", "id"]
    np.testing.assert_array_equal(first["x"], [[1], [np.nan]])
    assert first["tags"].toarray().tolist() == [[7, 8], [0, 0]]
    assert second["id"].tolist() == [12]
    with pytest.raises(ValueError, match="not a tbatch table"):
        next(arrays.batches(db, "t"))


def test_batches_by_schema_whatever_the_row_factory(arrays, db):
    db.fill("t(x, y)", [(1, 2)])
    db.execute("CREATE VIRTUAL TABLE b USING tbatch(t, size=2, dense_float=x)")
    db.execute("CREATE VIRTUAL TABLE temp.b USING tbatch(t, size=2, dense_float=y)")
    db.execute('CREATE VIRTUAL TABLE "a.b" USING tbatch(t, size=2, dense_float=x)')
    db.row_factory = lambda cursor, row: dict(enumerate(row))
    for table, column in [("main.b", "x"), ("TEMP.b", "y"), ("a.b", "x"), ("main.a.b", "x")]:
        assert [list(batch) for batch in arrays.batches(db, table)] == [[column]]


def test_the_guide_prints_what_it_says(package, capsys):
    code = code_of("guides/python.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)


def test_a_frame_keeps_its_integers(package):
    pandas, big = pytest.importorskip("pandas"), 2**53 + 1
    to_numpy, from_numpy = package.arrays.to_numpy, package.arrays.from_numpy
    mixed = pandas.DataFrame({"id": [big], "x": [0.5]})
    for frames in mixed, [mixed]:
        with pytest.raises(ValueError, match=f"{big} would be rounded"):
            from_numpy(frames)
    with pytest.raises(ValueError, match=f"{big} would be rounded"):
        from_numpy(mixed.assign(flag=True))
    assert to_numpy(from_numpy(mixed.assign(id=True))).tolist() == [[1, 0.5]]
    assert to_numpy(from_numpy(mixed.assign(id=3))).tolist() == [[3, 0.5]]
    assert to_numpy(from_numpy(mixed.assign(x=np.uint64(7)))).tolist() == [[big, 7]]
