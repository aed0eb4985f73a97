"""The terms on either side of some dots in; the patterns that account for the most of them out.

The two terms next to the dots are anti-unified: the integers in which they differ are the pattern's holes. Where they
have different forms, as x and xⁿ do, any integer of the one may be a hole. Each way for the holes to move is then
tried on the terms that are shown.

A term's *position* is 0 just before the dots, and negative further left.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product, takewhile
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import ast as t
from .term_algebra import algebra, bare, integers, is_affine, is_integer, outline

POSITION = sp.Dummy("position", integer=True)
_MOST_TRIALS = 2000
_FIXES_A_STEP = 3
"""Terms. Fewer can only mean that an integer moves by 1."""


class Shown(NamedTuple):
    term: t.Term
    sign: int = 1

    @property
    def value(self) -> Expr:
        return self.sign * algebra(self.term, {})


@dataclass(frozen=True)
class Pattern:
    template: t.Term
    holes: dict[t.Term, Expr]
    """The value of each at a `POSITION`."""
    sign: int
    """At position 0."""
    alternates: bool
    gap: Expr | None
    """The position of the term just after the dots, unless they go on for ever."""
    before: int = 0
    after: int = 0
    """How many of the terms on each side it accounts for."""

    @property
    def count(self) -> int:
        return self.before + self.after

    @property
    def is_directed(self) -> bool:
        """x_s + … + x_t does not say whether the index rises."""
        return self.count >= _FIXES_A_STEP or bool(self.gap is not None and self.gap.is_Number)

    @property
    def moves_by_one(self) -> bool:
        return any(value.diff(POSITION) in (1, -1) for value in self.holes.values())

    def at(self, position: Expr) -> Expr:
        values = {hole: value.xreplace({POSITION: sp.S(position)}) for hole, value in self.holes.items()}
        sign = self.sign * sp.S.NegativeOne**position if self.alternates else self.sign
        return sign * algebra(self.template, values)

    def resembles(self, shown: Shown) -> bool:
        """Could this have been meant as one of its terms?"""
        if shown.sign != self.sign and not self.alternates:
            return False
        return are_alike(self.template, shown.term) or shown.value in (self.at(-k) for k in range(self.before + 4))


def best_patterns(before: Sequence[Shown], after: Sequence[Shown]) -> list[Pattern]:
    """Both sides are in their written order. The patterns that come out differ in the terms that are left out."""
    found: dict[tuple[Expr | None, ...], Pattern] = {}
    left, right = ([shown.value for shown in side] for side in (before[::-1], after))
    for candidate in _finite(before, after) if after else _endless(before):
        if (pattern := _tried(candidate, left, right)) and _has_evidence(pattern):
            hidden = range(1, min(3, pattern.gap) if pattern.gap is not None and pattern.gap.is_Number else 3)
            found.setdefault((pattern.before, pattern.after, pattern.gap, *map(pattern.at, hidden)), pattern)
    most = max((pattern.count for pattern in found.values()), default=0)
    return [pattern for pattern in found.values() if pattern.count == most]


def are_alike(a: t.Term, b: t.Term) -> bool:
    """Do they differ only in integers?"""
    return all(is_integer(x) and is_integer(y) for x, y in _differences(a, b))


def _differences(a: t.Term, b: t.Term) -> Iterator[tuple[t.Term, t.Term]]:
    """Anti-unification: the outermost pairs of subterms at which they differ."""
    a, b = bare(a), bare(b)
    (form, parts), (other_form, others) = outline(a), outline(b)
    if form == other_form and not (is_affine(a) and is_affine(b)):
        yield from (pair for x, y in zip(parts, others, strict=True) for pair in _differences(x, y))
    elif not (is_integer(a) and algebra(a, {}) == algebra(b, {}) and is_affine(a) and is_affine(b)):
        yield a, b


def _tried(pattern: Pattern, left: Sequence[Expr], right: Sequence[Expr]) -> Pattern | None:
    def matched(values: Sequence[Expr], start: Expr, step: int) -> int:
        return len(list(takewhile(bool, (pattern.at(start + step * k) == x for k, x in enumerate(values)))))

    if not (before := matched(left, sp.S.Zero, -1)):
        return None
    after = 0 if pattern.gap is None else matched(right, pattern.gap, 1)
    return replace(pattern, before=before, after=after) if after or pattern.gap is None else None


def _has_evidence(pattern: Pattern) -> bool:
    """Two terms give a range by ones. In 2 + … + 2n the last term also suggests twos, and that reading competes."""
    if pattern.count >= _FIXES_A_STEP:
        return True
    if pattern.gap is None or pattern.alternates:
        return False
    if pattern.gap.is_Number:
        return pattern.moves_by_one
    return not pattern.gap.could_extract_minus_sign()  # the same pattern is also found with every step reversed


def _finite(before: Sequence[Shown], after: Sequence[Shown]) -> Iterator[Pattern]:
    """From each of the two terms, since either may be too plain to show the form: 1 + x + … + xⁿ, xⁿ + … + x + 1."""
    for own, other, side in ((after[:2], before[::-1], -1), (before[::-1][:2], after, 1)):
        template, far = own[0], other[0]
        for steps in _moves(template.term, far.term, [shown.term for shown in own[1:]]):
            starts = {hole: algebra(hole, {}) for hole in steps}
            lead = min(steps, key=lambda hole: abs(steps[hole]))
            ends = [algebra(x, {}) for x in integers(far.term)]
            ends += map(sp.Integer, range(abs(steps[lead]) * (len(other) + 1) + 1))
            for end in dict.fromkeys(ends):
                gap = sp.expand(side * (end - starts[lead]) / steps[lead])
                if not _is_count(gap):
                    continue
                own_position = gap if side < 0 else sp.S.Zero
                holes = {hole: sp.expand(starts[hole] + steps[hole] * (POSITION - own_position)) for hole in steps}
                yield Pattern(template.term, holes, template.sign, False, gap)
                if len({shown.sign for shown in (*before, *after)}) > 1:
                    yield Pattern(template.term, holes, before[-1].sign, True, gap)


def _is_count(gap: Expr) -> bool:
    """(n − 1)/2 steps would not reach every n."""
    if gap.is_Number:
        return bool(gap.is_Integer and gap > 0)
    return all(number.is_Integer for number in gap.as_coefficients_dict().values())


def _endless(before: Sequence[Shown]) -> Iterator[Pattern]:
    if len(before) < _FIXES_A_STEP:
        return
    last, previous = before[-1], before[-2].term
    moves = [
        {hole: algebra(hole, {}) + step * POSITION for hole, step in steps.items()}
        for steps in _moves(last.term, previous, [previous])
    ]
    pairs = list(_differences(last.term, previous))
    if pairs and all(isinstance(x, t.Number) and isinstance(y, t.Number) for x, y in pairs):
        options = [list(_progressions(algebra(y, {}), algebra(x, {}))) for x, y in pairs]
        moves += [dict(zip((x for x, _ in pairs), values, strict=True)) for values in _combinations(options)]
    for holes in moves:
        yield Pattern(last.term, holes, last.sign, last.sign != before[-2].sign, None)


def _progressions(previous: Expr, last: Expr) -> Iterator[Expr]:
    """Through two numbers: in equal steps, in equal ratios, or by squares."""
    yield last + (last - previous) * POSITION
    if previous > 0 and (last / previous).is_Integer:
        yield last * (last / previous) ** POSITION
    if sp.sqrt(last).is_Integer and sp.sqrt(previous).is_Integer:
        yield (sp.sqrt(last) + (sp.sqrt(last) - sp.sqrt(previous)) * POSITION) ** 2


def _moves(template: t.Term, other: t.Term, neighbours: Iterable[t.Term]) -> Iterator[dict[t.Term, int]]:
    """Each way for the integers in which `template` may differ from `other` to move by equal steps."""
    seen = {x: algebra(x, {}) - algebra(y, {}) for near in neighbours for x, y in _differences(template, near)}
    pairs = list(_differences(template, other))
    certain = {part for part, counterpart in pairs if is_affine(part) and is_integer(counterpart)}
    holes = [hole for part, _ in pairs for hole in integers(part)]
    usual = {1, 2} if len(holes) <= 2 else {1}
    options: dict[t.Term, list[int]] = {}
    for hole in holes:
        multiples = (number for part, number in algebra(hole, {}).as_coefficients_dict().items() if part != 1)
        shown = {abs(int(step)) for step in (seen.get(hole, sp.S.One), *multiples) if step.is_Integer and step != 0}
        steps = [sign * size for size in sorted(usual | shown) for sign in (1, -1)]
        options[hole] = steps if hole in certain else [0, *steps]
    inside = {hole: set(t.walk(hole)) - {hole} for hole in options}
    for chosen in _combinations(list(options.values())):
        moving = {hole: step for hole, step in zip(options, chosen, strict=True) if step}
        if moving and all(inside[hole].isdisjoint(moving) for hole in moving):
            yield moving


def _combinations(options: Sequence[Sequence[Expr]]) -> Iterable[tuple[Expr, ...]]:
    return product(*options) if math.prod(map(len, options)) <= _MOST_TRIALS else ()
