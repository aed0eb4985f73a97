"""Bounds on a polynomial: those that a rule gives for all of it, and those from a part in which it is monotone."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from eqc.compiler.verify.prove.tactics import needed
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import Function
from eqc.compiler.verify.prove.terms.polynomial import Atom, Number, Poly, add, is_natural, term, without
from eqc.compiler.verify.prove.theories.extremes import with_one_term
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, times

from . import comparisons, convexity, inner_products, spectra
from .setting import Bound, LowerBounds, Setting

_ASSUMED = "use a bound that is known"


def _by_one_term(p: Poly, setting: Setting) -> Iterator[Bound]:
    for lower in with_one_term(p, {a for a, _ in needed(setting.goal)}, setting.context):
        yield "a sum of terms that are not negative is at least each of them", lower


def _by_multiples_of_facts(p: Poly, setting: Setting) -> Iterator[Bound]:
    """For a fact that bounds a product."""
    for fact in dict.fromkeys(x for x in setting.context.relevant(p) if len(x.of.terms) > 1 and x.signs <= NONNEGATIVE):
        for own, d in (part for part in fact.of.terms.items() if len(part[0]) > 1):
            for monomial, c in p.terms.items():
                ratio = term((*monomial, *((a, -e) for a, e in own)), Fraction(c) / d)
                divides = all(dict(monomial).get(a, 0) / Fraction(e) >= 1 for a, e in own)
                if divides and setting.is_nonnegative(ratio) and setting.has_value(ratio):
                    yield _ASSUMED, p - ratio * fact.of


RULES: tuple[LowerBounds, ...] = (
    spectra.by_semidefinite_matrices,
    inner_products.by_covariances,
    inner_products.by_diagonal,
    comparisons.by_log_ratios,
    convexity.by_gibbs,
    convexity.by_jensen,
    convexity.by_log_det,
    _by_one_term,
    _by_multiples_of_facts,
    comparisons.by_squared_facts,
)


def bounds(p: Poly, side: int, setting: Setting) -> Iterator[Bound]:
    """Upper ones if `side` is 1, and lower ones if it is −1."""
    setting.context.check_time()
    for rule in RULES:
        yield from ((reason, lower * -side) for reason, lower in rule(p * -side, setting))
    for a, e in (factor for factor in p.factors if factor[0].kind not in kinds.INDICATORS):
        weight = add(term(without(m, a), c) for m, c in p.terms.items() if (a, e) in m)
        for sign, part in _signed_parts(weight, setting):
            for reason, bound in _of_power(a, e, side * sign, setting):
                yield reason, p + part * (bound - term([(a, e)]))


def _signed_parts(weight: Poly, setting: Setting) -> Iterator[tuple[int, Poly]]:
    """All of it, if its sign is known; and else its terms of each sign."""
    if not all(setting.has_value(a.poly) for a, _ in weight.factors if a.kind == kinds.LOG):
        return  # log 0 has a value only beside the very factor that is to be replaced
    for sign in (1, -1):
        if setting.is_nonnegative(weight * sign):
            yield sign, weight
            return
    for sign in (1, -1) if len(weight.terms) > 1 else ():
        if part := Poly({m: c for m, c in weight.terms.items() if setting.is_nonnegative(term(m, c * sign))}):
            yield sign, part


def _of_power(a: Atom, e: Number, side: int, setting: Setting) -> Iterator[Bound]:
    x = a.args[0] if a.kind == kinds.BASE else a.poly

    def of_base(way: int) -> Iterator[Bound]:
        return bounds(x, way, setting) if a.kind == kinds.BASE else _of_atom(a, way, setting)

    if a.kind == kinds.EXP:
        yield from ((reason, f.exp(q)) for reason, q in bounds(a.args[0] * e, side, setting))
    elif is_natural(e) and e % 2:
        yield from ((reason, f.power(q, e)) for reason, q in of_base(side))
    elif e.denominator % 2 == 0 or setting.is_nonnegative(x):
        way, is_allowed = (side, setting.is_nonnegative) if e > 0 else (-side, setting.is_positive)
        yield from ((reason, f.power(q, e)) for reason, q in of_base(way) if way > 0 or is_allowed(q))
    elif is_natural(e) and side > 0:
        yield from ((reason, f.power(q, e)) for reason, q in _of_size(x, setting))


def _of_atom(a: Atom, side: int, setting: Setting) -> Iterator[Bound]:
    yield from _by_facts(a, side, setting)
    if a.kind == kinds.SUM and side > 0:
        yield from comparisons.by_whole(a, setting)
    if a.kind in (kinds.SUM, kinds.INTEGRAL_OVER) and ((a, 1),) not in setting.goal.terms:
        for rule in (convexity.by_gibbs, convexity.by_jensen) if a.poly.inner(kinds.LOG) else (convexity.by_jensen,):
            yield from ((reason, lower * -side) for reason, lower in rule(a.poly * -side, setting))
    match a.kind, a.args:
        case kinds.SUM, _:
            here, variables, (body,) = setting.context.inside(a)
            yield from ((reason, b.total(variables, q)) for reason, q in _of_summand(body, side, setting.under(here)))
            if side > 0 or not setting.is_nonnegative(a.poly):
                yield from ((reason, q * side) for reason, q in _of_size(a.poly, setting))
        case kinds.ABS, (x,) if side > 0:
            yield from _of_size(x, setting)
        case kinds.LOG, (x,) if not a.name or setting.is_nonnegative(x):
            yield from ((why, f.log(q)) for why, q in bounds(x, side, setting) if side > 0 or setting.is_positive(q))
        case Function(is_increasing=True) as function, (x,):
            yield from ((reason, function(q)) for reason, q in bounds(x, side, setting))
        case kinds.PROD | kinds.POW, _ if side > 0:
            yield from convexity.by_arithmetic_mean(a, setting)
        case kinds.MAX, _ if side < 0:
            yield from comparisons.by_positions(a, setting)
        case kinds.OPAQUE, _:
            yield from spectra.by_order(a, side, setting)
        case kinds.ELEMENT, _ if side > 0 or not setting.is_nonnegative(a.poly):
            yield from ((reason, q * side) for reason, q in inner_products.by_diagonal_entries(a, setting))


def _of_summand(body: Poly, side: int, setting: Setting) -> Iterator[Bound]:
    """A bound keeps the indicators that confine the sum."""
    guard = term(factor for factor in body.factors if factor[0].kind in kinds.INDICATORS)
    each = term(factor for factor in body.factors if factor not in guard.factors)
    return ((reason, guard * q) for reason, q in bounds(each, side, setting))


def _of_size(x: Poly, setting: Setting) -> Iterator[Bound]:
    if size := f.absolute(x).single:
        yield from _by_facts(size, 1, setting)
    yield from spectra.by_operator_norm(x, setting)
    yield from inner_products.sizes(x, setting)


def _by_facts(a: Atom, side: int, setting: Setting) -> Iterator[Bound]:
    """A bound of 0 is only a sign, and those of integers are for linear arithmetic."""
    for fact in setting.context.relevant(a.poly) if not (a.is_integer and not a.args) else ():
        if (c := fact.of.terms.get(((a, 1),))) and not fact.signs >= NONZERO:
            value = a.poly - fact.of * (1 / Fraction(c))
            if value and a not in value.atoms and times(fact.signs, -c * side) <= NONNEGATIVE:
                yield _ASSUMED, value
