"""Numbers that depend on a variable x which tends to ∞, as asymptotic expansions with a certain order of error.

An expansion is a few terms, the largest first, and O of something smaller than them all. A term is a coefficient times
a `Growth`, such as x⁻², x log x or e^(−3x).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import accumulate
from typing import NoReturn

from flint import arb, fmpq

from .budget import OutOfBudget, Undefined, budget
from .functions import ARCTAN, COS, ERF, EXP, EXPM1, FLOOR, LGAMMA, LOG, SG, SIN, SQRT, TANH
from .growth import UNIT, Growth, X
from .numbers import (
    EXACT,
    HALF,
    RECIPROCAL,
    Comparator,
    Function,
    Infinite,
    Lifted,
    Number,
    divide,
    either_way,
    is_zero,
    level,
    power,
    sign,
)

Term = tuple[Growth, Number]
_BY_GROWTH = cmp_to_key(Growth.compare)


class NoExpansion(OutOfBudget):
    def __init__(self) -> None:
        super().__init__("a limit could not be computed")


class TooShort(NoExpansion):
    """The terms that were kept have cancelled. More of them might decide."""

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        self.scale = scale


@dataclass(eq=False)
class Scale:
    """What the expansions in one variable share."""

    level: int
    length: int
    """How many terms are kept."""
    is_integer: bool = False
    phase: int = 0
    """Where something oscillates, x runs only through the values at which its angle is this, or has this parity."""
    oscillates: bool = False
    angle: Number = 0
    """What was first seen to grow inside a sine or a cosine."""

    def variable(self) -> Expansion:
        return _Variable(self, [(X, 1)], None)

    def number(self, terms: Iterable[Term], *orders: Growth | None) -> Number:
        """The sum of terms in any order, and of O of each of `orders`."""
        order = max((known for known in orders if known is not None), key=_BY_GROWTH, default=None)
        visible = [term for term in terms if order is None or term[0].compare(order) > 0]
        budget.spend(10 + 8 * len(visible))
        merged = list[Term]()
        for growth, weight in sorted(visible, key=lambda term: _BY_GROWTH(term[0]), reverse=True):
            if merged and not merged[-1][0].compare(growth):
                weight += merged.pop()[1]
            if not is_zero(weight):
                merged.append((growth, weight))
        if len(merged) > self.length:
            return Expansion(self, merged[: self.length], merged[self.length][0])
        if order is None and not any(growth.parts for growth, _ in merged):
            return merged[0][1] if merged else 0
        return Expansion(self, merged, order)


class Expansion(Lifted):
    __slots__ = ("level", "order", "scale", "terms")

    def __init__(self, scale: Scale, terms: Sequence[Term], order: Growth | None) -> None:
        self.scale, self.level, self.terms, self.order = scale, scale.level, terms, order

    @property
    def bound(self) -> Growth:
        """It is O of this."""
        return self.terms[0][0] if self.terms else self.order or UNIT

    def _own(self, x: Number) -> Expansion:
        return x if level(x) == self.level else Expansion(self.scale, [(UNIT, x)], None)

    def __add__(self, other: Number) -> Number:
        if level(other) > self.level:
            return other + self
        if isinstance(other, Infinite) or is_zero(other):
            return self if is_zero(other) else other
        other = self._own(other)
        return self.scale.number([*self.terms, *other.terms], self.order, other.order)

    def __mul__(self, other: Number) -> Number:
        if level(other) > self.level:
            return other * self
        if isinstance(other, Infinite) or is_zero(other):
            return 0 if is_zero(other) else other * self.direction()
        if level(other) < self.level:
            budget.spend(3 + len(self.terms))
            return Expansion(self.scale, [(growth, weight * other) for growth, weight in self.terms], self.order)
        budget.spend(4 * len(self.terms) * len(other.terms))
        terms = [(g * h, a * b) for g, a in self.terms for h, b in other.terms]
        return self.scale.number(
            terms, self.order and self.order * other.bound, other.order and other.order * self.bound
        )

    def plain(self, *_: object) -> NoReturn:
        raise NoExpansion

    # An integer x may be a subscript, and be found in a range. It may not end a range, nor be counted back from.
    __index__ = __hash__ = __gt__ = __lt__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = plain

    def __le__(self, other: Number) -> bool:
        return other == math.inf or bool(Comparator.LE(self, other))

    def __ge__(self, other: Number) -> bool:
        return other == -math.inf or bool(Comparator.LE(other, self))

    def either_way(self) -> Number:
        return Expansion(self.scale, [(growth, either_way(weight)) for growth, weight in self.terms], self.order)

    def leading(self) -> tuple[Growth, Number, Number]:
        """It is growth × weight × (1 + rest), where the rest tends to 0. The weight is 0 only if all of it is."""
        for position, (growth, weight) in enumerate(self.terms):
            if sign(weight):
                inverse = growth**-1
                rest = [(other * inverse, divide(share, weight)) for other, share in self.terms[position + 1 :]]
                return growth, weight, self.scale.number(rest, self.order and self.order * inverse)
        if self.order:
            raise TooShort(self.scale)
        return UNIT, 0, 0

    def split(self) -> tuple[list[Term], Number, Number]:
        """The terms that grow, the constant, and what tends to 0."""
        if self.order and self.order.compare(UNIT) >= 0:
            raise TooShort(self.scale)
        ways = [(growth.compare(UNIT), growth, weight) for growth, weight in self.terms]
        small = self.scale.number([(growth, weight) for way, growth, weight in ways if way < 0], self.order)
        return self.growing(), sum(weight for way, _, weight in ways if not way), small

    def growing(self) -> list[Term]:
        return [(growth, weight) for growth, weight in self.terms if growth.compare(UNIT) > 0 and sign(weight)]

    def is_bounded(self) -> bool:
        """As far as its terms show."""
        return not self.growing() and (not self.order or self.order.compare(UNIT) <= 0)

    def limit(self) -> Number:
        return Infinite(sign(large[0][1])) if (large := self.growing()) else self.split()[1]

    def direction(self) -> int:
        return next((way for _, weight in self.terms if (way := sign(weight))), 0) or sign(self.leading()[1])

    def compared(self, comparator: Comparator, a: Number, b: Number) -> Number:
        return comparator(sign(a - b), 0)

    def apply(self, function: Function) -> Number:
        return _RULES[function](self) if function in _RULES else _by_taylor(function, self)

    def raised(self, base: Number, exponent: Number) -> Number:
        if type(exponent) is int:
            half = power(base, exponent // 2)
            return half * half * (base if exponent % 2 else 1)
        if level(exponent) < self.level:
            return _power(self, exponent)
        if not (way := sign(base)):
            return power(0, sign(exponent))
        return EXP(exponent * LOG(base * way)) * (1 if way > 0 else _alternating(exponent))


class _Variable(Expansion):
    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)


def vanishing(numbers: Iterable[Number]) -> Expansion | None:
    """O(1), if these are expansions that all tend to 0. Horner's rule for a power series in them starts from that."""
    others = [x for x in numbers if not is_zero(x)]
    if others and all(isinstance(x, Expansion) and x.level == level(others[0]) for x in others):
        return Expansion(others[0].scale, [], UNIT) if all(x.bound.compare(UNIT) < 0 for x in others) else None
    return None


