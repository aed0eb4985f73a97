"""When an iteration has reached its answer, by an estimate of the error that is left, and when it never will."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from ..scalars import INFINITY, ONE, ROUNDING, ZERO, op, select
from .turns import Turns
from .values import Value

SETTLED, FAILED = 1, 2
FLAT = ROUNDING**5
"""A curvature below this is as good as none."""

_TOLERANCE, _NOISE = 32 * ROUNDING, 1024 * ROUNDING
_WORST = sp.Rational(1, 10**4)
"""The relative error that is accepted where rounding allows no better."""
_PATIENCE = 4096
"""From this turn on, an iteration is given up as soon as it is seen to be too slow."""


@dataclass(frozen=True)
class Progress:
    """The largest entries, in this turn, of the change, of the iterate, and of any iterate so far.

    The last forgets what lay above 1, or a distant start would excuse any error in a small answer.
    """

    gap: Expr
    size: Expr
    reach: Expr
    drift: Expr
    """The largest change of an entry, as a share of that entry."""

    @property
    def scale(self) -> Expr:
        """An answer of 0 has no digits of its own, so the largest iterate gives a floor."""
        return self.size + self.reach / 2**15

    def is_within(self, error: Expr, share: Expr) -> Expr:
        return op("le", error, share * self.scale)


def drift(change: Expr, entry: Expr, reach: Expr) -> Expr:
    floor = op("minimum", reach, ONE) * _TOLERANCE / _WORST / 2**15
    return select(op("eq", change, 0), 0, change / (op("abs", entry) + floor))


def is_lower(value: Expr, other: Expr) -> Expr:
    return op("lt", value, other - _NOISE * op("abs", other))


def of_a_contraction(turns: Turns, now: Progress) -> Expr:
    """Changes that shrink by a factor of e in τ turns add up to τ times the latest.

    τ is measured over at least the last half of the turns, from gaps that are noted at each power of two.
    """
    k, gap = turns.number, now.gap
    due, noted, older, previous, slowness = (turns.carry(first) for first in (ONE, ZERO, ZERO, INFINITY, ONE))
    is_due = op("le", due.before, k)
    shrinks = op("and", op("lt", gap, older.before), op("lt", older.before, INFINITY))
    tau = turns.inside.store(
        Value(select(shrinks, (k - due.before / 4) / op("log", older.before / gap), INFINITY))
    ).body
    is_clear = op("lt", _NOISE * now.scale / 16, gap)
    measured = slowness.define(select(op("and", is_clear, shrinks), tau, slowness.before))
    stalls = op("and", is_due, op("le", noted.before, gap), op("le", gap, _NOISE * now.reach))
    is_still = op("or", op("eq", gap, 0), stalls)
    # Rounding may hide what is left. One that stops short, as an algorithm does, has nothing left.
    hidden = op("maximum", gap, ROUNDING * now.scale) * measured
    is_sound = op("or", op("lt", _NOISE * now.reach, previous.before), op("le", hidden, _WORST * now.reach))
    left = op("maximum", tau, ONE)
    is_near = op("and", now.is_within(gap * left, _TOLERANCE), op("le", now.drift * left, _WORST))
    needed = select(shrinks, k + tau * op("log", gap * tau / (_TOLERANCE * now.scale)), INFINITY)
    is_hopeless = op("and", is_due, op("le", _PATIENCE, k), op("lt", turns.axis.hi, needed))
    kept = (
        due.define(select(op("and", is_due, op("not", turns.has_stopped)), 2 * due.before, due.before)),
        older.define(select(is_due, noted.before, older.before)),
        noted.define(select(is_due, gap, noted.before)),
        previous.define(gap),
    )
    status = select(is_still, select(is_sound, SETTLED, FAILED), select(is_near, SETTLED, select(is_hopeless, FAILED)))
    return _unless_lost(turns, gap, status, kept)


def of_a_descent(turns: Turns, now: Progress, slope: Expr, curvature: Expr, falls: Expr) -> Expr:
    """For Newton's method. `slope` is the gradient's largest entry, and `curvature` the least on H's diagonal.

    `falls` says that the objective is lower close by, as it is at an inflection.
    """
    k, gap = turns.number, now.gap
    previous, earlier, steepest = (turns.carry(ZERO) for _ in range(3))
    error = select(op("lt", gap, previous.before), gap**2 / (previous.before - gap), INFINITY)
    stalls = op("and", op("le", previous.before, gap), op("le", gap, (_NOISE + _WORST**2) * now.reach))
    has_ended = op("or", op("eq", gap, 0), now.is_within(error, _TOLERANCE), op("and", stalls, op("lt", 1, k)))
    # Where the objective only levels off, the steps stay long until its slope and curvature are rounded to nothing.
    has_faded = op("lt", earlier.before, _WORST * steepest.before)
    levels_off = op("and", has_faded, op("lt", now.reach / 1000, previous.before), op("le", curvature, FLAT))
    meets_an_edge = op("and", op("lt", 8, k), op("lt", steepest.before, slope))
    kept = previous.define(gap), earlier.define(slope), steepest.define(op("maximum", steepest.before, slope))
    status = select(has_ended, select(op("or", levels_off, meets_an_edge, falls), FAILED, SETTLED))
    return _unless_lost(turns, gap, status, kept)


def _unless_lost(turns: Turns, gap: Expr, status: Expr, kept: tuple[Expr, ...]) -> Expr:
    """It reads all that is `kept`, so that the status is the last thing that a turn computes."""
    is_lost = op("or", *(op("ne", value, value) for value in (gap, *kept)))
    return select(is_lost, FAILED, status)
