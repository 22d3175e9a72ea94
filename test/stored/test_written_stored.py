"""written.db holds each stored way of writing. Add to these values; change none."""

import math

import pytest

from support import open_stored, to_array


@pytest.fixture
def db(tmp_path):
    yield from open_stored("written.db", tmp_path)


def test_the_fit(db):
    db.fill("s(y, price, day, iso, town)", [
        ("($5)", "1.250,5 €", "2/3/31 2:00 PM", "2024-05-06", "ST.\u00a0GALLEN"),
        ("NA", "ask", "#N/A", "?", "Chur")])
    (label, first), (no_label, second) = db.rows(
        "SELECT label, features FROM tapply('s', (SELECT fit FROM stored))")
    assert (label, no_label) == (-5, None)
    assert to_array(first) == pytest.approx([1250.5, math.log(1251.5), 1931, 14, 6, 0])
    assert to_array(second) == pytest.approx([math.nan] * 5 + [-1], nan_ok=True)


@pytest.mark.parametrize("fit", ["fit", "tensor_fit(part)"])
def test_dates_that_were_text(db, fit):
    assert "is a number" in db.error(f"SELECT tensor_apply_column({fit}, 'iso', 1) FROM stored")


def test_the_snapshot(db):
    db.fill("s(price)", [("2.000 €",), ("2.5",)])
    assert db.one("SELECT missing_now FROM tdrift('s', NULL, (SELECT snapshot FROM stored))") == 0.5


def test_a_snapshot_of_version_1_follows_its_format_to_the_letter(db):
    snapshot = ('{"snapshot":1,"rows":1,"columns":[{"name":"d","type":"date","missing":0,'
                '"format":"%Y/%m/%d %H:%M","boundaries":[0],"counts":[0,1]}]}')
    db.fill("s(d)", zip(["2024/1/2  3:04", "2024/1/2", "2024/1/2, 3:04", "2024-01-02T03:04"]))
    assert db.one("SELECT missing_now FROM tdrift('s', NULL, ?)", snapshot) == 0.75
