"""Chooses values for the sizes: those that make every derived size a positive integer and meet the assumptions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from random import Random
from typing import Any

from sympy import Expr, Tuple

from eqc.compiler.ir.expr import EXAMPLES, reads, symbols
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, budget
from eqc.compiler.verify.refute.interpreter.closures import DerivedSizes, Loops, size_key
from eqc.compiler.verify.refute.interpreter.points import Manner, Point, Style
from eqc.compiler.verify.refute.interpreter.predicates import meets

from .trials import USUAL_BITS, Problem, Trial

Sizes = Mapping[str, Any]
Choice = tuple[int, ...]
"""One value for each of a Sizing's knobs."""
SMALL = 4
_LARGER = (5, 6, 7, 8, 9, 12, 16, 17, 25, 33, 64, 100, 257, 1000)


class Sizing:
    def __init__(self, problem: Problem, reduced: bool = False, largest: int = SMALL) -> None:
        """If `reduced`, the sizes that the spec fixes above `largest` are chosen too, as if they were open."""
        self.problem, table = problem, problem.compiled.program.sizes
        values = {size_key(size.symbol): size.value for size in table.values()} | {size_key(EXAMPLES): None}
        used = {size_key(x) for x in problem.nodes if x.is_Symbol and x.is_positive} & set(values)
        while more := {key for name in used for key in _parts(values[name])} - used:
            used |= more
        while more := {key for key in values if _parts(values[key]) and _parts(values[key]) <= used} - used:
            used |= more
        self.used, loops = [key for key in values if key in used], Loops(())
        self.formulas = {key: loops.formula(value) for key in self.used if (value := values[key]) is not None}
        self.knobs: list[tuple[str, int | None]] = [(key, None) for key in self.used if values[key] is None]
        self.open = len(self.knobs)
        self.large = [(key, position) for key in self.used for position in _large_positions(values[key], largest)]
        if reduced:
            self.knobs += self.large
        self.of_sizes = [
            s for s in problem.assumptions if not reads(s.link.left.body + s.claim.guard) + reads(s.link.right.body)
        ]
        self._known: dict[Choice, Sizes | None] = {}

    def sizes(self, choice: Choice) -> Sizes | None:
        """None if the choice is not allowed."""
        if choice not in self._known:
            try:
                with budget.evaluation(USUAL_BITS):
                    self._known[choice] = self._resolved(choice)
            except NoValue:
                self._known[choice] = None
        return self._known[choice]

    def _resolved(self, choice: Choice) -> Sizes | None:
        budget.spend(30)
        sizes = DerivedSizes(
            {key: value for (key, position), value in zip(self.knobs, choice, strict=True) if position is None},
            self.formulas,
        )
        for (key, position), value in zip(self.knobs, choice, strict=True):
            if position is not None:
                sizes[key] = (*sizes[key][:position], value, *sizes[key][position + 1 :])
        resolved = {key: sizes[key] for key in self.used}
        if any(min(value if isinstance(value, tuple) else [value]) < 1 for value in resolved.values()):
            return None
        frame = Trial(self.problem, Point(resolved, Style(Random(0), [Manner.ONE]))).frame
        for predicate in self.of_sizes:
            for case in predicate.cases(frame):
                if (comparison := predicate.compare(frame, frame, case)) and not all(map(meets, comparison.conditions)):
                    return None
        for name in self.problem.names:
            tensor = self.problem.compiled.program.tensors[name]
            if tensor.is_input and not self._has_elements(name, frame, tensor.examples + tensor.family):
                return None
        return resolved

    def _has_elements(self, name: str, frame: Any, first_own: int) -> bool:
        at: list[int] = []
        for slot, (lo, hi) in enumerate(self.problem.compiled.axes(name).limits):
            at.append(lo(frame, at))
            if hi(frame, at) < at[-1]:
                return slot < first_own  # a family may be empty
        return True

    def near(self, wanted: Choice, generator: Random, kept: int | None = None) -> Choice | None:
        """`wanted`, or an allowed choice that differs from it ever more widely, except at the knob `kept`."""
        literals = [int(x) + step for x in self.problem.literals if x.q == 1 and x <= 1024 for step in (0, 1)]
        choice = wanted
        for attempt in range(400 if self.knobs else 1):
            if self.sizes(choice) is not None:
                return choice
            pool = [*range(1, SMALL + 1 + attempt // 12), *(literals if attempt > 20 else ())]
            choice = tuple(
                v if k == kept or generator.random() < 0.3 else generator.choice(pool) for k, v in enumerate(wanted)
            )
        return None

    def small(self, generator: Random) -> Iterator[Choice]:
        """Without end, unless none is allowed. Unequal sizes come first, as they hide the least."""
        knobs = range(len(self.knobs))
        leading = [
            [(3, 2, 4)[k % 3] for k in knobs],
            [(2, 3, 2, 4)[k % 4] for k in knobs],
            *([n] * len(knobs) for n in (1, 4, 3, 2)),
        ]
        found = list[Choice]()
        for iteration in count():
            wanted = (
                leading[iteration]
                if iteration < len(leading)
                else [generator.choice((1, 2, 2, 3, 3, 4)) for _ in knobs]
            )
            scarce = len(self._known) > 200 + 20 * len(found)
            if not scarce and (choice := self.near(tuple(wanted), generator)) is not None:
                found.append(choice)
                yield choice
            elif found:
                yield generator.choice(found)
            elif iteration >= 2:
                return

    def larger(self, knob: int, generator: Random) -> Iterator[Choice]:
        """Ever larger values of one size, and those beside the claim's own numbers."""
        beside = {int(x) + step for x in self.problem.literals if x.q == 1 and x <= 10**6 for step in (0, 1)}
        for value in sorted({*_LARGER, *(n for n in beside if n > SMALL)}):
            wanted = tuple(value if k == knob else 2 for k in range(len(self.knobs)))
            choice = (
                wanted if self.sizes(wanted) is not None else self.near(wanted, generator, knob) if value < 10 else None
            )
            if choice is not None:
                yield choice

    def smaller(self, choice: Choice) -> list[Choice]:
        """Allowed choices of a lesser sum, the least first."""
        found = {tuple(min(value, top) for value in choice) for top in range(1, SMALL + 1)}
        found |= {
            (*choice[:k], value, *choice[k + 1 :]) for k in range(len(choice)) for value in range(1, min(choice[k], 13))
        }
        return sorted((other for other in found - {choice} if self.sizes(other) is not None), key=lambda c: (sum(c), c))

    def choice(self, sizes: Sizes) -> Choice:
        return tuple(sizes[key] if position is None else sizes[key][position] for key, position in self.knobs)

    def work(self, choice: Choice) -> float:
        """Roughly what one pass over all the equations costs."""
        frame = Trial(self.problem, Point(self.sizes(choice) or {}, Style(Random(0), [Manner.ONE]))).frame
        return sum(
            _volume(own.loops, frame) for name in self.problem.names for own in self.problem.compiled.pieces(name)
        )


def _volume(loops: Loops, frame: Any) -> float:
    at, total = list[int](), 1.0
    try:
        for lo, hi in loops.limits:
            first, last = lo(frame, at), hi(frame, at)
            length = last - first + 1 if math.isfinite(last - first) else 1
            at.append(first + length // 2 if math.isfinite(first) else 0)
            total *= max(0, length)
    except NoValue:
        pass
    return total


def _parts(value: Expr | None) -> set[str]:
    return set() if value is None else {size_key(symbol) for symbol in symbols(value) if symbol.is_positive}


def _large_positions(value: Expr | None, largest: int) -> Sequence[int | None]:
    if isinstance(value, Tuple):
        return [position for position, part in enumerate(value) if part.is_Integer and part > largest]
    return [None] if value is not None and value.is_Integer and value > largest else []
