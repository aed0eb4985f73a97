"""Integrals in a model: the range is cut at the integrand's landmarks, and a loop halves the worst panels.

The sum over its last panels is an ordinary one, which can be differentiated. It fails where it cannot be vouched for.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from ..program import Equation, indices
from ..scalars import (
    HALF,
    INFINITY,
    NOT_A_NUMBER,
    ONE,
    ROUNDING,
    TRUE,
    ZERO,
    Op,
    failure,
    is_op,
    op,
    select,
    substitute,
)
from . import algebra, exact
from . import lower as lowering
from . import terms as t
from .landmarks import CUT, INTEGRAND, JUMP, QUADRATURE, Jump, Landmark, survey
from .quadrature import FIRST_PANELS, Mesh, Pieces, Sample, is_finite, named, reduced
from .turns import Turns
from .values import Frame, Value, axis_of

PANELS, HALVINGS = sp.Integer(64), sp.Integer(48)
_MOST_LANDMARKS, _MOST_ALONG_AXES = 8, 16
_GOAL, _WORST = sp.Rational(1, 10**10) + 32 * ROUNDING, sp.Rational(1, 10**6) + 256 * ROUNDING
"""Errors, as shares of the integral of the absolute value."""
_UNSURE = failure(
    "this integral diverges, or cannot be computed to six digits",
    "if it has many turns or kinks, raise the size `panels`; if it is singular inside its range, split it there",
)


def integral(term: t.Integral, frame: Frame) -> Value:
    limits = lowering.lower(term.lo, frame), lowering.lower(term.hi, frame)
    for limit, wrong in zip(limits, (INFINITY, -INFINITY), strict=True):
        if limit.axes or limit.body == wrong:
            raise frame.mismatch("the limits of an integral are numbers, from -∞ at least to ∞ at most", limit)
    work, lo, hi = frame.work, limits[0].body, limits[1].body
    if work.exact:
        return exact.integral(term, lo, hi, frame)

    def integrand(x: Value, inner: Frame) -> Value:
        return lowering.lower(term.body, replace(inner.bind({term.variable: x}), is_repeated=True))

    first, variable = len(work.equations), frame.store(Value(HALF))
    trial = integrand(variable, frame)
    context, made = frame.context([trial.body, lo, hi]), len(work.equations)
    if work.lenient:
        return frame.store(trial.with_body(trial.body * sp.Add(*indices(context), HALF)))
    is_nested = frame.is_repeated or any(
        e.note == QUADRATURE or is_op(e.body, "settled") for e in work.equations[first:]
    )
    found, jumps = survey(Equation("", (), trial.axes, trial.body), variable.body.name, work.program(), context)
    is_rising = TRUE if _is_infinite(lo) or _is_infinite(hi) else op("le", lo, hi)
    pieces = _pieces(found, select(is_rising, lo, hi), select(is_rising, hi, lo), frame)
    most = op("maximum", work.setting("panels", PANELS), 2 * FIRST_PANELS)
    if is_nested:  # one loop within another would cost the product of the two
        mesh, unseen = Mesh.even(*[op("div", most, 2)] * 2), ZERO
    else:
        mesh, unseen = _adapted(integrand, pieces, most, Turns(context, HALVINGS, frame))
    sample = Sample(integrand, pieces, mesh, frame, seeks_spikes=is_nested)
    # What repeats it gets a NaN, and judges for itself: the far points of an outer integral may not count.
    otherwise = NOT_A_NUMBER if frame.is_repeated else _UNSURE
    total = select(
        op("le", sample.error + sample.tails + unseen, _WORST), select(is_rising, 1, -1) * sample.total, otherwise
    )
    total += _unfollowed(jumps, [mark for mark in found if mark.kind == JUMP], frame)
    result = frame.store(sample.shape.with_body(total))
    work.equations[made:] = [e if e.note == INTEGRAND else replace(e, note=QUADRATURE) for e in work.equations[made:]]
    if frame.is_repeated:
        _show_cuts([mark for mark in found if not mark.is_smooth], lo, hi, frame)
    return result


def _show_cuts(marks: Sequence[Landmark], lo: Expr, hi: Expr, frame: Frame) -> None:
    """An outer integrand bends where one of these appears, or meets a limit."""
    first = len(frame.work.equations)
    for mark in marks:
        for limit in (lo, hi):
            frame.store(Value(mark.place if _is_infinite(limit) else op("minimum", mark.place, limit), mark.axes))
    frame.work.equations[first:] = [replace(equation, note=CUT) for equation in frame.work.equations[first:]]


def _is_infinite(limit: Expr) -> bool:
    return limit in (INFINITY, -INFINITY)


def _unfollowed(jumps: Sequence[Jump], marks: Sequence[Landmark], frame: Frame) -> Expr:
    """This is 0, and fails under a derivative that moves a jump which has no cut of its own to follow it."""
    counts = [sp.Mul(*(axis.size for axis in mark.axes)) for mark in marks]
    is_missed = op("or", int(len(marks) > _MOST_LANDMARKS), *(op("lt", _MOST_ALONG_AXES, count) for count in counts))
    if sp.Add(*counts) not in (0, 1):
        own = algebra.blocks(frame, [[_places(mark)] for mark in marks])
        other = own.fresh()
        is_tie = op("and", op("eq", own.body, other.body), op("lt", *indices((*own.axes, *other.axes))))
        is_missed = op("or", is_missed, op("lt", 0, reduced("sum", select(is_tie, 1), frame, *own.axes, *other.axes)))
    terms = (select(is_missed if jump.is_found else TRUE, Op("unfollowed", jump.gap)) for jump in jumps)
    return sp.Add(*(reduced("sum", term, frame, *jump.axes) for term, jump in zip(terms, jumps, strict=True)))


def _pieces(found: Sequence[Landmark], lo: Expr, hi: Expr, frame: Frame) -> Pieces:
    def is_inside(place: Expr) -> bool:
        return not any(gap.is_Number and gap <= 0 for gap in (place - lo, hi - place))

    places = [_places(mark) for mark in found if is_inside(mark.place)][:_MOST_LANDMARKS]
    is_open = _is_infinite(lo), _is_infinite(hi)
    if not places and not all(is_open):
        start, end = (ZERO if _is_infinite(limit) else named(limit, frame) for limit in (lo, hi))
        return Pieces(axis_of(ONE, "c"), start, end, is_open)
    cuts = _in_order(algebra.blocks(frame, [[place] for place in places or [Value(ZERO)]]), lo, hi, frame)
    piece = axis_of(cuts.axes[0].size + 1, "c")
    start = select(op("eq", piece.index, 1), ZERO if is_open[0] else lo, cuts.at(piece.index - 1))
    end = select(op("eq", piece.index, piece.hi), ZERO if is_open[1] else hi, cuts.at(piece.index))
    return Pieces(piece, named(start, frame.within(piece)), named(end, frame.within(piece)), is_open)


def _places(mark: Landmark) -> Value:
    """A cut follows its landmark under a derivative, which gives the term that a moving jump adds."""
    place = op("sg", mark.place) if mark.is_smooth else mark.place
    if not mark.axes:
        return Value(place)
    count = sp.Mul(*(axis.size for axis in mark.axes))
    picked = axis_of(op("minimum", count, _MOST_ALONG_AXES))
    position, values = op("div", (picked.index - 1) * count, picked.hi), {}
    for axis in reversed(mark.axes):
        values[axis.index], position = axis.lo + op("mod", position, axis.size), op("div", position, axis.size)
    return Value(substitute(place, values), (picked,))


def _in_order(places: Value, lo: Expr, hi: Expr, frame: Frame) -> Value:
    """Equal cuts are moved a little apart, so that the piece between them lies on one side of each."""

    def within_limits(x: Expr) -> Expr:
        x = x if _is_infinite(lo) else select(op("lt", lo, x), x, lo)
        return x if _is_infinite(hi) else select(op("lt", x, hi), x, hi)

    own = frame.store(places.with_body(within_limits(select(is_finite(places.body), places.body))))
    other, ranked = own.fresh(), own.axes[0].fresh()
    (m,), (n,), inner = own.axes, other.axes, frame.within(*own.axes)
    ties = reduced("sum", select(op("and", op("eq", other.body, own.body), op("lt", n.index, m.index)), 1), inner, n)
    rank = reduced("sum", select(op("lt", other.body, own.body), 1), inner, n) + ties + 1
    apart = within_limits(own.body + 8 * ROUNDING * ties * (1 + op("sg", op("abs", own.body))))
    return frame.store(Value(select(op("eq", rank, ranked.index), apart), (ranked,)), "sum", [m])


def _adapted(integrand: Sample.Integrand, pieces: Pieces, most: Expr, turns: Turns) -> tuple[Mesh, Expr]:
    """The panels, and what may lie unseen between their points.

    A panel that is halved keeps its place for one half, and the other takes the next that is free.
    """
    first, frame = Mesh.even(FIRST_PANELS, most), turns.inside
    piece, panel, other = pieces.axis, first.panel, first.panel.fresh()
    middle, radius = (turns.carry(start, piece, panel) for start in (first.middle, first.radius))
    mesh, unseen = Mesh(panel, op("sg", middle.before), op("sg", radius.before)), turns.carry(ZERO)
    sample = Sample(integrand, pieces, mesh, frame, seeks_spikes=True)
    each, inner = frame.within(piece), frame.within(piece, panel)

    def at_other(expr: Expr) -> Expr:
        return substitute(expr, {panel.index: other.index})

    goal = _GOAL + sample.tails
    least = op("maximum", goal / (most * piece.size), reduced("max", sample.errors, frame, piece, panel) / 1000)
    is_bad = named(select(op("and", op("lt", goal, sample.error), op("lt", least, sample.errors)), 1), inner)
    used = reduced("sum", select(op("lt", 0, radius.before), 1), each, panel)
    place = used + reduced("sum", select(op("le", other.index, panel.index), at_other(is_bad)), inner, other)
    half = named(
        select(op("and", op("le", place, most), op("not", turns.has_stopped)), is_bad * radius.before / 2), inner
    )
    is_parent = op("and", op("eq", at_other(place), panel.index), op("lt", 0, at_other(half)))
    new_middle, new_radius = (
        reduced("sum", select(is_parent, at_other(value)), inner, other) for value in (middle.before + half, half)
    )
    moved = middle.define(middle.before - half + new_middle) - middle.before
    shrunk = radius.define(radius.before - half + new_radius) - radius.before
    left = unseen.define(reduced("sum", sample.unseen, frame, piece, panel))
    change = reduced("sum", op("abs", moved) + op("abs", shrunk), frame, piece, panel)
    turns.stop(select(op("and", op("lt", 0, change), op("le", 0, left)), 0, 1))  # so that the status comes last
    return Mesh(panel, op("sg", middle.last), op("sg", radius.last)), op("sg", unseen.last)
