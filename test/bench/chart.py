"""Draws every contender's time as a multiple of ours, one workload to a line."""

from pathlib import Path
from typing import Sequence

from model import OURS, Column, Results, Workload, require
from report import duration

# Shapes differ as well as colours, for readers who cannot tell the colours apart.
MARKS = {
    Column.STOCK: ("o", "#0072b2"),
    Column.SCAN: ("|", "#000000"),
    Column.SQLITE_VEC: ("D", "#cc79a7"),
    Column.PYTHON: ("s", "#009e73"),
    Column.DUCKDB_EXPORTED: ("^", "#e69f00"),
    Column.DUCKDB_STORED: ("v", "#d55e00"),
}


def draw(path: Path, workloads: Sequence[Workload], results: Results) -> None:
    shown = [each for each in workloads if results[each.name][OURS].measured]
    figure = require("matplotlib.figure").Figure((9, 1.5 + 0.24 * len(shown)), layout="constrained")
    axes = figure.subplots()
    for column, (marker, colour) in MARKS.items():
        points = [(own[each.name].seconds / own[OURS].seconds, line)
                  for line, workload in enumerate(shown) for own in [results[workload.name]]
                  for each in workload.contenders
                  if each.column is column and own[each.name].measured]
        if points:
            axes.scatter(*zip(*points), marker=marker, c=colour, label=column.value, zorder=3)
    axes.axvline(1, color="#555555", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}×" if x >= 1 else f"1/{1 / x:g}×")
    axes.set_xlabel("time as a multiple of ours: right of the line is slower than we are")
    axes.set_yticks(range(len(shown)), [
        f"{each.name} ({duration(results[each.name][OURS].seconds)})" for each in shown])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.grid(color="#e4e4e4")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=len(MARKS), frameon=False,
                handletextpad=0, columnspacing=1)
    # Text stays text, and the same results give the same file.
    with require("matplotlib").rc_context({"svg.fonttype": "none", "svg.hashsalt": "bench"}):
        figure.savefig(path, metadata={"Date": None})
