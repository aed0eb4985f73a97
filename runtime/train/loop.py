"""The training loop. Steps run in compiled chunks that are short enough for Ctrl-C to be heard."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eqc.compiler.kernel_lib.abi import Position
from eqc.grammar.diagnostics import Error
from eqc.runtime import feeding
from eqc.runtime.backends.executor import Executor
from eqc.runtime.backends.failures import CheckedExecutor
from eqc.runtime.backends.select import Backend
from eqc.runtime.data.graphs import Inputs
from eqc.runtime.errors import Diverged, UsageError
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.rl import rollouts
from eqc.runtime.rl.environments import Environment
from eqc.runtime.session import Session, Stream

from .profile import Profile
from .stopping import EarlyStopping

if TYPE_CHECKING:
    from eqc.runtime.nan_diagnosis import Finding

_CHUNK_SECONDS, _MOST_CHUNK_SECONDS, _LONGEST_CHUNK, _MOST_POINTS = 0.25, 10, 1 << 18, 1000


def positive(name: str, value: object, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or not least <= int(value) < 2**60:
        raise UsageError(f"{name} must be an integer of at least {least}, and is {value!r}")
    return int(value)


class Run:
    """One call of `fit`. Iterating takes the steps; after each chunk the session holds a complete, finite state."""

    def __init__(
        self, session: Session, data: Mapping[str, Any], steps: int | None, epochs: int | None, batch: int | None,
        held: Mapping[str, Any] | None = None, profile: Profile | None = None, environment: Environment | None = None,
    ) -> None:  # fmt: skip
        """`held` is the data on which the spec's `stop-on` is judged, in place of `data`. `profile` is filled in."""
        self.profile, self.environment, self.interaction = profile, environment, None
        steps, epochs = _length(session, steps, epochs)
        batch = None if batch is None else positive("the batch size", batch)
        self._kind = RequestKind.TIMED_STEP if profile else RequestKind.STEP

        def generating(feed: feeding.Feed) -> AbstractContextManager[None]:
            if 0 in (steps, epochs) or session.ranks.size > 1:
                return nullcontext()
            count = feed.count or batch or 1
            return session.generating(feed.request(self._kind), batch, min(batch or count, count))

        with session.tentatively():
            self._data = data = feeding.learn_sizes(session, data)
            if environment is not None:
                _require_plain_steps(session, epochs, profile)
                self._data = rollouts.fitted(session, environment, data)
                self.interaction = rollouts.begin(session, environment, self._data, batch or 1)
                data = self.data
            self.feed = feeding.feed(session, session.manifest.step_needs, data, "training", generating)
            session.require_sizes(session.manifest.stepped)
            stops_early = "stop-on" in session.manifest.settings
            self.stopping = EarlyStopping(session, data, held or data) if stops_early else None
        self.session, self.count, self._asked = session, self.feed.count or batch or 1, batch
        self.batch = min(batch or self.count, self.count)
        self.per_epoch = -(-self.count // self.batch)
        self.steps = positive("steps", steps, 0) if epochs is None else self.per_epoch * positive("epochs", epochs, 0)
        self._unbounded: set[str] = set()
        """The states to which the spec gives infinities of its own."""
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

    def __iter__(self) -> Generator[int]:
        """Close it if it is left early. Other threads may use the session between chunks."""
        chunks = self._stopping_early() if self.stopping and self.steps else self._chunks()
        try:
            while True:
                with self.session.lock:
                    if next(chunks, None) is None:
                        return
                self.session.lock.give_way()
                yield self.taken
        finally:
            with self.session.lock:
                chunks.close()

    def _stopping_early(self) -> Generator[int]:
        assert self.stopping
        self.stopping.begin()
        has_failed = False
        try:
            for taken in self._chunks():
                self.stopping.follow()
                yield taken
                if self.stopping.has_lost_patience:
                    break
            self.stopping.require_sense()
        except Error:
            has_failed = True
            raise
        finally:
            self.stopping.end(has_failed)

    def _chunks(self) -> Generator[int]:
        self._refresh()
        executor = self.feed.start(self._kind, (), self._asked, self.count, True)
        if not self.interaction:
            yield from self._steps(executor)
            return
        with closing(self.interaction.copies):
            yield from self._steps(self.interaction.driving(executor, self.feed.inputs, self._unbounded))

    def _refresh(self) -> bool:
        """Gives the feed the session's values. Had any of them been replaced?"""
        inputs, values = self.feed.inputs, self.session.values
        others = {key: value for key, value in values.items() if inputs.get(key, value) is not value}
        inputs.update(others)
        return bool(others)

    def _steps(self, executor: Executor | rollouts.Interaction) -> Iterator[int]:
        session, progress, ranks = self.session, self.session.progress, self.session.ranks
        chunk = max(1, min(_LONGEST_CHUNK, int(_CHUNK_SECONDS / session.step_seconds)))
        while self.taken < self.steps:
            position = replace(progress.position)
            if position.row and (progress.examples != self.count or self.batch == self.count):
                position.epoch, position.row = position.epoch + 1, 0
            if self._refresh():  # a callback or another thread has set a parameter
                executor.start(self.feed.inputs, self._asked, self.count)
            to_pause = self.pause - self.taken % self.pause if self.pause else chunk
            to_look = -(-(self.count - position.row) // self.batch) if self.stopping else chunk
            began, before = time.perf_counter(), replace(position)
            ranks.messages = ranks.bytes = 0
            wanted = min(chunk, to_pause, to_look, self.steps - self.taken)
            with self._donating(executor, position):
                losses = executor.advance(position, session.seed(Stream.TRAINING), wanted)
                session.step_seconds = ranks.maximum(time.perf_counter() - began) / len(losses)
                changed = self._changed(executor)
                finite = executor.finite()
                unchecked = {name: value for name, value in changed.items() if name not in finite}
                if self._require_finite(losses, unchecked, before):
                    executor.start(Inputs(self.feed.inputs | changed), self._asked, self.count)
                self._keep(changed, position)
            if ranks.size > 1:
                sent = {"messages_per_step": ranks.messages, "bytes_per_step": ranks.bytes}
                self.traffic = {"ranks": ranks.size} | {key: count // len(losses) for key, count in sent.items()}
            if self.profile:
                self.profile.add(executor, session.step_seconds * len(losses), self._batches(before.row, len(losses)))
            seconds = self._chunk_seconds(time.perf_counter() - began - session.step_seconds * len(losses))
            chunk = max(1, min(_LONGEST_CHUNK, 16 * chunk, int(seconds / session.step_seconds)))
            self._record(losses)
            yield self.taken
            if ranks.maximum(ranks.interrupted):
                raise KeyboardInterrupt

    def _chunk_seconds(self, keeping: float) -> float:
        """After each chunk a GPU sends all its state to the host. That should take a tenth of the time at most."""
        if self.session.backend != Backend.CUDA:
            return _CHUNK_SECONDS
        return min(_MOST_CHUNK_SECONDS, max(_CHUNK_SECONDS, 10 * self.session.ranks.maximum(keeping)))

    def _changed(self, executor: Executor | rollouts.Interaction) -> dict[str, Array]:
        return {name: self.session.as_kept(name, value) for name, value in executor.changed().items()}

    def _keep(self, changed: Mapping[str, Array], position: Position) -> None:
        session, progress = self.session, self.session.progress
        session.values, progress.position, progress.examples = {**session.values, **changed}, position, self.count
        self.feed.inputs.update(changed)

    @contextmanager
    def _donating(self, executor: Executor | rollouts.Interaction, position: Position) -> Iterator[None]:
        """Lets a step overwrite the values that only the session has. One that has done so counts, if interrupted."""
        session = self.session
        if not (isinstance(executor, CheckedExecutor) and executor.can_overwrite):
            yield
            return
        before = session.values
        executor.donate(session.unshared())
        try:
            yield
        except BaseException:
            if executor.has_overwritten:
                self._keep(self._changed(executor), position)
            raise
        session.own({key: value for key, value in session.values.items() if value is not before.get(key)})

    def _batches(self, row: int, steps: int) -> Array:
        """The number of examples in each of the steps from `row` on. An epoch's last may be short."""
        rows = np.concatenate([np.arange(row, self.count, self.batch), np.arange(steps) % self.per_epoch * self.batch])
        return np.minimum(self.batch, self.count - rows[:steps])

    def _require_finite(self, losses: Array, changed: Mapping[str, Array], before: Position) -> bool:
        """Returns whether steps were taken again, to learn that a state's infinity is one that the spec writes."""
        session, is_replayed = self.session, False
        while (broken := session.broken(changed, session.values, self._unbounded)) or not np.isfinite(losses[-1]):
            found, is_replayed = self._finding(before, len(losses)), True
            if found and found.is_meant:
                self._unbounded.update(found.broken)
                continue
            step = found.step if found else before.step + len(losses)
            names = [*(found.broken if found else ()), *broken]
            is_loss = step == before.step + len(losses) and not np.isfinite(losses[-1])
            what = "the loss" if is_loss and not (found and found.has_loss) else _told(names)
            label = replace(found.label, text=f"{found.label.text}, at step {step}") if found and found.label else None
            kept = self.stopping.search.step if self.stopping and self.stopping.search.best else before.step
            cure = "try a smaller rate" + (", or float64" if session.dtype == "float32" else "")
            hints = f"the model keeps its values from step {kept}", cure
            raise Diverged(f"training diverged: {what} is not finite at step {step}", *hints, label=label)
        return is_replayed

    def _finding(self, before: Position, steps: int) -> Finding | None:
        from eqc.runtime import nan_diagnosis  # it loads the compiler

        sizes = self._asked, self.count, self._unbounded
        with suppress(MemoryError):
            if self.interaction:
                inputs, position = self.interaction.last_inputs, Position(before.step + steps - 1)
            else:
                inputs, position = nan_diagnosis.last_sound(self.feed, before, steps, *sizes)
            return nan_diagnosis.in_step(replace(self.feed, inputs=inputs), position, *sizes)
        return None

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


def _told(names: list[str]) -> str:
    """The first of them. An optimiser's state is stored as STATE.ofN.PARAMETER."""
    state, *rest = next(iter(names), "the loss").split(".")
    return f"the optimiser's state {state}" + (f" for {rest[-1]}" if rest[1:] else "") if rest else state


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
    if what := next(filter(unfit.get, unfit), None):
        raise UsageError(f"training in an environment does not go with {what}")


def _length(session: Session, steps: int | None, epochs: int | None) -> tuple[int | None, int | None]:
    settings = session.manifest.settings
    if not session.manifest.trains:
        raise UsageError(f"{session.spec.name} has nothing to train", "add a line such as: minimize L")
    if steps is not None and epochs is not None:
        raise UsageError("give a number of steps or of epochs, and not both")
    if steps is not None or epochs is not None:
        return steps, epochs
    if "steps" not in settings and "epochs" not in settings:
        hint = "or put `train with steps = 1000` in the spec. To minimise until it converges, use `eqc fit`"
        raise UsageError("give a number of steps or of epochs", hint)
    return (None, int(settings["epochs"])) if "epochs" in settings else (int(settings["steps"]), None)
