"""What a search for a counterexample ends in. Names are the user's, and values are ready to print."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Counterexample:
    sizes: Mapping[str, int]
    """Those that the spec leaves open."""
    left: str
    right: str
    """The two sides' values at `element`, or their shapes."""
    shapes_differ: bool = False
    indices: Mapping[str, int] = field(default_factory=dict)
    """The claim's own."""
    values: Mapping[str, str] = field(default_factory=dict)
    element: tuple[int, ...] = ()
    """Counted from 1. Empty for scalars and for whole matrices."""
    detail: str = ""
    """What the two values do not show, such as a difference beyond their last digit."""
    remarks: tuple[str, ...] = ()
    """How the link might be mended. Each held at further points."""


@dataclass(frozen=True)
class Held:
    points: int
    detail: str
    """The extent of the search, as in `at 120 points, with sizes from 1 to 8`."""
    conditions: tuple[str, ...] = ()
    """What failed at the points that were left out, though they met the claim's restrictions."""


@dataclass(frozen=True)
class Inconclusive:
    reason: str
    conditions: tuple[str, ...] = ()
    """As for Held."""


Outcome = Counterexample | Held | Inconclusive
