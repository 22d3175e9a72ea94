"""Contenders that compute on arrays in memory: libtkernel through ctypes, and the array libraries.

Each is handed its operands ready in its own form, and allocates a new result on every call.
"""

import ctypes as c
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from datasets import SEED, Unavailable
from model import EXTENSION, OURS, Column, Contender, Setting, Trial, require

LIBRARY = EXTENSION.parent / ".libs" / "libtkernel.so"
MAX_RANK = 8
DTYPES = ["", "float32", "float64"]
TK_TENSOR_SUM = 0


class Sparse(NamedTuple):
    shape: tuple[int, ...]
    indices: NDArray[np.int64]  # [count, rank], in row-major order
    values: NDArray[np.float64]


Operands = Callable[[Generator, int], Sequence[Any]]  # takes the shrink; gives arrays or Sparse


# These mirror include/tkernel/.
class _Context(c.Structure):
    _fields_ = [("host", c.c_void_p), ("value_limit", c.c_size_t), ("memory_limit", c.c_size_t),
                ("memory_used", c.c_size_t), ("work", c.c_size_t), ("seed", c.c_uint64),
                ("portable", c.c_bool), ("message", c.c_char * 512)]


class _Text(c.Structure):
    _fields_ = [("bytes", c.c_void_p), ("size", c.c_size_t)]


class _Buffer(c.Structure):
    _fields_ = [("text", _Text), ("capacity", c.c_size_t)]


class _Tensor(c.Structure):
    _fields_ = [("dtype", c.c_int), ("sparse", c.c_bool), ("named", c.c_bool), ("rank", c.c_int),
                ("count", c.c_size_t), ("indices", c.c_void_p), ("values", c.c_void_p),
                ("text", c.c_void_p), ("shape", c.c_int64 * MAX_RANK),
                ("axes", _Text * (2 * MAX_RANK))]


class _Operand(c.Structure):
    _fields_ = [("tensor", c.POINTER(_Tensor)), ("weak", c.c_bool)]


class _Axes(c.Structure):
    _fields_ = [("count", c.c_int), ("axis", c.c_int * MAX_RANK)]


def _view(x: Any) -> _Tensor:
    sparse = isinstance(x, Sparse)
    values = x.values if sparse else x
    view = _Tensor(dtype=DTYPES.index(values.dtype.name), sparse=sparse, rank=len(x.shape),
                   count=values.size, indices=x.indices.ctypes.data if sparse else None,
                   values=values.ctypes.data, shape=x.shape)
    view.owner = x
    return view


def _dense(view: _Tensor) -> NDArray[Any]:
    shape, dtype = view.shape[: view.rank], np.dtype(DTYPES[view.dtype])
    values = np.frombuffer(c.string_at(view.values, view.count * dtype.itemsize), dtype)
    if not view.sparse:
        return values.reshape(shape)
    indices = np.frombuffer(c.string_at(view.indices, view.count * view.rank * 8), np.int64)
    array = np.zeros(shape, dtype)
    array[tuple(indices.reshape(-1, view.rank).T)] = values
    return array


def _digest(result: Any) -> Any:
    """The size, a thousand elements, and a sum that weighs every element by its position."""
    flat = np.ravel(result.todense() if hasattr(result, "todense") else result).astype(np.float64)
    weighted = np.abs(flat) @ (np.arange(flat.size) % 97 + 1.0)
    return flat.size, flat[:: max(1, flat.size // 1000)], weighted


def _make(operands: Operands, setting: Setting) -> Sequence[Any]:
    return operands(np.random.default_rng(SEED), setting.shrink)


def _ours(operands: Operands, bind: Callable[[c.CDLL, list[_Tensor]], Sequence[Any]]) -> Contender:
    """`bind` gives a kernel function, then its arguments between the context and the result."""
    def start(setting: Setting) -> Trial:
        if not LIBRARY.exists():
            raise Unavailable(f"{LIBRARY.name} is not built")
        library = c.CDLL(str(LIBRARY))
        library.tk_libc_host.restype = library.tk_operation_named.restype = c.c_void_p
        context = _Context(library.tk_libc_host(), value_limit=1 << 30, memory_limit=1 << 30)
        out = _Buffer()
        cx, result = c.byref(context), c.byref(out)
        function, *arguments = bind(library, [_view(x) for x in _make(operands, setting)])

        def check(status: int) -> None:
            if status:
                raise RuntimeError(context.message.decode())

        def run() -> None:
            check(function(cx, *arguments, result))
            library.tk_buffer_free(cx, result)

        def answer(_: None) -> Any:
            view = _Tensor()
            check(function(cx, *arguments, result))
            check(library.tk_tensor_decode(cx, out.text, c.byref(view)))
            digest = _digest(_dense(view))
            library.tk_buffer_free(cx, result)
            return digest

        return Trial(run, answer)

    return Contender(OURS, Column.OURS, start)


def operate(name: str, operands: Operands) -> Contender:
    return _ours(operands, lambda library, views: (
        library.tk_operate, c.c_void_p(library.tk_operation_named(name.encode())),
        (_Operand * len(views))(*(_Operand(c.pointer(view)) for view in views))))


def total(axes: tuple[int, ...], operands: Operands) -> Contender:
    return _ours(operands, lambda library, views: (
        library.tk_tensor_reduce, c.byref(views[0]), TK_TENSOR_SUM,
        c.byref(_Axes(len(axes), axes)), c.c_bool(False)))


def _peer(name: str, module: str, operands: Operands,
          bind: Callable[..., Callable[[], Any]]) -> Contender:
    def start(setting: Setting) -> Trial:
        version = require(module).__version__
        compute = bind(*_make(operands, setting))

        def run() -> None:
            compute()

        return Trial(run, lambda _: _digest(compute()), {name: version})

    return Contender(name, Column.PYTHON, start)


def numpy(compute: Callable[..., Any], operands: Operands) -> Contender:
    return _peer("NumPy", "numpy", operands, lambda *arrays: lambda: compute(*arrays))


def pydata_total(axes: tuple[int, ...], operands: Operands) -> Contender:
    def bind(x: Sparse) -> Callable[[], Any]:
        array = require("sparse").COO(np.ascontiguousarray(x.indices.T), x.values, x.shape,
                                      has_duplicates=False, sorted=True)
        array[:10].sum(axes)  # compiles, which must not be timed
        return lambda: array.sum(axes)

    return _peer("pydata/sparse", "sparse", operands, bind)


def scipy_total(axes: tuple[int, ...], operands: Operands) -> Contender:
    """SciPy gets the tensor already folded into a matrix of kept by reduced axes.

    That is in its faster format: CSR where rows are long, and otherwise COO.
    """
    def bind(x: Sparse) -> Callable[[], Any]:
        kept = [axis for axis in range(len(x.shape)) if axis not in axes]
        sizes = [[x.shape[axis] for axis in side] for side in (kept, axes)]
        places = [np.ravel_multi_index(tuple(x.indices[:, list(side)].T), size).astype(np.int32)
                  for side, size in zip((kept, axes), sizes)]
        matrix = require("scipy.sparse").coo_array(
            (x.values, tuple(places)), tuple(int(np.prod(size)) for size in sizes))
        if matrix.nnz > 10 * matrix.shape[0]:
            matrix = matrix.tocsr()
        return lambda: matrix.sum(1)

    return _peer("SciPy", "scipy", operands, bind)
