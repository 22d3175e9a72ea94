"""No row sees its own label, and no value lands in another's place."""

import json

import numpy as np
import pytest

from support import encode, folds_of, to_array

RANDOM = np.random.default_rng(5)


@pytest.fixture
def noise(db):
    """Each row has a category of its own, and a label that nothing can predict."""
    db.fill("t(u, y)", [(f"u{i}", int(y)) for i, y in enumerate(RANDOM.integers(0, 2, 300))])
    return db.one("SELECT fit FROM tfit('t', 'y label, u target')")


@pytest.mark.parametrize("folds", [2, 5, 7])
def test_each_run_fills_the_folds_and_no_period_keeps_to_one(db, folds):
    rows = 60 * folds
    fold = folds_of(rows, folds)
    assert (np.sort(fold.reshape(-1, folds)) == np.arange(folds)).all()
    db.fill("t(day, y)", [(f"d{i % folds}", i % folds * 10) for i in range(rows)])
    features = db.rows("SELECT tensor_at(features, 0), label FROM tapply('t', (SELECT fit FROM "
                       "tfit('t', ?)), 1)", f"y label, day target(folds={folds}, smooth=0)")
    assert all(feature == label for feature, label in features)


def test_tapply_must_be_told_whether_rows_were_fitted(db, noise):
    assert "give training" in db.error("SELECT * FROM tapply('t', ?)", noise)
    assert "give training" in db.error("SELECT * FROM tapply('t', ?, NULL)", noise)
    db.fill("f(fit)", [(noise,)])
    db.execute("CREATE VIRTUAL TABLE a USING tapply(t, fit=f)")
    assert "give training" in db.error("SELECT * FROM a")
    assert db.rows("SELECT features FROM tapply('SELECT u FROM t', ?)", noise) == db.rows(
        "SELECT features FROM tapply('t', ?, 0)", noise)


@pytest.mark.parametrize("source", [
    "SELECT * FROM t ORDER BY u", "SELECT * FROM t ORDER BY random()",
    "SELECT * FROM t ORDER BY iif(rowid = 300, 298.5, rowid)",
    "SELECT u, iif(rowid = 300, 1 - y, y) AS y FROM t",
    "SELECT iif(rowid = 300, NULL, u) AS u, y FROM t",
])
def test_training_refuses_other_rows_before_it_gives_any(db, noise, source):
    assert "another order" in db.error("SELECT * FROM tapply(?, ?, 1) LIMIT 1", source, noise)


def test_training_refuses_a_source_that_changes_after_the_check(db, noise):
    ticks = iter(range(1000))
    db.create_function("tick", 0, lambda: next(ticks))
    source = "SELECT * FROM t ORDER BY iif(tick() < 300, rowid, -rowid)"
    assert "another order" in db.error("SELECT * FROM tapply(?, ?, 1)", source, noise)


def test_a_fit_of_shuffled_rows_has_no_training_source(db, noise):
    shuffled = "SELECT * FROM t ORDER BY random()"
    fit = db.one("SELECT fit FROM tfit(?, 'y label, u target')", shuffled)
    for source in "t", shuffled:
        assert "another order" in db.error("SELECT * FROM tapply(?, ?, 1)", source, fit)


def test_training_takes_the_same_rows_as_text_and_with_unlabeled_ones(db, noise):
    source = "SELECT ' ' || u AS u, y || '.0' AS y FROM t UNION ALL SELECT 'u1', '?'"
    assert db.rows("SELECT features FROM tapply(?, ?, 1)", source, noise)[:-1] == db.rows(
        "SELECT features FROM tapply('t', ?, 1)", noise)


@pytest.mark.parametrize("source", ["SELECT * FROM shuffled", "shuffled", "through"])
@pytest.mark.parametrize("limit", [1 << 30, 1 << 19])
def test_ttrain_learns_from_the_rows_of_one_pass(db, source, limit):
    db.fill("t(u, pad, y)", [(f"u{i % 40}", "p" * 300, i * i % 7) for i in range(400)])
    ticks = iter(range(10**6))
    db.create_function("tick", 0, lambda: next(ticks) * 7919 % 401)
    db.execute("CREATE TEMP VIEW shuffled AS SELECT * FROM t ORDER BY tick() LIMIT 300")
    db.execute("CREATE VIRTUAL TABLE temp.through USING tdedup(shuffled, window=1)")
    for name in "first", "second":  # A pass to look at the labels may come before.
        db.execute(f"CREATE TABLE {name} AS SELECT * FROM ({source})")
    ticks = iter(range(10**6))
    db.call("tensor_memory_limit", limit)
    sql = "SELECT * FROM ttrain(?, 'y label, u target, pad ignore', 'folds=3')"
    assert db.rows(sql, source) in [db.rows(sql, "first"), db.rows(sql, "second")]


