"""Times queries beside stock SQL and other tools, and fails if their answers disagree.

To profile a workload, --list prints its database file and its SQL, ready for ./dev shell.
docs/performance.md describes the method.
"""

import argparse
import fnmatch
import math
import os
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import report
from goals import Within, judged_contenders
from headlines import HEADLINES
from measure import ROUNDS, measure
from model import EXTENSION, OURS, ROOT, Results, Setting, Workload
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
    add("--minutes", type=float, default=math.inf,
        help="take fewer rounds so as to end in this time, and start no workload after it")
    add("--list", action="store_true", help="print each workload's file and SQL, and run nothing")
    add("--prepare", action="store_true", help="make the data, and time nothing")
    add("--quick", action="store_true", help="a thousandth of the rows, to check the answers")
    add("--peers", metavar="PYTHON", default=os.environ.get("TENSOR_PEERS", sys.executable),
        help="the Python that has DuckDB and the other peers (default: $TENSOR_PEERS, or this one)")
    add("--cache", metavar="DIRECTORY", type=Path, default=EXTENSION.parent / "bench",
        help="where the generated databases are kept (default: build/bench)")
    add("--write", metavar="PAGE", type=Path, nargs="?", const=PAGE,
        help="time only what the table in docs/performance.md shows, and rewrite it")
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


def _headlines() -> list[Workload]:
    """With only the contenders that the page shows, and so without goals."""
    return [replace(workload, goals=(), contenders=[
        each for each in workload.contenders if each.name in (OURS, *headline.beside.values())])
        for headline in HEADLINES for workload in [WORKLOADS[headline.workload]]]


def _describe(workload: Workload, setting: Setting) -> str:
    lines = [f"-- {workload.name}: {workload.title.replace('`', '')}"]
    if workload.dataset:
        lines += [f".open --readonly '{setting.database}'", f".load '{EXTENSION}'", f"{MMAP};"]
    else:
        lines += ["-- It calls the kernel, and has no SQL."]
    lines += [f"-- {each.name}\n{each.sql}" for each in workload.contenders if each.sql]
    return "\n".join(lines)


def _time(workloads: list[Workload], settings: list[Setting],
          options: argparse.Namespace) -> Results:
    print("Each line: median time, that as a multiple of ours, peak memory, runs.\n")
    if options.quick:
        print("The data has a thousandth of the rows that the titles state.\n")
    results: Results = {}
    end = time.monotonic() + 60 * options.minutes
    for position, (workload, setting) in enumerate(zip(workloads, settings)):
        left = end - time.monotonic()
        if left <= 0 and results:
            break
        # Twice its even share, since the first workloads matter most and many need less.
        waiting = sum(len(each.contenders) for each in workloads[position:])
        seconds = left * min(1, 2 * len(workload.contenders) / waiting)
        rounds = 1 if options.quick else options.rounds
        results[workload.name] = measure(workload, setting, options.peers, rounds, seconds)
        print(report.terminal(workload, results, not options.quick), end="\n\n", flush=True)
    return results


def _report(workloads: list[Workload], results: Results, options: argparse.Namespace) -> int:
    late = [each.name for each in workloads if each.name not in results]
    failed = [name for name, own in results.items() if any(each.failed for each in own.values())]
    lacking = report.unmeasured(results) if options.write else []
    if options.write and not lacking:
        report.rewrite(options.write, results)
    for what, names in [("out of time for", late), ("failed", failed),
                        ("the page is unchanged, for want of", lacking)]:
        if names:
            print(f"bench: {what}: {', '.join(names)}", file=sys.stderr)
    return 1 if late or failed or lacking else 0


def main() -> int:
    options = _parser().parse_args()
    if not shutil.which(options.peers):
        sys.exit(f"bench: cannot run the peers' Python, '{options.peers}'")
    os.environ["TENSOR_PEERS"] = options.peers  # a dataset may need a peer to make it
    if options.write == PAGE and options.quick:
        sys.exit("bench: the manual's table takes all the rows; give --write another page")
    if options.write and (options.names or options.skip or options.goals):
        sys.exit("bench: --write chooses its own workloads")
    workloads = _headlines() if options.write else _choose(options.names, options.skip)
    if options.goals:
        workloads = [judged_contenders(workload) for workload in workloads]
    shrink = QUICK if options.quick else 1
    settings = [Setting(each.dataset, options.cache.resolve(), shrink) for each in workloads]
    if not (options.list or options.prepare):
        return _report(workloads, _time(workloads, settings, options), options)
    for workload, setting in zip(workloads, settings):
        if options.list:
            print(_describe(workload, setting), end="\n\n")
        elif workload.dataset:
            measure(workload, setting, options.peers, rounds=0)
    return 0


if __name__ == "__main__":
    sys.exit(main())
