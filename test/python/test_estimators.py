"""sqlite_tensor.models: what an estimator is trained on is what it is served."""

import json
import os
import sqlite3
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

from support import Decoded, folds_of, to_array

linear_model = pytest.importorskip("sklearn.linear_model")

SPARSE = "y label, a number, c onehot"
DENSE = "y label, a zscore(fill=mean), b number"
SMALL = {"n_estimators": 8, "n_jobs": 1}


@pytest.fixture
def models(package):
    import sqlite_tensor.models

    return sqlite_tensor.models


@pytest.fixture
def table(db):
    """Its column a has zeros and gaps, which the label tells apart."""
    random = np.random.default_rng(0)
    a, c = random.choice([np.nan, 0, 1, 2], 300), random.integers(0, 3, 300)
    b = random.normal(size=300)
    y = np.nan_to_num(a, nan=3) + c + b**2
    db.fill("s(a, b, c, y)", zip(a.tolist(), b.tolist(), map("pqr".__getitem__, c), y.tolist()))
    return y


def fit_of(db, spec, source="s"):
    return db.one("SELECT fit FROM tfit(?, ?)", source, spec)


def served(db, model, column="prediction"):
    rows = db.rows(f"SELECT {column} FROM tpredict('s', ?)", model)
    return np.array([to_array(x) for (x,) in rows])


def test_the_matrix_has_the_entries_of_tensor_apply(db, models, table, monkeypatch):
    monkeypatch.setattr(models, "_BLOCK_ROWS", 128)
    fit = fit_of(db, SPARSE)
    db.execute("INSERT INTO s VALUES (1, 1, 'p', ' ')")
    applied = db.rows("SELECT tensor_apply(?, a, c) FROM s LIMIT 300", fit)
    db.row_factory = sqlite3.Row
    x, y, names = models.training_data(db, "s", fit)
    assert scipy.sparse.issparse(x) and (x.shape, x.dtype) == ((300, 4), np.float32)
    assert (names[0], sorted(names[1:])) == ("a", ["c=p", "c=q", "c=r"])
    assert y.tolist() == table.tolist()
    for row, (blob,) in zip(x, applied):
        assert row.indices.tolist() == Decoded(blob).indices.ravel().tolist()
        np.testing.assert_array_equal(row.data, Decoded(blob).values)
    assert np.isnan(x.data).any() and (x.data == 0).any()


def test_a_dense_fit_without_a_label(db, models, table):
    x, y, names = models.training_data(db, "SELECT b FROM s", fit_of(db, "b number"))
    assert (y, names) == (None, ["b"])
    np.testing.assert_array_equal(x, np.array(db.rows("SELECT b FROM s"), np.float32))


def test_only_training_rows_get_targets_from_other_folds(db, models):
    db.fill("s(c, y)", [("p", 1), ("p", 3), ("p", 8), ("p", 0)])
    fit = fit_of(db, "c target(smooth=0, folds=2), y label")
    y, folds = np.array([1, 3, 8, 0]), np.array(folds_of(4, 2))
    expected = [y[folds != fold].mean() for fold in folds]
    assert models.training_data(db, "s", fit).x.ravel().tolist() == expected
    assert models.training_data(db, "s", fit, held_out=True).x.ravel().tolist() == [3] * 4
    with pytest.raises(sqlite3.Error, match="another order"):
        models.training_data(db, "SELECT * FROM s ORDER BY y", fit)


@pytest.mark.parametrize(
    "labels, expected",
    [
        ([" 1", "2.5\u00a0", 3, "?", None], [1, 2.5, 3]),
        (["true", "False"], [1, 0]),
        (["\ufeffno", " yes", 7.0, "[1]"], ["no", "yes", "7", "[1]"]),
        (["007", "010"], ["007", "010"]),
        ([1, "x", 1], ["1", "x", "1"]),
        (["e\u0301", "é", "É", "9.0", "-0.0"], ["é", "é", "É", "9", "0"]),
    ],
)
def test_labels_are_read_as_ttrain_reads_them(db, models, labels, expected):
    db.fill("s(a, y)", enumerate(labels))
    fit = fit_of(db, "a number, y label(missing=?)")
    assert models.training_data(db, "s", fit).y.tolist() == expected


def test_classes_are_united_as_ttrain_unites_them(db, models):
    db.fill("s(a, y)", enumerate(["Café", "cafe\u0301", "Café", "tea", "9.0", 9]))
    y = models.training_data(db, "s", fit_of(db, "a number, y label(nocase=1)")).y
    assert y.tolist() == ["Café", "Café", "Café", "tea", "9", "9"]
    y = models.training_data(db, "s", fit_of(db, "a number, y label")).y
    assert y.tolist() == ["Café", "café", "Café", "tea", "9", "9"]
    db.fill("s(a, y)", enumerate(["Iced tea", "iced  tea.", "Iced tea", "milk"]))
    y = models.training_data(db, "s", fit_of(db, "a number, y label(nocase=loose)")).y
    assert y.tolist() == ["Iced tea", "Iced tea", "Iced tea", "milk"]


