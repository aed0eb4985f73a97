"""A function of some real coordinates in, its infimum out: exactly for a quadratic, and otherwise by descent.

What a descent reaches is certain to be no less than the infimum. That it is no more is an estimate, which counts
against a claim only if descents from many starts all agree.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np
from flint import arb

from . import linalg, quadrature
from .asymptotic import NoExpansion
from .autodiff import Tape
from .budget import OutOfBudget, Undecided, Undefined, budget
from .descent import Descent, Sample, descend, exactly
from .limits import end_of, expanded
from .measures import LINE
from .numbers import (
    HALF,
    RECIPROCAL,
    Infinite,
    Number,
    as_float,
    divide,
    either_way,
    is_finite,
    level,
    plain,
    rational,
    sign,
)
from .symbolic_numbers import NeedsValue, Space

Coordinates = Sequence[Number]
Objective = Callable[[Coordinates], Number]

_DISTANCES = (1, 3, 0.3, 10)
_GRID = 1.25 * quadrature.WIDEST_UNCHECKED
_MOST_WORK = 80_000
"""Of one minimisation, unless a counterexample is at stake. Smaller sizes tell as much."""
_NO_DERIVATIVE = "the derivative of a minimum could not be computed"


@dataclass(frozen=True)
class Minimum:
    value: Number | None
    """The infimum, or None if no descent settled."""
    points: Sequence[Coordinates] = ()
    """Where it is attained. If that is not at just one point, several are given."""
    lowest: tuple[Number, Coordinates] | None = None
    """Unless it is known exactly: the least value that was seen, and where."""
    is_trusted: bool = True
    """Nothing suggests that the descents missed a lower point."""
    has_stalled: bool = False
    """Beside one of the points, the objective is level to the last digit. This is asked only for a counterexample."""

    def vouched(self) -> Number:
        """The value, with the budget told how far it can be trusted."""
        if self.value is None:
            raise OutOfBudget("a minimum could not be found")
        if self.lowest:
            budget.estimated = True
            if budget.is_confirming:
                budget.trust_up_to(quadrature.WIDEST_UNCHECKED if self.is_trusted else 0)
        return self.value


def of_quadratic(objective: Objective, count: int, depth: int) -> Minimum | None:
    """None if it is no quadratic. `depth` is a level above that of all its numbers."""
    space = Space(depth)
    try:
        y = objective([space.unknown(k, LINE) for k in range(count)])
    except NeedsValue as need:
        if need.space is not space:
            raise
        return None
    terms = space.terms(y)
    if isinstance(y, Infinite) or any(len(monomial) > 2 or max(monomial, default=-1) >= count for monomial in terms):
        return None
    form: linalg.Matrix = [[0] * (count + 1) for _ in range(count + 1)]
    for monomial, weight in terms.items():
        m, n = (*monomial, count, count)[:2]
        form[m][n] = weight if m == n else weight * HALF
    return _completed(form)


def _completed(form: linalg.Matrix) -> Minimum:
    """Completes the squares of [u, 1]ᵀ M [u, 1], where `form` is the upper triangle of M."""
    count, rows = len(form) - 1, dict[int, list[Number]]()
    for k, row in enumerate(form[:-1]):
        budget.spend(3 * (count - k + 1) ** 2)
        if (bend := sign(row[k])) < 0 or (not bend and any(map(sign, row[k + 1 :]))):
            return Minimum(Infinite(-1))
        if bend:
            inverse = RECIPROCAL(row[k])
            rows[k] = [entry * inverse for entry in row]
            for m in range(k + 1, count + 1):
                form[m][m:] = [a - row[m] * b for a, b in zip(form[m][m:], rows[k][m:], strict=True)]

    def solution(free: int) -> list[Number]:
        point: list[Number] = [int(k in (free, count)) for k in range(count + 1)]
        for k in reversed(rows):
            point[k] = -sum(a * b for a, b in zip(rows[k][k + 1 :], point[k + 1 :], strict=True))
        return point[:-1]

    return Minimum(form[-1][-1], [solution(free) for free in range(count, -1, -1) if free not in rows])


def by_descent(objective: Objective, count: int, depth: int, enough: float = -math.inf) -> Minimum:
    """It stops at a value below `enough`. Where the objective is undefined, it counts as ∞."""

    def sample(point: np.ndarray) -> Sample | None:
        with suppress(Undefined, Undecided):
            value, slopes = _with_gradient(objective, list(map(exactly, point)), depth)
            return Sample.of(point, value, slopes)
        return None

    descents = list[Descent]()
    with budget.limited(math.inf if budget.is_confirming else _MOST_WORK * budget.rate):
        for start in filter(None, map(sample, _starts(objective, count))):
            descents.append(descend(sample, start, enough))
            if descents[-1].end.value < enough:
                break
    if not descents:
        raise Undefined
    best = min(descents, key=lambda descent: descent.end.value.mid())
    lowest = best.end.value, list(map(exactly, best.end.point))
    if best.value is None:
        falls = not best.end.value < enough and _falls_for_ever(objective, lowest[1], depth)
        return Minimum(Infinite(-1)) if falls else Minimum(None, (), lowest)
    agreeing = [descent for descent in descents if descent.value is not None and descent.value.overlaps(best.value)]
    value, points = best.value, [descent.point for descent in agreeing if descent.point is not None]
    if level(objective(lowest[1])):
        if not points:
            raise OutOfBudget(_NO_DERIVATIVE)
        points[0] = _followed(objective, points[0], depth)
        value = objective(points[0])
    has_stalled = budget.is_confirming and any(_is_level(objective, point) for point in points)
    return Minimum(value, points, lowest, len(agreeing) == len(descents), has_stalled)


def _is_level(objective: Objective, near: Coordinates) -> bool:
    point = [rational(plain(x)) for x in near]
    value = objective(point)
    for k, way in product(range(len(point)), (-1, 1)):
        with suppress(Undefined):
            beside = objective([*point[:k], point[k] + way * (1 + abs(point[k])) / 256, *point[k + 1 :]])
            if is_finite(beside) and not arb(plain(beside - value)) > 0:
                return True
    return False


def _with_gradient(objective: Objective, point: Coordinates, depth: int) -> tuple[Number, list[Number]]:
    tape, before = Tape(depth), budget.spent
    y = objective([tape.vary(k, x) for k, x in enumerate(point)])
    budget.spend(60 + (budget.spent - before) / budget.rate)
    slope = tape.gradient(y)
    return y.value if level(y) == depth else y, [slope(k) for k in range(len(point))]


def _starts(objective: Objective, count: int) -> Iterator[np.ndarray]:
    """The lowest of the probes, and the first few."""
    probes = list[tuple[arb, np.ndarray]]()
    for point in _probes(count):
        with suppress(Undefined, Undecided):
            if is_finite(value := objective(list(map(exactly, point)))):
                probes.append((arb(plain(value)).mid(), point))
    lowest = sorted(range(len(probes)), key=lambda k: probes[k][0])[:1]
    for k in dict.fromkeys([*lowest, *range(min(len(probes), 6 if budget.is_confirming else 2))]):
        yield probes[k][1]


def _probes(count: int) -> Iterator[np.ndarray]:
    """Pairs of points on opposite sides of 0. With a counterexample at stake, they are many, and some lie far out."""
    generator, far = Random(count), [10**k for k in range(2, 10)]
    for distance in (*_DISTANCES * 8, *far) if budget.is_confirming else _DISTANCES:
        one, other = (np.array([generator.gauss(0, distance) for _ in range(count)]) for _ in range(2))
        yield from (one, np.copysign(other, -one))
    if budget.is_confirming and count == 1:
        yield from np.arange(-_GRID, _GRID, 1 / 4)[:, None]


def _falls_for_ever(objective: Objective, point: Coordinates, depth: int) -> bool:
    """Does it tend to −∞ as the coordinates that have become huge or tiny go on that way?"""

    def further(x: Number) -> Number:
        moved = [u * x if abs(u) > 1000 else divide(u, x) if 10**6 * abs(u) < 1 else u for u in point]
        return end_of(objective(moved), depth)

    with suppress(Undefined, Undecided, NoExpansion):
        return any(isinstance(end, Infinite) and end.sign < 0 for end in expanded(further, depth, False))
    return False


def _followed(objective: Objective, near: Coordinates, depth: int) -> list[Number]:
    """A smooth minimum, moving with what the objective is taped by. Each Newton step makes one more order right."""
    point, nudge = [x.mid() for x in near], arb(2) ** -80

    def slopes(at: Coordinates) -> list[Number]:
        return _with_gradient(objective, at, depth)[1]

    try:
        centre = slopes(point)
        nudged = (slopes([*point[:k], x + nudge, *point[k + 1 :]]) for k, x in enumerate(point))
        inverse = linalg.inverse(
            [[(plain(a - b) / nudge).mid() for a, b in zip(row, centre, strict=True)] for row in nudged]
        )
    except (Undefined, Undecided):
        raise OutOfBudget(_NO_DERIVATIVE) from None
    for _ in range(4):
        (step,) = linalg.product([slopes(point)], inverse)
        point = [x - move for x, move in zip(point, step, strict=True)]
    if not all(
        abs(as_float(move)) < 1e-25 and x.overlaps(plain(y)) for move, x, y in zip(step, near, point, strict=True)
    ):
        raise OutOfBudget(_NO_DERIVATIVE)
    return [x + either_way(4 * move) for x, move in zip(point, step, strict=True)]
