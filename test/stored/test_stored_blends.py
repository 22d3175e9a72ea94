"""The models of version 2 in models_v2.db still score as they did. Change none of these values."""

import pytest

from support import open_stored, to_array

# A model, its arguments, and the margin.
MARGINS = [
    ("linear", [4, "red"], 10.494958462883794), ("linear", [None, "blue"], 20.3224822677808),
    ("blend", [4, "red"], 14.831700410613953), ("blend", [None, "blue"], 20.47424579033492),
    ("classes", [4, "red"], [-1.6999113534638823, 0.07782566507450062, -2.190010104217134]),
    ("classes", [None, "blue"], [-1.6999113534638823, -1.5033319699178262, -0.35456292087015606]),
    ("quantile", [4, "red"], 17), ("quantile", [None, "blue"], 22),
]


@pytest.fixture
def db(tmp_path):
    yield from open_stored("models_v2.db", tmp_path)


def answer(db, function, name, *arguments):
    model = db.one("SELECT model FROM models WHERE name = ?", name)
    return to_array(db.call(function, model, *arguments)).tolist()


@pytest.mark.parametrize("name, arguments, margin", MARGINS)
def test_margins(db, name, arguments, margin):
    assert answer(db, "tensor_margin", name, *arguments) == margin


@pytest.mark.parametrize("name, parts", [
    ("linear", [-0.9803427419354839, -0.008032128514056339, 11.483333333333333]),
    ("blend", [3.491866456323911, -0.13932308133136687, 11.479157035621403]),
])
def test_explanations(db, name, parts):
    assert answer(db, "tensor_explain", name, 4, "red") == pytest.approx(parts, rel=1e-12)


def test_checksums_and_the_created_table(db):
    assert db.one("SELECT sum(tensor_model(model) = model) FROM models") == 4
    assert db.one("SELECT prediction FROM scored LIMIT 1") == 2.0691666185204123
