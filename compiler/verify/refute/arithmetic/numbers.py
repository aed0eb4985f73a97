"""The refuter's numbers, and the scalar operations on them.

A plain number is exact (an int or a rational) for as long as it can be, and then a ball that is certain to hold the
true value. A `Lifted` number also carries a derivative (autodiff.py), unknowns (symbolic_numbers.py) or a variable that
tends to ∞ (asymptotic.py). Those nest: the one of the higher level is outermost, and takes all others for constants.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from flint import acb, arb, ctx, fmpq

from eqc.compiler.ir.expr import Operator

from .budget import Undecided, Undefined, budget

Number = Any
EXACT = (int, fmpq)
HALF, ONE = fmpq(1, 2), fmpq(1)
_LONGEST_EXACT_POWER = 20_000
"""In bits."""


class Lifted:
    __slots__ = ()
    level: int

    def apply(self, function: Function) -> Number:
        raise NotImplementedError

    def raised(self, base: Number, exponent: Number) -> Number:
        """A power of which this is one of the operands."""
        raise NotImplementedError

    def compared(self, comparator: Comparator, a: Number, b: Number) -> Number:
        """A comparison of which this is one of the operands."""
        raise NotImplementedError

    def plain(self) -> Number:
        raise NotImplementedError

    def direction(self) -> int:
        """Its sign."""
        return sign(self.plain())

    def infinite(self) -> Infinite | None:
        return None

    def either_way(self) -> Number:
        raise NotImplementedError

    def __add__(self, other: Number) -> Number:
        raise NotImplementedError

    def __mul__(self, other: Number) -> Number:
        raise NotImplementedError

    def __radd__(self, other: Number) -> Number:
        return self + other

    def __rmul__(self, other: Number) -> Number:
        return self * other

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other


class Infinite:
    """±∞. One that is a `limit` comes from log 0: it vanishes when multiplied by 0, and is no value for a side."""

    def __init__(self, sign: int, limit: bool = False) -> None:
        self.sign, self.limit = sign, limit

    def __neg__(self) -> Infinite:
        return Infinite(-self.sign, self.limit)

    def __add__(self, other: Number) -> Number:
        if isinstance(other, Lifted):
            return other + self
        if isinstance(other, Infinite) and other.sign != self.sign:
            raise Undefined
        return self

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, Lifted):
            return other * self
        if (direction := sign(other)) == 0 and not self.limit:
            raise Undefined
        return Infinite(self.sign * direction, self.limit) if direction else 0

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def level(x: Number) -> int:
    return x.level if isinstance(x, Lifted) else 0


def plain(x: Number) -> Number:
    return x.plain() if isinstance(x, Lifted) else x


def is_zero(x: Number) -> bool:
    """Is it a plain and exact 0?"""
    return type(x) in EXACT and not x


def infinite(x: Number) -> Infinite | None:
    """The infinity that it is, if any. Unlike `plain`, this asks for the value of no unknown."""
    return x.infinite() if isinstance(x, Lifted) else x if isinstance(x, Infinite) else None


def is_finite(x: Number) -> bool:
    return infinite(x) is None


def sign(x: Number) -> int:
    if isinstance(x, Lifted):
        return x.direction()
    if isinstance(x, Infinite):
        return x.sign
    if x > 0:
        return 1
    if x < 0:
        return -1
    if x == 0:
        return 0
    if budget.tie_bits and x.rad() < arb(2) ** -budget.tie_bits:
        budget.assumed_ties += 1
        return 0
    raise Undecided


def exponent_of(x: Number) -> float:
    """About log₂ |x|, for a plain finite number. That of a ball is of its centre."""
    mantissa, exponent = (x if isinstance(x, arb) else arb(x)).mid().man_exp()
    return float(max(-(2**60), min(2**60, int(exponent))) + mantissa.bit_length()) if mantissa else -math.inf


def shortened(x: Number) -> Number:
    """A ball in the place of a fraction that has grown too long to be worth keeping exact."""
    return arb(x) if type(x) is fmpq and x.height_bits() > 4 * ctx.prec else x


def watch(x: Number) -> None:
    if type(x) in (int, fmpq, arb) and (x > 0 or x < 0):
        budget.reach = max(budget.reach, abs(exponent_of(x)))


def rational(x: Number) -> fmpq:
    """The centre of a plain finite number."""
    if not isinstance(x, arb):
        return fmpq(x)
    if not x.is_finite() or 1e6 < abs(exponent_of(x)) < math.inf:
        raise Undecided
    return x.mid().fmpq()


def as_float(x: Number) -> float:
    x = plain(x)
    return x.sign * math.inf if isinstance(x, Infinite) else float(arb(x))


def as_integer(x: Number) -> int:
    if type(x) is int:
        return x
    x = plain(x)
    if isinstance(x, Infinite) or sign(x - nearest_integer(x)):
        raise Undefined
    return nearest_integer(x)


def nearest_integer(x: Number) -> int:
    return int((rational(x) + HALF).floor())


def either_way(error: Number) -> Number:
    """What to add to an approximation that may be off by `error`. Its derivatives are widened likewise."""
    return error.either_way() if isinstance(error, Lifted) else arb(0, 1) * error


class Comparator(Enum):
    """The signs of a − b at which it holds. Calling it gives 1 or 0."""

    LT = (-1,)
    LE = (-1, 0)
    EQ = (0,)
    NE = (-1, 1)

    def __init__(self, *signs: int) -> None:
        self.signs = signs

    def __call__(self, a: Number, b: Number) -> Number:
        if type(a) is int and type(b) is int:
            order = (a > b) - (a < b)
        elif isinstance(a, Lifted) or isinstance(b, Lifted):
            return max(a, b, key=level).compared(self, a, b)
        elif a is b or (isinstance(a, Infinite) and isinstance(b, Infinite) and a.sign == b.sign):
            order = 0
        else:
            order = sign(a - b)
            budget.ties += not order
        return int(order in self.signs)


def maximum(a: Number, b: Number) -> Number:
    """A tie goes to the first."""
    if type(a) is arb and type(b) in (arb, *EXACT) and a.overlaps(arb(b)):
        return a if a is b else a.max(b)
    second = Comparator.LT(a, b)
    return a + second * (b - a) if isinstance(second, Lifted) else b if second else a


def minimum(a: Number, b: Number) -> Number:
    if type(a) is arb and type(b) in (arb, *EXACT) and a.overlaps(arb(b)):
        return a if a is b else a.min(b)
    second = Comparator.LT(b, a)
    return a + second * (b - a) if isinstance(second, Lifted) else b if second else a


def signum(x: Number) -> Number:
    return Comparator.LT(0, x) - Comparator.LT(x, 0)


def absolute(x: Number) -> Number:
    return abs(x) if type(x) in (arb, *EXACT) else signum(x) * x


def divide(a: Number, b: Number) -> Number:
    return a * RECIPROCAL(b)


def power(base: Number, exponent: Number) -> Number:
    if type(exponent) is fmpq and exponent.q == 1:
        exponent = int(exponent)
    if type(exponent) is int and exponent <= 0:
        return power(RECIPROCAL(base), -exponent) if exponent else 1
    if isinstance(base, Lifted) or isinstance(exponent, Lifted):
        return max(base, exponent, key=level).raised(base, exponent)
    if isinstance(base, Infinite) or isinstance(exponent, Infinite):
        raise Undefined
    if type(exponent) is int:
        result = _integer_power(base, exponent)
    elif (direction := sign(base)) > 0:
        result = 1 if base == 1 else _finite(arb(base) ** exponent)
    elif direction == 0:
        result = power(0, sign(exponent))
    else:
        result = power(base, as_integer(exponent))
    if budget.tie_bits:
        watch(result)
    return result


def _integer_power(base: Number, exponent: int) -> Number:
    if type(base) in EXACT and (exponent * fmpq(base).height_bits() < _LONGEST_EXACT_POWER):
        return base**exponent
    if base == 0 or base == 1 or base == -1:
        return base if exponent % 2 else base * base
    base = arb(base)
    if base.contains(0):  # where Arb's own power gives NaN
        return either_way(base.abs_upper() ** exponent)
    return _finite(base**exponent)


def _finite(x: arb) -> arb:
    if not x.is_finite():
        raise Undecided
    return x


@dataclass(frozen=True, eq=False)
class Function:
    """A row of the table in functions.py. Calling it gives its value at any number."""

    operator: Operator | None
    value: Callable[[Number], Number]
    """At a plain finite number: exact where it can be, and otherwise a ball. It may raise Undefined."""
    slope: Callable[[Number, Number], Number] | None
    """From the argument and the result, which may be Lifted. None if the derivative is 0."""
    ball: Callable[[acb, bool], acb | None]
    """Encloses its values on a complex ball. With the flag, None or not finite unless it is analytic there."""
    bounds: Callable[[arb, arb], tuple[arb, arb] | None] = lambda lo, hi: None
    """Two values between which it stays on a real range. With None, `ball` serves."""
    limit: Callable[[Infinite], Number] = lambda _: None
    """Its value at ±∞, or None."""
    saturation: int = 0
    """If this is not 0, it comes within about 2^(−3 |x|^saturation) of a constant."""
    starts_at_zero: bool = False
    """It has no value below 0."""
    is_singular: bool = False
    """It has a pole or a cusp at 0."""
    is_slow: bool = False
    """It grows without bound but so slowly that a function of it may have a feature exponentially far out."""
    jumps: bool = False
    """It does so where its argument equals its value."""

    def __call__(self, x: Number) -> Number:
        if isinstance(x, Lifted):
            return x.apply(self)
        if isinstance(x, Infinite):
            if (limit := self.limit(x)) is None:
                raise Undefined
            return limit
        result = self.value(x)
        if budget.tie_bits:
            watch(result)
            if self.saturation:
                budget.reach = max(budget.reach, 3 * min(abs(as_float(x)), 1e9) ** self.saturation)
        return _finite(result) if type(result) is arb else result


def _reciprocal(x: Number) -> Number:
    if not sign(x):
        raise Undefined
    return ONE / x


RECIPROCAL = Function(
    None, _reciprocal, slope=lambda x, y: -(y * y), ball=lambda z, _: 1 / z,
    bounds=lambda lo, hi: (1 / lo, 1 / hi) if lo > 0 or hi < 0 else None,
    limit=lambda x: None if x.limit else 0, is_singular=True,
)  # fmt: skip
