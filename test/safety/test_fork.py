"""A fork copies no helper thread, so the child goes on alone."""

import subprocess
import sys

import pytest

from support import EXTENSION

FORK = """
import os, signal, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.enable_load_extension(True)
db.load_extension(sys.argv[2])
db.executescript('''PRAGMA synchronous = OFF; PRAGMA threads = 2; CREATE TABLE t AS WITH RECURSIVE
    n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 300000) SELECT i / 3 FROM n''')
expected = [(i,) for i in range(100000)]
cursor = db.execute("SELECT * FROM tdedup('t')")
rows = cursor.fetchmany(50000)
child = os.fork()
if child:
    sys.exit(print(os.waitpid(child, 0)[1]))
signal.alarm(60)
"""


@pytest.mark.parametrize("then", ["cursor.close()", "assert rows + cursor.fetchall() == expected"])
def test_a_forked_child_closes_or_steps_a_cursor(tmp_path, then):
    script = FORK + then + "\nos._exit(0)"
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "x.db", EXTENSION],
                          capture_output=True, text=True, check=True)
    assert done.stdout == "0\n", done.stderr
