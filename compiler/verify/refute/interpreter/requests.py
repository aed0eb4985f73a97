"""Derivatives, evaluation bars, calls, integrals and expectations. Each is answered by reading in another frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Operator, Read
from eqc.compiler.ir.theory import LawKind
from eqc.compiler.verify.refute.arithmetic import expectations
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import Undefined, budget
from eqc.compiler.verify.refute.arithmetic.numbers import Comparator, Number, is_zero, plain
from eqc.compiler.verify.refute.arithmetic.symbolic_numbers import Measure, MeasureKind, NeedsValue, Space

from .closures import Indices
from .interpreter import Frame
from .inverse_index import Element, Piece

Pinned = Mapping[tuple[str, Element], Number]
"""The elements of sources that have been given values, by name and element."""


def _subscripts(frame: Frame, own: Piece, at: Indices, read: Read) -> Element:
    return own.loops.subscripts(read.args)(frame, at)


def _partial(frame: Frame, own: Piece, at: Indices) -> Number:
    y, x = own.equation.body.args
    of, by = _subscripts(frame, own, at, y), _subscripts(frame, own, at, x)
    if not frame.compiled.axes(x.name).contains(frame, by):
        raise Undefined
    if x.name in frame.compiled.dependents(frozenset([own.equation.tensor])):
        return _within_recurrence(frame, x.name, by, y.name, of)
    if ("by", x.name) not in frame.kept:
        tape = Tape(frame.level + 1)
        frame.kept["by", x.name] = tape, frame.varying(x.name, tape.vary)
    if (x.name, y.name, of) not in frame.kept:
        tape, inner = frame.kept["by", x.name]
        frame.kept[x.name, y.name, of] = tape.gradient(inner.read(y.name, of))
    return frame.kept[x.name, y.name, of](by)


def _within_recurrence(frame: Frame, x: str, by: Element, y: str, of: Element) -> Number:
    """Later elements of x are made from this derivative, as in an inner descent, so only the one element is varied.

    Those that were known before it cannot depend on it, and are not computed again.
    """
    value, tape = frame.read(x, by), Tape(frame.level + 1)
    inner = frame.varying(x, lambda element, old: tape.vary(element, old) if element == by else old)
    known = list(frame.values[x].items())
    inner.values[x] = dict(known[: list(frame.values[x]).index(by)]) | {by: tape.vary(by, value)}
    return tape.gradient(inner.read(y, of))(by)


def _replaced(frame: Frame, own: Piece, at: Indices) -> Number:
    y, *names = own.equation.body.args
    tensors = frame.compiled.program.tensors
    pairs = zip(names[::2], names[1::2], strict=True)
    key = tuple(
        (old.name, new.name, _subscripts(frame, own, at, new)[tensors[old.name].examples :]) for old, new in pairs
    )

    def instead(examples: int, new: str, context: Element, element: Element) -> Number:
        return frame.read(new, (*element[:examples], *context, *element[examples:]))

    if key not in frame.kept:
        values = {old: partial(instead, tensors[old].examples, new, context) for old, new, context in key}
        frame.kept[key] = frame.replacing(values)
    return own.loops.formula(y)(frame.kept[key], at)


def _call(frame: Frame, own: Piece, at: Indices) -> Number:
    result, *arguments = own.equation.body.args
    values = []
    for argument in arguments:
        axes, leading = frame.compiled.axes(argument.name), _subscripts(frame, own, at, argument)
        slots = range(len(leading), len(axes.axes))
        values += [frame.read(argument.name, tuple(point)) for point in axes.points(slots, frame, [*leading, *slots])]
    return frame.inputs.call(frame, result.name, _subscripts(frame, own, at, result), values)


def _integral(frame: Frame, own: Piece, at: Indices) -> Number:
    y, x, *ends = own.equation.body.args
    lo, hi = (own.loops.formula(end)(frame, at) for end in ends)
    way = -1 if plain(Comparator.LT(hi, lo)) else 1
    measure, space = Measure(MeasureKind.FLAT, *(lo, hi)[::way]), Space(frame.level + 1)

    def integrand(value: Number) -> Number:
        frame.abscissae.append(value)
        subscripts = [
            len(frame.abscissae) - 1 if subscript == x else own.loops.integer(subscript)(frame, at)
            for subscript in y.args
        ]
        return frame.within(frame.compiled.integrands).read(y.name, tuple(subscripts))

    try:
        return way * expectations.integrate(space, integrand(space.unknown(x, measure)), 0, measure)
    except NeedsValue as need:
        if need.space is not space:
            raise
        cuts = expectations.kinks(space, need.within, 0, measure)
    return way * _pointwise(measure, integrand, cuts)


def _expected(frame: Frame, own: Piece, at: Indices, pinned: Pinned | None = None) -> Number:
    y, *sources = own.equation.body.args
    names = frozenset(source.name for source in sources)
    if not pinned and names not in frame.kept:
        frame.kept[names] = _drawing(frame, names, {})
    space, inner = _drawing(frame, names, pinned) if pinned else frame.kept[names]
    try:
        weight = 1
        for (name, element), outcome in (pinned or {}).items():
            if is_zero(weight := weight * inner.mass(name, element, outcome)):
                return 0
        return expectations.mean(space, weight * own.loops.formula(y)(inner, at))
    except NeedsValue as need:
        if need.space is not space:
            raise
        unknown, within = need.unknown, need.within

    def given(value: Number) -> Number:
        return _expected(frame, own, at, {**(pinned or {}), unknown.key: value})

    measure = replace(unknown.measure, mass=None)  # the weight above has its mass
    if measure.kind == MeasureKind.DISCRETE:
        return expectations.over_outcomes(measure, given)
    return _pointwise(measure, given, expectations.kinks(space, within, min(unknown.support), measure))


def _pointwise(measure: Measure, value: Callable[[Number], Number], cuts: list[Number]) -> Number:
    """The program is run again at every node, and may well integrate again, so this counts as two dimensions."""
    return expectations.over_range(measure, value, cuts, 1 if budget.nested else 2)


def _drawing(frame: Frame, names: frozenset[str], pinned: Pinned) -> tuple[Space, Frame]:
    """A frame in which the elements of these sources are unknowns, unless they are pinned."""
    compiled, space, drawn = frame.compiled, Space(frame.level + 1), dict(pinned)

    def draw(name: str, element: Element) -> Number:
        if (name, element) not in drawn:
            if not compiled.axes(name).contains(frame, element):
                raise Undefined
            unknown = space.unknown((name, element), _measure(frame, name, element))
            if not names.isdisjoint(compiled.ancestors(compiled.parents(name))):
                unknown.plain()  # its law depends on other draws, so its outcomes must be tried one by one
            drawn[name, element] = unknown
        return drawn[name, element]

    inner = frame.within(compiled.dependents(names), {name: partial(draw, name) for name in names})
    inner.varied = {name: moves for name, moves in frame.varied.items() if name not in names}
    return space, inner


def _measure(frame: Frame, name: str, element: Element) -> Measure:
    law = frame.compiled.theory.laws[name]
    if law.outcome is None:
        return expectations.NORMAL if law.kind == LawKind.NORMAL else Measure(MeasureKind.FLAT, 0, 1)
    axes = frame.compiled.axes(name)
    lo, hi = (axes.formula(end)(frame, list(element)) for end in (law.outcome.lo, law.outcome.hi))
    return Measure(MeasureKind.DISCRETE, lo, hi, partial(frame.mass, name, element), frame.least_terms)


REQUESTS: dict[Operator, Callable[[Frame, Piece, Indices], Number]] = {
    ops.PARTIAL: _partial,
    ops.REPLACED: _replaced,
    ops.CALL: _call,
    ops.INTEGRAL: _integral,
    ops.EXPECTED: _expected,
}
