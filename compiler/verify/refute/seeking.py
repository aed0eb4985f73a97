"""Seeks out the points that drawing would miss: the ties of branches, and where an inequality is tightest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from random import Random

from flint import fmpq

from eqc.compiler.ir.theory import Relation
from eqc.compiler.verify.refute.arithmetic.budget import (
    NoValue,
    Undecided,
    Undefined,
    budget,
)
from eqc.compiler.verify.refute.arithmetic.numbers import Number, absolute, as_float, divide, is_finite, level
from eqc.compiler.verify.refute.interpreter.points import Point
from eqc.compiler.verify.refute.interpreter.predicates import Case, Condition

from .local_search import Goal, measured
from .strategy import Exploration
from .trials import Trial


class Seeker:
    """It starts from the points that an Exploration has tried, and gives it others."""

    def __init__(self, exploration: Exploration) -> None:
        self.exploration, self.problem, self.solver = exploration, exploration.problem, exploration.solver
        self.generator, self.allowance = exploration.generator, exploration.allowance

    def _each(self, starts: Iterable[Point], work: float, moves: Callable[[Point], Iterator[Point]]) -> None:
        self.exploration.sought = True
        with budget.stage(work):
            for start in starts:
                with suppress(NoValue), budget.stage(work / 2):
                    for point in moves(start):
                        self.exploration.test(point, solve=False)

    def _starts(self, points: list[Point], most: int) -> list[Point]:
        """The first few, whose sizes differ, and then a sample."""
        points = [point for point in points if point.is_ordinary and 0 < len(point.coordinates) <= 400]
        return points[2::-1] + self.generator.sample(points[3:], min(most, len(points[3:])))

    def branch(self, work: float) -> None:
        """Onto each tie, and across it, so that every branch is taken however narrow it is."""
        if not self.exploration.estimated:
            self._each(self._starts(self.exploration.unfinished, 10), work / 2, self._into_domain)
            self._each(self._starts(self.exploration.held, 10), work, self._across)

    def _switches(self, trial: Trial, edges: bool) -> list[Number]:
        """The differences that the evaluation branched on, until it ended or turned out undefined."""
        budget.switches = noted = list[tuple[Number, Number, bool]]()
        with suppress(Undefined, Undecided):
            for case in self.problem.predicate.cases(trial.frame, Random(0))[:32]:
                trial.compare(case)
        budget.switches = None
        return [a - b for a, b, edge in noted if (edges or not edge) and is_finite(a) and is_finite(b)]

    def _switch(self, position: int, relation: Relation, way: int, edges: bool = False) -> Goal:
        def goal(trial: Trial) -> list[Condition]:
            if position >= len(gaps := self._switches(trial, edges)):
                raise Undefined
            return [(relation, gaps[position] * way)]

        return goal

    def _signs(self, point: Point, edges: bool = False) -> list[int]:
        gaps: list[Number] = []

        def survey(trial: Trial) -> list[Condition]:
            gaps.extend(self._switches(trial, edges))
            return []

        measured(self.problem, point, survey, self.allowance)
        return [-1 if as_float(gap) < 0 else 1 for gap in gaps]

    def _across(self, point: Point) -> Iterator[Point]:
        count = len(self._signs(point))
        for position in self.generator.sample(range(count), min(count, 6)):
            yield from self._beyond(point, [], position)

    def _beyond(self, point: Point, kept: list[Goal], position: int) -> Iterator[Point]:
        """Each switch leads on to the next, which may be a condition that was not looked at before."""
        signs = self._signs(point)
        for relation in (Relation.EQUAL, Relation.GREATER) if position < len(signs) and len(kept) < 3 else ():
            goals = [*kept, self._switch(position, relation, -signs[position])]
            with suppress(Undefined, Undecided):
                yield (moved := self.solver.solved(point, _together(goals)))
                if len(signs) <= 4:
                    yield from self._beyond(moved, goals, position + 1)

    def _into_domain(self, point: Point) -> Iterator[Point]:
        """The last switch is the one that ended the evaluation."""
        goals = list[Goal]()
        for _ in range(12):
            if not (signs := self._signs(point, edges=True)):
                return
            held = len(self.exploration.held)
            for relation in (Relation.GREATER, Relation.EQUAL):
                with suppress(Undefined, Undecided):
                    goal = self._switch(len(signs) - 1, relation, -signs[-1], edges=True)
                    yield (moved := self.solver.solved(point, _together([*goals[-3:], goal])))
                    if len(self.exploration.held) > held:
                        return
                    if len(self._signs(moved, edges=True)) > len(signs):
                        break
            else:
                return
            point, goals = moved, [*goals, goal]

    def tighten(self, work: float) -> None:
        """Down to where an inequality is tightest, or onto the equality that a strict one excludes."""
        if self.problem.predicate.has_margin:
            self._each(self._starts(self.exploration.held, 40), work, self._downhill)

    def _downhill(self, point: Point) -> Iterator[Point]:
        relative = self.generator.random() < 0.4
        gaps: list[tuple[float, float, Case, int]] = []

        def survey(trial: Trial) -> list[Condition]:
            for case in self.problem.predicate.cases(trial.frame, self.generator)[:32]:
                with suppress(Undefined, Undecided):
                    for position, (relation, gap) in enumerate(c.conditions if (c := trial.compare(case)) else ()):
                        if relation != Relation.EQUAL and level(gap):
                            gaps.append((abs(as_float(gap)), as_float(gap), case, position))
            return []

        measured(self.problem, point, survey, self.allowance)
        if not gaps:
            return
        _, value, case, position = min(gaps, key=lambda gap: gap[0]) if relative else self.generator.choice(gaps)

        def objective(trial: Trial) -> list[Condition]:
            if not (comparison := trial.compare(case)):
                raise Undefined
            gap = comparison.conditions[position][1] * (-1 if value < 0 else 1)
            if relative:
                gap = divide(gap, sum(map(absolute, comparison.scale)) + fmpq(1, 1000))
            return [(Relation.AT_LEAST, gap)]

        yield from self.solver.descended(point, objective)
        if self.problem.predicate.link.relation == Relation.UNEQUAL:
            yield self.solver.solved(point, lambda trial: [(Relation.EQUAL, gap) for _, gap in objective(trial)])


def _together(goals: list[Goal]) -> Goal:
    return lambda trial: [condition for goal in goals for condition in goal(trial)]
