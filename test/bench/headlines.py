"""The results that docs/performance.md shows."""

from dataclasses import dataclass

from model import OURS, STOCK


@dataclass(frozen=True)
class Headline:
    workload: str
    job: str
    beside: dict[str, str]  # Each label stands for a contender's name.


DUCKDB = {"DuckDB": "DuckDB own file, 1 thread"}
GROUPING = {"`GROUP BY`": STOCK, **DUCKDB, "ours by SQL's reader": f"{OURS}, page reader off",
            "ours with a helper": f"{OURS}, one helper"}

HEADLINES = [
    Headline("tvocab", "`tvocab`, the top 100 of 2,000,000 words", GROUPING),
    Headline("tdedup", "`tdedup` of 2,000,000 rows", GROUPING),
    Headline("treduce-axis1", "`treduce` of 2,000,000 entries over one axis", GROUPING),
    Headline("tsum", "`tsum` of 2,000,000 REALs", {"`sum`": STOCK, **DUCKDB}),
    Headline("tprofile", "`tprofile` of 2,000,000 rows of 8 columns", DUCKDB),
    Headline("tnearest", "`tnearest`, 10 of 50,000 vectors of 384",
             {"sqlite-vec's scan": "sqlite-vec, scan", "its `vec0`": "sqlite-vec, vec0",
              "NumPy": "NumPy in memory"}),
    Headline("tpredict-xgboost", "`tpredict` of 100,000 rows by 300 trees", {"XGBoost": "XGBoost"}),
]
