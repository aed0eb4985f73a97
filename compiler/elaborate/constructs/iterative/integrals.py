"""Integrals in a model: the range is cut at the integrand's landmarks, and a loop halves the worst panels.

The sum over its last panels is an ordinary one, which can be differentiated. It fails where it cannot be vouched for.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.landmarks import JUMP, Jump, Landmark, survey
from eqc.compiler.elaborate.constructs import symbolic_requests
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, INFINITY, ONE, ROUNDING, TRUE, ZERO, is_op
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.ops import NOT_A_NUMBER, Failure, select
from eqc.compiler.ir.program import Equation, indices
from eqc.compiler.ir.traversal import substitute

from .halting import HaltingLoop
from .quadrature import FIRST_PANELS, Mesh, Pieces, Sample, is_finite, named, reduced

PANELS, HALVINGS = sp.Integer(64), sp.Integer(48)
_MOST_LANDMARKS, _MOST_ALONG_AXES = 8, 16
_GOAL, _WORST = sp.Rational(1, 10**10) + 32 * ROUNDING, sp.Rational(1, 10**6) + 256 * ROUNDING
"""Errors, as fractions of the integral of the absolute value."""
_SLOPE_GOAL, _SLOPE_WORST = sp.Rational(1, 10**8) + 64 * ROUNDING, sp.Rational(1, 10**4)
"""The same for a derivative, which jumps where the integrand only bends."""
_UNSURE_SLOPE = Failure(
    "the derivative of this integral diverges, or cannot be computed to four digits",
    "if the integrand's derivative has many turns or jumps, raise the size `panels`",
)
_UNSURE = Failure(
    "this integral diverges, or cannot be computed to six digits",
    "if it has many turns or kinks, raise the size `panels`; if it is singular inside its range, split it there",
)


def integral(term: t.Integral, env: Env) -> Value:
    limits = env.lower(term.lo), env.lower(term.hi)
    for limit, wrong in zip(limits, (INFINITY, -INFINITY), strict=True):
        if limit.axes or limit.body == wrong:
            raise env.mismatch("the limits of an integral are numbers, from -∞ at least to ∞ at most", limit)
    lo, hi = limits[0].body, limits[1].body

    def integrand(x: Value, inner: Env) -> Value:
        return replace(inner.bind({term.variable: x}), is_repeated=not env.mode.is_exact).lower(term.body)

    if env.mode.is_exact:
        return symbolic_requests.integral(term.variable.key, lo, hi, integrand, term.span, env)
    first, variable = len(env.builder.equations), env.store(Value(HALF))
    trial = integrand(variable, env)
    enclosing, made = env.enclosing([trial.body, lo, hi]), len(env.builder.equations)
    if env.sizes.is_lenient:
        return env.store(trial.with_body(trial.body * sp.Add(*indices(enclosing), HALF)))
    is_nested = env.is_repeated or any(
        e.note == Origin.QUADRATURE or is_op(e.body, ops.SETTLED) for e in env.builder.equations[first:]
    )
    found, jumps = survey(
        Equation("", (), trial.axes, trial.body), variable.body.name, env.builder.program(), enclosing
    )
    is_rising = TRUE if _is_infinite(lo) or _is_infinite(hi) else ops.LE(lo, hi)
    pieces = _pieces(found, select(is_rising, lo, hi), select(is_rising, hi, lo), env)
    most = ops.MAXIMUM(env.sizes.setting("panels", PANELS), 2 * FIRST_PANELS)
    if is_nested:  # one loop within another would cost the product of the two
        mesh, unseen, slope_error = Mesh.even(*[ops.DIV(most, 2)] * 2), ZERO, ZERO
    else:
        mesh, unseen, slope_error = _adapted(integrand, pieces, most, HaltingLoop(enclosing, HALVINGS, env))
    sample = Sample(integrand, pieces, mesh, env, is_searching=is_nested)
    # What repeats it gets a NaN, and judges for itself: the far points of an outer integral may not count.
    unsure, unsure_slope = (NOT_A_NUMBER, NOT_A_NUMBER) if env.is_repeated else (_UNSURE, _UNSURE_SLOPE)
    total = select(is_rising, 1, -1) * sample.total
    total = select(ops.LE(slope_error + sample.slope_error, _SLOPE_WORST), total, unsure_slope)
    total = select(ops.LE(sample.error + sample.tails + unseen, _WORST), total, unsure)
    total += _unfollowed(jumps, [mark for mark in found if mark.kind == JUMP], pieces, env)
    result = env.store(sample.shape.with_body(total))
    env.builder.equations[made:] = [
        e if e.note == Origin.INTEGRAND else replace(e, note=Origin.QUADRATURE) for e in env.builder.equations[made:]
    ]
    if env.is_repeated:
        _show_cuts([mark for mark in found if not mark.is_smooth], lo, hi, env)
    return result


def _show_cuts(marks: Sequence[Landmark], lo: Expr, hi: Expr, env: Env) -> None:
    """An outer integrand bends where one of these appears, or meets a limit."""
    first = len(env.builder.equations)
    for mark in marks:
        for limit in (lo, hi):
            env.store(Value(mark.place if _is_infinite(limit) else ops.MINIMUM(mark.place, limit), mark.axes))
    env.builder.equations[first:] = [replace(equation, note=Origin.CUT) for equation in env.builder.equations[first:]]


def _is_infinite(limit: Expr) -> bool:
    return limit in (INFINITY, -INFINITY)


def _unfollowed(jumps: Sequence[Jump], marks: Sequence[Landmark], pieces: Pieces, env: Env) -> Expr:
    """This is 0, and fails under a derivative that moves a jump which has no cut of its own to follow it.

    To move the end of a piece is to move its points across such a jump, which is as bad.
    """
    counts = [sp.Mul(*(axis.size for axis in mark.axes)) for mark in marks]
    is_missed = ops.OR(int(len(marks) > _MOST_LANDMARKS), *(ops.LT(_MOST_ALONG_AXES, count) for count in counts))
    is_uncut = is_missed if all(jump.is_found for jump in jumps) else TRUE
    ends = ops.UNFOLLOWED(pieces.start) + ops.UNFOLLOWED(pieces.end)
    crossed = reduced(Combine.SUM, select(is_uncut, ends), env, pieces.axis) if jumps else ZERO
    if sp.Add(*counts) not in (0, 1):
        own = linear_algebra.blocks(env, [[_places(mark)] for mark in marks])
        other = own.fresh()
        is_tie = ops.AND(ops.EQ(own.body, other.body), ops.LT(*indices((*own.axes, *other.axes))))
        is_missed = ops.OR(is_missed, ops.LT(0, reduced(Combine.SUM, select(is_tie, 1), env, *own.axes, *other.axes)))
    terms = (select(is_missed if jump.is_found else TRUE, ops.UNFOLLOWED(jump.gap)) for jump in jumps)
    moved = (reduced(Combine.SUM, term, env, *jump.axes) for term, jump in zip(terms, jumps, strict=True))
    return sp.Add(crossed, *moved)


def _pieces(found: Sequence[Landmark], lo: Expr, hi: Expr, env: Env) -> Pieces:
    def is_inside(place: Expr) -> bool:
        return not any(gap.is_Number and gap <= 0 for gap in (place - lo, hi - place))

    places = [_places(mark) for mark in found if is_inside(mark.place)][:_MOST_LANDMARKS]
    is_open = _is_infinite(lo), _is_infinite(hi)
    if not places and not all(is_open):
        start, end = (ZERO if _is_infinite(limit) else named(limit, env) for limit in (lo, hi))
        return Pieces(axis_of(ONE, "c"), start, end, is_open)
    cuts = _in_order(linear_algebra.blocks(env, [[place] for place in places or [Value(ZERO)]]), lo, hi, env)
    piece = axis_of(cuts.axes[0].size + 1, "c")
    start = select(ops.EQ(piece.index, 1), ZERO if is_open[0] else lo, cuts.at(piece.index - 1))
    end = select(ops.EQ(piece.index, piece.hi), ZERO if is_open[1] else hi, cuts.at(piece.index))
    return Pieces(piece, named(start, env.within(piece)), named(end, env.within(piece)), is_open)


def _places(mark: Landmark) -> Value:
    """A cut follows its landmark under a derivative, which gives the term that a moving jump adds."""
    place = ops.SG(mark.place) if mark.is_smooth else mark.place
    if not mark.axes:
        return Value(place)
    count = sp.Mul(*(axis.size for axis in mark.axes))
    picked = axis_of(ops.MINIMUM(count, _MOST_ALONG_AXES))
    position, values = ops.DIV((picked.index - 1) * count, picked.hi), {}
    for axis in reversed(mark.axes):
        values[axis.index], position = axis.lo + ops.MOD(position, axis.size), ops.DIV(position, axis.size)
    return Value(substitute(place, values), (picked,))


def _in_order(places: Value, lo: Expr, hi: Expr, env: Env) -> Value:
    """Equal cuts are moved a little apart, so that the piece between them lies on one side of each."""

    def within_limits(x: Expr) -> Expr:
        x = x if _is_infinite(lo) else select(ops.LT(lo, x), x, lo)
        return x if _is_infinite(hi) else select(ops.LT(x, hi), x, hi)

    own = env.store(places.with_body(within_limits(select(is_finite(places.body), places.body))))
    other, ranked = own.fresh(), own.axes[0].fresh()
    (m,), (n,), inner = own.axes, other.axes, env.within(*own.axes)
    ties = reduced(Combine.SUM, select(ops.AND(ops.EQ(other.body, own.body), ops.LT(n.index, m.index)), 1), inner, n)
    rank = reduced(Combine.SUM, select(ops.LT(other.body, own.body), 1), inner, n) + ties + 1
    apart = within_limits(own.body + 8 * ROUNDING * ties * (1 + ops.SG(ops.ABS(own.body))))
    return env.store(Value(select(ops.EQ(rank, ranked.index), apart), (ranked,)), Combine.SUM, [m])


def _adapted(integrand: Sample.Integrand, pieces: Pieces, most: Expr, loop: HaltingLoop) -> tuple[Mesh, Expr, Expr]:
    """The panels, what may lie unseen between their points, and the error of a derivative.

    A panel that is halved keeps its place for one half, and the other takes the next that is free.
    """
    first, env = Mesh.even(FIRST_PANELS, most), loop.inside
    piece, panel, other = pieces.axis, first.panel, first.panel.fresh()
    middle, radius = (loop.carry(start, piece, panel) for start in (first.middle, first.radius))
    mesh, unseen = Mesh(panel, ops.SG(middle.before), ops.SG(radius.before)), loop.carry(ZERO)
    sample = Sample(integrand, pieces, mesh, env, is_searching=True)
    each, inner = env.within(piece), env.within(piece, panel)

    def at_other(expr: Expr) -> Expr:
        return substitute(expr, {panel.index: other.index})

    goal = _GOAL + sample.tails
    errors = named(sample.errors + ops.SG(sample.slope_errors) * _GOAL / _SLOPE_GOAL, inner)
    error, worst = (reduced(how, errors, env, piece, panel) for how in (Combine.SUM, Combine.MAX))
    least = ops.MAXIMUM(goal / (most * piece.size), worst / 1000)
    is_bad = named(select(ops.AND(ops.LT(goal, error), ops.LT(least, errors)), 1), inner)
    used = reduced(Combine.SUM, select(ops.LT(0, radius.before), 1), each, panel)
    place = used + reduced(Combine.SUM, select(ops.LE(other.index, panel.index), at_other(is_bad)), inner, other)
    half = named(select(ops.AND(ops.LE(place, most), ops.NOT(loop.has_stopped)), is_bad * radius.before / 2), inner)
    is_parent = ops.AND(ops.EQ(at_other(place), panel.index), ops.LT(0, at_other(half)))
    new_middle, new_radius = (
        reduced(Combine.SUM, select(is_parent, at_other(value)), inner, other) for value in (middle.before + half, half)
    )
    moved = middle.define(middle.before - half + new_middle) - middle.before
    shrunk = radius.define(radius.before - half + new_radius) - radius.before
    left = unseen.note(reduced(Combine.SUM, sample.unseen, env, piece, panel))
    slope_error = loop.carry(ZERO)
    left += slope_error.note(sample.slope_error)
    change = reduced(Combine.SUM, ops.ABS(moved) + ops.ABS(shrunk), env, piece, panel)
    loop.stop(select(ops.AND(ops.LT(0, change), ops.LE(0, left)), 0, 1))  # so that the status comes last
    return Mesh(panel, ops.SG(middle.last), ops.SG(radius.last)), ops.SG(unseen.last), slope_error.last
