"""From two CSV files to predictions, in the sqlite3 shell alone."""

import csv
import datetime
import subprocess

import numpy as np
import pytest

from support import shell_command

JOB = """
.import --csv homes.csv homes
.import --csv new_homes.csv new_homes
SELECT name, type, missing, bars, notes FROM tprofile('homes');
CREATE TABLE current AS SELECT model FROM ttrain('homes', 'price label, *');
SELECT tensor_predict(model, tensor_record('{"rooms": 3, "town": "Bern", "listed": "2026-01-05"}'))
FROM current;
CREATE VIRTUAL TABLE priced USING tpredict(new_homes, model=current);
SELECT name, psi, verdict FROM tdrift('new_homes', 'homes');
"""
TOWNS = {"Bern": 120, "Biel": -60, "Thun": 0}
FIRST_DAY = datetime.date(2024, 1, 1)


def price(rooms, town, listed):
    return 200 + 90 * rooms + TOWNS[town] + (listed - FIRST_DAY).days / 10


def homes(count, first_day):
    random = np.random.default_rng(count)
    return [
        (rooms, town, FIRST_DAY + datetime.timedelta(day))
        for rooms, town, day in zip(
            random.integers(1, 7, count).tolist(), random.choice(list(TOWNS), count).tolist(),
            random.integers(first_day, 740, count).tolist(),
        )
    ]


def shell(directory, script):
    done = subprocess.run(
        shell_command("-bail", "-list", "homes.db"),
        input=script, cwd=directory, encoding="utf-8", capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return [line.split("|") for line in done.stdout.splitlines()]


def test_the_whole_job(tmp_path):
    old, new = [(*home, price(*home)) for home in homes(900, 0)], homes(400, 700)
    unsold = ("", "Bern", "2025-03-01", "")
    header = "rooms", "town", "listed", "price"
    for name, rows in ("homes", [header, *old, unsold]), ("new_homes", [header[:3], *new]):
        with open(tmp_path / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows(rows)

    printed = shell(tmp_path, JOB)
    profile, (predicted,), drift = printed[:4], printed[4], printed[5:]
    assert [row[:3] for row in profile] == [
        ["rooms", "integer", "1"], ["town", "category", "0"], ["listed", "date", "0"],
        ["price", "real", "1"],
    ]
    assert float(predicted) == pytest.approx(price(3, "Bern", datetime.date(2026, 1, 5)), abs=2)
    assert [(name, verdict) for name, _, verdict in drift] == [
        ("rooms", "stable"), ("town", "stable"), ("listed", "drifted"), ("price", "absent"),
    ]

    # Another process, which has no training rows.
    served = shell(tmp_path, "DROP TABLE homes; SELECT prediction FROM priced;")
    assert [float(x) for (x,) in served] == pytest.approx([price(*home) for home in new], abs=2)
