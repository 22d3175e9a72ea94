"""Fills, logs, dates, target encoding and text options, against scikit-learn and Python's own."""

import json
import math
from datetime import datetime, timedelta, timezone

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler

from support import encode, to_array, folds_of

SCALERS = {"number": FunctionTransformer, "zscore": StandardScaler, "scale01": MinMaxScaler,
           "robust": RobustScaler}


def fit_of(db, spec, values):
    db.fill("t(x)", [(value,) for value in values])
    return db.one("SELECT fit FROM tfit('t', ?)", spec)


def features_of(db, fit, source="t", training=0):
    rows = db.rows("SELECT features FROM tapply(?, ?, ?)", source, fit, training)
    return np.array([to_array(features) for features, in rows])


def described(db, fit, position=0):
    return json.loads(db.call("tensor_fit_json", fit))["columns"][position]


def names_of(db, fit):
    return json.loads(db.call("tensor_feature_names", fit))


@pytest.mark.parametrize("width", [1, 3, 11])
@pytest.mark.parametrize("fill", ["mean", "median", "2.5"])
@pytest.mark.parametrize("kind", SCALERS)
def test_a_log_a_fill_and_a_scaler(db, kind, fill, width):
    for log, count in (0, 12), (1, 13), (0, 14), (1, 15):
        rng = np.random.default_rng(count)
        x = rng.normal(1, 4, (count, width)).round(1)
        x[1:][rng.random((count - 1, width)) < 0.2] = np.nan
        x[5] = np.nan
        values = [row[0] if width == 1 else encode(row) for row in x]
        fit = fit_of(db, f"x {kind}(fill={fill}, log={log}, indicator=1)", values)
        warp = (lambda v: np.sign(v) * np.log1p(np.abs(v))) if log else (lambda v: v)
        imputer = SimpleImputer(strategy="constant" if fill == "2.5" else fill,
                                fill_value=warp(2.5))
        expected = SCALERS[kind]().fit_transform(imputer.fit_transform(warp(x)))
        assert_allclose(features_of(db, fit), np.c_[expected, np.isnan(x).all(1)], 1e-6, 1e-7)
        assert_allclose(described(db, fit)["fill"], imputer.statistics_, 1e-12, 1e-15)
        assert names_of(db, fit)[-2:] == ["x" if width == 1 else f"x#{width - 1}", "x:missing"]


def test_the_logarithm_is_within_an_ulp_or_so(db):
    fit = fit_of(db, "x number(log=1)", [1])
    spread = 10 ** np.random.default_rng(0).uniform(-17, 9, 2000)
    for x in [0, 5e-324, 1e-17, 0.414, 1, 1.7e308, *spread]:
        exact = float(mpmath.log1p(mpmath.mpf(x)))
        assert abs(db.call("tensor_apply_column", fit, "x", -x) + exact) <= 2 * math.ulp(exact)
    assert db.call("tensor_apply_column", fit, "x", math.inf) == math.inf


