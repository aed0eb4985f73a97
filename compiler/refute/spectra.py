"""Eigenvectors and singular vectors in the refuter's numbers, laid out as compiler/primitives.py lays them out."""

from __future__ import annotations

import numpy as np
from flint import arb, ctx

from ..primitives import PRIMITIVES
from .ledger import Undefined
from .matrices import MATRIX_FUNCTIONS, Matrix, combined, finite, identity, product, transposed
from .numbers import HALF, Number, apply, as_float, plain, sign


def _floats(a: Matrix) -> np.ndarray:
    return np.array([[as_float(plain(entry)) for entry in row] for row in a])


def _refined(a: Matrix, start: np.ndarray) -> tuple[list[Number], Matrix]:
    """The eigenvalues and eigenvectors near `start`, by the iteration of Ogita and Aishima.

    Each step squares the error, in the derivatives too. Where two eigenvalues meet, the point is passed over.
    """
    rough = np.diag(start.T @ _floats(a) @ start)
    if not np.isfinite(rough).all() or np.any(-np.diff(rough) <= 1e-5 * np.abs(rough).max()):
        raise Undefined
    v, size = [[arb(float(entry)) for entry in row] for row in start], range(len(a))
    for _ in range(2 + (ctx.prec // 32).bit_length()):
        s, r = product(transposed(v), product(a, v)), combined(identity(len(a)), 1, product(transposed(v), v), -1)
        values = [s[k][k] * apply("reciprocal", 1 - r[k][k]) for k in size]
        step = [
            [
                (s[m][n] + values[n] * r[m][n]) * apply("reciprocal", values[n] - values[m])
                if m != n
                else r[m][m] * HALF
                for n in size
            ]
            for m in size
        ]
        v = combined(v, 1, product(v, step), 1)
    return values, v


def _eigen(a: Matrix) -> tuple[list[Number], Matrix]:
    symmetric = combined(a, HALF, transposed(a), HALF)
    start = PRIMITIVES["eigenvectors"].value(_floats(a))
    if np.ndim(start) == 0:
        raise Undefined
    return _refined(symmetric, start)


def _singular(a: Matrix) -> tuple[Matrix, list[Number], Matrix]:
    """U, the singular values and V, from the smaller of AAᵀ and AᵀA."""
    tall, count = len(a) > len(a[0]), min(len(a), len(a[0]))
    start = PRIMITIVES["right_vectors" if tall else "left_vectors"].value(_floats(a))
    if np.ndim(start) == 0:
        raise Undefined
    wide = transposed(a) if tall else a
    squares, near = _refined(product(wide, transposed(wide)), (start.T if tall else start)[:, :count])
    if sign(squares[-1]) <= 0:
        raise Undefined
    values = [apply("sqrt", square) for square in squares]
    scales = _diagonal([apply("reciprocal", value) for value in values])
    far = product(product(transposed(wide), near), scales)
    return (far, values, near) if tall else (near, values, far)


def _diagonal(values: list[Number]) -> Matrix:
    return [[value if m == n else 0 for n in range(len(values))] for m, value in enumerate(values)]


def _padded(part: Matrix, like: Matrix) -> Matrix:
    rows = [row + [0] * (len(like[0]) - len(row)) for row in part]
    return rows + [[0] * len(like[0])] * (len(like) - len(part))


PRIMITIVE_VALUES = MATRIX_FUNCTIONS | {
    "eigenvalues": finite(lambda a: _diagonal(_eigen(a)[0])),
    "eigenvectors": finite(lambda a: _eigen(a)[1]),
    "singular_values": finite(lambda a: _padded(_diagonal(_singular(a)[1]), a)),
    "left_vectors": finite(lambda a: _padded(_singular(a)[0], a)),
    "right_vectors": finite(lambda a: _padded(transposed(_singular(a)[2]), a)),
}
