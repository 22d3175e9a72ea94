"""The names that the extension registers: all documented, and none that SQLite or its shell has."""

import re
import sqlite3
import subprocess

import pytest

from support import ROOT, connect, shell_command

REFERENCE = ROOT / "docs" / "reference"
# Whole rows, so that a second function under one of SQLite's names counts as ours.
REGISTERED = """
    SELECT name, builtin || type || enc || narg || flags FROM pragma_function_list
    UNION SELECT name, 'module' FROM pragma_module_list WHERE name NOT LIKE 'pragma%'"""


@pytest.fixture(scope="module")
def ours():
    before = sqlite3.connect(":memory:").execute(REGISTERED).fetchall()
    return {name for name, _ in set(connect().rows(REGISTERED)) - set(before)}


def defined_in(page):
    """Each `name(args)` in a heading, in a table row's first cell, or opening a paragraph."""
    places = re.findall(r"^(?:#.*|\|[^|\n]*|(?<=\n\n)`\w+\()", page.read_text("utf-8"), re.M)
    return set(re.findall(r"`(t\w+)\(", "\n".join(places)))


@pytest.fixture(scope="module")
def documented():
    return set().union(*map(defined_in, REFERENCE.glob("*.md")))


def test_every_name_is_documented(ours, documented):
    assert sorted(ours - documented) == []


def test_every_documented_name_exists(ours, documented):
    kinds = {"tfidf", "top"}
    assert sorted(documented - ours - kinds) == []


def test_the_index_lists_each_name_once_under_its_page(ours):
    index = (REFERENCE / "README.md").read_text("utf-8")
    listed = []
    for page, cell in re.findall(r"^\| \[.*?\]\((.*?)\) \|(.*)", index, re.M):
        names = re.findall(r"`(\w+)`", cell)
        assert set(names) <= defined_in(REFERENCE / page), page
        listed += names
    assert sorted(listed) == sorted(ours)


def test_no_name_is_one_of_the_shells(ours):
    listing = subprocess.check_output(shell_command(":memory:", REGISTERED, load=[]), text=True)
    theirs = {line.partition("|")[0] for line in listing.splitlines()}
    assert "total" in theirs and "tsum" in ours
    assert not ours & theirs
