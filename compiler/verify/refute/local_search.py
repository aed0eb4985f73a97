"""Moves a point: onto the assumptions, onto or across a tie, or downhill to where an inequality is tightest.

These are only ways to propose a point. Whatever they give is judged afresh.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from random import Random

import numpy as np
from flint import arb, fmpq, fmpq_mat

from eqc.compiler.ir.theory import Relation
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, TooCostly, Undecided, Undefined, budget
from eqc.compiler.verify.refute.arithmetic.descent import exactly, updated
from eqc.compiler.verify.refute.arithmetic.numbers import (
    EXACT,
    Infinite,
    Number,
    as_float,
    is_zero,
    level,
    plain,
    rational,
)
from eqc.compiler.verify.refute.interpreter.points import Key, Point
from eqc.compiler.verify.refute.interpreter.predicates import Condition, meets

from .trials import SOLVED_BITS, Problem, Trial

Goal = Callable[[Trial], Iterable[Condition]]
_SETTLED = 2.0**-250


class _Step(Enum):
    """Which solution of the linearised conditions is taken."""

    LEAST = auto()
    SCALED = auto()
    """The least relative to the coordinates' own sizes."""
    PIVOT = auto()
    """One that moves few coordinates."""


@dataclass(frozen=True)
class Slope:
    """A condition, and how its number moves with the coordinates."""

    relation: Relation
    value: Number
    by: dict[Key, Number]

    @property
    def met(self) -> bool:
        try:
            return meets((self.relation, self.value))
        except Undecided:
            return False


def _nothing(trial: Trial) -> Iterable[Condition]:
    return ()


def measured(problem: Problem, point: Point, goal: Goal, allowance: float, bits: int = SOLVED_BITS) -> list[Slope]:
    """The goal's conditions, and then the assumptions. Only equalities, the goal and what fails get their slopes."""
    with budget.evaluation(bits, allowance, rate=3):
        budget.spend(60)
        trial = Trial(problem, point, tape := Tape(1))
        wanted = list(goal(trial))
        slopes = []
        for position, (relation, number) in enumerate([*wanted, *trial.assumed()]):
            if isinstance(value := plain(number), Infinite) or not arb(value).is_finite():
                raise Undefined
            slopes.append(slope := Slope(relation, value, {}))
            if level(number) and (relation == Relation.EQUAL or position < len(wanted) or not slope.met):
                by = tape.gradient(number)
                budget.spend(2 * len(tape.marks))
                for key in list(tape.marks):
                    try:
                        if not isinstance(rate := by(key), Infinite) and not is_zero(rate):
                            slope.by[key] = rate
                    except Undefined:
                        continue
        return slopes


def centred(point: Point) -> Point:
    if point.is_exact:
        return point
    return point.moved({key: rational(x) for key, x in point.coordinates.items() if type(x) is arb})


def rounded(x: Number, denominator: int) -> fmpq:
    x = rational(x)
    near = Fraction(int(x.p), int(x.q)).limit_denominator(denominator)
    return fmpq(near.numerator, near.denominator)


