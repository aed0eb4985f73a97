"""Where an objective is least: at a stationary point if it is convex, and else where nothing is shown to be lower."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from sympy import Expr

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.inequalities import evident_signs, has_sign, with_plain_roots
from eqc.compiler.verify.prove.tactics import PLAINLY, Tactics, definedness, needed
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    NoProof,
    Poly,
    add,
    conditions,
    number,
    term,
)
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.definiteness import new_vector
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.ranges import summands
from eqc.compiler.verify.prove.theories.smoothness import is_smooth
from eqc.compiler.verify.prove.theories.stationary_points import Unknown, Value, linear_solution, roots, value_at

from .bound_tensors import BoundTensor
from .limits import Tendency, limit

_MOST_MAPS = 2


@dataclass(frozen=True)
class Objective:
    """`value` is a function of the tensor's elements. Nothing is known of those in `known` but their set."""

    tensor: BoundTensor
    source: Expr
    value: Poly
    known: Context

    @property
    def w(self) -> Unknown:
        return self.tensor.unknown

    @property
    def tactics(self) -> Tactics:
        return self.tensor.tactics

    @cached_property
    def context(self) -> Context:
        """It has a value somewhere, so its constants have."""
        return self.known.knowing(x for x in definedness(self.value) if not self.w.occurs_in(x.of))

    @cached_property
    def region(self) -> Context:
        """What holds throughout a convex set that has all the points at which it has a value."""
        at = self.w.position()
        facts = (x for x in definedness(self.value) if x.signs <= NONNEGATIVE and self.w.is_polynomial(x.of))
        return self.context.knowing(x for x in facts if not self.w.occurs_in(self.w.gradient(x.of, at)))

    @cached_property
    def forms(self) -> list[Poly]:
        """It, and increasing functions of it, without their constant terms."""
        found = [self._tidied(self.value, 0)]
        last = found
        for _ in range(_MOST_MAPS):
            last = [self._tidied(q, 1) for p in last for q in self._increasing_maps(p)]
            found = found + last
        return sorted(dict.fromkeys((*found[::-1], self._tidied(self.value, 1))), key=self._roughness)

    def _roughness(self, p: Poly) -> int:
        return sum(self.w.occurs_in(a.poly) for a in p.atoms if a.kind not in (kinds.SUM, kinds.ELEMENT))

    def _tidied(self, p: Poly, level: int) -> Poly:
        simplify = self.tactics.levels[0]
        p, context = with_plain_roots(simplify(p, self.context), self.context, simplify)
        p = b.rewrite(p, _has_sizes, lambda a: _log_of_size(a.args[0])) if level else p
        p = self.tactics.prepared(p, context, level)[0]
        return Poly({m: c for m, c in p.terms.items() if self.w.occurs_in(term(m))})

    def _increasing_maps(self, p: Poly) -> Iterator[Poly]:
        """Those that undo the outermost function of a single term."""
        parts = _by_varying_factors(p, self.w)
        if len(parts) != 1:
            return
        ((own, weight),) = parts.items()
        if len(signs := evident_signs(weight, self.context)) != 1 or 0 in signs:
            return
        (sign,), (a, e), product = signs, own[0], term(own)
        if len(own) == 1 and a.kind == kinds.LOG and e == 1 and self.context.signs(a.args[0]) <= NONNEGATIVE:
            yield a.args[0] * sign
        elif len(own) == 1 and e == f.HALF:
            yield product * product * sign
        elif any(x.kind in (kinds.EXP, kinds.PROD, kinds.POW) for x, _ in own):
            forms = (self.tactics.levels[level](product, self.context) for level in (0, 1))
            if any(evident_signs(form, self.context) == POSITIVE for form in forms):
                yield f.log(product) * sign

    def admits(self, v: Value) -> bool:
        """Is it in the tensor's set, and has the objective a value there?"""
        return self.tensor.contains(v, self.context) and self._has_value(v, self.context)

    def _has_value(self, v: Value, context: Context) -> bool:
        return self.tensor.converges(self.value, context) and self.tensor.defines([self.source], v, context)

    def is_least_at(self, v: Value) -> bool:
        if not self.admits(v):
            return False
        ways = [self._is_lowest_of_convex, self._rises_from]  # on a line, the second is the shorter
        if any(self.tactics.attempt(partial(way, v)) for way in (ways if self.w.ends else reversed(ways))):
            return True
        gaps = [p - self.w.put(p, v) for p in self.forms]
        terms = (s for s in summands(gaps[0], self.context) if self.w.ends and gaps[0].inner(kinds.ABS, kinds.MAXIMUM))
        is_separable = any(has_sign(self.tactics, NONNEGATIVE, s.body, s.context) for s in terms)
        if is_separable or any(has_sign(self.tactics, NONNEGATIVE, gap, self.context) for gap in gaps):
            self.tactics.note("the objective is nowhere less than at that point")
            return True
        return False

    def _is_lowest_of_convex(self, v: Value) -> bool:
        self.tactics.note("the objective is convex, and falls in no direction from that point")
        return any(
            self.tactics.attempt(lambda p=p: self._is_stationary(p, v) and self._is_convex(p))  # type: ignore[misc]
            for p in self.forms
        )

    def _rises_from(self, v: Value) -> bool:
        if not is_smooth(p := self.forms[0], self.w.owns, self.region):
            return False
        self.tactics.note("the objective rises along every ray from that point")
        slope = self.w.along(p, lambda at: self.tensor.itself(at) - v(at))
        return has_sign(self.tactics, NONNEGATIVE, slope, self.region, PLAINLY)

    def _direction(self) -> tuple[Unknown, Value]:
        label = replace(new_vector(), symmetric=self.tensor.kind in (SetKind.SYM, SetKind.SPD))
        return Unknown(label.tensor, self.w.ends), lambda at: f.element(label, *at)

    def _is_convex(self, p: Poly, wanted: Signs = NONNEGATIVE) -> bool:
        """Strictly, if `wanted` is POSITIVE."""
        (_, d), variables = self._direction(), [b.fresh() for _ in self.w.ends]
        at = [k.poly for k in variables]
        if not is_smooth(p, self.w.owns, self.region):
            return False
        context = self.region.knowing([Fact(b.total(variables, self.w.inside(at) * d(at) ** 2), POSITIVE)])
        return has_sign(self.tactics, wanted, self.w.along(self.w.along(p, d), d), context)

    def _is_stationary(self, p: Poly, v: Value) -> bool:
        """At an end of the set, it is enough that the slope toward every other point is not negative."""
        w, at = self.w, self.w.position()
        if not is_smooth(p, w.owns, self.region):
            return False
        if self.tactics.vanishes(w.put(self.gradient(p, at), v), self.context.given(w.inside(at))):
            return True
        if self.tensor.kind == SetKind.REAL and not self.tensor.ends:
            return False
        step, d = self._direction()
        slope = step.put(w.put(w.along(p, d), v), lambda own: self.tensor.itself(own) - v(own))
        return has_sign(self.tactics, NONNEGATIVE, slope, self.context)

    def gradient(self, p: Poly, at: list[Poly]) -> Poly:
        if self.tensor.kind in (SetKind.SYM, SetKind.SPD):
            return self.w.gradient(p, at) + self.w.gradient(p, [*at[:-2], at[-1], at[-2]])
        return self.w.gradient(p, at)

    def only_least_point(self) -> Value | None:
        """That of a strictly convex quadratic."""
        at = self.w.position()
        for p in (p for p in self.forms if self.w.is_polynomial(p)):
            v = linear_solution(self.w.gradient(p, at), self.w, at, self.context, self.tactics.levels[0])
            if v and self.tensor.kind == SetKind.REAL and self.admits(v) and self._is_convex(p):
                self.tactics.note("a convex quadratic is least where its gradient is 0")
                return v
        return None

    def has_one_least_point(self) -> bool:
        if self.only_least_point():
            return True
        return any(self._is_convex(p, POSITIVE) for p in self.forms) and bool(self.least_point(ZERO))

    def least_point(self, spoken: Poly) -> Value | None:
        return self.only_least_point() or next(filter(self.is_least_at, self._guesses(spoken)), None)

    def value_at_an_end(self) -> Poly | None:
        """The infimum over an interval, if it is the limit at one of its ends."""
        if self.w.ends or not self._has_value(self.tensor.itself, self.context):
            return None
        x, ends = b.fresh(kinds.REAL), {side: end for end, side, _ in self.tensor.ends}
        if len(ends) == 2 and self.context.signs(ends[-1] - ends[1]) != POSITIVE:
            return None
        for side in (1, -1):
            tendency = Tendency(x, ends.get(side), [side if side in ends else -side])
            with suppress(NoProof):
                value = limit(self.tactics, self.w.put(self.value, lambda _: x.poly), tendency, self.context)
                if isinstance(value, Poly) and has_sign(self.tactics, NONNEGATIVE, self.value - value, self.context):
                    return value
        return None

    def _guesses(self, spoken: Poly) -> Iterator[Value]:
        at, k = self.w.position(), b.fresh()
        (x, _), here = self.tensor.itself(at).factors[0], self.context.given(self.w.inside(at))
        for p in self.forms:
            gradient = self.tactics.levels[0](self.w.gradient(p, at), here)
            kinks = (a.args[0] for a in gradient.inner(kinds.GT))
            for root in dict.fromkeys(
                r for gap in (gradient, *kinks) for r in roots(gap, x) if not self.w.occurs_in(r)
            ):
                if self.tensor.kind == SetKind.SIMPLEX:  # Lagrange's multiplier often only scales it
                    root *= f.power(b.sum_over(k, *self.w.ends[-1], value_at(at, root)([*at[:-1], k.poly])), -1)
                yield value_at(at, root)
        yield from self.tensor.values_in(spoken + self.value)

    def is_equivalent(self, other: Objective) -> bool:
        """Are the two least at the same points, since one is an increasing function of the other?"""
        if not self.tensor.is_like(other.tensor):
            return False
        context = self.context.knowing(other.context.facts)
        theirs = [other.w.put(p, self.tensor.itself) for p in other.forms]
        if not any(self._is_multiple(p, q, context) for p in self.forms for q in theirs):
            return False
        self.tactics.note("one objective is an increasing function of the other")
        pairs = (self, other), (other, self)  # they have the same integrals, which converge for both or for neither
        return all(x.tensor.defines([x.source], y.tensor.itself, context.knowing(_needs(y.value))) for x, y in pairs)

    def _is_multiple(self, p: Poly, q: Poly, context: Context) -> bool:
        mine, theirs = (_by_varying_factors(x, self.w) for x in (p, q))
        alike = (own for own in mine if own in theirs and evident_signs(mine[own] * theirs[own], context) == POSITIVE)
        if (shared := next(alike, None)) is None:
            return False
        return self.tactics.vanishes(p * theirs[shared] - q * mine[shared], context)


