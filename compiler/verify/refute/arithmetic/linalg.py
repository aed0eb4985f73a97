"""The functions of a whole matrix, in the refuter's numbers, so that derivatives and unknowns pass through them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import reduce

from flint import acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat

from eqc.compiler.ir.kinds import EquationKind, MatrixOp

from .asymptotic import NoExpansion, vanishing
from .autodiff import Row
from .budget import OutOfBudget, Undecided, Undefined, budget
from .functions import LOG, SQRT
from .numbers import (
    EXACT,
    HALF,
    RECIPROCAL,
    Lifted,
    Number,
    absolute,
    as_float,
    either_way,
    exponent_of,
    is_finite,
    is_zero,
    plain,
    power,
    sign,
    signum,
)

Matrix = list[list[Number]]


def transposed(a: Matrix) -> Matrix:
    return [list(column) for column in zip(*a, strict=True)]


def identity(size: int) -> Matrix:
    return [[int(m == n) for n in range(size)] for m in range(size)]


def product(a: Matrix, b: Matrix) -> Matrix:
    if len(b) > 2 and _is_plain(a) and _is_plain(b):
        left, right = _native(a), _native(b)
        return list((left * right if type(left) is type(right) else arb_mat(left) * arb_mat(right)).tolist())
    rows, columns = list(map(Row, a)), list(map(Row, transposed(b)))
    budget.spend(len(rows) * len(columns) * (8 + len(b)))
    return [[row.dot(column) for column in columns] for row in rows]


def combined(a: Matrix, x: Number, b: Matrix, y: Number) -> Matrix:
    """x A + y B."""
    budget.spend(2 * len(a) * len(a[0]))
    return [[p * x + q * y for p, q in zip(*rows, strict=True)] for rows in zip(a, b, strict=True)]


def _scaled(a: Matrix, x: Number) -> Matrix:
    return [[entry * x for entry in row] for row in a]


def _trace(a: Matrix) -> Number:
    return sum(row[k] for k, row in enumerate(a))


def _largest(a: Matrix) -> float:
    """About log₂ of the largest entry."""
    return max(exponent_of(arb(plain(entry)).abs_upper()) for row in a for entry in row)


def _is_plain(a: Matrix) -> bool:
    return not any(isinstance(entry, Lifted) for row in a for entry in row)


def minors(a: Matrix) -> Iterator[tuple[Number, Matrix]]:
    """For each k, the sum of the principal minors of order k. With k = n, the matrix beside it is the adjugate.

    This is the recurrence of Faddeev and LeVerrier. It divides by no entry, so it holds at singular matrices.
    """
    unit = adjugate = identity(len(a))
    for k in range(1, len(a) + 1):
        step = product(a, adjugate)
        total = _trace(step) * fmpq(1, k)
        yield total, adjugate
        adjugate = combined(unit, total, step, -1)


def _eliminated(a: Matrix, inverting: bool) -> tuple[Number, Matrix]:
    """The determinant and the inverse, by Gauss and Jordan."""
    size, volume = len(a), 1
    rows = [row + unit if inverting else list(row) for row, unit in zip(a, identity(size), strict=True)]
    for k in range(size):
        budget.spend(4 * size * len(rows[0]))
        best = max(range(k, size), key=lambda m: exponent_of(plain(rows[m][k])))
        rows[k], rows[best] = rows[best], rows[k]
        volume = volume * rows[k][k] * (1 if best == k else -1)
        scale = RECIPROCAL(rows[k][k])
        rows[k] = [entry * scale for entry in rows[k]]
        for m in range(0 if inverting else k, size):
            if m != k and not is_zero(share := -rows[m][k]):
                rows[m][k:] = [x + share * y for x, y in zip(rows[m][k:], rows[k][k:], strict=True)]
    return volume, [row[size:] for row in rows]


def _native(a: Matrix) -> fmpq_mat | arb_mat:
    budget.spend(len(a) * len(a[0]) * (2 + len(a) / 4))
    return fmpq_mat(a) if all(type(entry) in EXACT for row in a for entry in row) else arb_mat(a)


def determinant(a: Matrix) -> Number:
    if _is_plain(a):
        return _native(a).det()
    if len(a) > 4:
        try:
            return _eliminated(a, inverting=False)[0]
        except (Undefined, Undecided, NoExpansion):
            pass
    return list(minors(a))[-1][0]


def inverse(a: Matrix) -> Matrix:
    if _is_plain(a):
        try:
            return list(_native(a).inv().tolist())
        except ZeroDivisionError:
            raise Undecided if sign(determinant(a)) else Undefined from None
    if len(a) > 3:
        with suppress(NoExpansion):  # which cannot choose a pivot
            return _eliminated(a, inverting=True)[1]
    volume, adjugate = list(minors(a))[-1]
    return _scaled(adjugate, RECIPROCAL(volume))


def pseudo_inverse(a: Matrix) -> Matrix:
    """By Decell's formula. Its derivative is that at constant rank."""
    if len(a) > len(a[0]):
        return transposed(pseudo_inverse(transposed(a)))
    for total, adjugate in reversed(list(minors(product(a, transposed(a))))):
        if sign(total):
            return _scaled(product(transposed(a), adjugate), RECIPROCAL(total))
    return _scaled(transposed(a), 0)


