"""The functions of models and tpredict, against NumPy and trees that are walked by hand."""

import json
import math

import numpy as np
import pytest
from forests import FILES, Split, lightgbm_file, margin, random_tree, shapley_values, xgboost_file

from support import Decoded, connect, encode, to_array

ANSWERS = "prediction, predicted_margin, explanation"
STEP = Split(0, 0.5, 1.0, 2.0)
HOMES = [(1, 2, "Bern", "big garden", 5), (2, 4, "Bern", "garden", None), (3, None, "Thun", "", 7),
         (4, 4, None, "big lake", 1)]


def linear(db, fit=None, **members):
    return db.call("tensor_model", json.dumps(members), fit)


def sparse_vector(entries, width):
    return json.dumps({"shape": [width], "indices": [[i] for i in entries],
                       "values": [None if math.isnan(x) else x for x in entries.values()]})


def homes_fit(db, spec):
    db.fill("homes(id, rooms, town, note, price)", HOMES)
    return db.one("SELECT fit FROM tfit('homes', ?)", spec)


@pytest.mark.parametrize("link, function", [
    ("identity", lambda m: m), ("exp", np.exp), ("logistic", lambda m: 1 / (1 + np.exp(-m))),
    ("softmax", lambda m: np.exp(m) / np.exp(m).sum())])
def test_linear_models(db, link, function):
    random = np.random.default_rng(1)
    coef, intercept = random.normal(size=(3, 4)), random.normal(size=3)
    x = np.array([1, 0, -2, 0.5])
    model = linear(db, coef=coef.tolist(), intercept=intercept.tolist(), link=link)
    for arguments in [encode(x)], [encode(x, x != 0)], [str(x)], [1, " 0 ", "-2", 0.5]:
        def answer(name):
            return to_array(db.call(name, model, *arguments))
        assert answer("tensor_margin") == pytest.approx(coef @ x + intercept, rel=1e-14)
        assert answer("tensor_predict") == pytest.approx(function(coef @ x + intercept), rel=1e-14)
        assert (answer("tensor_explain") == np.column_stack([coef * x, intercept])).all()
    assert Decoded(db.call("tensor_explain", model, encode(x))).axes == [
        "output", {"feature": [0, 1, 2, 3, "(bias)"]}]
    described = json.loads(db.call("tensor_model_json", model))
    assert (described["coef"], described["intercept"]) == (coef.tolist(), intercept.tolist())


def test_labels_keep_their_types_and_a_tie_goes_to_the_first(db):
    model = linear(db, coef=[[1, 0], [0, 1], [-1, -1]], link="softmax", classes=[7, "é\"", 2.5])
    rows = [(2, 1), (1, 2), (-1, -1), (1, 1)]
    assert [db.call("tensor_classify", model, *row) for row in rows] == [7, "é\"", 2.5, 7]
    assert json.loads(db.call("tensor_model_json", model))["classes"] == [7, "é\"", 2.5]
    two = linear(db, coef=[1], link="logistic")
    assert [db.call("tensor_classify", two, x) for x in (-1, 0, 1e-300)] == [0, 0, 1]


def test_extreme_margins(db):
    model = linear(db, coef=[[1e300], [-1e300]], link="softmax")
    assert to_array(db.call("tensor_predict", model, 1e300)).tolist() == [1, 0]
    assert db.call("tensor_predict", linear(db, coef=[1], link="logistic"), -1e4) == 0
    assert "not a number" in db.error("SELECT tensor_predict(?, 1e300, 1e300)",
                                      linear(db, coef=[1e300, -1e300]))


def test_nulls(db):
    one, two = (db.call("tensor_model", xgboost_file([STEP], width)) for width in (1, 2))
    for name in "tensor_predict", "tensor_margin", "tensor_classify", "tensor_explain":
        assert [db.call(name, *call) for call in [(None, 1), (two, None), (two, "")]] == [None] * 3
    assert db.call("tensor_model", None) is db.call("tensor_model_json", None) is None
    assert [db.call("tensor_predict", one, x) for x in (None, "", 0, "0", "[0]", encode([0]))] == [
        2, 2, 1, 1, 1, 1]


@pytest.mark.parametrize("arguments, message", [
    ("1", "each of the model's 2 features, not 1 value"),
    ("1, 2, 3", "2 features, not 3 values"),
    ("'[1, 2, 3]'", "2 features, not the shape [3]"),
    ("'[[1, 2]]'", "not the shape [1,2]"),
    ("'[\"a\", \"b\"]'", "text"),
    ("1, 'x'", "position 1: expected a number"),
    ("1, NULL", "position 1: the value is missing"),
    ("'{\"shape\":[2],\"indices\":[[1]],\"values\":[null]}'", "position 1: the value is missing"),
    ("9e999, 1", "position 0: a linear model needs a finite value"),
    ("tensor_record('a', 1)", "no names"),
])
def test_wrong_arguments(db, arguments, message):
    assert message in db.error(f"SELECT tensor_predict(?, {arguments})", linear(db, coef=[1, 2]))