def _by_varying_factors(p: Poly, w: Unknown) -> dict[Monomial, Poly]:
    """The constant that multiplies each product of factors that have the unknown in them."""
    weights: dict[Monomial, Poly] = {}
    for monomial, c in p.terms.items():
        own = tuple(factor for factor in monomial if w.occurs_in(factor[0].poly))
        weights[own] = weights.get(own, ZERO) + term((factor for factor in monomial if factor not in own), c)
    return weights


def _has_sizes(a: Atom) -> bool:
    """Is it the logarithm of an absolute value among other things? That must be split before it is taken by cases."""
    return a.kind == kinds.LOG and bool(a.args[0].inner(kinds.ABS))


def _log_of_size(p: Poly) -> Poly:
    if (a := p.single) and a.kind == kinds.PROD:
        (k,), (body, lo, hi) = b.opened(a)
        return b.sum_over(k, lo, hi, _log_of_size(body))
    if a and a.kind == kinds.ABS:
        return _log_of_size(a.args[0])
    if a or len(p.terms) != 1 or any(map(conditions, p.terms)):
        return f.log(p, True)
    ((monomial, c),) = p.terms.items()
    parts = (_log_of_size(x.args[0] if x.kind == kinds.BASE else x.poly) * e for x, e in monomial)
    return add(parts) + f.log(number(c), True)


def _needs(p: Poly) -> Iterator[Fact]:
    """What holds wherever it has a value, also of each term of its sums and products."""
    yield from definedness(p)
    for a in dict.fromkeys(a for a, _ in needed(p) if a.kind in (kinds.SUM, kinds.PROD)):
        variables, (body, *ends) = b.opened(a)
        tests = [] if ends else [x for x in body.factors if x[0].kind in kinds.INDICATORS]
        guard = f.within(ends[0], variables[0].poly, ends[1]) if ends else term(tests)
        each = body if ends else term(x for x in body.factors if x not in tests)
        weight = ONE if ((a, 1),) in p.terms else b.fresh(kinds.REAL).poly  # beside a 0, log 0 has a value
        yield from (
            Fact(x.of, x.signs, variables, guard) for x in definedness(each * weight) if set(variables) <= x.of.free
        )
