"""A graph that the caller gives as a list of edges: two rows of node numbers, with each edge both ways.

Its pattern is those edges and then the diagonal. rewrite/sparse_graphs.py says what is read of that.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.driver.pass_manager import Lowering
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read, is_op, reads
from eqc.compiler.ir.program import Domain, Program
from eqc.compiler.ir.traversal import transform
from eqc.compiler.rewrite.sparse_graphs import store_on_edges


def edge_count(graph: str) -> Expr:
    return sp.Symbol(f"{graph}.edges", integer=True, nonnegative=True)


def on_edges(program: Program, lowering: Lowering) -> Program:
    """An entry's number is all in its low digit, since the frameworks have true integers."""
    graphs = {name: (tensor, edge_count(name) + tensor.axes[0].size) for name, (tensor, _) in lowering.graphs.items()}
    stored = store_on_edges(program, graphs, lowering.results)
    tensors, high = dict(stored.tensors), {f"{name}.{part}_high" for name in graphs for part in ("own", "reverse")}
    for name, (graph, _) in graphs.items():
        for end in {f"{name}.from", f"{name}.to"} & tensors.keys():
            tensors[end] = replace(tensors[end], domain=Domain(graph.domain.kind, ONE, graph.axes[0].hi, origin=ONE))

    def simpler(node: Expr) -> Expr:
        if isinstance(node, Read) and node.name in high:
            return ZERO
        return TRUE if is_op(node, ops.OR) and any(_is_whole_pattern(node, name) for name in graphs) else node

    equations = (equation.map(lambda expr: transform(expr, simpler)) for equation in stored.equations)
    return replace(stored, tensors=tensors, equations=tuple(equations)).pruned(lowering.entry.results)


def _is_whole_pattern(alternatives: Expr, graph: str) -> bool:
    """An entry is an edge, or lies on the diagonal."""
    for (entry,) in (read.args for read in reads(alternatives) if read.name == f"{graph}.value"):
        value, first, second = (ops.INDEX(Read(f"{graph}.{part}", entry)) for part in ("value", "from", "to"))
        if ops.NE(value, 0) in alternatives.args and {ops.EQ(first, second), ops.EQ(second, first)} & {
            *alternatives.args
        }:
            return True
    return False
