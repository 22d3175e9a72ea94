"""Sketches of 30 days of visits: reading them, making them, and keeping them current.

For the dashboard, we are given a stored sketch of each column for each day, and our answers are
estimates. DuckDB and stock SQL are given the rows, and theirs are exact. For the upsert, both sides
insert the same batches from Python, one transaction each, into a table without an index. A third
side upserts BLOBs of the sketches' sizes and computes nothing, to show what SQLite itself takes.
"""

import sqlite3
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from datasets import MILLION, Dataset, Rows, _rows, _scatter, _zipf_words
from goals import Faster, Memory, Within
from model import EXTENSION, OURS, SCAN, Column, Contender, Setting, Trial, Workload
from peers import duckdb
from queries import connect, ours, scan, stock

DAYS, BATCH, BATCHES = 30, 100, 50


def _visits(random: Generator, rows: int) -> Rows:
    return _rows(np.arange(rows) * DAYS // rows, _scatter(random.integers(0, rows // 4, rows)),
                 random.lognormal(4, 1, rows), _zipf_words(random, rows))


COLUMNS = "day INTEGER, visitor INTEGER, ms REAL, page TEXT"
VISITS = Dataset("visits", COLUMNS, 2 * MILLION, _visits)
SKETCHES = "tsketch('distinct', visitor), tsketch('quantiles', ms), tsketch('top', page)"
DAILY = "daily(day INTEGER PRIMARY KEY, visitors, ms, pages)"
STORE_DAYS = f"""CREATE TEMP TABLE {DAILY};
                 INSERT INTO daily SELECT day, {SKETCHES} FROM visits GROUP BY day;"""
DASHBOARD = """SELECT 1.0 * tdistinct(visitors), tquantile(ms, 0.99), tuniques(pages, 10)
               FROM daily WHERE day >= 0"""
TOP_TEN = "SELECT page FROM visits GROUP BY page ORDER BY count(*) DESC, page DESC LIMIT 10"
COUNT = "json_extract(tensor_sketch_json({}), '$.count')"


def _dashboards() -> list[Workload]:
    title = "A distinct count, a p99 and a top ten of {} rows, from 30 days' sketches"
    return [
        Workload("sketch-dashboard", title.format("2,000,000"), VISITS, [
            ours(DASHBOARD, setup=STORE_DAYS),
            stock(f"""SELECT count(DISTINCT visitor),
                        (SELECT ms FROM visits ORDER BY ms DESC
                         LIMIT 1 OFFSET (SELECT count(*) / 100 FROM visits)),
                        (SELECT json_group_array(page) FROM ({TOP_TEN})) FROM visits"""),
            *duckdb(f"""SELECT count(DISTINCT visitor), quantile_disc(ms, 0.99),
                          (SELECT list(page) FROM ({TOP_TEN})) FROM visits"""),
        ], [Faster(50, "DuckDB own file, 1 thread")], 0.03),
        Workload("sketch-dashboard-10x", title.format("20,000,000"), VISITS.times(10), [
            ours(DASHBOARD, setup=STORE_DAYS, check=f"SELECT sum({COUNT.format('ms')}) FROM daily"),
            stock("SELECT count(*) FROM visits"),  # It is here to give a second answer.
        ], [Within(1, "sketch-dashboard")]),
    ]


def _making(kind: str, column: str) -> Workload:
    sketch = f"tsketch('{kind}', {column})"
    return Workload(f"tsketch-{kind}", f"`tsketch` of 2,000,000 rows, as `{kind}`", VISITS, [
        ours(f"SELECT {COUNT.format(sketch)} FROM visits"),
        scan(f"SELECT count({column}) FROM visits"),
        stock("SELECT count(*) FROM visits"),  # It is here to give a second answer.
    ], [Within(2, SCAN), Memory(2)])


UPSERT = f"""
    INSERT INTO daily SELECT day, {SKETCHES} FROM visits WHERE rowid > ?1 GROUP BY day
    ON CONFLICT(day) DO UPDATE SET visitors = tensor_sketch(visitors, excluded.visitors),
      ms = tensor_sketch(ms, excluded.ms), pages = tensor_sketch(pages, excluded.pages)"""
# The length keeps changing, as a sketch's does, or SQLite would write none of the pages again.
BARE_UPSERT = """
    INSERT INTO daily SELECT day, count(visitor), count(ms), count(page) FROM visits
    WHERE rowid > ?1 GROUP BY day
    ON CONFLICT(day) DO UPDATE SET visitors = zeroblob(14400), ms = zeroblob(900),
      pages = zeroblob(9600 + ?1 % 7)"""


def _inserting(name: str, column: Column, pragmas: str, upsert: str = "") -> Contender:
    """The day has all of its earlier visits, so its sketches are at their largest."""
    def start(setting: Setting) -> Trial:
        events = connect(setting).execute("SELECT * FROM visits WHERE day = 0").fetchall()
        directory = tempfile.TemporaryDirectory(dir=setting.cache)
        db = sqlite3.connect(Path(directory.name, "live.db"), isolation_level=None)
        db.enable_load_extension(True)
        db.load_extension(str(EXTENSION))
        db.executescript(f"{pragmas} CREATE TABLE visits({COLUMNS}); CREATE TABLE {DAILY};")
        inserted = 0

        def insert(batch: list[Any]) -> None:
            nonlocal inserted
            db.execute("BEGIN")
            db.executemany("INSERT INTO visits VALUES (?, ?, ?, ?)", batch)
            if upsert:
                db.execute(upsert, [inserted])
            db.execute("COMMIT")
            inserted += len(batch)

        def run() -> None:
            for _ in range(BATCHES):
                start = inserted % len(events)
                insert(events[start:start + BATCH])

        def missed(_: None) -> Any:
            counted = (f"{COUNT.format('pages')} FROM daily" if column is Column.OURS
                       else "count(*) FROM visits")
            with directory:
                return db.execute(f"SELECT {inserted} - {counted}").fetchall()

        insert(events)
        return Trial(run, missed, {"SQLite": sqlite3.sqlite_version})

    return Contender(name, column, start, " ".join(upsert.split()))


def _upsert(name: str, mode: str, pragmas: str) -> Workload:
    alone = "the inserts alone"
    title = f"{BATCHES} batches of {BATCH} inserts, each with an upsert of three sketches, {mode}"
    return Workload(name, title, VISITS, [
        _inserting(OURS, Column.OURS, pragmas, UPSERT), _inserting(alone, Column.STOCK, pragmas),
        _inserting("with an upsert of plain BLOBs", Column.SCAN, pragmas, BARE_UPSERT),
    ], [Within(2, alone)])


WORKLOADS = [
    *_dashboards(),
    _making("moments", "ms"), _making("distinct", "visitor"), _making("quantiles", "ms"),
    _making("top", "page"),
    _upsert("sketch-upsert", "as SQLite is by default", ""),
    _upsert("sketch-upsert-wal", "in a WAL that is synced only at checkpoints",
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"),
]
