"""Training on the census, beside a scikit-learn pipeline that reads the same table.

Both sides prepare 14 columns and fit a logistic model with the same L2 penalty. scikit-learn's
default solver stops short of the optimum, so the losses need only agree to 0.2%.
"""

from typing import Any

import datasets
from goals import Faster
from model import Contender, Setting, Trial, Workload, require
from peers import _by_both_readers, _frame_reader, _rehearsed
from queries import ours
from sql_workloads import CENSUS_CATEGORIES, CENSUS_NUMBERS

SPEC = ", ".join(["income label"] + [f"{name} zscore" for name in CENSUS_NUMBERS]
                 + [f"{name} onehot" for name in CENSUS_CATEGORIES])


def _pipeline() -> list[Contender]:
    """Its default solver stops short of the optimum, so the answer is compared loosely."""
    def start(setting: Setting, adbc: bool) -> Trial:
        steps = require("sklearn.preprocessing")
        read, versions = _frame_reader(setting, adbc)
        pipeline = require("sklearn.pipeline").make_pipeline(
            require("sklearn.compose").ColumnTransformer([
                ("numbers", steps.StandardScaler(), CENSUS_NUMBERS),
                ("categories", steps.OneHotEncoder(), CENSUS_CATEGORIES),
            ]),
            require("sklearn.linear_model").LogisticRegression(max_iter=1000),
        )

        def train(sql: str) -> Any:
            frame = read(sql)
            pipeline.fit(frame, frame.income)
            return frame

        def loss(frame: Any) -> Any:
            return require("sklearn.metrics").log_loss(frame.income, pipeline.predict_proba(frame))

        columns = ", ".join([*CENSUS_NUMBERS, *CENSUS_CATEGORIES, "income"])
        return Trial(_rehearsed(train, columns, setting), loss,
                     {**versions, "scikit-learn": require("sklearn").__version__})

    return _by_both_readers("scikit-learn", start)


WORKLOADS = [
    Workload("ttrain", "`ttrain` of a logistic model on 14 columns of 32,561 census rows",
             datasets.CENSUS, [ours(f"SELECT loss FROM ttrain('census', '{SPEC}')"), *_pipeline()],
             [Faster(2, "scikit-learn"), Faster(2, "scikit-learn by ADBC")], 2e-3),
]
