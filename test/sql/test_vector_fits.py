"""The kinds pca and kmeans, against scikit-learn and against their definitions."""

import json

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from vectors import FORMS, SHAPES

from support import encode, to_array


def fit_of(db, kind):
    return db.one("SELECT fit FROM tfit('s', ?)", f"v {kind}")


def learned(db, fit):
    return json.loads(db.call("tensor_fit_json", fit))["columns"][0]


def applied(db, fit):
    return np.array([to_array(x) for x, in db.rows("SELECT tensor_apply(?, v) FROM s", fit)])


def fill_with(db, matrix, form="float64"):
    db.fill("s(v)", [(FORMS[form](row),) for row in matrix])
    return matrix.astype("float32").astype(float) if form in ("float32", "raw") else matrix


def correlated(rng, rows, length):
    return rng.normal(size=(rows, length)) @ rng.normal(size=(length, length))


@pytest.mark.parametrize("form, offset, tolerance", [
    ("float64", 0, 1e-9), ("json", 1e6, 1e-7), ("raw", 0, 1e-5), ("float32", 1e3, 1e-5)])
@pytest.mark.parametrize("rows, length, n", [(2, 1, 1), (300, 7, 7), (254, 61, 3), (9, 40, 4)])
@pytest.mark.parametrize("whiten", [0, 1])
def test_pca_is_scikit_learns(db, form, offset, tolerance, rows, length, n, whiten):
    matrix = fill_with(db, correlated(np.random.default_rng(rows), rows, length) + offset, form)
    theirs = PCA(n, whiten=bool(whiten), svd_solver="full").fit(matrix)
    signs = np.sign([row[abs(row).argmax()] for row in theirs.components_])
    fit = fit_of(db, f"pca(n={n}, whiten={whiten}, raw=float32)")
    ours = learned(db, fit)
    assert ours["mean"] == pytest.approx(theirs.mean_, rel=1e-12, abs=1e-12)
    assert ours["explained_variance"] == pytest.approx(theirs.explained_variance_, rel=tolerance)
    assert ours["components"] == pytest.approx(theirs.components_ * signs[:, None], abs=tolerance)
    assert applied(db, fit) == pytest.approx(theirs.transform(matrix) * signs, rel=1e-5, abs=1e-5)
    assert json.loads(db.call("tensor_feature_names", fit)) == [f"v#{i}" for i in range(n)]


@pytest.mark.parametrize("form", ["float32", "float64"])
@pytest.mark.parametrize("matrix, variances", [
    (np.full((200, 3), 0.1), [0, 0, 0]),
    (np.outer(np.arange(3), [1, 2, 2]), [9, 0, 0]),
    (np.vstack([np.eye(4), -np.eye(4)]), [2 / 7] * 4),
])
def test_pca_of_equal_or_absent_variances(db, form, matrix, variances):
    fill_with(db, matrix.astype(float), form)
    fit = fit_of(db, f"pca(n={len(variances)}, whiten=1)")
    components = np.array(learned(db, fit)["components"])
    assert learned(db, fit)["explained_variance"] == pytest.approx(variances, rel=1e-14, abs=0)
    assert components @ components.T == pytest.approx(np.eye(len(variances)))
    assert applied(db, fit).var(0, ddof=1) == pytest.approx(np.sign(variances), abs=1e-6)


@pytest.mark.parametrize("scale", [1e-130, 1e130])
def test_pca_at_any_scale(db, scale):
    matrix = correlated(np.random.default_rng(0), 50, 5)
    fill_with(db, matrix * scale)
    expected = np.linalg.eigvalsh(np.cov(matrix.T))[:-3:-1] * scale**2
    ours = learned(db, fit_of(db, "pca"))["explained_variance"]
    assert ours == pytest.approx(expected, rel=1e-12, abs=0)


MERGED = """SELECT tensor_fit(tfit_merge(part)) FROM (
            SELECT tfit_part('v pca(n=1)', v) AS part FROM s GROUP BY {})"""


@pytest.mark.parametrize("groups", ["rowid", "rowid % 3", "v IS NULL", "rowid > 290"])
def test_parts_of_pca_merge(db, groups):
    fill_with(db, correlated(np.random.default_rng(1), 300, 9) + 1e6)
    db.execute("INSERT INTO s VALUES (NULL)")
    whole, merged = learned(db, fit_of(db, "pca(n=1)")), learned(db, db.one(MERGED.format(groups)))
    for member in ["count", "mean", "components", "explained_variance"]:
        assert np.ravel(merged[member]) == pytest.approx(np.ravel(whole[member]), rel=1e-8)