def root(a: Matrix) -> Matrix:
    """The principal one, by the iteration of Denman and Beavers."""
    if all(is_zero(entry) for m, row in enumerate(a) for n, entry in enumerate(row) if m != n):
        return [[SQRT(entry) if m == n else 0 for n, entry in enumerate(row)] for m, row in enumerate(a)]
    if (direction := sign(determinant(a))) <= 0:
        raise Undefined if direction else OutOfBudget("the root of a singular matrix cannot be computed")
    size = arb(plain(determinant(a))).root(len(a)).mid()  # scaling brings the eigenvalues near 1, and so saves steps
    y, z, settled = _scaled(a, 1 / size), identity(len(a)), 0
    for _ in range(24):
        before, y, z = y, combined(y, HALF, inverse(z), HALF), combined(z, HALF, inverse(y), HALF)
        # Each step squares the error, so two more leave it far below the rounding, in the derivatives too.
        settled += _largest(combined(y, 1, before, -1)) < _largest(y) - ctx.prec // 2
        if settled == 3:
            return _scaled(y, size.sqrt())
    raise OutOfBudget("the root of a matrix does not exist, or cannot be computed")


def cholesky(a: Matrix) -> Matrix:
    """The lower factor of its symmetric part."""
    a, lower = combined(a, HALF, transposed(a), HALF), _scaled(identity(len(a)), 0)
    budget.spend(len(a) ** 3)
    for m, row in enumerate(lower):
        for n in range(m + 1):
            rest = a[m][n] - sum(row[k] * lower[n][k] for k in range(n))
            if n == m and sign(rest) <= 0:
                raise Undefined
            row[n] = SQRT(rest) if n == m else rest * RECIPROCAL(lower[n][n])
    return lower


def orthonormal(a: Matrix) -> Matrix:
    """By Gram and Schmidt. The roots are taken last, so that dependent columns are found exactly."""
    found = list[tuple[list[Number], Number]]()
    budget.spend(4 * len(a) * len(a[0]) ** 2)
    for column in transposed(a):
        for earlier, scale in found:
            share = Row(column).dot(Row(earlier)) * scale
            column = [x - share * y for x, y in zip(column, earlier, strict=True)]
        found.append((column, RECIPROCAL(Row(column).dot(Row(column)))))
    return transposed([[x * SQRT(scale) for x in column] for column, scale in found])


def exponential(a: Matrix) -> Matrix:
    """By scaling and squaring."""
    if _is_plain(a):
        return arb_mat(a).exp().tolist() if not all(is_zero(x) for row in a for x in row) else identity(len(a))
    if error := vanishing(entry for row in a for entry in row):
        total = [[error] * len(a)] * len(a)
        for k in range(error.scale.length, 0, -1):
            total = combined(identity(len(a)), 1, product(a, total), fmpq(1, k))
        return total
    halvings = int(max(0, _largest(a))) + len(a).bit_length() + 8
    if halvings > 64:
        raise OutOfBudget("a matrix exponential is too large")
    small, term = _scaled(a, arb(2) ** -halvings), identity(len(a))
    total = term
    for k in range(1, ctx.prec // 9):
        term = _scaled(product(term, small), fmpq(1, k))
        total = combined(total, 1, term, 1)
    total = combined(total, 1, term, arb(0, 1))
    for _ in range(halvings):
        total = product(total, total)
    return total


def spectral_norm(a: Matrix) -> Number:
    """Repeated squaring turns AᵀA into a multiple of the projection on its leading eigenvectors."""
    gram = product(transposed(a), a)
    if not sign(_trace(gram)):
        return 0
    projection, before = _scaled(gram, arb(1)), _trace(gram)
    for step in range(ctx.prec // 4):
        projection = _scaled(projection, RECIPROCAL(_trace(projection)))
        largest = _trace(product(projection, gram))
        change, before = largest - before, largest
        projection = product(projection, projection)
        if step and _largest([[change]]) < _largest([[largest]]) - ctx.prec * 5 // 8:
            if as_float(_trace(projection)) < 0.75 and not _is_plain(a):  # a tie, where it has no derivative
                raise Undefined
            return power(largest + either_way(4 * change), HALF)
    raise Undecided


def spectral_radius(a: Matrix) -> Number:
    if not _is_plain(a):
        raise OutOfBudget("the derivative of a spectral radius cannot be computed")
    budget.spend(100 * len(a) ** 3)
    if all(type(entry) in EXACT for row in a for entry in row):  # so repeated eigenvalues are no trouble
        values = [root for root, _ in fmpq_mat(a).charpoly().complex_roots()]
    else:
        values = acb_mat(a).eig(multiple=True, nonstop=True)
    if not all(value.is_finite() for value in values):
        raise Undecided
    return reduce(arb.max, map(abs, values))


def finite(function: Callable[[Matrix], Number]) -> Callable[[Matrix], Number]:
    def checked(a: Matrix) -> Number:
        if not a or not all(is_finite(entry) for row in a for entry in row):
            raise Undefined
        return function(a)

    return checked


MATRIX_FUNCTIONS: dict[EquationKind, Callable[[Matrix], Number]] = {
    MatrixOp.INVERSE: finite(inverse),
    MatrixOp.DET: finite(determinant),
    MatrixOp.LOG_DET: finite(lambda a: LOG(absolute(determinant(a)))),
    MatrixOp.SIGN_DET: finite(lambda a: signum(determinant(a))),
    MatrixOp.CHOLESKY: finite(cholesky),
    MatrixOp.ORTHONORMAL: finite(orthonormal),
    MatrixOp.ROOT: finite(root),
    MatrixOp.PINV_T: finite(lambda a: transposed(pseudo_inverse(a))),
    MatrixOp.EXPM: finite(exponential),
    MatrixOp.SPECTRAL_NORM: finite(spectral_norm),
    MatrixOp.RADIUS: finite(spectral_radius),
}
