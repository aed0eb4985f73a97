"""Numbers that depend on unknowns: the draws inside an expectation, or the variable of an integral.

Such a number is a polynomial in *atoms*. An atom is an unknown, or a function of other polynomials. In this form a
mean is linear, and splits over the factors that share no unknown, so expectations.py has few dimensions
left to integrate.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from flint import arb

from .budget import Undefined, budget
from .functions import EXP, LOG, SQRT
from .measures import Measure, MeasureKind
from .numbers import (
    EXACT,
    HALF,
    RECIPROCAL,
    Comparator,
    Function,
    Infinite,
    Lifted,
    Number,
    either_way,
    is_zero,
    level,
    power,
)

Monomial = tuple[int, ...]
"""Atoms by their numbers, in order, each as often as its power."""
Groups = dict[Monomial, dict[Monomial, Number]]
"""For each product of compound atoms, the polynomial in the unknowns that multiplies it."""
_HIGHEST_EXPANDED_POWER = 24
FACTOR = Function(None, lambda x: x, slope=lambda x, y: 1, ball=lambda z, _: z, bounds=lambda lo, hi: (lo, hi))
"""Marks a sum that is positive everywhere. As one atom, it cancels in a quotient and splits off in a logarithm."""


@dataclass(frozen=True)
class Unknown:
    key: Any
    measure: Measure
    support: frozenset[int]


@dataclass(frozen=True)
class Compound:
    function: Callable[..., Number]
    """A Function, a Comparator, `power`, or one that has no value."""
    operands: tuple[Number, ...]
    support: frozenset[int]
    """The unknowns that it depends on."""


class NeedsValue(Exception):
    """A polynomial will not do here, as in an index. Its space must try the values of `unknown` one at a time."""

    def __init__(self, space: Space, unknown: Unknown, within: Number = 0) -> None:
        self.space, self.unknown, self.within = space, unknown, within


class Space:
    """The unknowns of one expectation or integral."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.atoms: list[Unknown | Compound] = []
        self.inverses: dict[int, int] = {}
        """Pairs of positive atoms whose product is 1, both ways round."""
        self.antilogarithms: dict[Hashable, Polynomial] = {}
        """The positive atoms whose logarithms have been taken, by the identities of those."""
        self.kept: dict[Hashable, Any] = {}
        """What has been worked out about products of its atoms."""
        self._shared: dict[Hashable, int] = {}

    def _added(self, atom: Unknown | Compound) -> Polynomial:
        self.atoms.append(atom)
        return Polynomial(self, {(len(self.atoms) - 1,): 1})

    def unknown(self, key: Any, measure: Measure) -> Polynomial:
        return self._added(Unknown(key, measure, frozenset([len(self.atoms)])))

    def compound(self, function: Callable[..., Number], *operands: Number) -> Polynomial:
        support = frozenset[int]().union(*(x.support for x in operands if self.owns(x)))
        return self._added(Compound(function, operands, support))

    def shared(self, function: Function | Comparator, x: Polynomial) -> int:
        """The number of this atom. It is an old one if the operand is known to be the same."""
        budget.spend(2 + len(x.terms))
        if (key := (function, _identity(x))) not in self._shared:
            self._shared[key] = len(self.atoms)
            self.compound(function, *((x, 0) if isinstance(function, Comparator) else (x,)))
        return self._shared[key]

    def function_of(self, number: int) -> Callable[..., Number] | None:
        atom = self.atoms[number]
        return atom.function if isinstance(atom, Compound) else None

    def operand(self, number: int) -> Number:
        atom = self.atoms[number]
        assert isinstance(atom, Compound)
        return atom.operands[0]

    def is_exponential(self, number: int) -> bool:
        return self.function_of(number) is EXP

    def is_positive(self, number: int) -> bool:
        return self.function_of(number) in (EXP, FACTOR) or number in self.inverses

    def inverse(self, number: int) -> int:
        """Of a positive atom."""
        if number not in self.inverses:
            x = self.operand(number)
            other = self.shared(EXP, -x) if self.is_exponential(number) else self.shared(RECIPROCAL, x)
            self.inverses |= {number: other, other: number}
        return self.inverses[number]

    def logarithm(self, number: int) -> Number:
        """Of a positive atom."""
        function, x = self.function_of(number), self.operand(number)
        if function is EXP:
            return x
        result = Polynomial(self, {(self.shared(LOG, x),): 1 if function is FACTOR else -1})
        self.antilogarithms[_identity(result)] = Polynomial(self, {(number,): 1})
        return result

    def cancelled(self, monomial: Monomial) -> Monomial:
        kept = list[int]()
        for number in monomial:
            if self.inverses.get(number) in kept:
                kept.remove(self.inverses[number])
            else:
                kept.append(number)
        return tuple(kept)

    def owns(self, x: Number) -> bool:
        return level(x) == self.level

    def terms(self, x: Number) -> dict[Monomial, Number]:
        return x.terms if self.owns(x) else {} if _vanishes(x) else {(): x}

    def number(self, terms: dict[Monomial, Number]) -> Number:
        terms = {monomial: weight for monomial, weight in terms.items() if not _vanishes(weight)}
        return Polynomial(self, terms) if any(terms) else terms.get((), 0)

    def beneath(self, monomials: Iterable[Monomial]) -> dict[int, Compound]:
        """The compound atoms at any depth, innermost first."""
        found: dict[int, Compound] = {}
        waiting = [number for monomial in monomials for number in monomial]
        while waiting:
            atom = self.atoms[number := waiting.pop()]
            if isinstance(atom, Compound) and number not in found:
                found[number] = atom
                waiting += [n for x in atom.operands if self.owns(x) for monomial in x.terms for n in monomial]
        return dict(sorted(found.items()))

    def grouped(self, x: Number) -> Groups:
        groups = Groups()
        budget.spend(2 * len(terms := self.terms(x)))
        for monomial, weight in terms.items():
            compounds = tuple(n for n in monomial if isinstance(self.atoms[n], Compound))
            groups.setdefault(compounds, {})[tuple(n for n in monomial if n not in compounds)] = weight
        return groups

    def joined(self, groups: Groups) -> Number:
        terms = ((compounds + m, weight) for compounds, group in groups.items() for m, weight in group.items())
        return self.number({tuple(sorted(monomial)): weight for monomial, weight in terms})

    def expanded(self, x: Number) -> Number:
        """With each FACTOR multiplied out."""
        if not self.owns(x) or not any(self.function_of(n) is FACTOR for n in set[int]().union(*x.terms)):
            return x
        cofactors = Groups()
        for monomial, weight in x.terms.items():
            factors = tuple(n for n in monomial if self.function_of(n) is FACTOR)
            cofactors.setdefault(factors, {})[tuple(n for n in monomial if n not in factors)] = weight
        return sum(math.prod(map(self.operand, factors)) * self.number(rest) for factors, rest in cofactors.items())

    def given(self, x: Number, values: Mapping[int, Number]) -> Number:
        """`x` with values for some of its atoms."""
        known = dict(values)

        def atom(number: int) -> Number:
            if number not in known:
                found = self.atoms[number]
                if isinstance(found, Compound):
                    operands = [value(operand) for operand in found.operands]
                    same = all(new is old for new, old in zip(operands, found.operands, strict=True))
                    known[number] = None if same else found.function(*operands)
                    budget.spend(6)
            return known.get(number)

        def value(x: Number) -> Number:
            if not self.owns(x):
                return x
            total, changed = 0, False
            for monomial, weight in x.terms.items():
                # A branch that is not taken need have no value.
                if len(monomial) > 1 and any(self.is_switch(n) and is_zero(atom(n)) for n in monomial):
                    changed = True
                    continue
                kept = []
                for number in monomial:
                    if (factor := atom(number)) is None:
                        kept.append(number)
                    else:
                        weight, changed = weight * factor, True
                total += Polynomial(self, {tuple(kept): 1}) * weight if kept else weight
            budget.spend(2 * len(x.terms))
            return total if changed else x

        return value(x)

    def function(self, x: Number, unknown: int) -> Callable[[Number], Number]:
        """`x` as a function of its one unknown, for quadrature to call many times. It must have no branches."""
        compounds = self.beneath(x.terms)
        work = 2 * len(x.terms) + sum(4 + len(y.terms) for a in compounds.values() for y in a.operands if self.owns(y))

        def value(y: Number, known: dict[int, Number]) -> Number:
            if not self.owns(y):
                return y
            return sum(math.prod([known[n] for n in monomial], start=weight) for monomial, weight in y.terms.items())

        def at(point: Number) -> Number:
            budget.spend(work * (5 if level(point) or level(next(iter(x.terms.values()))) else 1))
            known = {unknown: point}
            for number, atom in compounds.items():
                known[number] = atom.function(*[value(operand, known) for operand in atom.operands])
            return value(x, known)

        return at

    def is_switch(self, number: int) -> bool:
        return isinstance(self.function_of(number), Comparator)


