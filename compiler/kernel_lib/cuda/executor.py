"""Gives a plan its memory on a CUDA device, and launches its kernels. Steps follow each other without the host."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import cuda

from ..abi import (
    BEFORE,
    DATA_SIZE,
    EXAMPLES,
    ROWS,
    TIME,
    TOTAL,
    UNSETTLED,
    Array,
    Phase,
    Plan,
    Position,
    Repeat,
    checked,
    example_count,
    real,
)
from ..allreduce import exchange, protocol
from ..kinds import FAILED, BufferKind, PhaseKind
from ..special import epoch_order, scramble
from .blocks import MOST_BLOCKS, SIMULATED, THREADS, blocks_for
from .cublas import Gemm, by_cublas
from .graph_capture import recorded
from .host_linalg import OnHost, on_host

_MOST_STEPS = 1024
"""Between two looks at the losses."""


@cuda.jit
def fetch(run: Array, out: Array, data: Array, order: Array, size: int) -> None:
    for point in range(cuda.grid(1), run[EXAMPLES] * size, cuda.gridsize(1)):
        out[point] = data[order[run[ROWS] + point // size] * size + point % size]


@cuda.jit
def begin_step(run: Array, step_table: Array) -> None:
    """The table counts the steps taken, and then has EXAMPLES, STEP, KEY and ROWS for each."""
    if cuda.grid(1) == 0:
        for slot in range(4):
            run[slot] = step_table[1 + 4 * step_table[0] + slot]
        step_table[0] += 1


@cuda.jit
def end_step(step_table: Array, record: Array, value: Array) -> None:
    if cuda.grid(1) == 0:
        record[step_table[0] - 1] = value[0]


@dataclass(frozen=True)
class Launch:
    kernel: Any
    slots: Sequence[int]
    times: Sequence[int]
    """The depths of the recurrences whose indices it takes."""
    blocks: Callable[[int], int]
    """At a number of examples."""


@dataclass(frozen=True)
class Fetch:
    out: int
    data: int


def every_step(steps: Iterable[Any]) -> Iterator[Any]:
    for step in steps:
        yield step
        yield from every_step(getattr(step, "body", ()))


def _is_exchange(step: Any) -> bool:
    return isinstance(step, Phase) and step.kind == PhaseKind.EXCHANGE


def _needs_host(step: Any) -> bool:
    return isinstance(step, OnHost) or (isinstance(step, Repeat) and step.halts) or _is_exchange(step)


@contextmanager
def _quietly() -> Iterator[None]:
    """Small grids are meant, and so is overflow. The simulator's threads meet sooner if Python switches often."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4 if SIMULATED else interval)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setswitchinterval(interval)


