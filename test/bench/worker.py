"""The process of one contender. It answers each line that it reads with a line of JSON.

usage: worker.py WORKLOAD CONTENDER CACHE SHRINK
"""

import ctypes
import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

from datasets import Unavailable
from model import Setting, Trial, flatten

# A workload's subject is the start of its file's name. They run in this order, with any other
# subject at the "*".
ORDER = ["table", "tenfold", "*", "sql", "array", "spill"]
SUBJECTS = sorted(
    (file.name.partition("_")[0] for file in Path(__file__).parent.glob("*_workloads.py")),
    key=lambda subject: (ORDER.index(subject if subject in ORDER else "*"), subject))
BY_SUBJECT = {subject: importlib.import_module(f"{subject}_workloads").WORKLOADS
              for subject in SUBJECTS}
WORKLOADS = {each.name: each for workloads in BY_SUBJECT.values() for each in workloads}
TURN_SECONDS = 0.1


def _reply(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def _return_free_memory() -> None:
    """Or the trial could reuse what its set-up freed, and seem to need no memory."""
    libc = ctypes.CDLL(None)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)


def _serve(trial: Trial) -> None:
    result = None
    for request in sys.stdin:
        if request == "answer\n":
            answer = trial.answer(result)
            _reply(answer=None if answer is None else flatten(answer))
            continue
        times: list[float] = []
        end = time.perf_counter() + TURN_SECONDS
        while (start := time.perf_counter()) < end or not times:
            result = trial.run()
            times.append(time.perf_counter() - start)
        _reply(times=times)


def main(workload_name: str, contender_name: str, cache: str, shrink: str) -> None:
    workload = WORKLOADS[workload_name]
    contender = next(each for each in workload.contenders if each.name == contender_name)
    try:
        trial = contender.start(Setting(workload.dataset, Path(cache), int(shrink)))
        _return_free_memory()
        _reply(versions=trial.versions)
        _serve(trial)
    except Unavailable as reason:
        _reply(skipped=str(reason))
    except Exception as error:  # whatever it is, the other contenders go on
        _reply(failed=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
