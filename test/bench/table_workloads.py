"""Counting, deduplicating and reducing an ordinary table, by each way in which it can be read.

Words follow Zipf's law over a million, and have 5 to 8 letters. Stock SQL deduplicates by GROUP BY,
and need not keep the source's order. The others read only the columns that they group and sum.
"""

from typing import Any

import datasets
from datasets import Dataset
from goals import Faster
from model import OURS, Column, Contender, Goal, Workload
from peers import duckdb, pandas
from queries import Query, scan, stock

DUCKDB = "DuckDB own file, 1 thread"
HELPED = f"{OURS}, one helper"


def helper_gain(factor: float) -> Goal:
    return Faster(factor, than=OURS, by=HELPED)


def _each_way(sql: str, setup: str = "") -> list[Contender]:
    ways = {
        OURS: Query(sql, setup, plan="pages"),
        HELPED: Query(sql, f"PRAGMA threads = 1; {setup}", plan="pages"),
        f"{OURS}, no mmap": Query(sql, setup, mmap=False, plan="pages"),
        f"{OURS}, live WAL": Query(sql, setup, live_wal=True, plan="sql"),
        f"{OURS}, page reader off": Query(sql, f"SELECT tensor_page_reader(0); {setup}",
                                          plan="sql"),
    }
    return [query.contender(name, Column.OURS) for name, query in ways.items()]


def top_words_sql(table: str) -> str:
    return f"SELECT tok FROM {table} GROUP BY tok ORDER BY count(*) DESC, tok DESC LIMIT 100"


def top_words(name: str, title: str, dataset: Dataset, our_ways: list[Contender],
              *goals: Goal) -> Workload:
    def top(frame: Any) -> Any:
        counts = frame.tok.value_counts(sort=False).nlargest(100, keep="all")
        return [word for _, word in sorted(zip(counts, counts.index), reverse=True)[:100]]

    table = dataset.table
    sql = top_words_sql(table)
    return Workload(name, title, dataset, [
        *our_ways, stock(sql), scan(f"SELECT count(tok) FROM {table}"), *pandas("tok", top),
        *duckdb(sql, "tok"),
    ], goals)


def _dedup() -> Workload:
    def firsts(frame: Any) -> Any:
        x = frame.drop_duplicates("id").x
        return len(x), x.sum()

    checksum = "SELECT count(*), sum(x) FROM"
    title = "`tdedup` of 2,000,000 rows, ids drawn from 1,000,000"
    return Workload("tdedup", title, datasets.EVENTS, [
        *_each_way(f"{checksum} firsts",
                   "CREATE VIRTUAL TABLE temp.firsts USING tdedup(events, key=id);"),
        stock(f"{checksum} (SELECT min(rowid), x FROM events GROUP BY id)"),
        scan("SELECT count(id), count(x) FROM events"), *pandas("id, x", firsts),
        *duckdb(f"{checksum} (SELECT arg_min(x, rowid) AS x FROM events GROUP BY id)",
                "rowid AS rowid, id, x"),
    ], [Faster(1.5, DUCKDB), helper_gain(1.3)])


def _reduce(name: str, over: str, axes: str, kept: list[str], factor: float) -> Workload:
    def sums(frame: Any) -> Any:
        groups = frame.groupby(kept, as_index=False).x.sum()
        return len(groups), (groups.x * sum(groups[axis] for axis in kept)).sum()

    coordinates = [f"i{position}" for position in range(len(kept))]
    checksum = f"SELECT count(*), sum(value * ({' + '.join(coordinates)})) FROM"
    renamed = ", ".join(f"{axis} AS {new}" for axis, new in zip(kept, coordinates))
    keys = ", ".join(kept)
    sql = f"{checksum} (SELECT {renamed}, sum(x) AS value FROM entries GROUP BY {keys})"
    title = f"`treduce` over {over}, 2,000,000 entries of 40,000 × 20,000 × 12"
    return Workload(name, title, datasets.ENTRIES, [
        *_each_way(f"{checksum} treduce('entries', '{axes}')"), stock(sql),
        scan("SELECT count(x) FROM entries WHERE k NOTNULL AND j NOTNULL AND i NOTNULL"),
        *pandas(f"{keys}, x", sums), *duckdb(sql, f"{keys}, x"),
    ], [Faster(factor, DUCKDB), helper_gain(1.4)])


TVOCAB = top_words("tvocab", "`tvocab(…, 100)` of 2,000,000 short words", datasets.WORDS,
                   _each_way("SELECT value FROM tvocab('words', 100)"),
                   Faster(2.5, DUCKDB), helper_gain(1.5))
TDEDUP = _dedup()
TREDUCE = _reduce("treduce-axis1", "axis 1", "1", ["i", "k"], 1.5)

WORKLOADS = [TVOCAB, TDEDUP, TREDUCE, _reduce("treduce-axes02", "axes 0 and 2", "0,2", ["j"], 0.7)]
