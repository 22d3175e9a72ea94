"""Fits by name, records, fitting again, and parts."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import encode, to_array

SPEC = """y label(missing=?), id ignore, a zscore(fill=median, log=1), b buckets(n=5, fill=mean),
          c onehot(top_k=3, fold=1), d tfidf(min_df=0.1, ngrams=1-2, top_k=9), e date(fill=median),
          f robust(fill=0), g hash(n=4), h scale01, i robust(log=1)"""
COLUMNS = "y, id, a, b, c, d, e, f, g, h, i"


@pytest.fixture
def t(db):
    rng = np.random.default_rng(0)

    def maybe(value):
        return None if rng.random() < 0.2 else value

    db.fill(f"t({COLUMNS})", [(
        maybe("?" if i % 9 == 0 else i % 2), i, maybe(rng.normal() * 10.0**rng.integers(9)),
        maybe(int(rng.integers(9))), maybe(str(rng.choice(list("aAbBcdé")))),
        " ".join(rng.choice(list("pqrst"), rng.integers(5))), maybe(int(rng.integers(2e9))),
        maybe(encode(rng.normal(size=2))), maybe(i % 7), [0.0, -0.0, 1][i % 3], i % 11,
    ) for i in range(200)])


@pytest.fixture
def fit(db, t):
    return db.one("SELECT fit FROM tfit('t', ?)", SPEC)


def names_of(db, fit):
    return json.loads(db.call("tensor_feature_names", fit))


def test_every_way_to_fit_gives_the_same_bytes(db, fit):
    record = ", ".join(f"'{name.upper()}', {name}" for name in reversed(COLUMNS.split(", ")))
    assert fit == db.one(f"SELECT tfit(?, {COLUMNS}) FROM t", SPEC)
    assert fit == db.one(f"SELECT tfit(?, tensor_record({record})) FROM t", SPEC)
    assert fit == db.one(
        "SELECT fit FROM tfit('SELECT * FROM t WHERE y IN (0, 1) ORDER BY a', ?)", SPEC)
    assert fit == db.one("SELECT fit FROM tfit('t', tensor_fit_spec(?))", fit)
    assert fit == db.one("SELECT fit FROM tfit('t', ?)", fit) == db.call("tensor_fit", fit)
    assert db.rows("SELECT * FROM tfit('SELECT * FROM t LIMIT 0', ?)", SPEC) == []


@pytest.mark.parametrize("group", ["0", "id", "id % 7", "a > 0, c"])
def test_parts_merge_to_the_same_bytes(db, fit, group):
    db.execute(f"""CREATE TABLE parts AS
                   SELECT tfit_part(?, {COLUMNS}) AS part FROM t GROUP BY 0 + {group}""", [SPEC])
    db.execute("INSERT INTO parts VALUES (NULL)")
    assert fit == db.one("""SELECT tensor_fit(tfit_merge(part))
                            FROM (SELECT tfit_merge(part) AS part FROM parts GROUP BY rowid % 3)""")
    assert db.one("SELECT tensor_fit(tfit_merge(part)) FROM parts WHERE part IS NULL") is None


def test_parts_of_long_vectors_merge_to_rounding(db):
    x = np.random.default_rng(1).normal(1e6, 1, (90, 12))
    x[::4, 3] = x[:31, 5] = np.nan
    db.fill("t(x)", [(encode(row),) for row in x])
    about = json.loads(db.one("""SELECT tensor_fit_json(tensor_fit(tfit_merge(part))) FROM (
        SELECT tfit_part('x zscore', x) AS part FROM t GROUP BY rowid / 30)"""))["columns"][0]
    assert_allclose([about["mean"], about["deviation"]], [np.nanmean(x, 0), np.nanstd(x, 0)], 1e-9)


def test_spilling_changes_no_byte(db):
    db.execute("""CREATE TABLE t AS
                  WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 9000)
                  SELECT i % 3 AS y, nullif(i * 7919 % 5003, i % 2) / 8.0 AS x,
                         'w' || (i * i % 7001) AS w,
                         printf('a%d b%d a%d c', i % 4001, i % 13, i % 4001) AS d FROM n""")
    spec = "x robust(fill=median), w onehot, d tfidf(ngrams=1-2, max_df=0.5)"
    sql = f"""SELECT (SELECT fit FROM tfit('t', 'y label, W target, X buckets(fill=mean), {spec}')),
                     (SELECT tensor_fit(tfit_part('{spec}', x, w, d)) FROM t)"""
    in_memory = db.rows(sql)
    db.call("tensor_memory_limit", 200_000)
    assert db.rows(sql) == in_memory
    db.execute("PRAGMA temp_store = MEMORY")
    assert "tensor_memory_limit" in db.error(sql)


def test_tapply_gives_what_tensor_apply_does(db, fit):
    expected = db.rows("""SELECT rowid, y, tensor_apply(?, a, b, c, d, e, f, g, h, i),
                                 nullif(y, '?') FROM t""", fit)
    assert db.rows("SELECT rowid, *, label FROM tapply('t', ?)", fit) == expected
    unlabeled = "SELECT i, h AS ' H', g, f, e, d, c, b, a FROM t"
    assert db.rows("SELECT features, label FROM tapply(?, ?, 1)", unlabeled, fit) == [
        (row[2], None) for row in expected]


def test_a_created_tapply_follows_its_fit(db):
    db.executescript("""CREATE TABLE t(x, features); INSERT INTO t VALUES (1, 'a'), (3, 'b');
                        CREATE TABLE kept(note, Fit);
                        CREATE VIRTUAL TABLE v USING tapply(t, fit=kept);""")
    assert "one row, but there is none" in db.error("SELECT * FROM v")
    db.execute("INSERT INTO kept SELECT '', tfit('x zscore', x) FROM t")
    query = "SELECT x, features_, tensor_json(features) FROM v"
    assert db.rows(query) == [(1, "a", "[-1.0]"), (3, "b", "[1.0]")]
    db.execute("UPDATE kept SET fit = (SELECT fit FROM tfit('t', 'features vocab'))")
    assert db.rows(query) == [(1, "a", "[1.0]"), (3, "b", "[0.0]")]
    db.execute("INSERT INTO kept SELECT * FROM kept")
    assert "one row, but there are more" in db.error(query)


def test_a_thousand_columns(db):
    names = [f"c{i}" for i in range(1000)]
    db.execute(f"CREATE TABLE t AS SELECT {', '.join(f'{i} AS c{i}' for i in range(1000))}")
    fit = db.one("SELECT fit FROM tfit('t', ?)",
                 ", ".join(f"{name} number" for name in names[::-1]))
    features = db.one("SELECT features FROM tapply('t', ?)", fit)
    assert to_array(features).tolist() == list(range(1000))[::-1]
    record = db.call("tensor_record", json.dumps({name.upper(): i for i, name in enumerate(names)}))
    assert db.call("tensor_apply", fit, record) == features


def test_fitting_again_keeps_ids(db):
    spec = "w onehot(top_k=4, frequency_threshold=2), d tfidf, gone ignore"
    db.fill("t(w, d, gone)", [(word, word, 0) for word in "aaabbz"])
    old = db.one("SELECT fit FROM tfit('t', ?)", spec)
    db.fill("t(d, w)", [(word, word) for word in "bccddddeeef"])
    new = db.one("SELECT fit FROM tfit('t', ?)", old)
    assert names_of(db, new) == [*map("w={}".format, "abde"), *map("d={}".format, "abzdecf")]
    words, terms, _ = json.loads(db.call("tensor_fit_json", new))["columns"]
    assert words["counts"] == [0, 1, 4, 3]
    assert_allclose(terms["idf"], 1 + np.log(12 / (1 + np.array([0, 1, 0, 4, 3, 2, 1]))))


def test_a_record_of_json(db):
    db.fill("t(v, flag, tags, n)", [("[1,2]", "true", encode(["a", "é"]), 1)])
    fit = db.one("SELECT fit FROM tfit('t', 'v number, flag vocab, tags onehot, n number')")
    record = db.call("tensor_record",
                     '{"tags": ["\\u00e9", "]"], "v": [3, null], "flag": true, "n": null}')
    assert db.call("tensor_apply", fit, record) == db.call(
        "tensor_apply", fit, "[3,null]", "true", encode(["é"]), None)
    assert db.call("tensor_apply_column", fit, "flag", record) == 0


@pytest.mark.parametrize("sql, words", [
    ("tensor_record('a', 1, 'a', 2)", "'a' is given twice"),
    ("tensor_record(tensor_record('a', 1), tensor_record('a', 2))", "'a' is given twice"),
    ("tensor_record(tensor_record('a', 1), 'b', 2)", "argument 2 must be a record"),
    ("tensor_record('{\"a\": 1, \"a\": 2}')", "'a' is given twice"),
    ("tensor_record('{\"a\": {}}')", "not an object"),
    ("tensor_record('{\"a\": [1, 2')", "tensor_record"),
    ("tensor_record('{\"a\": 1} x')", "tensor_record"),
    ("tensor_record('[1]')", "expected a JSON object"),
    ("tensor_record(1)", "expected a JSON object"),
    ("tensor_record('a', 1, 'b')", "a value after each name"),
    ("tensor_record(1, 2)", "must be a name"),
    ("tensor_apply(:fit, tensor_record('b', 1))", "'a'"),
    ("tensor_apply(:fit, tensor_record('A', 1, 'a ', 2))", "'a '"),
    ("tensor_apply(:fit, substr(tensor_record('a', 1), 1, 20))", "record is damaged"),
    ("tensor_apply(:fit, 1, 2)", "expected 1 value, one for each column of the fit but a label"),
    ("tensor_apply_column(:fit, 'y', 1)", "has no features"),
    ("tensor_apply(tfit_part('a number', 1), 1)", "not a part of a fit; tensor_fit gives its fit"),
    ("tensor_fit(tensor('[1]'))", "expected a part, a model or a fit, not a tensor"),
    ("tfit_merge(:fit)", "expected a part from tfit_part, not a fit"),
    ("tfit_merge(1)", "expected a part"),
    ("tfit_merge(column1) FROM (VALUES (:part), ((SELECT tfit_part('a scale01', 1))))", "one spec"),
    ("tfit_merge(column1) FROM (VALUES (:part), ((SELECT tfit_part('a zscore', '[1,2]'))))",
     "shape"),
    ("tfit_part('y label, a target', 1, 1)", "target does not merge"),
    ("tfit('y label, *', 1)", "tfit('source', 'spec')"),
    ("* FROM tfit('s', '*, a number')", "* must be the last"),
    ("* FROM tfit('s', 'z number')", "'z'"),
    ("* FROM tfit('s')", "expected a spec or a fit"),
    ("* FROM tfit('s', :part)", "not a part"),
    ("* FROM tfit('s', 'a number')", "row 2: column 'a': expected a number, not 'b'"),
    ("* FROM tapply('s', NULL)", "expected a fit from tfit, not NULL"),
    ("* FROM tapply('s', (SELECT tfit('a number', 1)))", "row 2: column 'a'"),
    ("* FROM tapply('SELECT 1 AS z', :fit)", "'a'"),
    ("* FROM tapply('SELECT a FROM s', :fit, 1)", "needs the label"),
    ("* FROM tapply('SELECT * FROM s LIMIT 1', :fit, 1)", "needs the 2 labeled rows"),
    ("* FROM tapply('SELECT s.* FROM s, s AS twice', :fit, 1)", "the source has more"),
])
def test_errors(db, sql, words):
    db.fill("s(y, a)", [(0, 1), (1, "b")])
    for name, value in [(":fit", "tfit('y label, a target', y, a) FROM s"),
                        (":part", "tfit_part('a zscore', 1)")]:
        sql = sql.replace(name, f"(SELECT {value})")
    assert words in db.error(f"SELECT {sql}")


@pytest.mark.parametrize("options, words", [
    ("s", "expected fit=NAME"), ("s, fit=absent", "absent"), ("s, fit=s", "'fit'"),
])
def test_errors_of_the_created_form(db, options, words):
    db.fill("s(a)", [])
    assert words in db.error(f"CREATE VIRTUAL TABLE v USING tapply({options})")
