"""Runs one query or fit on many database files with Dask, and merges the parts in SQLite."""

import os
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, Sequence, Union

from . import _quote_name, load

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["fit_files", "query_files"]

_Rows = list[tuple[Any, ...]]
_Parameters = Union[Sequence[Any], Mapping[str, Any]]
_Paths = Iterable[Union[str, "os.PathLike[str]"]]
_Job = Callable[[sqlite3.Connection, _Parameters], sqlite3.Cursor]
_RECORD_FIELDS = 50  # Each takes two arguments, and SQLite may allow a function only 100.


def _run_query(query: str, connection: sqlite3.Connection, values: _Parameters) -> sqlite3.Cursor:
    return connection.execute(query, values)


def _quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _column_names(cursor: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in cursor.description]


def _fit_part(
    query: str, spec: str, connection: sqlite3.Connection, values: _Parameters
) -> sqlite3.Cursor:
    # The line break ends a comment. The spec is a literal since all parameters are the query's.
    rows = f"({query.rstrip().rstrip(';')}\n)"
    names = columns = _column_names(connection.execute(f"SELECT * FROM {rows} LIMIT 0", values))
    # A subquery renames the second of two like names to "name:1", and a spec must not silently get
    # the first. Only running the query itself gives its own names.
    if any(":" in column for column in columns):
        with closing(connection.execute(query, values)) as cursor:
            names = _column_names(cursor)
        names = [name if names.count(name) == 1 else f"{name} (column {position})"
                 for position, name in enumerate(names, 1)]
    fields = [f"{_quote_text(name)}, {_quote_name(column)}" for name, column in zip(names, columns)]
    records = (f"tensor_record({', '.join(fields[at:at + _RECORD_FIELDS])})"
               for at in range(0, len(fields), _RECORD_FIELDS))
    part = f"tfit_part({_quote_text(spec)}, tensor_record({', '.join(records)}))"
    return connection.execute(f"SELECT {part} AS part FROM {rows}", values)


def _read_part(path: str, job: _Job, parameters: _Parameters) -> tuple[list[str], _Rows]:
    try:
        with closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as connection:
            load(connection)
            cursor = job(connection, parameters)
            if cursor.description is None:
                raise sqlite3.ProgrammingError("the query has no result columns")
            return _column_names(cursor), cursor.fetchall()
    except sqlite3.Error as error:
        raise type(error)(f"{path}: {error}") from None


def _merge_parts(
    client: "Client", paths: _Paths, job: _Job, merge: str, parameters: _Parameters
) -> _Rows:
    for name, given in ("paths", paths), ("parameters", parameters):
        if isinstance(given, (str, bytes, os.PathLike)):
            raise TypeError(f"expected a list of {name}, not the single {given!r}")
    files = [os.path.abspath(path) for path in paths]
    if not files:
        raise ValueError("there are no files to query")
    # The empty name makes a temporary database, which moves to disk as it grows.
    with closing(sqlite3.connect("")) as connection:
        load(connection)
        # It is not pure, since a file may have changed since the last call. Dask fails on a large
        # keyword of its map, but does not look into a partial.
        parts = client.map(partial(_read_part, job=job, parameters=parameters), files, pure=False)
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


def query_files(
    client: "Client", paths: _Paths, query: str, merge: str, parameters: _Parameters = ()
) -> _Rows:
    """Runs `query` with `parameters` on each file, read-only, and gives the rows of `merge`.

    `merge` runs here, on a table `parts` that has the columns of `query` and the rows of all the
    files, in the order of `paths`. Each worker needs this package, and the files at the same paths.
    """
    return _merge_parts(client, paths, partial(_run_query, query), merge, parameters)


def fit_files(
    client: "Client", paths: _Paths, query: str, spec: str, parameters: _Parameters = ()
) -> bytes:
    """Gives the fit of `spec` to the rows that `query` finds in all of the files together.

    The spec's columns are found by name among those of `query`. Only each file's part, and none of
    its rows, leaves the worker. Otherwise it is as `query_files`.
    """
    merge = "SELECT tensor_fit(tfit_merge(part)) FROM parts"
    ((fit,),) = _merge_parts(client, paths, partial(_fit_part, query, spec), merge, parameters)
    if fit is None:
        raise ValueError("the query finds no rows to fit in any of the files")
    return bytes(fit)
