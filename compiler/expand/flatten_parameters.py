"""Writes out a rule whose φ must really be one vector: a copy of the parameters, end to end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, Read, is_op, new_index, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import ENTRIES, Assign, Axis, Builder, Equation, Objective, Program, flat_position, indices
from eqc.compiler.ir.traversal import substitute

from .projections import nearest


@dataclass(frozen=True)
class _Stretch:
    """Where a parameter lies in φ."""

    name: str
    axes: tuple[Axis, ...]
    position: Expr

    @property
    def entry(self) -> Read:
        return Read(self.name, *indices(self.axes))


def joined_rule(program: Program, objective: Objective, builder: Builder) -> Iterator[Assign]:
    stretches, total = list[_Stretch](), 0
    for name in objective.params:
        axes = tuple(axis.fresh() for axis in program.tensors[name].axes)
        stretches.append(_Stretch(name, axes, total + flat_position(axes) + 1))
        total += volume(axes)
    sized, phi = {ENTRIES: sp.Integer(total)}, objective.phi
    for tensor in (program.tensors[name] for name in objective.tensors):
        axes = tuple(axis.map(lambda limit: substitute(limit, sized)) for axis in tensor.axes)
        builder.tensors[tensor.name] = replace(
            tensor, axes=axes, role=Role.TEMPORARY if tensor.name == phi else tensor.role
        )
    builder.equations += [Equation(phi, (s.position,), s.axes, s.entry, span=objective.span) for s in stretches]
    for equation in (e.substitute(sized) for name in objective.tensors for e in program.definitions[name]):
        body = equation.body
        if is_op(body, ops.PARTIAL) and body.args[1].name == phi:
            body = _by_each(builder, equation, stretches, Axis(new_index("p"), ONE, sized[ENTRIES]))
        elif is_op(body, ops.NEAREST):
            body = _nearest(builder, equation, stretches)
        elif is_op(body, ops.REPLACED):
            pairs = list[Expr]()
            for old, new in zip(body.args[1::2], body.args[2::2], strict=True):
                parts = _shared_out(builder, new, stretches) if old.name == phi else {old.name: new}
                pairs += [read for name, part in parts.items() for read in (Read(name), part)]
            body = ops.REPLACED(body.args[0], *pairs)
        builder.equations.append(replace(equation, body=body))
    for line in objective.lines:
        if phi in line.sources:
            parts = _shared_out(builder, Read(line.sources[phi]), stretches)
            line = replace(line, sources={name: part.name for name, part in parts.items()})
        yield line


def _by_each(builder: Builder, request: Equation, stretches: list[_Stretch], entries: Axis) -> Expr:
    """A derivative by φ, joined from those by the parameters."""
    y, x = request.body.args
    others = tuple(loop for loop in request.loops if loop.index in symbols(y))
    whole = builder.declare(request.tensor, (*others, entries), request.span)
    for stretch in stretches:
        asked = replace(request, body=ops.PARTIAL(y, stretch.entry), loops=(), guard=TRUE)
        loops, part = (*others, *stretch.axes), builder.define_over((*others, *stretch.axes), asked)
        builder.equations.append(
            Equation(whole.name, (*indices(others), stretch.position), loops, part, span=whole.span)
        )
    return whole.read(*indices(others), *x.args)


def _nearest(builder: Builder, request: Equation, stretches: list[_Stretch]) -> Expr:
    """Each parameter's part of a point is brought into that parameter's set."""
    (point,) = request.body.args
    whole = builder.declare(request.tensor, builder.tensors[point.name].axes, request.span)
    for stretch in stretches:
        param = replace(builder.tensors[stretch.name], axes=stretch.axes)
        part = nearest(builder, param, Read(point.name, stretch.position))
        builder.equations.append(Equation(whole.name, (stretch.position,), stretch.axes, part, span=whole.span))
    return whole.read(*point.args)


def _shared_out(builder: Builder, vector: Read, stretches: list[_Stretch]) -> dict[str, Read]:
    """Each parameter's part of a vector like φ. `vector` has the indices of all its axes but the last, as they do."""
    source, parts = builder.tensors[vector.name], {}
    for stretch in stretches:
        tensor = builder.declare(stretch.name, (*source.axes[:-1], *stretch.axes), source.span)
        entry = source.read(*indices(source.axes[:-1]), stretch.position)
        builder.equations.append(Equation(tensor.name, indices(tensor.axes), tensor.axes, entry, span=source.span))
        parts[stretch.name] = Read(tensor.name, *vector.args)
    return parts
