"""tdrift against the definition of the index in NumPy, and snapshots as untrusted input."""

import json
import math
import sys
from collections import Counter

import numpy as np
import pytest

from support import encode, xxh3


def drift(db, before, now):
    """The row of one column, which must be the same from the rows and from their snapshot."""
    db.fill("r(x)", [(value,) for value in before])
    db.fill("s(x)", [(value,) for value in now])
    rows = db.rows("SELECT * FROM tdrift('s', 'r')")
    assert rows == db.rows("SELECT * FROM tdrift('s', NULL, (SELECT snapshot FROM tprofile('r')))")
    return rows[0][1:]


def judged(before, now):
    """The index and the verdict, from the counts of the bins."""
    a, b = (np.maximum(np.array(counts) / sum(counts), 1e-4) for counts in (before, now))
    psi = np.sum((a - b) * np.log(a / b))
    excess = psi - np.count_nonzero(np.add(before, now)[:-1]) * (1 / sum(before) + 1 / sum(now))
    verdict = "stable" if excess < 0.1 else "shifted" if excess < 0.25 else "drifted"
    return pytest.approx(psi, rel=1e-12), verdict


@pytest.mark.parametrize("as_dates", [False, True])
@pytest.mark.parametrize("shift, verdict", [(0, "stable"), (3, "shifted"), (30, "drifted")])
def test_numbers_and_dates(db, shift, verdict, as_dates):
    random = np.random.default_rng(1)
    before, now = (np.maximum(random.normal(mean, 7, size), 0).astype(int)
                   for mean, size in ((4, 3000), (4 + shift, 2000)))
    boundaries = np.unique(np.sort(before)[np.arange(1, 10) * len(before) // 10])
    common = [x for x in boundaries if np.mean(before == x) >= 0.1]
    assert len(boundaries) < 9 and common
    boundaries = np.sort([*boundaries, *np.add(common, 0.5)])
    counts = [[*np.bincount(np.digitize(x, boundaries), minlength=len(boundaries) + 1), missing]
              for x, missing in ((before, 2), (now, 4))]
    if as_dates:
        days = (np.datetime64("2024-01-01") + before).tolist()
        before = [day.strftime("%d.%m.%Y") for day in days]
        now = [str(day) for day in np.datetime64("2024-01-01") + now]
    else:
        before, now = before.tolist(), [f" {x}" for x in now]
    found = drift(db, [*before, None, "?"], [*now, None, "", "12 kg", b"1"])
    assert found == (2 / 3002, 4 / 2004, judged(*counts)[0], None, verdict)
    assert judged(*counts)[1] == verdict


@pytest.mark.parametrize("common, rare", [
    (0, 1), (0.5, math.nextafter(0.5, 1)), (2**53, 2**53 + 1), (-2**60, 1 - 2**60),
    (2**63 - 1, 2.0**63), (-math.inf, 0), (sys.float_info.max, math.inf),
    ("2024-01-01", "2024-01-02"),
])
@pytest.mark.parametrize("before", [0, 10])
def test_a_rise_above_a_value_that_is_every_decile(db, common, rare, before):
    psi, verdict = judged([0, 200 - before, before, 0], [0, 100, 100, 0])
    assert verdict == "drifted"
    assert drift(db, [common] * (200 - before) + [rare] * before, [common, rare] * 100) == (
        0, 0, psi, None, verdict)


@pytest.mark.parametrize("common, moved", [(0, 50), (500.5, 501), (2000, 1999.5)])
def test_a_value_that_is_a_tenth_has_its_own_bin(db, common, moved):
    rest = [i + 0.25 for i in range(100, 980)]
    assert drift(db, rest + [common] * 120, rest + [moved] * 120)[4] == "drifted"


def test_a_small_sample_of_the_same_numbers_is_stable(db):
    random = np.random.default_rng(3)
    verdicts = [drift(db, *random.normal(size=(2, 200)).round(1).tolist())[4] for _ in range(20)]
    assert verdicts.count("stable") >= 18 and "drifted" not in verdicts


@pytest.mark.parametrize("n, m", [(500, 1), (500, 5), (500, 20), (500, 50), (20, 500), (30, 30)])
def test_few_rows_raise_few_alarms_and_still_show_a_change(db, n, m):
    random = np.random.default_rng(4)

    def verdicts(before, now):
        for name, size, shift in ("r", n, before), ("s", m, now):
            db.fill(f"{name}({', '.join(f'x{i}, w{i}' for i in range(50))})", [
                [value for _ in range(50)
                 for value in (random.normal(shift), f"w{random.zipf(1.8) % 99 + 100 * shift}")]
                for _ in range(size)])
        return [verdict for verdict, in db.rows("SELECT verdict FROM tdrift('s', 'r')")]

    assert verdicts(0, 0).count("stable") >= 93
    assert m < 20 or verdicts(0, 4).count("drifted") >= 95


def by_unseen(once, n, unseen, m):
    pooled = (once + unseen) / (n + m)
    excess = unseen / m - once / n - 3 * math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m))
    return "stable" if excess < 0.01 else "shifted" if excess < 0.05 else "drifted"


