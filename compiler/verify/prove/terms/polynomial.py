"""The prover's normal form: polynomials with rational coefficients and exponents, over interned atoms.

A monomial is 0 wherever one of its indicators is, whatever its other factors are. Wherever they all hold and the
claim's sides are defined, those other factors are defined too. Every rewrite keeps to both.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from . import kinds
from .kinds import INDICATORS, Kind

T = TypeVar("T")
Number = int | Fraction
Factor = tuple["Atom", Number]
Monomial = tuple[Factor, ...]

_MOST_TERMS = 40_000


class NoProof(Exception):
    """The prover has no rule for this, or has used up its time."""


class lazy(Generic[T]):
    """`functools.cached_property`, without the lock that makes it slow in Python 3.11."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, owner: object, _: type | None = None) -> T:
        value = owner.__dict__[self.compute.__name__] = self.compute(owner)
        return value


class Atom:
    """What a polynomial cannot take apart. Equal atoms are one object. Build them with `atom`."""

    def __init__(self, kind: Kind, name: Hashable, args: tuple[Poly, ...], bound: tuple[Atom, ...]) -> None:
        self.kind, self.name, self.args, self.bound = kind, name, args, bound
        self.is_variable = kind in kinds.VARIABLES
        self.label = zlib.crc32(repr((kind.name, name)).encode())
        self.key: int = hash((self.label, *(arg.key for arg in args)))
        self.shape: int = zlib.crc32(kind.name.encode()) if self.is_variable else self._coloured({})
        """A hash that is blind to which variable stands where."""
        self.atoms: frozenset[Atom] = frozenset([self]).union(*(arg.atoms for arg in args))
        own = [self] if self.is_variable else []
        self.free: frozenset[Atom] = frozenset(own).union(*(a.free for a in args)) - set(bound)
        self.height: int = bool(bound) + max((arg.height for arg in args), default=0)
        """How deeply binders nest in it."""
        self.is_integer: bool = kind.is_integer or getattr(name, "is_integer", False) is True  # an int has a method
        self.is_integer |= kind.keeps_integers and all(arg.is_integer for arg in args)
        self.partial: bool = kind.is_partial or getattr(name, "partial", False) or any(arg.partial for arg in args)
        """May it be undefined somewhere?"""
        self.positive: bool = kind.is_positive or (kind == kinds.BASE and args[0].number is not None)

    @lazy
    def poly(self) -> Poly:
        return Poly({((self, 1),): 1})

    def colour(self, colours: Mapping[Atom, int]) -> int:
        """A hash that tells variables apart only by their colours."""
        if self.free.isdisjoint(colours):
            return self.shape
        return colours[self] if self.is_variable else self._coloured(colours)

    def _coloured(self, colours: Mapping[Atom, int]) -> int:
        parts = [arg.colour(colours) for arg in self.args]
        if self.kind in (kinds.EQ, kinds.NE):
            parts[0] += (-self.args[0]).colour(colours)
        if getattr(self.name, "symmetric", False):
            parts[-2:] = sorted(parts[-2:])
        return hash((self.label, *parts))


_ATOMS: WeakValueDictionary[Hashable, Atom] = WeakValueDictionary()


def atom(kind: Kind, *args: Poly, name: Hashable = "", bound: tuple[Atom, ...] = ()) -> Atom:
    identity = kind, name, args, bound
    if (found := _ATOMS.get(identity)) is None:
        found = _ATOMS[identity] = Atom(*identity)
    return found


def _hashed(number: Number) -> int:
    return hash((2 * number.numerator, number.denominator))  # Python gives -1 the hash of -2


def shape(monomial: Monomial, colours: Mapping[Atom, int] | None = None) -> int:
    return sum(hash((factor.colour(colours or {}), _hashed(power))) for factor, power in monomial)


def may_fail(factor: Atom, power: Number) -> bool:
    return factor.partial or not (factor.positive or is_natural(power))


def size_of(value: Number) -> Number:
    return value if value >= 0 else -value


def is_natural(number: Number) -> bool:
    return number.denominator == 1 and number >= 0


