"""Reads a subscript as a slice or a reshaping: indices that together take evenly spaced positions, once each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import affine
from eqc.compiler.ir.program import Axis


@dataclass(frozen=True)
class Digits:
    axes: tuple[Axis, ...]
    """The most significant first."""
    descending: tuple[Axis, ...]
    """Those along which the position falls."""
    first: Expr
    """The least position."""
    step: int

    @property
    def count(self) -> Expr:
        return sp.Mul(*(axis.size for axis in self.axes))

    @property
    def last(self) -> Expr:
        return self.first + self.step * (self.count - 1)


def linear(subscript: Expr, loops: Mapping[Expr, Axis]) -> tuple[dict[Axis, int], Expr] | None:
    """The coefficient of each index, and the constant."""
    terms = affine(subscript)
    if not all(term in loops or term == 1 for term in terms):
        return None
    return {loops[term]: weight for term, weight in terms.items() if term != 1}, sp.Integer(terms.get(sp.S.One, 0))


def least(weights: Mapping[Axis, int], constant: Expr) -> Expr:
    return constant + sum(weight * (axis.lo if weight > 0 else axis.hi) for axis, weight in weights.items())


def digits_of(subscript: Expr, loops: Mapping[Expr, Axis]) -> Digits | None:
    if (found := linear(subscript, loops)) is None:
        return None
    weights, constant = found
    axes = sorted(weights, key=lambda axis: (abs(weights[axis]), axis.size != 1))
    moving = [axis for axis in axes if axis.size != 1]
    step = span = abs(weights[moving[0]]) if moving else 1
    for axis in moving:
        if abs(weights[axis]) != span:
            return None
        span *= axis.size
    return Digits(tuple(axes[::-1]), tuple(a for a in axes if weights[a] < 0), least(weights, constant), step)