@pytest.mark.parametrize("count, verdict", [(40, "stable"), (70, "shifted"), (210, "drifted")])
@pytest.mark.parametrize("far, near", [(1999, 1998), (-1000, -999), (math.inf, 1500)])
def test_numbers_far_outside_the_range(db, count, verdict, far, near):
    before = list(range(1000)) * 3
    rest = before[:-count] if far > 0 else before[count:]
    assert drift(db, before, rest + [near] * count)[4] == "stable"
    assert drift(db, before, rest + [far] * count)[4] == verdict == by_unseen(0, 3000, count, 3000)


@pytest.mark.parametrize("once, unseen, verdict", [
    (0, 40, "stable"), (0, 70, "shifted"), (0, 3000, "drifted"), (600, 700, "stable"),
    (600, 800, "shifted"), (600, 900, "drifted"),
])
def test_unseen_categories_count_beyond_chance(db, once, unseen, verdict):
    before, now = ([f"{word}{i}" if i < rare else f"c{i % 1000}" for i in range(3000)]
                   for word, rare in (("old", once), ("new", unseen)))
    _, _, psi, share, found = drift(db, before, now)
    assert (share, found) == (unseen / 3000, verdict)
    assert verdict == by_unseen(once, 3000, unseen, 3000) and psi < 0.15


@pytest.mark.parametrize("now, verdict", [
    (lambda i: f"c{i * 7 % 12000}", "stable"), (lambda i: f"new{i}", "drifted"),
    (lambda i: f"{'c' if i % 8 else 'new'}{i}", "drifted"),
    (lambda i: f"c{i}" if i % 100 else f"new{i % 700}", "stable"),
])
def test_too_many_categories_to_list_are_sampled(db, now, verdict):
    db.fill("r(x)", [(f"c{i % 12000}",) for i in range(24000)])
    db.fill("s(x)", [(now(i),) for i in range(12000)])
    snapshot = db.one("SELECT snapshot FROM tprofile('r')")
    column, = json.loads(snapshot)["columns"]
    hashes = [xxh3(f"c{i}".encode()) for i in range(12000)]
    assert column["hashes"] == sorted(h >> 32 for h in hashes if h % 2**32 % column["one_in"] == 0)
    found = db.rows("SELECT unseen, verdict FROM tdrift('s', NULL, ?)", snapshot)
    assert found == [(None, verdict)]


@pytest.mark.parametrize("before, now", [
    (["é", "e\u0301", "9.0", "x"], ["e\u0301", "e\u0301", 9, "x"]),
    ([*(f"{i}.0" for i in range(30)), "many"],) * 2,
])
def test_categories_are_compared_as_a_fit_compares_them(db, before, now):
    assert drift(db, before, now)[2:] == (0, 0, "stable")


