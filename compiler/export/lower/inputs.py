"""The arrays that an exported function starts from: its arguments, what is stored, and what is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import sympy as sp
from sympy import Expr

from eqc.compiler.export.arrays import layout
from eqc.compiler.export.arrays.arithmetic import apply, cast
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, Source, named, node, number
from eqc.compiler.export.passes.draws import IS_PINNED, PINNED
from eqc.compiler.export.passes.edges import edge_count
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Tensor

from .values import Value

IN_TRAINING = node(Fn.INPUT, (), (Source.TRAINING, "training"), (), Kind.BOOL, is_number=True)


def source_node(source: Source, name: str, shape: Iterable[Expr | int] = (), kind: Kind = Kind.REAL) -> Node:
    return node(Fn.INPUT, (), (source, name), shape, kind, source in (Source.CONSTANT, Source.IS_GIVEN))


def counter(name: str) -> Node:
    """An argument that is a number of steps."""
    return node(Fn.INPUT, (), (Source.ARGUMENT, name), (), Kind.INT, is_number=True)


def input_value(tensor: Tensor, laws: Mapping[str, str], graphs: Mapping[str, Tensor] | None = None) -> Value:
    """`laws` has the distribution of each input that is drawn, and `graphs` those that are given by their edges."""
    name, shape, domain = tensor.name, [axis.size for axis in tensor.axes], tensor.domain
    if name in laws:
        return Value(node(Fn.DRAW, (), (laws[name], list(laws).index(name)), shape, Kind.REAL), tensor.axes)
    if name.endswith(IS_PINNED):
        return Value(source_node(Source.IS_GIVEN, name.removesuffix(IS_PINNED), kind=Kind.BOOL))
    if tensor.role == Role.CONST:
        return Value(source_node(Source.CONSTANT, name))
    if graphs and (graph := graphs.get(name.partition(".")[0])):
        return Value(_of_pattern(graph, name.partition(".")[2]), tensor.axes)
    source = Source.ARGUMENT if tensor.role == Role.GIVEN else Source.STORED
    x = source_node(source, name.removesuffix(PINNED), shape, Kind.INT if domain.is_integer else Kind.REAL)
    return Value(x if domain.origin or not domain.is_integer else cast(x, Kind.REAL), tensor.axes)


def _of_pattern(graph: Tensor, part: str) -> Node:
    count, nodes = edge_count(graph.name), graph.axes[0].size
    edges = source_node(Source.ARGUMENT, graph.name, (2, count), Kind.INT)
    own = node(Fn.ARANGE, (), (sp.S.Zero, 1), [nodes], Kind.INT)
    first, second = (
        named(layout.concat([layout.index_axis(edges, 0, sp.Integer(k)), own], 0), f"{graph.name}_{end}", graph.span)
        for k, end in enumerate(("from", "to"))
    )
    return {
        "from": first,
        "to": second,
        "value": cast(apply("ne", first, second), Kind.REAL),
        "own_low": apply("add", own, number(count)),
        "reverse_low": node(Fn.MATRIX, [first, second], ("mirrored",), first.shape, Kind.INT),
    }[part]