@pytest.mark.parametrize("spec, needs_record", [
    ("y label, b zscore, *", True), ("c zscore, a zscore, y label, *", True),
    ("y label, a zscore, *", False), ("y label, c ignore, *", False),
    ("y label, c zscore, b zscore, a zscore", False),
])
def test_a_star_that_reorders_takes_only_records(db, spec, needs_record):
    db.fill("t(a, b, y, c)", RANDOM.normal(size=(30, 4)).tolist())
    model = db.one("SELECT model FROM ttrain('t', ?)", spec)
    fit = db.one("SELECT fit FROM tfit('t', ?)", spec)
    again = db.one("SELECT fit FROM tfit('t', ?)", fit)
    values = ", 1" * len(json.loads(db.call("tensor_model_json", model))["inputs"])
    for function, blob in ("predict", model), ("apply", fit), ("apply", again):
        record = "tensor_record('a', 1, 'b', 1, 'c', 1)"
        by_name = db.one(f"SELECT tensor_{function}(?, {record})", blob)
        if needs_record:
            assert "in a record" in db.error(f"SELECT tensor_{function}(?{values})", blob)
        else:
            assert db.one(f"SELECT tensor_{function}(?{values})", blob) == by_name


LABELS = ["a", 'say "b"', 3]
VECTORS = RANDOM.normal(size=(40, 3)) * [1, 10, 100]


def labeled(vector, order=(0, 1, 2), labels=LABELS, sparse=False):
    stored = np.full(len(order), True) if sparse else None
    return encode(vector[list(order)], stored, [{"f": [labels[i] for i in order]}])


@pytest.mark.parametrize("kind", ["number", "zscore", "scale01", "robust", "pca", "kmeans(n=3)"])
def test_labeled_vectors_are_aligned(db, kind):
    def fit_of(vectors):
        db.fill("t(v, y)", [(None, 1), (b"junk", None), *((v, 1) for v in vectors)])
        return db.one("SELECT fit FROM tfit('t', ?)", f"v {kind}, y label")

    sparse = kind.startswith("kmeans")
    fit = fit_of([labeled(v, sparse=sparse) for v in VECTORS])
    assert json.loads(db.call("tensor_fit_json", fit))["columns"][0]["labels"] == LABELS
    assert fit == fit_of([labeled(v, RANDOM.permutation(3) if i else range(3), sparse=sparse)
                          for i, v in enumerate(VECTORS)])
    for v in VECTORS[:9]:
        expected = db.call("tensor_apply", fit, encode(v))
        assert db.call("tensor_apply", fit, labeled(v, (2, 0, 1), sparse=sparse)) == expected
    other = labeled(v, labels=["a", "b", 3])
    assert "lacks a label" in db.error("SELECT tensor_apply(?, ?)", fit, other)
    assert "the 3 labels" in db.error("SELECT tensor_apply_column(?, 'v', ?)", fit,
                                      labeled(v, (1, 0)))
    db.execute("UPDATE t SET v = ? WHERE rowid = 9", [other])
    assert "row 9: column 'v': the vector lacks" in db.error("SELECT * FROM tfit('t', ?)", fit)


def test_parts_keep_labels(db):
    db.fill("t(v)", [(encode(VECTORS[0]),), *((labeled(v),) for v in VECTORS)])
    merged = "SELECT tensor_fit(tfit_merge(p)) FROM (SELECT tfit_part('v zscore', v) AS p FROM t "
    assert db.one(f"{merged} GROUP BY rowid)") == db.one("SELECT tfit('v zscore', v) FROM t")
    db.execute("INSERT INTO t VALUES (?)", [labeled(VECTORS[0], (1, 0, 2))])
    assert "another order" in db.error(f"{merged} GROUP BY rowid)")


@pytest.mark.parametrize("values", [
    range(1_700_000_000, 1_700_003_600), [10**8, 10**8 + 1], range(-2**40, 99 - 2**40),
    [47.37 + i * 1e-8 for i in range(500)], [f"[1, {2**31 + i}]" for i in range(99)],
])
def test_number_refuses_what_float32_would_merge(db, values):
    db.fill("t(x)", [(x,) for x in values])
    assert "use zscore" in db.error("SELECT tfit('x number', x) FROM t")
    assert "use zscore" in db.error("SELECT tensor_fit(tfit_part('x number', x)) FROM t")
    assert db.one("SELECT count(DISTINCT features) FROM tapply('t', (SELECT fit FROM "
                  "tfit('t', 'x zscore')))") == len(values)


@pytest.mark.parametrize("values", [
    [2**40 + 1] * 99, [0.3, 0.1 + 0.2, 0.3 + 1e-14] * 99, [20240101, 20240131] * 500,
    range(1_700_000_001, 1_700_900_000, 3600), [1, 1 + 2**-23] * 99, [1e39, 2e39], [None],
    range(2**24 - 50, 2**24 + 50),
])
def test_number_takes_the_rest(db, values):
    db.fill("t(x)", [(x,) for x in values])
    assert to_array(db.one("SELECT tensor_apply(tfit('x number', x), 2) FROM t")) == 2
