"""Run by test_estimators.py in the Python that has LightGBM and the newest of the other libraries.

Prints, for each estimator, how far its predictions in SQL are from its own.
"""

import json
import sqlite3
import sys

import lightgbm
import numpy as np
import sqlite_tensor
import xgboost
from sklearn import linear_model
from sqlite_tensor.arrays import to_numpy
from sqlite_tensor.models import from_estimator, training_data

SMALL = {"n_estimators": 8, "n_jobs": 1}
WITH_GAPS, FILLED = "a number, c onehot", "a zscore(fill=mean), c onehot"
CASES = {
    "XGBRegressor": (xgboost.XGBRegressor(**SMALL), "y", WITH_GAPS),
    "XGBClassifier": (xgboost.XGBClassifier(**SMALL), "y > 3", WITH_GAPS),
    "LGBMRegressor": (lightgbm.LGBMRegressor(**SMALL, verbose=-1), "y", WITH_GAPS),
    "LGBMClassifier": (lightgbm.LGBMClassifier(**SMALL, verbose=-1), "y % 3", WITH_GAPS),
    "stars": (lightgbm.LGBMClassifier(**SMALL, verbose=-1), "1 + y % 5", WITH_GAPS),
    "words": (lightgbm.LGBMClassifier(**SMALL, verbose=-1), """iif(y > 3, 'a "b"', 'é')""", FILLED),
    "PoissonRegressor": (linear_model.PoissonRegressor(), "y", FILLED),
    "LogisticRegression": (linear_model.LogisticRegression(), "'c' || (y % 3)", FILLED),
}


def distance(db, estimator, label, spec):
    source = f"SELECT a, c, {label} AS y FROM s"
    (fit,) = db.execute("SELECT fit FROM tfit(?, ?)", (source, f"y label, {spec}")).fetchone()
    x, y, _ = training_data(db, source, fit)
    estimator.fit(x, y)
    theirs = getattr(estimator, "predict_proba", estimator.predict)(x)
    if theirs.shape[1:] == (2,):
        theirs = theirs[:, 1]
    if hasattr(estimator, "classes_"):
        model = from_estimator(db, estimator, fit)
        rows = db.execute("SELECT predicted_class FROM tpredict('s', ?)", [model])
        assert [label for (label,) in rows] == estimator.predict(x).tolist()
    farthest = 0.0
    for given in estimator, getattr(estimator, "booster_", estimator):
        model = from_estimator(db, given, fit)
        rows = db.execute("SELECT prediction FROM tpredict('s', ?)", [model])
        farthest = max(abs(np.array([to_numpy(row[0]) for row in rows]) - theirs).max(), farthest)
    return float(farthest)


def check_that_stopping_early_is_refused(db):
    estimator = lightgbm.LGBMClassifier(**SMALL, verbose=-1, pred_early_stop=True)
    with np.testing.assert_raises_regex(ValueError, "pred_early_stop"):
        from_estimator(db, estimator.fit([[0], [1]], [0, 1]))


def main():
    db = sqlite3.connect(sys.argv[1])
    sqlite_tensor.load(db)
    check_that_stopping_early_is_refused(db)
    print(json.dumps({name: distance(db, *case) for name, case in CASES.items()}))


if __name__ == "__main__":
    main()
