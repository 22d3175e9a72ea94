"""The workloads on an ordinary table, with ten times the rows and as many possible keys."""

from dataclasses import replace

from goals import Within
from model import Column, Workload
from table_workloads import TDEDUP, TREDUCE, TVOCAB


def _tenfold(workload: Workload) -> Workload:
    """Without the contenders that sort or export every row, which would take minutes."""
    assert workload.dataset
    return replace(
        workload, name=f"{workload.name}-10x", dataset=workload.dataset.times(10),
        title=workload.title.replace("2,000,000", "20,000,000"), goals=[Within(12, workload.name)],
        contenders=[each for each in workload.contenders
                    if each.column in (Column.OURS, Column.DUCKDB_STORED)
                    and not each.name.endswith("page reader off")])


WORKLOADS = [_tenfold(workload) for workload in (TVOCAB, TDEDUP, TREDUCE)]
