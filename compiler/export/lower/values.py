"""An array whose axes are named by the indices of an equation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sympy import Expr

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import reduce
from eqc.compiler.export.arrays.graph import Node
from eqc.compiler.ir.program import Axis, indices


@dataclass(frozen=True)
class Value:
    """It is the same all along any index that it has no axis for."""

    node: Node
    axes: tuple[Axis, ...] = ()

    @property
    def indices(self) -> tuple[Expr, ...]:
        return indices(self.axes)

    def positions(self, axes: Iterable[Axis]) -> list[int]:
        return [self.indices.index(axis.index) for axis in axes]

    def map(self, change: Callable[[Node], Node]) -> Value:
        return Value(change(self.node), self.axes)

    def aligned(self, axes: Sequence[Axis], keeps_rank: bool = False) -> Node:
        """An array that broadcasts to `axes`, which include its own."""
        own = [axis for axis in axes if axis.index in self.indices]
        if not own and not (keeps_rank and axes):
            return self.node
        x = layout.permute(layout.as_array(self.node), self.positions(own))
        first = 0 if keeps_rank else list(axes).index(own[0])
        return layout.index(x, [layout.whole(axis.size) if axis in own else None for axis in axes[first:]])

    def over(self, axes: Sequence[Axis]) -> Node:
        """An array with just these axes."""
        return layout.broadcast(self.aligned(axes), [axis.size for axis in axes])

    def including(self, axes: Iterable[Axis]) -> Value:
        every = (*self.axes, *(axis for axis in axes if axis.index not in self.indices))
        return self if every == self.axes else Value(self.over(every), every)

    def reduced(self, name: str, axes: Sequence[Axis]) -> Value:
        x = self.including(axes)
        return Value(reduce(name, x.node, x.positions(axes)), without(x.axes, axes))


def without(axes: Iterable[Axis], others: Iterable[Axis]) -> tuple[Axis, ...]:
    dropped = set(indices(others))
    return tuple(axis for axis in axes if axis.index not in dropped)


def merged(values: Iterable[Value], order: Sequence[Axis] = ()) -> tuple[Axis, ...]:
    """Their axes, so that the widest needs no transposing, nor if possible the others. `order` settles the rest."""
    axes: list[Axis] = []
    rank = {index: k for k, index in enumerate(indices(order))}
    for value in sorted(values, key=lambda value: -len(value.axes)):
        for k, axis in enumerate(value.axes):
            if axis.index not in indices(axes):
                at = [
                    indices(axes).index(other.index) if other.index in indices(axes) else None for other in value.axes
                ]
                first = max((position + 1 for position in at[:k] if position is not None), default=0)
                last = min((position for position in at[k:] if position is not None), default=len(axes))
                while first < last and rank.get(axes[first].index, -1) < rank.get(axis.index, len(rank)):
                    first += 1
                axes.insert(first, axis)
    return tuple(axes)


def elementwise(build: Callable[..., Node], operands: Sequence[Value], order: Sequence[Axis] = ()) -> Value:
    axes = merged(operands, order)
    return Value(build(*(operand.aligned(axes) for operand in operands)), axes)
