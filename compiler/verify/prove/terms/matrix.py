"""Matrix notation over the normal form: each operation gives the entries of its result as polynomials."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from eqc.compiler.ir.kinds import MatrixOp

from . import binders as b
from . import constructors as f
from . import kinds
from .polynomial import ONE, Atom, Number, Poly, atom


class Span(NamedTuple):
    """The `size` positions that follow the first `offset`."""

    offset: Poly
    size: Poly

    def holds(self, position: Poly) -> Poly:
        return f.within(self.offset + 1, position, self.offset + self.size)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Rows and columns count from 1."""

    rows: Poly
    columns: Poly
    at: Callable[[Poly, Poly], Poly]

    @staticmethod
    def of(array: Poly) -> Matrix:
        _, rows, columns = array.factors[0][0].args
        return Matrix(rows, columns, partial(b.entry, array))

    @staticmethod
    def over(ends: tuple[Atom, Atom], body: Poly, rows: Poly, columns: Poly) -> Matrix:
        """`body` is its entry at the variables `ends`."""
        return Matrix(rows, columns, lambda i, j: b.substitute(body, dict(zip(ends, (i, j), strict=True))))

    @staticmethod
    def identity(size: Poly) -> Matrix:
        return Matrix(size, size, lambda i, j: f.zero(i - j))

    @staticmethod
    def diagonal(index: Atom, entry: Poly, size: Poly) -> Matrix:
        return Matrix(size, size, lambda i, j: f.zero(i - j) * b.substitute(entry, {index: i}))

    @cached_property
    def array(self) -> Poly:
        i, j = b.fresh(), b.fresh()
        at = (ONE if size == ONE else k.poly for k, size in ((i, self.rows), (j, self.columns)))
        return b.array((i, j), self.at(*at), (self.rows, self.columns))

    @property
    def body(self) -> Poly:
        """An entry, at bound variables. It is for looking at, and not for building on."""
        return self.array.factors[0][0].args[0]

    @property
    def T(self) -> Matrix:
        return Matrix(self.columns, self.rows, lambda i, j: self.at(j, i))

    def __add__(self, other: Matrix) -> Matrix:
        return Matrix(self.rows, self.columns, lambda i, j: self.at(i, j) + other.at(i, j))

    def __sub__(self, other: Matrix) -> Matrix:
        return self + other * -1

    def __mul__(self, factor: Poly | Number) -> Matrix:
        return Matrix(self.rows, self.columns, lambda i, j: self.at(i, j) * factor)

    def __matmul__(self, other: Matrix) -> Matrix:
        return Matrix(
            self.rows, other.columns, lambda i, j: _sum(self.columns, lambda k: self.at(i, k) * other.at(k, j))
        )

    def block(self, rows: Span, columns: Span) -> Matrix:
        return Matrix(rows.size, columns.size, lambda i, j: self.at(i + rows.offset, j + columns.offset))

    def trace(self) -> Poly:
        return _sum(self.rows, lambda k: self.at(k, k))

    def determinant(self) -> Poly:
        return self.at(ONE, ONE) if self.rows == ONE else b.of_matrix(kinds.DET, self.array)

    def inverse(self) -> Matrix:
        if self.rows == ONE:
            return Matrix(ONE, ONE, lambda *_: f.power(self.at(ONE, ONE), -1))
        return Matrix(self.rows, self.rows, partial(b.of_matrix, kinds.INVERSE, self.array))

    def adjugate(self) -> Matrix:
        return Matrix(self.rows, self.rows, partial(b.of_matrix, kinds.ADJUGATE, self.array))

    def applied(self, function: MatrixOp) -> Matrix:
        """The result has the operand's shape, and is laid out as in ir/matrix_ops.py."""
        return Matrix(self.rows, self.columns, partial(self.measure, function))

    def measure(self, function: MatrixOp, *at: Poly) -> Poly:
        """A function of it whose value is a number, or one entry of another."""
        return atom(kinds.OPAQUE, self.array, *at, name=function.value).poly


def _sum(size: Poly, summand: Callable[[Poly], Poly]) -> Poly:
    k = b.fresh()
    return summand(ONE) if size == ONE else b.sum_over(k, ONE, size, summand(k.poly))
