"""Tensors to and from NumPy and SciPy, by the layout in docs/formats.md.

Axis names and labels are passed over; tensor_axes gives them. Only to_scipy, and batches with a
sparse feature, import SciPy.
"""

import math
import sqlite3
import struct
from contextlib import closing
from typing import TYPE_CHECKING, Any, Iterator, NamedTuple, Optional, Sequence, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _quote_name

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix, spmatrix

__all__ = ["batches", "from_numpy", "from_scipy", "to_numpy", "to_scipy"]

_SIGNATURE, _VERSION, _MAX_RANK = b"TN\xf5\xff", 1, 8
_SPARSE, _NAMED = 1, 2
_NO_LABELS = 0xFFFFFFFF
_DTYPES = {1: "float32", 2: "float64", 3: "int32", 4: "int64", 5: "bool", 6: "text"}
_CODES = {name: code for code, name in _DTYPES.items()}
# As tensor() widens them when it reads a .npy file.
_WIDER = {
    "int8": "int32", "uint8": "int32", "int16": "int32", "uint16": "int32",
    "uint32": "int64", "uint64": "int64", "float16": "float32",
}


class _Tensor(NamedTuple):
    shape: tuple[int, ...]
    indices: Optional[NDArray[Any]]  # None if it is dense
    values: NDArray[Any]


class _Reader:
    def __init__(self, blob: Union[bytes, bytearray, memoryview]) -> None:
        self.blob, self.at = blob, 0

    def take(self, dtype: str, count: int) -> NDArray[Any]:
        if not 0 <= count * np.dtype(dtype).itemsize <= len(self.blob) - self.at:
            raise ValueError("the tensor is cut short")
        values = np.frombuffer(self.blob, dtype, count, self.at)
        self.at += values.nbytes
        return values

    def take_texts(self, count: int) -> NDArray[Any]:
        sizes = np.diff(self.take("uint32", count).astype(np.int64), prepend=0).tolist()
        return np.array([self.take("uint8", size).tobytes().decode() for size in sizes], object)

    def skip_axis(self) -> None:
        name_size, labels_size = self.take("uint32", 2).tolist()
        self.take("uint8", name_size + (0 if labels_size == _NO_LABELS else labels_size))


def _starts_like_json(value: object) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def _decode(blob: object) -> _Tensor:
    if _starts_like_json(blob):
        raise ValueError("the value is JSON text; wrap it in tensor() in the query")
    if not isinstance(blob, (bytes, bytearray, memoryview)):
        found = "NULL" if blob is None else type(blob).__name__
        raise TypeError(f"expected a tensor's bytes, not {found}")
    if blob[:4] != _SIGNATURE:
        raise ValueError("the bytes are not a tensor; numpy.frombuffer reads headerless ones")
    reader = _Reader(blob)
    version, code, flags, rank = reader.take("uint8", 8)[4:].tolist()
    if version != _VERSION:
        raise ValueError(f"expected tensor format {_VERSION}, not {version}")
    shape = tuple(reader.take("int64", rank).tolist())
    if code not in _DTYPES or flags > _SPARSE | _NAMED or min(shape, default=0) < 0:
        raise ValueError("the tensor's header is damaged")
    for _ in range(rank if flags & _NAMED else 0):
        reader.skip_axis()
    reader.take("uint8", -reader.at % 8)
    count, indices = math.prod(shape), None
    if flags & _SPARSE:
        count = int(reader.take("uint64", 1)[0])
        indices = reader.take("int64", count * rank).reshape(count, rank)
    dtype = _DTYPES[code]
    values = reader.take_texts(count) if dtype == "text" else reader.take(dtype, count)
    if reader.at != len(blob):
        raise ValueError("bytes follow the tensor's end")
    return _Tensor(shape, indices, values)


def _encode_texts(items: list[object]) -> bytes:
    texts = []
    for item in items:
        if not isinstance(item, (str, bytes)):
            raise TypeError(f"expected an array of strings, not one that holds {item!r}")
        texts.append((item if isinstance(item, str) else item.decode()).encode())
    ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
    return struct.pack(f"<{len(ends)}I", *ends.tolist()) + b"".join(texts)


