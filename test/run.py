"""Runs cmocka programs and pytest, and ends with one count of both.

usage: run.py [PROGRAM...] [-- [PYTEST ARGUMENT...]]

Without `--` it runs the programs alone, and with arguments for pytest, pytest alone. Otherwise it
runs both, on every core. TENSOR_PRELOAD names the sanitizer libraries that Python and the sqlite3
shell need before they can load a sanitized build. TENSOR_EMULATOR is a command that runs programs
made for another processor.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent


def with_exit_status(counts, status):
    """A crash or a leak is a failure, even if no test owned up to one."""
    if status != 0 and not counts["failed"]:
        counts["failed"] = 1
    return counts


def run_program(program):
    emulator = os.environ.get("TENSOR_EMULATOR", "").split()
    done = subprocess.run(
        [*emulator, Path(program).resolve()], env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
    )
    results = re.findall(r"^(ok|not ok) \d+(.*)", done.stdout, re.M)
    counts = Counter(
        "skipped" if "# SKIP" in rest else "passed" if word == "ok" else "failed"
        for word, rest in results
    )
    counts = with_exit_status(counts, done.returncode)
    print(f"{done.stdout}FAILED" if counts["failed"] else "ok", Path(program).name, flush=True)
    return counts


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


def run_pytest(arguments):
    # Each of pytest's processes must list the tests in one order, and has one core to itself.
    environment = dict(os.environ, PYTHONDONTWRITEBYTECODE="1", PYTHONHASHSEED="0",
                       OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if preload := environment.get("TENSOR_PRELOAD"):
        # Python leaves memory behind at exit. The C programs are the ones checked for leaks.
        environment.update(LD_PRELOAD=preload, ASAN_OPTIONS="detect_leaks=0:abort_on_error=1")
    # The source tree may be read-only, so whatever pytest and Hypothesis write goes elsewhere.
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-rfEs", "-p", "no:cacheprovider",
             "--capture=sys", f"--junitxml={report}", *arguments],
            cwd=ROOT, env=dict(environment, HYPOTHESIS_STORAGE_DIRECTORY=scratch),
        )
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else []
        return with_exit_status(Counter(map(outcome, cases)), done.returncode)


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    programs, for_pytest = arguments[:split], arguments[split + 1:]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = sum(pool.map(run_program, [] if for_pytest else programs), Counter())
    if "--" in arguments:
        counts += run_pytest(for_pytest or ["--numprocesses=auto", "--dist=loadfile"])
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
