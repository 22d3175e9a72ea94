import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keys import INTEGERS, KEYS, REALS, TEXTS, numbers, reported, typed

from support import encode

RANKED = """SELECT x, count(*) FROM t WHERE x NOTNULL GROUP BY x HAVING count(*) >= coalesce(?2, 0)
            ORDER BY 2 DESC, 1 DESC LIMIT coalesce(?1, -1)"""
OPTION = st.none() | st.integers(0, 6)


@given(st.lists(st.none() | KEYS, max_size=150), OPTION, OPTION)
def test_tvocab_is_group_by(db, values, top_k, threshold):
    db.fill("t(x)", [(value,) for value in values])
    ranked = db.rows(RANKED, top_k, threshold)
    expected = [(at, reported(value), count) for at, (value, count) in enumerate(ranked)]
    assert typed(db.rows("SELECT * FROM tvocab('t', ?, ?)", top_k, threshold)) == typed(expected)


@given(st.lists(st.none() | INTEGERS | REALS | TEXTS, max_size=150), OPTION, OPTION)
def test_tuniques_is_group_by(db, values, top_k, threshold):
    db.fill("t(x)", [(value,) for value in values])
    expected = [reported(value) for value, _ in db.rows(RANKED, top_k, threshold)]
    result = json.loads(db.one("SELECT tuniques(x, ?, ?) FROM t", top_k, threshold))
    assert typed([result]) == typed([expected])
    assert db.one("SELECT tdistinct(x) FROM t") == db.one("SELECT count(DISTINCT x) FROM t")


@given(st.lists(st.tuples(st.sampled_from([None, 1, 1.0, 2.5, "a", ""]),
                          st.sampled_from([None, -1, 0, 3, "2", 0.25])), max_size=12), OPTION)
def test_weighted_aggregates_are_group_by(db, rows, top_k):
    db.fill("t(x, w)", rows)
    ranked = db.rows("""SELECT x, total(w) FROM t WHERE x NOTNULL AND w NOTNULL GROUP BY x
                        ORDER BY 2 DESC, 1 DESC LIMIT coalesce(?, -1)""", top_k)
    counts, values = db.rows("SELECT tcounts(x, ?1, w), tuniques(x, ?1, 3, w) FROM t", top_k)[0]
    assert json.loads(counts) == [list(pair) for pair in ranked]
    assert json.loads(values) == [value for value, count in ranked if count >= 3]


def test_tdistinct_past_the_memory_limit(db):
    db.one("SELECT tensor_memory_limit(100000)")
    assert db.one(f"SELECT tdistinct('key ' || (i % 15001)) FROM ({numbers(40000)})") == 15001


@pytest.mark.parametrize("top_k", [1, 100, 3000, None])
@pytest.mark.parametrize(
    "key", ["i * i % 20011 % (i % 5000 + 1)", "i", "-i", "'long prefix, ' || i"])
def test_cutting_many_candidates_to_top_k(db, key, top_k):
    db.execute(f"CREATE TABLE t AS SELECT {key} AS x FROM ({numbers(20000)})")
    expected = db.rows(RANKED, top_k, None)
    assert db.rows("SELECT value, count FROM tvocab('t', ?)", top_k) == expected


def test_each_group_has_its_own_vocabulary(db):
    rows = db.rows(f"SELECT i % 50, tuniques(i % 7, 1) FROM ({numbers(400)}) GROUP BY 1")
    assert rows == [(group, f"[{(group or 50) % 7}]") for group in range(50)]


def test_a_tensor_counts_its_stored_elements(db):
    sparse = encode(np.array([0, 7, 7, 9]), stored=np.array([False, True, True, False]))
    db.fill("t(x)", [(encode([[2.0, np.nan], [7.0, 0.5]]),), (sparse,), (encode(["a", ""]),), (2,)])
    assert db.one("SELECT tuniques(x) FROM t") == '[7,2,"a","",0.5]'
    assert db.rows("SELECT tdistinct(x), tcounts(x, 2, rowid) FROM t") == [(5, "[[7,5],[2,5]]")]


