"""Every SQL block of the manual, and every example in sql/, prints what it says it does."""

import os
import re
import subprocess
import textwrap

import pytest

from support import ROOT, shell_command

# That guide needs Python between its steps, and has a test of its own.
PAGES = [
    str(page.relative_to(ROOT))
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
    if "```sql" in page.read_text("utf-8") and page.name != "csv-to-model.md"
]
# The census needs files that are not in the repository, and has a test of its own.
EXAMPLES = sorted({example.stem for example in ROOT.glob("sql/*.sql")} - {"census"})

BLOCK = re.compile(r"^( *)```sql *\n(.*?)^\1```", re.M | re.S)
# Lines of SQL, then the lines that they print.
STEP = re.compile(r"(?=[\s\S])((?:(?!-->).*\n)*)((?:-->.*\n)*)")
END_OF_STEP = "~~end-of-step~~"
# How the shell dresses a message: a prefix, sometimes a code, sometimes a pointer into the SQL.
SHELL_ERROR = re.compile(
    r"^(?:(?:Parse|Runtime) error|Error:?) near line \d+: (.*?)(?: \(\d+\))?\n"
    r"(?:  .*\n *(?:\^--- error here|error here ---\^)\n)?",
    re.M,
)


def run_shell(script, directory, *options):
    return subprocess.run(
        shell_command(*options),
        input=script, cwd=directory, encoding="utf-8", errors="backslashreplace",
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600,
    )


def steps_of(page):
    return [
        (sql, [line[len("--> "):].rstrip() for line in shown.splitlines()])
        for _, block in BLOCK.findall(page)
        for sql, shown in STEP.findall(textwrap.dedent(block))
    ]


def printed_lines(output):
    """Rows, then errors: the shell writes them to two streams, in no fixed order."""
    rows = [line.rstrip() for line in SHELL_ERROR.sub("", output).splitlines()]
    return rows + [f"Error: {message}" for message in SHELL_ERROR.findall(output)]


@pytest.fixture
def checkout(tmp_path):
    """A directory to write in, with the files that examples import."""
    (tmp_path / "sql").symlink_to(ROOT / "sql")
    return tmp_path


def mistakes(page, directory, *options):
    steps = steps_of(page)
    script = "".join(f"{sql}.print {END_OF_STEP}\n" for sql, _ in steps)
    shell = run_shell(script, directory, *options)
    *outputs, rest = shell.stdout.split(END_OF_STEP + "\n")
    if len(outputs) != len(steps) or rest or shell.returncode < 0:
        return [f"the shell crashed, or a statement lacks its semicolon:\n{shell.stdout}"]
    return [
        f"{sql}  the page says {shown}\n  the shell says {printed_lines(output)}"
        for (sql, shown), output in zip(steps, outputs)
        if printed_lines(output) != shown
    ]


def uses_sqlite_vec(page):
    return "USING vec0" in (ROOT / page).read_text("utf-8")


@pytest.mark.parametrize("page", [
    pytest.param(page, marks=[pytest.mark.peers] * uses_sqlite_vec(page)) for page in PAGES])
def test_page(page, checkout):
    text, options = (ROOT / page).read_text("utf-8"), []
    if uses_sqlite_vec(page):
        if "TENSOR_SQLITE_VEC" not in os.environ:
            pytest.skip("TENSOR_SQLITE_VEC does not name the library of sqlite-vec")
        options = ["-cmd", f".load '{os.environ['TENSOR_SQLITE_VEC']}'"]
    found = mistakes(text, checkout, *options)
    assert not found, "\n".join(found)


def cells(output):
    """The words of each line, without the rules and padding, which each shell draws its own way."""
    lines = re.sub("[\u2500-\u257f]|--+", " ", output).splitlines()
    return [line.split() for line in lines if line.strip()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, checkout):
    expected = ROOT / "test" / "examples" / f"{name}.out"
    assert expected.exists(), f"sql/{name}.sql has no expected output"
    shell = run_shell((ROOT / "sql" / f"{name}.sql").read_text("utf-8"), checkout, "-bail")
    assert (cells(shell.stdout), shell.returncode) == (cells(expected.read_text("utf-8")), 0)


@pytest.mark.parametrize(
    "block, is_right",
    [
        ("SELECT 1, 2;\n--> 1|2\n\nSELECT NULL;\n-->\nCREATE TABLE t(x);", True),
        ("SELECT nothing_here;\n--> Error: no such column: nothing_here", True),
        ("SELECT 1;\n--> 2", False),
        ("SELECT 1;", False),
        ("SELECT nothing_here;", False),
        ("CREATE TABLE t(x)", False),
    ],
)
def test_a_wrong_page_is_noticed(block, is_right, tmp_path):
    assert (not mistakes(f"```sql\n{block}\n```\n", tmp_path)) == is_right