@pytest.mark.parametrize("spec, train, value, expected", [
    ("x zscore", [0.7, 0.1 * 7, 0.7], 1.7, 1),
    ("x scale01", [0.7, 0.1 * 7], 1.7, 1),
    ("x robust", [0.7, 0.7, 0.1 * 7, 0.1 * 7], 1.7, 1),
    ("x scale01", [1.0, 1 + 5 * 2**-52], 1 + 5 * 2**-52, 1),
    ("x scale01", [2**52, 2**52 + 2], 2**52 + 1, 0.5),
    ("x robust", [1, 5, 5, 5, 9], 7, 2),
    ("x zscore(fill=3)", [None, ""], 5, 2),
    ("x number(fill=median)", [1.7e308, 1.5e308], None, 1.6e308),
    ("x number(fill=median)", [1, 2, math.inf], None, 2),
    ("x buckets(n=2, fill=0)", [None, None, None, 5, 6], 1, 0),
    ("x buckets(n=4, fill=mean)", [1, 2, None, None], None, 2),
    ("x buckets(n=2, fill=median)", [2**60, 2**60 + 1], 2**60, 0),
    ("x zscore(raw=float32)", [np.float32([1]).tobytes(), np.float32([3]).tobytes()], 4, 2),
    ("x vocab", ["\u00a0tea\u3000", "\ufefftea", "milk"], "tea", 0),
    ("x vocab(fold=1)", ["São  Paulo", "SAO-PAULO", "Bern"], "sa\u0303o paulo!", 0),
    ("x vocab(fold=1, missing=unknown)", ["Unknown", "a"], "UNKNOWN.", None),
    ("x vocab(fold=1)", ["a"], "?!", None),
    ('x vocab(fold=1, missing="n a")', ["a"], "N/A", None),
    ("x vocab(fold=1, missing=-1)", [1, -1], 1, 0),
    ("x vocab(missing=NA\u00a0)", ["a", "NA\u00a0"], "NA", None),
    ("x zscore(missing=\ufeff-9)", [1, 3, -9], "-9.0", None),
    ("x date(format=%H:%M, parts=days)", ["5:03"], "18:00", 0.75),
    ("x date(format=%m/%Y, parts=yearday)", ["1/2020"], "2/2021", 32),
    ("x date(parts=year, missing=0, missing=never)", ["0", 0, " never", 1e9], "nan", None),
])
def test_one_value(db, spec, train, value, expected):
    fit = fit_of(db, spec, train)
    assert db.call("tensor_apply_column", fit, "x", value) == pytest.approx(expected)


def test_a_bucket_with_an_indicator(db):
    fit = fit_of(db, "x buckets(n=2, indicator=1)", [1, 2, None])
    assert_allclose(features_of(db, fit), [[0, 0], [1, 0], [np.nan, 1]])
    assert names_of(db, fit) == ["x", "x:missing"] and described(db, fit)["indicator"] == 1


PARTS = "year month day weekday yearday hour minute days"
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def parts_of(time):
    return [time.year, time.month, time.day, time.weekday(), time.timetuple().tm_yday, time.hour,
            time.minute, (time - EPOCH) / timedelta(days=1)]


@pytest.mark.parametrize("option, write", [
    ("", lambda time: time.isoformat()),
    ("", lambda time: time.strftime(" %Y%m%dT%H%M%S,000Z\u00a0")),
    ("", lambda time: time.astimezone(timezone(timedelta(minutes=-570))).isoformat(" ")),
    ("", lambda time: time.timestamp()),
    (", format=%s", lambda time: str(int(time.timestamp()))),
    (", format=%Y%m%d%H%M%S", lambda time: int(time.strftime("%Y%m%d%H%M%S"))),
    (', format="%d/%m/%Y  %H:%M:%S"', lambda time: time.strftime("%-d.%-m.%Y %-H:%M:%S.0")),
    (', format="%b %d, %Y %H%%%M%%%S"', lambda time: time.strftime("%B %d, %Y %H%%%M%%%S")),
    (", format=%m/%d/%y", lambda time: time.strftime("%Y-%m-%d %H:%M:%S UTC")),
])
def test_dates_have_the_parts_that_python_gives(db, option, write):
    seconds = np.random.default_rng(2).integers(-3 * 10**10, 25 * 10**10, 200).tolist()
    times = [EPOCH + timedelta(seconds=s) for s in [-1, 0, 951782400, 4107542399, *seconds]]
    fit = fit_of(db, f'x date(parts="{PARTS}"{option})', map(write, times))
    assert_allclose(features_of(db, fit), [parts_of(time) for time in times], 1e-7)


def test_dates_are_filled_and_scaled_by_part(db):
    fit = fit_of(db, "x date(format=%d/%m/%y, fill=median, scale=1, indicator=1)",
                 ["31/12/69", "", "29/02/68", "01/06/00"])
    x = np.array([[-1, 12, 2], [np.nan] * 3, [35853, 2, 2], [11109, 6, 3]])
    expected = StandardScaler().fit_transform(SimpleImputer(strategy="median").fit_transform(x))
    assert_allclose(features_of(db, fit), np.c_[expected, [0, 1, 0, 0]], 1e-6)
    assert names_of(db, fit) == ["x:days", "x:month", "x:weekday", "x:missing"]
    assert described(db, fit).items() >= {
        "parts": ["days", "month", "weekday"], "format": "%d/%m/%y", "fill": [11109, 6, 2]}.items()


