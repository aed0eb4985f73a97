"""Makes the cost of a graph follow its edges. A graph's *pattern* is its edges and its diagonal.

`restrict_to_edges` guards an equation by the pattern where it adds nothing elsewhere, or where nothing else is read.
The guards then pass through stabilising and differentiating like any others. `store_on_edges` comes last, and turns
each guarded pair of loops into one loop over the pattern's entries.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, INFINITY, ONE, TRUE, ZERO, Read, Tag, is_op, new_index
from eqc.compiler.ir.graph_encoding import RADIX
from eqc.compiler.ir.kinds import Combine, Role, SetKind
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import conjuncts, select
from eqc.compiler.ir.program import IDENTITY, Axis, Builder, Domain, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_nodes, transform

Link = tuple[str, frozenset[Expr]]
"""A graph, and two indices that lie on its pattern."""


@dataclass(frozen=True)
class Pair:
    """Two axes of a tensor that are restricted to a graph's pattern."""

    graph: str
    p: int
    q: int

    def link(self, subscripts: tuple[Expr, ...]) -> Link:
        return self.graph, frozenset((subscripts[self.p], subscripts[self.q]))

    def condition(self, subscripts: tuple[Expr, ...]) -> Expr:
        return _condition(self.link(subscripts))


def _condition(link: Link) -> Expr:
    ends = sorted(link[1], key=sp.default_sort_key)
    return ops.EDGE(Tag(link[0]), ends[0], ends[-1])


def _link(condition: Expr) -> Link:
    return condition.args[0].name, frozenset(condition.args[1:])


def restrict_to_edges(program: Program, graphs: Iterable[str], whole: Container[str]) -> Program:
    """The tensors in `whole` keep all their elements."""
    fills = {name: (Pair(name, 0, 1), ZERO) for name in graphs if name in program.tensors}
    links: dict[Equation, Link] = {}
    while found := _newly_constant(program, fills, links, whole):
        fills |= found
    demanded = _read_only_on_edges(
        program, [name for name in graphs if name in program.tensors], links, {*fills}, whole
    )
    links |= {
        e: pair.link(e.at) for name, pair in demanded.items() for e in program.definitions[name] if e not in links
    }

    def restricted(equation: Equation) -> Equation:
        def filled(node: Expr) -> Expr | None:
            if not isinstance(node, Read) or node.name not in fills or program.tensors[node.name].is_input:
                return None
            pair, fill = fills[node.name]
            return (
                node if pair.link(node.args) == links.get(equation) else select(pair.condition(node.args), node, fill)
            )

        if is_op(equation.body, ops.PARTIAL):
            return equation
        changed = equation.map(lambda expr: replace_nodes(expr, filled))
        return (
            replace(changed, guard=ops.AND(_condition(links[equation]), changed.guard))
            if equation in links
            else changed
        )

    return program.with_equations(map(restricted, program.equations))


def _newly_constant(
    program: Program, fills: Mapping[str, tuple[Pair, Expr]], links: dict[Equation, Link], whole: Container[str]
) -> dict[str, tuple[Pair, Expr]]:
    """The further tensors that are one number off a pattern. Equations that matter only on one are added to `links`."""
    found = {}
    for name, own in program.definitions.items():
        if not own or name in fills or own[0].op in PRIMITIVES or is_op(own[0].body, ops.PARTIAL):
            continue
        options = [_constant_off(equation, fills) for equation in own]
        if own[0].op != Combine.ASSIGN:
            for equation, values in zip(own, options, strict=True):
                for link in (link for link, value in values.items() if value == IDENTITY[equation.op]):
                    links[equation] = link
        for (graph, pair), value in options[0].items():
            subscripts = [position for position, subscript in enumerate(own[0].at) if subscript in pair]
            if name in whole or len(subscripts) != 2 or (own[0].op != Combine.ASSIGN and value != IDENTITY[own[0].op]):
                continue
            axes = Pair(graph, *subscripts)
            if all(values.get(axes.link(e.at)) == value for e, values in zip(own, options, strict=True)):
                found[name] = axes, value
                links.update({equation: axes.link(equation.at) for equation in own})
    return found


