"""An executor that takes one rank's chunk of each minibatch."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array
from eqc.runtime.mpi import Ranks

from .failures import CheckedExecutor


class DataParallelExecutor:
    """Every rank orders an epoch as one process would, and copies only its own rows of each minibatch."""

    def __init__(self, checked: CheckedExecutor, ranks: Ranks, dtype: str) -> None:
        """`checked` stands for a compiled executor whose plan has exchanges. It gets no second try."""
        self.checked, self.inner = CheckedExecutor(checked.executor, checked.reasons), checked.executor
        self.ranks, self.inner.combine = ranks, ranks.combine
        if not ranks.agree((dtype, self.inner.protocol(self.inner.plan))):
            hint = "give them all the same spec, sizes, dtype, back end and version of eqc"
            raise UsageError("the ranks would exchange different sums", hint)

    def outputs(self) -> dict[str, Array]:
        return dict(self.inner.outputs())

    def changed(self) -> dict[str, Array]:
        return dict(self.inner.changed())

    def finite(self) -> list[str]:
        return []

    def timings(self) -> Any:
        return self.inner.timings()

    def sizes(self, batch: int) -> dict[str, int]:
        return dict(self.inner.sizes(-(-batch // self.ranks.size)))

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        self._take(inputs, count)
        self.batch, self.shuffled = min(batch or self.count, self.count), (-1, -1, np.arange(0))
        self._start_on(inputs, -(-self.batch // self.ranks.size))
        if self.batch == self.count:
            self._load(self.ranks.chunk(self.count), self.count)

    def _take(self, inputs: Mapping[str, Any], count: int) -> None:
        self.data = {name: inputs[name] for name in self.inner.plan.fetched}
        self.count = next(map(len, self.data.values()), count)

    def _start_on(self, inputs: Mapping[str, Any], rows: int) -> None:
        blank = {name: np.zeros((rows, *array.shape[1:]), np.float32) for name, array in self.data.items()}
        self.inner.start({**{name: inputs[name] for name in self.inner.plan.inputs}, **blank}, rows, rows)

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        self.inner.refresh(name, at)

    def _load(self, rows: Any, total: int) -> None:
        own = {name: array[rows] for name, array in self.data.items()}
        self.inner.load(own, self.ranks.chunk(total), total, self.count)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        losses: list[float] = []
        while len(losses) < steps and all(map(math.isfinite, losses[-1:])):
            total = min(self.batch, self.count - position.row)
            if self.batch < self.count:
                if self.shuffled[:2] != (seed, position.epoch):
                    self.shuffled = seed, position.epoch, self.inner.epoch_order(self.count, seed, position.epoch)
                self._load(self.shuffled[2][position.row : position.row + total][self.ranks.chunk(total)], total)
            losses += self.checked.advance(Position(position.step), seed).tolist()
            position.step, position.row = position.step + 1, (position.row + total) % self.count
            position.epoch += position.row == 0
        return np.array(losses)
