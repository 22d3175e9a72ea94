"""Sums of vectors by label. Ours reads an ordinary table, and NumPy has its arrays in memory."""

from typing import Any, Callable

import numpy as np
from numpy.random import Generator

import queries
from datasets import VECTOR_WIDTH, Dataset, Rows
from goals import Faster
from model import Column, Contender, Setting, Trial, Workload

LABELS = 20


def _labeled_vectors(random: Generator, rows: int) -> Rows:
    """No element is negative, so that no sum is near 0 and a relative tolerance suits them all."""
    matrix = random.random((rows, VECTOR_WIDTH), np.float32)
    return zip(random.integers(0, LABELS, rows).tolist(), (row.tobytes() for row in matrix))


def _numpy(name: str, sums: Callable[[Any, Any], Any]) -> Contender:
    def start(setting: Setting) -> Trial:
        labels, vectors = zip(*queries.connect(setting).execute("SELECT label, v FROM labeled"))
        matrix = np.frombuffer(b"".join(vectors), np.float32).reshape(-1, VECTOR_WIDTH).copy()
        of_row = np.array(labels)
        return Trial(lambda: sums(of_row, matrix),
                     lambda result: np.asarray(result)[np.unique(of_row)],
                     {"NumPy": np.__version__})

    return Contender(f"NumPy in memory, {name}", Column.PYTHON, start)


PEERS = [
    _numpy("by masks", lambda labels, x: [x[labels == k].sum(axis=0) for k in range(LABELS)]),
    _numpy("by a product",
           lambda labels, x: (labels == np.arange(LABELS)[:, None]).astype(np.float32) @ x),
]
WORKLOADS = [Workload(
    "treduce-vectors", "`treduce`: sums of 50,000 raw vectors of 384 by label",
    Dataset("labeled", "label INTEGER, v BLOB", 50_000, _labeled_vectors),
    [queries.ours("SELECT v FROM sums", check="SELECT tensor_json(v) FROM sums",
                  setup="CREATE VIRTUAL TABLE temp.sums USING "
                        "treduce(labeled, dims=label, value=v, axes=[], raw=float32);"), *PEERS],
    [Faster(0.7, peer.name) for peer in PEERS], tolerance=1e-4)]
