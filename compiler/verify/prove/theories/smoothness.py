"""Whether a polynomial has every derivative in some of its atoms, at every point that a Context allows."""

from __future__ import annotations

from collections.abc import Callable

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import derivative
from eqc.compiler.verify.prove.terms.functions import LGAMMA
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, Number, Poly, conditions, is_natural

from .context import Context, Fact
from .intervals import NONNEGATIVE, NONZERO, POSITIVE, Signs

Evaluate = Callable[[Poly], Poly]
_WHEREVER_REGULAR = (kinds.BASE, kinds.LOG, kinds.POW, kinds.DET, kinds.INVERSE, kinds.DENSITY, LGAMMA)


def is_smooth(p: Poly, varies: Callable[[Atom], bool], context: Context, at: Evaluate = lambda p: p) -> bool:
    """If only one point is in question, `at` gives the value of a polynomial there."""

    def moves(q: Poly) -> bool:
        return any(map(varies, q.atoms))

    def is_smooth_between(x: Atom, body: Poly, lo: Poly, hi: Poly, here: Context) -> bool:
        """An integrand must be so in its variable too, up to the ends. tanh(h / x) is not."""
        is_fixed = not (moves(lo) or moves(hi)) and here.signs(hi - lo) <= NONNEGATIVE
        closure = here.knowing(Fact(gap, NONNEGATIVE) for gap in (x.poly - lo, hi - x.poly)) if is_fixed else here
        has_smooth_ends = all(is_smooth(end, varies, here, at) for end in (lo, hi))
        return has_smooth_ends and is_smooth(body, lambda a: a is x or varies(a), closure, at)

    def smooth(a: Atom, power: Number, here: Context) -> bool:
        if not _is_regular(a, power, lambda q: here.signs(at(q))):
            return False
        if varies(a):
            return not any(map(moves, a.args))
        if a.bound:
            inner, variables, (body, *ends) = here.inside(a)
            if a.kind == kinds.INTEGRAL:
                return a.name == (False, False) and is_smooth_between(variables[0], body, ends[0], ends[1], here)
            is_finite = a.kind in (kinds.SUM, kinds.PROD, kinds.ARRAY) and not any(map(moves, ends))
            return is_finite and is_smooth(body, varies, inner, at)
        return (a.kind.is_smooth or a.kind in _WHEREVER_REGULAR) and all(is_smooth(x, varies, here, at) for x in a.args)

    return all(smooth(a, e, context.assuming(conditions(m))) for m in p.terms for a, e in m if moves(a.poly))


def _is_regular(a: Atom, power: Number, signs: Callable[[Poly], Signs]) -> bool:
    """Does it keep away from poles and from the ends of its domain?"""
    if not (a.positive or is_natural(power)):
        allowed = NONZERO if power.denominator % 2 else POSITIVE
        if not signs(a.args[0] if a.kind == kinds.BASE else a.poly) <= allowed:
            return False
    if a.kind == kinds.INVERSE:
        return signs(b.of_matrix(kinds.DET, a.args[0])) <= NONZERO
    if a.kind in (kinds.LOG, kinds.POW, LGAMMA):
        return signs(a.args[0]) <= (NONZERO if a.kind == kinds.LOG and a.name else POSITIVE)
    return True


def slope(p: Poly, x: Atom) -> Poly:
    """The derivative by a real variable."""
    return derivative(p, lambda a: ONE if a is x else ZERO)
