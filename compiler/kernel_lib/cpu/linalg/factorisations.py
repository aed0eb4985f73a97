"""The routines that rest on triangular factors: LU, Cholesky's and QR. numpy_linalg.py has each more briefly."""

import math

import numba
import numpy as np

from ...abi import Array, Number, Pointer
from ...jit import helper
from .decompositions import singular_spectrum
from .lapack import (
    ACROSS,
    BAND,
    DGEMM,
    DGEQRF,
    DGETRF,
    DGETRI,
    DORGQR,
    DOWN,
    DPOTRF,
    DPOTRI,
    LOWER,
    NEITHER,
    OPERAND_ROWS,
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
_METHOD, _FACTOR, _POWER = range(3)
"""What a factorisation notes in LAPACK's `iwork`, which these routines have no other use for."""
_NONE, _LU, _CHOLESKY = range(3)
_LARGE = 128
"""Rows. From here on it pays to try Cholesky's factors first, which take half the work of LU's."""


@helper
def _is_symmetric(job: Pointer, operand: Pointer) -> bool:
    n, down, across = job[OPERAND_ROWS], job[DOWN], job[ACROSS]
    for top in range(0, n, BAND):
        for j in range(top, n):
            for i in range(top, min(j, top + BAND)):
                if operand[i * down + j * across] != operand[j * down + i * across]:
                    return False
    return True


@helper
def _multiply_pivots(job: Pointer, run: Pointer, a: Array, method: int) -> None:
    """Notes how `a` has been factorised, and the determinant, as a factor and a power of 2."""
    swaps, notes, factor, power = _swaps(job, run), workspace(job, run)[2], 1.0, 0
    for k in range(len(a)):
        factor, more = math.frexp(factor * (-a[k, k] if method == _LU and swaps[k] != k + 1 else a[k, k]))
        power += more
    notes[_METHOD] = method
    notes[_FACTOR], notes[_POWER] = (factor, power) if method == _LU else (factor * factor, 2 * power)


@helper
def _swaps(job: Pointer, run: Pointer) -> Array:
    return numba.carray(slab(job, run, 2), job[OPERAND_ROWS], np.int32)


@helper
def _eliminate(job: Pointer, run: Pointer, a: Array) -> None:
    is_regular = fortran(job[DGETRF], len(a), len(a), a, len(a), _swaps(job, run))
    _multiply_pivots(job, run, a, _LU)
    if not is_regular:
        workspace(job, run)[2][_FACTOR] = 0.0


@helper
def _factorise(job: Pointer, run: Pointer, operand: Pointer) -> None:
    """Leaves the factors in the first slab. The determinant's factor is NaN unless the operand is finite."""
    n, down, across, notes = job[OPERAND_ROWS], job[DOWN], job[ACROSS], workspace(job, run)[2]
    if n >= _LARGE and _is_symmetric(job, operand):
        a = matrix_in(job, run, 0, n, n)
        for j in range(n):
            for i in range(j, n):
                a[i, j] = operand[j * down + i * across]
        if fortran(job[DPOTRF], LOWER, n, a, n):
            _multiply_pivots(job, run, a, _CHOLESKY)
            if math.isfinite(notes[_FACTOR]):
                return
    a, size = read_operand(job, run, operand)
    if math.isnan(size):
        notes[_METHOD], notes[_FACTOR], notes[_POWER] = _NONE, math.nan, 0
    else:
        _eliminate(job, run, a)


@helper
def _invert(job: Pointer, run: Pointer, a: Array) -> Number:
    """The factors in `a` become the inverse, if there is one."""
    n, (work, room, notes) = len(a), workspace(job, run)
    if notes[_METHOD] == _NONE or notes[_FACTOR] == 0:
        return False
    if notes[_METHOD] == _LU:
        return fortran(job[DGETRI], n, a, n, _swaps(job, run), work, room)
    exists = fortran(job[DPOTRI], LOWER, n, a, n)
    for top in range(0, n, BAND):
        for i in range(top, n):
            for j in range(top, min(i, top + BAND)):
                a[j, i] = a[i, j]
    return exists


def matrix_determinant(
    job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, has_factors: int
) -> None:
    if not has_factors:
        _factorise(job, run, operand)
    notes = workspace(job, run)[2]
    factor, power = notes[_FACTOR], int(notes[_POWER])
    if job[VARIANT] == DETERMINANT:
        out[0] = math.ldexp(factor, power)
    elif job[VARIANT] == LOG_DETERMINANT:
        out[0] = math.log(2 * abs(factor)) + (power - 1) * math.log(2)
    else:
        out[0] = np.sign(factor)


def matrix_inverse(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, has_factors: int) -> None:
    if not has_factors:
        _factorise(job, run, operand)
    n, down, across = job[OPERAND_ROWS], job[DOWN], job[ACROSS]
    factors, inverse = matrix_in(job, run, 0, n, n), matrix_in(job, run, 1, n, n)
    is_symmetric = workspace(job, run)[2][_METHOD] == _CHOLESKY
    for j in range(n):
        for i in range(j if is_symmetric else 0, n):
            inverse[i, j] = factors[i, j]
    exists = _invert(job, run, inverse)
    for i in range(n):
        magnification = 0.0
        for j in range(n):
            magnification += abs(operand[i * down + j * across] * inverse[j, i])
        exists &= 128 * REAL_EPSILON * magnification < 1
    if is_symmetric:  # its rows then lie in order
        write_result(job, out, inverse.T, exists)
    else:
        write_result(job, out, inverse, exists)


def matrix_cofactors(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """det A · A⁻ᵀ, which is accurate however nearly singular A is (Stewart). Failing that, from the singular values."""
    _factorise(job, run, operand)
    n, notes = job[OPERAND_ROWS], workspace(job, run)[2]
    a, factor, power = matrix_in(job, run, 0, n, n), notes[_FACTOR], int(notes[_POWER])
    if notes[_METHOD] == _NONE:
        write_result(job, out, a, False)
        return
    result, exists = matrix_in(job, run, 4, n, n), _invert(job, run, a)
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
        _eliminate(job, run, a)
        side = math.copysign(1.0, notes[_FACTOR])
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
