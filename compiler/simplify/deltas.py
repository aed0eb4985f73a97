"""A Kronecker delta under some loops in; the ways to remove one of the loops with it out.

Σ_j [2j = e] f(j) is [e is even, and e / 2 is in range] f(e / 2). The compiler's equations (normalise.py) and the
formulas of a derivation both lose their deltas in this way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE
from eqc.compiler.ir.ops import between
from eqc.compiler.ir.program import Axis


@dataclass(frozen=True)
class Solution:
    """The delta holds at one point of `axis` at most."""

    axis: Axis
    value: Expr
    exists: Expr
    """The condition that there is such a point. It takes the delta's place."""
    stride: int
    """The size of the index's coefficient. Unless it is 1, the value has a division."""


def solutions(delta: Expr, axes: Iterable[Axis], is_example: Callable[[Expr], bool]) -> Iterator[Solution]:
    """Of an equality of integers: those with the least stride first, and otherwise in the order of `axes`.

    An index over the examples only ever takes another's place, so `is_example` must tell them from all else.
    """
    gap = delta.args[0] - delta.args[1]
    steps = {axis: step for axis in axes if (step := slope(gap, axis.index))}
    for axis, step in sorted(steps.items(), key=lambda item: abs(item[1])):
        stride = abs(step)
        multiple = stride * axis.index - gap * (step // stride)
        if axis.is_example != is_example(multiple):
            continue
        if axis.is_example:
            if stride == 1:
                yield Solution(axis, multiple, TRUE, stride)
        elif stride == 1 or len(steps) == 1:
            value, is_divisible = ops.DIV(multiple, stride), ops.EQ(ops.MOD(multiple, stride), 0)
            yield Solution(axis, value, ops.AND(is_divisible, between(axis.lo, value, axis.hi)), stride)
