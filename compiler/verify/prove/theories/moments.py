"""The mean of a polynomial over one source of randomness, whose elements are independent.

A mean of a product is a sum, over the ways to group its factors, of products of cumulants. A cumulant is 0 unless
the whole group reads one element, so only moments of single elements are needed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache

from eqc.compiler.ir.expr import INFINITY
from eqc.compiler.ir.theory import LawKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.from_ir import Translator
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Factor,
    Monomial,
    NoProof,
    Poly,
    add,
    atom,
    is_natural,
    multiply,
    number,
    term,
)

Group = tuple[int, ...]
_MOST_ELEMENTS = 8


def mean(p: Poly, source: str, translator: Translator) -> Poly:
    def draws(a: Atom) -> list[Atom]:
        return [x for x in a.atoms if x.kind == kinds.ELEMENT and x.name == translator.label(source)]

    parts = []
    for monomial, c in p.terms.items():
        variables, body = b.flattened(monomial, lambda a: bool(draws(a)))
        for flat, d in body.terms.items():
            random = tuple(factor for factor in flat if draws(factor[0]))
            fixed = term((factor for factor in flat if factor not in random), c * d)
            parts.append(b.total(variables, fixed * _of_product(random, draws, source, translator)))
    return add(parts)


def _of_product(random: Monomial, draws: Callable[[Atom], list[Atom]], source: str, translator: Translator) -> Poly:
    groups: dict[Atom, list[Factor]] = {}
    for a, e in random:
        first, *others = draws(a)
        if others or not first.free <= a.free or len(groups) > _MOST_ELEMENTS:
            return _opaque(term(random), source, translator)
        groups.setdefault(first, []).append((a, e))
    x = b.fresh(kinds.INDEX if translator.theory.laws[source].kind == LawKind.DISCRETE else kinds.REAL)
    elements = list(groups)
    parts = [b.substitute(term(factors), {draw: x.poly}) for draw, factors in groups.items()]

    @cache
    def moment(group: Group, first: int) -> Poly:
        return _moment(x, multiply(parts[k] for k in group), elements[first], translator)

    @cache
    def cumulant(group: Group) -> Poly:
        lower = (cumulant(some) * moment(rest, group[0]) for some, rest in _splits(group) if rest)
        return moment(group, group[0]) - add(lower)

    @cache
    def joint(group: Group) -> Poly:
        def together(some: Group) -> Poly:
            return multiply(f.coincide(elements[some[0]].args, elements[k].args) for k in some[1:])

        options = (together(some) and together(some) * cumulant(some) * joint(rest) for some, rest in _splits(group))
        return add(options) if group else ONE

    return joint(tuple(range(len(elements))))


def _splits(group: Group) -> Iterator[tuple[Group, Group]]:
    """Each part that has the first member, and the rest."""
    for count in range(len(group)):
        for others in itertools.combinations(group[1:], count):
            yield (group[0], *others), tuple(k for k in group[1:] if k not in others)


def _moment(x: Atom, body: Poly, draw: Atom, translator: Translator) -> Poly:
    law = translator.theory.laws[f.tensor_of(draw)]
    if law.outcome is not None:
        scope = {**translator.own_scope(f.tensor_of(draw), draw.args), law.outcome.index: x.poly}
        lo, weighted = translator.scalar(law.outcome.lo, scope), body * translator.scalar(law.mass, scope)
        if law.outcome.hi == INFINITY:
            return b.series(x, lo, weighted)
        return b.sum_over(x, lo, translator.scalar(law.outcome.hi, scope), weighted)
    parts = []
    for monomial, c in body.terms.items():
        varying = term(factor for factor in monomial if x in factor[0].free)
        degree = dict(monomial).get(x, 0)
        if is_natural(degree) and varying == x.poly ** int(degree):
            value = number(Fraction(1, int(degree) + 1) if law.kind == LawKind.UNIFORM else normal_moment(int(degree)))
        elif law.kind == LawKind.UNIFORM:
            value = b.integral(x, varying, ZERO, ONE)
        else:
            value = b.integral(x, varying * f.exp(-x.poly * x.poly * f.HALF), None, None) * f.power(f.PI * 2, -f.HALF)
        parts.append(term((factor for factor in monomial if x not in factor[0].free), c) * value)
    return add(parts)


def normal_moment(degree: int) -> int:
    return 0 if degree % 2 else math.prod(range(1, degree, 2))


def _opaque(p: Poly, source: str, translator: Translator) -> Poly:
    """The draws inside are a copy, so that nothing known of those outside applies to them."""
    if translator.theory.laws[source].kind == LawKind.DISCRETE:
        raise NoProof  # the atom would hide what the law depends on
    copy = 1 + max(a.name.copy for a in p.atoms if isinstance(a.name, f.Label))
    inner = b.rewrite(
        p, lambda a: a.kind == kinds.ELEMENT and a.name == translator.label(source), lambda a: f.copy_of(a, copy)
    )
    return atom(kinds.AVERAGE, inner, name=(source, copy)).poly
