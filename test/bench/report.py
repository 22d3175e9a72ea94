"""Results as text: lines for the terminal, and the tables in docs/performance.md."""

import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Sequence

from model import MIB, OURS, Column, Contender, Result, Results, Workload
from worker import BY_SUBJECT

BEGIN, END = "<!-- benchmark: begin -->", "<!-- benchmark: end -->"
# Of the subjects whose names do not serve.
HEADINGS = {
    "table": "An ordinary table, by each way of reading it",
    "tenfold": "Ten times the rows",
    "sql": "Aggregates, windows and lookups",
    "fit": "Fits",
    "model": "Models",
    "package": "The packaged binary",
    "profile": "Profiles",
    "spill": "Past the memory limit",
    "array": "The kernel alone",
}


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:#.3g}".rstrip(".") + " " + unit


def _ratio(result: Result, ours: Result) -> str:
    if result is ours or not ours.measured:
        return ""
    return f"{result.seconds / ours.seconds:.2f}×"


def _memory(result: Result) -> str:
    return f"{result.memory / MIB:.0f} MiB"


def _goals(workload: Workload, results: Results, missed: str) -> list[str]:
    lines = []
    for goal in workload.goals:
        figure, met = goal.judge(workload, results) or ("", False)
        verdict = f"{'met' if met else missed} ({figure})" if figure else "not measured"
        lines.append(f"{goal}: {verdict}")
    return lines


def terminal(workload: Workload, results: Results, judged: bool) -> str:
    own = results[workload.name]
    lines = [f"{workload.name}: {workload.title.replace('`', '')}"]
    for name, result in own.items():
        if result.measured:
            text = (f"{duration(result.seconds):>9} {_ratio(result, own[OURS]):>8} "
                    f"{_memory(result):>9} {len(result.times):>5}")
        else:
            text = f"FAILED: {result.failed}" if result.failed else f"skipped: {result.skipped}"
        lines.append(f"  {name:30} {text}")
    if own[OURS].measured and sum(result.answer is not None for result in own.values()) < 2:
        lines.append("  there is no other answer to compare with ours")
    if judged:
        lines += [f"  goal, {line}" for line in _goals(workload, results, "MISSED")]
    return "\n".join(lines)


def _figures(name: str, own: dict[str, Result]) -> str:
    result = own[name]
    if not result.measured:
        return "failed" if result.failed else "skipped"
    parts = (duration(result.seconds), _ratio(result, own[OURS]), _memory(result))
    return ", ".join(part for part in parts if part)


def _label(contender: Contender) -> str:
    """What its column does not say of its name."""
    labeled = contender.column.is_peer or ", " in contender.name
    return contender.name.split(", ")[-1] + ": " if labeled else ""


def _cells_by_column(workload: Workload, results: Results) -> dict[str, str]:
    return {column.value: "<br>".join(_label(each) + _figures(each.name, results[workload.name])
                                      for each in workload.contenders if each.column is column)
            for column in Column}


def _cells_by_contender(workload: Workload, results: Results) -> dict[str, str]:
    return {name: _figures(name, results[workload.name]) for name in results[workload.name]}


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}")


def _versions(results: Results, known: str) -> str:
    """What a run did not use keeps its version from the `known` list."""
    compiler = subprocess.run(["cc", "--version"], capture_output=True, text=True, check=True)
    used = {name: version for each in known.split(", ")[1:]
            for name, _, version in [each.rpartition(" ")]}
    used |= {name: version for own in results.values() for result in own.values()
             for name, version in result.versions.items()}
    return ", ".join([compiler.stdout.splitlines()[0], *map(" ".join, used.items())])


def _table(workloads: Sequence[Workload], results: Results) -> str:
    """A row for each workload, or for each contender where we run in several ways."""
    by_contender = any(sum(each.column is Column.OURS for each in workload.contenders) > 2
                       for workload in workloads)
    cells = [(_cells_by_contender if by_contender else _cells_by_column)(workload, results)
             for workload in workloads]
    names = dict.fromkeys(name for own in cells for name in own)
    lines = [["Workload", *(f"**{each.name}**<br>{each.title}" for each in workloads)],
             *([name, *(own.get(name, "") for own in cells)] for name in names),
             ["Goals", *("<br>".join(_goals(each, results, "**missed**")) for each in workloads)]]
    lines = [line for line in lines if any(line[1:])]
    header, *rows = lines if by_contender else [list(row) for row in zip(*lines)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _heading(subject: str) -> str:
    return HEADINGS.get(subject, subject.capitalize())


def tables(workloads: Sequence[Workload], results: Results, old: str = "") -> str:
    """Markdown, by subject. A subject with no results keeps its table from the `old` text."""
    bodies = dict(re.findall(r"^### (.*)\n\n((?:\|.*\n)*\|.*)", old, re.M))
    for subject, listed in BY_SUBJECT.items():
        names = {each.name for each in listed} & results.keys()
        if names:
            bodies[_heading(subject)] = _table([w for w in workloads if w.name in names], results)
    return "\n\n".join(f"### {heading}\n\n{bodies[heading]}"
                       for heading in map(_heading, BY_SUBJECT) if heading in bodies)


def rewrite(page: Path, workloads: Sequence[Workload], results: Results) -> None:
    """Between the page's two markers, replaces the tables of the subjects that have results."""
    before, old, after = re.split(f"{BEGIN}|{END}", page.read_text())
    known = re.search(r"^Versions: (.*)\.$", old, re.M)
    versions = _versions(results, known[1] if known else "")
    parts = [f"Hardware: {_machine()}.", f"Versions: {versions}.", tables(workloads, results, old)]
    page.write_text(before + BEGIN + "\n" + "\n\n".join([*parts, END]) + after)
