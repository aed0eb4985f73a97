"""Tells a jump from a kink, and a kink from a smooth join, by evaluating a formula on both sides of a switch."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr

from ..evaluator import value
from ..scalars import INFINITY, PI, Read, is_op, replace_nodes, symbols

_TRIALS = 8
_GRID = np.sinh(np.linspace(-9, 9, 64) + 0.01)
"""Where the switch is looked for."""
_NEAR, _FAR = 1e-6, 1e-3
"""A true jump is as large over the first distance as over the second."""
_LEAST_JUMP = 1e-4
"""Relative to the value. Branches that were made to meet, such as a function and its asymptote, differ by less."""

Reals = NDArray[np.float64]


def jumps(formula: Expr, switch: Expr, order: int = 0) -> bool:
    """Does `formula` jump where `switch` changes its value, or its slope if `order` is 1? Reads vary freely."""
    leaves: dict[Expr, Expr] = {}

    def as_symbol(node: Expr) -> Expr | None:
        is_leaf = isinstance(node, Read) or is_op(node, "uniform")
        return leaves.setdefault(node, sp.Dummy()) if is_leaf else None

    switch = replace_nodes(switch, as_symbol)
    pivots, formula = list(leaves.values()), replace_nodes(formula, as_symbol)
    whole = sorted((symbols(formula) | symbols(switch)) - {INFINITY, PI, *leaves.values()}, key=str)
    generator = np.random.default_rng(0)
    for trial in range(_TRIALS):
        least = 0.1 if trial % 2 else -1
        known = {x: generator.uniform(least, 1) for x in leaves.values()}
        known |= {j: int(generator.integers(1, 4)) for j in whole}
        for pivot in pivots:
            point = _change(_along(switch, pivot, known), _along(sp.Add(*switch.args), pivot, known))
            if point is not None and _jumps_at(_along(formula, pivot, known), point, order):
                return True
    return False


def _along(expr: Expr, pivot: Expr, known: dict[Expr, float]) -> Callable[[Reals], Reals]:
    return lambda points: np.broadcast_to(value(expr, {**known, pivot: points}), points.shape).astype(float)


def _change(switch: Callable[[Reals], Reals], operands: Callable[[Reals], Reals]) -> float | None:
    """A point at which the switch changes while its operands are defined, near 0 if there are many."""
    points = _GRID
    for _ in range(8):
        (changes,) = np.nonzero(np.abs(np.diff(np.where(np.isfinite(operands(points)), switch(points), np.nan))) > 0)
        if not changes.size:
            return None
        first = changes[np.argmin(np.abs(points[changes]))]
        points = np.linspace(points[first], points[first + 1], len(_GRID))
    return float(points[0])


def _jumps_at(formula: Callable[[Reals], Reals], point: float, order: int) -> bool:
    steps = np.array([_NEAR, _FAR])
    below, here, above = (formula(point + side * steps) for side in (-1, 0, 1))
    with np.errstate(invalid="ignore"):
        near, far = np.abs((above + below - 2 * here) / steps if order else above - below)
    return bool(far / 2 < near < 2 * far and near > _LEAST_JUMP * max(abs(below[0]), abs(above[0])))
