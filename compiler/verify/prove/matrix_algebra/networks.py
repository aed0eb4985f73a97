"""Sums over indices in; words out.

A monomial under its sums is a graph, with a node for each index and an edge for each factor that has two. A path is a
product of matrices, and a cycle is a trace. A factor with one index is a vector at the end of a path, and a diagonal
matrix anywhere else. A subscript that is not summed picks an entry with a unit vector.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    Atom,
    Factor,
    Monomial,
    Number,
    Poly,
    conditions,
    is_natural,
    size_of,
    term,
)
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE
from eqc.compiler.verify.prove.theories.matrices.properties import is_entry_of, thin_size

from .words import Alphabet, Expression, Word

ENTRIES = (kinds.ELEMENT, kinds.INVERSE, kinds.OPAQUE)
_SPECTRA = (MatrixOp.EIGENVALUES, MatrixOp.SINGULAR_VALUES)
_THIN = (MatrixOp.SINGULAR_VALUES, MatrixOp.LEFT_VECTORS, MatrixOp.RIGHT_VECTORS)
_MOST_COPIES = 8


class _Tangled(Exception):
    """The graph is neither a path nor a cycle."""


@dataclass(frozen=True)
class Diagonal:
    """A diagonal letter, whose entry at `index` is `factor`."""

    index: Atom
    size: Poly
    factor: Factor


@dataclass
class _Graph:
    sizes: dict[Atom, Poly]
    """Each node runs from 1 to its size."""
    loops: dict[Atom, list[Factor]] = field(default_factory=dict)
    edges: list[tuple[frozenset[Atom], Factor]] = field(default_factory=list)
    is_defined: bool = False
    """Every factor has a value at every index."""

    def add(self, a: Atom, power: Number) -> None:
        nodes = frozenset(node for node in self.sizes if node in a.free)
        is_repeated = power.denominator == 1 and size_of(power) <= _MOST_COPIES
        for factor in [(a, 1 if power > 0 else -1)] * abs(int(power)) if is_repeated else [(a, power)]:
            if len(nodes) == 1:
                self.loops.setdefault(next(iter(nodes)), []).append(factor)
            elif len(nodes) == 2:
                self.edges.append((nodes, factor))
            else:
                raise _Tangled

    def at(self, node: Atom) -> list[tuple[frozenset[Atom], Factor]]:
        return [edge for edge in self.edges if node in edge[0]]


class Reader:
    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.diagonals: dict[Word, Diagonal] = {}
        self.defined: set[Word] = set()
        """The diagonal letters whose every entry has a value."""

    def expression(self, matrix: Matrix, context: Context, is_defined: bool = True) -> Expression:
        """A term that is no product is a letter of its own."""
        (i, j), (body, height, width) = b.opened(matrix.array.factors[0][0])
        parts = []
        for monomial, c in body.terms.items():
            inner = tuple(x for x in monomial if not x[0].free.isdisjoint((i, j)))
            outer = tuple(x for x in monomial if x not in inner)
            try:
                word = self._path(inner, {i: height, j: width}, context, is_defined and not conditions(outer))
            except _Tangled:
                word = self.alphabet.letter(Matrix.over((i, j), term(inner), height, width), 1)
            parts.append((word, term(outer, c)))
        return Expression.of(self.alphabet, parts)

    def closed(self, a: Atom, context: Context, is_defined: bool) -> Word | None:
        """The word whose trace is a sum, or an entry."""
        try:
            graph = self._graph(((a, 1),), {}, context, is_defined)
            word = self._closed(graph) if graph.sizes else None
        except _Tangled:
            return None
        return None if graph.edges or graph.loops else word

    def _path(self, monomial: Monomial, ends: dict[Atom, Poly], context: Context, is_defined: bool) -> Word:
        (i, height), (j, width) = ends.items()
        delta = f.zero(i.poly - j.poly).single
        if delta in conditions(monomial) and height == width:
            merged = b.substitute(term(x for x in monomial if x[0] is not delta), {j: i.poly})
            monomial, ends, j = _only(merged), {i: height}, i
        graph = self._graph(monomial, {k: n for k, n in ends.items() if n != ONE}, context, is_defined)
        word, has_arrived = ("", False) if height == ONE else self._walk(graph, i, j)
        if not has_arrived and width != ONE:
            if i is j:
                raise _Tangled
            word += self.alphabet.transposed(self._walk(graph, j, None)[0])
        if graph.edges or graph.loops:
            raise _Tangled
        return word

    def _graph(self, monomial: Monomial, ends: dict[Atom, Poly], context: Context, is_defined: bool) -> _Graph:
        summed, body = b.flattened(monomial)
        graph, flat = _Graph(dict(ends)), _only(body)
        for k in summed:
            found = b.limits(k, flat)
            if not found or not (found[0].free | found[1].free).isdisjoint((*summed, *ends)):
                raise _Tangled
            graph.sizes[k] = found[1] - found[0] + 1
            flat = _only(b.substitute(term(found[2]), {k: k.poly + found[0] - 1}))
        signs = [context.signs(size) for size in graph.sizes.values()]
        if conditions(flat) or ONE in graph.sizes.values() or not all(own <= NONNEGATIVE for own in signs):
            raise _Tangled
        graph.is_defined = is_defined and all(own == POSITIVE for own in signs)
        for a, e in flat:
            if a.kind in ENTRIES and is_natural(e) and e <= _MOST_COPIES:
                for _ in range(int(e)):
                    graph.add(_picked(a, graph, context), 1)
            else:
                graph.add(a, e)
        return graph

    def _closed(self, graph: _Graph) -> Word:
        start = min(graph.sizes, key=lambda node: len(graph.at(node)))
        size, loops = graph.sizes[start], graph.loops.get(start, [])
        if len(graph.at(start)) == 2:
            first, node = self._step(graph, start)
            rest, has_arrived = self._walk(graph, node, start)
            if not has_arrived:
                raise _Tangled
            return first + rest
        if not graph.edges and all(map(_is_never_a_vector, loops)):
            return self._diagonals(graph, start)
        if not graph.edges and len(loops) == 1 and (whole := _on_diagonal(loops[0][0], start, size)):
            del graph.loops[start]
            return self.alphabet.letter(whole, 1)
        return self.alphabet.transposed(self._vector(graph, start)) + self._walk(graph, start, None)[0]

    def _walk(self, graph: _Graph, node: Atom, stop: Atom | None) -> tuple[Word, bool]:
        """Take the path from a node out of the graph. With it, whether it reached `stop` and not a vector."""
        word = ""
        while node is not stop:
            if not (edges := graph.at(node)):
                last = self._vector(graph, node)
                return word + self._diagonals(graph, node) + last, False
            if len(edges) > 1:
                raise _Tangled
            word += self._diagonals(graph, node)
            letter, node = self._step(graph, node)
            word += letter
        return word + self._diagonals(graph, node), True

    def _step(self, graph: _Graph, node: Atom) -> tuple[Word, Atom]:
        nodes, factor = graph.at(node)[0]
        graph.edges.remove((nodes, factor))
        (other,) = nodes - {node}
        matrix = Matrix.over((node, other), term([factor]), graph.sizes[node], graph.sizes[other])
        return self.alphabet.letter(matrix, 1), other

    def _vector(self, graph: _Graph, node: Atom) -> Word:
        """Take one of a node's factors as a column. Without any, that is the column of ones."""

        def preference(factor: Factor) -> tuple[bool, bool]:
            diagonal = Matrix.diagonal(node, term([factor]), graph.sizes[node])
            return factor[0].kind != kinds.EQ, self.alphabet.find(diagonal) is not None

        options = [factor for factor in graph.loops.get(node, []) if not _is_never_a_vector(factor)]
        chosen = sorted(options, key=preference)[:1] if len(options) > 1 else options
        for factor in chosen:
            graph.loops[node].remove(factor)
        return self.alphabet.letter(Matrix.over((node, b.fresh()), term(chosen), graph.sizes[node], ONE), 0)

    def _diagonals(self, graph: _Graph, node: Atom) -> Word:
        word, size = "", graph.sizes[node]
        for factor in graph.loops.pop(node, []):
            word += self.alphabet.letter(Matrix.diagonal(node, term([factor]), size), 0, is_diagonal=True)
            self.diagonals.setdefault(word[-1], Diagonal(node, size, factor))
            if graph.is_defined:
                self.defined.add(word[-1])
        return word


