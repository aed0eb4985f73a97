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

from .draws import NormalSource
from .normal import with_exponents_out

Group = tuple[int, ...]
Draws = Callable[[Atom], list[Atom]]
_MOST_ELEMENTS = 8


def mean(p: Poly, source: str, translator: Translator, normal: NormalSource | None) -> Poly:
    """`normal` is the source, if that is its law."""

    def draws(a: Atom) -> list[Atom]:
        return [x for x in a.atoms if x.kind == kinds.ELEMENT and x.name == translator.label(source)]

    def of_product(random: Monomial) -> Poly:
        value = _by_cumulants(random, draws, source, translator)
        if value is None and (factor := _independent_factor(random, draws)):
            return b.product(factor[0], mean(factor[1], source, translator, normal), *factor[2:])
        if value is None and normal:
            value = normal.as_integral(term(random))
        return _opaque(term(random), source, translator) if value is None else value

    parts = []
    for monomial, c in with_exponents_out(p).terms.items():
        if normal and (value := normal.mean(term(monomial, c))) is not None:
            parts.append(value)
            continue
        variables, body = b.flattened(monomial, lambda a: bool(draws(a)))
        for flat, d in body.terms.items():
            random = tuple(factor for factor in flat if draws(factor[0]))
            fixed = term((factor for factor in flat if factor not in random), c * d)
            parts.append(b.total(variables, fixed * of_product(random)))
    return add(parts)


def _independent_factor(random: Monomial, draws: Draws) -> tuple[Atom, Poly, Poly, Poly] | None:
    """It is the product of a factor over k from lo to hi, and different factors read different elements."""
    k, parts, spans = b.fresh(), [], set()
    for a, e in random:
        binder = a.args[0].single if a.kind == kinds.EXP else a
        if not binder or binder.kind != (kinds.SUM if a.kind == kinds.EXP else kinds.PROD) or len(binder.bound) > 1:
            return None
        (own,), args = b.opened(binder)
        body, *ends = (b.substitute(arg, {own: k.poly}) for arg in args)
        if ends:
            parts.append(f.power(body, e))
        elif found := b.limits(k, next(iter(body.terms))):
            ends = list(found[:2])
            parts.append(f.exp(term(found[2], e)))
        spans.add(tuple(ends))
    factor = multiply(parts)
    read = {x for a, _ in factor.factors for x in draws(a)}
    is_apart = any(set(column) == {k.poly} for column in zip(*(x.args for x in read), strict=True))
    if len(spans) != 1 or len(parts) != len(random) or not is_apart:
        return None
    lo, hi = spans.pop()
    return None if any(draws(a) for end in (lo, hi) for a, _ in end.factors) else (k, factor, lo, hi)


def _by_cumulants(random: Monomial, draws: Draws, source: str, translator: Translator) -> Poly | None:
    """None unless each factor reads one element."""
    groups: dict[Atom, list[Factor]] = {}
    for a, e in random:
        first, *others = draws(a)
        if others or not first.free <= a.free or len(groups) > _MOST_ELEMENTS:
            return None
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
