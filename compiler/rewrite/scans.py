"""Turns a cumulative reduction into a recurrence, so that it and its derivative take linear time.

A long product becomes one too while derivatives are pending: the adjoint of the recurrence needs no division.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr

from ..order import components
from ..program import IDENTITY, Axis, Builder, Equation, Program, examples_first, extent, indices
from ..regions import Region, inequalities, slope
from ..scalars import TRUE, Read, all_of, conjuncts, is_op, op, reads, symbols

_SHORTEST = 8
_COMBINE: dict[str, Callable[[Expr, Expr], Expr]] = {
    "sum": lambda a, b: a + b,
    "prod": lambda a, b: a * b,
    "max": lambda a, b: op("maximum", a, b),
    "min": lambda a, b: op("minimum", a, b),
}


def scans(program: Program) -> Program:
    builder = Builder(program, keep_equations=False)
    groups = components(program.tensors, program.sources)
    recurring = {name for group in groups for name in group if group[1:] or name in program.sources(name)}
    pending = any(is_op(equation.body, "partial") for equation in program.equations)
    for equation in program.equations:
        alone = len(program.definitions[equation.tensor]) == 1 and equation.covers(program.tensors[equation.tensor])
        scanned = _scanned(builder, equation, pending) if alone and equation.tensor not in recurring else None
        builder.equations.append(scanned or equation)
    return builder.program()


def _scanned(builder: Builder, equation: Equation, pending: bool) -> Equation | None:
    if equation.op not in _COMBINE or len(equation.bound) != 1:
        return None
    (loop,) = equation.bound
    limits = [part for part in conjuncts(equation.guard) if loop.index in symbols(part)]
    if loop.is_example or extent(loop) < _SHORTEST or limits[1:] or any(map(reads, limits)):
        return None
    if limits:
        gaps = inequalities(limits[0])
        step = slope(gaps[0], loop.index) if len(gaps) == 1 else None
        if step is None or abs(step) != 1:
            return None
        end, direction = loop.index - step * gaps[0], -step
        moving = symbols(end) & set(indices(equation.free))
        if not moving - symbols(equation.body):
            return None
    elif equation.op == "prod" and pending:
        end, direction = loop.hi, 1
    else:
        return None
    axis = Axis(loop.index, loop.lo - int(direction > 0), loop.hi + int(direction < 0))
    others = [free for free in equation.free if free.index in symbols(equation.body)]
    running = builder.declare(equation.tensor, examples_first([*others, axis]), equation.span)

    def at(place: Expr) -> Read:
        return Read(running.name, *(place if index == loop.index else index for index in indices(running.axes)))

    pair = (at(loop.index - direction), equation.body)[::direction]  # a tie goes to the lower index
    first = at(axis.lo if direction > 0 else axis.hi)
    pieces = (first, IDENTITY[equation.op], others), (at(loop.index), _COMBINE[equation.op](*pair), [*others, loop])
    for target, body, loops in pieces:
        piece = replace(equation, tensor=running.name, at=target.args, loops=tuple(loops), body=body)
        builder.equations.append(replace(piece, op="=", guard=TRUE))
    if not Region(equation.free).contains(end, axis):
        end = op("maximum", axis.lo, op("minimum", axis.hi, end))
    guard = all_of(part for part in conjuncts(equation.guard) if part not in limits)
    return replace(equation, loops=equation.free, body=at(end), guard=guard, op="=" if guard == TRUE else equation.op)
