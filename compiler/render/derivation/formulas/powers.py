"""Brings the factors of a product that share a base together, so that they cancel."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, Op, factors, is_op, nodes

from . import notation


def merged(product: Expr) -> Expr:
    """The result is defined wherever the product is."""
    if not (product.is_Mul or product.is_Pow):
        return product
    number, powers = ONE, dict[Expr, Expr]()
    inside = [x for factor in factors(product) if isinstance(factor, Op) for x in nodes(factor)]
    for base, power in (factor.as_base_exp() for factor in factors(product)):
        if base.is_Number:
            number *= base**power
            continue
        if is_op(base, ops.POW, ops.SQRT) and not base.args[0].is_Mul:
            base, power = base.args[0], power * (base.args[1] if base.operator == ops.POW else HALF)
        if base.is_Add and power.is_Integer:
            content, base = primitive(base, [x for x in (*powers, *inside) if x.is_Add])
            number *= content**power
        powers[base] = powers.get(base, 0) + power
    for base in [base for base in powers if is_op(base, ops.SIGN) and powers[base] == 1]:
        if powers.get(size := Op(ops.ABS, *base.args)) == -1:  # the derivative of log |x|
            del powers[base], powers[size]
            powers[base.args[0]] = powers.get(base.args[0], 0) - 1
    return number * sp.Mul(*(_raised(base, sp.sympify(power)) for base, power in powers.items()))


def _raised(base: Expr, power: Expr) -> Expr:
    if is_op(base, notation.WHEN):
        return base if power != 0 else ONE
    if is_op(base, ops.SQRT) and power.is_Integer and power % 2 == 0:
        return base.args[0] ** (power // 2)
    return ops.POW(base, power) if power.is_Number or not is_op(base, ops.EXP) else Op(ops.POW, base, power)


def primitive(total: Expr, others: Sequence[Expr] = ()) -> tuple[Expr, Expr]:
    """A bracket less a number that all its terms have, or as a multiple of one that is there already."""
    numbers = [term.as_coeff_Mul()[0] for term in total.args]
    content = abs(numbers[0]) if len(set(map(abs, numbers))) == 1 else ONE
    content *= -1 if all(number < 0 for number in numbers) else 1
    ratios = (number / other.args[0].as_coeff_Mul()[0] for other in others for number in numbers)
    content = next((ratio for ratio in ratios if total / ratio in others), content)
    return content, total / content
