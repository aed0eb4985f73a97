"""The interpreter. An element of a tensor is computed when it is first read, and then kept.

A derivative, an evaluation bar, an expectation or an integral opens a *frame* in which some tensors have other values.
What depends on those is computed again there, and all else is read from the frame around it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from flint import arb, ctx, fmpq

from ..claims import Theory
from ..program import reachable
from ..scalars import Read, is_op, reads
from . import means
from .formulas import Indices, Loops, is_continuous
from .ledger import Undefined, ledger
from .matrices import MATRIX_FUNCTIONS
from .numbers import Number, compare, is_zero, plain, watch
from .pieces import REDUCTIONS, Element, Piece, piece
from .tapes import Tape
from .unknowns import Measure, NeedsValue, Space

Values = Callable[[Element], Number]


class Machine:
    """What all evaluations of one theory share."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.program = theory, theory.program
        self._pieces: dict[str, list[Piece]] = {}
        self._axes: dict[str, Loops] = {}
        self._dependents: dict[frozenset[str], frozenset[str]] = {}

    def pieces(self, name: str) -> list[Piece]:
        if name not in self._pieces:
            self._pieces[name] = list(map(piece, self.program.definitions[name]))
        return self._pieces[name]

    def axes(self, name: str) -> Loops:
        """With one more, for the outcome, if the tensor is a discrete source."""
        if name not in self._axes:
            self._axes[name] = Loops(self.program.tensors[name].axes)
        return self._axes[name]

    def parents(self, name: str) -> list[str]:
        mass = self.theory.laws[name].mass if name in self.theory.laws else None
        return self.program.sources(name) + [read.name for read in (() if mass is None else reads(mass))]

    def ancestors(self, names: Iterable[str]) -> list[str]:
        return reachable(names, self.parents)

    @cached_property
    def _readers(self) -> Mapping[str, list[str]]:
        """An expectation reads what the laws of its sources do. A single draw is as it is, whatever its law."""
        found = {name: [equation.tensor for equation in readers] for name, readers in self.program.readers.items()}
        for equation in self.program.equations:
            for source in equation.body.args[1:] if is_op(equation.body, "expected") else ():
                for name in self.parents(source.name):
                    found[name].append(equation.tensor)
        return found

    def dependents(self, names: frozenset[str]) -> frozenset[str]:
        """These tensors, and those that change when they do. A mean does not change with what it averages over."""

        def readers(origin: str, name: str) -> Iterable[str]:
            for reader in self._readers[name]:
                body = self.program.definitions[reader][0].body
                if not (is_op(body, "expected") and Read(origin) in body.args[1:]):
                    yield reader

        if names not in self._dependents:
            self._dependents[names] = frozenset(n for name in names for n in reachable([name], partial(readers, name)))
        return self._dependents[names]

    @cached_property
    def integrands(self) -> frozenset[str]:
        return frozenset(name for name, t in self.program.tensors.items() if any(map(is_continuous, t.axes)))


