"""Judges one link at one point, at whatever precision it takes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from random import Random

from flint import arb, fmpq
from sympy import Expr

from ..claims import Claim, Link
from ..scalars import nodes, reads
from .frames import Frame, Machine
from .inputs import Inputs
from .ledger import NoValue, TooCostly, Undecided, Undefined, ledger
from .numbers import Infinite, Number, exponent_of, plain, sign
from .points import Point
from .statements import Case, Comparison, Condition, Statement
from .tapes import Tape

USUAL_BITS, SOLVED_BITS, DEEP_BITS, DEEPEST_BITS = 256, 384, 4096, 1 << 16
_SIGNS = {"=": (0,), "≠": (-1, 1), ">": (1,), "≥": (0, 1)}


class Unmet(NoValue):
    """An assumption does not hold."""


class Problem:
    """A link, with the part of its theory that it reads."""

    def __init__(self, machine: Machine, claim: Claim, link: Link) -> None:
        self.machine, self.theory, self.statement = machine, machine.theory, Statement(claim, link)
        self.assumptions = [Statement(given, part) for given in self.theory.assumptions for part in given.links]
        stated = [x for statement in (self.statement, *self.assumptions) for x in _expressions(statement)]
        self.names = machine.ancestors(read.name for x in stated for read in reads(x))
        self.equations = [equation for name in self.names for equation in machine.program.definitions[name]]
        self.expressions = stated + [x for e in self.equations for x in (e.body, e.guard, *e.at)]
        self.expressions += [x for e in self.equations for loop in e.loops for x in (loop.lo, loop.hi)]
        for tensor in (machine.program.tensors[name] for name in self.names):
            self.expressions += [x for axis in tensor.axes for x in (axis.lo, axis.hi)]
            self.expressions += [x for x in (tensor.domain.lo, tensor.domain.hi) if x is not None]
        self.expressions += [law.mass for name in self.names if (law := self.theory.laws.get(name)) and law.mass]
        self.nodes = list(nodes(*self.expressions))
        self.literals = sorted({abs(fmpq(int(x.p), int(x.q))) for x in self.nodes if x.is_Rational and x != 0})
        self.reach = max((x.height_bits() for x in self.literals), default=0)
        self.least_terms = 32 + 2 * max((int(x) for x in self.literals if x.q == 1 and 8 < x <= 2000), default=0)


def _expressions(statement: Statement) -> list[Expr]:
    claim, link = statement.claim, statement.link
    limits = [x for axis in (*claim.loops, *link.left.axes, *link.right.axes) for x in (axis.lo, axis.hi)]
    return [link.left.body, link.right.body, claim.guard, *link.varied, *limits]


class Trial:
    """One evaluation of a problem at a point."""

    def __init__(self, problem: Problem, point: Point, tape: Tape | None = None) -> None:
        self.problem, self.point, self.tape = problem, point, tape
        self.frame = self._frame("")

    def _frame(self, mark: str) -> Frame:
        machine = self.problem.machine
        return Frame(machine, Inputs(machine, self.point, self.problem.least_terms, self.tape, mark))

    @cached_property
    def elsewhere(self) -> Frame:
        """Other values for everything. A varied name takes its own from here, so they are values that it can have."""
        return self._frame("′")

    def twin(self, statement: Statement) -> Frame:
        return self._twin if statement.varied_names and statement is self.problem.statement else self.frame

    @cached_property
    def _twin(self) -> Frame:
        names = self.problem.statement.varied_names
        return self.frame.replacing({name: partial(self.elsewhere.read, name) for name in names})

    def assumed(self) -> Iterator[Condition]:
        frames, varied = [self.frame], self.problem.statement.varied_names
        frames += [self._twin] if varied else []
        frames += [self.elsewhere] if any(self.problem.machine.pieces(name) for name in varied) else []
        for frame in frames:
            for statement in self.problem.assumptions:
                if statement.link.relation in "∝+" and statement.varied_names:
                    raise TooCostly("a proportion cannot be assumed, except in an index")
                for case in statement.cases(frame):
                    if comparison := statement.compare(frame, frame, case):
                        yield from comparison.conditions

    def compare(self, case: Case) -> Comparison | None:
        return self.problem.statement.compare(self.frame, self.twin(self.problem.statement), case)


def meets(condition: Condition) -> bool:
    return sign(condition[1]) in _SIGNS[condition[0]]


@dataclass(frozen=True)
class Failure:
    point: Point
    trial: Trial
    comparison: Comparison
    condition: Condition
    ties: int
    bits: int


@dataclass(frozen=True)
class Success:
    cases: int
    """How many had both sides defined. None has, in an empty range."""
    digits: float
    """The least number to which the sides were seen to agree."""
    estimated: bool


def judge(
    problem: Problem, point: Point, allowance: float, deep: bool = False, only: Case | None = None
) -> Failure | Success:
    """Raises NoValue if the point says nothing. `deep` starts at the precision that is otherwise the last resort."""
    if not point.is_exact:
        return _confirmed(problem, point, allowance, only, SOLVED_BITS, 128)
    deepest = min(DEEPEST_BITS, max(DEEP_BITS, 4 * problem.reach))
    if not deep:
        try:
            return _confirmed(problem, point, allowance, only, USUAL_BITS, 0)
        except Undecided:
            if ledger.estimated:
                return _confirmed(problem, point, allowance, only, 2 * USUAL_BITS, 0)
    result = _confirmed(problem, point, allowance, only, deepest, deepest * 3 // 4)
    if (
        deep
        and isinstance(result, Success)
        and deepest < (wanted := 2 * int(ledger.reach) + USUAL_BITS) <= DEEPEST_BITS
    ):
        return _confirmed(problem, point, allowance, only, wanted, wanted * 3 // 4)  # a term as small as e⁻¹⁰⁰⁰⁰
    return result


def _confirmed(
    problem: Problem, point: Point, allowance: float, only: Case | None, bits: int, tie_bits: int
) -> Failure | Success:
    result = _attempt(problem, point, allowance, only, bits, tie_bits)
    if isinstance(result, Success):
        return result
    if ledger.assumed_ties and max(ledger.reach, problem.reach) > max(40, tie_bits // 12):
        raise Undecided
    if ledger.estimated:  # its error bounds are not certain, so a finer estimate must agree
        again = _attempt(problem, point, 8 * allowance, result.comparison.case, bits * 3 // 2, tie_bits)
        if not (isinstance(again, Failure) and arb(again.condition[1]).overlaps(arb(result.condition[1]))):
            raise Undecided
    return result


def _attempt(
    problem: Problem, point: Point, allowance: float, only: Case | None, bits: int, tie_bits: int
) -> Failure | Success:
    with ledger.evaluation(bits, allowance / (1 + bits // 2048), point.is_moderate, tie_bits):
        ledger.spend(40)
        trial = Trial(problem, point)
        if not all(map(meets, trial.assumed())):
            raise Unmet
        held, digits, trouble = 0, math.inf, list[NoValue]()
        for case in (
            [only] if only else problem.statement.cases(trial.frame, Random(len(point.coordinates) + int(ledger.spent)))
        ):
            try:
                if not (comparison := trial.compare(case)):
                    continue
                for condition in comparison.conditions:
                    if (agreed := _agreement(condition, comparison.scale)) is None:
                        return Failure(point, trial, comparison, condition, ledger.ties, bits)
                    digits = min(digits, agreed)
                held += 1
            except TooCostly:
                if held < 8:
                    raise
                break
            except NoValue as error:
                trouble.append(error)
                if len(trouble) > 8 + 4 * held and not isinstance(error, Undefined):
                    break
        worst = max(
            trouble, key=lambda error: (isinstance(error, Undecided), not isinstance(error, Undefined)), default=None
        )
        if worst and (not held or (isinstance(worst, Undecided) and not tie_bits and not ledger.estimated)):
            raise worst
        if any(not isinstance(error, Undefined | Undecided) for error in trouble):
            raise next(error for error in trouble if not isinstance(error, Undefined | Undecided))
        return Success(held, digits, ledger.estimated)


def _agreement(condition: Condition, scale: tuple[Number, ...]) -> float | None:
    """None if the condition fails, and otherwise the number of digits to which it is known to hold."""
    relation, gap = condition
    if type(gap) is not arb or not gap.contains(0) or gap.is_zero() or relation in "≠>":
        return math.inf if meets(condition) else None
    if not gap.is_finite():
        raise Undecided
    sizes = [exponent_of(x) for x in map(plain, scale) if not isinstance(x, Infinite) and not arb(x).contains(0)]
    digits = (max(sizes, default=0) - exponent_of(gap.rad())) * math.log10(2)
    if digits < (6 if ledger.estimated else 40):
        raise Undecided
    return digits
