"""Gives a plan its memory on a CUDA device, and launches its kernels. Steps follow each other without the host."""

import math
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numba import cuda

from ..abi import (
    BEFORE,
    DATA_SIZE,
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
from .compilation import shared
from .cublas import Gemm, by_cublas
from .graph_capture import recorded
from .host_linalg import OnHost, on_host
from .memory import DeviceMemory, room
from .steps import Fetch, Launch, begin_step, end_step, every_step, fetch

_MOST_STEPS = 1024
"""Between two looks at the losses."""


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

    room = staticmethod(room)

    def __init__(self, plan: Plan, cache: Path) -> None:
        """`cache` is the folder of compiled kernels."""
        self.plan, self.cache, self.stream = plan, cache, cuda.stream()
        self.memory = DeviceMemory(plan, self.stream)
        self.slots, self._upload, self._download = self.memory.slots, self.memory.upload, self.memory.download
        self.loss = self.slots[plan.outputs["loss"]] if plan.changed and "loss" in plan.outputs else None
        self.reason = self.slots[plan.outputs[FAILED]] if FAILED in plan.outputs else None
        self.losses, self.reasons = (self._to_device(np.full(_MOST_STEPS, first, real)) for first in (0, math.inf))
        self.run, self.step_table = (self._to_device(np.zeros(n, np.int64)) for n in (TIME, 1 + 4 * _MOST_STEPS))
        self.order = self._to_device(np.zeros(1, np.int64))

    def sizes(self, batch: int) -> dict[str, int]:
        """The numbers in each tensor."""
        return {self.plan.memory[k].name: length for k, length in self.memory.lengths_at(batch, batch).items()}

    def needs(self, batch: int, count: int) -> int:
        """The bytes that minibatches out of `count` examples take on the device, with all the data."""
        return self.memory.size_at(batch, count) * int(np.dtype(real).itemsize)

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        self.inputs = inputs
        given = {
            k: checked(slot, inputs[slot.name])
            for k, slot in enumerate(self.plan.memory)
            if slot.name in self.plan.inputs and (slot.kept == BufferKind.DATA or not slot.examples)
        }
        self.count = example_count([given[k] for k in self.plan.fetched.values()], count)
        self.batch = self.examples = min(batch or self.count, self.count)
        self.memory.arrange(self.batch, self.count)
        self.order_of, self.failed = (-1, -1), math.inf
        with self.memory.resident(), _quietly():
            for k, array in given.items():
                self._upload(self.memory.arrays[k], array.reshape(-1))
            if len(self.order) != self.count:
                self.order, self.memory.replays = cuda.device_array(self.count, np.int64, stream=self.stream), {}
            self._upload(self.order, np.arange(self.count, dtype=np.int64))
            self._upload(self.run, np.where(np.arange(TIME) == DATA_SIZE, self.count, 0).astype(np.int64))
            self._perform(self.plan.setup, ())
            self.stream.synchronize()

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        """The caller has changed an array that it gave to `start`, and that has no examples. All of it is sent."""
        if name in self.plan.inputs:
            self._send({self.slots[name]: self.inputs[name]})

    def _send(self, arrays: Mapping[int, Array]) -> None:
        with self.memory.resident():
            for k, array in arrays.items():
                self._upload(self.memory.arrays[k], checked(self.plan.memory[k], array).reshape(-1))

    def load(self, rows: Mapping[str, Array], own: slice, total: int, count: int) -> None:
        """The next steps take these rows, this process's part of a minibatch of `total` from `count` examples."""
        self._send({k: rows[name] for name, k in self.plan.fetched.items()})
        self.count = self.batch = own.stop - own.start
        settings = np.zeros(TIME, np.int64)
        settings[[TOTAL, BEFORE, DATA_SIZE]] = total, own.start, count
        self._upload(self.run, settings)

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """Gives each step's loss, and moves `position` on. It gives none after a failure, or one that is not finite."""
        losses, self.failed = list[float](), math.inf
        while len(losses) < steps and self.failed == math.inf and all(map(math.isfinite, losses[-1:])):
            with self.memory.resident(), _quietly():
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
        """None is recorded for the first step with so many examples, since a single one is not worth it."""
        self.examples, replays = examples, self.memory.replays
        if examples not in replays:
            replays[examples] = None
        elif not replays[examples] and not any(map(_needs_host, every_step(self.plan.steps))):
            replays[examples] = recorded(self._step, self.stream)
        return replays[examples] or self._step

    def _step(self) -> None:
        self._launch(begin_step, 1, self.run, self.step_table)
        self._perform(self.plan.steps, ())
        for slot, record in ((self.loss, self.losses), (self.reason, self.reasons)):
            if slot is not None:
                self._launch(end_step, 1, self.step_table, record, self.memory.arrays[slot])

    def _perform(self, steps: Iterable[Any], times: tuple[int, ...]) -> None:
        for step in steps:
            if isinstance(step, Launch):
                args = *(self.memory.arrays[k] for k in step.slots), *(times[depth] for depth in step.times)
                self._launch(step.kernel, step.blocks(self.examples), self.run, *args)
            elif isinstance(step, Fetch):
                size = self.plan.memory[step.out].size
                args = self.run, self.memory.arrays[step.out], self.memory.arrays[step.data], self.order, size
                self._launch(fetch, blocks_for(self.examples * size, 1), *args)
            elif isinstance(step, Repeat):
                self._repeat(step, times)
            elif isinstance(step, OnHost):
                self._upload(
                    self.memory.arrays[step.out], on_host(step.kind, self._read(step.operand), self._shape(step.out))
                )
            elif _is_exchange(step):
                self._exchange(step)
            elif not (
                isinstance(step, Gemm) and by_cublas(step, self.memory.arrays, self.examples, times, self.stream)
            ):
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
        arrays = [self.memory.arrays[self.slots[part.buffer]] for part in phase.body]
        parts = [(part.kind, self._download(array)) for part, array in zip(phase.body, arrays, strict=True)]
        exchange(parts, self.combine, not self.examples)
        for array, (_, values) in zip(arrays, parts, strict=True):
            self._upload(array, values)

    def _launch(self, kernel: Any, blocks: int, *args: Any) -> None:
        if blocks:
            shared(kernel, self.cache)[min(MOST_BLOCKS, blocks), THREADS, self.stream](*args)

    def _to_device(self, values: Array) -> Array:
        array = cuda.device_array(len(values), values.dtype, stream=self.stream)
        self._upload(array, values)
        return array

    def _shape(self, slot: int) -> tuple[int, ...]:
        return *[self.examples] * self.plan.memory[slot].examples, *self.plan.memory[slot].shape

    def _read(self, slot: int) -> Array:
        shape, origin = self._shape(slot), self.plan.memory[slot].origin
        with self.memory.resident():
            values = self._download(self.memory.arrays[slot])[: math.prod(shape)].reshape(shape)
        return np.asarray(values - real(origin)) if origin else values

    def outputs(self) -> dict[str, Array]:
        return {name: self._read(self.slots[tensor]) for name, tensor in self.plan.shown.items()}

    def failure(self) -> float:
        """The number of the reason why the latest step failed, or ∞."""
        return self.failed

    def finite(self) -> list[str]:
        return []

    def changed(self) -> dict[str, Array]:
        return {name: self._read(self.slots[name]) for name in self.plan.changed}
