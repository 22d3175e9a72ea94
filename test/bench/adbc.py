"""Reads SQLite's rows into Arrow columns in C, so that the peers pay for no Python object a row.

It calls ADBC's SQLite driver through ctypes, which needs no package built for one Python.
"""

import ctypes as c
import sys
from pathlib import Path
from typing import Any

import queries
from datasets import Unavailable
from model import require

DRIVER = Path(sys.prefix, "lib", "libadbc_driver_sqlite.so")


def _struct() -> Any:
    """Zeroed room for any of the structs used here, none of which is over six words."""
    return (c.c_void_p * 8)()


class Exporter:
    """A connection that lasts as long as the process, set up as queries.connect sets one up."""

    def __init__(self, path: Path, table: str):
        if not DRIVER.exists():
            raise Unavailable("ADBC's SQLite driver is not installed")
        self._arrow, self._driver = require("pyarrow"), c.CDLL(str(DRIVER))
        self._database, self._connection, self._statement = _struct(), _struct(), _struct()
        self._call("DatabaseNew", self._database)
        self._call("DatabaseSetOption", self._database, b"uri", f"{path.as_uri()}?mode=ro".encode())
        self._call("DatabaseInit", self._database)
        self._call("ConnectionNew", self._connection)
        self._call("ConnectionInit", self._connection, self._database)
        self._call("StatementNew", self._connection, self._statement)
        self._call("StatementSetOption", self._statement, b"adbc.sqlite.query.batch_rows", b"65536")
        for sql in queries.warm_up(table):
            self.batches(sql).read_all()

    def batches(self, sql: str) -> Any:
        """A pyarrow.RecordBatchReader, to be read to its end before the next call."""
        stream = _struct()
        self._call("StatementSetSqlQuery", self._statement, sql.encode())
        self._call("StatementExecuteQuery", self._statement, stream, None)
        return self._arrow.RecordBatchReader._import_from_c(c.addressof(stream))

    def _call(self, name: str, *arguments: Any) -> None:
        function, error = self._driver[f"Adbc{name}"], _struct()
        function.restype = c.c_uint8
        if function(*arguments, error):
            raise RuntimeError(f"Adbc{name}: {c.c_char_p(error[0]).value!r}")
