"""Eigenvectors and singular vectors in the refuter's numbers, laid out as ir/matrix_ops.py lays them out."""

from __future__ import annotations

import numpy as np
from flint import arb, ctx

from eqc.compiler.ir.kinds import MatrixOp

from .budget import Undefined
from .functions import SQRT
from .linalg import MATRIX_FUNCTIONS, Matrix, combined, finite, identity, product, transposed
from .numbers import HALF, RECIPROCAL, Number, as_float, plain, sign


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
        values = [s[k][k] * RECIPROCAL(1 - r[k][k]) for k in size]
        step = [
            [
                (s[m][n] + values[n] * r[m][n]) * RECIPROCAL(values[n] - values[m]) if m != n else r[m][m] * HALF
                for n in size
            ]
            for m in size
        ]
        v = combined(v, 1, product(v, step), 1)
    return values, v


def _eigen(a: Matrix) -> tuple[list[Number], Matrix]:
    rough = _finite_floats(a)
    if np.abs(rough - rough.T).max() > 1e-4 * np.abs(rough).max():
        raise Undefined
    vectors = np.linalg.eigh(rough + rough.T)[1][:, ::-1]
    return _refined(combined(a, HALF, transposed(a), HALF), vectors * _signs(vectors))


def _finite_floats(a: Matrix) -> np.ndarray:
    if not np.isfinite(2 * (rough := _floats(a))).all():
        raise Undefined
    return rough


def _signs(vectors: np.ndarray) -> np.ndarray:
    """Those that make positive each column's first entry of nearly the largest size."""
    return np.array([np.sign(next(x for x in column if abs(x) >= 0.999 * max(abs(column)))) for column in vectors.T])


def _singular(a: Matrix) -> tuple[Matrix, list[Number], Matrix]:
    """U, the singular values and V, from the smaller of AAᵀ and AᵀA."""
    tall, (left, _, right) = len(a) > len(a[0]), np.linalg.svd(_finite_floats(a), full_matrices=False)
    wide = transposed(a) if tall else a
    squares, near = _refined(product(wide, transposed(wide)), (right.T if tall else left) * _signs(left))
    if sign(squares[-1]) <= 0:
        raise Undefined
    values = [SQRT(square) for square in squares]
    scales = _diagonal([RECIPROCAL(value) for value in values])
    far = product(product(transposed(wide), near), scales)
    return (far, values, near) if tall else (near, values, far)


def _diagonal(values: list[Number]) -> Matrix:
    return [[value if m == n else 0 for n in range(len(values))] for m, value in enumerate(values)]


def _padded(part: Matrix, like: Matrix) -> Matrix:
    rows = [row + [0] * (len(like[0]) - len(row)) for row in part]
    return rows + [[0] * len(like[0])] * (len(like) - len(part))


PRIMITIVE_VALUES = MATRIX_FUNCTIONS | {
    MatrixOp.EIGENVALUES: finite(lambda a: _diagonal(_eigen(a)[0])),
    MatrixOp.EIGENVECTORS: finite(lambda a: _eigen(a)[1]),
    MatrixOp.SINGULAR_VALUES: finite(lambda a: _padded(_diagonal(_singular(a)[1]), a)),
    MatrixOp.LEFT_VECTORS: finite(lambda a: _padded(_singular(a)[0], a)),
    MatrixOp.RIGHT_VECTORS: finite(lambda a: _padded(transposed(_singular(a)[2]), a)),
}
