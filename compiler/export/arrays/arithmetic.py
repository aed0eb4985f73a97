"""Builds the nodes that compute: functions of each element, choices, and reductions."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from .graph import Fn, Kind, Node, broadcast_shape, node, number, value_of
from .layout import as_array, broadcast

_CONDITIONS = ("lt", "le", "eq", "ne", "and", "or", "not", "isfinite")
_MOST_TERMS = 4


def apply(name: str, *operands: Node) -> Node:
    """The operands are of one kind."""
    if name in ("negate", "not") and operands[0].applies(name):
        return operands[0].args[0]
    if name == "exp" and operands[0].fn == Fn.ALONG and operands[0].details[0] == "log_softmax":
        return along("softmax", operands[0].args[0], operands[0].details[1])
    if name == "add" and operands[0].fn == Fn.MATMUL and operands[1].shape == operands[0].shape[-1:] != ():
        x, matrix = operands[0].args
        if matrix.fn == Fn.PERMUTE and matrix.rank == 2:
            return node(Fn.AFFINE, [x, matrix.args[0], operands[1]], (), operands[0].shape, Kind.REAL)
    kind = Kind.BOOL if name in _CONDITIONS else next((x.kind for x in operands if x.kind == Kind.REAL), Kind.INT)
    return node(Fn.APPLY, operands, (name,), broadcast_shape(operands), kind)


def cast(x: Node, kind: Kind) -> Node:
    if x.kind == kind:
        return x
    if kind == Kind.BOOL:
        return apply("ne", uncast(x), number(0))
    if (value := value_of(x)) is not None and (kind == Kind.REAL or value.is_integer):
        return number(value, kind)
    if x.fn == Fn.ARANGE:
        return node(Fn.ARANGE, (), x.details, x.shape, kind)
    if x.fn == Fn.CHOOSE and any(branch.fn == Fn.CAST for branch in x.args[1:]):
        return choose(x.args[0], cast(x.args[1], kind), cast(x.args[2], kind))
    if x.fn == Fn.CAST and x.kind == Kind.REAL:
        return cast(x.args[0], kind)
    return node(Fn.CAST, [x], (), x.shape, kind)


def uncast(x: Node) -> Node:
    """The whole numbers that it was made real from."""
    return x.args[0] if x.fn == Fn.CAST and x.args[0].kind == Kind.INT else x


def where(condition: Node, then: Node, otherwise: Node) -> Node:
    if condition.applies("not"):
        return where(condition.args[0], otherwise, then)
    if then.fn == Fn.WHERE and then.args[0] is condition and then.args[1].shape == then.shape:
        then = then.args[1]
    if (value_of(then), value_of(otherwise)) == (1, 0):
        return cast(condition, then.kind)
    if then.is_number and otherwise.is_number and not condition.is_number:
        then = as_array(then)  # which gives the result its precision
    operands = condition, then, otherwise
    return node(Fn.WHERE, operands, (), broadcast_shape(operands), then.kind)


def choose(flag: Node, then: Node, otherwise: Node) -> Node:
    if flag.applies("not"):
        return choose(flag.args[0], otherwise, then)
    shape = broadcast_shape([then, otherwise])
    if not (then.is_number and otherwise.is_number):
        then, otherwise = broadcast(then, shape), broadcast(otherwise, shape)
    return then if then is otherwise else node(Fn.CHOOSE, [flag, then, otherwise], (), shape, then.kind)


def reduce(name: str, x: Node, axes: Sequence[int]) -> Node:
    if not axes:
        return x
    if name == "sum" and x.fn == Fn.REDUCE and x.details[0] == name:
        kept = [k for k in range(x.args[0].rank) if k not in x.details[1]]
        return reduce(name, x.args[0], [*x.details[1], *(kept[k] for k in axes)])
    if name == "sum" and x.fn == Fn.EINSUM:
        operands, result = x.details[0].split("->")
        kept = [k for k in range(x.rank) if k not in axes]
        return node(
            Fn.EINSUM, x.args, (f"{operands}->{''.join(result[k] for k in kept)}",), [x.shape[k] for k in kept], x.kind
        )
    if name == "sum" and x.fn == Fn.STACK and x.details == tuple(axes) and len(x.args) <= _MOST_TERMS:
        return functools.reduce(lambda a, b: apply("add", a, b), x.args)
    shape = [size for k, size in enumerate(x.shape) if k not in axes]
    return node(Fn.REDUCE, [x], (name, tuple(sorted(axes))), shape, Kind.INT if name.startswith("arg") else x.kind)


def along(name: str, x: Node, axes: Sequence[int], *parameters: Node) -> Node:
    return node(Fn.ALONG, [x, *parameters], (name, tuple(sorted(axes))), x.shape, x.kind)
