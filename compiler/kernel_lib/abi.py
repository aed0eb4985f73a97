"""What generated code and an executor agree on: the precision, the counters, and the form of a plan."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .config import DTYPE
from .kinds import FAILED, BufferKind

real: Any = np.dtype(DTYPE).type

Array = Any
Number = Any
"""A scalar or a vector, inside compiled code."""
Pointer = Any

inf, nan, pi = real(math.inf), real(math.nan), real(math.pi)

# What a kernel finds in `run`. The indices of recurrences follow, from TIME on.
EXAMPLES, STEP, KEY, ROWS, FIRST, LAST, FRESH, WORKER, WORKERS, COPIES, TOTAL, BEFORE, UNSETTLED = range(13)
ROOM, DATA_SIZE, TIME = 13, 14, 15
SIZES_TABLE, REALS_TABLE, REHEARSAL, NOT_FINITE, MEMORY, TIMERS = range(56, 62)


@dataclass(frozen=True)
class Buffer:
    """A tensor's memory. `shape` and `strides` leave out its example axes, and `size` is what the rest take."""

    name: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    size: int
    examples: int = 0
    kept: str = BufferKind.WHOLE
    """A `BufferKind`."""
    origin: int = 0
    """What the caller's arrays store as 0."""
    life: tuple[int, int] | None = None
    """The first and last moment of its use, unless it outlasts a step."""


@dataclass(frozen=True)
class Nest:
    """A kernel for the CPU, as the text of a function's body and the numbers that it reads from two tables."""

    body: str
    sizes: Sequence[int]
    reals: Sequence[float]


@dataclass(frozen=True)
class Repeat:
    """A recurrence: run the body with `run[TIME + depth]` at each value from `first` to `last`."""

    depth: int
    first: int
    last: int
    body: Sequence[Any]
    halts: bool = False
    """It ends after an iteration in which no kernel has set `run[UNSETTLED]`."""


@dataclass(frozen=True)
class Phase:
    """What the workers do between two barriers."""

    kind: str
    """A `PhaseKind`."""
    body: Sequence[Any]


@dataclass(frozen=True)
class Charge:
    """An equation's part in a timed section, by the line of the spec that it comes from."""

    file: str
    line: int
    text: str
    backward: bool
    weight: int
    """Equations that share a loop share its time in this proportion."""
    flops: int
    power: int
    """A step has `flops` times the number of its examples to this power."""


@dataclass(frozen=True)
class Plan:
    memory: Sequence[Any]
    """What each slot of `mem` holds."""
    inputs: Sequence[str]
    outputs: Mapping[str, str]
    changed: Sequence[str]
    setup: Sequence[Phase | Repeat]
    steps: Sequence[Phase | Repeat]
    block: int
    """How many groups of examples go through a phase together."""
    group: int
    """How many examples lie side by side."""
    adapts: str
    """The compiler may have another plan for fewer examples, or for more: the field of its target that says so."""
    is_cooperative: bool
    """The workers share each block of examples."""
    work: tuple[int, int]
    """Roughly how many operations a step takes for each example, and besides."""
    sections: Sequence[Sequence[Charge]] = ()
    """What the kernels time, if they were compiled for a profile."""

    @property
    def shown(self) -> dict[str, str]:
        """The outputs that the caller has asked for."""
        return {name: tensor for name, tensor in self.outputs.items() if name != FAILED}

    @cached_property
    def fetched(self) -> dict[str, int]:
        """The slot of each input that has a row for each example."""
        buffers = ((k, slot) for k, slot in enumerate(self.memory) if isinstance(slot, Buffer))
        return {buffer.name: k for k, buffer in buffers if buffer.kept == BufferKind.DATA}


@dataclass
class Position:
    """How far training has come. With the seed, it fixes every later minibatch and draw."""

    step: int = 0
    epoch: int = 0
    row: int = 0


def checked(buffer: Buffer, value: Array) -> Array:
    """An input in the kernels' precision. They have no bounds checks, so its shape is checked here."""
    array = np.asarray(value)
    if array.ndim != len(buffer.shape) + buffer.examples or array.shape[buffer.examples :] != buffer.shape:
        wanted = ("examples",) * buffer.examples + buffer.shape
        raise ValueError(f"{buffer.name} has the shape {array.shape}, and must have {wanted}")
    return np.asarray(array.astype(real) + buffer.origin if buffer.origin else array, dtype=real, order="C")


def example_count(arrays: Sequence[Array], default: int) -> int:
    counts = {len(array) for array in arrays} or {default}
    if len(counts) > 1 or 0 in counts:
        raise ValueError(f"the inputs must have one positive number of examples, and have {sorted(counts)}")
    return counts.pop()


def strided(flat: Array, shape: Sequence[int], strides: Sequence[int]) -> Array:
    return np.lib.stride_tricks.as_strided(flat, shape, [stride * flat.itemsize for stride in strides])
