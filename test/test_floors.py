"""The floors of both layers only look down: by what a file includes, and by what it calls."""

import graphlib
import re

from support import ROOT

EXT = ROOT / "ext"
# From the ground up. A directory may use those of the floors below it, and no other.
FLOORS = [
    ["kernel/base"],
    ["kernel/core"],
    ["kernel/algebra", "kernel/keys", "kernel/syntax"],
    ["kernel/analyzers", "kernel/arrange", "kernel/elementwise", "kernel/reduce", "kernel/rows",
     "kernel/values"],
    ["kernel/similarity", "kernel/sketches"],
    ["kernel/features"],
    ["kernel/models", "kernel/profile"],
    ["kernel/training"],
    ["sqlite/host"],
    ["sqlite/source"],
    ["sqlite/reader"],
    ["sqlite/vtab"],
    ["sqlite/functions", "sqlite/tables"],
    ["sqlite"],
]
HEIGHT = {name: height for height, names in enumerate(FLOORS) for name in names}
# Without comments and strings, but with the names of included files.
CODE = {path: re.sub(r"/\*.*?\*/|'(?:\\.|[^'\\])'|(?<!#include )\"(?:\\.|[^\"\\\n])*\"", "",
                     path.read_text("utf-8"), flags=re.S)
        for layer in ("kernel", "sqlite") for path in (EXT / layer).rglob("*.[ch]")}


def floor_of(path):
    return "/".join(path.parent.relative_to(EXT).parts[:2])


def listed_in(part):
    return [ROOT / name for name in re.findall(r"ext/\S+", (ROOT / "mk" / part).read_text("utf-8"))]


def included_by(path):
    paths = [(path.parent / name).resolve() for name in re.findall('#include "(.*)"', CODE[path])]
    return [each for each in paths if each.exists()]  # The others are public headers.


def includes():
    return [(path, used, used.name) for path in CODE for used in included_by(path)]


def calls():
    """A public header declares functions of every floor, so includes do not tell all."""
    definition = re.compile(
        r"^(?!static|TK_INLINE|typedef)\w[\w *]*\b((?:tk|tsql)_\w+)\([^;{]*\{", re.M)
    homes = {name: path for path in CODE for name in definition.findall(CODE[path])}
    return [(path, homes[name], name) for path in CODE
            for name in set(re.findall(r"\w+", CODE[path])) & set(homes)]


def upward(uses):
    assert len(uses) > 100
    return sorted(f"{user.relative_to(EXT)} uses {what}" for user, used, what in uses
                  if floor_of(used) != floor_of(user)
                  and HEIGHT[floor_of(used)] >= HEIGHT[floor_of(user)])


def test_every_directory_has_a_floor():
    assert {floor_of(path) for path in CODE} == set(HEIGHT)


def test_includes_look_down():
    assert upward(includes()) == []


def test_calls_look_down():
    assert upward(calls()) == []


def test_no_headers_include_each_other():
    order = list(graphlib.TopologicalSorter({path: included_by(path) for path in CODE})
                 .static_order())
    assert set(order) == set(CODE)


def test_the_kernel_knows_nothing_of_sqlite():
    assert [path.name for path in CODE if EXT / "kernel" in path.parents
            and re.search(r"sqlite3|SQLITE_|tsql_", CODE[path])] == []


def test_each_file_is_listed_once():
    assert sorted(listed_in("core.am") + listed_in("learning.am")) == sorted(CODE)


def test_the_core_uses_nothing_of_learning():
    learning = set(listed_in("learning.am"))
    assert [f"{user.name} uses {what}" for user, used, what in includes() + calls()
            if used in learning and user not in learning] == []


def test_the_map_of_the_code_names_what_exists():
    page = (ROOT / "docs" / "code.md").read_text("utf-8")
    files = [path.as_posix() for top in ("ext", "include", "mk", "test")
             for path in (ROOT / top).rglob("*")]
    paths = set(re.findall(r"`([\w/]+\.(?:c|h|am|py))`", page)) - {"Makefile.am"}
    assert len(paths) > 20
    assert [path for path in paths if not any(file.endswith(f"/{path}") for file in files)] == []
    public = [path.read_text("utf-8") for path in (ROOT / "include").rglob("*.h")]
    names = set(re.findall(r"\w+", " ".join([*CODE.values(), *public])))
    assert set(re.findall(r"`((?:tk|tsql|TK)_\w+)", page)) - names == set()
