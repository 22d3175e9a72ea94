"""snapshot1.json, a snapshot of version 1, still reads as it did. Never write it again."""

import math
from pathlib import Path

import pytest

COLUMNS = "s(count, price, day, time, town, note, vector, photo, gap)"
# The rows that the snapshot is of.
ROWS = [
    (i % 7 if i % 10 else "N/A", i / 4 if i else -math.inf, f"{i % 28 + 1}/01/2024",
     f"2024-01-01 10:{i:02}:00.5", f"São \"{i * i % 59}\"", f"note number {i} of many", "[1,2]",
     b"\0" if i % 2 else None, None)
    for i in range(60)
]
SNAPSHOT = Path(__file__).with_name("snapshot1.json")


def drift(db, rows):
    db.fill(COLUMNS, rows)
    return db.rows("SELECT missing_before, psi, unseen FROM tdrift('s', NULL, ?)",
                   SNAPSHOT.read_text("utf-8"))


def test_its_own_rows_have_not_drifted(db):
    assert drift(db, ROWS) == [
        (0.1, 0, None), (0, 0, None), (0, 0, None), (0, 0, None), (0, 0, 0), (0, None, None),
        (0, None, None), (0.5, None, None), (1, 0, None)]


def test_other_rows_have(db):
    found = drift(db, [(0, 99, "1/1/2030", "2030-01-01", "Lima", *ROWS[0][5:])])
    # The prices fill ten bins evenly, after an empty one for the missing; this one is in the last.
    assert found[1][1] == pytest.approx(9 * (0.1 - 1e-4) * math.log(1000) + 0.9 * math.log(10))
    assert found[4][2] == 1
