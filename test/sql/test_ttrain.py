"""ttrain, against the optimum that NumPy's exact Newton steps find, and against scikit-learn."""

import json

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from support import folds_of, to_array

linear_model = pytest.importorskip("sklearn.linear_model")

SPEC = "y label, a zscore, b number, c onehot"
LABELS = {
    "numbers": lambda score: score.round(3).tolist(),
    "two": lambda score: np.where(score > 0.8, "yes", "no").tolist(),
    "three": lambda score: np.array(["low", "mid", "top"])[np.digitize(score, [0, 2])].tolist(),
}


def fill(db, labels, count=150, scale=1, offset=0):
    random = np.random.default_rng(count)
    a, b, c = random.normal(size=count), random.normal(size=count), random.integers(0, 4, count)
    y = LABELS[labels](a - b + c / 2 + random.normal(size=count))
    columns = a.tolist(), (b * scale + offset).tolist(), ["pqrs"[i] for i in c], y
    weights = random.integers(1, 4, count)
    db.fill("s(a, b, c, y, w)", zip(*columns, weights.tolist()))
    return np.array(y), weights


def train(db, options=None, spec=SPEC, source="s"):
    ((*found,),) = db.rows("SELECT * FROM ttrain(?, ?, ?)", source, spec, options)
    return dict(zip(["model", "rows", "iterations", "loss", "cv_loss"], found))


def features(db, model, source="s", training=0):
    sql = "SELECT tstack(features) FROM tapply(?, tensor_fit(?), ?)"
    return to_array(db.one(sql, source, model, training)).astype(float)


def predictions(db, model, source="s"):
    rows = db.rows("SELECT prediction FROM tpredict(?, ?)", source, model)
    return np.array([to_array(prediction) for (prediction,) in rows])


def scikit_learn(x, y, l2=1, weights=None):
    """A function that predicts as tpredict does."""
    if y.dtype.kind == "f":
        return linear_model.Ridge(l2, solver="svd").fit(x, y, weights).predict
    model = linear_model.LogisticRegression(C=1 / l2, solver="newton-cg", tol=1e-9, max_iter=30)
    model.fit(x, y, weights)
    return lambda rows: model.predict_proba(rows)[:, 1 if len(model.classes_) == 2 else ...]


def losses(y, predicted, classes):
    if y.dtype.kind == "f":
        return (y - predicted) ** 2
    chances = predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])
    return -np.log(chances[np.arange(len(y)), np.searchsorted(classes, y)])


