"""Builds the nodes that only move elements, and leaves out those that would change nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import sympy as sp
from sympy import Expr

from .graph import Fn, Node, Slice, broadcast_shape, node

Item: TypeAlias = Expr | Slice | None


def whole(size: Expr) -> Slice:
    return Slice(sp.S.Zero, size)


def index(x: Node, items: Sequence[Item]) -> Node:
    if list(items) == [whole(size) for size in x.shape]:
        return x
    shape = [item.count if item else 1 for item in items if not isinstance(item, Expr)]
    if x.fn == Fn.FULL:
        return full(x.args[0], shape)
    is_whole = [item for item in items if item is not None] == [whole(size) for size in x.shape]
    if (
        is_whole and x.fn == Fn.INDEX and x.args[0].shape == tuple(shape) and None not in x.details
    ):  # it puts back axes of one element
        return x.args[0]
    return node(Fn.INDEX, [x], tuple(items), shape, x.kind)


def index_axis(x: Node, axis: int, item: Item) -> Node:
    return index(x, [item if k == axis else whole(size) for k, size in enumerate(x.shape)])


def permute(x: Node, order: Sequence[int]) -> Node:
    if x.fn == Fn.PERMUTE:
        return permute(x.args[0], [x.details[k] for k in order])
    if list(order) == list(range(x.rank)):
        return x
    shape = [x.shape[k] for k in order]
    return node(Fn.PERMUTE, [x], tuple(order), shape, x.kind)


def reordered_product(x: Node, order: Sequence[int]) -> Node | None:
    """The same product, computed with its axes in this order."""
    shape = [x.shape[k] for k in order]
    if x.fn == Fn.EINSUM:
        operands, result = x.details[0].split("->")
        return node(Fn.EINSUM, x.args, (f"{operands}->{''.join(result[k] for k in order)}",), shape, x.kind)
    if x.fn == Fn.MATMUL and is_transposition(order) and min(operand.rank for operand in x.args) > 1:
        return node(Fn.MATMUL, map(transposed, reversed(x.args)), (), shape, x.kind)
    return None


def is_transposition(order: Sequence[int]) -> bool:
    """Of the last two axes."""
    return tuple(order) == (*range(len(order) - 2), len(order) - 1, len(order) - 2)


def transposed(x: Node) -> Node:
    return permute(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def reshape(x: Node, shape: Sequence[Expr]) -> Node:
    x = x.args[0] if x.fn == Fn.RESHAPE else x
    if tuple(shape) == x.shape:
        return x
    if [size for size in shape if size != 1] == list(x.shape):
        return index(x, [None if size == 1 else whole(size) for size in shape])
    return node(Fn.RESHAPE, [x], (), shape, x.kind)


def full(number: Node, shape: Sequence[Expr | int]) -> Node:
    return node(Fn.FULL, [number], (), shape, number.kind)


def as_array(x: Node) -> Node:
    return full(x, ()) if x.is_number else x


def broadcast(x: Node, shape: Sequence[Expr]) -> Node:
    if x.is_number or x.fn == Fn.FULL:
        return full(x if x.is_number else x.args[0], shape)
    return x if x.shape == tuple(shape) else node(Fn.BROADCAST, [x], (), shape, x.kind)


def flip(x: Node, axis: int) -> Node:
    if x.fn == Fn.FLIP and x.details == (axis,):
        return x.args[0]
    return x if x.shape[axis] == 1 else node(Fn.FLIP, [x], (axis,), x.shape, x.kind)


def pad(x: Node, widths: Sequence[tuple[Expr | int, Expr | int]], fill: Node) -> Node:
    pairs = tuple((sp.sympify(before), sp.sympify(after)) for before, after in widths)
    if all(pair == (0, 0) for pair in pairs):
        return x
    shape = [size + sum(pair) for size, pair in zip(x.shape, pairs, strict=True)]
    return node(Fn.PAD, [x, fill], pairs, shape, x.kind)


def diagonal(x: Node, first: int, second: int) -> Node:
    shape = [*(size for k, size in enumerate(x.shape) if k not in (first, second)), x.shape[first]]
    return node(Fn.DIAGONAL, [x], (first, second), shape, x.kind)


def concat(parts: Sequence[Node], axis: int) -> Node:
    shape = [sum(x.shape[k] for x in parts) if k == axis else size for k, size in enumerate(parts[0].shape)]
    return node(Fn.CONCAT, parts, (axis,), shape, parts[0].kind)


def stack(parts: Sequence[Node], axis: int) -> Node:
    shape = parts[0].shape
    return node(Fn.STACK, parts, (axis,), (*shape[:axis], len(parts), *shape[axis:]), parts[0].kind)


def take(x: Node, positions: Node, axis: int) -> Node:
    shape = (*x.shape[:axis], *positions.shape, *x.shape[axis + 1 :])
    return node(Fn.TAKE, [x, positions], (axis,), shape, x.kind)


def take_along(x: Node, positions: Node, axis: int) -> Node:
    shape = list(broadcast_shape([x, positions]))
    shape[axis] = positions.shape[axis]
    return node(Fn.TAKE_ALONG, [x, positions], (axis,), shape, x.kind)
