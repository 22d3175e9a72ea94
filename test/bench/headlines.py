"""The results that docs/performance.md shows."""

from dataclasses import dataclass

from model import OURS, STOCK


@dataclass(frozen=True)
class Headline:
    workload: str
    job: str
    beside: dict[str, str]  # Each label stands for a contender's name.


DUCKDB = {"DuckDB": "DuckDB own file, 1 thread"}
HELPER = {"ours with a helper": f"{OURS}, one helper"}
GROUPING = {"`GROUP BY`": STOCK, **DUCKDB, "ours by SQL's reader": f"{OURS}, page reader off",
            **HELPER}

HEADLINES = [
    Headline("tvocab", "`tvocab`, the top 100 of 2,000,000 words", GROUPING),
    Headline("tdedup", "`tdedup` of 2,000,000 rows", GROUPING),
    Headline("treduce-axis1", "`treduce` of 2,000,000 entries over one axis", GROUPING),
    Headline("treduce-vectors", "`treduce` of 50,000 raw vectors of 384, by label",
             {"NumPy": "NumPy in memory, by a product"}),
    Headline("filter-day", "`treduce` of one day in 30, by an index", {"`GROUP BY`": STOCK}),
    Headline("sketch-dashboard", "A distinct count, a p99 and a top ten from 30 days' sketches",
             {"DuckDB on the 2,000,000 rows": "DuckDB own file, 1 thread"}),
    Headline("tsum", "`tsum` of 2,000,000 REALs", {"`sum`": STOCK, **DUCKDB}),
    Headline("tprofile", "`tprofile` of 2,000,000 rows of 8 columns",
             {"DuckDB's `SUMMARIZE`": "DuckDB own file, 1 thread", **HELPER}),
    Headline("tnearest", "`tnearest`, 10 of 50,000 vectors of 384",
             {"sqlite-vec's scan": "sqlite-vec, scan", "its `vec0`": "sqlite-vec, vec0",
              "NumPy": "NumPy in memory"}),
    Headline("tpredict-xgboost", "`tpredict` of 100,000 rows by 300 trees", {"XGBoost": "XGBoost"}),
    Headline("boost", "`ttrain` of 100 trees of 31 leaves, on 200,000 rows of 28",
             {"LightGBM": "LightGBM", **HELPER}),
    Headline("auto", "`ttrain` with no options, on the eight tables below",
             {"LightGBM's default": "LightGBM"}),
]
