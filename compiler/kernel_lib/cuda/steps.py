"""The steps of a plan for a GPU, and the kernels that every such plan uses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numba import cuda

from ..abi import EXAMPLES, ROWS, Array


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
