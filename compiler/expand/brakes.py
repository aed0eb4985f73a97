"""Keeps a parameter off an open end of its interval, by shortening the steps that its rule asks for.

An open set has no nearest point, and any floor would be a unit that the user did not choose. So a step that would go
nearly to the end, or past it, goes half way, and puts on that entry's brake: a factor on its later steps, which shrinks
with its distance from the end. The brake tightens while the entry swings to and fro, and eases off while it keeps its
direction. The rule's rate may therefore be far larger than the parameter. An entry whose brake is off steps as written.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from sympy import Expr, Rational

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, INFINITY, ONE
from eqc.compiler.ir.kinds import Origin
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import Builder, Domain, Equation, Tensor, indices

from .minibatches import SHARE

_TOO_FAR = Rational(3, 4)
"""Of the way to the end. Closer, one gradient of a logarithm would fill Adam's second moment for thousands of steps."""
_TIGHTER, _LOOSER = Rational(1, 8), Rational(1, 20)
"""The brake holds if the direction turns once in about 40 steps, so it holds against the noise of momentum too."""
_PACE = ops.MAXIMUM(Rational(1, 100), SHARE)
"""On minibatches the entry nears the end, and the brake eases, by the epoch: one rare example may push it back."""
_CALM = Rational(1, 1000)
"""A swing of this share of the distance from the end no longer tightens the brake."""
_DEEP = Rational(1, 10**9)
"""Only a smaller factor grows with the distance, for a quick way back. Otherwise momentum would throw the entry far."""
_TIGHTEST = Rational(1, 10**37)
"""Single precision would round a smaller factor to 0, from which it could not recover."""


class Braked(NamedTuple):
    value: Expr
    setting: Expr
    """The brake's next value. Its size is the factor, and 1 is off. Its sign is that of the last step."""
    share: Expr
    """Of the step that was asked for, how much is taken."""


def open_ends(domain: Domain) -> Iterator[tuple[Expr, int]]:
    """Each limit that is not in the set, and the sign of the direction into the set."""
    for limit, is_open, inward in zip((domain.lo, domain.hi), domain.open_ends, (1, -1), strict=True):
        if is_open and limit is not None:
            yield limit, inward


def clears_open_ends(x: Expr, domain: Domain) -> Expr:
    """A NaN does, so that it is reported and not hidden."""
    return all_of(ops.NOT(ops.LE(*(x, limit)[::inward])) for limit, inward in open_ends(domain))


def braked(builder: Builder, brake: Tensor, domain: Domain, old: Expr, asked: Expr) -> Braked:
    """What becomes of a step from `old` to `asked`. Both are at the brake's own indices."""
    at, ends = indices(brake.axes), list(open_ends(domain))
    like = Equation(brake.name, at, (), ONE, span=brake.span, note=Origin.KEPT_IN_SET)

    def named(body: Expr) -> Expr:
        return builder.define_over(brake.axes, replace(like, body=body))

    def distance(x: Expr) -> Expr:
        return reduce(ops.MINIMUM, (inward * (x - limit) for limit, inward in ends))

    factor = ops.ABS(brake.read(*at))
    step, near, ahead = named(asked - old), named(distance(old)), INFINITY
    for limit, inward in ends:
        ahead = select(ops.LT(inward * step, 0), inward * (old - limit), ahead)
    length = ops.ABS(step)
    is_on = ops.OR(ops.LT(factor, 1), ops.LT(_TOO_FAR * ahead, length))
    allowed = named(ops.MINIMUM(factor * length, ops.MINIMUM(HALF * _PACE * ahead, near)))
    moved = named(select(ops.AND(is_on, ops.LT(length, INFINITY)), old + ops.SIGN(step) * allowed, asked))
    new = named(select(ops.OR(clears_open_ends(moved, domain), ops.EQ(length, INFINITY)), moved, old))
    turned = ops.AND(ops.LT(factor, 1), ops.LT(ops.SIGN(step) * brake.read(*at), 0))
    change = select(turned, select(ops.LT(_CALM * near, allowed), _TIGHTER, 1), 1 + _LOOSER * _PACE)
    follows = ops.MINIMUM(select(ops.LT(factor, _DEEP), 2, 1), named(distance(new) / near))
    next_factor = ops.MAXIMUM(_TIGHTEST, ops.MINIMUM(1, named(allowed / length) * follows * change))
    setting = select(ops.EQ(step, 0), brake.read(*at), ops.SIGN(step) * select(is_on, next_factor, 1))
    return Braked(new, setting, select(ops.EQ(step, 0), factor, select(is_on, allowed / length, 1)))