class Solver:
    def __init__(self, problem: Problem, generator: Random, allowance: float) -> None:
        self.problem, self.generator, self.allowance = problem, generator, allowance

    def solved(self, point: Point, goal: Goal = _nothing, frozen: Sequence[Key] = ()) -> Point:
        """A point near this one that meets the assumptions and the goal. It is rational if that can be had."""
        if goal is _nothing and not self.problem.assumptions:
            return point
        point = centred(point)
        slopes = self._measured(point, goal)
        if all(slope.met for slope in slopes):
            return point
        keys = [key for key in dict.fromkeys(key for slope in slopes for key in slope.by) if key not in frozen]
        if any(not slope.met and not slope.by for slope in slopes) or len(keys) > 400:
            raise Undefined
        for attempt in range(3):
            try:
                if found := self._exact(point, goal, slopes, frozen, _Step.PIVOT if frozen else self._way(attempt)):
                    return found
            except (Undefined, Undecided):
                continue
        return self._numerical(point, goal, slopes, frozen)

    def _measured(self, point: Point, goal: Goal) -> list[Slope]:
        return measured(self.problem, point, goal, self.allowance)

    def _way(self, attempt: int) -> _Step:
        return _Step.SCALED if attempt == 1 else self.generator.choice((_Step.SCALED, _Step.LEAST, _Step.PIVOT))

    def _targets(self, slopes: list[Slope], iteration: int) -> list[tuple[Slope, Number]]:
        """How far each number must move. One that is on the wrong side is sent across, by less at each iteration."""
        found = []
        for slope in slopes:
            if slope.relation == Relation.EQUAL:
                found.append((slope, -slope.value))
            elif not slope.met:
                onto = (
                    slope.relation == Relation.AT_LEAST and type(slope.value) in EXACT and self.generator.random() < 0.3
                )
                margin = fmpq(0) if onto else (abs(rational(slope.value)) or fmpq(1)) / (1 << min(iteration**2, 24))
                found.append((slope, margin - slope.value))
        return found

    def _exact(self, point: Point, goal: Goal, slopes: list[Slope], frozen: Sequence[Key], way: _Step) -> Point | None:
        """Newton's step in rationals, for one tensor or for few coordinates. It lands if they enter linearly."""
        rank = {name: self.generator.random() for name, _ in point.coordinates}
        for iteration in range(5):
            targets = self._targets(slopes, iteration)
            if any(type(target) not in EXACT for _, target in targets):
                return None
            keys = [key for key in dict.fromkeys(key for slope, _ in targets for key in slope.by) if key not in frozen]
            keys = [key for key in keys if all(type(slope.by.get(key, 0)) in EXACT for slope, _ in targets)]
            self.generator.shuffle(keys)
            keys.sort(key=lambda key: (point.ranges[key].is_integer, rank.get(key[0], 1)))
            if way != _Step.PIVOT:  # for each condition, the first tensor that moves it
                names = {next((key[0] for key in keys if key in slope.by), "") for slope, _ in targets}
                keys = [key for key in keys if key[0] in names]
            weights = [abs(point.coordinates[key]) if way == _Step.SCALED else 1 for key in keys]
            step = _linear_step(targets, keys, None if way == _Step.PIVOT else weights)
            if step is None:
                return None
            changes = {key: point.coordinates[key] + move for key, move in zip(keys, step, strict=True) if move}
            if not all(point.ranges[key].holds(x) and x.height_bits() < 2000 for key, x in changes.items()):
                return None
            slopes = self._measured(point := point.moved(changes), goal)
            if all(slope.met for slope in slopes):
                return point
            if iteration and any(slope.relation == Relation.EQUAL and not slope.met for slope in slopes):
                return None
        return None

    def _numerical(self, point: Point, goal: Goal, slopes: list[Slope], frozen: Sequence[Key]) -> Point:
        """Gauss and Newton. The steps are floats, but the point and its residuals are precise, so each gains digits."""
        start = point
        for iteration in range(40):
            targets = self._targets(slopes, iteration // 2)
            if all(slope.met for slope in slopes):
                return point
            keys = dict.fromkeys(key for slope, _ in targets for key in slope.by)
            movable = [key for key in keys if key not in frozen and not point.ranges[key].is_integer]
            rates = np.array([[as_float(slope.by.get(key, 0)) for key in movable] for slope, _ in targets])
            wanted = np.array([as_float(target) for _, target in targets])
            if not (movable and np.isfinite(rates).all() and np.isfinite(wanted).all()):
                break
            budget.spend(100 + rates.size)
            inverse = np.linalg.pinv(rates, rcond=1e-11)
            error = max(float(arb(target).abs_upper()) for _, target in targets)
            blurred = all(arb(target).contains(0) for _, target in targets)
            if error < _SETTLED or (blurred and error < 2.0**-140):
                radius = 1024 * (error + _SETTLED) * (1 + np.abs(inverse).sum(axis=1).max())
                moved = [key for key in movable if point.coordinates[key] != start.coordinates.get(key)] or movable
                return self._rational(point, goal, moved) or _widened(point, moved, radius)
            found = self._damped(point, goal, movable, inverse @ wanted, _violation(slopes))
            if found is None:
                break
            point, slopes = found
        moved = [key for key, x in point.coordinates.items() if x != start.coordinates.get(key)]
        if moved and (near := self._rational(point, goal, moved)):
            return near
        raise Undefined

    def _damped(
        self, point: Point, goal: Goal, keys: list[Key], step: np.ndarray, before: float
    ) -> tuple[Point, list[Slope]] | None:
        for share in (1, 0.25, 0.03, 0.001) if np.isfinite(step).all() else ():
            try:
                slopes = self._measured(moved := stepped(point, keys, step * share), goal)
            except (Undefined, Undecided):
                continue
            if _violation(slopes) < before or all(slope.met for slope in slopes):
                return moved, slopes
        return None

    def _rational(self, point: Point, goal: Goal, keys: list[Key]) -> Point | None:
        changes = {key: rounded(point.coordinates[key], 10**4) for key in keys}
        close = all(abs(x - point.coordinates[key]) < fmpq(1, 10**10) for key, x in changes.items())
        if close and all(point.ranges[key].holds(x) for key, x in changes.items()):
            try:
                slopes = self._measured(near := point.moved(changes), goal)
            except (Undefined, Undecided):
                return None
            if all(s.met or (s.relation == Relation.EQUAL and arb(s.value).contains(0)) for s in slopes):
                return near
        return None

    def descended(self, point: Point, objective: Goal) -> Iterator[Point]:
        """Minimise the goal's one number, by BFGS along the assumptions. Gives the end, and round points near it."""
        point, bits = centred(point), 2 * SOLVED_BITS
        here = measured(self.problem, point, objective, self.allowance, bits)
        keys = [key for key in point.coordinates if not point.ranges[key].is_integer][:200]
        curvature, gradient, length = np.eye(len(keys)), self._tangent(point, keys, here), math.inf
        for iteration in range(100):
            value, steepness = as_float(here[0].value), float(np.abs(gradient).max(initial=0))
            tight = value < 1e-6 and length < 1e-2
            if value < 0 or not 0 < steepness < math.inf or length < _SETTLED or (iteration > 25 and not tight):
                break
            direction = -curvature @ gradient if iteration else -gradient / steepness / 2
            if not (
                np.isfinite(direction).all()
                and (found := self._lower(point, objective, keys, direction, here[0].value, bits))
            ):
                break
            step = np.array([as_float(found[0].coordinates[key] - point.coordinates[key]) for key in keys])
            (point, here), before, length = found, gradient, float(np.abs(step).max())
            gradient = self._tangent(point, keys, here)
            curvature = updated(curvature, step, gradient - before, first=not iteration)
            if length < 1e-7 and as_float(here[0].value) > 1e3 * length:
                break
        ends = [point, *(point.moved({k: rounded(point.coordinates[k], d) for k in keys}) for d in (1, 12, 1000))]
        for end in ends:
            if all(point.ranges[key].holds(end.coordinates[key]) for key in keys):
                try:
                    yield self.solved(end)
                except (Undefined, Undecided):
                    continue
        if keys and (length < _SETTLED or float(np.abs(gradient).max()) < _SETTLED) and length < 2.0**-100:
            yield _widened(
                point, [key for key in keys if point.coordinates[key] not in point.ranges[key].ends()], 2.0**-200
            )

    def _lower(
        self, point: Point, objective: Goal, keys: list[Key], direction: np.ndarray, value: Number, bits: int
    ) -> tuple[Point, list[Slope]] | None:
        for share in (1, 0.3, 0.05, 0.003, 1e-4):
            try:
                moved = centred(self.solved(stepped(point, keys, direction * share)))
                there = measured(self.problem, moved, objective, self.allowance, bits)
            except TooCostly:
                raise
            except NoValue:
                continue
            if there[0].value < value:
                return moved, there
        return None

    def _tangent(self, point: Point, keys: list[Key], slopes: list[Slope]) -> np.ndarray:
        """The gradient, less what would leave a range or an assumed equality."""
        rows = [slopes[0], *(slope for slope in slopes[1:] if slope.relation == Relation.EQUAL)]
        rates = np.nan_to_num([[as_float(row.by.get(key, 0)) for key in keys] for row in rows])
        budget.spend(60 + 2 * rates.size)
        for position, key in enumerate(keys):
            if point.coordinates[key] == (point.ranges[key].lo if rates[0, position] > 0 else point.ranges[key].hi):
                rates[:, position] = 0
        gradient: np.ndarray = rates[0]
        if rows[1:] and keys:
            gradient = gradient - np.linalg.pinv(rates[1:]) @ (rates[1:] @ gradient)
        return gradient


def _violation(slopes: list[Slope]) -> float:
    return math.hypot(*(as_float(slope.value) or 1e-300 for slope in slopes if not slope.met))


def _linear_step(
    targets: list[tuple[Slope, Number]], keys: list[Key], weights: list[Number] | None
) -> list[fmpq] | None:
    """The solution that is least in the weighted norm, or without weights the one that moves the first coordinates."""
    if not keys:
        return None
    budget.spend(20 + len(targets) ** 2 * len(keys))
    rates = fmpq_mat([[slope.by.get(key, 0) for key in keys] for slope, _ in targets])
    spread = None
    if weights is not None:
        spread = fmpq_mat(
            [[slope.by.get(key, 0) * w for slope, _ in targets] for key, w in zip(keys, weights, strict=True)]
        )
        rates = rates * spread
    reduced, rank = fmpq_mat([[*row, target] for row, (_, target) in zip(rates.tolist(), targets, strict=True)]).rref()
    solution = [fmpq(0)] * rates.ncols()
    for row in reduced.tolist()[:rank]:
        if (pivot := next(k for k, entry in enumerate(row) if entry)) == len(solution):
            return None
        solution[pivot] = row[-1]
    return solution if spread is None else list((spread * fmpq_mat([[x] for x in solution])).entries())


def stepped(point: Point, keys: Sequence[Key], step: np.ndarray) -> Point:
    """A coordinate stops at a closed end of its range, and short of an open one."""
    changes = {}
    for key, move in zip(keys, step, strict=True):
        limits, old = point.ranges[key], point.coordinates[key]
        if not limits.holds(new := old + exactly(move)):
            end = limits.lo if move < 0 else limits.hi
            new = end if limits.holds(end) else end + (old - end) / 16
        changes[key] = new
    return point.moved(changes)


def _widened(point: Point, keys: Sequence[Key], radius: float) -> Point:
    with budget.evaluation(2 * SOLVED_BITS):
        balls = {key: arb(point.coordinates[key]) + arb(0, float(radius)) for key in keys}
        if not all(point.ranges[key].holds(ball) for key, ball in balls.items()):
            raise Undefined
    return point.moved(balls)
