"""Times the contenders of a workload by turns, each in its own process, and compares answers."""

import json
import math
import os
import select
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from datasets import Unavailable
from model import OURS, Contender, Result, Setting, Workload, disagreement

ROUNDS = 5
# A contender sits out the remaining rounds once it has run for this long for each round.
ALLOWANCE_SECONDS = 0.3
SAMPLE_SECONDS = 0.001
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}


class _Worker:
    """Drives worker.py, and fills in `result`."""

    def __init__(self, workload: Workload, contender: Contender, setting: Setting, peers: str):
        command = [peers if contender.column.is_peer else sys.executable,
                   str(Path(__file__).with_name("worker.py")),
                   workload.name, contender.name, str(setting.cache), str(setting.shrink)]
        self.result = Result()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env={**os.environ, **ONE_THREAD})

    def await_start(self) -> None:
        self.result.versions = self._receive().get("versions", {})

    def take_turn(self, allowance: float) -> None:
        result = self.result
        if not result.measured or sum(result.times) >= allowance:
            return
        if result.times:
            self._send("run")
        else:
            self._run_and_watch_memory()
        result.times += self._receive().get("times", [])

    def finish(self) -> None:
        if self.result.measured:
            self.result.seconds = statistics.median(self.result.times)
            self._send("answer")
            self.result.answer = self._receive().get("answer")

    def _run_and_watch_memory(self) -> None:
        # The kernel's own high-water mark will not do: it counts mapped pages of the database and
        # of SQLite's temporary files.
        before = peak = self._private_memory()
        self._send("run")
        while not select.select([self.process.stdout], [], [], SAMPLE_SECONDS)[0]:
            peak = max(peak, self._private_memory())
        self.result.memory = max(peak, self._private_memory()) - before

    def _private_memory(self) -> int:
        _, resident, shared, *_ = Path(f"/proc/{self.process.pid}/statm").read_text().split()
        return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")

    def _send(self, request: str) -> None:
        print(request, file=self.process.stdin, flush=True)

    def _receive(self) -> dict[str, Any]:
        assert self.process.stdout
        line = self.process.stdout.readline()
        reply = json.loads(line) if line else {"failed": f"exit status {self.process.wait()}"}
        self.result.skipped, self.result.failed = reply.get("skipped", ""), reply.get("failed", "")
        return dict(reply)


def compare(results: dict[str, Result], tolerance: float) -> None:
    """Fails each contender whose answer is not ours."""
    ours = results[OURS].answer
    for result in results.values():
        if ours is not None and result.answer is not None:
            result.failed = disagreement(ours, result.answer, tolerance)


def measure(workload: Workload, setting: Setting, peers: str, rounds: int,
            seconds: float = math.inf) -> dict[str, Result]:
    """`peers` is the Python that runs the other tools. No rounds only fills the cache.

    After `seconds`, no round but the first is started.
    """
    try:
        if workload.dataset:
            workload.dataset.make(setting.cache, setting.shrink)
    except Unavailable as reason:
        return {each.name: Result(skipped=str(reason)) for each in workload.contenders}
    deadline = time.monotonic() + seconds
    with ExitStack() as processes:
        workers = {}
        for contender in workload.contenders:
            worker = workers[contender.name] = _Worker(workload, contender, setting, peers)
            processes.enter_context(worker.process)
            worker.await_start()
        for _ in range(rounds):
            for worker in workers.values():
                worker.take_turn(rounds * ALLOWANCE_SECONDS)
            if time.monotonic() > deadline:
                break
        for worker in workers.values() if rounds else ():
            worker.finish()
    results = {name: worker.result for name, worker in workers.items()}
    compare(results, workload.tolerance)
    return results