def optimum(x, y, l2):
    """The best predictions, by Newton's method on standardized columns with the penalty to suit."""
    deviations = np.where(x.std(0) > 0, x.std(0), 1)
    z = np.column_stack([np.ones(len(x)), (x - x.mean(0)) / deviations])
    penalty = np.r_[0, l2 / deviations**2]
    units = 1 / np.sqrt(len(x) + penalty)
    z, penalty = z * units, np.diag(penalty * units**2)
    if y.dtype.kind == "f":
        return z @ np.linalg.lstsq(z.T @ z + penalty, z.T @ y, rcond=1e-12)[0]
    truth = y[:, None] == np.unique(y)
    # With two classes, the first has no weights.
    free = np.eye(truth.shape[1])[int(truth.shape[1] == 2):]
    weights = np.zeros((z.shape[1], len(free)))
    for _ in range(25):
        p = softmax(z @ weights @ free, axis=1)
        gradient = z.T @ (p - truth) @ free.T + penalty @ weights
        curvature = free @ (p[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])) @ free.T
        hessian = np.einsum("ni,nj,nkl->ikjl", z, z, curvature).reshape(weights.size, -1)
        hessian += np.kron(penalty, np.eye(len(free)))
        weights -= np.linalg.lstsq(hessian, gradient.ravel(), rcond=1e-12)[0].reshape(weights.shape)
    return np.exp(log_softmax(z @ weights @ free, axis=1))[:, 1 if len(free) == 1 else ...]


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch", "ignore:Rounding", "ignore:newton-cg")
class TestAsScikitLearn:
    @pytest.mark.parametrize("labels", LABELS)
    @pytest.mark.parametrize("l2, weighted", [(1, False), (0.01, True), (30, True)])
    def test_the_model_and_its_loss(self, db, labels, l2, weighted):
        y, w = fill(db, labels)
        trained = train(db, f"l2={l2}, weight=w" if weighted else None)
        x, weights = features(db, trained["model"]), w if weighted else None
        expected = scikit_learn(x, y, l2, weights)(x)
        np.testing.assert_allclose(predictions(db, trained["model"]), expected, atol=1e-6)
        loss = np.average(losses(y, expected, np.unique(y)), weights=weights)
        assert (trained["rows"], trained["cv_loss"]) == (150, None)
        assert trained["loss"] == pytest.approx(loss, rel=1e-6)

    @pytest.mark.parametrize("labels", ["two", "three"])
    def test_balanced_classes_multiply_the_weights(self, db, labels):
        y, w = fill(db, labels)
        model = train(db, "balanced=1, weight=w")["model"]
        _, which, counts = np.unique(y, return_inverse=True, return_counts=True)
        x = features(db, model)
        expected = scikit_learn(x, y, 1, w * len(y) / (len(counts) * counts[which]))(x)
        np.testing.assert_allclose(predictions(db, model), expected, atol=1e-6)
        assert db.call("tensor_fit", model) == db.one("SELECT fit FROM tfit('s', ?)", SPEC)

    @pytest.mark.parametrize("labels", LABELS)
    def test_each_fold_has_a_fit_and_a_model_of_its_own(self, db, labels):
        y, w = fill(db, labels)
        spec, total = "y label, a zscore, b buckets(n=4), c onehot(top_k=2)", 0
        for fold in range(3):
            held = folds_of(len(y), 3) == fold
            rest = f"SELECT * FROM s WHERE rowid NOT IN {(*(np.flatnonzero(held) + 1).tolist(),)}"
            x = features(db, train(db, None, spec, rest)["model"])
            predicted = scikit_learn(x[~held], y[~held], 1, w[~held])(x[held])
            total += w[held] @ losses(y[held], predicted, np.unique(y))
        db.execute("INSERT INTO s(rowid, a, b, c, w) VALUES (0, 1, 1, 'unlabeled', 1)")
        trained = train(db, "folds=3, weight=w", spec)
        assert trained["cv_loss"] == pytest.approx(total / w.sum(), rel=1e-6)
        assert trained["model"] == train(db, "weight=w", spec)["model"]

    def test_a_target_column_is_learned_from_other_folds(self, db):
        y, _ = fill(db, "numbers")
        model = train(db, None, "a zscore, y label, c target(smooth=1), w ignore")["model"]
        expected = scikit_learn(features(db, model, training=1), y)(features(db, model))
        np.testing.assert_allclose(predictions(db, model), expected, atol=1e-9)

    @pytest.mark.parametrize("labels", LABELS)
    def test_more_features_than_rows(self, db, labels):
        random = np.random.default_rng(3)
        words = random.zipf(1.2, (200, 25)) % 3000
        y = np.array(LABELS[labels]((words == 1).sum(1) - (words == 2).sum(1) - 1.0))
        db.fill("s(note, y)", zip([" ".join(f"w{i}" for i in row) for row in words], y.tolist()))
        model = train(db, "l2=0.1", "y label, note tfidf(norm=l2)")["model"]
        x = features(db, model)
        assert x.shape[1] > 1000
        np.testing.assert_allclose(predictions(db, model), scikit_learn(x, y, 0.1)(x), atol=1e-6)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("scale, offset", [(1e-12, 0), (1e15, 0), (1e5, 1.7e9), (0, 5)])
@pytest.mark.parametrize("l2", [0, 1e-6, 1, 1e9])
def test_the_optimum_is_reached_at_any_scale(db, labels, scale, offset, l2):
    y, _ = fill(db, labels, scale=scale, offset=offset)
    model = train(db, f"l2={l2}")["model"]
    expected = optimum(features(db, model), y, l2)
    np.testing.assert_allclose(predictions(db, model), expected, atol=1e-6)


@pytest.mark.parametrize("labels, its_class", [("two", "yes"), ("three", "top")])
@pytest.mark.parametrize("outlier", [-1e9, -1e11, -1e12])
def test_an_outlier_that_is_certain_of_its_class_changes_nothing(db, labels, its_class, outlier):
    y, _ = fill(db, labels)
    source = f"SELECT 0 AS a, {outlier} AS b, '{its_class}' AS y UNION ALL SELECT a, b, y FROM s"
    model = train(db, None, "y label, a number, b number", source)["model"]
    expected = optimum(features(db, model), y, 1)
    np.testing.assert_allclose(predictions(db, model), expected, atol=1e-6)


@pytest.mark.parametrize("labels", LABELS)
def test_no_penalty_with_sorted_rows_and_columns_that_repeat_others(db, labels):
    fill(db, labels, 20_000)
    source = "SELECT *, w AS v, a AS copy FROM s ORDER BY y"
    plain = train(db, "l2=0", f"{SPEC}, w onehot")
    repeated = train(db, "l2=0", f"{SPEC}, w onehot, v number, copy zscore", source)
    assert repeated["loss"] == pytest.approx(plain["loss"], rel=1e-12)
    # Nothing holds the weights of a category to a level, but they must not drift.
    margins = db.call("tensor_margin", repeated["model"], 0, 0, "new", 9, 0, 0)
    assert abs(to_array(margins)).max() < 9


