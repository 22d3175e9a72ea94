"""tevaluate, timportance and tensor_reasons, against scikit-learn and NumPy."""

import json
import random
import sqlite3
from itertools import chain

import forests
import numpy as np
import pytest
from sklearn import metrics
from support import to_array


def linear(db, spec, **keys):
    fit = db.one("SELECT fit FROM tfit('t', ?)", spec)
    return db.call("tensor_model", json.dumps(keys), fit)


def evaluate(db, model, source="t"):
    return db.rows("SELECT * FROM tevaluate(?, ?)", source, model)


def importances(db, model, source="t"):
    return dict(db.rows("SELECT * FROM timportance(?, ?)", source, model))


def assert_rows(got, expected):
    assert [row[:2] for row in got] == [row[:2] for row in expected]
    numbers = [list(chain.from_iterable(row[2:] for row in rows)) for rows in (got, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-9, abs=1e-12)


def normal(seed, *shape):
    """The fit rounds features to float32, so these are exact in one."""
    return np.random.default_rng(seed).normal(size=shape).astype("float32").astype("float64")


@pytest.mark.parametrize("limit", [None, 100_000])
@pytest.mark.parametrize("count, digits", [(2, 9), (5, 0), (3000, 0), (3001, 9)])
def test_a_regression(db, count, digits, limit):
    x = normal(count, count)
    y = (1000 + 2 * x + normal(1, count) ** 3).round(digits)
    db.fill("t(x, y)", [*zip(x, y), (None, None), ("junk", "")])
    model = db.one("""SELECT tensor_model('{"coef": [2], "intercept": 1000}', fit)
                      FROM tfit('SELECT 1 AS x, 1 AS y', 'y label, x number')""")
    db.call("tensor_memory_limit", limit)
    guess, mean, median = 1000 + 2 * x, np.full(count, y.mean()), np.full(count, np.median(y))
    assert_rows(evaluate(db, model), [
        ("rows", None, count, None),
        ("rmse", None, *(metrics.mean_squared_error(y, p) ** 0.5 for p in (guess, mean))),
        ("mae", None, *(metrics.mean_absolute_error(y, p) for p in (guess, median))),
        ("r2", None, *(metrics.r2_score(y, p) for p in (guess, mean))),
    ])


def expected_for_classes(y, probabilities, classes):
    """Those of `y` that are not among `classes` come last, with a probability of 0."""
    names = [*classes, *sorted(set(y) - set(classes))]
    truth = np.array([names.index(label) for label in y])
    guess = probabilities.argmax(axis=1)
    padded = np.pad(probabilities, [(0, 0), (0, len(names) - len(classes))])
    shares = np.bincount(truth, minlength=len(names)) / len(y)
    every = list(range(len(names)))
    rows = [
        ("rows", None, len(y), None),
        ("accuracy", None, metrics.accuracy_score(truth, guess), shares.max()),
        ("logloss", None, *(metrics.log_loss(truth, p, labels=every)
                            for p in (padded, np.tile(shares, (len(y), 1))))),
    ]
    if len(classes) == 2:
        rows.append(("auc", None, metrics.roc_auc_score(truth == 1, probabilities[:, 1]), 0.5))
    for number, name in enumerate(names):
        ours, constant = (
            metrics.precision_recall_fscore_support(truth, p, labels=[number], zero_division=0)
            for p in (guess, np.full(len(y), number)))
        rows.append(("support", name, ours[3][0], None))
        rows += [(metric, name, ours[at][0], constant[at][0])
                 for at, metric in enumerate(["precision", "recall", "f1"])]
    return rows


def softmax(margins):
    return np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "classes, drawn",
    [("ab", "ab"), ("ab", "abzzzy"), ("cab", "abc"), ("abcd", "abz"), ([5, 7], [5, 7, 7, 9])],
)
def test_classes(db, classes, drawn):
    x, y = normal(2, 2500), random.Random(3).choices(drawn, k=2500)
    x += [label == classes[1] for label in y]
    x = x.round(1).astype("float32").astype("float64")  # Then some predictions tie.
    db.fill("t(x TEXT, y TEXT)", [*zip(map(repr, x), (f" {label}" for label in y)), (0, None)])
    weights = [0, 1, -1, 0.5][:len(classes)]
    model = linear(db, "y label, x number", classes=list(classes), **(
        {"coef": [1], "link": "logistic"} if len(classes) == 2
        else {"coef": [[w] for w in weights], "link": "softmax"}))
    expected = expected_for_classes(y, softmax(np.outer(x, weights)), list(classes))
    assert_rows(evaluate(db, model), expected)
    db.call("tensor_memory_limit", 100_000)
    assert_rows(evaluate(db, model), expected)


