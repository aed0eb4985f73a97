"""Finds the reads that a derivative passes through, on its way from the value back to the variable.

Inside a recurrence everything depends on everything, tensor by tensor. But ∂E_k/∂x_k cannot pass through a read of
an earlier step, from which no path leads forward to x_k again. So each read is given a lag along an axis, and those
are dropped which lie only on paths that lag more than the variable does.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sympy import Expr

from eqc.compiler.analysis.dependence import Need, dependences, linked
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Equation, Program, reachable

from .partials import varying


@dataclass(frozen=True)
class Path:
    tensors: list[str]
    reads: Mapping[Equation, frozenset[Read]]
    recurs: bool
    """Are later elements of the variable made from this derivative, as in an inner descent?"""


def path(program: Program, request: Equation) -> Path:
    y, x = request.body.args
    recurs = request.tensor in program.ancestors([x.name])
    passed = _within_recurrence(program, request) if recurs else _between(program, y.name, x.name)
    reads: dict[Equation, frozenset[Read]] = {}
    for equation, read in passed:
        reads[equation] = reads.get(equation, frozenset()) | {read}
    names = [y.name, *(read.name for _, read in passed)] if passed or y.name == x.name else []
    return Path(list(dict.fromkeys(names)), reads, recurs)


def carries(equation: Equation, read: Read) -> bool:
    smooth = equation.op not in PRIMITIVES or PRIMITIVES[equation.op].adjoint is not None
    return smooth and read.name in varying(equation.body)


def _between(program: Program, y: str, x: str) -> list[tuple[Equation, Read]]:
    def readers(name: str) -> Iterable[str]:
        return (e.tensor for e in program.readers[name] if carries(e, Read(name)))

    def passed(name: str) -> list[tuple[Equation, Read]]:
        return [(e, r) for e in program.definitions[name] for r in e.reads if r.name in below and carries(e, r)]

    below = set(reachable([x], readers))
    names = reachable([y], lambda name: (read.name for _, read in passed(name)))
    return [step for name in names for step in passed(name)]


def _within_recurrence(program: Program, request: Equation) -> list[tuple[Equation, Read]]:
    equations, needs = program.equations, dependences(program)
    starts, goals = (
        [need.writer for need in needs if equations[need.reader] == request and need.read == end]
        for end in request.body.args
    )

    def within(lags: Mapping[Need, float], most: float) -> list[Need]:
        before = _distances(starts, [(need.reader, need.writer, lag) for need, lag in lags.items()])
        after = _distances(goals, [(need.writer, need.reader, lag) for need, lag in lags.items()])
        joined = (need for need in lags if need.reader in before and need.writer in after)
        return [need for need in joined if not before[need.reader] + lags[need] + after[need.writer] > most]

    needs = within({need: 0 for need in needs if carries(equations[need.reader], need.read)}, 0)
    y, x = request.body.args
    for position, subscript in enumerate(y.args):
        if (axis := linked(request, subscript, x.args)) is not None:
            time_axes = _time_axes({y.name: position, x.name: axis}, [(equations[n.reader], n.read) for n in needs])
            for sign in (1, -1):
                most = Region(request.loops, request.guard).bounds(sign * (subscript - x.args[time_axes[x.name]]))[1]
                needs = within({need: _lag(equations[need.reader], need.read, time_axes, sign) for need in needs}, most)
    return list(dict.fromkeys((equations[need.reader], need.read) for need in needs))


def _time_axes(time_axes: dict[str, int], steps: list[tuple[Equation, Read]]) -> dict[str, int]:
    """For each tensor, the axis that moves with those given. A poor choice only leaves more reads in the path."""
    known = 0
    while known != (known := len(time_axes)):
        for equation, read in steps:
            if equation.tensor in time_axes and read.name not in time_axes:
                axis = linked(equation, equation.at[time_axes[equation.tensor]], read.args)
                time_axes |= {} if axis is None else {read.name: axis}
    return time_axes


def _lag(equation: Equation, read: Read, time_axes: Mapping[str, int], sign: int) -> float:
    """How far, at least, the element read lies behind the element written."""
    if equation.tensor not in time_axes or read.name not in time_axes:
        return -math.inf
    distance: Expr = equation.at[time_axes[equation.tensor]] - read.args[time_axes[read.name]]
    return Region(equation.loops, equation.guard).bounds(sign * distance)[0]


def _distances(starts: Iterable[int], edges: list[tuple[int, int, float]]) -> dict[int, float]:
    """The shortest paths (Bellman–Ford). What still improves after as many rounds as edges is on a negative cycle."""
    found: dict[int, float] = dict.fromkeys(starts, 0)
    rounds, before = 0, None
    while before != (before := dict(found)):
        rounds += 1
        for source, target, length in edges:
            if source in found and found[source] + length < found.get(target, math.inf):
                found[target] = found[source] + length if rounds <= len(edges) else -math.inf
    return found
