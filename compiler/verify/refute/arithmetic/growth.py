"""The orders of growth as x tends to ∞ that asymptotic expansions are made of: powers, logarithms and exponentials."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .numbers import EXACT, Number, is_zero, sign

Rate = tuple[Number, Number]
"""The rationals (a, b) stand for xᵃ (log x)ᵇ, which tends to ∞, and (0, 0) for log log x. They compare as pairs."""
LOG_X, LOG_LOG_X = (0, 1), (0, 0)


class Growth:
    """exp(Σ weight × rate), with the fastest rate first. So x³ has the one part (LOG_X, 3)."""

    __slots__ = ("parts",)

    def __init__(self, parts: Sequence[tuple[Rate, Number]]) -> None:
        self.parts = [part for part in parts if not is_zero(part[1])]

    def _beside(self, other: Growth) -> Iterator[tuple[Rate, Number, Number]]:
        """Each rate of either, with its two weights."""
        a, b, m, n = self.parts, other.parts, 0, 0
        while m < len(a) or n < len(b):
            in_a, in_b = m < len(a), n < len(b)
            if in_a and in_b:
                in_a, in_b = a[m][0] >= b[n][0], b[n][0] >= a[m][0]
            yield a[m][0] if in_a else b[n][0], a[m][1] if in_a else 0, b[n][1] if in_b else 0
            m, n = m + in_a, n + in_b

    def __mul__(self, other: Growth) -> Growth:
        return Growth([(rate, a + b) for rate, a, b in self._beside(other)])

    def __pow__(self, exponent: Number) -> Growth:
        return Growth([(rate, weight * exponent) for rate, weight in self.parts])

    def compare(self, other: Growth) -> int:
        """1 if its ratio to the other tends to ∞, and -1 if to 0."""
        for _, a, b in self._beside(other):
            if a is not b and (way := sign(a - b)):
                return way
        return 0

    def as_rate(self) -> Rate | None:
        """None unless it is a rational power of x times one of log x."""
        powers = dict(self.parts)
        rate = powers.pop(LOG_X, 0), powers.pop(LOG_LOG_X, 0)
        return None if powers or any(type(exponent) not in EXACT for exponent in rate) else rate

    def degree(self) -> int | None:
        """None unless it is x to a whole power that is not negative."""
        rate = self.as_rate()
        return int(rate[0]) if rate and rate[0] >= 0 and rate == (int(rate[0]), 0) else None

    def logarithm(self) -> list[tuple[Growth, Number]] | None:
        """As terms. None if that takes log log x."""
        if any(rate == LOG_LOG_X for rate, _ in self.parts):
            return None
        return [(Growth([(LOG_X, a), (LOG_LOG_X, b)]), weight) for (a, b), weight in self.parts]


UNIT, X = Growth([]), Growth([(LOG_X, 1)])
