"""A value as mantissa · exp(exponent), and the arithmetic of that form. transform.py decides where it is used."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, INFINITY, ZERO, Op, factors, is_op, nodes, reads
from eqc.compiler.ir.ops import NO_BRANCH, is_finite, select


class Form(NamedTuple):
    mantissa: Expr
    exponent: Expr = ZERO


class Use(Enum):
    """Where a value stands."""

    LOG = auto()
    """Directly under a logarithm."""
    MIXTURE = auto()
    """In a sum under one."""
    QUOTIENT = auto()


@dataclass(frozen=True)
class Reach:
    """How far the transform goes. Each sum costs one, so that it never takes in a whole network.

    Under a logarithm a sum of positive terms is free: mixtures nest to any depth, and a layer has signed weights.
    """

    use: Use
    sums: int = 2
    definitions: bool = True

    def into_sum(self, positive: bool) -> Reach:
        if self.use == Use.QUOTIENT:
            return replace(self, sums=self.sums - 1)
        return replace(self, use=Use.MIXTURE, sums=self.sums - (not positive))


def log_of(mantissa: Expr, signs: Signs, magnitude: bool = False) -> Expr:
    """The logarithm of a product, or of its magnitude, factor by factor."""
    coefficient, rest = mantissa.as_coeff_Mul()
    if is_op(rest, ops.SELECT) and any(branch.is_Add and branch.as_coeff_Add()[0] == 1 for branch in rest.args[1:]):
        return select(rest.args[0], *(log_of(coefficient * branch, signs, magnitude) for branch in rest.args[1:]))
    total, doubtful = ops.LOG(abs(coefficient)), list[tuple[Expr, Expr]]()
    for base, power in (factor.as_base_exp() for factor in factors(rest)):
        if is_op(base, ops.SQRT, ops.ABS):
            total += (
                power
                * log_of(base.args[0], signs, base.operator == ops.ABS)
                * (HALF if base.operator == ops.SQRT else 1)
            )
        elif signs(base):
            total += power * plain_log(base)
        elif magnitude or power.is_even:
            total += power * _log_of_size(base)
        else:
            doubtful.append((base, power))
    sign = sp.sign(coefficient)
    if len(doubtful) == 1:
        return total + doubtful[0][1] * plain_log(sign * doubtful[0][0])
    for base, power in doubtful:
        total, sign = total + power * _log_of_size(base), sign * ops.SIGN(base)
    return total if magnitude else total + select(ops.LT(sign, 0), NO_BRANCH)


@lru_cache(maxsize=1 << 14)
def tree_size(expr: Expr) -> int:
    return 1 + sum(map(tree_size, expr.args))


def product_of(forms: list[Form]) -> Form:
    return Form(sp.Mul(*(form.mantissa for form in forms)), sp.Add(*(form.exponent for form in forms)))


def either(condition: Expr, a: Form, b: Form) -> Form:
    return Form(select(condition, a.mantissa, b.mantissa), select(condition, a.exponent, b.exponent))


def difference(a: Expr, b: Expr) -> Form:
    """eᵃ − eᵇ, with all its digits where a is close to b."""
    shift = finite_shift(ops.MAXIMUM(a, b))
    return Form(sp.Add(*(sign * ops.EXPM1(x - shift) for sign, x in ((1, a), (-1, b)))), shift)


def finite_shift(greatest: Expr, otherwise: Expr = ZERO) -> Expr:
    """The shift cancels, so no derivative need pass through it."""
    return ops.SG(select(is_finite(greatest), greatest, otherwise))


def weighted(weight: Expr, logarithm: Expr) -> Expr:
    """Their product, in which 0 log 0 is 0."""
    finite = all(is_op(term, ops.LOGADDEXP) or not reads(term) for term in logarithm.as_coefficients_dict())
    finite = finite and not any(node == INFINITY or node == Op(ops.LOG, ZERO) for node in nodes(logarithm))
    return (
        weight * logarithm
        if finite or not reads(weight)
        else select(ops.VANISHES(weight, logarithm), 0, weight * logarithm)
    )


def plain_log(x: Expr) -> Expr:
    constant, rest = x.as_coeff_Add()
    return ops.LOG1P(rest) if constant == 1 and rest != 0 else ops.LOG(x)


def _log_of_size(x: Expr) -> Expr:
    constant, rest = x.as_coeff_Add()
    if constant != 1 or rest == 0:
        return ops.LOG(ops.ABS(x))
    return ops.LOG1P(select(ops.LT(rest, -1), -2 - rest, rest))
