"""The plan of the search: which points are tried, in what order, and how much work each kind may take."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, filterfalse, islice
from random import Random

from flint import fmpq

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import is_op
from eqc.compiler.ir.theory import Relation
from eqc.compiler.verify.refute.arithmetic.budget import (
    Diverges,
    Impossible,
    NoValue,
    OutOfBudget,
    TooCostly,
    Unconfirmed,
    Undecided,
    Undefined,
    budget,
)
from eqc.compiler.verify.refute.arithmetic.numbers import Number, absolute, as_float, divide, is_finite, level
from eqc.compiler.verify.refute.interpreter.points import EXTREME, MODERATE, STRUCTURED, Manner, Point, Style
from eqc.compiler.verify.refute.interpreter.predicates import Case, Condition, meets

from .local_search import Goal, Solver, measured
from .sizing import Choice, Sizing
from .trials import USUAL_BITS, Failure, Problem, Success, Trial, Unmet, judge

_LEADING: tuple[Sequence[Manner], ...] = (
    [Manner.GENERIC], [Manner.GENERIC], [Manner.SMALL], [Manner.GENERIC], [Manner.POSITIVE], [Manner.SMALL],
    [Manner.ZERO], [Manner.ECHO], [Manner.ENDS], [Manner.LARGE], [Manner.SPD], [Manner.TINY], [Manner.LEVEL],
    [Manner.NEGATIVE], [Manner.LITERAL], [Manner.ONE], [Manner.WILD], [Manner.SPARSE], [Manner.MIXED],
    [Manner.SMALL, Manner.ZERO], [Manner.SMALL, Manner.ZERO],
)  # fmt: skip
_LATER: tuple[Sequence[Manner], ...] = (
    [Manner.GENERIC], [Manner.GENERIC], [Manner.SMALL], [Manner.MIXED], MODERATE, MODERATE, [Manner.WILD],
    [Manner.LITERAL], [*MODERATE, *EXTREME], [Manner.GENERIC, Manner.LARGE], [Manner.GENERIC, Manner.TINY],
    [Manner.SMALL, Manner.ZERO], [Manner.POSITIVE, Manner.NEGATIVE], [Manner.GENERIC, *STRUCTURED],
)  # fmt: skip


class Found(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Exploration:
    """Each of its methods tries some points, and raises Found at the first that fails."""

    def __init__(self, problem: Problem, sizing: Sizing, allowance: float, seed: int = 0) -> None:
        """`allowance` is the work that one evaluation may take."""
        self.problem, self.sizing, self.allowance, self.generator = problem, sizing, allowance, Random(seed)
        self.solver = Solver(problem, self.generator, allowance)
        self.held: list[Point] = []
        self.vacuous = 0
        """Points at which the claim's ranges were empty, or its conditions false."""
        self.digits, self.estimated = math.inf, False
        self.troubles = Counter[str]()
        self.unfinished: list[Point] = []
        """Where it is undefined or vacuous. These may still lead to a point where it is not."""
        self.undefined: list[Point] = []
        self.divergent: list[Point] = []
        self.costly: list[Choice] = []
        self.doubt = ""
        """Why it may be false though it was not refuted."""
        self.sought = False
        """Has it gone beyond drawing small points at random?"""
        self._sizes, self._iterations, self._seen = sizing.small(self.generator), count(), set[object]()
        self._fruitful: list[Sequence[Manner]] = []

    @cached_property
    def _suited(self) -> list[Sequence[Manner]]:
        """The structured styles that meet more of the assumed equalities than a generic point does, unaided."""
        choice = self.sizing.near((3,) * len(self.sizing.knobs), self.generator)
        if choice is None or not self.problem.assumptions:
            return []

        def unmet(manner: Manner) -> float:
            with suppress(NoValue), budget.evaluation(USUAL_BITS, self.allowance):
                conditions = Trial(self.problem, self.draw(choice, [manner])).assumed()
                return sum(
                    1 if relation == Relation.EQUAL else 0.01
                    for relation, gap in conditions
                    if not meets((relation, gap))
                )
            return math.inf

        counts = {manner: unmet(manner) for manner in (Manner.GENERIC, *STRUCTURED)}
        least = min(counts.values())
        return [[manner] for manner in STRUCTURED if counts[manner] == least < counts[Manner.GENERIC] - 0.9]

    @cached_property
    def _minimises_functions(self) -> bool:
        nodes = self.problem.nodes
        return any(is_op(x, ops.CALL) for x in nodes) and any(is_op(x, ops.INFIMUM, ops.MINIMISER) for x in nodes)

    def draw(self, choice: Choice, manners: Sequence[Manner]) -> Point:
        return Point(self.sizing.sizes(choice) or {}, Style(self.generator, manners, self.problem.literals))

    def test(self, point: Point, solve: bool = True, deep: bool = False) -> Point:
        """Gives the point that was tried, which `solve` moves onto the assumptions."""
        try:
            try:
                point = self.solver.solved(point) if solve else point
            except (Undefined, Undecided):
                raise Unmet from None
            result = judge(self.problem, point, self.allowance, deep)
        except NoValue as error:
            self._note(point, error)
            return point
        if isinstance(result, Failure):
            raise Found(result)
        self._record(point, result)
        return point

    def _note(self, point: Point, error: NoValue) -> None:
        self.estimated |= budget.estimated
        if isinstance(error, Unconfirmed):
            self.doubt = str(error)
        if isinstance(error, Undefined):
            self.unfinished.append(point)
        if type(error) is Undefined and not budget.assumed_ties:  # 1 − σ(1000) is not 0
            self.undefined.append(point)
        if isinstance(error, Diverges) and _is_ordinary(point):
            self.divergent.append(point)
        if _is_ordinary(point) or not isinstance(error, OutOfBudget):
            self.troubles[str(error) or _TROUBLES[type(error)]] += 1
            if isinstance(error, TooCostly) and not set(point.style.manners) - {
                Manner.GENERIC,
                Manner.SMALL,
                Manner.POSITIVE,
            }:
                self.costly.append(self.sizing.choice(point.sizes))

    def _record(self, point: Point, result: Success) -> None:
        if not result.cases:
            self.vacuous += 1
            self.unfinished.append(point)
            return
        if result.is_partial and not budget.assumed_ties:
            self.undefined.append(point)
        self.digits, self.estimated = min(self.digits, result.digits), self.estimated or result.estimated
        signature = hash((*point.sizes.values(), *map(str, islice(point.coordinates.values(), 64))))
        if signature not in self._seen:
            self._seen.add(signature)
            self.held.append(point)

    def begin_small(self) -> None:
        """The least sizes, which may be the only ones at which an integral can be afforded."""
        if self.sizing.knobs and (choice := self.sizing.near((1,) * len(self.sizing.knobs), self.generator)):
            self.test(self.draw(choice, [Manner.GENERIC]))

    def begin_cheaply(self, enough: int) -> None:
        """Points with every size near 2, in case a single larger one takes all the time."""
        choice = self.sizing.near((2,) * len(self.sizing.knobs), self.generator)
        for manners in _LEADING[:enough] if choice else ():
            self.test(self.draw(choice or (), manners))

    def gather(self, enough: int, work: float) -> None:
        """More points, where they are dear or few are defined. The assumptions may allow only one or two."""
        end = budget.spent + work
        for iteration in range(400):
            if len(self.held) >= enough or budget.spent > end or (self.held and iteration > 40):
                break
            self.sample(0, 1)

    def sample(self, work: float, most: int) -> None:
        """Small sizes, in every style."""
        end = budget.spent + work
        for choice in islice(self._sizes, most):
            iteration = next(self._iterations)
            if self._too_costly(choice):
                choice = (
                    self.sizing.near(tuple(min(value, 2 - iteration % 2) for value in choice), self.generator) or choice
                )
            manners = _LEADING[iteration] if iteration < len(_LEADING) else self.generator.choice(_LATER)
            if iteration % 2 and self._minimises_functions:
                manners = [Manner.QUADRATIC]
            elif iteration % 3 != 2 and self._suited:
                manners = self.generator.choice(self._suited)
            elif iteration >= len(_LEADING) and self._fruitful and 2 * len(self.held) < iteration and iteration % 2:
                manners = self.generator.choice(self._fruitful)  # most points are undefined, but these were not
            if self.estimated and set(manners) & set(EXTREME):
                manners = [Manner.GENERIC]
            if choice not in self._seen and not (self._too_costly(choice) and self.costly.count(choice) > 1):
                held = len(self.held)
                point = self.test(self.draw(choice, manners))
                self._fruitful += [manners] * (len(self.held) - held)
                self._seen |= set() if point.coordinates else {choice}
            if budget.spent > end:
                break

    def plainest(self) -> list[Sequence[Manner]]:
        """The styles in which to look for a counterexample that is easy to read."""
        whole = Manner.QUADRATIC if self._minimises_functions else Manner.SMALL
        return [*self._suited * 4, *[[whole]] * 4, [Manner.GENERIC], [Manner.POSITIVE]]

    def _too_costly(self, choice: Choice) -> bool:
        return any(all(a >= b for a, b in zip(choice, other, strict=True)) for other in self.costly)

    def deepen(self, work: float) -> None:
        """A few points again, at a precision that shows the smallest of errors."""
        exact = [point for point in self.held if point.is_exact and not self.estimated]
        generic = [point for point in exact if Manner.GENERIC in point.style.manners]
        with budget.stage(work):
            for point in sorted(generic[:3] + exact[2:4], key=lambda point: len(point.coordinates)) or exact:
                self.test(point, solve=False, deep=True)

    def enlarge(self, work: float) -> None:
        """Each size in turn grows for as long as that is cheap."""
        manners, self.sought = self._fruitful or [[Manner.GENERIC]], True
        for knob in range(self.sizing.open):
            with budget.stage(work / self.sizing.open):
                for choice in filterfalse(self._too_costly, self.sizing.larger(knob, self.generator)):
                    before = budget.spent
                    self.test(self.draw(choice, manners[0]))
                    for others in (
                        ([Manner.LEVEL], [Manner.POSITIVE], [Manner.SMALL])
                        if budget.spent - before < work / 100
                        else ()
                    ):
                        self.test(self.draw(choice, others))

    def skew(self, work: float) -> None:
        """Densities that are not normal. Their integrals are far dearer, so the sizes grow slowly while work lasts."""
        functions, knobs = self.problem.theory.functions, range(len(self.sizing.knobs))
        if not any(name in functions and functions[name].outcomes for name in self.problem.names):
            return
        with budget.stage(work):
            for raised in [(), *zip(reversed(knobs)), knobs]:
                choice = self.sizing.near(tuple(1 + (knob in raised) for knob in knobs), self.generator)
                if choice is not None:
                    with budget.stage(work / 2):
                        self.test(self.draw(choice, [Manner.SKEWED]))

    def _each(self, starts: Iterable[Point], work: float, moves: Callable[[Point], Iterator[Point]]) -> None:
        self.sought = True
        with budget.stage(work):
            for start in starts:
                with suppress(NoValue), budget.stage(work / 2):
                    for point in moves(start):
                        self.test(point, solve=False)

    def _starts(self, points: list[Point], most: int) -> list[Point]:
        """The first few, whose sizes differ, and then a sample."""
        points = [point for point in points if _is_ordinary(point) and 0 < len(point.coordinates) <= 400]
        return points[2::-1] + self.generator.sample(points[3:], min(most, len(points[3:])))

    def branch(self, work: float) -> None:
        """Onto each tie, and across it, so that every branch is taken however narrow it is."""
        if not self.estimated:
            self._each(self._starts(self.unfinished, 10), work / 2, self._into_domain)
            self._each(self._starts(self.held, 10), work, self._across)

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
            held = len(self.held)
            for relation in (Relation.GREATER, Relation.EQUAL):
                with suppress(Undefined, Undecided):
                    goal = self._switch(len(signs) - 1, relation, -signs[-1], edges=True)
                    yield (moved := self.solver.solved(point, _together([*goals[-3:], goal])))
                    if len(self.held) > held:
                        return
                    if len(self._signs(moved, edges=True)) > len(signs):
                        break
            else:
                return
            point, goals = moved, [*goals, goal]

    def tighten(self, work: float) -> None:
        """Down to where an inequality is tightest, or onto the equality that a strict one excludes."""
        if self.problem.predicate.has_margin:
            self._each(self._starts(self.held, 40), work, self._downhill)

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


def _is_ordinary(point: Point) -> bool:
    return set(point.style.manners).isdisjoint(EXTREME)


def _together(goals: list[Goal]) -> Goal:
    return lambda trial: [condition for goal in goals for condition in goal(trial)]


_TROUBLES: dict[type, str] = {
    Undefined: "a side is undefined at every point that was tried",
    Impossible: "every draw that was tried has probability 0",
    Undecided: "the sides could not be computed precisely enough",
    Unmet: "no point was found that meets the assumptions",
}
