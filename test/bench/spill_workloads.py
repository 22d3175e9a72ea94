"""Many times more distinct keys than the memory limit holds.

Stock SQL's sorter spills at its default cache size.
"""

import datasets
from goals import Faster, Memory
from model import MIB, Workload
from queries import ours, scan, stock


def _spill(function: str, checksum: str, our_rows: str, stock_rows: str) -> Workload:
    title = f"`{function}` of 20,000,000 distinct keys, limit of 64 MiB"
    return Workload(f"spill-{function}", title, datasets.KEYS, [
        ours(f"SELECT {checksum} FROM ({our_rows})",
             setup=f"SELECT tensor_memory_limit({64 * MIB});"),
        stock(f"SELECT {checksum} FROM ({stock_rows})"), scan("SELECT count(id) FROM keys"),
    ], [Faster(1), Memory(128)])


_BY_COUNT = "SELECT id AS value, count(*) AS count FROM keys GROUP BY id ORDER BY 2 DESC, 1 DESC"

WORKLOADS = [
    _spill("tuniques", "top", "SELECT tuniques(id, 100) AS top FROM keys",
           f"SELECT json_group_array(value) AS top FROM ({_BY_COUNT} LIMIT 100)"),
    _spill("tvocab", "sum(count), sum(value % 1000003)",
           "SELECT value, count FROM tvocab('SELECT id FROM keys')", _BY_COUNT),
    _spill("treduce", "count(*), sum(value * (i0 % 97))",
           "SELECT i0, value FROM treduce('keys', '[]')",
           "SELECT id AS i0, sum(x) AS value FROM keys GROUP BY id"),
    _spill("tdedup", "count(*), sum(value % 1000003)",
           "SELECT value FROM tdedup('SELECT id FROM keys')",
           "SELECT min(rowid), id AS value FROM keys GROUP BY id"),
]
