"""The routine and the scratch memory of each matrix primitive, and the two routines that need no LAPACK."""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numba
import numpy as np

from ...abi import Plan, Pointer
from ..calls import REAL_BYTES, Job
from .decompositions import (
    LEFT_VECTORS,
    ONLY_VALUES,
    POLAR_FACTOR,
    PSEUDO_INVERSE,
    RIGHT_VECTORS,
    matrix_eigen,
    matrix_radius,
    matrix_radius_slope,
    matrix_singular,
)
from .factorisations import (
    DETERMINANT,
    LOG_DETERMINANT,
    SIGN_OF_DETERMINANT,
    matrix_cholesky,
    matrix_cofactors,
    matrix_determinant,
    matrix_inverse,
    matrix_orthonormal,
)
from .lapack import ACROSS, DOWN, OPERAND_ROWS, OUT_ACROSS, OUT_DOWN, REAL_EPSILON, fortran_addresses, slab
from .matrix_functions import matrix_exponential, matrix_root, matrix_sylvester


def column_transform(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """Stockham's transform, with one pass for each prime factor of n. The columns are real and imaginary parts."""
    n, down, across, out_down, out_across = job[OPERAND_ROWS], job[DOWN], job[ACROSS], job[OUT_DOWN], job[OUT_ACROSS]
    work = numba.carray(slab(job, run, 0), (3, n, 2), np.float64)
    x, y, roots = work[0], work[1], work[2]
    for j in range(n):
        x[j, 0], x[j, 1] = operand[j * down], operand[j * down + across]
        roots[j, 0], roots[j, 1] = math.cos(2 * math.pi * j / n), -math.sin(2 * math.pi * j / n)
    done, radix = 1, 2  # x[k · rest + r] is term k of the transform of every rest-th entry from r
    while done < n:
        while n // done % radix:
            radix += 1
        rest = n // (done * radix)
        for k in range(done * radix):
            for r in range(rest):
                re, im = 0.0, 0.0
                for q in range(radix):
                    z, w = x[(k % done * radix + q) * rest + r], roots[k * q * rest % n]
                    re, im = re + z[0] * w[0] - z[1] * w[1], im + z[0] * w[1] + z[1] * w[0]
                y[k * rest + r, 0], y[k * rest + r, 1] = re, im
        x, y, done = y, x, done * radix
    for j in range(n):
        out[j * out_down], out[j * out_down + out_across] = x[j, 0], x[j, 1]


def column_order(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """The positions of a column's entries, from the least up, so long as the precision can hold them."""
    keys = numba.carray(slab(job, run, 0), job[OPERAND_ROWS], np.float64)
    for j in range(len(keys)):
        keys[j] = operand[j * job[DOWN]]
    order = np.argsort(keys, kind="mergesort")
    for j in range(len(keys)):
        out[j * job[OUT_DOWN]] = order[j] + 1 if len(keys) * REAL_EPSILON <= 2 else math.nan


_DIVISIBLE = 512
"""Rows and columns. A smaller matrix gains little from more threads."""
_COLUMNS = ("fourier", "argsort")
_MATRIX_ROUTINES: dict[str, tuple[Callable[..., None], int, int]] = {  # the routine, its variant, and its slabs
    "eigenvalues": (matrix_eigen, ONLY_VALUES, 3),
    "eigenvectors": (matrix_eigen, RIGHT_VECTORS, 3),
    "singular_values": (matrix_singular, ONLY_VALUES, 4),
    "left_vectors": (matrix_singular, LEFT_VECTORS, 4),
    "right_vectors": (matrix_singular, RIGHT_VECTORS, 4),
    "polar": (matrix_singular, POLAR_FACTOR, 4),
    "pinv_t": (matrix_singular, PSEUDO_INVERSE, 4),
    "radius": (matrix_radius, 0, 5),
    "radius_slope": (matrix_radius_slope, 0, 5),
    "inverse": (matrix_inverse, 0, 3),
    "det": (matrix_determinant, DETERMINANT, 3),
    "log_det": (matrix_determinant, LOG_DETERMINANT, 3),
    "sign_det": (matrix_determinant, SIGN_OF_DETERMINANT, 3),
    "cofactors": (matrix_cofactors, 0, 5),
    "cholesky": (matrix_cholesky, 0, 1),
    "orthonormal": (matrix_orthonormal, 0, 3),
    "root": (matrix_root, 0, 9),
    "sylvester": (matrix_sylvester, 0, 3),
    "expm": (matrix_exponential, 0, 6),
    "fourier": (column_transform, 0, 3),
    "argsort": (column_order, 0, 1),
}


@dataclass(frozen=True)
class Factorisation:
    kind: str
    shape: tuple[int, int]
    strides: tuple[int, int]
    out_strides: tuple[int, int]

    def job(self, block: int) -> Job:
        """4k² + 7k numbers are what dgesdd needs, which asks most. Blocks of 64 columns let the rest run fast."""
        (routine, variant, slabs), (m, n) = _MATRIX_ROUTINES[self.kind], self.shape
        size, side = (m * n + 7) // 8 * 8, min(m, n)
        fields = [variant, m, n, *self.strides, *self.out_strides, size, slabs]
        if self.kind in _COLUMNS:
            return Job(routine, slabs * size * 8 // REAL_BYTES, fields)
        room = min(4 * side**2 + 144 * side + m + n, 2**31 - 1)
        scratch = (slabs * size + room + 4 * side + 4) * 8 // REAL_BYTES
        return Job(routine, scratch, [*fields, room, *fortran_addresses()])


@cache
def _thread_setter() -> Callable[[int], int]:
    """OpenBLAS's, which gives the number that it had. Other libraries are left as they are."""
    from scipy.linalg import cython_lapack

    return getattr(ctypes.CDLL(cython_lapack.__file__), "openblas_set_num_threads_local", int)


_LAPACK_LOCK, _LAPACK_THREADS = threading.Lock(), list[int]()


def calls_lapack(plan: Plan) -> bool:
    return any(isinstance(slot, Factorisation) and slot.kind not in _COLUMNS for slot in plan.memory)


def is_mostly_lapack(plan: Plan) -> bool:
    """Has it no examples to divide, and large matrices that are more work than all the rest?"""
    shapes = (slot.shape for slot in plan.memory if isinstance(slot, Factorisation) and slot.kind not in _COLUMNS)
    return not plan.work[0] and sum(m * n * min(m, n) for m, n in shapes if min(m, n) >= _DIVISIBLE) > plan.work[1]


@contextmanager
def lapack_threads(count: int) -> Iterator[None]:
    """Workers spin while they wait, so beside them LAPACK gets one. Runs may overlap, so the last out restores."""
    with _LAPACK_LOCK:
        _LAPACK_THREADS.append(_thread_setter()(count))
    try:
        yield
    finally:
        with _LAPACK_LOCK:
            _thread_setter()(_LAPACK_THREADS.pop())
