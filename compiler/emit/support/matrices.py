"""The matrix primitives. They work in double precision in scratch memory, so they neither allocate nor raise."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from .common import WORKER, Array, Pointer
from .routines import FIELDS, REAL_BYTES, SCRATCH, SCRATCH_SIZE, Job, table_at
from .vectors import helper

KINDS = ("inverse", "det", "log_det", "sign_det", "root", "pinv_t")
INVERSE, DET, LOG_DET, SIGN_DET, ROOT, PSEUDO_INVERSE = range(6)
_EPSILON = 2.0**-23 if REAL_BYTES == 4 else 2.0**-52


@dataclass(frozen=True)
class Factorisation:
    kind: str
    shape: tuple[int, int]
    strides: tuple[int, int]
    out_strides: tuple[int, int]

    def job(self, block: int) -> Job:
        side = max(self.shape) if self.kind != "pinv_t" else min(self.shape)
        scratch = 6 * max(self.shape) * side * 8 // REAL_BYTES
        return Job(factorise, scratch, [KINDS.index(self.kind), *self.shape, *self.strides, *self.out_strides])


@helper
def _eliminate(a: Array, inverse: Array, invert: bool) -> tuple[float, float]:
    """Gaussian elimination with row pivoting, which destroys `a`. Gives the sign of det a, and log |det a|."""
    n, sign, log_det = len(a), 1.0, 0.0
    for i in range(n if invert else 0):
        for j in range(n):
            inverse[i, j] = i == j
    for k in range(n):
        best = k
        for i in range(k + 1, n):
            best = i if abs(a[i, k]) > abs(a[best, k]) else best
        for j in range(n if best != k else 0):
            a[k, j], a[best, j] = a[best, j], a[k, j]
            inverse[k, j], inverse[best, j] = inverse[best, j], inverse[k, j]
        pivot = a[k, k]
        if not abs(pivot) > 0:
            return pivot, math.log(abs(pivot))
        sign, log_det = sign if (pivot > 0) == (best == k) else -sign, log_det + math.log(abs(pivot))
        for i in range(0 if invert else k + 1, n):
            ratio = a[i, k] / pivot
            if i != k:
                subtract(a[i, k + 1 :], ratio, a[k, k + 1 :])
                subtract(inverse[i, : n if invert else 0], ratio, inverse[k])
    for i in range(n if invert else 0):
        for j in range(n):
            inverse[i, j] /= a[i, i]
    return sign, log_det


@helper
def subtract(row: Array, ratio: float, other: Array) -> None:
    for j in range(len(row)):
        row[j] -= ratio * other[j]


@helper
def _root(y: Array, z: Array, y_inverse: Array, z_inverse: Array, spare: Array) -> bool:
    """The iteration of Denman and Beavers, scaled by determinants: y goes to its own root, and z to its inverse."""
    n = len(y)
    for i in range(n):
        for j in range(n):
            z[i, j] = i == j
    for _ in range(60):
        log_dets = 0.0
        for matrix, inverse in ((y, y_inverse), (z, z_inverse)):
            for i in range(n):
                for j in range(n):
                    spare[i, j] = matrix[i, j]
            log_dets += _eliminate(spare, inverse, True)[1]
        scale, change, size = math.exp(-log_dets / (2 * n)), 0.0, 0.0
        for i in range(n):
            for j in range(n):
                new = (scale * y[i, j] + z_inverse[i, j] / scale) / 2
                change, size = change + abs(new - y[i, j]), size + abs(new)
                y[i, j], z[i, j] = new, (scale * z[i, j] + y_inverse[i, j] / scale) / 2
        if change <= 1e-9 * size < math.inf:  # convergence is quadratic, so the next change would be below rounding
            return True
    return False


@helper
def _checked_root(work: Array) -> bool:
    """work[1] gets the root of work[0]. A matrix that is singular, or just short of it by rounding, is nudged."""
    a, y, n, size = work[0], work[1], len(work[0]), 0.0
    for i in range(n):
        size += math.sqrt(dot(a[i], a[i]))
    for nudge in (0.0, 4 * _EPSILON * size):
        for i in range(n):
            for j in range(n):
                y[i, j] = a[i, j] + nudge * (i == j)
        if size == 0 or _root(y, work[2], work[3], work[4], work[5]):
            error = 0.0  # with no real root, the iteration can settle on something else
            for i in range(n):
                for j in range(n):
                    error += abs(dot(y[i], y[:, j]) - a[i, j])
            if error <= n * (nudge + 1e-7 * size):
                return True
    return False


@helper
def orthogonalise_rows(a: Array, v: Array) -> None:
    """One-sided Jacobi rotations make the rows of `a` orthogonal. `v` gets their product."""
    m, n = a.shape
    for i in range(m):
        for j in range(m):
            v[i, j] = i == j
    for _ in range(60):
        rotated = False
        for p in range(m):
            for q in range(p):
                alpha, beta, gamma = dot(a[p], a[p]), dot(a[q], a[q]), dot(a[p], a[q])
                if abs(gamma) > 4e-16 * math.sqrt(n * alpha * beta):
                    angle, rotated = math.atan2(2 * gamma, beta - alpha) / 2, True
                    c, s = math.cos(angle), math.sin(angle)
                    for rows in (a, v):
                        for j in range(rows.shape[1]):
                            rows[p, j], rows[q, j] = c * rows[p, j] - s * rows[q, j], s * rows[p, j] + c * rows[q, j]
        if not rotated:
            break


@helper
def _pseudo_inverse(a: Array, v: Array, out: Array) -> None:
    """`out` gets it transposed."""
    m, n = a.shape
    orthogonalise_rows(a, v)
    largest = 0.0
    for p in range(m):
        largest = max(largest, dot(a[p], a[p]))
        for j in range(n):
            out[p, j] = 0
    for p in range(m):
        square = dot(a[p], a[p])
        for i in range(0 if square <= (n * _EPSILON) ** 2 * largest else m):
            subtract(out[i], -v[p, i] / square, a[p])


@helper
def dot(x: Array, y: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += x[j] * y[j]
    return total


@numba.extending.intrinsic
def doubles(_: Pointer, table: Pointer) -> Pointer:
    kind = numba.types.CPointer(numba.float64)
    return kind(table), lambda context, builder, _, args: builder.bitcast(args[0], context.get_value_type(kind))


def factorise(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    kind, m, n = job[FIELDS], job[FIELDS + 1], job[FIELDS + 2]
    down, across, out_down, out_across = job[FIELDS + 3], job[FIELDS + 4], job[FIELDS + 5], job[FIELDS + 6]
    if m > n:
        m, n, down, across, out_down, out_across = n, m, across, down, out_across, out_down
    memory = doubles(table_at(job[SCRATCH] + run[WORKER] * job[SCRATCH_SIZE] * REAL_BYTES))
    work = numba.carray(memory, (6, m, n), np.float64)
    a, result, exists = work[0], work[1], True
    for i in range(m):
        for j in range(n):
            a[i, j] = operand[i * down + j * across]
            exists &= math.isfinite(a[i, j])
    if kind == ROOT:
        exists = exists and _checked_root(work)
    elif kind == PSEUDO_INVERSE:
        _pseudo_inverse(a, numba.carray(memory, (2 * n + m, m), np.float64)[2 * n :], result)
    else:
        sign, log_det = _eliminate(a, result, kind == INVERSE)
        if kind != INVERSE:
            value = sign * math.exp(log_det) if kind == DET else log_det if kind == LOG_DET else sign
            out[0] = value if exists else math.nan
            return
        exists &= sign != 0
    for i in range(m):
        for j in range(n):
            out[i * out_down + j * out_across] = result[i, j] if exists else math.nan
