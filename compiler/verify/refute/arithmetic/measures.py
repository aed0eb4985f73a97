"""The range of an unknown, and how its values are weighted."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from .numbers import Infinite, Number


class MeasureKind(Enum):
    NORMAL = auto()
    """The standard one."""
    FLAT = auto()
    """That of length."""
    DISCRETE = auto()


@dataclass(frozen=True)
class Measure:
    kind: MeasureKind
    lo: Number
    hi: Number
    mass: Callable[[int], Number] | None = None
    least_terms: int = 32
    """How many of infinitely many outcomes must be looked at, whatever their mass."""


NORMAL = Measure(MeasureKind.NORMAL, Infinite(-1), Infinite(1))
LINE = Measure(MeasureKind.FLAT, Infinite(-1), Infinite(1))
