"""Which values are one category, against Python's own Unicode tables."""

import json
import random
import unicodedata
from collections import Counter

import numpy as np
import pytest

from support import encode

KINDS = ["vocab", "onehot", "hash(n=99991)", "target", "onehot(fold=1)", "tfidf"]


def nfc(text):
    return unicodedata.normalize("NFC", text)


def nfd(text):
    return unicodedata.normalize("NFD", text)


def fit_of(db, item, values):
    db.fill("t(x, y)", [(value, i) for i, value in enumerate(values)])
    return db.one("SELECT fit FROM tfit('t', ?)", f"x {item}, y label")


def counts_of(db, fit):
    column = json.loads(db.call("tensor_fit_json", fit))["columns"][0]
    return list(zip(column["vocabulary"], column["counts"]))


def id_of(db, fit, value):
    return db.call("tensor_apply_column", fit, "x", value)


def ranked(counts):
    return sorted(counts.items(), key=lambda pair: (pair[1], pair[0].encode()), reverse=True)


def random_words(count, longest=4):
    """Letters that fold or compose in unusual ways, and marks whose order matters or does not."""
    draw = random.Random(count)
    letters = [*"aAsSßẞkKİiσςΣЙйǅǆﬁΩΩÅ한각ᾴ", "\u1112", "\u1161", "\u0301", "\u0323", "\u0306"]
    return ["".join(draw.choices(letters, k=draw.randint(1, longest))) for _ in range(count)]


@pytest.mark.parametrize("item", KINDS)
def test_composed_and_decomposed_text_give_one_fit(db, item):
    words = ["한글", "Йорк", "がっこう", "Zürich", "ά", "Việt"]
    fit = fit_of(db, item, words * 2)
    assert fit_of(db, item, words + [nfd(word) for word in words]) == fit
    for word in words:
        assert db.call("tensor_apply", fit, nfd(word)) == db.call("tensor_apply", fit, word)
        assert db.call("tensor_apply", fit, word) != db.call("tensor_apply", fit, None)


@pytest.mark.parametrize("count, longest", [(2000, 4), (20, 900)])
def test_words_are_in_nfc(db, count, longest):
    words = random_words(count, longest)
    assert counts_of(db, fit_of(db, "vocab", words)) == ranked(Counter(map(nfc, words)))


def test_every_character_that_decomposes(db):
    composed = [chr(code) for code in range(0x20000) if nfd(chr(code)) != chr(code)]
    words = [f"<{'-' * (i % 17)}{form}>" for i, each in enumerate(composed)
             for form in (each, nfd(each), nfc(nfd(each)[:-1]) + nfd(each)[-1])]
    assert dict(counts_of(db, fit_of(db, "vocab", words))) == Counter(map(nfc, words))


def test_a_long_run_of_marks_is_kept(db):
    (word, _), = counts_of(db, fit_of(db, "vocab", ["q" + "\u0301\u0323" * 200_000]))
    assert Counter(word) == {"q": 1, "\u0301": 200_000, "\u0323": 200_000}


def test_text_that_is_not_utf8_keeps_its_bytes(db):
    latin = "CAST(? AS TEXT)"
    fit = db.one(f"SELECT tfit('x vocab(nocase=1)', {latin})", b"Z\xfcrich")
    assert [db.one(f"SELECT tensor_apply_column(?, 'x', {latin})", fit, word)
            for word in (b"Z\xfcRICH", b"Z\xe4rich")] == [0, -1]


def test_markers_and_stop_words_are_composed(db):
    for marker, value in ("й", nfd("й")), (nfd("й"), "й"):
        assert counts_of(db, fit_of(db, f"vocab(missing={marker})", [value, "a"])) == [("a", 1)]
        assert counts_of(db, fit_of(db, f"tfidf(stop={marker})", [f"a {value}"])) == [("a", 1)]


@pytest.mark.parametrize("text, category", [
    ("9.0", "9"), ("-120.000", "-120"), ("0.0", "0"), ("-0.0", "0"), ("3.10", "3.10"),
    ("09.0", "09.0"), ("1.2.0", "1.2.0"), ("v1.0", "v1.0"), (".00", ".00"), ("-.0", "-.0"),
    ("100", "100"), ("000", "000"), ("9.", "9."), ("-00", "-00"), ("1" * 25 + ".0", "1" * 25),
])
def test_a_whole_number_loses_its_point(db, text, category):
    assert counts_of(db, fit_of(db, "vocab", [text])) == [(category, 1)]


