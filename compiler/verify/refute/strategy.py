"""The plan of the search: which points are tried, in what order, and how much work each kind may take."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, cycle, filterfalse, islice, permutations
from random import Random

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
from eqc.compiler.verify.refute.interpreter.points import EXTREME, MODERATE, STRUCTURED, Manner, Point, Style
from eqc.compiler.verify.refute.interpreter.predicates import meets

from .local_search import Solver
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
        if isinstance(error, Diverges) and point.is_ordinary:
            self.divergent.append(point)
        if point.is_ordinary or not isinstance(error, OutOfBudget):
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

    def _ladder(self) -> Iterator[Choice]:
        """Every size 1, each in turn 2, every size 2, and each in turn 3 and then 4."""
        knobs = len(self.sizing.knobs)
        twos, threes, fours = ([_with({knob: size}, knobs) for knob in range(knobs)] for size in (2, 3, 4))
        for wanted in [(1,) * knobs, *twos, (2,) * knobs, *threes, *fours]:
            if (choice := self.sizing.near(wanted, self.generator)) is not None:
                yield choice

    def climb(self, work: float) -> None:
        """An integral over a tensor soon becomes dear, so its sizes are approached from below."""
        if not (self.sizing.knobs and any(is_op(x, ops.INTEGRAL_OVER, ops.COMPOSED) for x in self.problem.nodes)):
            return
        start, knobs = budget.spent, len(self.sizing.knobs)
        for choice in filterfalse(self._too_costly, dict.fromkeys(self._ladder())):
            if (before := budget.spent) > start + 2 * work:
                break
            self.test(self.draw(choice, [Manner.GENERIC]))
            if budget.spent - before > work / 4 and not budget.estimated:
                self.costly += [_with({one: 3, other: 2}, knobs) for one, other in permutations(range(knobs), 2)]

    def skew(self, work: float) -> None:
        """Densities that are not normal. Their integrals are far dearer, so the first point may overrun."""
        functions, end = self.problem.theory.functions, budget.spent + work
        if not any(name in functions and functions[name].outcomes for name in self.problem.names):
            return
        for position, choice in enumerate(islice(cycle(self._ladder()), 150)):
            if budget.spent >= end:
                break
            with budget.stage(work if position else 5 * work):
                self.test(self.draw(choice, [Manner.SKEWED]))


def _with(sizes: dict[int, int], knobs: int) -> Choice:
    """The other sizes are 1."""
    return tuple(sizes.get(knob, 1) for knob in range(knobs))


_TROUBLES: dict[type, str] = {
    Undefined: "a side is undefined at every point that was tried",
    Impossible: "every draw that was tried has probability 0",
    Undecided: "the sides could not be computed precisely enough",
    Unmet: "no point was found that meets the assumptions",
}
