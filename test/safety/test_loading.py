"""A load that fails leaves a connection that works, and a second load is harmless."""

import subprocess
import sys

import pytest

from support import EXTENSION, shell_command

# In a process of its own, where no other connection keeps the library loaded.
CLASH = """
import sqlite3, sys
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
for arguments in (-1, 1):
    db.create_function("tensor_json", arguments, max)
cursor = db.execute("VALUES (1), (2), (3)")
try:
    db.load_extension(sys.argv[1])
except sqlite3.Error as error:
    print(error)
cursor.close()
print(db.execute("SELECT tmax(1)").fetchone())
db.load_extension(sys.argv[1])
print(db.execute("SELECT * FROM tdedup('VALUES (7), (7)')").fetchall())
db.close()
"""


def test_a_name_that_cannot_be_replaced():
    command = [sys.executable, "-c", CLASH, EXTENSION]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert "active statements" in lines[0]
    assert lines[1:] == ["(1,)", "[(7,)]"]


def test_memory_that_runs_out_while_loading():
    outcomes = set()
    for limit in [*range(20_000, 160_000, 5000), 2_000_000]:
        script = f"PRAGMA hard_heap_limit = {limit};\n.load '{EXTENSION}'\n"
        run = subprocess.run(shell_command(load=[]), input=script, text=True, capture_output=True)
        assert run.returncode in (0, 1), (limit, run.stderr)
        outcomes.add("during initialization" in run.stderr)
    assert outcomes == {True, False}


@pytest.mark.parametrize("while_reading", [False, True])
def test_a_second_load_shares_the_first_ones_state(db, while_reading):
    db.fill("s(a)", [(1,), (2,), (1,), (3,)])
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(s)")
    db.call("tensor_memory_limit", 500_000)
    cursor = db.execute("SELECT a FROM d" + " LIMIT 0" * (not while_reading))
    db.load_extension(str(EXTENSION))
    assert cursor.fetchall() == [(1,), (2,), (3,)] * while_reading
    db.execute("CREATE VIRTUAL TABLE dd USING tdedup(d)")
    assert db.rows("SELECT a FROM dd") == [(1,), (2,), (3,)]
    assert db.call("tensor_memory_limit") == 500_000
