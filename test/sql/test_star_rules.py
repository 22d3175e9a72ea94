"""Each rule of `*`, on a column that it must catch and on an ordinary one that it must leave."""

import json
import random
import re
from datetime import date, timedelta

import pytest

DRAW = random.Random(7)
COUNTS = [DRAW.randrange(20, 60) for _ in range(60)]
PRICES = [round(DRAW.uniform(5, 3000), 2) for _ in range(60)]
SCATTERED = DRAW.sample(range(10**4, 10**6), 60)
DAYS = [date(2019, 1, 1) + timedelta(17 * i) for i in range(60)]
NUMBERS, CATEGORIES, LEFT_OUT = "zscore(fill=median)", "onehot(top_k=1000)", "ignore"
CASELESS, LOOSE = "onehot(top_k=1000, nocase=1)", "onehot(top_k=1000, nocase=loose)"
TEXT = "tfidf(norm=l2, min_df=2, top_k=20000)"


def each(layout, values=COUNTS):
    return [layout.format(value) for value in values]


def numbers(options):
    return f"zscore(fill=median, {options})"


def dates(layout):
    return f"date(fill=median, scale=1, format={layout})"


def item_of(db, values, name="x", star="*", other=None):
    """The item of a column, or its error. The other column is constant unless it is given."""
    db.fill(f's(other, "{name}")', zip(other or [0] * len(values), values))
    try:
        spec = db.one("SELECT tensor_fit_spec(fit) FROM tfit('s', ?)", star)
    except db.Error as error:
        return str(error)
    return re.split(f', "?{re.escape(name)}"? ', spec)[-1]


def phrases(words, length, count):
    return [" ".join(DRAW.sample(words.split(), length)) for _ in range(count)]


