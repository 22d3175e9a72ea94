"""tprofile's types and statistics, against Python's exact ones and the analyzers."""

import json
import math
import random
import sqlite3
import statistics
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import connect, encode

FIELDS = ("name rows type missing uniques min max mean deviation quantiles top bars spec "
          "notes").split()


def profile(db, values, name="x"):
    db.fill(f's("{name}")', [(value,) for value in values])
    (row,) = db.rows("SELECT * FROM tprofile('s')")
    return dict(zip(FIELDS, row))


def test_columns_and_rowids(db):
    db.fill("s(a, b)", [])
    cursor = db.execute("SELECT rowid, * FROM tprofile('s')")
    assert [column[0] for column in cursor.description[1:]] == FIELDS
    assert [row[:6] for row in cursor] == [(1, "a", 0, "empty", 0, 0), (2, "b", 0, "empty", 0, 0)]


@pytest.mark.parametrize("expected, missing, values", [
    ("empty", 4, [None, "", " \u00a0", "N/A"]),
    ("tensor", 1, ["[1,2]", encode([1.5, 2]), None]),
    ("tensor", 0, [encode(["a", "b"])]),
    ("category", 0, ['["a"]', '["b"]']),
    ("category", 0, ["[1,2]", "[oops"]),
    ("blob", 0, [b"", 1, "a"]),
    ("blob", 0, [b"\0\1", encode([1])]),
    ("integer", 7, [1, "2", " 3 ", "TRUE", "?", "-", "na", "n/A", "NAN", "Null", "none"]),
    ("integer", 0, [0, "0", "-0"]),
    ("real", 0, [1, "0.5"]),
    ("real", 0, [1.0, 2.0]),
    ("real", 0, ["1e3", "2"]),
    ("category", 0, ["12", "99999999999999999999"]),
    ("real", 0, [1, math.inf]),
    ("category", 0, ["007", "12"]),
    ("category", 0, ["NA", "EU"]),
    ("real", 1, ["1,5", "2,5", "?"]),
    ("date", 1, ["2024-02-29", "2024-03-01T10:00:00+02:00", "?"]),
    ("category", 0, ["2023-02-29", "2024-03-01"]),
    ("date", 0, ["31/01/2024", "01/02/2024"]),
    ("date", 0, ["1/31/2024 10:30", "1/2/2024 9:05"]),
    ("date", 0, ["31.01.2024", "2024-02-01"]),
    ("date", 0, ["3 Feb 2024", "4 Mar 2024"]),
    ("category", 0, ["01/02/2024", "03/04/2024"]),
    ("category", 0, ["31/01/2024", "01/31/2024"]),
    ("category", 0, ["2024-01-01", 5]),
    ("text", 0, ["one two three four", "five six seven eight"]),
    ("category", 0, ["one two three", "five six seven"]),
    ("category", 0, ["one two three four"] * 2),
])
def test_types(db, expected, missing, values):
    found = profile(db, values)
    assert (found["type"], found["missing"], found["rows"]) == (expected, missing, len(values))


NUMBERS = st.one_of(st.integers(-5, 5), st.integers(-2**63, 2**63 - 1), st.floats(-1e100, 1e100))


