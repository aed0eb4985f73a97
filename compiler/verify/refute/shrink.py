"""Makes a counterexample easy to check by hand: the least sizes, and the simplest numbers."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

from flint import arb, fmpq

from eqc.compiler.verify.refute.arithmetic.budget import NoValue, OutOfTime, budget
from eqc.compiler.verify.refute.arithmetic.numbers import Number, exponent_of, rational
from eqc.compiler.verify.refute.interpreter.points import Key, Point

from .local_search import rounded
from .sizing import SMALL
from .strategy import Exploration
from .trials import Failure, judge

_SIMPLEST = [fmpq(0), fmpq(1), fmpq(-1), fmpq(2), fmpq(-2), fmpq(1, 2), fmpq(3), fmpq(-1, 2), fmpq(1, 4), fmpq(4)]


def _complexity(x: Number) -> float:
    if isinstance(x, arb):
        return 100
    if x in _SIMPLEST:
        return _SIMPLEST.index(x) / 4
    return 2 + sum(len(str(part).strip("0-")) + len(str(part)) / 8 for part in (x.p, x.q))


def _simpler(x: Number) -> list[fmpq]:
    exact, near = rational(x), list[fmpq]()
    if exact:
        unit = fmpq(10) ** math.floor((exponent_of(exact) - 1) * math.log10(2))
        near += [unit * (1 if exact > 0 else -1) * scale for scale in (fmpq(1, 100), 1, 10)]
        near += [rounded(exact / unit * 10**digits, 1) * unit / 10**digits for digits in (0, 1, 2, 4, 8, 16)]
    found = dict.fromkeys([*_SIMPLEST, rounded(exact, 1), rounded(exact, 4), *near])
    return sorted((y for y in found if _complexity(y) < _complexity(x)), key=_complexity)


class _Shrinker:
    def __init__(self, exploration: Exploration, failure: Failure) -> None:
        self.exploration, self.best = exploration, failure
        self.generic = not failure.ties
        """A claim that fails away from its kinks is not to be shown failing at one, as if that were the cause."""

    def _adopt(self, point: Point) -> bool:
        with suppress(NoValue):
            result = judge(self.exploration.problem, point, self.exploration.allowance)
            if isinstance(result, Failure) and not (self.generic and result.ties):
                self.best = result
                return True
        return False

    def run(self) -> None:
        self._sizes()
        self._bisect()
        for name in dict.fromkeys(name for name, _ in self._used()):
            keys = [key for key in self._used() if key[0] == name]
            for value in _SIMPLEST[:2] if len(keys) > 1 else ():
                if self._set(dict.fromkeys(keys, value)):
                    break
        for _ in range(2):
            for key in self._used():
                for value in _simpler(self.best.point.coordinates[key]):
                    if self._set({key: value}):
                        break

    def _used(self) -> list[Key]:
        trial = self.best.trial
        return [*trial.frame.inputs.read, *trial.elsewhere.inputs.read]

    def _sizes(self) -> None:
        exploration, sizing = self.exploration, self.exploration.sizing
        improved, tried = True, set()
        while improved:
            own, improved = sizing.choice(self.best.point.sizes), False
            for choice in (choice for choice in [*sizing.smaller(own), own] if choice not in tried):
                tried.add(choice)
                for manners in exploration.plainest()[: -2 if choice == own else None]:
                    with suppress(NoValue):
                        point = exploration.solver.solved(exploration.draw(choice, manners))
                        if (point.is_exact or not self.best.point.is_exact) and (improved := self._adopt(point)):
                            break
                if improved:
                    break

    def _bisect(self) -> None:
        """A large size comes down to where the failure begins."""
        sizing = self.exploration.sizing
        for knob in range(sizing.open):
            own = sizing.choice(self.best.point.sizes)
            held, failed = SMALL, own[knob]
            while failed - held > 1 and own[knob] > 4 * SMALL:
                middle = max(held + 1, math.isqrt(held * failed))
                sizes = sizing.sizes((*own[:knob], middle, *own[knob + 1 :]))
                fails = sizes is not None and self._adopt(replace(self.best.point, sizes=sizes))
                held, failed = (held, middle) if fails else (middle, failed)

    def _set(self, changes: dict[Key, fmpq]) -> bool:
        before = self.best.point
        if not all(before.ranges[key].holds(value) for key, value in changes.items()):
            return False
        point = before.moved(changes)
        if self.exploration.problem.assumptions:
            simple = [] if before.is_exact else [key for key, x in before.coordinates.items() if _complexity(x) < 3]
            try:
                point = self.exploration.solver.solved(point, frozen=[*changes, *simple])
            except NoValue:
                return False
        gain = sum(
            _complexity(x) - _complexity(point.coordinates[key])
            for key, x in before.coordinates.items()
            if x is not point.coordinates[key]
        )
        return gain > 0 and self._adopt(point)


def shrunk(exploration: Exploration, failure: Failure, work: float) -> Failure:
    shrinker = _Shrinker(exploration, failure)
    with suppress(OutOfTime), budget.stage(work):
        shrinker.run()
    return shrinker.best
