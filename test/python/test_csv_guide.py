"""The guide from CSV to model, run as it is written. TENSOR_DATA names the census's directory."""

import os
import random
import re
from pathlib import Path

import pytest

from support import ROOT, code_of
from test_docs import printed_lines, run_shell, steps_of

GUIDE = "guides/csv-to-model.md"
FILES = "adult.data", "adult.test"
BLANK_LINE_WARNING = re.compile(r"^adult\.\w+:\d+: expected 15 columns.*\n", re.M)


def run_steps(part, directory):
    """What the shell prints, and what the guide says that it does."""
    steps = steps_of(part)
    shell = run_shell("".join(sql for sql, _ in steps), directory, "-bail", "census.db")
    assert shell.returncode == 0, shell.stdout
    printed = printed_lines(BLANK_LINE_WARNING.sub("", shell.stdout))
    return printed, [line for _, shown in steps for line in shown]


@pytest.fixture
def follow_guide(package, tmp_path, monkeypatch):
    pytest.importorskip("xgboost")
    monkeypatch.chdir(tmp_path)

    def follow():
        before, after = (ROOT / "docs" / GUIDE).read_text("utf-8").split("```python")
        printed, shown = run_steps(before, tmp_path)
        exec(code_of(GUIDE, "python"), {})
        served, shown_served = run_steps(after, tmp_path)
        return printed + served, shown + shown_served

    return follow


@pytest.mark.skipif(not os.environ.get("TENSOR_DATA"), reason="TENSOR_DATA is not set")
def test_the_census_gives_what_the_guide_shows(follow_guide, tmp_path):
    for name in FILES:
        (tmp_path / name).symlink_to(Path(os.environ["TENSOR_DATA"], name))
    printed, shown = follow_guide()
    assert printed == shown


def made_up_people(count, label_end):
    choose = random.Random(count).choice
    for _ in range(count):
        age, gain, job = choose(range(20, 70)), choose([0, 0, 5000]), choose(["?", "A", "B"])
        rich = age + gain / 300 + 10 * (job == "?") + choose(range(20)) > 70
        school, marital, family, race, sex, country = (choose("EF") for _ in range(6))
        yield (f"{age}, {job}, 1, {school}, {choose([9, 13])}, {marital}, {choose('CD?')}, "
               f"{family}, {race}, {sex}, {gain}, {choose([0, 9])}, {choose([20, 40])}, {country}, "
               f"{'>' if rich else '<='}50K{label_end}\n")


def test_rows_like_the_census_are_served_as_xgboost_scores_them(follow_guide, tmp_path):
    (tmp_path / FILES[0]).write_text("".join([*made_up_people(400, ""), "\n"]))
    (tmp_path / FILES[1]).write_text("".join(["|Title\n", *made_up_people(123, "."), "\n"]))
    printed, shown = follow_guide()
    assert printed[shown.index("16281|1")] == "123|1"
