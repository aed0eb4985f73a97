"""Runs of consecutive members of a sequence, such as x_{1:t-1}, and what the loops settle of their order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import permutations

from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir.expr import INFINITY, ONE
from eqc.compiler.ir.program import Axis


@dataclass(frozen=True)
class Run:
    """It may be empty. A variable that is no sequence has the one member 1."""

    name: str
    lo: Expr = ONE
    hi: Expr = ONE

    @property
    def is_single(self) -> bool:
        return bool(self.lo == self.hi)

    def shifted(self, distance: Expr) -> Run:
        return Run(self.name, self.lo + distance, self.hi + distance)


class Undecided(Exception):
    """Which of two members comes first changes with the indices or the sizes."""

    def __init__(self, a: Expr, b: Expr) -> None:
        self.members = a, b


class Order:
    """Every test here says whether something holds at all points of the loops. False means only that it may not."""

    def __init__(self, loops: Iterable[Axis], guard: Expr, known: Callable[[Expr], Expr]) -> None:
        """`known` puts in the values of sizes."""
        self._known = known
        bounded = (loop.map(known) for loop in loops if loop.lo != -INFINITY)
        self._region = Region((replace(a, hi=a.index) if a.hi == INFINITY else a for a in bounded), known(guard))

    def holds(self, condition: Expr) -> Expr:
        """TRUE or FALSE where that is settled, and otherwise the condition."""
        decided = self._region.decide(self._known(condition))
        return decided if decided.is_Number else condition

    def at_most(self, a: Expr, b: Expr) -> bool:
        return self._region.bounds(self._known(b - a))[0] >= 0

    def least(self, a: Expr, b: Expr) -> Expr:
        if self.at_most(a, b):
            return a
        if self.at_most(b, a):
            return b
        raise Undecided(a, b)

    def greatest(self, a: Expr, b: Expr) -> Expr:
        return a + b - self.least(a, b)

    def is_empty(self, run: Run) -> bool:
        return self.at_most(run.hi + 1, run.lo)

    def proper(self, run: Run) -> Run:
        """The run, whose length must not be negative."""
        if not self.at_most(run.lo, run.hi + 1):
            raise Undecided(run.lo, run.hi)
        return run

    def are_apart(self, a: Run, b: Run) -> bool:
        return a.name != b.name or any(self.at_most(x.hi + 1, y.lo) for x in (a, b) for y in (a, b))

    def lies_in(self, a: Run, b: Run) -> bool:
        return a.name == b.name and self.at_most(b.lo, a.lo) and self.at_most(a.hi, b.hi)

    def common(self, a: Run, b: Run) -> Run:
        """Of two runs that are not apart."""
        return self.proper(Run(a.name, self.greatest(a.lo, b.lo), self.least(a.hi, b.hi)))

    def without(self, runs: Iterable[Run], others: Iterable[Run]) -> list[Run]:
        left = [run for run in runs if not self.is_empty(run)]
        for other in self._joined(list(others)):
            left = [part for run in left for part in self._minus(run, other) if not self.is_empty(part)]
        return left

    def is_covered(self, run: Run, others: Iterable[Run]) -> bool:
        try:
            return not self.without([run], others)
        except Undecided:
            return False

    def _minus(self, a: Run, b: Run) -> list[Run]:
        if self.are_apart(a, b):
            return [a]
        before = [] if self.at_most(b.lo, a.lo) else [replace(a, hi=self.least(a.hi, b.lo - 1))]
        after = [] if self.at_most(a.hi, b.hi) else [replace(a, lo=self.greatest(a.lo, b.hi + 1))]
        if before and after:
            self.proper(b)
        return before + after

    def merged(self, runs: Iterable[Run]) -> list[Run]:
        """Runs that do not overlap, with each two that follow each other made one."""
        return self._joined([self.proper(run) for run in runs])

    def _joined(self, runs: list[Run]) -> list[Run]:
        for a, b in permutations(runs, 2):
            follows = a.name == b.name and self._known(a.hi + 1 - b.lo) == 0
            if follows and self.at_most(a.lo, b.lo) and self.at_most(a.hi, b.hi):
                return self._joined([replace(a, hi=b.hi) if run is a else run for run in runs if run is not b])
        return runs
