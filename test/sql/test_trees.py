"""ttrain with model=trees, against an exhaustive search for each tree and against NumPy."""

import json

import numpy as np
import pytest
from grown import Trained, exhaustive_leaves
from scipy.special import expit, softmax
from test_ttrain import LABELS, features, losses, predictions, train

from support import to_array

SPEC = "y label, a number, b number, c onehot, note tfidf, tags onehot"


def fill(db, labels, count=240):
    """It has a column of each form: dense, with missing numbers, of one category, and sparse."""
    random = np.random.default_rng(count)
    a, b = random.normal(size=(2, count)).round(1)
    c, words = random.integers(0, 4, count), random.integers(0, 5, (count, 4))
    tags, missing = random.random((count, 3)) < 0.4, random.random(count) < 0.2
    score = (np.abs(a) + np.where(missing, 1.5, b * (c == 1)) + (words == 2).sum(1) - 2 * tags[:, 0]
             + random.normal(size=count) / 2)
    y, w = LABELS[labels](score), random.uniform(0.2, 3, count)
    db.fill("s(a, b, c, note, tags, y, w)", zip(
        a.tolist(), np.where(missing, None, b).tolist(), ["pqrs"[i] for i in c],
        [" ".join(f"word{i}" for i in row) for row in words],
        [db.call("tensor", json.dumps(["all", *(f"t{i}" for i in np.flatnonzero(row))]))
         for row in tags], y, w.tolist()))
    return np.array(y), w


def slopes(y, margins):
    """Both have a column for each output."""
    if y.dtype.kind == "f":
        return margins - y[:, None], np.ones_like(margins)
    truth = y[:, None] == np.unique(y)
    if margins.shape[1] == 1:
        return expit(margins) - truth[:, 1:], expit(margins) * expit(-margins)
    chances, classes = softmax(margins, axis=1), truth.shape[1]
    return chances - truth, chances * (1 - chances) * classes / (classes - 1)


def best_constants(y, w):
    if y.dtype.kind == "f":
        return [np.average(y, weights=w)]
    shares = np.log(w @ (y[:, None] == np.unique(y)) / w.sum())
    return shares if len(shares) > 2 else [shares[1] - shares[0]]


def weighted_quantile(values, weights, share):
    order = np.argsort(values)
    return values[order][np.searchsorted(np.cumsum(weights[order]), share * weights.sum())]


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("leaves, depth, min_rows, l2", [(7, 99, 8, 2.5), (30, 3, 15, 0.5)])
def test_the_first_trees_are_those_of_an_exhaustive_search(db, labels, leaves, depth, min_rows, l2):
    y, w = fill(db, labels)
    trained = train(db, f"model=trees, rounds=3, rate=0.5, column_share=1, weight=w, l2={l2}, "
                        f"leaves={leaves}, depth={depth}, min_rows={min_rows}", SPEC)
    x, model = features(db, trained["model"]), Trained(trained["model"])
    np.testing.assert_allclose(model.intercepts, best_constants(y, w), rtol=1e-6)
    margins = np.tile(model.intercepts, (len(y), 1))
    for output, tree in model.trees:
        if output == 0:
            gradients, curvatures = (each.T * w for each in slopes(y, margins))
        g, h = gradients[output], curvatures[output]
        found = tree.leaves(x, np.arange(len(y)))
        assert sorted(rows.tolist() for _, rows, _ in found) == exhaustive_leaves(
            x, g, h, leaves, depth, min_rows, l2)
        for leaf, rows, _ in found:
            step = -g[rows].sum() / (h[rows].sum() + l2)
            assert leaf.value == pytest.approx(step / 2, abs=1e-6)
            margins[rows, output] += leaf.value
        assert tree.sides[1].share == pytest.approx(np.average(tree.goes_right(x), weights=w))
    assert (trained["iterations"], len(model.trees)) == (3, 3 * margins.shape[1])
    scored = db.rows("SELECT predicted_margin FROM tpredict('s', ?)", trained["model"])
    np.testing.assert_allclose([np.ravel(to_array(m)) for (m,) in scored], margins, atol=1e-12)
    each_loss = losses(y, predictions(db, trained["model"]), np.unique(y))
    assert trained["loss"] == pytest.approx(np.average(each_loss, weights=w))


