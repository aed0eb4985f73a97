"""A polynomial in; its asymptotic series out, as one of its atoms tends to a point from one side."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

from eqc.compiler.verify.prove.inequalities import evident_signs
from eqc.compiler.verify.prove.tactics import PLAINLY, Tactics
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.functions import ARCTAN, COS, ERF, LGAMMA, SIN, Function
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    NoProof,
    Number,
    Poly,
    add,
    conditions,
    is_natural,
    number,
    size_of,
    term,
)
from eqc.compiler.verify.prove.theories.context import MEANINGS, Context, Fact
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from eqc.compiler.verify.prove.theories.smoothness import slope

from .series import Imprecise, Series
from .taylor import Taylor


class Undecided(Exception):
    """The series depends on whether this indicator holds."""

    def __init__(self, test: Atom) -> None:
        self.test = test


class NoValues(NoProof):
    """The polynomial is undefined all along this side of the point."""


@dataclass(frozen=True)
class Expansion:
    """`x` is `point` + `side` h, or else `side` / h."""

    tactics: Tactics
    context: Context
    x: Atom
    point: Poly | None
    side: int
    precision: int
    """How many terms of each Taylor series are kept."""
    is_direction: Callable[[Atom], bool] = lambda _: False
    """These atoms stay bounded, but need not settle. So may a coefficient that has `x` itself in it."""
    h: Atom = field(default_factory=lambda: b.fresh(kinds.REAL))
    log: Atom = field(default_factory=lambda: b.fresh(kinds.REAL))
    """log(1 / h)."""
    facts: list[Fact] = field(default_factory=list)
    """What has been learnt of the atoms that were made on the way."""

    def wanders(self, c: Poly) -> bool:
        return self.x in c.atoms or any(map(self.is_direction, c.atoms))

    def slower(self) -> Expansion:
        """That of a coefficient, as the logarithm grows."""
        return Expansion(self.tactics, self.context, self.log, None, 1, self.precision, facts=self.facts)

    def signs(self, c: Poly, enough: Signs = NULL) -> Signs:
        """Those that a coefficient has in the end: one sign, or any that are `enough`."""
        context = self.context.knowing(self.facts)
        c = self.tactics.levels[1](c, context)
        signs = NULL if not c else evident_signs(c, context)
        if signs == NULL or (0 in signs and self.tactics.vanishes(c, context, PLAINLY)):
            return NULL
        if self.wanders(c):
            raise NoProof
        if self.log in c.atoms:
            slower = self.slower()
            return Signs({slower.sign(slower.of(c))})
        if len(signs) == 1 or signs <= enough:
            return signs
        if not (test := f.above(c).single):
            raise NoProof
        raise Undecided(test)

    def lead(self, s: Series, enough: Signs = NULL) -> tuple[Number, Poly, Signs]:
        """The first term that is not 0, and its signs. That of 0 itself has the sign 0."""
        for exponent, c in s.terms.items():
            if (signs := self.signs(c, enough)) != NULL:
                return exponent, self.tactics.levels[1](c, self.context), signs
        if s.order != math.inf:
            raise Imprecise
        return 0, ZERO, NULL

    def sign(self, s: Series) -> int:
        (sign,) = self.lead(s)[2]
        return sign

    def growth(self, scale: Poly) -> int:
        """The sign of a scale that outgrows every multiple of log h, or 0 if it is 0."""
        exponent, c, (sign,) = self.lead(self._of_scale(scale))
        if c and exponent >= 0:
            raise NoProof
        return sign

    def _of_scale(self, scale: Poly) -> Series:
        return Series.of((scale.by_powers(self.h) or {}).items())

    def plain(self, s: Series) -> Series:
        """Without a scale. What dies away faster than any power goes into the remainder."""
        if (growth := self.growth(s.scale)) > 0:
            raise NoProof
        return Series({}, self.precision) if growth else replace(s, scale=ZERO)

    def add(self, s: Series, t: Series) -> Series:
        if s.is_zero or t.is_zero:
            return t if s.is_zero else s
        if not (growth := self.growth(s.scale - t.scale)):
            return s + replace(t, scale=s.scale)
        greater = s if growth > 0 else t
        return greater.cut(max(greater.terms, default=0) + self.precision)

    def of(self, p: Poly) -> Series:
        self.context.check_time()
        if self.x not in p.atoms:
            return Series.constant(p)
        parts: dict[Poly, Series] = {}
        for monomial, c in p.terms.items():
            s = self._of_monomial(monomial) * number(c)
            parts[s.scale] = parts[s.scale] + s if s.scale in parts else s
        return reduce(self.add, parts.values())

    def _of_monomial(self, monomial: Monomial) -> Series:
        result = Series.constant(term(factor for factor in monomial if self.x not in factor[0].atoms))
        moving = [factor for factor in monomial if self.x in factor[0].atoms]
        if moving and not all(map(self._holds, conditions(monomial))):
            return Series({})
        if exponent := add(a.args[0] * e for a, e in moving if a.kind == kinds.EXP):
            result *= self.exp(self.of(exponent))
        for a, e in moving:
            if a.kind != kinds.EXP and a.kind not in kinds.INDICATORS:
                result *= self.power(self._of_atom(a), e)
        return result

    def _holds(self, test: Atom) -> bool:
        if self.x in test.atoms:
            try:
                return self.sign(self.of(test.args[0])) in MEANINGS[test.kind]
            except NoValues:  # another test may keep this one from being asked
                raise NoProof from None
        if (known := self.context.decide(test)) is None:
            raise Undecided(test)
        return known

    def _of_atom(self, a: Atom) -> Series:
        if a is self.x:
            side = number(self.side)
            return Series.of([(-1, side)] if self.point is None else [(0, self.point), (1, side)])
        match a.kind, a.args:
            case kinds.BASE, (x,):
                return self.of(x)
            case kinds.LOG, (x,):
                return self.logarithm(self._size(self.of(x)) if a.name else self.of(x))
            case kinds.ABS, (x,):
                return self._size(self.of(x))
            case kinds.MAXIMUM, (x, y):
                return self.of(x if self.sign(self.of(x - y)) >= 0 else y)
            case kinds.POW, (base, exponent):
                return self._raised(base, exponent)
            case Function() as function, (x,):
                return self._of_function(function, a, x)
            case kinds.SUM, _:
                return self._of_sum(a)
        h = self.h.poly
        value = f.power(h, -1) * self.side if self.point is None else self.point + h * self.side
        taylor = Taylor(self.h, self.precision, self.context, self.tactics.levels[0])
        return taylor.of(b.substitute(a.poly, {self.x: value}))

    def _size(self, s: Series) -> Series:
        return s.map(f.absolute) if self._is_one_term(s) else s * number(self.sign(s))

    def _is_one_term(self, s: Series) -> bool:
        return len(s.terms) == 1 and s.order == math.inf and self.log not in next(iter(s.terms.values())).atoms

    def _relative(self, s: Series, exponent: Number, c: Poly) -> Series:
        """The δ of s = exp(scale) c hᵃ (1 + δ)."""
        return replace(s.above(exponent), scale=ZERO).shifted(-exponent) * f.power(c, -1)

    def power(self, s: Series, e: Number) -> Series:
        if is_natural(e):
            return reduce(Series.__mul__, (s for _ in range(int(e))), Series.constant(ONE))
        if e > 0 and self._is_one_term(s) and self.wanders(c := s.terms[min(s.terms)]):
            return Series({min(s.terms) * e: f.power(c, e)}, scale=s.scale * e)
        exponent, c, signs = self.lead(s, NONZERO if e.denominator % 2 else NULL)
        if signs == NULL and e > 0:
            return Series({})
        if signs == NULL or (-1 in signs and e.denominator % 2 == 0):
            raise NoValues
        binomials = [number(math.prod(Fraction(e - j) / (j + 1) for j in range(k))) for k in range(self.precision)]
        return Series({exponent * e: f.power(c, e)}, scale=s.scale * e) * self._relative(s, exponent, c).put_in(
            binomials
        )

    def logarithm(self, s: Series) -> Series:
        exponent, c, signs = self.lead(s)
        if signs != POSITIVE:
            raise NoProof if signs == NULL else NoValues
        coefficients = [number(Fraction((-1) ** (k + 1), k)) if k else ZERO for k in range(self.precision)]
        first = Series.constant(f.log(c) - self.log.poly * exponent) + self._of_scale(s.scale)
        return first + self._relative(s, exponent, c).put_in(coefficients)

    def exp(self, s: Series) -> Series:
        s = self.plain(s).map(lambda c: self.tactics.levels[1](c, self.context))
        small = s.above(0).put_in([number(Fraction(1, math.factorial(k))) for k in range(self.precision)])
        level = s.terms.get(0, ZERO)
        power = level.terms.get(((self.log, 1),), 0)
        slow = Poly({m: c for m, c in level.terms.items() if self.log in term(m).atoms and not _is_logarithm(m)})
        fast = add(c * term([(self.h, a)]) for a, c in s.terms.items() if a < 0)
        return Series({-power: f.exp(level - slow)}, scale=fast + slow - self.log.poly * power) * small

    def _raised(self, base: Poly, exponent: Poly) -> Series:
        s = self.of(base)
        is_polynomial = (
            self.x not in exponent.atoms and exponent.is_integer and self.context.signs(exponent) == POSITIVE
        )
        settles = s.low == 0 and not s.scale and 0 in s.terms and self.log not in s.terms[0].atoms
        if is_polynomial and settles and 0 in self.context.signs(s.terms[0]):  # its later derivatives have no formula
            degree = max(k for k in range(self.precision) if self.context.signs(exponent - k) <= NONNEGATIVE)
            return self._taylor(lambda y: f.raised(y, exponent), s, degree + 1)
        if not (sign := self.sign(s)):
            if self.sign(self.of(exponent)) <= 0:
                raise NoProof
            return Series({})
        size = self.exp(self.of(exponent) * self.logarithm(s * number(sign)))
        return size * f.raised(number(sign), exponent)

    def _taylor(self, function: Callable[[Poly], Poly], s: Series, count: int) -> Series:
        """For a function that is smooth at the limit of `s`."""
        y, coefficients = b.fresh(kinds.REAL), list[Poly]()
        curve = function(y.poly)
        for k in range(count):
            curve = slope(curve, y) * Fraction(1, k) if k else curve
            coefficients.append(b.substitute(curve, {y: s.terms.get(0, ZERO)}))
        return s.above(0).put_in(coefficients)

    def _of_function(self, function: Function, a: Atom, argument: Poly) -> Series:
        s = self.of(argument)
        s = self.plain(s) if self.growth(s.scale) <= 0 else s
        is_large = bool(s.scale) or any(self.signs(c, NONZERO) != NULL for e, c in s.terms.items() if e < 0)
        settles = not is_large and self.log not in (centre := s.terms.get(0, ZERO)).atoms
        if settles and (function.is_smooth or (function == LGAMMA and self.signs(centre) == POSITIVE)):
            return self._taylor(function, s, self.precision)
        if function in (SIN, COS):
            return Series.constant(a.poly)
        if function.by_exponentials:
            return self.of(function.by_exponentials(argument))
        sign = self.sign(s) if is_large else 0
        if function == ARCTAN and sign:
            return Series.constant(f.PI * f.HALF * sign) + self.of(-ARCTAN(f.power(argument, -1)))
        if function == ERF and sign:
            return Series.of([(0, number(sign))], self.precision)
        if function == LGAMMA and sign > 0 and not s.scale:  # Stirling's series
            main = (argument - f.HALF) * f.log(argument) - argument + f.log(f.PI * 2) * f.HALF
            return self.of(main + f.power(argument * 12, -1)).cut(-3 * self.lead(s)[0])
        raise NoProof

    def _of_sum(self, a: Atom) -> Series:
        here, variables, (body,) = self.context.inside(a)
        guard = term(factor for factor in body.factors if factor[0].kind in kinds.INDICATORS)
        if self.x in guard.atoms:
            raise NoProof
        try:
            each = replace(self, context=here).of(term(x for x in body.factors if x not in guard.factors))
        except NoValues:  # the sum may have no terms
            raise NoProof from None
        if not each.scale.free.isdisjoint(variables):
            return self._of_largest_terms(variables, guard, each)
        return each.map(lambda c: b.total(variables, guard * c))

    def _of_largest_terms(self, variables: b.Variables, guard: Poly, each: Series) -> Series:
        """In Σ exp(gₖ / hᵃ) sₖ, only the terms at which g is greatest count."""
        (exponent, rate), *others = self._of_scale(each.scale).terms.items()
        (tests,) = guard.terms
        is_filled = all(a.kind == kinds.GE for a, _ in tests) and self.context.holds(b.occupied(variables, tests))
        is_filled &= all(b.limits(v, tests) for v in variables)
        if others or exponent == 0 or self.log in rate.atoms or self.wanders(rate) or not is_filled:
            raise NoProof
        unit = size_of(rate.ordered()[0][1])
        best = b.greatest(variables, rate * (1 / Fraction(unit)), guard) * unit
        total = each.map(lambda c: b.total(variables, guard * f.zero(best - rate) * c))
        self.facts.append(Fact(best - rate, NONNEGATIVE, variables, guard))
        for e, c in each.terms.items():
            if e in total.terms and self.context.given(guard).signs(c) == POSITIVE:
                self.facts.append(Fact(total.terms[e], POSITIVE))
        return replace(total.cut(each.low + self.precision), scale=best * term([(self.h, exponent)]))


def _is_logarithm(monomial: Monomial) -> bool:
    return len(monomial) == 1 and monomial[0][0].kind == kinds.LOG and monomial[0][1] == 1