@pytest.mark.parametrize("gap", [1e-3, 1e-5, 1e-6])
def test_the_label_lies_in_the_difference_of_two_columns(db, gap):
    a, y, noise = np.random.default_rng(4).normal(size=(3, 300))
    db.fill("s(a, b, y)", zip(a.tolist(), (a + gap * (y + noise)).tolist(), y.tolist()))
    trained = train(db, "l2=0", "y label, a number, b number")
    x = np.column_stack([features(db, trained["model"]), np.ones(300)])
    assert trained["loss"] == pytest.approx(np.linalg.lstsq(x, y, rcond=None)[1][0] / 300, rel=1e-9)


def test_no_penalty_with_more_categories_than_the_preconditioner_holds(db):
    random = np.random.default_rng(5)
    c, y = random.integers(0, 900, 3000), random.normal(size=3000)
    db.fill("s(c, y)", zip(c.tolist(), y.tolist()))
    means = db.rows("SELECT avg(y) OVER (PARTITION BY c) FROM s ORDER BY rowid")
    model = train(db, "l2=0", "y label, c onehot")["model"]
    np.testing.assert_allclose(predictions(db, model), np.ravel(means), atol=1e-6)


def test_weights_that_pass_the_memory_limit(db):
    fill(db, "three")
    db.call("tensor_memory_limit", 1 << 20)
    assert "memory_limit" in db.error("SELECT * FROM ttrain('s', 'y label, c hash(n=20000)')")


@pytest.mark.parametrize("scale, offset", [(1e-200, 0), (1e140, 0), (1, 1e12)])
def test_labels_of_any_size(db, scale, offset):
    fill(db, "numbers")
    plain = predictions(db, train(db)["model"])
    db.execute("UPDATE s SET y = y * ? + ?", (scale, offset))
    found = (predictions(db, train(db)["model"]) - offset) / scale
    np.testing.assert_allclose(found, plain, atol=1e-3 if offset else 1e-9)


@pytest.mark.parametrize("y, expected", [("2 * a + 1", [3, 5, 9]), ("7", [7, 7, 7])])
def test_a_perfect_regression(db, y, expected):
    db.fill("s(a)", [(1,), (2,), (4,)])
    trained = train(db, "l2=0", "y label, a number", f"SELECT a, {y} AS y FROM s")
    assert predictions(db, trained["model"]) == pytest.approx(expected)
    assert trained["loss"] < 1e-20


@pytest.mark.parametrize("labels", LABELS)
def test_imported_text_trains_the_same_model(db, labels):
    fill(db, labels)
    rows = [[f" {value}\u00a0" for value in row] for row in db.rows("SELECT * FROM s")]
    db.fill('t(A, " b", c, y, w)', [["", *[None] * 4], *rows, ["1", "1", "p", " ", "1"]])
    assert train(db, "weight=W, folds=2", source="t") == train(db, "weight=w, folds=2")


@pytest.mark.parametrize("labels", LABELS)
def test_rows_past_the_memory_limit(db, labels):
    fill(db, labels, 6000)
    in_memory = train(db)
    db.call("tensor_memory_limit", 1 << 18)
    assert train(db) == in_memory


def test_a_weight_of_zero_or_none_leaves_a_row_out_of_the_loss(db):
    fill(db, "numbers")
    spec = "y label, a number, b number"
    db.execute("UPDATE s SET w = CASE w WHEN 1 THEN 0 WHEN 2 THEN NULL ELSE 1 END")
    weighted = train(db, "weight=w", spec)
    filtered = train(db, None, spec, "SELECT * FROM s WHERE w")
    assert weighted["loss"] == pytest.approx(filtered["loss"], rel=1e-9)


def test_the_star_leaves_out_the_weight(db):
    fill(db, "numbers")
    model = train(db, "weight=w", "y label, *")["model"]
    names = json.loads(db.one("SELECT tensor_feature_names(tensor_fit(?))", model))
    assert {name.partition("=")[0] for name in names} == {"a", "b", "c"}


