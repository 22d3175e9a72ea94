"""tmetric, against scikit-learn."""

import numpy as np
import pytest

metrics = pytest.importorskip("sklearn.metrics")

OF_NUMBERS = {
    "rmse": lambda y, p: metrics.mean_squared_error(y, p) ** 0.5,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}
OF_TWO_CLASSES = {
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "logloss": metrics.log_loss,
}
NAMES = [*OF_NUMBERS, *OF_TWO_CLASSES, "accuracy"]


def measure(db, name, rows):
    db.fill("s(y, p)", rows)
    return db.one("SELECT tmetric(?, y, p) FROM s", name)


def chances(count, digits):
    random = np.random.default_rng(count)
    p = random.random(count).round(digits).clip(0.01, 0.99)
    return [0, 1, *(random.random(count - 2) < p[2:]).astype(int).tolist()], p.tolist()


@pytest.mark.parametrize("name", OF_NUMBERS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_metric_of_numbers(db, name, offset):
    random = np.random.default_rng(1)
    y = random.normal(offset, 3, 500)
    p = y + random.normal(0.5, 1, 500)
    found = measure(db, name, zip(y.tolist(), p.tolist()))
    assert found == pytest.approx(OF_NUMBERS[name](y, p), rel=1e-12)


@pytest.mark.parametrize("name", OF_TWO_CLASSES)
@pytest.mark.parametrize("count, digits", [(2, 3), (40, 0), (700, 1), (3000, 15)])
def test_a_metric_of_two_classes_with_ties(db, name, count, digits):
    y, p = chances(count, digits)
    assert measure(db, name, zip(y, p)) == pytest.approx(OF_TWO_CLASSES[name](y, p), rel=1e-12)


@pytest.mark.parametrize("name", ["auc", "average_precision"])
def test_a_ranking_takes_any_scores_and_spills(db, name):
    random = np.random.default_rng(2)
    y = random.integers(0, 2, 20_000).tolist()
    p = [int(x) if x % 1 == 0 else x for x in random.normal(y, 900).round(1).tolist()]
    in_memory = measure(db, name, zip(y, p))
    db.call("tensor_memory_limit", 1 << 16)
    assert measure(db, name, zip(y, p)) == in_memory
    assert in_memory == pytest.approx(OF_TWO_CLASSES[name](y, p), rel=1e-12)


@pytest.mark.parametrize("name", ["auc", "average_precision"])
def test_equal_scores_of_two_types_tie(db, name):
    y, p = [0, 1, 1, 0, 0, 1], [0, -0.0, 1.0, 1, -1, 0.0]
    assert measure(db, name, zip(y, p)) == pytest.approx(OF_TWO_CLASSES[name](y, p))


@pytest.mark.parametrize("name", [*OF_NUMBERS, *OF_TWO_CLASSES])
def test_imported_text_and_gaps_change_nothing(db, name):
    y, p = chances(50, 2)
    imported = [(["false", " TRUE"][a], f"\u00a0{b} ") for a, b in zip(y, p)]
    gaps = [(None, 0.5), (1, None), ("", 0.5), (0, " "), ("nan", 0.1)]
    assert measure(db, name, gaps + imported) == measure(db, name, zip(y, p))


def test_accuracy_compares_categories(db):
    right = [(" a", "a"), ("1", 1), (2, 2.0), ("1.0", 1), ("true", 1), ("é\u00a0", "é"),
             ("1.0", "1"), ("e\u0301", "é")]
    wrong = [("a", "A"), ("007", 7), ("1.50", "1.5"), (1, 2)]
    assert measure(db, "accuracy", right + wrong + [(None, "a"), ("a", "")]) == 8 / 12


@pytest.mark.parametrize("rows, words", [
    ([(1, 0.8)], "not probabilities such as 0.8; give it predicted_class"),
    ([(1, 1.0), (0, 0.0), (1, 0.7), (0, "0.2")], "not probabilities"),
    ([("yes", 0.7), ("no", 0.2)], "not probabilities"),
    ([("yes", 1)], "such as 'yes', and the prediction, such as 1, have none in common"),
    ([(0, "no"), (1, "no")], "none in common"),
    ([("yes.", "yes"), ("no.", "no")], "none in common"),
    ([(1, 3), (2, 4)], "none in common"),
])
def test_accuracy_refuses_sides_that_are_not_classes_of_one_problem(db, rows, words):
    db.fill("t(y, p)", rows)
    assert words in db.error("SELECT tmetric('accuracy', y, p) FROM t")


@pytest.mark.parametrize("rows, accuracy", [
    ([("a", "b"), ("b", "a")], 0), ([("a", "b"), ("a", "c")], 0), ([(1, 0), (2, 0)], 0),
    ([("true", 0), ("false", 1)], 0), ([("other", "1")], 0), ([(1, 0.5), (1, 1)], 0.5),
    ([(0.5, 0.25), (0.25, 0.5)], 0),
])
def test_a_bad_classifier_is_no_error(db, rows, accuracy):
    assert measure(db, "accuracy", rows) == accuracy


@pytest.mark.parametrize("name", NAMES)
def test_no_rows_give_null(db, name):
    assert measure(db, name, []) is None
    assert measure(db, name, [(None, 1), (1, None)]) is None


@pytest.mark.parametrize(
    "name, rows, expected",
    [
        ("auc", [(1, 0.2), (1, 0.7)], None),
        ("auc", [(0, 0.2)], None),
        ("average_precision", [(0, 0.2), (0, 0.7)], 0),
        ("r2", [(1, 1)], None),
        ("r2", [(3, 3), (3, 3)], 1),
        ("r2", [(3, 3), (3, 4)], 0),
        ("logloss", [(1, 0), (0, 1)], 52 * np.log(2)),
    ],
)
def test_rows_that_barely_define_a_metric(db, name, rows, expected):
    assert measure(db, name, rows) == pytest.approx(expected)


def test_each_group_has_its_own_metric(db):
    db.fill("s(name, y, p)", [("mae", 1, 4), ("RMSE", 0, 2), ("mae", 1, 0)])
    assert db.rows("SELECT tmetric(name, y, p) FROM s GROUP BY name") == [(2,), (2,)]
    assert "name" in db.error("SELECT tmetric(name, y, p) FROM s")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("'f1', 1, 1", "average_precision"),
        ("NULL, 1, 1", "name"),
        ("'auc', 'yes', 0.5", "y = 'yes'"),
        ("'logloss', 2, 0.5", "0 or 1, not 2"),
        ("'logloss', 1, 1.5", "a probability, not 1.5"),
        ("'logloss', 1, -0.5", "a probability"),
        ("'rmse', '12 kg', 1", "y: expected a number, not '12 kg'"),
        ("'auc', 1, tensor('[0.2,0.8]')", "prediction: expected a number"),
        ("'mae', 9e999, 1", "finite"),
        ("'r2', 1, -9e999", "finite"),
        ("'accuracy', 'a', tensor('[0.2,0.8]')", "tensor_classify"),
        ("'accuracy', x'00', 'a'", "classes"),
    ],
)
def test_errors(db, arguments, message):
    assert message in db.error(f"SELECT tmetric({arguments})")
