"""A matrix and what is known in; whether it is symmetric, invertible, orthogonal and so on out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Factor, Monomial, Poly, add, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.definiteness import definiteness
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE

Simplify = Callable[[Poly, Context], Poly]
_OF_MATRIX = (kinds.INVERSE, kinds.DET, kinds.OPAQUE)


def order(matrix: Poly) -> Poly:
    return matrix.factors[0][0].args[1]


def is_entry_of(a: Atom, *functions: MatrixOp) -> bool:
    return a.kind == kinds.OPAQUE and a.name in functions


@dataclass(frozen=True)
class Known:
    """An answer of False says only that something is not known."""

    context: Context
    simplify: Simplify

    def __call__(self, p: Poly) -> Poly:
        return self.simplify(p, self.context)

    def simplified(self, matrix: Matrix) -> Matrix:
        return Matrix.of(self(matrix.array))

    def is_positive(self, p: Poly) -> bool:
        return self.context.signs(p) == POSITIVE

    def is_zero(self, matrix: Matrix) -> bool:
        return not self.simplified(matrix).body

    def is_symmetric(self, matrix: Matrix) -> bool:
        return matrix.rows == matrix.columns and self.is_zero(matrix - matrix.T)

    def is_upper_triangular(self, matrix: Matrix) -> bool:
        here, (i, j), (body, *_) = self.context.inside(matrix.array.factors[0][0])
        return not self.simplify(body, here.given(f.above(i.poly - j.poly)))

    def is_diagonal(self, matrix: Matrix) -> bool:
        is_square = matrix.rows == matrix.columns
        return is_square and self.is_upper_triangular(matrix) and self.is_upper_triangular(matrix.T)

    def is_definite(self, matrix: Matrix) -> bool:
        return matrix.rows == matrix.columns and definiteness(matrix.array, self.context) == POSITIVE

    def is_semidefinite(self, matrix: Matrix) -> bool:
        return matrix.rows == matrix.columns and definiteness(matrix.array, self.context) <= NONNEGATIVE

    def is_invertible(self, matrix: Matrix) -> bool:
        if matrix.rows != matrix.columns:
            return False
        determinant, signs = matrix.determinant(), self.context.signs
        is_regular = signs(determinant) <= NONZERO or is_orthogonal(matrix.array, self.context)
        return is_regular or signs(self(determinant)) <= NONZERO

    def inverted(self) -> list[Poly]:
        """The matrices whose determinants a fact keeps from 0."""
        facts = (x for x in self.context.facts if not x.variables and not x.guard.factors and x.signs <= NONZERO)
        return [a.args[0] for fact in facts if (a := fact.of.single) and a.kind == kinds.DET]


def thin_size(matrix: Matrix, context: Context) -> Poly | None:
    """The lesser of its sizes, if it is known which that is."""
    signs = context.signs(matrix.rows - matrix.columns)
    return matrix.columns if -1 not in signs else matrix.rows if 1 not in signs else None


def is_orthogonal(matrix: Poly, context: Context) -> bool:
    assert matrix.single
    (i, j), (body, size, _) = matrix.single.bound, matrix.single.args
    for row, column in ((i.poly, j.poly), (j.poly, i.poly)):
        if any(x.args == (row, size) and body == f.zero(x.poly - column) for x in body.inner(kinds.PERMUTED)):
            return True
        if (a := body.single) and a.args[-2:] == (row, column) and all(x.free.isdisjoint((i, j)) for x in a.args[:-2]):
            return orthogonal_order(a, context) == size
    return False


def orthogonal_order(a: Atom, context: Context) -> Poly | None:
    """The size of the orthogonal matrix that an atom is an entry of."""
    if is_entry_of(a, MatrixOp.EIGENVECTORS):
        return order(a.args[0])
    return context.knowledge.orders(a) if a.kind == kinds.ELEMENT and context.structure_of(a) == SetKind.ORTH else None


def separated(p: Poly, first: Collection[Atom], second: Collection[Atom]) -> tuple[Poly, Poly] | None:
    """Two factors of `p`: one without the second variables, and one without the first."""
    table: dict[tuple[Monomial, Monomial], Poly] = {}
    for monomial, c in p.terms.items():
        row, column = (tuple(x for x in monomial if not x[0].free.isdisjoint(own)) for own in (first, second))
        if not set(row).isdisjoint(column):
            return None
        rest = term((x for x in monomial if x not in row and x not in column), c)
        table[row, column] = table.get((row, column), ZERO) + rest
    for (row, column), pivot in table.items():
        left = add(term(r) * value for (r, c), value in table.items() if c == column)
        right = add(term(c) * _quotient(value, pivot) for (r, c), value in table.items() if r == row)
        if left * right == p:
            return left, right
    return None


def _quotient(p: Poly, divisor: Poly) -> Poly:
    """A guess, which is right if the ratio is a number or the divisor is one."""
    if divisor.number is not None:
        return p * (1 / Fraction(divisor.number))
    monomial, c = next(iter(divisor.terms.items()))
    return term((), Fraction(p.terms.get(monomial, 0)) / c) if monomial in p.terms else ZERO


@lru_cache(maxsize=1 << 12)
def needed_within(a: Atom) -> tuple[Factor, ...]:
    """What must have a value, at any depth, for a sum or a function of a matrix to have one.

    No bound variable occurs in these, except in the subscripts of a function of a matrix.
    """
    return tuple(_needed_within(a, frozenset()))


def _needed_within(a: Atom, bound: frozenset[Atom]) -> Iterator[Factor]:
    binder = a if a.kind == kinds.SUM else a.args[0].single if a.kind in _OF_MATRIX else None
    if binder is None or not binder.partial or binder.poly.inner(kinds.DERIVATIVE):
        return
    body, *sizes = binder.args
    bound |= set(binder.bound)
    for variable, size in zip(binder.bound, sizes, strict=False):
        body *= f.within(ONE, variable.poly, size)
    for monomial in (m for m in body.terms if _counts(binder, m)):
        for x, power in monomial:
            if x.free.isdisjoint(bound):
                yield x, power
            elif x.kind in _OF_MATRIX and x.args[0].free.isdisjoint(bound):
                yield x, 1
            yield from _needed_within(x, bound)


def _counts(binder: Atom, monomial: Monomial) -> bool:
    """Do its indicators hold for some value of the binder's variables?"""
    tests = [a for a, _ in monomial if a.kind in kinds.INDICATORS]
    plain = all(a.kind == kinds.GE and a.args[0].height == 0 and len(a.free) == 1 for a in tests)
    return plain and b.occupied(binder.bound, monomial) == ONE