def _narrow(integers: NDArray[Any], dtype: str) -> NDArray[Any]:
    limits = np.iinfo(dtype)
    for extreme in integers.min(initial=0), integers.max(initial=0):
        if not limits.min <= int(extreme) <= limits.max:
            raise OverflowError(f"integer overflow: {extreme} does not fit {dtype}")
    return integers.astype(dtype)


def _encode_values(values: NDArray[Any]) -> tuple[str, bytes]:
    if values.dtype.kind in "OSTU":
        return "text", _encode_texts(values.tolist())
    dtype = _WIDER.get(values.dtype.name, values.dtype.name)
    if dtype not in _CODES:
        raise TypeError(f"a tensor cannot hold {values.dtype}")
    if values.dtype.name == "uint64":
        values = _narrow(values, dtype)
    if values.dtype.kind == "f":
        # One NaN, so that the same tensor has the same bytes.
        values = np.where(np.isnan(values), np.nan, values)
    return dtype, values.astype(dtype, copy=False).tobytes()


def _encode(tensor: _Tensor) -> bytes:
    rank = len(tensor.shape)
    if rank > _MAX_RANK:
        raise ValueError(f"expected rank {_MAX_RANK} at most, not {rank}")
    dtype, values = _encode_values(tensor.values)
    flags, entries = 0, b""
    if tensor.indices is not None:
        flags = _SPARSE
        entries = struct.pack("<Q", len(tensor.values)) + tensor.indices.astype(np.int64).tobytes()
    header = struct.pack(f"<4B{rank}q", _VERSION, _CODES[dtype], flags, rank, *tensor.shape)
    return b"".join([_SIGNATURE, header, entries, values])


def _matrix(tensor: _Tensor) -> "csr_matrix":
    from scipy.sparse import csr_matrix

    if tensor.indices is None:
        raise ValueError("the tensor is dense; use to_numpy")
    if len(tensor.shape) not in (1, 2):
        raise ValueError(f"expected rank 1 or 2, not {len(tensor.shape)}")
    if tensor.values.dtype == object:
        raise TypeError("a SciPy matrix cannot hold text")
    columns = tensor.indices[:, -1]
    if len(tensor.shape) == 1:
        return csr_matrix((tensor.values, (np.zeros_like(columns), columns)), (1, *tensor.shape))
    return csr_matrix((tensor.values, (tensor.indices[:, 0], columns)), tensor.shape)


def _refuse_masks(given: object) -> None:
    if isinstance(given, np.ma.MaskedArray):
        raise TypeError("a tensor has no mask; use the array's filled(numpy.nan)")
    if isinstance(given, Sequence) and not isinstance(given, (str, bytes, memoryview)):
        for item in given:
            if not isinstance(item, (int, float)):
                _refuse_masks(item)


def _objects(given: Any) -> Any:
    """The items with their own types. A frame would first give all of its columns one dtype."""
    if hasattr(given, "iloc"):  # It is from pandas.
        return given.astype(object).to_numpy()
    if hasattr(given, "columns"):  # It is a table of Arrow or Polars.
        columns = [given[name] for name in getattr(given, "column_names", given.columns)]
        return list(zip(*map(_objects, columns)))
    if isinstance(given, (list, tuple)):
        return [item if isinstance(item, (int, float)) else _objects(item) for item in given]
    for method in "to_pylist", "to_list":  # It is one of their columns.
        if hasattr(given, method):
            return getattr(given, method)()
    return given


