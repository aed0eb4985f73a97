"""Large matrix products by cuBLAS, where it is installed."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..abi import Array, real
from .blocks import SIMULATED


@dataclass(frozen=True)
class Matrix:
    slot: int
    start: int
    times: Sequence[int]
    """How far each enclosing recurrence moves it in an iteration."""
    stride: int
    by_rows: bool
    """Do the elements of a row lie side by side?"""


@dataclass(frozen=True)
class Gemm:
    """out = a b, or out += a b. Without cuBLAS, the kernels in `body` do the same."""

    out: Matrix
    a: Matrix
    b: Matrix
    sizes: Callable[[int], tuple[int, int, int]]
    """The rows, the columns and the depth, at a number of examples."""
    accumulates: bool
    body: Sequence[Any]


@cache
def cublas() -> tuple[Any, ctypes.c_void_p] | None:
    """The library, and a handle."""
    if SIMULATED:
        return None
    from cuda import pathfinder

    try:
        library = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)
    except (RuntimeError, OSError):
        return None
    handle = ctypes.c_void_p()
    return None if library.cublasCreate_v2(ctypes.byref(handle)) else (library, handle)


def address_of(array: Array) -> int:
    return int(array.__cuda_array_interface__["data"][0])


def by_cublas(job: Gemm, memory: Mapping[int, Array], examples: int, times: Sequence[int], stream: Any) -> bool:
    if not (found := cublas()) or 0 in (sizes := job.sizes(examples)):
        return False
    (library, handle), width, (rows, columns, depth) = found, np.dtype(real).itemsize, sizes
    scalar = ctypes.c_float if width == 4 else ctypes.c_double

    def operand(matrix: Matrix) -> tuple[ctypes.c_void_p, int]:
        start = matrix.start + sum(step * time for step, time in zip(matrix.times, times, strict=True))
        return ctypes.c_void_p(address_of(memory[matrix.slot]) + width * start), matrix.stride

    # cuBLAS stores by columns. A result that is stored by rows is its transpose, bᵀaᵀ.
    a, b, rows, columns = (job.b, job.a, columns, rows) if job.out.by_rows else (job.a, job.b, rows, columns)
    transposed = [int(matrix.by_rows != job.out.by_rows) for matrix in (a, b)]
    one, kept = ctypes.byref(scalar(1)), ctypes.byref(scalar(job.accumulates))
    routine = library.cublasSgemm_v2 if width == 4 else library.cublasDgemm_v2
    status = library.cublasSetStream_v2(handle, ctypes.c_void_p(int(stream))) or routine(
        handle, *transposed, rows, columns, depth, one, *operand(a), *operand(b), kept, *operand(job.out)
    )
    return not status
