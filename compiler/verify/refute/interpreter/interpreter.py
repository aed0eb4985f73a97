"""The interpreter. An element of a tensor is computed when it is first read, and then kept.

A derivative, an evaluation bar, an expectation or an integral opens a *frame* in which some tensors have other values.
What depends on those is computed again there, and all else is read from the frame around it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, Operator, Read, is_op, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import reachable
from eqc.compiler.ir.theory import Theory
from eqc.compiler.verify.refute.arithmetic.asymptotic import NoExpansion
from eqc.compiler.verify.refute.arithmetic.budget import Impossible, Kept, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.decompositions import PRIMITIVE_VALUES
from eqc.compiler.verify.refute.arithmetic.numbers import Number, is_zero, level, plain, shortened, watch

from .closures import Formula, Indices, Loops, is_continuous
from .inverse_index import REDUCTIONS, Element, Piece, piece

Values = Callable[[Element], Number]


class CompiledTheory:
    """What all evaluations of one theory share: its equations as closures, and what depends on what."""

    def __init__(self, theory: Theory, requests: Mapping[Operator, Callable[[Frame, Piece, Indices], Number]]) -> None:
        self.theory, self.program, self.requests = theory, theory.program, requests
        self._masses: dict[str, Formula] = {}
        self._pieces: dict[str, list[Piece]] = {}
        self._axes: dict[str, Loops] = {}
        self._dependents: dict[frozenset[str], frozenset[str]] = {}

    def pieces(self, name: str) -> list[Piece]:
        if name not in self._pieces:
            self._pieces[name] = list(map(piece, self.program.definitions[name]))
        return self._pieces[name]

    def axes(self, name: str) -> Loops:
        if name not in self._axes:
            self._axes[name] = Loops(self.program.tensors[name].axes)
        return self._axes[name]

    def mass(self, name: str) -> Formula:
        """Of a discrete source, from its indices and then the outcome."""
        law = self.theory.laws[name]
        if name not in self._masses and law.outcome:
            self._masses[name] = Loops((*self.program.tensors[name].axes, law.outcome)).formula(law.mass)
        return self._masses.get(name, lambda frame, at: 1)

    def parents(self, name: str) -> list[str]:
        mass = self.theory.laws[name].mass if name in self.theory.laws else None
        return (
            self.program.sources(name)
            + [read.name for read in (() if mass is None else reads(mass))]
            + self._ends(name)
        )

    def _ends(self, name: str) -> list[str]:
        """What the set of a BOUND tensor depends on."""
        domain = self.program.tensors[name].domain
        return [read.name for end in (domain.lo, domain.hi) if end is not None for read in reads(end)]

    def ancestors(self, names: Iterable[str]) -> list[str]:
        return reachable(names, self.parents)

    @cached_property
    def _readers(self) -> Mapping[str, list[str]]:
        """An expectation reads what the laws of its sources do. A single draw is as it is, whatever its law."""
        found = {name: [equation.tensor for equation in readers] for name, readers in self.program.readers.items()}
        for equation in self.program.equations:
            for source in equation.body.args[1:] if is_op(equation.body, ops.EXPECTED) else ():
                for name in self.parents(source.name):
                    found[name].append(equation.tensor)
        for name in self.program.tensors:
            for end in self._ends(name):
                found[end] += found[name]
        return found

    def dependents(self, names: frozenset[str]) -> frozenset[str]:
        """These tensors, and those that change when they do. A mean does not change with what it averages over."""

        def readers(origin: str, name: str) -> Iterable[str]:
            for reader in self._readers[name]:
                body = self.program.definitions[reader][0].body
                if not (is_op(body, ops.EXPECTED) and Read(origin) in body.args[1:]):
                    yield reader

        if names not in self._dependents:
            self._dependents[names] = frozenset(n for name in names for n in reachable([name], partial(readers, name)))
        return self._dependents[names]

    @cached_property
    def integrands(self) -> frozenset[str]:
        return frozenset(name for name, t in self.program.tensors.items() if any(map(is_continuous, t.axes)))

    @cached_property
    def endless(self) -> frozenset[str]:
        """The integrands, and the sequences."""
        return frozenset(name for name, t in self.program.tensors.items() if any(a.hi == INFINITY for a in t.axes))


class Frame:
    def __init__(self, compiled: CompiledTheory, inputs: Any, level: int = 1) -> None:
        """`inputs` gives the sizes, the tensors that have no equations, and the unspecified functions."""
        self.compiled, self.inputs, self.level = compiled, inputs, level
        self.sizes, self.least_terms = inputs.sizes, inputs.least_terms
        self.parent: Frame | None = None
        self.changed: frozenset[str] = frozenset()
        self.fixed: Mapping[str, Values] = {}
        self.varied: Mapping[str, tuple[Callable[[Element, Number], Number], ...]] = {}
        self.abscissae: list[Number] = []
        self.values: dict[str, dict[Element, Number]] = {}
        self.rows: dict[Hashable, Any] = {}
        self.kept: dict[Hashable, Any] = {}
        """The frames within this one, gradients and whole matrices."""

    def within(self, changed: frozenset[str], fixed: Mapping[str, Values] | None = None) -> Frame:
        budget.spend(10)
        inner = Frame(self.compiled, self.inputs, self.level + 1)
        inner.parent, inner.changed, inner.abscissae = self, changed, self.abscissae
        inner.fixed, inner.varied = {**self.fixed, **(fixed or {})}, self.varied
        return inner

    def replacing(self, fixed: Mapping[str, Values]) -> Frame:
        """What is computed again here is a copy, which a derivative by the original does not reach."""
        inner = self.within(self.compiled.dependents(frozenset(fixed)), fixed)
        inner.varied = {name: moves for name, moves in self.varied.items() if name not in inner.changed}
        return inner

    def varying(self, name: str, move: Callable[[Element, Number], Number]) -> Frame:
        """Each element of the tensor is computed as usual, and then moved."""
        inner = self.within(self.compiled.dependents(frozenset([name])))
        inner.varied = {**self.varied, name: (*self.varied.get(name, ()), move)}
        return inner

    def mass(self, name: str, element: Element, outcome: Number) -> Number:
        return self.compiled.mass(name)(self, [*element, outcome])

    def _owner(self, name: str) -> Frame:
        frame = self
        while frame.parent and name not in frame.changed:
            frame = frame.parent
        return frame

    def read(self, name: str, element: Element) -> Number:
        values = self.values.get(name)
        if values is None:
            values = self.values[name] = self._owner(name).values.setdefault(name, {})
        value = values.get(element)
        if value is None:
            value = values[element] = self._owner(name)._evaluate(name, element)
        return value

    def _evaluate(self, name: str, element: Element) -> Number:
        budget.spend(5)
        if name in self.fixed:
            value = self._replaced(name, element)
        elif pieces := self.compiled.pieces(name):
            value = self._defined(name, pieces, element)
        else:
            value = self._input(name, element)
        value = shortened(value)
        if budget.tie_bits:
            watch(value)
        for move in self.varied.get(name, ()):
            value = move(element, value)
        return value

    def _replaced(self, name: str, element: Element) -> Number:
        with suppress(Kept):
            return self.fixed[name](element)
        return self._defined(name, self.compiled.pieces(name), element)

    def _input(self, name: str, element: Element) -> Number:
        if self.parent:
            return self.parent._input(name, element)
        if any(map(level, element)):
            raise NoExpansion
        if not self.compiled.axes(name).contains(self, element):
            raise Undefined
        value = self.inputs.element(self, name, element)
        if name in self.compiled.theory.laws and is_zero(plain(self.mass(name, element, plain(value)))):
            raise Impossible
        return value

    def _defined(self, name: str, pieces: list[Piece], element: Element) -> Number:
        kind = pieces[0].equation.op
        if kind in REDUCTIONS:
            starts = [(own, at) for own in pieces if (at := own.start(self, element)) is not None]
            if not starts:
                raise Undefined
            value = starts[0][0].reduced(self, element, starts[0][1])
            for own, at in starts[1:]:
                value = REDUCTIONS[kind][0](value, own.reduced(self, element, at))
            return value
        for own in pieces:
            if (at := own.start(self, element)) is None:
                continue
            if kind != Combine.ASSIGN:
                return self._of_matrix(own, at)
            if not (own.bound or own.tests or own.guard) and own.body:
                budget.spend(own.work)
                return own.body(self, at)
            if (point := next(own.points(self, element, at), None)) is not None:
                if own.body:
                    return own.body(self, point)
                return self.compiled.requests[own.equation.body.operator](self, own, point)
        raise Undefined

    def _of_matrix(self, own: Piece, at: Indices) -> Number:
        assert own.body is not None
        key, outer = (own, *at[:-2]), at[:-2]
        rows, columns = (own.loops.span(slot, self, at) for slot in (len(outer), len(outer) + 1))
        if key not in self.kept:
            matrix = [[own.body(self, [*outer, m, n]) for n in columns] for m in rows]
            self.kept[key] = PRIMITIVE_VALUES[own.equation.op](matrix)
        return self.kept[key] if own.bound else self.kept[key][at[-2] - rows.start][at[-1] - columns.start]