def blobs(rng, sizes, length):
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centers = 30 * np.eye(len(sizes), length)
    noise = rng.normal(size=(len(labels), length)) * (rng.random((len(labels), length)) < 0.5)
    return centers[labels] + noise, labels


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_kmeans_finds_clear_clusters_and_numbers_them_by_size(db, form, offset):
    sizes = [90, 70, 40, 25, 10]
    matrix, labels = blobs(np.random.default_rng(2), sizes, 37)
    matrix = fill_with(db, matrix + offset, form)
    fit = fit_of(db, "kmeans(n=5, raw=float32)")
    means = np.array([matrix[labels == cluster].mean(0) for cluster in range(5)])
    found = db.rows("SELECT tensor_apply_column(?, 'v', v) FROM s", fit)
    assert [repr(cluster) for cluster, in found] == [str(label) for label in labels]
    assert learned(db, fit)["counts"] == sizes
    assert learned(db, fit)["centroids"] == pytest.approx(means, rel=1e-12, abs=1e-12)
    assert learned(db, fit)["inertia"] == pytest.approx(((matrix - means[labels]) ** 2).sum())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", ["float32", "float64", "sparse"])
@pytest.mark.parametrize("options", ["n=1", "n=7, iterations=2, seed=5", "n=20, normalize=1"])
def test_kmeans_reports_the_clusters_that_applying_gives(db, shape, form, options):
    matrix = fill_with(db, SHAPES[shape](np.random.default_rng(3), (120, 5)), form)
    if "normalize" in options:
        scaled = db.rows("SELECT tensor_normalize(v) FROM s")
        matrix = np.array([to_array(x) for x, in scaled], float)
    fit = fit_of(db, f"kmeans({options})")
    ours, labels = learned(db, fit), applied(db, fit).ravel().astype(int)
    squares = ((matrix[:, None] - ours["centroids"]) ** 2).sum(-1)
    assert squares[np.arange(len(matrix)), labels] == pytest.approx(squares.min(1), rel=1e-9, abs=0)
    assert ours["inertia"] == pytest.approx(squares.min(1).sum(), rel=1e-9, abs=0)
    assert ours["counts"] == sorted(ours["counts"], reverse=True)
    if shape != "ties":
        assert ours["counts"] == np.bincount(labels, minlength=len(ours["counts"])).tolist()


def test_kmeans_is_as_good_as_scikit_learns(db):
    matrix = fill_with(db, correlated(np.random.default_rng(4), 400, 6))
    ours = [learned(db, fit_of(db, f"kmeans(n=12, seed={seed})"))["inertia"] for seed in range(8)]
    theirs = [KMeans(12, n_init=1, random_state=seed).fit(matrix).inertia_ for seed in range(8)]
    assert np.mean(ours) <= 1.01 * np.mean(theirs)
    assert len(set(ours)) > 1


def test_kmeans_of_fewer_distinct_vectors_than_clusters(db):
    db.fill("s(v)", [(5,), ("5",), (" 5.0",), (-1,)])
    fit = fit_of(db, "kmeans(n=4)")
    assert (learned(db, fit)["counts"], learned(db, fit)["inertia"]) == ([3, 1, 0, 0], 0)
    assert applied(db, fit).ravel().tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("form", ["float64", "sparse"])
def test_kmeans_settles_on_equal_vectors_whose_mean_would_round(db, form):
    fill_with(db, np.array([[0.7, 0]] * 6 + [[0, 0.1]] * 3), form)
    ours = learned(db, fit_of(db, "kmeans(n=3)"))
    assert ours["centroids"][:2] == [[0.7, 0], [0, 0.1]]
    assert (ours["counts"], ours["inertia"]) == ([6, 3, 0], 0)


def test_kmeans_of_distances_whose_squares_underflow(db):
    fill_with(db, np.array([[1], [2], [9], [8], [7]]) * 1e-200)
    centroids = learned(db, fit_of(db, "kmeans(n=2)"))["centroids"]
    assert np.ravel(centroids) * 1e200 == pytest.approx([8, 1.5])


