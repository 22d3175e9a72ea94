"""examples/browser, used as a person would use it."""

import os
import random

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from packages import BUILD

MARKUP = "<img src=x onerror=document.title='taken'>"
TOWNS = {"Bern": 0, "Chur": -50, "Zug": 200}


class Page:
    def __init__(self, browser, directory):
        self.browser, self.directory = browser, directory

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def table(self, selector):
        rows = self.browser.execute_script(
            "return [...arguments[0].rows].map((r) => [...r.cells].map((c) => c.textContent))",
            self[selector])
        return {name: rest for name, *rest in rows}

    def wait(self, condition):
        """Gives the error that the page shows, if one comes first."""
        WebDriverWait(self.browser, 120, 0.05).until(lambda _: self["#error"].text or condition())
        return self["#error"].text

    def open(self, content):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self["#file"].send_keys(str(path))
        return self.wait(self["#profile"].is_displayed)

    def train(self, target):
        Select(self["#target"]).select_by_visible_text(target)
        self["#train"].click()
        return self.wait(lambda: self["#prediction"].text)

    def enter(self, **values):
        for name, value in values.items():
            self[f"#row [name={name}]"].send_keys(Keys.CONTROL, "a", Keys.NULL, value)

    def scores(self):
        return {name.text: float(score.text)
                for name, score in zip(self.all("#scores dt"), self.all("#scores dd"))}


@pytest.fixture
def page(browser, server, tmp_path):
    browser.get(server.url)
    return Page(browser, tmp_path)


def homes(separator=",", end="\n"):
    chance = random.Random(1)
    rows = [["area", "town", "size", "large", "price"]]
    for _ in range(1000):
        area, town = chance.randint(30, 200), chance.choice(list(TOWNS))
        size = "small" if area < 80 else "middling" if area < 140 else "big"
        rows.append([area, town, size, "yes" if area > 120 else "no", 3 * area + TOWNS[town]])
    return "".join(separator.join(map(str, row)) + end for row in rows)


def test_a_regression(page, server):
    server.requests.clear()
    assert not page.open(homes())
    profile = page.table("#columns")
    assert [row[0] for row in profile.values()] == ["integer", *["category"] * 3, "integer"]
    assert profile["town"][1:3] == ["0", "3"] and profile["area"][4] == "30 to 200"
    assert all(bar.size["height"] > 8 for bar in page.all("#columns tr:first-child span"))
    assert len(page.all("#columns tr:first-child span")) > 5

    assert not page.train("price")
    assert page["#split"].text == "Trained on 800 rows, and scored on 200 others."
    assert page.scores()["R²"] > 0.999
    page.enter(area="100", town="Zug", size="middling", large="no")
    assert not page.wait(lambda: abs(float(page["#prediction"].text.split()[1]) - 500) < 3)
    parts = {name: float(row[0]) for name, row in page.table("#explanation").items()}
    assert set(parts) == {"area", "town", "size", "large", "(baseline)"}
    assert sum(parts.values()) == pytest.approx(500, abs=3) and parts["area"] < 0 < parts["town"]

    files = {f"GET /{file.name}" for file in (BUILD / "wasm").iterdir()}
    assert "GET /worker.js" in server.requests and set(server.requests) <= files
    assert page.browser.execute_script("return typeof sqlite3InitModule") == "undefined"


@pytest.mark.parametrize("target, low, high", [("large", "no", "yes"), ("size", "small", "big")])
def test_a_classification(page, target, low, high):
    assert not page.open(homes()) and not page.train(target)
    scores = page.scores()
    assert scores["accuracy"] > 0.9 and 0.3 < scores["share of the commonest class"] < 0.6
    for area, expected in (-400, low), (900, high):
        page.enter(area=str(area))
        assert not page.wait(lambda: page["#prediction"].text == f"{target}: {expected} (100.0%)")
        name, (value, _) = next(iter(page.table("#explanation").items()))
        assert name == "area" and float(value) > 0


def test_classes_that_are_mostly_numbers(page):
    assert not page.open("\n".join(["x,rooms", *["a,1", "b,2", "c,3", "d,4+"] * 20]))
    assert not page.train("rooms") and page.scores()["accuracy"] == 1


def test_tiny_numbers_are_shown_briefly(page):
    assert not page.open("\n".join(["x,y", *["a,1e-12", "b,2e-12", "c,3e-12"] * 20]))
    assert not page.train("y") and page["#prediction"].text.endswith("e-12")


def test_a_bad_value_is_named_and_can_be_put_right(page):
    assert not page.open(homes()) and not page.train("price")
    page.enter(area="x")
    assert "area" in page.wait(lambda: False) and not page["#prediction"].is_displayed()
    page.enter(area="7")
    assert not page.wait(page["#prediction"].is_displayed)


def test_a_spreadsheet_gives_the_same(page):
    assert not page.open(homes())
    clean = page.table("#columns")
    saved = "\ufeff" + homes(";", "\r\n").replace("Zug", '"Zug"') + ";;;;\r\n\r\n"
    assert not page.open(saved) and page.table("#columns") == clean