@pytest.mark.parametrize("labels, rows_worth", [("numbers", 3), ("two", 20)])
def test_the_default_l2_is_the_curvature_of_some_rows(db, labels, rows_worth):
    y, w = fill(db, labels)
    _, curvatures = slopes(y, np.tile(best_constants(y, w), (len(y), 1)))
    default, given = (train(db, f"rounds=1, weight=w{more}", SPEC)["model"]
                      for more in ("", f", l2={rows_worth * np.mean(w * curvatures.T)}"))
    np.testing.assert_allclose(predictions(db, default), predictions(db, given), rtol=1e-6)


@pytest.mark.parametrize("share", [0.2, 0.9])
def test_a_quantile_splits_by_signs_and_steps_to_each_leafs_quantile(db, share):
    y, w = fill(db, "numbers")
    trained = train(db, f"quantile={share}, rounds=1, rate=0.5, column_share=1, weight=w, l2=1, "
                        "leaves=4, min_rows=20", SPEC)
    x, model = features(db, trained["model"]), Trained(trained["model"])
    residuals = y - weighted_quantile(y, w, share)
    assert y - model.intercepts == pytest.approx(residuals)
    signs = np.select([residuals < 0, residuals > 0], [1 - share, -share])
    found = model.trees[0][1].leaves(x, np.arange(len(y)))
    assert sorted(rows.tolist() for _, rows, _ in found) == exhaustive_leaves(
        x, signs * w, w, 4, 99, 20, 1)
    for leaf, rows, _ in found:
        assert leaf.value == pytest.approx(weighted_quantile(residuals[rows], w[rows], share) / 2)
    errors = y - predictions(db, trained["model"])
    pinball = np.maximum(share * errors, (share - 1) * errors)
    assert trained["loss"] == pytest.approx(np.average(pinball, weights=w))
    assert json.loads(db.call("tensor_model_json", trained["model"]))["objective"] == "quantile"


@pytest.mark.parametrize("labels", ["two", "three"])
def test_balanced_classes_multiply_the_weights(db, labels):
    y, _ = fill(db, labels)
    db.execute("UPDATE s SET w = 240.0 / ? / (SELECT count(*) FROM s AS t WHERE t.y = s.y)",
               [len(set(y))])
    balanced, weighted = (train(db, f"rounds=4, {option}", SPEC)["model"]
                          for option in ["balanced=1", "weight=w"])
    np.testing.assert_allclose(predictions(db, balanced), predictions(db, weighted), atol=1e-9)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_scale_of_the_weights_and_labels_does_not_matter(db, factor):
    fill(db, "numbers")
    plain = predictions(db, train(db, "rounds=4, weight=w", SPEC)["model"])
    db.execute("UPDATE s SET w = w * ?1, y = y * ?2", [factor, 2.0 ** np.log10(factor)])
    found = predictions(db, train(db, "rounds=4, weight=w", SPEC)["model"])
    np.testing.assert_allclose(found / 2.0 ** np.log10(factor), plain, atol=1e-6)


EXACTLY = "rounds=1, rate=1, l2=0, min_rows=1, leaves=400, column_share=1"


@pytest.mark.parametrize("values", [
    [None, -9e999, -3e38, -1e-40, 0, 1e-40, 1, 1 + 2**-23, 3e38, 9e999],
    [None, 5], [None, -9e999], [None, 9e999], [1e-38, 2e-38, 3e-38], list(range(255)),
], ids=str)
def test_every_value_can_have_a_leaf(db, values):
    db.fill("s(a, y)", [(value, i * 37 % 256) for i, value in enumerate(values)] * 2)
    model = train(db, f"{EXACTLY}, task=regression", "y label, a number")["model"]
    assert predictions(db, model) == pytest.approx(np.ravel(db.rows("SELECT y FROM s")), abs=1e-4)


def test_more_categories_than_a_byte_tells_apart(db):
    db.fill("s(c, y)", [(f"c{i}", i * i % 307) for i in range(300)])
    model = train(db, EXACTLY, "y label, c onehot")["model"]
    assert predictions(db, model) == pytest.approx(np.ravel(db.rows("SELECT y FROM s")), abs=1e-3)


