"""ttrain with model=auto: its blend's margins, explanations and loss, and where it must work."""

import json

import numpy as np
import pytest
from grown import Trained
from test_ttrain import LABELS, features, losses, optimum, predictions, train

from support import to_array


def fill(db, labels, count=200):
    random = np.random.default_rng(count)
    (a, b, noise), c = random.normal(size=(3, count)), random.integers(0, 3, count)
    y = LABELS[labels](2 * a + 2 * (b > 0) * (c == 1) + noise / 3)
    w = random.integers(1, 4, count)
    b = np.where(random.random(count) < 0.1, None, b)
    db.fill("s(a, b, c, y, w)", zip((a + 2000).tolist(), b.tolist(), c.tolist(), y, w.tolist()))
    return np.array(y), w


def described(db, model):
    return json.loads(db.call("tensor_model_json", model))


@pytest.mark.parametrize("labels", LABELS)
def test_a_blend_is_scored_and_explained_exactly(db, labels):
    y, w = fill(db, labels)
    trained = train(db, "model=auto, weight=w", "y label, a number, b number, c onehot")
    model = trained["model"]
    x, blend = features(db, model), Trained(model)
    assert blend.trees and blend.weights.any()
    assert trained["iterations"] == described(db, model)["iterations"]
    means = np.ma.average(np.ma.masked_invalid(x), axis=0, weights=w)
    np.testing.assert_allclose(blend.means, means)
    answers = db.rows("SELECT predicted_margin, explanation FROM tpredict('s', ?)", model)
    for row in np.isnan(x[:, 1]).argmin(), np.isnan(x[:, 1]).argmax():
        margins, explanation = (to_array(each) for each in answers[row])
        np.testing.assert_allclose(margins, blend.margins(x[row], range(5)).squeeze(), atol=1e-9)
        by_input = np.add.reduceat(blend.shapley_values(x[row]), [0, 1, 2, 5], axis=1)
        np.testing.assert_allclose(explanation, by_input.squeeze(), atol=1e-6)
    each_loss = losses(y, predictions(db, model), np.unique(y))
    assert trained["loss"] == pytest.approx(np.average(each_loss, weights=w), rel=1e-6)


@pytest.mark.parametrize("labels", LABELS)
def test_a_linear_model_is_explained_from_the_mean(db, labels):
    fill(db, labels)
    model = train(db, None, "y label, a number, c onehot")["model"]
    x, weights = features(db, model), np.atleast_2d(described(db, model)["coef"])
    parts = np.add.reduceat(weights * (x[0] - x.mean(0)), [0, 1], axis=1)
    bias = weights @ x.mean(0) + described(db, model)["intercept"]
    found = to_array(db.one("SELECT tensor_explain(?, a, c) FROM s LIMIT 1", model))
    np.testing.assert_allclose(found, np.column_stack([parts, bias]).squeeze(), atol=1e-8)


def held_out_error(db, x, y, options=None):
    names = ", ".join(f"x{i}" for i in range(x.shape[1]))
    db.execute("DROP TABLE IF EXISTS s")
    db.fill(f"s({names}, y)", np.column_stack([x, y]).tolist())
    model = train(db, options, "y label, *", f"SELECT * FROM s LIMIT {len(y) // 2}")["model"]
    return np.sqrt(np.mean((predictions(db, model) - y)[len(y) // 2:] ** 2))


def test_it_is_about_as_good_as_the_better_learner(db):
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(600, 4)), random.normal(size=600)
    for y in x @ [3, -2, 1, 4] + noise / 3, 4 * (x[:, 0] * x[:, 1] > 0) + noise / 3:
        auto, *others = (held_out_error(db, x, y, f"model={name}")
                         for name in ("auto", "linear", "trees"))
        assert auto < 1.1 * min(others) < max(others) / 2


@pytest.mark.parametrize("noise", [0.001, 10])
def test_a_tiny_table_gets_a_linear_model_whose_penalty_suits_it(db, noise):
    random = np.random.default_rng(1)
    x = random.normal(size=(80, 15))
    y = x.sum(1) + noise * random.normal(size=80)
    assert held_out_error(db, x, y) < 0.95 * held_out_error(db, x, y, "l2=1")
    source = "SELECT * FROM s LIMIT 40"
    model = train(db, None, "y label, *", source)["model"]
    assert "trees" not in described(db, model)
    z, found = features(db, model, source), predictions(db, model, source)
    assert any(np.allclose(found, optimum(z, y[:40], 4.0**power), atol=1e-3)
               for power in range(-8, 10))


@pytest.mark.parametrize("rows", [
    [(1, 0), (2, 1)], [(1, 5), (2, 6), (3, 9)], [(i % 2, 7) for i in range(60)],
    [(i % 9, i == 0) for i in range(60)], [(i % 9, f"c{i % 20}") for i in range(60)],
    [(i % 9, i % 9 > 4) for i in range(60)], [(i % 9, 1e300 * (i % 9)) for i in range(60)],
], ids=["two", "three", "a constant", "a class of one", "many classes", "separable", "huge"])
def test_it_works_wherever_a_linear_model_does(db, rows):
    db.fill("s(a, y)", rows)
    linear, auto = (train(db, f"model={name}", "y label, *") for name in ("linear", "auto"))
    assert linear["rows"] == auto["rows"] == len(rows)
    assert np.isfinite(predictions(db, auto["model"])).all()


@pytest.mark.parametrize("limit, has_trees", [(1_000_000, True), (20_000, False)])
def test_past_the_memory_limit_trees_learn_from_a_sample(db, limit, has_trees):
    a, b = np.random.default_rng(2).integers(0, 4, (2, 12_000))
    y = 2.0 * (a == b) + a + np.arange(len(a)) % 3
    db.fill("s(a, b, y)", sorted(zip(a.tolist(), b.tolist(), y.tolist())))
    db.call("tensor_memory_limit", limit)
    spec = "y label, a number, b number"
    trained = train(db, "model=auto", spec)
    assert trained == train(db, "model=auto", spec, "SELECT * FROM s WHERE 1")
    db.call("tensor_memory_limit", 1 << 30)
    errors = np.ravel(db.rows("SELECT y FROM s")) - predictions(db, trained["model"])
    assert trained["loss"] == pytest.approx(np.mean(errors**2))
    assert ("trees" in described(db, trained["model"])) == has_trees == (trained["loss"] < 0.8)


def test_a_quantile_without_room_for_trees_is_an_error(db):
    db.fill("s(a, y)", [(i, i % 7) for i in range(2000)])
    db.call("tensor_memory_limit", 20_000)
    message = db.error("SELECT * FROM ttrain('s', 'y label, a number', 'model=auto, quantile=0.5')")
    assert message.endswith("tensor_memory_limit")


def test_two_quantiles_give_a_range(db):
    random = np.random.default_rng(3)
    a = random.uniform(1, 5, 2400)
    y = a * random.lognormal(0, 0.5, len(a))
    db.fill("s(a, y)", zip(a.tolist(), y.tolist()))
    for share in 0.1, 0.9:
        model = train(db, f"quantile={share}", "y label, *", "SELECT * FROM s LIMIT 1200")["model"]
        below = (y <= predictions(db, model))[1200:]
        for half in a[1200:] < 3, a[1200:] >= 3:
            assert below[half].mean() == pytest.approx(share, abs=0.05)
