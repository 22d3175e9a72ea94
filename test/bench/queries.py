"""Contenders that are one SQL statement on the system's SQLite."""

import shutil
import sqlite3
from dataclasses import dataclass
from typing import Any

from model import EXTENSION, OURS, SCAN, STOCK, Column, Contender, Setting, Trial, require_path

MMAP = "PRAGMA mmap_size = 2147418112"  # the most that a default build allows


def warm_up(table: str) -> list[str]:
    """Statements that bring the table's pages into memory and map them."""
    return [MMAP, f"SELECT count(*) FROM {table} NOT INDEXED"]


def connect(setting: Setting) -> sqlite3.Connection:
    db = sqlite3.connect(f"{setting.database.as_uri()}?mode=ro", uri=True, isolation_level=None)
    for sql in warm_up(setting.table):
        db.execute(sql).fetchall()
    return db


def _connect_with_live_wal(setting: Setting) -> sqlite3.Connection:
    """To a copy of the database, whose WAL holds one small commit."""
    copy = setting.database.with_suffix(".wal.db")
    if not copy.exists():
        shutil.copyfile(setting.database, copy.with_suffix(".partial")).rename(copy)
    db = sqlite3.connect(copy, isolation_level=None)
    for sql in ["PRAGMA journal_mode = WAL", "PRAGMA user_version = 1", *warm_up(setting.table)]:
        db.execute(sql).fetchall()
    return db


@dataclass(frozen=True)
class Query:
    sql: str
    setup: str = ""  # run once, untimed
    bind: str = ""  # a query whose one value is bound to ?1; run once, untimed
    time_bind: bool = False  # run it every time instead, and timed
    check: str = ""  # gives the answer, where a checksum in `sql` would distort the time
    mmap: bool = True
    live_wal: bool = False
    packaged: bool = False
    plan: str = ""  # how tensor_source_plan of the table must start

    def start(self, setting: Setting, column: Column) -> Trial:
        db = _connect_with_live_wal(setting) if self.live_wal else connect(setting)
        if not self.mmap:
            db.execute("PRAGMA mmap_size = 0").fetchall()
        if column is Column.OURS:
            db.enable_load_extension(True)
            db.load_extension(require_path("TENSOR_PACKAGED", "a packaged binary")
                              if self.packaged else str(EXTENSION))
        db.executescript(self.setup)
        if self.plan:
            plan, = db.execute("SELECT tensor_source_plan(?)", [setting.table]).fetchone()
            assert plan.startswith(self.plan), plan
        bound = db.execute(self.bind).fetchone() if self.bind else ()

        def run() -> Any:
            parameters = db.execute(self.bind).fetchone() if self.time_bind else bound
            return db.execute(self.sql, parameters).fetchall()

        def answer(rows: Any) -> Any:
            if column is Column.SCAN:
                return None
            return db.execute(self.check, bound).fetchall() if self.check else rows

        return Trial(run, answer, {"SQLite": sqlite3.sqlite_version})

    def contender(self, name: str, column: Column) -> Contender:
        parts = (self.setup, self.bind and f".parameter set ?1 \"({self.bind})\"", self.sql + ";")
        shown = "\n".join(" ".join(part.split()) for part in parts if part)
        return Contender(name, column, lambda setting: self.start(setting, column), shown)


def ours(sql: str, **options: Any) -> Contender:
    return Query(sql, **options).contender(OURS, Column.OURS)


def stock(sql: str, **options: Any) -> Contender:
    return Query(sql, **options).contender(STOCK, Column.STOCK)


def scan(sql: str) -> Contender:
    """Reads the same columns and computes next to nothing, so it has no answer to compare."""
    return Query(sql).contender(SCAN, Column.SCAN)
