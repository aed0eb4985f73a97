"""A chain of goals, each of which implies the one before, to one whose sign is evident. Small ones are tried first."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from eqc.compiler.verify.prove.tactics import Tactics, cleared, needed
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Monomial, NoProof, Poly, size_of, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.definiteness import definiteness, new_vector, without_an_inverse
from eqc.compiler.verify.prove.theories.extremes import witnessed
from eqc.compiler.verify.prove.theories.factoring import factorised
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.ranges import summands
from eqc.compiler.verify.prove.theories.stationary_points import Unknown, linear_solution

from .evident import evident_signs, with_plain_roots
from .monotone import bounds
from .samples import is_hopeless
from .setting import Closer, Setting
from .spectra import by_vectors

_MOST_GOALS, _MOST_STEPS, _MOST_TERMS = 80, 7, 40
_PER_ATOM, _PER_SIBLING = 0.1, 1.0
"""By how many steps a goal is put off, for each atom in it, and for each goal that it has already led to."""
_FOR_A_TERM = 4
_CURVED = (kinds.LOG, kinds.EXP, kinds.POW, kinds.MAXIMUM)
_FOR_IDENTITIES = (kinds.LOG, kinds.POW, kinds.PROD, kinds.DET, kinds.INVERSE)


@dataclass(frozen=True)
class _Goal:
    p: Poly
    context: Context
    level: int
    """That of the identities by which it is simplified."""
    reasons: tuple[str, ...] = ()
    is_one_term: bool = False
    """It has just been taken from under a sum."""

    @property
    def cost(self) -> float:
        return len(self.reasons) + _PER_ATOM * len(self.p.atoms)

    def then(self, reason: str, p: Poly, context: Context | None = None) -> _Goal:
        return _Goal(p, context or self.context, self.level, (*self.reasons, reason))


def by_estimates(tactics: Tactics, wanted: Signs, p: Poly, context: Context, closes: Closer) -> bool:
    first, seen, numbers = _settled(tactics, _Goal(p, context, 0)), set[Poly](), itertools.count(1)
    starts = [first, replace(first, level=1)] if p.inner(*_FOR_IDENTITIES) else [first]
    waiting: list[tuple[float, int, Iterator[_Goal]]] = [(-math.inf, 0, iter(starts))]
    while waiting and len(seen) < _MOST_GOALS:
        cost, _, goals = heapq.heappop(waiting)
        with suppress(NoProof):
            if (goal := next((x for x in goals if not is_hopeless(x.p, x.context)), None)) is None:
                continue
            heapq.heappush(waiting, (cost + _PER_SIBLING, next(numbers), goals))
            if not (goal.reasons and evident_signs(goal.p, goal.context) <= wanted):
                goal = _settled(tactics, goal)
                if goal.p in seen or len(goal.p.terms) > _MOST_TERMS:
                    continue
                if not _is_closed(wanted, goal, closes):
                    seen.add(goal.p)
                    if len(goal.reasons) < _MOST_STEPS:
                        heapq.heappush(waiting, (goal.cost, next(numbers), _successors(tactics, wanted, goal)))
                    continue
            for reason in goal.reasons:
                tactics.note(reason)
            return True
    return False


def _is_closed(wanted: Signs, goal: _Goal, closes: Closer) -> bool:
    if evident_signs(goal.p, goal.context) <= wanted:
        return True
    if goal.is_one_term or (goal.reasons and goal.p.inner(*_CURVED, kinds.INVERSE)):
        return closes(wanted, goal.p, goal.context, _FOR_A_TERM if goal.is_one_term else 0)
    return False


def _settled(tactics: Tactics, goal: _Goal) -> _Goal:
    """Simplified, with a position for each maximum, and without positive factors and divisors."""
    simplify = tactics.levels[goal.level]
    p, context = with_plain_roots(tactics.levels[0](goal.p, goal.context), goal.context, tactics.levels[0])
    p, context, _ = tactics.prepared(p, context, goal.level)
    while len(cases := witnessed(p, {a for a, _ in needed(p)}, context, tactics.levels[0])) == 1:
        tactics.note("name a position k* at which a maximum or a minimum is reached")
        p, context, _ = tactics.prepared(*cases[0], goal.level)
    p = simplify(cleared(p, context, keep_sign=True), context)
    common = f.content(p)[1] if len(p.terms) > 1 else ()
    positive = [(a, -e) for a, e in common if a.kind != kinds.EXP and context.signs(a.poly) == POSITIVE]
    return replace(goal, p=p * term(positive), context=context)


def _successors(tactics: Tactics, wanted: Signs, goal: _Goal) -> Iterator[_Goal]:
    p, context = goal.p, goal.context
    setting = Setting(p, context, tactics.levels[0])
    c, factors = factorised(p) if wanted == NONNEGATIVE and p.height else (1, [])
    if (
        len(rest := [(q, e) for q, e in factors if not setting.is_nonnegative(q)]) == 1 < len(factors)
        and rest[0][1] == 1
    ):
        yield goal.then("leave out the factors that are not negative", rest[0][0] * c)
    yield from (goal.then("compare squares", q) for q in _squared(p, setting))
    yield from (goal.then(reason, q) for reason, q in bounds(p, -1, setting))
    yield from (goal.then(*step) for step in by_vectors(setting))
    yield from (replace(goal.then("log is increasing", q), level=1) for q in _logarithms(p, setting))
    if found := without_an_inverse(p, new_vector(), context):
        yield goal.then("−gᵀM⁻¹g is the least value of yᵀMy − 2yᵀg", found[0])
    yield from (goal.then("complete the square in a vector", q) for q in _least_values(p, setting))
    for s in summands(p, context):
        if wanted == NONNEGATIVE or context.signs(s.hi - s.lo) <= NONNEGATIVE:
            yield replace(goal.then("look at a single term of the sum", s.body, s.context), is_one_term=True)
    for _, body in integration.integrands(p) if wanted == NONNEGATIVE else ():
        yield replace(goal.then("look at the integrand", body), is_one_term=True)


def _squared(p: Poly, setting: Setting) -> Iterator[Poly]:
    """u − v has the sign of u² − v², or a better one, if u ≥ 0."""

    def is_root(monomial: Monomial) -> bool:
        return any(e.denominator == 2 or (a.kind == kinds.ABS and e % 2) for a, e in monomial)

    if any(map(is_root, p.terms)) and len(p.terms) <= _MOST_TERMS // 4:
        positive = {m: c for m, c in p.terms.items() if setting.is_nonnegative(term(m, c))}
        for u in dict.fromkeys((Poly({m: c for m, c in positive.items() if is_root(m)}), Poly(positive))):
            if u and u != p:
                yield u * u - (p - u) * (p - u)


def _logarithms(p: Poly, setting: Setting) -> Iterator[Poly]:
    if len(p.terms) == 2 and any(a.kind in (kinds.DET, kinds.PROD) for a, _ in p.factors):
        less, more = (term(m, size_of(c)) for m, c in sorted(p.terms.items(), key=lambda part: part[1]))
        if p == more - less and setting.is_positive(more) and setting.is_positive(less):
            yield f.log(more) - f.log(less)


def _least_values(p: Poly, setting: Setting) -> Iterator[Poly]:
    """Over a vector in which it is a convex quadratic. Without an inverse, sums of squares do as well."""
    vectors: dict[Unknown, None] = {}
    for a in (a for a, _ in p.factors if a.kind == kinds.SUM and p.inner(kinds.INVERSE)):
        variables, (body,) = b.opened(a)
        for x in (x for x, _ in body.factors if x.kind == kinds.ELEMENT and len(x.args) == 1):
            if (k := x.args[0].single) in variables and (found := b.limits(k, next(iter(body.terms)))):
                vectors[Unknown(f.tensor_of(x), (found[:2],))] = None
    for w in (w for w in vectors if w.is_polynomial(p) and w.ends[0][0] == ONE):
        (i, j), size = (b.fresh(), b.fresh()), w.ends[0][1]
        gradient = w.gradient(p, [i.poly])
        if setting.simplified(gradient - gradient * w.inside([i.poly])):
            continue  # it reads elements beyond these ends
        hessian = setting.simplified(b.array((i, j), w.gradient(gradient, [j.poly]), (size, size)))
        if not w.occurs_in(hessian) and definiteness(hessian, setting.context) <= NONNEGATIVE:
            at = w.position()
            least = linear_solution(w.gradient(p, at), w, at, setting.context, setting.simplify)
            if least and setting.has_value(value := w.put(p, least)):
                yield value