def test_nothing_is_above_infinity(db):
    assert drift(db, [math.inf], [math.inf])[2] == 0


def test_categories(db):
    random = np.random.default_rng(2)
    before, now = ([f"w{x}" for x in random.zipf(power, 800) % 90] for power in (1.5, 1.2))
    ranked = sorted(Counter(before).items(), key=lambda pair: pair[::-1], reverse=True)
    top = [word for word, _ in ranked[:20]]
    counts = [[*map(words.count, top), sum(word not in top for word in words), missing]
              for words, missing in ((before, 0), (now, 1))]
    psi, verdict = judged(*counts)
    unseen = sum(word not in before for word in now) / 801
    assert drift(db, before, [*(f"{word} " for word in now), None]) == (
        0, 1 / 801, psi, unseen, verdict)


def test_chance_is_allowed_for(db):
    _, _, psi, _, verdict = drift(db, list("aaabbcd"), list("abbccdd"))
    assert psi > 0.25 and verdict == "stable"


def test_a_number_among_categories_is_its_text(db):
    assert drift(db, ["7", "a", 2.5], [7.0, "a", "2.5", b"a"])[3] == 0.25


@pytest.mark.parametrize("size, unseen", [(10_000, 0.5), (10_001, None)])
def test_unseen_needs_the_values(db, size, unseen):
    assert drift(db, [f"w{i}" for i in range(size)], ["w5", "new"])[3] == unseen


@pytest.mark.parametrize("value", [b"\1", encode([1.5]), "a text of many words"])
def test_types_without_bins_are_judged_by_their_missing_share(db, value):
    for present, verdict in (160, "stable"), (120, "shifted"), (20, "drifted"):
        before = [f"{value} {i}" if isinstance(value, str) else value for i in range(80)]
        found = drift(db, before + [None] * 20, [value] * present + [""] * (200 - present))
        psi, expected = judged([80, 20], [present, 200 - present])
        assert found == (0.2, (200 - present) / 200, psi, None, verdict) and expected == verdict


def test_a_column_that_was_empty(db):
    psi, verdict = judged([0, 50], [25, 25])
    assert drift(db, [None] * 50, ["a", "N/A"] * 25) == (1, 0.5, psi, None, verdict)


def test_sources_without_rows(db):
    assert drift(db, [], [1]) == (None, 0, None, None, None)
    assert drift(db, ["a"], []) == (0, None, None, None, None)


def test_extreme_boundaries_survive_the_snapshot(db):
    values = [-math.inf, -2**63, 5e-324, 0.1, 2**53, 2**53 + 1, 2**63 - 1, 1e19, 1e300, math.inf]
    assert drift(db, values, values)[2] == 0
    assert drift(db, values, [x for x in values if x != 2**53 + 1])[2] > 0.5


def test_columns_are_matched_by_name(db):
    db.fill("r(a, gone, b)", [(1, None, "x")])
    db.fill("s(fresh, B, a)", [(1, "x", 1), ("?", "x", 1)])
    assert db.rows("SELECT rowid, name, missing_before, missing_now, verdict "
                   "FROM tdrift('s', 'r')") == [
        (1, "a", 0, 0, "stable"), (2, "gone", 1, None, "absent"), (3, "b", 0, 0, "stable"),
        (4, "fresh", None, 0.5, "new")]


def test_the_result_does_not_depend_on_the_memory_limit(db):
    db.fill("r(a, b)", [(f"w{i % 9000}", i) for i in range(12000)])
    db.fill("s(a, c)", [(f"w{i}", f"v{i}") for i in range(18000)])
    expected = db.rows("SELECT * FROM tdrift('s', 'r')")
    assert expected[0][4] == 0.5
    db.call("tensor_memory_limit", 1 << 18)
    assert db.rows("SELECT * FROM tdrift('s', 'r')") == expected


