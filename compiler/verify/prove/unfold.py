"""One step from a name to its definition, or along the chain rule; and which name to take that step on first."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from functools import cache, partial

from eqc.compiler.ir.expr import reads
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import reachable
from eqc.compiler.ir.theory import LawKind
from eqc.compiler.verify.prove.terms.derivatives import first_derivative, locations_of, subject, total_derivative
from eqc.compiler.verify.prove.terms.from_ir import Translator
from eqc.compiler.verify.prove.terms.functions import Function
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Atom, NoProof, Poly, add, atom, conditions, term, without
from eqc.compiler.verify.prove.theories.context import Context, Knowledge
from eqc.compiler.verify.prove.theories.definiteness import definiteness
from eqc.compiler.verify.prove.theories.intervals import POSITIVE
from eqc.compiler.verify.prove.theories.probability import gaussian_integrals
from eqc.compiler.verify.prove.theories.probability.draws import NormalSource
from eqc.compiler.verify.prove.theories.probability.moments import mean
from eqc.compiler.verify.prove.theories.probability.normal import with_exponents_out
from eqc.compiler.verify.prove.theories.simplify import Simplifier

from .terms import binders as b
from .terms import constructors as f
from .terms import kinds, requests

Timestamp = tuple[int, str, float, int, str]
"""Sorts as elements are computed: by recurrence, then by time, then within one time."""
Solver = Callable[[Atom], Poly | None]
"""Gives the closed form of an element of a recurrence."""
_MOST_STEPS = 200


class Unfolder:
    def __init__(self, translator: Translator, evaluate: Callable[[Atom], Poly], known: Context | None = None) -> None:
        """`evaluate` does an integral, by rules that hold near every point. `known` holds throughout the claim."""
        self.translator, self.graph, self.evaluate, self.known = translator, translator.graph, evaluate, known
        self.timestamp = cache(self._timestamp)
        self._unfolded: dict[tuple[Atom, bool], Poly] = {}

    def given(self, premises: Context) -> Unfolder:
        return Unfolder(self.translator, self.evaluate, premises)

    def can_unfold(self, a: Atom) -> bool:
        return a.kind == kinds.DERIVATIVE or (
            a.kind == kinds.ELEMENT and bool(self.graph.program.definitions[f.tensor_of(a)])
        )

    def forward(self, a: Atom, solve: Solver | None = None) -> Poly:
        """An element or a derivative, by the equations of the tensor that it is of."""
        if (key := (a, solve is None)) not in self._unfolded:
            self._unfolded[key] = self._forward(a, solve)
        return self._unfolded[key]

    def _forward(self, a: Atom, solve: Solver | None) -> Poly:
        y, by = locations_of(a) if a.kind == kinds.DERIVATIVE else (a, [])
        name, varied, solve = f.tensor_of(y), {f.tensor_of(x) for x in by}, None if by else solve
        value = self.averaged(self.translator.defined(name, y.args), self.graph.means.get(name, []), varied, solve)
        if name in self.graph.bound_by:
            value = self.exposed(value, set(self.graph.bound_by[name]), varied, solve)
            value = b.rewrite(value, lambda x: x.kind == kinds.PENDING, requests.closed)
        if by and (name in self.graph.means or name in self.graph.bound_by) and not value.inner(kinds.SG):
            value = with_exponents_out(value) if name in self.graph.bound_by else value
            value = b.rewrite(value, lambda x: x.kind in (kinds.INTEGRAL, kinds.INTEGRAL_OVER), self._done_nearby)
        for x in by:
            value = total_derivative(value, x.poly, self.graph)
        return value + (f.coincide(y.args, by[0].args) if [name] == list(map(f.tensor_of, by)) else ZERO)

    def step(self, a: Atom, solve: Solver | None = None) -> Poly:
        """As `forward`, for a result that nothing will differentiate."""
        own, value = subject(a), self.forward(a, solve)
        return value if a is own else self.folded(value, f.tensor_of(own), own.args)

    def averaged(
        self, p: Poly, sources: list[str], varied: Set[str] = frozenset(), solve: Solver | None = None
    ) -> Poly:
        """The mean over these sources, in a form that can be differentiated by the `varied` tensors."""
        for source in self._last_drawn_first(sources):
            p = self.exposed(p, {source}, varied, solve)
            if varied and p.inner(kinds.SG):
                raise NoProof
            normal = NormalSource(source, self.translator, partial(self._is_symmetric, varied), self._is_definite)
            p = mean(p, source, self.translator, normal if self.graph.laws[source].kind == LawKind.NORMAL else None)
        return p

    def _is_symmetric(self, varied: Set[str], matrix: Poly) -> bool:
        """By the declarations, and however the `varied` tensors move."""
        if matrix == b.transposed(matrix) or not self.known:
            return matrix == b.transposed(matrix)
        knowledge, matrix = self.known.knowledge, self.without_abbreviations(matrix, varied)
        structure = {name: kind for name, kind in knowledge.structure.items() if name not in varied}
        context = Context(replace(knowledge, structure=structure, rules=())) if varied else self.known
        if any(self.can_unfold(a) and f.tensor_of(a) not in varied for a in matrix.atoms) and varied:
            return False
        return _simplified(matrix, context) == _simplified(b.transposed(matrix), context)

    def _is_definite(self, matrix: Poly) -> bool:
        known = self.known
        return (
            known is not None
            and definiteness(_simplified(self.without_abbreviations(matrix), known), known) == POSITIVE
        )

    def _done_nearby(self, integral: Atom) -> Poly:
        """A closed form that holds near the point, and so can be differentiated."""
        if integral.kind == kinds.INTEGRAL:
            return integral.poly if integral.poly.inner(*kinds.CALLS) else self.evaluate(integral)
        if not self.known:
            return integral.poly
        bare = Context(Knowledge(self.known.knowledge.deadline))
        value = gaussian_integrals.evaluated(integral, bare, Simplifier(0, {}), self.known)
        return integral.poly if value is None else value

    def _last_drawn_first(self, sources: list[str]) -> list[str]:
        def causes(name: str) -> list[str]:
            mass = self.graph.laws[name].mass if name in self.graph.laws else None
            return self.graph.sources(name) + ([] if mass is None else [read.name for read in reads(mass)])

        return sorted(sources, key=lambda source: (-len(reachable([source], causes)), source))

    def exposed(self, p: Poly, names: Set[str], kept: Set[str], solve: Solver | None = None) -> Poly:
        """Unfold everything that depends on these tensors. None of the `kept` may be lost on the way."""

        def hides(a: Atom) -> bool:
            name = f.tensor_of(subject(a))
            return self.can_unfold(a) and any(self.graph.follows(name, x) for x in self.graph.ancestors(name) & names)

        def unfolded(a: Atom) -> Poly:
            if self.comes_to_an_end(subject(a)):
                return self.forward(a, solve)
            if not solve or (value := solve(a)) is None:
                raise NoProof
            return value

        for _ in range(_MOST_STEPS):
            if not (found := list(filter(hides, p.atoms))):
                return p
            if any(f.tensor_of(subject(a)) in kept for a in found):
                break
            p = b.rewrite(p, hides, unfolded)
        raise NoProof

    def can_reverse(self, a: Atom) -> bool:
        """The chain rule runs backward through plain equations only."""
        y, by = locations_of(a)
        return len(by) == 1 and self.graph.requests.isdisjoint(self._between(f.tensor_of(by[0]), f.tensor_of(y)))

    def _between(self, first: str, last: str) -> list[str]:
        return sorted(name for name in self.graph.ancestors(last) if first in self.graph.ancestors(name))

    def backward(self, a: Atom) -> Poly:
        """A derivative by x, from those by the tensors that read x."""
        y, (x,) = locations_of(a)
        parts = [f.coincide(y.args, x.args) if f.tensor_of(y) == f.tensor_of(x) else ZERO]
        for name in self._between(f.tensor_of(x), f.tensor_of(y)):
            axes = self.graph.program.tensors[name].axes
            if self.graph.is_named(name) and self.graph.program.definitions[name]:
                variables = [b.fresh() for _ in axes]
                at = [variable.poly for variable in variables]
                if slope := self.translator.direct_derivative(name, at, x):
                    later = first_derivative(y, atom(kinds.LOCATION, *at, name=self.translator.label(name)), self.graph)
                    inside = self.translator.ranges(axes, self.translator.own_scope(name, at))
                    parts.append(b.total(variables, inside * self.folded(slope, name, at) * later))
        return add(parts)

    def folded(self, slope: Poly, name: str, at: Sequence[Poly]) -> Poly:
        """The slope of y = tanh x in terms of y. Nothing may differentiate the result."""
        formula = self.translator.defined(name, at)
        if len(formula.terms) != 1 or name in self.graph.requests:
            return slope
        ((monomial, c),) = formula.terms.items()
        value = term(without(monomial, *conditions(monomial)), c).single
        if not (value and isinstance(value.kind, Function) and value.kind.is_in_own_slope):
            return slope
        return b.substitute(slope, {value: f.element(self.translator.label(name), *at)})

    def comes_to_an_end(self, a: Atom, earlier: bool = True) -> bool:
        """Is it a known number of steps from the start of its recurrence, or else from the finish?"""
        name = f.tensor_of(a)
        if not self.graph.is_recurrent(name):
            return True
        time_order, time = self.graph.time_order(self.graph.cycle(name)), self.graph.time(name)
        if time_order is None or time is None:
            return False
        axis, scope = self.graph.program.tensors[name].axes[time], self.translator.own_scope(name, a.args)
        end = self.translator.scalar(axis.lo if (time_order.direction > 0) == earlier else axis.hi, scope)
        distance = (a.args[time] - end).number
        return distance is not None and 0 <= distance * time_order.direction * (1 if earlier else -1) <= _MOST_STEPS

    def without_temporaries(self, p: Poly) -> Poly:
        """One that has a name only because something is differentiated by it need not keep that name as a factor."""

        def is_plain(a: Atom) -> bool:
            name = f.tensor_of(a)
            is_temporary = a.kind == kinds.ELEMENT and self.graph.program.tensors[name].role == Role.TEMPORARY
            is_formula = self.can_unfold(a) and name not in self.graph.requests
            return is_temporary and is_formula and not self.graph.is_recurrent(name)

        return b.rewrite(p, is_plain, self.forward)

    def without_abbreviations(self, p: Poly, kept: Set[str] = frozenset()) -> Poly:
        """Only the names of recurrences are left, and those that are `kept`."""

        def is_short(a: Atom) -> bool:
            name = f.tensor_of(a)
            return (
                a.kind == kinds.ELEMENT and self.can_unfold(a) and not (name in kept or self.graph.is_recurrent(name))
            )

        while any(map(is_short, p.atoms)):
            p = b.rewrite(p, is_short, self.forward)
        return p

    def _timestamp(self, a: Atom) -> Timestamp:
        name = f.tensor_of(a)
        cycle, axis = self.graph.cycle(name), self.graph.time(name)
        time_order = self.graph.time_order(cycle) if self.graph.is_recurrent(name) else None
        time = 0.0 if axis is None or not self.graph.is_recurrent(name) else _typical(a.args[axis])
        step = len(reachable([name], time_order.instant.__getitem__)) if time_order else 0
        return (
            len(self.graph.ancestors(name)),
            min(cycle),
            time * (time_order.direction if time_order else 1),
            step,
            name,
        )


def _simplified(p: Poly, context: Context) -> Poly:
    return Simplifier(1, {})(p, context)


def _typical(p: Poly) -> float:
    """A size is large, and an index lies about half way along."""
    value = 0.0
    for monomial, c in p.terms.items():
        value += float(c) * (1000 if any(a.kind == kinds.SIZE for a, _ in monomial) else 500.5 if monomial else 1)
    return value
