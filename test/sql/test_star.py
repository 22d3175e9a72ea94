"""The star of a spec: it takes what tprofile suggests, and the fit can read what it was given."""

import json
import math
import random
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import connect, encode, to_array


def spec_of(db, source="s", spec="*"):
    return db.one("SELECT tensor_fit_spec(fit) FROM tfit(?, ?)", source, spec)


def features(db, spec="*"):
    rows = db.rows("SELECT features FROM tapply('s', (SELECT fit FROM tfit('s', ?)))", spec)
    return np.array([to_array(vector) for vector, in rows])


def test_it_follows_the_named_columns_in_the_order_of_the_source(db):
    db.fill("s(a, ' B', y, same, c)", [(1, 5, 0, 7, "u"), (2, 6, 1, 7, "v")])
    spec = spec_of(db, spec="y label, b number, *")
    assert spec == "y label, b number, a zscore(fill=median), same ignore, c onehot(top_k=1000)"
    assert features(db, spec).tolist() == features(db, "y label, b number, *").tolist()
    assert spec_of(db, "SELECT a FROM s", "a number, *") == "a number"


def test_its_features_are_those_of_numpy(db):
    db.fill("s(x)", [("1",), ("n/a",), ("2",), ("9",), (math.inf,)])
    x = np.array([1, 2, 2, 9, 2])
    assert features(db) == pytest.approx(np.c_[(x - x.mean()) / x.std(), [0, 1, 0, 0, 1]])


@pytest.mark.parametrize("name", ["*", "a b", 'say "a"', "a, b ignore", "f(x)", "'a'", " a", "é"])
def test_any_name_stays_a_name(db, name):
    db.fill(f"s([{name}])", [(1,), (2,)])
    assert json.loads(db.one("SELECT tensor_feature_names(fit) FROM tfit('s', '*')")) == [name]


@pytest.mark.parametrize("source, spec, message", [
    ("SELECT 1 AS a, 2 AS a", "*", "more than one column 'a'"),
    ('SELECT 1 AS a, 2 AS "" UNION SELECT 3, 4', "*", "column 2 of the source has no name"),
    ("SELECT 1 AS a", "b number, *", "no column 'b'"),
    ("SELECT " + ", ".join(f"1 AS c{i}" for i in range(1001)), "*", "1001 columns"),
], ids=["twice", "unnamed", "absent", "wide"])
def test_sources_that_it_refuses(db, source, spec, message):
    assert message in db.error("SELECT fit FROM tfit(?, ?)", source, spec)


def test_an_unused_column_needs_no_name(db):
    assert spec_of(db, 'SELECT 1 AS a, NULL AS "" UNION SELECT 3, NULL') == "a zscore(fill=median)"


def test_a_blank_row_causes_no_indicator(db):
    db.fill("s(y, x, day)", [(0, 1, "2024-01-01"), (1, 2, "2024-01-02"), (1, 4, "2024-01-04")])
    fit = "SELECT fit FROM tfit('s', 'y label, *')"
    specs = "SELECT spec FROM tprofile('s')"
    clean = db.one(fit), db.rows(specs)
    db.execute("INSERT INTO s VALUES ('', NULL, NULL), (' ', '', '')")
    assert (db.one(fit), db.rows(specs)) == clean
    assert spec_of(db, "SELECT x FROM s") == "x zscore(fill=median, indicator=1)"
    # This row is blank only in the columns that the star takes.
    db.execute("INSERT INTO s VALUES (0, NULL, NULL)")
    assert spec_of(db, spec="y label, *") == (
        "y label, x zscore(fill=median, indicator=1), day date(fill=median, scale=1, indicator=1)")


def test_an_empty_source_has_no_fit(db):
    db.fill("s(a, b)", [])
    assert db.rows("SELECT fit FROM tfit('s', '*')") == []


DAYS = [f"{day}/01/2024" for day in range(1, 29)]


