"""The one reader of written numbers and dates, through its functions and through fits."""

import json
import math
import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from support import to_array

POINT, COMMA = "decimal=point", "decimal=comma"


@pytest.mark.parametrize("text, options, number", [
    ("12", None, 12), (" 1.5e3\u00a0", None, 1500.0), ("true", COMMA, 1), (1.25, COMMA, 1.25),
    ("1,234,567.25", POINT, 1234567.25), ("1.234.567,25", COMMA, 1234567.25),
    ("1.250", COMMA, 1250), ("1,250", COMMA, 1.25), ("1.250", POINT, 1.25), (",5", COMMA, 0.5),
    ("12,34,567", POINT, 1234567), ("1'234.5", POINT, 1234.5), ("1’234", POINT, 1234),
    ("1 234", POINT, 1234), ("1\u202f234,0", COMMA, 1234.0), ("1,5E-3", COMMA, 0.0015),
    ("(3.50)", POINT, -3.5), ("\u22123", POINT, -3), ("3-", POINT, -3), ("１２．５", POINT, 12.5),
    ("12,-", COMMA, 12), ("Fr. 12.–", "unit=Fr.", 12), ("Rs.500", "unit=Rs.", 500),
    ("-$5", "unit=$", -5), ("$-5", "unit=$", -5), ("$ (5)", "unit=$", -5), ("($5)", "unit=$", -5),
    ("5$", "unit=$", 5), ("5", "unit=$", 5), ("$.50", "unit=$", 0.5), ("12%", "unit=%", 12),
    ("(5) €", "unit=€", -5), ("(5 €)", "unit=€", -5), ("5- €", "unit=€", -5),
    (" $-   ", "unit=$", 0), ("- €", "unit=€", 0), ("5 EUR", "unit=EUR", 5), ("5kg", "unit=kg", 5),
    ("1 year", "unit=years", 1), ("80 m2", "unit=m2", 80), ("9 sq ft", 'unit="sq ft"', 9),
    ("9,223,372,036,854,775,807", POINT, 2**63 - 1), ("x", "invalid=missing", None),
    ("$1.5M", "unit=$M", 1.5), ("(₹33 Lakh)", "unit=₹Lakh", -33), ("$1,200/mo", "unit=$/mo", 1200),
    ("Rs.1,500/-", "unit=Rs.", 1500),
    (b"\0", "invalid=missing", None), (None, None, None), ("", COMMA, None),
])
def test_numbers(db, text, options, number):
    read = db.call("tensor_number", text, options)
    assert (read, type(read)) == (number, type(number))


@pytest.mark.parametrize("text, options", [
    ("1,234", None), ("$5", None), ("$5", POINT), ("27.3", COMMA), ("0.123", COMMA),
    ("1,23", POINT), ("1,2345", POINT), ("1234,567", POINT), ("1,234 567", POINT),
    ("123,45,678", POINT), ("1,23,456,789", POINT), ("1.5.2", POINT), ("1.234,5", POINT),
    ("12,-", POINT), ("(5", POINT), ("-(5)", POINT), ("--5", POINT), ("3+", POINT), (",", POINT),
    ("5 lb", "unit=kg"), ("5 KG", "unit=kg"), ("5 ms", "unit=m"), ("$5$", "unit=$"),
    ("$5M", "unit=$"), ("$5K", "unit=$M"), ("$5" + "M" * 26, "unit=$M"), ("a5b", "unit=ab"),
    ("$", "unit=$"), ("5-star", "unit=star"), ("1\0", POINT), ("1," + "000," * 30 + "000", POINT),
])
def test_other_text_is_an_error(db, text, options):
    assert "invalid=missing" in db.error("SELECT tensor_number(?, ?)", text, options)


@pytest.mark.parametrize("options, message", [
    ("decimal=dot", "decimal must be"), ("unit=5", "unit must be"), ("unit=" + "x" * 27, "26"),
    ("log=1", "unknown option"),
])
def test_bad_options(db, options, message):
    assert message in db.error("SELECT tensor_number('1', ?)", options)


