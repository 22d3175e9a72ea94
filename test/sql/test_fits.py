"""tfit and applying its result, against NumPy, scikit-learn and plain SQL."""

import ctypes
import json
import sqlite3
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from support import ROOT, Decoded, connect, encode, to_array

NUMBERS = st.integers(-8000, 8000).map(lambda n: n / 8)
# Around the longest word that fits in a slot of the index, and with shared beginnings.
WORDS = st.builds(str.__add__, st.sampled_from(["", "0123456", "0123456789", "x" * 300]),
                  st.text("ab\0é", min_size=1, max_size=2))
LIMITS = st.fixed_dictionaries({}, optional={
    "top_k": st.integers(0, 6), "frequency_threshold": st.integers(0, 3),
    "oov_buckets": st.integers(0, 5),
})

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.restype = ctypes.c_uint64


def xxh3(word):
    return XXH3(word.encode(), ctypes.c_size_t(len(word.encode())))


def fit_of(db, spec, values):
    db.fill("t(x)", [(value,) for value in values])
    return db.one("SELECT tfit(?, x) FROM t", spec)


def alone(db, fit, value):
    return db.call("tensor_apply_column", fit, "x", value)


def described(db, fit):
    return json.loads(db.call("tensor_fit_json", fit))["columns"][0]


def spec_of(kind, options):
    return f"x {kind}({', '.join(f'{name}={value}' for name, value in options.items())})"


def ranked(words, top_k=None, frequency_threshold=0, oov_buckets=0):
    counts = Counter(words)
    order = sorted(counts, key=lambda word: (counts[word], word.encode()), reverse=True)
    return [word for word in order if counts[word] >= frequency_threshold][:top_k]


def id_of(word, vocabulary, buckets):
    if word in vocabulary:
        return vocabulary.index(word)
    return len(vocabulary) + xxh3(word) % buckets if buckets else -1


def listed(words):
    return encode(np.array(words, object))


@pytest.mark.parametrize("kind, scaler", [("zscore", StandardScaler), ("scale01", MinMaxScaler)])
@settings(max_examples=40)
@given(data=st.data(), width=st.integers(1, 4))
def test_scalers_are_scikit_learns(db, kind, scaler, data, width):
    def rows(elements):
        return st.lists(st.lists(elements, min_size=width, max_size=width), min_size=1, max_size=8)

    gappy = rows(NUMBERS | st.just(np.nan))
    train = np.array(data.draw(rows(NUMBERS)) + data.draw(gappy))
    test = np.array(data.draw(gappy))
    fit = fit_of(db, f"x {kind}", [None, *map(encode, train)])
    for row, expected in zip(test, scaler().fit(train).transform(test)):
        result = to_array(db.call("tensor_apply", fit, encode(row)))
        assert result.dtype == np.float32
        assert_allclose(result, expected, 1e-6, 1e-9)
        assert_array_equal(to_array(alone(db, fit, encode(row))).astype("f").ravel(), result)
    assert_array_equal(to_array(db.call("tensor_apply", fit, None)), [np.nan] * width)