@pytest.mark.parametrize("values, quoted, missing", [
    ([*range(25), *range(25), "12 kg", "?", 'a "b", c'], "'12 kg' in row 51", 3),
    ([*range(50), "2.5", "3.5", "1,5"], "'1,5' in row 53", 1),
    ([*DAYS, "soon", None], "'soon' in row 29", 2),
    ([*DAYS[:12], None], "two ways, as '1/01/2024' in row 1", 1),
])
def test_the_item_that_an_error_shows_works(db, values, quoted, missing):
    db.fill('s("a b")', [(value,) for value in values])
    message = db.error("SELECT fit FROM tfit('s', '*')")
    assert quoted in message
    item = re.search(r'before \* write ("a b" \w+\(.*?\))', message)[1]
    assert features(db, item + ", *")[:, -1].sum() == missing


CELLS = [
    st.one_of(st.integers(-9, 9), st.floats(-1e100, 1e100),
              st.sampled_from(["true", "1e999", " 2.5", "-inf"])),
    st.one_of(st.dates().map(str), st.dates().map(lambda day: day.strftime("%d.%m.%Y"))),
    st.one_of(st.text(max_size=5), st.integers(0, 99)),
    st.lists(st.sampled_from(["a", "b", "c", "!"]), min_size=4, max_size=6).map(" ".join),
    st.sampled_from(["[1,2]", "[3,4]", "[5]", encode([1.5, 0])]),
    st.sampled_from([encode(["a", "b"]), encode(["c"]), encode([["d"]]), encode("e")]),
]
GAPS = st.sampled_from([None, "", " ", "NaN", "n/a", "?"])


@settings(max_examples=120)
@given(st.one_of(*(st.lists(st.one_of(cell, cell, cell, GAPS), min_size=1, max_size=8)
                   for cell in CELLS)))
def test_what_is_suggested_can_be_fitted_and_applied(values):
    db = connect()
    db.fill("s(anchor, x)", [(0, value) for value in values])
    item = db.one("SELECT spec FROM tprofile('s') WHERE name = 'x'")
    if item is None:
        assert "before * write" in db.error("SELECT fit FROM tfit('s', 'anchor number, *')")
    else:
        assert spec_of(db, spec="anchor number, *") == f"anchor number, {item}"
        assert np.isfinite(features(db, "anchor number, *")).all()


PIECES = ["1", "23", "456", "0", ".", ",", " ", "$", "kg", "-", "(", ")", "/", "2024", "e", "NA"]


def test_whatever_a_profile_recognises_a_fit_reads(db):
    draw, types = random.Random(1), Counter()
    for _ in range(600):
        shapes = [[*draw.choices(PIECES, k=draw.randint(0, 2)), "1",
                   *draw.choices(PIECES, k=draw.randint(0, 2))] for _ in range(draw.randint(1, 2))]
        db.fill("s(anchor, x)", [
            (0, "".join(draw.choice(["1", "7", "12"]) if piece == "1" else piece
                        for piece in draw.choice(shapes))) for _ in range(8)])
        ((kind, missing, item),) = db.rows(
            "SELECT type, missing, spec FROM tprofile('s') WHERE name = 'x'")
        if kind in ("integer", "real", "date") and item and item != "x ignore":
            types[kind] += 1
            assert missing == db.one("SELECT json_extract(tensor_fit_json(fit), "
                                     "'$.columns[0].missing') FROM tfit('s', ?)", item)
    assert types["integer"] > 10 and types["real"] > 3


def test_the_memory_limit_changes_no_item(db):
    draw = random.Random(1)
    db.fill("s(price, town, mixed)", [
        (f"${draw.uniform(0, 9000):,.2f}", draw.choice(["Zü", "Zu\u0308"]) + str(i % 4000),
         f"{i} {'kg' if i % 50 else draw.choice('abcdefghijk')}") for i in range(9000)])
    query = "SELECT *, snapshot FROM tprofile('s')"
    expected = db.rows(query)
    assert expected[1][4] == 4000 and "numbers with a unit" in expected[2][13]
    db.call("tensor_memory_limit", 1 << 18)
    assert db.rows(query) == expected