def test_options_may_differ_from_row_to_row(db):
    assert db.rows("SELECT tensor_number('1.250', column1) FROM (VALUES (?), (?), (?))",
                   POINT, COMMA, POINT) == [(1.25,), (1250,), (1.25,)]


def test_a_written_number_has_the_bits_of_the_plain_one(db):
    draw = random.Random(1)
    for _ in range(300):
        plain = f"{draw.uniform(-1, 1) * 10 ** draw.randrange(18):,.{draw.randrange(1, 12)}f}"
        german = plain.translate(str.maketrans(",.", ".,")) + " €"
        assert db.call("tensor_number", german, "unit=€, " + COMMA) == float(plain.replace(",", ""))


WORDS = ["?", "-", "—", "NA", "n/a", "NaN", "NULL", "None", "#N/A", "#DIV/0!", "#NAME?", "#WERT!",
         ".", "..", "...", "--", "n.a.", "\\N", "<NA>", "NaT"]


@pytest.mark.parametrize("word", WORDS)
def test_missing_words(db, word):
    assert db.rows("SELECT tensor_number(?1), tensor_date(?1)", word) == [(None, None)]
    fit = db.one("SELECT tfit('a zscore, b buckets, c date, d pca(n=1)', x, x, x, x) "
                 "FROM (SELECT 1 AS x UNION SELECT 2)")
    assert np.isnan(to_array(db.call("tensor_apply", fit, *[word] * 4))).all()
    if word != "NaN":
        assert "tensor_number" in db.error("SELECT tsum(?)", word)


@pytest.mark.parametrize("text, layout, pivot, iso", [
    ("2024-02-29", None, None, "2024-02-29"), (86400, None, None, "1970-01-02 00:00:00"),
    ("2024-02-29T00:30:00.25+01:00", None, None, "2024-02-28 23:30:00.250"),
    (20240229, "%Y%m%d", None, "2024-02-29"), ("2024-02-29", "%Y%m%d", None, "2024-02-29"),
    ("1/2/68", "%d/%m/%y", None, "2068-02-01"), ("1/2/69", "%d/%m/%y", None, "1969-02-01"),
    ("1/2/30", "%d/%m/%y", 1930, "1930-02-01"), ("1/2/29", "%d/%m/%y", 1930, "2029-02-01"),
    ("1/2/2024", "%d/%m/%Y %H:%M", None, "2024-02-01"),
    ("1/2/2024, 9:05\u202fp.m.", "%d/%m/%Y %I:%M:%S %p", None, "2024-02-01 21:05:00"),
    ("1/2/2024 12:00:01.5am", "%d/%m/%Y %I:%M:%S %p", None, "2024-02-01 00:00:01.500"),
    ("Monday, April 1, 2024", "%b %d, %Y", None, "2024-04-01"),
    ("Apr. 1st, 2024 at 3:05PM", "%b %d, %Y %I:%M:%S %p", None, "2024-04-01 15:05:00"),
    ("1. 2. 2024", "%d/%m/%Y", None, "2024-02-01"),
    ("2024/02/01 1:00:00 AM GMT+5:30", "%Y/%m/%d %I:%M:%S %p", None, "2024-01-31 19:30:00"),
    ("2024/02/01 1:00 GMT-3", "%Y/%m/%d %H:%M:%S", None, "2024-02-01 04:00:00"),
    ("01/Sep/2019:05:14:19 -0700", "%d-%b-%Y %H:%M:%S", None, "2019-09-01 12:14:19"),
    ("Tue Jul 13 17:36:00 PDT 2021", "%b %d %H:%M:%S %Y", None, "2021-07-14 00:36:00"),
    ("1/2/2024 9:00 EST", "%d/%m/%Y %H:%M EST", None, "2024-02-01 09:00:00"),
    (45351, "serial", None, "2024-02-29"), ("45351.75", "serial", None, "2024-02-29 18:00:00"),
])
def test_dates(db, text, layout, pivot, iso):
    assert db.call("tensor_date", text, layout, pivot) == iso


