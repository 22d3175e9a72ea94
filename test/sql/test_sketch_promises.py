"""Each kind of sketch keeps its promise, against exact answers, however its rows are split."""

import json
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import sketches
from sketches import in_a_random_tree, in_parts, of_rows, orders
from support import encode

NUMBERS = {
    "skewed": lambda chance: chance.lognormvariate(3, 3),
    "both signs": lambda chance: chance.choice([-1, 0, 1]) * chance.paretovariate(0.5),
    "constant": lambda chance: 100.0,
    "small integers": lambda chance: chance.randrange(-300, 300),
    "wide integers": lambda chance: chance.choice([-2**63, 2**63 - 1, chance.getrandbits(63)])
    >> chance.choice([0, chance.randrange(63)]),
    "timestamps": lambda chance: 1_700_000_000_000_000_000 + chance.randrange(9),
    "subnormal": lambda chance: 5e-324 * chance.randrange(-900, 900),
    "every size": lambda chance: math.ldexp(chance.uniform(-1, 1), chance.randrange(-1074, 1025)),
    "edges": lambda chance: math.ldexp(chance.randrange(64, 128), chance.randrange(-9, 9))
    * chance.choice([1, 1 - 2**-53]),
    "mixed": lambda chance: chance.choice([7, -2**40, 0.25, 0, 1e100, -1e100, chance.random()]),
    "infinite": lambda chance: chance.choice([math.inf, -math.inf, 1.7976931348623157e308, 1]),
}


def draw(shape, seed, count=400):
    chance = random.Random(f"{shape} {seed}")
    return chance, [NUMBERS[shape](chance) for _ in range(count)]


def exactness(db, sketch):
    return json.loads(db.call("tensor_sketch_json", sketch))["exact"]


@pytest.mark.parametrize("shape", NUMBERS)
@pytest.mark.parametrize("kind", ["moments", "distinct", "quantiles"])
def test_any_order_and_any_split_give_the_documented_bytes(db, kind, shape):
    chance, values = draw(shape, 0, 1200)
    expected = getattr(sketches, kind)(values)
    for ordered in orders(chance, values):
        assert in_a_random_tree(db, chance, kind, ordered) == expected


@pytest.mark.parametrize("shape", NUMBERS)
def test_moments_give_the_bits_of_the_rows(db, shape):
    statistics = "tmean(x), tvar(x), tmin(x), tmax(x), tsize(x)"
    statistics += "" if shape in ("wide integers", "timestamps") else ", tsum(x)"
    for seed in range(5):
        chance, values = draw(shape, seed)
        rows = in_parts(db, chance, "moments", values[50:]) + values[:50]
        chance.shuffle(rows)
        db.fill("raw(x)", zip(values))
        db.fill("mixed(x)", zip(rows))
        assert repr(db.rows(f"SELECT {statistics} FROM mixed")) == repr(
            db.rows(f"SELECT {statistics} FROM raw"))


@pytest.mark.parametrize("shape", ["skewed", "small integers", "mixed", "infinite"])
def test_a_window_of_moments_gives_the_bits_of_its_rows(db, shape):
    chance, values = draw(shape, 0, 60)
    db.fill("raw(day, x)", [(chance.randrange(25), x) for x in values + [3] * 20])
    db.execute("CREATE TABLE daily AS SELECT day, tsketch('moments', x) AS x FROM raw GROUP BY 1")
    query = """SELECT DISTINCT day, tsum(x) OVER w, tvar(x) OVER w, tsize(x) OVER w,
                 tmean(x) OVER w, tmean(x, 1, day % 4 * 0.3) OVER w
               FROM {} WINDOW w AS (ORDER BY day RANGE 2 PRECEDING)"""
    assert repr(db.rows(query.format("daily"))) == repr(db.rows(query.format("raw")))


