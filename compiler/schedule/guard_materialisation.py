"""Moves the guard of a large contraction into a copy of one of its tensors, so that the microkernel can take it.

A padded convolution gets an operand with a margin of zeros, and a causal sum an operand with a triangle of them. A
guard on the result is applied after the whole product has been computed, unless the product can be turned into a
gather first, as the derivative of a padded convolution can.

A zero in one operand hides the other only while that is finite. Parameters are, and a training step stops with an error
if its results are not; elsewhere the guard stays.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, points, volume
from eqc.compiler.analysis.dependence import Sweep, order
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir.expr import TRUE, Read, factors, is_op, new_index, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.ops import LE, SELECT, all_of, conjuncts, select
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_nodes, substitute


@dataclass(frozen=True)
class _Copy:
    """A tensor that stands in for a read. It has an axis of its own for each subscript that is a formula."""

    axes: tuple[Axis, ...]
    subscripts: tuple[Expr, ...]
    """Where the contraction takes it."""
    original: Read
    """The element that it stands for, by its own indices."""
    conditions: dict[Expr, Expr]
    """The parts of the guard that its indices decide, and each in terms of them."""


def with_masks(program: Program, is_training: bool, in_pieces: bool = False) -> Program:
    """With `in_pieces`, a margin is left to the zeros that a tensor starts with, and a cropped result needs none."""
    if not any(map(_is_guarded_product, program.equations)):
        return program
    builder, times = Builder(program, keep_equations=False), recurrence_indices(order(program))
    for equation in program.equations:
        forms = (_gathering(equation, times), equation) if _is_guarded_product(equation) else ()
        sums = (form for form in forms if form and form.bound)
        changed = (new for old in sums if (new := _unguarded(builder, old, times, is_training)) is not old)
        builder.equations.append(next(changed, equation))
    masked = builder.program()
    copies = masked.tensors.keys() - program.tensors.keys()

    def in_one_pass(equation: Equation) -> Equation:
        if equation.tensor in copies:
            return _inside_margin(equation)
        is_crop = isinstance(equation.body, Read) and equation.body.name in copies
        if (
            is_crop
            and not equation.bound
            and len(masked.definitions[equation.tensor]) == 1
            and equation.covers(masked.tensors[equation.tensor])
        ):
            return replace(equation, body=select(equation.guard, equation.body), op=Combine.ASSIGN, guard=TRUE)
        return equation

    return masked.with_equations(map(in_one_pass, masked.equations)) if in_pieces else masked


def _gathering(equation: Equation, times: frozenset[Expr]) -> Equation | None:
    """y[j + m] += w[m] x[j] as y[p] += w[m] x[p − m], if p has no more values than j. Each sum is then one piece."""
    if points(equation.loops) < cost_model.MIN_GATHERED_POINTS:
        return None
    found = equation
    for position in range(len(equation.at)):
        subscript = found.at[position]
        own = [loop for loop in found.loops if loop.index in symbols(subscript)]
        if len(own) < 2 or not times.isdisjoint(indices(own)) or any(loop.is_example for loop in own):
            continue
        old = max(own, key=extent)
        new = Axis(old.fresh().index, *map(sp.Integer, Region(found.loops, found.guard).bounds(subscript)))
        if slope(subscript, old.index) != 1 or extent(new) > extent(old):
            return None
        value = new.index - (subscript - old.index)
        loops = tuple(new if loop == old else loop for loop in found.loops)
        moved = found.substitute({old.index: value})
        guard = Region(loops).decide(all_of([moved.guard, LE(old.lo, value), LE(value, old.hi)]))
        found = replace(moved, loops=loops, guard=guard)
    return None if found is equation else found


def _inside_margin(equation: Equation) -> Equation:
    if equation.op != Combine.ASSIGN or not is_op(equation.body, SELECT) or equation.body.args[2] != 0:
        return equation
    region = Region(equation.loops, equation.body.args[0])
    loops = _bounding_box(equation.loops, region)
    is_box = Region(loops).decide(region.guard) == TRUE
    return replace(equation, loops=loops, body=equation.body.args[1]) if is_box else equation


def _bounding_box(axes: Iterable[Axis], region: Region) -> tuple[Axis, ...]:
    return tuple(x if x.is_example else Axis(x.index, *map(sp.Integer, region.bounds(x.index))) for x in axes)


def _is_guarded_product(equation: Equation) -> bool:
    if equation.op != Combine.SUM or symbols(equation.guard).isdisjoint(indices(equation.loops)):
        return False
    operands = factors(equation.body)
    is_product = len(operands) == 2 and set(operands) == set(equation.reads)
    return is_product and volume(equation.loops) >= cost_model.MIN_MASKED_POINTS


def recurrence_indices(items: Iterable[Equation | Sweep]) -> frozenset[Expr]:
    """The indices that recurrences run along. A copy must not reach across one."""
    found = set[Expr]()
    for sweep in (item for item in items if isinstance(item, Sweep)):
        for timed, origin in sweep.origins:
            found |= set(indices(origin.loops)) - set(indices(timed.loops))
        found |= recurrence_indices(sweep.body)
    return frozenset(found)


def _unguarded(builder: Builder, equation: Equation, times: frozenset[Expr], is_training: bool) -> Equation:
    loops = [loop for loop in equation.loops if loop.index not in times and not loop.is_example]
    moving = [part for part in conjuncts(equation.guard) if not symbols(part) <= times]
    if not moving or not symbols(all_of(moving)) <= set(indices(loops)) or not _is_dense(all_of(moving), loops):
        return equation
    result, operands = _copy(Read(equation.tensor, *equation.at), equation, moving, loops), factors(equation.body)
    left = [part for part in moving if part not in result.conditions]
    copies = [_copy(operand, equation, left, loops) for operand in operands]
    sizes = (volume(copy.axes) for copy in (result, *copies) if copy.conditions)
    if any(size * cost_model.MIN_MASK_REUSE > volume(equation.loops) for size in sizes):
        return equation
    are_finite = all(
        is_training or builder.tensors[other.name].role == Role.PARAM
        for copy, other in zip(copies, reversed(operands), strict=True)
        if copy.conditions
    )
    if not are_finite or any(part not in copies[0].conditions | copies[1].conditions for part in left):
        return equation
    plain = replace(equation, guard=all_of(part for part in conjuncts(equation.guard) if part not in moving))
    masked = (_masked(builder, plain, c) if c.conditions else x for c, x in zip(copies, operands, strict=True))
    plain = replace(plain, body=sp.Mul(*masked))
    return _cropped(builder, plain, result) if result.conditions else plain


def _is_dense(guard: Expr, loops: Sequence[Axis]) -> bool:
    """Does it hold at a fair fraction of the points, and somewhere at each end of each loop?"""
    draws, region, samples = random.Random(0), Region(loops, guard), cost_model.DENSITY_SAMPLES
    drawn = ({x.index: sp.Integer(draws.randint(int(x.lo), int(x.hi))) for x in loops} for _ in range(samples))
    reaches_ends = all(region.bounds(loop.index) == (loop.lo, loop.hi) for loop in loops)
    return reaches_ends and sum(substitute(guard, x) == TRUE for x in drawn) >= cost_model.MIN_MASK_DENSITY * samples


def _copy(read: Read, equation: Equation, parts: Sequence[Expr], movable: Sequence[Axis]) -> _Copy:
    own = {
        subscript: Axis(new_index("p"), *map(sp.Integer, Region(movable).bounds(subscript)))
        for subscript in read.args
        if not subscript.is_Atom and symbols(subscript) <= set(indices(movable))
    }
    axes: dict[Expr, Axis] = {}
    for subscript in read.args:
        if subscript in own:
            axes[subscript] = own[subscript]
        else:
            axes |= {loop.index: loop for loop in equation.loops if subscript.has(loop.index)}

    def renamed(expr: Expr) -> Expr:
        return replace_nodes(expr, lambda node: own[node].index if node in own else None)

    decided = {part: renamed(part) for part in parts if symbols(renamed(part)) <= set(indices(axes.values()))}
    return _Copy(tuple(axes.values()), tuple(axes), renamed(read), decided)


def _declared(builder: Builder, equation: Equation, copy: _Copy) -> Tensor:
    return builder.declare(copy.original.name, copy.axes, equation.span)


def _masked(builder: Builder, equation: Equation, copy: _Copy) -> Read:
    tensor, at = _declared(builder, equation, copy), indices(copy.axes)
    guard = all_of(part for part in conjuncts(equation.guard) if symbols(part) <= set(at))
    body = select(all_of(copy.conditions.values()), copy.original)
    builder.equations.append(
        replace(equation, tensor=tensor.name, at=at, loops=copy.axes, body=body, op=Combine.ASSIGN, guard=guard)
    )
    return tensor.read(*copy.subscripts)


def _cropped(builder: Builder, equation: Equation, copy: _Copy) -> Equation:
    """The product goes into the copy, and the equation that is left adds the part of it that was wanted."""
    tensor = _declared(builder, equation, copy)
    builder.equations.append(replace(equation, tensor=tensor.name, at=copy.subscripts))
    region = Region(copy.axes, all_of(copy.conditions.values()))
    loops = _bounding_box(copy.axes, region)
    guard = all_of([equation.guard, Region(loops).decide(region.guard)])
    return replace(equation, at=copy.original.args, loops=loops, body=tensor.read(), guard=guard)
