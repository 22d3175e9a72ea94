"""Loads sqlite-tensor into a connection. This module needs only the standard library.

sqlite_tensor.arrays exchanges tensors with NumPy and SciPy, sqlite_tensor.models brings trained
estimators into SQL, and sqlite_tensor.many runs a query on many database files with Dask.
"""

import sqlite3
import sys
from pathlib import Path

__all__ = ["load", "loadable_path"]


def loadable_path() -> str:
    """The extension's file, for any driver that can load one."""
    suffix = {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")
    return str(Path(__file__).resolve().with_name("tensor" + suffix))


def load(connection: sqlite3.Connection) -> None:
    """Adds the functions and tables to `connection`, and leaves extension loading turned off."""
    if not hasattr(connection, "enable_load_extension"):
        if not isinstance(connection, sqlite3.Connection):
            raise TypeError(f"expected a sqlite3.Connection, not {type(connection).__name__}")
        raise sqlite3.NotSupportedError(
            f"this Python ({sys.executable}) cannot load SQLite extensions; use one built with "
            "--enable-loadable-sqlite-extensions, such as Debian's, Homebrew's or conda-forge's"
        )
    connection.enable_load_extension(True)
    try:
        connection.load_extension(loadable_path())
    finally:
        connection.enable_load_extension(False)


def _quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
