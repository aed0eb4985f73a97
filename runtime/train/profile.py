"""Where a training run's time goes: from an executor's timers to one row for each line of the spec."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from eqc.runtime.backends.select import Backend
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array


@dataclass
class Cost:
    """Of the mean step."""

    seconds: float = 0
    flops: float = 0


@dataclass
class Row:
    """A line of the spec. Line 0 is the fetching of minibatches."""

    file: str
    line: int
    text: str
    forward: Cost = field(default_factory=Cost)
    backward: Cost = field(default_factory=Cost)


class Profile:
    def __init__(self, backend: Backend) -> None:
        if backend != Backend.CPU:
            raise UsageError(f"only the cpu back end can be profiled, and not {backend}")
        self.seconds, self._batches, self._timings = 0.0, Counter[int](), list[Any]()

    def add(self, executor: Any, seconds: float, batches: Array) -> None:
        """Note some more steps, with these numbers of examples."""
        self.seconds, self._timings = self.seconds + seconds, executor.timings()
        self._batches.update(batches.tolist())

    @property
    def steps(self) -> int:
        return self._batches.total()

    @property
    def step_seconds(self) -> float:
        return self.seconds / max(1, self.steps)

    def rows(self) -> list[Row]:
        rows: dict[tuple[str, int], Row] = {}
        for seconds, charges in self._timings:
            points = [sum(count * size**c.power for size, count in self._batches.items()) for c in charges]
            weights = [charge.weight * count for charge, count in zip(charges, points, strict=True)]
            for charge, count, weight in zip(charges, points, weights, strict=True):
                row = rows.setdefault((charge.file, charge.line), Row(charge.file, charge.line, charge.text))
                cost = row.backward if charge.backward else row.forward
                cost.seconds += seconds * weight / (sum(weights) or 1) / self.steps
                cost.flops += charge.flops * count / self.steps
        return [rows[key] for key in sorted(rows)]
