"""What `extended(x)` means: x is computed from its operands with about 29 digits, and rounded once.

rewrite/extended.py puts it where terms cancel or a whole number is due, and emit/extended.py prints it. Its value for
the evaluator is here, by mpmath.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import mpmath
import numpy as np
from sympy import Expr

from .expr import HALF, PI, Op, is_op, op, rebuild, select

GAMMAS = ("lgamma", "polygamma", "log_bessel")
"""These grow like x log x, and their differences do not. `log_bessel(ν, x)` is log(I_ν(x) Γ(ν + 1) / (x / 2)^ν)."""
ROUTINES = ("erfinv", "probit", "log_tail", "erfc_hazard", "bessel_j")
"""Computed an element at a time, in doubles. `log_tail` is log(erfc / 2), and `erfc_hazard` minus its slope."""
_SPELLED: dict[str, Callable[..., Expr]] = {
    "extended": lambda x: x,
    "log1p": lambda x: Op("log", 1 + x),
    "sqrt": lambda x: Op("pow", x, HALF),
    "abs": lambda x: select(op("lt", x, 0), -x, x),
    "logaddexp": lambda a, b: select(
        op("lt", a, b), b + Op("log", 1 + op("exp", a - b)), a + Op("log", 1 + op("exp", select(op("ne", a, b), b - a)))
    ),
}


def extended(expr: Expr) -> Expr:
    return Op("extended", expr) if inner_parts(expr) and not is_op(expr, "extended") else expr


def inner_parts(node: Expr) -> tuple[Expr, ...]:
    """The arguments that stay unrounded. A node without any is a constant or an operand."""
    if node.is_Add or node.is_Mul or node.is_Pow or is_op(node, "log", "exp", "pow", *_SPELLED, *GAMMAS):
        return tuple(node.args)
    return tuple(node.args[1:]) if is_op(node, "select") else ()


def map_parts(node: Expr, change: Callable[[Expr], Expr]) -> Expr:
    parts = inner_parts(node)
    return rebuild(node, (*node.args[: len(node.args) - len(parts)], *map(change, parts)))


def unrounded(expr: Expr) -> Iterator[Expr]:
    """Every node down to the operands, once for each use."""
    yield expr
    for part in inner_parts(expr):
        yield from unrounded(part)


@lru_cache(maxsize=1 << 10)
def spelled_out(expr: Expr) -> Expr:
    """In arithmetic, `select`, `log`, `exp`, `pow` and the GAMMAS."""
    node = map_parts(expr, spelled_out)
    return _SPELLED[node.name](*node.args) if is_op(node, *_SPELLED) else node


_MP = mpmath.mp.clone()
_MP.prec = 200


def _real(function: Callable[..., Any], at_pole: Any = _MP.nan) -> Any:
    """On arrays of mpmath's numbers, with NaN where there is no real value."""

    def total(*args: Any) -> Any:
        with suppress(ValueError, ZeroDivisionError):
            value = _MP.nan if any(map(_MP.isnan, args)) else function(*args)
            return _MP.nan if _MP.im(value) else _MP.re(value)
        return at_pole

    return lambda *args: np.frompyfunc(total, len(args), 1)(*args)


def _power(base: Any, exponent: Any) -> Any:
    if base and _MP.isfinite(base) and _MP.isfinite(exponent):
        return base**exponent
    return _MP.mpf(float(np.power(float(base), float(exponent))))


def _log_bessel(order: Any, x: Any) -> Any:
    if not -1 < order < _MP.inf:
        return _MP.nan
    return _MP.log(_MP.hyp0f1(order + 1, x * x / 4, maxterms=10**7)) if abs(x) < 1e100 else abs(x)


_FUNCTIONS = {
    "log": _real(_MP.log),
    "exp": _real(lambda x: _MP.exp(x if abs(x) < 1e6 else x * _MP.inf)),
    "pow": _real(_power),
    "lgamma": _real(lambda x: _MP.re(_MP.loggamma(x)) if _MP.isfinite(x) else _MP.inf, _MP.inf),
    "polygamma": _real(lambda order, x: _MP.psi(int(order), x) if x > -1 else _reflected(int(order), x)),
    "log_bessel": _real(_log_bessel),
}
_exactly, _rounded = np.frompyfunc(lambda x: _MP.mpf(float(x)), 1, 1), np.frompyfunc(float, 1, 1)


def _reflected(order: int, x: Any) -> Any:
    """mpmath would climb from a negative x one step at a time."""
    if not _MP.isfinite(x) or _MP.isint(x):
        return _MP.nan
    r = _MP.frac(x)
    return _MP.psi(order, r) + (-1) ** order * (_MP.psi(order, 1 - x) - _MP.psi(order, 1 - r))


def extended_value(expr: Expr, rounded: Callable[[Expr], Any]) -> Any:
    """`rounded` gives the arrays of the operands and of the conditions."""
    found: dict[Expr, Any] = {PI: +_MP.pi}

    def visit(node: Expr) -> Any:
        if node not in found:
            found[node] = np.asarray(_value(node, list(map(visit, inner_parts(node))), rounded), object)
        return found[node]

    return np.asarray(_rounded(visit(spelled_out(expr))), float)


def _value(node: Expr, args: list[Any], rounded: Callable[[Expr], Any]) -> Any:
    if node.is_Rational:
        return _MP.mpf(node.p) / node.q
    if not args:
        return _exactly(rounded(node))
    if node.is_Add or node.is_Mul:
        return reduce(np.add if node.is_Add else np.multiply, args)
    if is_op(node, "select"):
        return np.where(rounded(node.args[0]), *args)
    return _FUNCTIONS["pow" if node.is_Pow else node.name](*args)


def bessel_series(order: Any, x: Any) -> Any:
    return np.asarray(_rounded(_FUNCTIONS["log_bessel"](_exactly(order), _exactly(x))), float)