WORDS = "good bad late box wet fine value broken cheap quick slow nice"
RULES = {
    "a unit": [
        (each("${:,}", PRICES), numbers("unit=$")), (each("{}%"), numbers("unit=%")),
        (each("{} km/h"), numbers("unit=km/h")), (each("{}°C"), numbers("unit=°C")),
        (each("R$ {}"), numbers("unit=R$")), (each("USD {}"), numbers("unit=USD")),
        (["1 year", "2 years", "3 years"], numbers("unit=years")),
        ([*each("${}"), *COUNTS[:30], " $-  "], numbers("unit=$")),
        (each("{}/100"), numbers("unit=/100")), (["4.1/5", "3/5"], numbers("unit=/5")),
        ([f"{day}/{month}" for day in (1, 9, 20) for month in range(1, 13)] * 2, CATEGORIES),
        (each("#{}"), CATEGORIES), (each("{}-70"), CATEGORIES)],
    "a unit on both sides": [
        (each("${}M", PRICES), numbers("unit=$M")), (each("${} million"), numbers("unit=$million")),
        (each("€{}M") + each("€{}K", [5, 6]), "in '€M' and in '€K'"),
        (["$5 or less", "$10", "$20 or more"] * 9, CASELESS), (each("A{}B"), CASELESS)],
    "a currency of two letters": [
        (each("Rs{}"), numbers("unit=Rs")), (each("RM{},200.50"), numbers("unit=RM")),
        (each("Rp{}.000"), "unit=Rp, decimal=comma"), (each("RS{}"), CASELESS)],
    "a word before a number": [
        (each("pH {}", PRICES), numbers("unit=pH")), (each("Store {}"), CASELESS),
        (each("SI{}"), CASELESS)],
    "a word that touches a number": [
        (each("{}kg"), numbers("unit=kg")), (["1Story", "2Story"] * 9, CASELESS),
        (each("{}A") + each("{}B"), CASELESS),
        (each("{}kg") + each("{}lb"), "in 'kg' and in 'lb'")],
    "two units": [
        (each("{} kg") + each("{} lb", [3, 4]), "in 'kg' and in 'lb', as '3 lb' in row 61"),
        (["512 MB", "1 GB", "2 GB"] * 9, "or x onehot"), (["$5", "€6"], "in '$' and in '€'"),
        (["1 Low", "2 Medium", "3 High"] * 9, CASELESS),
        ([f"{n} {street}" for n in (1, 2, 3) for street in WORDS.title().split()] * 2, CASELESS)],
    "a unit on few numbers": [
        ([*COUNTS, *each("${}", COUNTS[:25])], "write x zscore(fill=median, unit=$) if all")],
    "a proven mark": [
        (["1.250", "2,5"], numbers("decimal=comma")), (["1,250", "2.5"], numbers("decimal=point")),
        (["1.250.000", "992"], numbers("decimal=comma")), (["1.250", "0.125", "992"], NUMBERS),
        (["1 250", "992"], numbers("decimal=point")),
        ([*each("1.0{}"), "1,5"], "two ways")],
    "an unproven mark": [
        (["1.017", "992"], "two ways, as '1.017' in row 1"), (["992", "1,017"], "'1,017' in row 2"),
        (["1,017", "1,020"], "two ways"), (["1.017 €", "1.020 €"], "two ways"),
        (["1.250", "12.900", "3.000"], "two ways"), (["1.250", "12.900", "3.001"], NUMBERS),
        (["1.017", "1.020"], NUMBERS), (["$1,017", "$992"], numbers("unit=$")),
        ([*each("{:,}", SCATTERED), "992"], numbers("decimal=point")),
        (each("{:,}", SCATTERED), "two ways"), ([*each("1,{}9"), "2"], "two ways"),
        ([1.017, 992], NUMBERS)],
    "strays": [
        ([*COUNTS, *["ask"] * 14], "numbers, but also 'ask' in row 61"),
        ([*each("{}", PRICES), *["ask", "unknown"] * 50], "invalid=missing"),
        ([*PRICES, *["unknown"] * 90], "invalid=missing"),
        ([*map(str, DAYS), "soon"], "dates, but also 'soon'"),
        ([*PRICES, *["<1", "<2", "ND"] * 30], "invalid=missing"),
        ([*PRICES, *each("{}*", PRICES[:30])], "invalid=missing"),
        (["0", "1", "2"] * 20 + ["3+"], CATEGORIES),
        ([*COUNTS, *each("PC/{}", COUNTS[:30])], CASELESS)],
    "a vast number": [
        ([*PRICES, 1e30], "missing=1e+30"), ([*PRICES, "-1e30", "1e30"], "missing=-1e+30, missing"),
        ([*COUNTS, *[2**63 - 1] * 99], "missing=9223372036854775807"),
        ([0, 0, 1e30, 2e30], NUMBERS), ([5.5e-17, *COUNTS], NUMBERS),
        ([1e-10, *(count * 1e6 for count in COUNTS)], NUMBERS)],
    "a code's shape": [
        (["007", "12"], CATEGORIES), (["02134", *each("{}", range(10000, 10040))] * 2, CATEGORIES),
        (["41E0217", "41E0218"], CATEGORIES), (each("{}" + "0" * 19), CATEGORIES),
        (["07", *COUNTS], NUMBERS), (["1e3", "2E5"], NUMBERS), (["012.5", "003.0"], NUMBERS)],
    "dates": [
        (each("{:%d/%m/%y}", DAYS), dates("%d/%m/%y")),
        (each("{:%y/%m/%d}", DAYS), dates("%y/%m/%d")),
        (each("{:%A, %B %d, %Y}", DAYS), dates('"%b %d, %Y"')),
        (["31/1/2024 9:30 PM", "1/2/2024"], 'date(fill=median, scale=1, parts="days month weekday '
         'hour", format="%d/%m/%Y %I:%M:%S %p")'),
        (each("{} 00:00", DAYS), "date(fill=median, scale=1)"),
        (each("{0.day}. März {0.year}", DAYS), "no one common format"),
        (each("{:%Y-%m}", DAYS), dates("%Y-%m")), (each("{:%b-%y}", DAYS), dates("%b-%y")),
        ([f"{2000 + n}-{n + 1}" for n in range(5, 24)], CATEGORIES),
        (each("INV-2024-{}"), CASELESS), (each("2015 BMW X{}"), CASELESS)],
    "more dates": [
        *[(each(f"{{:{layout}}}", DAYS), dates(layout))
          for layout in ["%Y-%b-%d", "%b-%d-%Y", "%d%b%Y", "%d%b%y", "%Y年%m月%d日"]],
        (each("{:%d %B, %Y}", DAYS), dates('"%d %b, %Y"')),
        (each("{:%Y %b %d}", DAYS), dates('"%Y %b %d"')),
        (each("{:%b. %Y}", DAYS), dates('"%b %Y"')),
        (each("{:%a %b %d 00:00:00 +0000 %Y}", DAYS), dates('"%b %d %H:%M:%S %Y"')),
        (each("{:%Y/%m/%d} 5:30:00 AM GMT+5:30", DAYS), dates('"%Y/%m/%d %I:%M:%S %p"')),
        (each("{:%a %b %d 09:00:00 IST %Y}", DAYS), "no one common format")],
    "a time of day": [
        (each("9:{}", range(10, 60)),
         'date(fill=median, scale=1, parts="hour minute", format=%H:%M:%S)'),
        (["9:00", "13:30"] * 30, CATEGORIES), (each("{}:30", range(40)) * 2, CATEGORIES),
        ([f"{a}:{b}" for a in range(7) for b in range(7)] * 2, CATEGORIES)],
    "a pivot": [
        (each("1/31/{}", range(50, 95)), "pivot=1923"),
        (["1/31/98", "1/31/03"], dates("%m/%d/%y"))],
    "prose": [
        (phrases(WORDS, 9, 30) * 9, TEXT), (phrases(WORDS, 2, 60), TEXT),
        (phrases(WORDS, 4, 90) * 9, TEXT), (phrases(WORDS, 9, 5) * 9, CASELESS),
        (phrases(WORDS.title(), 2, 60), CASELESS),
        (each("这个产品非常好{}下次还会再买", SCATTERED), TEXT[:-1] + ", chars=1-2)"),
        (["北京市", "上海市"] * 9, CASELESS)],
    "case": [
        (["Chur", "CHUR", "Bern"], CASELESS), (["yes", "no", "No"], CASELESS),
        (["Aa", "AA", "aa"], CATEGORIES), (["Aa", "AA", "unknown"], CATEGORIES),
        (["hod", "hOd", "hid", "hId"], CATEGORIES), (["yes", "yEs", "no"], CASELESS),
        (["mAh", "kWh", "litre", "Litre"], CASELESS),
        (["New\u00a0York", "Lima"], LOOSE), (["Lima.", "Oslo"], LOOSE),
        (["a...", "St. X"], CASELESS)],
    "an identifier": [
        (range(5000, 5180, 3), LEFT_OUT), ([*range(5000, 5060), 5007], LEFT_OUT),
        (sorted(SCATTERED), NUMBERS), ([i * i for i in range(60)], NUMBERS), (SCATTERED, NUMBERS),
        (range(1960, 2020), NUMBERS), (range(0, 57, 3), NUMBERS)],
    "a logarithm": [([1, 2, 3] * 9 + [500], numbers("log=both")), ([0] * 20 + [9, 500], NUMBERS)],
}


