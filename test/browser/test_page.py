"""The page's way from a clean file to a model that a person can judge, try and keep."""

import json
import random
import statistics
from collections import Counter

import pytest
from selenium.webdriver.common.keys import Keys

from packages import BUILD
from pages import homes, number_in, on_both_screens, saved, shell

IMPORT = ".import --csv {} data\n"


def assert_the_sample_leads_to_a_model(page):
    assert "predict" in page["main"].text
    page.try_sample()
    assert not page.train("rent")
    error, guess = page.metric("mae")
    assert error < guess / 3 and not page["#warning"].text
    assert next(iter(page.table("#importance"))) == "area" and len(page.all("circle")) > 100
    assert number_in(page.enter(area="150")) > number_in(page.enter(area="40")) + 300

    (page.directory / "flats.csv").write_bytes(page.download("#save-sample"))
    model = page.download("#save-model")
    (page.directory / "model.tensor").write_bytes(model)
    scoring = IMPORT.format("flats.csv") + ".mode json\n" + page.texts("#scoring")[0]
    in_shell = [row["prediction"] for row in json.loads(shell(page.directory, scoring))]
    assert [float(row[-3]) for row in page.predictions()[1:]] == in_shell and len(in_shell) == 600

    (page.directory / "model.tensor").unlink()
    shell(page.directory, page.download("#save-sql").decode())
    assert (page.directory / "model.tensor").read_bytes() == model


@on_both_screens
def test_from_the_sample_to_the_shell(page, server):
    server.requests.clear()
    assert_the_sample_leads_to_a_model(page)
    page["#shell summary"].click()
    assert not page.scrolls_sideways()
    files = {f"GET /{file.name}" for file in (BUILD / "wasm").iterdir()}
    assert "GET /worker.js" in server.requests and set(server.requests) <= files


def test_in_firefox(page_in_firefox):
    assert_the_sample_leads_to_a_model(page_in_firefox)


@on_both_screens
def test_by_keyboard_with_the_result_in_view(page):
    def press(*keys):
        for key in keys:
            page.browser.switch_to.active_element.send_keys(key)

    press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.until(lambda: page.focus == "goal-heading")
    press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    page.until(lambda: page.focus == "score-heading")
    assert page.is_in_view(page["#score"]) and page.is_in_view(page["#outcomes svg"])
    press(Keys.TAB, Keys.TAB)
    for name in page.texts("#fields label"):
        press(Keys.TAB)
        assert page.browser.switch_to.active_element.accessible_name == name
        assert page.is_in_view(page.field(name)) and page.is_in_view(page["#prediction"])
    nodes = page.browser.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
    roles = {"button", "checkbox", "combobox", "image", "img", "radio", "table", "textbox"}
    names = [node["name"]["value"] for node in nodes if node.get("role", {}).get("value") in roles]
    assert all(names) and "Rows by area" in names and len(names) > 25


@on_both_screens
def test_training_shows_progress_and_can_be_cancelled(page):
    assert not page.open(saved(homes(100_000)))
    page["#train"].click()
    assert page.focus == "cancel" and page.is_in_view(page["progress"])
    assert "training" in page["#stage"].text
    page["#cancel"].click()
    assert page.focus == "train" and not page["#stage"].text and not page["#model"].is_displayed()


def test_training_works_again_after_a_cancel(page):
    assert not page.open(saved(homes()))
    page.run("for (const id of ['train', 'cancel']) document.getElementById(id).click()")
    assert not page.train("size") and page["#score"].text.startswith("It gets size right")


@on_both_screens
def test_the_score_is_in_words_beside_a_guess(page):
    assert not page.open(saved(homes())) and not page.train("price")
    held_out = [row for row in page.predictions() if row[-1] == "held out"]
    prices = [float(row[4]) for row in held_out]
    error = statistics.mean(abs(float(row[5]) - float(row[4])) for row in held_out)
    guess = statistics.mean(abs(price - statistics.median(prices)) for price in prices)
    assert number_in(page["#score"].text) == pytest.approx(error, rel=1e-3)
    assert number_in(page["#guess"].text) == pytest.approx(guess, rel=1e-3)
    assert page["#split"].text == "It learned from 160 rows, and was tested on 40 others."
    for row in held_out[:2]:
        page.until(lambda: page["#truth"].text == f"The file has {row[4]}.")
        expected = pytest.approx(float(row[5]), rel=1e-3)
        page.until(lambda: number_in(page["#prediction"].text) == expected)
        page["#next-row"].click()
    page["#target"].send_keys("town")
    assert not page["#model"].is_displayed()


def test_a_model_of_noise_comes_with_a_warning(page):
    chance = random.Random(2)
    rows = [[chance.randrange(9), round(chance.lognormvariate(3, 1))] for _ in range(300)]
    assert not page.open(saved([["x", "y"], *rows])) and not page.train("y")
    assert "better than guessing" in page["#warning"].text


def test_a_skewed_target_is_plotted_by_powers_of_ten(page):
    rows = [[i % 11, 3 ** (i % 11)] for i in range(220)]
    assert not page.open(saved([["x", "y"], *rows])) and not page.train("y")
    assert page.texts("svg .end")[:3] == ["10", "100", "1000"]
    assert len({dot.get_attribute("cx")[:4] for dot in page.all("circle")}) > 6


@on_both_screens
@pytest.mark.parametrize("target, low, high",
                         [("large", "FALSE", "TRUE"), ("size", "small", "big")])