def test_scores_have_no_log_loss_and_one_against_the_rest_is_normalized(db):
    x, y = normal(4, 50), random.Random(4).choices("abc", k=50)
    db.fill("t(x, y)", zip(x, y))
    scores = linear(db, "y label, x number", coef=[3], classes=["a", "b"])
    values = {row[0]: row[2:] for row in evaluate(db, scores)}
    assert values["logloss"] == (None, None)
    assert values["auc"][0] == pytest.approx(metrics.roc_auc_score(np.array(y) == "b", x))
    rest = linear(db, "y label, x number", coef=[[1], [0], [-2]], classes=list("abc"),
                  link="logistic")
    each = 1 / (1 + np.exp(-np.outer(x, [1, 0, -2])))
    assert_rows(evaluate(db, rest),
                expected_for_classes(y, each / each.sum(axis=1, keepdims=True), list("abc")))


def test_what_the_rows_do_not_define_is_null(db):
    db.fill("t(x, y)", [(1, 1), (2, 1)])
    regression = linear(db, "y label, x number", coef=[1])
    classifier = linear(db, "y label, x number", coef=[1], link="logistic")
    none = "SELECT * FROM t WHERE 0"
    assert [row[2:] for row in evaluate(db, regression, none)] == [(0, None)] + [(None, None)] * 3
    assert [row[2] for row in evaluate(db, classifier, none)][:4] == [0, None, None, None]
    assert importances(db, regression, none) == {}
    assert importances(db, regression, "SELECT * FROM t LIMIT 1") == {"x": 0}
    assert evaluate(db, regression)[3] == ("r2", None, 0, 1)
    assert evaluate(db, classifier)[3] == ("auc", None, None, None)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_imported_trees(db, library):
    rng = np.random.default_rng(5)
    trees = [forests.random_tree(rng, 7, 3) for _ in range(4)]  # None splits on the fourth.
    x = normal(5, 1500, 4)
    margins = np.array([forests.margin(library, trees, row) for row in x])
    y = margins + normal(6, 1500) / 4
    db.fill("t(a, b, c, d, y)", np.column_stack([x, y]).tolist())
    fit = db.one("SELECT fit FROM tfit('t', 'y label, a number, b number, c number, d number')")
    model = db.call("tensor_model", getattr(forests, f"{library}_file")(trees, 4), fit)
    assert evaluate(db, model)[3][2] == pytest.approx(metrics.r2_score(y, margins), 1e-5)
    found = importances(db, model)
    assert found["d"] == 0
    for at, name in enumerate("abc"):
        shuffled = x.copy()
        shuffled[:, at] = np.roll(x[:, at], 1)
        errors = y - [forests.margin(library, trees, row) for row in shuffled]
        rises = errors ** 2 - (y - margins) ** 2
        assert found[name] == pytest.approx(rises.mean(), abs=6 * rises.std() / len(y) ** 0.5)
    for row in x[:5]:
        values = forests.shapley_values(library, trees, row)
        reasons = dict(json.loads(db.call("tensor_reasons", model, *row)))
        assert [reasons.get(name, 0) for name in "abcd"] == pytest.approx(values[:4], abs=1e-5)


def test_importance_of_two_rows_is_a_swap(db):
    db.fill("t(a, word, b, y)", [(1, "p", 2, 0), (None, None, None, None), (4, "q", 2, 1)])
    spec = "y label, b number, word onehot, a number"
    names = json.loads(db.one("SELECT tensor_feature_names(fit) FROM tfit('t', ?)", spec))
    weights = {"a": 0.5, "b": 1, "word=p": 2, "word=q": -1}
    coef = [weights[name] for name in names]
    margins = {None: [4.5, 3], "a": [6, 1.5], "word": [1.5, 6], "b": [4.5, 3]}
    for link, loss in [
        ("identity", lambda m: metrics.mean_squared_error([0, 1], m)),
        ("logistic", lambda m: metrics.log_loss([0, 1], 1 / (1 + np.exp(-np.array(m))))),
    ]:
        rises = {name: loss(m) - loss(margins[None]) for name, m in margins.items() if name}
        found = importances(db, linear(db, spec, coef=coef, link=link))
        assert found == pytest.approx(rises)
        assert list(found) == sorted(rises, key=rises.get, reverse=True)