@pytest.mark.parametrize("count", [1, 2, 999, 1000, 1001])
def test_distinct_is_exact_up_to_a_thousand(db, count):
    chance = random.Random(count)
    values = [[i, i + 0.5, f"user {i}"][i % 3] for i in range(count)] * 2 + [0.0, -0.0]
    for error in [0.01, 0.5]:
        merged = in_a_random_tree(db, chance, f"distinct(error={error})", values)
        assert merged == sketches.distinct(values, error)
        assert exactness(db, merged) == (count <= 1000)
        found = db.call("tdistinct", merged)
        assert found == count if count <= 1000 else found > 1000


@pytest.mark.parametrize("error, most, trials", [(0.01, 120_000, 40), (0.05, 30_000, 100),
                                                 (0.15, 10_000, 100)])
def test_distinct_has_its_standard_error_from_the_switch_on(db, error, most, trials):
    """The counts pass 2.5 and 5 times the registers, where other estimators change their method."""
    counts = np.geomspace(1001, most, 12).astype(int)
    errors = np.zeros((trials, len(counts)))
    for trial in range(trials):
        # Counters, multiples of 2^32 and evenly spaced reals would all show a weak hash.
        keys = np.arange(most, dtype="int64") + trial * most
        keys = [keys, keys << 32, keys + 0.5][trial % 3]
        merged = f"distinct(error={error})"
        for i, part in enumerate(np.split(keys, counts[:-1])):
            merged = db.call("tensor_sketch", merged, encode(part))
            errors[trial, i] = db.call("tdistinct", merged) / counts[i] - 1
        assert len(merged) <= 16384
    slack = 2.5 / math.sqrt(trials)
    assert error / 2 < np.sqrt((errors**2).mean()) < error
    assert np.sqrt((errors**2).mean(0)).max() < error * (1 + slack / 2)
    assert np.abs(errors.mean(0)[2:]).max() < error * slack


@pytest.mark.parametrize("count", [1e7, 1e10, 1e15])
def test_distinct_has_its_standard_error_far_past_what_a_test_can_add(db, count):
    """The registers are drawn from the distribution that so many hashes would give them."""
    generator, errors = np.random.default_rng(int(count)), []
    for _ in range(60):
        ranks = np.ceil(np.log2(count / 14400 / generator.exponential(size=14400))).clip(0, 64)
        forged = sketches.sketch("distinct", 0.01, int(count), b"\1" + ranks.astype("u1").tobytes())
        errors.append(db.call("tdistinct", forged) / count - 1)
    assert np.sqrt(np.mean(np.square(errors))) < 0.01 and abs(np.mean(errors)) < 0.004


def assert_close(found, true, error):
    assert found == true or abs(Fraction(found) - Fraction(true)) <= abs(Fraction(true)) * error


@pytest.mark.parametrize("shape", NUMBERS)
@pytest.mark.parametrize("error", ["0.01", "0.0001", "0.03", "0.5"])
def test_every_quantile_is_within_the_error(db, shape, error):
    for seed in range(2):
        chance, values = draw(shape, seed)
        merged = in_a_random_tree(db, chance, f"quantiles(error={error})", values)
        values.sort()
        found = [db.call("tquantile", merged, 0),
                 *json.loads(db.call("tquantiles", merged, len(values)))]
        assert found == sorted(found) and (found[0], found[-1]) == (values[0], values[-1])
        assert {type(x) for x in found} == {float if float in map(type, values) else int}
        for estimate, true in zip(found, values):
            assert_close(estimate, true, Fraction(error))
        assert found == values or not exactness(db, merged)


@pytest.mark.parametrize("error", ["0.01", "0.02", "0.07", "0.25"])
def test_every_small_integer_is_within_the_error(db, error):
    values = list(range(-2000, 2001))
    merged = of_rows(db, f"quantiles(error={error})", values)
    assert merged == sketches.quantiles(values, float(error))
    for estimate, true in zip(json.loads(db.call("tquantiles", merged, len(values))), values[1:]):
        assert_close(estimate, true, Fraction(error))


def test_six_orders_of_magnitude_take_4_kib(db):
    merged = db.call("tensor_sketch", "quantiles", encode(np.geomspace(0.003, 3000, 5000)))
    for _ in range(24):
        merged = db.call("tensor_sketch", merged, merged)
    assert json.loads(db.call("tensor_sketch_json", merged))["count"] == 5000 << 24
    assert len(merged) <= 4096


