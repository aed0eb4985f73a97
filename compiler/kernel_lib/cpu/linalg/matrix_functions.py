"""The routines for a matrix's root and its exponential. numpy_linalg.py has each more briefly."""

import cmath
import math

import numba
import numpy as np

from ...abi import Array, Pointer
from ...jit import helper
from .decompositions import symmetric_spectrum
from .lapack import (
    CONJUGATED,
    DGEES,
    DOUBLE_EPSILON,
    DTRSYL,
    NEITHER,
    REAL_EPSILON,
    TRANSPOSED,
    VECTORS,
    ZGEES,
    ZGEMM,
    fortran,
    matrix_in,
    matrix_product,
    read_operand,
    slab,
    symmetrise,
    workspace,
    write_result,
)


@helper
def _schur_root(job: Pointer, run: Pointer, a: Array, root: Array, allowed: float) -> bool:
    """The method of Björck and Hammarling. A complex matrix takes two slabs."""
    n, (work, room, spare) = len(a), workspace(job, run)
    t, z = (
        numba.farray(slab(job, run, 3), (n, n), np.complex128),
        numba.farray(slab(job, run, 5), (n, n), np.complex128),
    )
    part = numba.farray(slab(job, run, 7), (n, n), np.complex128)
    for j in range(n):
        for i in range(n):
            t[i, j] = a[i, j]
    exists = fortran(job[ZGEES], VECTORS, NEITHER, 0, n, t, n, 0, part, z, n, work, room // 2, spare, 0)
    for j in range(n):
        t[j, j] = 0j if t[j, j].real < 0 and abs(t[j, j]) <= allowed else cmath.sqrt(t[j, j])
        for i in range(j - 1, -1, -1):
            both = t[i, i] + t[j, j]
            t[i, j] = t[i, j] / both if both != 0 else 0j
            for k in range(i):
                t[k, j] -= t[k, i] * t[i, j]
    fortran(job[ZGEMM], NEITHER, NEITHER, n, n, n, 1 + 0j, z, n, t, n, 0j, part, n)
    fortran(job[ZGEMM], NEITHER, CONJUGATED, n, n, n, 1 + 0j, part, n, z, n, 0j, t, n)
    for j in range(n):
        for i in range(n):
            root[i, j] = t[i, j].real
    return bool(exists)


def matrix_root(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    n, exists, allowed = len(a), not math.isnan(size), 8 * len(a) * REAL_EPSILON * size
    root, spare = matrix_in(job, run, 1, n, n), matrix_in(job, run, 2, n, n)
    if symmetrise(a) <= 4 * DOUBLE_EPSILON * size:
        exists = symmetric_spectrum(job, run, a, spare, VECTORS) and spare[0, 0] >= -allowed
        for j in range(n):
            factor = math.sqrt(math.sqrt(max(spare[j, 0], 0.0)))
            for i in range(n):
                a[i, j] *= factor
        matrix_product(job, root, a, NEITHER, a, TRANSPOSED)
    elif exists:
        exists = _schur_root(job, run, read_operand(job, run, operand)[0], root, allowed)
        matrix_product(job, spare, root, NEITHER, root, NEITHER)
        for j in range(n):
            for i in range(n):
                exists &= abs(spare[i, j] - a[i, j]) <= allowed + 1e-9 * size
    write_result(job, out, root, exists)


def matrix_sylvester(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """The method of Bartels and Stewart."""
    (a, size), (work, room, scale) = read_operand(job, run, operand), workspace(job, run)
    n, largest = len(a), 0.0
    t, x, z, spare = matrix_in(job, run, 0, n, n), a[:, n:], matrix_in(job, run, 1, n, n), matrix_in(job, run, 2, n, n)
    if size == size and fortran(job[DGEES], VECTORS, NEITHER, 0, n, t, n, 0, spare, scale, z, n, work, room, 0):
        for j in range(n):
            for i in range(n):
                largest = max(largest, abs(t[i, j]))
        for k in range(n):
            t[k, k] = math.sqrt(REAL_EPSILON) * largest if abs(t[k, k]) <= 4 * REAL_EPSILON * largest else t[k, k]
        matrix_product(job, spare, z, TRANSPOSED, x, NEITHER)
        matrix_product(job, x, spare, NEITHER, z, NEITHER)
        fortran(job[DTRSYL], NEITHER, NEITHER, 1, n, n, t, n, t, n, x, n, scale)
        matrix_product(job, spare, z, NEITHER, x, NEITHER)
        matrix_product(job, t, spare, NEITHER, z, TRANSPOSED)
    write_result(job, out, t, largest > 0 and scale[0] == 1)


@helper
def _scale_and_square(job: Pointer, run: Pointer, a: Array, x: Array) -> None:
    """x gets exp(A), and `a` is destroyed. The diagonal is carried both as d and as e = d − 1."""
    n, norm = len(a), 0.0
    square, d, e = matrix_in(job, run, 3, n, n), matrix_in(job, run, 4, n, 1), matrix_in(job, run, 5, n, 1)
    for j in range(n):
        column = 0.0
        for i in range(n):
            column += abs(a[i, j])
        norm = max(norm, column)
    squarings = math.frexp(norm + n)[1] + 4
    scale = math.ldexp(1.0, -squarings)
    for j in range(n):
        for i in range(n):
            x[i, j] = a[i, j] = scale * a[i, j]
    for degree in range(8, 1, -1):
        matrix_product(job, square, a, NEITHER, x, NEITHER)
        for j in range(n):
            for i in range(n):
                x[i, j] = a[i, j] + square[i, j] / degree
    for k in range(n):
        d[k, 0], e[k, 0], x[k, k] = 1 + x[k, k], x[k, k], 0.0
    for _ in range(squarings):
        matrix_product(job, square, x, NEITHER, x, NEITHER)
        for j in range(n):
            for i in range(n):
                x[i, j] = square[i, j] + x[i, j] * (d[i, 0] + d[j, 0])
        for k in range(n):
            entry, excess, x[k, k] = d[k, 0] ** 2 + x[k, k], e[k, 0] * (1 + d[k, 0]) + x[k, k], 0.0
            d[k, 0], e[k, 0] = (1 + excess, excess) if abs(excess) < 0.5 else (entry, entry - 1)
    for k in range(n):
        x[k, k] = d[k, 0]


def matrix_exponential(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    n, exists, most, largest = len(a), not math.isnan(size), 0.0, 0.0
    result = moved = matrix_in(job, run, 1, n, n)
    if exists:
        _scale_and_square(job, run, a, result)
        read_operand(job, run, operand)
    for j in range(n):
        drift = 0.0
        for i in range(n):
            drift += 8 * DOUBLE_EPSILON * math.sqrt(abs(a[i, j])) * math.sqrt(abs(a[j, i]))
            largest = max(largest, abs(result[i, j]))
        a[j, j], most = a[j, j] + drift, max(most, drift)
    if exists and most > 1e-9:
        moved = matrix_in(job, run, 2, n, n)
        _scale_and_square(job, run, a, moved)
    for j in range(n):
        for i in range(n):
            exists &= abs(moved[i, j] - result[i, j]) <= 1e-4 * largest
    write_result(job, out, result, exists)
