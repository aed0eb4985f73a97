"""A failure in, a Counterexample in the user's names out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Context
from random import Random
from typing import Any

from flint import arb, fmpq

from eqc.compiler.ir.expr import EXAMPLES, HALF
from eqc.compiler.ir.theory import Relation, Side
from eqc.compiler.verify.refute.arithmetic.asymptotic import Expansion
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, budget
from eqc.compiler.verify.refute.arithmetic.growth import LOG_LOG_X, LOG_X, Growth
from eqc.compiler.verify.refute.arithmetic.numbers import Infinite, Number, divide, exponent_of, is_zero
from eqc.compiler.verify.refute.interpreter.closures import size_key
from eqc.compiler.verify.refute.interpreter.densities import Choice, Density
from eqc.compiler.verify.refute.interpreter.interpreter import Frame
from eqc.compiler.verify.refute.interpreter.inverse_index import Element
from eqc.compiler.verify.refute.interpreter.points import Manner, Style
from eqc.compiler.verify.refute.interpreter.predicates import Phrase

from .local_search import rounded
from .outcomes import Counterexample
from .sizing import Sizing
from .trials import Failure, Problem, Trial

_MOST_ENTRIES = 64
_DIGITS = 6
_QUALITIES = {
    Relation.EQUAL: "symmetric",
    Relation.GREATER: "positive definite",
    Relation.AT_LEAST: "positive semidefinite",
}
"""What a condition on a difference of matrices stands for."""


def number(x: Any, digits: int = _DIGITS) -> str:
    """A simple fraction or a decimal that ends is exact. Anything else is rounded, and ends in an ellipsis."""
    if isinstance(x, list):
        return f"[{', '.join(number(part, digits) for part in x)}]"
    if isinstance(x, Phrase):
        return x.text.format(number(x.figure, digits))
    if isinstance(x, Expansion):
        return _leading(x)
    if isinstance(x, Infinite):
        return "∞" if x.sign > 0 else "-∞"
    if (ball := arb(x)).contains(0):
        return "0"
    if abs(exponent_of(ball)) < 30_000 and ball.rel_accuracy_bits() > 100:
        decimal = Context(prec=18).create_decimal(ball.mid().str(18, radius=False)).normalize()
        ends = ball.overlaps(arb(fmpq(*decimal.as_integer_ratio())))
        fraction = rounded(ball, 8 if ends else 1000) if isinstance(x, arb) or ends else fmpq(x)
        if 0 < fraction.height_bits() <= 17 and ball.overlaps(arb(fraction)):
            return str(fraction)
        if ends:
            return min(f"{decimal:f}", f"{decimal:e}".replace("+", ""), key=lambda text: len(text) + 3 * ("e" in text))
    mantissa, _, exponent = ball.mid().str(digits, radius=False).partition("e")
    return f"{mantissa}…e{exponent.lstrip('+')}" if exponent else f"{mantissa}…"


def _leading(x: Expansion) -> str:
    """Its largest term, with ε for the reciprocal of the variable."""
    terms = [(growth, weight) for growth, weight in x.terms if not arb(weight).contains(0)]
    if not terms:
        return f"O({_growth(x.order) or 1})" if x.order else "0"
    return _term(terms[0][1], _growth(terms[0][0])) + (" + …" if terms[1:] or x.order else "")


def _growth(growth: Growth) -> str:
    def raised(base: str, exponent: Number) -> str:
        return "" if is_zero(exponent) else base if exponent == 1 else f"{base}^{number(exponent)}"

    def powers(a: Number, b: Number) -> str:
        return " ".join(filter(None, (raised("ε", -a), raised("log(1/ε)", b))))

    weights = dict(growth.parts)
    own = powers(weights.pop(LOG_X, 0), weights.pop(LOG_LOG_X, 0))
    exponent = _sum([(weight, powers(*rate)) for rate, weight in weights.items()])
    return f"{own} exp({exponent})".strip() if weights else own


def size_name(problem: Problem, key: str) -> str:
    return "I" if key == size_key(EXAMPLES) else problem.theory.shown.get(key, key)


def _shape(side: Side, shape: Sequence[int]) -> str:
    if len(shape) == 1:
        return f"a {'row' if side.row else 'vector'} of {shape[0]}"
    return f"a {'×'.join(map(str, shape))} {'matrix' if len(shape) == 2 else 'tensor'}" if shape else "a scalar"


def counterexample(problem: Problem, sizing: Sizing, failure: Failure) -> Counterexample:
    predicate, case, point = problem.predicate, failure.comparison.case, failure.point
    moving = size_key(predicate.link.approach.variable) if predicate.link.approach else ""
    sizes = {size_name(problem, key): point.sizes[key] for key, _ in sizing.knobs[: sizing.open] if key != moving}
    names = [axis.index.name for axis in predicate.claim.loops]
    indices = dict(zip(names, case.at, strict=True))
    if case.shapes:
        left, right = map(_shape, (predicate.link.left, predicate.link.right), case.shapes)
        return Counterexample(sizes, left, right, True, indices)
    with budget.evaluation(failure.bits):
        unread = Style(Random(0), [Manner.SIMPLEST])
        rest = Trial(problem, replace(point.moved({}), style=unread))
        values = dict(_values(problem, failure.trial.frame, rest.frame))
        values.pop(problem.theory.shown.get(moving, moving), None)
        left, right, *again = failure.comparison.sides
        detail = _detail(failure)
        if again:
            others = [f"{names[slot]} = {case.other[slot]}" for slot in predicate.varied_slots]
            for name in predicate.varied_names:
                values |= dict(_tensor(problem, rest.frame, name))
                others += [f"{shown} = {value}" for shown, value in _tensor(problem, rest.elsewhere, name)]
            detail = _twice(predicate.link.relation, failure.comparison.sides, ", ".join(others))
        element = predicate.element(failure.trial.frame, case)
        return Counterexample(sizes, *_apart(left, right), False, indices, values, element, detail)


def _apart(left: Number, right: Number) -> tuple[str, str]:
    """With enough digits to tell them apart, within reason."""
    pairs = [(number(left, digits), number(right, digits)) for digits in (_DIGITS, 10, 14)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def _detail(failure: Failure) -> str:
    if failure.comparison.detail:
        return failure.comparison.detail.format(*map(number, failure.comparison.figures))
    (left, right, *_), relation = failure.comparison.sides, failure.condition[0]
    if isinstance(left, list):
        return f"their difference is not {_QUALITIES[relation]}"
    if not any(isinstance(side, Infinite) for side in (left, right)) and _seem_equal(left, right):
        return "they are equal" if arb(left - right).contains(0) else f"left − right = {number(left - right)}"
    return ""


def _seem_equal(left: Number, right: Number) -> bool:
    return not abs(arb(left - right)) > abs(arb(left)) * 1e-4


def _twice(relation: Relation, sides: Sequence[Number], where: str) -> str:
    def once(left: Number, right: Number) -> str:
        try:
            return number(left - right if relation == Relation.OFFSET else divide(left, right))
        except NoValue:
            return "undefined"

    first, second = once(*sides[:2]), once(*sides[2:])
    if first == second:
        second += " (they part further on)"
    return f"their {'difference' if relation == Relation.OFFSET else 'ratio'} is {first} here, but {second} at {where}"


def _values(problem: Problem, used: Frame, frame: Frame) -> Iterator[tuple[str, str]]:
    tensors, read = problem.compiled.program.tensors, {name for name, _ in used.inputs.read}
    for name in tensors:
        if name in problem.theory.functions:
            for (called, result), density in sorted(used.inputs.densities.items()):
                if called == name:
                    yield _subscripted(problem, name, result), _density(density)
            for (called, row), choice in sorted(used.inputs.choices.items()):
                if called == name:
                    yield _subscripted(problem, name, row), _choice(choice)
            for (called, result), count in sorted(used.inputs.calls.items()):
                if called == name:
                    yield _function(problem, frame, name, result, count)
        elif name in read:
            drawn = name.partition(".")[0]  # a random name says more than the noise behind it
            yield from _tensor(problem, frame, drawn if drawn in problem.names else name)


def _subscripted(problem: Problem, name: str, at: Element) -> str:
    shown = problem.theory.shown.get(name, name)
    return f"{shown}[{', '.join(map(str, at))}]" if at else shown


def _tensor(problem: Problem, frame: Frame, name: str) -> Iterator[tuple[str, str]]:
    """A family of vectors or matrices is shown a member at a time."""
    tensor, axes = problem.compiled.program.tensors[name], problem.compiled.axes(name)
    outer, rank = tensor.examples + tensor.family, len(tensor.axes)
    if outer >= rank:
        outer = 0

    def nested(at: Element) -> Any:
        if len(at) == rank:
            return frame.read(name, at)
        return [nested((*at, index)) for index in axes.span(len(at), frame, list(at))]

    members = [tuple(at[:outer]) for at in axes.points(range(outer), frame, [0] * rank)]
    for member in members[:12]:
        try:
            first = [*member, *(lo(frame, [*member, *[1] * rank]) for lo, _ in axes.limits[outer:])]
            shape = [len(axes.span(slot, frame, first)) for slot in range(outer, rank)]
            large = math.prod(shape) > _MOST_ENTRIES
            shown = f"{'×'.join(map(str, shape))} numbers, not shown" if large else number(nested(member), 10)
        except NoValue:
            continue
        yield _subscripted(problem, name, member), shown


def _function(problem: Problem, frame: Frame, name: str, result: Element, count: int) -> tuple[str, str]:
    arguments, terms = _letters("t", count), []
    for shape, amplitude, (offset, *weights) in frame.inputs.ridges(name, result, count):
        form = _sum([*zip(weights, arguments, strict=True), (offset, "")])
        bare = form in arguments or (shape == "{}" and amplitude == 1)
        terms.append((amplitude, shape.format(form if bare else f"({form})")))
    body, domain = _sum(terms[::-1]), problem.theory.functions[name].values
    if domain.lo is not None and domain.hi is not None:
        body = f"{domain.lo} + {domain.hi - domain.lo} (1/2 + u²) / (1 + u²), with u = {body}"
    elif domain.lo is not None or domain.hi is not None:
        body = f"{domain.hi - HALF} − ({body})²" if domain.lo is None else f"{domain.lo + HALF} + ({body})²"
    return f"{_subscripted(problem, name, result)}({', '.join(arguments)})", body


def _density(density: Density) -> str:
    outcomes, conditions = _letters("t", len(density.outcomes)), _letters("c", density.conditions)

    def normal(is_shifted: bool) -> str:
        factors = []
        for position, outcome in enumerate(density.outcomes):
            (offset, *weights), inputs = outcome.mean, [*conditions, *outcomes[:position]]
            mean = _sum([*zip(weights, inputs, strict=True), (offset + outcome.shift if is_shifted else offset, "")])
            factors.append(f"N({outcomes[position]}; {mean}, {number(outcome.variance)})")
        return " ".join(factors)

    head = f"({' | '.join(', '.join(letters) for letters in (outcomes, conditions) if letters)}) ↦ "
    if all(is_zero(x) for x in density.gate):
        return head + _sum([(1 - density.share, normal(False)), (density.share, normal(True))])
    share = _term(density.share, _gate(density.gate, conditions))
    return f"{head}(1 − u) {normal(False)} + u {normal(True)}, with u = {share}"


def _choice(choice: Choice) -> str:
    conditions = _letters("c", len(choice.gate) - 1)
    far, near = (number(list(probabilities.values())) for probabilities in (choice.far, choice.near))
    return f"({', '.join(conditions)}) ↦ log((1 − u) {far} + u {near}), with u = {_gate(choice.gate, conditions)}"


def _gate(form: Sequence[Number], conditions: Sequence[str]) -> str:
    text = _sum([*zip(form[1:], conditions, strict=True), (form[0], "")])
    return f"exp(−{text if text in conditions else f'({text})'}²)"


def _letters(letter: str, count: int) -> list[str]:
    return [letter] if count == 1 else [f"{letter}{k + 1}" for k in range(count)]


def _sum(terms: Sequence[tuple[Number, str]]) -> str:
    parts = [_term(weight, text) for weight, text in terms if not is_zero(weight)]
    return " + ".join(parts).replace("+ -", "- ") or "0"


def _term(weight: Number, text: str) -> str:
    if not text:
        return number(weight)
    return text if weight == 1 else f"-{text}" if weight == -1 else f"{number(weight)} {text}"
