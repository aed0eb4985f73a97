"""The prelude's functions of numbers that are computed otherwise than they are defined. Claims read the definitions."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Expr

from ..scalars import Op, op, select


def _cosh(z: Expr) -> Expr:
    """Near 0, cosh z − 1 and the slope would cancel."""
    near = 1 + (op("expm1", z / 2) - op("expm1", -z / 2)) ** 2 / 2
    return select(op("lt", op("abs", z), 1), near, (op("exp", z) + op("exp", -z)) / 2)


def _modified_bessel(order: Expr, x: Expr) -> Expr:
    return op("pow", x / 2, order) * op("exp", Op("log_bessel", order, x) - op("lgamma", order + 1))


IN_CLAIMS: dict[str, Callable[..., Expr]] = {
    "normal_quantile": lambda p: op("sqrt", 2) * Op("erfinv", 2 * p - 1),
    "inverse_erf": lambda z: Op("erfinv", z),
}
"""Their definitions stop after a few steps of an iteration, and the error of that would refute a true claim."""

ROUTINES: dict[str, Callable[..., Expr]] = {
    "cosh": _cosh,
    "arcsin": lambda z: Op("arcsin", z),
    "arccos": lambda z: Op("arccos", z),
    "normal_quantile": lambda p: Op("probit", p),
    "inverse_erf": lambda z: Op("erfinv", z),
    "modified_bessel": _modified_bessel,
    "ordinary_bessel": lambda order, x: Op("bessel_j", order, x),
}
