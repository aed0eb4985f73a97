"""The conditions that one evaluation runs under, what it has cost, and the ways in which it can end without a value.

Overloaded operators cannot be handed a context, so there is one ledger, as FLINT has one precision.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flint import ctx


class NoValue(Exception):
    """This point says nothing about the claim."""


class Undefined(NoValue):
    """The mathematics has no value here."""


class Undecided(NoValue):
    """A higher precision might give a value."""


class BeyondReach(NoValue):
    """There may be a value, but it cannot be computed at a fair cost. The message says why."""


class TooCostly(BeyondReach):
    pass


class OutOfTime(Exception):
    pass


@dataclass
class Ledger:
    deadline: float = math.inf
    spent: float = 0
    """Work, in units of about a microsecond. Counting it, and not time, makes a search repeatable."""
    limit: float = math.inf
    tie_bits: int = 0
    """If it is not 0, numbers that agree to this many binary places are taken for equal, and `reach` is kept."""
    assumed_ties: int = 0
    ties: int = 0
    """How many comparisons of real numbers came out equal."""
    reach: float = 0
    """The largest binary exponent met, of either sign. A near tie is a tie only if nothing was nearly that small."""
    moderate: bool = True
    """Quadrature can miss a narrow peak, and a series a late one, so neither is trusted at extreme values."""
    estimated: bool = False
    """Some error bound comes from comparing two approximations."""
    switches: list[Any] | None = None
    """If it is a list, it gathers the operands of each comparison, and of each function with an edge to its domain."""

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.limit:
            raise TooCostly("one evaluation takes too long")
        if time.monotonic() > self.deadline:
            raise OutOfTime

    @contextmanager
    def evaluation(self, bits: int, allowance: float, moderate: bool, tie_bits: int = 0) -> Iterator[None]:
        self.limit, self.moderate, self.tie_bits = self.spent + allowance, moderate, tie_bits
        self.assumed_ties, self.ties, self.reach, self.estimated, self.switches = 0, 0, 0, False, None
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        except RecursionError:
            raise BeyondReach("a recurrence is too deep") from None
        finally:
            self.limit, ctx.prec = math.inf, before


ledger = Ledger()
