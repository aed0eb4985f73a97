"""Enumerates the points of a loop nest, for the checks that reasoning on intervals does not settle."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sympy import Expr

from eqc.compiler.interpreter.interpreter import value
from eqc.compiler.ir.expr import EXAMPLES, symbols
from eqc.compiler.ir.program import Axis

_MOST_POINTS = 1 << 22


def points(loops: Sequence[Axis], guard: Expr, exprs: Iterable[Expr]) -> tuple[dict[Expr, Any], list[Any]] | None:
    """The points that matter to `exprs`, as an array for each index, and the values there. None if too many."""
    exprs = list(exprs)
    needed = symbols(guard).union(*map(symbols, exprs))
    for loop in reversed(loops):
        needed |= symbols(loop.size) if loop.index in needed or symbols(loop.size) - {EXAMPLES} else set()
        needed |= {loop.index} if loop.size.is_Integer and loop.size <= 0 else set()
    at, count = {EXAMPLES: np.array([3])}, 1
    for loop in (loop for loop in loops if loop.index in needed):
        lo, hi = (np.broadcast_to(value(limit, at), count) for limit in (loop.lo, loop.hi))
        lengths = np.maximum(0, hi - lo + 1)
        if (count := int(lengths.sum())) > _MOST_POINTS:
            return None
        at = {index: np.repeat(values, lengths) for index, values in at.items()}
        at[loop.index] = np.arange(count) + np.repeat(lo + lengths - np.cumsum(lengths), lengths)
    inside = np.broadcast_to(value(guard, at), count).astype(bool)
    at = {index: values[inside] for index, values in at.items()}
    return at, [np.broadcast_to(value(expr, at), int(inside.sum())) for expr in exprs]
