"""A distribution as a Bayesian network. A query in; the factors to multiply and the variables to integrate out.

A factor may be repeated along sequences of any length, so all reasoning is on runs of members with symbolic ends.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from sympy import Expr

from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.expr import ONE, symbols
from eqc.compiler.ir.program import Axis, Domain, reachable
from eqc.compiler.ir.traversal import substitute

from .runs import Order, Run, Undecided

_MOST_RUNS = 100


@dataclass(frozen=True)
class Variable:
    axes: tuple[Axis, ...]
    """Those of one member, if it is a sequence."""
    domain: Domain
    members: Axis | None = None

    @property
    def is_finite(self) -> bool:
        domain = self.domain
        return domain.is_integer and None not in (domain.lo, domain.hi) and not domain.members


@dataclass(frozen=True)
class Unspecified:
    """Any positive density, or any probabilities. It is the product of these parts, of which some may be missing."""

    table: str = ""
    """The probabilities of the outcomes that are single integers or, if it has arguments, their logits."""
    weights: str = ""
    """The logits of those that are tensors of integers."""
    density: str = ""
    """That of the real ones."""


@dataclass(frozen=True)
class Formula:
    body: t.Term
    names: Mapping[str, Entity]
    """What stands for each variable in it."""
    step: Entity | None


@dataclass(frozen=True, eq=False)
class Factor:
    """One declaration, such as `q(x_t | x_{t-1})`. An end of a run is a constant, or the step plus a constant."""

    outcomes: tuple[Run, ...]
    conditions: tuple[Run, ...]
    step: Axis | None
    form: Unspecified | Formula = field(default_factory=Unspecified)

    @property
    def steps(self) -> Run:
        return Run("", self.step.lo, self.step.hi) if self.step else Run("")

    def moves(self, end: Expr) -> bool:
        return self.step is not None and self.step.index in symbols(end)

    def over(self, run: Run, steps: Run) -> Run:
        """All the members that one of its runs covers in these steps."""
        if self.step is None:
            return run
        ends = ((run.lo, steps.lo), (run.hi, steps.hi))
        return Run(run.name, *(substitute(end, {self.step.index: step}) for end, step in ends))

    def drawing(self, outcome: Run, members: Run) -> Run:
        """The steps at which an outcome is one of these members."""
        return replace(members, name="").shifted(self.step.index - outcome.lo) if self.step else self.steps

    @property
    def drawn(self) -> list[Run]:
        return [self.over(outcome, self.steps) for outcome in self.outcomes]


@dataclass(frozen=True)
class Marginal:
    """The product of each factor over its steps, integrated over the hidden runs."""

    factors: tuple[tuple[Factor, Run], ...]
    hidden: tuple[Run, ...]

    @property
    def drawn(self) -> list[Run]:
        return [factor.over(outcome, steps) for factor, steps in self.factors for outcome in factor.outcomes]


class NotGiven(Exception):
    """Members that nothing draws are needed."""

    def __init__(self, run: Run) -> None:
        self.run = run


@dataclass(frozen=True)
class Network:
    variables: Mapping[str, Variable]
    factors: tuple[Factor, ...]
    direction: int = 1
    """1 if its chains run toward later members, and -1 if toward earlier ones."""

    @cached_property
    def drawn(self) -> list[Run]:
        return [run for factor in self.factors for run in factor.drawn]

    @cached_property
    def carried(self) -> list[str]:
        """Sequences that carry the state: every chain passes through one of them."""

        def parents(name: str) -> list[str]:
            own = (factor for factor in self.factors if any(run.name == name for run in factor.outcomes))
            return [run.name for f in own for run in f.conditions if f.moves(run.lo) or f.moves(run.hi)]

        found = list[str]()
        for name in sorted(self.variables, key=lambda name: name not in parents(name)):
            if name in reachable(parents(name), lambda other: () if other in found else parents(other)):
                found.append(name)
        return found

    def conditional(self, asked: Sequence[Run], given: Sequence[Run], order: Order) -> tuple[Marginal, Marginal | None]:
        """A numerator and perhaps a denominator. What is given stops the way back, unless it lies downstream."""
        later, rest = list[Run](), list(given)
        while found := self._downstream(joint := self._marginal([*asked, *later], rest, order), rest, order):
            later, rest = later + found, order.without(rest, found)
        if self._may_be_impossible(joint, rest):
            with suppress(NotGiven):
                known = [run for run in given if run in self.drawn]
                fixed = [run for run in given if run not in known]
                return self._marginal([*asked, *known], fixed, order), self._marginal(known, fixed, order)
        return joint, self._marginal(later, rest, order) if later else None

    def _downstream(self, joint: Marginal, given: Sequence[Run], order: Order) -> list[Run]:
        influenced = list(self.influenced(joint.drawn, order))
        reached = [run for run in given if not all(order.are_apart(run, other) for other in influenced)]
        return order.without(reached, order.without(reached, self.drawn))

    def _may_be_impossible(self, joint: Marginal, given: Sequence[Run]) -> bool:
        """With tables a condition may have probability 0, so there only a factor itself is spared the division."""
        has_tables = all(isinstance(f.form, Unspecified) and f.form == Unspecified(f.form.table) for f in self.factors)
        if not has_tables or any(variable.members for variable in self.variables.values()):
            return False
        own = joint.factors[0][0].conditions if len(joint.factors) == 1 and not joint.hidden else ()
        return any(run in self.drawn and run not in own for run in given)

    def _marginal(self, asked: Sequence[Run], given: Sequence[Run], order: Order) -> Marginal:
        steps, drawn = {factor: list[Run]() for factor in self.factors}, list[Run]()
        waiting = order.merged(asked)
        for needed in waiting:  # grows as it is walked
            if len(waiting) > _MOST_RUNS:
                raise Undecided(needed.lo, needed.hi)
            runs = [self._with_its_past(run, given, order) for run in order.without([needed], [*given, *drawn])]
            if missing := order.without(runs, self.drawn):
                raise NotGiven(missing[0])
            for factor, new in [pair for run in runs for pair in self._drawing(run, order)]:
                for part in order.without([new], steps[factor]):
                    steps[factor] = order.merged([*steps[factor], part])
                    drawn = order.merged([*drawn, *(factor.over(run, part) for run in factor.outcomes)])
                    waiting += [factor.over(run, part) for run in factor.conditions]
        hidden = order.merged(order.without(drawn, [*asked, *given]))
        hidden.sort(key=lambda run: list(self.variables).index(run.name))
        return Marginal(tuple((factor, run) for factor, runs in steps.items() for run in runs), tuple(hidden))

    def _drawing(self, run: Run, order: Order) -> Iterator[tuple[Factor, Run]]:
        for factor in self.factors:
            for outcome, covered in zip(factor.outcomes, factor.drawn, strict=True):
                if not order.are_apart(run, covered):
                    yield factor, factor.drawing(outcome, order.common(run, covered) if factor.step else run)

    def _with_its_past(self, run: Run, given: Sequence[Run], order: Order) -> Run:
        """A member of a chain needs all before it, back to one that is given."""
        repeated = (covered for factor in self.factors if factor.step for covered in factor.drawn)
        if run.name not in self.carried or all(order.are_apart(run, covered) for covered in repeated):
            return run
        own, known = ([other for other in runs if other.name == run.name] for runs in (self.drawn, given))
        if self.direction > 0:
            stops = (other.hi + 1 for other in known if not order.at_most(run.hi + 1, other.lo))
            start = reduce(order.greatest, stops, reduce(order.least, (other.lo for other in own)))
            return replace(run, lo=order.least(start, run.lo))
        stops = (other.lo - 1 for other in known if not order.at_most(other.hi + 1, run.lo))
        start = reduce(order.least, stops, reduce(order.greatest, (other.hi for other in own)))
        return replace(run, hi=order.greatest(start, run.hi))

    def influenced(self, runs: Sequence[Run], order: Order) -> Iterator[Run]:
        """These runs, and more that hold all that is drawn given them."""
        found = list(runs)
        for run in found:  # grows as it is walked
            if len(found) > _MOST_RUNS:
                raise Undecided(run.lo, run.hi)
            yield run
            for child in self._children(run, order):
                found += [] if any(order.lies_in(child, other) for other in found) else [child]

    def _children(self, run: Run, order: Order) -> Iterator[Run]:
        for factor in self.factors:
            for condition in factor.conditions:
                if order.are_apart(run, factor.over(condition, factor.steps)):
                    continue
                steps, step = factor.steps, factor.step.index if factor.step else ONE
                if factor.moves(condition.hi) and not order.at_most(lo := run.lo + step - condition.hi, steps.lo):
                    steps = replace(steps, lo=lo)
                if factor.moves(condition.lo) and not order.at_most(steps.hi, hi := run.hi + step - condition.lo):
                    steps = replace(steps, hi=hi)
                onward = (
                    replace(factor.steps, lo=steps.lo) if self.direction > 0 else replace(factor.steps, hi=steps.hi)
                )
                yield from (factor.over(x, onward if x.name in self.carried else steps) for x in factor.outcomes)
