"""A file as people save it gives the page the clean file's model, a question or a clear error."""

import os

import pytest

from pages import homes, number_in, on_both_screens, records, saved, shell

MARKUP = "<img src=x onerror=document.title='taken'>"
HEADER, *ROWS = homes(60)
TOTAL = ["", "Total", "", "", sum(row[-1] for row in ROWS)]


def numbers(predictions):
    return [float(text.replace(",", ".")) for text in predictions]


def assert_the_shell_trains_the_same(page):
    shell(page.directory, page.texts("#sql")[0])
    assert (page.directory / "model.tensor").read_bytes() == page.download("#save-model")


@pytest.fixture
def clean(page):
    return page.model_of(saved([HEADER, *ROWS]), "price")


@on_both_screens
@pytest.mark.parametrize("rows, cause, answer", [
    ([HEADER, *ROWS, TOTAL], "Row 62 is a total", "Leave it out"),
    ([["Homes for sale", "", "", "", ""], HEADER, *ROWS], "Row 2 looks like a heading", "title"),
], ids=["total", "title"])
def test_an_odd_row_is_left_out_in_one_click(page, clean, rows, cause, answer):
    assert not page.open(saved(rows))
    assert cause in page["#question"].text and page.focus == "question"
    assert page.is_in_view(page["#question"]) and not page["#train"].is_enabled()
    assert not page.scrolls_sideways()
    assert page.model_of(saved(rows), "price", answer) == clean
    assert_the_shell_trains_the_same(page)


@pytest.mark.parametrize("content, answers", [
    ("\ufeff" + saved([HEADER, *ROWS, [""] * 5, []], ";", "\r\n"), []),
    (saved([HEADER, *ROWS[:9], [], HEADER, *ROWS[9:]], "\t"), []),
    (saved([HEADER, *ROWS], ",", "\r"), []),
    ("".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in [HEADER, *ROWS]), []),
    (saved([HEADER, *ROWS[:9]], ",", "\r\n") + "\r\n" + saved(ROWS[9:]), []),
    (saved([["Homes"], [], HEADER, *ROWS, TOTAL, ["Source: us"]], ";"), ["title", "below it"]),
    (saved([HEADER, ["m2", "", "", "", "CHF"], *ROWS]), ["units"]),
    (saved([HEADER, *ROWS[:30], [1, "Zug", "a", "b", "c", 2], *ROWS[30:]]), ["Leave it out"]),
], ids=["spreadsheet", "joined", "returns", "quoted", "mixed", "report", "units", "uneven"])
def test_a_file_gives_the_clean_model(page, clean, content, answers):
    assert numbers(page.model_of(content, "price", *answers)) == numbers(clean)
    assert_the_shell_trains_the_same(page)


@pytest.mark.parametrize("least", [0, 1000])
def test_german_thousands(page, least):
    rows = [[row[0], least + 5 * row[-1]] for row in ROWS]
    clean = page.model_of(saved([["area", "price"], *rows]), "price")
    german = [[area, f"{price:,}".replace(",", ".")] for area, price in rows]
    found = page.model_of(saved([["area", "price"], *german], ";"), "price", "comma marks")
    assert numbers(found) == numbers(clean)
    assert_the_shell_trains_the_same(page)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_prices_with_a_currency(page, clean, encoding):
    rows = [[*row[:-1], f"{row[-1]},00 €"] for row in ROWS]
    found = page.model_of(saved([HEADER, *rows], ";").encode(encoding), "price")
    assert numbers(found) == numbers(clean) and "," in found[0]
    assert page["#prediction"].text.endswith("€") and "predicted price (€)" in page.predictions()[0]
    assert page["#encoding"].is_displayed() == (encoding == "cp1252")


def test_each_column_in_doubt_is_asked_about(page):
    rows = [[f"0{1 + i % 9}/0{1 + i % 7}/2024", i * 7 % 31, i * 5 % 23] for i in range(60)]
    rows[3][1], rows[4][2] = "ask", "late"
    assert not page.open(saved([["day", "x", "y"], *rows]))
    page.answer("month/day/year")
    assert "'ask' in row 5" in page["#question"].text
    page.answer("as missing")
    page.answer("as missing")
    assert list(page.table(page.card("day")))[-1].startswith("2024-09-")
    assert not page.train("y") and "48 rows, and was tested on 11" in page["#split"].text
    page.enter(x="7 or so")
    assert page.hint("x") == "This is taken as missing."
    assert_the_shell_trains_the_same(page)


@pytest.mark.parametrize("header, row, names", [
    ('"floor\r\narea";y', "{0};{1}", ["floor area", "y"]),
    ("area, net;y", "{0},5;{1}", ["area, net", "y"]),
    ("area (m, net, 2024);y", "{0};{1}", ["area (m, net, 2024)", "y"]),
    ("a;b;c,y", "{0},{1}", ["a;b;c", "y"]),
    ("\ty", "{0}\t{1}", ["Unnamed: 1", "y"]),
    ("TRUE,y", "{0},{1}", ["TRUE 1", "y"]),
])
def test_an_awkward_header(page, header, row, names):
    assert not page.open("\r\n".join([header, *(row.format(i % 9, i % 9 * 2) for i in range(50))]))
    assert page.texts("#cards h3") == names
    assert not page.train("y") and page.metric("r2")[0] > 0.9


