"""The deepest chain of tables is opened and read on a small stack."""

import os
import subprocess
import sys

import pytest

from support import EXTENSION, connect

READ_ON_A_THREAD = """
import sqlite3, sys, threading

def read():
    db = sqlite3.connect(sys.argv[2])
    db.enable_load_extension(True)
    db.load_extension(sys.argv[1])
    print(db.execute("SELECT * FROM s32 WHERE k = 'one'").fetchall())

threading.stack_size(int(sys.argv[3]) * 1024)
threading.Thread(target=read).start()
"""
# AddressSanitizer pads every frame.
KIBIBYTES = 1024 if "asan" in os.environ.get("LD_PRELOAD", "") else 128


@pytest.mark.parametrize("link", [
    "CREATE VIRTUAL TABLE s{1} USING tdedup(s{0})",
    'CREATE VIEW "v {0}" AS SELECT k FROM s{0}; CREATE VIRTUAL TABLE s{1} USING tdedup("v {0}")',
], ids=["tables", "views"])
def test_the_deepest_chain(tmp_path, link):
    db = connect(tmp_path / "chain.db")
    links = ";".join(link.format(depth, depth + 1) for depth in range(32))
    db.executescript(f"BEGIN; CREATE TABLE s0 AS SELECT 'one' AS k; {links}; COMMIT")
    db.close()
    command = [sys.executable, "-c", READ_ON_A_THREAD, EXTENSION, tmp_path / "chain.db"]
    run = subprocess.run([*command, str(KIBIBYTES)], capture_output=True, text=True, check=True)
    assert run.stdout == "[('one',)]\n", run.stderr


def test_a_long_loop_is_an_error_and_can_be_dropped(tmp_path):
    db = connect(tmp_path / "loop.db")
    links = ";".join(f"CREATE VIRTUAL TABLE s{n + 1} USING tdedup(s{n})" for n in range(20))
    db.executescript(f"""BEGIN; CREATE VIEW s0 AS SELECT 1 AS k; {links};
        DROP VIEW s0; CREATE VIEW s0 AS SELECT * FROM s20; COMMIT""")
    db.close()
    db = connect(tmp_path / "loop.db")
    assert "recursive" in db.error("SELECT * FROM s20")
    db.execute("DROP TABLE s20")
    db.close()
