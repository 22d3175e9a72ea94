"""Input past a limit of docs/limits.md is refused before any large allocation."""

import re
import sqlite3

import numpy as np
import pytest

from support import encode

HUGE = """'{"shape":[4000000000,4000000000],"indices":[[1,2]],"values":[1.5]}'"""
LONG = """'{"shape":[4000000000],"indices":[[1]],"values":[1.5]}'"""
EMPTY = "tensor_reshape('[]', '[0,4000000000]')"
COLUMN, ROW = encode(np.ones((20000, 1))), encode(np.ones((1, 20000)))
WORDS = encode(np.array(["word"] * 20000))
NPY_HEADER = b"{'descr':'<f8','fortran_order':False,'shape':(100000000,)}\n"
NPY = b"\x93NUMPY\1\0" + bytes([len(NPY_HEADER), 0]) + NPY_HEADER
TOO_BIG = "too big"

REFUSALS = {
    "dense": (TOO_BIG, f"tensor_dense({HUGE})"),
    "dense vector": (TOO_BIG, f"tensor_dense({LONG})"),
    "broadcast": (TOO_BIG, "tensor_add(?, ?)", COLUMN, ROW),
    "where": (TOO_BIG, "tensor_where(tensor_greater(?, 0), ?, 0)", COLUMN, ROW),
    "matmul": (TOO_BIG, "tensor_matmul(?, ?)", COLUMN, ROW),
    "sparse matmul": (TOO_BIG, "tensor_matmul(tsparse('[4000000000,1]', 0, 0, 1), '[1]')"),
    "matmul of nothing": (TOO_BIG, f"tensor_matmul('[]', {EMPTY})"),
    "sum of nothing": (TOO_BIG, f"tensor_sum({EMPTY}, 0)"),
    "json of nothing": (TOO_BIG, f"tensor_json(tensor_transpose({EMPTY}))"),
    "take": (TOO_BIG, "tensor_take(?, 0, ?)", ROW, str([0] * 20000)),
    "csr": (TOO_BIG, f"tensor_csr({HUGE}, 'indptr')"),
    "covariance": (TOO_BIG, "tcovariance(?)", encode(np.ones(20000))),
    "npy length": ("cut short", "tensor(?)", NPY),
    "raw length": ("not match", "tensor_from_raw(x'00', 'uint8', '[900000000]')"),
    "rank of JSON": ("at most 8", "tensor(?)", "[" * 9 + "1" + "]" * 9),
    "nesting of JSON": ("at most 8", "tensor(?)", "[" * 200000),
    "nesting of axes": ("malformed JSON", "tensor_label('[1]', ?)", '[{"a":' * 50000),
    "nesting of a list": ("a flat list", "tensor_sum('[1]', ?)", "[" * 200000),
    "rank of a shape": ("at most 8", "tensor_reshape('[1]', ?)", str([1] * 9)),
    "rank of a stack": ("rank, 8", "tstack(?)", encode(np.ones((1,) * 8))),
    "rank of a source": ("at most 8", "* FROM treduce('VALUES (1,2,3,4,5,6,7,8,9,0)')"),
    "quantiles": ("at most 10000000", "tquantiles(1, 10000001)"),
    "buckets": ("at most 10000000", "tfit('x buckets(n=10000001)', 1)"),
    "hash width": ("at most 2147483647", "tfit('x hash(n=2147483648)', 1)"),
    "oov_buckets": ("at most 2147483647", "tfit('x vocab(oov_buckets=2147483648)', 1)"),
    "fit width": ("at most 2147483647", "tfit('x hash(n=2147483647), y number', 1, 2)"),
    "feature names": (TOO_BIG, "tensor_feature_names(tfit('x hash(n=2147483647)', 1))"),
    "fit columns": ("than 1000", "tfit(?, 1)", ",".join(f"c{i} number" for i in range(1001))),
    "markers": ("more than 100 times", "tfit(?, 1)", f"x number({','.join(['missing=a'] * 101)})"),
    "n-gram range": ("at most 1024", "tensor_ngrams(?, 1, 1025)", WORDS),
    "n-gram bytes": (TOO_BIG, "tensor_ngrams(?, 1, 1024)", WORDS),
    "separator": ("1 to 1024 bytes", "tensor_split('a', ?)", "b" * 1025),
    "tokenizer words": ("more than 32 words", "tensor_tokens('a', ?)", "porter " * 33),
    "tokenizer bytes": ("4096 bytes", "tensor_tokens('a', ?)",
                        "unicode61 tokenchars " + "é" * 3000),
}


