"""Bounds from two like things side by side: a term and its maximum or its total, two kinks, two logarithms."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from fractions import Fraction

from eqc.compiler.verify.prove.tactics import cleared
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import Atom, Poly, add, term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE

from .inner_products import size_by_factors
from .setting import Bound, Setting

_MOST_POSITIONS = 4


def by_positions(greatest: Atom, setting: Setting) -> Iterator[Bound]:
    """Lower bounds on a maximum: its terms at the positions that the goal speaks of."""
    variables, (body, guard) = b.opened(greatest)
    positions = itertools.product([x.poly for x in setting.goal.inner(kinds.SYMBOL)], repeat=len(variables))
    for at in itertools.islice(positions, _MOST_POSITIONS):
        point = dict(zip(variables, at, strict=True))
        if setting.context.holds(b.substitute(guard, point)):
            yield "a maximum is at least each of its terms", b.substitute(body, point)


def by_whole(part: Atom, setting: Setting) -> Iterator[Bound]:
    """Upper bounds on a sum that is not negative: its own sum along an index, where that is known to be a number."""
    if part.partial or not setting.context.knowledge.rules:
        return
    for index in sorted((x for x in part.atoms if x in part.free or x.kind == kinds.SYMBOL), key=lambda x: x.key):
        if index.is_integer and (ends := setting.context.range_of(index)):
            k = b.fresh()
            each, inside = b.substitute(part.poly, {index: k.poly}), f.within(ends[0], k.poly, ends[1])
            whole = setting.simplified(b.total([k], inside * each))
            if whole.number is not None and setting.under(setting.context.given(inside)).is_nonnegative(each):
                yield "a marginal is at most the total", whole


def past_kinks(p: Poly, setting: Setting) -> Poly:
    """A lower bound, since a maximum changes by no more than its argument."""
    for a in dict.fromkeys(a for a, _ in p.factors if a.kind == kinds.ABS):
        if (change := _across_kink(a.args[0])) is not None and setting.has_value(change):
            powers = p.by_powers(a) or {}
            if set(powers) - {0} == {1} and setting.is_nonnegative(-powers[1]) and setting.has_value(powers[1]):
                p += powers[1] * (size_by_factors(change) - a.poly)
    return p


def _across_kink(x: Poly) -> Poly | None:
    """What is no smaller in size than x = w max(a, u) − w max(a, v): that is w (u − v)."""
    kinks = [a for a, _ in x.factors if a.kind == kinds.MAXIMUM]
    if len(kinks) != 2:
        return None
    (first, second), weight = kinks, (x.by_powers(kinks[0]) or {}).get(1)
    if weight is None or x != weight * (first.poly - second.poly):
        return None
    pairs = itertools.product(itertools.permutations(first.args), itertools.permutations(second.args))
    return next((weight * (u - v) for (a, u), (other, v) in pairs if a == other), None)


def by_log_ratios(p: Poly, setting: Setting) -> Iterator[Bound]:
    """w log x − w log y ≥ w (1 − y / x), for several such pairs at once."""
    logs = dict.fromkeys(a for a, _ in p.factors if a.kind == kinds.LOG)
    if len(logs) < 4:
        return
    powers = {a: p.by_powers(a) or {} for a in logs}
    weights = {a: w[1] for a, w in powers.items() if set(w) - {0} == {1} and not w[1].inner(kinds.LOG)}
    positive = [a for a in weights if _is_positive(a.args[0], setting)]
    gaps = [
        weights[x] * (x.poly - y.poly - 1 + y.args[0] * f.power(x.args[0], -1))
        for x, y in itertools.permutations(positive, 2)
        if weights[x] == -weights[y] and setting.is_nonnegative(weights[x]) and setting.has_value(weights[x])
    ]
    if len(gaps) > 1:
        yield "bound each logarithm of a ratio by its tangent", p - add(gaps)


def _is_positive(x: Poly, setting: Setting) -> bool:
    return setting.has_value(x) and setting.is_positive(setting.simplified(cleared(x, setting.context, keep_sign=True)))


def by_squared_facts(p: Poly, setting: Setting) -> Iterator[Bound]:
    """If u ≥ v ≥ 0 is known, and v has a root in it, then u² ≥ v²."""
    for fact in setting.context.facts:
        if fact.variables or fact.guard.number != 1 or not fact.signs <= NONNEGATIVE:
            continue
        roots = (term(m, -c) for m, c in fact.of.terms.items() if any(e.denominator == 2 for _, e in m))
        if not (v := add(filter(setting.is_nonnegative, roots))) or not setting.has_value(fact.of):
            continue
        slack = cleared((fact.of + v) ** 2 - v * v, setting.context, keep_sign=True)
        for own, d in slack.terms.items():
            for ratio in (term((*m, *((a, -e) for a, e in own)), Fraction(c) / d) for m, c in p.terms.items()):
                is_plain = not any(a.kind in kinds.INDICATORS for a, _ in own) and not ratio.partial
                if is_plain and setting.is_nonnegative(ratio):
                    yield "square both sides of what is known", p - ratio * slack
