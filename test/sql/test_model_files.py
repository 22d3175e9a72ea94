"""A model's file is not trusted: what is wrong with it is named."""

import json

import pytest
from forests import Split, lightgbm_file, ubjson, xgboost_document

TREE = Split(0, 0.5, Split(1, {1, 2}, 1.0, 2.0), 4.0)
MODEL = "learner/gradient_booster/model"
FIRST = f"{MODEL}/trees/0"
PARAMETERS = "learner/learner_model_param"
VECTORS = {f"{PARAMETERS}/num_target": "2", f"{FIRST}/tree_param/size_leaf_vector": "2"}


def changed(changes, width=2):
    """An XGBoost document with the item at each path replaced, or removed if it is None."""
    document = xgboost_document([TREE], width)
    for path, value in changes.items():
        *parents, last = [int(step) if step.isdigit() else step for step in path.split("/")]
        item = document
        for step in parents:
            item = item[step]
        item[last] = value
        if value is None:
            del item[last]
    return document


def named(*encodings):
    return {f"{MODEL}/cats": {"enc": list(encodings)}}


@pytest.mark.parametrize("changes, message", [
    ({f"{FIRST}/left_children/1": 0}, "tree 0: a node is reached twice"),
    ({f"{FIRST}/right_children/0": 1}, "reached twice"),
    ({f"{FIRST}/left_children/0": 5}, "child is out of range"),
    ({f"{FIRST}/right_children/0": -1}, "child is out of range"),
    ({f"{FIRST}/right_children/0": 1.5}, "child is out of range"),
    ({f"{FIRST}/split_indices/0": 2}, "feature is out of range: the model has 2"),
    ({f"{FIRST}/split_indices/0": -2**40}, "feature is out of range"),
    ({f"{FIRST}/split_conditions/0": float("nan")}, "threshold is not a number"),
    ({f"{FIRST}/split_conditions/4": float("inf")}, "not a finite number"),
    ({f"{FIRST}/split_indices/0": "0"}, "expected a number in split_indices"),
    ({f"{FIRST}/split_indices/0": [0]}, "in split_indices"),
    ({f"{FIRST}/default_left": [0]}, "default_left and left_children differ"),
    ({f"{FIRST}/default_left": None}, "has no default_left"),
    ({f"{FIRST}/default_left": 1}, "expected an array in default_left"),
    ({f"{FIRST}/categories/0": -1}, "category is out of range"),
    ({f"{FIRST}/categories_sizes/0": 2**40}, "categories are out of range"),
    ({f"{FIRST}/categories_segments/0": 1}, "categories are out of range"),
    ({f"{FIRST}/categories_nodes/0": 5}, "categories are out of range"),
    ({f"{FIRST}/categories_nodes/0": 0}, "threshold is not a number"),
    ({f"{FIRST}/categories_sizes": []}, "differ in length"),
    ({FIRST: {**xgboost_document([1.0], 1)["learner"]["gradient_booster"]["model"]["trees"][0],
              **dict.fromkeys(["left_children", "right_children", "split_indices", "default_left",
                               "split_conditions", "split_type", "sum_hessian"], [])}}, "not 0"),
    ({FIRST: 1}, "expected an object"),
    ({f"{FIRST}/tree_param/size_leaf_vector": "3"}, "output is out of range"),
    ({**VECTORS, f"{FIRST}/base_weights": [1.0] * 9}, "weights are out of range"),
    ({**VECTORS, f"{FIRST}/leaf_weights": [1.0] * 2, f"{FIRST}/right_children": [4, 2, 0, 0, 0]},
     "leaf_weights is too short"),
    ({f"{MODEL}/tree_info": [1]}, "output is out of range"),
    ({f"{MODEL}/tree_info": [0, 0]}, "trees and tree_info differ"),
    ({f"{MODEL}/weight_drop": [1, 1]}, "weight_drop and tree_info differ"),
    ({f"{MODEL}/iteration_indptr": [0, 2]}, "whole iterations"),
    ({f"{MODEL}/iteration_indptr": []}, "whole iterations"),
    ({f"{MODEL}/iteration_indptr": None, f"{MODEL}/gbtree_model_param": {"num_parallel_tree": "0"}},
     "whole iterations"),
    ({f"{PARAMETERS}/num_feature": "0"}, "features, not 0"),
    ({f"{PARAMETERS}/num_feature": "99999999999"}, "num_feature must be at most"),
    ({f"{PARAMETERS}/num_class": "2000000000"}, "100000 outputs"),
    ({f"{PARAMETERS}/base_score": "[1,2]"}, "2 numbers for 1 outputs"),
    ({f"{PARAMETERS}/base_score": 1}, "expected text in base_score"),
    ({"learner/objective/name": "binary:logistic"}, "base_score 0.0 does not suit"),
    ({"learner/objective/name": "binary:logistic", f"{PARAMETERS}/base_score": "1.5",
      "version": [3, 2, 0]}, "base_score 1.5 does not suit"),
    ({"learner/objective/name": "reg:mine"}, "objective 'reg:mine' is not supported"),
    ({"learner/feature_names": ["a"]}, "2 features, but 1 names"),
    ({"learner/feature_names": ["a", 1]}, "must be text"),
    ({"version": [1, 7]}, "three numbers"),
    ({"version": [1, 6, 2]}, "from XGBoost 1.6"),
    ({"learner/attributes": {"scikit_learn": '{"missing": -999}'}}, "takes -999.0 as missing"),
    (named({"values": []}, {"values": []}, {"values": []}), "more features"),
    (named({"offsets": [0, 2], "values": [97]}), "offsets of cats"),
    (named({"offsets": [0, 1], "values": [300]}), "bytes"),
])
@pytest.mark.parametrize("write", [json.dumps, ubjson])
def test_wrong_xgboost_files(db, write, changes, message):
    assert message in db.error("SELECT tensor_model(?)", write(changed(changes)))


