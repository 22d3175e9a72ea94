"""The workloads at the kernel's API, on tensors that are already in memory.

libtkernel is called through ctypes. Each side has its operands ready in its own form, and allocates
and frees a result on every call. SciPy's tensor is folded beforehand into a matrix of its faster
format, and pydata/sparse has already compiled its code.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

import kernel
from datasets import MILLION
from goals import Faster
from model import Workload

NUMPY_SPEED = [Faster(1, "NumPy")]
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}
SPARSE_SHAPE = (100_000, 20_000, 12)


def _matrices(count: int, dtype: str, low: float = 0, high: float = 1) -> kernel.Operands:
    return lambda random, shrink: [
        random.uniform(low, high, (max(2, 1000 // shrink), 1000)).astype(dtype)
        for _ in range(count)]


def _entries(random: Generator, shrink: int) -> list[Any]:
    shape = (SPARSE_SHAPE[0] // shrink, *SPARSE_SHAPE[1:])
    count = 5 * MILLION // shrink
    places = np.sort(random.choice(np.prod(shape), count, replace=False))
    indices = np.ascontiguousarray(np.stack(np.unravel_index(places, shape), 1))
    return [kernel.Sparse(shape, indices, random.random(count))]


def _elementwise(name: str, function: Any, dtype: str, low: float, high: float) -> Workload:
    operands = _matrices(function.nin, dtype, low, high)
    return Workload(
        f"{name}-{dtype}", f"`{name}` of 1,000 × 1,000 {dtype}", None,
        [kernel.operate(name, operands), kernel.numpy(function, operands)],
        NUMPY_SPEED, TOLERANCES[dtype])


def _sum(axis: int, dtype: str) -> Workload:
    operands = _matrices(1, dtype)
    return Workload(
        f"sum-axis{axis}-{dtype}", f"`sum` over axis {axis} of 1,000 × 1,000 {dtype}", None,
        [kernel.total((axis,), operands), kernel.numpy(lambda x: x.sum(axis), operands)],
        NUMPY_SPEED, TOLERANCES[dtype])


def _sparse_sum(name: str, over: str, axes: tuple[int, ...], *goals: Faster) -> Workload:
    return Workload(
        name, f"sparse `sum` over {over}, 5,000,000 entries of 100,000 × 20,000 × 12", None,
        [make(axes, _entries) for make in (kernel.total, kernel.pydata_total, kernel.scipy_total)],
        [Faster(5, "pydata/sparse"), *goals])


WORKLOADS = [
    *(_elementwise(name, function, dtype, low, high)
      for name, function, low, high in [
          ("exp", np.exp, -10, 10), ("log", np.log, 0.001, 1000), ("tanh", np.tanh, -5, 5),
          ("sin", np.sin, -10, 10), ("add", np.add, 0, 1), ("mul", np.multiply, 0, 1)]
      for dtype in TOLERANCES),
    *(_sum(axis, dtype) for axis in (0, 1) for dtype in TOLERANCES),
    _sparse_sum("sparse-axis1", "axis 1", (1,)),
    _sparse_sum("sparse-axes02", "axes 0 and 2", (0, 2), Faster(1, "SciPy")),
]