@pytest.mark.parametrize("classes", [None, ("no", "yes"), ("yes", "no"), (0, "x")])
@pytest.mark.parametrize("smooth, folds", [(0, 2), (2.5, 7)])
def test_target_encoding(db, classes, smooth, folds):
    rng = np.random.default_rng(folds)
    words = np.array(["", "a", "a\0", "b", "rare"])[[4, *rng.integers(0, 4, 59)]]
    y = rng.normal(size=60) if classes is None else rng.integers(0, 2, 60)
    labels = y.tolist() if classes is None else [classes[bit] for bit in y]
    y = 1 - y if classes == ("yes", "no") else y
    rows = list(zip(words.tolist(), labels))
    db.fill("t(x, y)", [*rows[:9], ("b", " "), *rows[9:]])
    fit = db.one("SELECT fit FROM tfit('t', ?)",
                 f"y label, x target(smooth={smooth}, folds={folds})")

    def encoded(word, among):
        same = among & (words == word) & (word != "")
        mean = y[among].mean()
        return (y[same].sum() + smooth * mean) / (same.sum() + smooth) if same.any() else mean

    everywhere, fold = np.full(60, True), folds_of(60, folds)
    for training in 0, 1:
        expected = [encoded(word, fold != fold[i] if training else everywhere)
                    for i, word in enumerate(words)]
        expected.insert(9, encoded("b", everywhere))
        assert_allclose(features_of(db, fit, "t", training)[:, 0], expected, 1e-6)
    about = described(db, fit, 1)
    assert_allclose([about["mean"], *about["values"]],
                    [encoded(word, everywhere) for word in ["", *about["vocabulary"]]])


@pytest.mark.parametrize("options, arguments", [
    ("ngrams=1-3, min_df=2", {"ngram_range": (1, 3), "min_df": 2}),
    ('ngrams=2, stop="The OF für", sublinear=1',
     {"ngram_range": (2, 2), "stop_words": ["the", "of", "fur"], "sublinear_tf": True}),
    ("min_length=3, min_df=0.1, max_df=0.5",
     {"token_pattern": r"\w{3,}", "min_df": 3, "max_df": 15}),
    ("max_df=9", {"max_df": 9}),
    ("chars=2-3", {"analyzer": lambda text: [
        word[i:i + n] for word in text.replace("ü", "u").split() for n in (2, 3)
        for i in range(max(len(word) - n + 1, n == 2))]}),
])
def test_text_options(db, options, arguments):
    rng = np.random.default_rng(3)
    words = "the of für a tea чай ча green pot milk lemon".split()
    share = 1 / np.arange(1, 12)
    documents = [" ".join(rng.choice(words, rng.integers(0, 9), p=share / share.sum()))
                 for _ in range(30)]
    peer = TfidfVectorizer(**{"token_pattern": r"\w+", **arguments},
                           preprocessor=lambda text: text.replace("ü", "u"))
    expected = peer.fit_transform(documents).toarray()
    fit = fit_of(db, f"x tfidf(norm=l2, {options})", documents)
    order = [peer.vocabulary_[word] for word in described(db, fit)["vocabulary"]]
    assert len(order) == len(peer.vocabulary_)
    assert_allclose(features_of(db, fit), expected[:, order], 1e-6)
    tokens = "SELECT tensor_split(replace(x, 'ü', 'u')) AS x FROM t"
    assert_allclose(features_of(db, fit, tokens), expected[:, order], 1e-6)


@pytest.mark.parametrize("options, text, terms", [
    ("", "किताब कुतुब", {"किताब", "कुतुब"}),
    ("", "Tiếng Tie\u0302\u0301ng", {"tieng"}),
    ("", "I ❤\ufe0f it ❤\ufe0fnow", {"i", "it", "now"}),
    ('tokenizer="porter ascii", stop=ran', "running ran", {"run"}),
    ("stop=English", "the english", {"the"}),
    ("missing=b, ngrams=2", "a b c", {"a b", "b c"}),
    ("missing=b, ngrams=2", encode(["a", "b", "c"]), {"a c"}),
    ("top_k=1, max_df=0", "a", set()),
])
def test_terms(db, options, text, terms):
    assert set(described(db, fit_of(db, f"x tfidf({options})", [text]))["vocabulary"]) == terms


