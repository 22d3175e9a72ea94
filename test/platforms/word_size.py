"""A 32-bit build answers as a 64-bit one does where sizes pass 2^32, or refuses them as too big.

./dev 32-bit runs this in a 32-bit Python, and names the 64-bit build in TENSOR_REFERENCE. Run as a
program, it prints the answers of the build under test.
"""

import itertools
import os
import pickle
import re
import sqlite3
import subprocess
import sys

from support import ROOT, connect

# Cut to 32 bits, each size would be 0, 1 or 2, which pass for ordinary ones.
SIZES = [2**32, 2**32 + 1, 2**32 + 2]
WIDE = [
    *map(str, SIZES), "'[4294967297]'", "'[2,4294967296]'", "'[0,4294967297]'",
    "tensor_reshape('[]', '[0,4294967298]')", "tensor_reshape('[]', '[4294967297,0]')",
    "tsparse('[4294967298]', 4294967297, 1)", "tsparse('[2,4294967296]', 1, 4294967295, 1)",
    "tsparse('[4294967297,2]', 4294967296, 1, 1)", "tsparse('[65536,65536]', 65535, 1, 1)",
]
ORDINARY = ["0", "1", "'[1,0]'", "'[[1],[0]]'", """'["a","b"]'""", "'indptr'", "'float32'"]
OPTIONS = [
    "SELECT * FROM tvocab('t', {})", "SELECT * FROM tvocab('t', NULL, {})",
    "SELECT * FROM treduce('VALUES (1, {0}, 2), (1, {0} + 1, 3)', 0)",
    "SELECT * FROM tbatch('t', {})", "SELECT tsketch('top(size={})', x) FROM t",
    "SELECT tcounts(s, {0}) FROM (SELECT tsketch('top', x, {0}) AS s FROM t)",
    *(f"SELECT tfit('x {kind}={{}})', x) FROM t"
      for kind in ["vocab(top_k", "onehot(top_k", "tfidf(top_k", "hash(n", "buckets(n"]),
]


def functions(db):
    listing = "SELECT DISTINCT name FROM pragma_function_list"
    others = {*sqlite3.connect(":memory:").execute(listing), ("tensor_memory_limit",)}
    # The reference may have these from SLEEF, whose last bits differ from libm's.
    others |= {("tensor_sin",), ("tensor_cos",), ("tensor_tan",)}
    return sorted(name for (name,) in set(db.rows(listing)) - others)


def calls(db):
    """Each function of up to three arguments, of which one or more is wide; then the options."""
    values = {text: db.one(f"SELECT {text}") for text in WIDE + ORDINARY}
    for name, count in itertools.product(functions(db), [1, 2, 3]):
        sql = f"SELECT {name}({', '.join('?' * count)}) FROM t"
        if "number of arguments" in str(answer(db, sql, [None] * count)):
            continue
        for texts in itertools.product(values, repeat=count):
            if set(texts) & set(WIDE):
                yield f"{name}({', '.join(texts)})", sql, [values[text] for text in texts]
    for sql, size in itertools.product(OPTIONS, SIZES):
        yield sql.format(size), sql.format(size), []


def answer(db, sql, arguments):
    try:
        return db.rows(sql, *arguments)
    except sqlite3.Error as error:
        return "too big" if re.search("too big|tensor_memory_limit", str(error)) else str(error)


def answers():
    db = connect()
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10000)
    db.one("SELECT tensor_memory_limit(1000000)")
    db.fill("t(x)", [("a",), ("b",), ("c",)])
    found = {text: answer(db, sql, arguments) for text, sql, arguments in calls(db)}
    sketched = connect()
    sketched.executescript((ROOT / "test" / "stored" / "sketches_v1.sql").read_text("utf-8"))
    return {**found, **dict(sketched.rows("SELECT 'the sketch ' || name, sketch FROM sketches"))}


def test_sizes_are_not_cut():
    assert sys.maxsize < 2**32
    reference = pickle.loads(subprocess.check_output(
        [os.environ.get("PYTHON", "/usr/bin/python3"), __file__],
        env={"TENSOR_EXTENSION": os.environ["TENSOR_REFERENCE"], "PYTHONPATH": ROOT / "test"}))
    found = answers()
    assert found.keys() == reference.keys()
    assert sum(isinstance(result, list) for result in found.values()) > 5000
    wrong = [f"{call} gives {result}, not {reference[call]}"
             for call, result in found.items() if result not in (reference[call], "too big")]
    assert not wrong, "\n".join(wrong[::len(wrong) // 40 + 1])


if __name__ == "__main__":
    pickle.dump(answers(), sys.stdout.buffer)
