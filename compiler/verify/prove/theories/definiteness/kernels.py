"""Factors that are entries of a matrix that is known to be semidefinite."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, conditions
from eqc.compiler.verify.prove.theories.intervals import ANY, NONNEGATIVE, POSITIVE, Signs

LEAST_EIGENVALUE = kinds.Kind("least eigenvalue")
"""A fact about its sign says that its argument is symmetric, and definite or semidefinite."""


class KnownFact(Protocol):
    @property
    def of(self) -> Poly: ...

    @property
    def signs(self) -> Signs: ...


class Known(Protocol):
    """What is asked of a Context, which in turn asks this package for the signs of determinants and sums."""

    @property
    def facts(self) -> Sequence[KnownFact]: ...

    @property
    def ground(self) -> Known: ...

    @property
    def memo(self) -> dict[object, Any]: ...

    def signs(self, p: Poly) -> Signs: ...

    def holds(self, guard: Poly) -> bool: ...

    def structure_of(self, a: Atom) -> SetKind | None: ...

    def order_of(self, a: Atom) -> Poly: ...

    def assuming(self, indicators: Iterable[Atom]) -> Known: ...

    def inside(self, binder: Atom) -> tuple[Known, b.Variables, tuple[Poly, ...]]: ...


Definiteness = Callable[[Poly, Known], Signs]


@dataclass(frozen=True)
class Kernel:
    """An entry of a matrix whose eigenvalues have these signs. Nothing else in it has the row's variable."""

    row: Poly
    signs: Signs


def assumed_matrices(context: Known) -> Iterator[tuple[Poly, Signs]]:
    for fact in context.facts:
        if (a := fact.of.single) and a.kind == LEAST_EIGENVALUE:
            yield symmetrised(a.args[0], context), fact.signs


def symmetrised(p: Poly, context: Known) -> Poly:
    """With the entries of each symmetric matrix written as their mirror images are."""

    def is_unmarked(a: Atom) -> bool:
        is_symmetric = a.kind == kinds.ELEMENT and context.structure_of(a) in (SetKind.SYM, SetKind.SPD)
        return is_symmetric and isinstance(a.name, f.Label) and not a.name.symmetric

    def marked(a: Atom) -> Poly:
        assert isinstance(a.name, f.Label)
        return f.element(replace(a.name, symmetric=True), *a.args)

    return b.rewrite(b.rewrite(p, is_unmarked, marked), _has_diagonal, _with_even_diagonal)


def _has_diagonal(a: Atom) -> bool:
    is_matrix = a.kind == kinds.ARRAY and len(a.bound) == 2
    return is_matrix and f.zero(a.bound[0].poly - a.bound[1].poly).single in a.args[0].atoms


def _with_even_diagonal(matrix: Atom) -> Poly:
    """δᵢⱼ dᵢ as δᵢⱼ (dᵢ + dⱼ) / 2."""
    (i, j), (body, *sizes) = b.opened(matrix)
    delta = f.zero(i.poly - j.poly)
    on = Poly({monomial: c for monomial, c in body.terms.items() if delta.single in conditions(monomial)})
    both = b.substitute(on, {i: j.poly}) + b.substitute(on, {j: i.poly})
    return b.array((i, j), body - on + delta * both * f.HALF, sizes)


def kernel(a: Atom, ends: tuple[Atom, Atom], context: Known, definiteness: Definiteness) -> Kernel | None:
    """`a` as an entry whose row and column are one function of the two variables."""
    left, right = ends
    if a.kind == kinds.EQ:
        row = Poly({m: c for m, c in a.args[0].terms.items() if any(left in x.free for x, _ in m)})
        column, signs = row - a.args[0], POSITIVE
    elif len(a.args) > 1 and all(arg.free.isdisjoint(ends) for arg in a.args[:-2]):
        row, column = a.args[-2:] if left in a.args[-2].free else a.args[:-3:-1]
        signs = signs_of_owner(a, context, definiteness)
    else:
        return None
    is_mirrored = right not in row.free and b.substitute(row, {left: right.poly}) == column
    return Kernel(row, signs) if is_mirrored and signs <= NONNEGATIVE else None


def signs_of_owner(a: Atom, context: Known, definiteness: Definiteness) -> Signs:
    """Those of the eigenvalues of the matrix that `a` is an entry of."""
    if a.kind == kinds.INVERSE:
        return POSITIVE if definiteness(a.args[0], context) <= NONNEGATIVE else ANY
    if a.kind == kinds.OPAQUE and a.name == MatrixOp.ROOT:
        return definiteness(a.args[0], context)
    if a.kind == kinds.OPAQUE and a.name == MatrixOp.PINV_T:
        return NONNEGATIVE if definiteness(a.args[0], context) <= NONNEGATIVE else ANY
    if a.kind == kinds.OPAQUE and a.name == MatrixOp.EXPM:
        return POSITIVE if is_symmetric(a.args[0], context) else ANY
    if a.kind != kinds.ELEMENT:
        return ANY
    if context.structure_of(a) == SetKind.SPD:
        return POSITIVE
    at = a.args[-2:]
    for matrix, signs in assumed_matrices(context):
        if b.entry(matrix, *at) == a.poly and all(context.holds(f.within(ONE, x, order_of(matrix))) for x in at):
            return signs
    return ANY


def order_of(matrix: Poly) -> Poly:
    return matrix.factors[0][0].args[1]


def is_symmetric(matrix: Poly, context: Known) -> bool:
    marked = symmetrised(matrix, context)
    return b.transposed(marked) == marked