def test_importance_shuffles_a_sorted_source_whole_at_any_limit(db):
    x = normal(7, 6000, 3)
    x = x[x[:, 0].argsort()]
    db.fill("t(a, b, c, y)", np.column_stack([x, x @ [2, -3, 0.5]]).tolist())
    model = linear(db, "y label, a number, b number, c number", coef=[2, -3, 0.5])
    found = importances(db, model)
    assert list(found) == ["b", "a", "c"]
    assert [found[name] for name in "abc"] == pytest.approx(2 * x.var(axis=0) * [4, 9, 0.25], 0.05)
    db.execute("PRAGMA threads = 2")
    db.call("tensor_memory_limit", 100_000)
    assert importances(db, model) == importances(db, model, "SELECT * FROM t") == found
    db.execute("PRAGMA temp_store = MEMORY")
    for table in ["timportance", "tevaluate"]:
        assert "tensor_memory_limit" in db.error(f"SELECT * FROM {table}('t', ?)", model)


@pytest.mark.parametrize("table", ["tevaluate", "timportance"])
@pytest.mark.parametrize(
    "spec, keys, source, message",
    [
        (None, {}, "t", "the model has no fit"),
        ("x number", {}, "t", "the model has a fit without a label"),
        ("y label, x number", {"coef": [[1], [2]]}, "t", "predicts 2 numbers for each row"),
        ("y label, x number", {}, "SELECT x FROM t", "no column 'y'"),
        ("y label, x number", {}, "SELECT y FROM t", "no column 'x'"),
        ("y label, x number", {}, "SELECT x, 'tall' AS y FROM t", "row 1, column 'y': the model"),
        ("y label, x number", {}, "SELECT x, 9e999 AS y FROM t", "a finite number, not inf"),
        ("y label, x number", {}, "SELECT x, x'00' AS y FROM t", "a number or a category"),
        ("y label, x number", {}, "SELECT nullif(x, 2) AS x, y FROM t", "row 2: column 'x'"),
        ("y label, x number", {"coef": [400], "link": "exp"}, "t", "a prediction is not finite"),
        ("y label, x number", {"link": "logistic", "classes": ["no", "yes"]}, "t",
         "column 'y' has none of the model's classes: it has '0', and the model has 'no' and"),
    ],
)
def test_errors(db, table, spec, keys, source, message):
    db.fill("t(x, y)", [(1, 0), (2, 1), (1, 1)])
    keys = {"coef": [1], **keys}
    model = linear(db, spec, **keys) if spec else db.call("tensor_model", json.dumps(keys))
    assert message in db.error(f"SELECT * FROM {table}(?, ?)", source, model)


def test_a_bad_prediction_names_its_row(db):
    db.fill("t(x, y)", [(1, 0), (2, 1), (1, 1)])
    model = linear(db, "y label, x number", coef=[400], link="exp")
    assert "row 2: a prediction" in db.error("SELECT * FROM tevaluate('t', ?)", model)


def test_reasons_are_the_ten_greatest_parts_of_the_predicted_class(db):
    weights, rows = normal(8, 3, 25), normal(9, 12, 25)
    model = db.call("tensor_model", json.dumps({"coef": weights.tolist(), "link": "softmax"}))
    assert len(set((rows @ weights.T).argmax(axis=1))) == 3
    for row in rows:
        parts = weights[(weights @ row).argmax()] * row
        expected = [[int(at), parts[at]] for at in np.argsort(-abs(parts))[:10]]
        assert json.loads(db.call("tensor_reasons", model, *row)) == expected