class CudaExecutor:
    """`start` takes the inputs, `advance` takes steps, and `outputs` and `changed` give the results."""

    combine: Callable[[str, Array], None]
    """Set by whoever runs a plan that has exchanges."""
    epoch_order, protocol = staticmethod(epoch_order), staticmethod(protocol)

    def __init__(self, plan: Plan) -> None:
        self.plan, self.stream = plan, cuda.stream()
        self.slots = {slot.name: k for k, slot in enumerate(plan.memory) if slot.kept != BufferKind.DATA}
        self.loss = self.slots[plan.outputs["loss"]] if plan.changed and "loss" in plan.outputs else None
        self.reason = self.slots[plan.outputs[FAILED]] if FAILED in plan.outputs else None

    def sizes(self, batch: int) -> dict[str, int]:
        return {
            name: self.plan.memory[k].size * batch ** self.plan.memory[k].examples for name, k in self.slots.items()
        }

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        self.inputs = inputs
        given = {
            k: checked(slot, inputs[slot.name])
            for k, slot in enumerate(self.plan.memory)
            if slot.name in self.plan.inputs and (slot.kept == BufferKind.DATA or not slot.examples)
        }
        self.count = example_count([given[k] for k in self.plan.fetched.values()], count)
        self.batch = self.examples = min(batch or self.count, self.count)
        blank = {self.slots[name]: np.zeros(size, real) for name, size in self.sizes(self.batch).items()}
        self.memory = {
            k: self._to_device(a.reshape(-1) if a.size else np.zeros(1, real)) for k, a in (blank | given).items()
        }
        self.order, self.order_of = self._to_device(np.arange(self.count, dtype=np.int64)), (-1, -1)
        self.run = self._to_device(np.where(np.arange(TIME) == DATA_SIZE, self.count, 0).astype(np.int64))
        self.losses, self.reasons = (self._to_device(np.full(_MOST_STEPS, first, real)) for first in (0, math.inf))
        self.failed = math.inf
        self.step_table = self._to_device(np.zeros(1 + 4 * _MOST_STEPS, np.int64))
        self.replays: dict[int, Callable[[], None] | None] = {}
        """By the number of examples. None after one step, since a single one is not worth recording."""
        with _quietly():
            self._perform(self.plan.setup, ())

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        """The caller has changed an array that it gave to `start`, and that has no examples. All of it is sent."""
        if name in self.plan.inputs:
            slot = self.slots[name]
            self._upload(self.memory[slot], checked(self.plan.memory[slot], self.inputs[name]).reshape(-1))

    def load(self, rows: Mapping[str, Array], own: slice, total: int, count: int) -> None:
        """The next steps take these rows, this process's part of a minibatch of `total` from `count` examples."""
        for name, k in self.plan.fetched.items():
            self._upload(self.memory[k], checked(self.plan.memory[k], rows[name]).reshape(-1))
        self.count = self.batch = own.stop - own.start
        settings = np.zeros(TIME, np.int64)
        settings[[TOTAL, BEFORE, DATA_SIZE]] = total, own.start, count
        self._upload(self.run, settings)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """Gives each step's loss, and moves `position` on. It gives none after a failure, or one that is not finite."""
        losses, self.failed = list[float](), math.inf
        while len(losses) < steps and self.failed == math.inf and all(map(math.isfinite, losses[-1:])):
            with _quietly():
                found, reached = self._run_steps(position, seed, min(_MOST_STEPS, steps - len(losses)))
            reasons = [math.inf] * len(found) if self.reason is None else self._download(self.reasons).tolist()
            stops = (k + 1 for k, loss in enumerate(found) if not math.isfinite(loss) or reasons[k] < math.inf)
            taken = next(stops, len(found))
            losses, self.failed = losses + found[:taken], reasons[taken - 1]
            position.step, position.epoch, position.row = reached[taken].step, reached[taken].epoch, reached[taken].row
        return np.array(losses, real)

    def _run_steps(self, position: Position, seed: int, most: int) -> tuple[list[float], list[Position]]:
        """Steps in one order of the examples. Gives their losses, and the positions from before to after them."""
        shuffled, reached, entries = self.batch < self.count, [replace(position)], list[tuple[int, ...]]()
        if shuffled and self.order_of != (seed, position.epoch):
            self._upload(self.order, epoch_order(self.count, seed, position.epoch))
            self.order_of = seed, position.epoch
        while len(entries) < most and not (shuffled and reached[-1].epoch > position.epoch):
            now = reached[-1]
            examples = min(self.batch, self.count - now.row)
            entries.append((examples, now.step, scramble(seed, now.step), now.row))
            ends = now.row + examples == self.count
            reached.append(
                replace(now, step=now.step + 1, epoch=now.epoch + ends, row=0 if ends else now.row + examples)
            )
        self._upload(self.step_table, np.array([0, *(number for entry in entries for number in entry)], np.int64))
        for examples, *_ in entries:
            self._replay(examples)()
        return self._download(self.losses)[: len(entries)].tolist(), reached

    def _replay(self, examples: int) -> Callable[[], None]:
        step, self.examples = self._step, examples
        if examples not in self.replays:
            self.replays[examples] = None
        elif not self.replays[examples]:
            waits = any(map(_needs_host, every_step(self.plan.steps)))
            self.replays[examples] = step if waits else recorded(step, self.stream)
        return self.replays[examples] or step

    def _step(self) -> None:
        self._launch(begin_step, 1, self.run, self.step_table)
        self._perform(self.plan.steps, ())
        for slot, record in ((self.loss, self.losses), (self.reason, self.reasons)):
            if slot is not None:
                self._launch(end_step, 1, self.step_table, record, self.memory[slot])

    def _perform(self, steps: Iterable[Any], times: tuple[int, ...]) -> None:
        for step in steps:
            if isinstance(step, Launch):
                args = *(self.memory[k] for k in step.slots), *(times[depth] for depth in step.times)
                self._launch(step.kernel, step.blocks(self.examples), self.run, *args)
            elif isinstance(step, Fetch):
                size = self.plan.memory[step.out].size
                args = self.run, self.memory[step.out], self.memory[step.data], self.order, size
                self._launch(fetch, blocks_for(self.examples * size, 1), *args)
            elif isinstance(step, Repeat):
                self._repeat(step, times)
            elif isinstance(step, OnHost):
                self._upload(self.memory[step.out], on_host(step.kind, self._read(step.operand), self._shape(step.out)))
            elif _is_exchange(step):
                self._exchange(step)
            elif not (isinstance(step, Gemm) and by_cublas(step, self.memory, self.examples, times, self.stream)):
                self._perform(step.body, times)

    def _repeat(self, step: Repeat, times: tuple[int, ...]) -> None:
        direction = 1 if step.last >= step.first else -1
        for time in range(step.first, step.last + direction, direction):
            self._perform(step.body, (*times, time))
            if step.halts:
                settings = self._download(self.run)
                if not settings[UNSETTLED]:
                    break
                settings[UNSETTLED] = 0
                self._upload(self.run, settings)

    def _exchange(self, phase: Phase) -> None:
        arrays = [self.memory[self.slots[part.buffer]] for part in phase.body]
        parts = [(part.kind, self._download(array)) for part, array in zip(phase.body, arrays, strict=True)]
        exchange(parts, self.combine, not self.examples)
        for array, (_, values) in zip(arrays, parts, strict=True):
            self._upload(array, values)

    def _launch(self, kernel: Any, blocks: int, *args: Any) -> None:
        if blocks:
            kernel[min(MOST_BLOCKS, blocks), THREADS, self.stream](*args)

    def _to_device(self, values: Array) -> Array:
        array = cuda.device_array(len(values), values.dtype, stream=self.stream)
        self._upload(array, values)
        return array

    def _upload(self, array: Array, values: Array) -> None:
        if len(values):
            array[: len(values)].copy_to_device(values, stream=self.stream)
            self.stream.synchronize()

    def _download(self, array: Array) -> Array:
        values = array.copy_to_host(stream=self.stream)
        self.stream.synchronize()
        return values

    def _shape(self, slot: int) -> tuple[int, ...]:
        return *[self.examples] * self.plan.memory[slot].examples, *self.plan.memory[slot].shape

    def _read(self, slot: int) -> Array:
        shape = self._shape(slot)
        values = self._download(self.memory[slot])[: math.prod(shape)].reshape(shape)
        return np.array(values - real(self.plan.memory[slot].origin))

    def outputs(self) -> dict[str, Array]:
        return {name: self._read(self.slots[tensor]) for name, tensor in self.plan.shown.items()}

    def failure(self) -> float:
        """The number of the reason why the latest step failed, or ∞."""
        return self.failed

    def finite(self) -> list[str]:
        return []

    def changed(self) -> dict[str, Array]:
        return {name: self._read(self.slots[name]) for name in self.plan.changed}