def test_values_that_training_never_saw(db):
    db.fill("s(a, y)", [(0, 1), (-0.0, 1), (10, 5), (10, 5), (10, 5)])
    model = train(db, f"{EXACTLY}, task=regression", "y label, a number")["model"]
    found = [db.call("tensor_predict", model, a) for a in (-9, 5, 5.1, 9e999, None)]
    assert found == pytest.approx([1, 1, 5, 5, 5])


def test_many_values_are_cut_into_bins_of_equal_rows(db):
    a = np.r_[np.zeros(5000), np.random.default_rng(0).lognormal(0, 3, 35_000)]
    db.fill("s(a, y)", zip(a.tolist(), np.maximum(np.argsort(np.argsort(a)) - 5000, -999).tolist()))
    model = train(db, EXACTLY, "y label, a number")["model"]
    leaves = Trained(model).trees[0][1].leaves(a[:, None], np.arange(len(a)))
    zeros, *others = (len(rows) for _, rows, _ in leaves)
    assert (zeros, len(others)) == (5000, 254) and 100 < min(others) < max(others) < 180


def test_min_rows_holds_where_a_count_has_too_few_bits(db):
    random = np.random.default_rng(1)
    x = random.normal(size=(40_000, 2)).astype(np.float32)
    db.fill("s(a, b, y)", np.column_stack([x, random.standard_cauchy(len(x))]).tolist())
    db.execute("UPDATE s SET a = 9 + rowid, y = 1e6 WHERE rowid <= 2")
    x[:2, 0] = 10, 11
    trees = Trained(train(db, "rounds=2, min_rows=3", "y label, a number, b number")["model"]).trees
    sizes = [len(rows) for _, tree in trees for _, rows, _ in tree.leaves(x, np.arange(len(x)))]
    assert len(sizes) == 32 and min(sizes) >= 3


def test_it_stops_early_and_then_trains_on_all_the_rows(db):
    fill(db, "numbers", 600)
    stopped = train(db, "model=trees, rate=0.3", SPEC)
    assert stopped == train(db, f"rate=0.3, rounds={stopped['iterations']}", SPEC)
    noise = train(db, "model=trees, rate=0.3", "w label, a number, b number")
    assert noise["iterations"] < 6 < 8 < stopped["iterations"] < 60


def test_without_rows_to_hold_out_there_are_a_hundred_rounds(db):
    fill(db, "numbers", 30)
    source = "SELECT *, rowid = 1 AS only FROM s"
    assert train(db, "model=trees, weight=only", SPEC, source)["iterations"] == 100


@pytest.mark.parametrize("model", ["trees", "auto"])
def test_classes_that_part_cleanly_do_not_make_it_certain(db, model):
    db.fill("s(a, y)", [(i % 10, i % 10 > 4) for i in range(100)])
    chances = predictions(db, train(db, f"model={model}", "y label, a number")["model"])
    doubts = np.abs(chances - (np.arange(100) % 10 > 4))
    assert 1e-5 < doubts.mean() and doubts.max() < 0.05


@pytest.mark.parametrize("model", ["trees", "auto"])
@pytest.mark.parametrize("share", [0.1, 0.9])
def test_labels_that_tie_do_not_stall_a_quantile(db, model, share):
    a = np.arange(400) % 4
    db.fill("s(a, y)", zip(a.tolist(), a.tolist()))
    trained = train(db, f"model={model}, quantile={share}", "y label, a number")
    np.testing.assert_allclose(predictions(db, trained["model"]), a, atol=0.01)


@pytest.mark.parametrize("model", ["trees", "auto"])
def test_wild_labels_do_not_stop_a_quantile(db, model):
    a = np.arange(400) % 10
    wild = np.isin(np.arange(400), range(21, 26))  # Each fifth has one.
    db.fill("s(a, y)", zip(a.tolist(), np.where(wild, 1e9, a).tolist()))
    trained = train(db, f"model={model}, quantile=0.5", "y label, a number")
    np.testing.assert_allclose(predictions(db, trained["model"]), a, atol=0.1)


@pytest.mark.parametrize("model", ["trees", "auto"])
@pytest.mark.parametrize("constant, other", [
    ("group", ""), ("time", ""), ("group", ", time=i"), ("time", ", group=i")])
