"""Routines that are compiled once and shared by every model. A kernel calls one through a table that describes the job.

A table is an array of integers. Its first entry is the routine's address, and its second that of scratch memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types

from ..abi import EXAMPLES, FIRST, LAST, ROWS, WORKER, Array, Pointer, real
from ..config import LANES
from ..jit import helper
from .simd import I32, INTEGER, REAL, at, inlined, load_at, minimum, operation, vector_at

BUFFER, TABLE = types.CPointer(REAL), types.CPointer(INTEGER)
KERNEL = types.void(types.CPointer(BUFFER), TABLE)
ROUTINE = types.void(TABLE, TABLE, BUFFER, BUFFER, BUFFER, INTEGER)
ADDRESS, SCRATCH, SCRATCH_SIZE, FIELDS = range(4)
REAL_BYTES = REAL.bitwidth // 8


def aligned(count: int, dtype: Any = real) -> Array:
    """Zeros that start on a cache line, with room for a vector to run past the end."""
    size = np.dtype(dtype).itemsize
    block = np.zeros(count + 2 * LANES + 64 // size, dtype)
    return block[-block.ctypes.data % 64 // size :]


@operation(lambda address: (TABLE, INTEGER))
def table_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, address.type.as_pointer())


@operation(lambda buffer: (TABLE, buffer))
def table_in(builder: Any, buffer: Any) -> Any:
    return builder.bitcast(buffer, ir.IntType(64).as_pointer())


@operation(lambda address: (BUFFER, INTEGER))
def buffer_at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, (ir.FloatType() if REAL.bitwidth == 32 else ir.DoubleType()).as_pointer())


def call_address(builder: Any, address: Any, *args: Any) -> None:
    builder.call(builder.inttoptr(address, ir.FunctionType(ir.VoidType(), [x.type for x in args]).as_pointer()), args)


@numba.extending.intrinsic
def call(_: Any, job: Any, run: Any, out: Any, a: Any, b: Any, accumulate: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        table = builder.bitcast(args[0], args[1].type)
        call_address(builder, builder.load(table), table, *args[1:])
        return context.get_dummy_value()

    return types.none(job, run, out, a, b, INTEGER), lower


@inlined
def scratch_of(job: Pointer, run: Pointer) -> Pointer:
    return at(buffer_at(job[SCRATCH]), run[WORKER] * job[SCRATCH_SIZE])


@inlined
def examples_here(run: Pointer) -> Any:
    return minimum(run[LAST] * LANES, run[EXAMPLES]) - run[FIRST] * LANES


@helper
def next_run(keys: Pointer, position: int, count: int) -> int:
    """The first position from here on whose key differs from the one before."""
    while 0 < position < count and keys[position] == keys[position - 1]:
        position += 1
    return position


@operation(lambda out, step, source, offsets: (types.none, out, INTEGER, source, offsets))
def transpose(builder: Any, out: Any, step: Any, source: Any, offsets: Any) -> None:
    """Load a vector at each of LANES offsets, and store the rows of their transpose `step` apart."""
    rows = [load_at(builder, source, builder.load(builder.gep(offsets, [I32(k)]))) for k in range(LANES)]
    span = 1
    while span < LANES:  # swap the blocks off the diagonal, at each size
        low = [k if not k & span else LANES + k - span for k in range(LANES)]
        masks = [ir.Constant(ir.VectorType(I32, LANES), [k + shift for k in low]) for shift in (0, span)]
        rows = [builder.shuffle_vector(rows[k & ~span], rows[k | span], masks[bool(k & span)]) for k in range(LANES)]
        span *= 2
    for k, row in enumerate(rows):
        builder.store(row, vector_at(builder, out, builder.mul(step, step.type(k))), align=4)


@dataclass(frozen=True)
class Job:
    """What the executor needs to build a table: the routine, the scratch that it needs, and its further entries."""

    routine: Callable[..., None]
    scratch: int
    fields: Sequence[Any]
    """Integers, and arrays of them, which are entered by address."""


def offsets(loops: Sequence[Sequence[int]], column: int) -> Array:
    """The offset at each point of some loops, each given as its length and then its strides."""
    table = np.zeros(1, np.int64)
    for loop in loops:
        table = np.add.outer(table, np.arange(loop[0]) * loop[column]).ravel()
    return table


@dataclass(frozen=True)
class Fetch:
    """Turns the minibatch's rows of an input into groups of examples. The last example fills any idle lanes."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    size: int
    group: int

    def job(self, block: int) -> Job:
        loops, run = list(zip(self.shape, self.strides, strict=True)), 1
        while loops and loops[-1][1] == run * self.group:
            run *= loops.pop()[0]
        starts = offsets(loops, 1)
        return Job(fetch_groups if self.group > 1 else fetch_rows, 4 * LANES, [self.size, run, len(starts), starts])


def fetch_groups(job: Pointer, run: Pointer, out: Pointer, data: Pointer, _: Pointer, __: int) -> None:
    size, length, runs, starts = job[FIELDS], job[FIELDS + 1], job[FIELDS + 2], table_at(job[FIELDS + 3])
    rows, row_starts = table_at(run[ROWS]), table_at(job[SCRATCH] + run[WORKER] * job[SCRATCH_SIZE] * REAL_BYTES)
    for group in range(run[FIRST], run[LAST]):
        for lane in range(LANES):
            row_starts[lane] = rows[minimum(group * LANES + lane, run[EXAMPLES] - 1)] * length * runs
        for part in range(runs):
            target, source = at(out, group * size + starts[part]), at(data, part * length)
            for k in range(length // LANES):
                transpose(at(target, k * LANES * LANES), LANES, at(source, k * LANES), row_starts)
            for k in range(length - length % LANES, length):
                for lane in range(LANES):
                    target[k * LANES + lane] = source[row_starts[lane] + k]


def fetch_rows(job: Pointer, run: Pointer, out: Pointer, data: Pointer, _: Pointer, __: int) -> None:
    size, length, runs, starts = job[FIELDS], job[FIELDS + 1], job[FIELDS + 2], table_at(job[FIELDS + 3])
    for example in range(run[FIRST], run[LAST]):
        row = at(data, table_at(run[ROWS])[example] * length * runs)
        for part in range(runs):
            for k in range(length):
                out[example * size + starts[part] + k] = row[part * length + k]