def test_top_k_comes_after_the_bounds_and_length_counts_terms(db):
    fit = fit_of(db, "x tfidf(ngrams=1-2, max_df=1, top_k=1, min_length=1)",
                 ["a a a b b", "a a b a"])
    assert described(db, fit).items() >= {"vocabulary": ["b b"], "ngrams": [1, 2]}.items()
    assert "remove_diacritics 2" in described(db, fit)["tokenizer"]
    assert db.call("tensor_apply_column", fit, "x", "b b") == pytest.approx((1 + math.log(1.5)) / 3)


@pytest.mark.parametrize("spec, values, words", [
    ("x zscore(impute=1)", [1], "the options are log, fill, indicator, raw, decimal,"),
    ("x label(n=1)", [1], "the options are decimal, unit, invalid, nocase, missing"),
    ("x zscore(fill=mode)", [1], "fill must be mean, median or a finite number, not 'mode'"),
    ("x zscore(fill=inf)", [1], "finite number"),
    ("x number(fill=mean)", [None], "no value to fit number"),
    ("x number(fill=mean)", [math.inf], "fill=mean needs finite numbers"),
    ("x number(fill=median)", [math.inf, -math.inf], "no median"),
    ("x robust", [math.inf], "robust needs finite numbers"),
    ("x robust", [-1.7e308, -1.7e308, 1.7e308, 1.7e308], "overflow"),
    ("x date", ["03/04/2024"], "'03/04/2024' is not an ISO 8601 date; give its format"),
    ("x date", ["20240304"], "format"),
    ("x date", ["2024-03-04T10:00+25"], "ISO 8601"),
    ("x date", [b"\1"], "ISO 8601"),
    ("x date", ["2023-02-29"], "'2023-02-29' is no possible date"),
    ("x date", ["2024-01-01 24:01"], "no possible date"),
    ("x date", [1.7e12], "no possible date in Unix seconds"),
    ("x date(format=%Y/%d/%m)", ["2024-01-02T10:00"], "does not have the format"),
    ("x date(format=%Y%m%d)", ["2024111"], "does not have the format"),
    ("x date(format=%d/%b)", ["1/Ju"], "does not have the format"),
    ("x date(format=%d/%M/%Y%M)", [1], "one field twice"),
    ("x date(format=%d/%M/%Y)", ["05/03/2024"], "leaves out a field between two others"),
    ("x date(format=%H:%m)", ["05:03"], "%m is the month and %M the minute"),
    ("x date(format=%j)", [1], "format takes"),
    ("x date(format=ymd)", [1], "needs a directive"),
    ('x date(parts="day day")', [1], "day twice"),
    ("x date(parts=week)", [1], "'week'"),
    ("x date(fill=0)", [1], "fill"),
    ("x date(scale=1)", [None], "no value"),
    ("x target", ["a"], "needs a column of the kind label"),
    ("x label, X target(smooth=-1)", [1], "smooth must be"),
    ("x label, X target(folds=1)", [1], "folds"),
    ("x label, X target", [1, 2, "a"], "more than two and 'a' is no number"),
    ("x label, X target", [math.inf], "finite numbers or two classes"),
    ("x label, X label", [1], "one label"),
    ("x label(missing=?)", ["?", None], "no row has a label"),
    ("x tfidf(ngrams=2-1)", ["a"], "ngrams must be a range"),
    ("x tfidf(chars=1-17)", ["a"], "chars must be a range within 1-16"),
    ("x tfidf(chars=2, ngrams=2)", ["a"], "not both"),
    ("x tfidf(stop=english)", ["a"], "no built-in list"),
    ("x tfidf(min_df=1.5)", ["a"], "min_df must be"),
    ("x tfidf(min_df=3, max_df=2)", ["a"], "min_df is above max_df"),
    ("x tfidf(tokenizer=nothing)", [None], "no such tokenizer"),
    ('x tfidf(tokenizer="")', [None], "tokenizer must be"),
])
def test_errors(db, spec, values, words):
    db.fill("t(x)", [(value,) for value in values])
    assert words in db.error("SELECT * FROM tfit('t', ?)", spec)
