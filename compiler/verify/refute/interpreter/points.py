"""A point of the search: sizes, and the free *coordinates* from which every input is built.

A coordinate may take any value in its range without taking its tensor out of its domain, so that the solver, the
descent and the shrinker need know nothing about domains. Coordinates are drawn in some style when they are first read.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from random import Random
from typing import Any

from flint import arb, fmpq

from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.verify.refute.arithmetic.budget import Undefined
from eqc.compiler.verify.refute.arithmetic.numbers import Number

from .inverse_index import Element

Key = tuple[str, Element]


class Manner(StrEnum):
    """How the coordinates of one tensor are drawn."""

    GENERIC = auto()
    """Fractions of moderate size, no two of which are likely to be related."""
    POSITIVE = auto()
    NEGATIVE = auto()
    SMALL = auto()
    """Integers."""
    FRACTION = auto()
    ZERO = auto()
    ONE = auto()
    SIMPLEST = auto()
    LEVEL = auto()
    """All are equal."""
    ECHO = auto()
    """They equal those of other tensors."""
    ENDS = auto()
    """Of their ranges."""
    SPARSE = auto()
    MIXED = auto()
    LARGE = auto()
    TINY = auto()
    LITERAL = auto()
    """Near the numbers that the claim names."""
    WILD = auto()
    """Mixed, with extreme values too."""
    SKEWED = auto()
    """Generic, and a density with no formula is then not normal."""
    QUADRATIC = auto()
    """Integers, and a function with no formula is then a quadratic, which may well have a minimum."""
    SYM = SetKind.SYM
    SPD = SetKind.SPD
    SEMIDEFINITE = auto()
    ORTH = SetKind.ORTH
    """Those that are sets of matrices equal their SetKind, so that one table builds both."""


MODERATE = (
    Manner.GENERIC,
    Manner.SMALL,
    Manner.POSITIVE,
    Manner.NEGATIVE,
    Manner.ZERO,
    Manner.ONE,
    Manner.LEVEL,
    Manner.ECHO,
    Manner.ENDS,
    Manner.SPARSE,
    Manner.MIXED,
)
EXTREME = (Manner.LARGE, Manner.TINY, Manner.LITERAL, Manner.WILD)
STRUCTURED = (Manner.SYM, Manner.SPD, Manner.SEMIDEFINITE, Manner.ORTH)
"""For a matrix that has no domain of its own."""

_SMALL = [fmpq(n) for n in (1, -1, 2, 1, -2, 0, 3, 1, -1, 2, 0)]
_FRACTIONS = [fmpq(n, d) for n, d in ((1, 2), (-1, 2), (1, 3), (3, 2), (1, 4), (4, 1), (-3, 1))]
_POWERS_OF_TEN = (1, 1, 2, 2, 3, 3, 6, 9, 15, 30, 100)


@dataclass(frozen=True)
class Range:
    lo: fmpq | None = None
    hi: fmpq | None = None
    open_ends: tuple[bool, bool] = (False, False)
    is_integer: bool = False
    members: tuple[int, ...] = ()

    def holds(self, x: Number) -> bool:
        if self.is_integer and (isinstance(x, arb) or x.q != 1 or (self.members and x not in self.members)):
            return False
        above = self.lo is None or (x > self.lo if self.open_ends[0] else x >= self.lo)
        return above and (self.hi is None or (x < self.hi if self.open_ends[1] else x <= self.hi))

    def fitted(self, x: fmpq, generator: Random) -> fmpq:
        """A member that is like `x`: small where that is small, and near an end where that is extreme."""
        if self.members:
            return fmpq(generator.choice(self.members))
        if self.is_integer:
            return self._integer(x, generator)
        if self.holds(x):
            return x
        if self.lo is None or self.hi is None:
            distance = abs(x) or fmpq(int(any(self.open_ends)))
            return self.hi - distance if self.lo is None else self.lo + distance
        share = abs(x) / (1 + abs(x))
        near, far = (self.lo, self.hi) if x >= 0 else (self.hi, self.lo)
        for value in (near + (far - near) * share, (near + far) / 2):
            if self.holds(value):
                return value
        raise Undefined

    def _integer(self, x: fmpq, generator: Random) -> fmpq:
        if self.holds(x):
            return x
        lo = None if self.lo is None else int((self.lo + self.open_ends[0]).floor())
        hi = None if self.hi is None else int((self.hi - self.open_ends[1]).ceil())
        if lo is not None and hi is not None:
            if lo > hi:
                raise Undefined
            return fmpq(generator.randint(lo, hi))
        steps = int((3 * x).floor())
        return fmpq(lo + abs(steps) if lo is not None else steps if hi is None else hi - abs(steps))

    def ends(self) -> list[fmpq]:
        return [end for end in (self.lo, self.hi) if end is not None and self.holds(end)]


REALS = Range()


class Style:
    """How one point's coordinates are drawn. Each tensor has one of `manners`."""

    def __init__(self, generator: Random, manners: Sequence[Manner], literals: Sequence[fmpq] = ()) -> None:
        self.generator, self.manners, self.literals = generator, manners, literals
        self._chosen: dict[Any, Any] = {}

    def manner(self, name: str) -> Manner:
        if name not in self._chosen:
            self._chosen[name] = self.generator.choice(self.manners)
        return Manner(self._chosen[name])

    def draw(self, key: Key, limits: Range) -> fmpq:
        manner = self.manner(key[0])
        if manner in (Manner.LEVEL, Manner.ECHO):  # equal entries, or tensors that are equal to each other
            shared = (manner, key[0] if manner == Manner.LEVEL else key[1], limits)
            return self._chosen.setdefault(shared, self._drawn(Manner.GENERIC, limits))
        return self._drawn(manner, limits)

    def _drawn(self, manner: Manner, limits: Range) -> fmpq:
        choice = self.generator.choice
        if manner in (Manner.MIXED, Manner.WILD):
            manner = choice(
                (
                    Manner.GENERIC,
                    Manner.SMALL,
                    Manner.FRACTION,
                    Manner.ENDS,
                    *(EXTREME[:3] * 2 if manner == Manner.WILD else ()),
                )
            )
        if manner == Manner.ENDS and (ends := limits.ends()):
            return choice(ends)
        if manner == Manner.SIMPLEST:
            return next((x for x in (fmpq(0), *_SMALL) if limits.holds(x)), None) or self._drawn(Manner.ZERO, limits)
        return limits.fitted(self._number(manner), self.generator)

    def _number(self, manner: Manner) -> fmpq:
        choice, bits = self.generator.choice, self.generator.getrandbits
        match manner:
            case Manner.ZERO | Manner.ONE:
                return fmpq(manner == Manner.ONE)
            case Manner.SMALL | Manner.ENDS | Manner.QUADRATIC:
                return choice(_SMALL)
            case Manner.FRACTION:
                return choice(_FRACTIONS)
            case Manner.SPARSE if bits(1):
                return fmpq(0)
            case Manner.LARGE | Manner.TINY:
                scale = fmpq(10) ** (choice(_POWERS_OF_TEN) * (1 if manner == Manner.LARGE else -1))
                return scale * choice((1, -1)) * self.generator.randint(1, 9)
            case Manner.LITERAL if self.literals:
                near = choice((0, 0, 0, 1, -1, fmpq(1, 1000), fmpq(-1, 1000)))
                return choice(self.literals) * choice((1, 1, -1)) * choice((1, 1, 1, 1, 2, fmpq(1, 2))) + near
        size = fmpq(2 * bits(11) + 257, 2048 if bits(2) else 1024)
        return size if manner == Manner.POSITIVE or (manner != Manner.NEGATIVE and bits(1)) else -size


@dataclass(frozen=True)
class Point:
    sizes: Mapping[str, Any]
    style: Style
    coordinates: dict[Key, Number] = field(default_factory=dict)
    """Rationals, or narrow balls around the solution of an equation that has no rational one."""
    ranges: dict[Key, Range] = field(default_factory=dict)

    def coordinate(self, key: Key, limits: Range, scale: fmpq | None = None) -> Number:
        value = self.coordinates.get(key)
        if value is None:
            value = self.style.draw(key, limits)
            value = self.coordinates[key] = value if scale is None else value * scale
            self.ranges[key] = limits
        return value

    def moved(self, changes: Mapping[Key, Number]) -> Point:
        return replace(self, coordinates={**self.coordinates, **changes})

    @property
    def is_exact(self) -> bool:
        return arb not in set(map(type, self.coordinates.values()))

    @property
    def is_ordinary(self) -> bool:
        """It was not drawn in an extreme style."""
        return set(self.style.manners).isdisjoint(EXTREME)

    @property
    def is_moderate(self) -> bool:
        """Quadrature can miss a narrow peak, and a series a late one, so neither is trusted at other points."""
        return all(x == 0 or 1 < abs(100 * x) < 2000 for x in self.coordinates.values())