@pytest.mark.parametrize("values, expected", [
    pytest.param(*case, id=f"{rule} {i}") for rule in RULES for i, case in enumerate(RULES[rule])])
def test_rules_on_values(db, values, expected):
    item = item_of(db, list(values))
    assert item == expected or (item.startswith("tfit: column 'x'") and expected in item
                                and not expected.startswith(("zscore", "onehot", "date(")))


DIGITS = [int(f"{day:%Y%m%d}") for day in DAYS]
SERIALS = [(day - date(1899, 12, 30)).days for day in DAYS[::-1]]


@pytest.mark.parametrize("values, expected, names", [
    (SCATTERED, LEFT_OUT, ["id", "CustomerID", "userid", "order_no", "index", "Unnamed: 0"]),
    (SCATTERED, NUMBERS, ["paid", "price_index", "number_of_rooms", "votes_no", "humid"]),
    ([*each("A{}", SCATTERED), f"A{SCATTERED[0]}"], LEFT_OUT, ["ticket_id"]),
    (COUNTS, CATEGORIES, ["zip", "store_id", "storeId", "Postal Code", "account_number", "zip5",
                          "Pincode"]),
    (COUNTS, NUMBERS, ["lines_of_code", "id_count", "zip_population", "floor_number", "acid"]),
    ([*COUNTS, "online"], CASELESS, ["store_id"]), (PRICES, NUMBERS, ["phone"]),
    (range(60), NUMBERS, ["year", "timestamp"]),
    (DIGITS, dates("%Y%m%d"), ["order_date", "OrderDate", "day", "created_at"]),
    (DIGITS[::-1], NUMBERS, ["revenue"]), (COUNTS, NUMBERS, ["day"]),
    (SERIALS, dates("serial"), ["date", "orderdate"]),
    (SERIALS, NUMBERS, ["steps_per_day", "sales_to_date", "day_sales", "candidate"]),
])
def test_rules_on_names(db, values, expected, names):
    assert [item_of(db, list(values), name) for name in names] == [expected] * len(names)