def test_classes(page, target, low, high):
    assert not page.open(saved([[row[0], row[homes(0)[0].index(target)]] for row in homes()]))
    assert not page.train(target)
    counts = Counter((row[1], row[2]) for row in page.predictions() if row[-1] == "held out")
    (_, classes), *matrix = page.table("#outcomes").items()
    assert matrix == [(truth, [str(counts[truth, said]) for said in classes]) for truth in classes]
    assert {low, high} <= set(classes) and not page.scrolls_sideways()
    for area, expected in (30, low), (200, high):
        assert page.enter(area=str(area)) == f"{target}: {expected}"
        assert page.table("#parts") == {"area": ["for"]}


@pytest.mark.parametrize("name, default", [("zip", "classification"), ("place", "regression")])
def test_numbers_can_be_amounts_or_classes(page, name, default):
    assert not page.open(saved([["x", name], *[["a", 3011], ["b", 7000], ["c", 6300]] * 20]))
    assert page[f"#{default}"].is_selected()
    assert not page.train(name, "regression") and "is off by" in page["#score"].text
    assert not page.train(name, "classification") and "right in 100%" in page["#score"].text
    assert page.enter(x="c") == f"{name}: 6300"


def test_an_unticked_column_is_not_used(page):
    assert not page.open(saved(homes()))
    page["[aria-label='Use size']"].click()
    assert not page.train("price") and page.texts("#fields label") == ["area", "town", "large"]


@on_both_screens
def test_a_typed_category_is_matched_or_named(page):
    rows = [[f"Quarter {chr(65 + i % 150 // 10)}{chr(97 + i % 10)}", i % 150] for i in range(750)]
    assert not page.open(saved([["place", "y"], *rows])) and not page.train("y")
    assert sorted(page.texts("datalist option")) == sorted({place for place, _ in rows})
    assert page.enter(place="Quarter Bc") == page.enter(place="quarter bc")
    assert not page.hint("place")
    page.enter(place="Quartr Bc")
    assert "not seen in training" in page.hint("place")


@on_both_screens
def test_a_half_typed_date_gets_a_hint_and_nothing_moves(page):
    rows = [[f"{1 + i % 28:02}.{1 + i % 12:02}.2024", i % 4, f"{i % 4 * 10},50"] for i in range(99)]
    assert not page.open(saved([["day", "baths", "fee"], *rows], ";")) and not page.train("fee")
    places = [page.field(name).location for name in ("day", "baths")]
    assert page.enter(day="31.0") == "fee: ?" and not page["#row-error"].text
    assert page.hint("day").startswith("Write a date, such as ") and ".2024" in page.hint("day")
    assert page.field("day").get_attribute("aria-invalid") == "true"
    assert places == [page.field(name).location for name in ("day", "baths")]
    assert 0 < number_in(page.enter(day="31.01.2024", baths="0,5")) < 11
    assert not page.hint("day") and not page.hint("baths")


@on_both_screens
def test_a_message_is_explained_by_its_words(page):
    chance = random.Random(3)
    common = "the a we you will today at see call me now later home work please".split()
    rows = [[" ".join([*chance.sample(common, 8), "prize" if i % 3 else "lunch"]),
             "spam" if i % 3 else "ham"] for i in range(150)]
    assert not page.open(saved([["body", "kind"], *rows])) and not page.train("kind")
    assert page.field("body").size["height"] > 80
    for word, kind in ("prize", "spam"), ("lunch", "ham"):
        assert page.enter(body=f"call me\nfor {word}").startswith(f"kind: {kind}")
        assert page.table("#words")[f"“{word}”"] == ["for"]
    page.enter(body="xyzzy")
    assert "None of these words" in page.hint("body")


@on_both_screens
def test_a_skewed_column_has_bars_with_ranges_and_counts(page):
    chance = random.Random(4)
    prices = [round(chance.lognormvariate(5, 1)) for _ in range(500)] + [9000]
    towns = ["Bern", "BERN", "Llanfair" * 12] * 167
    assert not page.open(saved([["town", "price"], *zip(towns, prices)]))
    bars = {tuple(map(int, ends.split(" to "))): int(count)
            for ends, (count,) in page.table(page.card("price")).items()}
    assert bars == {ends: sum(ends[0] <= price <= ends[-1] for price in prices) for ends in bars}
    assert sum(bars.values()) == 501 and max(bars.values()) < 200
    assert max(bar.size["width"] for bar in page.all(f"{page.card('price')} .bar")) > 40
    assert "'BERN' in row 3" in page[f"{page.card('town')} .notes"].text
    assert not page.scrolls_sideways()


def test_another_file_is_predicted(page):
    assert not page.open(saved(homes())) and not page.train("price")
    rows = [["town", "note", "area", "size", "large"], ["Zug", "x", 100, "middling", "FALSE"],
            ["Zugg", "y", 100, "middling", "FALSE"]]
    assert not page.predict_for(saved(rows))
    assert "2 rows" in page["#other-status"].text and "in 1 row:" in page["#other-status"].text
    header, known, unknown = page.predictions("#save-other")
    assert header == [*rows[0], "predicted price", "not seen in training"]
    assert float(known[-2]) == pytest.approx(500, abs=15)
    assert (known[-1], unknown[-1]) == ("", "town")

    rows[2][2] = "wide"
    error = page.predict_for(saved(rows)).lower()
    assert "row 3" in error and "area" in error and "invalid=" not in error
    rows[2][2] = "1,5"
    assert page.predict_for(saved(rows)).endswith("not '1,5'")
    assert "area" in page.predict_for("town\nZug\n") and not page["#save-other"].is_displayed()


def test_the_page_says_that_it_needs_a_server(page):
    assert page["#status"].text == ""
    page.browser.get((BUILD / "wasm/index.html").as_uri())
    assert "only from a server" in page["#status"].text


def test_the_page_says_when_sqlite_is_missing(page, server):
    page.browser.get(f"{server.url}/no-wasm/")
    assert "SQLite did not start" in page.open(saved(homes()))