@pytest.mark.parametrize("arguments, message", [
    ("'s'", "expected a reference or a snapshot"),
    ("'s', 's', '{}'", "not both"),
    ("'s', '{\"snapshot\":1}'", "a snapshot is the third argument"),
    ("'s', NULL, 5", "expected a snapshot from tprofile, not 5"),
    ("'s', NULL, 's'", "not a snapshot from tprofile"),
    ("'s', 'nowhere'", "nowhere"),
])
def test_wrong_arguments(db, arguments, message):
    db.fill("s(x)", [(1,)])
    assert message in db.error(f"SELECT * FROM tdrift({arguments})")


NUMBERS = {"name": "x", "type": "real", "missing": 1, "boundaries": [1.5], "counts": [1, 2],
           "min": 1, "max": 2}
WORDS = {"name": "x", "type": "category", "missing": 0, "top": ["a"], "counts": [3, 1],
         "values": ["a", "b"], "once": 1}


def snapshot(column, **changes):
    column = {key: value for key, value in {**column, **changes}.items() if value is not None}
    return json.dumps({"snapshot": 2, "rows": 4, "columns": [column]})


def test_a_snapshot_may_be_laid_out_afresh(db):
    db.fill("s(x)", [(1,), (2,), (2,), (None,)])
    text = json.dumps(json.loads(snapshot(NUMBERS)), sort_keys=True, indent=2)
    for form in text, text.encode():
        assert db.one("SELECT psi FROM tdrift('s', NULL, ?)", form) == 0


@pytest.mark.parametrize("text, message", [
    ('{"snapshot":3}', "version 3, and this release reads versions 1 to 2"),
    ('{"rows":0,"columns":[]}', "lacks the key snapshot"),
    ('{"rows":0,"rows":0}', "rows twice"),
    ('{"rows":-1}', "expected a count"),
    (snapshot(NUMBERS) + "x", "not a snapshot"),
    (snapshot(NUMBERS, colour=1), "colour"),
    (snapshot(NUMBERS, name=1), "a string"),
    (snapshot(NUMBERS, type="complex"), "complex"),
    (snapshot(NUMBERS, counts=None), "lacks counts"),
    (snapshot(NUMBERS, values=[]), "its type has no values"),
    (snapshot(NUMBERS, counts=[3]), "expected 2 counts, not 1"),
    (snapshot(NUMBERS, counts=[2**63 - 1, 2**63 - 1]), "do not add up"),
    (snapshot(NUMBERS, missing=0), "do not add up"),
    (snapshot(NUMBERS, boundaries=[1, 1], counts=[1, 1, 1]), "numbers that increase"),
    (snapshot(NUMBERS, boundaries=["a"]), "numbers that increase"),
    (snapshot(NUMBERS, boundaries=list(range(19))), "more than 18 boundaries"),
    (snapshot(NUMBERS, min=3), "its min is above its max"),
    (snapshot(NUMBERS, max="2"), "expected a number"),
    (snapshot(NUMBERS, max=None), "lacks max"),
    (snapshot(NUMBERS).replace('"snapshot": 2', '"snapshot": 1'), "its type has no min"),
    (snapshot(WORDS, values=None, one_in=2), "lacks hashes"),
    (snapshot(WORDS, values=None, one_in=0, hashes=[1]), "its type has no one_in"),
    (snapshot(WORDS, once=5), "do not add up"),
    (snapshot(NUMBERS, type="date", format="%Q"), "format"),
    (snapshot(WORDS, top=list("abcdefghijklmnopqrstu")), "more than 20 top"),
    (snapshot(WORDS, counts=[0] * 22), "more than 21 counts"),
    (snapshot(WORDS, values=[1]), "a string"),
])
def test_a_damaged_snapshot_is_refused(db, text, message):
    db.fill("s(x)", [(1,)])
    assert message in db.error("SELECT * FROM tdrift('s', NULL, ?)", text)
