"""One equation, read backwards: from an element of its tensor to the points of its loops that write there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import add, mul
from typing import Any

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, Read, factors, is_op, nodes, operator_of, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind
from eqc.compiler.ir.program import Equation
from eqc.compiler.verify.refute.arithmetic import quadrature
from eqc.compiler.verify.refute.arithmetic.autodiff import Row
from eqc.compiler.verify.refute.arithmetic.budget import Undefined, budget
from eqc.compiler.verify.refute.arithmetic.enclosures import Enclosed
from eqc.compiler.verify.refute.arithmetic.functions import EXP, LOG
from eqc.compiler.verify.refute.arithmetic.measures import Measure, MeasureKind
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, Number, maximum, minimum, plain, shortened
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import NeedsValue, Space

from .closures import OPERATIONS, Formula, Indices, Loops

Element = tuple[int, ...]
REDUCTIONS: dict[EquationKind, tuple[Callable[[Number, Number], Number], Number]] = {
    Combine.SUM: (add, 0),
    Combine.PROD: (mul, 1),
    Combine.MAX: (maximum, Infinite(-1)),
    Combine.MIN: (minimum, Infinite(1)),
}
_EXACT_TERMS = 64
"""A long sum of fractions would have ever longer terms, so it is looked at after every so many."""


class Piece:
    def __init__(self, equation: Equation) -> None:
        self.equation, self.loops = equation, Loops(equation.loops)
        self.body = self.loops.formula(equation.body) if not is_request(equation) else None
        self.guard = None if equation.guard == TRUE else self.loops.formula(equation.guard)
        self.work = 2 + sum(not node.is_Atom for node in nodes(equation.body, equation.guard))
        self.direct: dict[int, int] = {}
        """The loops whose index is one of the element's, and its position there."""
        self.solved: dict[int, tuple[int, Formula, Formula]] = {}
        """Those that follow from a position, as `subscript = slope · index + rest`."""
        self.tests: list[tuple[int, Formula]] = []
        slots = self.loops.slots
        for position, subscript in sorted(enumerate(equation.at), key=lambda pair: pair[1] not in slots):
            open_slots = [slots[s] for s in symbols(subscript) if s in slots and slots[s] not in self.direct]
            if subscript in slots and open_slots:
                self.direct[slots[subscript]] = position
                continue
            self.tests.append((position, self.loops.integer(subscript)))
            if open_slots and (last := max(open_slots)) not in self.solved and not reads(subscript):
                index = equation.loops[last].index
                rest, slope = sp.expand(subscript).as_independent(index, as_Add=True)
                if index not in symbols(slope / index):
                    self.solved[last] = position, self.loops.integer(slope / index), self.loops.integer(rest)
        self.bound = [slot for slot in range(len(equation.loops)) if slot not in self.direct]
        self.endless = any(equation.loops[slot].hi == INFINITY for slot in self.bound)
        self.operands = self._operands() if equation.op == Combine.SUM and not (self.tests or self.endless) else []

    def start(self, frame: Any, element: Element) -> Indices | None:
        """The indices that the element gives outright, if they are in range."""
        at: Indices = [None] * len(self.loops.axes)
        for slot, position in self.direct.items():
            at[slot] = element[position]
        for slot in self.direct:
            lo, hi = self.loops.limits[slot]
            if not (self.bound and slot > self.bound[0]) and not lo(frame, at) <= at[slot] <= hi(frame, at):
                return None
        return at

    def points(self, frame: Any, element: Element, at: Indices, slot: int | None = None) -> Iterator[Indices]:
        """Runs `at` through the points that write to the element. `slot` is the first loop still to be entered."""
        slot = (self.bound[0] if self.bound else len(at)) if slot is None else slot
        if slot == len(at):
            budget.spend(self.work)
            written = all(subscript(frame, at) == element[position] for position, subscript in self.tests)
            if written and (self.guard is None or plain(self.guard(frame, at))):
                yield at
            return
        values: Sequence[int] = self.loops.span(slot, frame, at)
        if slot in self.direct:
            values = [at[slot]] if at[slot] in values else []
        elif slot in self.solved and (slope := self.solved[slot][1](frame, at)):
            index = (element[self.solved[slot][0]] - self.solved[slot][2](frame, at)) // slope
            values = [index] if index in values else []
        for index in values:
            at[slot] = index
            yield from self.points(frame, element, at, slot + 1)

    def reduced(self, frame: Any, element: Element, at: Indices) -> Number:
        if self.operands:
            return self._contracted(frame, at)
        if self.endless:
            return self._series(frame, element, at, self.bound[0])
        return self._combined(frame, self.points(frame, element, at))

    def _combined(self, frame: Any, points: Iterator[Indices]) -> Number:
        assert self.body is not None
        combine, neutral = REDUCTIONS[self.equation.op]
        total = neutral
        for count, point in enumerate(points, 1):
            total = combine(total, self.body(frame, point))
            if not count % _EXACT_TERMS:
                total = shortened(total)
        return total

    def _series(self, frame: Any, element: Element, at: Indices, slot: int) -> Number:
        if not any(loop.hi == INFINITY for loop in self.equation.loops[slot:]):
            return self._combined(frame, self.points(frame, element, at, slot))

        def term(index: int) -> Number:
            at[slot] = index
            return self._series(frame, element, at, slot + 1)

        combine, neutral = REDUCTIONS[self.equation.op]
        if self.equation.loops[slot].hi != INFINITY:
            return reduce(combine, map(term, self.loops.span(slot, frame, at)), neutral)
        first = self.loops.limits[slot][0](frame, at)
        bounds = self._enclosed(frame, at, slot)
        if self.equation.op == Combine.SUM:
            return quadrature.series(term, first, frame.least_terms, bounds)
        head = reduce(mul, map(term, range(first, first + 16)))  # these factors may be negative
        rest = quadrature.series(lambda k: LOG(term(k)), first + 16, frame.least_terms, bounds)
        return head * EXP(rest)

    def _enclosed(self, frame: Any, at: Indices, slot: int) -> Enclosed | None:
        """The term of a series as a function of a real index, if it is one."""
        index, parts = self.equation.loops[slot].index, nodes(self.equation.body)
        needs_integer = (x for x in parts if isinstance(x, Read) or is_op(x, ops.MOD, ops.DIV, ops.ITEM, ops.INDEX))
        if slot < len(at) - 1 or self.tests or self.guard or any(index in symbols(x) for x in needs_integer):
            return None
        assert self.body is not None
        space = Space(frame.level + 1)
        try:
            x = self.body(
                frame, [*at[:slot], space.unknown(index, Measure(MeasureKind.FLAT, Infinite(-1), Infinite(1)))]
            )
            x = x if self.equation.op == Combine.SUM else LOG(x)
            return Enclosed(x, 0) if space.owns(x) else None
        except (NeedsValue, Undefined):
            return None

    def _operands(self) -> list[tuple[Formula, list[int], float]]:
        """A sum of products as factors, each with the free loops that it varies with, so that its row can be kept."""
        equation, slots = self.equation, self.loops.slots
        if not self.bound or max(self.direct, default=-1) > self.bound[0]:
            return []
        limits = (limit for slot in self.bound for limit in (equation.loops[slot].lo, equation.loops[slot].hi))
        shared = symbols(equation.guard).union(*map(symbols, limits))
        groups: dict[frozenset[int], Expr] = {}
        for factor in factors(equation.body):
            free = frozenset(slots[s] for s in symbols(factor) | shared if slots.get(s) in self.direct)
            groups[free] = groups.get(free, 1) * factor
        if len(groups) < 2:
            return []
        ordered = sorted(groups, key=len)
        halves = [(sp.Mul(*map(groups.get, part)), frozenset().union(*part)) for part in (ordered[:-1], ordered[-1:])]
        return [(self.loops.formula(x), sorted(free), self.work / 2) for x, free in halves]

    def _contracted(self, frame: Any, at: Indices) -> Number:
        rows = []
        for formula, free, work in self.operands:
            key = (formula, self, *[at[slot] for slot in free])
            if key not in frame.rows:
                points = self.loops.points(self.bound, frame, at)
                values = [formula(frame, p) for p in points if self.guard is None or plain(self.guard(frame, p))]
                budget.spend(work * len(values))
                frame.rows[key] = Row(values)
            rows.append(frame.rows[key])
        budget.spend(3 + len(rows[0].values) / 2)
        return rows[0].dot(rows[1])


def is_request(equation: Equation) -> bool:
    """Is its body something other than a formula?"""
    return operator_of(equation.body) not in (None, ops.SELECT, ops.AND, ops.OR, *OPERATIONS)


piece = lru_cache(maxsize=1 << 10)(Piece)