def _composed(coefficients: Sequence[Number], small: Number) -> Number:
    """A power series, which goes on after these coefficients, at a number that tends to 0."""
    if is_zero(small):
        return coefficients[0]
    total = Expansion(small.scale, [], UNIT)
    for coefficient in reversed(coefficients):
        total = total * small + coefficient
    return total


def _power(x: Expansion, exponent: Number) -> Number:
    growth, weight, rest = x.leading()
    if is_zero(factor := power(weight, exponent)):
        return 0
    ratios = ((exponent - k) * fmpq(1, k + 1) for k in range(x.scale.length - 1))
    binomials = list(accumulate(ratios, lambda a, b: a * b, initial=1))
    return x.scale.number([(growth**exponent, factor)]) * _composed(binomials, rest)


def _alternating(exponent: Expansion) -> int:
    """−1 to a power that is a polynomial in x. That has values where x is an integer, so x keeps to those."""
    scale, parity = exponent.scale, 0
    for growth, weight in exponent.terms:
        degree = growth.degree()
        if not is_zero(scale.angle) or exponent.order or degree is None or type(weight) not in EXACT or weight % 1:
            raise NoExpansion
        parity += int(weight) * scale.phase**degree
    scale.oscillates = scale.is_integer = True
    return -1 if parity % 2 else 1


