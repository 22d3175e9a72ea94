"""How sketches are made, mixed with rows and refused. Their accuracy is tested apart."""

import json
import math
import random
import struct

import pytest

import sketches
from sketches import KINDS, of_rows, seal, sketch, top_value, varint
from support import connect, encode

READERS = {"moments": "tmean({})", "distinct": "tdistinct({})", "quantiles": "tquantile({}, 0.5)",
           "top": "tcounts({}, 2)"}


@pytest.mark.parametrize("kind", KINDS)
def test_rows_and_sketches_mix_in_any_order(db, kind):
    chance = random.Random(kind)
    values = [chance.randrange(-20, 60) for _ in range(300)]
    db.fill("raw(x)", zip(values))
    query = f"SELECT {READERS[kind].format('x')}, tsketch('{kind}', x) FROM "
    rows = [of_rows(db, kind, values[:100]), of_rows(db, kind, values[100:200]), None,
            encode(values[200:250]), *values[250:]]
    for _ in range(5):
        db.fill("mixed(x)", zip(chance.sample(rows, len(rows))))
        assert db.rows(query + "mixed") == db.rows(query + "raw")


def test_raw_rows_before_a_sketch_are_not_cut_to_top_k(db):
    db.fill("t(x)", zip([*"aaabbc", *range(5000), of_rows(db, "top", [*"ccc"])]))
    db.one("SELECT tensor_memory_limit(100000)")
    assert db.rows("SELECT tcounts(x, 1), tuniques(x, 9, 3) FROM t") == [('[["c",4]]', '["c","a"]')]


def test_spilled_rows_join_a_later_sketch(db):
    first = of_rows(db, "distinct", range(100))
    whole = db.call("tdistinct", of_rows(db, "distinct", range(20000)))
    db.fill("t(x)", zip([*range(50, 20000), first]))
    db.one("SELECT tensor_memory_limit(100000)")
    assert db.one("SELECT tdistinct(x) FROM t") == whole


def test_values_are_read_as_their_aggregate_reads_them(db):
    written = [" 2 ", "", "nan", "true", "[3, null]", encode([4.5, math.nan]), None]
    for kind in ("moments", "quantiles"):
        assert of_rows(db, kind, written) == of_rows(db, kind, [2, 1, 3.0, 4.5])
        assert "'many'" in db.error("SELECT tsketch(?, 'many')", kind)
        assert "text" in db.error("SELECT tsketch(?, ?)", kind, encode(["1"]))
    literal = [1, 1.0, "1", "", "[1]", encode(["1", "b"]), encode([1, math.nan]), None]
    assert db.call("tdistinct", of_rows(db, "distinct", literal)) == 5
    assert db.call("tcounts", of_rows(db, "top", literal)) == (
        '[[1,3],["1",2],["b",1],["[1]",1],["",1]]')
    for kind in ("distinct", "top"):
        assert "use tvocab or hex" in db.error("SELECT tsketch(?, x'0102')", kind)


def test_text_is_utf8_in_any_database():
    db = connect()
    db.execute("PRAGMA encoding = 'UTF-16be'")
    assert of_rows(db, "distinct", ["é", "z"]) == sketches.distinct(["é", "z"])
    assert of_rows(db, "top", ["é", "z"]) == sketches.top(["é", "z"])


@pytest.mark.parametrize("kind", KINDS)
def test_no_value_gives_null(db, kind):
    some = db.call("tensor_sketch", kind, 1)
    assert db.rows("SELECT tsketch(?1, NULL), tensor_sketch(?1, NULL), tensor_sketch(NULL, NULL), "
                   "tensor_sketch_json(NULL), (SELECT tsketch(?1, 1) WHERE 0), "
                   "tensor_sketch(?1, ?2)", kind, encode([math.nan])) == [(None,) * 6]
    assert db.rows("SELECT tensor_sketch(?2, NULL), tensor_sketch(NULL, ?2), tensor_sketch(?1, ?2)",
                   kind, some) == [(some,) * 3]