@settings(max_examples=40)
@given(st.lists(st.integers(-3, 3) | NUMBERS, min_size=1, max_size=30), st.integers(1, 12))
def test_buckets(db, values, n):
    order = sorted(values)
    above_least = next((x for x in order if x > order[0]), order[0])
    boundaries = [max(order[i * len(order) // n], above_least) for i in range(1, n)]
    fit = fit_of(db, f"x buckets(n={n})", [*values, None])
    assert described(db, fit)["boundaries"] == boundaries
    for x in [*values, -np.inf, 0.01, np.inf]:
        result = alone(db, fit, x)
        assert type(result) is int and result == np.searchsorted(boundaries, x, "right")


@settings(max_examples=40)
@given(st.lists(WORDS, min_size=1, max_size=30), st.lists(WORDS, max_size=5), LIMITS)
def test_vocab(db, train, others, options):
    vocabulary = ranked(train, **options)
    fit = fit_of(db, spec_of("vocab", options), train)
    assert fit == fit_of(db, spec_of("vocab", options), [f" {word}\t" for word in sorted(train)])
    assert described(db, fit)["vocabulary"] == vocabulary
    assert described(db, fit)["counts"] == [train.count(word) for word in vocabulary]
    for word in train + others:
        expected = id_of(word, vocabulary, options.get("oov_buckets"))
        assert alone(db, fit, word) == alone(db, fit, encode(word.join("  "))) == expected
        assert db.call("tensor_apply", fit, word) == encode(np.float32([expected]))


@settings(max_examples=40)
@given(st.lists(st.lists(WORDS, max_size=6), min_size=1, max_size=6), st.lists(WORDS), LIMITS)
def test_onehot(db, train, row, options):
    vocabulary, buckets = ranked(sum(train, []), **options), options.get("oov_buckets", 0)
    fit = fit_of(db, spec_of("onehot", options), map(listed, train))
    row = row + train[0]
    expected = np.zeros(len(vocabulary) + buckets, np.float32)
    expected[[i for i in (id_of(word, vocabulary, buckets) for word in row) if i >= 0]] = 1
    assert db.call("tensor_apply", fit, listed(row)) == encode(expected, expected != 0)
    assert json.loads(db.call("tensor_feature_names", fit)) == (
        [f"x={word}" for word in vocabulary] + [f"x#{i}" for i in range(buckets)]
    )


@settings(max_examples=40)
@given(st.lists(WORDS, max_size=200), st.integers(2, 40))
def test_hash(db, row, n):
    fit = fit_of(db, f"x hash(n={n})", [None])
    expected = np.bincount([xxh3(word) % n for word in row], minlength=n).astype(np.float32)
    assert db.call("tensor_apply", fit, listed(row)) == encode(expected, expected != 0)
    assert alone(db, fit, listed(row)) == encode(expected, expected != 0)


DOCUMENTS = st.lists(st.sampled_from("aa bb Cc dd ee ff".split()), max_size=40).map(", ".join)


@settings(max_examples=40)
@given(st.lists(DOCUMENTS, max_size=8), st.integers(1, 7), st.sampled_from(["l2", "length"]))
def test_tfidf_is_scikit_learns(db, documents, top_k, norm):
    documents = ["aa", *documents]
    tokenize = TfidfVectorizer().build_analyzer()
    vocabulary = ranked(sum(map(tokenize, documents), []), top_k)
    vectorizer = TfidfVectorizer(vocabulary=vocabulary, norm="l2" if norm == "l2" else None)
    fit = fit_of(db, f"x tfidf(top_k={top_k}, norm={norm})", documents)
    for document, expected in zip(documents, vectorizer.fit_transform(documents).toarray()):
        if norm == "length":
            expected /= len(tokenize(document)) or 1
        result = db.call("tensor_apply", fit, document)
        assert_allclose(to_array(result), expected, 1e-6)
        assert result == db.call("tensor_apply", fit, listed(tokenize(document)))


def test_the_text_example_has_scikit_learns_class_sums(db):
    db.executescript((ROOT / "sql" / "text.sql").read_text().partition(".mode")[0])
    classes, bodies = map(np.array, zip(*db.rows("SELECT class, body FROM tickets")))
    vocabulary = described(db, db.one("SELECT fit FROM model"))["vocabulary"]
    assert vocabulary == ranked(sum(map(TfidfVectorizer().build_analyzer(), bodies), []), None, 2)
    vectors = TfidfVectorizer(vocabulary=vocabulary).fit_transform(bodies).toarray()
    sums = dict(db.rows("SELECT class, weights FROM classes"))
    for name in set(classes):
        assert_allclose(to_array(sums[name]), vectors[classes == name].sum(0), 1e-6)


def test_a_large_vocabulary_has_the_ids_of_plain_sql(db):
    numbers = np.random.default_rng(1).zipf(1.2, 50_000) % 10**14
    fit = fit_of(db, "x vocab", numbers.tolist())
    assert db.rows(
        """SELECT DISTINCT id = tensor_apply_column(?1, 'x', x), tensor_apply_column(?1, 'x', ~x)
           FROM (SELECT x, row_number() OVER (ORDER BY count(*) DESC, x || '' DESC) - 1 AS id
                 FROM t GROUP BY x)""", fit) == [(1, -1)]


def test_columns_lie_side_by_side(db):
    db.fill("t(a, b, c, d)", [("[1,2]", "p", 0, "q"), ("[3,2]", "r", 4, None), (None, "r", "", "")])
    fit = db.one("SELECT tfit('a zscore, b onehot, c number, d vocab', a, b, c, d) FROM t")
    assert db.call("tensor_feature_names", fit) == '["a#0","a#1","b=r","b=p","c","d"]'
    assert db.call("tensor_apply", fit, "[2,5]", "p", 0, None) == encode(
        np.float32([0, 3, 0, 1, 0, np.nan]), np.arange(6) != 2
    )
    assert Decoded(db.call("tensor_apply_column", fit, "b", None)).values.size == 0
    common = {"count": 2, "missing": 1}
    assert json.loads(db.call("tensor_fit_json", fit)) == {
        "version": 3, "rows": 3, "width": 6, "layout": "sparse", "columns": [
            {"name": "a", "kind": "zscore", "offset": 0, "width": 2, **common, "counts": [2, 2],
             "mean": [2, 2], "deviation": [1, 0]},
            {"name": "b", "kind": "onehot", "offset": 2, "width": 2, "count": 3, "missing": 0,
             "oov_buckets": 0, "size": 2, "vocabulary": ["r", "p"], "counts": [2, 1]},
            {"name": "c", "kind": "number", "offset": 4, "width": 1, **common},
            {"name": "d", "kind": "vocab", "offset": 5, "width": 1, "count": 1, "missing": 2,
             "oov_buckets": 0, "size": 1, "vocabulary": ["q"], "counts": [1]},
        ],
    }


@pytest.mark.parametrize("spec, train, value, expected", [
    ("x number", [None], " 0.1 ", 0.1),
    ("x number", [1], 3, 3.0),
    ("x number", [1], "NaN", None),
    ("x number(missing=-999)", [1], "-999.0", None),
    ("x number(missing=-9.9)", [1], encode(np.float32([-9.9])), None),
    ("x scale01(missing=-999)", [-999, 0, -999.0, "4"], 1, 0.25),
    ('x number(missing=" a ""b"" ", missing=?)', ["?"], 'a "b"', None),
    ("x zscore", [0.1] * 3, 0.1, 0.0),
    ("x zscore", [1e9 + 1, 1e9 + 3], 1e9, -2.0),
    ("x scale01", [2**30, 2**30 + 3], 2**30 + 1, 1 / 3),
    ("x scale01", [-1e308, 1e308], 0, 0.5),
    ("x scale01", [5], 7, 2.0),
    ("x buckets(n=2)", [2**62, 2**62 + 1], 2**62, 0),
    ("x buckets(n=3)", [7, 7], 7, 2),
    ("x buckets", [1], "[null]", None),
    ("x vocab", [3, 3.0, " 3", "3.0", "4", "4", "4"], "3.0", 0),
    ("x vocab", [-(2**63)], "-9223372036854775808", 0),
    ("x vocab", [0.1, -0.0, "nan"], encode(np.float32(0.1)), 1),
    ("x vocab", ["[1]"], "[1]", 0),
    ("x vocab(missing=0)", [0, 1], 0.0, None),
    ("x onehot(missing=?)", [listed(["a", "?", " "])], "a", 1.0),
    ("x onehot", ["a"], "b", 0.0),
    ("x onehot", [encode([[7, 1]], np.array([[True, False]]))], 7, 1.0),
    ("x tfidf(missing=none)", ["none", "none at all none"], "none", encode(
        np.zeros(3, np.float32), np.zeros(3, bool))),
    (' "x"\nVOCAB ( Top_K = "1.0" ) ', ["a", "b"], "a", -1),
])
def test_one_value(db, spec, train, value, expected):
    result = alone(db, fit_of(db, spec, train), value)
    assert (type(result), result) == (type(expected), expected)


@pytest.mark.parametrize("kind", ["vocab", "onehot", "hash", "tfidf"])
@pytest.mark.parametrize("marker", ["-999", "-999.0", "-9.99e2", "+5", "0.50", "-0.0", "0", "1e3"])
def test_a_marker_is_a_number_in_a_typed_table_and_in_its_text(db, kind, marker):
    typed = [-999, -999.0, 5, 5.0, 0.5, 0, 0.0, 1000, 1000.0, 999, -999.5]
    others = [x for x in typed if x != float(marker)]
    for spell in lambda x: x, lambda x: f" {x}", lambda x: encode(np.float32(x)):
        fit = fit_of(db, f"x {kind}(missing={marker})", map(spell, typed))
        assert described(db, fit)["count"] == len(others)
        nothing = db.call("tensor_apply", fit, None)
        assert [x for x in typed if db.call("tensor_apply", fit, spell(x)) != nothing] == others


@pytest.mark.parametrize("marker, missing, kept", [
    ("7", [7, "7", "7.0", "7.00"], ["007", "+7", "7e0"]),
    ("7.00", [7, "7", "7.0", "7.00"], ["07"]),
    ("00", ["00"], [0, "0", "0.0"]),
    ("-09", ["-09"], [-9, "-9"]),
    ("1e20", [1e20, "1e20", "1e+20"], [1e19]),
    ("9007199254740993", [2**53 + 1], [2**53, "9007199254740992.0"]),
    ("NaN", ["NaN"], ["nan", 0]),
])
def test_a_marker_leaves_codes_alone(db, marker, missing, kept):
    fit = fit_of(db, f"x vocab(missing={marker})", missing + kept)
    assert [x for x in missing + kept if alone(db, fit, x) is None] == missing


def test_nulls_and_groups(db):
    db.fill("t(k, x)", [("a", 0), ("b", 10), ("a", 2), ("b", 30)])
    assert db.one("SELECT tfit('x zscore', x) FROM t WHERE 0") is None
    assert db.rows("""SELECT tensor_apply(NULL, 1), tensor_apply_column(NULL, 'x', 1),
                             tensor_feature_names(NULL), tensor_fit_json(NULL)""") == [(None,) * 4]
    assert db.rows("SELECT tensor_apply_column(tfit('x zscore', x), 'x', 0) FROM t GROUP BY k") == [
        (-1.0,), (-2.0,)
    ]
    assert "spec" in db.error("SELECT tfit(k || ' zscore', x) FROM t")


def test_an_untrusted_schema_in_another_connection(db, tmp_path):
    fit = fit_of(db, "x tfidf", ["a b", "b"])
    writer = connect(tmp_path / "db")
    writer.executescript(f"""
        CREATE TABLE d(x, y AS (tensor_apply(x'{fit.hex()}', x)) STORED,
                       z AS (tensor_apply_column(x'{fit.hex()}', 'x', tensor_tokens(x))));
        CREATE VIEW v AS SELECT tensor_feature_names(f), tensor_fit_json(f) LIKE '%hash%'
          FROM (SELECT tfit('x hash(n=2)', tensor_ngrams(tensor_split(x), 1, 2)) AS f FROM d)""")
    reader = connect(tmp_path / "db")
    reader.executescript("PRAGMA trusted_schema=OFF; INSERT INTO d VALUES ('A')")
    assert reader.rows("SELECT y, z FROM d") == [(db.call("tensor_apply", fit, "a"),) * 2]
    assert reader.rows("SELECT * FROM v") == [('["x#0","x#1"]', 1)]


@pytest.mark.parametrize("spec, value, mentions", [
    (None, 1, ["spec", "NULL"]),
    ("", 1, ["name"]),
    ("x", 1, ["'x'", "kind"]),
    ("x number,", 1, ["name"]),
    ('"" number', 1, ["empty"]),
    ('"x number', 1, ["closing quote"]),
    ("x number\0", 1, ["zero byte"]),
    ("x number y number", 1, ["'x'", "'y number'"]),
    ("x number, x vocab", 1, ["'x'", "twice"]),
    ("x number, y number", 1, ["2 values", "not 1"]),
    ("x zscoer", 1, ["'x'", "'zscoer'"]),
    ("x zscore(n=3)", 1, ["'x'", "unknown option 'n'"]),
    ("x tfidf(oov_buckets=1)", 1, ["unknown option 'oov_buckets'"]),
    ("x vocab(5)", 1, ["option=value", "'5'"]),
    ("x vocab(top_k=1", 1, ["')'"]),
    ("x vocab(top_k=)", 1, ["top_k", "a value"]),
    ('x vocab(top_k="")', 1, ["top_k", "''"]),
    ("x vocab(top_k=1, top_k=2)", 1, ["top_k", "twice"]),
    ("x vocab(top_k=-1)", 1, ["'x'", "top_k", "-1"]),
    ("x vocab(missing='?')", 1, ["double quotes"]),
    ("x vocab(missing=? top_k=1)", 1, ["'top_k=1)'"]),
    ("x tfidf(norm=l1)", 1, ["norm", "'l1'"]),
    ("x buckets(n=0)", 1, ["n", "0"]),
    ("x buckets(n=10000001)", 1, ["10000001"]),
    ("x hash(n=2147483648)", 1, ["2147483648"]),
    ("x hash(n=2147483647), y hash", 1, ["width", "2147484671"]),
    ("x onehot(oov_buckets=2147483647)", 1, ["width", "2147483648"]),
    pytest.param(f"x vocab({'missing=a,' * 101}top_k=1)", 1, ["100 times"], id="markers"),
    pytest.param(",".join(f"c{i} number" for i in range(1001)), 1, ["1000 columns"], id="columns"),
    ("x zscore", "old", ["'x'", "'old'"]),
    ("x zscore", None, ["'x'", "no value"]),
    ("x buckets", "", ["'x'", "no value"]),
    ("x scale01", "[1,null]", ["position 1"]),
    ("x scale01", "-inf", ["'x'", "-inf"]),
    ("x buckets", "[1,2]", ["[1]", "[2]"]),
    ("x number", "[[1]]", ["[1,1]"]),
    ("x number", "[]", ["[0]"]),
    ("x number", '["1"]', ["text"]),
    ("x number", encode([1], np.array([True])), ["tensor_dense"]),
    ("x vocab", listed(["a"]), ["'x'", "[1]"]),
    ("x hash", b"abc", ["'x'", "tensor_from_raw"]),
])
def test_fitting_errors(db, spec, value, mentions):
    message = db.error("SELECT tfit(?, ?)", spec, value)
    assert message.startswith("tfit: ") and all(word in message for word in mentions), message


@pytest.mark.parametrize("sql, mentions", [
    ("tfit('x zscore', column1) FROM (VALUES (1e300), (-1e300))", ["'x'", "overflow"]),
    ("tfit('x number', column1) FROM (VALUES ('[1,2]'), (1))", ["'x'", "[2], not [1]"]),
    ("tensor_apply(tfit('x number', '[1,2]'), '[1,2,3]')", ["'x'", "[2], not [3]"]),
    ("tensor_apply(tfit('x number', 1))", ["1 value", "not 0"]),
    ("tensor_apply(tfit('x vocab(oov_buckets=16777217)', 1), 1)", ["tensor_apply_column"]),
    ("tensor_apply_column(tfit('x buckets', 1), 'x', '12abc')", ["'x'", "'12abc'"]),
    ("tensor_apply_column(tfit('x number', 1), 'y', 1)", ["no column 'y'"]),
    ("tensor_apply_column(tfit('x number', 1), NULL, 1)", ["name", "NULL"]),
    ("tensor_apply('x number', 1)", ["a fit", "'x number'"]),
    ("tensor_fit_json(tensor('[1]'))", ["a fit", "a tensor"]),
])
def test_applying_errors(db, sql, mentions):
    message = db.error(f"SELECT {sql}")
    assert message.startswith(sql.partition("(")[0])
    assert all(word in message for word in mentions), message


def test_limits_of_size_and_memory(db):
    widest = db.one("SELECT tfit('x hash(n=2147483647)', 1)")
    assert Decoded(alone(db, widest, "a")).indices.tolist() == [[xxh3("a") % (2**31 - 1)]]
    with pytest.raises(sqlite3.DataError):
        db.call("tensor_feature_names", widest)
    db.fill("t(x)", [(i,) for i in range(20_000)])
    db.call("tensor_memory_limit", 100_000)
    db.execute("PRAGMA temp_store = MEMORY")
    for kind in "vocab", "buckets":
        assert "tensor_memory_limit" in db.error(f"SELECT tfit('x {kind}', x) FROM t")
