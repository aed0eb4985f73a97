"""What a fit gives, and how it is shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from eqc.runtime.manifest import Array

HEADS = ("", "estimate", "standard error", "95% interval")


class Status(StrEnum):
    FREE = ""
    AT_BOUND = "at its bound"
    RESTS_ON_BOUND = "rests on a parameter at its bound"
    UNDETERMINED = "not determined by the data"
    MOVING = "has not settled"


@dataclass(frozen=True)
class Estimate:
    """Of a parameter or a report. Where there is no error, it and the interval are NaN."""

    estimate: Array
    standard_error: Array
    interval: Array
    """Its last axis has the two ends."""
    status: Array
    """Of texts: empty, or why an entry has no error."""
    symbols: Array
    """How each entry is written."""

    def record(self) -> dict[str, Any]:
        """For JSON."""
        numbers = {"estimate": self.estimate, "standard_error": self.standard_error, "interval": self.interval}
        lists = {key: np.ma.masked_invalid(x).tolist() for key, x in numbers.items()}
        is_missing = self.estimate.ndim == 0 and np.isnan(self.standard_error)
        return lists | ({"interval": None} if is_missing else {}) | {"status": self.status.tolist()}

    def rows(self) -> Iterator[tuple[str, str, str, str]]:
        for at in np.ndindex(self.estimate.shape):
            value, error, (lo, hi) = self.estimate[at], self.standard_error[at], self.interval[at]
            if np.isnan(error):
                yield str(self.symbols[at]), f"{value:.6g}", str(self.status[at]), ""
            else:
                digits = 6 if not value or not error else int(np.clip(np.log10(abs(value) / error) + 3, 6, 15))
                shown = f"{value:.{digits}g}", f"{error:.4g}", f"{lo:.{digits}g} to {hi:.{digits}g}"
                yield str(self.symbols[at]), *shown


@dataclass(frozen=True, repr=False)
class Fit:
    """It prints as a table."""

    converged: bool
    loss: float
    """The objective, as it is written."""
    parameters: Mapping[str, Estimate]
    reports: Mapping[str, Estimate]
    headline: str
    notes: Sequence[str]
    """What the errors are, and whatever else the reader should know."""
    model: Any = field(default=None, compare=False)
    """The `Model`, with the estimates as its parameters."""

    def rows(self) -> list[tuple[str, str, str, str]]:
        return [row for own in (*self.parameters.values(), *self.reports.values()) for row in own.rows()]

    def record(self) -> dict[str, Any]:
        tables = {"parameters": self.parameters, "reports": self.reports}
        found = {title: {key: own.record() for key, own in table.items()} for title, table in tables.items()}
        loss = self.loss if np.isfinite(self.loss) else None
        return {"converged": self.converged, "loss": loss, **found, "notes": [self.headline, *self.notes]}

    def __repr__(self) -> str:
        rows = [HEADS, *self.rows()]
        widths = [max(len(row[k]) for row in rows if k < 2 or row[3]) for k in range(3)]
        lines = ("  ".join([*map(str.ljust, row, widths), row[3]]).rstrip() for row in rows)
        return "\n".join([self.headline, "", *lines, "", *self.notes])