def test_every_hour_of_a_clock_of_twelve(db):
    layout = "%m/%d/%Y %I:%M %p"
    for time in (datetime(2011, 7, 5, 0, 30) + timedelta(hours=hour) for hour in range(24)):
        assert db.call("tensor_date", time.strftime(layout), layout) == str(time)


@pytest.mark.parametrize("text, layout, message", [
    ("1/2/2024", None, "give its format"), ("13:00 PM", "%I:%M %p", "no possible date"),
    ("1:00", "%I:%M %p", "does not have the format"), ("1:00", "%I:%M", "needs both"),
    ("1:00 PM", "%H:%M %p", "needs both"), ("1", 5, "format must be text"),
    ("1/2", "%d/%m %H:%M %Y", "does not have the format"), ("x", "serial", "the format"),
])
def test_bad_dates(db, text, layout, message):
    assert message in db.error("SELECT tensor_date(?, ?)", text, layout)


def fit_of(db, spec, values):
    db.fill("s(x)", [(value,) for value in values])
    return db.one("SELECT tfit(?, x) FROM s", spec)


@pytest.mark.parametrize("kind", ["number", "zscore", "scale01", "robust", "buckets"])
def test_each_kind_of_numbers_reads_what_it_is_told(db, kind):
    clean = fit_of(db, f"x {kind}", [1250, 2.5, None, None, -3, 7])
    written = fit_of(db, f"x {kind}(unit=€, decimal=comma, invalid=missing, missing=-9)",
                     ["1.250 €", "2,5", "ask", "-9,0 €", "(3)", 7])
    for text, number in [("1.000,5 €", 1000.5), (2.5, 2.5), ("[oops", None)]:
        assert db.call("tensor_apply_column", written, "x", text) == db.call(
            "tensor_apply_column", clean, "x", number)
    column = json.loads(db.call("tensor_fit_json", written))["columns"][0]
    assert (column["unit"], column["decimal"], column["invalid"]) == ("€", "comma", "missing")


@pytest.mark.parametrize("end", ["-11:00", " - 11:00", "-11", " CST", " +1500", " EST+1", " GMT+"])
def test_what_is_no_time_zone(db, end):
    assert "format" in db.error("SELECT tensor_date(?, '%d/%m/%Y %H:%M')", "1/2/2024 9:00" + end)


def test_a_date_takes_a_pivot_and_forgives(db):
    fit = fit_of(db, "x date(format=%d/%m/%y, pivot=1930, invalid=missing, parts=year)", ["1/1/50"])
    assert [db.call("tensor_apply_column", fit, "x", day) for day in ["1/1/31", "soon"]] == [
        1931, None]


@pytest.mark.parametrize("by_parts", [False, True])
@pytest.mark.parametrize("values, refuses", [
    (["2024-01-01", "2024-02-01"], True), ([0, 86400], False), (["2024-01-01", 86400], False)])
def test_dates_that_were_text_refuse_a_number(db, values, refuses, by_parts):
    fit = fit_of(db, "x date(parts=year)", values)
    if by_parts:
        assert fit == db.one("SELECT tensor_fit(tfit_merge(part)) FROM (SELECT "
                             "tfit_part('x date(parts=year)', x) AS part FROM s GROUP BY rowid)")
    if refuses:
        assert "20240304 is a number" in db.error("SELECT tensor_apply(?, 20240304)", fit)
    else:
        assert db.call("tensor_apply_column", fit, "x", 20240304) == 1970


def test_a_number_beside_its_logarithm(db):
    fit = fit_of(db, "x number(log=both, fill=3, indicator=1)", [1, None])
    assert json.loads(db.call("tensor_feature_names", fit)) == ["x", "x:log", "x:missing"]
    assert to_array(db.call("tensor_apply", fit, -9)) == pytest.approx([-9, -math.log(10), 0])
    assert to_array(db.call("tensor_apply", fit, None)) == pytest.approx([3, math.log(4), 1])
    assert "one number" in db.error("SELECT tensor_apply(?, '[1,2]')", fit)


