"""Closed forms of integrals and series: a short table first, and SymPy for the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import sympy as sp
from sympy import Expr

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import by_component
from eqc.compiler.verify.prove.terms.functions import COS, ERF, LGAMMA, SIN
from eqc.compiler.verify.prove.terms.integration import varying
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    NoProof,
    Poly,
    add,
    conditions,
    is_natural,
    number,
    term,
    without,
)

from .context import Context
from .intervals import NONNEGATIVE, NONZERO, POSITIVE
from .sympy_bridge import Bridge

Limit = Poly | None


def _limits(a: Atom, lo: Poly, hi: Poly) -> tuple[Limit, Limit]:
    assert isinstance(a.name, tuple)
    return None if a.name[0] else lo, None if a.name[1] else hi


def by_table(a: Atom, context: Context) -> Poly | None:
    """Term by term, which is right because each of them converges."""
    (x,), (body, lo, hi) = b.opened(a)
    parts = []
    for monomial, c in body.terms.items():
        summed, flat = b.flattened(monomial, lambda inner: x in inner.free)
        for factors, d in flat.terms.items():
            varying = tuple(factor for factor in factors if x in factor[0].free)
            if (value := _of_term(x, varying, *_limits(a, lo, hi), context)) is None:
                return None
            parts.append(b.total(summed, term((y for y in factors if y not in varying), c * d) * value))
    return add(parts)


def _of_term(x: Atom, monomial: Monomial, lo: Limit, hi: Limit, context: Context) -> Poly | None:
    """xⁿ exp(b x - a x²), perhaps on one side of a point."""
    if wave := next((y for y, e in monomial if y.kind in (SIN, COS) and e == 1), None):
        return _of_wave(x, wave, without(monomial, wave), context) if lo is None and hi is None else None
    degree, exponent = 0, ZERO
    for factor, power in monomial:
        if factor is x and is_natural(power):
            degree = int(power)
        elif factor.kind == kinds.EXP:
            exponent += factor.args[0] * power
        elif factor.kind in (kinds.GT, kinds.EQ) and (crossing := _crossing(factor.args[0], x, context)):
            point, side = crossing
            if factor.kind == kinds.EQ:
                return ZERO
            if lo is not None and hi is not None and not context.signs(hi - lo) <= NONNEGATIVE:
                return None
            near, far = (lo, hi)[::side]
            if far is not None and context.signs((point - far) * side) <= NONNEGATIVE:
                return ZERO
            if near is None or not context.signs((near - point) * side) <= NONNEGATIVE:
                ends = ((near, 1), (far, -1))
                if not all(end is None or context.signs((point - end) * (side * s)) <= NONNEGATIVE for end, s in ends):
                    return None
                lo, hi = (point, far)[::side]
        else:
            return None
    powers = exponent.by_powers(x)
    if powers is None or not set(powers) <= {1, 2}:
        return None
    if 2 in powers:
        return _gaussian(degree, -powers[2], powers.get(1, ZERO), lo, hi, context)
    if 1 in powers:
        return _exponential(degree, powers[1], lo, hi, context)
    return None if lo is None or hi is None else (hi ** (degree + 1) - lo ** (degree + 1)) * Fraction(1, degree + 1)


def _of_wave(x: Atom, wave: Atom, bell: Monomial, context: Context) -> Poly | None:
    """Under a normal weight, a wave has its value at the centre, damped by exp(−k²σ²/2)."""
    phase, exponent = wave.args[0].by_powers(x) or {}, add(y.args[0] * e for y, e in bell if y.kind == kinds.EXP)
    powers = exponent.by_powers(x) or {}
    if set(phase) - {0} != {1} or set(powers) - {1} != {2} or any(y.kind != kinds.EXP for y, _ in bell):
        return None
    if (full := _gaussian(0, -powers[2], powers.get(1, ZERO), None, None, context)) is None:
        return None
    spread = f.power(-powers[2], -1) * f.HALF
    at_centre = b.substitute(wave.poly, {x: powers.get(1, ZERO) * spread})
    return full * at_centre * f.exp(phase[1] * phase[1] * spread * -f.HALF)


def _crossing(line: Poly, x: Atom, context: Context) -> tuple[Poly, int] | None:
    """Where a linear function is 0, and the sign of its slope."""
    powers = line.by_powers(x) or {}
    if set(powers) - {0} != {1} or len(signs := context.signs(powers[1])) > 1 or 0 in signs:
        return None
    return -powers.get(0, ZERO) * f.power(powers[1], -1), next(iter(signs))


def _exponential(degree: int, rate: Poly, lo: Limit, hi: Limit, context: Context) -> Poly | None:
    signs = context.signs(rate)
    if not signs <= NONZERO or (lo is None and -1 in signs) or (hi is None and 1 in signs):
        return None

    def antiderivative(at: Limit) -> Poly:
        if at is None:
            return ZERO
        parts = (
            at ** (degree - k) * f.power(rate, -k - 1) * ((-1) ** k * math.perm(degree, k)) for k in range(degree + 1)
        )
        return add(parts) * f.exp(rate * at)

    return antiderivative(hi) - antiderivative(lo)


def _gaussian(degree: int, a: Poly, slope: Poly, lo: Limit, hi: Limit, context: Context) -> Poly | None:
    if context.signs(a) != POSITIVE:
        return None
    spread = f.power(a, -1) * f.HALF
    centre = slope * spread

    def error(at: Limit, infinite: int) -> Poly:
        return number(infinite) if at is None else ERF((at - centre) * f.power(a, f.HALF))

    def edge(at: Limit, n: int) -> Poly:
        return ZERO if at is None else at**n * f.exp(slope * at - a * at * at)

    full = f.power(f.PI, f.HALF) * f.power(a, -f.HALF) * f.exp(slope * centre * f.HALF)
    moments = [full * (error(hi, 1) - error(lo, -1)) * f.HALF]
    for n in range(degree):  # by parts
        moments.append(centre * moments[n] + spread * (moments[n - 1] * n + edge(lo, n) - edge(hi, n)))
    return moments[-1]


def without_constants(a: Atom) -> Poly | None:
    (x,), (body, lo, hi) = b.opened(a)
    if len(body.terms) != 1 or conditions(monomial := next(iter(body.terms))):
        return None
    own, fixed = varying(monomial, [x])
    return fixed * b.integral(x, term(own), *_limits(a, lo, hi)) * body.terms[monomial]


def exponential_series(a: Atom) -> Poly | None:
    """Σ kⁿ xᵏ / k! is exp x times a polynomial, each of which is x (T + T′) of the one before."""
    (k,), (body,) = b.opened(a)
    factorial, x, parts = LGAMMA(k.poly + 1), b.fresh(kinds.REAL), []
    for monomial, c in body.terms.items():
        own, fixed = varying(monomial, [k])
        degree, exponent = dict(own).get(k, 0), add(y.args[0] * e for y, e in own if y.kind == kinds.EXP) + factorial
        powers = exponent.by_powers(k)
        if powers is None or set(powers) - {1} or not is_natural(degree):
            return None
        if any(y is not k and y.kind != kinds.EXP for y, _ in own):
            return None
        value = f.exp(x.poly)
        for _ in range(int(degree)):
            value = x.poly * by_component(value, x)
        parts.append(fixed * b.substitute(value, {x: f.exp(powers.get(1, ZERO))}) * c)
    return add(parts)


def over_a_period(a: Atom) -> Poly | None:
    """An integral over a whole period is the same from any start. This one leaves some wave without a phase."""
    (x,), (body, lo, hi) = b.opened(a)
    waves = [y for y in body.inner(SIN, COS) if x in y.free]
    slopes = [(y.args[0].by_powers(x) or {}) for y in waves]
    if a.name != (False, False) or hi - lo != f.PI * 2 or not waves:
        return None
    is_periodic = all(set(slope) - {0} == {1} and slope[1].is_integer for slope in slopes)
    if not is_periodic or x in b.substitute(body, {y: b.fresh(kinds.REAL).poly for y in waves}).free:
        return None
    phases = [slope.get(0, ZERO) * slope[1] for slope in slopes if slope[1] in (ONE, -ONE)]
    phase = phases[0] if phases and all(phases) and phases[0].free <= a.free else ZERO
    return b.integral(x, b.substitute(body, {x: x.poly - phase}), -f.PI, f.PI)


def by_sympy(a: Atom, context: Context) -> Poly | None:
    here, (x,), (body, *ends) = context.inside(a)
    bridge = Bridge(here, x)

    def compute() -> Expr:
        if a.kind == kinds.SERIES:
            k, summand = bridge.symbol(x.poly), bridge.there(body)
            return sp.summation(sp.powsimp(sp.combsimp(summand)), (k, 0, sp.oo))
        lo, hi = (
            sign * sp.oo if end is None else bridge.there(end)
            for end, sign in zip(_limits(a, *ends), (-1, 1), strict=True)
        )
        return sp.integrate(bridge.there(body), (bridge.symbol(x.poly), lo, hi))

    value = _attempt(lambda: bridge.back(compute()))
    return None if value is None or x in value.free else value


def constant(a: Atom, context: Context) -> Poly | None:
    """The value of a function at a special point, such as sin(π/2)."""
    if any(f.tensor_of(x) or not (x.args or x.kind == kinds.PI) for x in a.atoms):
        return None
    bridge = Bridge(context)
    return _attempt(lambda: bridge.back(bridge.there(a.poly)))


def _attempt(compute: Callable[[], Poly]) -> Poly | None:
    try:
        return compute()
    except (NoProof, NotImplementedError, sp.PolynomialError, ValueError, TypeError):  # SymPy's ways to give up
        return None