@pytest.mark.parametrize("call, message", [
    ("tensor_predict(:model)", "at least 2 arguments"),
    ("tensor_predict('{\"coef\":[1]}', 1)", "expected a model from tensor_model"),
    ("tensor_model_json(tfit('a number', 1))", "not a fit"),
    ("tensor_classify(:model, 1)", "regression"),
    ("tensor_fit(:model)", "holds no fit"),
    ("tensor_model(7)", "not 7"),
    ("tensor_model(:model, 'iterations=1')", "expected a fit"),
    ("tensor_model(:model, :model)", "not a model"),
    ("tensor_model(:model, NULL, 'iterations=3')", "at most 2"),
    ("tensor_model(:model, NULL, 'iterations=0')", "at least 1"),
    ("tensor_model(:model, NULL, 'trees=1')", "iterations"),
    ("tensor_model('{\"coef\":[1]}', NULL, 'iterations=1')", "a model with trees"),
    ("tensor_model(:model, tfit('a number, b number', 1, 2))", "1 features, but the fit makes 2"),
    ("tensor_model(tensor_model(:model, tfit('a number', 1)), tfit('b number', 1))", "another fit"),
])
def test_wrong_calls(db, call, message):
    model = db.call("tensor_model", xgboost_file([STEP, STEP], 1))
    assert message in db.error(f"SELECT {call}", *[model][:":model" in call])


def test_description(db):
    model = db.call("tensor_model", xgboost_file([STEP, 1.0], 2, ["a", "b\""]))
    assert json.loads(db.call("tensor_model_json", model)) == {
        "origin": "XGBoost 2.1.0", "objective": "reg:squarederror", "link": "identity",
        "inputs": ["a", "b\""], "features": 2, "outputs": 1, "classes": None, "bytes": len(model),
        "iterations": 2, "trees": 2, "splits": 1}


@pytest.mark.parametrize("library", FILES)
@pytest.mark.parametrize("spec", [
    "rooms zscore(indicator=1), price label, town vocab, note vocab",
    "rooms number, town onehot, price label, note tfidf",
    "rooms number, town hash(n=5000), note tfidf, price label"])
def test_a_model_sees_the_vector_of_its_fit(db, library, spec):
    fit = homes_fit(db, spec)
    vectors = [Decoded(x) for x, in db.rows("SELECT features FROM tapply('homes', ?)", fit)]
    width, = vectors[0].shape
    used = sorted({0, *(i for x in vectors for i in np.flatnonzero(x.dense()).tolist())})
    file = FILES[library]([random_tree(np.random.default_rng(i), 9, used) for i in range(5)], width)
    # Random splits show nothing of how they were trained.
    options = "absent=missing" if library == "xgboost" else None
    bare, model = db.call("tensor_model", file), db.call("tensor_model", file, fit, options)
    assert db.call("tensor_fit", model) == fit
    assert db.call("tensor_model", bare, fit, options) == model
    assert db.call("tensor_model", model, fit) == model
    expected = db.rows("SELECT tensor_predict(?, features) FROM tapply('homes', ?)", bare, fit)
    for sql in ["SELECT tensor_predict(?, rooms, town, note) FROM homes",
                "SELECT tensor_predict(?, tensor_record('NOTE', note, 'id', id, 'town', town, "
                "'rooms', rooms)) FROM homes", "SELECT prediction FROM tpredict('homes', ?)"]:
        assert db.rows(sql, model) == expected

    names = json.loads(db.call("tensor_feature_names", fit))
    columns = [[name.startswith(column) for name in names] + [False]
               for column in ("rooms", "town", "note")] + [[False] * width + [True]]
    for by_column, by_feature in db.rows(
            "SELECT explanation, tensor_explain(?, features) "
            "FROM tpredict('homes', ?) JOIN tapply('homes', ?) USING (key)", bare, model, fit):
        assert Decoded(by_column).axes == [{"feature": ["rooms", "town", "note", "(bias)"]}]
        assert to_array(by_column) == pytest.approx(np.array(columns) @ to_array(by_feature))