@pytest.mark.parametrize("kind, values, described", [
    ("moments", [1, 2], {"kind": "moments", "exact": True}),
    (" Distinct ( ERROR = 2e-2 ) ", [1, 1], {"kind": "distinct", "error": 0.02, "exact": True}),
    ("quantiles()", [-99, 5, 99], {"kind": "quantiles", "error": 0.01, "exact": True}),
    ("quantiles", [0, 100, 101, 200], {"kind": "quantiles", "error": 0.01, "exact": False}),
    ("quantiles", [1.0, 2.0, 3.0], {"kind": "quantiles", "error": 0.01, "exact": False}),
    ("top(size=2)", [1, 2, 3], {"kind": "top", "size": 2, "exact": False}),
])
def test_json(db, kind, values, described):
    found = db.one("SELECT json_array(tensor_sketch_json(?))", of_rows(db, kind, values))
    assert json.loads(found) == [{**described, "count": len(values)}]


def test_weights_multiply_the_rows_of_a_sketch(db):
    pages = of_rows(db, "top", [*"aab"], [1, 2, 10])
    db.fill("t(x, w)", [(pages, 2), ("a", "3"), ("c", None), (pages, 1), (None, 5)])
    assert db.one("SELECT tcounts(x, NULL, w) FROM t") == '[["b",30],["a",12]]'
    assert db.call("tcounts", db.one("SELECT tsketch('top', x, w) FROM t")) == '[["b",30],["a",12]]'
    assert db.call("tcounts", db.one("SELECT tsketch('top', x, w / 4.0) FROM t")) == (
        '[["b",7.5],["a",3.0]]')
    halves = of_rows(db, "top", ["b"], [0.5])
    assert db.call("tcounts", db.call("tensor_sketch", pages, halves)) == '[["b",10.5],["a",3.0]]'


def test_a_count_of_minus_zero_is_stored_as_zero(db):
    given, stored = (sketch("top", 1, 5, b"\3\1\2" + struct.pack("<2d", count, 0.5))
                     for count in (-0.0, 0.0))
    assert db.call("tensor_sketch", given, None) == db.call("tensor_sketch", stored, None)


def test_the_largest_weights_are_exact(db):
    merged = of_rows(db, "top(size=2)", [*"abcab"], [2**63 - 2, 2**62, 1, 1, 1])
    assert json.loads(db.call("tcounts", db.call("tensor_sketch", merged, "d"), 2)) == [
        ["a", 2**63 - 1], ["b", 2**62 + 1]]


@pytest.mark.parametrize("call, message", [
    ("tsketch('median', 1)", "kind must be moments, distinct, quantiles or top, not 'median'"),
    ("tsketch(NULL, 1)", "expected a kind of sketch such as 'distinct', not NULL"),
    ("tsketch('', 1)", "expected a kind of sketch"),
    ("tsketch(top, 'top')", "the kind comes first"),
    ("tsketch('top(size=0)', 1)", "top: size must be at least 1, not '0'"),
    ("tsketch('top(k=5)', 1)", "unknown option 'k'; the options are size"),
    ("tsketch('top(size=5', 1)", "expected ')'"),
    ("tsketch('top size=5', 1)", "expected nothing more in the kind, not 'size=5'"),
    ("tsketch('distinct(error=1)', 1)", "error must be a number from 0.001 to 0.5, not '1'"),
    ("tsketch('moments(error=0.1)', 1)", "moments: it has no options"),
    ("tsketch(column1, 1) FROM (VALUES ('top'), ('moments'))", "kind must not change"),
    ("tsketch('quantiles', 1, NULL)", "a sketch of quantiles takes no weight"),
    ("tsketch('top', NULL, -1)", "weight must be finite and not negative, not -1"),
    ("tsketch('top', 1, 'heavy')", "weight: expected a number"),
    ("tsketch('top', 1, 1 << 62) FROM (VALUES (1), (2))", "overflow"),
    ("tsketch('top', 1, 1e308) FROM (VALUES (1), (2))", "overflow"),
    ("tcounts(tensor_sketch(top, top), 1, 1 << 62)", "overflow"),
    ("tcounts(tensor_sketch(top, top), 1, 1e308)", "overflow"),
    ("tcounts(top, 1, NULL)", "the weight beside a sketch is missing"),
    ("tmean(moments, 1, NULL)", "the weight beside a sketch is missing"),
    ("tcounts(top, 1, -1)", "not negative"),
    ("tensor_sketch(NULL, 5)", "a sketch of 5 needs a kind"),
    ("tensor_sketch(tensor('[1]'), 5)", "not a tensor"),
    ("tensor_sketch('top(size=2)', top)", "top(size=2) does not merge with one of top(size=1000)"),
    ("tensor_sketch(moments, top)", "moments does not merge with one of top(size=1000)"),
    ("tensor_sketch_json('top')", "expected a sketch, not 'top'"),
    ("tsum(moments, 0)", "reduce_instance_dims must be 1"),
    ("tuniques(tensor_sketch('top(size=1)', tensor('[1,2]')))", "at most 1, not NULL"),
    ("tcounts(tensor_sketch('top(size=1)', tensor('[1,2]')), 2)", "at most 1, not 2"),
    ("tdistinct(top) OVER ()", "may not be used as a window function"),
])
def test_errors(db, call, message):
    db.execute("CREATE TABLE s AS SELECT tensor_sketch('top', 1) AS top, "
               "tensor_sketch('moments', 1) AS moments")
    assert message in db.error(f"SELECT {call}" + ("" if "FROM" in call else " FROM s"))


