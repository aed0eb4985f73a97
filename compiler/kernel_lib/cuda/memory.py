"""A plan's buffers on the device, in one allocation. Where room runs out, idle plans move theirs to the host."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count as counter
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numba import cuda

from ..abi import Array, Buffer, Phase, Plan, real
from ..allreduce import Exchange
from ..kinds import BufferKind
from ..placement import assign_offsets
from .blocks import SIMULATED
from .host_linalg import OnHost
from .steps import Fetch, Launch, every_step

_WIDTH = np.dtype(real).itemsize
_LINE = 256 // _WIDTH
"""The alignment at which cuBLAS is quickest."""
_SPARE = 1 / 32
"""The part of the device that is left for the kernels' code, graphs and cuBLAS's workspace."""

_LOCK = threading.RLock()
_RESIDENT: WeakValueDictionary[int, "DeviceMemory"] = WeakValueDictionary()
"""By their ids, from the one that has been idle longest."""


def _free() -> float:
    context = cuda.current_context()
    if not SIMULATED:
        context.memory_manager.deallocations.clear()  # Numba puts off freeing
    free, total = context.get_memory_info()
    return float(free if math.isinf(total) else free - _SPARE * total)


def room() -> float:
    """The bytes that one plan can have."""
    with _LOCK:
        return max(0, _free() + sum(memory.size for memory in _RESIDENT.values()) * _WIDTH)


def lives(plan: Plan, slots: Mapping[str, int]) -> dict[int, tuple[int, int]]:
    """The first and last launch that needs each slot, but for those that outlast a step. `slots` are by name."""

    def touched(steps: Iterable[Any]) -> set[int]:
        found = set[int]()
        for step in every_step(steps):
            match step:
                case Launch():
                    found.update(step.slots)
                case Fetch():
                    found.add(step.out)
                case OnHost():
                    found.update((step.out, step.operand))
                case Exchange():
                    found.add(slots[step.buffer])
        return found

    spans, moments = dict[int, tuple[int, int]](), counter()

    def walk(steps: Iterable[Any]) -> None:
        for step in steps:
            if isinstance(step, Phase):
                walk(step.body)
                continue
            now = next(moments)  # one for the whole of a recurrence, whose iterations pass values on
            spans.update({slot: (spans.get(slot, (now,))[0], now) for slot in touched([step])})

    walk([*plan.setup, *plan.steps])
    shared = (name for name in plan.inputs if not plan.memory[slots[name]].examples)
    lasting = {slots[name] for name in (*shared, *plan.outputs.values(), *plan.changed)}
    lasting |= touched(plan.setup) & touched(plan.steps)
    return {slot: span for slot, span in spans.items() if slot not in lasting}


class DeviceMemory:
    """What outlasts a step comes first. Behind it, buffers that are never in use together share memory."""

    def __init__(self, plan: Plan, stream: Any) -> None:
        self.plan, self.stream = plan, stream
        self.slots = {slot.name: k for k, slot in enumerate(plan.memory) if slot.kept != BufferKind.DATA}
        self.lives = lives(plan, self.slots)
        self.lengths: dict[int, int] = {}
        self.starts: dict[int, int] = {}
        self.lasting = self.size = 0
        self.arrays: dict[int, Array] = {}
        """Empty, unless it is on the device."""
        self.replays: dict[int, Any] = {}
        """Recorded steps hold addresses, so they go when the arrays do."""
        self._whole: Array = None
        self._parked: Array = None

    def lengths_at(self, batch: int, count: int) -> dict[int, int]:
        """The numbers in each slot, for minibatches out of `count` examples."""
        return {
            k: slot.size * (count if slot.kept == BufferKind.DATA else batch) ** slot.examples
            for k, slot in enumerate(self.plan.memory)
        }

    def size_at(self, batch: int, count: int) -> int:
        lengths = self.lengths_at(batch, count)
        return self.size if lengths == self.lengths else self._layout(lengths)[2]

    def _layout(self, lengths: Mapping[int, int]) -> tuple[dict[int, int], int, int]:
        """Where each slot starts, where those that outlast a step end, and where all do."""
        starts, lasting = dict[int, int](), 0
        for k in sorted(lengths.keys() - self.lives.keys()):
            starts[k], lasting = lasting, lasting + (lengths[k] // _LINE + 1) * _LINE
        passing: list[Buffer] = [replace(self.plan.memory[k], life=life) for k, life in self.lives.items()]
        offsets, size = assign_offsets(passing, {name: lengths[k] for name, k in self.slots.items()}, _LINE)
        return starts | {self.slots[name]: lasting + start for name, start in offsets.items()}, lasting, lasting + size

    def arrange(self, batch: int, count: int) -> None:
        """What it holds is lost, but an allocation of the right shape is kept."""
        with _LOCK:
            self._parked = None
            if (lengths := self.lengths_at(batch, count)) != self.lengths:
                self._release()
                self.lengths, (self.starts, self.lasting, self.size) = lengths, self._layout(lengths)

    @contextmanager
    def resident(self) -> Iterator[None]:
        """`arrays` are valid inside."""
        with _LOCK:
            if self._whole is None:
                self._allocate()
            _RESIDENT[id(self)] = _RESIDENT.pop(id(self), self)
            yield

    def _allocate(self) -> None:
        while _free() < self.size * _WIDTH:
            if not _RESIDENT or room() < self.size * _WIDTH:
                raise MemoryError(f"this needs {self.size * _WIDTH / 1e9:,.1f} GB of the GPU's memory")
            next(iter(_RESIDENT.values()))._park()
        self._whole = cuda.device_array(max(1, self.size), real, stream=self.stream)
        self.arrays = {k: self._whole[start : start + max(1, self.lengths[k])] for k, start in self.starts.items()}
        if self._parked is not None:
            self.upload(self._whole, self._parked)
        else:  # so that no result can show what the memory held before
            for k in {self.slots[name] for name in self.plan.outputs.values()}:
                self.upload(self.arrays[k], np.zeros(self.lengths[k], real))
        self._parked = None

    def _park(self) -> None:
        self._parked = self.download(self._whole[: self.lasting])
        self._release()

    def _release(self) -> None:
        _RESIDENT.pop(id(self), None)
        self._whole, self.arrays, self.replays = None, {}, {}

    def upload(self, array: Array, values: Array) -> None:
        if len(values):
            array[: len(values)].copy_to_device(values, stream=self.stream)
            self.stream.synchronize()

    def download(self, array: Array) -> Array:
        values = array.copy_to_host(stream=self.stream)
        self.stream.synchronize()
        return values
