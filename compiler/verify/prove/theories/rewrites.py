"""Rewrites of single functions, which hold under what is known. Each gives another form of a power of an atom.

They hold at a point and not near it, so they apply only once every derivative has been taken.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import by_inverse
from eqc.compiler.verify.prove.terms.functions import COS, LGAMMA, SIN, Function
from eqc.compiler.verify.prove.terms.kinds import INDICATORS
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Number,
    Poly,
    add,
    atom,
    is_natural,
    multiply,
    number,
    size_of,
    term,
)

from . import integrals
from .context import Context
from .factoring import factorised
from .intervals import NONNEGATIVE, NONZERO, POSITIVE
from .matrices.factors import by_structure
from .matrices.properties import Known, Simplify, is_orthogonal

_MOST_SHIFTS = 8
INVERTING = (kinds.DET, kinds.INVERSE)


@dataclass(frozen=True)
class Site:
    a: Atom
    power: Number
    context: Context
    simplify: Simplify

    def to_power(self, value: Poly | None) -> Poly | None:
        return None if value is None else f.power(value, self.power)


def of_matrix(rule: Callable[[Atom, Known], Poly | None]) -> Callable[[Site], Poly | None]:
    def apply(site: Site) -> Poly | None:
        a, array = site.a, site.a.args[0]
        if a.kind not in INVERTING or array.free:
            return site.to_power(rule(a, Known(site.context, site.simplify)))
        ground, key = site.context.ground, (rule, a.kind, array, site.simplify)
        if key not in ground.memo:  # once for all entries
            at = [b.fresh() for _ in a.args[1:]]
            general = atom(a.kind, array, *(k.poly for k in at), name=a.name)
            ground.memo[key] = at, rule(general, Known(ground, site.simplify))
        at, value = ground.memo[key]
        return None if value is None else site.to_power(b.substitute(value, dict(zip(at, a.args[1:], strict=True))))

    return apply


def of_atom(rule: Callable[[Atom, Context], Poly | None]) -> Callable[[Site], Poly | None]:
    return lambda site: site.to_power(rule(site.a, site.context))


def structured_element(site: Site) -> Poly | None:
    a, knowledge = site.a, site.context.knowledge
    assert isinstance(a.name, f.Label)
    kind = knowledge.structure.get(a.name.tensor)
    if kind == SetKind.PERM and len(a.args) == 2 and not a.name.copy:
        return site.to_power(f.zero(a.args[0] - f.permuted((a.name.tensor, 1), a.args[1], knowledge.orders(a))))
    if kind == SetKind.GRAPH and a.args[-1] == a.args[-2]:
        return site.to_power(ZERO)
    if kind in (SetKind.SYM, SetKind.SPD, SetKind.GRAPH) and not a.name.symmetric:
        return site.to_power(f.element(replace(a.name, symmetric=True), *a.args))
    if a.is_integer and site.power > 1 and site.context.signs(a.poly) | site.context.signs(ONE - a.poly) <= NONNEGATIVE:
        return a.poly
    return None


def settled_kink(site: Site) -> Poly | None:
    x, y = site.a.args if site.a.kind == kinds.MAXIMUM else (site.a.args[0], -site.a.args[0])
    if site.a.kind == kinds.ABS and site.power.numerator % 2 == 0:
        return f.power(x, site.power)
    signs = site.context.signs(x - y)
    return site.to_power(x if -1 not in signs else y if 1 not in signs else None)


def kink_by_cases(site: Site) -> Poly | None:
    x, y = site.a.args if site.a.kind == kinds.MAXIMUM else (site.a.args[0], -site.a.args[0])
    if site.a.kind == kinds.ABS and not is_natural(site.power):
        return None
    if not x or not y:
        return site.to_power((x + y) * f.above(x + y))
    return site.to_power(x * f.at_least(x - y) + y * f.above(y - x))


def unmarked(site: Site) -> Poly | None:
    return site.to_power(site.a.args[0])


def adjugate_by_inverse(site: Site) -> Poly | None:
    regular = site.context.signs(b.of_matrix(kinds.DET, site.a.args[0])) <= NONZERO
    return site.to_power(by_inverse(site.a)) if regular else None


def unit_determinant(site: Site) -> Poly | None:
    is_integer = site.power.denominator == 1 and site.power not in (0, 1)
    if is_integer and is_orthogonal(site.a.args[0], site.context):
        return site.a.poly ** int(site.power % 2)
    return None


def assumed_determinant(site: Site) -> Poly | None:
    """A rule about a determinant is matched at once, so a product is taken apart at once too."""
    if any(a.kind == kinds.DET for rule in site.context.knowledge.rules for a, _ in rule.pattern):
        return of_matrix(by_structure)(site)
    return None


def unit_size(site: Site) -> Poly | None:
    inner = site.a.args[0].single
    return ONE if inner and inner.kind == kinds.DET and is_orthogonal(inner.args[0], site.context) else None


def split_size(site: Site) -> Poly | None:
    """The absolute value of a product is the product of absolute values."""
    (x,) = site.a.args
    if x.single and x.single.kind == kinds.PROD:
        (k,), (body, lo, hi) = b.opened(x.single)
        return site.to_power(b.product(k, f.absolute(body), lo, hi))
    if len(x.terms) != 1 or x.single or any(a.kind in INDICATORS for a, _ in x.factors):
        return None
    ((monomial, c),) = x.terms.items()
    sizes = (f.power(f.absolute(a.args[0] if a.kind == kinds.BASE else a.poly), e) for a, e in monomial)
    return site.to_power(multiply(sizes) * size_of(c))


def sign_by_factors(site: Site) -> Poly | None:
    """Of an indicator: leave out the factors whose sign is known, and take the others one by one."""
    kind, (gap,) = site.a.kind, site.a.args
    c, monomial, rest = f.content(gap)
    parts = [(a.args[0] if a.kind == kinds.BASE else a.poly, e) for a, e in monomial]
    if rest != ONE:
        parts.append((rest, 1))
    if kind == kinds.GE or (len(parts) == 1 and parts[0][1] == 1):
        return None
    above, below, null = (ONE, ZERO, ZERO) if c > 0 else (ZERO, ONE, ZERO)
    for part, e in sorted(parts, key=lambda part: part[0].partial):
        signs = site.context.signs(part)
        cases = {1: f.above(part), -1: f.above(-part), 0: f.zero(part)}
        up, down, nil = (ZERO if s not in signs else ONE if len(signs) == 1 else cases[s] for s in (1, -1, 0))
        up, down = (up, down) if e.numerator % 2 else (up + down, ZERO)
        above, below, null = above * up + below * down, above * down + below * up, null + (above + below) * nil
    return {kinds.GT: above, kinds.EQ: null, kinds.NE: above + below}[kind]


def split_logarithm(site: Site) -> Poly | None:
    """Where log x is defined it is log |x|, and that is a sum over any factors."""
    if not site.a.args[0]:
        return None
    c, factors = factorised(site.a.args[0])
    parts = [f.log(number(prime), True) * e for prime, e in f.primes(size_of(c))]
    return site.to_power(add(parts + [_log_of_factor(factor, site.context) * e for factor, e in factors]))


def _log_of_factor(p: Poly, context: Context) -> Poly:
    a = p.single
    if a is None:
        is_sign = any(x.kind == kinds.GT and p == f.sign(x.args[0]) for x, _ in p.factors)
        return ZERO if is_sign else f.log(p, True)
    if a.kind in INDICATORS:
        return ZERO
    if a.kind == kinds.DET and is_orthogonal(a.args[0], context):
        return ZERO
    if a.kind == kinds.PROD:
        (k,), (body, lo, hi) = b.opened(a)
        return b.sum_over(k, lo, hi, f.log(body, True))
    if a.kind == kinds.POW:
        return a.args[1] * f.log(a.args[0], True)
    return a.args[0] if a.kind == kinds.EXP else f.log(p, True)


def split_power(site: Site) -> Poly | None:
    """A root of a product is the product of the roots of those factors that have one sign."""
    c, factors = factorised(site.a.args[0])
    if site.power.denominator % 2:
        return multiply([f.power(number(c), site.power), *(f.power(p, e * site.power) for p, e in factors)])
    outside, inside, strict = f.power(number(size_of(c)), site.power), number(1 if c > 0 else -1), True
    for p, e in factors:
        signs = site.context.signs(p)
        if e.denominator % 2 == 0 or not signs >= NONZERO or e.numerator % 2 == 0:
            sign = -1 if 1 not in signs and e.denominator % 2 else 1
            size = f.absolute(p) if signs >= NONZERO and e.denominator % 2 else p * sign
            outside, inside = outside * f.power(size, e * site.power), inside * sign ** abs(e.numerator)
            strict &= 0 not in signs or e * site.power < 0
        else:
            inside *= f.power(p, e)
    if not strict and inside != ONE:  # beside a factor of 0, the rest may be negative
        return None
    return outside * f.power(inside, site.power)


def varying_power(site: Site) -> Poly | None:
    (base, exponent), context = site.a.args, site.context
    signs = context.signs(base)
    if signs == POSITIVE:
        return f.exp(exponent * f.log(base) * site.power)
    if not base:
        return site.to_power(f.zero(exponent) if context.signs(exponent) <= NONNEGATIVE else None)
    if site.power != 1 and is_natural(site.power):
        return f.raised(base, exponent * site.power)
    c, _, rest = f.content(base)
    if exponent.is_integer and c < 0 and rest == ONE and base != -ONE:
        return site.to_power(f.raised(-ONE, exponent) * f.raised(-base, exponent))
    if base == -ONE and exponent.is_integer:
        return site.to_power(
            f.raised(base, add(term(m) for m, d in exponent.terms.items() if d % 2 and m))
            * (1 - 2 * int(exponent.constant % 2))
        )
    if signs <= NONZERO and exponent.is_integer:
        return site.to_power(multiply(f.power(f.raised(base, term(m)), d) for m, d in exponent.terms.items()))
    step = next((k for k in (3, 2, 1) if context.signs(exponent - k) <= NONNEGATIVE), 0) if exponent.is_integer else 0
    return site.to_power(f.raised(base, exponent - step) * base**step) if step else None


def exponential_of_logs(site: Site) -> Poly | None:
    """exp Σ log x = Π x."""
    inner = site.a.args[0].single
    if inner is None or inner.kind != kinds.SUM or len(inner.bound) > 1:
        return None
    (k,), (body,) = b.opened(inner)
    found = b.limits(k, next(iter(body.terms)))
    if found and (logarithm := term(found[2]).single) and logarithm.kind == kinds.LOG:
        return site.to_power(b.product(k, f.exp(logarithm.poly), *found[:2]))
    return None


def by_exponentials(site: Site) -> Poly | None:
    function = site.a.kind
    assert isinstance(function, Function) and function.by_exponentials
    return site.to_power(function.by_exponentials(*site.a.args))


def angle_sums(site: Site) -> Poly | None:
    (angle,) = site.a.args
    monomial, c = angle.ordered()[0]
    if len(angle.terms) > 1 or (c.denominator == 1 and 1 < c <= 12 and term(monomial) != f.PI):
        x = term(monomial, c if len(angle.terms) > 1 else 1)
        y = angle - x
        sine = SIN(x) * COS(y) + COS(x) * SIN(y)
        return site.to_power(sine if site.a.kind == SIN else COS(x) * COS(y) - SIN(x) * SIN(y))
    if site.a.kind == SIN and site.power >= 2:
        return term([(site.a, site.power - 2)]) * (ONE - COS(angle) ** 2)
    return None


def special_value(site: Site) -> Poly | None:
    return site.to_power(integrals.constant(site.a, site.context))


def gamma_recurrence(site: Site) -> Poly | None:
    (x,) = site.a.args
    if x.number is None and 1 <= x.constant <= _MOST_SHIFTS and site.context.signs(x - 1) == POSITIVE:
        return site.to_power(LGAMMA(x - 1) + f.log(x - 1))
    return None


def renumbered_sum(site: Site) -> Poly | None:
    """A sum over all positions is the same over any permutation of them."""
    if not site.a.poly.inner(kinds.PERMUTED):
        return None
    variables, (body,) = b.opened(site.a)
    for image in body.inner(kinds.PERMUTED):
        k = image.args[0].single
        if k is not None and k in variables and (found := b.limits(k, next(iter(body.terms)))):
            other = b.fresh()
            renamed = b.substitute(term(found[2]), {image: other.poly})
            if found[:2] == (ONE, image.args[1]) and k not in renamed.free:
                others = (v for v in variables if v is not k)
                return site.to_power(b.total(others, b.sum_over(other, *found[:2], renamed)))
    return None
