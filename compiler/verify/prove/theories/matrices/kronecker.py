"""A function of a Kronecker product, from that function of its factors."""

from __future__ import annotations

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly
from eqc.compiler.verify.prove.theories.radix import digits, settled

from .properties import Known, is_entry_of, separated


def of_kronecker_product(a: Atom, known: Known) -> Poly | None:
    if not (factors := _factors(a.args[0], known)):
        return None
    (left, right), at = factors, a.args[1:]
    if is_entry_of(a, MatrixOp.SPECTRAL_NORM):
        return left.measure(MatrixOp.SPECTRAL_NORM) * right.measure(MatrixOp.SPECTRAL_NORM)
    if is_entry_of(a, MatrixOp.PINV_T):
        return _entry(left.applied(MatrixOp.PINV_T), right.applied(MatrixOp.PINV_T), *at)
    if left.rows != left.columns or right.rows != right.columns:
        return None
    if a.kind == kinds.DET:
        return f.raised(left.determinant(), right.rows) * f.raised(right.determinant(), left.rows)
    if a.kind == kinds.INVERSE:
        return _entry(left.inverse(), right.inverse(), *at)
    if is_entry_of(a, MatrixOp.ROOT, MatrixOp.CHOLESKY) and all(map(known.is_semidefinite, factors)):
        function = MatrixOp(str(a.name))
        return _entry(left.applied(function), right.applied(function), *at)
    return None


def _entry(left: Matrix, right: Matrix, row: Poly, column: Poly) -> Poly:
    i, j = (f.floor((k - 1) * f.power(size, -1)) for k, size in ((row, right.rows), (column, right.columns)))
    return left.at(i + 1, j + 1) * right.at(row - i * right.rows, column - j * right.columns)


def _factors(array: Poly, known: Known) -> tuple[Matrix, Matrix] | None:
    if not array.inner(kinds.FLOOR):
        return None
    (i, j), (body, height, width) = b.opened(array.factors[0][0])
    row, column = digits(i, ONE, height, body, known.context), digits(j, ONE, width, body, known.context)
    if not (row and column):
        return None
    here = known.context.given(row.ranges * column.ranges)
    body = known.simplify(settled(b.substitute(body, {i: row.value, j: column.value}), here), here)
    high, low = (row.high, column.high), (row.low, column.low)
    if not (parts := separated(body, high, low)):
        return None
    return Matrix.over(high, parts[0], row.count, column.count), Matrix.over(low, parts[1], row.radix, column.radix)
