"""Boosted trees, beside LightGBM on one thread. We read a table, and it is given typed arrays.

For `boost`, both grow the same trees from the same settings. For `auto`, both have their defaults.
We are given each CSV file as text, while LightGBM gets numbers, native categories, and prose as
1,000 TF-IDF terms, all made beforehand. Every fifth row is held out, and the answer is the loss on
those rows: the RMSE or the log-loss, or the geometric mean of these over several tables.

`auto` reads the directory `tables` of TENSOR_DATA. Its tables.json lists the `name` of each CSV
file, its `label`, and its `task`, which is "regression" or else a kind of classification.
"""

import csv
import json
import os
import sqlite3
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import queries
from datasets import Dataset, Rows, Unavailable
from goals import Faster, Memory, Within
from model import EXTENSION, OURS, Column, Contender, Results, Setting, Trial, Workload, require
from queries import Query

NAMES = [f"x{i}" for i in range(28)]
HELPED, LIGHTGBM = "ours, one helper", "LightGBM"


@dataclass(frozen=True)
class Loss:
    factor: float

    def __str__(self) -> str:
        return f"within {self.factor:g}× the loss of {LIGHTGBM}"

    def judge(self, workload: Workload, results: Results) -> Optional[tuple[str, bool]]:
        ours, theirs = (results[workload.name][name] for name in (OURS, LIGHTGBM))
        if not (ours.measured and theirs.measured):
            return None
        ratio = ours.answer[0] / theirs.answer[0]
        return f"{ratio:.3f}×", ratio <= self.factor


def _loss(y: NDArray[Any], predicted: NDArray[Any], classes: Optional[list[Any]]) -> float:
    if not classes:
        return float(np.sqrt(np.mean((y.astype(float) - predicted) ** 2)))
    chances = predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])
    given = chances[np.arange(len(y)), [classes.index(label) for label in y]]
    return float(-np.log(np.maximum(given, 2**-52)).mean())


def _our_loss(db: sqlite3.Connection, model: bytes) -> float:
    rows = db.execute("SELECT label, tensor_json(prediction) FROM tpredict('test', ?)", [model])
    y, predicted = zip(*((label, json.loads(prediction)) for label, prediction in rows))
    described, = db.execute("SELECT tensor_model_json(?)", [model]).fetchone()
    return _loss(np.array(y, object), np.array(predicted), json.loads(described)["classes"])


def _interacting_rows(random: Generator, rows: int) -> Rows:
    for start in range(0, rows, 1 << 16):
        x = random.normal(size=(min(rows - start, 1 << 16), len(NAMES)))
        score = (np.sin(2 * x[:, :6]).sum(1) + (x[:, 6:10] * x[:, 10:14]).sum(1)
                 + x[:, 14:20].sum(1) / 3 + random.logistic(size=len(x)))
        yield from np.column_stack([x, score > 0]).tolist()


SIGNALS = Dataset(
    "signals", ", ".join(f"{name} REAL" for name in NAMES) + ", y INTEGER", 250_000,
    _interacting_rows,
    """CREATE TABLE test AS SELECT * FROM signals WHERE rowid % 5 = 0;
       DELETE FROM signals WHERE rowid % 5 = 0; VACUUM""",
)
BOOST = (f"SELECT model FROM ttrain('signals', 'y label, {' number, '.join(NAMES)} number', "
         "'model=trees, rounds=100, leaves=31, min_rows=20, l2=0, column_share=1')")


def _boost(name: str, helpers: int) -> Contender:
    def start(setting: Setting) -> Trial:
        trial = Query(BOOST, f"PRAGMA threads = {helpers}").start(setting, Column.OURS)
        db = _loaded(queries.connect(setting))
        return Trial(trial.run, lambda rows: _our_loss(db, rows[0][0]), trial.versions)

    return Contender(name, Column.OURS, start, BOOST + ";")


def _boost_by_lightgbm(setting: Setting) -> Trial:
    lightgbm, db = require("lightgbm"), queries.connect(setting)
    rows, test = (np.array(db.execute(f"SELECT * FROM {table}").fetchall(), np.float32)
                  for table in ("signals", "test"))
    x, y = rows[:, :-1].copy(), rows[:, -1].copy()
    parameters = {"objective": "binary", "num_threads": 1, "verbose": -1}
    return Trial(lambda: lightgbm.train(parameters, lightgbm.Dataset(x, y), 100),
                 lambda booster: _loss(test[:, -1], booster.predict(test[:, :-1]), [0, 1]),
                 {LIGHTGBM: lightgbm.__version__})


def _loaded(db: sqlite3.Connection) -> sqlite3.Connection:
    db.enable_load_extension(True)
    db.load_extension(str(EXTENSION))
    return db