class Poly:
    def __init__(self, terms: dict[Monomial, Number]) -> None:
        self.terms = terms

    @lazy
    def key(self) -> int:
        """A hash that is the same in every run."""
        return hash(sum(hash((_hashed(c), *((a.key, _hashed(e)) for a, e in m))) for m, c in self.terms.items()))

    @lazy
    def factors(self) -> tuple[Factor, ...]:
        return tuple(dict.fromkeys(factor for monomial in self.terms for factor in monomial))

    @lazy
    def atoms(self) -> frozenset[Atom]:
        """Those at every depth."""
        return frozenset[Atom]().union(*(a.atoms for a, _ in self.factors))

    @lazy
    def free(self) -> frozenset[Atom]:
        return frozenset[Atom]().union(*(a.free for a, _ in self.factors))

    @lazy
    def height(self) -> int:
        return max((a.height for a, _ in self.factors), default=0)

    @lazy
    def is_integer(self) -> bool:
        integral = all(c.denominator == 1 for c in self.terms.values())
        return integral and all(a.is_integer and is_natural(e) for a, e in self.factors)

    @lazy
    def partial(self) -> bool:
        return any(may_fail(*factor) for factor in self.factors)

    @property
    def constant(self) -> Number:
        return self.terms.get((), 0)

    @property
    def number(self) -> Number | None:
        return self.constant if len(self.terms) == (() in self.terms) else None

    @property
    def single(self) -> Atom | None:
        """The atom that is all there is to it."""
        return self.factors[0][0] if len(self.factors) == 1 and self == self.factors[0][0].poly else None

    @lazy
    def _shape(self) -> int:
        return sum(hash((_hashed(c), shape(m))) for m, c in self.terms.items())

    def colour(self, colours: Mapping[Atom, int]) -> int:
        if self.free.isdisjoint(colours):
            return self._shape
        return sum(hash((_hashed(c), shape(m, colours))) for m, c in self.terms.items())

    def ordered(self) -> list[tuple[Monomial, Number]]:
        """Its terms, the constant last, in an order that renaming variables seldom changes."""
        return sorted(self.terms.items(), key=lambda t: (not t[0], shape(t[0]), [a.key for a, _ in t[0]]))

    def inner(self, *wanted: Kind) -> list[Atom]:
        """The atoms of these kinds at every depth, in a fixed order."""
        return sorted((a for a in self.atoms if a.kind in wanted), key=lambda a: a.key)

    def by_powers(self, of: Atom) -> dict[Number, Poly] | None:
        """The coefficient of each power of an atom, unless it also occurs inside another."""
        if any(a is not of and of in a.atoms for a, _ in self.factors):
            return None
        found: dict[Number, dict[Monomial, Number]] = {}
        for monomial, c in self.terms.items():
            found.setdefault(dict(monomial).get(of, 0), {})[without(monomial, of)] = c
        return {power: Poly(terms) for power, terms in found.items()}

    def solve(self, of: Atom) -> Poly | None:
        """The value of an atom at which this is 0, if it is linear in it, and an integer gets an integer value."""
        slope = self.terms.get(((of, 1),))
        if slope is None:
            return None
        value = of.poly - self * (1 / Fraction(slope))
        return value if of not in value.atoms and (value.is_integer or not of.is_integer) else None

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __neg__(self) -> Poly:
        return self * -1

    def __add__(self, other: Poly | Number) -> Poly:
        return add((self, other if isinstance(other, Poly) else number(other)))

    def __sub__(self, other: Poly | Number) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | Number) -> Poly:
        if not isinstance(other, Poly):
            return self if other == 1 else Poly({m: _plain(c * other) for m, c in self.terms.items() if other})
        if self is ONE:
            return other
        if other.number is not None or self.number is not None:
            return other * self.constant if other.number is None else self * other.constant
        if len(self.terms) * len(other.terms) > _MOST_TERMS:
            raise NoProof
        return add(term((*m, *n), c * d) for m, c in self.terms.items() for n, d in other.terms.items())

    def __pow__(self, power: int) -> Poly:
        if power < 2:
            return self if power else ONE
        if power > 4096:
            raise NoProof
        half = self ** (power // 2)
        return half * half * self ** (power % 2)


def _plain(value: Number) -> Number:
    return value.numerator if value.denominator == 1 else value


def number(value: Number) -> Poly:
    return Poly({(): _plain(value)} if value else {})


ZERO, ONE = number(0), number(1)


def add(parts: Iterable[Poly]) -> Poly:
    terms: dict[Monomial, Number] = {}
    for part in parts:
        for monomial, c in part.terms.items():
            terms[monomial] = terms.get(monomial, 0) + c
    return Poly({monomial: _plain(c) for monomial, c in terms.items() if c})


def multiply(parts: Iterable[Poly]) -> Poly:
    """It stops at a 0, so the parts that follow need not be computed."""
    result, factors, coefficient = ONE, list[Factor](), ONE.constant
    for part in parts:
        if len(part.terms) == 1:
            ((monomial, c),) = part.terms.items()
            factors += monomial
            coefficient *= c
        elif not (result := result * part):
            return result
    return result * term(factors, coefficient)


def term(factors: Iterable[Factor], coefficient: Number = 1) -> Poly:
    """A product of powers. A `base` stands for its argument, and is multiplied out where its power allows."""
    powers: dict[Atom, Number] = {}
    for factor, power in factors:
        powers[factor] = powers.get(factor, 0) + power
    kept, spilled = list[Factor](), list[Poly]()
    for factor, power in powers.items():
        if factor.kind in INDICATORS:
            power = 1
        elif factor.kind == kinds.BASE:
            count, inside = math.floor(power), factor.args[0]
            if inside.number is not None:
                coefficient, power = coefficient * Fraction(inside.number) ** count, power - count
            elif count > 0:
                spilled.append(inside**count)
                power -= count
        if power:
            kept.append((factor, _plain(power)))
    kept.sort(key=lambda factor: factor[0].key)
    product = Poly({tuple(kept): _plain(coefficient)})
    return multiply([product, *spilled]) if spilled else product


def without(monomial: Monomial, *atoms: Atom) -> Monomial:
    return tuple(factor for factor in monomial if factor[0] not in atoms)


def conditions(monomial: Monomial) -> list[Atom]:
    return [factor for factor, _ in monomial if factor.kind in INDICATORS]


def is_guard(p: Poly) -> bool:
    """Is it a plain sum of products of indicators? 1 − [i = j] is not."""
    return set(p.terms.values()) <= {1} and all(a.kind in INDICATORS for a, _ in p.factors)
