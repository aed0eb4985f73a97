"""One read of a stored array, as slices where the subscripts allow, and as gathers elsewhere.

A slice that runs past an end finds zeros there. Guards see to it that only padding uses them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import sympy as sp
from sympy import Expr

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.graph import Slice, number
from eqc.compiler.ir.program import Axis

from .digits import Digits, digits_of
from .values import Value, without

Positions = Callable[[Expr, Axis], Value]
"""From a subscript and the axis that it is on, to positions within that axis."""


def read(stored: Value, subscripts: Mapping[Expr, Expr], loops: Mapping[Expr, Axis], positions: Positions) -> Value:
    """`subscripts` has one for each index of `stored`."""
    sliced, gathered, used = dict[Axis, Digits](), dict[Axis, Expr](), set[Axis]()
    stored, pairs = Value(stored.node, tuple(axis.fresh() for axis in stored.axes)), stored.indices
    for axis, index in zip(stored.axes, pairs, strict=True):
        digits = digits_of(subscripts[index], loops)
        if digits and used.isdisjoint(digits.axes):
            sliced[axis], used = digits, used | set(digits.axes)
        else:
            gathered[axis] = subscripts[index]
    value = _sliced(stored, sliced)
    for axis, subscript in gathered.items():
        twin = loops.get(subscript)
        if twin in value.axes and twin and (twin.lo, twin.hi) == (axis.lo, axis.hi):
            x = layout.diagonal(value.node, *sorted(value.positions([twin, axis])))
            value = Value(x, (*without(value.axes, [twin, axis]), twin))
        else:
            value = _gathered(value, axis, positions(subscript, axis))
    return value


def _sliced(stored: Value, sliced: Mapping[Axis, Digits]) -> Value:
    widths, items, axes = list[tuple[Expr, Expr]](), list[layout.Item](), list[Axis]()
    for axis in stored.axes:
        digits = sliced.get(axis) or Digits((axis,), (), axis.lo, 1)
        before, after = sp.Max(0, axis.lo - digits.first), sp.Max(0, digits.last - axis.hi)
        start = digits.first - axis.lo + before
        widths.append((before, after))
        items.append(Slice(start, digits.count, digits.step) if digits.axes else start)
        axes += digits.axes
    x = layout.index(layout.pad(stored.node, widths, number(0)), items)
    x = layout.reshape(x, [axis.size for axis in axes])
    for axis in (axis for digits in sliced.values() for axis in digits.descending):
        x = layout.flip(x, axes.index(axis))
    return Value(x, tuple(axes))


def _gathered(value: Value, axis: Axis, at: Value) -> Value:
    (k,), new = value.positions([axis]), without(at.axes, value.axes)
    axes = (*value.axes[:k], *new, *value.axes[k + 1 :])
    if new == at.axes:
        return Value(layout.take(value.node, at.node, k), axes)
    positions = at.aligned(axes, keeps_rank=True)
    count, shape = sp.Mul(*(own.size for own in new)), positions.shape
    x = layout.take_along(value.node, layout.reshape(positions, (*shape[:k], count, *shape[k + len(new) :])), k)
    return Value(layout.reshape(x, [own.size for own in axes]) if new else layout.index_axis(x, k, sp.S.Zero), axes)
