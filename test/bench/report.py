"""Results as text: lines for the terminal, and the table in docs/performance.md."""

import os
import platform
import re
import subprocess
from pathlib import Path

from headlines import HEADLINES, Headline
from model import MIB, OURS, Result, Results, Workload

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


def _goals(workload: Workload, results: Results) -> list[str]:
    lines = []
    for goal in workload.goals:
        figure, met = goal.judge(workload, results) or ("", False)
        verdict = f"{'met' if met else 'MISSED'} ({figure})" if figure else "not measured"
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
        lines += [f"  goal, {line}" for line in _goals(workload, results)]
    return "\n".join(lines)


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


def _speed(theirs: Result, ours: Result) -> str:
    ratio = theirs.seconds / ours.seconds
    return f"{ratio:.0f}×" if ratio >= 9.95 else f"{ratio:#.2g}×"


def _row(headline: Headline, own: dict[str, Result]) -> str:
    ours = own[OURS]
    speeds = "; ".join(f"{label} {_speed(own[name], ours)}"
                       for label, name in headline.beside.items())
    return f"| {headline.job} | {duration(ours.seconds)}, {_memory(ours)} | {speeds} |"


def unmeasured(results: Results) -> list[str]:
    """The contenders that the table shows and that have no time."""
    return [f"{each.workload} by {name}" for each in HEADLINES
            for name in [OURS, *each.beside.values()]
            if not (each.workload in results and results[each.workload][name].measured)]


def rewrite(page: Path, results: Results) -> None:
    """Replaces what is between the page's two markers."""
    before, _, after = re.split(f"{BEGIN}|{END}", page.read_text())
    lines = ["| Job | Ours | Time of the others, as a multiple of ours |", "|---|---|---|",
             *(_row(each, results[each.workload]) for each in HEADLINES), "",
             f"Hardware: {_machine()}. Versions: {_versions(results)}."]
    page.write_text("\n".join([before + BEGIN, *lines, END + after]))
