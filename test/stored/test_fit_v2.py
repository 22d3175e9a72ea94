"""fit_v2.db holds fits of version 2, parts and a tapply. Add to these values; change none."""

import json
import math

import pytest

from support import as_float32, open_stored

XXH3_OF_GREEN = 0x34CD3E3D9AD65C81
RED, RARE = 1 + math.log(5 / 3), 1 + math.log(5 / 2)
# A fit, its argument, and the entries of its result.
APPLIED = [
    ("number", None, {0: math.log(4), 1: 1}),
    ("number", b"\0\0\x80\xbf", {0: -math.log(2), 1: 0}),
    ("zscore", 12, {0: 7 / math.sqrt(14)}),
    ("scale01", 6, {0: 0.25}),
    ("robust", 13, {0: 2}),
    ("buckets", 2, {0: 0}),
    ("buckets", None, {0: 1}),
    ("date", "4.1.1970", {0: math.sqrt(8), 1: math.sqrt(8)}),
    ("vocab", "\u00a0BERN", {0: 1}),
    ("onehot", "zurich!", {0: 1}),
    ("hash", "Green", {XXH3_OF_GREEN % 1000: 1}),
    ("target", "Zurich", {0: (1 + 2 * 0.75) / 4}),
    ("target", "Sion", {0: 0.75}),
    ("ngrams", "Red the fox red", {0: (1 + math.log(2)) * RED / 5, 2: RARE / 5, 3: RARE / 5}),
    ("ngrams", "किताब", {1: RARE}),
    ("chars", "a bored", {0: RED / 3}),
]


@pytest.fixture
def db(tmp_path):
    yield from open_stored("fit_v2.db", tmp_path)


@pytest.mark.parametrize("name, argument, entries", APPLIED)
def test_fits(db, name, argument, entries):
    fit = db.one("SELECT fit FROM fits WHERE name = ?", name)
    result = db.call("tensor_apply", fit, argument)
    assert dict(db.rows("SELECT i0, value FROM tensor_each(?)", result)) == as_float32(entries)
    assert db.one("SELECT tensor_apply(fit, ?) FROM tfit('training', ?)", argument, fit) == result


def test_parts_merge_with_new_ones(db):
    about = json.loads(db.one("""
        WITH spec(spec) AS (SELECT tensor_fit_spec(tensor_fit(tfit_merge(part))) FROM parts)
        SELECT tensor_fit_json(tensor_fit(tfit_merge(part))) FROM (
          SELECT part FROM parts
          UNION ALL SELECT tfit_part(spec, 0, 5, NULL, '08/01/1970', 'Bern', 'fox') FROM spec)"""))
    _, x, v, day, town, note = about["columns"]
    assert (about["rows"], x["fill"], x["mean"]) == (5, 4, 4.8)
    assert (v["mean"][8], v["deviation"][8]) == (2, 1)
    assert (day["fill"], town["vocabulary"], town["counts"]) == (4, ["zurich", "bern"], [2, 2])
    assert (note["vocabulary"], note["documents"]) == (["red", "fox"], [2, 2])


def test_a_created_tapply(db):
    assert db.rows("SELECT y, tensor_json(features) FROM encoded") == [
        (1, "[0.33333334]"), (0, "[1.0]"), (1, "[0.5]"), (1, "[1.0]")]
