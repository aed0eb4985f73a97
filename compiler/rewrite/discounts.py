"""Recognises the weights of a discounted sum: w(k, t) for which w(j, t) / w(k, t) does not depend on t.

γᵏ⁻ᵗ is one, and so are exp(−λ (s_t − s_k)) and a product of γ_j over the j between t and k.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region, inequalities, slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, factors, is_op, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import between, conjuncts, select
from eqc.compiler.ir.traversal import substitute

from .definitions import Definitions

Fall = Callable[[Expr, Expr], Expr]
"""w(j, t) / w(k, t), from j and k."""


@dataclass(frozen=True)
class Span:
    """A sum over `index`, which runs in `direction` up to `end`. That moves with the index `time`."""

    index: Expr
    time: Expr
    end: Expr
    direction: int
    region: Region


@dataclass(frozen=True)
class Discount:
    last: Expr
    """w(end, t)."""
    fall: Fall
    jumps: bool = True
    """Without this, `fall` holds only between neighbours."""


def discount(weight: Expr, span: Span, definitions: Definitions) -> Discount | None:
    """`weight` has no factor that depends on the sum's index alone."""
    parts = []
    for factor in factors(weight):
        if (part := _geometric(factor, span) or _product(factor, span, definitions)) is None:
            return None
        parts.append(part)
    return combined(parts)


def combined(parts: Sequence[Discount]) -> Discount:
    last, jumps = sp.Mul(*(part.last for part in parts)), all(part.jumps for part in parts)
    return Discount(last, lambda j, k: sp.Mul(*(part.fall(j, k) for part in parts)), jumps)


def is_relative(exponent: Expr, span: Span) -> bool:
    """Is it measured from the present? Then the recurrence holds the sums themselves, and overflows only with them."""
    at_present = (sp.expand_mul(substitute(exponent, {span.index: x})) for x in (span.time, span.end))
    return any(span.time not in symbols(x) for x in at_present)


def _geometric(weight: Expr, span: Span) -> Discount | None:
    j, k = sp.Dummy("j", integer=True), sp.Dummy("k", integer=True)
    fixed = {span.index, span.time}

    def gap(exponent: Expr) -> Expr:
        difference = sp.expand_mul(substitute(exponent, {span.index: j}) - substitute(exponent, {span.index: k}))
        return sp.factor_terms(difference)

    def ratio(node: Expr) -> Expr | None:
        if span.index not in symbols(node):
            return ONE
        if is_op(node, ops.EXP, ops.POW) and not is_relative(node.args[-1], span):
            return None
        if is_op(node, ops.EXP):
            return ops.EXP(gap(node.args[0]))
        if is_op(node, ops.POW) and fixed.isdisjoint(symbols(node.args[0])):
            return ops.POW(node.args[0], gap(node.args[1]))
        if node.is_Pow:
            return None if (inner := ratio(node.base)) is None else ops.POW(inner, node.exp)
        if node.is_Mul or (is_op(node, ops.SELECT) and fixed.isdisjoint(symbols(node.args[0]))):
            parts = [ratio(part) for part in (node.args if node.is_Mul else node.args[1:])]
            return None if None in parts else sp.Mul(*parts) if node.is_Mul else ops.SELECT(node.args[0], *parts)
        return None

    if (fall := ratio(weight)) is None or span.time in symbols(fall):
        return None
    return Discount(substitute(weight, {span.index: span.end}), lambda a, b: substitute(fall, {j: a, k: b}))


def _product(weight: Expr, span: Span, definitions: Definitions) -> Discount | None:
    """It has one more factor for each step away from the end, and at most one there."""
    product = definitions.reduction(weight, Combine.PROD)
    if product is None or len(product.loops) != 1 or symbols(product.body) & {span.index, span.time}:
        return None
    (loop,) = product.loops
    parts = [part for part in conjuncts(product.guard) if span.region.decide(part) != TRUE]
    gaps = {slope(gap, loop.index): gap for part in parts for gap in inequalities(part)}
    if len(parts) != 2 or gaps.keys() != {1, -1}:
        return None
    first, final = (loop.index - step * gaps[step] for step in (span.direction, -span.direction))
    count = (final - substitute(first, {span.index: span.end})) * span.direction + 1
    if slope(first, span.index) != 1 or span.time in symbols(first) or span.index in symbols(final):
        return None

    def factor(subscript: Expr) -> Expr:
        return select(between(loop.lo, subscript, loop.hi), substitute(product.body, {loop.index: subscript}), 1)

    if count not in (0, 1):
        return None
    return Discount(factor(final) ** count, lambda j, _: factor(substitute(first, {span.index: j})), jumps=False)
