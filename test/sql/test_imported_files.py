"""A CSV file as people and spreadsheets save it, through the shell's .import.

Each form must give the fit of the clean file, or else tprofile or an error must say what is wrong.
"""

import csv
import io
import random
import re
import subprocess
import unicodedata
from contextlib import closing
from datetime import date, timedelta

import pytest

from support import connect, shell_command

HEADER = "id town price quantity day paid remark".split()
SPEC = ("town onehot, price zscore, quantity zscore(fill=median), day date, paid number, "
        "remark tfidf")


def sample():
    draw = random.Random(1)
    words = "the box came late, wet and broken but it's good value".split()
    return [
        [str(i + 1), draw.choice(["Lima", "São Paulo", "Zürich", "New York"]),
         f"{draw.uniform(5, 3000):.2f}", str(draw.randint(-3, 9)) if i % 11 else "",
         str(date(2024, 1, 1) + timedelta(draw.randrange(366))), draw.choice(["true", "false"]),
         " ".join(draw.sample(words, 5))]
        for i in range(60)
    ]


ROWS = sample()
BLANK = [""] * len(HEADER)


def text_of(rows=ROWS, header=HEADER, above=(), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows([*above, header, *rows])
    return out.getvalue()


def with_cells(name, rewrite, only=range(len(ROWS))):
    column = HEADER.index(name)
    return text_of([[rewrite(cell) if cell and c == column and r in only else cell
                     for c, cell in enumerate(row)] for r, row in enumerate(ROWS)])


def with_dates(layout):
    return with_cells("day", lambda day: date.fromisoformat(day).strftime(layout))


def with_negatives(layout):
    return with_cells("quantity", lambda n: layout.format(n[1:]) if n[0] == "-" else n)


def with_prices(thousands, point):
    marks = str.maketrans({",": thousands, ".": point})
    return with_cells("price", lambda price: f"{float(price):,.2f}".translate(marks))


CLEAN = text_of()
SAME = {
    "Windows line ends": text_of(lineterminator="\r\n"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "all quoted": text_of(quoting=csv.QUOTE_ALL),
    "padded": text_of([[f" {cell}\u00a0" for cell in row] for row in ROWS]),
    "padded header": text_of(header=[f"{name} " for name in HEADER]),
    "header in capitals": text_of(header=[name.upper() for name in HEADER]),
    "empty last column": text_of([[*row, ""] for row in ROWS], [*HEADER, ""]),
    "exponents": with_cells("price", lambda price: f"{float(price):.6e}"),
    "ids with a point": with_cells("id", lambda number: number + ".0"),
    "counts with a point": with_cells("quantity", lambda number: number + ".0"),
    "TRUE and FALSE": with_cells("paid", str.upper),
    "no-break spaces in text": with_cells("remark", lambda text: text.replace(" ", "\u00a0")),
    "curly apostrophes": with_cells("remark", lambda text: text.replace("'", "’")),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "ISO times": with_dates("%Y-%m-%dT00:00:00Z"),
}
# `*` finds the format. SPEC has none, so its error asks for one.
DATES = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"]
# `*` finds how these are written. SPEC does not say.
WRITTEN = {
    "decimal commas": with_prices("", ","),
    "points for thousands": with_prices(".", ","),
    "spaces for thousands": with_prices("\u00a0", ","),
    "commas for thousands": with_prices(",", "."),
    "units": with_cells("price", "{} EUR".format),
    "currency": with_cells("price", "${}".format),
    "typographic minus": with_negatives("\u2212{}"),
    "negatives in brackets": with_negatives("({})"),
    "trailing minus": with_negatives("{}-"),
    "full-width digits": with_cells("price", lambda price: "".join(
        chr(ord(c) + 0xfee0) for c in price), [4]),
    "dates in digits": with_dates("%Y%m%d"),
    "serial dates": with_cells("day", lambda day: (date.fromisoformat(day)
                                                   - date(1899, 12, 30)).days),
}
NOTED = {
    "semicolons": (text_of(delimiter=";").replace(",", ""), "';' in its name"),
    "tabs": (text_of(delimiter="\t").replace(",", ""), "separator"),
    "old Mac line ends": (text_of(ROWS[1:2], lineterminator="\r"), "carriage return"),
    "line for Excel": ("sep=,\n" + CLEAN, "above the header"),
    "code fence": (f"```csv\n{CLEAN}```\n", "above the header"),
    "title": (text_of(above=[["Orders of last year"], []]), "title"),
    "title in a sheet": (text_of(above=[["Orders", *BLANK[1:]], BLANK]), "title"),
    "export details": (text_of(above=[["Report", "Orders"], ["Made", "today"], []]), "title"),
    "row of units": (text_of([["", "", "EUR", "pieces", "", "", ""], *ROWS]), "'EUR' in row 1"),
    "repeated header": (text_of([*ROWS[:30], HEADER, *ROWS[30:]]), "a repeated header"),
    "no header": (text_of(ROWS[2:], ROWS[1]), "does the file have a header"),
    "total": (text_of([*ROWS, ["Total", "", "1", *BLANK[3:]]]), "a total row"),
    "bare total": (text_of([*ROWS, ["", "", f"{sum(float(row[2]) for row in ROWS):.2f}",
                                    *BLANK[3:]], BLANK]), "a total row"),
    "blank lines": (CLEAN + "\n\n", "2 blank rows"),
    "a town in capitals": (with_cells("town", str.upper, [4]), "is also spelled"),
    "line of spaces": (CLEAN.replace("\n2,", "\n  \n2,"), "row 2 is blank"),
    "bare separators": (text_of([*ROWS, BLANK]), "row 61 is blank"),
    "space before a quote": (CLEAN.replace(',"', ', "'), "quote"),
    "word in a cell": (with_cells("price", lambda _: "about 5", [4]), "'about 5' in row 5"),
    "infinity": (with_cells("price", lambda _: "inf", [4]), "an infinity"),
}


@pytest.fixture
def imported(tmp_path):
    """Gives a connection whose table `s` holds the text."""
    def run(text, *commands):
        (tmp_path / "s.db").unlink(missing_ok=True)
        (tmp_path / "s.csv").write_bytes(text.encode())
        command = shell_command("s.db", "PRAGMA synchronous = OFF",
                                *(commands or [".import --csv s.csv s"]), load=())
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        return closing(connect(tmp_path / "s.db"))

    return run


def features(db, spec):
    return db.rows("SELECT features FROM tapply('s', (SELECT fit FROM tfit('s', ?)))", spec)


def notes(db):
    return db.one("SELECT group_concat(notes, '; ') FROM tprofile('s')")


def test_the_clean_file(imported):
    with imported(CLEAN) as db:
        assert notes(db) == "an identifier: no value repeats"
        assert [row[0] for row in db.rows("SELECT type FROM tprofile('s')")] == (
            "integer category real integer date integer text".split())
        assert len(set(features(db, "*"))) == len(ROWS)


@pytest.mark.parametrize("form", SAME)
def test_forms_that_give_the_clean_fit(imported, form):
    with imported(CLEAN) as db:
        expected = features(db, "*"), features(db, SPEC), notes(db)
    with imported(SAME[form]) as db:
        assert (features(db, "*"), features(db, SPEC), notes(db)) == expected


@pytest.mark.parametrize("form", ["blank lines", "line of spaces", "bare separators",
                                  "repeated header"])
def test_blank_lines_leave_a_labeled_fit_alone(imported, form):
    fit = "SELECT fit FROM tfit('s', 'paid label, *')"
    with imported(CLEAN) as db:
        expected = db.one(fit)
    with imported(NOTED[form][0]) as db:
        assert db.one(fit) == expected


@pytest.mark.parametrize("form", WRITTEN)
def test_written_forms_give_the_clean_features(imported, form):
    with imported(CLEAN) as db:
        expected = features(db, "*")
    with imported(WRITTEN[form]) as db:
        assert features(db, "*") == expected
        assert "in row" in notes(db)
        assert "row " in db.error("SELECT fit FROM tfit('s', ?)", SPEC)


@pytest.mark.parametrize("layout", DATES)
def test_dates_in_common_formats(imported, layout):
    with imported(CLEAN) as db:
        expected = features(db, "*")
    with imported(with_dates(layout)) as db:
        assert features(db, "*") == expected
        assert "not ISO" in notes(db)
        assert "format" in db.error("SELECT fit FROM tfit('s', ?)", SPEC)


@pytest.mark.parametrize("form", NOTED)
def test_forms_that_are_noted(imported, form):
    text, note = NOTED[form]
    try:
        with imported(text) as db:
            assert note in notes(db)
    except subprocess.CalledProcessError as refusal:
        # Newer shells rename columns whose names repeat.
        assert b"duplicate column name" in refusal.stderr


@pytest.mark.parametrize("form, cause", [
    ("total", "row 61 is a total"), ("bare total", "the sum of the rest"),
    ("word in a cell", "'about 5' in row 5"), ("row of units", "OFFSET 1"),
    ("semicolons", '.separator ";"'), ("tabs", r'.separator "\t"'), ("title", "--skip 2"),
    ("export details", "--skip 3"), ("line for Excel", "--skip 1"), ("code fence", "title"),
    ("old Mac line ends", "carriage return"), ("no header", "has the file a header"),
])
def test_forms_that_a_fit_refuses(imported, form, cause):
    with imported(NOTED[form][0]) as db:
        assert cause in db.error("SELECT fit FROM tfit('s', 'paid label, *')")


@pytest.mark.parametrize("text", [
    text_of(delimiter=";"), text_of(delimiter="\t"), "sep=,\n" + CLEAN,
    NOTED["title"][0], NOTED["export details"][0],
], ids=["semicolons", "tabs", "line for Excel", "title", "export details"])
def test_importing_again_as_advised_gives_the_clean_fit(imported, text):
    fit = "SELECT fit FROM tfit('s', 'paid label, *')"
    with imported(CLEAN) as db:
        expected = db.one(fit)
    with imported(text) as db:
        separator, skip = re.search(r"(\.separator .*)|(--skip \d+)", db.error(fit)).groups("")
    with imported(text, ".mode csv", separator or ".mode csv", f".import {skip} s.csv s") as db:
        assert db.one(fit) == expected
