"""Groups: `φ = {W, b}` is one long vector, and whatever is done to it is done to its members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, symbols
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import Axis, Equation, Tensor, flat_position, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


def members_of(term: t.Apply, env: Env) -> tuple[str, ...]:
    found: list[str] = []
    for use in (use for use in term.operands if isinstance(use, t.Use)):
        if (value := env.bindings.get(use.entity) or env.globals.values.get(use.entity)) is None:
            raise ShapePending
        name = getattr(value.body, "name", "")
        if use.entity.kind == EntityKind.DEFINED and name not in env.builder.groups:
            raise error_at(
                Code.WRONG_KIND,
                f"{use.span.text} is defined, and a group lists parameters, states or other groups",
                use.span,
            )
        for member in env.builder.groups.get(name, (name,)):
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


def _stretches(members: Sequence[str], env: Env) -> tuple[dict[str, list[_Stretch]], Expr]:
    found, length = {name: list[_Stretch]() for name in members}, ZERO
    for name in members:
        for fixed, axes in _boxes(env.builder.tensors[name].axes, {}, env):
            found[name].append(_Stretch(fixed, axes, length + flat_position(axes) + 1))
            length += sp.Mul(*(axis.size for axis in axes))
    return found, length


def _boxes(
    axes: tuple[Axis, ...], fixed: dict[Expr, Expr], env: Env
) -> Iterator[tuple[dict[Expr, Expr], tuple[Axis, ...]]]:
    """A family whose members differ in shape is taken a member at a time."""
    if not any(symbols(axis.size) & set(indices(axes)) for axis in axes):
        yield fixed, axes
        return
    lo, hi = (env.sizes.value(end) for end in (axes[0].lo, axes[0].hi))
    if not (hi - lo).is_Integer:
        raise error_at(
            Code.UNKNOWN_SIZE, "a family of differing shapes can join a group only if its range has a value", env.span
        )
    for k in range(lo, hi + 1):
        point = {axes[0].index: sp.Integer(k)}
        yield from _boxes(Value(ZERO, axes).substitute(point).axes, fixed | point, env)


def _keeps_shape(members: Sequence[str], env: Env) -> bool:
    """Round one name that is no family, braces are also plain brackets."""
    return not members[1:] and not env.builder.tensors[members[0]].family


def joined(members: Sequence[str], parts: Sequence[Value], env: Env) -> Value:
    """One value from those whose first axes are each member's."""
    if _keeps_shape(members, env):
        return parts[0]
    stretches, length = _stretches(members, env)
    rest = Value(ZERO, parts[0].axes[len(env.builder.tensors[members[0]].axes) :]).fresh().axes
    enclosing, own = env.enclosing([part.body for part in parts]), (axis_of(length, "p"), *rest)
    tensor = env.builder.declare(env.stem, boxed((*enclosing, *own)), env.span)
    for name, part in zip(members, parts, strict=True):
        for stretch in stretches[name]:
            body = part.at(*stretch.fixed.values(), *indices(stretch.axes), *indices(rest))
            at = (*indices(enclosing), stretch.position, *indices(rest))
            env.emit(Equation(tensor.name, at, (*enclosing, *stretch.axes, *rest), body))
    return Value(tensor.read(), own)


def whole(tensor: Tensor) -> Value:
    return Value(tensor.read(), tensor.axes).fresh()


def lower_group(term: t.Apply, env: Env) -> Value:
    members = members_of(term, env)
    return joined(members, [whole(env.builder.tensors[name]) for name in members], env)


def shared_out(name: str, new: Value, env: Env) -> dict[str, Value]:
    """What giving `new` to the tensor `name` gives to each of its members, or to itself if it is no group."""
    if (members := env.builder.groups.get(name)) is None:
        return {name: new}
    if _keeps_shape(members, env):
        return {members[0]: new}
    stretches, parts = _stretches(members, env)[0], {}
    for member in members:
        position = ONE
        for stretch in stretches[member]:
            position = select(all_of(ops.EQ(*pair) for pair in stretch.fixed.items()), stretch.position, position)
        parts[member] = Value(new.at(position), env.builder.tensors[member].axes).fresh()
    return parts


def is_group(entity: Entity, env: Env) -> bool:
    return entity.key in env.builder.groups and entity in env.globals.values
