"""Derivatives of any order, taken on the numbers themselves and with no use of the compiler's calculus.

A `Taped` number records how it moves with those that it was made from. One sweep back over the tape then gives its
derivative by every element of a tensor, which is what a claim about a large layer needs. The recorded slopes are
numbers of a lower level, so they may be on a tape of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from operator import mul
from typing import Any

from flint import fmpq

from .budget import Undefined, budget
from .functions import LOG
from .numbers import (
    Comparator,
    Function,
    Infinite,
    Lifted,
    Number,
    either_way,
    infinite,
    is_zero,
    level,
    plain,
    power,
    sign,
)

_UNREACHED = fmpq(0)
Slopes = tuple[Sequence[int], Sequence[Number]]
"""Positions on the tape, and the derivative by each."""


class _NoSlope(Lifted):
    """A derivative that does not exist. It spoils only the paths that pass through it."""

    level = 1 << 30

    def __add__(self, other: Number) -> Number:
        return self

    def either_way(self) -> Number:
        return self

    __mul__ = __add__


NO_SLOPE = _NoSlope()


class Tape:
    def __init__(self, level: int) -> None:
        self.level = level
        self.entries: list[tuple[Slopes, ...]] = [()]  # position 0 stands for every constant
        self.marks: dict[Any, list[int]] = {}

    def record(self, value: Number, *slopes: Slopes) -> Taped:
        self.entries.append(slopes)
        return Taped(self, value, len(self.entries) - 1)

    def vary(self, key: Hashable, value: Number) -> Number:
        """`value`, moved by the variable that `key` names."""
        self.marks.setdefault(key, []).append(len(self.entries))
        return self.record(value) if level(value) < self.level else value + self.record(0)

    def swept(self, result: Taped) -> list[Number]:
        """The derivative of the result by each position before it."""
        adjoints: list[Number] = [_UNREACHED] * (result.position + 1)
        adjoints[-1], work = 1, len(adjoints) // 8
        for position in range(result.position, 0, -1):
            if (adjoint := adjoints[position]) is not _UNREACHED:
                for positions, slopes in self.entries[position]:
                    work += 1 + len(positions)
                    for source, slope in zip(positions, slopes, strict=True):
                        adjoints[source] += adjoint * slope
                if work > 10_000:
                    budget.spend(work / 2)
                    work = 0
        budget.spend(work / 2)
        return adjoints

    def gradient(self, result: Number) -> Callable[[Hashable], Number]:
        adjoints = self.swept(result) if level(result) == self.level else []

        def by(key: Hashable) -> Number:
            total = sum(adjoints[source] for source in self.marks.get(key, ()) if source < len(adjoints))
            if total is NO_SLOPE:
                raise Undefined
            return total

        return by


class Taped(Lifted):
    __slots__ = ("level", "position", "tape", "value")

    def __init__(self, tape: Tape, value: Number, position: int) -> None:
        self.tape, self.level, self.value, self.position = tape, tape.level, value, position

    def _inner(self, x: Number) -> Number:
        return x.value if isinstance(x, Taped) and x.level == self.level else x

    def __add__(self, other: Number) -> Number:
        if isinstance(other, Lifted) and other.level >= self.level:
            if not (isinstance(other, Taped) and other.level == self.level):
                return other + self
            return self.tape.record(self.value + other.value, ((self.position, other.position), (1, 1)))
        return self if is_zero(other) else Taped(self.tape, self.value + other, self.position)

    def __mul__(self, other: Number) -> Number:
        if isinstance(other, Lifted) and other.level >= self.level:
            if not (isinstance(other, Taped) and other.level == self.level):
                return other * self
            slopes = (self.position, other.position), (other.value, self.value)
            return self.tape.record(self.value * other.value, slopes)
        return self.tape.record(self.value * other, ((self.position,), (other,)))

    def plain(self) -> Number:
        return plain(self.value)

    def direction(self) -> int:
        return sign(self.value)

    def infinite(self) -> Infinite | None:
        return infinite(self.value)

    def either_way(self) -> Number:
        """An error is a small difference of large terms. So are its derivatives, which must cancel before they blur."""
        adjoints = self.tape.swept(self)
        positions = [source for marks in self.tape.marks.values() for source in marks if source < len(adjoints)]
        return self.tape.record(
            either_way(self.value), (positions, [either_way(adjoints[source]) for source in positions])
        )

    def apply(self, function: Function) -> Number:
        if function.starts_at_zero:
            self._note(self, 0, edge=True)
        result = function(self.value)
        if function.jumps:
            self._note(self, result)
        if function.slope is None:
            return result
        return self.tape.record(result, ((self.position,), (_or_none(function.slope, self.value, result),)))

    def raised(self, base: Number, exponent: Number) -> Number:
        x, p = self._inner(base), self._inner(exponent)
        if x is not base and type(p) is not int:
            self._note(base, 0, edge=True)
        result, slopes = power(x, p), list[Slopes]()
        if x is not base:
            slopes.append(((base.position,), (_or_none(_by_base, x, p),)))
        if p is not exponent:
            slopes.append(((exponent.position,), (_or_none(_by_exponent, x, p, result),)))
        return self.tape.record(result, *slopes)

    def compared(self, comparator: Comparator, a: Number, b: Number) -> Number:
        self._note(a, b)
        return comparator(self._inner(a), self._inner(b))

    def _note(self, a: Number, b: Number, edge: bool = False) -> None:
        if budget.switches is not None and self.level == 1:
            budget.switches.append((a, b, edge))


def _or_none(slope: Callable[..., Number], *arguments: Number) -> Number:
    try:
        return slope(*arguments)
    except Undefined:
        return NO_SLOPE


def _by_base(x: Number, p: Number) -> Number:
    return 0 if is_zero(p) else p * power(x, p - 1)


def _by_exponent(x: Number, p: Number, result: Number) -> Number:
    if is_zero(x) and sign(p) == 0:
        raise Undefined
    return 0 if is_zero(x) else result * LOG(x)


class Row:
    """Numbers that take part in many inner products, so that each product is one entry of the tape."""

    def __init__(self, values: Sequence[Number]) -> None:
        self.values = values
        self.outermost = max(values, key=level, default=0)
        self.level = level(self.outermost)

    @cached_property
    def opened(self) -> tuple[Row, list[int]]:
        """The values beneath the outermost tape, and their positions on it."""
        own = [level(x) == self.level for x in self.values]
        pairs = list(zip(self.values, own, strict=True))
        return Row([x.value if taped else x for x, taped in pairs]), [x.position if taped else 0 for x, taped in pairs]

    def dot(self, other: Row) -> Number:
        top = self.outermost if self.level >= other.level else other.outermost
        if not isinstance(top, Taped):
            return sum(map(mul, self.values, other.values))
        (a, in_a), (b, in_b) = (row.opened if row.level == top.level else (row, None) for row in (self, other))
        slopes = [(positions, facing.values) for positions, facing in ((in_a, b), (in_b, a)) if positions]
        return top.tape.record(a.dot(b), *slopes)
