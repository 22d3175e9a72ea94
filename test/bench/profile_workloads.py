"""The profile of a table with the usual kinds of column, from few distinct values to all."""

import numpy as np
from numpy.random import Generator

from datasets import MILLION, Dataset, Rows, _rows, _words
from goals import Faster, Memory
from model import MIB, Column, Workload
from peers import duckdb
from queries import Query, ours


def _orders(random: Generator, rows: int) -> Rows:
    towns = _words(random, 5000).astype(object)
    days = (np.datetime64("2020-01-01") + np.arange(2000)).astype(str).astype(object)
    return _rows(
        np.arange(rows), random.integers(0, rows // 20, rows), random.integers(1, 10, rows),
        random.lognormal(3, 1, rows).round(2), random.normal(100, 50, rows),
        towns[random.zipf(1.3, rows) % len(towns)], random.choice(towns[:4], rows),
        random.choice(days, rows))


ORDERS = Dataset(
    "orders",
    "id INTEGER, customer INTEGER, quantity INTEGER, price REAL, score REAL, town TEXT, "
    "channel TEXT, day TEXT",
    2 * MILLION, _orders,
)
LIMIT = 64
# It does a small share of the work, and is here to give a second answer.
ROW_COUNTS = Query(
    "SELECT name, (SELECT count(*) FROM orders) FROM pragma_table_info('orders')",
).contender("counting the rows alone", Column.STOCK)

WORKLOADS = [
    Workload("tprofile", "`tprofile` of 2,000,000 rows of 8 columns, beside `SUMMARIZE`", ORDERS, [
        ours("SELECT * FROM tprofile('orders')",
             check="SELECT name, rows FROM tprofile('orders')"),
        *duckdb("SELECT column_name, count FROM (SUMMARIZE orders) "
                "WHERE hash(min, max, approx_unique, avg, std, q25, q50, q75) <> 0"),
        ROW_COUNTS,
    ], [Faster(1, "DuckDB own file, 1 thread")]),
    Workload("tprofile-10x", f"`tprofile` of 20,000,000 such rows, limit of {LIMIT} MiB",
             ORDERS.times(10), [
                 ours("SELECT name, rows FROM tprofile('orders')",
                      setup=f"SELECT tensor_memory_limit({LIMIT * MIB});"),
                 ROW_COUNTS,
             ], [Memory(LIMIT)]),
]
