"""Guesses at what a refuted link should have said. A guess is offered only if a search of its own finds it true."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice
from operator import sub

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, ONE, PI, ZERO, symbols
from eqc.compiler.ir.kinds import ClaimKeyword, Combine, Role, SetKind
from eqc.compiler.ir.program import Builder, Domain, Equation, Tensor, indices
from eqc.compiler.ir.sizes import spell
from eqc.compiler.ir.theory import Claim, Link, Relation, Side, Theory
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, OutOfTime, budget
from eqc.compiler.verify.refute.arithmetic.numbers import EXACT, Number, divide, rational
from eqc.compiler.verify.refute.interpreter.closures import Loops, size_key
from eqc.compiler.verify.refute.interpreter.interpreter import Frame
from eqc.compiler.verify.refute.interpreter.points import Manner

from .local_search import rounded
from .report import number, size_name
from .seeking import Seeker
from .sizing import Sizing
from .strategy import Exploration, Found
from .trials import SOLVED_BITS, Failure, Problem, Success, Trial, judge

_MOST_CONDITIONS, _FEWEST_POINTS = 2, 3
_NEAR = fmpq(1, 10**5)
_WEAKER = {
    Relation.LESS: Relation.AT_MOST,
    Relation.GREATER: Relation.AT_LEAST,
    Relation.DEFINITE: Relation.SEMIDEFINITE,
}
_REVERSED = {
    Relation.LESS: Relation.GREATER,
    Relation.AT_MOST: Relation.AT_LEAST,
    Relation.GREATER: Relation.LESS,
    Relation.AT_LEAST: Relation.AT_MOST,
}
_OF_LAWS = (Relation.SAME_LAW, Relation.NORMAL)
_POSITIVE = Domain(SetKind.REAL, ZERO, None, (True, False))
_NUMBERS = {
    "": ONE, "π": PI, "/π": 1 / PI, "√2": ops.SQRT(2), "√π": ops.SQRT(PI), "/√π": 1 / ops.SQRT(PI),
    "√(2π)": ops.SQRT(2 * PI), "/√(2π)": 1 / ops.SQRT(2 * PI), "log 2": ops.LOG(2), "/log 2": 1 / ops.LOG(2),
    "log 2π": ops.LOG(2 * PI),
}  # fmt: skip
_OF_A_SIZE: dict[str, Callable[[Expr], Expr]] = {
    "{0}": lambda n: n, "/{0}": lambda n: 1 / n, "{0}²": lambda n: n**2, "/{0}²": lambda n: n**-2,
    "√{0}": lambda n: ops.SQRT(n), "/√{0}": lambda n: 1 / ops.SQRT(n), "log {0}": lambda n: ops.LOG(n),
    "{0} log 2π": lambda n: n * ops.LOG(2 * PI), "({0} − 1)/{0}": lambda n: 1 - 1 / n,
    "{0}/({0} − 1)": lambda n: n / (n - 1),
}  # fmt: skip

Sample = tuple[Frame, Number, Number]
"""The values of the two sides at one point."""


@dataclass(frozen=True)
class _Guess:
    remark: str
    theory: Theory
    claim: Claim
    link: Link


def remarks(exploration: Exploration, failure: Failure, work: float) -> tuple[str, ...]:
    """One correction of the link, or else conditions under which it holds, unless its failure took seeking out."""
    if Manner.SKEWED in failure.point.style.manners:
        return ("it holds for normal densities",) if len(exploration.held) >= _FEWEST_POINTS else ()
    if exploration.problem.predicate.link.relation in _OF_LAWS:
        return ()
    found = list[str]()
    with suppress(OutOfTime), budget.stage(2 * work):
        for guess in _corrections(exploration, failure):
            if _mends(guess, failure, exploration.allowance) and _holds(guess, exploration, work / 4):
                return (guess.remark,)
        for guesses in (_conditions, _wider_conditions):
            for guess in () if found or exploration.sought else guesses(exploration, failure):
                if len(found) < _MOST_CONDITIONS and _holds(guess, exploration, work / 4):
                    found.append(guess.remark)
    return tuple(found)


def _mends(guess: _Guess, failure: Failure, allowance: float) -> bool:
    """Does it hold at the counterexample itself?"""
    with suppress(NoValue):
        problem = Problem(guess.theory, guess.claim, guess.link)
        return isinstance(judge(problem, failure.point.moved({}), allowance), Success)
    return False


def _holds(guess: _Guess, original: Exploration, work: float) -> bool:
    """It must last well beyond the point at which the link itself failed. A rare failure gets no remark."""
    problem, reduced = Problem(guess.theory, guess.claim, guess.link), len(original.sizing.knobs) > original.sizing.open
    exploration = Exploration(problem, Sizing(problem, reduced), original.allowance, seed=1)
    try:
        for choice in islice(exploration.sizing.small(exploration.generator), 3 if problem.assumptions else 0):
            exploration.test(exploration.draw(choice, [Manner.ONE]))  # a branch of their solutions that is seldom met
        exploration.sample(work, 100)
        exploration.gather(_FEWEST_POINTS, 3 * work)
        exploration.deepen(work / 4)
        Seeker(exploration).branch(work / 4)
        Seeker(exploration).tighten(work * (1 if guess.link is not original.problem.predicate.link else 6))
        exploration.enlarge(work / 8)
    except Found:
        return False
    if not any(point.coordinates for point in exploration.held):
        return len(exploration.held) > len(original.held)
    return len(exploration.held) >= _FEWEST_POINTS + 2 * len(original.held) or guess.link.relation in _WEAKER.values()


def _corrections(exploration: Exploration, failure: Failure) -> Iterator[_Guess]:
    problem = exploration.problem
    claim, link = problem.predicate.claim, problem.predicate.link
    left, right = link.left, link.right

    def guess(remark: str, body: Expr = right.body, relation: Relation = link.relation, side: Side = right) -> _Guess:
        return _Guess(remark, problem.theory, claim, replace(link, relation=relation, right=replace(side, body=body)))

    if weaker := _WEAKER.get(link.relation):
        yield guess(f"it holds with {weaker}: the sides can be equal", relation=weaker)
    if opposite := _REVERSED.get(link.relation):
        yield guess(f"it holds the other way round, with {opposite}", relation=opposite)
    if link.relation != Relation.EQUAL:
        return
    turned = replace(right, axes=right.axes[::-1], row=len(right.axes) == 1 and not right.row)
    if len(left.axes) == len(right.axes) == 2 or (len(left.axes) == len(right.axes) == 1 and left.row != right.row):
        yield guess("the sides differ by a transpose", side=turned)
        yield guess("the sides differ by a transpose and a sign", -right.body, side=turned)
    if failure.comparison.case.shapes:
        return
    yield guess("the sides differ by a sign", -right.body)
    samples = list(islice(_samples(exploration), 3))
    if not failure.point.coordinates and len(samples) < 2:  # any two numbers differ by some constant
        return
    for text, factor in _constants(exploration, samples, divide):
        yield guess(f"the sides differ by a constant factor: left = {text} × right", factor * right.body)
    for text, term in _constants(exploration, samples, sub):
        text = f"− {text[1:]}" if text.startswith("-") else f"+ {text}"
        yield guess(f"the sides differ by an added constant: left = right {text}", right.body + term)
    if right.body != 0:
        yield guess("each side is the reciprocal of the other", ops.POW(right.body, -1))


def _samples(exploration: Exploration) -> Iterator[Sample]:
    """At several sizes, and at an element where neither side is 0 if there is one."""
    choices = list(islice(exploration.sizing.small(exploration.generator), 8))
    varies = _inputs(exploration.problem) or exploration.problem.theory.functions
    for iteration, choice in enumerate(choices if varies else dict.fromkeys(choices)):
        found = None
        with suppress(NoValue):
            point = exploration.solver.solved(
                exploration.draw(choice, [Manner.GENERIC if iteration % 3 < 2 else Manner.POSITIVE])
            )
            with budget.evaluation(SOLVED_BITS, exploration.allowance):
                trial = Trial(exploration.problem, point)
                for case in exploration.problem.predicate.cases(trial.frame, exploration.generator)[:16]:
                    sides = comparison.sides if (comparison := trial.compare(case)) else ()
                    if sides and all(type(side) in (arb, *EXACT) for side in sides):
                        found = (trial.frame, sides[0], sides[1])
                        if not any(arb(side).contains(0) for side in sides):
                            break
        if found:
            yield found


def _constants(
    exploration: Exploration, samples: list[Sample], relate: Callable[[Number, Number], Number]
) -> Iterator[tuple[str, Expr]]:
    """A simple multiple of a well-known number, or of a function of a size, that `relate` gives at every sample."""
    units = dict(_NUMBERS)
    for symbol in _sizes(exploration):
        name = size_name(exploration.problem, size_key(symbol))
        units |= {text.format(name): unit(symbol) for text, unit in _OF_A_SIZE.items()}
    for text, unit in units.items():
        formula, multiples, multiple = Loops(()).formula(unit), [], fmpq(0)
        with suppress(NoValue), budget.evaluation(SOLVED_BITS):
            for frame, left, right in samples:
                with suppress(NoValue):
                    multiples.append(divide(relate(left, right), formula(frame, [])))
            for first in multiples[:1]:
                near = rounded(first, 1000) if text or isinstance(first, arb) else rational(first)
                multiple = near if all(arb(x - near).contains(0) for x in multiples) else multiple
        if multiple:
            yield _multiple(multiple, text), sp.Rational(int(multiple.p), int(multiple.q)) * unit


def _multiple(factor: fmpq, unit: str) -> str:
    if not unit:
        with budget.evaluation(SOLVED_BITS):
            near = 0 < abs(factor - 1) < _NEAR
            return f"(1 {'+' if factor > 1 else '−'} {number(abs(factor - 1))})" if near else number(factor)
    if unit.startswith("/"):
        return f"{factor.p}{unit}" if factor.q == 1 else f"{factor.p}/({factor.q} {unit[1:]})"
    return unit if factor == 1 else f"-{unit}" if factor == -1 else f"{factor} {unit}"


def _sizes(exploration: Exploration) -> list[Expr]:
    table = exploration.problem.theory.program.sizes
    sizes = [size.symbol for size in table.values() if not isinstance(size.value, sp.Tuple)]
    return [symbol for symbol in (*sizes, EXAMPLES) if size_key(symbol) in exploration.sizing.used]


def _rank(tensor: Tensor) -> int:
    return len(tensor.axes) - tensor.examples - tensor.family


def _inputs(problem: Problem) -> list[Tensor]:
    return [
        tensor
        for name, tensor in problem.theory.program.tensors.items()
        if tensor.is_input and tensor.role != Role.BOUND and name in problem.names
    ]


def _squares(problem: Problem) -> list[Tensor]:
    return [
        tensor for tensor in _inputs(problem) if _rank(tensor) == 2 and tensor.axes[-1].size == tensor.axes[-2].size
    ]


def _listed(problem: Problem, *tensors: Tensor) -> str:
    *others, last = (problem.theory.shown.get(tensor.name, tensor.name) for tensor in tensors)
    return f"{', '.join(others)} and {last}" if others else last


def _narrowed(problem: Problem, domain: Domain, quality: str, *tensors: Tensor) -> _Guess:
    program = problem.theory.program
    program = replace(program, tensors={**program.tensors, **{t.name: replace(t, domain=domain) for t in tensors}})
    remark = f"it holds if {_listed(problem, *tensors)} {'are' if tensors[1:] else 'is'} {quality}"
    return _Guess(remark, replace(problem.theory, program=program), problem.predicate.claim, problem.predicate.link)


def _vanishing(problem: Problem, remark: str, side: Side, theory: Theory) -> _Guess:
    assumption = Claim(ClaimKeyword.ASSUME, "", side.span, (Link(side, Relation.EQUAL, replace(side, body=ZERO)),))
    theory = replace(theory, assumptions=(*theory.assumptions, assumption))
    return _Guess(remark, theory, problem.predicate.claim, problem.predicate.link)


def _commuting(problem: Problem, a: Tensor, b: Tensor) -> _Guess:
    builder, (m, n), k = Builder(problem.theory.program), a.axes, a.axes[0].fresh()
    ab, ba = (x.read(m.index, k.index) * y.read(k.index, n.index) for x, y in ((a, b), (b, a)))
    gap = builder.declare("commutator", a.axes)
    builder.equations.append(Equation(gap.name, indices(a.axes), (m, n, k), ab - ba, Combine.SUM))
    side, theory = Side(gap.read(), a.axes, False, problem.predicate.claim.span), problem.theory
    remark = f"it holds if {_listed(problem, a, b)} commute"
    return _vanishing(problem, remark, side, replace(theory, program=builder.program()))


def _conditions(exploration: Exploration, failure: Failure) -> Iterator[_Guess]:
    problem, values = exploration.problem, failure.point.sizes
    claim, free = problem.predicate.claim, [tensor for tensor in _inputs(problem) if tensor.domain == Domain()]
    chosen = [size for size in _sizes(exploration) if (size_key(size), None) in exploration.sizing.knobs]
    for a, b in islice(combinations(chosen, 2), 6):
        square = any(_rank(t) == 2 and {axis.size for axis in t.axes[-2:]} == {a, b} for t in _inputs(problem))
        if values[size_key(a)] != values[size_key(b)]:
            equal = " = ".join(size_name(problem, size_key(size)) for size in (a, b))
            remark = f"it holds if {equal}, for square matrices" if square else f"it holds if {equal}"
            yield _vanishing(problem, remark, Side(a - b, (), False, claim.span), problem.theory)
    if failure.comparison.case.shapes:
        return
    yield from (_narrowed(problem, Domain(SetKind.SYM), "symmetric", t) for t in _squares(problem)[:4] if t in free)
    for a, b in islice(combinations([t for t in _squares(problem) if t in free and len(t.axes) == 2], 2), 3):
        if a.axes[0].size == b.axes[0].size:
            yield _commuting(problem, a, b)
    yield from (_narrowed(problem, _POSITIVE, "positive", t) for t in free[:6] if _rank(t) < 2)
    for loop in (loop for loop in claim.loops if not loop.is_example):
        for end in (end for end in (loop.lo, loop.hi) if symbols(end).isdisjoint(indices(claim.loops))):
            elsewhere = replace(claim, guard=ops.AND(ops.NE(loop.index, end), claim.guard))
            remark = f"it fails only at {loop.index.name} = {spell(end)}"
            yield _Guess(remark, problem.theory, elsewhere, problem.predicate.link)


def _wider_conditions(exploration: Exploration, failure: Failure) -> Iterator[_Guess]:
    problem = exploration.problem
    free = [t for t in _inputs(problem) if t.domain == Domain() and not failure.comparison.case.shapes]
    if len(squares := [t for t in _squares(problem) if t in free]) > 1:
        yield _narrowed(problem, Domain(SetKind.SYM), "symmetric", *squares)
    if squares:
        yield _narrowed(problem, Domain(SetKind.SPD), "symmetric and positive definite", *squares)
    if 1 < len(flat := [t for t in free if _rank(t) < 2]) <= 4:
        yield _narrowed(problem, _POSITIVE, "positive", *flat)