def _constant_off(equation: Equation, fills: Mapping[str, tuple[Pair, Expr]]) -> dict[Link, Expr]:
    """What an equation gives off each pattern that it mentions, where that is one number."""
    loops, found = set(indices(equation.loops)), {}
    for link in dict.fromkeys(fills[read.name][0].link(read.args) for read in equation.reads if read.name in fills):

        def off(node: Expr, link: Link = link) -> Expr:
            if isinstance(node, Read) and node.name in fills and fills[node.name][0].link(node.args) == link:
                return fills[node.name][1]
            if is_op(node, ops.EQ, ops.NE) and set(node.args) == link[1]:
                return FALSE if node.operator == ops.EQ else TRUE
            if node.is_Add and any(_is_minus_infinity(term) for term in node.args):
                return -INFINITY
            return ZERO if is_op(node, ops.EXP) and _is_minus_infinity(node.args[0]) else node

        if len(link[1]) == 2 and link[1] <= loops:
            value = transform(select(equation.guard, equation.body, IDENTITY[equation.op]), off)
            found.update({link: value} if value.is_Number or value == -INFINITY else {})
    return found


def _is_minus_infinity(term: Expr) -> bool:
    coefficient, rest = term.as_coeff_Mul()
    return bool(rest == INFINITY and coefficient < 0)


def _read_only_on_edges(
    program: Program, graphs: list[str], links: Mapping[Equation, Link], taken: set[str], whole: Container[str]
) -> dict[str, Pair]:
    """Every pair of node axes is first supposed to be, and dropped if some reader needs more."""
    hopes: dict[str, list[Pair]] = {}
    for name, own in program.definitions.items():
        if own and name not in taken and name not in whole and own[0].op not in PRIMITIVES:
            pairs = combinations(range(len(own[0].at)), 2)
            every = [Pair(graph, p, q) for p, q in pairs for graph in graphs if _fits(program, name, graph, p, q)]
            hopes[name] = [] if is_op(own[0].body, ops.PARTIAL) else every

    def is_served(reader: Equation, read: Read, pair: Pair) -> bool:
        own = (
            [links[reader]] if reader in links else [hope.link(reader.at) for hope in hopes.get(reader.tensor, ())[:1]]
        )
        return not is_op(reader.body, ops.PARTIAL) and (
            pair.link(read.args) in own or len(pair.link(read.args)[1]) == 1
        )

    changed = True
    while changed:
        before = dict(hopes)
        for name in reversed(hopes):
            uses = [(reader, read) for reader in program.readers[name] for read in reader.reads if read.name == name]
            hopes[name] = [pair for pair in hopes[name] if all(is_served(*use, pair) for use in uses)]
        changed = hopes != before
    return {name: pairs[0] for name, pairs in hopes.items() if pairs}


def _fits(program: Program, name: str, graph: str, p: int, q: int) -> bool:
    nodes = program.tensors[graph].axes[0]
    return all(
        e.at[p] != e.at[q] and all(Axis(e.at[k], nodes.lo, nodes.hi) in e.loops for k in (p, q))
        for e in program.definitions[name]
    )


def store_on_edges(program: Program, graphs: Mapping[str, tuple[Tensor, int]], whole: Container[str]) -> Program:
    """`graphs` has each one's declaration and the number of entries in its pattern. The runtime lists them."""
    storage = _Storage(program, graphs, whole)
    for equation in program.equations:
        storage.builder.equations.append(storage.converted(equation))
    return storage.builder.program()


