"""Trains small models with XGBoost or LightGBM, and records what the library says of hard rows.

usage: boosters.py [xgboost] [lightgbm]

It runs in whichever Python has the libraries, and prints JSON: the named cases of each. A case has
the model's files in hex, rows, and the library's answers for them.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse

ROWS, WIDTH, ROUNDS = 240, 5, 3
random = np.random.default_rng(7)
X = random.normal(size=(ROWS, WIDTH))
X[:, 3] = random.integers(0, 40, ROWS)  # codes, where a case asks for categories
X[random.random(ROWS) < 0.3, 1] = 0
SCORE = X[:, 0] + X[:, 1] * X[:, 2] + (X[:, 1] == 0) + X[:, 3] % 3 + random.normal(0, 0.1, ROWS)
X[(SCORE > 2) & (random.random(ROWS) < 0.3), 0] = np.nan
X[random.random(ROWS) < 0.1, 3] = np.nan
POSITIVE = np.exp(SCORE / 3)
BINARY = (SCORE > 1).astype(float)
THREE = np.digitize(SCORE, [0.5, 2]).astype(float)
TOWNS = ["Thun", "Zürich", "[0, 10)", "a much longer name", "a much longer name too", "7"]
FRAME = pd.DataFrame({
    "size": X[:, 0],
    "town": pd.Categorical.from_codes(np.nan_to_num(X[:, 3], nan=-1).astype(int) % 7 - 1, TOWNS),
    "floor": pd.Categorical(np.array([30, -2, 10])[THREE.astype(int)]),
})


def hard_rows(splits, dtype, categorical):
    """Each threshold and its neighbors, in rows that are likely to reach it; then odd values."""
    rows = [X[:12]]
    odd = [np.nan, 0, -0.0, 1e-36, -1e-36, 1e-34, 1e30, -1e30]
    for feature, threshold in splits:
        at = dtype(threshold)
        rows.append(np.repeat(X[random.integers(0, ROWS, 2)], 4, axis=0))
        rows[-1][:, feature] = 2 * [np.nextafter(at, dtype(-np.inf)), at,
                                    np.nextafter(at, dtype(np.inf)),
                                    np.nextafter(float(at), -np.inf)]
    for feature in range(WIDTH):
        values = [np.nan, -1, -0.5, 2.5, 1000, *range(41)] if categorical and feature == 3 else odd
        rows.append(X[random.integers(0, ROWS, len(values))])
        rows[-1][:, feature] = values
    return np.vstack(rows)


def with_absent_entries(rows):
    """Zeros and NaN stay stored."""
    stored = random.random(rows.shape) < 0.7
    starts = np.concatenate([[0], np.cumsum(stored.sum(1))])
    entries = rows[stored], np.nonzero(stored)[1], starts
    return stored, scipy.sparse.csr_matrix(entries, rows.shape)


def frame_rows(frame):
    return frame.astype(object).where(frame.notna(), None).values.tolist()


def xgboost_files(model):
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, name) for name in ("model.json", "model.ubj")]
        for path in paths:
            model.save_model(path)
        return [path.read_bytes().hex() for path in paths]


def xgboost_case(xgb, parameters, label=SCORE, categorical=False, **data):
    kinds = {"feature_types": list("qqqcq"), "enable_categorical": True} if categorical else {}
    matrix = xgb.DMatrix(X, label, **kinds, **data)
    booster = xgb.train({"max_depth": 3, "nthread": 1, "tree_method": "hist", **parameters},
                        matrix, ROUNDS)
    booster = xgb.Booster({"nthread": 1}, model_file=booster.save_raw("ubj"))
    forest = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    splits = {(feature, threshold) for tree in forest.get("gbtree", forest)["model"]["trees"]
              for feature, threshold, left, kind in zip(
                  tree["split_indices"], tree["split_conditions"], tree["left_children"],
                  tree["split_type"]) if left >= 0 and not kind}
    rows = hard_rows(sorted(splits), np.float32, categorical)
    stored, sparse = with_absent_entries(rows)
    dense = xgb.DMatrix(rows, **kinds)
    case = {"files": xgboost_files(booster), "rows": rows, "stored": stored,
            "prediction": booster.predict(dense),
            "margin": booster.predict(dense, output_margin=True),
            "sparse": booster.predict(xgb.DMatrix(sparse, **kinds), output_margin=True),
            "two iterations": booster.predict(dense, output_margin=True, iteration_range=(0, 2))}
    if parameters.get("multi_strategy") is None:
        case["explanation"] = booster.predict(dense, pred_contribs=True)
    return case


def xgboost_cases():
    import xgboost as xgb

    xgb.set_config(verbosity=0)
    version = tuple(map(int, xgb.__version__.split(".")[:2]))
    pair = np.column_stack([SCORE, POSITIVE])
    classes = {"num_class": 3}
    plans = {name: ({"objective": name, **parameters}, label) for names, parameters, label in [
        ("reg:squarederror reg:pseudohubererror reg:absoluteerror", {}, SCORE),
        ("reg:squaredlogerror reg:gamma reg:tweedie count:poisson survival:cox", {}, POSITIVE),
        ("reg:logistic binary:logistic binary:logitraw binary:hinge", {"base_score": 0.3}, BINARY),
        ("multi:softmax multi:softprob", classes, THREE),
    ] for name in names.split()}
    plans.update({
        "dart": ({"booster": "dart", "rate_drop": 0.5, "one_drop": 1}, SCORE),
        "forest": ({"objective": "multi:softprob", **classes, "num_parallel_tree": 2,
                    "subsample": 0.5, "max_depth": 2}, THREE),
        "pruned": ({"tree_method": "exact", "gamma": 20, "max_depth": 5}, SCORE),
        "tiny base_score": ({"objective": "reg:logistic", "base_score": 1e-8}, BINARY),
        "one leaf": ({"gamma": 1e9}, SCORE),
        "deep": ({"max_depth": 12, "min_child_weight": 0}, SCORE),
        "two targets": ({}, pair),
        "two labels": ({"objective": "binary:logistic"}, pair > 1),
    })
    if version >= (2, 0):
        vectors = {"multi_strategy": "multi_output_tree"}
        plans["reg:quantileerror"] = (
            {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55], "eta": 1},
            SCORE)
        plans["vector leaves"] = (vectors, pair)
        plans["vector classes"] = ({"objective": "multi:softprob", **classes, **vectors}, THREE)
    if version >= (3, 2):
        plans["constant labels"] = ({"objective": "binary:logistic"},
                                    np.column_stack([BINARY, 0 * BINARY, 0 * BINARY + 1]))
    if version >= (3, 3):
        plans["reg:expectileerror"] = (
            {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.5, 0.8]}, SCORE)
    cases = {name: xgboost_case(xgb, *plan) for name, plan in plans.items()}
    for name in "rank:pairwise", "rank:ndcg", "rank:map":
        cases[name] = xgboost_case(xgb, {"objective": name, "min_child_weight": 0}, BINARY,
                                   group=[ROWS // 4] * 4)
    cases["survival:aft"] = xgboost_case(xgb, {"objective": "survival:aft"}, None,
                                         label_lower_bound=POSITIVE, label_upper_bound=POSITIVE * 2)
    cases["categories"] = xgboost_case(xgb, {"max_cat_to_onehot": 1}, categorical=True)
    cases["one category"] = xgboost_case(xgb, {"max_cat_to_onehot": 99}, categorical=True)

    early = xgb.XGBRegressor(n_estimators=40, learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    early.fit(X[:120], SCORE[:120], eval_set=[(X[120:], SCORE[120:])], verbose=False)
    assert early.best_iteration + 1 < early.get_booster().num_boosted_rounds()
    cases["early"] = {"files": xgboost_files(early), "rows": X, "prediction": early.predict(X)}
    if version >= (3, 1):
        matrix = xgb.DMatrix(FRAME, SCORE, enable_categorical=True)
        booster = xgb.train({"nthread": 1}, matrix, ROUNDS)
        cases["frame"] = {"files": xgboost_files(booster), "frame": frame_rows(FRAME),
                          "prediction": booster.predict(matrix)}
    linear = xgb.train({"booster": "gblinear", "nthread": 1}, xgb.DMatrix(X, SCORE), 1)
    cases["refused"] = {"gblinear": linear.save_raw("json").hex()}
    return cases


LIGHTGBM = {"num_leaves": 6, "min_data_in_leaf": 3, "min_data_per_group": 3, "cat_smooth": 1,
            "learning_rate": 0.5, "num_threads": 1, "verbose": -1}


def lightgbm_splits(node):
    if "split_feature" not in node:
        return set()
    own = {(node["split_feature"], node["threshold"])} if node["decision_type"] == "<=" else set()
    return own | lightgbm_splits(node["left_child"]) | lightgbm_splits(node["right_child"])


def lightgbm_case(lgb, parameters, label=SCORE, categorical=False, **data):
    dataset = lgb.Dataset(X, label, categorical_feature=[3] if categorical else "auto", **data)
    text = lgb.train({**LIGHTGBM, **parameters}, dataset, ROUNDS).model_to_string()
    booster = lgb.Booster({"num_threads": 1}, model_str=text)
    splits = set().union(*(lightgbm_splits(tree["tree_structure"])
                           for tree in booster.dump_model()["tree_info"]))
    rows = hard_rows(sorted(splits), np.float64, categorical)
    stored, sparse = with_absent_entries(rows)
    averages = parameters.get("boosting") == "rf"
    divisor = ROUNDS if averages else 1
    case = {"files": [text.encode().hex(), ("\ufeff" + text.replace("\n", "\r\n")).encode().hex()],
            "rows": rows, "stored": stored, "prediction": booster.predict(rows),
            "margin": booster.predict(rows, raw_score=True) / divisor,
            "sparse": booster.predict(sparse, raw_score=True) / divisor}
    if booster.current_iteration() >= 2:
        case["two iterations"] = (booster.predict(rows, raw_score=True, num_iteration=2)
                                  / (2 if averages else 1))
    if not parameters.get("linear_tree"):
        case["explanation"] = booster.predict(rows, pred_contrib=True) / divisor
    return case


def lightgbm_cases():
    import lightgbm as lgb

    plans = {name: ({"objective": name, **parameters}, label) for names, parameters, label in [
        ("regression regression_l1 huber fair quantile mape", {}, SCORE),
        ("poisson gamma tweedie", {}, POSITIVE),
        ("binary cross_entropy cross_entropy_lambda", {"sigmoid": 0.6}, BINARY),
        ("multiclass multiclassova", {"num_class": 3, "sigmoid": 1.5}, THREE),
    ] for name in names.split()}
    plans.update({f"{name} sqrt": ({"objective": name, "reg_sqrt": True}, SCORE)
                  for name in "regression regression_l1 huber fair quantile mape".split()})
    plans.update({
        "rf": ({"objective": "binary", "boosting": "rf", "bagging_freq": 1,
                "bagging_fraction": 0.6}, BINARY),
        "dart": ({"boosting": "dart", "drop_rate": 0.9, "skip_drop": 0}, SCORE),
        "linear leaves": ({"linear_tree": True}, SCORE),
        "zero is missing": ({"zero_as_missing": True, "num_leaves": 16}, SCORE),
        "nothing is missing": ({"use_missing": False}, SCORE),
        "one leaf": ({"min_gain_to_split": 1e9}, SCORE),
        "deep": ({"num_leaves": 70, "min_data_in_leaf": 1}, SCORE),
    })
    cases = {name: lightgbm_case(lgb, *plan) for name, plan in plans.items()}
    for name in "lambdarank", "rank_xendcg":
        cases[name] = lightgbm_case(lgb, {"objective": name}, THREE, group=[ROWS // 4] * 4)
    cases["categories"] = lightgbm_case(lgb, {"num_leaves": 12}, categorical=True)

    booster = lgb.train(LIGHTGBM, lgb.Dataset(FRAME, SCORE), ROUNDS)
    frame = FRAME.assign(town=FRAME.town.cat.rename_categories({"Thun": "unseen"}))
    cases["frame"] = {"files": [booster.model_to_string().encode().hex()],
                      "frame": frame_rows(frame), "prediction": booster.predict(frame)}
    custom = lgb.train({**LIGHTGBM, "objective": lambda guess, _: (guess - SCORE, np.ones(ROWS))},
                       lgb.Dataset(X, SCORE), 1)
    cases["refused"] = {"custom": custom.model_to_string().encode().hex(),
                        "dump_model": json.dumps(booster.dump_model()).encode().hex()}
    return cases


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    makers = {"xgboost": xgboost_cases, "lightgbm": lightgbm_cases}
    made = {library: makers[library]() for library in sys.argv[1:]}
    print(json.dumps(made, default=lambda array: array.tolist()))
