"""v1.db, which the first release wrote, still reads as it did. Add to these values; change none."""

import json
import math

import pytest

from support import as_float32, open_stored

TENSORS = {
    "float32": ("float32", "[0.1,-0.0,null,9e999]"),
    "float64": ("float64", "[[0.1,-2.5],[1e+300,null]]"),
    "int32": ("int32", "[-2147483648,0,7]"),
    "int64": ("int64", "[-9223372036854775808,9223372036854775807]"),
    "bool": ("bool", "[true,false,true]"),
    "text": ("text", '[["a",""],["é","日本"]]'),
    "empty": ("float64", "[[],[]]"),
    "rank 8": ("int64", "[[[[[[[[1,2]]]]]]]]"),
    "labeled": ("int64", "[[[1,2],[3,4]]]"),
    "sparse float32": ("float32", '{"shape":[5],"indices":[[1],[3]],"values":[0.0,1.5]}'),
    "sparse float64": (
        "float64", '{"shape":[9223372036854775807,2],"indices":[[4000000000,1]],"values":[2.5]}'),
    "sparse int32": ("int32", '{"shape":[2],"indices":[[1]],"values":[-3]}'),
    "sparse int64": ("int64", '{"shape":[2],"indices":[],"values":[]}'),
    "sparse bool": ("bool", '{"shape":[2],"indices":[[1]],"values":[true]}'),
    "sparse text": ("text", '{"shape":[3],"indices":[[2]],"values":["x"]}'),
    "sparse labeled": ("int64", '{"shape":[2],"indices":[[1]],"values":[9]}'),
}
AXES = {
    "labeled": '["run",{"year":[1999,-1]},{"m":["jan","é"]}]',
    "sparse labeled": '[{"k":["a","b"]}]',
}

XXH3_OF_GREEN = 0x34CD3E3D9AD65C81
IDF_OF_B = 1 + math.log(5 / 3)  # and that of "a" is 1
# A fit, its arguments, and the entries of its result.
APPLIED = [
    ("number", [2.5], {0: 2.5}),
    ("number", [-1], {0: None}),
    ("zscore", [7], {0: 2}),
    ("zscore of vectors", ["[8, 10]"], {0: 3, 1: -1}),
    ("scale01", [2], {0: 0.25}),
    ("buckets", [4.9], {0: 0}),
    ("buckets", [5], {0: 1}),
    ("vocab", ["blue"], {0: 1}),
    ("vocab", ["green"], {0: -1}),
    ("vocab", ["?"], {0: None}),
    ("vocab with buckets", ["green"], {0: 1 + XXH3_OF_GREEN % 1000}),
    ("onehot", ["red"], {0: 1}),
    ("onehot", ["green"], {2: 1}),
    ("hash", ["green"], {XXH3_OF_GREEN % 1000: 1}),
    ("tfidf", ["B a b z"], {0: 1 / 4, 1: 2 * IDF_OF_B / 4}),
    ("tfidf l2", ["a b"], {0: 1 / math.hypot(1, IDF_OF_B), 1: IDF_OF_B / math.hypot(1, IDF_OF_B)}),
    ("two columns", [3, "blue"], {0: 0, 2: 1}),
]

QUERIES = {
    "SELECT id, x FROM reduced": [(0, 1), (1, 3), (2, 5)],
    "SELECT id, x, reduced_shape FROM shaped": [(0, 12, "[1]")],
    "SELECT id, value, count FROM words": [(0, "blue", 5), (1, "?", 5)],
    "SELECT rowid, note FROM firsts": [(1, "a b"), (2, "a a c"), (3, "a b"), (4, "a")],
    "SELECT * FROM lasts": [(1, 1, "[0, 10]", "red", "a a c"), (2, 5, "[4, 30]", "?", "a")],
    """SELECT batch_index, batch_size, tensor_json(vector), tensor_json(tensor_dense(x)),
              tensor_json(tensor_dense(id)), tensor_json(word) FROM batches""": [
        (0, 3, "[[0.0,10.0],[0.0,10.0],[4.0,30.0]]", "[[1.0],[1.0],[5.0]]", "[[0],[1],[1]]",
         '["red","red","blue"]')],
    "SELECT tensor_feature_names(fit) FROM fits WHERE name = 'two columns'": [
        ('["x","word=red","word=blue"]',)],
}


@pytest.fixture
def db(tmp_path):
    yield from open_stored("v1.db", tmp_path)


def test_tensors(db):
    rows = db.rows("SELECT name, tensor_dtype(x), tensor_json(x) FROM tensors")
    assert {name: (dtype, text) for name, dtype, text in rows} == TENSORS
    rows = db.rows("SELECT name, tensor_axes(x) AS axes FROM tensors WHERE axes NOTNULL")
    assert dict(rows) == AXES


@pytest.mark.parametrize("name, arguments, entries", APPLIED)
def test_fits(name, arguments, entries, db):
    fit = db.one("SELECT fit FROM fits WHERE name = ?", name)
    result = db.call("tensor_apply", fit, *arguments)
    assert dict(db.rows("SELECT i0, value FROM tensor_each(?)", result)) == as_float32(entries)
    assert json.loads(db.call("tensor_fit_json", fit))


def test_every_word_of_a_stored_index_is_found(db):
    fit = db.one("SELECT fit FROM fits WHERE name = 'many words'")
    ids = [db.call("tensor_apply_column", fit, "c", f"w{number}") for number in range(299, 98, -1)]
    assert ids == [*range(200), -1]


@pytest.mark.parametrize("query", QUERIES)
def test_created_tables_and_names(query, db):
    assert db.rows(query) == QUERIES[query]


def test_version_1_keeps_what_version_2_corrects(db):
    fits = dict(db.rows("SELECT name, fit FROM fits"))
    assert db.call("tensor_apply_column", fits["vocab"], "c", "blue\u00a0") == -1
    # The mark cuts the word, and so leaves the token "a".
    assert db.one("SELECT i0 FROM tensor_each(tensor_apply(?, 'a\u093fz'))", fits["tfidf"]) == 0
    assert "does not hold its spec" in db.error("SELECT tensor_fit_spec(?)", fits["vocab"])
    assert "does not hold its spec" in db.error("SELECT * FROM tfit('fits', ?)", fits["vocab"])


def test_version_1_keeps_the_unicode_padding_of_a_marker(db):
    # The first release's fit of x number(missing="\u00a0-9").
    fit = bytes.fromhex(
        "5446f5ff010000006800000001000000010000000000000001000000000000000000000000000000"
        "01000000580000000100000005000000000000000100000000000000000000000000000000000000"
        "010000000000000078c2a02d390000000100000000000000")
    assert db.call("tensor_apply_column", fit, "x", " \u00a0-9") is None
    assert db.call("tensor_apply_column", fit, "x", "-9") == -9
