"""Exact interval arithmetic with open and closed ends, and the arithmetic of sets of signs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from eqc.compiler.verify.prove.terms.polynomial import Number

Signs = frozenset[int]
ANY, POSITIVE, NULL, NONZERO = Signs({-1, 0, 1}), Signs({1}), Signs({0}), Signs({-1, 1})
NONNEGATIVE = POSITIVE | NULL

End = tuple[Number | float, bool]
"""A value, and whether it may be attained. The only floats are the infinities."""


def sign_of(value: Number | float) -> int:
    return (value > 0) - (value < 0)


def times(a: Signs, b: Signs | Number) -> Signs:
    return Signs(x * y for x in a for y in (b if isinstance(b, frozenset) else [sign_of(b)]))


def plus(a: Signs, b: Signs) -> Signs:
    return ANY if -1 in times(a, b) else Signs(x or y for x in a for y in b)


def to_power(signs: Signs, power: Number) -> Signs:
    """Where it is defined."""
    defined = signs - ({0} if power < 0 else set()) - (set() if power.denominator % 2 else {-1})
    return Signs(x if power.numerator % 2 else abs(x) for x in defined) or ANY


@dataclass(frozen=True)
class Interval:
    lo: End = (-math.inf, False)
    hi: End = (math.inf, False)

    @staticmethod
    def point(value: Number) -> Interval:
        return Interval((value, True), (value, True))

    @staticmethod
    def of(signs: Signs) -> Interval:
        lo: End = (-math.inf, False) if -1 in signs else (0, 0 in signs)
        return Interval(lo, (math.inf, False) if 1 in signs else (0, 0 in signs))

    @property
    def signs(self) -> Signs:
        has_zero = (0, True) in (self.lo, self.hi) or self.lo[0] < 0 < self.hi[0]
        return Signs(sign for sign, occurs in ((-1, self.lo[0] < 0), (0, has_zero), (1, self.hi[0] > 0)) if occurs)

    def __and__(self, other: Interval) -> Interval:
        return Interval(max(self.lo, other.lo, key=lambda end: (end[0], not end[1])), min(self.hi, other.hi))

    def __add__(self, other: Interval) -> Interval:
        pairs = (self.lo, other.lo), (self.hi, other.hi)
        return Interval(*((_sum(a[0], b[0]), a[1] and b[1]) for a, b in pairs))

    def __mul__(self, other: Interval) -> Interval:
        return _hull([_product(a, b) for a in (self.lo, self.hi) for b in (other.lo, other.hi)])

    def __pow__(self, power: Number) -> Interval:
        """Where it is defined. Roots and products are only placed against 0 and 1."""
        rough = Interval.of(to_power(self.signs, power))
        if power.denominator == 1 and power > 0:
            ends = [_raised(end, int(power)) for end in (self.lo, self.hi)]
            return rough & _hull([*ends, (0, True)] if 0 in self.signs else ends)
        if self.lo[0] < 0 and power.denominator % 2:
            return rough
        if power < 0:
            lo, hi = (self & Interval.of(POSITIVE)).lo, self.hi
            flipped = Interval(_reciprocal(hi), _reciprocal(lo)) if hi[0] > 0 else rough
            return flipped**-power
        return rough & self.against_one()

    def against_one(self) -> Interval:
        """What holds of any positive power, and of any product, of values that lie here and are not negative."""
        lo = (1, self.lo == (1, True)) if self.lo[0] >= 1 else (0, self.lo[0] < 0 or self.lo == (0, True))
        return Interval(lo, (1, self.hi == (1, True)) if self.hi[0] <= 1 else (math.inf, False))


def _is_infinite(value: Number | float) -> bool:
    return isinstance(value, float)


def _sum(a: Number | float, b: Number | float) -> Number | float:
    return a if _is_infinite(a) else b if _is_infinite(b) else a + b


def _product(a: End, b: End) -> End:
    if 0 in (a[0], b[0]):
        return 0, (0, True) in (a, b)
    if _is_infinite(a[0]) or _is_infinite(b[0]):
        return math.inf * sign_of(a[0]) * sign_of(b[0]), False
    return a[0] * b[0], a[1] and b[1]


def _raised(end: End, power: int) -> End:
    return end[0] ** power, end[1]


def _reciprocal(end: End) -> End:
    return (0, False) if _is_infinite(end[0]) else (math.inf, False) if end[0] == 0 else (1 / Fraction(end[0]), end[1])


def _hull(ends: list[End]) -> Interval:
    return Interval(min(ends, key=lambda end: (end[0], not end[1])), max(ends))