@pytest.mark.parametrize("options", ["", "(nocase=1)"])
def test_an_unknown_number_matches_the_one_category_that_spells_it(db, options):
    words = ["02134", "True", "false", "2.50", "0.10", "007", "07", "8", "08", "x",
             *(f"{i:06}" for i in range(100, 200))]
    fit = fit_of(db, f"vocab{options}", words)
    for number, word in [(2134, "02134"), (2134.0, "02134"), (1, "True"), (0, "false"),
                         (2.5, "2.50"), (encode(np.float32(0.1)), "0.10"), (8, "8"),
                         *((i, f"{i:06}") for i in range(100, 200))]:
        assert id_of(db, fit, number) == id_of(db, fit, word) >= 0
    assert [id_of(db, fit, value) for value in (7, "2134", 99, 200, -1)] == [-1] * 5


@pytest.mark.parametrize("item", ["onehot", "onehot(oov_buckets=9)", "target(smooth=0)"])
def test_every_vocabulary_matches_numbers(db, item):
    fit = fit_of(db, item, ["02134", "90210", "x"])
    assert db.call("tensor_apply", fit, 2134) == db.call("tensor_apply", fit, "02134")
    assert db.call("tensor_apply", fit, 2134) != db.call("tensor_apply", fit, 2135)


def named_by_commonest_spelling(words):
    spellings = {}
    for word in map(nfc, words):
        spellings.setdefault(nfc(word.casefold()), Counter())[word] += 1
    return {min(counts, key=lambda word: (-counts[word], word.encode())): sum(counts.values())
            for counts in spellings.values()}


def test_nocase_names_a_category_by_its_commonest_spelling(db):
    words = random_words(3000, 3)
    expected = ranked(named_by_commonest_spelling(words))
    fit = fit_of(db, "vocab(nocase=1)", words)
    assert counts_of(db, fit) == expected and len(expected) < len(set(map(nfc, words)))
    assert [id_of(db, fit, word.casefold()) for word, _ in expected[:200]] == list(range(200))
    assert counts_of(db, fit_of(db, "onehot(nocase=1, top_k=9)", words)) == expected[:9]
    assert dict(counts_of(db, fit_of(db, "target(nocase=1)", words))) == dict(expected)
    assert db.one("SELECT tensor_fit(tfit_merge(part)) FROM (SELECT tfit_part("
                  "'x vocab(nocase=1), y label', x, y) AS part FROM t GROUP BY y % 7)") == fit
    db.call("tensor_memory_limit", 1 << 17)
    assert fit_of(db, "vocab(nocase=1)", words[::-1]) == fit


@pytest.mark.parametrize("kind", ["onehot(", "hash(n=9973, ", "target("])
def test_nocase_gives_the_features_of_the_clean_column(db, kind):
    clean = fit_of(db, f"{kind}missing=none)", ["Bern", "Bern", "Bern", "Thun", "none"])
    typed = fit_of(db, f"{kind}missing=None, nocase=1)", ["Bern", "BERN", "Bern", "Thun", "NONE"])
    if kind.startswith("hash"):
        clean = fit_of(db, f"{kind}missing=none)", ["bern"])
    for word in "Bern", "Thun", "none":
        expected = db.call("tensor_apply", clean, word.lower() if "hash" in kind else word)
        assert db.call("tensor_apply", typed, word.swapcase()) == expected


def test_fitting_again_keeps_ids_and_names(db):
    old = fit_of(db, "vocab(nocase=1)", ["Bern", "Bern", "007"])
    db.fill("t(x, y)", [("BERN", 1), ("thun", 1), ("thun", 1)])
    fit = db.one("SELECT fit FROM tfit('t', ?)", old)
    assert counts_of(db, fit) == [("Bern", 1), ("007", 0), ("thun", 2)] and id_of(db, fit, 7) == 1


