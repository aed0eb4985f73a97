"""Lets a matrix routine call the LAPACK and the BLAS that SciPy carries, in double precision in scratch memory.

Their addresses differ in each process, so they come in the job's table, and the compiled routine can be cached.
Matrices in scratch memory are stored by columns, and NaN is the result where there is none.
"""

import math
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import cgutils

from ...abi import WORKER, Array, Pointer
from ...jit import helper
from ..calls import FIELDS, REAL_BYTES, SCRATCH, SCRATCH_SIZE, call_address, table_at
from ..simd import I32

# The entries of a matrix routine's table. VARIANT tells apart the primitives that share a routine.
VARIANT, OPERAND_ROWS, OPERAND_COLUMNS, DOWN, ACROSS, OUT_DOWN, OUT_ACROSS, SLAB, SLABS, WORKSPACE = range(
    FIELDS, FIELDS + 10
)
_FORTRAN = "dgemm zgemm dgetrf dgetri dpotrf dpotri dgeqrf dorgqr dsyevd dgesdd dgeev dgees zgees dtrsyl".split()  # noqa: SIM905
DGEMM, ZGEMM, DGETRF, DGETRI, DPOTRF, DPOTRI, DGEQRF, DORGQR, DSYEVD, DGESDD, DGEEV, DGEES, ZGEES, DTRSYL = range(
    WORKSPACE + 1, WORKSPACE + 1 + len(_FORTRAN)
)
NEITHER, TRANSPOSED, CONJUGATED, VECTORS, LOWER, THIN = b"NTCVLS"
BAND = 64
"""Rows that a transposing loop takes together, so that their cache lines last until the next column needs them."""
DOUBLE_EPSILON, REAL_EPSILON = 2.0**-52, 2.0**-23 if REAL_BYTES == 4 else 2.0**-52


@cache
def fortran_addresses() -> list[int]:
    modules = ("scipy.linalg.cython_" + ("blas" if name.endswith("gemm") else "lapack") for name in _FORTRAN)
    return list(map(numba.extending.get_cython_function_address, modules, _FORTRAN))


@numba.extending.intrinsic
def fortran(_: Any, address: Any, *arguments: Any) -> Any:
    """Passes everything by reference, and a letter as its code. It adds LAPACK's `info`, and tells if that is 0."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers, info = [], cgutils.alloca_once_value(builder, I32(0))
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[1]), strict=True):
            if isinstance(kind, numba.types.Array):
                pointers.append(context.make_array(kind)(context, builder, value).data)
            else:
                is_integer = isinstance(kind, numba.types.Integer)
                pointers.append(cgutils.alloca_once_value(builder, builder.trunc(value, I32) if is_integer else value))
        call_address(builder, values[0], *pointers, info)
        return builder.icmp_signed("==", builder.load(info), I32(0))

    return numba.types.boolean(address, numba.types.StarArgTuple.from_types(arguments)), lower


@numba.extending.intrinsic
def _untyped(_: Any, table: Any) -> Any:
    return numba.types.voidptr(table), lambda context, builder, _, args: builder.bitcast(args[0], cgutils.voidptr_t)


@helper
def slab(job: Pointer, run: Pointer, number: int) -> Pointer:
    """One of the equal parts of this worker's scratch memory. Each can hold the operand."""
    return _untyped(table_at(job[SCRATCH] + run[WORKER] * job[SCRATCH_SIZE] * REAL_BYTES + 8 * number * job[SLAB]))


@helper
def matrix_in(job: Pointer, run: Pointer, number: int, rows: int, columns: int) -> Array:
    return numba.farray(slab(job, run, number), (rows, columns), np.float64)


@helper
def workspace(job: Pointer, run: Pointer) -> tuple[Array, int, Array]:
    """LAPACK's `work`, its length, and `iwork`, which follow the slabs."""
    room = numba.carray(
        slab(job, run, job[SLABS]), job[WORKSPACE] + 4 * min(job[OPERAND_ROWS], job[OPERAND_COLUMNS]) + 4, np.float64
    )
    return room, job[WORKSPACE], room[job[WORKSPACE] :]


@helper
def read_operand(job: Pointer, run: Pointer, operand: Pointer) -> tuple[Array, float]:
    """The operand, in the first slab, and its largest entry in size. That is NaN unless all are finite."""
    a, size, nothing = matrix_in(job, run, 0, job[OPERAND_ROWS], job[OPERAND_COLUMNS]), 0.0, 0.0
    for top in range(0, len(a), BAND):
        for j in range(job[OPERAND_COLUMNS]):
            for i in range(top, min(len(a), top + BAND)):
                a[i, j] = operand[i * job[DOWN] + j * job[ACROSS]]
                size, nothing = max(size, abs(a[i, j])), nothing + 0 * a[i, j]
    return a, size + nothing


@helper
def write_result(job: Pointer, out: Pointer, result: Array, exists: bool) -> None:
    """It is filled out with zeros to the operand's shape."""
    for i in range(job[OPERAND_ROWS]):
        for j in range(job[OPERAND_COLUMNS]):
            value = result[i, j] if i < result.shape[0] and j < result.shape[1] else 0.0
            out[i * job[OUT_DOWN] + j * job[OUT_ACROSS]] = value if exists else math.nan


@helper
def matrix_product(job: Pointer, out: Array, a: Array, first: int, b: Array, second: int) -> None:
    """`first` and `second` say which of `a` and `b` are transposed."""
    (m, n), depth = out.shape, a.shape[1] if first == NEITHER else a.shape[0]
    fortran(job[DGEMM], first, second, m, n, depth, 1.0, a, len(a), b, len(b), 0.0, out, m)


@helper
def symmetrise(a: Array) -> float:
    """Gives the largest difference that there was between an entry and its mirror image."""
    difference = 0.0
    for j in range(len(a)):
        for i in range(j):
            difference = max(difference, abs(a[i, j] - a[j, i]))
            a[i, j] = a[j, i] = a[i, j] / 2 + a[j, i] / 2
    return difference
