"""Loading, and the exchange with NumPy and SciPy, against the extension's own answers."""

import io
import re
import sqlite3
import subprocess

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from support import EXTENSION, NUMERIC_DTYPES, ROOT, connect, encode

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
    with pytest.raises(sqlite3.NotSupportedError, match="cannot load SQLite extensions"):
        package.load(object())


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
        (np.ma.masked_equal([1, 2], 2), TypeError),
        (np.array([2**63], np.uint64), OverflowError),
        (np.zeros([1] * 9), ValueError),
    ],
)
def test_from_numpy_refuses_what_it_would_change(arrays, array, error):
    with pytest.raises(error):
        arrays.from_numpy(array)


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


def code_of(guide, language):
    page = (ROOT / "docs" / "guides" / guide).read_text("utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S))


def test_the_csv_guide_serves_the_rows_that_it_trained_on(package, tmp_path, monkeypatch):
    xgboost = pytest.importorskip("xgboost")
    monkeypatch.chdir(tmp_path)
    with_a_blank_line = code_of("csv-to-model.md", "sql").replace("yes\n')", "yes\n\n')")
    subprocess.run(
        ["sqlite3", "-bail", "-init", "/dev/null", "-cmd", f".load '{EXTENSION}'", "people.db"],
        input=with_a_blank_line, text=True, capture_output=True, check=True,
    )
    guide = {}
    exec(code_of("csv-to-model.md", "python"), guide)
    assert guide["db"].execute("SELECT count(*) FROM people").fetchall() == [(5,)]
    typed = [(30, "Sales", 0), (50, "Tech", 5000), (None, None, 0), (40.0, "Sales", 0)]
    expected = [{0: 0, 1: 1, 3: 0}, {0: 1, 2: 1, 3: 5000}, {3: 0}, {0: 0.5, 1: 1, 3: 0}]
    trained = xgboost.DMatrix(guide["x"]).get_data()
    served = scipy.sparse.vstack([guide["features"](*row).get_data() for row in typed], "csr")
    guide["db"].close()
    for matrix in trained, served:
        assert [dict(zip(row.indices, row.data)) for row in matrix] == expected


def test_the_guide_prints_what_it_says(package, capsys):
    code = code_of("python.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", code)
