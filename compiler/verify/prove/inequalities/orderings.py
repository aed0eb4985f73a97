"""Loewner's order: whether a matrix is definite or semidefinite, and what follows from assuming that it is."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from eqc.compiler.verify.prove.tactics import Tactics
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix, Span
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Poly, atom, number
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.definiteness import (
    LEAST_EIGENVALUE,
    definiteness,
    is_symmetric,
    new_vector,
    quadratic_form,
)
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.matrices import Simplify

from .signs import has_sign

_LARGEST_BY_MINORS = 3


def is_definite(tactics: Tactics, wanted: Signs, matrix: Poly, context: Context, depth: int) -> bool:
    """`wanted` is POSITIVE or NONNEGATIVE."""
    for form in dict.fromkeys((matrix, *(tactics.levels[level](matrix, context) for level in (0, 1)))):
        if definiteness(form, context) <= wanted:
            tactics.note("its quadratic form is a sum of squares")
            return True
    if depth <= 0 or not _is_symmetric(tactics, matrix, context):
        return False
    whole, z = Matrix.of(matrix), new_vector()
    if whole.rows.number is not None and whole.rows.number <= _LARGEST_BY_MINORS:
        minors = (tactics.levels[2](minor, context) for minor in _principal_minors(whole, wanted))
        if tactics.attempt(lambda: all(has_sign(tactics, wanted, minor, context, depth) for minor in minors)):
            tactics.note("look at the principal minors")
            return True
    enough = NONNEGATIVE if context.signs(whole.determinant()) <= NONZERO else wanted
    length = quadratic_form(Matrix.identity(whole.rows).array, z)
    here = context.knowing([Fact(length, POSITIVE)]) if enough == POSITIVE else context
    tactics.note("look at the quadratic form in any vector ζ")
    return has_sign(tactics, enough, quadratic_form(matrix, z), here, depth)


def _is_symmetric(tactics: Tactics, matrix: Poly, context: Context) -> bool:
    whole = Matrix.of(matrix)
    i, j = (atom(kinds.SYMBOL, name=(letter, b.fresh().name)).poly for letter in "ij")
    here = context.given(f.within(ONE, i, whole.rows) * f.within(ONE, j, whole.rows))
    return is_symmetric(matrix, context) or tactics.vanishes(whole.at(i, j) - whole.at(j, i), here)


def _principal_minors(matrix: Matrix, wanted: Signs) -> Iterator[Poly]:
    """For a definite matrix, the leading ones are enough."""
    positions = [number(k + 1) for k in range(int(matrix.rows.constant))]
    for count in range(1, len(positions) + 1):
        for chosen in [tuple(positions[:count])] if wanted == POSITIVE else combinations(positions, count):
            yield _determinant(matrix, chosen, chosen)


def _determinant(matrix: Matrix, rows: tuple[Poly, ...], columns: tuple[Poly, ...]) -> Poly:
    parts = (
        matrix.at(rows[0], column) * _determinant(matrix, rows[1:], columns[:k] + columns[k + 1 :]) * (-1) ** k
        for k, column in enumerate(columns)
    )
    return sum(parts, ZERO) if rows else ONE


def facts_of_ordering(matrix: Poly, signs: Signs, context: Context, simplify: Simplify) -> Iterator[Fact]:
    """A matrix of blocks passes its signs on to those on its diagonal, and to their Schur complements."""
    whole = Matrix.of(simplify(matrix, context))
    yield Fact(atom(LEAST_EIGENVALUE, whole.array).poly, signs)
    i = b.fresh()
    tests = whole.at(i.poly, i.poly).inner(kinds.GE)
    for cut in dict.fromkeys(a.args[0] + i.poly for a in tests if a.args[0].terms.get(((i, 1),)) == -1):
        if cut.free or not context.signs(cut) == context.signs(whole.rows - cut) == POSITIVE:
            continue
        spans = Span(ZERO, cut), Span(cut, whole.rows - cut)
        for own, other in (spans, spans[::-1]):
            pairs = (own, own), (own, other), (other, other), (other, own)
            corner, upper, pivot, lower = (Matrix.of(simplify(whole.block(*x).array, context)) for x in pairs)
            yield Fact(atom(LEAST_EIGENVALUE, corner.array).poly, signs)
            if signs == POSITIVE or definiteness(pivot.array, context) == POSITIVE:
                complement = simplify((corner - upper @ pivot.inverse() @ lower).array, context)
                yield Fact(atom(LEAST_EIGENVALUE, complement).poly, signs)