@pytest.mark.parametrize("table, values, expected", [
    ("s(x INTEGER PRIMARY KEY, y)", SCATTERED, LEFT_OUT),
    ("s(x, y, PRIMARY KEY(x)) WITHOUT ROWID", SCATTERED, LEFT_OUT),
    ("s(x, y, PRIMARY KEY(x, y))", SCATTERED, NUMBERS),
    ("s(x INTEGER PRIMARY KEY, y)", range(1960, 2020), NUMBERS),
])
def test_a_primary_key(db, table, values, expected):
    db.fill(table, zip(values, COUNTS))
    assert db.one("SELECT spec FROM tprofile('s') WHERE name = 'x'") == f"x {expected}"
    assert db.one("SELECT tensor_fit_spec(fit) FROM tfit('s', '*')").startswith(f"x {expected}")


@pytest.mark.parametrize("values, other, expected", [
    (["1.017", "992"], ["0,5", "2"], numbers("decimal=comma")),
    (["17", "992"], ["0,5", "2"], numbers("decimal=comma")),
    (["1.017", "992"], ["0.5", "2"], NUMBERS), (["1.5", "2"], ["0,5", "2"], NUMBERS),
    (["1,017", "992"], ["$1,000", "$2"], numbers("decimal=point")),
    (["1/2/2024", "3/4/2024"], ["1/31/2024", "1/2/2024"], dates("%m/%d/%Y")),
])
def test_another_column_is_evidence(db, values, other, expected):
    assert item_of(db, values, other=other) == expected
    assert item_of(db, values, other=other, star="other hash, *") == expected


@pytest.mark.parametrize("values, star, expected", [
    ([*COUNTS, -200], "missing=-200", numbers("indicator=1, missing=-200")),
    (["1,5", "-200,0", "2"], "missing=-200", numbers("indicator=1, decimal=comma, missing=-200")),
    ([*COUNTS, "ask"], "invalid=missing", numbers("indicator=1, invalid=missing")),
    (["1.017", "992"], "decimal=comma", numbers("decimal=comma")),
    (["1 kg", "2 kg"], "unit=$", numbers("unit=kg")),
    (["No.1", "No.2"], "unit=No.", numbers("unit=No.")),
    (COUNTS, "fill=0, top_k=5", "zscore(fill=0)"),
    (["a", "b"], "fill=0, top_k=5", "onehot(top_k=5)"),
    (each("{}", DAYS), "fill=0, decimal=comma", "date(fill=median, scale=1)"),
    (["1/2/2024", "3/4/2024"], "format=%m/%d/%Y", dates("%m/%d/%Y")),
    (["1/31/50", "1/31/90"], "pivot=1930", dates("%m/%d/%y, pivot=1930")),
    (COUNTS, "colour=red", "tfit: *: unknown option 'colour'; * takes those of zscore, date, "
     "onehot and tfidf"),
    (COUNTS, "decimal=dot", "tfit: *: decimal must be point or comma, not 'dot'"),
])
def test_options_of_the_star(db, values, star, expected):
    assert item_of(db, values, star=f"*({star})") == expected


def test_a_logarithm_hides_no_plain_relation(db):
    db.fill("s(sales, profit)", [(1e4 / i, 2e3 / i) for i in range(5, 400)])
    assert db.one("SELECT tmetric('r2', label, prediction) FROM tpredict('s', (SELECT model FROM "
                  "ttrain('s', 'profit label, *', 'model=linear')))") > 0.999


