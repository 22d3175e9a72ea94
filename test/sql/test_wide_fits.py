"""A fit of many columns keeps near the memory limit. The shell runs it, since a heap limit is the
whole process's."""

import subprocess

import pytest
from keys import numbers
from support import shell_command


@pytest.mark.parametrize("kind", ["robust", "buckets", "tfidf(top_k=3)"])
def test_the_columns_of_a_wide_fit_share_the_limit(kind):
    """Each of them spills, and with a buffer apiece they would take 13 MB."""
    columns = ", ".join(f"i * {c + 7} % 1009 AS c{c}" for c in range(200))
    fit = f"SELECT fit FROM tfit('t', '{', '.join(f'c{c} {kind}' for c in range(200))}')"
    script = f"""CREATE TABLE t AS SELECT {columns} FROM ({numbers(600)}); CREATE TABLE f AS {fit};
        PRAGMA hard_heap_limit = 6000000; SELECT tensor_memory_limit(100000);
        SELECT fit = ({fit}) FROM f;"""
    done = subprocess.run(shell_command(":memory:", script), capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()[-1]) == ("", "1")
