"""One quadrature on given panels, as equations, with an estimate of its error.

Each piece of the range is mapped double-exponentially on to −1 ≤ v ≤ 1. That tames an infinite or a singular end, and
crowds the points round a peak of any width there. Each panel has a Clenshaw–Curtis rule, whose last two Chebyshev
coefficients are its error.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from ..program import Axis
from ..scalars import FALSE, HALF, INFINITY, ONE, PI, ROUNDING, TRUE, ZERO, between, op, select
from . import spikes
from .landmarks import INTEGRAND
from .values import Frame, Value, axis_of

FIRST_PANELS = sp.Integer(16)
_ORDER = sp.Integer(16)
_STRETCH = sp.Rational(203, 40)
"""The points come within exp(−sinh(this)) = e⁻⁸⁰ of an end, which single precision still holds."""
_SPACING = sp.Rational(1, 80)
"""No two points are further apart than this."""


def named(body: Expr, frame: Frame) -> Expr:
    return frame.named(Value(body)).body


def reduced(how: str, body: Expr, frame: Frame, *axes: Axis) -> Expr:
    return frame.store(Value(body), how, axes).body if axes else body


def is_finite(value: Expr) -> Expr:
    return op("lt", op("abs", value), INFINITY)


@dataclass(frozen=True)
class Pieces:
    axis: Axis
    start: Expr
    end: Expr
    is_open: tuple[bool, bool]
    """The first has no start; the last has no end."""


@dataclass(frozen=True)
class Mesh:
    """The panels of each piece. Those that are not in use have no width."""

    panel: Axis
    middle: Expr
    radius: Expr

    @classmethod
    def even(cls, count: Expr, room: Expr) -> Mesh:
        panel = axis_of(room, "p")
        is_used = op("le", panel.index, count)
        return cls(panel, select(is_used, (2 * panel.index - 1) / count - 1), select(is_used, 1 / count))


class Sample:
    """`errors` are the panels', `error` is their sum, and `tails` is what lies beyond the outermost points.

    With `seeks_spikes`, `unseen` is what may lie between a panel's points, and its error includes that.
    Each is a share of the integral of the absolute value, and for a tensor the largest among its elements.
    """

    Integrand = Callable[[Value, Frame], Value]

    def __init__(self, integrand: Integrand, pieces: Pieces, mesh: Mesh, frame: Frame, seeks_spikes: bool) -> None:
        margin = ONE if seeks_spikes else ZERO  # a point beyond each end of a panel, as a neighbour only
        node = Axis(axis_of(ONE, "n").index, 1 - margin, _ORDER + 1 + margin)
        degree = Axis(axis_of(ONE, "q").index, _ORDER - 1, _ORDER)
        piece, panel, grid = pieces.axis, mesh.panel, (pieces.axis, mesh.panel, node)
        points = _Points(pieces, mesh, node, frame)
        x, first = frame.within(*grid).store(Value(points.x)), len(frame.work.equations)
        self.shape = integrand(x, frame.within(*grid))
        own, each = self.shape.axes, frame.within(*self.shape.axes)
        inner, f = each.within(*grid), each.within(*grid).store(Value(self.shape.body)).body
        frame.work.equations[first:] = [replace(e, note=e.note or INTEGRAND) for e in frame.work.equations[first:]]
        # Written as a quotient, the terms are stabilised: the integrand's factors may overflow where it does not.
        size = named(op("log", op("abs", op("sg", f))) + op("log", op("abs", op("sg", points.weight))), inner)
        peak = reduced("max", select(is_finite(size), size, -INFINITY), each, *grid)
        log_unit = op("sg", named(select(is_finite(peak), op("floor", peak)), each))
        unit = op("exp", log_unit)
        term = named(f * points.weight / unit, inner)
        is_kept, is_outermost = points.trimmed(term, is_finite(peak), each)
        term = named(select(is_kept, term), inner)
        weight = mesh.radius * _weights(node, frame)
        self.total = unit * reduced("sum", term * weight, each, *grid)
        mass = reduced("sum", op("abs", term) * weight, each, *grid)

        def share(error: Expr, frame: Frame) -> Expr:
            ratio = select(op("eq", error, 0), 0, error / mass)
            return reduced("max", select(op("and", is_finite(ratio), is_finite(mass)), ratio, INFINITY), frame, *own)

        wave = named(
            _ends_halved(node.index - 1, _ORDER) * _cosine(degree.index, node) * 2 / _ORDER, frame.within(degree, node)
        )
        coefficient = reduced("sum", term * wave, each.within(piece, panel, degree), node)
        error = mesh.radius * reduced("sum", op("abs", coefficient), each.within(piece, panel), degree)
        panels, self.unseen = frame.within(piece, panel), ZERO
        if (
            seeks_spikes
            and (radius := spikes.log_radius(frame.work, f, x.body, node, frame.work.halves)) != spikes.NONE
        ):
            area = named(op("exp", radius + op("log", op("abs", points.weight) * mesh.radius / 8) - log_unit), inner)
            counts = op("and", points.is_used, points.is_off_the_ends, op("lt", 0, area))
            unseen = reduced("sum", select(counts, area), each.within(piece, panel), node)
            self.unseen = named(op("minimum", share(unseen, panels), 1), panels)
        self.errors = named(share(error, panels) + self.unseen, panels)
        self.error = reduced("sum", self.errors, frame, piece, panel)
        is_left_out = op("and", points.is_used, op("not", is_kept), is_finite(size))
        beyond = select(is_left_out, op("exp", size - log_unit), select(is_outermost, op("abs", term)))
        self.tails = share(reduced("max", beyond / points.speed, each, *grid), frame)


class _Points:
    """x(v), and the weight dx/dv. A point lies e^−|z| from the nearer end, or e^|z| out, and `speed` is dz/dv."""

    def __init__(self, pieces: Pieces, mesh: Mesh, node: Axis, frame: Frame) -> None:
        self.pieces, self.mesh, self.node = pieces, mesh, node
        piece, start, end = pieces.axis, pieces.start, pieces.end
        inner = frame.within(piece, mesh.panel, node)
        cosine = _cosine(ONE, node)
        if node.lo != 1:
            cosine = select(_is_proper(node), cosine, 2 * op("sign", cosine) - cosine)
        self.v = v = named(mesh.middle + mesh.radius * named(cosine, inner), inner)
        grown = named(op("exp", _STRETCH * v), inner)
        self.z, self.speed = named((grown - 1 / grown) / 2, inner), named(_STRETCH * (grown + 1 / grown) / 2, inner)
        near = named(op("exp", -op("abs", self.z)), inner)
        gap = (end - start) * near / (1 + near)
        x, slope = select(op("lt", v, 0), start + gap, end - gap), gap / (1 + near)
        self.is_used, self.is_far = op("and", op("lt", 0, mesh.radius), _is_proper(node)), FALSE
        for is_open, place, base, sign in zip(pieces.is_open, (ONE, piece.hi), (end, start), (-1, 1), strict=True):
            if is_open:
                is_ray, distance = op("eq", piece.index, place), op("exp", sign * self.z)
                x, slope = select(is_ray, base + sign * distance, x), select(is_ray, distance, slope)
                self.is_far = op("or", self.is_far, op("and", is_ray, op("lt", 0, sign * v)))
        self.x, self.weight = named(x, inner), named(slope * self.speed, inner)

    @property
    def is_off_the_ends(self) -> Expr:
        """Within a few roundings of a cut, the integrand may show either of its sides."""
        ends = self.pieces.start, self.pieces.end
        return op("and", *(op("lt", 16 * ROUNDING * op("abs", end), op("abs", self.x - end)) for end in ends))

    def trimmed(self, term: Expr, has_mass: Expr, frame: Frame) -> tuple[Expr, Expr]:
        """Which points count, and which of them are outermost. They stop where a term near an end is not finite.

        Terms that are 0 are left out far away and beside such a stop, where a derivative could be 0 · ∞.
        """
        v, pieces, is_used = self.v, self.pieces, self.is_used
        is_at_end = op("or", op("lt", HALF, op("abs", v)), *(op("eq", self.x, x) for x in (pieces.start, pieces.end)))
        is_broken = op("not", is_finite(term))
        stops = op("and", is_used, is_broken, op("or", self.is_far, is_at_end))
        left, right = (
            reduced("min", select(op("and", stops, op("le", 0, sign * v)), sign * v, 2), frame.within(pieces.axis),
                    self.mesh.panel, self.node)
            for sign in (-1, 1)
        )  # fmt: skip
        room = op("minimum", left + v, right - v)
        is_remote = op("and", self.is_far, op("lt", select(has_mass, 20, 40), op("abs", self.z)))
        is_idle = op("and", op("eq", term, 0), op("or", is_remote, op("lt", room, 4 * _SPACING)))
        is_kept = op("and", is_used, op("lt", 0, room), op("not", is_idle))
        return is_kept, op("le", op("minimum", room, 1 - op("abs", v)), _SPACING)


def _is_proper(node: Axis) -> Expr:
    return TRUE if node.lo == 1 else between(ONE, node.index, _ORDER + 1)


def _cosine(multiple: Expr, node: Axis) -> Expr:
    return op("cos", PI * op("mod", multiple * (node.index + 2 * _ORDER - 1), 2 * _ORDER) / _ORDER)


def _ends_halved(index: Expr, last: Expr) -> Expr:
    return select(op("or", op("eq", index, 0), op("eq", index, last)), HALF, 1)


def _weights(node: Axis, frame: Frame) -> Expr:
    """Of the Clenshaw–Curtis rule on −1 to 1."""
    even, inner = Axis(axis_of(ONE).index, sp.S.Zero, _ORDER / 2), frame.within(node)
    series = reduced(
        "sum", _ends_halved(even.index, even.hi) * _cosine(2 * even.index, node) / (1 - 4 * even.index**2), inner, even
    )
    return named(4 / _ORDER * _ends_halved(node.index - 1, _ORDER) * series, inner)
