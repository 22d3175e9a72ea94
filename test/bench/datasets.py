"""The benchmark's databases. Each is made once, from a fixed seed, and kept in the cache."""

import csv
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

SEED = 20260101
MILLION = 1_000_000
VECTOR_WIDTH = 384
LONG_PREFIX = "/archive/customer-uploads/quarterly-reports/scanned/second-pass/by-original-name/"

Rows = Iterable[Sequence[object]]


class Unavailable(Exception):
    """Something optional is not on this machine, so what needs it is skipped."""


@dataclass(frozen=True)
class Dataset:
    """A database file with one generated table, and whatever `script` derives from it."""

    table: str
    columns: str
    rows: int
    generate: Callable[[Generator, int], Rows]
    script: str = ""

    def times(self, factor: int) -> "Dataset":
        return replace(self, rows=self.rows * factor)

    def path(self, cache: Path, shrink: int) -> Path:
        return cache / f"{self.table}-{self.rows // shrink}.db"

    def make(self, cache: Path, shrink: int) -> None:
        path = self.path(cache, shrink)
        if path.exists():
            return
        rows = self.generate(np.random.default_rng(SEED), self.rows // shrink)
        marks = ", ".join("?" for _ in self.columns.split(","))
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")  # so that an interrupted run caches nothing
        partial.unlink(missing_ok=True)
        with closing(sqlite3.connect(partial)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute(f"CREATE TABLE {self.table}({self.columns})")
            db.executemany(f"INSERT INTO {self.table} VALUES ({marks})", rows)
            db.commit()
            db.executescript(self.script)
        partial.rename(path)


def _rows(*columns: NDArray[Any]) -> Rows:
    for start in range(0, len(columns[0]), 1 << 16):
        yield from zip(*(column[start : start + (1 << 16)].tolist() for column in columns))


def _scatter(numbers: NDArray[Any]) -> NDArray[Any]:
    """Distinct numbers stay distinct, and spread over 0 to 2^40: each step can be undone."""
    mixed = numbers.astype(np.uint64)
    for multiplier in (0x9E3779B97F, 0xC2B2AE3D27):
        mixed = mixed * np.uint64(multiplier) % np.uint64(1 << 40)
        mixed ^= mixed >> np.uint64(20)
    return mixed


def _words(random: Generator, count: int) -> NDArray[Any]:
    """Distinct words of five to eight letters."""
    letters = random.integers(0, 26, (count, 8), dtype=np.uint8)
    stems = random.choice(26**5, count, replace=False)
    letters[:, :5] = stems[:, None] // 26 ** np.arange(5) % 26
    letters += ord("a")
    letters[np.arange(8) >= random.integers(5, 9, (count, 1))] = 0
    return letters.view("S8").ravel().astype("U8")


def _zipf_words(random: Generator, rows: int) -> NDArray[Any]:
    """Of a million words, the r-th is drawn with a chance in proportion to 1/r."""
    distinct = min(rows, MILLION)
    chances = 1 / np.arange(1, distinct + 1)
    words = _words(random, distinct).astype(object)
    return random.choice(words, rows, p=chances / chances.sum())


def _census(_: Generator, rows: int) -> Rows:
    directory = os.environ.get("TENSOR_DATA")
    if not directory or not (path := Path(directory, "adult.data")).exists():
        raise Unavailable("TENSOR_DATA names no directory with adult.data")
    return list(csv.reader(path.read_text().splitlines()[:rows], skipinitialspace=True))


def _vocabulary(name: str, source: str, size: int) -> str:
    """The indexed table that stock SQL joins with, numbered as tfit numbers a vocab."""
    return f"""
        CREATE TABLE {name}(tok TEXT PRIMARY KEY, id INTEGER) WITHOUT ROWID;
        INSERT INTO {name} SELECT * FROM (
          SELECT tok, row_number() OVER (ORDER BY count(*) DESC, tok DESC) - 1 AS id
          FROM {source} GROUP BY tok) WHERE id < {size} ORDER BY tok;"""


WORDS = Dataset(
    "words", "tok TEXT", 2 * MILLION,
    lambda random, rows: _rows(_zipf_words(random, rows)),
)
WORDS_WITH_VOCAB = replace(WORDS, table="tokens", script=_vocabulary("vocab", "tokens", 300_000))
PATHS = Dataset(
    "paths", "tok TEXT", 2 * MILLION,
    lambda random, rows: ([LONG_PREFIX + word] for word in _zipf_words(random, rows)),
)
# The probes are the same hundred words for both vocabularies, so that only the size differs.
LEXICON = Dataset(
    "lexicon", "tok TEXT", MILLION,
    lambda random, rows: _rows(_words(random, rows)),
    """CREATE TABLE hundred AS SELECT tok FROM lexicon LIMIT 100;
       CREATE TABLE probes AS SELECT hundred.tok FROM lexicon CROSS JOIN hundred
         WHERE lexicon.rowid <= (SELECT max(rowid) / 50 FROM lexicon);"""
    + _vocabulary("vocab_hundred", "hundred", 100)
    + _vocabulary("vocab_lexicon", "lexicon", MILLION),
)
BASKETS = Dataset(
    "baskets", "basket INTEGER, tok TEXT, x REAL", 2 * MILLION,
    lambda random, rows: _rows(np.arange(rows) // 20, _zipf_words(random, rows),
                               random.random(rows)),
    "CREATE INDEX by_basket ON baskets(basket)",
)
EVENTS = Dataset(
    "events", "id INTEGER, x REAL", 2 * MILLION,
    lambda random, rows: _rows(_scatter(random.integers(0, min(rows // 2, MILLION), rows)),
                               random.random(rows)),
)
# As EVENTS, but with ids whose low 32 bits are zero.
STRIDED_EVENTS = Dataset(
    "strided", "id INTEGER, x REAL", 2 * MILLION,
    lambda random, rows: _rows(random.integers(0, min(rows // 2, MILLION), rows) << 32,
                               random.random(rows)),
)
KEYS = Dataset(
    "keys", "id INTEGER, x REAL", 20 * MILLION,
    lambda random, rows: _rows(_scatter(np.arange(rows)), random.random(rows)),
)
ENTRIES = Dataset(
    "entries", "i INTEGER, j INTEGER, k INTEGER, x REAL", 2 * MILLION,
    lambda random, rows: _rows(*(random.integers(0, size, rows) for size in (40_000, 20_000, 12)),
                               random.random(rows)),
)
REALS = Dataset(
    "reals", "x REAL", 2 * MILLION,
    lambda random, rows: _rows(random.normal(100, 50, rows)),
)
VECTORS = Dataset(
    "vectors", "v BLOB", 100_000,
    lambda random, rows: ([random.random(VECTOR_WIDTH, np.float32).tobytes()] for _ in range(rows)),
)
CENSUS = Dataset(
    "census",
    "age INTEGER, workclass TEXT, fnlwgt INTEGER, education TEXT, education_num INTEGER, "
    "marital_status TEXT, occupation TEXT, relationship TEXT, race TEXT, sex TEXT, "
    "capital_gain INTEGER, capital_loss INTEGER, hours_per_week INTEGER, native_country TEXT, "
    "income TEXT",
    32_561, _census,
)
