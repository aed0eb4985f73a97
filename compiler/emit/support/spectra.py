"""Eigenvectors, singular vectors and the Fourier transform, in double precision in scratch memory."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from .common import WORKER, Array, Pointer
from .matrices import dot, doubles, orthogonalise_rows, subtract
from .routines import FIELDS, REAL_BYTES, SCRATCH, SCRATCH_SIZE, Job, table_at
from .vectors import helper

SPECTRA = ("eigenvalues", "eigenvectors", "singular_values", "left_vectors", "right_vectors", "fourier")
EIGENVALUES, EIGENVECTORS, SINGULAR_VALUES, LEFT_VECTORS, RIGHT_VECTORS = range(5)


@dataclass(frozen=True)
class Spectrum:
    kind: str
    shape: tuple[int, int]
    strides: tuple[int, int]
    out_strides: tuple[int, int]

    def job(self, block: int) -> Job:
        fields = [SPECTRA.index(self.kind), *self.shape, *self.strides, *self.out_strides]
        return Job(
            fourier if self.kind == "fourier" else decompose, 3 * math.prod(self.shape) * 8 // REAL_BYTES, fields
        )


@helper
def _shift_symmetric(a: Array) -> float:
    """Add enough of the identity that the singular vectors are the eigenvectors. NaN if `a` is not symmetric."""
    size, symmetric = 0.0, True
    for i in range(len(a)):
        size += dot(a[i], a[i])
        for j in range(i):
            symmetric &= abs(a[i, j] - a[j, i]) <= 1e-4
            a[i, j] = a[j, i] = (a[i, j] + a[j, i]) / 2
    for i in range(len(a)):
        a[i, i] += 1 + math.sqrt(size)
    return 1 + math.sqrt(size) if symmetric else math.nan


@helper
def _sort_by_length(a: Array, v: Array, lengths: Array) -> None:
    for p in range(len(a)):
        lengths[p] = math.sqrt(dot(a[p], a[p]))
    for p in range(len(a)):
        best = p
        for q in range(p + 1, len(a)):
            best = q if lengths[q] > lengths[best] else best
        lengths[p], lengths[best] = lengths[best], lengths[p]
        for rows in (a, v):
            for j in range(rows.shape[1]):
                rows[p, j], rows[best, j] = rows[best, j], rows[p, j]


@helper
def _normalise(a: Array, p: int, length: float) -> None:
    """Row p becomes a unit vector. One that is 0 but for rounding becomes any that is orthogonal to those above."""
    trial = 0
    while length < 1e-14:
        for j in range(a.shape[1]):
            a[p, j] = j == trial
        for q in range(2 * p):  # the second pass removes the rounding of the first
            subtract(a[p], dot(a[p], a[q % p]), a[q % p])
        square, trial = dot(a[p], a[p]), trial + 1
        length = 0.0 if square < 0.5 / a.shape[1] else math.sqrt(square)
    for j in range(a.shape[1]):
        a[p, j] /= length


@helper
def _leading_sign(x: Array) -> float:
    largest = 0.0
    for j in range(len(x)):
        largest = max(largest, abs(x[j]))
    for j in range(len(x)):
        if abs(x[j]) >= 0.999 * largest:
            return math.copysign(1.0, x[j])
    return math.nan


def decompose(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """The operand, made wide, is Vᵀ diag(lengths) A, with orthonormal rows in V and in A."""
    kind, m, n = job[FIELDS], job[FIELDS + 1], job[FIELDS + 2]
    down, across, out_down, out_across = job[FIELDS + 3], job[FIELDS + 4], job[FIELDS + 5], job[FIELDS + 6]
    tall = m > n
    if tall:
        m, n, down, across, out_down, out_across = n, m, across, down, out_across, out_down
    memory = doubles(table_at(job[SCRATCH] + run[WORKER] * job[SCRATCH_SIZE] * REAL_BYTES))
    work = numba.carray(memory, (3, m, n), np.float64)
    a, v, lengths = work[0], numba.carray(memory, (n + m, m), np.float64)[n:], work[2, 0]
    scale, exists = 0.0, True
    for i in range(m):
        for j in range(n):
            a[i, j] = operand[i * down + j * across]
            scale, exists = max(scale, abs(a[i, j])), exists and math.isfinite(a[i, j])
    for i in range(m):
        for j in range(n):
            a[i, j] = a[i, j] / scale if exists and scale > 0 else 0.0
    shift = _shift_symmetric(a) if kind <= EIGENVECTORS else 0.0
    orthogonalise_rows(a, v)
    _sort_by_length(a, v, lengths)
    for p in range(m):
        _normalise(a, p, lengths[p])
        side = _leading_sign(a[p] if tall else v[p])
        for rows in (a, v):
            for j in range(rows.shape[1]):
                rows[p, j] *= side
    for i in range(m):
        for j in range(n):
            if kind in (EIGENVALUES, SINGULAR_VALUES):
                value = scale * (lengths[i] - shift) * (i == j)
            else:
                value = a[i, j] if (kind == RIGHT_VECTORS) != tall else v[j, i] if j < m else 0.0
            out[i * out_down + j * out_across] = value if exists and shift >= 0 else math.nan


def fourier(job: Pointer, run: Pointer, out: Pointer, operand: Pointer, _: Pointer, __: int) -> None:
    """Stockham's transform, with one pass for each prime factor of n. The columns are real and imaginary parts."""
    n, down, across, out_down, out_across = (
        job[FIELDS + 1],
        job[FIELDS + 3],
        job[FIELDS + 4],
        job[FIELDS + 5],
        job[FIELDS + 6],
    )
    memory = doubles(table_at(job[SCRATCH] + run[WORKER] * job[SCRATCH_SIZE] * REAL_BYTES))
    work = numba.carray(memory, (3, n, 2), np.float64)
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