def _exact_array(given: ArrayLike) -> NDArray[Any]:
    """Like numpy.asarray, which would change a list's items to give them one dtype."""
    _refuse_masks(given)
    array = np.asarray(given)
    if isinstance(given, np.ndarray) or array.dtype.kind not in "fOSU" or not array.size:
        return array
    items = [
        item.item() if isinstance(item, (np.generic, np.ndarray)) else item
        for item in np.array(_objects(given), object).flat
    ]
    originals = np.array(items, object).reshape(array.shape)
    if all(isinstance(item, int) for item in items):
        return _narrow(originals, "int64")
    # A frame with a column of bools beside others gives objects.
    if array.dtype.kind == "O" and all(isinstance(item, (int, float)) for item in items):
        array = originals.astype(np.float64)
    if array.dtype.kind != "f":
        return originals
    for item, made in zip(items, array.ravel().tolist()):
        if isinstance(item, int) and item != made:
            raise ValueError(f"{item} would be rounded to {array.dtype}, as it is among floats")
    return array


def _sum_runs(values: NDArray[Any], starts: NDArray[Any]) -> NDArray[Any]:
    if len(starts) == len(values):
        return values
    if values.dtype.kind not in "iu":
        return np.add.reduceat(values, starts, dtype=values.dtype.type)
    # As Python's integers, because NumPy's wrap.
    sums = np.add.reduceat(values.astype(object), starts)
    return _narrow(sums, _WIDER.get(values.dtype.name, values.dtype.name))


def from_numpy(array: ArrayLike) -> bytes:
    """A dense tensor, to bind as a parameter. It is an error if any value would change."""
    dense = _exact_array(array)
    return _encode(_Tensor(dense.shape, None, dense.ravel()))


def to_numpy(value: Union[bytes, int, float, str, None]) -> NDArray[Any]:
    """A dense tensor as an array; for numbers, a read-only view of `value`.

    A plain SQL value is how a rank-0 tensor comes back, so it gives a rank-0 array. NULL is NaN.
    Text that starts with [ or { is JSON, as it is to the extension, and is an error.
    """
    if value is None or (isinstance(value, (int, float, str)) and not _starts_like_json(value)):
        return np.asarray(np.nan if value is None else value)
    tensor = _decode(value)
    if tensor.indices is not None:
        raise ValueError("the tensor is sparse; use to_scipy")
    return tensor.values.reshape(tensor.shape)


def from_scipy(matrix: "spmatrix") -> bytes:
    """A sparse tensor, to bind as a parameter. Repeated entries are summed and zeros kept."""
    if not hasattr(matrix, "tocoo"):
        raise TypeError(f"expected a SciPy sparse matrix, not {type(matrix).__name__}")
    entries = matrix.tocoo()
    coordinates = getattr(entries, "coords", None) or (entries.row, entries.col)
    order = np.lexsort(coordinates[::-1])
    indices = np.column_stack(coordinates)[order]
    starts = np.flatnonzero(np.diff(indices, axis=0, prepend=-1).any(axis=1))
    return _encode(_Tensor(entries.shape, indices[starts], _sum_runs(entries.data[order], starts)))


def to_scipy(value: bytes) -> "csr_matrix":
    """A sparse matrix, or a sparse vector as one row. Stored zeros stay stored."""
    return _matrix(_decode(value))


def _quote_table(cursor: sqlite3.Cursor, table: str) -> str:
    schema, dot, name = table.partition(".")
    is_schema = "SELECT 1 FROM pragma_database_list WHERE name = ? COLLATE NOCASE"
    if dot and cursor.execute(is_schema, [schema]).fetchall():
        return f"{_quote_name(schema)}.{_quote_name(name)}"
    return _quote_name(table)


def batches(
    connection: sqlite3.Connection, table: str
) -> Iterator[dict[str, Union[NDArray[Any], "csr_matrix"]]]:
    """Each batch of a tbatch table, as it is read: an array or a matrix under each column name.

    `table` is a name without quotes, and may start with its database's, as in temp.batches.
    """
    with closing(connection.cursor()) as cursor:
        cursor.row_factory = None
        cursor.execute(f"SELECT * FROM {_quote_table(cursor, table)}")
        names = [column[0] for column in cursor.description]
        if names[:2] != ["batch_index", "batch_size"]:
            raise ValueError(f"{table!r} is not a tbatch table")
        for row in cursor:
            yield {
                name: x.values.reshape(x.shape) if x.indices is None else _matrix(x)
                for name, x in zip(names[2:], map(_decode, row[2:]))
            }
