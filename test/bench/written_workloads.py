"""Numbers as people write them, beside stock SQL's replace().

Both sides read the same TEXT column of a table.
"""

from numpy.random import Generator

from datasets import MILLION, Dataset, Rows
from goals import Faster
from model import Workload
from queries import ours, stock


def _amounts(random: Generator, rows: int) -> Rows:
    return ((f"${amount:,.2f}",) for amount in random.lognormal(7, 1, rows).tolist())


AMOUNTS = Dataset("amounts", "amount TEXT", MILLION, _amounts)
REPLACED = stock("SELECT avg(replace(replace(amount, '$', ''), ',', '')) FROM amounts")

WORKLOADS = [
    Workload("tfit-written", "`tfit` of 1,000,000 amounts such as `$1,250.00`", AMOUNTS, [
        ours("""SELECT json_extract(tensor_fit_json(fit), '$.columns[0].mean')
                FROM tfit('amounts', 'amount zscore(unit=$)')"""),
        REPLACED,
    ], [Faster(1, REPLACED.name)], 1e-9),
]
