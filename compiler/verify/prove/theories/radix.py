"""An index that runs over q·d values, taken as two digits: k = (a − 1) d + b, with b from 1 to d.

That is how ⊗, vec and flatten lay out their axes. Once an index is split, the quotients and remainders in it are plain.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Monomial, Poly, add, atom, term

from .context import Context
from .intervals import NONNEGATIVE, POSITIVE


@dataclass(frozen=True)
class Digits:
    """`value` runs once over a range as `high` does from 1 to `count` and `low` from 1 to `radix`."""

    high: Atom
    low: Atom
    count: Poly
    radix: Poly
    value: Poly

    @property
    def ranges(self) -> Poly:
        return f.within(ONE, self.high.poly, self.count) * f.within(ONE, self.low.poly, self.radix)


def digits(index: Atom, lo: Poly, hi: Poly, p: Poly, context: Context) -> Digits | None:
    """By the largest divisor of the range's length that `p` takes the index apart by."""
    for radix in sorted(set(_radices(index, p)), key=_magnitude, reverse=True):
        count, rest = _divided(hi - lo + 1, radix)
        if not rest and ONE not in (count, radix) and context.signs(radix) == POSITIVE:
            high, low = (_like(index, mark) for mark in "₁₂")
            return Digits(high, low, count, radix, lo + (high.poly - 1) * radix + low.poly - 1)
    return None


def _like(index: Atom, mark: str) -> Atom:
    if index.kind != kinds.SYMBOL or not isinstance(index.name, tuple):
        return b.fresh()
    return atom(kinds.SYMBOL, name=(f"{index.name[0]}{mark}", b.fresh().name))


def _radices(index: Atom, p: Poly) -> Iterator[Poly]:
    for a in p.inner(kinds.FLOOR, kinds.EQ, kinds.GE):
        if a.kind == kinds.FLOOR:
            numerator, divisor = _fraction(a.args[0])
            if numerator.terms.get(((index, 1),)) == 1 and _is_of_sizes(divisor):
                yield divisor
        elif a.args[0].terms.get(((index, 1),)) in (1, -1):
            yield from (stride for stride in _strides(a.args[0]) if stride.number is None)


def _is_of_sizes(p: Poly) -> bool:
    return p.is_integer and all(a.kind == kinds.SIZE for a, _ in p.factors)


def _strides(gap: Poly) -> list[Poly]:
    """What its indices are multiplied by, other than ±1."""
    slopes = ((gap.by_powers(a) or {}).get(1) for a, _ in gap.factors if a.kind in (kinds.INDEX, kinds.SYMBOL))
    strides = {f.oriented(slope)[1] for slope in slopes if slope and _is_of_sizes(slope)} - {ONE}
    return sorted(strides, key=_magnitude, reverse=True)


def _degree(monomial: Monomial) -> tuple[int, list[int]]:
    return int(sum(e for _, e in monomial)), [a.key for a, _ in monomial]


def _magnitude(p: Poly) -> tuple[int, float, int]:
    return max(_degree(monomial)[0] for monomial in p.terms), float(sum(p.terms.values())), p.key


def _fraction(p: Poly) -> tuple[Poly, Poly]:
    """A numerator and a denominator."""
    powers: dict[Atom, int] = {}
    for a, e in p.factors:
        powers[a] = max(powers.get(a, 0), math.ceil(-e))
    below, scale = [x for x in powers.items() if x[1]], math.lcm(*(c.denominator for c in p.terms.values()))
    return add(term((*m, *below), c * scale) for m, c in p.terms.items()), term(below, scale)


def _divided(p: Poly, divisor: Poly) -> tuple[Poly, Poly]:
    """An integer quotient, and what that leaves."""
    lead = max(divisor.terms, key=_degree)
    inverse = term(((a, -e) for a, e in lead), 1 / Fraction(divisor.terms[lead]))
    parts = (term(m, c) * inverse for m, c in p.terms.items())
    quotient = add(part if part.is_integer else f.floor(part) if part.number else ZERO for part in parts)
    return quotient, p - quotient * divisor


def _quotient(p: Poly, divisor: Poly, context: Context) -> Poly | None:
    """The floor of their ratio, if the remainder is known to be small enough."""
    if p.is_integer and _is_of_sizes(divisor):
        quotient, rest = _divided(p, divisor)
        for shift in (0, 1, -1):
            left = rest + divisor * shift
            if context.signs(left) <= NONNEGATIVE and context.signs(divisor - left) == POSITIVE:
                return quotient - shift
    return None


def settled_floor(a: Atom, context: Context) -> Poly | None:
    return _quotient(*_fraction(a.args[0]), context)


def by_digits(test: Atom, context: Context) -> Poly | None:
    """Where r is less than d in size, q d + r is 0 if q and r are; and if r is not negative, it has the sign of q."""
    (gap,) = test.args
    for stride in _strides(gap) if gap.is_integer else ():
        if test.kind == kinds.GE and (quotient := _quotient(gap, stride, context)) is not None:
            return f.at_least(quotient)
        quotient, rest = _divided(gap, stride)
        if test.kind == kinds.EQ and all(context.signs(stride + side) == POSITIVE for side in (rest, -rest)):
            return f.zero(quotient) * f.zero(rest)
    return None


def split_sum(a: Atom, context: Context) -> Poly | None:
    if not any(x.kind == kinds.FLOOR or (x.kind in (kinds.GE, kinds.EQ) and len(x.free) > 1) for x in a.atoms):
        return None
    variables, (body,) = b.opened(a)
    for k in variables:
        found = b.limits(k, next(iter(body.terms)))
        if found and (split := digits(k, found[0], found[1], term(found[2]), context)):
            others = [v for v in variables if v is not k]
            if split.count.free.isdisjoint(others):
                inner = settled(b.substitute(term(found[2]), {k: split.value}), context.given(split.ranges))
                return b.total([*others, split.high, split.low], split.ranges * inner)
    return None


def settled(p: Poly, context: Context) -> Poly:
    """Without the floors whose values are plain."""

    def value(a: Atom) -> Poly:
        floor = f.floor(a.args[0])
        found = settled_floor(a, context) if floor.inner(kinds.FLOOR) else None
        return floor if found is None else found

    return b.rewrite(p, lambda a: a.kind == kinds.FLOOR, value)


def split_indices(p: Poly, context: Context) -> tuple[Poly, Context]:
    """The same for the indices that no sum binds."""
    while p.inner(kinds.FLOOR, kinds.EQ, kinds.GE):
        ranges = {x: context.range_of(x) for x in p.inner(kinds.SYMBOL, kinds.INDEX) if x.free <= p.free}
        splits = {x: split for x, ends in ranges.items() if ends and (split := digits(x, *ends, p, context))}
        if not splits:
            break
        for x, split in splits.items():
            context = context.substituting(x, split.value).given(split.ranges)
        p = settled(b.substitute(p, {x: split.value for x, split in splits.items()}), context)
    return p, context
