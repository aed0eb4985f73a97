"""Tells a jump from a kink, and a kink from a smooth join, by evaluating a formula on both sides of a switch."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy import Expr

from eqc.compiler.interpreter.interpreter import value
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, Read, is_op, symbols
from eqc.compiler.ir.traversal import replace_nodes

_SCALES = 1, -1, 1, -1, 10, -10, 10, -10, 1000, -1000
"""Of the values of the reads in each trial. A negative scale allows both signs."""
_GRID = np.sinh(np.concatenate([np.linspace(-90, -10, 9), np.linspace(-9, 9, 64) + 0.01, np.linspace(10, 90, 9)]))
"""Where the switch is looked for."""
_STEPS = np.array([1e-9, 1e-7]), np.array([1e-6, 1e-4])
"""For a jump in the value, and in the slope. A true one is as large over the first distance as over the second."""
_LEAST_JUMP = 1e-6
"""Relative to the value. Branches that were made to meet, such as a function and its asymptote, differ by less."""

Reals = NDArray[np.float64]
Known = dict[Expr, float]


def jumps(formula: Expr, switch: Expr, order: int = 0) -> bool:
    """May `formula` jump where `switch` changes its value, or its slope if `order` is 1? Reads vary freely.

    It may, unless some trial finds a change that matters to it, and no trial finds a jump.
    """
    leaves: dict[Expr, Expr] = {}

    def as_symbol(node: Expr) -> Expr | None:
        is_leaf = isinstance(node, Read) or is_op(node, ops.UNIFORM, ops.ITEM, ops.LEN, ops.INTEGRAL)
        return leaves.setdefault(node, sp.Dummy()) if is_leaf else None

    switch = replace_nodes(switch, as_symbol)
    pivots, formula, matters = list(leaves.values()), replace_nodes(formula, as_symbol), order > 0
    for known in _trials(list(leaves.values()), symbols(formula) | symbols(switch)):
        for pivot in pivots:
            states = _along(switch, pivot, known)
            if (point := _change(states, _along(sp.Add(*switch.args), pivot, known))) is None:
                continue
            if _jumps_at(_along(formula, pivot, known), point, order):
                return True
            around = point + max(1, abs(point)) * np.array([-1e-3, 1e-3])
            one, other = (_along(formula, pivot, {**known, switch: state})(around) for state in states(around))
            matters |= bool(np.any(one != other))
    return not matters


def _trials(leaves: list[Expr], used: frozenset[Expr]) -> Iterator[Known]:
    generator, whole = np.random.default_rng(0), sorted(used - {INFINITY, PI, *leaves}, key=str)
    for scale in _SCALES:
        known = {leaf: abs(scale) * generator.uniform(0.1 if scale > 0 else -1, 1) for leaf in leaves}
        yield known | {index: int(generator.integers(1, 4)) for index in whole}


def _along(expr: Expr, pivot: Expr, known: Known) -> Callable[[Reals], Reals]:
    return lambda points: np.broadcast_to(value(expr, {**known, pivot: points}), points.shape).astype(float)


def _change(switch: Callable[[Reals], Reals], operands: Callable[[Reals], Reals]) -> float | None:
    """A point at which the switch changes while its operands are defined, near 0 if there are many."""
    points = _GRID
    for _ in range(10):
        (changes,) = np.nonzero(np.abs(np.diff(np.where(np.isfinite(operands(points)), switch(points), np.nan))) > 0)
        if not changes.size:
            return None
        first = changes[np.argmin(np.abs(points[changes]))]
        points = np.linspace(points[first], points[first + 1], len(_GRID))
    return float(points[0])


def _jumps_at(formula: Callable[[Reals], Reals], point: float, order: int) -> bool:
    steps = _STEPS[order] * max(1, abs(point))
    below, here, above = (formula(point + side * steps) for side in (-1, 0, 1))
    with np.errstate(all="ignore"):
        near, far = np.abs((above + below - 2 * here) / steps if order else above - below)
        return bool(far / 2 < near < 2 * far and near > _LEAST_JUMP * max(abs(below[0]), abs(above[0])))
