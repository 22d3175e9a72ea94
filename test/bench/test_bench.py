"""Every workload of the benchmark runs and agrees, at the quick scale. Nothing here is timed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import report
from datasets import Unavailable
from goals import Faster, Memory, Within
from headlines import HEADLINES
from measure import compare
from model import OURS, STOCK, Result, Setting, flatten
from run import QUICK
from worker import WORKLOADS


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("bench")


def bench(*arguments):
    command = [sys.executable, Path(__file__).with_name("run.py"), "--quick", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)
def test_answers_agree(workload, cache):
    try:
        if workload.dataset:
            workload.dataset.make(cache, QUICK)
    except Unavailable as reason:
        pytest.skip(str(reason))
    results = {}
    for contender in workload.contenders:
        try:
            trial = contender.start(Setting(workload.dataset, cache, QUICK))
        except Unavailable as reason:
            if contender.name == OURS:
                pytest.skip(str(reason))
            continue
        answer = trial.answer(trial.run())
        if answer is not None:
            results[contender.name] = Result(answer=flatten(answer))
    assert OURS in results and len(results) >= 2
    compare(results, workload.tolerance)
    assert {name: result.failed for name, result in results.items() if result.failed} == {}


@pytest.mark.parametrize("theirs, failure", [
    ([10**15, 0.5 + 1e-12, "a"], ""),
    ([10**15 + 1, 0.5, "a"], "value 0 is 1000000000000001, where ours is 1000000000000000"),
    ([10**15, 0.5001, "a"], "value 1 is 0.5001, where ours is 0.5"),
    ([10**15, None, "a"], "value 1 is None, where ours is 0.5"),
    ([10**15, 0.5], "2 values, where ours has 3"),
])
def test_a_different_answer_fails(theirs, failure):
    results = {OURS: Result(answer=[10**15, 0.5, "a"]), STOCK: Result(answer=theirs)}
    compare(results, 1e-9)
    assert results[STOCK].failed == failure


def test_goals_are_judged():
    results = {"tsum": {OURS: Result(seconds=2, memory=9 << 20), STOCK: Result(seconds=6),
                        "pandas": Result(skipped="not installed")},
               "tdedup": {OURS: Result(seconds=1)}}
    goals = [Faster(3), Faster(4), Within(1.5, "tdedup"), Memory(8), Faster(1, "pandas")]
    assert [goal.judge(WORKLOADS["tsum"], results) for goal in goals] == [
        ("3.00×", True), ("3.00×", False), ("2.00×", False), ("9 MiB", False), None]


def test_the_page_gets_each_headline_and_keeps_its_text(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{report.BEGIN}\nstale\n{report.END}\nafter\n")
    results = {each.workload: {contender.name: Result(seconds=2 if contender.name == OURS else 3)
                               for contender in WORKLOADS[each.workload].contenders}
               for each in HEADLINES}
    assert report.unmeasured(results) == []
    report.rewrite(page, results)
    text = page.read_text()
    assert text.startswith(f"before\n{report.BEGIN}\n") and text.endswith(f"{report.END}\nafter\n")
    assert "| `tsum` of 2,000,000 REALs | 2.00 s, 0 MiB | `sum` 1.5×; DuckDB 1.5× |" in text
    assert "stale" not in text and text.count("2.00 s") == len(HEADLINES)
    results["tsum"][STOCK].skipped = "not installed"
    assert report.unmeasured(results) == ["tsum by stock SQL"]


def test_command_names_what_it_had_no_time_for(cache):
    done = bench("window-*", "--minutes", "0", "--cache", cache)
    assert (done.returncode, done.stderr) == (1, "bench: out of time for: window-10000\n")
    assert "\nwindow-10: " in done.stdout


def test_command_fails_with_a_contender(cache, monkeypatch):
    monkeypatch.setenv("TENSOR_EXTENSION", str(cache / "absent.so"))
    done = bench("window-10", "--cache", cache)
    assert (done.returncode, done.stderr) == (1, "bench: failed: window-10\n")


def test_command_times_only_what_the_goals_of_a_subject_need(cache):
    done = bench("tenfold/", "tuniques", "--skip", "t*", "--goals", "--cache", cache)
    assert re.findall(r"^([\w-]+): ", done.stdout, re.M) == ["tuniques"]
    assert re.findall(r"^  (\w[\w ]*?)  ", done.stdout, re.M) == ["ours", "bare scan"]
