"""The Laurent series at 0 of a formula in X and numbers, with coefficients to 90 digits.

A coefficient is found only when it is asked for, from the lower ones of the function's slope, so to learn a formula's
order costs little and sixty terms not much. series.py finds a few terms whose coefficients are formulas.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import PI, Operator, Read, is_op, reads, symbols

from .partials import edges

X = Read("variable.0")
_MP = mpmath.mp.clone()
_MP.dps = 90
_NOISE = 1e-80
_MOST_CANCELLED = 16
"""A formula whose first so many terms all vanish is taken to be 0."""

ANALYTIC: dict[Operator, Callable[..., Any]] = {
    ops.EXP: _MP.exp, ops.EXPM1: _MP.expm1, ops.LOG: _MP.log, ops.LOG1P: _MP.log1p, ops.SQRT: _MP.sqrt,
    ops.POW: _MP.power, ops.SIN: _MP.sin, ops.COS: _MP.cos, ops.TANH: _MP.tanh, ops.ERF: _MP.erf, ops.ERFC: _MP.erfc,
    ops.ARCSIN: _MP.asin, ops.ARCCOS: _MP.acos, ops.ARCTAN: _MP.atan,
}  # fmt: skip
CENTRES = {ops.LOG: 1, ops.SQRT: 1, ops.POW: 1}
"""These have a branch point where their first argument is 0, and their usual series is about this."""


class NotAnalytic(Exception):
    """The formula has no such series, or is 0."""


def operands(node: Expr) -> tuple[Expr, ...]:
    """Of arithmetic or an ANALYTIC function. Anything else has none."""
    return tuple(node.args) if node.is_Add or node.is_Mul or node.is_Pow or is_op(node, *ANALYTIC) else ()


def is_formula(expr: Expr) -> bool:
    return all(map(is_formula, parts)) if (parts := operands(expr)) else bool(expr.is_Rational or expr in (X, PI))


def is_constant(expr: Expr) -> bool:
    return not reads(expr) and symbols(expr) <= {PI}


@lru_cache(maxsize=1 << 12)
def value(formula: Expr, x: float) -> Any:
    """It is complex outside the formula's domain, and NaN at a pole."""
    if not (args := [value(part, x) for part in operands(formula)]):
        return _MP.mpf(x) if formula == X else +_MP.pi if formula == PI else _MP.mpf(formula.p) / formula.q
    if formula.is_Add or formula.is_Mul:
        return _MP.fsum(args) if formula.is_Add else _MP.fprod(args)
    if (formula.is_Pow or is_op(formula, ops.POW)) and not args[0]:
        return _MP.nan
    return ANALYTIC[ops.POW if formula.is_Pow else formula.operator](*args)


def order(formula: Expr) -> int:
    """The power of its first term."""
    first = lowest(formula)
    found = next((k for k in range(first, first + _MOST_CANCELLED) if coefficient(formula, k)), None)
    if found is None:
        raise NotAnalytic
    return found


@lru_cache(maxsize=1 << 12)
def lowest(formula: Expr) -> int:
    """The order that it would have if nothing cancelled."""
    if formula.is_Add or formula.is_Mul:
        return min(map(lowest, formula.args)) if formula.is_Add else sum(map(lowest, formula.args))
    if formula.is_Pow:
        return int(formula.exp) * (lowest if formula.exp == 2 else order)(formula.base)
    return int(formula == X)


@lru_cache(maxsize=1 << 16)
def coefficient(formula: Expr, k: int) -> Any:
    """Of Xᵏ. Ask for the powers in rising order, or the recursion is deep."""
    if k < lowest(formula) or (k and is_constant(formula)):
        return _MP.zero
    if not operands(formula):
        return _MP.mpf(k == 1) if formula == X else value(formula, 0)
    if formula.is_Add:
        return _total([coefficient(term, k) for term in formula.args])
    if formula.is_Mul or (formula.is_Pow and formula.exp == 2):  # the order of tanh is not known in its own slope
        a, b = formula.args[0], sp.Mul(*formula.args[1:]) if formula.is_Mul else formula.base
        return _total([coefficient(a, j) * coefficient(b, k - j) for j in range(lowest(a), k - lowest(b) + 1)])
    return _of_power(formula, k) if formula.is_Pow else _of_function(formula, k)


def _total(terms: list[Any]) -> Any:
    total = _MP.fsum(terms)
    return total if abs(total) > _NOISE * _MP.fsum(terms, absolute=True) else _MP.zero


def _of_power(power: Expr, k: int) -> Any:
    """For y = bᵖ, by Miller's recurrence, which is b y′ = p b′ y."""
    base, p, first, n = power.base, int(power.exp), order(power.base), k - lowest(power)
    if not n:
        return coefficient(base, first) ** p
    terms = [(j * p + j - n) * coefficient(base, first + j) * coefficient(power, k - j) for j in range(1, n + 1)]
    return _total(terms) / (n * coefficient(base, first))


def _of_function(function: Expr, k: int) -> Any:
    """For y = f(u), from y′ = f′(u) u′."""
    if function.operator == ops.POW:
        return coefficient(ops.EXP(function.args[1] * ops.LOG(function.args[0])), k)
    ((u, slope, _),) = edges(function)
    start = coefficient(u, 0)
    least = 0 if function.operator in CENTRES else -1 if function.operator == ops.LOG1P else -_MP.inf
    if order(u) < 0 or _MP.im(start) or start <= least:
        raise NotAnalytic
    if not k:
        return at_start if abs(at_start := ANALYTIC[function.operator](start)) > _NOISE else _MP.zero
    return _total([j * coefficient(u, j) * coefficient(slope, k - j) for j in range(1, k + 1)]) / k
