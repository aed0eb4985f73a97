"""The training loop. Steps run in compiled chunks that are short enough for Ctrl-C to be heard."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Array
from .errors import Diverged, UsageError, hinted
from .manifest import Request
from .session import TRAINING, Session

_CHUNK_SECONDS, _LONGEST_CHUNK, _MOST_POINTS = 0.25, 1 << 18, 1000


def positive(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or not least <= int(value) < 2**60:
        raise UsageError(f"{name} must be an integer of at least {least}, and is {value!r}")
    return int(value)


class Run:
    """One call of `fit`. Iterating takes the steps; after each chunk the session holds a whole, finite state."""

    def __init__(
        self, session: Session, data: Mapping[str, Any], steps: int | None, epochs: int | None, batch: int | None
    ) -> None:
        if not session.manifest.trains:
            raise UsageError(hinted(f"{session.spec.name} has nothing to train", "add a line such as: minimize L"))
        if steps is not None and epochs is not None:
            raise UsageError("give a number of steps or of epochs, and not both")
        if steps is None and epochs is None:
            steps, epochs = (
                int(x) if (x := session.manifest.settings.get(key)) else None for key in ("steps", "epochs")
            )
        if steps is None and epochs is None:
            raise UsageError(
                hinted("give a number of steps or of epochs", "or put a default in the spec: train with steps = 1000")
            )
        batch = None if batch is None else positive("the batch size", batch)
        session.learn_sizes(data)
        self.inputs = session.inputs(session.manifest.step_needs, data, "training")
        session.require_sizes(session.manifest.objectives)
        self.session, self.count = session, session.example_count(self.inputs, batch or 1)
        self.batch = min(batch or self.count, self.count)
        per_epoch = -(-self.count // self.batch)
        self.steps = positive("steps", steps, 0) if epochs is None else per_epoch * positive("epochs", epochs, 0)
        self.taken, self.loss = 0, math.nan
        self._window = -(-self.steps // _MOST_POINTS) or 1
        self._sums = np.zeros(-(-self.steps // self._window))
        self._first = session.progress.position.step

    def __iter__(self) -> Iterator[int]:
        session, progress = self.session, self.session.progress
        machine = session.started(Request("step", (), session.pinned(self.inputs)), self.inputs, self.batch, self.count)
        position, params = replace(progress.position), session.manifest.having("param")
        if position.row and (progress.examples != self.count or self.batch == self.count):
            position.epoch, position.row = position.epoch + 1, 0
        chunk = 1
        while self.taken < self.steps:
            chunk = max(chunk, min(_LONGEST_CHUNK, int(_CHUNK_SECONDS / 4 / session.step_seconds)))
            began = time.perf_counter()
            losses = machine.advance(position, session.seed(TRAINING), min(chunk, self.steps - self.taken))
            session.step_seconds = (time.perf_counter() - began) / len(losses)
            chunk = max(1, min(_LONGEST_CHUNK, 16 * chunk, int(_CHUNK_SECONDS / session.step_seconds)))
            changed = machine.changed()
            broken = ["the loss"] * (not np.isfinite(losses[-1])) + [
                n for n in params if n in changed and not np.isfinite(changed[n]).all()
            ]
            if broken:
                kept = f"the model keeps its values from step {progress.position.step}"
                raise Diverged(
                    hinted(
                        f"training diverged: {broken[0]} is not finite at step {position.step}",
                        kept,
                        "try a smaller learning rate",
                    )
                )
            values = session.values | {name: session.as_kept(name, value) for name, value in changed.items()}
            session.values, progress.position, progress.examples = values, replace(position), self.count
            self._record(losses)
            yield self.taken

    def _record(self, losses: Array) -> None:
        windows = np.arange(self.taken, self.taken + len(losses)) // self._window
        self._sums += np.bincount(windows, losses, len(self._sums))
        self.taken, self.loss = self.taken + len(losses), float(np.mean(losses[-100:]))

    def history(self) -> dict[str, list[Any]]:
        """The loss at each step; in a long run, its mean over each of at most a thousand equal stretches."""
        ends = np.minimum(self.taken, self._window * np.arange(1, -(-self.taken // self._window) + 1))
        means = self._sums[: len(ends)] / np.diff(ends, prepend=0)
        return {
            "step": (self._first + ends).tolist(),
            "loss": means.tolist() if self.session.manifest.objectives else [],
        }
