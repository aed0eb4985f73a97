"""Judges one link at one point, at whatever precision it takes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from random import Random

from flint import arb, ctx, fmpq
from sympy import Expr

from eqc.compiler.ir.expr import Read, nodes, reads
from eqc.compiler.ir.theory import Claim, Link, Relation, Theory
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import (
    CHECKED_BITS,
    Impossible,
    NoValue,
    OutOfBudget,
    TooCostly,
    Unconfirmed,
    Undecided,
    Undefined,
    budget,
)
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, Number, as_float, exponent_of, plain
from eqc.compiler.verify.refute.arithmetic.quadrature import LONGEST_HEAD
from eqc.compiler.verify.refute.interpreter import links
from eqc.compiler.verify.refute.interpreter.inputs import Inputs
from eqc.compiler.verify.refute.interpreter.interpreter import CompiledTheory, Frame
from eqc.compiler.verify.refute.interpreter.points import Point
from eqc.compiler.verify.refute.interpreter.predicates import Case, Comparison, Condition, Predicate, meets
from eqc.compiler.verify.refute.interpreter.requests import REQUESTS

USUAL_BITS, SOLVED_BITS, DEEP_BITS, DEEPEST_BITS = 256, 384, 4096, 1 << 16
_FEWEST_CASES = 8
"""A large tensor is judged by a sample of its elements, which must be at least this many."""


class Unmet(NoValue):
    """An assumption does not hold."""


class Problem:
    """A link, with the part of its theory that it reads."""

    def __init__(self, theory: Theory, claim: Claim, link: Link) -> None:
        self.theory, self.compiled = theory, CompiledTheory(theory, REQUESTS)
        assumptions = dict.fromkeys((*theory.assumptions, *claim.premises))
        self.assumptions = [links.assumed(given, part) for given in assumptions for part in given.links]
        self.predicate = links.claimed(claim, link, theory.program, self.assumptions)
        stated = [x for predicate in (self.predicate, *self.assumptions) for x in _expressions(predicate)]
        self.names = self.compiled.ancestors(read.name for x in stated for read in reads(x))
        self.nodes = list(nodes(*stated, *(x for name in self.names for x in _defining(theory, name))))
        self.literals = sorted({abs(fmpq(int(x.p), int(x.q))) for x in self.nodes if x.is_Rational and x != 0})
        self.reach = max((x.height_bits() for x in self.literals), default=0)
        self.least_terms = 32 + 2 * max(
            (int(x) for x in self.literals if x.q == 1 and 8 < x <= LONGEST_HEAD), default=0
        )
        """A series may be switched on or off at an index that the claim names."""
        inner = nodes(*(x for name in self.names for x in _defining(theory, name)))
        self.extent = max((float(max(abs(x), 1 / abs(x))) for x in inner if x.is_Rational and x != 0), default=1.0)
        """How far from 1, as a factor, the numbers in its definitions, integrands and series lie."""


def _defining(theory: Theory, name: str) -> Iterator[Expr]:
    tensor, equations = theory.program.tensors[name], theory.program.definitions[name]
    axes = [*tensor.axes, *(loop for equation in equations for loop in equation.loops)]
    mass = theory.laws[name].mass if name in theory.laws else None
    yield from (limit for axis in axes for limit in (axis.lo, axis.hi))
    yield from (x for equation in equations for x in (equation.body, equation.guard, *equation.at))
    yield from (x for x in (tensor.domain.lo, tensor.domain.hi, *tensor.domain.members, mass) if x is not None)


def _expressions(predicate: Predicate) -> list[Expr]:
    claim, link = predicate.claim, predicate.link
    limits = [x for axis in (*claim.loops, *link.left.axes, *link.right.axes) for x in (axis.lo, axis.hi)]
    approach = (link.approach.variable, link.approach.point) if link.approach else ()
    return [link.left.body, link.right.body, claim.guard, *link.varied, *limits, *approach, *map(Read, link.witnesses)]


class Trial:
    """One evaluation of a problem at a point."""

    def __init__(self, problem: Problem, point: Point, tape: Tape | None = None) -> None:
        self.problem, self.point, self.tape = problem, point, tape
        self.frame = self._frame("")

    def _frame(self, mark: str) -> Frame:
        compiled = self.problem.compiled
        return Frame(compiled, Inputs(compiled, self.point, self.problem.least_terms, self.tape, mark))

    @cached_property
    def elsewhere(self) -> Frame:
        """Other values for everything. A varied name takes its own from here, so they are values that it can have."""
        return self._frame("′")

    def twin(self, predicate: Predicate) -> Frame:
        return self._twin if predicate.varied_names and predicate is self.problem.predicate else self.frame

    @cached_property
    def _twin(self) -> Frame:
        names = self.problem.predicate.varied_names
        return self.frame.replacing({name: partial(self.elsewhere.read, name) for name in names})

    def assumed(self) -> Iterator[Condition]:
        frames, varied = [self.frame], self.problem.predicate.varied_names
        frames += [self._twin] if varied else []
        frames += [self.elsewhere] if any(self.problem.compiled.pieces(name) for name in varied) else []
        for frame in frames:
            for predicate in self.problem.assumptions:
                if predicate.link.relation.is_up_to_a_constant and predicate.varied_names:
                    raise OutOfBudget(
                        "the search cannot meet an assumption with ∝ or a constant, except along an index"
                    )
                for case in predicate.cases(frame):
                    if comparison := predicate.compare(frame, frame, case):
                        yield from comparison.conditions

    def compare(self, case: Case) -> Comparison | None:
        return self.problem.predicate.compare(self.frame, self.twin(self.problem.predicate), case)


@dataclass(frozen=True)
class Failure:
    point: Point
    trial: Trial
    comparison: Comparison
    condition: Condition
    ties: int
    bits: int
    has_near_ties: bool
    """The claim itself, and not only an assumption, took numbers that nearly agree for equal."""


@dataclass(frozen=True)
class Success:
    cases: int
    """How many had both sides defined. None has, in an empty range."""
    digits: float
    """The least number to which the sides were seen to agree."""
    estimated: bool
    is_partial: bool
    """Some cases were undefined."""
    margin: float
    """The least by which an inequality held."""


def judge(problem: Problem, point: Point, allowance: float, deep: bool = False) -> Failure | Success:
    """Raises NoValue if the point says nothing. `deep` starts at the precision that is otherwise the last resort."""
    at = partial(_confirmed, problem, point, allowance)
    if not point.is_exact:
        return at(SOLVED_BITS, 128)
    if not deep:
        try:
            return at(USUAL_BITS, 0)
        except Undecided:
            if budget.estimated:
                return at(2 * USUAL_BITS, 0)
    bits, result = min(DEEPEST_BITS, max(DEEP_BITS, 4 * problem.reach)), None
    with suppress(Undecided):
        result = at(bits, bits * 3 // 4)
    wanted = 2 * int(min(budget.reach, DEEPEST_BITS)) + USUAL_BITS  # enough to show a term as small as e⁻¹⁰⁰⁰⁰
    if (result is None or (deep and isinstance(result, Success))) and bits < wanted <= DEEPEST_BITS:
        return at(wanted, wanted * 3 // 4)
    if result is None:
        raise Undecided
    return result


def _confirmed(problem: Problem, point: Point, allowance: float, bits: int, tie_bits: int) -> Failure | Success:
    with budget.evaluation(bits, allowance, tie_bits):
        result = _attempt(problem, point)
    _require_trust(problem, point)
    if isinstance(result, Success):
        return result
    if budget.assumed_ties and max(budget.reach, problem.reach) > max(40, tie_bits // 12):
        if point.is_ordinary and not result.has_near_ties and 2 * budget.reach > DEEPEST_BITS:
            raise Unconfirmed("it fails at a point that meets the assumptions as nearly as can be computed")
        raise Undecided
    if budget.estimated:  # a finer estimate must agree, within bounds that are narrow enough to show the difference
        with budget.evaluation(bits * 3 // 2, 8 * allowance, tie_bits):
            budget.is_confirming, budget.checked_bits = True, _bits_to_show(result)
            again = _attempt(problem, point, result.comparison.case)
        if not (isinstance(again, Failure) and arb(again.condition[1]).overlaps(arb(result.condition[1]))):
            raise Undecided
        if problem.extent > budget.trusted_up_to:
            raise Unconfirmed("it seems to fail, but by an estimate that could not be checked")
    return result


def _require_trust(problem: Problem, point: Point) -> None:
    if budget.estimated and not point.is_moderate:
        raise OutOfBudget("the values are too extreme to integrate or sum over")
    if problem.extent > budget.trusted_up_to:
        raise OutOfBudget("with numbers so large or so small in it, an integral or a series could hide a peak")


def _bits_to_show(failure: Failure) -> int:
    numbers = (x for x in map(plain, failure.comparison.scale) if not isinstance(x, Infinite))
    lost = max(0, *map(exponent_of, numbers), 0) - exponent_of(plain(failure.condition[1]))
    return CHECKED_BITS + int(min(max(0, lost - 16), ctx.prec // 2))


def _attempt(problem: Problem, point: Point, only: Case | None = None) -> Failure | Success:
    budget.spend(60)
    trial = Trial(problem, point)
    if not all(map(meets, trial.assumed())):
        raise Unmet
    if not point.is_exact:  # these ties are the equations that it was solved for
        budget.assumed_ties = 0
    held, digits, undefined, undecided, impossible = 0, math.inf, 0, 0, 0
    margin, assumed_ties = math.inf, budget.assumed_ties
    for case in [only] if only else problem.predicate.cases(trial.frame, Random(int(budget.spent))):
        try:
            if not (comparison := trial.compare(case)):
                continue
            for condition in comparison.conditions:
                if (agreed := _agreement(condition, comparison.scale)) is None:
                    has_near_ties = budget.assumed_ties > assumed_ties
                    return Failure(point, trial, comparison, condition, budget.ties, ctx.prec, has_near_ties)
                digits = min(digits, agreed)
                margin = margin if condition[0] == Relation.EQUAL else min(margin, abs(as_float(condition[1])))
            held += 1
        except Impossible:
            impossible += 1
        except Undefined:
            undefined += 1
        except Undecided:
            if not (budget.tie_bits or budget.estimated) or (undecided := undecided + 1) > 8 + held:
                raise
        except TooCostly:
            if held < _FEWEST_CASES:
                raise
            break
    if not held and (undefined or undecided or impossible):
        raise Undecided if undecided else Undefined if undefined else Impossible
    digits = min(digits, CHECKED_BITS * math.log10(2)) if budget.estimated else digits
    return Success(held, digits, budget.estimated, undefined > 0, margin)


def _agreement(condition: Condition, scale: tuple[Number, ...]) -> float | None:
    """None if the condition fails, and otherwise the number of digits to which it is known to hold."""
    relation, gap = condition
    if type(gap) is not arb or not gap.contains(0) or gap.is_zero() or relation in (Relation.UNEQUAL, Relation.GREATER):
        return math.inf if meets(condition) else None
    if not gap.is_finite():
        raise Undecided
    sizes = [exponent_of(x) for x in map(plain, scale) if not isinstance(x, Infinite) and not arb(x).contains(0)]
    digits = (max(sizes, default=0) - exponent_of(gap.rad())) * math.log10(2)
    if digits < (6 if budget.estimated else 40):
        raise Undecided
    return digits
