"""The arithmetic of asymptotic series in a variable h that falls to 0."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Number, Poly

Order = Number | float
"""The only float is infinity."""


class Imprecise(Exception):
    """Too few terms were kept."""


@dataclass(frozen=True)
class Series:
    """exp(scale) (Σ terms[a] hᵃ + R), where R is O(hᵇ) for every b below `order`.

    A coefficient grows no faster than a power of log h. `scale` is 0, or has only terms that grow.
    """

    terms: Mapping[Number, Poly]
    order: Order = math.inf
    scale: Poly = ZERO

    @staticmethod
    def of(parts: Iterable[tuple[Number, Poly]], order: Order = math.inf, scale: Poly = ZERO) -> Series:
        terms: dict[Number, Poly] = {}
        for exponent, c in (part for part in parts if part[0] < order):
            terms[exponent] = terms.get(exponent, ZERO) + c
        return Series({a: terms[a] for a in sorted(terms) if terms[a]}, order, scale)

    @staticmethod
    def constant(value: Poly) -> Series:
        return Series.of([(0, value)])

    @property
    def low(self) -> Order:
        """No power of h in it is lower."""
        return min(self.terms, default=self.order)

    @property
    def is_zero(self) -> bool:
        return self.low == math.inf

    def map(self, change: Callable[[Poly], Poly]) -> Series:
        return Series.of(((a, change(c)) for a, c in self.terms.items()), self.order, self.scale)

    def cut(self, order: Order) -> Series:
        return Series.of(self.terms.items(), min(order, self.order), self.scale)

    def shifted(self, exponent: Number) -> Series:
        return Series({a + exponent: c for a, c in self.terms.items()}, self.order + exponent, self.scale)

    def above(self, exponent: Number) -> Series:
        return replace(self, terms={a: c for a, c in self.terms.items() if a > exponent})

    def __add__(self, other: Series) -> Series:
        assert self.scale == other.scale
        return Series.of((*self.terms.items(), *other.terms.items()), min(self.order, other.order), self.scale)

    def __mul__(self, other: Series | Poly) -> Series:
        if isinstance(other, Poly):
            return self.map(lambda c: c * other) if other else Series({})
        if self.is_zero or other.is_zero:
            return Series({})
        order = min(self.order + other.low, other.order + self.low)
        parts = ((a + e, c * d) for a, c in self.terms.items() for e, d in other.terms.items() if a + e < order)
        return Series.of(parts, order, self.scale + other.scale)

    def put_in(self, coefficients: list[Poly]) -> Series:
        """A smooth function of it, from the first Taylor coefficients at 0. It must tend to 0."""
        if self.low <= 0:
            raise Imprecise
        order, total, power = self.low * len(coefficients), Series({}), Series.constant(ONE)
        for c in coefficients:
            total, power = total + power * c, (power * self).cut(order)
        return total.cut(order)
