"""Times queries beside stock SQL and other tools, and fails if their answers disagree.

To profile a workload, --list prints its database file and its SQL, ready for ./dev shell.
docs/performance.md describes the method.
"""

import argparse
import fnmatch
import os
import shutil
import sys
from pathlib import Path

import chart
import report
from goals import Within, judged_contenders
from measure import ROUNDS, measure
from model import EXTENSION, ROOT, Results, Setting, Workload
from queries import MMAP
from worker import BY_SUBJECT, WORKLOADS

QUICK = 1000
PAGE = ROOT / "docs" / "performance.md"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD",
        help="a name, a pattern such as 'spill-*', or a subject such as table/")
    add("--skip", action="append", default=[], metavar="WORKLOAD",
        help="leave these out, unless they are asked for by name")
    add("--goals", action="store_true",
        help="time only what the goals need")
    add("--rounds", type=int, default=ROUNDS, help=f"turns for each contender (default: {ROUNDS})")
    add("--list", action="store_true", help="print each workload's file and SQL, and run nothing")
    add("--prepare", action="store_true", help="make the data, and time nothing")
    add("--quick", action="store_true", help="a thousandth of the rows, to check the answers")
    add("--peers", metavar="PYTHON", default=os.environ.get("TENSOR_PEERS", sys.executable),
        help="the Python that has DuckDB and the other peers (default: $TENSOR_PEERS, or this one)")
    add("--cache", metavar="DIRECTORY", type=Path, default=EXTENSION.parent / "bench",
        help="where the generated databases are kept (default: build/bench)")
    add("--write", metavar="PAGE", type=Path, nargs="?", const=PAGE,
        help="rewrite these subjects' tables in docs/performance.md; a whole run redraws its chart")
    return parser


def _matching(patterns: list[str]) -> set[str]:
    names: set[str] = set()
    for pattern in patterns:
        of_subject = BY_SUBJECT.get(pattern[:-1], []) if pattern.endswith("/") else []
        matches = fnmatch.filter(WORKLOADS, pattern) + [each.name for each in of_subject]
        if not matches:
            sys.exit(f"bench: no workload matches '{pattern}'; they are {', '.join(WORKLOADS)}")
        names.update(matches)
    return names


def _choose(patterns: list[str], skipped: list[str]) -> list[Workload]:
    """The workloads that match, and those that their goals refer to."""
    names = _matching(patterns or ["*"]) - (_matching(skipped) - set(patterns))
    names |= {goal.of for name in names for goal in WORKLOADS[name].goals
              if isinstance(goal, Within)}
    return [workload for workload in WORKLOADS.values() if workload.name in names]


def _describe(workload: Workload, setting: Setting) -> str:
    lines = [f"-- {workload.name}: {workload.title.replace('`', '')}"]
    if workload.dataset:
        lines += [f".open --readonly '{setting.database}'", f".load '{EXTENSION}'", f"{MMAP};"]
    else:
        lines += ["-- It calls the kernel, and has no SQL."]
    lines += [f"-- {each.name}\n{each.sql}" for each in workload.contenders if each.sql]
    return "\n".join(lines)


def main() -> int:
    options = _parser().parse_args()
    if not shutil.which(options.peers):
        sys.exit(f"bench: cannot run the peers' Python, '{options.peers}'")
    if options.write == PAGE and options.quick:
        sys.exit("bench: the manual's tables take all the rows; give --write another page")
    workloads = _choose(options.names, options.skip)
    if options.goals:
        workloads = [judged_contenders(workload) for workload in workloads]
    timed = not (options.list or options.prepare)
    results: Results = {}
    if timed:
        print("Each line: median time, that as a multiple of ours, peak memory, runs.\n")
    if timed and options.quick:
        print("The data has a thousandth of the rows that the titles state.\n")
    for workload in workloads:
        setting = Setting(workload.dataset, options.cache.resolve(), QUICK if options.quick else 1)
        if options.list:
            print(_describe(workload, setting), end="\n\n")
        elif timed:
            rounds = 1 if options.quick else options.rounds
            results[workload.name] = measure(workload, setting, options.peers, rounds)
            print(report.terminal(workload, results, not options.quick), end="\n\n", flush=True)
            if options.write:  # each time, so that a run that is stopped keeps its figures
                report.rewrite(options.write, workloads, results)
        elif workload.dataset:
            measure(workload, setting, options.peers, rounds=0)
    failed = [name for name, own in results.items() if any(each.failed for each in own.values())]
    if failed:
        print(f"bench: failed: {', '.join(failed)}", file=sys.stderr)
    if timed:
        print(report.tables(workloads, results))
    if options.write and timed and not options.names:
        chart.draw(options.write.with_suffix(".svg"), workloads, results)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