def test_what_only_held_out_rows_have(page):
    rows = [[i % 9, "", "", i % 9 * 2] for i in range(50)]
    rows[4], rows[9], rows[12] = ["NA", 1, "a", 8], ["0,5", 2, "b", 1], [3, "", "", "NA"]
    assert not page.open(saved([["x", "few", "rare", "y"], *rows])) and not page.train("y")
    assert page["#split"].text == "It learned from 40 rows, and was tested on 9 others."


def test_a_row_is_predicted_as_the_file_has_it(page):
    rows = [["Docks", 1234001], ["Old\r\nTown", 1234567], ["Hill", 1234300]] * 99
    assert not page.open(saved([["place", "price"], *rows])) and not page.train("price")
    assert number_in(page["#prediction"].text) == pytest.approx(1234567, abs=9)
    assert not page.hint("place") and b'"Old\r\nTown"' in page.download("#save-predictions")
    assert_the_shell_trains_the_same(page)


def test_a_file_without_a_header(page, clean):
    assert page.model_of(saved(ROWS), "column 5", "no header") == clean
    assert_the_shell_trains_the_same(page)
    assert not page.predict_for(saved(ROWS[:2]))
    assert [row[-2] for row in page.predictions("#save-other")[1:]] == clean[:2]
    assert page.model_of(saved([[2023, *HEADER[1:]], *ROWS]), "price", "the names") == clean


@pytest.mark.parametrize("fraction, mark", [("", ","), (".5", "."), (",5", ",")])
def test_predictions_have_the_mark_that_the_spreadsheet_reads(page, fraction, mark):
    rows = [[f"{row[0]}{fraction}", row[-1]] for row in ROWS]
    assert mark in page.model_of(saved([["area", "price"], *rows], ";"), "price")[0]


def test_no_cell_of_another_file_is_cut_or_shifted(page):
    rows = [[f"call me at {i} about the {'prize' if i % 2 else 'lunch'}", i % 2] for i in range(80)]
    assert not page.open(saved([["body", "spam"], *rows])) and not page.train("spam")
    assert not page.predict_for('Body\r\nHi, a prize\r\nSo, lunch\r\n"Oh, a prize"\r\n')
    found = [row[:2] for row in page.predictions("#save-other")[1:]]
    assert found == [["Hi, a prize", "1"], ["So, lunch", "0"], ["Oh, a prize", "1"]]
    assert "Row 1 should have 3 cells" in page.predict_for("body,to\n1,prize,me\n2,lunch,you\n")


def test_unticked_columns_outlast_an_answer(page):
    assert not page.open(saved([HEADER, *ROWS, TOTAL]))
    for name in HEADER[:-1]:
        page[f"[aria-label='Use {name}']"].click()
    page.answer("Leave it out")
    assert "No other column is in use" in page.train("price")


def test_cells_and_names_stay_text(page):
    name = f"={MARKUP}\"'); DROP TABLE data; --"
    cells = ["=1+1", "@SUM(A1)", "-2+3", " +cmd", "-5"]
    rows = [[f"{MARKUP}{i % 2}", i % 2, i % 3, f"=<b>{i % 2}", cells[i % 5], i % 4]
            for i in range(60)]
    content = saved([[name, "__proto__", "_rowid_", "y", "Y", ""], *rows])
    assert not page.open(content, "|touch ran;'\" x.csv") and not page.train("y")
    assert page.texts("#cards h3") == [name, "__proto__", "_rowid_ 3", "y", "Y 5", "Unnamed: 6"]
    assert name in page.table("#parts") and page["#prediction"].text.startswith("y: =<b>")
    assert not page.all("img, b")
    header, *lines = records(page.download("#save-predictions"))
    assert header[0] == f"'{name}" and lines[0][6] == "'=<b>0"
    assert [line[4] for line in lines[:5]] == [f"'{cell}" for cell in cells[:4]] + ["-5"]
    assert_the_shell_trains_the_same(page)
    assert not (page.directory / "ran").exists()


def test_a_bad_file_is_named_and_the_model_stays(page, clean):
    for name, content, words in [
        ("empty.csv", b"", "empty"),
        ("photo.png", b"\x89PNG\r\n\x1a\n", "This is an image. The page needs a table."),
        ("book.xlsx", b"PK\3\4\0", "save it as"),
        ("words.txt", b"just a sentence\n", "only one column"),
        ("header.csv", b"a,b\n", "this file has 0"),
        ("open.csv", b'a,b\n1,2\n3,"4\n', "Row 3 has a quote"),
        ("inner.csv", b'a,b\n"1"2,3\n', "Row 2 has a quote"),
    ]:
        error = page.open(content, name)
        assert error.startswith(name) and words in error
    assert page["#summary"].text.startswith("homes.csv") and page["#model"].is_displayed()
    assert [row[-3] for row in page.predictions()[1:]] == clean


def test_cancelling_the_picker_changes_nothing(page, clean):
    page.run("arguments[0].dispatchEvent(new Event('change'))", page["#file"])
    assert page["#summary"].text.startswith("homes.csv") and page["#model"].is_displayed()


def test_a_file_with_nothing_to_predict(page):
    assert not page.open("a,b\n" + "1,x\n" * 20)
    assert "No column can be predicted" in page["#train-error"].text
    assert not page["#train"].is_enabled()


def test_a_file_too_large(page, tmp_path):
    path = tmp_path / "large.csv"
    path.touch()
    os.truncate(path, 600_000_000)
    page["#file"].send_keys(str(path))
    assert "too large" in page.until(lambda: page["#file-error"].text)
