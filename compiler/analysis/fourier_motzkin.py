"""Linear inequalities over the integers in; the bounds that they put on a variable, or a contradiction, out.

Fourier–Motzkin elimination, which divides each new inequality by its common factor and rounds its constant down. What
it finds holds at every integer point. It may miss a tighter bound, or a contradiction, that only divisibility shows.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Variable = TypeVar("Variable", bound=Hashable)
System = Iterable[Mapping[Variable, int]]
"""Each inequality has the coefficients of a sum that is at least 0. The constant has a key too: `one`."""

_Row = dict[int, int]
"""The variables are numbered, since comparing the callers' own would take most of the time. 0 is the constant."""


def bounds(system: System[Variable], one: Variable, target: Variable, most_rows: int) -> tuple[float, float]:
    """A least and a greatest value for `target`. The least is the greater if no point exists."""
    rows = _projected(system, [one, target], most_rows)
    if rows is None:
        return math.inf, -math.inf
    lo, hi = -math.inf, math.inf
    for row in rows:
        coefficient, constant = row.get(1, 0), row.get(0, 0)
        if coefficient > 0:
            lo = max(lo, -(constant // coefficient))
        elif coefficient < 0:
            hi = min(hi, constant // -coefficient)
    return lo, hi


def is_infeasible(system: System[Variable], one: Variable, most_rows: int) -> bool:
    """True only if no point exists."""
    return _projected(system, [one], most_rows) is None


def _projected(system: System[Variable], kept: list[Variable], most_rows: int) -> list[_Row] | None:
    """Inequalities in the `kept` keys alone, numbered in that order. None for a contradiction."""
    numbers = {key: number for number, key in enumerate(kept)}
    rows = [{numbers.setdefault(key, len(numbers)): c for key, c in row.items() if c} for row in system]
    first = len(kept)
    while not any(len(row) == 1 and row.get(0, 0) < 0 for row in rows):
        uses = Counter(variable for row in rows for variable in row if variable >= first)
        if not uses:
            return rows
        rows = _eliminated(rows, min(uses, key=uses.__getitem__), most_rows)
    return None


def _eliminated(rows: list[_Row], variable: int, most_rows: int) -> list[_Row]:
    result = [row for row in rows if variable not in row]
    uppers = [row for row in rows if row.get(variable, 0) < 0]
    for lower in (row for row in rows if row.get(variable, 0) > 0):
        for upper in uppers:
            if len(result) >= most_rows:  # leaving one out only loosens the bounds
                return result
            a, b = -upper[variable], lower[variable]
            total = {v: c for v in lower | upper if (c := a * lower.get(v, 0) + b * upper.get(v, 0))}
            common = math.gcd(*(c for v, c in total.items() if v)) or 1
            if (tightened := {v: c // common for v, c in total.items()}) not in result:
                result.append(tightened)
    return result
