"""What the tests of the packages share: a shell, and a job that every package must do alike."""

import csv
import json
import os
import re
import shlex
import sqlite3
import subprocess

import pytest

from support import EXTENSION, ROOT, connect, shell_command

BUILD = EXTENSION.parent
DIST = BUILD / "dist"
VERSION = re.search(r'TK_VERSION "(.*)"', (ROOT / "include/tkernel/base.h").read_text())[1]
MAKE = f"make -s -j{os.cpu_count()}"
WARNINGS = "-Wall -Wextra -Wshadow -Werror"
# Only what is handed to others is optimised; what is compiled here just has to work.
# Nor has a user the sources of utf8proc, which ./dev has fetched for the packages.
QUICK = {"CFLAGS": "-O0", "TENSOR_UTF8PROC_SOURCE": ""}

# Nothing here calls the platform's exp or log, whose last bits differ.
STORED = """
WITH RECURSIVE numbers(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM numbers WHERE i < 300),
  rows AS (SELECT i / 7.0 AS x, 'w' || (i * i % 11) AS word FROM numbers)
SELECT hex(tstack(x)), hex(tsparse('[4294967297]', 4294967296 - CAST(x * 8 AS INT), x)),
       hex(tensor_label(tquantiles(x, 4), '[{"at": ["a", "b", 4294967296]}]')),
       hex(tfit('x zscore, word onehot, bucket hash(n=1000003)', x, word, word))
FROM rows"""


def sh(command, directory, given="", **environment):
    done = subprocess.run(
        command, shell=True, cwd=directory, env={**os.environ, **environment}, input=given,
        capture_output=True, encoding="utf-8", errors="replace",
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
    return done.stdout


def statements_of_import(file, table):
    header, *rows = csv.reader((ROOT / file).read_text("utf-8").splitlines())
    quoted = [["'" + cell.replace("'", "''") + "'" for cell in row] for row in [header, *rows]]
    yield f"CREATE TABLE {table}({', '.join(name + ' TEXT' for name in quoted[0])})"
    yield f"INSERT INTO {table} VALUES " + ", ".join(f"({', '.join(row)})" for row in quoted[1:])


def job():
    """The README's statements, with the shell's .import written out in SQL, and then STORED."""
    blocks = re.findall(r"^```sql\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.M | re.S)
    statements, pending = [], ""
    for line in "".join(blocks).splitlines():
        if line.startswith(".import --csv "):
            statements += statements_of_import(*line.split()[2:])
        elif not line.startswith((".", "-->")):
            pending += line + "\n"
            if sqlite3.complete_statement(pending):
                statements, pending = [*statements, pending.strip()], ""
    return [*statements, STORED]


def assert_job_done(rows):
    """`rows` are all that job() gave, in order. test_docs.py holds this build to the README."""
    db = connect()
    expected = [row for statement in job() for row in db.rows(statement)]
    assert len(rows) == len(expected) > 1
    for row, expected_row in zip(rows, expected):
        assert list(row) == pytest.approx(list(expected_row), rel=1e-6)


def assert_job_done_by_shell(command):
    printed = sh(command, "/", ".mode json\n" + ";\n".join(job()) + ";\n")
    results = "[" + re.sub(r"\]\n\[", "],[", printed) + "]"
    decoded = json.loads(results, object_pairs_hook=lambda pairs: [value for _, value in pairs])
    assert_job_done([row for result in decoded for row in result])


def assert_job_done_with(*extensions):
    assert_job_done_by_shell(shlex.join(shell_command("-bail", load=extensions)))


def clone(directory):
    """The last commit, as a user would get it."""
    sh(f"git clone -q file://{ROOT} {directory}", "/")
    return directory


def libraries_needed(file):
    return set(re.findall(r"NEEDED +lib(\w+)\.so", sh(f"objdump -p {file}", "/")))


def assert_needs_only_an_old_glibc(file):
    assert libraries_needed(file) <= {"c", "m", "pthread", "dl"}  # all parts of glibc
    versions = re.findall(r"GLIBC_2\.(\d+)", sh(f"objdump -p {file}", "/"))
    assert max(map(int, versions)) <= 28
