"""old_rules.db holds what a release stored before the rules changed. Change no value."""

import json

import numpy as np
import pytest

from support import encode, open_stored, to_array

DECOMPOSED, COMPOSED = "\u1112\u1161", "\ud558"


@pytest.fixture
def db(tmp_path):
    yield from open_stored("old_rules.db", tmp_path)


def fit_named(db, name):
    return db.one("SELECT fit FROM fits WHERE name = ?", name)


def words_of(db, fit, position=0):
    column = json.loads(db.call("tensor_fit_json", fit))["columns"][position]
    return list(zip(column["vocabulary"], column["counts"]))


def test_categories_are_their_bytes(db):
    ids = [db.call("tensor_apply_column", fit_named(db, "vocab"), "c", value)
           for value in ("9.0", DECOMPOSED, 9, "007", COMPOSED, 7)]
    assert ids == [0, 1, 2, 3, -1, -1]
    assert [to_array(db.call("tensor_apply", fit_named(db, "tfidf"), word)).any()
            for word in (DECOMPOSED, COMPOSED)] == [True, False]


def test_a_vector_goes_by_position(db):
    vector = encode(np.array([5, 6]), axes=[{"f": ["b", "a"]}])
    assert to_array(db.call("tensor_apply", fit_named(db, "vector"), vector)).tolist() == [5, 6]


@pytest.mark.parametrize("table, features", [
    ("unstated", [19 / 3, 19 / 3, 34, 8, 19 / 3, 32, 34]),
    ("in_turn", [2, 8.5, 14, 85 / 4, 2, 85 / 4, 14]),
])
def test_folds_go_in_turn_and_training_may_be_left_out(db, table, features):
    found = [x for x, in db.rows(f"SELECT tensor_at(features, 0) FROM {table}")]
    assert found == np.float32(features).tolist()


def test_old_parts_give_the_bytes_that_they_gave(db):
    assert db.rows("SELECT tfit_merge(part), tensor_fit(tfit_merge(part)) FROM parts") == db.rows(
        "SELECT part, fit FROM merged")


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_with_a_new_part_they_take_its_rules(db, order):
    spec = "c vocab, d tfidf, v zscore, t number"
    db.execute("INSERT INTO parts SELECT tfit_part(?1, ?2, ?2, NULL, 5)", (spec, COMPOSED))
    fit = db.one("SELECT tensor_fit(tfit_merge(part)) FROM "
                 f"(SELECT part FROM parts ORDER BY rowid {order} LIMIT 9)")
    assert json.loads(db.call("tensor_fit_json", fit))["version"] > 2
    assert words_of(db, fit) == [("9", 4), (COMPOSED, 3), ("007", 1)]
    assert dict(words_of(db, fit, 1))[COMPOSED] == 3
    assert db.call("tensor_apply_column", fit, "c", 7) == 2


def test_fitting_again_keeps_the_ids_under_the_new_rules(db):
    fit = db.one("SELECT fit FROM tfit('training', ?)", fit_named(db, "vocab"))
    assert words_of(db, fit) == [("9.0", 0), (COMPOSED, 2), ("9", 4), ("007", 1)]
    assert [db.call("tensor_apply_column", fit, "c", x) for x in (DECOMPOSED, "9.0")] == [1, 2]


def test_a_snapshot_gives_the_verdicts_that_it_gave(db):
    found = db.rows("SELECT * FROM tdrift('july', NULL, (SELECT snapshot FROM snapshots))")
    for row, recorded in zip(found, db.rows("SELECT * FROM drift")):
        assert row == pytest.approx(recorded, rel=1e-14)
    assert [row[5] for row in found] == ["stable"] * 4 + [None]