@pytest.mark.parametrize(
    "header, row, names",
    [
        ('"floor\r\narea";y', "{0};{1}", ["floor area", "y"]),
        ("area, net;y", "{0},5;{1}", ["area, net", "y"]),
        ("area (m, net, 2024);y", "{0};{1}", ["area (m, net, 2024)", "y"]),
        ("a;b;c,y", "{0},{1}", ["a;b;c", "y"]),
        ("\ty", "{0}\t{1}", ["column 1", "y"]),
        ("TRUE,y", "{0},{1}", ["TRUE 1", "y"]),
    ],
)
def test_an_awkward_header(page, header, row, names):
    assert not page.open("\r\n".join([header, *(row.format(i % 9, i % 9 * 2) for i in range(50))]))
    assert list(page.table("#columns")) == names
    assert not page.train("y") and page.scores()["R²"] > 0.9


def test_decimal_commas_are_read_where_they_are_certain(page):
    rows = ["-0,5;1.250,75;1,250;1,5", "2;1\xa0100;2,500;1,2,3", "1,125;NA;3,750;2"] * 9
    assert not page.open("\n".join(["plain;grouped;unsure;lists", *rows]))
    profile = page.table("#columns")
    assert [profile[name][4] for name in ("plain", "grouped")] == ["-0.5 to 2", "1100 to 1250.75"]
    assert "1,250" in profile["unsure"][4] and "1,5" in profile["lists"][4]


def test_missing_labels_and_stray_values(page):
    lines = homes().splitlines()
    lines[1:3] = ["100,Zug,middling,no,NA", "12 m2,Zug,small,no,236"]
    assert not page.open("\n".join(lines)) and not page.train("price")
    assert "12 m2" in page.table("#columns")["area"][-1]
    assert "area" not in page.table("#explanation")
    assert page["#unused"].text == "The model does not use: area."
    assert page["#unlisted"].text.endswith("2 to 50 categories, so these are not offered: area.")


def test_what_only_held_out_rows_have(page):
    rows = [[i % 9, "", "", i % 9 * 2] for i in range(50)]
    rows[4], rows[9], rows[12] = ["NA", 1, "a", 8], [0, 2, "b", 0], [3, "", "", "NA"]  # held out
    assert not page.open("x,few,rare,y\n" + "\n".join(",".join(map(str, row)) for row in rows))
    assert not page.train("y") and page.scores()["R²"] > 0.9
    assert page["#split"].text.startswith("Trained on 40 rows, and scored on 9 others.")
    assert "held-out" in page.table("#columns")["few"][-1]


def test_a_row_is_predicted_as_the_file_has_it(page):
    rows = ["Docks,1234001", '"Old\r\nTown",1234567', "Hill,1234300"] * 999
    assert not page.open("\r\n".join(["place,price", *rows])) and not page.train("price")
    assert page["#prediction"].text == "price: 1,234,567"


def test_cells_and_names_stay_text(page):
    name = f'{MARKUP}"); DROP TABLE data; --'
    header = '"' + name.replace('"', '""') + '",__proto__,_rowid_,y,Y,'
    rows = [f"{MARKUP}{i % 2},{i % 2},{i % 3},<b>{i % 2},{i % 7},{i % 4}" for i in range(60)]
    assert not page.open("\n".join([header, *rows])) and not page.train("y")
    profile = page.table("#columns")
    assert list(profile) == [name, "__proto__", "_rowid_ 3", "y", "Y 5", "column 6"]
    assert MARKUP in profile[name][4] and name in page.table("#explanation")
    assert page["#prediction"].text.startswith("y: <b>")
    assert not page.all("img, b")


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n", "not UTF-8"),
        (b"SQLite format 3\0", "zero bytes"),
        (b"just a sentence\n", "It names 1"),
        (b"sep=;\na;b;c\n1;2;3\n", "has 3. Delete any line above the header."),
        (b"a,b\n", "this file has 0"),
        (b'a,b\n"1\n2",3\n4\n', "Line 4 should have the header's 2 cells, but has 1."),
        (b'a,b\n1,2\n3,"4\n', "Line 3 opens a quote"),
        (b'a,b\n"1"2,3\n', "Line 2 has text after a closing quote"),
        (b"a,b\n" + b"1,x\n" * 20, "No column can be predicted"),
    ],
)
def test_a_bad_file(page, content, words):
    assert words in page.open(content)
    assert not page["#train"].is_displayed()
    assert not page.open(homes())


def test_a_mended_file_can_be_chosen_again(page, tmp_path):
    assert page.open(b"a,b\n")
    (path,) = tmp_path.iterdir()
    path.write_text(homes())
    page.browser.execute_script("arguments[0].dispatchEvent(new Event('click'))", page["#file"])
    assert page["#file"].get_attribute("value") == ""
    page["#file"].send_keys(str(path))
    assert not page.wait(page["#profile"].is_displayed)


def test_a_file_too_large(page, tmp_path):
    path = tmp_path / "large.csv"
    path.touch()
    os.truncate(path, 600_000_000)
    page["#file"].send_keys(str(path))
    assert "too large" in page.wait(lambda: False)


def test_the_page_says_that_it_needs_a_server(page):
    assert page["#status"].text == ""
    page.browser.get((BUILD / "wasm/index.html").as_uri())
    assert "only from a server" in page["#status"].text


def test_the_page_says_when_sqlite_is_missing(page, server):
    page.browser.get(f"{server.url}/no-wasm/")
    assert "SQLite did not start" in page.open(homes())
