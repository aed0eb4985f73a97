"""The prelude's functions of numbers that are computed otherwise than they are defined. Claims read the definitions."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE
from eqc.compiler.ir.ops import select


def _cosh(z: Expr) -> Expr:
    """Near 0, cosh z − 1 and the slope would cancel."""
    near = 1 + (ops.EXPM1(z / 2) - ops.EXPM1(-z / 2)) ** 2 / 2
    return select(ops.LT(ops.ABS(z), 1), near, (ops.EXP(z) + ops.EXP(-z)) / 2)


def _modified_bessel(order: Expr, x: Expr) -> Expr:
    return ops.POW(x / 2, order) * ops.EXP(ops.LOG_BESSEL(order, x) - ops.LGAMMA(order + 1))


IN_CLAIMS: dict[str, Callable[..., Expr]] = {
    "normal_quantile": lambda p: ops.SQRT(2) * ops.ERFINV(2 * p - 1),
    "inverse_erf": lambda z: ops.ERFINV(z),
}
"""Their definitions stop after a few steps of an iteration, and the error of that would refute a true claim."""


def _is_close(gap: Expr, size: Expr) -> Expr:
    return ops.LT(4 * ops.ABS(gap), size)


def _excess(gap: Expr, size: Expr) -> Expr:
    """u − log(1 + u) for u = gap / size below ¼, which cancels as written. log(1 + u) is 2 atanh(u / (2 + u))."""
    u = ops.SCALED(gap * ops.POW(size, -1), ONE)
    s = ops.SCALED(u / (2 + u), ONE)
    return u * s - sum(2 * s**k / k for k in range(3, 21, 2))


def _weighted_log(p: Expr, q: Expr) -> Expr:
    return p * ops.LOG(p * ops.POW(q, -1))


def _normal_divergence(a: Expr, u: Expr, b: Expr, v: Expr) -> Expr:
    inverse = ops.POW(v, -1)
    spread = select(_is_close(u - v, v), _excess(u - v, v), u * inverse - 1 + ops.LOG(v) - ops.LOG(u))
    return (spread + (a - b) ** 2 * inverse) / 2


def _bernoulli_divergence(p: Expr, q: Expr) -> Expr:
    near = p * _excess(q - p, p) + (1 - p) * _excess(p - q, 1 - p)
    is_close = ops.AND(_is_close(q - p, p), _is_close(q - p, 1 - p))
    return select(is_close, near, _weighted_log(p, q) + _weighted_log(1 - p, 1 - q))


def _poisson_divergence(p: Expr, q: Expr) -> Expr:
    return select(_is_close(q - p, p), p * _excess(q - p, p), q - p + _weighted_log(p, q))


ROUTINES: dict[str, Callable[..., Expr]] = {
    "cosh": _cosh,
    "arcsin": lambda z: ops.ARCSIN(z),
    "arccos": lambda z: ops.ARCCOS(z),
    "normal_quantile": lambda p: ops.PROBIT(p),
    "inverse_erf": lambda z: ops.ERFINV(z),
    "normal_divergence": _normal_divergence,
    "bernoulli_divergence": _bernoulli_divergence,
    "poisson_divergence": _poisson_divergence,
    "modified_bessel": _modified_bessel,
    "ordinary_bessel": lambda order, x: ops.BESSEL_J(order, x),
}
