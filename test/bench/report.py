"""Results as text: lines for the terminal, and the table in docs/performance.md."""

import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Sequence

from model import MIB, OURS, Column, Contender, Result, Results, Workload

BEGIN, END = "<!-- benchmark: begin -->", "<!-- benchmark: end -->"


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


def _cell(contender: Contender, own: dict[str, Result]) -> str:
    result = own[contender.name]
    # The column says the rest of a name.
    labeled = contender.column.is_peer or ", " in contender.name
    label = contender.name.split(", ")[-1] + ": " if labeled else ""
    if not result.measured:
        return label + ("failed" if result.failed else "skipped")
    parts = (duration(result.seconds), _ratio(result, own[OURS]), _memory(result))
    return label + ", ".join(part for part in parts if part)


def _row(workload: Workload, results: Results) -> list[str]:
    cells = ["<br>".join(_cell(each, results[workload.name])
                         for each in workload.contenders if each.column is column)
             for column in Column]
    goals = "<br>".join(_goals(workload, results, "**missed**"))
    return [f"**{workload.name}**<br>{workload.title}", *cells, goals]


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{memory:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}")


def _versions(results: Results) -> str:
    compiler = subprocess.run(["cc", "--version"], capture_output=True, text=True, check=True)
    used = {name: version for own in results.values() for result in own.values()
            for name, version in result.versions.items()}
    return ", ".join([compiler.stdout.splitlines()[0], *map(" ".join, used.items())])


def table(workloads: Sequence[Workload], results: Results) -> list[str]:
    """Lines of Markdown, without the columns that are empty."""
    rows = [["Workload", *(column.value for column in Column), "Goals"],
            *(_row(workload, results) for workload in workloads)]
    columns = [(name, "---", *cells) for name, *cells in zip(*rows) if any(cells)]
    return [f"| {' | '.join(row)} |" for row in zip(*columns)]


def rewrite(page: Path, workloads: Sequence[Workload], results: Results) -> None:
    """Replaces what is between the page's two markers."""
    lines = [f"Hardware: {_machine()}.", "", f"Versions: {_versions(results)}.", "",
             f"![Each contender's time as a multiple of ours]({page.stem}.svg)", "",
             *table(workloads, results)]
    before, rest = page.read_text().split(BEGIN)
    page.write_text("\n".join([before + BEGIN, *lines, "", END + rest.split(END)[1]]))