@settings(max_examples=80)
@given(st.lists(NUMBERS, min_size=1, max_size=40), st.booleans())
def test_numbers(values, as_text):
    db = connect()
    found = profile(db, [f" {value!r}" if as_text else value for value in values] + [None])
    kind = float if float in map(type, values) else int
    ordered = sorted(values)
    assert (found["type"], found["missing"]) == ("real" if kind is float else "integer", 1)
    assert found["uniques"] == len(set(values))
    assert [found["min"], found["max"]] == [kind(ordered[0]), kind(ordered[-1])]
    assert type(found["min"]) is kind
    assert found["mean"] == pytest.approx(statistics.mean(values), rel=1e-15, abs=1e-300)
    assert found["deviation"] == pytest.approx(statistics.pstdev(values), rel=1e-15, abs=1e-150)
    deciles = [kind(ordered[i * len(values) // 10]) for i in range(1, 10)]
    assert json.loads(found["quantiles"]) == deciles
    top = sorted(Counter(values).items(), key=lambda pair: pair[::-1], reverse=True)[:5]
    assert json.loads(found["top"]) == [list(pair) for pair in top]


@pytest.mark.parametrize("values", [[3, 1, 3, 2], [1.0, 2.5, 1.0], [-math.inf, 0.5, math.inf]])
def test_json_is_that_of_the_analyzers(db, values):
    found = profile(db, values)
    assert [(found["quantiles"], found["top"])] == db.rows(
        "SELECT tquantiles(x, 10), tcounts(x, 5) FROM s")
    assert db.one("SELECT json_type(json_array(top), '$[0]') FROM tprofile('s')") == "array"


def test_infinities_leave_no_mean(db):
    found = profile(db, [-math.inf, 1, "inf"])
    assert [found[field] for field in FIELDS[5:9]] == [-math.inf, math.inf, None, None]


def test_categories_are_those_of_a_fit(db):
    found = profile(db, [7, "7", 7.0, " a", "a\u00a0", "\ufeffa", "b", "A", "c", "d", ""])
    assert (found["missing"], found["uniques"]) == (1, 6)
    assert json.loads(found["top"]) == [["a", 3], ["7", 3], ["d", 1], ["c", 1], ["b", 1]]
    assert [found[field] for field in FIELDS[5:10]] == [None] * 5


def test_dates_are_ordered_by_time(db):
    found = profile(db, ["31/01/2024", "01/02/2023", "01/02/2023"])
    assert (found["min"], found["max"], found["uniques"]) == ("2023-02-01", "2024-01-31", 2)
    assert (found["mean"], found["quantiles"]) == (None, None)
    found = profile(db, ["1969-12-31 23:59:58.25", "2024-01-01T01:30+02:00"])
    assert (found["min"], found["max"]) == ("1969-12-31 23:59:58.250", "2023-12-31 23:30:00")
    assert profile(db, ["2024-01-01 23:59:59.9999"])["max"] == "2024-01-01 23:59:59.999"


@pytest.mark.parametrize("values, heights", [
    ([0.0, 0.05, 0.55, 1.0], [2, 0, 0, 0, 0, 1, 0, 0, 0, 1]),
    ([1, 1, 3], [2, 0, 1]),
    (list(range(11)), [2, 2, 2, 2, 2, 1]),
    ([-1.7e308, 1.7e308], [1, 0, 0, 0, 0, 0, 0, 0, 0, 1]),
    ([2.5, 2.5], [2]),
    (["2024-01-01", "2024-01-11", "2024-01-11"], [1, 0, 0, 0, 0, 0, 0, 0, 0, 2]),
    (list("aaaabbc"), [4, 2, 1]),
])
def test_bars(db, values, heights):
    assert profile(db, values)["bars"] == db.call("tensor_bars", json.dumps(heights))


SKEWED = [1, 2, 3] * 10 + [1000]


@pytest.mark.parametrize("values, spec", [
    ([None], "ignore"),
    ([5, "5", None], "ignore"),
    ([b"a", b"b"], "ignore"),
    (range(0, 40, 2), "ignore"),
    ([f"id{i}" for i in range(20)], "ignore"),
    ([f"id{i}" for i in range(19)], "onehot(top_k=1000, nocase=1)"),
    (range(60, 0, -3), "zscore(fill=median)"),
    ([1, 2, None], "zscore(fill=median, indicator=1)"),
    (SKEWED, "zscore(fill=median, log=both)"),
    ([x - 2 for x in SKEWED], "zscore(fill=median)"),
    (["2024-01-01", "2024-02-01"], "date(fill=median, scale=1)"),
    (["one two three four", "one two three five"], "tfidf(norm=l2, min_df=2, top_k=20000)"),
    (["[1,2]", "[3,4]"], "zscore(fill=mean)"),
    (["[1,2]", "[3]"], "ignore"),
    (["[[1,2]]", "[[3,4]]"], "ignore"),
    ([*range(11), "y"], None),
    ([*range(10), "y"], "onehot(top_k=1000)"),
    (["1,5", "2,5"], "zscore(fill=median, decimal=comma)"),
    (["01/02/2024", "03/04/2024"], None),
])
def test_suggestions(db, values, spec):
    assert profile(db, values)["spec"] == (spec and f"x {spec}")


AGES = [20, 31, 31, 45] * 10


@pytest.mark.parametrize("values, notes", [
    (AGES, None),
    (["red", "green"] * 20, None),
    (["A+", "A-", "C", "C#", "$", "€"], None),
    ([*AGES, "12 kg"], "numbers but for '12 kg' in row 41"),
    ([1, "low", *AGES, "high"], "numbers but for 2 rows, as 'low' in row 2"),
    (["Age", *AGES], "numbers but for 'Age' in row 1"),
    ([*AGES, "x", *AGES], "a repeated header in row 41"),
    (["a", "b", "X"], "a repeated header, 'X' in row 3"),
    (["x", "y"] * 5, None),
    (["tea", "jam", "Total:"], "a total row, 'Total:' in row 3"),
    (["total"] + ["tea"] * 9, None),
    ([*AGES, sum(AGES)], "1270 in row 41 is the sum of the rest: a total row?"),
    (["3", "1.234,5", "2,5"], "decimal commas, as '1.234,5' in row 2"),
    (["12", "1,234"], "separators of thousands or decimal marks, as '1,234' in row 2"),
    (["$5", "$12", "4"], "numbers with a unit, as '$5' in row 1"),
    (["10115", "01067"], "codes, as '01067' in row 2"),
    (["9223372036854775807", "1e30", "89014103211118510720"],
     "codes, as '89014103211118510720' in row 3"),
    (["31.01.2024"], "dates that are not ISO but %d/%m/%Y, as '31.01.2024' in row 1"),
    (["1/2/2024"], "dates that could be %d/%m/%Y or %m/%d/%Y, as '1/2/2024' in row 1"),
    (["1er avril 2024"], "dates in no one common format, as '1er avril 2024' in row 1"),
    (["2024-01-01", "2024-01-02", "soon"], "dates but for 'soon' in row 3"),
    ([20240131, 20240131, 20240201], "perhaps dates of the format %Y%m%d, as 20240131 in row 1"),
    (["São Paulo", "Lima", "São Paulo", "SAO  PAULO"],
     "'São Paulo' is also spelled 'SAO  PAULO' in row 4"),
    (["Zürich", "Zürich", "Zu\u0308rich"], None),
    ([*AGES, 22, 27, -999, -999], "-999 repeats far from the rest: does it mean unknown?"),
    ([*AGES, 22, 27, -999], None),
    ([*AGES, 1e30], "1e+30 is over 1e12 times the rest: does it mean unknown?"),
    (['"a"', '5"', '"late'], "a quote that is not closed, as '\"late' in row 3"),
    (["a\tb", "c\0"], "a control character, as 'c\\x00' in row 2"),
    (["aa", "aa", "aa", "Aa", "Aa", "AA", "b", "B"],
     "'aa' is also spelled 'Aa' in row 4 and 'AA' in row 6 (2 values have several spellings)"),
    (["काम", "कम", "कमी", "かき", "がき"], None),
    ([1.5, math.inf], "an infinity, inf in row 2"),
    (range(20), "an identifier: no value repeats"),
    (["[1]", "[1,2]"], "not all are dense vectors of one length"),
    ([b"a", 1], "only 1 of its 2 values are BLOBs"),
])
def test_notes(db, values, notes):
    assert profile(db, values)["notes"] == notes


@pytest.mark.parametrize("name, values, word", [
    ("a;b", ["1;2"], "separator"), ("Sales of 2024", ["item", "tea"], "title"),
    ("39", [50, 38], "header"),
])
def test_notes_on_names(db, name, values, word):
    assert word in profile(db, values, name)["notes"]


def test_text_in_another_encoding(db):
    db.text_factory = bytes
    db.execute("CREATE TABLE s AS SELECT CAST(? AS TEXT) AS x", ["Zürich".encode("latin-1")])
    assert b"not UTF-8" in db.one("SELECT notes FROM tprofile('s')")


def test_a_host_without_fts5_compares_ascii_alone(db):
    db.create_function("fts5", 1, lambda pointer: None)
    assert profile(db, ["Zürich", "Zürich", "Zurich", "zürich"])["notes"] == (
        "'Zürich' is also spelled 'zürich' in row 4")


def test_words_may_be_parted_by_any_space(db):
    assert profile(db, ["one\u00a0two\u2003three four"])["type"] == "text"


def test_blank_rows_are_noted_once(db):
    db.fill("s(a, b)", [(1, None), ("", None), (None, "x")])
    assert db.rows("SELECT notes FROM tprofile('s')") == [("row 2 is blank",), (None,)]
    db.execute("INSERT INTO s VALUES (' ', '')")
    assert db.rows("SELECT notes FROM tprofile('s')") == [("2 blank rows, as row 2",), (None,)]


@settings(max_examples=80)
@given(st.lists(st.one_of(
    st.none(), NUMBERS, st.floats(), st.binary(max_size=6), st.text(max_size=6),
    st.text("0123456789,.-/: []e\0", max_size=12),
), max_size=12), st.booleans())
def test_no_value_makes_it_fail(values, bytes_as_text):
    db = connect()
    db.text_factory = lambda text: text.decode(errors="replace")
    db.fill("s(x)", [(value,) for value in values])
    if bytes_as_text:
        db.execute("UPDATE s SET x = CAST(x AS TEXT) WHERE typeof(x) = 'blob'")
    ((_, rows, _, missing, uniques, *_, snapshot),) = db.rows(
        "SELECT *, snapshot FROM tprofile('s')")
    assert missing + uniques <= rows == len(values)
    assert json.loads(snapshot)["rows"] == rows
    ((psi, unseen),) = db.rows("SELECT psi, unseen FROM tdrift('s', 's')")
    assert not psi and not unseen


def test_the_result_does_not_depend_on_the_memory_limit_or_on_text(db):
    draw = random.Random(1)
    rows = [(i, draw.gauss(0, 1), f"word {draw.randrange(9000)}", draw.choice(["a", "A", "b"]),
             str(np.datetime64("2000-01-01") + draw.randrange(9000))) for i in range(12000)]
    db.fill("s(id, x, word, letter, day)", rows)
    db.fill("imported(id, x, word, letter, day)", [[f" {x}" for x in row] for row in rows])
    query = "SELECT *, snapshot FROM tprofile(?)"
    expected = db.rows(query, "s")
    assert [row[4] for row in expected] == [len(set(column)) for column in zip(*rows)]
    assert db.rows(query, "imported") == expected
    db.call("tensor_memory_limit", 1 << 18)
    assert db.rows(query, "s") == db.rows(query, "imported") == expected


def test_a_thousand_columns(db):
    db.fill(f"s({', '.join(f'c{i}' for i in range(1000))})", [range(1000), range(1, 1001)])
    assert db.rows("SELECT mean FROM tprofile('s')") == [(i + 0.5,) for i in range(1000)]


def test_each_row_of_a_join_has_its_own_source(db):
    db.fill("a(x)", [(1,), (2,)])
    db.fill("b(y, z)", [("k", 2.5)])
    assert db.rows("SELECT t.name, p.name, p.type FROM sqlite_master AS t, tprofile(t.name) AS p "
                   "ORDER BY 1, 2") == [("a", "x", "integer"), ("b", "y", "category"),
                                        ("b", "z", "real")]


def test_the_snapshot_that_every_row_shares_outlasts_the_table(db):
    db.fill("wide(a, b, c)", [(1, "x", 2.5)])
    rows = db.rows("SELECT snapshot FROM tprofile('wide') ORDER BY name DESC")
    kept = db.one("SELECT (SELECT max(snapshot) FROM tprofile('wide')) || ''")
    assert rows == [(kept,)] * 3 and db.call("json_valid", kept)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("power", [1, 12])
def test_the_histogram_counts_its_ranges_and_spreads_a_skewed_column(db, sign, power):
    chance = random.Random(1)
    values = [sign * chance.random() ** power for _ in range(1000)]
    db.fill("s(x)", [(value,) for value in values])
    bars = json.loads(db.one("SELECT histogram FROM tprofile('s')"))
    for least, most, count in bars:
        assert {least, most} <= set(values) and count == sum(least <= x <= most for x in values)
    counts = [count for _, _, count in bars]
    equal = np.histogram(values, 10)[0].tolist()
    assert sum(counts) == 1000 and bars == sorted(bars)
    assert counts == equal if power == 1 else max(counts) < max(equal) - 100


@pytest.mark.parametrize("values, choices", [
    (["1.250", "980"], ["decimal=comma", "decimal=point"]),
    (["01/02/2024", "03/04/2024"] * 2, ["format=%d/%m/%Y", "format=%m/%d/%Y"]),
    ([f"31/01/{year}" for year in range(60, 80)] * 2, ["pivot=1920", "pivot=1969"]),
    ([*range(20), *range(20), "12 m2"], ["unit=m2", "invalid=missing"]),
    ([f"{i} kg" for i in range(20)] * 2 + ["3 lb"], ["invalid=missing, unit=kg"]),
    ([*range(20), *range(20), 1e30], ["missing=1e+30"]),
])
def test_each_choice_gives_the_item_that_the_star_takes_with_it(db, values, choices):
    assert profile(db, values)["spec"] is None
    assert json.loads(db.one("SELECT choices FROM tprofile('s')")) == choices
    for choice in choices:
        item = db.one("SELECT tensor_fit_spec(fit) FROM tfit('s', ?)", f"*({choice})")
        assert db.rows("SELECT spec, choices FROM tprofile('s', ?)", choice) == [(item, None)]


def test_the_rows_that_the_star_refuses(db):
    rows = [(f"t{i % 3}", i * i) for i in range(20)]
    query = "SELECT DISTINCT heading_row, total_row FROM tprofile('s')"
    db.fill("s(town, price)", [*rows, ("Total", 2470)])
    assert db.rows(query) == [(None, 21)]
    db.fill('s("Prices by town", "?")', [("", ""), ("town", "price"), *rows])
    assert db.rows(query) == [(2, None)]


@pytest.mark.parametrize("column, options, words", [
    ("name", 5, "expected options"),
    ("name", "colour=red", "colour"),
    ("name", "missing=1), x zscore(", "last"),
    ("snapshot", "missing=1", "cannot keep options"),
])
def test_bad_options(db, column, options, words):
    with pytest.raises(sqlite3.Error, match=words):
        db.rows(f"SELECT {column} FROM tprofile('SELECT 1 AS x', ?)", options)
