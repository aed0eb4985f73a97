"""The conditions that one evaluation runs under, what it has cost, and the ways in which it can end without a value.

Overloaded operators cannot be handed a context, so there is one budget, as FLINT has one precision.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flint import ctx

CHECKED_BITS = 40


class NoValue(Exception):
    """This point says nothing about the claim."""


class Undefined(NoValue):
    """The mathematics has no value here."""


class Impossible(Undefined):
    """A draw has a value whose probability is 0. That takes nothing from what a claim is about."""


class Kept(Exception):
    """An evaluation bar does not replace this element."""


class Undecided(NoValue):
    """A higher precision might give a value."""


class OutOfBudget(NoValue):
    """There may be a value, but it cannot be computed at a fair cost. The message says why."""


class TooCostly(OutOfBudget):
    pass


class Diverges(OutOfBudget):
    """An integral or a series does not settle."""


class Unconfirmed(OutOfBudget):
    """The claim seems to fail, on an estimate that cannot be trusted."""


class OutOfTime(Exception):
    pass


class _Spent(Exception):
    pass


@dataclass
class Budget:
    deadline: float = math.inf
    spent: float = 0
    """Work, in units of about a microsecond. Counting it, and not time, makes a search repeatable."""
    horizon: float = math.inf
    """Where the present stage of the search ends."""
    limit: float = math.inf
    """Where the present evaluation is given up."""
    rate: float = 1
    """What an operation costs in this evaluation, against one on plain numbers of the usual precision."""
    tie_bits: int = 0
    """If it is not 0, numbers that agree to this many binary places are taken for equal, and `reach` is kept."""
    assumed_ties: int = 0
    ties: int = 0
    """How many comparisons of real numbers came out equal."""
    reach: float = 0
    """The largest binary exponent met, of either sign. A near tie is a tie only if nothing was nearly that small."""
    estimated: bool = False
    """Some error bound comes from comparing two approximations."""
    checked_bits: int = CHECKED_BITS
    """To how many binary places an estimate is compared with a certain bound."""
    is_confirming: bool = False
    """A counterexample is at stake, so a value is no more precise than its check."""
    trusted_up_to: float = math.inf
    """Some estimate has no such bound, and its samples reach only the features that numbers of this size can make."""
    nested: int = 0
    """How many numerical integrals are under way."""
    switches: list[tuple[Any, Any, bool]] | None = None
    """If it is a list, it gathers each pair that is compared, and whether that is to test a function's domain."""

    def spend(self, work: float) -> None:
        self.spent += work * self.rate
        if self.spent > self.limit:
            raise TooCostly("one evaluation takes too long")
        if self.spent > self.horizon:
            raise _Spent
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def trust_up_to(self, size: float) -> None:
        self.trusted_up_to = min(self.trusted_up_to, size)

    @contextmanager
    def stage(self, work: float) -> Iterator[None]:
        """The body is left, wherever it has got to, once it has done this much."""
        outer, self.horizon = self.horizon, min(self.horizon, self.spent + work)
        try:
            yield
        except _Spent:
            if self.spent > outer:
                raise
        finally:
            self.horizon = outer

    @contextmanager
    def limited(self, work: float) -> Iterator[None]:
        """The evaluation is given up if this part of it takes more."""
        outer, self.limit = self.limit, min(self.limit, self.spent + work)
        try:
            yield
        finally:
            self.limit = outer

    @contextmanager
    def evaluation(self, bits: int, allowance: float = math.inf, tie_bits: int = 0, rate: float = 1) -> Iterator[None]:
        self.limit, self.tie_bits, self.rate = self.spent + allowance, tie_bits, rate * max(1, bits / 1024)
        self.assumed_ties = self.ties = self.nested = 0
        self.reach, self.estimated, self.switches = 0, False, None
        self.checked_bits, self.is_confirming, self.trusted_up_to = CHECKED_BITS, False, math.inf
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        except RecursionError:
            raise OutOfBudget("a recurrence is too deep") from None
        finally:
            self.limit, self.rate, self.tie_bits, ctx.prec = math.inf, 1, 0, before


budget = Budget()
