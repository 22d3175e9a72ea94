"""Uses examples/browser as a person would, and makes files for it."""

import csv
import io
import random
import re
import subprocess

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from support import EXTENSION

DESKTOP, PHONE = (1280, 800), (390, 800)
on_both_screens = pytest.mark.parametrize("page", [DESKTOP, PHONE], indirect=True,
                                          ids=["desktop", "phone"])
TOWNS = {"Bern": 0, "Chur": -50, "Zug": 200}


def homes(count=200):
    chance = random.Random(1)
    rows = [["area", "town", "size", "large", "price"]]
    for _ in range(count):
        area, town = chance.randint(30, 200), chance.choice(list(TOWNS))
        size = "small" if area < 80 else "middling" if area < 140 else "big"
        rows.append([area, town, size, "TRUE" if area > 120 else "FALSE", 3 * area + TOWNS[town]])
    return rows


def saved(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def records(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator))


def number_in(text):
    return float(re.search(r"-?[\d.]+(e-?\d+)?", re.sub(r"(?<=\d)\s(?=\d)", "", text))[0])


def shell(directory, script):
    command = ["sqlite3", "-bail", "-cmd", f".load '{EXTENSION}'"]
    done = subprocess.run(command, input=script, cwd=directory, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Page:
    def __init__(self, browser, directory):
        self.browser, self.directory, self.downloads = browser, directory, directory / "downloads"
        self.run = browser.execute_script
        self.downloads.mkdir(exist_ok=True)

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def table(self, selector):
        """Gives each row's cells by its first, without those that hold only a bar."""
        rows = self.run("""return [...document.querySelectorAll(`${arguments[0]} tr`)].map(
          (row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean))""", selector)
        return {name: rest for name, *rest in rows}

    def card(self, name):
        return f"#cards li:nth-child({self.texts('#cards h3').index(name) + 1})"

    def until(self, condition):
        return WebDriverWait(self.browser, 120, 0.05).until(lambda _: condition())

    def _pick(self, field, content, name, status):
        path = self.directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.run("arguments[0].textContent = 'Reading'", self[status])
        self.run("arguments[0].textContent = ''", self[f"{field}-error"])
        self[field].send_keys(str(path))
        self.until(lambda: self[f"{field}-error"].text or "Reading" not in self[status].text)
        return self[f"{field}-error"].text

    def open(self, content, name="homes.csv"):
        """Gives the error, if there is one. So do the next two."""
        return self._pick("#file", content, name, "#status")

    def predict_for(self, content):
        return self._pick("#other", content, "other.csv", "#other-status")

    def train(self, target, task=None):
        Select(self["#target"]).select_by_visible_text(target)
        if task:
            self[f"#{task}"].click()
        self["#train"].click()
        self.until(lambda: self["#train"].is_displayed())
        return self["#train-error"].text

    def try_sample(self):
        self["#sample"].click()
        self.until(self["#goal"].is_displayed)

    def answer(self, words):
        (button,) = [button for button in self.all("#choices button") if words in button.text]
        button.click()
        self.until(lambda: not self["#status"].text)

    def field(self, name):
        return self[f"#field-{self.texts('#fields label').index(name)}"]

    def hint(self, name):
        return self[f"#{self.field(name).get_attribute('aria-describedby')}"].text

    def enter(self, **values):
        """Gives the prediction, once the worker has answered each key."""
        for name, value in values.items():
            self.field(name).send_keys(Keys.CONTROL, "a")
            self.field(name).send_keys(Keys.DELETE, value)
        self.download("#save-predictions")  # The worker answers in order.
        return self["#prediction"].text

    def download(self, button):
        self.run("arguments[0].click()", self[button])

        def finished():
            files = list(self.downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix in {".csv", ".sql", ".tensor"}
            return is_whole and files[0].stat().st_size > 0 and files[0]

        file = self.until(finished)
        content = file.read_bytes()
        file.unlink()
        return content

    def model_of(self, content, target, *answers):
        assert not self.open(content)
        for words in answers:
            self.answer(words)
        assert not self["#question"].is_displayed() and not self.train(target)
        return [row[-3] for row in self.predictions()[1:]]

    def predictions(self, button="#save-predictions"):
        content = self.download(button)
        return records(content, re.search(rb"(.)not seen in training", content)[1].decode())

    def metric(self, name):
        return [number_in(text) for text in self.table("#metrics")[name] if text != "–"]

    def is_in_view(self, element):
        """Says whether all of it is on the screen, with nothing over its middle."""
        return self.run("""
          const { left, top, right, bottom } = arguments[0].getBoundingClientRect();
          const middle = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
          return left >= 0 && top >= -1 && right <= innerWidth && bottom <= innerHeight &&
            arguments[0].contains(middle)""", element)

    def scrolls_sideways(self):
        return self.run("const { scrollWidth, clientWidth } = document.documentElement;"
                        "return scrollWidth > clientWidth")

    @property
    def focus(self):
        return self.browser.switch_to.active_element.get_attribute("id")