def test_reasons_name_the_words_and_sum_to_the_explanation(db):
    texts = ['a "prize" now', "lunch now", "win a prize", "lunch later"] * 5
    db.fill("t(body, n, y)", [(text, len(text), "prize" in text) for text in texts])
    model = db.one("SELECT model FROM ttrain('t', 'y label, n zscore, body tfidf')")
    record = db.call("tensor_record", "n", 7, "body", "prize now")
    reasons = dict(json.loads(db.call("tensor_reasons", model, record)))
    assert reasons["body=prize"] > 0 and reasons["body=lunch"] > 0  # The second is by its absence.
    sums = [sum(part for name, part in reasons.items() if name.startswith(c)) for c in "nb"]
    assert sums == pytest.approx(to_array(db.call("tensor_explain", model, record))[:2])
    assert db.one("SELECT json_type(json_array(tensor_reasons(?, ?)), '$[0]')", model,
                  record) == "array"


def test_reasons_at_the_edges(db):
    model = db.call("tensor_model", '{"coef": [1, -1, 1]}')
    assert db.call("tensor_reasons", model, 0, 2, 2) == "[[1,-2.0],[2,2.0]]"
    assert db.call("tensor_reasons", model, "[0,0,0]") == "[]"
    assert db.call("tensor_reasons", model, None) is db.call("tensor_reasons", None, 1) is None
    several = db.call("tensor_model", '{"coef": [[1], [2]]}')
    assert "2 margins and no classes" in db.error("SELECT tensor_reasons(?, 1)", several)
    wide = db.call("tensor_model", forests.lightgbm_file([1.0], 20000))
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
    sparse = '{"shape": [20000], "indices": [[0]], "values": [1]}'
    assert "too big" in db.error("SELECT tensor_reasons(?, ?)", wide, sparse)


def test_labels_are_read_as_the_model_reads_them(db):
    db.fill("t(x, price, answer)", [(1, "$1,000.50", "YES"), (2, "N/A", "?"), (-3, "$7", "no")])
    regression = linear(db, "price label(unit=$), x number", coef=[1])
    assert [row[2] for row in evaluate(db, regression)][::2] == [2, (999.5 + 10) / 2]
    classifier = linear(db, "answer label(nocase=1), x number", coef=[1], link="logistic",
                        classes=["No", "Yes"])
    assert [row[2] for row in evaluate(db, classifier)][:2] == [2, 1]


@pytest.mark.parametrize("options", ["model=trees, rounds=8", "model=auto"])
def test_trees_of_ttrain_with_missing_numbers_and_words(db, options):
    a, b = normal(10, 2, 300)
    words = random.Random(11).choices(["red wine", "red tea", "green tea", "water"], k=300)
    y = (abs(a) + ["tea" in word for word in words] > 1.2).astype(int)
    rows = [(p, word, q if q < 1 else None, int(label))
            for p, word, q, label in zip(a, words, b, y)]
    db.fill("t(a, words, b, y)", rows)
    spec = "y label, a number, words tfidf, b zscore(fill=0, indicator=1)"
    model = db.one("SELECT model FROM ttrain('t', ?, ?)", spec, options)
    assert json.loads(db.call("tensor_model_json", model))["trees"] > 0

    def chances(rows):
        return np.array([db.call("tensor_predict", model, *row[:3]) for row in rows])

    probabilities = np.column_stack([1 - chances(rows), chances(rows)])
    assert_rows(evaluate(db, model), expected_for_classes(y.tolist(), probabilities, [0, 1]))
    assert list(importances(db, model))[-1] == "b"  # The label does not depend on it.

    db.fill("pair(a, words, b, y)", pair := [(0.1, "water", None, 0), (2, "green tea", 0.5, 1)])
    found = importances(db, model, "pair")
    for at, name in enumerate(["a", "words", "b"]):
        swapped = [(*row[:at], other[at], *row[at + 1:]) for row, other in zip(pair, pair[::-1])]
        before, after = (metrics.log_loss([0, 1], chances(each)) for each in (pair, swapped))
        assert found[name] == pytest.approx(after - before)

    reasons = json.loads(db.call("tensor_reasons", model, *pair[1][:3]))
    sums = [sum(part for name, part in reasons if name[0] == letter) for letter in "awb"]
    assert sums == pytest.approx(to_array(db.call("tensor_explain", model, *pair[1][:3]))[:3])
