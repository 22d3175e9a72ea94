"""Scoring with boosted trees, beside the libraries that trained them, which score from memory.

Our model is compiled and bound beforehand, and reads its rows from a table. For one raw row we also
apply a fit of 20 z-scores, while XGBoost is given finished features.

usage: model_workloads.py DATABASE

That trains the LightGBM model, in the Python that has the library.
"""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import queries
from datasets import Dataset, Rows, Unavailable
from goals import Faster
from model import EXTENSION, Column, Contender, Setting, Trial, Workload, require
from queries import Query, ours

NAMES = [f"x{i}" for i in range(20)]
INPUTS = ", ".join(NAMES)
ROUNDS, DEPTH, TRAINING_ROWS, FEW_ROWS = 300, 6, 20_000, 500
Matrix = NDArray[Any]


def _labeled_rows(random: Generator, rows: int) -> Rows:
    x = random.normal(size=(rows, len(NAMES)))
    score = np.sin(2 * x).sum(1) + (x[:, :10] * x[:, 10:]).sum(1) + random.normal(size=rows)
    return (row.tolist() for row in np.column_stack([x, score > 0]))


def _matrix(db: sqlite3.Connection, table: str, rows: int = -1, columns: str = INPUTS) -> Matrix:
    return np.array(db.execute(f"SELECT {columns} FROM {table} LIMIT {rows}").fetchall())


def _training_rows(path: Path, table: str) -> tuple[Matrix, Matrix]:
    with closing(sqlite3.connect(path)) as db:
        return _matrix(db, table, TRAINING_ROWS), _matrix(db, table, TRAINING_ROWS, "y").ravel()


def _train_xgboost(path: Path) -> bytes:
    xgboost = require("xgboost")
    rows = xgboost.DMatrix(*_training_rows(path, "for_xgboost"), feature_names=NAMES)
    parameters = {"objective": "binary:logistic", "max_depth": DEPTH, "eta": 0.1,
                  "tree_method": "hist", "nthread": 1}
    return bytes(xgboost.train(parameters, rows, ROUNDS).save_raw("json"))


def _train_lightgbm(path: Path) -> str:
    lightgbm = require("lightgbm")
    rows = lightgbm.Dataset(*_training_rows(path, "for_lightgbm"), feature_name=NAMES)
    parameters = {"objective": "binary", "max_depth": DEPTH, "num_leaves": 2**DEPTH,
                  "num_threads": 1, "verbose": -1}
    return str(lightgbm.train(parameters, rows, ROUNDS).model_to_string())


def _train_lightgbm_in_peers(path: Path) -> bytes:
    done = subprocess.run([os.environ.get("TENSOR_PEERS", sys.executable), __file__, path],
                          capture_output=True)
    if done.returncode:
        raise Unavailable(done.stderr.decode().strip().rpartition("\n")[2])
    return done.stdout


@dataclass(frozen=True)
class Trained(Dataset):
    """It also has the table `trained`, whose one `file` is a model of its first rows."""

    train: Callable[[Path], bytes] = _train_xgboost

    def make(self, cache: Path, shrink: int) -> None:
        super().make(cache, shrink)
        path = self.path(cache, shrink)
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            if not db.execute("PRAGMA table_info(trained)").fetchall():
                db.execute("CREATE TABLE trained AS SELECT ? AS file", [self.train(path)])


COLUMNS = ", ".join(f"{name} REAL" for name in [*NAMES, "y"])
FOR_XGBOOST = Trained("for_xgboost", COLUMNS, 100_000, _labeled_rows)
FOR_LIGHTGBM = Trained("for_lightgbm", COLUMNS, 100_000, _labeled_rows,
                       train=_train_lightgbm_in_peers)
MODEL = "SELECT tensor_model(file) FROM trained"
MODEL_WITH_FIT = ("SELECT tensor_model(file, fit) FROM trained, "
                  f"tfit('for_xgboost', '{', '.join(f'{name} zscore' for name in NAMES)}')")


def _file(db: sqlite3.Connection) -> bytes:
    return bytes(db.execute("SELECT file FROM trained").fetchone()[0])


