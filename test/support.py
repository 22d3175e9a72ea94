"""What the tests share: a connection, and tensors written and read from docs/formats.md alone."""

import ctypes
import os
import re
import sqlite3
import struct
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
EXTENSION = Path(os.environ.get("TENSOR_EXTENSION", ROOT / "build" / "tensor.so")).resolve()
SIGNATURE = b"TN\xf5\xff"
DTYPES = [None, "float32", "float64", "int32", "int64", "bool", "text"]
NUMERIC_DTYPES = DTYPES[1:6]


class Connection(sqlite3.Connection):
    def rows(self, sql, *parameters):
        return self.execute(sql, parameters).fetchall()

    def one(self, sql, *parameters):
        ((value,),) = self.rows(sql, *parameters)
        return value

    def call(self, function, *arguments):
        return self.one(f"SELECT {function}({', '.join('?' * len(arguments))})", *arguments)

    def fill(self, table, rows):
        """Makes `table`, given as 'name(columns)', afresh."""
        name = table.partition("(")[0]
        self.execute(f"DROP TABLE IF EXISTS {name}")
        self.execute(f"CREATE TABLE {table}")
        width = len(self.rows(f"PRAGMA table_info({name})"))
        self.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * width)})", rows)

    def error(self, sql, *parameters):
        """The message of the error that `sql` must raise."""
        with pytest.raises(sqlite3.Error) as raised:
            self.rows(sql, *parameters)
        return str(raised.value)


def connect(path=":memory:"):
    connection = sqlite3.connect(path, isolation_level=None, factory=Connection)
    connection.enable_load_extension(True)
    connection.load_extension(str(EXTENSION))
    return connection


def open_stored(name, directory):
    """For a fixture: a connection to a copy of a file in stored/, which must never change."""
    copy = directory / name
    copy.write_bytes((ROOT / "test" / "stored" / name).read_bytes())
    connection = connect(copy)
    yield connection
    connection.close()


def as_float32(entries):
    """The dictionary with its values rounded as a fit's features are, to compare to the bit."""
    return {key: value and float(np.float32(value)) for key, value in entries.items()}


def xxh3(data, seed=0):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64
    function.restype = ctypes.c_uint64
    return function(data, len(data), seed)


def folds_of(rows, folds):
    """The fold of each labeled row, by docs/fit-format.md."""
    return np.array([(xxh3(struct.pack("<Q", row // folds)) + row) % folds for row in range(rows)])


def shell_command(*arguments, load=(EXTENSION,)):
    """The sqlite3 shell without the user's settings, after it has loaded each of `load`."""
    loads = [word for extension in load for word in ("-cmd", f".load '{extension}'")]
    return ["sqlite3", "-batch", "-init", os.devnull, *loads, *map(str, arguments)]


def code_of(page, language):
    """The blocks in one language of a page under docs/."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))


def _strings(items):
    return np.cumsum([len(item) for item in items], dtype="<u4").tobytes() + b"".join(items)


def _axis(axis):
    ((name, labels),) = axis.items() if isinstance(axis, dict) else [(axis, None)]
    stored = _strings(
        [b"s" + x.encode() if isinstance(x, str) else b"i" + struct.pack("<q", x)
         for x in labels or []]
    )
    size = 0xFFFFFFFF if labels is None else len(stored)
    return struct.pack("<II", len(name.encode()), size) + name.encode() + stored


def _as_array(value):
    """Python's integers become int64, as SQL's are. A 32-bit NumPy would choose int32."""
    array = np.asarray(value)
    is_typed = hasattr(value, "dtype")
    return array.astype("int64") if array.dtype.kind == "i" and not is_typed else array


def encode(array, stored=None, axes=None):
    """An array's BLOB. `stored` is a mask that makes it sparse; `axes` is as tensor_label's."""
    array = _as_array(array)
    dtype = "text" if array.dtype.kind in "UO" else array.dtype.name
    flags = (stored is not None) | bool(axes) << 1
    blob = SIGNATURE + bytes([1, DTYPES.index(dtype), flags, array.ndim])
    blob += struct.pack(f"<{array.ndim}q", *array.shape)
    blob += b"".join(_axis(axis) for axis in axes or [])
    blob += bytes(-len(blob) % 8)
    values = array.ravel() if stored is None else array[stored]
    if stored is not None:
        blob += struct.pack("<Q", len(values)) + np.argwhere(stored).astype("<i8").tobytes()
    if dtype == "text":
        return blob + _strings([value.encode() for value in values])
    if array.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values).astype(dtype)
    return blob + values.tobytes()


class Decoded:
    """A tensor BLOB's dtype, shape, sparse, axes, indices and values."""

    def __init__(self, blob):
        assert blob[:5] == SIGNATURE + b"\1"
        self._blob, self._at = blob, 8
        self.dtype, self.sparse, rank = DTYPES[blob[5]], bool(blob[6] & 1), blob[7]
        self.shape = tuple(self._take("<i8", rank).tolist())
        self.axes = [self._take_axis(size) for size in self.shape] if blob[6] & 2 else None
        self._at += -self._at % 8
        count = int(self._take("<u8", 1)[0] if self.sparse else np.prod(self.shape))
        self.indices = self._take("<i8", count * rank).reshape(count, rank) if self.sparse else None
        if self.dtype == "text":
            self.values = np.array([x.decode() for x in self._take_strings(count)], dtype=object)
        else:
            self.values = self._take(self.dtype, count)
        assert self._at == len(blob)

    def _take(self, dtype, count):
        values = np.frombuffer(self._blob, dtype, count, self._at)
        self._at += values.nbytes
        return values

    def _take_strings(self, count):
        sizes = np.diff(self._take("<u4", count), prepend=0)
        return [self._take("u1", int(size)).tobytes() for size in sizes]

    def _take_axis(self, size):
        name_size, labels_size = self._take("<u4", 2).tolist()
        name = self._take("u1", name_size).tobytes().decode()
        if labels_size == 0xFFFFFFFF:
            return name
        labels = self._take_strings(size)
        return {name: [x[1:].decode() if x[:1] == b"s" else struct.unpack("<q", x[1:])[0]
                       for x in labels]}

    def dense(self):
        if not self.sparse:
            return self.values.reshape(self.shape)
        array = np.full(self.shape, "" if self.dtype == "text" else 0, self.values.dtype)
        array[tuple(self.indices.T)] = self.values
        return array


def to_array(result):
    """A SQL result as a dense array; NULL is NaN."""
    if isinstance(result, bytes):
        return Decoded(result).dense()
    return _as_array(np.nan if result is None else result)