def _exp(x: Expansion) -> Number:
    large, constant, small = x.split()
    rates = [(growth.as_rate(), weight) for growth, weight in large]
    if len(parts := [(rate, weight) for rate, weight in rates if rate]) < len(rates):
        raise NoExpansion
    series = _composed([fmpq(1, math.factorial(k)) for k in range(x.scale.length)], small)
    return x.scale.number([(Growth(parts), EXP(constant))]) * series


def _log(x: Expansion) -> Number:
    growth, weight, rest = x.leading()
    if (terms := growth.logarithm()) is None:
        raise OutOfBudget("a limit with log log x in it is approached too slowly")  # so samples will not do either
    series = _composed([0, *(fmpq(-((-1) ** k), k) for k in range(1, x.scale.length))], rest)
    return x.scale.number(terms) + LOG(weight) + series


def _wave(x: Expansion, quarter_turns: int) -> Number:
    scale = x.scale
    if scale.is_integer and x.growing():
        return Expansion(scale, [], UNIT)
    large, constant, small = x.split()
    if large:
        angle = scale.number(large)
        scale.angle, scale.oscillates = scale.angle if scale.oscillates else angle, True
        multiple = divide(large[0][1], scale.angle.terms[0][1])
        if type(multiple) not in EXACT or not is_zero(angle - multiple * scale.angle):
            raise NoExpansion
        constant += multiple * scale.phase  # the angle is the phase, and so many whole turns that this is too
    slopes = [SIN(constant), COS(constant), -SIN(constant), -COS(constant)]
    return _composed([slopes[(k + quarter_turns) % 4] * fmpq(1, math.factorial(k)) for k in range(scale.length)], small)


def _by_taylor(function: Function, x: Expansion) -> Number:
    """The coefficients are those of its slope, integrated."""
    large, centre, small = x.split()
    if large or function.slope is None:
        raise NoExpansion
    inner = Scale(x.level, x.scale.length - 1)
    try:
        coefficients, step = [function(centre)], Expansion(inner, [(X**-1, 1)], None)
        if inner.length:
            slope = step._own(function.slope(centre + step, coefficients[0] + Expansion(inner, [], X**-1)))
            for k in range(inner.length):
                if slope.order and slope.order.compare(X**-k) >= 0:
                    break
                coefficients.append(sum(w for growth, w in slope.terms if not growth.compare(X**-k)) * fmpq(1, k + 1))
    except Undefined:  # it may have values on the way to the centre
        raise NoExpansion from None
    return _composed(coefficients, small)


def _arctan(x: Expansion) -> Number:
    return sign(x) * arb.pi() / 2 - ARCTAN(RECIPROCAL(x)) if x.growing() else _by_taylor(ARCTAN, x)


def _erf(x: Expansion) -> Number:
    if not x.growing():
        return _by_taylor(ERF, x)
    odd_products = [(-1) ** k * math.prod(range(1, 2 * k, 2)) for k in range(x.scale.length)]
    tail = divide(EXP(-(x * x)), x * arb.pi().sqrt()) * _composed(odd_products, RECIPROCAL(2 * x * x))
    return sign(x) - tail


def _log_gamma(x: Expansion) -> Number:
    """By Stirling's series."""
    if not x.growing() or sign(x) < 0:
        return _by_taylor(LGAMMA, x)
    bernoulli = [fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 1 + x.scale.length)]
    return (x - HALF) * LOG(x) - x + (2 * arb.pi()).log() / 2 + divide(_composed(bernoulli, RECIPROCAL(x * x)), x)


def _floor(x: Expansion) -> Number:
    if x.growing():
        return x + Expansion(x.scale, [], UNIT)
    whole = FLOOR(x.limit())
    return whole - Comparator.LT(x, whole)


_RULES: dict[Function, Callable[[Expansion], Number]] = {
    RECIPROCAL: lambda x: _power(x, -1),
    SQRT: lambda x: _power(x, HALF),
    EXP: _exp,
    EXPM1: lambda x: _exp(x) - 1,
    LOG: _log,
    TANH: lambda x: 1 - divide(2, EXP(2 * x) + 1),
    SIN: lambda x: _wave(x, 0),
    COS: lambda x: _wave(x, 1),
    ARCTAN: _arctan,
    ERF: _erf,
    LGAMMA: _log_gamma,
    FLOOR: _floor,
    SG: lambda x: x,
}
