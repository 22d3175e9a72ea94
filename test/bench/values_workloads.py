"""Whole tensors as values: summing a column that is stored as them, and printing their floats.

DuckDB has the same numbers, one in each row of a DOUBLE column. We read the tensors from a table,
and json.dumps has Python lists ready.
"""

import json
import struct
from typing import Any

import numpy as np
from numpy.random import Generator

import datasets
from datasets import Dataset, Rows
from goals import Faster
from model import Column, Contender, Setting, Trial, Workload, require
from queries import connect, ours, scan

WIDTH = 4096
# A dense float64 vector's header, from docs/formats.md.
HEADER = b"TN\xf5\xff" + struct.pack("<4Bq", 1, 2, 0, 1, WIDTH)
DUCKDB, DUMPS = "DuckDB own file, 1 thread", "json.dumps"


def _tensors(random: Generator, rows: int) -> Rows:
    return ([HEADER + random.normal(100, 50, WIDTH).tobytes()] for _ in range(max(rows, 1)))


TENSORS = Dataset("tensors", "x BLOB", 2 * datasets.MILLION // WIDTH, _tensors)


def stored_arrays(setting: Setting) -> list[Any]:
    return [np.frombuffer(blob, offset=len(HEADER))
            for blob, in connect(setting).execute("SELECT x FROM tensors")]


def _duckdb_sum(setting: Setting) -> Trial:
    """Over the same numbers, one in each row of a DOUBLE column."""
    duckdb, path = require("duckdb"), setting.database.with_suffix(".flat.duckdb")
    path.unlink(missing_ok=True)
    db = duckdb.connect(str(path), config={"threads": 1})
    db.register("numbers", require("pyarrow").table({"x": np.concatenate(stored_arrays(setting))}))
    db.execute("CREATE TABLE reals AS SELECT x FROM numbers; CHECKPOINT")
    sql = "SELECT sum(x) FROM reals"
    db.execute(sql).fetchall()  # loads it
    return Trial(lambda: db.execute(sql).fetchall(), versions={"DuckDB": duckdb.__version__})


def _numpy_sum(setting: Setting) -> Trial:
    """Fetches each row, and sums its bytes where they lie."""
    db = connect(setting)
    return Trial(lambda: float(sum(np.frombuffer(blob, offset=len(HEADER)).sum()
                                   for blob, in db.execute("SELECT x FROM tensors"))))


def _dumps(setting: Setting) -> Trial:
    lists = [array.tolist() for array in stored_arrays(setting)]
    return Trial(lambda: sum(len(json.dumps(each, separators=(",", ":"))) for each in lists))


WORKLOADS = [
    Workload("tsum-tensors", "`tsum` of 2,000,000 float64 values in tensors of 4,096", TENSORS, [
        ours("SELECT tsum(x) FROM tensors"), scan("SELECT count(+x) FROM tensors"),
        Contender("NumPy, row by row", Column.PYTHON, _numpy_sum),
        Contender(DUCKDB, Column.DUCKDB_STORED, _duckdb_sum),
    ], [Faster(2, DUCKDB)]),
    Workload("tensor_json", "`tensor_json` of 2,000,000 float64 values", TENSORS, [
        ours("SELECT sum(length(CAST(tensor_json(x) AS BLOB))) FROM tensors"),
        Contender(DUMPS, Column.PYTHON, _dumps),
    ], [Faster(5, DUMPS)]),
]
