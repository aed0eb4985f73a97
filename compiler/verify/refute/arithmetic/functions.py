"""The refuter's functions of one number, a row for each. `numbers.Function` describes the columns.

A row is all that a new function needs here. It takes nothing from ir/ops.py but the operator's identity, so that a
wrong value or slope there cannot make a false claim hold.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

from flint import acb, arb, fmpq

from eqc.compiler.ir import ops

from .budget import Undefined
from .numbers import EXACT, HALF, RECIPROCAL, Function, Infinite, Lifted, Number, divide, nearest_integer, sign

# Rules that many rows share.


def _analytic(of_ball: Callable[[arb], arb], at_zero: int) -> Callable[[Number], Number]:
    return lambda x: at_zero if x == 0 else of_ball(arb(x))


def _monotonic(of_ball: Callable[[arb], arb]) -> Callable[[arb, arb], tuple[arb, arb]]:
    return lambda lo, hi: (of_ball(lo), of_ball(hi))


def _without_cuts(of_ball: Callable[[acb], acb]) -> Callable[[acb, bool], acb]:
    return lambda z, _: of_ball(z)


def _unbounded_above(below: int | None = None) -> Callable[[Infinite], Number]:
    return lambda x: x if x.sign > 0 else below


# Values and bounds that take more than a line.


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
    nearest = nearest_integer(x)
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


@cache
def _polygamma(order: int) -> Function:
    def value(x: Number) -> Number:
        if order == 0:
            return arb(x).digamma()
        if sign(x) <= 0:
            raise Undefined
        return (-1) ** (order + 1) * math.factorial(order) * arb(order + 1).zeta(arb(x))

    return Function(None, value, lambda x, y: _polygamma(order + 1)(x), ball=lambda z, _: z.polygamma(acb(order)))


class _Identity(Function):
    def __call__(self, x: Number) -> Number:
        """Nothing is computed, so there is no result to check."""
        return x.apply(self) if isinstance(x, Lifted) else x


EXP: Function = Function(
    ops.EXP, _analytic(arb.exp, 1), slope=lambda x, y: y,
    ball=_without_cuts(acb.exp), bounds=_monotonic(arb.exp), limit=_unbounded_above(0),
)  # fmt: skip
EXPM1 = Function(
    ops.EXPM1, _analytic(arb.expm1, 0), slope=lambda x, y: EXP(x),
    ball=_without_cuts(acb.expm1), bounds=_monotonic(arb.expm1), limit=_unbounded_above(-1), saturation=1,
)  # fmt: skip
LOG = Function(
    ops.LOG, _log, slope=lambda x, y: RECIPROCAL(x),
    ball=lambda z, analytic: z.log(analytic=analytic), bounds=_monotonic(arb.log), limit=_unbounded_above(),
    starts_at_zero=True, is_singular=True, is_slow=True,
)  # fmt: skip
SQRT = Function(
    ops.SQRT, _sqrt, slope=lambda x, y: divide(HALF, y),
    ball=lambda z, analytic: z.sqrt(analytic=analytic), bounds=lambda lo, hi: (max(lo, arb(0)).sqrt(), hi.sqrt()),
    limit=_unbounded_above(), starts_at_zero=True, is_singular=True, is_slow=True,
)  # fmt: skip
SIN: Function = Function(ops.SIN, _analytic(arb.sin, 0), slope=lambda x, y: COS(x), ball=_without_cuts(acb.sin))
COS: Function = Function(ops.COS, _analytic(arb.cos, 1), slope=lambda x, y: -SIN(x), ball=_without_cuts(acb.cos))
TANH = Function(
    ops.TANH, _analytic(arb.tanh, 0), slope=lambda x, y: 1 - y * y,
    ball=_without_cuts(acb.tanh), bounds=_monotonic(arb.tanh), limit=lambda x: x.sign, saturation=1,
)  # fmt: skip
ARCTAN = Function(
    ops.ARCTAN, _analytic(arb.atan, 0), slope=lambda x, y: RECIPROCAL(1 + x * x),
    ball=lambda z, _: z.atan() if not z.real.contains(0) or abs(z.imag) < 1 else None,
    bounds=_monotonic(arb.atan), limit=lambda x: x.sign * arb.pi() / 2,
)  # fmt: skip
ERF = Function(
    ops.ERF, _analytic(arb.erf, 0), slope=lambda x, y: EXP(-(x * x)) * (2 / arb.pi().sqrt()),
    ball=_without_cuts(acb.erf), bounds=_monotonic(arb.erf), limit=lambda x: x.sign, saturation=2,
)  # fmt: skip
ERFINV = Function(
    ops.ERFINV, _inverse_erf, slope=lambda x, y: EXP(y * y) * (arb.pi().sqrt() / 2),
    ball=lambda z, analytic: acb(z.real.erfinv()) if z.imag == 0 and not analytic else None,
    bounds=_monotonic(arb.erfinv),
)  # fmt: skip
LGAMMA = Function(
    ops.LGAMMA, _log_gamma, slope=lambda x, y: _polygamma(0)(x),
    ball=lambda z, _: z.lgamma() if z.real > 0 else None,
    bounds=lambda lo, hi: (lo.lgamma(), hi.lgamma()) if lo >= 2 else None,
)  # fmt: skip
FLOOR = Function(
    ops.FLOOR, _floor, slope=None, ball=lambda z, analytic: z.real_floor(analytic=analytic),
    bounds=_monotonic(arb.floor), jumps=True,
)  # fmt: skip
SG = _Identity(ops.SG, lambda x: x, slope=None, ball=lambda z, _: z)

FUNCTIONS = {row.operator: row for row in globals().values() if isinstance(row, Function) and row.operator}
