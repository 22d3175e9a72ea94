"""A build has the learning tables unless it is a core build."""

import os


def test_learning_is_whole_or_absent(db):
    modules = {name for name, in db.rows("SELECT name FROM pragma_module_list")}
    learning = {"t" + name for name in ["apply", "drift", "fit", "predict", "profile", "train"]}
    assert {"tdedup", "treduce", "tvocab"} <= modules
    assert modules & learning == (set() if os.environ.get("TENSOR_CORE") else learning)
