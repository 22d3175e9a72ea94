"""What a workload is made of: contenders that do one job in different ways, and goals."""

import importlib
import json
import math
import os
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Callable, Optional, Protocol, Sequence, Union

from datasets import Dataset, Unavailable

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = Path(os.environ.get("TENSOR_EXTENSION", ROOT / "build" / "tensor.so")).resolve()
MIB = 1 << 20
OURS, STOCK, SCAN = "ours", "stock SQL", "bare scan"


class Column(Enum):
    """What sort of contender it is, which decides the Python that runs it."""

    OURS = auto()
    STOCK = auto()
    SCAN = auto()
    SQLITE_VEC = auto()
    PYTHON = auto()
    DUCKDB_EXPORTED = auto()
    DUCKDB_STORED = auto()

    @property
    def is_peer(self) -> bool:
        return self not in (Column.OURS, Column.STOCK, Column.SCAN, Column.SQLITE_VEC)


@dataclass(frozen=True)
class Setting:
    """The input of one workload, with its number of rows divided by `shrink`."""

    dataset: Optional[Dataset]
    cache: Path
    shrink: int

    @property
    def database(self) -> Path:
        assert self.dataset
        return self.dataset.path(self.cache, self.shrink)

    @property
    def table(self) -> str:
        assert self.dataset
        return self.dataset.table


@dataclass(frozen=True)
class Trial:
    """`run` is timed. `answer` is not: it turns a result into what is compared, or into None."""

    run: Callable[[], Any]
    answer: Callable[[Any], Any] = lambda result: result
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Contender:
    name: str
    column: Column
    start: Callable[[Setting], Trial]
    sql: str = ""  # for --list


@dataclass
class Result:
    times: list[float] = field(default_factory=list)
    seconds: float = math.nan  # their median
    memory: int = 0
    answer: Any = None
    versions: dict[str, str] = field(default_factory=dict)
    skipped: str = ""
    failed: str = ""

    @property
    def measured(self) -> bool:
        return not (self.skipped or self.failed)


Results = dict[str, dict[str, Result]]  # by workload, then by contender


class Goal(Protocol):
    def __str__(self) -> str:
        """What is asked."""

    def judge(self, workload: "Workload", results: Results) -> Optional[tuple[str, bool]]:
        """The figure reached and whether it is enough, or None if it was not measured."""


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    dataset: Optional[Dataset]
    contenders: Sequence[Contender]
    goals: Sequence[Goal] = ()
    tolerance: float = 1e-9  # relative, between answers that are floats


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Unavailable(f"{module} is not installed") from error


def require_path(variable: str, what: str) -> str:
    if not (path := os.environ.get(variable)):
        raise Unavailable(f"{variable} does not name {what}")
    return path


def flatten(answer: Any) -> list[Union[int, float, str, None]]:
    """The plain values in rows, arrays and JSON arrays, so that any two answers compare."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
    if isinstance(answer, str) and answer.startswith("["):
        answer = json.loads(answer)
    if isinstance(answer, (list, tuple)):
        return [value for part in answer for value in flatten(part)]
    return [answer]


def disagreement(ours: list[Any], theirs: list[Any], tolerance: float) -> str:
    """The first difference between two flattened answers, or "" if there is none."""
    if len(ours) != len(theirs):
        return f"{len(theirs)} values, where ours has {len(ours)}"
    for position, (a, b) in enumerate(zip(ours, theirs)):
        inexact = {type(a), type(b)} in ({float}, {int, float})
        if not (math.isclose(a, b, rel_tol=tolerance) if inexact else a == b):
            return f"value {position} is {b!r}, where ours is {a!r}"
    return ""
