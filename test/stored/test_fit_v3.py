"""fit_v3.db holds fits of version 3, and parts and a snapshot of version 2. Change no value."""

import json
import math

import numpy as np
import pytest

from support import as_float32, encode, open_stored, xxh3

# A fit, its argument, and the entries of its result.
APPLIED = [
    ("written", "-1.000,5 €", {0: -1000.5, 1: -math.log(1001.5)}),
    ("written", "few", {0: None, 1: None}),
    ("date", "1/2/30", {0: 1930}),
    ("date", "1/2/29", {0: 2029}),
    ("nocase", "zU\u0308rich", {0: 1}),
    ("hash", "BERN", {xxh3(b"bern") % 1000: 1}),
    ("numbers", "9.00", {0: 0}),
    ("numbers", 1, {0: 1}),
    ("numbers", 2134, {0: 2}),
    ("labels", encode(np.array([10, 5]), axes=[{"f": ["b", "a"]}]), {0: 3, 1: -2}),
    ("target", "zürich", {0: 1006 / 3}),
]


@pytest.fixture
def db(tmp_path):
    yield from open_stored("fit_v3.db", tmp_path)


def fit_named(db, name):
    return db.one("SELECT fit FROM fits WHERE name = ?", name)


@pytest.mark.parametrize("name, argument, entries", APPLIED)
def test_fits(db, name, argument, entries):
    result = db.call("tensor_apply", fit_named(db, name), argument)
    assert dict(db.rows("SELECT i0, value FROM tensor_each(?)", result)) == as_float32(entries)


def test_names_and_the_need_for_a_record(db):
    assert db.call("tensor_feature_names", fit_named(db, "nocase")) == '["town=Zürich","town=Bern"]'
    assert "record" in db.error("SELECT tensor_apply(?, 1, 2)", fit_named(db, "reordered"))


def test_parts(db):
    about = json.loads(db.one("SELECT tensor_fit_json(tensor_fit(tfit_merge(part))) FROM parts"))
    price, town, v = about["columns"]
    assert (price["mean"], town["vocabulary"], town["counts"]) == (
        626.75, ["Zürich", "Bern"], [3, 1])
    assert (v["labels"], v["mean"]) == (["a", "b"], [2, 30])


def test_the_folds_and_their_digest(db):
    assert db.rows("SELECT tensor_at(features, 0) FROM encoded") == [(3,), (1000,), (1000,), (3,)]
    db.execute("UPDATE training SET y = '$9' WHERE rowid = 4")
    assert "other rows" in db.error("SELECT * FROM encoded")


def test_the_snapshot(db):
    sql = "SELECT psi = 0, verdict FROM tdrift(?, NULL, (SELECT snapshot FROM snapshots))"
    assert db.rows(sql, "june") == [(1, "stable")] * 4
    assert [verdict for _, verdict in db.rows(sql, """
        SELECT iif(rowid % 10, price, '99.999 €') AS price, iif(rowid % 40, word, 'new') AS word,
               user || 'b' AS user, NULL AS note
        FROM (SELECT *, row_number() OVER () AS rowid FROM june)""")] == [
        "drifted", "shifted", "drifted", "drifted"]
