"""The routines that rest on triangular factors: LU, Cholesky's and QR. numpy_linalg.py has each more briefly."""

import math

import numba
import numpy as np

from ...abi import Array, Pointer
from ...jit import helper
from .decompositions import singular_spectrum
from .lapack import (
    BAND,
    DGEMM,
    DGEQRF,
    DGETRF,
    DGETRI,
    DORGQR,
    DPOTRF,
    DPOTRI,
    LOWER,
    NEITHER,
    REAL_EPSILON,
    THIN,
    VARIANT,
    fortran,
    matrix_in,
    matrix_product,
    read_operand,
    slab,
    symmetrise,
    workspace,
    write_result,
)

DETERMINANT, LOG_DETERMINANT, SIGN_OF_DETERMINANT = range(3)
_LARGE = 128
"""Rows. From here on it pays to try Cholesky's factors first, which take half the work of LU's."""


@helper
def _is_symmetric(a: Array) -> bool:
    for top in range(0, len(a), BAND):
        for j in range(top, len(a)):
            for i in range(top, min(j, top + BAND)):
                if a[i, j] != a[j, i]:
                    return False
    return True


@helper
def _mirror(a: Array) -> None:
    """Copies the upper triangle to the lower."""
    for top in range(0, len(a), BAND):
        for j in range(top, len(a)):
            for i in range(top, min(j, top + BAND)):
                a[j, i] = a[i, j]


@helper
def _factorise_definite(job: Pointer, a: Array, diagonal: Array) -> bool:
    """If `a` is symmetric and positive definite, its lower triangle becomes its factor. Otherwise it is as it was."""
    if not _is_symmetric(a):
        return False
    for k in range(len(a)):
        diagonal[k] = a[k, k]
    if fortran(job[DPOTRF], LOWER, len(a), a, len(a)):
        return True
    _mirror(a)
    for k in range(len(a)):
        a[k, k] = diagonal[k]
    return False


@helper
def _eliminate(job: Pointer, run: Pointer, a: Array, invert: bool) -> tuple[float, int]:
    """The determinant, as a factor and a power of 2. `a` becomes its factors, or its inverse if that is wanted."""
    n, (work, room, _) = len(a), workspace(job, run)
    swaps, factor, power = numba.carray(slab(job, run, 2), n, np.int32), 1.0, 0
    if n >= _LARGE and _factorise_definite(job, a, work):
        for k in range(n):
            factor, more = math.frexp(factor * a[k, k])
            power += more
        if invert:
            fortran(job[DPOTRI], LOWER, n, a, n)
            _mirror(a.T)
        return factor * factor, 2 * power
    regular = fortran(job[DGETRF], n, n, a, n, swaps)
    for k in range(n):
        factor, more = math.frexp(factor * (a[k, k] if swaps[k] == k + 1 else -a[k, k]))
        power += more
    if invert and regular:
        fortran(job[DGETRI], n, a, n, swaps, work, room)
    return factor if regular else 0.0, power


def matrix_determinant(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    factor, power = (math.nan, 0) if math.isnan(size) else _eliminate(job, run, a, False)
    if job[VARIANT] == DETERMINANT:
        out[0] = math.ldexp(factor, power)
    elif job[VARIANT] == LOG_DETERMINANT:
        out[0] = math.log(2 * abs(factor)) + (power - 1) * math.log(2)
    else:
        out[0] = np.sign(factor)


def matrix_inverse(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    inverse = matrix_in(job, run, 1, len(a), len(a))
    for j in range(len(a)):
        for i in range(len(a)):
            inverse[i, j] = a[i, j]
    exists = not math.isnan(size) and _eliminate(job, run, inverse, True)[0] != 0
    for i in range(len(a)):
        magnification = 0.0
        for j in range(len(a)):
            magnification += abs(a[i, j] * inverse[j, i])
        exists &= 128 * REAL_EPSILON * magnification < 1
    write_result(job, out, inverse, exists)


def matrix_cofactors(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """det A · A⁻ᵀ, which is accurate however nearly singular A is (Stewart). Failing that, from the singular values."""
    a, size = read_operand(job, run, operand)
    if math.isnan(size):
        write_result(job, out, a, False)
        return
    n, (factor, power) = len(a), _eliminate(job, run, a, True)
    result, exists = matrix_in(job, run, 4, n, n), factor != 0
    for j in range(n):
        for i in range(n):
            result[i, j] = math.ldexp(factor * a[j, i], power)
            exists &= math.isfinite(a[j, i])
    if not exists:
        u, values, v, exists = singular_spectrum(job, run, read_operand(job, run, operand)[0], THIN)
        matrix_product(job, a, u, NEITHER, v, NEITHER)
        for j in range(n):
            others = 1.0
            for k in range(n):
                others *= values[k, 0] if k != j else 1.0
            for i in range(n):
                u[i, j] *= others
        side = math.copysign(1.0, _eliminate(job, run, a, False)[0])
        fortran(job[DGEMM], NEITHER, NEITHER, n, n, n, side, u, n, v, n, 0.0, result, n)
    write_result(job, out, result, exists)


def matrix_cholesky(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    exists = symmetrise(a) <= 1e-4 * size and fortran(job[DPOTRF], LOWER, len(a), a, len(a))
    for j in range(len(a)):
        for i in range(j):
            a[i, j] = 0
    write_result(job, out, a, exists)


def matrix_orthonormal(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    (a, size), (work, room, _iwork) = read_operand(job, run, operand), workspace(job, run)
    m, n = a.shape
    reflections, sides = matrix_in(job, run, 1, n, 1), matrix_in(job, run, 2, n, 1)
    exists = n <= m and not math.isnan(size) and fortran(job[DGEQRF], m, n, a, m, reflections, work, room)
    for j in range(n if exists else 0):
        sides[j, 0] = math.copysign(1.0, a[j, j])
        for i in range(j + 1):
            exists &= abs(a[j, j]) > 8 * REAL_EPSILON * abs(a[i, j])
    exists = exists and fortran(job[DORGQR], m, n, n, a, m, reflections, work, room)
    for j in range(n):
        for i in range(m):
            a[i, j] *= sides[j, 0]
    write_result(job, out, a, exists)
