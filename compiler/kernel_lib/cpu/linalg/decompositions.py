"""The routines that rest on eigenvalues and singular values. numpy_linalg.py has each more briefly."""

import math

from ...abi import Array, Pointer
from ...jit import helper
from .lapack import (
    DGEEV,
    DGESDD,
    DOUBLE_EPSILON,
    DSYEVD,
    LOWER,
    NEITHER,
    REAL_EPSILON,
    THIN,
    VARIANT,
    VECTORS,
    fortran,
    matrix_in,
    matrix_product,
    read_operand,
    symmetrise,
    workspace,
    write_result,
)

ONLY_VALUES, LEFT_VECTORS, RIGHT_VECTORS, POLAR_FACTOR, PSEUDO_INVERSE = range(5)


@helper
def _leading_sign(vectors: Array, column: int) -> float:
    largest = 0.0
    for i in range(len(vectors)):
        largest = max(largest, abs(vectors[i, column]))
    for i in range(len(vectors)):
        if abs(vectors[i, column]) >= 0.999 * largest:
            return math.copysign(1.0, vectors[i, column])
    return math.nan


@helper
def symmetric_spectrum(job: Pointer, run: Pointer, a: Array, values: Array, wanted: int) -> bool:
    """The eigenvalues, from the least up. If the VECTORS are wanted, they replace `a`."""
    work, room, iwork = workspace(job, run)
    return bool(fortran(job[DSYEVD], wanted, LOWER, len(a), a, len(a), values, work, room, iwork, 5 * len(a) + 3))


@helper
def singular_spectrum(job: Pointer, run: Pointer, a: Array, wanted: int) -> tuple[Array, Array, Array, bool]:
    """U, the singular values and Vᵀ, in the three slabs after `a`, which is destroyed."""
    (m, n), (work, room, iwork) = a.shape, workspace(job, run)
    k = min(m, n)
    u, values, v = matrix_in(job, run, 1, m, k), matrix_in(job, run, 2, k, 1), matrix_in(job, run, 3, k, n)
    return u, values, v, fortran(job[DGESDD], wanted, m, n, a, m, values, u, m, v, k, work, room, iwork)


def matrix_eigen(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    n, has_vectors = len(a), job[VARIANT] != ONLY_VALUES
    values, result = matrix_in(job, run, 1, n, 1), matrix_in(job, run, 2, n, n)
    exists = symmetrise(a) <= 1e-4 * size and symmetric_spectrum(
        job, run, a, values, VECTORS if has_vectors else NEITHER
    )
    for j in range(n):
        side = _leading_sign(a, n - 1 - j)
        for i in range(n):
            result[i, j] = side * a[i, n - 1 - j] if has_vectors else values[n - 1 - j, 0] if i == j else 0.0
    write_result(job, out, result, exists)


def matrix_singular(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    (a, size), kind = read_operand(job, run, operand), job[VARIANT]
    if math.isnan(size):
        write_result(job, out, a, False)
        return
    u, values, v, exists = singular_spectrum(job, run, a, NEITHER if kind == ONLY_VALUES else THIN)
    (m, n), k = a.shape, len(values)
    least = max(4 * math.sqrt(k) * REAL_EPSILON, max(m, n) * DOUBLE_EPSILON) * values[0, 0]
    for p in range(k):
        value, factor = values[p, 0], _leading_sign(u, p)
        for j in range(n):
            v[p, j] = (value if j == p else 0.0) if kind == ONLY_VALUES else factor * v[p, j]
        if kind == PSEUDO_INVERSE:
            factor = factor / value if value > least else 0.0
        for i in range(m):
            u[i, p] *= factor
    if kind >= POLAR_FACTOR:
        matrix_product(job, a, u, NEITHER, v, NEITHER)
    write_result(job, out, a if kind >= POLAR_FACTOR else u if kind == LEFT_VECTORS else v, exists)


@helper
def _dominant(job: Pointer, run: Pointer, a: Array, wanted: int) -> tuple[int, float]:
    """The index and modulus of any square matrix's largest eigenvalue. Slabs 1 to 4 get LAPACK's wr, wi, vl and vr."""
    n, (work, room, _) = len(a), workspace(job, run)
    re, im = matrix_in(job, run, 1, n, 1), matrix_in(job, run, 2, n, 1)
    left, right = matrix_in(job, run, 3, n, n), matrix_in(job, run, 4, n, n)
    exists, best = fortran(job[DGEEV], wanted, wanted, n, a, n, re, im, left, n, right, n, work, room), 0
    for k in range(n):
        best = k if math.hypot(re[k, 0], im[k, 0]) > math.hypot(re[best, 0], im[best, 0]) else best
    return best, math.hypot(re[best, 0], im[best, 0]) if exists else math.nan


def matrix_radius(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    out[0] = math.nan
    if not math.isnan(size):
        radius = _dominant(job, run, a, NEITHER)[1]
        read_operand(job, run, operand)
        for j in range(len(a)):
            for i in range(len(a)):
                a[i, j] *= 1 + 8 * DOUBLE_EPSILON * math.sin((j * len(a) + i + 1) ** 2)
        if abs(_dominant(job, run, a, NEITHER)[1] - radius) <= 1e-4 * radius + 1e-7 * size:
            out[0] = radius


def matrix_radius_slope(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    a, size = read_operand(job, run, operand)
    if math.isnan(size):
        write_result(job, out, a, False)
        return
    n, (k, radius) = len(a), _dominant(job, run, a, VECTORS)
    re, im = matrix_in(job, run, 1, n, 1), matrix_in(job, run, 2, n, 1)
    left, right = matrix_in(job, run, 3, n, n), matrix_in(job, run, 4, n, n)
    value, overlap, near = complex(re[k, 0], im[k, 0]), 0j, 0
    other, unit = (
        (k + 1, 1j) if im[k, 0] else (k, 0j)
    )  # a pair's vectors are two columns, their real and imaginary parts
    for i in range(n):
        overlap += (left[i, k] - unit * left[i, other]) * (right[i, k] + unit * right[i, other])
        near += abs(complex(re[i, 0], im[i, 0]) - value) <= 1e-5 * radius or radius <= 1e-7 * size
    factor = (value * overlap).conjugate() * (1 / (radius * abs(overlap) ** 2) if radius else 0.0)
    for j in range(n):
        for i in range(n):
            a[i, j] = (factor * (left[i, k] - unit * left[i, other]) * (right[j, k] + unit * right[j, other])).real
    write_result(job, out, a, radius >= 0 and (near == 1 or abs(overlap) >= 1e-5))
