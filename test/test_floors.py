"""The kernel's floors only look down: by what a file includes, and by what it calls."""

import graphlib
import re

from support import ROOT

KERNEL = ROOT / "ext" / "kernel"
# From the ground up. A directory may use those of the floors below it, and no other.
FLOORS = [
    ["base"],
    ["core"],
    ["algebra", "keys", "syntax"],
    ["analyzers", "arrange", "elementwise", "reduce", "rows", "values"],
    ["similarity"],
    ["features"],
    ["models", "profile"],
    ["training"],
]
HEIGHT = {name: height for height, names in enumerate(FLOORS) for name in names}
# Without comments and strings, but with the names of included files.
CODE = {path: re.sub(r"/\*.*?\*/|'(?:\\.|[^'\\])'|(?<!#include )\"(?:\\.|[^\"\\\n])*\"", "",
                     path.read_text("utf-8"), flags=re.S)
        for path in KERNEL.rglob("*.[ch]")}


def floor_of(path):
    return path.relative_to(KERNEL).parts[0]


def included_by(path):
    paths = [(path.parent / name).resolve() for name in re.findall('#include "(.*)"', CODE[path])]
    return [each for each in paths if each.exists()]  # the others are public headers


def upward(uses):
    assert len(uses) > 100
    return sorted(f"{user.relative_to(KERNEL)} uses {what}" for user, used, what in uses
                  if floor_of(used) != floor_of(user)
                  and HEIGHT[floor_of(used)] >= HEIGHT[floor_of(user)])


def test_every_directory_has_a_floor():
    assert {floor_of(path) for path in CODE} <= set(HEIGHT)


def test_includes_look_down():
    assert upward([(path, used, used.name) for path in CODE for used in included_by(path)]) == []


def test_calls_look_down():
    """A public header declares functions of every floor, so includes do not tell all."""
    definition = re.compile(r"^(?!static|TK_INLINE|typedef)\w[\w *]*\b(tk_\w+)\([^;{]*\{", re.M)
    homes = {name: path for path in CODE for name in definition.findall(CODE[path])}
    assert upward([(path, homes[name], name) for path in CODE
                   for name in set(re.findall(r"\btk_\w+", CODE[path])) & set(homes)]) == []


def test_no_headers_include_each_other():
    order = list(graphlib.TopologicalSorter({path: included_by(path) for path in CODE})
                 .static_order())
    assert set(order) == set(CODE)


def test_the_kernel_knows_nothing_of_sqlite():
    assert [path.name for path in CODE if re.search(r"sqlite3|SQLITE_|tsql_", CODE[path])] == []
