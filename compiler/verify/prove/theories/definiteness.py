"""Matrices and quadratic forms that are positive by the way that they are built."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Protocol

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Atom, Monomial, Poly, conditions, term, without

from .intervals import ANY, NONNEGATIVE, NULL, POSITIVE, Signs, plus, times


class Known(Protocol):
    """What is asked of a Context, which in turn asks this module for the signs of determinants and sums."""

    def signs(self, p: Poly) -> Signs: ...

    def structure_of(self, a: Atom) -> SetKind | None: ...

    def assuming(self, indicators: Iterable[Atom]) -> Known: ...

    def inside(self, binder: Atom) -> tuple[Known, b.Variables, tuple[Poly, ...]]: ...


def halves(ends: tuple[Atom, Atom], summed: Collection[Atom], monomial: Monomial) -> tuple[Poly, Monomial, Poly] | None:
    """What the summed variables connect to the first end, what to neither, and what to the second."""
    groups = b.components((*ends, *summed), monomial)
    (first, left), (second, right) = (next(group for group in groups if end in group[0]) for end in ends)
    if first == second:
        return None
    middle = tuple(factor for factor in monomial if factor not in left and factor not in right)
    return b.total(first[1:], term(left)), middle, b.total(second[1:], term(right))


def _definite_entries(monomial: Monomial, context: Known) -> Iterator[tuple[Atom, Atom, Atom]]:
    """Each factor that is an entry of a positive definite matrix, with the variables that are its row and column."""
    for a, e in monomial:
        if e == 1 and a.kind in (kinds.ELEMENT, kinds.INVERSE) and len(a.args) > 1:
            row, column = (subscript.single for subscript in a.args[-2:])
            if row and column and row is not column and row.is_variable and column.is_variable:
                if any(not subscript.free.isdisjoint((row, column)) for subscript in a.args[:-2]):
                    continue
                if a.kind == kinds.INVERSE:
                    definite = definiteness(a.args[0], context) == POSITIVE
                else:
                    definite = context.structure_of(a) == SetKind.SPD
                if definite:
                    yield a, row, column


def signs_of_form(summed: b.Variables, monomial: Monomial, context: Known) -> Signs:
    """Those of a sum, which is not negative if it is xᵀAx for a positive definite A."""
    for a, row, column in _definite_entries(monomial, context):
        others = [v for v in summed if v not in (row, column)]
        parts = halves((row, column), others, without(monomial, a)) if len(others) == len(summed) - 2 else None
        if parts and not parts[1] and parts[0] == b.substitute(parts[2], {column: row.poly}):
            return NONNEGATIVE
    return ANY


def definiteness(matrix: Poly, context: Known) -> Signs:
    """POSITIVE or NONNEGATIVE if it is symmetric, with eigenvalues of those signs."""
    assert matrix.single
    here, (i, j), (body, *_) = context.inside(matrix.single)
    signs, weights = NULL, dict[Monomial, Poly]()
    for monomial, c in body.terms.items():
        core = tuple(x for x in monomial if not x[0].free.isdisjoint((i, j)))
        weights[core] = weights.get(core, ZERO) + term((x for x in monomial if x not in core), c)
    for core, weight in weights.items():
        signs = plus(signs, times(here.signs(weight), _of_core(i, j, core, here)))
    return signs if signs <= NONNEGATIVE else ANY


def _of_core(i: Atom, j: Atom, core: Monomial, context: Known) -> Signs:
    delta = f.zero(i.poly - j.poly).single
    if delta in conditions(core):
        return context.signs(b.substitute(term(core), {j: i.poly}))
    if len(core) == 1 and any({row, column} == {i, j} for _, row, column in _definite_entries(core, context)):
        return POSITIVE
    summed, body = b.flattened(core)
    if len(body.terms) != 1 or next(iter(body.terms.values())) < 0:
        return ANY
    (flat,) = body.terms
    for cut in ([], *([v] for v in summed)):  # Σ_k g(i, k) w(k) g(j, k)
        parts = halves((i, j), [v for v in summed if v not in cut], flat)
        if parts and parts[0] == b.substitute(parts[2], {j: i.poly}):
            weights = term(x for x in parts[1] if x[0].kind not in INDICATORS)
            if context.assuming(conditions(parts[1])).signs(weights) <= NONNEGATIVE:
                return NONNEGATIVE
    for a, row, column in _definite_entries(flat, context):  # G A Gᵀ
        if row in summed and column in summed:
            for first, second in ((row, column), (column, row)):
                others = [v for v in summed if v not in (row, column)]
                sides = _sides((i, first), (j, second), others, without(flat, a))
                if sides and sides[0] == b.substitute(sides[1], {j: i.poly, second: first.poly}):
                    return NONNEGATIVE
    return ANY


def _sides(left: b.Variables, right: b.Variables, summed: list[Atom], monomial: Monomial) -> tuple[Poly, Poly] | None:
    """The product as a function of the left variables times one of the right ones."""
    groups = b.components((*left, *right, *summed), monomial)
    first = [group for group in groups if not set(group[0]).isdisjoint(left)]
    if any(not set(variables).isdisjoint(right) for variables, _ in first):
        return None
    own = [v for variables, _ in first for v in variables if v not in left]
    factors = [factor for _, part in first for factor in part]
    others = term(factor for factor in monomial if factor not in factors)
    return b.total(own, term(factors)), b.total((v for v in summed if v not in own), others)
