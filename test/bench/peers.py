"""Contenders that take the rows out of SQLite: pandas, NumPy and DuckDB."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

import numpy as np
from numpy.typing import NDArray

import queries
from adbc import Exporter
from datasets import VECTOR_WIDTH
from model import Column, Contender, Setting, Trial, require

Blocks = Iterator[NDArray[np.float32]]


def _rehearsed(job: Callable[[str], Any], columns: str, setting: Setting) -> Callable[[], Any]:
    """`job` takes a query to export. A call on a few rows keeps its imports untimed."""
    sql = f"SELECT {columns} FROM {setting.table}"
    job(f"{sql} LIMIT 100")
    return lambda: job(sql)


def _frame_reader(setting: Setting, adbc: bool) -> tuple[Callable[[str], Any], dict[str, str]]:
    """A way from a query to a DataFrame, and the versions that it uses."""
    library = require("pandas")
    versions = {"pandas": library.__version__}
    if not adbc:
        db = queries.connect(setting)
        return lambda sql: library.read_sql_query(sql, db), versions
    exporter = Exporter(setting.database, setting.table)
    versions["pyarrow"] = require("pyarrow").__version__
    return lambda sql: exporter.batches(sql).read_pandas(use_threads=False), versions


def _by_both_readers(name: str, start: Callable[[Setting, bool], Trial]) -> list[Contender]:
    """Python's own sqlite3 module is the usual way to read, and the ADBC driver the fastest."""
    return [Contender(name, Column.PYTHON, lambda setting: start(setting, False)),
            Contender(f"{name} by ADBC", Column.PYTHON, lambda setting: start(setting, True))]


def pandas(columns: str, compute: Callable[[Any], Any]) -> list[Contender]:
    """Reads `columns` into a DataFrame for `compute`, in the faster way."""
    def start(setting: Setting) -> Trial:
        read, versions = _frame_reader(setting, adbc=True)
        run = _rehearsed(lambda sql: compute(read(sql)), columns, setting)
        return Trial(run, versions=versions)

    return [Contender("pandas by ADBC", Column.PYTHON, start)]


def column_transformer(numbers: list[str], categories: list[str]) -> list[Contender]:
    """Answers with the sorted sums of each feature's magnitude, since the order differs."""
    def start(setting: Setting, adbc: bool) -> Trial:
        compose, steps = require("sklearn.compose"), require("sklearn.preprocessing")
        columns = ", ".join(numbers + categories)
        read, versions = _frame_reader(setting, adbc)
        transformer = compose.ColumnTransformer([
            ("numbers", steps.StandardScaler(), numbers),
            ("categories", steps.OneHotEncoder(), categories),
        ])
        return Trial(_rehearsed(lambda sql: transformer.fit_transform(read(sql)), columns, setting),
                     lambda matrix: np.sort(np.ravel(abs(matrix).sum(0))),
                     {**versions, "scikit-learn": require("sklearn").__version__})

    return _by_both_readers("scikit-learn", start)


def numpy_blocks(compute: Callable[[Blocks], Any]) -> Contender:
    """Reads the vectors 1,024 at a time, which is faster and smaller than all at once."""
    def start(setting: Setting) -> Trial:
        db = queries.connect(setting)

        def blocks() -> Blocks:
            cursor = db.execute(f"SELECT v FROM {setting.table}")
            while rows := cursor.fetchmany(1024):
                raw = b"".join([v for v, in rows])
                yield np.frombuffer(raw, np.float32).reshape(-1, VECTOR_WIDTH)

        return Trial(lambda: compute(blocks()), versions={"NumPy": np.__version__})

    return Contender("NumPy", Column.PYTHON, start)


def _duckdb(threads: int, path: Optional[Path] = None, read_only: bool = False) -> Any:
    config = {"autoinstall_known_extensions": False}
    db = require("duckdb").connect(str(path or ":memory:"), read_only, config)
    return db.execute(f"SET threads = {threads}; SET enable_progress_bar = false")


def _copy_to_duckdb(database: Path, table: str, path: Path) -> None:
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    rows = Exporter(database, table).batches(f"SELECT * FROM {table}").read_all()
    with _duckdb(1, partial) as db:
        db.from_arrow(rows).create(table)
    partial.rename(path)


def _duckdb_copy(setting: Setting) -> Path:
    """DuckDB's own file of the table. Another process makes it, to leave no memory in this one."""
    require("duckdb")
    path = setting.database.with_suffix(".duckdb")
    if not path.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as copier:
            copier.submit(_copy_to_duckdb, setting.database, setting.table, path).result()
    return path


def duckdb(sql: str, columns: str = "", check: str = "") -> list[Contender]:
    """On its own file, and with the time to read `columns` from SQLite if they are given.

    On its own file, `check` gives the answer where that of `sql` is an estimate.
    """
    def stored(threads: int) -> Contender:
        def start(setting: Setting) -> Trial:
            db = _duckdb(threads, _duckdb_copy(setting), read_only=True)
            db.execute(f"SELECT sum(hash(COLUMNS(*))) FROM {setting.table}").fetchall()  # loads it
            versions = {"DuckDB": require("duckdb").__version__}
            return Trial(lambda: db.execute(sql).fetchall(),
                         lambda rows: db.execute(check).fetchall() if check else rows, versions)

        return Contender(f"DuckDB own file, {_threads(threads)}", Column.DUCKDB_STORED, start)

    def exported() -> Contender:
        """On one thread, since the export takes most of the time and a second does not help."""
        def start(setting: Setting) -> Trial:
            db, exporter = _duckdb(1), Exporter(setting.database, setting.table)

            def job(export: str) -> Any:
                # Handed over whole, since pyarrow would read a stream on threads of its own.
                db.register(setting.table, exporter.batches(export).read_all())
                return db.execute(sql).fetchall()

            return Trial(_rehearsed(job, columns, setting),
                         versions={"DuckDB": require("duckdb").__version__})

        return Contender("DuckDB from SQLite, 1 thread", Column.DUCKDB_EXPORTED, start)

    return ([exported()] if columns else []) + [stored(1), stored(2)]


def _threads(count: int) -> str:
    return "1 thread" if count == 1 else f"{count} threads"