def test_kmeans_of_tfidf(db):
    texts = ["rye bread", "bread and jam", "rye bread and jam", "night train", "train to the ferry"]
    db.fill("notes(text)", zip(texts))
    db.execute("""CREATE TABLE s AS SELECT tensor_apply(fit, text) AS v
                  FROM notes, (SELECT tfit('text tfidf', text) AS fit FROM notes)""")
    assert applied(db, fit_of(db, "kmeans(n=2, normalize=1)")).ravel().tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("kind, form", [
    ("pca(n=3)", "float32"), ("pca(n=3)", "float64"), ("kmeans(n=18, iterations=4)", "float32"),
    ("kmeans(n=3, iterations=4)", "float64"), ("kmeans(n=3, iterations=4)", "sparse")])
def test_the_same_rows_give_the_same_bytes(db, kind, form):
    fill_with(db, correlated(np.random.default_rng(5), 1200, 40), form)
    expected = db.one(f"SELECT tfit('v {kind}', v) FROM s")
    for threads, limit in [(0, 1 << 30), (2, 1 << 30), (2, 400_000)]:
        db.execute(f"PRAGMA threads = {threads}")
        db.call("tensor_memory_limit", limit)
        assert fit_of(db, kind) == expected


@pytest.mark.parametrize("kind, width", [("pca", 2), ("kmeans", 1)])
def test_a_vector_with_any_part_missing_is_missing(db, kind, width):
    present = ["[1,2]", "[2,5]", "[9,9]"]
    absent = [None, "", " ? ", "nan", -99, "[1,null]", "[-99,3]", encode(np.array([np.nan, 1]))]
    kind += '(n=2, missing="?", missing=-99)'
    db.fill("s(v)", zip(present))
    expected = learned(db, fit_of(db, kind))
    db.fill("s(v)", zip(absent + present + absent))
    fit = fit_of(db, kind)
    assert learned(db, fit) == {**expected, "missing": 16}
    assert np.isnan(applied(db, fit)).sum(1).tolist() == [width] * 8 + [0] * 3 + [width] * 8


LONG = json.dumps({"shape": [10**15], "indices": [[0]], "values": [1]})


@pytest.mark.parametrize("kind, values, words", [
    ("pca(n=3)", ["[1,2]"], "n must be at most the length of the vectors, 2, not 3"),
    ("pca(n=1)", ["[1,2]", None], "needs at least 2 vectors, not 1"),
    ("pca(n=3)", ["[1,2,3]"] * 2, "needs at least 3 vectors, not 2"),
    ("pca", [None], "needs at least 2 vectors, not 0"),
    ("pca", [LONG], "sparse"),
    ("pca", [encode(np.zeros(20_000))], "tensor_memory_limit"),
    ("pca(n=0)", [1], "n must"),
    ("pca(whiten=2)", [1], "whiten must"),
    ("pca(raw=real)", [1], "raw must"),
    ("kmeans", [1, 2], "kmeans(n=8) needs at least as many vectors, not 2"),
    ("kmeans(n=1)", [LONG], "too"),
    ("kmeans(iterations=0)", [1], "iterations must"),
    ("kmeans(seed=x)", [1], "seed must"),
    *((kind, values, words) for kind in ("pca(n=1)", "kmeans(n=1)") for values, words in [
        (["[1,2]", "[1,2,3]"], "expected a vector of length 2, not 3"),
        (["[[1]]"], "expected a vector, not shape [1,1]"),
        (["[]"], "not shape [0]"),
        (["[9e999]"], "finite"),
        (["[1e200]"], "1e140"),
        ([b"\0\0\0\0"], "raw"),
    ]),
])
def test_errors(db, kind, values, words):
    db.fill("s(v)", zip(values))
    assert words in db.error("SELECT fit FROM tfit('s', ?)", f"v {kind}")


def test_errors_of_applying_and_merging(db):
    db.fill("s(v)", [("[1,2]",), ("[3,5]",)])
    for kind in ["pca", "kmeans(n=2)"]:
        assert "length 2, not 3" in db.error("SELECT tensor_apply(?, '[1,2,3]')", fit_of(db, kind))
    assert "does not merge" in db.error("SELECT tfit_part('v kmeans', v) FROM s")
    part = db.one("SELECT tfit_part('v pca', v) FROM s")
    assert "damaged" in db.error("SELECT tfit_merge(?)", part[:-1])
    assert "variance" in db.error("SELECT tensor_fit(?)", part[:-8] + np.float64(np.inf).tobytes())
    db.execute("INSERT INTO s VALUES ('[1,2,3]')")
    assert "length 2, not 3" in db.error(MERGED.format("rowid"))