def test_loose_categories_are_one(db):
    db.fill("s(x)", zip(["Hell's - Inn", "HELL’S\u00a0–  INN.", "Ｈell's - Inn", "Hell's - Inn",
                         "Hell's + Inn", "Héll's - Inn"]))
    assert json.loads(db.one("SELECT tensor_feature_names(fit) FROM tfit('s', '*')")) == [
        "x=Hell's - Inn", "x=Héll's - Inn", "x=Hell's + Inn"]


ROWS = [(f"town {i % 3}", count, price) for i, (count, price) in enumerate(zip(COUNTS, PRICES))]
SUMS = sum(COUNTS), round(sum(PRICES), 2)
MEANS = round(SUMS[0] / 60, 2), round(SUMS[1] / 60, 2)


def outcome(db, rows, columns="town, count, price", spec="*"):
    """The rows that were fitted, or the error."""
    db.fill(f"s({columns})", rows)
    try:
        return json.loads(db.one("SELECT tensor_fit_json(fit) FROM tfit('s', ?)", spec))["rows"]
    except db.Error as error:
        return str(error)


@pytest.mark.parametrize("end", [
    [("Total", None, 5)], [("", *SUMS)], [("town 1", *MEANS)], [(None, None, SUMS[1])],
    [("Sum:", *SUMS), ("Mean", *MEANS), ("", "", "")], [("", *SUMS), ("", *MEANS)],
    [("all", *SUMS), ("Source: our shop", None, None)],
    [("Total", *SUMS), *[(f"Note {i}", None, None) for i in range(9)]],
    [("Total (all towns)", SUMS[0], 7.5)],
])
def test_a_total_is_refused_and_its_advice_works(db, end):
    message = outcome(db, ROWS + end)
    assert "row 61 is a total" in message
    assert db.one("SELECT fit FROM tfit(?, '*')", message.split("use the source ")[1]) == db.one(
        "SELECT fit FROM tfit('SELECT * FROM s WHERE rowid <= 60', '*')")


@pytest.mark.parametrize("first", [("World", *SUMS), ("All towns", SUMS[0], 7.5)])
def test_a_first_total_is_refused_and_its_advice_works(db, first):
    message = outcome(db, [first, *ROWS])
    assert "row 1 is a total" in message
    assert db.one("SELECT fit FROM tfit(?, '*')", message.split("use the source ")[1]) == db.one(
        "SELECT fit FROM tfit('SELECT * FROM s WHERE rowid > 1', '*')")


@pytest.mark.parametrize("rows", [
    [("town 1", SUMS[0], 7.5), *ROWS], [("Total Recall", *MEANS), *ROWS],
    [*ROWS[:5], ("Total", 1, 2)], [("Total", 1, 2), *ROWS, ("Total", 1, 2)],
    [*ROWS, ("Total", 1, 2), ROWS[0]], [*ROWS, ("town 1", SUMS[0], 7.5)],
    [("a", i % 7, 1) for i in range(70)] + [("a", 3, 1)],
    [("a", int(i in (9, 59)), 1) for i in range(60)],
], ids=["one first sum", "first means",
        "few", "twice", "not last", "one sum", "a mean by chance", "a sum by chance"])
def test_other_last_rows_are_data(db, rows):
    assert outcome(db, rows) == len(rows)


@pytest.mark.parametrize("source, shown", [
    ("my table", '"my table"'), ("order", '"order"'), ("main.s", "main.s"),
    ("SELECT * FROM s", "(SELECT * FROM s)")])
def test_the_advice_names_any_source(db, source, shown):
    outcome(db, [*ROWS, ("Total", *SUMS)])
    db.executescript('CREATE VIEW "my table" AS SELECT * FROM s; CREATE VIEW "order" AS '
                     "SELECT * FROM s")
    advice = db.error("SELECT fit FROM tfit(?, '*')", source).split("use the source ")[1]
    assert advice == f"SELECT * FROM {shown} LIMIT 60"


