"""The integral of a polynomial in atoms over all real values of its unknowns.

A term with a Gaussian factor is a mean under a normal law, whether or not it has a closed form. Only the rest is
left to quadrature over the whole line.
"""

from __future__ import annotations

from . import gaussians
from .budget import Diverges
from .expectations import LINE, NORMAL, integrate, kinks, mean, over_range
from .numbers import Number, is_zero
from .symbolic_numbers import Groups, Monomial, Space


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
    return total + _by_quadrature(space, space.joined(rest), unknowns)


def _by_quadrature(space: Space, x: Number, unknowns: Monomial) -> Number:
    if is_zero(x):
        return 0
    first, others = unknowns[0], unknowns[1:]
    if not others:
        return integrate(space, x, first, LINE)

    def inner(value: Number) -> Number:
        return over_reals(space, space.given(x, {first: value}), others)

    return over_range(LINE, inner, kinks(space, x, first, LINE), len(unknowns))
