"""A library's model is joined to a fit as it was trained, or is refused."""

import json

import numpy as np
import pytest
from forests import FILES, Split, lightgbm_file, xgboost_document, xgboost_file

from support import encode

# It gives 1, 2 or 4, and is not the same with its features swapped.
TREE = Split(0, 0.5, Split(1, 0.5, 1.0, 2.0), 4.0)
ROWS = [(0, 0), (0, 1), (1, 0)]


def linear_file(trees, width, names):
    return json.dumps({"coef": [[4, 2], [1, 0]], "feature_names": names})


def predictions(db, file, fit, rows, options=None):
    model = db.call("tensor_model", file, fit, options)
    return [db.call("tensor_predict", model, *row) for row in rows]


@pytest.mark.parametrize("write", [*FILES.values(), linear_file])
@pytest.mark.parametrize("spec, names", [
    ("b number, a number", ["a", "b"]),
    ('"a_b" number, "a b" number', ["a-b", "a_b"]),
    ('"A <5" number, "a <5" number', ["a__5", "A__5"]),
    ('"years [old]" number, Größe number', ["größe", "Years_Old"]),
    ("f1 number, f0 number", ["f0", "f1"]),
])
def test_features_are_matched_by_name(db, write, spec, names):
    file, fit = write([TREE], 2, names), db.call("tfit", spec, 0, 0)
    expected = predictions(db, file, None, ROWS)
    swapped = [row[::-1] for row in ROWS]
    assert len(set(expected)) == 3
    assert predictions(db, file, fit, swapped) == expected
    assert predictions(db, db.call("tensor_model", file), fit, swapped) == expected
    assert predictions(db, file, fit, ROWS, "match=position") == expected


def test_the_terms_of_linear_leaves_are_matched_too(db):
    file = lightgbm_file([1.0], 2, ["a", "b"]).replace(
        "end of",
        "is_linear=1\nleaf_const=1\nnum_features=1\nleaf_features=1\nleaf_coeff=10\nend of")
    assert predictions(db, file, db.call("tfit", "b number, a number", 0, 0), [(2, 3)]) == [21]


@pytest.mark.parametrize("names", [["f0", "f1"], ["0", "1"], ["x0", "x1"], []])
def test_made_up_names_go_by_position(db, names):
    fit = db.call("tfit", "b number, a number", 0, 0)
    assert predictions(db, xgboost_file([TREE], 2, names), fit, ROWS) == [1, 2, 4]


@pytest.mark.parametrize("spec, names, stray", [
    ("a number, b number", ["a", "c"], "'c' matches none of the fit's, such as 'b'"),
    ("a number, b number", ["a", "a"], "'a' matches none"),
    ('"a<" number, "a>" number', ["a_1", "a_"], "match=position"),
])
def test_a_name_that_the_fit_lacks(db, spec, names, stray):
    fit = db.call("tfit", spec, 0, 0)
    assert stray in db.error("SELECT tensor_model(?, ?)", xgboost_file([TREE], 2, names), fit)


def test_a_fit_does_not_feed_recoded_categories(db):
    def file(names):
        document = xgboost_document([Split(0, {1}, 1.0, 2.0)], 1)
        document["learner"]["gradient_booster"]["model"]["cats"] = {"enc": [{"values": names}]}
        return json.dumps(document)

    fit = db.call("tfit", "a number", 0)
    assert predictions(db, file([0, 1]), fit, [(0,), (1,)]) == [2, 1]
    assert "category '1' as 0" in db.error("SELECT tensor_model(?, ?)", file([1, 2]), fit)


def test_splits_that_do_not_show_what_absent_entries_were(db):
    db.fill("s(c)", [("p",), ("p",), ("q",)])
    fit = db.one("SELECT tfit('c onehot', c) FROM s")
    for_zeros = Split(0, 1.0, 1.0, 2.0, missing_left=False)
    for_missing = Split(0, 2.0, 10.0, 20.0, missing_left=False)
    rows = [("p",), ("q",)]
    assert predictions(db, xgboost_file([for_zeros], 2), fit, rows) == [2, 1]
    assert predictions(db, xgboost_file([for_missing], 2), fit, rows) == [10, 20]
    both = xgboost_file([for_zeros, for_missing], 2)
    assert "absent=missing or absent=zero" in db.error("SELECT tensor_model(?, ?)", both, fit)
    assert predictions(db, both, fit, rows, "absent=zero") == [12, 11]
    assert predictions(db, both, fit, rows, "absent=missing") == [12, 22]
    assert "XGBoost's trees" in db.error("SELECT tensor_model(?, NULL, 'absent=zero')", both)


def test_labels_for_the_classes(db):
    file = lightgbm_file([Split(0, 0.5, -1.0, 1.0)], 1).replace("regression", "binary")
    sql = "SELECT tensor_model(?, NULL, ?)"
    model = db.one(sql, file, 'classes="[""no"", 7]"')
    assert [db.call("tensor_classify", model, x) for x in (0, 1)] == ["no", 7]
    assert "2 classes, but the option classes names 1" in db.error(sql, file, "classes=[1]")
    assert "labels already" in db.error(sql, model, 'classes="[1, 2]"')


def labeled_vector(sparse=False, **values):
    array = np.array(list(values.values()), float)
    return encode(array, array != 0 if sparse else None, axes=[{"f": list(values)}])


@pytest.mark.parametrize("sparse", [False, True])
def test_without_a_fit_a_vectors_labels_are_matched_to_the_names(db, sparse):
    file = json.dumps({"coef": [1, 10, 100], "feature_names": ["a", "b", "c_d"]})
    model = db.call("tensor_model", file)
    assert db.call("tensor_model", model) == model
    for values in {"c_d": 3, "a": 1, "b": 0}, {"a": 1, "b": 0, "c d": 3}:
        assert db.call("tensor_predict", model, labeled_vector(sparse, **values)) == 301
    assert db.call("tensor_predict", model, "[3, 1, 0]") == 13
    assert "not the model's names" in db.error(
        "SELECT tensor_predict(?, ?)", model, labeled_vector(sparse, a=1, b=2, e=3))
    fit = db.one("SELECT tfit('a number, b number, c_d number', 1, 2, 3)")
    assert db.call("tensor_model", model, fit)[4:8] == bytes([1, 0, 0, 0])


def test_made_up_names_take_a_labeled_vector_by_position(db):
    model = db.call("tensor_model", '{"coef": [1, 10], "feature_names": ["f0", "f1"]}')
    assert db.call("tensor_predict", model, labeled_vector(b=1, a=2)) == 21