@dataclass(frozen=True)
class PublicTable:
    label: str
    classifies: bool
    header: list[str]
    cells: NDArray[Any]

    @property
    def held_out(self) -> NDArray[Any]:
        return np.array([row % 5 == 4 for row in range(len(self.cells))])


def _public_tables(setting: Setting) -> list[PublicTable]:
    listing = Path(os.environ.get("TENSOR_DATA", ""), "tables", "tables.json")
    if not listing.exists():
        raise Unavailable("TENSOR_DATA names no directory with tables/tables.json")
    tables = []
    for entry in json.loads(listing.read_text()):
        with listing.with_name(f"{entry['name']}.csv").open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        cells = np.array(rows[:max(len(rows) // setting.shrink, 300)], object)
        tables.append(PublicTable(entry["label"], entry["task"] != "regression", header, cells))
    return tables


def _imported(table: PublicTable, helpers: int) -> sqlite3.Connection:
    db = _loaded(sqlite3.connect(":memory:"))
    db.execute(f"PRAGMA threads = {helpers}")
    columns = ", ".join(f'"{name}" TEXT' for name in table.header)
    for name, chosen in ("train", ~table.held_out), ("test", table.held_out):
        db.execute(f"CREATE TABLE {name}({columns})")
        db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(table.header))})",
                       table.cells[chosen].tolist())
    db.commit()
    return db


def _auto(name: str, helpers: int) -> Contender:
    sql = "SELECT model FROM ttrain('train', ? || ' label, *', ?)"

    def start(setting: Setting) -> Trial:
        jobs = [(_imported(table, helpers),
                 [f'"{table.label}"', "task=classification" if table.classifies else None])
                for table in _public_tables(setting)]
        return Trial(lambda: [(db, db.execute(sql, given).fetchone()[0]) for db, given in jobs],
                     lambda models: statistics.geometric_mean(_our_loss(*each) for each in models))

    return Contender(name, Column.OURS, start, sql + ";")


def _typed(table: PublicTable) -> tuple[NDArray[Any], list[int]]:
    """The features, and which of them are categories."""
    columns: list[NDArray[Any]] = []
    categories = []
    for name, cells in zip(table.header, table.cells.T):
        if name == table.label:
            continue
        try:
            columns.append(np.array([float(cell or "nan") for cell in cells]))
        except ValueError:
            if statistics.fmean(len(cell.split()) for cell in cells) > 5:
                text = require("sklearn.feature_extraction.text")
                terms = text.TfidfVectorizer(max_features=1000)
                columns += list(terms.fit(cells[~table.held_out]).transform(cells).toarray().T)
            else:
                categories.append(len(columns))
                columns.append(np.unique(cells, return_inverse=True)[1])
    return np.column_stack(columns).astype(np.float32), categories


def _auto_by_lightgbm(setting: Setting) -> Trial:
    lightgbm, jobs, tests = require("lightgbm"), [], []
    for table in _public_tables(setting):
        x, categories = _typed(table)
        y = table.cells[:, table.header.index(table.label)]
        y = np.unique(y, return_inverse=True)[1] if table.classifies else y.astype(float)
        kind = lightgbm.LGBMClassifier if table.classifies else lightgbm.LGBMRegressor
        held = table.held_out
        jobs.append((kind(n_jobs=1, verbose=-1), x[~held], y[~held], categories))
        tests.append((x[held], y[held]))

    def loss(models: list[Any]) -> float:
        return statistics.geometric_mean(
            _loss(y, model.booster_.predict(x), list(getattr(model, "classes_", [])))
            for model, (x, y) in zip(models, tests))

    return Trial(lambda: [model.fit(x, y, categorical_feature=at) for model, x, y, at in jobs],
                 loss, {LIGHTGBM: lightgbm.__version__})


# The answers are losses of different models. A goal compares them closely, at the full scale.
WORKLOADS = [
    Workload("boost", "`ttrain` of 100 trees of 31 leaves on 200,000 rows of 28 numbers", SIGNALS,
             [_boost(OURS, 0), _boost(HELPED, 1),
              Contender(LIGHTGBM, Column.PYTHON, _boost_by_lightgbm)],
             [Faster(2, LIGHTGBM), Faster(3, LIGHTGBM), Loss(1.01), Faster(1.5, OURS, by=HELPED)],
             0.1),
    Workload("boost-10x", "The same on 2,000,000 rows", SIGNALS.times(10),
             [_boost(OURS, 0), _boost(HELPED, 1)],
             [Within(12, "boost"), Memory(170)]),
    Workload("auto", "`ttrain` with no options on public tables", None,
             [_auto(OURS, 0), _auto(HELPED, 1),
              Contender(LIGHTGBM, Column.PYTHON, _auto_by_lightgbm)],
             [Within(5, LIGHTGBM), Loss(0.95)], 0.4),
]
