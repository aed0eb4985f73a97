"""A sum of products of arrays, as matrix products where it is one, and as `einsum` elsewhere."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, product
from string import ascii_letters

from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import apply
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, node
from eqc.compiler.ir.program import Axis

from .values import Value, elementwise, merged, without


def contracted(operands: Sequence[Value], bound: Sequence[Axis], order: Sequence[Axis]) -> Value:
    """Two at a time, those with the smallest product first. `order` is the one that the result's axes should have."""
    left = list(operands)

    def inner(*chosen: int) -> list[Axis]:
        elsewhere = {axis for k, other in enumerate(left) if k not in chosen for axis in other.axes}
        return [axis for axis in bound if axis not in elsewhere and any(axis in left[k].axes for k in chosen)]

    def cost(pair: tuple[int, int]) -> tuple[bool, int]:
        a, b = (left[k] for k in pair)
        axes = without(merged([a, b]), inner(*pair))
        return set(a.axes).isdisjoint(b.axes), volume(axis for axis in axes if axis.size.is_Integer or axis.is_example)

    for k, operand in enumerate(operands):
        left[k] = operand.reduced("sum", inner(k))
    while len(left) > 1:
        pair = min(combinations(range(len(left)), 2), key=cost)
        made = _pair(left[pair[0]], left[pair[1]], inner(*pair), order)
        left = [made, *(other for k, other in enumerate(left) if k not in pair)]
    return left[0]


def _pair(a: Value, b: Value, summed: Sequence[Axis], order: Sequence[Axis]) -> Value:
    if not summed or (set(a.axes) == set(b.axes) and len(a.axes) > 1):
        return elementwise(partial(apply, "multiply"), [a, b], order).reduced("sum", summed)
    every = without(merged([a, b], order), summed)
    wanted = (*(axis for axis in order if axis in every), *without(every, order))
    if forms := list(_matrix_forms(a, b, summed)):
        x, y, axes = min(forms, key=lambda form: (form[2] != wanted, sum(side.fn == Fn.PERMUTE for side in form[:2])))
        return Value(_solved(x, y) or node(Fn.MATMUL, [x, y], (), [axis.size for axis in axes], Kind.REAL), axes)
    shape = [axis.size for axis in wanted]
    letters = _letters([*wanted, *summed])
    first, second, result = ("".join(letters[axis] for axis in axes) for axes in (a.axes, b.axes, wanted))
    return Value(node(Fn.EINSUM, [a.node, b.node], (f"{first},{second}->{result}",), shape, Kind.REAL), wanted)


def _matrix_forms(a: Value, b: Value, summed: Sequence[Axis]) -> Iterator[tuple[Node, Node, tuple[Axis, ...]]]:
    """Each way to write it as `x @ y`, with the axes of the result."""
    for first, second in ((a, b), (b, a)) if len(summed) == 1 else ():
        for x, y in product(_transposes(first), _transposes(second)):
            if x.axes[-1] != summed[0] or y.axes[-2:][0] != summed[0]:
                continue
            rows, columns, stacks = x.axes[-2:-1], y.axes[-2:][1:], (x.axes[:-2], y.axes[:-2])
            axes = (*max(stacks, key=len), *rows, *columns)
            if (stacks[0] == stacks[1] or not all(stacks)) and len(set(axes)) == len(axes):
                yield x.node, y.node, axes


def _transposes(x: Value) -> Iterator[Value]:
    yield x
    if len(x.axes) > 1:
        axes = (*x.axes[:-2], x.axes[-1], x.axes[-2])
        yield Value(x.aligned(axes), axes)


def _solved(x: Node, y: Node) -> Node | None:
    """A⁻¹ y and x A⁻¹, without the inverse. The frameworks disagree on stacks of vectors, so A is one matrix."""
    for inverse, other, is_left in ((x, y, True), (y, x, False)):
        is_transposed = inverse.fn == Fn.PERMUTE
        inverse = inverse.args[0] if is_transposed else inverse
        if inverse.fn == Fn.MATRIX and inverse.details[0] == "inverse" and inverse.rank == 2 and other.rank <= 2:
            matrix = layout.permute(inverse.args[0], [1, 0]) if is_transposed == is_left else inverse.args[0]
            turn = list(range(other.rank))[:: 1 if is_left else -1]
            sides = layout.permute(other, turn)
            return layout.permute(node(Fn.MATRIX, [matrix, sides], ("solve",), sides.shape, Kind.REAL), turn)
    return None


def _letters(axes: Sequence[Axis]) -> dict[Axis, str]:
    """The user's own, where they differ."""
    letters: dict[Axis, str] = {}
    for axis in axes:
        spare = (x for x in (axis.index.name[:1], *"jkmnpqrs", *ascii_letters) if x in ascii_letters)
        letters[axis] = next(x for x in spare if x not in letters.values())
    return letters
