"""Sizes far beyond those that are tried in turn: where they cost nothing, or an inequality is heading to fail."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

from eqc.compiler.ir.expr import symbols
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, Undefined, budget
from eqc.compiler.verify.refute.interpreter.closures import size_key
from eqc.compiler.verify.refute.interpreter.points import Manner

from .sizing import Choice
from .strategy import Exploration, Found
from .trials import Failure, judge

_FREE = (10**4, 10**6, 10**9, 10**18, 10**100)
_FIRST, _STEP = 16, 4
_CHEAP = 12_000.0
"""The work that one point may take, while nothing suggests a failure."""


def reach_far(exploration: Exploration, work: float) -> None:
    """Raises Found. `work` is only spent on a claim that looks as if it will fail within it."""
    if exploration.estimated:
        return
    sizing, in_ranges = exploration.sizing, _sizes_in_ranges(exploration)
    for knob, (key, _) in enumerate(sizing.knobs[: sizing.open]):
        if in_ranges.isdisjoint([key, *sizing.formulas]):
            with budget.stage(_CHEAP):
                for choice in filter(None, (_with(exploration, knob, size) for size in _FREE)):
                    exploration.test(exploration.draw(choice, [Manner.POSITIVE]))
        elif exploration.problem.predicate.has_margin:
            with suppress(NoValue), budget.stage(work):
                _pursue(exploration, knob, work)


def _sizes_in_ranges(exploration: Exploration) -> set[str]:
    problem = exploration.problem
    program, claim, link = problem.theory.program, problem.predicate.claim, problem.predicate.link
    axes = [axis for name in problem.names for axis in program.tensors[name].axes]
    axes += [loop for name in problem.names for equation in program.definitions[name] for loop in equation.loops]
    axes += [*claim.loops, *link.left.axes, *link.right.axes]
    axes += [law.outcome for name, law in problem.theory.laws.items() if name in problem.names and law.outcome]
    return {size_key(symbol) for axis in axes for symbol in symbols(axis.lo) | symbols(axis.hi)}


def _with(exploration: Exploration, knob: int, size: int) -> Choice | None:
    choice = tuple(size if k == knob else 2 for k in range(len(exploration.sizing.knobs)))
    return None if exploration.sizing.sizes(choice) is None else choice


def _pursue(exploration: Exploration, knob: int, work: float) -> None:
    """The size grows for as long as the margin, extrapolated, runs out at a size that can be afforded."""
    end, start = budget.spent + work, exploration.draw(_with(exploration, knob, _FIRST) or (), [Manner.LEVEL])

    def margin(size: int, allowance: float) -> float:
        if (choice := _with(exploration, knob, size)) is None:
            raise Undefined
        result = judge(exploration.problem, replace(start, sizes=exploration.sizing.sizes(choice) or {}), allowance)
        if isinstance(result, Failure):
            raise Found(result)
        return result.margin

    size, margins, allowance = _FIRST, list[float](), _CHEAP
    while True:
        before = budget.spent
        margins.append(margin(size, allowance))
        if len(margins) > 1 and not margins[-1] < margins[-2]:
            return
        if len(margins) > 2:
            factor, allowance = 1.02 * _factor_to_zero(*margins[-3:]), end - budget.spent
            if factor * (budget.spent - before) > allowance:
                return
            if factor < _STEP:
                margin(math.ceil(factor * size), allowance)
        size *= _STEP


def _factor_to_zero(first: float, second: float, third: float) -> float:
    """By what the size must grow for the margin to vanish, if its drops from step to step are geometric."""
    drop, ratio = second - third, (second - third) / (first - second)
    if not 0 < ratio < math.inf:
        return math.inf
    if abs(ratio - 1) < 1e-6:
        steps = third / drop
    elif (power := 1 + third * (ratio - 1) / (drop * ratio)) > 0:
        steps = math.log(power) / math.log(ratio)
    else:
        return math.inf
    return float(_STEP ** min(steps, 100))
