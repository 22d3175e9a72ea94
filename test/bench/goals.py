"""The kinds of goal that a workload can set for our time and memory."""

from dataclasses import dataclass, replace
from typing import Optional

from model import MIB, OURS, STOCK, Column, Result, Results, Workload

Verdict = Optional[tuple[str, bool]]


def _ratio(a: Optional[Result], b: Optional[Result]) -> Optional[float]:
    return a.seconds / b.seconds if a and b and a.measured and b.measured else None


@dataclass(frozen=True)
class Faster:
    factor: float
    than: str = STOCK
    by: str = OURS

    def __str__(self) -> str:
        subject = "" if self.by == OURS else f"{self.by.split(', ')[-1]} at "
        return f"{subject}{self.factor:g}× the speed of {self.than}"

    def judge(self, workload: Workload, results: Results) -> Verdict:
        ratio = _ratio(results[workload.name][self.than], results[workload.name][self.by])
        return None if ratio is None else (f"{ratio:.2f}×", ratio >= self.factor)


@dataclass(frozen=True)
class Within:
    """`of` is another contender, or another workload, which stands for our time on it."""

    factor: float
    of: str

    def __str__(self) -> str:
        return f"within {self.factor:g}× the time of {self.of}"

    def judge(self, workload: Workload, results: Results) -> Verdict:
        other = results[workload.name].get(self.of) or results.get(self.of, {}).get(OURS)
        ratio = _ratio(results[workload.name][OURS], other)
        return None if ratio is None else (f"{ratio:.2f}×", ratio <= self.factor)


@dataclass(frozen=True)
class Memory:
    mebibytes: int

    def __str__(self) -> str:
        return f"within {self.mebibytes} MiB"

    def judge(self, workload: Workload, results: Results) -> Verdict:
        ours = results[workload.name][OURS]
        used = ours.memory / MIB
        return (f"{used:.0f} MiB", used <= self.mebibytes) if ours.measured else None


@dataclass(frozen=True)
class BytesPerRow:
    size: int

    def __str__(self) -> str:
        return f"within {self.size} bytes a row"

    def judge(self, workload: Workload, results: Results) -> Verdict:
        assert workload.dataset
        ours = results[workload.name][OURS]
        used = ours.memory / workload.dataset.rows
        return (f"{used:.1f}", used <= self.size) if ours.measured else None


def judged_contenders(workload: Workload) -> Workload:
    """The workload with only our own ways, and the contenders that its goals name."""
    named = {goal.than for goal in workload.goals if isinstance(goal, Faster)}
    named |= {goal.of for goal in workload.goals if isinstance(goal, Within)}
    return replace(workload, contenders=[
        each for each in workload.contenders if each.column is Column.OURS or each.name in named])