@pytest.mark.parametrize("reader", KINDS)
def test_a_reader_refuses_other_kinds_and_options(db, reader):
    query = f"SELECT {READERS[reader].format('column1')} FROM (VALUES (?), (?))"
    own = db.call("tensor_sketch", reader, 1)
    for kind in set(KINDS) - {reader}:
        for first in (1, own):
            message = db.error(query, first, db.call("tensor_sketch", kind, 1))
            assert f"of {reader}" in message and f"of {kind}" in message
    if reader != "moments":
        other = "top(size=5)" if reader == "top" else f"{reader}(error=0.05)"
        assert f"does not merge with one of {other}" in db.error(
            query, own, db.call("tensor_sketch", other, 1))


@pytest.mark.parametrize("query", [
    "SELECT * FROM tvocab('SELECT s FROM t')", "SELECT * FROM tvocab('SELECT k, s FROM t')",
    "SELECT * FROM tvocab('SELECT 1 UNION ALL SELECT s FROM t')", "SELECT * FROM treduce('t', 0)",
    "SELECT thistogram(s, '[1]') FROM t", "SELECT tcovariance(s) FROM t", "SELECT tstack(s) FROM t",
    "SELECT tsparse('[2]', k, s) FROM t", "SELECT tensor(s) FROM t", "SELECT tensor_sum(s) FROM t",
    "SELECT tensor_from_raw(s, 'int8') FROM t", "SELECT tcounts(k, 1, s) FROM t",
    "SELECT tfit('s onehot', s) FROM t", "SELECT tfit('s zscore(raw=uint8)', s) FROM t",
    "SELECT tfit('s label, k number', s, k) FROM t", "SELECT * FROM tfit('t', 's label, k number')",
    "SELECT * FROM ttrain('t', 's label, k number')",
])
def test_nothing_else_takes_a_sketch_for_data(db, query):
    db.execute("CREATE TABLE t AS SELECT 1 AS k, tensor_sketch('top', 'a') AS s")
    assert "not a sketch" in db.error(query)


@pytest.mark.parametrize("kind", KINDS)
def test_any_damage_is_an_error(db, kind):
    whole = of_rows(db, kind, [1, 2.5, 2.5, -7])
    changed = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1:] for i in range(5, len(whole))]
    cut = [whole[:size] for size in range(4, len(whole))]
    resealed = [seal(whole[:size]) for size in range(5, len(whole) - 8) if kind != "distinct"]
    for damaged in [*changed, *cut, *resealed, whole + b"\0", seal(whole[:-8] + b"\1")]:
        for call in (READERS[kind].format("?"), "tensor_sketch(?, NULL)", "tensor_sketch_json(?)"):
            assert "damaged sketch: " in db.error(f"SELECT {call}", damaged)
    describe = "SELECT tensor_sketch_json(?)"
    assert "has version 2" in db.error(describe, whole[:4] + b"\2" + whole[5:])
    assert "kind 9" in db.error(describe, seal(whole[:5] + b"\x09" + whole[6:]))