LINEAR_LEAVES = ("is_linear=1\nleaf_const=0 0 0\n"
                 "num_features={}\nleaf_features={}\nleaf_coeff={}\nend")


@pytest.mark.parametrize("old, new, message", [
    ("left_child=1 -1", "left_child=1 0", "tree 0: a node is reached twice"),
    ("left_child=1 -1", "left_child=2 -1", "child is out of range"),
    ("left_child=1 -1", "left_child=1 -4", "child is out of range"),
    ("left_child=1 -1", "left_child=1", "left_child does not have a number for each split"),
    ("left_child=1 -1", "left_child=1 x", "expected a number in left_child"),
    ("split_feature=0", "split_feature=2", "feature is out of range"),
    ("num_leaves=3", "num_leaves=2000000000", "num_leaves"),
    ("decision_type=8", "decision_type=12", "decision_type"),
    ("threshold=0.5 0", "threshold=0.5 1", "categories are out of range"),
    ("threshold=0.5 0", "threshold=nan 0", "threshold is not a number"),
    ("cat_boundaries=0 1", "cat_boundaries=0 2000000000", "cat_boundaries"),
    ("cat_threshold=6", "cat_threshold=-1", "cat_threshold"),
    ("end", LINEAR_LEAVES.format("2 0 0", "0", "1"), "num_features"),
    ("end", LINEAR_LEAVES.format("1 0 0", "2", "1"), "leaf_features"),
    ("end", LINEAR_LEAVES.format("1 0 0", "0", ""), "coefficient"),
    ("end of trees", "", "cut short"),
    ("iteration=1", "iteration=2", "whole iterations"),
    ("iteration=1", "iteration=2000000000", "100000 outputs"),
    ("max_feature_idx=1\n", "", "no max_feature_idx"),
    ("idx=1", "idx=2147483647", "features, not 2147483648"),
    ("regression", "binary sigmoid:0", "sigmoid must be above 0"),
    ("feature_names=", "feature_names=a", "2 features, but 1 names"),
    ("of trees\n", "of trees\npandas_categorical:[[", "cut short"),
])
def test_wrong_lightgbm_files(db, old, new, message):
    file = lightgbm_file([TREE], 2)
    assert old in file
    assert message in db.error("SELECT tensor_model(?)", file.replace(old, new, 1))


@pytest.mark.parametrize("file, message", [
    ("", "XGBoost's JSON or UBJSON, LightGBM's text"),
    ("model.json", "the contents of a model's file"),
    ("{}", "JSON with coef"),
    (b"\x80\x04\x95", "pickle"),
    (b"binf\0\0\0?", "old binary format"),
    (b"{" + bytes(135) + b"\2" + bytes(7) + b"ab\4" + bytes(7) + b"dart", "old binary format"),
    (b"TF\xf5\xff", "not a fit"),
    ('{"a":' + "[" * 100_000, "more than 32 deep"),
    (b"{U\1a" + b"[" * 100_000, "more than 32 deep"),
    (b"{U\1a[#L\x7f" + bytes(7), "cut short"),
    (b"{U\1a[$Z#l\x7f\0\0\0", "a type of number"),
    (b"{U\1a[#i\xff}", "a length"),
    (b"{U\1a?}", "a UBJSON value"),
    ('{"coef": [1]} x', "nothing after the end"),
    ('{"coef": [1 2]}', "a comma"),
    ('{"coef": [1,]}', "a value"),
    ('{"coef" [1]}', "a key and a colon"),
    ('{"coef": [1], "coef": [1]}', "twice"),
    ('{"coef": [1], "bias": 1}', "unknown key 'bias'"),
    ('{"coef": []}', "features, not 0"),
    ('{"coef": [[1], [1, 2]]}', "1 and 2 weights"),
    ('{"coef": [null]}', "finite"),
    ('{"coef": [1], "intercept": [1, 2]}', "not 2"),
    ('{"coef": [1], "link": "probit"}', "identity, logistic, softmax or exp"),
    ('{"coef": [1], "link": "softmax"}', "each class"),
    ('{"coef": [1], "link": "exp", "classes": [0, 1]}', "no classes"),
    ('{"coef": [1], "classes": [1, 2, 3]}', "expected 2 classes"),
    ('{"coef": [1], "classes": [1, null]}', "a number or text"),
], ids=lambda value: repr(value[:24]))
def test_other_wrong_files(db, file, message):
    assert message in db.error("SELECT tensor_model(?)", file)