def test_classes_are_categories(db):
    labels = ["Sí", nfd("Sí"), "SÍ", "sí", "no", "No", "no", "9", "9.0"] * 3
    db.fill("t(x, y)", enumerate(labels))
    for item, classes in [("label", ["9", "No", "SÍ", "Sí", "no", "sí"]),
                          ("label(nocase=1)", ["9", "Sí", "no"])]:
        model = db.one("SELECT model FROM ttrain('t', ?)", f"y {item}, x zscore")
        assert json.loads(db.call("tensor_model_json", model))["classes"] == classes
    assert [label for label, in db.rows("SELECT label FROM tpredict('t', ?)", model)] == (
        ["Sí"] * 4 + ["no"] * 3 + ["9"] * 2) * 3


def test_a_marker_covers_every_spelling_of_its_class(db):
    db.fill("t(x, y)", enumerate(["a", "b", "Inválido", "INVÁLIDO", nfd("inválido")]))
    for options, rows in ("", 4), (", nocase=1", 2):
        for marker in "inválido", nfd("inválido"):
            spec = f"y label(missing={marker}{options}), x zscore"
            assert db.one("SELECT rows FROM ttrain('t', ?)", spec) == rows


def test_a_target_takes_its_two_classes_alike(db):
    db.fill("t(x, y)", [("a", "Sí"), ("a", nfd("sí")), ("b", "no"), ("b", "NO")])
    fit = db.one("SELECT fit FROM tfit('t', 'y label(nocase=1), x target(smooth=0)')")
    assert [id_of(db, fit, x) for x in "ab"] == [1, 0]


def linear(db, fit, **more):
    width = len(json.loads(db.call("tensor_feature_names", fit)))
    return db.call("tensor_model", json.dumps({"coef": [1] * width, **more}), fit)


def test_unseen_names_the_inputs(db):
    db.fill("t(a, b, c, h, w, y)", [("x", "007", "p", "q", "some words", 1)])
    model = linear(db, db.one("""SELECT fit FROM tfit('t', 'y label, a onehot(oov_buckets=2),
                                 b vocab, c target(nocase=1), h hash, w tfidf')"""))
    cases = [(("x", 7, "P"), None), (("z", "007", "p"), ["a"]), (("z", 8, "r"), ["a", "b", "c"]),
             ((None, "007", ""), None), ((encode(["x", "z"]), "007", "r"), ["a", "c"])] * 900
    db.fill("s(a, b, c, h, w)", [(*row, "new", "new words") for row, _ in cases])
    found = db.rows("SELECT unseen FROM tpredict('s', ?)", model)
    assert [names and json.loads(names) for names, in found] == [names for _, names in cases]
    assert db.one("SELECT json_array(unseen) FROM tpredict('s', ?) LIMIT 1 OFFSET 1",
                  model) == '[["a"]]'


@pytest.mark.parametrize("item, classes, labels, read", [
    ("label", None, [" 1.5", "2", 3, "NA", "", "many"], [1.5, 2, 3, None, None, "many"]),
    ("label(unit=$)", None, ["$1,200"], [1200]),
    ("label", [0, 1], ["1", "0.0", "true", 1.0, "2", "N/A"], [1, 0, 1, 1, 2, None]),
    ("label", ["1", "None"], [1, "1.0", " None", "007", "NA"], ["1", "1", "None", "007", "NA"]),
])
def test_the_label_is_read_as_the_model_reads_it(db, item, classes, labels, read):
    more = {"classes": classes, "link": "logistic"} if classes else {}
    model = linear(db, db.one("SELECT tfit(?, 1, 1)", f"y {item}, x number"), **more)
    db.fill("t(x, y)", [(1, label) for label in labels])
    db.fill("current(model)", [(model,)])
    db.execute("CREATE VIRTUAL TABLE p USING tpredict(t, model=current)")
    for source in "p", "tpredict('t', (SELECT model FROM current))":
        found = [label for label, in db.rows(f"SELECT label FROM {source}")]
        assert [(type(x), x) for x in found] == [(type(x), x) for x in read]


def test_a_sources_own_label_and_unseen_keep_their_names(db):
    db.fill("t(Label, unseen, unseen_)", [("1", "a", "b")])
    fit = db.one("SELECT tfit('label label, unseen vocab', 1, 2)")
    db.fill("current(model)", [(linear(db, fit),)])
    db.execute("CREATE VIRTUAL TABLE p USING tpredict(t, model=current)")
    assert db.rows("SELECT *, label_, unseen__ FROM p") == [("1", "a", "b", -1, 1, '["unseen"]')]