def test_errors_with_a_fit_name_the_column(db):
    model = linear(db, homes_fit(db, "town onehot, rooms zscore, id zscore"), coef=[1, 2, 3, 4])
    message = db.error("SELECT tensor_predict(?, 'Bern', NULL, 1)", model)
    assert "column 'rooms'" in message and "missing" in message and "fill" in message
    assert "'town'" in db.error("SELECT tensor_predict(?, tensor('[0.5]'), 1, 1)", model)
    assert "no field 'id'" in db.error(
        "SELECT tensor_predict(?, tensor_record('town', 'Bern', 'rooms', 1))", model)
    assert db.call("tensor_predict", model, None) is None


@pytest.mark.parametrize("library", FILES)
@pytest.mark.parametrize("splits", [1, 4, 25])
def test_explanations_are_shapley_values(db, library, splits):
    random = np.random.default_rng(splits)
    trees = [random_tree(random, splits, range(5), sets=0.2), 0.5, random_tree(random, 6, [1])]
    model = db.call("tensor_model", FILES[library](trees, 6))
    for row in np.where(random.random((4, 6)) < 0.2, np.nan, random.normal(size=(4, 6))).tolist():
        assert to_array(db.call("tensor_explain", model, *row)) == pytest.approx(
            shapley_values(library, trees, row), abs=1e-5 if library == "xgboost" else 1e-12)


@pytest.mark.parametrize("library", FILES)
def test_deep_trees(db, library):
    def chain(depth):
        tree = 8.0
        for level in range(depth):
            tree = Split(level % 300, -1.0, float(level % 5), tree)
        return db.call("tensor_model", FILES[library]([tree], 300))

    row = encode(np.zeros(300))
    assert to_array(db.call("tensor_explain", chain(1000), row)).sum() == pytest.approx(8, abs=1e-4)
    deeper = chain(5000)
    assert db.call("tensor_predict", deeper, row) == 8
    assert "more than 1000 deep" in db.error("SELECT tensor_explain(?, ?)", deeper, row)


@pytest.fixture(scope="module", params=FILES)
def forest(request, tmp_path_factory):
    """A file of rows, trees that take every way of scoring, and the margins. Feature 0 has more
    thresholds than a byte can rank, and some trees have too many splits or sets to quantize."""
    random = np.random.default_rng(3)
    trees = [random_tree(random, splits, features, sets) for splits, features, sets in [
        (255, [0], 0), (200, [0], 0), (256, range(4), 0), (0, [0], 0), (30, range(4), 0.6),
        *[(12, range(4), 0.2)] * 8]]
    pool = [node.threshold for tree in trees[:2] for node in (tree, tree.left, tree.right)]
    pool += [*np.nextafter(pool, 9), math.nan, 0, -0.5, 1, 2, 3, math.inf, -math.inf]
    rows = np.where(random.random((2600, 4)) < 0.3, random.choice(pool, (2600, 4)),
                    random.normal(size=(2600, 4)))
    path = tmp_path_factory.mktemp("forest") / "rows.db"
    db = connect(path)
    db.execute("BEGIN")
    db.fill("t(id, d, c, b, a)", [(i, *row[::-1]) for i, row in enumerate(rows.tolist())])
    db.execute("COMMIT")
    model = db.call("tensor_model", FILES[request.param](trees, 4, "abcd"))
    db.close()
    return path, model, [(i, margin(request.param, trees, row))
                         for i, row in enumerate(rows.tolist())]


@pytest.mark.parametrize("setting", [
    "PRAGMA threads = 0", "PRAGMA threads = 3", "SELECT tensor_page_reader(0)",
    "SELECT tensor_memory_limit(30000)", "SELECT tensor_memory_limit(1000)"])
def test_a_table_scores_as_a_walk_does(forest, setting):
    path, model, expected = forest
    db = connect(path)
    db.rows(setting)
    assert db.rows("SELECT key, prediction FROM tpredict('t', ?)", model) == expected
    alone = db.rows("SELECT id, tensor_predict(?, a, b, c, d) FROM t LIMIT 99", model)
    assert alone == expected[:99]
    db.close()


@pytest.mark.parametrize("library", FILES)
def test_wide_sparse_rows(db, library):
    random = np.random.default_rng(4)
    width = 2**31 - 1
    features = [0, 5, 70_000, 2**30, width - 1]
    trees = [random_tree(random, 10, features) for _ in range(6)]
    model = db.call("tensor_model", FILES[library](trees, width))
    rows = [{i: float(random.choice([0, math.nan, *random.normal(size=4)]))
             for i in sorted([3, *features]) if random.random() < 0.5} for _ in range(600)]
    db.fill("t(x)", [[sparse_vector(row, width)] for row in rows] + [[None]])
    expected = [(margin(library, trees, row),) for row in rows] + [(None,)]
    assert db.rows("SELECT prediction FROM tpredict('t', ?)", model) == expected
    assert db.rows("SELECT tensor_predict(?, x) FROM t", model) == expected
    assert "too big" in db.error("SELECT tensor_explain(?, x) FROM t", model)


