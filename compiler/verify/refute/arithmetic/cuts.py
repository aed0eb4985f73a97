"""A polynomial in atoms in; the points at which to cut the range of an unknown out, so that each piece is smooth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

from flint import arb, fmpq, fmpq_poly

from . import quadrature
from .budget import OutOfBudget, budget
from .enclosures import Enclosed, Stretch
from .functions import EXP
from .measures import LINE, Measure, MeasureKind
from .numbers import (
    RECIPROCAL,
    Comparator,
    Function,
    Infinite,
    Number,
    as_float,
    divide,
    maximum,
    minimum,
    plain,
    power,
    rational,
    sign,
)
from .symbolic_numbers import Compound, Polynomial, Space, Unknown

_FARTHEST_DRAW = 16


def _inside(lo: Number, hi: Number) -> Number:
    """A point of the range, away from its middle, where a function such as x² may touch 0."""
    lo, hi, odd = plain(lo), plain(hi), fmpq(1009, 2357)
    if isinstance(lo, Infinite):
        return odd if isinstance(hi, Infinite) else hi - odd
    return lo + odd if isinstance(hi, Infinite) else lo + (hi - lo) * odd


def branches(space: Space, x: Number, switch: int, measure: Measure) -> Iterator[tuple[Number, Measure]]:
    """`x` on each part of the range where this condition, which has one unknown, does not change."""
    gap, (number,), comparator = space.operand(switch), space.atoms[switch].support, space.function_of(switch)
    assert comparator is not None
    for lo, hi in pairwise([measure.lo, *_crossings(space, gap, number, measure), measure.hi]):
        taken = comparator(space.given(gap, {number: _inside(lo, hi)}), 0)
        yield space.given(x, {switch: taken}), Measure(measure.kind, lo, hi)


def kinks(space: Space, x: Number, number: int, measure: Measure) -> list[Number]:
    """Where a condition changes that depends on this unknown alone, or does once the others are at their ends."""
    found: list[Number] = []
    compounds = space.beneath(space.terms(x))
    for switch, atom in compounds.items():
        if space.is_switch(switch) and number in atom.support:
            for gap in _corners(space, atom.operands[0], sorted(atom.support - {number})):
                found += _crossings(space, gap, number, measure) if space.owns(gap) else []
    if measure.kind == MeasureKind.NORMAL and any(map(_is_singular, compounds.values())):
        found.append(0)  # the tip of a norm
    return _in_order(found)


def _is_singular(atom: Compound) -> bool:
    return atom.function is power or (isinstance(atom.function, Function) and atom.function.is_singular)


def features(space: Space, compounds: Iterable[Compound], number: int, measure: Measure) -> list[Number]:
    return _in_order(cut for atom in compounds for cut in _features(space, atom, number, measure))


def _features(space: Space, atom: Compound, number: int, measure: Measure) -> list[Number]:
    """Where a function of a polynomial may have a cusp, or a peak so narrow that quadrature would step over it."""
    inside = atom.operands[0]
    if not (atom.function is EXP or _is_singular(atom)) or not space.owns(inside) or space.beneath(inside.terms):
        return []
    slope = _slope(space, inside)
    steepness = max(abs(as_float(weight)) for monomial, weight in inside.terms.items() if monomial)
    if atom.function in (EXP, RECIPROCAL) and measure.kind == MeasureKind.NORMAL and steepness < 16:
        return []
    if atom.function is EXP:
        return _near_roots(slope, measure)
    zeros = _near_roots(inside, measure) if atom.function is RECIPROCAL else []
    return [*zeros, *(_crossings(space, slope, number, measure) if space.owns(slope) else ())]


def _slope(space: Space, x: Polynomial) -> Number:
    """Of a polynomial in one unknown."""
    return space.number({m[1:]: len(m) * plain(weight) for m, weight in x.terms.items() if m})


def _near_roots(x: Number, measure: Measure) -> list[fmpq]:
    """Of a polynomial in one unknown. They need not be simple."""
    if not isinstance(x, Polynomial):
        return []
    weights = {len(monomial): rational(plain(weight)) for monomial, weight in x.terms.items()}
    budget.spend(40 * max(weights))
    roots = (root for root, _ in fmpq_poly([weights.get(k, 0) for k in range(max(weights) + 1)]).complex_roots())
    found = (rational(root.real) for root in roots if not abs(root.imag) > abs(root.real) * 2.0**-20)
    return [root for root in found if _lies_in(root, measure)]


def _lies_in(x: fmpq, measure: Measure) -> bool:
    return as_float(measure.lo) < as_float(x) < as_float(measure.hi)


def _in_order(cuts: Iterable[Number]) -> list[Number]:
    found = sorted(cuts, key=as_float)
    return [cut for k, cut in enumerate(found) if k == 0 or not arb(plain(cut - found[k - 1])).contains(0)]


def _corners(space: Space, gap: Number, others: list[int]) -> Iterator[Number]:
    if not others:
        yield gap
    elif isinstance(atom := space.atoms[others[0]], Unknown) and not space.beneath(gap.terms):
        for end in (atom.measure.lo, atom.measure.hi):
            if not isinstance(end, Infinite) and space.owns(rest := space.given(gap, {others[0]: end})):
                yield from _corners(space, rest, others[1:])


def _crossings(space: Space, gap: Polynomial, number: int, measure: Measure) -> list[Number]:
    weights = {len(monomial): weight for monomial, weight in gap.terms.items()}
    smooth = not space.beneath(gap.terms)
    if smooth and max(weights) == 1:
        root = -divide(weights.get(0, 0), weights[1]) if sign(weights[1]) else None
        inside = root is not None and _is_below(measure.lo, root) and _is_below(root, measure.hi)
        return [root] if inside else []
    points = quadrature.scan(measure.lo, measure.hi)
    if smooth:  # a polynomial has a turning point between any two roots
        beside = (root + way * (1 + abs(root)) / 2**20 for root in _near_roots(gap, LINE) for way in (-1, 1))
        extra = [*beside, *_near_roots(_slope(space, gap), LINE)]
    else:
        extra = _separating(Enclosed(gap, number), measure)
    points = sorted({*points, *(x for x in extra if _lies_in(x, measure))})
    return quadrature.roots(lambda value: space.given(gap, {number: value}), points)


def _is_below(a: Number, b: Number) -> bool:
    """Within a quadrature, a piece that is narrower than the rounding of its ends is far below the error."""
    if budget.nested and isinstance(gap := plain(b - a), arb) and gap.contains(0):
        return False
    return bool(Comparator.LT(a, b))


def _separating(gap: Enclosed, measure: Measure) -> list[fmpq]:
    """If a condition changes without end, that counts only where a normal draw may well lie."""
    points = Stretch(gap, measure.lo, measure.hi).separating()
    if points is None and measure.kind == MeasureKind.NORMAL:
        lo, hi = maximum(plain(measure.lo), -_FARTHEST_DRAW), minimum(plain(measure.hi), _FARTHEST_DRAW)
        points = Stretch(gap, lo, hi).separating()
        budget.trust_up_to(_FARTHEST_DRAW)
    if points is None:
        raise OutOfBudget("the points where a condition changes cannot all be found")
    return points
