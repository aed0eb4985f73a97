"""A scalar expression in; the same as integer arithmetic out, if it can only be an integer."""

from __future__ import annotations

import math
from collections.abc import Mapping

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRUE, Read, is_index, is_op
from eqc.compiler.ir.program import Tensor
from eqc.compiler.ir.traversal import rebuild

from .size_solver import SizeSolver


def as_index(expr: Expr, tensors: Mapping[str, Tensor], sizes: SizeSolver) -> Expr | None:
    if is_index(expr):
        return expr
    if isinstance(expr, Read):
        return ops.INDEX(expr) if expr.name in tensors and tensors[expr.name].domain.is_integer else None
    if is_op(expr, ops.FLOOR, ops.SIGN, ops.POISSON):
        return ops.INDEX(expr)
    if is_op(expr, ops.SELECT) and is_op(expr.args[2], ops.UNDEFINED):
        return None if as_index(expr.args[1], tensors, sizes) is None else ops.INDEX(expr)
    if is_op(expr, ops.POW):
        base, exponent = expr.args
        is_integer = as_index(base, tensors, sizes) is not None and _is_natural(exponent, tensors, sizes)
        return ops.INDEX(expr) if is_integer else None
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or is_op(expr, ops.SELECT, ops.MAXIMUM, ops.MINIMUM, ops.ABS)):
        return None
    kept = 1 if is_op(expr, ops.SELECT) else 0
    parts = [as_index(argument, tensors, sizes) for argument in expr.args[kept:]]
    converted = None if None in parts else rebuild(expr, [*expr.args[:kept], *parts])
    return converted if converted is not None and is_index(converted) else None


def _is_natural(expr: Expr, tensors: Mapping[str, Tensor], sizes: SizeSolver) -> bool:
    """Is it an integer and at least 0, by the ranges of its indices and the sets of what it reads?"""

    def limits(read: Expr) -> tuple[float, float]:
        lo = tensors[read.name].domain.lo if isinstance(read, Read) else None
        return float(lo) if lo is not None and lo.is_Number else -math.inf, math.inf

    index, loops = as_index(expr, tensors, sizes), (axis.map(sizes.resolve) for axis in sizes.ranges.values())
    return index is not None and Region(loops, TRUE, limits).bounds(index)[0] >= 0