@pytest.mark.parametrize("labels, rows", [
    ([1, "NA", 2, "-"], 2), (["None", "#REF!", "1.5", 2], 2), (["None", "EU", "NA", "?"], 3),
    (["None", "None"], 2), ([1, "a", "None"], 3),
])
def test_words_are_missing_labels_only_among_numbers(db, labels, rows):
    db.fill("s(y, x)", [(label, i) for i, label in enumerate(labels)])
    for fit in ["(SELECT fit FROM tfit('s', :spec))", "(SELECT tfit(:spec, y, x) FROM s)",
                "(SELECT tensor_fit(tfit_part(:spec, y, x)) FROM s)"]:
        assert db.one(f"SELECT json_extract(tensor_fit_json({fit}), '$.rows')",
                      "y label, x number") == rows


def test_fitting_again_finds_a_missing_label(db):
    fit = db.one("SELECT tfit('y label, c target, gone ignore', 1, 'a', 0)")
    db.fill("s(y, c)", [(1, "a"), ("NA", "a"), (2, "a"), (6, "b")])
    assert db.one("SELECT json_extract(tensor_fit_json(fit), '$.rows') FROM tfit('s', ?)", fit) == 3


def test_an_aggregate_refuses_a_class_after_it_has_dropped_a_word(db):
    assert "'3+'" in db.error("SELECT tfit('y label', column1) FROM (VALUES (1), ('NA'), ('3+'))")


def test_a_target_takes_a_written_label(db):
    db.fill("s(y, c)", [("$1,000", "a"), ("NA", "a"), ("$3,000", "a"), ("$8", "b")])
    fit = db.one("SELECT fit FROM tfit('s', 'y label(unit=$), c target(smooth=0)')")
    assert db.call("tensor_apply_column", fit, "c", "a") == 2000
    assert db.rows("SELECT label FROM tapply('s', ?, 1)", fit) == [(1000,), (None,), (3000,), (8,)]


def test_an_aggregate_with_a_target_leaves_out_the_same_rows_when_applied(db):
    db.fill("s(y, c)", [("NA", "a"), (1, "a"), (3, "a"), (8, "b")])
    fit = db.one("SELECT tfit('y label, c target', y, c) FROM s")
    assert db.rows("SELECT label FROM tapply('s', ?, 1)", fit) == [(None,), (1,), (3,), (8,)]


VAST = "VALUES (1, 0), (2, 1), (3, 0), (4, 1), (1e30, 0)"


@pytest.mark.parametrize("kind", ["number", "zscore", "scale01", "robust", "zscore(log=both)"])
def test_a_linear_model_refuses_a_vast_number(db, kind):
    assert "missing=1e+30" in db.error(
        "SELECT rows FROM ttrain(?, ?)", VAST, f"column2 label, column1 {kind}")


@pytest.mark.parametrize("kind, options", [
    ("zscore(missing=1e+30, fill=mean)", None), ("zscore(log=1)", None), ("buckets", None),
    ("number", "model=trees")])
def test_what_takes_a_vast_number(db, kind, options):
    assert db.one("SELECT rows FROM ttrain(?, ?, ?)", VAST, f"column2 label, column1 {kind}",
                  options) == 5


def test_drift_reads_as_the_reference_is_written(db):
    rows = [(f"{i * 37:,} €".replace(",", "."), f"{i},5") for i in range(200)]
    db.fill("old(price, weight)", rows)
    db.fill("new(price, weight)", [(price, "1.000,5") for price, _ in rows])
    assert db.rows("SELECT missing_now, verdict FROM tdrift('new', NULL, "
                   "(SELECT snapshot FROM tprofile('old')))") == [(0, "stable"), (0, "drifted")]