class _Storage:
    def __init__(self, program: Program, graphs: Mapping[str, tuple[Tensor, int]], whole: Container[str]) -> None:
        self.program, self.graphs, self.builder = program, graphs, Builder(program, keep_equations=False)
        self.entries = {name: Axis(new_index("e"), ONE, sp.sympify(count)) for name, (_, count) in graphs.items()}
        self.stored = {name: (Pair(name, 0, 1), self._input(name, "value").name) for name in graphs}
        self._dense: dict[str, str] = {}
        for name, own in program.definitions.items():
            link = self._own_link(own[0]) if own and name not in whole else None
            subscripts = (
                [position for position, subscript in enumerate(own[0].at) if link and subscript in link[1]]
                if own
                else []
            )
            if (
                link
                and len(subscripts) == 2
                and all(self._own_link(e) == Pair(link[0], *subscripts).link(e.at) for e in own)
            ):
                pair, tensor = Pair(link[0], *subscripts), program.tensors[name]
                axes = [self.entries[link[0]] if k == pair.p else a for k, a in enumerate(tensor.axes) if k != pair.q]
                self.stored[name] = pair, self.builder.declare(name, axes, tensor.span).name

    def _input(self, graph: str, part: str, axis: Axis | None = None) -> Tensor:
        axes = (axis or self.entries[graph],)
        tensor = Tensor(f"{graph}.{part}", axes, Role.GIVEN, domain=Domain(SetKind.INTEGER), is_sorted=part == "from")
        self.builder.tensors[tensor.name] = tensor
        return tensor

    def _own_link(self, equation: Equation) -> Link | None:
        """The first guard that ties two whole loops over the nodes."""
        for link in (_link(part) for part in conjuncts(equation.guard) if is_op(part, ops.EDGE)):
            nodes = self.graphs[link[0]][0].axes[0]
            if equation.op not in PRIMITIVES and all(Axis(x, nodes.lo, nodes.hi) in equation.loops for x in link[1]):
                return link
        return None

    def _number(self, graph: str, kind: str, subscript: Expr) -> Expr:
        axis = self.graphs[graph][0].axes[0] if kind == "own" else None
        high, low = (ops.INDEX(self._input(graph, f"{kind}_{part}", axis).read(subscript)) for part in ("high", "low"))
        return RADIX * high + low + 1

    def converted(self, equation: Equation) -> Equation:
        link, target = self._own_link(equation), Read(equation.tensor, *equation.at)
        entry = self.entries[link[0]].fresh() if link else None
        listed = [read for read in equation.reads if read.name in self.stored and read.name not in self.graphs]
        along = [x for read in listed if self.stored[read.name][0].link(read.args) == link for x in read.args]
        # The end that is written comes first, so that the terms of each node lie together.
        ends = list(dict.fromkeys(x for x in (*equation.at, *along, *indices(equation.loops)) if link and x in link[1]))

        def on_edges(node: Expr) -> Expr | None:
            if is_op(node, ops.EDGE):
                return (
                    TRUE
                    if _link(node) == link
                    else ops.NE(Read(self._dense_copy(_link(node)[0], True), *node.args[1:]), 0)
                )
            if not isinstance(node, Read) or node.name not in self.stored:
                return None
            (pair, name), args = self.stored[node.name], [replace_nodes(subscript, on_edges) for subscript in node.args]
            if entry and pair.link(node.args) == link:
                forward = node.args[pair.p] == ends[0] or node.name in self.graphs
                number = entry.index if forward else self._number(pair.graph, "reverse", entry.index)
            elif node.args[pair.p] == node.args[pair.q]:
                number = self._number(pair.graph, "own", args[pair.p])
            else:
                return Read(self._dense_copy(node.name), *args)
            return Read(
                name, *(number if k == pair.p else subscript for k, subscript in enumerate(args) if k != pair.q)
            )

        target = replace_nodes(target, on_edges)
        equation = replace(equation.map(lambda expr: replace_nodes(expr, on_edges)), tensor=target.name, at=target.args)
        if link is None or entry is None:
            return equation
        nodes = {
            x: ops.INDEX(self._input(link[0], end).read(entry.index))
            for x, end in zip(ends, ("from", "to"), strict=True)
        }
        loops = tuple(entry if loop.index == ends[0] else loop for loop in equation.loops)
        return replace(equation, loops=loops).substitute(nodes)

    def _dense_copy(self, name: str, of_pattern: bool = False) -> str:
        """For a read that does not follow the edges. It costs the square of the nodes."""
        key = name + (" pattern" if of_pattern else "")
        if key not in self._dense:
            tensor, pair = (
                self.graphs[name][0] if name in self.graphs else self.program.tensors[name],
                self.stored[name][0],
            )
            self._dense[key], at = self.builder.declare(name, tensor.axes, tensor.span).name, indices(tensor.axes)
            copy = Equation(self._dense[key], at, tensor.axes, ONE if of_pattern else tensor.read(), span=tensor.span)
            self.builder.equations.append(self.converted(replace(copy, guard=pair.condition(at))))
        return self._dense[key]