def _vanishes(x: Number) -> bool:
    """A ball times 0 is a ball, and yet exactly 0."""
    return x.is_zero() if type(x) is arb else is_zero(x)


def _identity(x: Number) -> Hashable:
    """Equal only for equal numbers. Two balls that look the same may hold different ones."""
    if isinstance(x, Polynomial):
        return id(x.space), frozenset((monomial, _identity(weight)) for monomial, weight in x.terms.items())
    return (x.numerator, x.denominator) if type(x) in EXACT else id(x)


def _no_value(condition: Number) -> NoReturn:
    raise Undefined


class Polynomial(Lifted):
    __slots__ = ("level", "space", "terms")

    def __init__(self, space: Space, terms: dict[Monomial, Number]) -> None:
        self.space, self.level, self.terms = space, space.level, terms

    @property
    def support(self) -> frozenset[int]:
        return frozenset[int]().union(*(self.space.atoms[n].support for monomial in self.terms for n in monomial))

    def __add__(self, other: Number) -> Number:
        if level(other) > self.level:
            return other + self
        if isinstance(other, Infinite):
            return other
        terms = dict(self.terms)
        for monomial, weight in other.terms.items() if self.space.owns(other) else [((), other)]:
            terms[monomial] = terms[monomial] + weight if monomial in terms else weight
        budget.spend(4 + len(terms) / 2)
        return self.space.number(terms)

    def __mul__(self, other: Number) -> Number:
        if level(other) > self.level:
            return other * self
        if isinstance(other, Infinite):
            return other * self.plain()
        if not self.space.owns(other):
            budget.spend(4 + len(self.terms))
            return self.space.number({monomial: weight * other for monomial, weight in self.terms.items()})
        budget.spend(4 + 2 * len(self.terms) * len(other.terms))
        terms: dict[Monomial, Number] = {}
        for first, a in self.terms.items():
            for second, b in other.terms.items():
                monomial = tuple(sorted(first + second))
                if self.space.inverses and first and second:
                    monomial = self.space.cancelled(monomial)
                terms[monomial] = terms[monomial] + a * b if monomial in terms else a * b
        return self.space.number(terms)

    def plain(self) -> NoReturn:
        unknowns = [atom for number in sorted(self.support) if isinstance(atom := self.space.atoms[number], Unknown)]
        raise NeedsValue(self.space, min(unknowns, key=lambda atom: atom.measure.kind != MeasureKind.DISCRETE), self)

    def either_way(self) -> Number:
        return self.space.number({monomial: either_way(weight) for monomial, weight in self.terms.items()})

    def apply(self, function: Function) -> Number:
        space = self.space
        if function is EXP and len(self.terms) == 1 and (factor := space.antilogarithms.get(_identity(self))):
            return factor
        if function is RECIPROCAL and len(self.terms) > 1 and not space.owns(constant := space.expanded(self)):
            return RECIPROCAL(constant)  # a sum of probabilities
        if function in (EXP, FACTOR):
            return Polynomial(space, {(space.shared(function, self),): 1})
        if function not in (LOG, RECIPROCAL, SQRT) or not self._is_product():
            return space.compound(function, self)
        ((monomial, weight),) = self.terms.items()
        if function is LOG:
            return LOG(weight) + sum(map(space.logarithm, monomial))
        if function is SQRT:
            return SQRT(weight) * self._power_of_atoms(HALF)
        return Polynomial(space, {tuple(sorted(map(space.inverse, monomial))): RECIPROCAL(weight)})

    def _is_product(self) -> bool:
        """Is it a constant times positive atoms, as a density is?"""
        return len(self.terms) == 1 and all(map(self.space.is_positive, *self.terms))

    def _power_of_atoms(self, exponent: Number) -> Number:
        (monomial,) = self.terms
        return EXP(exponent * sum(map(self.space.logarithm, monomial)))

    def raised(self, base: Number, exponent: Number) -> Number:
        if type(exponent) is not int and not self.space.owns(exponent) and self._is_product():
            (weight,) = self.terms.values()
            return power(weight, exponent) * self._power_of_atoms(exponent)
        if type(exponent) is not int or exponent > _HIGHEST_EXPANDED_POWER:
            return self.space.compound(power, base, exponent)
        result = base
        for _ in range(exponent - 1):
            result = result * base
        return result

    def compared(self, comparator: Comparator, a: Number, b: Number) -> Number:
        gap = a - b
        if not self.space.owns(gap):
            return comparator(gap, 0)
        return Polynomial(self.space, {(self.space.shared(comparator, gap),): 1})

    def branch(self, value: Callable[[], Number]) -> Number:
        """`value()` where this condition holds, and 0 elsewhere."""
        holds = self if all(len(m) == 1 and self.space.is_switch(m[0]) for m in self.terms) else Comparator.NE(self, 0)
        try:
            return holds * value()
        except Undefined:
            return holds * self.space.compound(_no_value, self)