def test_held_out_classes_are_named_as_in_training(db, models):
    db.fill("s(a, y)", enumerate(["Yes", "Yes", "YES", "No"]))
    db.fill("later(a, y)", enumerate(["YES", "YES", "Yes", "no", "Maybe"]))
    fit = fit_of(db, "a number, y label(nocase=1)")
    with pytest.raises(ValueError, match="as 'YES' and as 'Yes'; pass"):
        models.training_data(db, "later", fit, held_out=True)
    y = models.training_data(db, "later", fit, held_out=True,
                             classes=models.training_data(db, "s", fit).y).y
    assert y.tolist() == ["Yes", "Yes", "Yes", "No", "Maybe"]
    y = models.training_data(db, "SELECT * FROM later WHERE a > 1", fit, held_out=True).y
    assert y.tolist() == ["Yes", "no", "Maybe"]


def test_what_gives_no_training_data(db, models):
    db.fill("s(a, y)", enumerate([1, 2, "many", 3]))
    fit = fit_of(db, "a number, y label")
    with pytest.raises(ValueError, match="not 'many'"):
        models.training_data(db, "s", fit)
    with pytest.raises(ValueError, match="no row with a label"):
        models.training_data(db, "SELECT a FROM s", fit)
    with pytest.raises(TypeError, match="a fit's bytes, not tuple"):
        models.training_data(db, "s", (fit,))


def test_trees_predict_as_xgboost(db, models, table):
    xgboost, fit = pytest.importorskip("xgboost"), fit_of(db, SPARSE)
    x, y, _ = models.training_data(db, "s", fit)
    regressor = xgboost.XGBRegressor(**SMALL).fit(x, y)
    for estimator in regressor, regressor.get_booster():
        model = models.from_estimator(db, estimator, fit)
        np.testing.assert_allclose(served(db, model), regressor.predict(x), rtol=1e-5)
    classifier = xgboost.XGBClassifier(**SMALL).fit(x, np.digitize(y, [2, 4]))
    model = models.from_estimator(db, classifier, fit)
    np.testing.assert_allclose(served(db, model), classifier.predict_proba(x), rtol=1e-5)


@pytest.mark.parametrize("method", ["exact", "hist"])
@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("spec", ["c onehot", "c hash(n=8)", "text tfidf", "text tfidf(norm=l2)"])
def test_xgboost_on_sparse_rows_or_a_dense_copy(db, models, spec, dense, method):
    xgboost, random = pytest.importorskip("xgboost"), np.random.default_rng(0)
    words = [random.integers(0, 20, size) for size in random.integers(1, 6, 200)]
    db.fill("s(a, c, text, y)", [
        (i % 3 or None, f"w{row[0]}", " ".join(f"w{word}" for word in row),
         (row % 4).mean() + i % 3)
        for i, row in enumerate(words)])
    fit = fit_of(db, f"y label, a number, {spec}")
    x, y, _ = models.training_data(db, "s", fit)
    x = x.toarray() if dense else x
    estimator = xgboost.XGBRegressor(tree_method=method, **SMALL).fit(x, y)
    model = models.from_estimator(db, estimator, fit)
    np.testing.assert_allclose(served(db, model), estimator.predict(x), rtol=1e-5)


def test_a_classifier_with_the_objective_of_a_regression(db, models, table):
    xgboost, fit = pytest.importorskip("xgboost"), fit_of(db, DENSE)
    x, y, _ = models.training_data(db, "s", fit)
    estimator = xgboost.XGBClassifier(objective="reg:logistic", **SMALL).fit(x, y > 3)
    model = models.from_estimator(db, estimator, fit)
    assert served(db, model, "predicted_class").tolist() == estimator.predict(x).tolist()


@pytest.mark.parametrize("library, name",
                         [("xgboost", "XGBRegressor"), ("sklearn.linear_model", "Ridge")])
def test_a_frame_with_its_columns_in_another_order(db, models, table, library, name):
    fit = fit_of(db, DENSE)
    x, y, names = models.training_data(db, "s", fit)
    frame = pytest.importorskip("pandas").DataFrame(x, columns=names)[names[::-1]]
    estimator = getattr(pytest.importorskip(library), name)()
    estimator.set_params(**SMALL if library == "xgboost" else {}).fit(frame, y)
    model = models.from_estimator(db, estimator, fit)
    np.testing.assert_allclose(served(db, model), estimator.predict(frame), rtol=1e-5)
    assert models.from_estimator(db, estimator, fit, options="match=position") != model


