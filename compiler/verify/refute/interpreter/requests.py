"""The table of requests, with derivatives, evaluation bars and calls. Each is answered by reading in another frame."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Operator, Read
from eqc.compiler.verify.refute.arithmetic.autodiff import Tape
from eqc.compiler.verify.refute.arithmetic.budget import Undefined
from eqc.compiler.verify.refute.arithmetic.numbers import Number

from . import approaches, extrema, integration
from .closures import Indices
from .interpreter import Frame
from .inverse_index import Element, Piece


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
    values = [integration.whole(frame, own, at, argument) for argument in arguments]
    return frame.inputs.call(frame, result.name, _subscripts(frame, own, at, result), values)


REQUESTS: dict[Operator, Callable[[Frame, Piece, Indices], Number]] = {
    ops.PARTIAL: _partial,
    ops.REPLACED: _replaced,
    ops.CALL: _call,
    ops.INTEGRAL: integration.integral,
    ops.INTEGRAL_OVER: integration.integral_over,
    ops.COMPOSED: integration.composed,
    ops.EXPECTED: integration.expected,
    ops.LIMIT: approaches.limit,
    ops.INFIMUM: extrema.infimum,
    ops.MINIMISER: extrema.minimiser,
}
