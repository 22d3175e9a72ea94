"""tdedup's time and within, against exact arithmetic."""

import random
from datetime import datetime, timedelta
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import KEYS, numbers


def kept_positions(rows, within):
    last, kept = {}, []
    for position, (key, time) in enumerate(rows, 1):
        if key not in last or abs(time - last[key]) >= within:
            last[key] = time
            kept.append(position)
    return kept


def create(db, options, source="t"):
    db.execute("DROP TABLE IF EXISTS d")
    db.execute(f"CREATE VIRTUAL TABLE temp.d USING tdedup({source}, time=at, {options})")


def positions(db, options, source="t"):
    create(db, options, source)
    return [position for position, in db.rows("SELECT rowid FROM d")]


SMALL = st.integers(-9, 9)


@given(
    st.lists(st.tuples(st.none() | KEYS | st.just("k"), SMALL | SMALL.map(lambda n: n / 4))),
    st.sampled_from([1, 0.25, 2.5, 3.0, 100]),
)
def test_rows_in_any_order(db, rows, within):
    db.fill("t(k, at)", rows)
    assert positions(db, f"key=k, within={within}") == kept_positions(rows, within)
    as_text = "'SELECT k, char(160) || at AS at FROM t'"
    assert positions(db, f"within={within}", as_text) == kept_positions(rows, within)


@pytest.mark.parametrize("within", [1, 3, 2**62, 2**63 - 1])
def test_large_integers_are_exact(db, within):
    edges = [-(2**63), -1, 0, 2**63 - 1, *range(2**62, 2**62 + 9)]
    times = random.Random(within).choices(edges, k=300)
    db.fill("t(at)", [(time,) for time in times])
    assert positions(db, f"within={within}") == kept_positions([(0, t) for t in times], within)


@given(
    st.lists(st.tuples(st.integers(-25, 25), st.integers(-1, 1), st.sampled_from([0, 2, -7]))),
    st.sampled_from(["0.1", "0.3", "1", "1.7", "2.0", "0.000000001"]),
    st.sampled_from([1969, 1970, 2024, 9000]),
)
def test_iso_times_are_exact(db, parts, within, year):
    texts, exact = [], []
    for tenths, nanoseconds, zone in parts:
        seconds, fraction = divmod(tenths * 10**8 + nanoseconds, 10**9)
        local = datetime(year, 1, 1) + timedelta(seconds=seconds, hours=zone)
        texts.append((f"{local.isoformat()}.{fraction:09}{zone:+03}:00",))
        exact.append((0, seconds + Fraction(fraction, 10**9)))
    db.fill("t(at)", texts)
    assert positions(db, f"within={within}") == kept_positions(exact, Fraction(within))


@pytest.mark.parametrize("limit", [2**30, 1], ids=["in memory", "spilled"])
@pytest.mark.parametrize("written", ["at", "at + 0.5", "datetime(at, 'unixepoch')"])
def test_long_streams(db, limit, written):
    rows = f"SELECT 'k' || (i * i % 5003) AS k, i + i * 7919 % 3001 AS at FROM ({numbers(20000)})"
    db.execute(f"CREATE TABLE t AS SELECT k, {written} AS at FROM ({rows})")
    db.call("tensor_memory_limit", limit)
    assert positions(db, "within=4000") == kept_positions(db.rows(rows), 4000)


def test_memory_follows_the_keys_and_holds_to_the_limit(db):
    db.execute("PRAGMA temp_store = MEMORY")  # Passing the limit is then an error.
    db.call("tensor_memory_limit", 500_000)
    source = f"'SELECT i AS at, i % 9 AS few, i AS many FROM ({numbers(90000)})'"
    assert len(positions(db, "key=few, within=90", source)) == 9000
    create(db, "key=many, within=90", source)
    assert "tensor_memory_limit" in db.error("SELECT count(*) FROM d")


@pytest.mark.parametrize(
    "first, second, message",
    [
        (1, None, "the time is missing"),
        ("2024-03-04", " ", "the time is missing"),
        (1, "soon", "expected a finite number or an ISO time, not 'soon'"),
        (1, b"1", "expected a finite number or an ISO time"),
        (1, float("inf"), "expected a finite number or an ISO time"),
        ("2024-02-28", "2024-02-30", "expected a finite number or an ISO time, not '2024-02-30'"),
        (1, "2024-03-04", "the times before it are numbers, but this one is '2024-03-04'"),
        ("2024-03-04", 5, "the times before it are ISO text, but this one is 5"),
    ],
)
def test_a_bad_time_names_its_row(db, first, second, message):
    db.fill("t(k, at)", [(1, first), (2, second)])
    create(db, "within=5")
    assert f"row 2, column 'at': {message}" in db.error("SELECT * FROM d")
