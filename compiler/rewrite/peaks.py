"""Measures the weights exp(u_k + c_t) of a cumulative sum from the greatest of them so far, its peak.

A discounted sum measures them from the latest, which overflows wherever u falls steeply. From the peak, no factor of
the recurrence is above 1. The peak cancels, so no derivative passes through it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ZERO, factors, is_op, reads, symbols
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.traversal import substitute

from .discounts import Discount, Span, is_relative

Values = Callable[[Expr], Expr]
"""What a scan holds, by the subscript of its last term."""


@dataclass(frozen=True)
class Exponent:
    """u_k as a sum of scale · level_k, and c_t. A level is subtracted before it is scaled, to keep its digits."""

    span: Span
    scales: Sequence[Expr]
    levels: Sequence[Expr]
    rest: Expr

    @property
    def height(self) -> Expr:
        return sp.Add(*(scale * level for scale, level in zip(self.scales, self.levels, strict=True)))

    def from_peak(self, peak: Values, held: Sequence[Values], mask: Expr) -> tuple[Expr, Discount]:
        """A term's own weight, and the discount. `peak` is the greatest height, and `held` are the levels there."""
        index, time, end = self.span.index, self.span.time, self.span.end
        parts = list(zip(self.scales, self.levels, held, strict=True))

        def where_begun(subscript: Expr, exponent: Expr) -> Expr:
            return ops.EXP(select(ops.EQ(peak(subscript), -INFINITY), 0, exponent))

        def fall(j: Expr, k: Expr) -> Expr:
            return where_begun(j, sp.Add(*(scale * ops.SG(at(j) - at(k)) for scale, _, at in parts)))

        own, last, rest = ZERO, ZERO, self.rest
        for scale, level, at in parts:
            own += scale * _above(level, at(index))
            origin = substitute(level, {index: time})
            origin = origin if -scale * origin in sp.Add.make_args(rest) else ZERO
            last, rest = last - scale * _above(origin, at(end)), rest + scale * origin
        return ops.EXP(select(mask, own)), Discount(where_begun(end, last + rest), fall)


def _above(level: Expr, held: Expr) -> Expr:
    return level - ops.SG(held) if reads(level) else ops.SG(level - held)


def split_exponent(weight: Expr, span: Span) -> tuple[Exponent | None, Expr]:
    """The exponent, if the weight has one that needs a peak, and the weight's other factors."""
    exponents = {
        factor: power * base.args[0]
        for factor in factors(weight)
        for base, power in [factor.as_base_exp()]
        if is_op(base, ops.EXP) and span.index in symbols(base)
    }
    terms = sp.Add.make_args(sp.expand_mul(sp.Add(*exponents.values())))
    own = [term for term in terms if span.index in symbols(term)]
    if not own or all(is_relative(x, span) for x in exponents.values()) or any(span.time in symbols(x) for x in own):
        return None, weight
    levels = [sp.Mul(*(factor for factor in factors(term) if span.index in symbols(factor))) for term in own]
    scales = [term / level for term, level in zip(own, levels, strict=True)]
    rest = sp.Add(*(term for term in terms if term not in own))
    return Exponent(span, scales, levels, rest), weight / sp.Mul(*exponents)
