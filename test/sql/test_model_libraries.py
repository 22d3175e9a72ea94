"""Models that XGBoost and LightGBM train give those libraries' own answers.

The system's XGBoost is the oldest that is supported. $TENSOR_PEERS has the newest, and LightGBM."""

import functools
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import encode, to_array

PEERS = os.environ.get("TENSOR_PEERS")
# The Python, the libraries that one run of it trains with, and the one to test.
LIBRARIES = {
    "old XGBoost": (sys.executable, ("xgboost",), "xgboost"),
    "new XGBoost": (PEERS, ("xgboost", "lightgbm"), "xgboost"),
    "LightGBM": (PEERS, ("xgboost", "lightgbm"), "lightgbm"),
}
CLASSIFIERS = {"binary:logistic", "binary:logitraw", "binary:hinge", "multi:softmax",
               "multi:softprob", "forest", "vector classes", "binary", "cross_entropy",
               "multiclass", "multiclassova", "rf"}


@functools.cache
def train(python, modules):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LD_")}
    return json.loads(subprocess.check_output(
        [python, Path(__file__).with_name("boosters.py"), *modules], env=environment))


class Library:
    def __init__(self, python, modules, module):
        self.cases = dict(train(python, modules)[module])
        self.refused = self.cases.pop("refused")
        self.tolerance = 2e-6 if module == "xgboost" else 1e-12

    def each(self, db, answer):
        """The name, model and case of those that have this answer, with their rows in `t`."""
        cases = {name: case for name, case in self.cases.items() if {answer, "rows"} <= set(case)}
        assert len(cases) >= 20
        for name, case in cases.items():
            if "table" not in case:
                case["table"] = [(*row, encode(row)) for row in case["rows"]]
            db.fill("t(a, b, c, d, e, x)", case["table"])
            yield name, db.call("tensor_model", bytes.fromhex(case["files"][0])), case

    def check(self, name, rows, expected, slack=1):
        ours = np.array([to_array(value) for value, in rows])
        expected = np.reshape(expected, ours.shape)
        scale = np.abs(expected).reshape(len(ours), -1).max(1).clip(1)
        errors = np.abs(ours - expected).reshape(len(ours), -1).max(1) / scale
        errors[(ours == expected).reshape(len(ours), -1).all(1)] = 0
        assert errors.max() <= slack * self.tolerance, (name, errors.argmax())


@pytest.fixture(scope="module", params=[
    pytest.param(name, marks=[pytest.mark.peers] * (python != sys.executable))
    for name, (python, _, _) in LIBRARIES.items()])
def library(request):
    python, modules, module = LIBRARIES[request.param]
    if not python:
        pytest.skip("TENSOR_PEERS is not set")
    if python == sys.executable and not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")
    return Library(python, modules, module)


def test_predictions_and_margins(db, library):
    for name, model, case in library.each(db, "prediction"):
        predictions = db.rows("SELECT tensor_predict(?, x) FROM t", model)
        library.check(name, predictions, case["prediction"])
        assert db.rows("SELECT tensor_predict(?, a, b, c, d, e) FROM t", model) == predictions
        # Four times the rows, so that the table changes from walking trees to quantizing them.
        rows = db.rows("SELECT prediction FROM tpredict('SELECT x FROM (VALUES (1), (2), (3), (4)) "
                       "CROSS JOIN t', ?)", model)
        assert rows == 4 * predictions, name
        if "margin" in case:
            library.check(name, db.rows("SELECT tensor_margin(?, x) FROM t", model), case["margin"])


def test_absent_entries(db, library):
    for name, model, case in library.each(db, "sparse"):
        db.fill("t(x)", [[encode(row, np.array(stored))]
                         for row, stored in zip(case["rows"], case["stored"])])
        library.check(name, db.rows("SELECT tensor_margin(?, x) FROM t", model), case["sparse"])


def test_explanations(db, library):
    for name, model, case in library.each(db, "explanation"):
        rows = db.rows("SELECT tensor_explain(?, x) FROM t LIMIT 100", model)
        library.check(name, rows, case["explanation"][:100], slack=5)


def test_an_explanation_sums_to_the_margin(db, library):
    for name, model, case in library.each(db, "margin"):
        if name == "linear leaves":
            assert "linear leaves" in db.error("SELECT tensor_explain(?, x) FROM t", model)
            continue
        rows = db.rows("SELECT tensor_sum(explanation, 'feature') FROM tpredict('t', ?) LIMIT 20",
                       model)
        library.check(name, rows, case["margin"][:20], slack=5)


def test_classes(db, library):
    for name, model, case in library.each(db, "margin"):
        sql = "SELECT tensor_classify(?, x) FROM t"
        if name not in CLASSIFIERS:
            assert "no classes" in db.error(sql, model), name
            continue
        margins = np.array(case["margin"])
        expected = margins.argmax(1) if margins.ndim == 2 else (margins > 0).astype(int)
        assert [value for value, in db.rows(sql, model)] == expected.tolist(), name


def test_fewer_iterations(db, library):
    for name, model, case in library.each(db, "two iterations"):
        cut = db.call("tensor_model", model, None, "iterations=2")
        assert db.call("tensor_model", bytes.fromhex(case["files"][0]), None, "iterations=2") == cut
        library.check(name, db.rows("SELECT tensor_margin(?, x) FROM t", cut),
                      case["two iterations"])


def test_each_way_of_saving_gives_one_model(db, library):
    for name, case in library.cases.items():
        files = [bytes.fromhex(file) for file in case["files"]]
        models = {db.call("tensor_model", file) for file in [*files, files[0].decode()]}
        assert len(models) == 1, name


def test_named_categories(db, library):
    if "frame" not in library.cases:
        pytest.skip("this version does not name categories")
    case = library.cases["frame"]
    model = db.call("tensor_model", bytes.fromhex(case["files"][0]))
    db.fill("t(size, town, floor)", case["frame"])
    db.execute("""CREATE TABLE imported AS SELECT coalesce(floor || '.0 ', '') AS " Floor",
                  coalesce(' ' || town || char(160), '') AS TOWN, size FROM t""")
    for sql in ["SELECT tensor_predict(?, size, town, floor) FROM t",
                "SELECT tensor_predict(?, tensor_record('town', town, 'floor', floor * 1.0, "
                "'size', size)) FROM t",
                "SELECT prediction FROM tpredict('t', ?)",
                "SELECT prediction FROM tpredict('imported', ?)"]:
        library.check(sql, db.rows(sql, model), case["prediction"])


def test_what_would_be_scored_wrongly_is_refused(db, library):
    for name, file in library.refused.items():
        assert name in db.error("SELECT tensor_model(?)", bytes.fromhex(file))