@pytest.mark.peers
@pytest.mark.skipif(not os.environ.get("TENSOR_PEERS"), reason="TENSOR_PEERS is not set")
def test_lightgbm_and_the_newest_libraries(db, package, table, tmp_path):
    db.execute("VACUUM INTO ?", [str(tmp_path / "rows.db")])
    script = Path(__file__).with_name("newest_estimators.py")
    distances = json.loads(subprocess.check_output(
        [os.environ["TENSOR_PEERS"], script, tmp_path / "rows.db"],
        env={**os.environ, "PYTHONPATH": str(Path(package.__file__).parent.parent)},
    ))
    assert "LGBMClassifier" in distances
    assert distances == pytest.approx(dict.fromkeys(distances, 0), abs=1e-5)


def test_an_estimator_that_stopped_early(db, models, table):
    xgboost, fit = pytest.importorskip("xgboost"), fit_of(db, SPARSE)
    x, y, _ = models.training_data(db, "s", fit)
    estimator = xgboost.XGBRegressor(n_estimators=50, early_stopping_rounds=5, n_jobs=1)
    estimator.fit(x, y, eval_set=[(x, y / 2)], verbose=False)
    assert estimator.best_iteration + 1 < estimator.get_booster().num_boosted_rounds()
    model = models.from_estimator(db, estimator, fit)
    np.testing.assert_allclose(served(db, model), estimator.predict(x), rtol=1e-5)
    with pytest.raises(ValueError, match="takes 0 as missing"):
        models.from_estimator(db, xgboost.XGBRegressor(missing=0, **SMALL).fit(x, y))


@pytest.mark.parametrize("name", ["LinearRegression", "Lasso", "SGDRegressor", "PoissonRegressor"])
def test_linear_regressors(db, models, table, name):
    fit = fit_of(db, DENSE)
    x, y, _ = models.training_data(db, "s", fit)
    estimator = getattr(linear_model, name)().fit(x, y)
    model = models.from_estimator(db, estimator, fit)
    np.testing.assert_allclose(served(db, model), estimator.predict(x), rtol=1e-5)


def test_several_targets_without_a_fit(db, models):
    estimator = linear_model.Ridge(fit_intercept=False).fit([[1, 2], [3, 1]], [[1, 5], [2, 0]])
    found = db.call("tensor_predict", models.from_estimator(db, estimator), 4, 7)
    np.testing.assert_allclose(to_array(found), estimator.predict([[4, 7]])[0])


@pytest.mark.parametrize("classes", [["low", "top"], [False, True], [3, 10, 20], ["a", "b", "c"]])
def test_logistic_regression_keeps_its_classes(db, models, table, classes):
    fit = fit_of(db, DENSE)
    x, y, _ = models.training_data(db, "s", fit)
    labels = np.array(classes)[np.digitize(y, [3, 5][: len(classes) - 1])]
    estimator = linear_model.LogisticRegression().fit(x, labels).sparsify()
    model = models.from_estimator(db, estimator, fit)
    expected = estimator.predict_proba(x)[:, 1 if len(classes) == 2 else ...]
    np.testing.assert_allclose(served(db, model), expected, rtol=1e-5)
    assert served(db, model, "predicted_class").tolist() == estimator.predict(x).tolist()


@pytest.mark.parametrize("intercept", [-900, -40, 25, 40, 900])
def test_a_classifier_with_a_large_intercept(db, models, intercept):
    estimator = linear_model.LogisticRegression().fit([[0], [1]], [0, 1])
    estimator.coef_[:], estimator.intercept_[:] = 1, intercept
    found = db.call("tensor_predict", models.from_estimator(db, estimator), 1 - intercept)
    assert found == pytest.approx(estimator.predict_proba([[1 - intercept]])[0, 1])

    other = linear_model.SGDClassifier(loss="modified_huber").fit([[0], [1]], [0, 1])
    other.coef_[:], other.intercept_[:] = 1, intercept
    with pytest.raises(ValueError, match="by the link logistic"):
        models.from_estimator(db, other)


def test_what_would_not_predict_alike_is_refused(db, models, table):
    x, y, _ = models.training_data(db, "s", fit_of(db, DENSE))
    classes = np.digitize(y, [3, 5])
    for estimator, labels, message in [
        (linear_model.SGDClassifier(loss="modified_huber"), y > 3, "by the link logistic"),
        (linear_model.SGDClassifier(loss="log_loss"), classes, "by the link softmax"),
        (linear_model.RidgeClassifier(), classes, "no probabilities"),
    ]:
        with pytest.raises(ValueError, match=message):
            models.from_estimator(db, estimator.fit(x, labels))
    with pytest.raises(TypeError, match="expected a fitted"):
        models.from_estimator(db, linear_model.Ridge())
    with pytest.raises(sqlite3.OperationalError, match="fit"):
        models.from_estimator(db, linear_model.Ridge().fit(x, y), fit_of(db, SPARSE))