def test_blank_rows_and_headers_are_skipped(db):
    extra = [("town", "count", " price"), ("", None, " ")]
    assert outcome(db, extra + ROWS[:30] + extra + ROWS[30:] + extra) == 60
    assert "row 5:" in outcome(db, [*extra, *ROWS[:2], ("a", "many", 1)], spec="count number, *")


def test_values_that_are_their_columns_names_are_data(db):
    rows = [("smoker", "drinker"), ("smoker", "no"), ("no", "drinker")] + [("no", "no")] * 20
    assert outcome(db, rows, "smoker, drinker") == 23
    assert db.rows("SELECT top FROM tprofile('s')")[0] == ('[["no",21],["smoker",2]]',)


@pytest.mark.parametrize("columns, top, cause", [
    ("Report, c2, c3", [("town", "count", "price")], "row 1 looks like a header"),
    ("Report, c2, c3", [("", "", ""), ("town", "", "price")], "--skip 2"),
    ("town, count, price", [("", "pieces", "EUR")], "LIMIT -1 OFFSET 1"),
])
def test_a_heading_is_refused(db, columns, top, cause):
    assert cause in outcome(db, top + ROWS, columns)


def test_a_first_row_of_strays_is_no_heading(db):
    rows = [("Lima", "absent", "absent"), *ROWS]
    assert "invalid=missing" in outcome(db, rows)
    assert outcome(db, rows, spec="*(invalid=missing)") == 61


def test_invalid_missing_overrules_a_heading(db):
    rows = [("Lima", "absent", "late"), *ROWS]
    assert "looks like a header" in outcome(db, rows)
    assert outcome(db, rows, spec="*(invalid=missing)") == 61


def test_a_separator(db):
    assert '.separator ";"' in outcome(db, [("1;2",), ("3;4",)], '"a;b"')
    assert outcome(db, [(1,), (3,)], '"max(a, b)"') == 2


def test_applying_names_the_cause_too(db):
    fit = db.one("SELECT tfit('price number', 1)")
    db.fill('s("town;price")', [("Bern;1",)])
    assert "separator" in db.error("SELECT * FROM tapply('s', ?)", fit)
    assert db.error("SELECT * FROM tapply('SELECT 1 AS a, 2 AS b', ?)", fit).endswith("'a', 'b'")


def classes_of(db, labels, spec="y label, *", options="model=linear"):
    db.fill("s(x, y)", zip(PRICES * 9, labels))
    try:
        model = db.one("SELECT model FROM ttrain('s', ?, ?)", spec, options)
    except db.Error as error:
        return str(error)
    return json.loads(db.call("tensor_model_json", model)).get("classes")


def test_a_written_label(db):
    labels = ["$5", "$10", "$1,500"] * 3
    assert classes_of(db, labels) is None
    assert "write y label(unit=$);" in classes_of(db, labels, "y label, x zscore")
    assert classes_of(db, labels, "y label(unit=$), x zscore") is None
    for spec in "y label, *", "y label, x zscore":
        assert classes_of(db, labels, spec, "task=classification") == ["$1,500", "$10", "$5"]
        assert "write y label(unit=$, invalid=missing)" in classes_of(db, [*labels, "free"], spec)
    assert classes_of(db, [*labels, "free"], "y label(invalid=missing), *") is None


def test_a_label_with_leading_zeros(db):
    labels = each("{:02}", range(40))
    assert "give the label decimal=point" in classes_of(db, labels)
    assert classes_of(db, labels, "y label(decimal=point), *") is None


def test_advice_on_one_column_does_not_settle_the_mark_of_another(db):
    db.fill("s(x, y)", [("992", "ask"), *zip(each("1.0{}"), each("2.1{}%"))])
    assert "two ways" in db.error("SELECT rows FROM ttrain('s', 'y label, *', 'model=linear')")
    assert db.one("SELECT count(*) FROM tprofile('s', 'invalid=missing') WHERE spec IS NULL") == 2


def test_classes_that_differ_in_case(db):
    assert classes_of(db, ["yes", "no", "Yes", "yes", "N/A"]) == ["no", "yes"]
    assert classes_of(db, ["Aa", "AA", "aa"]) == ["AA", "Aa", "aa"]
    assert classes_of(db, ["None", "EU", "None"]) == ["EU", "None"]