def test_one_group_or_time_does_not_prevent_holding_out(db, model, constant, other):
    db.fill("s(i, one, a, y)", [(i, 1, i % 9, abs(i % 9 - 4) + i % 2) for i in range(90)])
    trained = train(db, f"model={model}, {constant}=one{other}", "y label, a number")
    assert trained["loss"] < 0.3 and trained["iterations"] != 100


def test_the_seed_draws_the_columns(db):
    fill(db, "numbers")
    models = [train(db, f"rounds=8, rate=1e-6, column_share={share}", SPEC) for share in (1, 0.1)]
    roots = [{tree.feature for _, tree in Trained(each["model"]).trees} for each in models]
    assert len(roots[0]) == 1 < len(roots[1])
    first, again, other = (train(db, f"rounds=3, seed={seed}", SPEC) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("options", ["task=regression", "task=classification", "quantile=0.3"])
def test_either_reader_and_any_helpers_give_the_same_bytes(db, options):
    x = np.random.default_rng(2).normal(size=(18_000, 10)).round(2)
    y = np.digitize(x[:, 0] * x[:, 9] + x[:, 4], [-1, 1])
    db.fill("s(a, b, c, d, e, f, g, h, i, j, y)", np.column_stack([x, y]).tolist())
    spec = "y label, j hash(n=400), " + ", ".join(f"{name} number" for name in "abcdefghi")
    alone = train(db, f"rounds=2, leaves=5, {options}", spec)
    db.execute("PRAGMA threads = 3")
    assert train(db, f"rounds=2, leaves=5, {options}", spec, "SELECT * FROM s WHERE 1") == alone


@pytest.mark.parametrize("count, options", [(30_000, "rounds=1"), (240, "rounds=100000")])
def test_trees_do_not_pass_the_memory_limit(db, count, options):
    db.fill("s(a, y)", [(i, i * i % 11) for i in range(count)])
    db.call("tensor_memory_limit", 300_000)
    message = db.error("SELECT * FROM ttrain('s', 'y label, a number', ?)", options)
    assert "tensor_memory_limit" in message and "model=auto" in message


@pytest.mark.parametrize("spec, options, parts", [
    ("*", None, {"coef", "trees"}), ("*", "seed=4", {"coef", "trees"}), ("*", "l2=1", {"coef"}),
    ("a zscore", None, {"coef"}), ("a zscore", "model=auto", {"coef", "trees"}),
    ("*", "model=linear", {"coef"}), ("*", "model=trees, l2=1", {"trees"}),
    ("*", "leaves=4", {"trees"}), ("a zscore", "quantile=0.5", {"trees"}),
    ("*", "quantile=0.5", {"trees"}),
])
def test_the_options_choose_the_learner(db, spec, options, parts):
    db.fill("s(a, y)", [(i % 7, abs(i % 7 - 2) + 3 * (i % 7) + i % 3) for i in range(70)])
    model = train(db, options, f"y label, {spec}")["model"]
    assert {"coef", "trees"} & set(json.loads(db.call("tensor_model_json", model))) == parts


@pytest.mark.parametrize("options, message", [
    ("model=forest", "linear"), ("model=linear, rounds=3", "rounds; that is for model=trees"),
    ("model=linear, quantile=0.5", "option quantile"), ("model=auto, leaves=4", "option leaves"),
    ("model=auto, l2=1", "for model=linear or model=trees"), ("rounds=0", "rounds must be"),
    ("rate=0", "rate must be"), ("rate=2", "rate must be"), ("leaves=1", "leaves must be"),
    ("depth=0", "depth must be"), ("min_rows=0", "min_rows must be"), ("seed=x", "seed must be"),
    ("column_share=0", "column_share must be"), ("quantile=1", "quantile must be"),
    ("quantile=0.5, task=classification", "a quantile is of numbers"),
    ("quantile=0.5, balanced=1", "this is a regression"),
])
def test_errors(db, options, message):
    db.fill("s(a, y)", [(1, 1), (2, 2), (3, 1)])
    assert message in db.error("SELECT * FROM ttrain('s', 'y label, a number', ?)", options)
