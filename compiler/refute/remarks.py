"""Guesses at what a refuted link should have said. A guess is offered only if a search of its own finds it true."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice
from random import Random

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from ..claims import Claim, Link, Side, Theory
from ..program import Builder, Domain, Equation, Tensor, indices
from ..scalars import EXAMPLES, ONE, PI, ZERO, op, symbols
from .explore import Exploration, Found
from .formulas import Loops, size_key
from .frames import Machine
from .ledger import NoValue, OutOfTime, ledger
from .numbers import Number, divide, rational
from .sizing import Sizing
from .steering import rounded
from .trials import SOLVED_BITS, Failure, Problem, Trial
from .wording import number, size_name

_MOST_REMARKS = 2
_WEAKER = {"<": "≤", ">": "≥", "≻": "⪰"}
_REVERSED = {"<": ">", "≤": "≥", ">": "<", "≥": "≤"}


@dataclass(frozen=True)
class _Guess:
    remark: str
    theory: Theory
    claim: Claim
    link: Link


def remarks(exploration: Exploration, failure: Failure, work: float) -> tuple[str, ...]:
    found, end = list[str](), ledger.spent + work
    with suppress(OutOfTime):
        for guesses in (_corrections, _conditions):
            for guess in guesses(exploration, failure):
                if ledger.spent > end or len(found) == _MOST_REMARKS:
                    break
                if _holds(guess, exploration, work / 6):
                    found.append(guess.remark)
                    if guesses is _corrections:
                        return tuple(found)
    return tuple(found)


def _holds(guess: _Guess, original: Exploration, work: float) -> bool:
    machine = original.problem.machine
    problem = Problem(machine if guess.theory is machine.theory else Machine(guess.theory), guess.claim, guess.link)
    exploration = Exploration(
        problem, Sizing(problem, len(original.sizing.knobs) > original.sizing.open), original.allowance, 1
    )
    try:
        exploration.sample(work, 60)
        exploration.deepen(work / 8)
        exploration.branch(work / 4)
        exploration.tighten(work / 2)
        exploration.enlarge(work / 8)
    except Found:
        return False
    return len(exploration.held) >= (4 if any(point.coordinates for point in exploration.held) else 1)


def _corrections(exploration: Exploration, failure: Failure) -> Iterator[_Guess]:
    """Changes to the link itself."""
    problem = exploration.problem
    claim, link = problem.statement.claim, problem.statement.link
    left, right = link.left, link.right

    def guess(remark: str, body: Expr = right.body, relation: str = link.relation, side: Side = right) -> _Guess:
        return _Guess(remark, problem.theory, claim, replace(link, relation=relation, right=replace(side, body=body)))

    if link.relation in _WEAKER:
        yield guess(f"it holds with {_WEAKER[link.relation]}: the sides can be equal", relation=_WEAKER[link.relation])
    if link.relation in _REVERSED:
        yield guess(f"it holds the other way round, with {_REVERSED[link.relation]}", relation=_REVERSED[link.relation])
    if link.relation != "=":
        return
    turned = replace(right, axes=right.axes[::-1], row=len(right.axes) == 1 and not right.row)
    if len(left.axes) == len(right.axes) and len(right.axes) in (1, 2) and (right.axes[1:] or left.row != right.row):
        yield guess("the sides differ by a transpose", side=turned)
        yield guess("the sides differ by a transpose and a sign", -right.body, side=turned)
    if failure.comparison.case.shapes:
        return
    yield guess("the sides differ by a sign", -right.body)
    samples = list(islice(_samples(exploration, failure), 3))
    for text, factor in _constants(problem, exploration.sizing, samples, divide):
        if factor not in (0, 1, -1):
            yield guess(f"the sides differ by a constant factor: left = {text} × right", factor * right.body)
    for text, term in _constants(problem, exploration.sizing, samples, lambda a, b: a - b):
        if term != 0:
            text = f"− {text[1:]}" if text.startswith("-") else f"+ {text}"
            yield guess(f"the sides differ by an added constant: left = right {text}", right.body + term)
    if right.body != 0:
        yield guess("each side is the reciprocal of the other", op("pow", right.body, -1))


def _samples(exploration: Exploration, failure: Failure) -> Iterator[tuple[Trial, Number, Number]]:
    """Values of the two sides where neither is 0, at several sizes."""
    generator = Random(2)
    for turn, choice in enumerate(islice(exploration.sizing.small(generator), 8)):
        with suppress(NoValue):
            point = exploration.solver.solved(exploration.draw(choice, ["generic" if turn % 3 < 2 else "positive"]))
            with ledger.evaluation(SOLVED_BITS, exploration.allowance, True):
                trial, found = Trial(exploration.problem, point), None
                for case in exploration.problem.statement.cases(trial.frame, generator)[:16]:
                    if (comparison := trial.compare(case)) and comparison.sides:
                        found = (trial, *comparison.sides)
                        if not any(arb(side).contains(0) for side in comparison.sides):
                            break
            if found:
                yield found  # type: ignore[misc]


def _constants(
    problem: Problem, sizing: Sizing, samples: list[tuple[Trial, Number, Number]], relate: Callable[..., Number]
) -> Iterator[tuple[str, Expr]]:
    """A simple multiple of 1, of a well-known number or of a size that `relate` gives at every sample."""
    root, log = partial(op, "sqrt"), partial(op, "log")
    units = {"": ONE, "π": PI, "/π": 1 / PI, "√2": root(2), "√π": root(PI), "/√π": 1 / root(PI)}
    units |= {
        "√(2π)": root(2 * PI),
        "/√(2π)": 1 / root(2 * PI),
        "log 2": log(2),
        "/log 2": 1 / log(2),
        "log 2π": log(2 * PI),
    }
    for symbol in _size_symbols(problem, sizing):
        n = size_name(problem, size_key(symbol))
        units |= {n: symbol, f"/{n}": 1 / symbol, f"{n}²": symbol**2, f"/{n}²": symbol**-2, f"√{n}": root(symbol)}
        units |= {f"/√{n}": 1 / root(symbol), f"log {n}": log(symbol), f"{n} log 2π": symbol * log(2 * PI)}
        units |= {f"({n} − 1)/{n}": (symbol - 1) / symbol, f"{n}/({n} − 1)": symbol / (symbol - 1)}
    for text, unit in units.items():
        formula, multiples = Loops(()).formula(unit), []
        with ledger.evaluation(SOLVED_BITS, float("inf"), True):
            for trial, left, right in samples:
                with suppress(NoValue):
                    multiples.append(divide(relate(left, right), formula(trial.frame, [])))
            if not multiples:
                continue
            exact = not text and not isinstance(multiples[0], arb)
            multiple = rational(multiples[0]) if exact else rounded(multiples[0], 1000)
            agreed = all(arb(x - multiple).contains(0) for x in multiples)
        if agreed:
            yield _multiple(multiple, text), sp.Rational(int(multiple.p), int(multiple.q)) * unit


def _multiple(factor: fmpq, unit: str) -> str:
    if not unit:
        return number(factor)
    if unit.startswith("/"):
        return f"{factor.p}{unit}" if factor.q == 1 else f"{factor.p}/({factor.q} {unit[1:]})"
    return unit if factor == 1 else f"-{unit}" if factor == -1 else f"{factor} {unit}"


def _size_symbols(problem: Problem, sizing: Sizing) -> list[Expr]:
    sizes = [size.symbol for size in problem.machine.program.sizes.values() if not isinstance(size.value, sp.Tuple)]
    return [symbol for symbol in (*sizes, EXAMPLES) if size_key(symbol) in sizing.used]


def _conditions(exploration: Exploration, failure: Failure) -> Iterator[_Guess]:
    """Further assumptions under which it holds."""
    problem = exploration.problem
    theory, claim, link, program = (
        problem.theory,
        problem.statement.claim,
        problem.statement.link,
        problem.machine.program,
    )
    read = problem.machine.ancestors(r.name for r in problem.nodes if getattr(r, "name", "") in problem.names)
    inputs = [t for name, t in program.tensors.items() if name in read and t.is_input]
    free = [t for t in inputs if t.domain == Domain()]
    squares = [t for t in inputs if _own_rank(t) == 2 and t.axes[-1].size == t.axes[-2].size]

    def shown(*tensors: Tensor) -> str:
        return " and ".join(theory.shown.get(t.name, t.name) for t in tensors) + (
            " is" if len(tensors) == 1 else " are"
        )

    def narrowed(tensors: list[Tensor], domain: Domain, quality: str) -> _Guess:
        changed = {**program.tensors, **{t.name: replace(t, domain=domain) for t in tensors}}
        return _Guess(
            f"it holds if {shown(*tensors)} {quality}",
            replace(theory, program=replace(program, tensors=changed)),
            claim,
            link,
        )

    def assuming(remark: str, left: Side, base: Theory = theory) -> _Guess:
        assumption = Claim("assume", "", claim.span, (Link(left, "=", replace(left, body=ZERO)),))
        return _Guess(remark, replace(base, assumptions=(*base.assumptions, assumption)), claim, link)

    def groups(tensors: list[Tensor], domain: Domain, quality: str) -> Iterator[_Guess]:
        yield from (narrowed([t], domain, quality) for t in tensors[:6])

    sizes = [s for s in _size_symbols(problem, exploration.sizing) if size_key(s) in dict(exploration.sizing.knobs)]
    for a, b in islice(combinations(sizes, 2), 6):
        if failure.point.sizes[size_key(a)] != failure.point.sizes[size_key(b)]:
            square = any({axis.size for axis in t.axes[-2:]} == {a, b} and _own_rank(t) == 2 for t in inputs)
            equal = " = ".join(size_name(problem, size_key(x)) for x in (a, b))
            yield assuming(
                f"it holds if {equal}" + ", for square matrices" * square, Side(a - b, (), False, claim.span)
            )
    if failure.comparison.case.shapes:
        return
    positive = Domain("real", ZERO, None, (True, False))
    general = [t for t in squares if t in free]
    yield from groups(general, Domain("Sym"), "symmetric")
    for a, b in islice(combinations([t for t in squares if len(t.axes) == 2], 2), 3):
        if a.axes[0].size == b.axes[0].size:
            builder, (m, n), k = Builder(program), a.axes, a.axes[0].fresh()
            gap = builder.declare("commutator", a.axes)
            body = a.read(m.index, k.index) * b.read(k.index, n.index) - b.read(m.index, k.index) * a.read(
                k.index, n.index
            )
            builder.equations.append(Equation(gap.name, indices(a.axes), (m, n, k), body, "sum"))
            remark = f"it holds if {shown(a, b).removesuffix(' are')} commute"
            yield assuming(
                remark, Side(gap.read(), a.axes, False, claim.span), replace(theory, program=builder.program())
            )
    yield from groups([t for t in free if _own_rank(t) < 2], positive, "positive")
    if len(general) > 1:
        yield narrowed(general, Domain("Sym"), "symmetric")
    if 1 < len(flat := [t for t in free if _own_rank(t) < 2]) <= 4:
        yield narrowed(flat, positive, "positive")
    for loop in claim.loops:
        for end in (
            end for end in (loop.lo, loop.hi) if not loop.is_example and not symbols(end) & set(indices(claim.loops))
        ):
            name = size_name(problem, str(end)) if end.is_Atom else str(end).replace("*", " ")
            guarded = replace(claim, guard=op("and", op("ne", loop.index, end), claim.guard))
            yield _Guess(f"it fails only at {loop.index.name} = {name}", theory, guarded, link)


def _own_rank(tensor: Tensor) -> int:
    return len(tensor.axes) - tensor.examples - tensor.family