def test_text_is_literal_and_the_result_is_json(db):
    assert db.one("SELECT json_array(tuniques('[1]'))") == '[["[1]"]]'
    assert db.one("SELECT tuniques(1) WHERE 0") == "[]"


def test_weights_replace_the_count(db):
    db.fill("t(x, w)", [("a", 2), ("b", " 5"), ("a", ""), ("c", None), (None, 9), ("a", 2)])
    assert typed(db.rows("SELECT * FROM tvocab('t')")) == typed([(0, "b", 5), (1, "a", 4)])
    db.execute("INSERT INTO t VALUES ('d', 0.5)")
    assert typed(db.rows("SELECT count FROM tvocab('t')")) == typed([(5.0,), (4.0,), (0.5,)])
    assert db.rows("SELECT value FROM tvocab('t', NULL, 5)") == [("b",)]


def test_created_form_picks_columns_by_name(db):
    db.fill("t(n INTEGER, other, word TEXT)", [(1, 0, "a"), (5, 0, "b"), (1, 0, "a")])
    db.execute("CREATE VIRTUAL TABLE plain USING tvocab(t, value=WORD, top_k=1)")
    db.execute("CREATE VIRTUAL TABLE weighted USING tvocab(t, value=word, weight=n)")
    assert db.rows("SELECT * FROM plain") == [(0, "a", 2)]
    assert db.rows("SELECT * FROM weighted") == [(0, "b", 5), (1, "a", 2)]
    assert db.one("SELECT type FROM pragma_table_info('plain') WHERE name = 'value'") == "TEXT"


@pytest.mark.parametrize(
    "sql, message",
    [
        ("SELECT tuniques(1, -1)", "tuniques: top_k must be at least 0, not -1"),
        ("SELECT tuniques(1, 1, 'x')", "frequency_threshold must be an integer, not 'x'"),
        (f"SELECT tuniques(1, i) FROM ({numbers(2)})", "top_k must not change"),
        ("SELECT tuniques(x'00')", "tvocab"),
        ("SELECT * FROM tvocab('SELECT 1, ''x'' AS w')", "row 1, column 'w': expected a number"),
        ("SELECT * FROM tvocab('SELECT 1, 2, 3')", "1 or 2 columns (value, weight), not 3"),
        ("SELECT * FROM tvocab('VALUES (1, 9223372036854775807), (1, 1)')", "overflow"),
        ("SELECT * FROM tvocab('VALUES (1, 9e999), (1, -9e999)')", "both inf and -inf"),
        ("SELECT * FROM tvocab('SELECT 1', 1, 1, 1)", "too many arguments"),
        ("CREATE VIRTUAL TABLE temp.v USING tvocab('SELECT 1 a', weight=a)", "needs the option"),
    ],
)
def test_errors(db, sql, message):
    assert message in db.error(sql)


def test_one_option_written_two_ways_has_not_changed(db):
    assert db.one("SELECT tuniques(5, column1) FROM (VALUES (3), (3.0), ('3'))") == "[5]"


@pytest.mark.parametrize("top_k", [None, 0, 3, 5000])
def test_counts_are_those_of_group_by(db, top_k):
    values = [None, -1, 0, 2.5, "", "a", "ab", "abc", "a" * 14, "a" * 15, 'q"', *range(3000)]
    db.fill("t(x)", [(values[i * i % len(values)],) for i in range(9000)] + [(x,) for x in values])
    wanted = db.rows("SELECT x, count(*) FROM t WHERE x NOT NULL GROUP BY x "
                     "ORDER BY 2 DESC, x DESC LIMIT ifnull(?, -1)", top_k)
    assert json.loads(db.one("SELECT tcounts(x, ?) FROM t", top_k)) == list(map(list, wanted))
    assert db.one("SELECT tcounts(x) FROM t WHERE 0") == "[]"
