"""The mean value theorem: p(x) = p(c) + p′(ξ) (x − c), for a ξ between c and x."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

from eqc.compiler.verify.prove.tactics import Tactics
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import Function
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Poly, number
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.simplify import is_defined
from eqc.compiler.verify.prove.theories.smoothness import is_smooth, slope
from eqc.compiler.verify.prove.theories.stationary_points import roots

from .samples import is_hopeless
from .setting import Closer

_HIGHEST_ORDER, _MOST_VARIABLES, _FOR_A_SLOPE = 4, 2, 3


def by_slopes(tactics: Tactics, wanted: Signs, p: Poly, context: Context, closes: Closer) -> bool:
    """Each number that stands inside a function is tried as x."""
    curved = [a for a in p.atoms if a.kind in (kinds.EXP, kinds.LOG, kinds.POW) or isinstance(a.kind, Function)]
    numbers = [a for a in p.inner(kinds.ELEMENT) if not a.is_integer and a.free <= p.free]
    numbers = [x for x in numbers if any(x in a.atoms for a in curved)]
    if len(numbers) > _MOST_VARIABLES + 1:
        return False
    prover = _Slopes(tactics, closes, [x.poly for x in numbers])
    if any(tactics.attempt(partial(prover.shows, wanted, p, x, context)) for x in numbers):
        tactics.note("start where the sign is known, and follow the sign of the derivative")
        return True
    return False


class _Slopes:
    def __init__(self, tactics: Tactics, closes: Closer, points: list[Poly]) -> None:
        self.tactics, self.closes, self.points = tactics, closes, points

    def shows(self, wanted: Signs, p: Poly, x: Atom, context: Context) -> bool:
        between = b.fresh(kinds.REAL)
        curve = b.substitute(p, {x: between.poly})
        if any(a.kind.is_flat and between in a.free for a in curve.atoms):
            return False
        for start in itertools.islice(self._starts(wanted, curve, between, x, context), 2):
            sides = (side for side in (1, -1) if side in context.signs(x.poly - start))
            if all(self._on_side(wanted, curve, between, (start, x.poly), side, context) for side in sides):
                return True
        return False

    def _starts(self, wanted: Signs, curve: Poly, at: Atom, x: Atom, context: Context) -> Iterator[Poly]:
        """Points at which the sign is known, or that x cannot reach and where the value is not negative."""
        known = context.interval(x.poly)
        ends = [number(end) for end, _ in (known.lo, known.hi) if not isinstance(end, float)]
        later = []
        for start in dict.fromkeys((*ends, ZERO, ONE, *self.points, *roots(slope(curve, at), at), number(f.HALF))):
            if x in start.atoms or not is_defined(start, context):
                continue
            if is_smooth(curve, lambda a: a is at, context, partial(b.substitute, values={at: start})):
                value = self.tactics.levels[1](b.substitute(curve, {at: start}), context)
                if self.closes(wanted if 0 in context.signs(x.poly - start) else NONNEGATIVE, value, context, 0):
                    if value:
                        later.append(start)
                    else:  # where the sides meet, the slope must have the right sign
                        yield start
        yield from later

    def _on_side(
        self, wanted: Signs, curve: Poly, at: Atom, ends: tuple[Poly, Poly], side: int, context: Context
    ) -> bool:
        """Each derivative in turn must have its sign all along, or else at the start, and the next one all along."""
        start, x = ends
        context = context.knowing([Fact((x - start) * side, POSITIVE)])
        gaps = (at.poly - start) * side, (x - at.poly) * side
        if not is_smooth(curve, lambda a: a is at, context.knowing(Fact(gap, NONNEGATIVE) for gap in gaps)):
            return False
        between = context.knowing(Fact(gap, POSITIVE) for gap in gaps)
        for _ in range(_HIGHEST_ORDER):
            first = b.substitute(curve, {at: start})
            if not self.closes(NONNEGATIVE, first, context, 0):
                break
            if wanted == POSITIVE and self.closes(POSITIVE, first, context, 0):
                wanted = NONNEGATIVE
            curve = slope(curve, at) * side
            if is_hopeless(b.substitute(curve, {at: x}), context):
                break
            if self.closes(wanted, curve, between, _FOR_A_SLOPE):
                return True
        return False