def test_the_called_form(db):
    fit = homes_fit(db, "price label, town onehot, id number")
    model = linear(db, fit, coef=[1, -9, 2], link="logistic", classes=["no", "yes"])
    cursor = db.execute("SELECT * FROM tpredict('homes', ?)", [model])
    assert [column[0] for column in cursor.description] == ["key", "prediction"]
    assert db.rows(f"SELECT rowid, key, label, predicted_class, {ANSWERS} "
                   "FROM tpredict('homes', ?)", model) == db.rows(
        "SELECT rowid, id, CAST(price AS TEXT), tensor_classify(?1, town, id), "
        "tensor_predict(?1, town, id), tensor_margin(?1, town, id), tensor_explain(?1, town, id) "
        "FROM homes", model)
    assert db.rows("SELECT DISTINCT label FROM tpredict('SELECT town, id FROM homes', ?)",
                   model) == [(None,)]
    assert db.rows("SELECT * FROM tpredict('SELECT * FROM homes WHERE 0', ?)", model) == []
    assert "no column 'town'" in db.error("SELECT * FROM tpredict('SELECT 1 AS id', ?)", model)
    nameless = db.call("tensor_model", '{"coef": [1, 2]}')
    for source in "SELECT id, rooms FROM homes", "SELECT id, town FROM homes":
        assert "row 1: the model has no names, so the source's last column is its vector" in (
            db.error("SELECT * FROM tpredict(?, ?)", source, nameless))
    assert "expected a model" in db.error("SELECT * FROM tpredict('homes')")
    assert "not a fit" in db.error("SELECT * FROM tpredict('homes', ?)", fit)


def test_a_bad_row_fails_only_a_query_that_asks_about_it(db):
    model = linear(db, homes_fit(db, "rooms number"), coef=[10])
    table = "tpredict('homes', ?)"
    assert db.rows(f"SELECT * FROM {table} WHERE key <> 3", model) == [(1, 20), (2, 40), (4, 40)]
    for sql in (f"SELECT * FROM {table}",
                f"SELECT prediction FROM homes CROSS JOIN {table} ON key = id"):
        assert db.error(sql, model).startswith("tpredict: row 3: column 'rooms': the value is")


def test_rows_kept_for_a_join_give_every_answer(db):
    db.fill("t(id, x)", [(i, sparse_vector({i: i / 2} if i else {}, 99)) for i in range(9)])
    model = linear(db, coef=[list(range(99)), [1] * 99])
    alone = db.rows(f"SELECT {ANSWERS} FROM tpredict('t', ?)", model)
    assert to_array(alone[4][0]).tolist() == [8, 2]
    joined = db.rows(f"SELECT {ANSWERS} FROM t CROSS JOIN tpredict('t', ?) ON key = id", model)
    assert joined == alone


def test_the_created_form(tmp_path):
    db = connect(tmp_path / "homes.db")
    db.fill("t(key, a, prediction, explanation)", [(1, 0, "p", "e"), (2, 1, "q", "f")])
    db.fill("current(model)", [[db.call("tensor_model", lightgbm_file([STEP], 1, "A"))]])
    db.execute("CREATE VIRTUAL TABLE scored USING tpredict(t, model=current)")
    db.close()
    db = connect(tmp_path / "homes.db")
    db.execute("PRAGMA trusted_schema = OFF")
    assert [column[0] for column in db.execute("SELECT * FROM scored").description] == [
        "key", "a", "prediction_", "explanation_", "prediction"]
    assert db.rows("SELECT *, predicted_margin FROM scored") == [
        (1, 0, "p", "e", 1, 1), (2, 1, "q", "f", 2, 2)]
    db.rows("UPDATE current SET model = tensor_model(?)", lightgbm_file([STEP, STEP], 1, "a"))
    db.execute("UPDATE t SET a = (SELECT prediction FROM scored WHERE scored.key = t.key)")
    assert db.rows("SELECT a FROM t") == [(2,), (4,)]
    db.execute("DELETE FROM current")
    assert "expected one row" in db.error("SELECT * FROM scored")
    db.executescript("DROP TABLE current; DROP TABLE scored")
    assert "model=NAME" in db.error("CREATE VIRTUAL TABLE scored USING tpredict(t)")
    db.close()
