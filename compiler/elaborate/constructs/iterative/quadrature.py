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

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, HALF, INFINITY, ONE, PI, ROUNDING, TRUE, ZERO
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.ops import between, select
from eqc.compiler.ir.program import Axis

from . import spikes

FIRST_PANELS = sp.Integer(16)
_ORDER = sp.Integer(16)
_STRETCH = sp.Rational(203, 40)
"""The points come within exp(−sinh(this)) = e⁻⁸⁰ of an end, which single precision still holds."""
_SPACING = sp.Rational(1, 80)
"""No two points are further apart than this."""


def named(body: Expr, env: Env) -> Expr:
    return env.named(Value(body)).body


def reduced(how: Combine, body: Expr, env: Env, *axes: Axis) -> Expr:
    return env.store(Value(body), how, axes).body if axes else body


def is_finite(value: Expr) -> Expr:
    return ops.LT(ops.ABS(value), INFINITY)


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
        is_used = ops.LE(panel.index, count)
        return cls(panel, select(is_used, (2 * panel.index - 1) / count - 1), select(is_used, 1 / count))


class Sample:
    """`errors` are the panels', `error` is their sum, and `tails` is what lies beyond the outermost points.

    If it `is_searching`, `unseen` is what may lie between a panel's points, and its error includes that. Then
    `slope_errors` are the panels' errors in a derivative, and `slope_error` is that one's whole error. Both become 0
    where no derivative is taken.
    Each is a share of the integral of the absolute value, and for a tensor the largest among its elements.
    """

    Integrand = Callable[[Value, Env], Value]

    def __init__(self, integrand: Integrand, pieces: Pieces, mesh: Mesh, env: Env, is_searching: bool) -> None:
        margin = ONE if is_searching else ZERO  # a point beyond each end of a panel, as a neighbour only
        node = Axis(axis_of(ONE, "n").index, 1 - margin, _ORDER + 1 + margin)
        degree = Axis(axis_of(ONE, "q").index, _ORDER - 1, _ORDER)
        piece, panel, grid = pieces.axis, mesh.panel, (pieces.axis, mesh.panel, node)
        points = _Points(pieces, mesh, node, env)
        x, first = env.within(*grid).store(Value(points.x)), len(env.builder.equations)
        self.shape = integrand(x, env.within(*grid))
        own, each = self.shape.axes, env.within(*self.shape.axes)
        inner, f = each.within(*grid), each.within(*grid).store(Value(self.shape.body)).body
        env.builder.equations[first:] = [
            replace(e, note=e.note or Origin.INTEGRAND) for e in env.builder.equations[first:]
        ]
        # Written as a quotient, the terms are stabilised: the integrand's factors may overflow where it does not.
        size = named(ops.LOG(ops.ABS(ops.SG(f))) + ops.LOG(ops.ABS(ops.SG(points.weight))), inner)
        peak = reduced(Combine.MAX, select(is_finite(size), size, -INFINITY), each, *grid)
        log_unit = ops.SG(named(select(is_finite(peak), ops.FLOOR(peak)), each))
        unit = ops.EXP(log_unit)
        untrimmed = named(f * points.weight / unit, inner)
        is_kept, is_outermost = points.trimmed(untrimmed, is_finite(peak), each)
        term = named(select(is_kept, untrimmed), inner)
        weight = mesh.radius * _weights(node, env)
        self.total = unit * reduced(Combine.SUM, term * weight, each, *grid)
        mass = reduced(Combine.SUM, ops.ABS(term) * weight, each, *grid)

        def share(error: Expr, env: Env, mass: Expr = mass) -> Expr:
            ratio = select(ops.EQ(error, 0), 0, error / mass)
            return reduced(Combine.MAX, select(ops.AND(is_finite(ratio), is_finite(mass)), ratio, INFINITY), env, *own)

        wave = named(
            _ends_halved(node.index - 1, _ORDER) * _cosine(degree.index, node) * 2 / _ORDER, env.within(degree, node)
        )

        def roughness(term: Expr) -> Expr:
            coefficient = reduced(Combine.SUM, term * wave, each.within(piece, panel, degree), node)
            return reduced(Combine.SUM, ops.ABS(coefficient), each.within(piece, panel), degree)

        panels, self.unseen = env.within(piece, panel), ZERO
        if (
            is_searching
            and (radius := spikes.log_radius(env.builder, f, x.body, node, env.builder.halves)) != spikes.NONE
        ):
            area = named(ops.EXP(radius + ops.LOG(ops.ABS(points.weight) * mesh.radius / 8) - log_unit), inner)
            counts = ops.AND(points.is_used, points.is_off_the_ends, ops.LT(0, area))
            unseen = reduced(Combine.SUM, select(counts, area), each.within(piece, panel), node)
            self.unseen = named(ops.MINIMUM(share(unseen, panels), 1), panels)
        self.errors = named(share(mesh.radius * roughness(term), panels) + self.unseen, panels)
        self.error = reduced(Combine.SUM, self.errors, env, piece, panel)
        is_left_out = ops.AND(points.is_used, ops.NOT(is_kept), is_finite(size))
        beyond = select(is_left_out, ops.EXP(size - log_unit), select(is_outermost, ops.ABS(term)))
        self.tails = share(reduced(Combine.MAX, beyond / points.speed, each, *grid), env)
        self.slope_errors = self.slope_error = ZERO
        if is_searching:
            slope, noise = _slope(untrimmed, inner)
            kept = named(select(is_kept, slope), inner)
            slope_mass = reduced(Combine.SUM, ops.ABS(kept) * weight, each, *grid)
            panel_noise = reduced(Combine.SUM, select(is_kept, noise / 4), each.within(piece, panel), node)
            error = mesh.radius * ops.MAXIMUM(roughness(kept) - panel_noise, 0)
            self.slope_errors = named(share(error, panels, slope_mass), panels)
            is_beyond = ops.AND(points.is_used, ops.OR(is_outermost, ops.NOT(is_kept)))
            beyond = select(is_beyond, ops.MAXIMUM(ops.ABS(slope) - noise, 0) / points.speed)
            tails = share(reduced(Combine.MAX, beyond, each, *grid), env, slope_mass)
            # A second derivative would miss the term of a jump in the first, however short the panel that holds it.
            earlier = inner.store(Value(ops.EARLIER_TANGENTS(untrimmed))).body
            earlier = named(select(ops.AND(is_kept, is_finite(earlier)), earlier), inner)
            jump = reduced(Combine.MAX, ops.MAXIMUM(roughness(earlier) - panel_noise, 0), each, piece, panel)
            total = reduced(Combine.SUM, self.slope_errors, env, piece, panel)
            self.slope_error = named(total + tails + share(jump, env, slope_mass), env)


