"""The workloads that are SQL queries. Of two goals of one kind, the first is the least we accept.

Coordinates that fill most of a range are reduced in a flat grid, so those of treduce-scattered are
spread to take the key table. For tquantiles, stock SQL only reads the values in order, and DuckDB
sorts and picks, which is faster than its quantile_disc. For vocab-*, the fit is a bound parameter
and stock SQL joins a WITHOUT ROWID table, both made beforehand. For census, both sides fit and
apply z-scores and one-hot codes, and the features are compared afterwards. For groups-*, an index
delivers the groups in order.

Where a result has many rows, every side consumes them with the same checksum.
"""

from typing import Any, Callable

import numpy as np

import datasets
from datasets import Dataset
from goals import BytesPerRow, Faster, Memory, Within
from model import SCAN, STOCK, Goal, Workload
from peers import Blocks, column_transformer, duckdb, numpy_blocks, pandas
from queries import ours, scan, stock
from table_workloads import top_words

VECTOR = "tensor_from_raw(v, 'float32')"
CENSUS_NUMBERS = "age fnlwgt education_num capital_gain capital_loss hours_per_week".split()
CENSUS_CATEGORIES = ("workclass education marital_status occupation relationship race sex "
                     "native_country").split()


def _scattered_reduce() -> Workload:
    rows = "SELECT i * 7 AS i, j * 7 AS j, k, x FROM entries"
    checksum = "SELECT count(*), sum(value * i0) FROM"
    title = "`treduce` over axes 0 and 2, with coordinates that are multiples of 7"
    return Workload("treduce-scattered", title, datasets.ENTRIES, [
        ours(f"{checksum} treduce('{rows}', '0,2')"),
        stock(f"{checksum} (SELECT j AS i0, sum(x) AS value FROM ({rows}) GROUP BY j)"),
    ])


def _sum() -> Workload:
    sql = "SELECT sum(x) FROM reals"
    return Workload("tsum", "`tsum` of 2,000,000 REALs", datasets.REALS, [
        ours("SELECT tsum(x) FROM reals"), stock(sql), scan("SELECT count(x) FROM reals"),
        *pandas("x", lambda frame: frame.x.sum()), *duckdb(sql, "x"),
    ], [Within(1.25, STOCK), Within(1.1, STOCK)])


def _block_sum(blocks: Blocks) -> Any:
    return sum(block.sum(0, np.float64) for block in blocks)


def _block_mean(blocks: Blocks) -> Any:
    sums, counts = zip(*((block.sum(0, np.float64), len(block)) for block in blocks))
    return sum(sums) / sum(counts)


def _block_variance(blocks: Blocks) -> Any:
    means, variances, counts = zip(*(
        (block.mean(0, np.float64), block.var(0, np.float64), len(block)) for block in blocks))
    spreads = (means - np.average(means, 0, counts)) ** 2
    return np.average(variances + spreads, 0, counts)


def _per_position(function: str, compute: Callable[[Blocks], Any], *factors: float) -> Workload:
    title = f"`{function}` by position, 100,000 float32 vectors of 384"
    return Workload(f"{function}-vectors", title, datasets.VECTORS, [
        ours(f"SELECT tensor_json({function}({VECTOR}, 0)) FROM vectors"),
        scan("SELECT max(v) FROM vectors"), numpy_blocks(compute),
    ], [Within(factor, SCAN) for factor in factors], 1e-6)


