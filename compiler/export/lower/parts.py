"""What each equation gives its tensor, and how those parts are put together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import sympy as sp
from sympy import Expr

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import apply, cast
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, node, number
from eqc.compiler.export.operators import refusal
from eqc.compiler.ir.expr import symbols
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.program import IDENTITY, Axis, Equation, Tensor

from .digits import digits_of
from .reading import Positions
from .values import Value, elementwise, merged, without

_COMBINED: dict[EquationKind, str] = {
    Combine.PROD: "multiply", Combine.MAX: "maximum", Combine.MIN: "minimum", Combine.LOGSUMEXP: "logaddexp",
}  # fmt: skip


@dataclass(frozen=True)
class Part:
    """A box of a tensor's elements. Those in it that the equation leaves alone hold the identity."""

    box: tuple[Axis, ...]
    """With the tensor's own indices."""
    value: Value

    def meets(self, bounds: Sequence[tuple[float, float]]) -> bool:
        pairs = zip(self.box, bounds, strict=True)
        return all(not axis.hi.is_Integer or (axis.lo <= hi and lo <= axis.hi) for axis, (lo, hi) in pairs)

    def holds(self, bounds: Sequence[tuple[float, float]]) -> bool:
        pairs = zip(self.box, bounds, strict=True)
        return all(not axis.hi.is_Integer or (axis.lo <= lo and hi <= axis.hi) for axis, (lo, hi) in pairs)


def placed(value: Value, equation: Equation, tensor: Tensor) -> Part | None:
    """If the equation's free loops run once over a box. `value` is along those."""
    loops, box, axes, seen = {loop.index: loop for loop in equation.free}, list[Axis](), list[Axis](), list[Axis]()
    descending, spread = list[Axis](), list[Axis]()
    for subscript, axis in zip(equation.at, tensor.axes, strict=True):
        digits = digits_of(subscript, loops)
        if not digits or digits.step != 1 or set(seen) & set(digits.axes):
            return None
        if not ((digits.first - axis.lo).is_nonnegative and (axis.hi - digits.last).is_nonnegative):
            return None
        box.append(Axis(axis.index, digits.first, digits.last))
        seen += digits.axes
        if any(own.index in value.indices for own in digits.axes):
            axes, spread, descending = [*axes, box[-1]], [*spread, *digits.axes], [*descending, *digits.descending]
    if len(spread) == len(axes) and not descending:
        renamed = {old.index: new for old, new in zip(spread, axes, strict=True)}
        return Part(tuple(box), Value(value.node, tuple(renamed[index] for index in value.indices)))
    x = reduce(layout.flip, map(spread.index, descending), value.over(spread))
    return Part(tuple(box), Value(layout.reshape(x, [axis.size for axis in axes]), tuple(axes)))


def scattered(value: Value, equation: Equation, tensor: Tensor, positions: Positions) -> Value:
    """What falls on each element of the tensor, combined."""
    loops, plain, moving = {loop.index: loop for loop in equation.free}, dict[Axis, Axis](), dict[Axis, Value]()
    for subscript, axis in zip(equation.at, tensor.axes, strict=True):
        loop = loops.get(subscript)
        if loop and (loop.lo, loop.hi) == (axis.lo, axis.hi) and sum(subscript in symbols(s) for s in equation.at) == 1:
            plain[axis] = loop
        else:
            moving[axis] = positions(subscript, axis).map(layout.as_array)
    spread = merged(moving.values())
    assert not without(equation.free, (*spread, *plain.values()))
    terms, axes = value.over((*spread, *plain.values())), (*moving, *plain)
    places = [at.aligned(spread) for at in moving.values()]
    op, shape = Combine.SUM if IDENTITY.get(equation.op, 0) == 0 else equation.op, [axis.size for axis in axes]
    if op == Combine.LOGSUMEXP or (op != Combine.SUM and len(moving) > 1):
        raise refusal(f"a {op} whose terms go to computed places", equation.span)
    start = layout.full(number(IDENTITY[op], terms.kind), shape)
    if len(moving) == 1:
        count, (at,) = sp.Mul(*(axis.size for axis in spread)), places
        terms, places = layout.reshape(terms, (count, *shape[1:])), [layout.reshape(at, [count])]
    return Value(node(Fn.SCATTER, [start, terms, *places], (str(op),), shape, terms.kind), axes)


def assembled(parts: Sequence[Part], tensor: Tensor, op: EquationKind) -> Value:
    """An element that no part holds has the identity."""
    kind = Kind.INT if parts and all(part.value.node.kind == Kind.INT for part in parts) else Kind.REAL
    parts = [Part(part.box, part.value.map(partial(cast, kind=kind))) for part in parts]
    fill = number(IDENTITY.get(op, sp.S.Zero), kind)
    if not parts:
        return Value(fill)
    if (tiled := _tiled(parts, tensor)) is not None:
        return tiled
    combine = partial(apply, _COMBINED.get(op, "add"))
    return reduce(lambda *two: elementwise(combine, two, tensor.axes), (_padded(p, tensor, fill) for p in parts))


def _padded(part: Part, tensor: Tensor, fill: Node) -> Value:
    pairs = [(a, b) for a, b in zip(part.box, tensor.axes, strict=True) if a != b or a.index in part.value.indices]
    if all(own == axis for own, axis in pairs):
        return part.value
    x = layout.pad(part.value.over([own for own, _ in pairs]), [(a.lo - b.lo, b.hi - a.hi) for a, b in pairs], fill)
    return Value(x, tuple(axis for _, axis in pairs))


def _tiled(parts: Sequence[Part], tensor: Tensor) -> Value | None:
    """Of parts that lie end to end along one axis."""
    differing = [k for k, axis in enumerate(tensor.axes) if any(part.box[k] != axis for part in parts)]
    if len(differing) != 1:
        return None
    (k,) = differing
    parts = sorted(parts, key=lambda part: part.box[k].lo)
    ends: list[Expr] = [tensor.axes[k].lo, *(part.box[k].hi + 1 for part in parts)]
    if [part.box[k].lo for part in parts] != [a for a, _ in pairwise(ends)] or ends[-1] != tensor.axes[k].hi + 1:
        return None
    if all(tensor.axes[k].index not in part.value.indices and part.box[k].size == 1 for part in parts):
        others = without(tensor.axes, [tensor.axes[k]])
        return Value(layout.stack([part.value.over(others) for part in parts], k), tensor.axes)
    return Value(layout.concat([part.value.over(part.box) for part in parts], k), tensor.axes)
