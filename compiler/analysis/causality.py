"""Shows that a result at one position of a sequence needs no later position of the input.

Each tensor that depends on the input gets a clock, which gives each of its elements a time. The input's n-th element
has the time n. If no element is used before its time, then all that has a time up to n is fixed by the first n
elements of the input. The axis of each clock is a guess, but the offsets are solved from every use, so a wrong guess
can only lose a proof.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from sympy import Expr, Integer

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, ONE, STEPS, Op, Read, is_op, symbols
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis, Equation, Program, indices
from eqc.compiler.ir.traversal import substitute

from .cost_model import volume
from .integer_sets import Region
from .signs import Signs
from .uses import is_static, uses

_MOST_POINTS = 1024


@dataclass(frozen=True)
class Clock:
    axis: int | None
    """None where all the elements have one time, as if their subscript were 1."""
    offset: int = 0

    def time(self, subscripts: Sequence[Expr]) -> Expr:
        return (ONE if self.axis is None else subscripts[self.axis]) + self.offset


@dataclass(frozen=True)
class Timing:
    clocks: Mapping[str, Clock]
    """For each tensor that is computed from the input."""
    carried: Sequence[str]
    """Those with elements that are used after their time."""


class _Lag(NamedTuple):
    """By how much, at least and at most, the subscript that `reader` writes is beyond the one that it reads."""

    reader: str
    name: str
    least: float
    most: float


def timing(program: Program, source: str, results: Collection[str]) -> Timing | None:
    """`source` has one axis. The first axis of each result keeps time with it. None if nothing can be shown."""
    varying = [name for name in program.descendants([source]) if name != source]
    axes = {**dict.fromkeys(varying), **time_axes(program, source, results), source: 0}
    equations = [equation for name in varying for equation in program.definitions[name]]
    if not all(_keeps_time(equation, Clock(axes[equation.tensor])) for equation in equations):
        return None
    unfailing = (equation.map(lambda x: x.xreplace({ops.NO_BRANCH: ONE})) for equation in program.equations)
    signs = Signs(program.with_equations(unfailing))  # nothing is made of a value that fails
    lags = [lag for equation in equations for lag in _lags(equation, axes, signs)]
    due = {name: 1 - int(program.tensors[name].axes[0].lo) for name in (source, *results)}
    if (offsets := _offsets(lags, dict.fromkeys(axes, due[source]) | due, source)) is None:
        return None
    if any(offsets[name] != offset for name, offset in due.items()):
        return None
    late = {lag.name for lag in lags if lag.most + offsets[lag.reader] - offsets[lag.name] > 0}
    carried = [name for name in varying if name in late]
    if any(_is_drawn_afresh(e) for name in program.ancestors(carried) for e in program.definitions[name]):
        return None
    return Timing({name: Clock(axes[name], offsets[name]) for name in varying}, carried)


def time_axes(program: Program, source: str, results: Collection[str]) -> dict[str, int]:
    """Going back from the results, the axis of each tensor that moves with its reader's time, if one does."""
    varying, axes, order = set(program.descendants([source])), dict.fromkeys(results, 0), list(results)
    for name in order:  # grows as it is walked
        for equation in program.definitions[name]:
            for read, region in uses(equation):
                is_new = read.name in varying and read.name not in axes
                if is_new and (axis := _moving_with(equation.at[axes[name]], read, region)) is not None:
                    axes[read.name] = axis
                    order.append(read.name)
    return axes


def _moving_with(time: Expr, read: Read, region: Region) -> int | None:
    """The subscript at a fixed distance, or else one that shares an index, or one that a condition ties to it."""
    own = symbols(time)
    near = own.union(*(symbols(part) for part in conjuncts(region.guard) if symbols(part) & own))
    ranks = {
        axis: (not (subscript - time).is_Integer, not symbols(subscript) & own)
        for axis, subscript in enumerate(read.args)
        if symbols(subscript) & near
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def time_loop(equation: Equation, clock: Clock) -> Axis | None:
    """The loop that the time of the element written is a fixed distance from."""
    return next((loop for loop in equation.loops if (clock.time(equation.at) - loop.index).is_Integer), None)


def _keeps_time(equation: Equation, clock: Clock) -> bool:
    """Can the part of it that has one time be run alone? A loop that halts waits for all positions."""
    loop = time_loop(equation, clock)
    if is_op(equation.body, ops.SETTLED) or (loop is None and not clock.time(equation.at).is_Integer):
        return False
    return loop is None or equation.op not in PRIMITIVES or loop.index not in indices(equation.loops[-2:])


def _lags(equation: Equation, axes: Mapping[str, int | None], signs: Signs) -> Iterator[_Lag]:
    written = Clock(axes[equation.tensor]).time(equation.at)
    for read, region in uses(equation):
        if read.name in axes and not region.is_empty():
            lag = written - Clock(axes[read.name]).time(read.args)
            yield _Lag(equation.tensor, read.name, *_bounds(lag, region, signs))


def _bounds(lag: Expr, region: Region, signs: Signs) -> tuple[float, float]:
    """One that is not affine, such as a dilation of 2^l, is tried at each point if they are few."""
    least, most = Region(region.loops, region.guard, lambda x: (0 if signs(x) else -math.inf, math.inf)).bounds(lag)
    loops = [loop for loop in region.loops if loop.index in symbols(lag)]
    if least < 0 and is_static(lag) and lag.has(Op) and volume(loops) <= _MOST_POINTS:
        points = product(*(map(Integer, range(int(loop.lo), int(loop.hi) + 1)) for loop in loops))
        values = [substitute(lag, dict(zip(indices(loops), point, strict=True))) for point in points]
        if all(value.is_Integer for value in values):
            return max(least, int(min(values))), min(most, int(max(values)))
    return least, most


def _offsets(lags: Sequence[_Lag], wanted: Mapping[str, int], source: str) -> dict[str, int] | None:
    """Offsets at which nothing is used early, and that differ from those wanted only where they must (Bellman–Ford).

    First what is read moves earlier, to suit its readers. Then the source goes back, and pushes its readers later.
    """
    if any(lag.least == -math.inf for lag in lags):
        return None
    offsets = dict(wanted)
    for is_pushing in (False, True):
        offsets[source] = wanted[source]
        for _ in range(len(offsets) + 1):
            before = dict(offsets)
            for lag in lags:
                if (early := offsets[lag.name] - offsets[lag.reader] - lag.least) > 0:
                    offsets[lag.reader if is_pushing else lag.name] += int(early if is_pushing else -early)
            if offsets == before:
                break
        else:
            return None
    return offsets


def _is_drawn_afresh(equation: Equation) -> bool:
    """Each evaluation has its own random numbers, so what is made of them does not last."""
    return any(symbols(part) & {KEY, STEPS} for part in (equation.body, equation.guard, *equation.at))