def _slope(term: Expr, env: Env) -> tuple[Expr, Expr]:
    """A term's derivative along a generic direction, and how much of that may be rounding.

    One that is not finite is left to the backward pass, which drops the point or shows the NaN.
    """
    slope, bound = (env.store(Value(request(term))).body for request in (ops.TANGENT, ops.TANGENT_BOUND))
    noise = 16 * ROUNDING * ops.ABS(bound) + ops.ABS(ops.SG(term)) / 2**48
    return named(select(is_finite(slope), slope), env), named(select(is_finite(noise), noise), env)


class _Points:
    """x(v), and the weight dx/dv. A point lies e^−|z| from the nearer end, or e^|z| out, and `speed` is dz/dv."""

    def __init__(self, pieces: Pieces, mesh: Mesh, node: Axis, env: Env) -> None:
        self.pieces, self.mesh, self.node = pieces, mesh, node
        piece, start, end = pieces.axis, pieces.start, pieces.end
        inner = env.within(piece, mesh.panel, node)
        cosine = _cosine(ONE, node)
        if node.lo != 1:
            cosine = select(_is_proper(node), cosine, 2 * ops.SIGN(cosine) - cosine)
        self.v = v = named(mesh.middle + mesh.radius * named(cosine, inner), inner)
        grown = named(ops.EXP(_STRETCH * v), inner)
        self.z, self.speed = named((grown - 1 / grown) / 2, inner), named(_STRETCH * (grown + 1 / grown) / 2, inner)
        near = named(ops.EXP(-ops.ABS(self.z)), inner)
        gap = (end - start) * near / (1 + near)
        x, slope = select(ops.LT(v, 0), start + gap, end - gap), gap / (1 + near)
        self.is_used, self.is_far = ops.AND(ops.LT(0, mesh.radius), _is_proper(node)), FALSE
        for is_open, place, base, sign in zip(pieces.is_open, (ONE, piece.hi), (end, start), (-1, 1), strict=True):
            if is_open:
                is_ray, distance = ops.EQ(piece.index, place), ops.EXP(sign * self.z)
                x, slope = select(is_ray, base + sign * distance, x), select(is_ray, distance, slope)
                self.is_far = ops.OR(self.is_far, ops.AND(is_ray, ops.LT(0, sign * v)))
        self.x, self.weight = named(x, inner), named(slope * self.speed, inner)

    @property
    def is_off_the_ends(self) -> Expr:
        """Within a few roundings of a cut, the integrand may show either of its sides."""
        ends = self.pieces.start, self.pieces.end
        return ops.AND(*(ops.LT(16 * ROUNDING * ops.ABS(end), ops.ABS(self.x - end)) for end in ends))

    def trimmed(self, term: Expr, has_mass: Expr, env: Env) -> tuple[Expr, Expr]:
        """Which points count, and which of them are outermost. They stop where a term near an end is not finite.

        Terms that are 0 are left out far away and beside such a stop, where a derivative could be 0 · ∞.
        """
        v, pieces, is_used = self.v, self.pieces, self.is_used
        is_at_end = ops.OR(ops.LT(HALF, ops.ABS(v)), *(ops.EQ(self.x, x) for x in (pieces.start, pieces.end)))
        is_broken = ops.NOT(is_finite(term))
        stops = ops.AND(is_used, is_broken, ops.OR(self.is_far, is_at_end))
        left, right = (
            reduced(Combine.MIN, select(ops.AND(stops, ops.LE(0, sign * v)), sign * v, 2), env.within(pieces.axis),
                    self.mesh.panel, self.node)
            for sign in (-1, 1)
        )  # fmt: skip
        room = ops.MINIMUM(left + v, right - v)
        is_remote = ops.AND(self.is_far, ops.LT(select(has_mass, 20, 40), ops.ABS(self.z)))
        is_idle = ops.AND(ops.EQ(term, 0), ops.OR(is_remote, ops.LT(room, 4 * _SPACING)))
        is_kept = ops.AND(is_used, ops.LT(0, room), ops.NOT(is_idle))
        return is_kept, ops.LE(ops.MINIMUM(room, 1 - ops.ABS(v)), _SPACING)


def _is_proper(node: Axis) -> Expr:
    return TRUE if node.lo == 1 else between(ONE, node.index, _ORDER + 1)


def _cosine(multiple: Expr, node: Axis) -> Expr:
    return ops.COS(PI * ops.MOD(multiple * (node.index + 2 * _ORDER - 1), 2 * _ORDER) / _ORDER)


def _ends_halved(index: Expr, last: Expr) -> Expr:
    return select(ops.OR(ops.EQ(index, 0), ops.EQ(index, last)), HALF, 1)


def _weights(node: Axis, env: Env) -> Expr:
    """Of the Clenshaw–Curtis rule on −1 to 1."""
    even, inner = Axis(axis_of(ONE).index, sp.S.Zero, _ORDER / 2), env.within(node)
    series = reduced(
        Combine.SUM,
        _ends_halved(even.index, even.hi) * _cosine(2 * even.index, node) / (1 - 4 * even.index**2),
        inner,
        even,
    )
    return named(4 / _ORDER * _ends_halved(node.index - 1, _ORDER) * series, inner)
