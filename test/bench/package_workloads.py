"""The binary in the packages, which has another compiler and no SLEEF, beside this build.

It is zig's Clang at -O3, without assertions. ./dev build is GCC at -O2, with them.
"""

from typing import Any

import numpy as np

import datasets
from model import OURS, Column, Contender, Setting, Trial, Workload
from queries import Query, ours, stock
from table_workloads import top_words_sql
from values_workloads import TENSORS, stored_arrays


def _both_builds(sql: str) -> list[Contender]:
    return [ours(sql), Query(sql, packaged=True).contender(f"{OURS}, packaged", Column.OURS)]


def _elementwise(name: str, function: Any) -> Workload:
    def numpy(setting: Setting) -> Trial:
        return Trial(lambda: float(sum(function(np.abs(x / 100)).sum()
                                       for x in stored_arrays(setting))))

    title = f"The sum of {name}(abs(x / 100)) over 2,000,000 float64 values in tensors of 4,096"
    return Workload(f"packaged-{name}", title, TENSORS, [
        *_both_builds(f"SELECT tsum(tensor_{name}(tensor_abs(tensor_div(x, 100)))) FROM tensors"),
        Contender("NumPy, row by row", Column.PYTHON, numpy),
    ])


WORKLOADS = [
    _elementwise("exp", np.exp), _elementwise("log", np.log), _elementwise("sin", np.sin),
    Workload("packaged-tvocab", "`tvocab(…, 100)` of 2,000,000 short words", datasets.WORDS, [
        *_both_builds("SELECT value FROM tvocab('words', 100)"),
        stock(top_words_sql("words")),
    ]),
]