def _quantiles() -> Workload:
    def boundaries(frame: Any) -> Any:
        return np.sort(frame.x.to_numpy())[np.arange(1, 100) * len(frame) // 100]

    # In DuckDB this is several times faster than quantile_disc of 99 fractions.
    ranked = """SELECT x FROM (SELECT x, row_number() OVER (ORDER BY x) - 1 AS i FROM reals)
                WHERE i > 0 AND i % (SELECT CAST(count(*) / 100 AS INTEGER) FROM reals) = 0
                ORDER BY i"""
    return Workload("tquantiles", "`tquantiles(x, 100)` of 2,000,000 REALs", datasets.REALS, [
        ours("SELECT tquantiles(x, 100) FROM reals"),
        stock("SELECT sum(x) FROM (SELECT x FROM reals ORDER BY x)",
              check=ranked),
        scan("SELECT count(x) FROM reals"), *pandas("x", boundaries),
        *duckdb(ranked, "x"),
    ], [Faster(4), BytesPerRow(10)])


def _window(frame: int, *goals: Goal) -> Workload:
    sql = f"SELECT sum(s) FROM (SELECT %s(x) OVER (ROWS {frame - 1} PRECEDING) AS s FROM reals)"
    title = f"sliding `tsum` of 2,000,000 REALs, frame of {frame:,}"
    return Workload(f"window-{frame}", title, datasets.REALS, [
        ours(sql % "tsum"), stock(sql % "sum"), scan("SELECT count(x) FROM reals"),
    ], goals)


def _vocab(name: str, title: str, dataset: Dataset, *goals: Goal,
           fit: str, table: str, rows: str) -> Workload:
    return Workload(name, title, dataset, [
        ours(f"SELECT sum(tensor_apply_column(?1, 'tok', tok)) FROM {rows}", bind=fit),
        stock(f"SELECT sum(coalesce(id, -1)) FROM {rows} LEFT JOIN {table} USING (tok)"),
        scan(f"SELECT count(tok) FROM {rows}"),
    ], goals)


def _probe(source: str, size: int, *goals: Goal) -> Workload:
    return _vocab(
        f"vocab-{size}", f"a `vocab` of {size:,} words on 2,000,000 rows of 100 words",
        datasets.LEXICON, *goals,
        fit=f"SELECT tfit('tok vocab', tok) FROM {source}", table=f"vocab_{source}", rows="probes")


def _census() -> Workload:
    spec = ", ".join([f"{name} zscore" for name in CENSUS_NUMBERS]
                     + [f"{name} onehot" for name in CENSUS_CATEGORIES])
    columns = CENSUS_NUMBERS + CENSUS_CATEGORIES
    features = f"tensor_apply(?1, {', '.join(columns)})"
    return Workload("census", "fit and apply 14 columns of 32,561 census rows", datasets.CENSUS, [
        ours(f"SELECT count({features}) FROM census",
             bind=f"SELECT tfit('{spec}', {', '.join(columns)}) FROM census", time_bind=True,
             check=f"""SELECT value FROM tensor_each(
                         (SELECT tsum(tensor_abs({features}), 0) FROM census)) ORDER BY value"""),
        scan(f"SELECT {', '.join(f'count({name})' for name in columns)} FROM census"),
        *column_transformer(CENSUS_NUMBERS, CENSUS_CATEGORIES),
    ], [Faster(3, "scikit-learn"), Faster(3, "scikit-learn by ADBC")], 1e-5)


def _batches() -> Workload:
    def totals(blocks: Blocks) -> Any:
        sums = [block.sum(dtype=np.float64) for block in blocks]
        return len(sums), sum(sums)

    title = "`tbatch` of 100,000 vectors of 384, in batches of 1.5 MiB"
    return Workload("tbatch", title, datasets.VECTORS, [
        ours("SELECT count(*), sum(tensor_sum(v)) FROM batches", setup=f"""
             CREATE TEMP VIEW tensors AS SELECT {VECTOR} AS v FROM vectors;
             CREATE VIRTUAL TABLE temp.batches USING tbatch(tensors, dense_float='v(384)');"""),
        scan("SELECT max(v) FROM vectors"), numpy_blocks(totals),
    ], [Memory(8)], 1e-6)


def _small_groups() -> list[Workload]:
    lengths = "SELECT count(*), sum(length(top)) FROM"
    squares = "SELECT sum(s * s) FROM (SELECT %s(x) AS s FROM baskets GROUP BY basket)"
    return [
        Workload("groups-tuniques", "`tuniques` in 100,000 groups of 20", datasets.BASKETS, [
            ours(f"{lengths} (SELECT tuniques(tok, 3) AS top FROM baskets GROUP BY basket)"),
            stock(f"""{lengths} (SELECT json_group_array(tok) AS top FROM (
                  SELECT basket, tok,
                    row_number() OVER (PARTITION BY basket ORDER BY count(*) DESC, tok DESC) AS n
                  FROM baskets GROUP BY basket, tok) WHERE n <= 3 GROUP BY basket)"""),
            scan("SELECT sum(n) FROM (SELECT count(tok) AS n FROM baskets GROUP BY basket)"),
        ], [Faster(1)]),
        Workload("groups-tsum", "`tsum` in 100,000 groups of 20", datasets.BASKETS, [
            ours(squares % "tsum"), stock(squares % "sum"), scan(squares % "count"),
        ], [Within(1.5, STOCK)]),
    ]


WORKLOADS = [
    top_words("tuniques", "`tuniques(tok, 100)` of 2,000,000 short words", datasets.WORDS,
              [ours("SELECT tuniques(tok, 100) FROM words")], Within(2, SCAN)),
    _scattered_reduce(),
    _sum(),
    _per_position("tsum", _block_sum, 1.3),
    _per_position("tmean", _block_mean, 1.6),
    _per_position("tvar", _block_variance, 2),
    _quantiles(),
    _window(10),
    _window(10_000, Within(1.25, "window-10")),
    _vocab("vocab-300000", "a `vocab` of 300,000 words on 2,000,000 rows",
           datasets.WORDS_WITH_VOCAB, Faster(3), Faster(4), table="vocab", rows="tokens",
           fit="SELECT tfit('tok vocab(top_k=300000)', tok) FROM tokens"),
    _probe("hundred", 100),
    _probe("lexicon", 1_000_000, Within(1.25, "vocab-100")),
    _census(),
    _batches(),
    top_words("long-keys", "`tuniques(tok, 100)` of 2,000,000 keys that share 80 bytes",
              datasets.PATHS, [ours("SELECT tuniques(tok, 100) FROM paths")], Faster(1)),
    Workload("strided-keys", "`tdedup` of 2,000,000 rows by multiples of 2^32",
             datasets.STRIDED_EVENTS, [
                 ours("SELECT count(*), sum(x) FROM firsts",
                      setup="CREATE VIRTUAL TABLE temp.firsts USING tdedup(strided, key=id);"),
                 stock("SELECT count(*), sum(x) "
                       "FROM (SELECT min(rowid), x FROM strided GROUP BY id)"),
             ], [Within(1.25, "tdedup")]),
    *_small_groups(),
]
