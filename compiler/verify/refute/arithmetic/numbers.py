"""The refuter's numbers, and the scalar operations on them.

A plain number is exact (an int or a rational) for as long as it can be, and then a ball that is certain to hold the
true value. A `Lifted` number also carries a derivative (tapes.py) or unknowns (unknowns.py). Those nest: the one of
the higher level is outermost, and takes all others for constants.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from flint import arb, fmpq

from .budget import Undecided, Undefined, ledger

Number = Any
EXACT = (int, fmpq)
HALF, ONE = fmpq(1, 2), fmpq(1)
_LONGEST_EXACT_POWER = 20_000
"""In bits."""


class Lifted:
    __slots__ = ()
    level: int

    def apply(self, name: str) -> Number:
        """One of ELEMENTARY, or `sg`."""
        raise NotImplementedError

    def raised(self, base: Number, exponent: Number) -> Number:
        """A power of which this is one of the operands."""
        raise NotImplementedError

    def compared(self, name: str, a: Number, b: Number) -> Number:
        """A comparison of which this is one of the operands."""
        raise NotImplementedError

    def plain(self) -> Number:
        raise NotImplementedError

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


def sign(x: Number) -> int:
    x = plain(x)
    if isinstance(x, Infinite):
        return x.sign
    if x > 0:
        return 1
    if x < 0:
        return -1
    if x == 0:
        return 0
    if ledger.tie_bits and x.rad() < arb(2) ** -ledger.tie_bits:
        ledger.assumed_ties += 1
        return 0
    raise Undecided


def exponent_of(x: Number) -> float:
    """About log₂ |x|, for a plain finite number. That of a ball is of its centre."""
    mantissa, exponent = (x if isinstance(x, arb) else arb(x)).mid().man_exp()
    return float(max(-(2**60), min(2**60, int(exponent))) + mantissa.bit_length()) if mantissa else -math.inf


def watch(x: Number) -> None:
    if type(x) in (int, fmpq, arb) and (x > 0 or x < 0):
        ledger.reach = max(ledger.reach, abs(exponent_of(x)))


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


def whole(x: Number) -> int:
    if type(x) is int:
        return x
    x = plain(x)
    if isinstance(x, Infinite) or sign(x - _nearest(x)):
        raise Undefined
    return _nearest(x)


def _nearest(x: Number) -> int:
    return int((rational(x) + HALF).floor())


def either_way(error: Number) -> Number:
    """What to add to an approximation that may be off by `error`. Its derivatives are widened likewise."""
    return error.either_way() if isinstance(error, Lifted) else arb(0, 1) * error


COMPARISONS = {"lt": (-1,), "le": (-1, 0), "eq": (0,), "ne": (-1, 1)}
"""The signs of a − b at which each holds."""


def compare(name: str, a: Number, b: Number) -> Number:
    if type(a) is int and type(b) is int:
        order = (a > b) - (a < b)
    elif isinstance(a, Lifted) or isinstance(b, Lifted):
        return max(a, b, key=level).compared(name, a, b)
    elif a is b or (isinstance(a, Infinite) and isinstance(b, Infinite) and a.sign == b.sign):
        order = 0
    else:
        order = sign(a - b)
        ledger.ties += not order
    return int(order in COMPARISONS[name])


def maximum(a: Number, b: Number) -> Number:
    """A tie goes to the first."""
    if type(a) is arb and type(b) in (arb, *EXACT) and a.overlaps(arb(b)):
        return a if a is b else a.max(b)
    second = compare("lt", a, b)
    return a + second * (b - a) if isinstance(second, Lifted) else b if second else a


def minimum(a: Number, b: Number) -> Number:
    if type(a) is arb and type(b) in (arb, *EXACT) and a.overlaps(arb(b)):
        return a if a is b else a.min(b)
    second = compare("lt", b, a)
    return a + second * (b - a) if isinstance(second, Lifted) else b if second else a


def signum(x: Number) -> Number:
    return compare("lt", 0, x) - compare("lt", x, 0)


def absolute(x: Number) -> Number:
    return abs(x) if type(x) in (arb, *EXACT) else signum(x) * x


def divide(a: Number, b: Number) -> Number:
    return a * apply("reciprocal", b)


def power(base: Number, exponent: Number) -> Number:
    if type(exponent) is fmpq and exponent.q == 1:
        exponent = int(exponent)
    if type(exponent) is int and exponent <= 0:
        return power(apply("reciprocal", base), -exponent) if exponent else 1
    if isinstance(base, Lifted) or isinstance(exponent, Lifted):
        return max(base, exponent, key=level).raised(base, exponent)
    if isinstance(base, Infinite) or isinstance(exponent, Infinite):
        raise Undefined
    if type(exponent) is int:
        result = _whole_power(base, exponent)
    elif (direction := sign(base)) > 0:
        result = 1 if base == 1 else _finite(arb(base) ** exponent)
    elif direction == 0:
        result = power(0, sign(exponent))
    else:
        result = power(base, whole(exponent))
    if ledger.tie_bits:
        watch(result)
    return result


def _whole_power(base: Number, exponent: int) -> Number:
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


def _reciprocal(x: Number) -> Number:
    if not sign(x):
        raise Undefined
    return ONE / x


def _log(x: Number) -> Number:
    if (direction := sign(x)) < 0:
        raise Undefined
    return Infinite(-1, limit=True) if direction == 0 else 0 if x == 1 else arb(x).log()


def _sqrt(x: Number) -> Number:
    if (direction := sign(x)) < 0:
        raise Undefined
    if type(x) in EXACT and fmpq(x).p.is_square() and fmpq(x).q.is_square():
        return fmpq(x).sqrt()
    return arb(x).sqrt() if direction else 0


def _floor(x: Number) -> int:
    nearest = _nearest(x)
    return nearest - (sign(x - nearest) < 0)


def _log_gamma(x: Number) -> Number:
    """Of the absolute value."""
    if sign(x) > 0:
        return 0 if x == 1 or x == 2 else arb(x).lgamma()
    if not sign(x - _floor(x)):
        raise Undefined
    return abs(arb(x).gamma()).log()


def _inverse_erf(x: Number) -> Number:
    if sign(1 - abs(x)) <= 0:
        raise Undefined
    return 0 if x == 0 else arb(x).erfinv()


def _analytic(method: str, at_zero: int) -> Callable[[Number], Number]:
    return lambda x: at_zero if x == 0 else getattr(arb(x), method)()


ELEMENTARY: dict[str, Callable[[Number], Number]] = {
    **{name: _analytic(name, 0) for name in ("sin", "tanh", "erf", "expm1")},
    "exp": _analytic("exp", 1),
    "cos": _analytic("cos", 1),
    "arctan": _analytic("atan", 0),
    "reciprocal": _reciprocal,
    "log": _log,
    "sqrt": _sqrt,
    "floor": _floor,
    "lgamma": _log_gamma,
    "erfinv": _inverse_erf,
}
_SATURATION = {"tanh": 1, "expm1": 1, "erf": 2}
"""These come within about 2^(−3 |x|^power) of a constant."""


def _at_infinity(name: str, x: Infinite) -> Number:
    match name, x.sign:
        case "exp" | "expm1" | "log" | "sqrt", 1:
            return x
        case "exp" | "expm1", -1:
            return 0 if name == "exp" else -1
        case "tanh" | "erf", _:
            return x.sign
        case "arctan", _:
            return x.sign * arb.pi() / 2
        case "reciprocal", _ if not x.limit:
            return 0
    raise Undefined


def apply(name: str, x: Number) -> Number:
    """`name` is one of ELEMENTARY, `sg`, or `polygamma 0`, `polygamma 1`, …"""
    if isinstance(x, Lifted):
        return x.apply(name)
    if name == "sg":
        return x
    if isinstance(x, Infinite):
        return _at_infinity(name, x)
    result = ELEMENTARY[name](x) if name in ELEMENTARY else _polygamma(int(name.split()[1]), x)
    if ledger.tie_bits:
        watch(result)
        if name in _SATURATION:
            ledger.reach = max(ledger.reach, 3 * min(abs(as_float(x)), 1e9) ** _SATURATION[name])
    return _finite(result) if type(result) is arb else result


def _polygamma(order: int, x: Number) -> Number:
    if order == 0:
        return arb(x).digamma()
    if sign(x) <= 0:
        raise Undefined
    return (-1) ** (order + 1) * math.factorial(order) * arb(order + 1).zeta(arb(x))
