"""Runs one query on many database files with Dask, and merges the parts in SQLite."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Iterable, Mapping, Sequence, Union

from . import _quote_name, load

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["query_files"]

_Rows = list[tuple[Any, ...]]
_Parameters = Union[Sequence[Any], Mapping[str, Any]]


def _read_part(path: str, query: str, parameters: _Parameters) -> tuple[list[str], _Rows]:
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
            load(connection)
            cursor = connection.execute(query, parameters)
            if cursor.description is None:
                raise sqlite3.ProgrammingError("the query has no result columns")
            return [column[0] for column in cursor.description], cursor.fetchall()
    except sqlite3.Error as error:
        raise type(error)(f"{path}: {error}") from None


def query_files(
    client: "Client",
    paths: Iterable[Union[str, "os.PathLike[str]"]],
    query: str,
    merge: str,
    parameters: _Parameters = (),
) -> _Rows:
    """Runs `query` with `parameters` on each file, read-only, and gives the rows of `merge`.

    `merge` runs here, on a table `parts` that has the columns of `query` and the rows of all the
    files, in the order of `paths`. Each worker needs this package, and the files at the same paths.
    """
    for name, given in ("paths", paths), ("parameters", parameters):
        if isinstance(given, (str, bytes, os.PathLike)):
            raise TypeError(f"expected a list of {name}, not the single {given!r}")
    files = [os.path.abspath(path) for path in paths]
    if not files:
        raise ValueError("there are no files to query")
    # The empty name makes a temporary database, which moves to disk as it grows.
    with closing(sqlite3.connect("")) as connection:
        load(connection)
        # Not pure: a file may have changed since the last call.
        parts = client.map(_read_part, files, query=query, parameters=parameters, pure=False)
        try:
            columns, _ = parts[0].result()
            connection.execute(f"CREATE TABLE parts({', '.join(map(_quote_name, columns))})")
            insert = f"INSERT INTO parts VALUES ({', '.join('?' * len(columns))})"
            for file, part in zip(files, parts):
                names, rows = part.result()
                if names != columns:
                    raise ValueError(f"{file}: expected the columns {columns}, not {names}")
                connection.executemany(insert, rows)
        finally:
            client.cancel(parts)
        return connection.execute(merge).fetchall()
