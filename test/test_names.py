"""The names that the extension registers: all documented, and none that SQLite or its shell has."""

import re
import sqlite3
import subprocess

import pytest

from support import ROOT, connect

# Whole rows, so that a second function under one of SQLite's names counts as ours.
REGISTERED = """
    SELECT name, builtin || type || enc || narg || flags FROM pragma_function_list
    UNION SELECT name, 'module' FROM pragma_module_list WHERE name NOT LIKE 'pragma%'"""


@pytest.fixture(scope="module")
def ours():
    before = sqlite3.connect(":memory:").execute(REGISTERED).fetchall()
    return {name for name, _ in set(connect().rows(REGISTERED)) - set(before)}


@pytest.fixture(scope="module")
def documented():
    """Each `name(args)` in a heading, in a table row's first cell, or opening a paragraph."""
    pages = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/reference/*.md"))
    places = re.findall(r"^(?:#.*|\|[^|\n]*|(?<=\n\n)`\w+\()", pages, re.M)
    return set(re.findall(r"`(t\w+)\(", "\n".join(places)))


def test_every_name_is_documented(ours, documented):
    assert sorted(ours - documented) == []


def test_every_documented_name_exists(ours, documented):
    kinds_of_fit = {"tfidf"}
    assert sorted(documented - ours - kinds_of_fit) == []


def test_no_name_is_one_of_the_shells(ours):
    listing = subprocess.check_output(
        ["sqlite3", "-batch", "-init", "/dev/null", ":memory:", REGISTERED], text=True
    )
    theirs = {line.partition("|")[0] for line in listing.splitlines()}
    assert "total" in theirs and "tsum" in ours
    assert not ours & theirs
