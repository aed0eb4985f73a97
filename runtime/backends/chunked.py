"""An executor that evaluates on more examples than a GPU can hold, a chunk at a time."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from eqc.compiler.kernel_lib.abi import Position
from eqc.runtime.manifest import Array
from eqc.runtime.mpi import Ranks

from .data_parallel import DataParallelExecutor
from .failures import CheckedExecutor

_COMBINE = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


class _Paused(Exception):
    """A chunk has given its part of an exchange whose result is not yet known."""


class ChunkedExecutor(DataParallelExecutor):
    """The chunks take the place of ranks, in turn. Each pass over them completes one more of the plan's exchanges.

    So a batch statistic is that of all the examples, and the results are those of one piece, up to rounding.
    """

    def __init__(self, checked: CheckedExecutor, ranks: Ranks, dtype: str, most: int) -> None:
        """`most` examples fit at once."""
        super().__init__(checked, ranks, dtype)
        self.most, self.found = most, dict[str, Array]()

    def start(self, inputs: Mapping[str, Any], batch: int | None = None, count: int = 1) -> None:
        self._take(inputs, count)
        self._start_on(inputs, self.most)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        own, known = self.ranks.chunk(self.count), list[Array]()
        chunks = [slice(first, min(own.stop, first + self.most)) for first in range(own.start, own.stop, self.most)]
        while (total := self._next_exchange(chunks or [own], known, position, seed)) is not None:
            known.append(total)
        position.step += 1
        return np.zeros(1)

    def _next_exchange(self, chunks: list[slice], known: list[Array], position: Position, seed: int) -> Array | None:
        """Its result. If none is left, the outputs are gathered."""
        parts, results = list[tuple[str, Array]](), list[dict[str, Array]]()
        plan = self.inner.plan
        by_example = {slot.name for slot in plan.memory if slot.examples}
        with_rows = [name for name, tensor in plan.shown.items() if tensor in by_example]

        def combine(kind: str, message: Array) -> None:
            if (result := next(earlier, None)) is None:
                total = _COMBINE[kind](parts.pop()[1], message) if parts else message.astype(float)
                parts.append((kind, total))
                raise _Paused
            message[:] = result

        self.inner.combine = combine
        for rows in chunks:
            earlier = iter(known)
            self.inner.load({name: array[rows] for name, array in self.data.items()}, rows, self.count, self.count)
            with suppress(_Paused):
                self.checked.advance(replace(position), seed)
                results.append(self.inner.outputs())
                if not with_rows:
                    break
        if parts:
            self.ranks.combine(*parts[0])
            return parts[0][1]
        self.found = results[0] | {name: np.concatenate([result[name] for result in results]) for name in with_rows}
        return None

    def outputs(self) -> dict[str, Array]:
        return self.found
