"""Builders of scalar atoms. They simplify only what holds near every point, so a result may still be differentiated."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from sympy import factorint

from . import kinds
from .kinds import INDICATORS, Kind
from .polynomial import (
    ONE,
    ZERO,
    Atom,
    Factor,
    Monomial,
    NoProof,
    Number,
    Poly,
    add,
    atom,
    conditions,
    is_natural,
    multiply,
    number,
    size_of,
    term,
)

UNDEFINED = atom(kinds.UNDEFINED).poly
PI = atom(kinds.PI).poly
HALF = Fraction(1, 2)
OF_SIZE = kinds.ABS.name
"""The name of a logarithm of an absolute value."""


@dataclass(frozen=True)
class Label:
    """The name of an `element` atom."""

    tensor: str
    is_integer: bool = False
    partial: bool = False
    symmetric: bool = False
    copy: int = 0
    """Copies of a tensor take their values from one domain, independently."""

    def __repr__(self) -> str:
        """Atoms are ordered by a hash of this text, so another text may lead to another proof."""
        flags = f"whole={self.is_integer}, partial={self.partial}, symmetric={self.symmetric}"
        return f"Label(tensor={self.tensor!r}, {flags}, copy={self.copy})"


def tensor_of(found: Atom) -> str:
    """Empty for an atom that is not an element of a tensor, or a location in one."""
    return found.name.tensor if isinstance(found.name, Label) else ""


def element(label: Label, *at: Poly, kind: Kind = kinds.ELEMENT) -> Poly:
    if label.symmetric:
        at = (*at[:-2], *sorted(at[-2:], key=lambda subscript: subscript.key))
    return atom(kind, *at, name=label).poly


def copy_of(found: Atom, copy: int) -> Poly:
    assert isinstance(found.name, Label)
    return element(replace(found.name, copy=copy), *found.args)


def content(p: Poly) -> tuple[Number, Monomial, Poly]:
    """A number, a monomial, and a rest that is 1 or has several terms, whose product is `p`. `p` is not 0."""
    if len(p.terms) == 1:
        ((monomial, c),) = p.terms.items()
        return c, monomial, ONE
    tables = [dict(monomial) for monomial in p.terms]
    unguarded = {a for m in p.terms if not conditions(m) for a, e in m if e < 0}
    common: list[Factor] = []
    for a in dict.fromkeys(a for a, _ in p.factors):
        least = min(table.get(a, 0) for table in tables)
        if a.kind not in INDICATORS and (least > 0 or (least < 0 and (a.positive or a in unguarded))):
            common.append((a, least))
    common = [(a, e) for a, e in common if not (a.kind == kinds.BASE and a.positive)]
    rest = add(term((*m, *((a, -e) for a, e in common)), c) for m, c in p.terms.items())
    if not rest:
        return 0, (), ONE
    if common:  # a base that was multiplied out may have left more in common
        c, more, rest = content(rest)
        return c, _merged((*common, *more)), rest
    lead = p.ordered()[0][1]
    return lead, (), p * (1 / Fraction(lead))


def _merged(factors: Monomial) -> Monomial:
    powers: dict[Atom, Number] = {}
    for a, e in factors:
        powers[a] = powers.get(a, 0) + e
    return tuple((a, e) for a, e in powers.items() if e)


def primes(value: Number) -> list[tuple[int, int]]:
    """The factors of a positive number. Large ones are left whole."""
    parts = (value.numerator, 1), (value.denominator, -1)
    return [(int(p), sign * int(e)) for n, sign in parts for p, e in factorint(n, limit=10_000).items()]


def power(p: Poly, exponent: Number) -> Poly:
    """An odd root of a negative number is negative."""
    if is_natural(exponent):
        return p ** int(exponent)
    c, monomial, rest = content(p) if p else (0, (), ONE)
    if not c:
        return ZERO if exponent > 0 else UNDEFINED
    if size_of(exponent) > 4096:
        raise NoProof
    if exponent.denominator == 1:
        scale = number(Fraction(c) ** int(exponent))
    else:
        scale = term((atom(kinds.BASE, number(prime)), e * exponent) for prime, e in primes(size_of(c)))
    if exponent.denominator % 2:
        sign = -1 if c < 0 and exponent.denominator > 1 and exponent.numerator % 2 else 1
        factors = monomial if rest == ONE else (*monomial, (atom(kinds.BASE, rest), 1))
        return scale * term(((a, e * exponent) for a, e in factors), sign)
    scale *= term((a, e * exponent) for a, e in monomial if a.positive)
    inside = term(((a, e) for a, e in monomial if not a.positive), 1 if c > 0 else -1) * rest
    if inside.number is not None:
        return scale if inside == ONE else UNDEFINED
    a, e = inside.factors[0]
    if inside.terms == {((a, e),): 1} and e.numerator % 2:  # the root is defined only where `a` is not negative
        return scale * term([(a, e * exponent)])
    return scale * term([(atom(kinds.BASE, inside), exponent)])


def raised(base: Poly, exponent: Poly) -> Poly:
    if exponent.number is not None:
        return power(base, exponent.number)
    return ONE if base == ONE else atom(kinds.POW, base, exponent).poly


def exp(p: Poly) -> Poly:
    def factor(monomial: Monomial, c: Number) -> Poly:
        inner = term(monomial).single
        if inner and inner.kind == kinds.LOG:
            return power(absolute(inner.args[0]) if inner.name == OF_SIZE else inner.args[0], c)
        return term([(atom(kinds.EXP, term(monomial)), c)])

    return multiply(factor(monomial, c) for monomial, c in p.terms.items())


def log(p: Poly, of_size: bool = False) -> Poly:
    """With `of_size`, the logarithm of the absolute value."""
    if p.single and p.single.kind == kinds.ABS:
        return log(p.single.args[0], True)
    if of_size and p:
        p = oriented(p)[1]
    return ZERO if p == ONE else atom(kinds.LOG, p, name=OF_SIZE if of_size else "").poly


def oriented(p: Poly) -> tuple[int, Poly]:
    """A sign and a polynomial whose product is `p`. −p gives the same polynomial."""
    return (1, p) if p.ordered()[0][1] > 0 else (-1, -p)


def absolute(p: Poly) -> Poly:
    return number(size_of(p.number)) if p.number is not None else atom(kinds.ABS, oriented(p)[1]).poly


def maximum(a: Poly, b: Poly) -> Poly:
    gap = (a - b).number
    return atom(kinds.MAXIMUM, a, b).poly if gap is None or gap == 0 else a if gap > 0 else b


def sign(p: Poly) -> Poly:
    return above(p) - above(-p)


def floor(p: Poly) -> Poly:
    integer = add(term(m, math.floor(c)) for m, c in p.terms.items() if term(m).is_integer and math.floor(c))
    rest = p - integer
    return integer if rest.number is not None else integer + atom(kinds.FLOOR, rest).poly


def as_integer(p: Poly) -> Poly:
    """A value that is known to be an integer."""
    return p if p.is_integer else atom(kinds.AS_INTEGER, p).poly


def item(position: Poly, *values: Poly) -> Poly:
    """Positions count from 0."""
    if position.number is not None and 0 <= position.number < len(values):
        return values[int(position.number)]
    return values[0] if len(set(values)) == 1 else atom(kinds.ITEM, position, *values).poly


def permuted(name: tuple[str, int], at: Poly, size: Poly) -> Poly:
    """A permutation of 1..size that fixes every other integer. `name` is its matrix, and -1 for its inverse."""
    if at.single and at.single.kind == kinds.PERMUTED and at.single.name == (name[0], -name[1]):
        return at.single.args[0]
    return atom(kinds.PERMUTED, at, size, name=name).poly


def _coprime(p: Poly) -> Poly:
    """A positive multiple, in which the coefficients, the constant aside, are integers and have no common factor."""
    values = [c for monomial, c in p.terms.items() if monomial]
    return p * Fraction(math.lcm(*(c.denominator for c in values)), math.gcd(*(c.numerator for c in values)))


def _settled(p: Poly) -> int | None:
    """The sign of a sum whose terms all have that sign for certain."""
    signs = {1 if c > 0 else -1 for c in p.terms.values()}
    return None if len(signs) > 1 or not all(a.positive for a, _ in p.factors) else next(iter(signs), 0)


def above(p: Poly) -> Poly:
    """The indicator of p > 0."""
    if (known := _settled(p)) is not None:
        return ONE if known > 0 else ZERO
    p = _coprime(p)
    varying = p - p.constant
    return at_least(varying + math.ceil(p.constant) - 1) if varying.is_integer else atom(kinds.GT, p).poly


@lru_cache(maxsize=1 << 14)
def at_least(p: Poly) -> Poly:
    """The indicator of p ≥ 0."""
    for a in (a for a, _ in p.factors if a.kind == kinds.PERMUTED):  # a permutation keeps to its range
        if p in (a.poly - 1, a.args[1] - a.poly):
            return at_least(a.args[0] - 1 if p == a.poly - 1 else a.args[1] - a.args[0])
    if (known := _settled(p)) is not None:
        return ONE if known >= 0 else ZERO
    p = _coprime(p)
    varying = p - p.constant
    if not varying.is_integer:
        return above(p) + zero(p)
    if _settled(varying) == 1 and sum(p.terms.values()) >= 0:  # sizes are at least 1
        return ONE
    return atom(kinds.GE, varying + math.floor(p.constant)).poly


def zero(p: Poly) -> Poly:
    """The indicator of p = 0."""
    if len(p.factors) == 2 and (a := p.factors[0][0]).kind == kinds.PERMUTED:
        other = p.factors[1][0]
        if (a.label, a.args[1:]) == (other.label, other.args[1:]) and p in (a.poly - other.poly, other.poly - a.poly):
            return zero(a.args[0] - other.args[0])
    if (known := _settled(p)) is not None:
        return ZERO if known else ONE
    p = _coprime(oriented(p)[1])
    return ZERO if (p - p.constant).is_integer and not p.is_integer else atom(kinds.EQ, p).poly


def nonzero(p: Poly) -> Poly:
    equal = zero(p)
    return atom(kinds.NE, *equal.single.args).poly if equal.single else ONE - equal


def within(lo: Poly, value: Poly, hi: Poly) -> Poly:
    return at_least(value - lo) * at_least(hi - value)


def coincide(a: Iterable[Poly], b: Iterable[Poly]) -> Poly:
    return multiply(zero(x - y) for x, y in zip(a, b, strict=True))


BUILDERS: dict[Kind, Callable[..., Poly]] = {
    kinds.ABS: absolute, kinds.MAXIMUM: maximum, kinds.POW: raised, kinds.FLOOR: floor, kinds.ITEM: item,
    kinds.AS_INTEGER: as_integer, kinds.GT: above, kinds.GE: at_least, kinds.EQ: zero, kinds.NE: nonzero,
}  # fmt: skip
"""The builder of each kind of kinds.py that has no name and binds nothing."""