class Frame:
    def __init__(self, machine: Machine, inputs: Any, level: int = 1) -> None:
        """`inputs` gives the sizes, the tensors that have no equations, and the unspecified functions."""
        self.machine, self.inputs, self.level = machine, inputs, level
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
        ledger.spend(10)
        inner = Frame(self.machine, self.inputs, self.level + 1)
        inner.parent, inner.changed, inner.abscissae = self, changed, self.abscissae
        inner.fixed, inner.varied = {**self.fixed, **(fixed or {})}, self.varied
        return inner

    def replacing(self, fixed: Mapping[str, Values]) -> Frame:
        """What is computed again here is a copy, which a derivative by the original does not reach."""
        inner = self.within(self.machine.dependents(frozenset(fixed)), fixed)
        inner.varied = {name: moves for name, moves in self.varied.items() if name not in inner.changed}
        return inner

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
        ledger.spend(5)
        if name in self.fixed:
            value = self.fixed[name](element)
        elif pieces := self.machine.pieces(name):
            value = self._defined(name, pieces, element)
        else:
            value = self._input(name, element)
        if type(value) is fmpq and value.height_bits() > 4 * ctx.prec:
            value = arb(value)
        if ledger.tie_bits:
            watch(value)
        for move in self.varied.get(name, ()):
            value = move(element, value)
        return value

    def _input(self, name: str, element: Element) -> Number:
        if self.parent:
            return self._root()._input(name, element)
        if not self.machine.axes(name).contains(self, element):
            raise Undefined
        value = self.inputs.element(self, name, element)
        if name in self.machine.theory.laws and is_zero(plain(self._mass(name, element, value))):
            raise Undefined
        return value

    def _root(self) -> Frame:
        return self.parent._root() if self.parent else self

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
            if kind != "=":
                return self._of_matrix(own, at)
            if not (own.bound or own.tests or own.guard) and own.body:
                ledger.spend(own.work)
                return own.body(self, at)
            for point in own.points(self, element, at):
                return own.body(self, point) if own.body else _REQUESTS[own.equation.body.name](self, own, point)
        raise Undefined

    def _of_matrix(self, own: Piece, at: Indices) -> Number:
        assert own.body is not None
        key, outer = (own, *at[:-2]), at[:-2]
        rows, columns = (own.loops.span(slot, self, at) for slot in (len(outer), len(outer) + 1))
        if key not in self.kept:
            matrix = [[own.body(self, [*outer, m, n]) for n in columns] for m in rows]
            self.kept[key] = MATRIX_FUNCTIONS[own.equation.op](matrix)
        return self.kept[key] if own.bound else self.kept[key][at[-2] - rows.start][at[-1] - columns.start]

    def _partial(self, own: Piece, at: Indices) -> Number:
        y, x = own.equation.body.args
        of, by = (own.loops.places(read.args)(self, at) for read in (y, x))
        if by and own.equation.tensor in self.machine.dependents(frozenset([x.name])) and self._recurs(own):
            tape, inner = self._varying_one(x.name, by)
            return tape.gradient(inner.read(y.name, of))(by)
        if ("by", x.name) not in self.kept:
            self.kept["by", x.name] = self._varying(x.name, lambda _: True)
        if (x.name, y.name, of) not in self.kept:
            tape, inner = self.kept["by", x.name]
            self.kept[x.name, y.name, of] = tape.gradient(inner.read(y.name, of))
        if not self.machine.axes(x.name).contains(self, by):
            raise Undefined
        return self.kept[x.name, y.name, of](by)

    def _recurs(self, own: Piece) -> bool:
        """Are later elements of the variable made from this derivative, as in an inner descent?"""
        return own.equation.body.args[1].name in self.machine.dependents(frozenset([own.equation.tensor]))

    def _varying(self, name: str, chosen: Callable[[Element], bool]) -> tuple[Tape, Frame]:
        inner = self.within(self.machine.dependents(frozenset([name])))
        tape = Tape(inner.level)
        inner.varied = {**self.varied, name: (*self.varied.get(name, ()), partial(_moved, tape, chosen))}
        return tape, inner

    def _varying_one(self, name: str, element: Element) -> tuple[Tape, Frame]:
        """What was known before the element cannot depend on it, and so is not computed again."""
        value = self.read(name, element)
        tape, inner = self._varying(name, element.__eq__)
        known = self.values[name]
        inner.values[name] = {earlier: known[earlier] for earlier in list(known)[: list(known).index(element)]}
        inner.values[name][element] = tape.vary(element, value)
        return tape, inner

    def _replaced(self, own: Piece, at: Indices) -> Number:
        y, *names = own.equation.body.args
        pairs = [(old.name, new.name, own.loops.places(new.args)(self, at)) for old, new in _pairs(names)]
        key = tuple((old, new, context[self.machine.program.tensors[old].examples :]) for old, new, context in pairs)
        if key not in self.kept:
            self.kept[key] = self.replacing({old: partial(self._instead, old, new, rest) for old, new, rest in key})
        return own.loops.formula(y)(self.kept[key], at)

    def _instead(self, old: str, new: str, context: Element, element: Element) -> Number:
        examples = self.machine.program.tensors[old].examples
        return self.read(new, (*element[:examples], *context, *element[examples:]))

    def _call(self, own: Piece, at: Indices) -> Number:
        result, *arguments = own.equation.body.args
        values = []
        for argument in arguments:
            axes, leading = self.machine.axes(argument.name), own.loops.places(argument.args)(self, at)
            slots = range(len(leading), len(axes.axes))
            points = axes.points(slots, self, [*leading, *slots])
            values += [self.read(argument.name, tuple(point)) for point in points]
        return self.inputs.call(self, result.name, own.loops.places(result.args)(self, at), values)

    def _integral(self, own: Piece, at: Indices) -> Number:
        y, x, *ends = own.equation.body.args
        lo, hi = (own.loops.formula(end)(self, at) for end in ends)
        if plain(compare("lt", hi, lo)):
            return -self._integrated(own, at, y, x, Measure("flat", hi, lo))
        return self._integrated(own, at, y, x, Measure("flat", lo, hi))

    def _integrated(self, own: Piece, at: Indices, y: Read, x: Any, measure: Measure) -> Number:
        def integrand(value: Number) -> Number:
            self.abscissae.append(value)
            places = [len(self.abscissae) - 1 if p == x else own.loops.integer(p)(self, at) for p in y.args]
            return self.within(self.machine.integrands).read(y.name, tuple(places))

        space, polynomial = Space(self.level + 1), 0
        try:
            polynomial = integrand(space.unknown(x, measure))
            return means.integrate(space, polynomial, 0, measure, self.inputs.nested)
        except NeedsValue as need:
            if need.space is not space:
                raise
            return self._pointwise(measure, integrand, means.kinks(space, need.within, 0, measure))

    def _pointwise(self, measure: Measure, value: Callable[[Number], Number], cuts: list[Number]) -> Number:
        if measure.kind == "discrete":
            return means.over_outcomes(measure, value)
        self.inputs.nested += 1
        try:
            return means.over_range(measure, value, cuts, max(2, self.inputs.nested))
        finally:
            self.inputs.nested -= 1

    def _expected(self, own: Piece, at: Indices, pinned: Mapping[tuple[str, Element], Number] | None = None) -> Number:
        """The elements in `pinned` have been given values, one by one, and the others are unknowns."""
        y, *sources = own.equation.body.args
        names, pinned = frozenset(source.name for source in sources), pinned or {}
        if pinned or names not in self.kept:
            space, inner = self._drawing(names, pinned)
            self.kept |= {} if pinned else {names: (space, inner)}
        else:
            space, inner = self.kept[names]
        try:
            weight = 1
            for (name, element), outcome in pinned.items():
                if is_zero(weight := weight * inner._mass(name, element, outcome)):
                    return 0
            return means.mean(space, weight * own.loops.formula(y)(inner, at), self.inputs.nested)
        except NeedsValue as need:
            if need.space is not space:
                raise
            key, measure = need.unknown.key, need.unknown.measure
            cuts = (
                []
                if measure.kind == "discrete"
                else means.kinks(space, need.within, min(need.unknown.support), measure)
            )
        unweighted = Measure(measure.kind, measure.lo, measure.hi)
        return self._pointwise(unweighted, lambda value: self._expected(own, at, {**pinned, key: value}), cuts)  # type: ignore[dict-item]

    def _drawing(self, names: frozenset[str], pinned: Mapping[tuple[str, Element], Number]) -> tuple[Space, Frame]:
        space, unknowns = Space(self.level + 1), dict(pinned)

        def draw(name: str, element: Element) -> Number:
            if (name, element) in unknowns:
                return unknowns[name, element]
            if not self.machine.axes(name).contains(self, element):
                raise Undefined
            unknown = space.unknown((name, element), self._measure(name, element))
            if not names.isdisjoint(self.machine.ancestors(self.machine.parents(name))):
                unknown.plain()  # its law depends on other draws, so its outcomes are tried one by one
            return unknowns.setdefault((name, element), unknown)

        inner = self.within(self.machine.dependents(names), {name: partial(draw, name) for name in names})
        inner.varied = {name: moves for name, moves in self.varied.items() if name not in names}
        return space, inner

    def _measure(self, name: str, element: Element) -> Measure:
        law = self.machine.theory.laws[name]
        if law.outcome is None:
            return means.NORMAL if law.kind == "normal" else Measure("flat", 0, 1)
        lo, hi = (self.machine.axes(name).formula(end)(self, list(element)) for end in (law.outcome.lo, law.outcome.hi))
        return Measure("discrete", lo, hi, partial(self._mass, name, element))

    def _mass(self, name: str, element: Element, outcome: Number) -> Number:
        law = self.machine.theory.laws[name]
        if law.outcome is None:
            return 1
        if ("mass", name) not in (kept := self._root().kept):
            kept["mass", name] = Loops((*self.machine.program.tensors[name].axes, law.outcome)).formula(law.mass)
        return kept["mass", name](self, [*element, outcome])


def _pairs(names: list[Read]) -> Iterable[tuple[Read, Read]]:
    return zip(names[::2], names[1::2], strict=True)


def _moved(tape: Tape, chosen: Callable[[Element], bool], element: Element, value: Number) -> Number:
    return tape.vary(element, value) if chosen(element) else value


_REQUESTS: dict[str, Callable[[Frame, Piece, Indices], Number]] = {
    "partial": Frame._partial,
    "replaced": Frame._replaced,
    "call": Frame._call,
    "integral": Frame._integral,
    "expected": Frame._expected,
}
