"""A function of x in, what it tends to as x tends to ∞ out.

An asymptotic expansion gives that with certainty. Where there is none, as for a sum of x terms, it is estimated.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import TypeVar

from flint import arb, ctx, fmpq

from . import quadrature
from .asymptotic import Expansion, NoExpansion, Scale, TooShort
from .budget import Diverges, OutOfBudget, Undefined, budget
from .numbers import Infinite, Number, either_way, exponent_of, is_finite, level, plain, sign

Path = Callable[[Number], Number]
Result = TypeVar("Result")

_LENGTHS = (4, 10, 24)
_PHASES = (1, 4)
"""They differ in parity, and as angles in the signs of their sines and cosines."""
_UNSETTLED = "a limit does not exist, or is approached too slowly"
_FIRST_TERM, _RATIOS = 4, 16


def expanded(read: Callable[[Expansion], Result], depth: int, is_integer: bool) -> list[Result]:
    """What `read` makes of x, a number of the level `depth`: along two subsequences, if something oscillates."""
    found = list[Result]()
    for phase in _PHASES:
        for length in _LENGTHS:
            scale = Scale(depth, length, is_integer, phase)
            try:
                found.append(read(scale.variable()))
            except TooShort as error:
                if error.scale is scale and length < _LENGTHS[-1]:
                    continue
                raise
            except Undefined:
                if not scale.oscillates or (phase == _PHASES[-1] and not found):
                    raise
            break
        if not scale.oscillates:
            break
    return found


def end_of(x: Number, depth: int) -> Number:
    return x.limit() if level(x) == depth else x


def limit_points(path: Path, depth: int, is_integer: bool, least_terms: int) -> list[Number]:
    """The limit is among these. If they differ, there is none."""
    try:
        return expanded(lambda x: end_of(path(x), depth), depth, is_integer)
    except NoExpansion:
        return [estimated(path, is_integer, least_terms)]


def estimated(path: Path, is_integer: bool, least_terms: int) -> Number:
    value = _of_sequence(_finite(path), least_terms) if is_integer else _of_samples(path)
    _note_estimate()
    return value


def seems_bounded(path: Path, is_integer: bool, least_terms: int) -> bool:
    """For this, a sequence need only be seen to shrink or to level off."""
    if not is_integer:
        return is_finite(estimated(path, is_integer, least_terms))
    path = _finite(path)
    if not (diverges := _diverges(path, least_terms)):
        a, b, c = (abs(arb(plain(path(n)))) for n in (16, 64, 256))
        if c > b and not c - b < (b - a) * 0.6:
            raise OutOfBudget(_UNSETTLED)
    _note_estimate()
    return not diverges


def _note_estimate() -> None:
    budget.estimated = True
    budget.trust_up_to(quadrature.LONGEST_HEAD)


def _finite(path: Path) -> Path:
    @cache
    def value(n: int) -> Number:
        if not is_finite(found := path(n)):
            raise Undefined
        return found

    return value


def _of_samples(path: Path) -> Number:
    """At four points, each a thousand times as far out as the last, or more."""
    stride, trusted = 14 if budget.is_confirming else 10, budget.trusted_up_to
    budget.trusted_up_to = math.inf
    try:
        values = [path(fmpq(odd << (stride * k), 7)) for k, odd in enumerate((9, 11, 13, 15), 1)]
        if budget.trusted_up_to < math.inf:
            raise OutOfBudget("an integral or a series within a limit could hide a peak")
    finally:
        budget.trusted_up_to = trusted
    if not all(map(is_finite, values)):
        raise Undefined
    changes = [arb(plain(b - a)) for a, b in pairwise(values)]
    if all(later.contains(0) or 8 * abs(later) < abs(earlier) for earlier, later in pairwise(changes)):
        return values[-1] + either_way(4 * (values[-1] - values[-2]))
    if all(later / earlier > 8 for earlier, later in pairwise(changes)):
        return Infinite(sign(changes[-1]))
    raise OutOfBudget(_UNSETTLED)


def _of_sequence(path: Path, least_terms: int) -> Number:
    """As the series of its changes."""

    def change(n: int) -> Number:
        step = path(n + 1) - path(n)
        is_rounding = type(step) is arb and step.contains(0) and exponent_of(step.rad()) < -ctx.prec // 2
        return 0 if is_rounding else step

    if _diverges(path, least_terms):
        return Infinite(sign(change(least_terms)))
    try:
        total = quadrature.series(change, _FIRST_TERM, least_terms)
    except Diverges:
        raise OutOfBudget(_UNSETTLED) from None
    return path(_FIRST_TERM) + total + arb(0, 2.0 ** -quadrature.attainable_bits(1))


def _diverges(path: Path, first: int) -> bool:
    """Does a sequence tend to ±∞? By the ratio test on its changes from `first` on, or by that of Gauss."""
    terms = [arb(plain(path(n + 1) - path(n))) for n in range(first, first + _RATIOS + 1)]
    if not all(a * b > 0 for a, b in pairwise(terms)):
        return False
    ratios = [b / a for a, b in pairwise(terms)]
    if _extrapolated(ratios, first) > 1 + 1e-9:
        return True
    return bool(_extrapolated([n * (1 - ratio) for n, ratio in enumerate(ratios, first)], first) < 1 + 1e-12)


def _extrapolated(values: Sequence[arb], first: int) -> arb:
    """The limit of a sequence that is a power series in 1/n, by Neville's scheme. Of any other, it is not finite."""
    budget.spend(2 * len(values) ** 2)
    columns = [values]
    for width in range(1, len(values)):
        pairs = enumerate(pairwise(columns[-1]), first)
        columns.append([((n + width) * b - n * a) / width for n, (a, b) in pairs])
    best, error = columns[-1][0], abs(columns[-1][0] - columns[-3][0])
    return best + either_way(error) if error < 1e-12 else arb(0, math.inf)
