"""Identities of single functions, which hold under what is known. Each gives another form of a power of an atom.

They hold at a point and not near it, so they apply only once every derivative has been taken.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.prove.recurrences import geometric
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms.derivatives import by_inverse
from eqc.compiler.verify.prove.terms.polynomial import (
    INDICATORS,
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

from . import integrals, matrices, ranges
from .context import Context
from .intervals import NONNEGATIVE, NONZERO, POSITIVE
from .sympy_bridge import factorised

_MOST_SHIFTS = 8
_sin = f.BUILDERS["sin"]


@dataclass(frozen=True)
class Site:
    a: Atom
    power: Number
    context: Context
    simplify: matrices.Simplify

    def to_power(self, value: Poly | None) -> Poly | None:
        return None if value is None else f.power(value, self.power)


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
    if a.whole and site.power > 1 and site.context.signs(a.poly) | site.context.signs(ONE - a.poly) <= NONNEGATIVE:
        return a.poly
    return None


def settled_kink(site: Site) -> Poly | None:
    x, y = site.a.args if site.a.kind == "maximum" else (site.a.args[0], -site.a.args[0])
    if site.a.kind == "abs" and site.power.numerator % 2 == 0:
        return f.power(x, site.power)
    signs = site.context.signs(x - y)
    return site.to_power(x if -1 not in signs else y if 1 not in signs else None)


def kink_by_cases(site: Site) -> Poly | None:
    x, y = site.a.args if site.a.kind == "maximum" else (site.a.args[0], -site.a.args[0])
    if site.a.kind == "abs" and not is_natural(site.power):
        return None
    if not x or not y:
        return site.to_power((x + y) * f.above(x + y))
    return site.to_power(x * f.at_least(x - y) + y * f.above(y - x))


def unmarked(site: Site) -> Poly | None:
    return site.to_power(site.a.args[0])


def adjugate_by_inverse(site: Site) -> Poly | None:
    regular = site.context.signs(b.of_matrix("det", site.a.args[0])) <= NONZERO
    return site.to_power(by_inverse(site.a)) if regular else None


def unit_determinant(site: Site) -> Poly | None:
    whole = site.power.denominator == 1 and site.power not in (0, 1)
    return (
        site.a.poly ** int(site.power % 2) if whole and matrices.is_orthogonal(site.a.args[0], site.context) else None
    )


def sign_by_factors(site: Site) -> Poly | None:
    """Of an indicator: leave out the factors whose sign is known, and take the others one by one."""
    kind, (gap,) = site.a.kind, site.a.args
    c, monomial, rest = f.content(gap)
    parts = [(a.args[0] if a.kind == "base" else a.poly, e) for a, e in monomial] + [(rest, 1)] * (rest != ONE)
    if kind == "ge" or (len(parts) == 1 and parts[0][1] == 1):
        return None
    above, below, null = (ONE, ZERO, ZERO) if c > 0 else (ZERO, ONE, ZERO)
    for part, e in sorted(parts, key=lambda part: part[0].partial):
        signs = site.context.signs(part)
        cases = {1: f.above(part), -1: f.above(-part), 0: f.zero(part)}
        up, down, nil = (ZERO if s not in signs else ONE if len(signs) == 1 else cases[s] for s in (1, -1, 0))
        up, down = (up, down) if e.numerator % 2 else (up + down, ZERO)
        above, below, null = above * up + below * down, above * down + below * up, null + (above + below) * nil
    return {"gt": above, "eq": null, "ne": above + below}[kind]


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
        return f.log(p, True)
    if a.kind in INDICATORS:
        return ZERO
    if a.kind == "det" and matrices.is_orthogonal(a.args[0], context):
        return ZERO
    if a.kind == "prod":
        (k,), (body, lo, hi) = b.opened(a)
        return b.sum_over(k, lo, hi, f.log(body, True))
    if a.kind == "pow":
        return a.args[1] * f.log(a.args[0], True)
    return a.args[0] if a.kind == "exp" else f.log(p, True)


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
    if exponent.whole and c < 0 and rest == ONE and base != -ONE:
        return site.to_power(f.raised(-ONE, exponent) * f.raised(-base, exponent))
    if base == -ONE and exponent.whole:
        return site.to_power(
            f.raised(base, add(term(m) for m, d in exponent.terms.items() if d % 2 and m))
            * (1 - 2 * int(exponent.constant % 2))
        )
    if signs <= NONZERO and exponent.whole:
        return site.to_power(multiply(f.power(f.raised(base, term(m)), d) for m, d in exponent.terms.items()))
    step = next((k for k in (3, 2, 1) if context.signs(exponent - k) <= NONNEGATIVE), 0) if exponent.whole else 0
    return site.to_power(f.raised(base, exponent - step) * base**step) if step else None


def exponential_of_logs(site: Site) -> Poly | None:
    """exp Σ log x = Π x."""
    inner = site.a.args[0].single
    if inner is None or inner.kind != "sum" or len(inner.bound) > 1:
        return None
    (k,), (body,) = b.opened(inner)
    found = b.limits(k, next(iter(body.terms)))
    if found and (logarithm := term(found[2]).single) and logarithm.kind == "log":
        return site.to_power(b.product(k, f.exp(logarithm.poly), *found[:2]))
    return None


def tanh_by_exponentials(site: Site) -> Poly | None:
    grown = f.exp(site.a.args[0] * 2)
    return site.to_power((grown - 1) * f.power(grown + 1, -1))


def angle_sums(site: Site) -> Poly | None:
    (angle,) = site.a.args
    monomial, c = angle.ordered()[0]
    if len(angle.terms) > 1 or (c.denominator == 1 and 1 < c <= 12 and term(monomial) != f.PI):
        x = term(monomial, c if len(angle.terms) > 1 else 1)
        y = angle - x
        sine = _sin(x) * f.cos(y) + f.cos(x) * _sin(y)
        return site.to_power(sine if site.a.kind == "sin" else f.cos(x) * f.cos(y) - _sin(x) * _sin(y))
    if site.a.kind == "sin" and site.power >= 2:
        return term([(site.a, site.power - 2)]) * (ONE - f.cos(angle) ** 2)
    return None


def special_value(site: Site) -> Poly | None:
    return site.to_power(integrals.constant(site.a, site.context))


def gamma_recurrence(site: Site) -> Poly | None:
    (x,) = site.a.args
    if x.number is None and 1 <= x.constant <= _MOST_SHIFTS and site.context.signs(x - 1) == POSITIVE:
        return site.to_power(atom("lgamma", x - 1).poly + f.log(x - 1))
    return None


def renumbered_sum(site: Site) -> Poly | None:
    """A sum over all positions is the same over any permutation of them."""
    if not site.a.poly.inner("permuted"):
        return None
    variables, (body,) = b.opened(site.a)
    for image in body.inner("permuted"):
        k = image.args[0].single
        if k is not None and k in variables and (found := b.limits(k, next(iter(body.terms)))):
            other = b.fresh()
            renamed = b.substitute(term(found[2]), {image: other.poly})
            if found[:2] == (ONE, image.args[1]) and k not in renamed.free:
                others = (v for v in variables if v is not k)
                return site.to_power(b.total(others, b.sum_over(other, *found[:2], renamed)))
    return None


@dataclass(frozen=True)
class Identity:
    kinds: tuple[str, ...]
    level: int
    """Those of a higher level cost more, or make expressions larger, and are tried later."""
    apply: Callable[[Site], Poly | None]
    reason: str = ""


IDENTITIES = (
    Identity(("element",), 0, structured_element, "use what the declared sets say of the entries"),
    Identity(("sg",), 0, unmarked),
    Identity(("maximum", "abs"), 0, settled_kink),
    Identity(("adjugate",), 0, adjugate_by_inverse, "the derivative of det A is det A · A⁻ᵀ"),
    Identity(("det",), 0, unit_determinant, "an orthogonal matrix has the determinant ±1"),
    Identity(("sum",), 0, renumbered_sum, "renumber a sum by the permutation"),
    Identity(("maximum", "abs"), 1, kink_by_cases, "write maxima and absolute values by cases"),
    Identity(("gt", "eq", "ne"), 1, sign_by_factors),
    Identity(("log",), 1, split_logarithm, "split logarithms of products"),
    Identity(("base",), 1, split_power, "factor roots and denominators"),
    Identity(("pow",), 1, varying_power, "use the laws of exponents"),
    Identity(("exp",), 1, exponential_of_logs),
    Identity(("tanh",), 2, tanh_by_exponentials, "write tanh by exponentials"),
    Identity(("sin", "cos", "arctan", "lgamma"), 1, special_value),
    Identity(("sin", "cos"), 1, angle_sums, "use the formulas for sums of angles"),
    Identity(("lgamma",), 1, gamma_recurrence, "use Γ(x + 1) = x Γ(x)"),
    Identity(
        ("det", "inverse"),
        1,
        lambda s: s.to_power(matrices.by_structure(s.a, s.context, s.simplify)),
        "take determinants and inverses factor by factor",
    ),
    Identity(("opaque",), 1, lambda s: s.to_power(matrices.root_of_diagonal(s.a, s.context, s.simplify))),
    Identity(("integral",), 1, lambda s: s.to_power(integrals.by_table(s.a, s.context)), "integrate"),
    Identity(("sum",), 2, lambda s: s.to_power(geometric(s.a)), "sum a geometric progression"),
    Identity(("sum", "prod"), 2, lambda s: s.to_power(ranges.written_out(s.a)), "write out short sums and products"),
    Identity(
        ("det", "inverse", "adjugate"),
        2,
        lambda s: s.to_power(matrices.written_out(s.a)),
        "write out small determinants",
    ),
    Identity(
        ("integral", "series"),
        2,
        lambda s: s.to_power(integrals.by_sympy(s.a, s.context)),
        "take an integral or a series from SymPy",
    ),
)