def test_a_threshold_is_rounded_once(db):
    # As a float64 this is halfway between 1 and the next float32, and would then round to 1.
    file = json.dumps(changed({})).replace("0.5", "1.00000005960464477539062501")
    assert db.call("tensor_predict", db.call("tensor_model", file), 1, 1) == 1


def test_a_file_without_counts_predicts_but_does_not_explain(db):
    for file in (json.dumps(changed({f"{FIRST}/sum_hessian": None})),
                 lightgbm_file([TREE], 2).replace("leaf_count", "other")):
        model = db.call("tensor_model", file)
        assert db.call("tensor_predict", model, 0, 2) == 1
        assert "training rows" in db.error("SELECT tensor_explain(?, 0, 2)", model)


def test_names_of_categories(db):
    words = ["x", " b", "é", "b", "[0, 1)"]
    ends = [len("".join(words[:i]).encode()) for i in range(len(words) + 1)]
    signed = [byte - 256 * (byte > 127) for byte in "".join(words).encode()]
    model = db.call("tensor_model", json.dumps(changed(
        {**named({"offsets": ends, "values": signed}), f"{FIRST}/split_indices": [0] * 5,
         f"{FIRST}/split_conditions/0": 3.5, "version": [3, 4, 0]}, width=1)))
    given = [" b", "é ", "b", "x", "unseen", 1, "[0, 1)", None]
    assert [db.call("tensor_predict", model, x) for x in given] == [1, 1, 2, 2, 2, 2, 4, 4]
    assert db.one("SELECT tensor_predict(?, tensor('[1]'))", model) == 1


def test_names_that_xgboost_garbled_need_a_vector(db):
    def model(last_byte):
        names = named({"values": []}, {"offsets": [0, 1, 3], "values": [97, 98, last_byte]})
        return db.call("tensor_model", json.dumps(changed({**names, "version": [3, 2, 0]})))

    garbled = model(-61)  # what that version writes for "a" and "bé"
    assert "pass one vector" in db.error("SELECT tensor_predict(?, 0, 'bé')", garbled)
    assert db.call("tensor_predict", garbled, "[0, 1]") == 1
    assert db.call("tensor_predict", model(ord("e")), 0, "be") == 1


@pytest.mark.parametrize("lists", ['[["a", "b", "c"], ["d"]]', '[["a"]]'])
def test_categories_that_match_no_feature_need_a_vector(db, lists):
    file = lightgbm_file([TREE], 2).replace("\n\n", "\nfeature_infos=[0:1] -1:1:2\n", 1)
    model = db.call("tensor_model", f"{file}pandas_categorical:{lists}")
    assert "pass one vector" in db.error("SELECT tensor_predict(?, 0, 1)", model)
    assert db.call("tensor_predict", model, "[0, 1]") == 1


@pytest.mark.parametrize("infos, lists, doubtful", [
    ("[0:2] -1:0:1:2", "[[10, 20, 30]]", True),
    ("[0:2] -1:0:1:2", '[["10", "20", "30"]]', True),
    ("[0:2] -1:0:1:2", '[["a", "b", "c"]]', False),
    ("[0:2] -1:0:1:2", "[[0, 1, 2]]", False),
    ("[0:1] -1:0:1:2", "[[10, 20, 30]]", False),
    ("[0:3] -1:0:1:2", "[[10, 20, 30]]", False),
    ("[0.5:2] -1:0:1:2", "[[10, 20, 30]]", False),
])
def test_names_that_could_be_another_features(db, infos, lists, doubtful):
    file = lightgbm_file([TREE], 2).replace("\n\n", f"\nfeature_infos={infos}\n", 1)
    file += f"pandas_categorical:{lists}"
    sql, second = "SELECT tensor_predict(tensor_model(?, NULL, ?), 0, ?)", json.loads(lists)[0][1]
    assert db.one(sql, file, "match=position", second) == 1
    if doubtful:
        assert "pass one vector" in db.error(sql, file, None, second)
    else:
        assert db.one(sql, file, None, second) == 1


@pytest.mark.parametrize("ending",
                         ["feature importances:", "parameters:", "pandas_categorical:null"])
def test_lightgbm_files_without_end_of_trees(db, ending):
    file = lightgbm_file([TREE], 2)
    old = file.replace("end of trees", ending)
    assert db.call("tensor_model", old) == db.call("tensor_model", file)


@pytest.mark.parametrize("kind, written, name",
                         [(12, -1, 2**16 - 1), (14, -2, 2**32 - 2), (13, -2, -2)])
def test_unsigned_categories_that_ubjson_wraps(db, kind, written, name):
    file = ubjson(changed(named({"values": []}, {"type": kind, "values": [0, written]})))
    assert db.call("tensor_predict", db.call("tensor_model", file), 0, name) == 1


def test_counts_that_were_all_zero(db):
    file = json.dumps(changed({"learner/objective/name": "count:poisson"}))
    assert db.call("tensor_predict", db.call("tensor_model", file), 0, 1) == 0
