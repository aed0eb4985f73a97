"""Axes whose limits depend on other indices in; fixed ranges that hold them out."""

from collections.abc import Sequence

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.traversal import substitute


def widened(axis: Axis, others: Sequence[Axis]) -> Axis:
    """The range that holds `axis` at every value of the `others` on which its limits depend affinely."""
    lo, hi = axis.lo, axis.hi
    for other in reversed(others):
        if step := slope(lo, other.index):
            lo = substitute(lo, {other.index: other.lo if step > 0 else other.hi})
        if step := slope(hi, other.index):
            hi = substitute(hi, {other.index: other.hi if step > 0 else other.lo})
    return Axis(axis.index, lo, hi)


def boxed(axes: Sequence[Axis]) -> tuple[Axis, ...]:
    return tuple(widened(axis, axes[:position]) for position, axis in enumerate(axes))