@pytest.mark.parametrize(
    "labels, options, classes",
    [
        (["b", " a", "b"], None, ["a", "b"]),
        ([10, 9, 10], None, [9, 10]),
        (["10", "9.0", 9, "2.5"], "task=classification", [2.5, 9, 10]),
        (["true", "FALSE", "True"], None, [0, 1]),
        ([1, "x", 1], None, ["1", "x"]),
        (["10", "x", "y", "9", "z"], None, ["10", "9", "x", "y", "z"]),
        (["007", "010", "020"], None, ["007", "010", "020"]),
        ([1, 2, "N/A", 3], "task=classification", [1, 2, 3]),
        ([1, 2, "many", 3], "task=classification", ["1", "2", "3", "many"]),
        ([1, 2, 3], None, None),
        ([0, 1, 1], "task=regression", None),
        (["007", "010", "020"], "task=regression", None),
    ],
)
def test_the_labels_decide_the_task(db, labels, options, classes):
    db.fill("s(a, y)", enumerate(labels))
    model = train(db, options, "y label, a number")["model"]
    assert json.loads(db.call("tensor_model_json", model)).get("classes") == classes


def test_a_stray_label_can_be_named_as_the_error_says(db):
    db.fill("s(a, y)", enumerate([1, 2, 'N/"A', 3, "?"]))
    message = db.error("SELECT * FROM ttrain('s', 'y label(missing=?), a number')")
    assert "row 3" in message and "task=classification" in message
    item = message.partition("write ")[2].partition(" to leave")[0]
    assert train(db, None, f"{item}, a number")["rows"] == 3


@pytest.mark.parametrize(
    "rows, spec, options, message",
    [
        ("(1, 1)", "a number", None, "needs a label"),
        ("(1, 1)", "*", None, "needs a label"),
        ("(1, 1)", None, None, "spec"),
        ("(1, 1)", "y label, b number", None, "'b'"),
        ("(1, NULL)", "y label, a number", None, "no row with a label"),
        ("(1, 'a'), (2, 'a')", "y label, a number", None, "every label is 'a'"),
        ("(1, 1), (2, x'00')", "y label, a number", None, "row 2"),
        ("(1, 1), (2, 2), (3, 9e999)", "y label, a number", None, "finite"),
        ("(1, 'a'), (2, 'b')", "y label, a number", "task=regression", "no number"),
        ("(1, 1), (NULL, 2), (3, 4)", "y label, a zscore", None, "fill"),
        ("(1e38, 1), (1e39, 2), (3e37, 4)", "y label, a number", None, "infinite"),
        ("(1, 1), ('x', 2)", "y label, a number", None, "row 2"),
        ("(1, 0), (2, 0), (3, 1)", "y label, a number", "l2=0", "set l2 above 0"),
        ("(1, 0), (2, 0), (2, 1), (3, 1)", "y label, a number", "l2=0", "set l2 above 0"),
        ("(1, 1), (2, 2), (3, 3)", "y label, a number", "balanced=1", "task=classification"),
        ("(1, 1), (2, 2), (3, 3)", "y label, a number", "folds=4", "as many rows"),
        ("(1, 0), (2, 0), (3, 1)", "y label, a number", "folds=3",
         f"without fold {folds_of(3, 3)[2]}"),
        ("(0, 0), (1, 1)", "y label, a number", "weight=a", "no row with a weight has the label 0"),
        ("(0, 0), (0, 1)", "y label, a number", "weight=a", "no row has a weight"),
        ("(1e-300, 0), (1e-300, 1)", "y label, a number", "weight=a", "too small"),
        ("(1e308, 0), (1e308, 1), (1e308, 1)", "y label, a onehot", "weight=a", "overflowed"),
        ("(1, 0), (1, 1)", "y label, *", None, "no feature to learn from"),
        ("(-1, 0), (1, 1)", "y label, a number", "weight=a", "not negative"),
        ("('x', 0), (1, 1)", "y label, a onehot", "weight=a", "expected a number, not 'x'"),
        ("(1, 1)", "y label, a number", "weight=w", "'w'"),
        ("(1, 1)", "y label, a number", "alpha=1", "balanced"),
        ("(1, 1)", "y label, a number", "l2=-1", "l2 must be"),
        ("(1, 1)", "y label, a number", "l2=much", "l2 must be"),
        ("(1, 1)", "y label, a number", "folds=1", "folds"),
        ("(1, 1)", "y label, a number", "task=ranking", "regression"),
        ("(1, 1)", "y label, a number", 5, "options must be text"),
    ],
)
def test_errors(db, rows, spec, options, message):
    db.executescript(f"CREATE TABLE s(a, y); INSERT INTO s VALUES {rows}")
    assert message in db.error("SELECT * FROM ttrain('s', ?, ?)", spec, options)


def test_too_many_classes(db):
    db.fill("s(a, y)", [(i, f"c{i}") for i in range(1001)])
    assert "more than 1000 classes" in db.error("SELECT * FROM ttrain('s', 'y label, a number')")