def streams(chance, size):
    """Rows that are skewed, all alike, all different, and made to push counters out."""
    skewed = [f"page {int(chance.paretovariate(0.4))}" for _ in range(3000)]
    rare = list(range(3000))
    needed = 3000 // (size - 1) + 2 if size > 1 else 3001
    trickle = [x for i in rare for x in ([i, "slow"] if i % size == 0 else [i])]
    return [*orders(chance, skewed), ["same"] * 1500, rare, trickle + ["slow"] * 9,
            ["early"] * needed + rare, rare + ["late"] * needed,
            [i % (size + 1) for i in rare]]


def assert_top_promise(db, rows, size, true):
    db.fill("stored(s)", zip(rows))
    found = dict(json.loads(db.one("SELECT tcounts(s, ?) FROM stored", size)))
    bound = Fraction(sum(true.values())) / size
    assert len(found) == min(size, len(true))
    assert all(0 <= true[value] - count <= bound for value, count in found.items())
    passed_over = max((true[value] for value in true if value not in found), default=0)
    assert passed_over - min(true[value] for value in found) <= bound
    return found, bound


@pytest.mark.parametrize("size", [1, 7, 60])
@pytest.mark.parametrize("weights", [None, [0, 1, 2, 900], [0.25, 1, 64.5]])
def test_top_is_never_too_high_nor_far_too_low(db, size, weights):
    chance, kind = random.Random(size), f"top(size={size})"
    for values in streams(chance, size):
        drawn = weights and chance.choices(weights, k=len(values))
        true = Counter()
        for value, weight in zip(values, drawn or [1] * len(values)):
            true[value] += weight
        for merged in (of_rows(db, kind, values, drawn),
                       in_a_random_tree(db, chance, kind, values, drawn)):
            found, bound = assert_top_promise(db, [merged], size, true)
            assert {value for value in true if true[value] > bound} <= set(found)
            assert exactness(db, merged) == (len(true) <= size)
            assert found == true or len(true) > size
        assert_top_promise(db, in_parts(db, chance, kind, values, drawn), size, true)


def test_top_keeps_its_bound_through_a_long_chain_of_upserts(db):
    chance, merged, true = random.Random(1), "top(size=20)", Counter()
    for step in range(1500):
        # The favourite keeps changing, and so must enter among counters that are well ahead.
        batch = [step // 150 if chance.random() < 0.6 else chance.randrange(500) for _ in range(5)]
        true.update(batch)
        merged = db.call("tensor_sketch", merged, encode(batch))
    found, _ = assert_top_promise(db, [merged], 20, true)
    assert set(range(10)) <= set(found)


def test_a_rollup_keeps_a_common_value_that_one_day_dropped(db):
    days = [of_rows(db, "top(size=3)", [*"abcx"], [10, 10, 10, 9]),
            of_rows(db, "top(size=3)", ["x"], [9])]
    true = Counter(a=10, b=10, c=10, x=18)
    assert_top_promise(db, days, 3, true)
    assert "x" in assert_top_promise(db, [db.call("tensor_sketch", *days)], 3, true)[0]


def test_top_counts_exactly_what_it_never_dropped(db):
    values = [x for i in range(6000) for x in ("common", i)]
    assert db.call("tcounts", of_rows(db, "top(size=5)", values), 1) == '[["common",6000]]'


def test_an_exact_top_has_the_documented_bytes(db):
    chance = random.Random(2)
    values = chance.choices([-2**63, -1, 0, 1.0, 1, 2.5, 1e300, -math.inf, "", "é", "a\0b",
                             "z" * 300, "a" * 15, "a" * 16, "a" * 7, "a" * 8, "a" * 7 + "\0"],
                            k=900)
    for ordered in orders(chance, values, str):
        assert in_a_random_tree(db, chance, "top(size=16)", ordered) == sketches.top(values, 16)
