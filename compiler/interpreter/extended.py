"""The value of `extended(x)`: x at 200 bits from its operands' doubles, rounded once."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from sympy import Expr

from eqc.compiler.ir import mpmath_values, ops
from eqc.compiler.ir.expr import PI, is_op
from eqc.compiler.ir.extended import inner_parts, spelled_out
from eqc.compiler.ir.mpmath_values import MP

_FUNCTIONS = {
    ops.LOG: mpmath_values.log,
    ops.EXP: mpmath_values.exp,
    ops.POW: mpmath_values.power,
    ops.LGAMMA: mpmath_values.lgamma,
    ops.POLYGAMMA: mpmath_values.polygamma,
    ops.LOG_BESSEL: mpmath_values.log_bessel,
}


def extended_value(expr: Expr, rounded: Callable[[Expr], Any]) -> Any:
    """`rounded` gives the arrays of the operands and of the conditions."""
    found: dict[Expr, Any] = {PI: +MP.pi}

    def visit(node: Expr) -> Any:
        if node not in found:
            found[node] = np.asarray(_value(node, list(map(visit, inner_parts(node))), rounded), object)
        return found[node]

    return np.asarray(mpmath_values.rounded(visit(spelled_out(expr))), float)


def _value(node: Expr, args: list[Any], rounded: Callable[[Expr], Any]) -> Any:
    if node.is_Rational:
        return MP.mpf(node.p) / node.q
    if not args:
        return mpmath_values.exactly(rounded(node))
    if node.is_Add or node.is_Mul:
        return reduce(np.add if node.is_Add else np.multiply, args)
    if is_op(node, ops.SELECT):
        return np.where(rounded(node.args[0]), *args)
    return _FUNCTIONS[ops.POW if node.is_Pow else node.operator](*args)