@pytest.fixture
def db(witnessed):
    return witnessed()


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_takes_little_memory(case, db):
    words, expression, *parameters = REFUSALS[case]
    db.one("SELECT peak_memory()")
    message = db.error(f"SELECT {expression}", *parameters)
    assert db.one("SELECT peak_memory()") < 3_000_000
    assert re.match(r"t\w+: ", message) and words in message


def test_the_peak_is_measured(db):
    db.one("SELECT peak_memory()")
    db.one("SELECT length(tensor_dense(tsparse('[1000000]', 0, 1)))")
    assert db.one("SELECT peak_memory()") > 8_000_000


def test_a_batch_wider_than_a_value(db):
    db.executescript("""CREATE TABLE s AS SELECT NULL AS x;
        CREATE VIRTUAL TABLE t USING tbatch(s, size=1000000000000, dense_float='x(260000000)');
        SELECT peak_memory()""")
    assert TOO_BIG in db.error("SELECT * FROM t")
    assert db.one("SELECT peak_memory()") < 100_000


@pytest.mark.parametrize("expression", [
    f"tensor_sum(tensor_transpose(tensor_mul({HUGE}, 2)), 0)",
    f"tensor_concat(0, {HUGE}, tensor_slice({HUGE}, 0, 1))",
    f"tsum({HUGE}, 0)",
    f"tstack({HUGE})",
    "tensor_apply(tfit('x hash(n=2147483647)', 1), 'a')",
    "tuniques(1, 9000000000000000000)",
    "count(*) FROM treduce('VALUES (5, 1)', '[]', 0, 'sum', '[9000000000000000000]')",
    f"tensor_exp({EMPTY})",
])
def test_a_large_size_within_the_limits_costs_nothing(expression, db):
    db.one("SELECT peak_memory()")
    assert db.one(f"SELECT {expression}") is not None
    assert db.one("SELECT peak_memory()") < 500_000


def test_a_result_may_be_exactly_the_length_limit(db):
    query = "SELECT tensor_dense(tsparse('[1000]', 0, 1))"
    size = len(db.one(query))
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, size)
    assert len(db.one(query)) == size
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, size - 1)
    assert f"the length limit is {size - 1}" in db.error(query)


@pytest.fixture
def many(db):
    """With a view of a million distinct integers."""
    db.fill("few(i)", [(i,) for i in range(1000)])
    db.execute("CREATE VIEW many AS SELECT a.i * 1000 + b.i AS i FROM few a, few b")
    db.one("SELECT peak_memory()")
    return db


def test_a_stack_stops_at_the_length_limit(many):
    many.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
    assert TOO_BIG in many.error("SELECT tstack(i) FROM many")
    assert many.one("SELECT peak_memory()") < 1_000_000


@pytest.mark.parametrize("query", [
    "tstack(i) FROM many",
    "tquantiles(i, 2) FROM many",
    "tsparse('[9000000000]', i, 1) FROM many",
    "tuniques(i) FROM many",
    "tfit('x vocab', i) FROM many",
    "tfit('x buckets', i) FROM many",
    "tsum(tensor_sparse(json_array(json_array(i)), '[1]', '[9000000000]'), 0) FROM many",
    "count(*) FROM tvocab('many')",
    "count(*) FROM tdedup('many')",
    "count(*) FROM treduce('SELECT i, 1 FROM many', '[]')",
])
def test_with_nowhere_to_spill_the_memory_limit_stops_it(query, many):
    many.executescript("PRAGMA temp_store = MEMORY; SELECT tensor_memory_limit(1000000)")
    assert "tensor_memory_limit" in many.error(f"SELECT {query}")
    assert many.one("SELECT peak_memory()") < 2_000_000


@pytest.mark.parametrize("declared", ["", "TEXT"])
def test_a_join_on_large_reals_gives_what_a_scan_does(declared, db):
    db.fill(f"s(x {declared})", [(x,) for x in [1e15 + 2, 2.0**62, 2**62, 1e300, 1.5]])
    db.fill("probes(x)", [(x,) for x in [1e15 + 2, 1e15, 2.0**62, 1e300, 1e299] * 2])
    db.executescript(f"""CREATE VIRTUAL TABLE t USING tdedup(s);
        CREATE TABLE copy(x {declared}); INSERT INTO copy SELECT * FROM t""")
    join = "SELECT p.rowid, r.x FROM probes AS p CROSS JOIN {} AS r ON r.x = p.x + 0"
    assert db.rows(join.format("t")) == db.rows(join.format("copy")) != []


def test_a_progress_handler_stops_rows_but_not_one_call(db):
    ones = encode(np.ones(3_000_000, bool))
    db.fill("t(x)", [(i,) for i in range(1000)])
    db.set_progress_handler(lambda: True, 100)
    assert db.error("SELECT tsum(x) FROM t") == "interrupted"
    assert db.call("tensor_sum", ones) == 3_000_000
