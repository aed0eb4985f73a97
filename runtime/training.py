"""The training loop. Steps run in compiled chunks that are short enough for Ctrl-C to be heard."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..grammar.diagnostics import Diagnostic, Label
from . import feeding, interaction
from .arrays import Array
from .backends import Machine, Position
from .environments import Environment
from .errors import Diverged, UsageError, hinted
from .profile import Profile
from .session import TRAINING, Session

_CHUNK_SECONDS, _LONGEST_CHUNK, _MOST_POINTS = 0.25, 1 << 18, 1000
_PATIENCE = 10


def positive(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or not least <= int(value) < 2**60:
        raise UsageError(f"{name} must be an integer of at least {least}, and is {value!r}")
    return int(value)


class Run:
    """One call of `fit`. Iterating takes the steps; after each chunk the session holds a whole, finite state."""

    def __init__(
        self, session: Session, data: Mapping[str, Any], steps: int | None, epochs: int | None, batch: int | None,
        held: Mapping[str, Any] | None = None, profile: Profile | None = None, environment: Environment | None = None,
    ) -> None:  # fmt: skip
        """`held` is the data on which the spec's `stop-on` is judged, in place of `data`. `profile` is filled in."""
        self.profile, self.environment, self.interaction = profile, environment, None
        steps, epochs = _length(session, steps, epochs)
        batch = None if batch is None else positive("the batch size", batch)
        with session.tentatively():
            self._data = data = feeding.learn_sizes(session, data)
            if environment is not None:
                _require_plain_steps(session, epochs, profile)
                self._data = interaction.fitted(session, environment, data)
                self.interaction = interaction.begin(session, environment, self._data, batch or 1)
                data = self.data
            self.feed = feeding.feed(session, session.manifest.step_needs, data, "training")
            session.require_sizes(session.manifest.stepped)
        self.session, self.count, self._asked = session, self.feed.count or batch or 1, batch
        self.batch = min(batch or self.count, self.count)
        self.per_epoch = -(-self.count // self.batch)
        self.steps = positive("steps", steps, 0) if epochs is None else self.per_epoch * positive("epochs", epochs, 0)
        self.watch = _Watch(session, held or data) if "stop-on" in session.manifest.settings else None
        self.taken, self.loss, self.traffic = 0, math.nan, dict[str, int]()
        self._window = -(-self.steps // _MOST_POINTS) or 1
        self._sums = np.zeros(-(-self.steps // self._window))
        self.pause = 0
        """If it is not 0, a chunk ends at each multiple of it."""
        self._first, self._earlier = session.progress.position.step, session.progress.notes.get("curve", {})

    @property
    def data(self) -> Mapping[str, Any]:
        """With what the environment has added for the latest step."""
        return {**self._data, **self.interaction.experience} if self.interaction else self._data

    def __iter__(self) -> Iterator[int]:
        machine = self.feed.start("timed_step" if self.profile else "step", (), self._asked, self.count, True)
        if not self.interaction:
            yield from self._steps(machine)
            return
        with closing(self.interaction.copies):
            yield from self._steps(self.interaction.driving(machine, self.feed.inputs))

    def _steps(self, machine: Machine | interaction.Interaction) -> Iterator[int]:
        session, progress = self.session, self.session.progress
        position = replace(progress.position)
        if position.row and (progress.examples != self.count or self.batch == self.count):
            position.epoch, position.row = position.epoch + 1, 0
        chunk = max(1, min(_LONGEST_CHUNK, int(_CHUNK_SECONDS / session.step_seconds)))
        while self.taken < self.steps:
            looks = filter(None, [self.pause, self.per_epoch if self.watch else 0])
            to_next_look = min((every - self.taken % every for every in looks), default=chunk)
            began, before, ranks = time.perf_counter(), replace(position), session.ranks
            ranks.messages = ranks.bytes = 0
            losses = machine.advance(
                position, session.seed(TRAINING), min(chunk, to_next_look, self.steps - self.taken)
            )
            session.step_seconds = ranks.most(time.perf_counter() - began) / len(losses)
            if ranks.size > 1:
                sent = {"messages_per_step": ranks.messages, "bytes_per_step": ranks.bytes}
                self.traffic = {"ranks": ranks.size} | {key: count // len(losses) for key, count in sent.items()}
            if self.profile:
                self.profile.add(machine, session.step_seconds * len(losses), self._batches(before.row, len(losses)))
            chunk = max(1, min(_LONGEST_CHUNK, 16 * chunk, int(_CHUNK_SECONDS / session.step_seconds)))
            changed = {name: session.as_kept(name, value) for name, value in machine.changed().items()}
            self._require_finite(losses, changed, before)
            session.values, progress.position, progress.examples = (
                session.values | changed,
                replace(position),
                self.count,
            )
            self._record(losses)
            yield self.taken
            if ranks.most(ranks.interrupted):
                raise KeyboardInterrupt
            if self.watch and self.taken % self.per_epoch == 0 and self.watch.has_lost_patience():
                break
        if self.watch and self.watch.best_values:
            session.values = self.watch.best_values

    def _batches(self, row: int, steps: int) -> Array:
        """The number of examples in each of the steps from `row` on. An epoch's last may be short."""
        rows = np.concatenate([np.arange(row, self.count, self.batch), np.arange(steps) % self.per_epoch * self.batch])
        return np.minimum(self.batch, self.count - rows[:steps])

    def _require_finite(self, losses: Array, changed: Mapping[str, Array], before: Position) -> None:
        params = [name for name in self.session.manifest.having("param") if name in changed]
        broken = (
            ["the loss"] if not np.isfinite(losses[-1]) else [n for n in params if not np.isfinite(changed[n]).all()]
        )
        if not broken:
            return
        from .divergence import culprit  # it loads the compiler

        step, labels = before.step + len(losses), list[Label]()
        with suppress(MemoryError):
            if not self.interaction and (found := culprit(self.feed, before, len(losses), self._asked, self.count)):
                labels.append(replace(found[1], text=f"{found[1].text}, at step {found[0]}"))
        hints = f"the model keeps its values from step {before.step}", "try a smaller rate"
        raise Diverged(Diagnostic(f"training diverged: {broken[0]} is not finite at step {step}", tuple(labels), hints))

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
        } | ({"return": self.interaction.copies.returns} if self.interaction else {})

    def note_curve(self) -> None:
        """Leaves the losses of all runs so far where a checkpoint finds them."""
        own = self.history()
        if own["loss"]:
            steps, losses = (self._earlier.get(key, []) + own[key] for key in ("step", "loss"))
            if len(steps) > 2 * _MOST_POINTS:
                steps, losses = _thinned(np.array(steps), np.array(losses))
            self.session.progress.notes["curve"] = {"step": steps, "loss": losses}


def _thinned(ends: Array, means: Array) -> tuple[list[int], list[float]]:
    """Joins stretches into at most a thousand."""
    lasts = np.flatnonzero(np.diff((ends - 1) // -(-ends[-1] // _MOST_POINTS), append=-1))
    firsts, lengths = np.append(0, lasts[:-1] + 1), np.diff(ends, prepend=0)
    return ends[lasts].tolist(), (np.add.reduceat(means * lengths, firsts) / np.add.reduceat(lengths, firsts)).tolist()


def _require_plain_steps(session: Session, epochs: int | None, profile: Profile | None) -> None:
    unfit = {
        "epochs": epochs is not None, "stop-on": "stop-on" in session.manifest.settings,
        "a profile": profile is not None, "MPI ranks": session.ranks.size > 1,
    }  # fmt: skip
    for what in filter(unfit.get, unfit):
        raise UsageError(f"training in an environment does not go with {what}")


def _length(session: Session, steps: int | None, epochs: int | None) -> tuple[int | None, int | None]:
    settings = session.manifest.settings
    if not session.manifest.trains:
        raise UsageError(hinted(f"{session.spec.name} has nothing to train", "add a line such as: minimize L"))
    if steps is not None and epochs is not None:
        raise UsageError("give a number of steps or of epochs, and not both")
    if steps is not None or epochs is not None:
        return steps, epochs
    if "steps" not in settings and "epochs" not in settings:
        hint = "or put a default in the spec: train with steps = 1000"
        raise UsageError(hinted("give a number of steps or of epochs", hint))
    return (None, int(settings["epochs"])) if "epochs" in settings else (int(settings["steps"]), None)


class _Watch:
    """Early stopping: a number is looked at after each epoch, and the values that made it least are kept."""

    def __init__(self, session: Session, data: Mapping[str, Any]) -> None:
        self.session, self.data = session, data
        self.key = session.members(session.manifest.settings["stop-on"])[0]
        if session.manifest.names[self.key].examples or session.manifest.names[self.key].shape:
            raise UsageError(f"stop-on must name one number, and {self.key} is not")
        self.patience, self.waited = int(session.manifest.settings.get("patience", _PATIENCE)), 0
        self.best, self.best_values, self.best_step = math.inf, dict[str, Array](), 0

    def has_lost_patience(self) -> bool:
        value = float(feeding.summary(self.session, [self.key], self.data)[self.key])
        self.waited += 1
        if value < self.best:
            self.best, self.best_values, self.waited = value, dict(self.session.values), 0
            self.best_step = self.session.progress.position.step
        return self.waited >= self.patience
