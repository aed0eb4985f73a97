"""The integral of a polynomial in atoms over all real values of its unknowns.

A term with a Gaussian factor is a mean under a normal law, whether or not it has a closed form. The rest is cut into
boxes along its conditions, and is left to quadrature only where it is no product of functions of one unknown.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress

from . import gaussians
from .budget import Diverges, Undefined, budget
from .cuts import branches, kinks
from .expectations import integrate, mean, over_range
from .functions import EXP
from .measures import LINE, NORMAL, Measure
from .numbers import Number, is_zero
from .symbolic_numbers import Groups, Monomial, Polynomial, Space

Box = Mapping[int, Measure]
"""The range of each unknown."""


def over_reals(space: Space, x: Number, unknowns: Monomial) -> Number:
    """`x` has no other unknowns of this space."""
    if not unknowns:
        return x
    total, left = gaussians.closed_part(space, space.expanded(x), unknowns, is_flat=True)
    beside, rest = dict[Monomial, Groups](), Groups()
    for compounds, polynomial in left.items():
        exponentials, others = gaussians.split(space, compounds)
        try:
            gaussians.bell(space, exponentials, unknowns, is_flat=True)
        except Diverges:
            rest[compounds] = polynomial
        else:
            beside.setdefault(exponentials, {})[others] = polynomial
    for exponentials, groups in beside.items():
        bell = gaussians.bell(space, exponentials, unknowns, is_flat=True)
        draws = bell.drawn({number: space.unknown(None, NORMAL) for number in unknowns})
        total += bell.mass(is_flat=True) * mean(space, space.given(space.joined(groups), draws))
    return total + _over_box(space, space.joined(rest), dict.fromkeys(unknowns, LINE))


def _over_box(space: Space, x: Number, box: Box) -> Number:
    if is_zero(x):
        return 0
    (first, measure), *others = box.items()
    if not others:
        return integrate(space, x, first, measure)
    with suppress(Undefined, Diverges):  # terms that diverge apart may converge together
        if (total := _by_factors(space, x, box)) is not None:
            return total
    for number, atom in space.beneath(x.terms).items():
        if space.is_switch(number) and len(atom.support) == 1:
            (n,) = atom.support
            return sum(_over_box(space, taken, {**box, n: part}) for taken, part in branches(space, x, number, box[n]))

    def inner(value: Number) -> Number:
        given, rest = space.given(x, {first: value}), dict(others)
        is_whole = all(part is LINE for part in rest.values())
        return over_reals(space, given, tuple(rest)) if is_whole else _over_box(space, given, rest)

    return over_range(measure, inner, kinks(space, x, first, measure), len(box))


def _by_factors(space: Space, x: Number, box: Box) -> Number | None:
    products = []
    for monomial, weight in space.terms(x).items():
        if (factors := _separated(space, monomial)) is None:
            return None
        products.append((weight, factors))
    return sum(
        weight * math.prod(integrate(space, factors.get(n, 1), n, box[n]) for n in box) for weight, factors in products
    )


def _separated(space: Space, monomial: Monomial) -> dict[int, Number] | None:
    """Its factors that each have one unknown, if it has no others. The exponential of a sum is a product."""
    budget.spend(5 * len(monomial))
    factors = dict[int, Number]()
    for number in monomial:
        parts = [Polynomial(space, {(number,): 1})]
        if space.is_exponential(number):
            exponents, support = dict[frozenset[int], Number](), space.atoms[number].support
            for atoms, weight in space.operand(number).terms.items():
                term = space.number({atoms: weight})
                own = term.support if atoms else frozenset([min(support)])
                exponents[own] = exponents.get(own, 0) + term
            parts = list(map(EXP, exponents.values()))
        for part in parts:
            if len(part.support) > 1:
                return None
            factors[min(part.support)] = factors.get(min(part.support), 1) * part
    return factors
