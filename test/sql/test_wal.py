"""Pages are read beside a WAL only when the file is what the statement sees."""

import collections
import subprocess
import sys
import time

import pytest

from support import connect
from test_readers import read

CHECKPOINTS = ["PASSIVE", "FULL", "RESTART", "TRUNCATE"]
COUNTS = "SELECT value, count FROM tvocab('SELECT v FROM t')"

# Each commit changes every leaf, and the table grows, shrinks and moves. The writer ends with its
# input, so it does not outlive a test that crashes.
WRITER = """
import itertools, os, random, sqlite3, sys, threading, time
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
db = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0.002)
db.execute("PRAGMA synchronous = OFF")
db.execute("PRAGMA wal_autocheckpoint = " + ("30" if sys.argv[2] == "automatic" else "0"))
chance = random.Random(1)
for turn in itertools.count(1):
    try:
        db.executescript(f'''BEGIN IMMEDIATE;
            UPDATE t SET v = {turn} + rowid % 3, pad = zeroblob({chance.randrange(40)}); COMMIT''')
        if turn % 10 == 0:
            db.execute("VACUUM")
    except sqlite3.OperationalError as error:
        assert "locked" in str(error) and not db.in_transaction
    time.sleep(chance.choice([0, 0.002]))
    if sys.argv[2] != "automatic":
        db.execute(f"PRAGMA wal_checkpoint({sys.argv[2]})").fetchall()
    time.sleep(chance.choice([0, 0.004]))
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.db"


@pytest.fixture
def db(path):
    connection = connect(path)
    connection.executescript("""PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
        CREATE TABLE t AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 3000)
        SELECT n % 3 AS v, x'' AS pad FROM c""")
    yield connection
    connection.close()


@pytest.mark.parametrize("checkpoint, mmap_size", [
    *zip(CHECKPOINTS, [0, 1 << 30] * 2), ("automatic", 1 << 30)])
def test_beside_a_writer_process(db, path, checkpoint, mmap_size):
    db.executescript(f"""PRAGMA mmap_size = {mmap_size};
        CREATE VIRTUAL TABLE temp.d USING tdedup(t, window=1)""")
    seen = collections.defaultdict(set)
    deadline = time.monotonic() + 120
    command = [sys.executable, "-c", WRITER, path, checkpoint]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as writer:
        while len(seen["pages"]) < 20 or len(seen["lazy pages"]) < 10 or len(seen["sql"]) < 5:
            assert writer.poll() is None and time.monotonic() < deadline
            db.execute("BEGIN")
            counts, reader = read(db, COUNTS)
            values, lazy_reader = read(db, "SELECT v FROM d")
            expected = db.rows("SELECT v FROM t")
            db.execute("COMMIT")
            assert dict(counts) == collections.Counter(v for v, in expected)
            assert values == expected
            seen[reader].add(expected[0])
            seen["lazy " + lazy_reader].add(expected[0])
            time.sleep(0.001)


@pytest.mark.parametrize("checkpoint", CHECKPOINTS)
def test_a_reader_that_a_checkpoint_reaches_or_cannot(db, path, checkpoint):
    other = connect(path)
    other.executescript("PRAGMA busy_timeout = 0; PRAGMA synchronous = OFF; UPDATE t SET v = 1")
    db.execute("BEGIN")
    assert read(db, COUNTS) == ([(1, 3000)], "sql")
    other.rows(f"PRAGMA wal_checkpoint({checkpoint})")
    assert read(db, COUNTS) == ([(1, 3000)], "pages")
    other.executescript(f"UPDATE t SET v = 2; PRAGMA wal_checkpoint({checkpoint})")
    assert read(db, COUNTS) == ([(1, 3000)], "sql")
    db.execute("COMMIT")
    assert read(db, COUNTS) == ([(2, 3000)], "sql")
    other.rows(f"PRAGMA wal_checkpoint({checkpoint})")
    assert read(db, COUNTS) == ([(2, 3000)], "pages")


@pytest.mark.parametrize("checkpoint", CHECKPOINTS)
@pytest.mark.parametrize("lock", ["on the file", "on the WAL"])
def test_no_checkpoint_changes_a_scan(db, path, checkpoint, lock):
    other = connect(path)
    other.executescript("""PRAGMA busy_timeout = 0; PRAGMA synchronous = OFF;
        UPDATE t SET v = rowid, pad = zeroblob(200)""")
    db.execute("CREATE VIRTUAL TABLE temp.d USING tdedup(t)")
    db.execute("BEGIN")
    if lock == "on the WAL":
        db.rows("SELECT count(*) FROM t")
    other.rows("PRAGMA wal_checkpoint")
    statements = []
    db.set_trace_callback(statements.append)
    cursor = db.execute("SELECT v FROM d")
    rows = cursor.fetchmany(10)
    for _ in range(3):
        other.executescript(f"UPDATE t SET v = v + 1, pad = x''; VACUUM;"
                            f"PRAGMA wal_checkpoint({checkpoint})")
    assert rows + cursor.fetchall() == [(n,) for n in range(1, 3001)]
    assert not any("tensor_internal_row" in each for each in statements)


def test_an_exclusive_lock_gets_no_shared_index(db, path):
    db.close()
    alone = connect(path)
    alone.executescript("""PRAGMA locking_mode = EXCLUSIVE; UPDATE t SET v = 1;
        PRAGMA wal_checkpoint; PRAGMA locking_mode = NORMAL""")
    assert "locking_mode" in alone.call("tensor_source_plan", "t")
    assert read(alone, COUNTS) == ([(1, 3000)], "sql")
    assert not path.with_name("x.db-shm").exists()
    alone.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    assert read(alone, COUNTS) == ([(1, 3000)], "pages")