def _xgboost(job: Callable[[Any, Matrix], Callable[[], Any]]) -> Contender:
    """`job` takes the booster and all the rows, and gives what is timed."""
    def start(setting: Setting) -> Trial:
        xgboost, db = require("xgboost"), queries.connect(setting)
        booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(_file(db)))
        booster.feature_names = None
        return Trial(job(booster, _matrix(db, setting.table)),
                     lambda result: float(np.abs(result).sum(dtype=float)),
                     {"XGBoost": xgboost.__version__})

    return Contender("XGBoost", Column.PYTHON, start)


def _all_rows(booster: Any, rows: Matrix) -> Callable[[], Any]:
    single = rows.astype(np.float32)
    return lambda: booster.inplace_predict(single)


def _row_by_row(booster: Any, rows: Matrix) -> Callable[[], Any]:
    """XGBoost is given the features; ours makes them from the raw row."""
    features = ((rows - rows.mean(0)) / rows.std(0)).astype(np.float32)[:FEW_ROWS, None]
    return lambda: [booster.inplace_predict(row) for row in features]


def _contributions(booster: Any, rows: Matrix) -> Callable[[], Any]:
    matrix = require("xgboost").DMatrix(rows[:FEW_ROWS])
    return lambda: booster.predict(matrix, pred_contribs=True)


def _lightgbm(setting: Setting) -> Trial:
    lightgbm, db = require("lightgbm"), queries.connect(setting)
    booster = lightgbm.Booster(model_str=_file(db).decode())
    rows = _matrix(db, setting.table)
    return Trial(lambda: booster.predict(rows, num_threads=1), np.sum,
                 {"LightGBM": lightgbm.__version__})


def _statement_for_each_row(setting: Setting) -> Trial:
    """Python's sqlite3 copies the model each time that it is bound."""
    db = queries.connect(setting)
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    model, = db.execute(MODEL_WITH_FIT).fetchone()
    rows = [[model, *row] for row in _matrix(db, setting.table, FEW_ROWS).tolist()]
    sql = f"SELECT tensor_predict(?{', ?' * len(NAMES)})"
    return Trial(lambda: [db.execute(sql, row).fetchone() for row in rows], np.sum)


def _tpredict(table: str) -> list[Contender]:
    sql = f"SELECT total(prediction) FROM tpredict('{table}', ?1)"
    helped = Query(sql, setup="PRAGMA threads = 1;", bind=MODEL)
    return [ours(sql, bind=MODEL), helped.contender("ours, one helper", Column.OURS)]


FEW = f"(SELECT * FROM for_xgboost LIMIT {FEW_ROWS})"
STATEMENTS = "ours, a statement a row"
WORKLOADS = [
    Workload("tpredict-xgboost", "`tpredict` of 100,000 rows: 300 trees of depth 6, 20 features",
             FOR_XGBOOST, [*_tpredict("for_xgboost"), _xgboost(_all_rows)],
             [Faster(2, "XGBoost"), Faster(4, "XGBoost")], 1e-6),
    Workload("tpredict-lightgbm", "The same with LightGBM's trees", FOR_LIGHTGBM,
             [*_tpredict("for_lightgbm"), Contender("LightGBM", Column.PYTHON, _lightgbm)],
             [Faster(3, "LightGBM")]),
    Workload("predict-row", "`tensor_predict` of 500 raw rows, one at a time, through a fit and "
             "those trees", FOR_XGBOOST,
             [ours(f"SELECT total(tensor_predict(?1, {INPUTS})) FROM {FEW}", bind=MODEL_WITH_FIT),
              Contender(STATEMENTS, Column.OURS, _statement_for_each_row), _xgboost(_row_by_row)],
             [Faster(20, "XGBoost"), Faster(20, "XGBoost", by=STATEMENTS)], 1e-6),
    Workload("explain", "`tensor_explain` of 500 rows under those trees", FOR_XGBOOST,
             [ours(f"SELECT total(tensor_sum(tensor_abs(tensor_explain(?1, {INPUTS})))) FROM {FEW}",
                   bind=MODEL), _xgboost(_contributions)],
             [Faster(1, "XGBoost")], 1e-5),
]

if __name__ == "__main__":
    print(_train_lightgbm(Path(sys.argv[1])), end="")
