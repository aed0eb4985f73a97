"""Axes whose length is written as 1. Values in; the same values, in shapes that fit each other, out.

An N × 1 matrix is also a column, and a 1 × 1 matrix a scalar. A size that only has the value 1 is none of this, since
it may be given another.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.ir.program import Axis


def units(env: Env, value: Value) -> list[Axis]:
    """Those of a vector or a matrix."""
    return [axis for axis in value.axes if env.sizes.resolve(axis.size) == 1] if value.rank <= 2 else []


def squeezed(env: Env, value: Value) -> Value:
    """Without them."""
    if not (own := units(env, value)):
        return value
    is_row = value.rank == 2 and own == [value.axes[0]]
    return replace(value.substitute({axis.index: axis.lo for axis in own}), row=is_row, loose=False)


def as_scalar(env: Env, value: Value) -> Value:
    """If it has one element."""
    return squeezed(env, value) if len(units(env, value)) == value.rank else value


def conformed(env: Env, values: Sequence[Value]) -> list[Value]:
    """Squeezed, unless they have one shape as they are."""
    if not any(units(env, value) for value in values):
        return list(values)
    first, *others = [value for value in values if value.axes and not value.loose] or values
    return list(values) if all(_may_agree(env, first, x) for x in others) else [squeezed(env, x) for x in values]


def comparable(env: Env, sides: Sequence[Value]) -> list[Value]:
    """The sides of a claim. A plain 0 has any shape, but another scalar makes a 1 × 1 matrix one too."""
    has_scalar = any(not side.axes and side.body != 0 for side in sides)
    return conformed(env, [as_scalar(env, side) for side in sides] if has_scalar else sides)


def stretched(env: Env, values: Sequence[Value]) -> list[Value]:
    """With an N × 1 or a 1 × N matrix repeated along a whole matrix among them."""
    if not any(units(env, value) for value in values):
        return list(values)
    matrices = (value for value in values if value.rank == 2 and not units(env, value))
    whole = next((value for value in matrices if not any(env.sizes.is_open(axis.size) for axis in value.axes)), None)

    def repeated(value: Value) -> Value:
        if whole is None or value.rank != 2 or not (own := units(env, value)):
            return value
        axes = tuple(long.fresh() if axis in own else axis for axis, long in zip(value.axes, whole.axes, strict=True))
        return replace(value.substitute({axis.index: axis.lo for axis in own}), axes=axes)

    return [repeated(value) for value in values]


def _may_agree(env: Env, a: Value, b: Value) -> bool:
    gaps = (env.sizes.resolve(x.size - y.size) for x, y in zip(a.axes, b.axes, strict=True))
    alike = (a.rank, a.is_row) == (b.rank, b.is_row)
    return alike and all(env.sizes.is_open(gap) or env.sizes.value(gap) == 0 for gap in gaps)
