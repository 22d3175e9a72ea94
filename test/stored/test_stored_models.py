"""The models of version 1 in models_v1.db still score as they did. Change none of these values."""

import math
from pathlib import Path

import numpy as np
import pytest

from support import connect, to_array

# A model, its arguments, and the margin.
MARGINS = [
    ("xgboost", [0.25, "é"], 1), ("xgboost", [None, "a"], 2), ("xgboost", [0.5, "red"], 4),
    ("vector leaves", [0, 0], [1, 2]), ("vector leaves", [0, None], [4, 3]),
    ("lightgbm", [0.5, 7], 1), ("lightgbm", [0.5, "new"], 2), ("lightgbm", [0.6, "red"], 4),
    ("linear leaves", [2, 0], 7), ("linear leaves", [None, 0], 1), ("linear leaves", [2, 1], 2),
    ("average", [0, 1], 5),
    ("linear", [1, 2], [6, -2]),
    ("with a fit", [3, "a"], 14),
]


@pytest.fixture
def db(tmp_path):
    copy = tmp_path / "models_v1.db"
    copy.write_bytes(Path(__file__).with_name("models_v1.db").read_bytes())
    connection = connect(copy)
    yield connection
    connection.close()


def answer(db, function, name, *arguments):
    return db.call(function, db.one("SELECT model FROM models WHERE name = ?", name), *arguments)


@pytest.mark.parametrize("name, arguments, margin", MARGINS)
def test_margins(db, name, arguments, margin):
    assert to_array(answer(db, "tensor_margin", name, *arguments)).tolist() == margin


def test_the_labels_of_a_vector_are_ignored(db):
    vector = db.call("tensor_label", "[0.25, 0]", '[{"f": ["word", "x"]}]')
    assert answer(db, "tensor_margin", "xgboost", vector) == answer(
        db, "tensor_margin", "xgboost", "[0.25, 0]")


def test_links_classes_and_explanations(db):
    probability = answer(db, "tensor_predict", "lightgbm", 0, "red")
    assert probability == pytest.approx(1 / (1 + math.exp(-2)), rel=1e-15)  # exp is the system's.
    assert [answer(db, "tensor_classify", "linear", x, 0) for x in (1, -1)] == ["é", 2.5]
    explanation = to_array(answer(db, "tensor_explain", "xgboost", 0, "red"))
    assert explanation == pytest.approx(np.array([-11, -5, 28]) / 12)
    assert explanation.tolist() == [-0.916666731238365, -0.4166666716337203, 2.3333334028720856]


def test_checksums_and_the_created_table(db):
    assert db.one("SELECT count(tensor_model(model)) FROM models") == 7
    assert db.rows("SELECT prediction FROM scored") == [(9,), (11,), (11,), (11,)]
