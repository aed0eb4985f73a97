"""The mean of a polynomial times the exponential of a linear form, in a normal variable whose mean is 0.

With covariance C, E[g(w) exp(bᵀw)] = exp(½ bᵀC b) E[g(w + C b)], and a product's mean is by Isserlis's theorem.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds, tensors
from eqc.compiler.verify.prove.terms.derivatives import by_component
from eqc.compiler.verify.prove.terms.functions import COS, SIN
from eqc.compiler.verify.prove.terms.integration import varying
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Monomial, Poly, add, is_natural, term

Position = tuple[Poly, ...]
_FUNCTIONS = (kinds.ABS, kinds.GT, SIN, COS)
_MOST_POSITIONS, _HIGHEST_DEGREE = 8, 64


@dataclass(frozen=True)
class Normal:
    """The covariance of two components is their `coupling`, divided by the `precision` of either."""

    w: Atom
    space: Poly
    coupling: Callable[[Position, Position], Poly] = f.coincide
    precision: Callable[[Position], Poly] = lambda _: ONE

    def covariance(self, first: Position, second: Position) -> Poly:
        return divided(self.coupling(first, second), self.precision(first))

    def shift(self, linear: Poly, at: Position) -> Poly:
        """A component of C b, where `linear` is bᵀw."""
        variables, other, inside = tensors.position_in(self.space)
        slope = by_component(linear, self.w, other)
        return divided(b.total(variables, slope and slope * inside * self.coupling(at, other)), self.precision(at))

    def gain(self, linear: Poly) -> Poly:
        """The mean of its exponential."""
        variables, at, inside = tensors.position_in(self.space)
        slope = by_component(linear, self.w, at)
        return f.exp(b.total(variables, slope and inside * slope * self.shift(linear, at)) * f.HALF)

    def expectation(self, p: Poly) -> Poly | None:
        parts, gain = [], cache(self.gain)
        for monomial, c in p.terms.items():
            summed, flat = b.flattened(monomial, lambda a: self.w in a.free)
            for factors, d in flat.terms.items():
                own, fixed = varying(factors, [self.w])
                linear, rest = exponent(own, self.w, 1)
                if (positions := self._positions(rest)) is None:
                    return None
                parts.append(b.total(summed, fixed * gain(linear) * self._moment(positions, linear)) * (c * d))
        return add(parts)

    def along_one_form(self, p: Poly) -> Poly | None:
        """The mean of a function of one linear form, which is a standard normal number times its deviation."""
        functions = [a for a in p.inner(*_FUNCTIONS) if self.w in a.free and a.free <= p.free]
        parts = {a: Poly({m: c for m, c in a.args[0].terms.items() if degree(m, self.w) == 1}) for a in functions}
        form, x = next(filter(None, parts.values()), ZERO), b.fresh(kinds.REAL)
        if not form or (variance := self.expectation(form * form)) is None:
            return None
        scaled, values = x.poly * f.power(variance, f.HALF), {}
        for a, part in parts.items():
            if part in (form, -form):
                values[a] = b.rebuilt(a, 1, (), [a.args[0] - part + (scaled if part == form else -scaled)])
        body = b.substitute(p, values) * f.exp(-x.poly * x.poly * f.HALF) * f.power(f.PI * 2, -f.HALF)
        return None if self.w in body.free else b.integral(x, body, None, None)

    def _positions(self, monomial: Monomial) -> tuple[Position, ...] | None:
        """Those of a product of components, with repeats."""
        degrees = [degree(((a, e),), self.w) for a, e in monomial]
        if None in degrees or len(monomial) > _MOST_POSITIONS or sum(filter(None, degrees)) > _HIGHEST_DEGREE:
            return None
        return tuple(a.args[1:] for a, e in monomial for _ in range(int(e)))

    def _moment(self, positions: tuple[Position, ...], linear: Poly) -> Poly:
        centre, covariance = cache(lambda at: self.shift(linear, at)), cache(self.covariance)

        @cache
        def of(factors: tuple[Position, ...]) -> Poly:
            if not factors:
                return ONE
            first, rest = factors[0], factors[1:]
            pairs = (covariance(first, other) * of(rest[:k] + rest[k + 1 :]) for k, other in enumerate(rest))
            return add([centre(first) and centre(first) * of(rest), *pairs])

        return of(positions)


def degree(monomial: Monomial, w: Atom) -> int | None:
    """None unless it is a polynomial in the components of w."""
    total = 0
    for a, e in varying(monomial, [w])[0]:
        if a.kind == kinds.SUM:
            own = degree(next(iter(a.args[0].terms)), w) if len(a.args[0].terms) == 1 else None
        else:
            own = 1 if a is w or (a.kind == kinds.COMPONENT and all(w not in i.free for i in a.args[1:])) else None
        if own is None or not is_natural(e):
            return None
        total += own * int(e)
    return total


def exponent(monomial: Monomial, w: Atom, order: int) -> tuple[Poly, Monomial]:
    """The part of its exponent that has this degree in w, and the factors that are left."""
    own = [(a, e) for a, e in monomial if a.kind == kinds.EXP and degree(next(iter(a.args[0].terms)), w) == order]
    return add(a.args[0] * e for a, e in own), tuple(factor for factor in monomial if factor not in own)


def is_elementary(monomial: Monomial, w: Atom) -> bool:
    """Is it a polynomial times the exponential of a quadratic?"""
    return degree(exponent(exponent(monomial, w, 2)[1], w, 1)[1], w) is not None


def with_exponents_out(p: Poly) -> Poly:
    """log(c exp x) = log c + x, so that the logarithm of a normal density is a polynomial."""

    def has_exponent(a: Atom) -> bool:
        return (
            a.kind == kinds.LOG and len(a.args[0].terms) == 1 and any(x.kind == kinds.EXP for x, _ in a.args[0].factors)
        )

    def split(a: Atom) -> Poly:
        if not has_exponent(a):
            return a.poly
        ((monomial, c),) = a.args[0].terms.items()
        rest = term((factor for factor in monomial if factor[0].kind != kinds.EXP), c)
        return f.log(rest, bool(a.name)) + add(x.args[0] * e for x, e in monomial if x.kind == kinds.EXP)

    return b.rewrite(p, has_exponent, split)


def divided(p: Poly, divisor: Poly) -> Poly:
    """A reciprocal that both have cancels before it could be multiplied out."""
    if divisor == ONE or not p:
        return p or ZERO
    c, common, rest = f.content(divisor)
    cancelled = add(term((*monomial, *((a, -e) for a, e in common)), d) for monomial, d in p.terms.items())
    return cancelled * f.power(rest * c, -1)