EXTREMES = struct.pack("<B2q", 0, 1, 2)
FORGED = [
    ("moments", 1, 1, sketches.moments([1])[22:-8]),
    ("moments", 0, 2, sketches.moments([1])[22:-8]),
    ("moments", 0, 1, sketches.moments([1])[22:86] + sketches.moments([2.0**-70])[86:-8]),
    ("distinct", 1e-9, 2000, b"\1\1"), ("distinct", math.nan, 1, bytes(9)),
    ("distinct", 0.001, 2**61, b"\1\1"), ("distinct", 0.01, 0, bytes(9)),
    ("distinct", 0.01, 2**62, bytes(9)), ("distinct", 0.01, 1, b""), ("distinct", 0.01, 1, b"\0"),
    ("distinct", 0.01, 2, bytes(17)), ("distinct", 0.01, 1, b"\0" + b"\xff" * 8),
    ("distinct", 0.01, 2000, struct.pack("<B1001Q", 0, *range(0, 2002, 2))),
    ("distinct", 0.5, 2000, b"\1" + bytes(64)), ("distinct", 0.5, 2000, b"\1" + b"A" * 64),
    ("distinct", 0.5, 5, b"\1" * 65),
    ("quantiles", 0.01, 2**61, EXTREMES + b"\1"), ("quantiles", 0.01, 1, EXTREMES + b"\2"),
    ("quantiles", 0.01, 1, EXTREMES + b"\0" + varint(2**40) + b"\1"),
    ("quantiles", 0.01, 2, EXTREMES + b"\0" + varint(2 * 104901) + b"\1\1"),
    ("quantiles", 0.01, 1, struct.pack("<B2q", 0, 2, 1) + b"\1"),
    ("quantiles", 0.01, 1, struct.pack("<B2d", 1, math.nan, 1) + b"\1"),
    ("top", 2**40, 1, b"\0\1\2\1"), ("top", 10**6, 2**61, b"\0" + varint(10**6) + b"\2\1"),
    ("top", 1, 2, b"\0\2\2\1\3a\1"), ("top", 9, 2, b"\0\2\3a\1\3a\1"), ("top", 9, 1, b"\4\1\2\1"),
    ("top", 9, 1, b"\0\1" + varint(2**40) + b"\1"), ("top", 9, 1, b"\0\1\2" + varint(2**63)),
    ("top", 9, 1, b"\0\1" + top_value(math.nan) + b"\1"),
    ("top", 9, 1, b"\0\1" + top_value(1.0) + b"\1"),
    ("top", 9, 1, b"\1\1\2" + struct.pack("<d", -1)),
]


@pytest.mark.parametrize("forged", FORGED, ids=range(len(FORGED)))
def test_a_forged_sketch_is_refused_without_taking_memory(db, forged):
    db.one("SELECT tensor_memory_limit(100000)")
    for call in (READERS[forged[0]].format("?"), "tensor_sketch(?, 1)"):
        assert "damaged sketch: " in db.error(f"SELECT {call}", sketch(*forged))


def test_the_largest_count_is_answered_and_never_passed(db):
    count = 2**62 - 1
    cells = b"\0" + varint(104902 + 50 * 1074) + varint(count // 3) + b"\0\x31" + varint(
        count - count // 3)
    full = sketch("quantiles", 0.01, count, EXTREMES + cells)
    db.one("SELECT tensor_memory_limit(100000)")
    assert db.rows("SELECT tquantile(?1, '[0.3,0.4,1]'), tquantiles(?1, 4)", full) == [
        ("[1,2,2]", "[1,2,2]")]
    for more in (full, 1):
        assert f"at most {count} values" in db.error("SELECT tensor_sketch(?, ?)", full, more)
    half = db.call("tensor_sketch", "moments", 1)
    for _ in range(61):
        half = db.call("tensor_sketch", half, half)
    assert db.call("tsum", half) == 2**61
    assert "more than" in db.error("SELECT tsize(?) FROM (VALUES (1), (2))", half)


@pytest.mark.parametrize("kind", ["moments", "distinct", "quantiles", "top(size=100)"])
def test_memory_does_not_grow_with_the_rows(db, kind):
    db.one("SELECT tensor_memory_limit(200000)")
    described = db.one("WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n "
                       "LIMIT 60000) SELECT tensor_sketch_json(tsketch(?, i)) FROM n", kind)
    assert json.loads(described)["count"] == 60000
