"""The profile of a table with the usual kinds of column, from few distinct values to all.

We count every distinct value, where SUMMARIZE estimates the distinct counts and the quantiles.
Stock SQL gives the counts, extremes and means alone.
"""

import numpy as np
from numpy.random import Generator

from datasets import MILLION, Dataset, Rows, _rows, _words
from goals import Faster, Memory
from model import MIB, Column, Workload
from peers import duckdb
from queries import Query, ours, stock
from table_workloads import HELPED, helper_gain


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
NUMBERS = ["id", "customer", "quantity", "price", "score"]
# A row for each column, of those of tprofile's figures that both other sides can give exactly.
STATISTICS = " UNION ALL ".join(
    f"SELECT '{name}', count(*), count(*) - count({name}), count(DISTINCT {name}), "
    + (f"min({name}) * 1e0, max({name}) * 1e0, avg({name})" if name in NUMBERS
       else "NULL, NULL, NULL") + " FROM orders"
    for name in [*NUMBERS, "town", "channel", "day"]) + " ORDER BY 1"
PROFILE = "SELECT * FROM tprofile('orders')"
OUR_STATISTICS = """
    SELECT name, rows, missing, uniques, iif(mean NOTNULL, min * 1e0, NULL),
           iif(mean NOTNULL, max * 1e0, NULL), mean FROM tprofile('orders') ORDER BY 1"""

WORKLOADS = [
    Workload("tprofile", "`tprofile` of 2,000,000 rows of 8 columns, beside `SUMMARIZE`", ORDERS, [
        ours(PROFILE, check=OUR_STATISTICS),
        Query(PROFILE, "PRAGMA threads = 1;", check=OUR_STATISTICS).contender(HELPED, Column.OURS),
        stock(STATISTICS),
        *duckdb("SUMMARIZE orders", check=STATISTICS),
    ], [Faster(1, "DuckDB own file, 1 thread"), helper_gain(1.5)]),
    Workload("tprofile-10x", f"`tprofile` of 20,000,000 such rows, limit of {LIMIT} MiB",
             ORDERS.times(10), [
                 ours(OUR_STATISTICS, setup=f"SELECT tensor_memory_limit({LIMIT * MIB});"),
                 stock(STATISTICS),
             ], [Memory(LIMIT)]),
]
