"""Groups: `φ = {W, b}` is one long vector, and whatever is done to it is done to its members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Frame, NotYet, Value, Work, axis_of
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, symbols
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import Axis, Equation, Tensor, flat_position, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


def members_of(term: t.Apply, frame: Frame) -> tuple[str, ...]:
    found: list[str] = []
    for use in (use for use in term.operands if isinstance(use, t.Use)):
        if (value := frame.bindings.get(use.entity) or frame.work.values.get(use.entity)) is None:
            raise NotYet
        name = getattr(value.body, "name", "")
        if use.entity.kind == EntityKind.DEFINED and name not in frame.work.groups:
            raise error_at(
                Code.WRONG_KIND,
                f"{use.span.text} is defined, and a group lists parameters, states or other groups",
                use.span,
            )
        for member in frame.work.groups.get(name, (name,)):
            if member in found:
                raise error_at(Code.DECLARATION, f"{member} is in this group twice", use.span)
            found.append(member)
    return tuple(found)


@dataclass(frozen=True)
class _Stretch:
    """Consecutive entries of the vector: a whole member, or that part of it where the `fixed` indices have a value."""

    fixed: dict[Expr, Expr]
    axes: tuple[Axis, ...]
    position: Expr


def _stretches(members: Sequence[str], frame: Frame) -> tuple[dict[str, list[_Stretch]], Expr]:
    found, length = {name: list[_Stretch]() for name in members}, ZERO
    for name in members:
        for fixed, axes in _boxes(frame.work.tensors[name].axes, {}, frame):
            found[name].append(_Stretch(fixed, axes, length + flat_position(axes) + 1))
            length += sp.Mul(*(axis.size for axis in axes))
    return found, length


def _boxes(
    axes: tuple[Axis, ...], fixed: dict[Expr, Expr], frame: Frame
) -> Iterator[tuple[dict[Expr, Expr], tuple[Axis, ...]]]:
    """A family whose members differ in shape is taken a member at a time."""
    if not any(symbols(axis.size) & set(indices(axes)) for axis in axes):
        yield fixed, axes
        return
    lo, hi = (frame.work.sizes.value(end) for end in (axes[0].lo, axes[0].hi))
    if not (hi - lo).is_Integer:
        raise error_at(
            Code.UNKNOWN_SIZE, "a family of differing shapes can join a group only if its range has a value", frame.span
        )
    for k in range(lo, hi + 1):
        point = {axes[0].index: sp.Integer(k)}
        yield from _boxes(Value(ZERO, axes).substitute(point).axes, fixed | point, frame)


def _keeps_shape(members: Sequence[str], frame: Frame) -> bool:
    """Round one name that is no family, braces are also plain brackets."""
    return not members[1:] and not frame.work.tensors[members[0]].family


def joined(members: Sequence[str], parts: Sequence[Value], frame: Frame) -> Value:
    """One value from those whose first axes are each member's."""
    if _keeps_shape(members, frame):
        return parts[0]
    stretches, length = _stretches(members, frame)
    rest = Value(ZERO, parts[0].axes[len(frame.work.tensors[members[0]].axes) :]).fresh().axes
    context, own = frame.context([part.body for part in parts]), (axis_of(length, "p"), *rest)
    tensor = frame.work.declare(frame.stem, boxed((*context, *own)), frame.span)
    for name, part in zip(members, parts, strict=True):
        for stretch in stretches[name]:
            body = part.at(*stretch.fixed.values(), *indices(stretch.axes), *indices(rest))
            at = (*indices(context), stretch.position, *indices(rest))
            frame.emit(Equation(tensor.name, at, (*context, *stretch.axes, *rest), body))
    return Value(tensor.read(), own)


def whole(tensor: Tensor) -> Value:
    return Value(tensor.read(), tensor.axes).fresh()


def lower_group(term: t.Apply, frame: Frame) -> Value:
    members = members_of(term, frame)
    return joined(members, [whole(frame.work.tensors[name]) for name in members], frame)


def shared_out(name: str, new: Value, frame: Frame) -> dict[str, Value]:
    """What giving `new` to the tensor `name` gives to each of its members, or to itself if it is no group."""
    if (members := frame.work.groups.get(name)) is None:
        return {name: new}
    if _keeps_shape(members, frame):
        return {members[0]: new}
    stretches, parts = _stretches(members, frame)[0], {}
    for member in members:
        place = ONE
        for stretch in stretches[member]:
            place = select(all_of(ops.EQ(*pair) for pair in stretch.fixed.items()), stretch.position, place)
        parts[member] = Value(new.at(place), frame.work.tensors[member].axes).fresh()
    return parts


def is_group(entity: Entity, work: Work) -> bool:
    return entity.key in work.groups and entity in work.values