def _only(p: Poly) -> Monomial:
    if list(p.terms.values()) != [1]:
        raise _Tangled
    return next(iter(p.terms))


def _is_never_a_vector(factor: Factor) -> bool:
    a, power = factor
    return a.kind != kinds.EQ and (power != 1 or is_entry_of(a, *_SPECTRA) or a.kind == kinds.EXP)


def _on_diagonal(a: Atom, index: Atom, size: Poly) -> Matrix | None:
    """The matrix of which `a` is the entry at (index, index)."""
    if a.kind not in ENTRIES or len(a.args) < 2 or any(index in x.free for x in a.args[:-2]):
        return None
    other = b.fresh()
    if not all(index in x.free for x in a.args[-2:]):
        return None
    body = b.rebuilt(a, 1, (), [*a.args[:-1], b.substitute(a.args[-1], {index: other.poly})])
    return Matrix.over((index, other), body, size, size)


def _picked(a: Atom, graph: _Graph, context: Context) -> Atom:
    """An entry with a new node, and a unit vector, for each of its last two subscripts that has no node."""
    args, known = list(a.args), set(graph.sizes)
    for positions, lo, hi in _axes(a, context):
        subscript = args[positions[0]]
        if subscript.free.isdisjoint(known) and lo != hi and context.holds(f.within(lo, subscript, hi)):
            node = b.fresh()
            graph.sizes[node] = hi - lo + 1
            graph.add(_only(f.zero(node.poly + lo - 1 - subscript))[0][0], 1)
            for position in positions:
                args[position] = node.poly + lo - 1
    if len(graph.sizes) == len(known):
        return a
    return _only(b.rebuilt(a, 1, (), args))[0][0]


def _axes(a: Atom, context: Context) -> Iterator[tuple[tuple[int, ...], Poly, Poly]]:
    """Where each subscript stands among an entry's arguments, and the range that it is taken to run over."""
    if a.kind == kinds.ELEMENT:
        for position in range(max(0, len(a.args) - 2), len(a.args)):
            indices = [x for x, _ in a.args[position].factors if x.kind != kinds.SIZE]
            if len(indices) == 1 and (ends := context.range_of(indices[0])):
                offset = a.args[position] - indices[0].poly
                yield from [] if indices[0] in offset.atoms else [((position,), ends[0] + offset, ends[1] + offset)]
        return
    matrix = Matrix.of(a.args[0])
    if len(a.args) < 3 or (count := thin_size(matrix, context) if is_entry_of(a, *_THIN) else matrix.rows) is None:
        return
    if not is_entry_of(a, *_SPECTRA):
        yield (1,), ONE, count if is_entry_of(a, MatrixOp.RIGHT_VECTORS) else matrix.rows
        yield (2,), ONE, count if is_entry_of(a, MatrixOp.LEFT_VECTORS) else matrix.columns
    elif a.args[1] == a.args[2]:
        yield (1, 2), ONE, count
