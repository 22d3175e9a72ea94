"""A clean table, written in random conventions, gives the clean model or an error. What an error
says to write then gives the clean model."""

import os
import random
import re
import unicodedata
from collections import Counter
from datetime import date, timedelta

import numpy as np

NAMES = ["amount", "count", "town", "day", "y"]
TOWNS = ["São Paulo", "Zürich", "New York", "Hell's Kitchen"]
MARKERS = ["", " ", "?", "-", "NA", "n/a", "NULL", "None", "#N/A", "#DIV/0!"]
LAYOUTS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%y", "%b %d, %Y",
           "%Y%m%d", "%m/%d/%Y 12:00:00 AM", "%Y/%m/%d 0:00"]
UNITS = ["{}", "{}", "${}", "{} €", "{}%", "{} kg", "CHF {}"]


def clean_rows(draw):
    """Some tables have only whole numbers, or early days of the month, and so prove nothing."""
    decimals, last_day = draw.choice([0, 2]), draw.choice([12, 28])
    years = draw.choice([range(2015, 2021), range(1955, 1990)])
    rows = []
    for _ in range(50):
        amount = round(draw.choice([draw.uniform(-900, 9000), draw.lognormvariate(7, 2)]), decimals)
        count, town = draw.randrange(700, 3000), draw.randrange(len(TOWNS))
        day = date(draw.choice(years), draw.randint(1, 12), 1) + timedelta(draw.randrange(last_day))
        y = round(amount / 2 + count + 300 * town + draw.gauss(0, 99), decimals)
        rows.append([amount, count, TOWNS[town], day, y])
    for column in draw.choices([0, 1, 3, 4], k=4):
        rows[draw.randrange(1, 50)][column] = None
    return rows, decimals


class Conventions:
    def __init__(self, draw, decimals):
        self.draw = draw
        self.mark = draw.choice(".,")
        self.group = draw.choice(["", ".,".replace(self.mark, ""), "\u00a0", " ", "'"])
        self.negative = draw.choice(["-{}", "\u2212{}", "({})"])
        self.layout = draw.choice(LAYOUTS)
        self.units = [draw.choice(UNITS) for _ in NAMES]
        if self.mark == "," and not decimals:
            self.units = [unit.replace("$", "€") for unit in self.units]
        self.decimals = [decimals, 0, None, None, decimals]
        self.markers = draw.choice([MARKERS, MARKERS, [*MARKERS, "unknown", "ask", "1e+30"]])

    def number(self, value, column):
        digits = f"{abs(value):,.{self.decimals[column]}f}"
        text = self.units[column].format(digits.translate({44: self.group, 46: self.mark}))
        return self.negative.format(text) if value < 0 else text

    def town(self, name):
        return self.draw.choice([name] * 9 + [
            name.upper(), unicodedata.normalize("NFD", name), name.replace(" ", "\u00a0"),
            name.replace("'", "’"), f" {name} "])

    def cell(self, value, column):
        if value is None:
            return self.draw.choice(self.markers)
        if isinstance(value, date):
            return value.strftime(self.layout)
        return self.town(value) if isinstance(value, str) else self.number(value, column)

    def table(self, rows):
        lines = [[self.cell(value, c) for c, value in enumerate(row)] for row in rows]
        for line in self.draw.sample([NAMES, [""] * 5, [" ", *[None] * 4]], self.draw.randrange(3)):
            lines.insert(self.draw.randrange(len(lines)), line)
        if self.draw.random() < 0.2:
            total = self.number(sum(row[1] or 0 for row in rows), 1)
            lines.append(["", total, self.draw.choice(["Total", ""]), "", ""])
        return lines

    def meant(self, item, message):
        """Where an error offers two readings, the user knows which is meant."""
        mark = "point" if self.mark == "." else "comma"
        if "two ways" in message and " date(" in item:
            order = "%d/%m" if self.layout.startswith("%d") else "%m/%d"
            return re.sub("%./%.(?=/%[Yy])|%y/%m(?=/%d)", order, item)
        if "two ways" in message:
            item = re.sub(r"(, )?decimal=\w+", "", item)[:-1] + f", decimal={mark})"
            return item.replace("(, ", "(")
        return item


def predictions(db, source, spec):
    """Every model scores the clean rows, whose numbers and ISO dates any way of writing takes."""
    model = db.one("SELECT model FROM ttrain(?, ?, 'model=linear')", source, spec)
    return np.array(db.rows("SELECT prediction FROM tpredict('clean', ?)", model))


def follow_advice(db, conventions, advised):
    source, items = "saved", {"y": "y label"}
    for _ in range(8):
        try:
            return predictions(db, source, ", ".join([*items.values(), "*"]))
        except db.Error as error:
            message = str(error)
        advised[re.search("total|two ways|but also|two digits|1e12|no number", message)[0]] += 1
        if "use the source " in message:
            source = message.split("use the source ")[1]
        else:
            item = re.search(r"write (\w+ \w+\(.*?\))", message)[1]
            items[item.split()[0]] = conventions.meant(item, message)
    raise AssertionError(f"the advice does not end: {message}")


def test_random_conventions(db):
    advised = Counter()
    for seed in range(150 * int(os.environ.get("ROUNDS", 1))):
        draw = random.Random(seed)
        rows, decimals = clean_rows(draw)
        conventions = Conventions(draw, decimals)
        db.fill(f"clean({', '.join(NAMES)})",
                [[str(value) if isinstance(value, date) else value for value in row]
                 for row in rows])
        db.fill(f"saved({', '.join(NAMES)})", conventions.table(rows))
        np.testing.assert_allclose(follow_advice(db, conventions, advised),
                                   predictions(db, "clean", "y label, *"), rtol=1e-7, atol=1e-5,
                                   err_msg=f"seed {seed}")
    assert {"total", "two ways", "but also", "two digits", "1e12"} <= set(advised)
