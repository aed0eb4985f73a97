"""The integral of a polynomial in atoms over all its unknowns.

Moments and Gaussian integrals are taken in closed form, and discrete unknowns by enumeration. What remains is
integrated one unknown at a time, piece by piece between its kinks, after normal unknowns have been rotated into as few
directions as matter.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from flint import arb, fmpq

from . import gaussians, quadrature
from .budget import TooCostly, Undecided, Undefined, budget
from .cuts import branches, features, kinks
from .enclosures import Enclosed, checked
from .functions import ERF, EXP, SQRT
from .measures import NORMAL, Measure, MeasureKind
from .numbers import (
    HALF,
    Infinite,
    Number,
    as_float,
    divide,
    is_zero,
    plain,
    power,
)
from .symbolic_numbers import Compound, Monomial, NeedsValue, Polynomial, Space, Unknown

_MOST_DIMENSIONS = 2


def mean(space: Space, x: Number) -> Number:
    if not space.owns(x := space.expanded(x)):
        return x
    total, known, alone = 0, dict[Monomial, Number](), dict[frozenset[int], dict[Monomial, Number]]()
    for monomial, weight in x.terms.items():
        budget.spend(3 + 2 * len(monomial))
        parts = sorted(_independent(space, monomial), key=lambda part: _is_compound(space, part[1]))
        for position, (support, part) in enumerate(parts, 1):
            if position == len(parts) and _is_compound(space, part) and _may_join(space, support, weight):
                terms = alone.setdefault(support, {})  # such terms go together, as they may not converge apart
                terms[part] = terms.get(part, 0) + weight
                break
            if part not in known:
                known[part] = _joint(space, Polynomial(space, {part: 1}))
            if is_zero(weight := weight * known[part]) and not _is_compound(space, monomial):
                break
        else:
            total += weight
    return total + sum(_joint(space, Polynomial(space, terms)) for terms in alone.values())


def _may_join(space: Space, support: frozenset[int], weight: Number) -> bool:
    """Several normal unknowns are rotated for each term. An integrand whose weight may be 0 could not be enclosed."""
    if isinstance(weight, arb) and weight.contains(0):
        return False
    atoms = (space.atoms[number] for number in support)
    return len(support) == 1 or all(isinstance(a, Unknown) and a.measure.kind == MeasureKind.FLAT for a in atoms)


def _is_compound(space: Space, monomial: Monomial) -> bool:
    return any(isinstance(space.atoms[number], Compound) for number in monomial)


def _independent(space: Space, monomial: Monomial) -> list[tuple[frozenset[int], Monomial]]:
    parts: list[tuple[frozenset[int], Monomial]] = []
    for number in monomial:
        support, atoms = space.atoms[number].support, [number]
        for part in [part for part in parts if part[0] & support]:
            parts.remove(part)
            support, atoms = support | part[0], [*atoms, *part[1]]
        parts.append((support, tuple(sorted(atoms))))
    return parts


def _joint(space: Space, x: Polynomial) -> Number:
    measures = {n: atom.measure for n in sorted(x.support) if isinstance(atom := space.atoms[n], Unknown)}
    number = min(measures, key=lambda n: measures[n].kind != MeasureKind.DISCRETE)
    measure = measures[number]
    if measure.kind == MeasureKind.DISCRETE:
        return over_outcomes(measure, lambda outcome: mean(space, space.given(x, {number: outcome})))
    is_normal = all(m.kind == MeasureKind.NORMAL for m in measures.values())
    if is_normal and any(_is_compound(space, monomial) for monomial in x.terms):
        closed, left = gaussians.closed_part(space, x, tuple(measures), is_flat=False)
        if sum(map(len, left.values())) < len(x.terms):
            return closed + mean(space, space.joined(left))
    if len(measures) == 1:
        return integrate(space, x, number, measure)
    if is_normal and (turned := _rotated(space, x)) is not None:
        return mean(space, turned)

    def inner(value: Number) -> Number:
        return mean(space, space.given(x, {number: value}))

    return over_range(measure, inner, kinks(space, x, number, measure), len(measures))


def over_outcomes(measure: Measure, value: Callable[[int], Number]) -> Number:
    def term(outcome: int) -> Number:
        weight = measure.mass(outcome) if measure.mass else 1
        return 0 if is_zero(weight) else weight * value(outcome)

    if isinstance(measure.hi, Infinite):
        least = measure.least_terms
        while measure.mass and sum(as_float(measure.mass(measure.lo + k)) for k in range(least)) < 0.999:
            least *= 2  # terms that are 0 so far say nothing while most of the mass is yet to come
        total = quadrature.series(term, measure.lo, least)
        return total + arb(0, 2.0 ** -quadrature.attainable_bits(1)) if is_zero(total) else total
    budget.spend(measure.hi - measure.lo)
    return sum(term(outcome) for outcome in range(measure.lo, measure.hi + 1))


def over_range(measure: Measure, value: quadrature.Function, cuts: list[Number], dimensions: int) -> Number:
    """For a function that can only be sampled. `dimensions` counts this integral and those that it may take in turn."""
    budget.trust_up_to(quadrature.WIDEST_UNCHECKED)
    return _estimated(measure, value, cuts, dimensions)


def _checked(space: Space, x: Polynomial, number: int, measure: Measure, cuts: list[Number]) -> Number:
    value = space.function(x, number)
    if budget.nested:
        return over_range(measure, value, cuts, 1)
    try:
        bounds = Enclosed(
            x * _density(Polynomial(space, {(number,): 1})) if measure.kind == MeasureKind.NORMAL else x, number
        )
    except NeedsValue:  # it varies with the unknown of an outer integral, which will be tried point by point
        return over_range(measure, value, cuts, 1)
    centres = [cut.mid() if isinstance(cut, arb) else cut for cut in map(plain, cuts)]
    pieces = list(pairwise([measure.lo, *centres, measure.hi]))
    return checked(bounds, pieces, lambda: _estimated(measure, value, cuts, 1))


def _estimated(measure: Measure, value: quadrature.Function, cuts: list[Number], dimensions: int) -> Number:
    if (dimensions := dimensions + budget.nested) > _MOST_DIMENSIONS:
        raise TooCostly(f"an expectation or an integral has more than {_MOST_DIMENSIONS} dimensions that interact")
    normal, bits = measure.kind == MeasureKind.NORMAL, quadrature.attainable_bits(dimensions)
    function = (lambda x: value(x) * _density(x)) if normal else value
    budget.nested += 1
    try:
        pieces = pairwise([measure.lo, *cuts, measure.hi])
        return sum(quadrature.integral(function, lo, hi, bits, normal) for lo, hi in pieces)
    finally:
        budget.nested -= 1


def _density(x: Number) -> Number:
    return 0 if isinstance(x, Infinite) else EXP(x * x * -HALF) * (2 * arb.pi()).rsqrt()


def integrate(space: Space, x: Number, number: int, measure: Measure) -> Number:
    """Over the one unknown that `x` may have."""
    terms = space.terms(x)
    compounds = space.beneath(terms)
    budget.spend(40 + 4 * len(compounds))
    if not compounds:
        return sum(weight * _moment(measure, len(monomial)) for monomial, weight in terms.items())
    switch = next((n for n in compounds if space.is_switch(n)), None)
    if switch is None:
        return _checked(space, x, number, measure, features(space, compounds.values(), number, measure))
    return sum(integrate(space, taken, number, part) for taken, part in branches(space, x, switch, measure))


def _moment(measure: Measure, order: int) -> Number:
    budget.spend(15)
    ends = (measure.lo, measure.hi)
    if measure.kind == MeasureKind.FLAT:
        if any(isinstance(end, Infinite) for end in ends):
            raise Undefined
        return (power(measure.hi, order + 1) - power(measure.lo, order + 1)) * fmpq(1, order + 1)
    if order == 0:
        lo, hi = (ERF(end * arb(HALF).sqrt() if not is_zero(end) else 0) for end in ends)
        return (hi - lo) * HALF
    lo, hi = (0 if isinstance(end, Infinite) else power(end, order - 1) * _density(end) for end in ends)
    return lo - hi + ((order - 1) * _moment(measure, order - 2) if order > 1 else 0)  # by parts


def _rotated(space: Space, x: Polynomial) -> Number | None:
    """`x` in new normal unknowns, if its compound atoms see only a few linear forms of the old ones."""
    old, forms = sorted(x.support), []
    budget.spend(100)
    for atom in space.beneath(x.terms).values():
        for operand in filter(space.owns, atom.operands):
            if any(len(monomial) > 1 and not set(old).isdisjoint(monomial) for monomial in operand.terms):
                return None
            forms.append([operand.terms.get((number,), 0) for number in old])
    basis: list[list[Number]] = []
    for form in forms:  # Gram and Schmidt
        size = _inner(form, form)
        for earlier in basis:
            share = _inner(form, earlier)
            form = [a - share * b for a, b in zip(form, earlier, strict=True)]
        if not arb(plain(rest := _inner(form, form))).contains(0):
            basis.append([divide(a, SQRT(rest)) for a in form])
        elif not arb(plain(rest)).rad() <= arb(plain(size)) * 2.0**-200:
            raise Undecided
    if len(basis) == len(old):
        return None
    seen, unseen = ([space.unknown(None, NORMAL) for _ in group] for group in (basis, old))
    along = {n: _inner([row[j] for row in basis], seen) for j, n in enumerate(old)}
    shares = [_inner(row, unseen) for row in basis]
    values = {n: along[n] + unseen[j] - _inner([row[j] for row in basis], shares) for j, n in enumerate(old)}
    outer = {n for monomial in x.terms for n in monomial if n not in values}
    return space.given(x, values | {n: space.given(Polynomial(space, {(n,): 1}), along) for n in outer})


def _inner(a: list[Number], b: list[Number]) -> Number:
    return sum(x * y for x, y in zip(a, b, strict=True))
