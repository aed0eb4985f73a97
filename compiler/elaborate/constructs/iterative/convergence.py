"""When an iteration has reached its answer, by an estimate of the error that is left, and when it never will."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, ROUNDING, ZERO
from eqc.compiler.ir.ops import select

from .halting import HaltingLoop

SETTLED, FAILED = 1, 2
FLAT = ROUNDING**5
"""A curvature below this is as good as none."""

_TOLERANCE, _NOISE = 32 * ROUNDING, 1024 * ROUNDING
_WORST = sp.Rational(1, 10**9) + 1664 * ROUNDING
"""The relative error that is accepted where rounding allows no better: 10⁻⁴ in single precision."""
_FADED, _BLUR = sp.Rational(1, 10**4), sp.Rational(1, 10**8)
"""A slope has faded to this share of the steepest. An objective is level to double precision this near its minimum."""
_PATIENCE = 4096
"""From this iteration on, an iteration is given up as soon as it is seen to be too slow."""


@dataclass(frozen=True)
class Progress:
    """The largest entries, in this iteration, of the change, of the iterate, and of any iterate so far.

    The last forgets what lay above 1, or a distant start would excuse any error in a small answer.
    """

    gap: Expr
    size: Expr
    reach: Expr
    drift: Expr
    """The largest change of an entry, as a fraction of that entry."""

    @property
    def scale(self) -> Expr:
        """An answer of 0 has no digits of its own, so the largest iterate gives a floor."""
        return self.size + self.reach / 2**15

    def is_within(self, error: Expr, fraction: Expr) -> Expr:
        return ops.LE(error, fraction * self.scale)


def drift(change: Expr, entry: Expr, reach: Expr) -> Expr:
    floor = ops.MINIMUM(reach, ONE) * _TOLERANCE / _WORST / 2**15
    return select(ops.EQ(change, 0), 0, change / (ops.ABS(entry) + floor))


def is_stuck(step: Expr, slope: Expr, entry: Expr, reach: Expr) -> Expr:
    """Is an entry that seems settled only too slow to be seen moving? It is `step` / `slope` from its answer.

    `step` is what the map would still add to it, and `slope` is how that changes as the iterate moves.
    """
    return ops.AND(ops.LT(slope, sp.Rational(1, 1024)), ops.LT(4 * _WORST * slope, drift(step, entry, reach)))


def is_lower(value: Expr, other: Expr) -> Expr:
    return ops.LT(value, other - _NOISE * ops.ABS(other))


def of_a_contraction(loop: HaltingLoop, now: Progress) -> Expr:
    """Changes that shrink by a factor of e in τ iterations add up to τ times the latest.

    τ is measured over at least the last half of the iterations, from gaps that are noted at each power of two.
    """
    k, gap = loop.number, now.gap
    due, noted, older, previous, slowness = (loop.carry(first) for first in (ONE, ZERO, ZERO, INFINITY, ONE))
    is_due = ops.LE(due.before, k)
    shrinks = ops.AND(ops.LT(gap, older.before), ops.LT(older.before, INFINITY))
    tau = loop.inside.store(Value(select(shrinks, (k - due.before / 4) / ops.LOG(older.before / gap), INFINITY))).body
    is_clear = ops.LT(_NOISE * now.scale / 16, gap)
    measured = slowness.define(select(ops.AND(is_clear, shrinks), tau, slowness.before))
    stalls = ops.AND(is_due, ops.LE(noted.before, gap), ops.LE(gap, _NOISE * now.reach))
    is_still = ops.OR(ops.EQ(gap, 0), stalls)
    # Rounding may hide what is left. One that stops short, as an algorithm does, has nothing left.
    hidden = ops.MAXIMUM(gap, ROUNDING * now.scale) * measured
    is_sound = ops.OR(ops.LT(_NOISE * now.reach, previous.before), ops.LE(hidden, _WORST * now.reach))
    left = ops.MAXIMUM(tau, ONE)
    is_near = ops.AND(now.is_within(gap * left, _TOLERANCE), ops.LE(now.drift * left, _WORST))
    needed = select(shrinks, k + tau * ops.LOG(gap * tau / (_TOLERANCE * now.scale)), INFINITY)
    is_hopeless = ops.AND(is_due, ops.LE(_PATIENCE, k), ops.LT(loop.axis.hi, needed))
    kept = (
        due.define(select(ops.AND(is_due, ops.NOT(loop.has_stopped)), 2 * due.before, due.before)),
        older.define(select(is_due, noted.before, older.before)),
        noted.define(select(is_due, gap, noted.before)),
        previous.define(gap),
    )
    status = select(is_still, select(is_sound, SETTLED, FAILED), select(is_near, SETTLED, select(is_hopeless, FAILED)))
    return _unless_lost(loop, gap, status, kept)


def of_a_descent(loop: HaltingLoop, now: Progress, slope: Expr, curvature: Expr, falls: Expr, saturation: Expr) -> Expr:
    """For Newton's method. `slope` is the gradient's largest entry, and `curvature` the least on H's diagonal.

    `falls` says that the objective is lower close by, as it is at an inflection. `saturation` is positive if it rests
    on an underflow, so that where it is flat it may only seem so.
    """
    k, gap = loop.number, now.gap
    previous, earlier, steepest = (loop.carry(ZERO) for _ in range(3))
    error = select(ops.LT(gap, previous.before), gap**2 / (previous.before - gap), INFINITY)
    stalls = ops.AND(ops.LE(previous.before, gap), ops.LE(gap, (_NOISE + _BLUR) * now.reach))
    has_ended = ops.OR(ops.EQ(gap, 0), now.is_within(error, _TOLERANCE), ops.AND(stalls, ops.LT(1, k)))
    # Where the objective only levels off, the steps stay long until its slope and curvature are rounded to nothing.
    has_faded = ops.LT(earlier.before, _FADED * steepest.before)
    is_endless = ops.AND(has_faded, ops.LT(now.reach / 1000, previous.before))
    levels_off = ops.AND(ops.OR(is_endless, ops.LT(0, saturation)), ops.LE(curvature, FLAT))
    meets_an_edge = ops.AND(ops.LT(8, k), ops.LT(steepest.before, slope))
    kept = previous.define(gap), earlier.define(slope), steepest.define(ops.MAXIMUM(steepest.before, slope))
    status = select(has_ended, select(ops.OR(levels_off, meets_an_edge, falls), FAILED, SETTLED))
    return _unless_lost(loop, gap, status, kept)


def _unless_lost(loop: HaltingLoop, gap: Expr, status: Expr, kept: tuple[Expr, ...]) -> Expr:
    """It reads all that is `kept`, so that the status is the last thing that an iteration computes."""
    is_lost = ops.OR(*(ops.NE(value, value) for value in (gap, *kept)))
    return select(is_lost, FAILED, status)
