"""The two ends of an ordered range in; whether it counts up or down out, where only one of the two makes sense.

A range may fall short by one step, and is then empty: t + 1, …, T counts up though t may be T.
"""

from __future__ import annotations

import math
from enum import IntEnum

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.ir.expr import symbols
from eqc.compiler.ir.program import indices


class Direction(IntEnum):
    DOWN = -1
    UNKNOWN = 0
    UP = 1


def direction(first: Expr, last: Expr, env: Env) -> Direction:
    """By the sizes' names, so that K, …, 1 counts down even where K is 1. Between two sizes, their values tell."""

    def named(expr: Expr) -> Expr:
        return env.sizes.by_name(env.sizes.resolve(expr))

    first, last, loops = named(first), named(last), [loop.map(named) for loop in env.loops]
    least, most = Region(loops, named(env.guard)).bounds(last - first)
    if (least, most) == (-1, -1):  # 2, …, 1 is empty, or counts down
        return Direction.UNKNOWN
    if _rises(least, most):
        return Direction.UP
    if _rises(-most, -least):
        return Direction.DOWN
    if (least, most) != (-math.inf, math.inf):
        return Direction.UNKNOWN
    if (gap := env.sizes.value(last - first)).is_Integer and not (first.is_Number or last.is_Number):
        return Direction.UNKNOWN if abs(gap) == 1 else Direction.DOWN if gap < 0 else Direction.UP
    unranged = set(indices(loop for loop in loops if env.sizes.is_open(loop.size)))

    def height(end: Expr) -> int:
        """An index whose range is still to be inferred lies between a number and a size."""
        return 0 if end.is_Number else 1 if symbols(end) & unranged else 2

    return Direction((height(last) > height(first)) - (height(last) < height(first)))


def _rises(least: float, most: float) -> bool:
    """From the bounds on the last end less the first."""
    return least >= 0 or (least == -1 and most > 1) or (math.isfinite(least) and most == math.inf)
