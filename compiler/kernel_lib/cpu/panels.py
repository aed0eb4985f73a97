"""Large products, which all the workers share: out[row, column] += Σ a[row, depth] · b[depth, column].

`b` is copied a block at a time into panels that stay in the second-level cache, and the rows of `a` go by them where
they lie. A vector holds any columns that are neighbours in `out`, so the copy also does a transposition, or gathers a
convolution's patches. Each element is summed by one worker in a fixed order, however many workers there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..abi import FIRST, LAST, WORKER, WORKERS, Array, Pointer
from ..config import LANES
from ..jit import helper
from .calls import FIELDS, REAL_BYTES, Job, offsets, scratch_of, table_at, table_in, transpose
from .microkernel import TALLEST, WIDEST
from .panel_tile import SHORTEST, STRETCH, panel_tile
from .simd import (
    at,
    first_lanes,
    gather_at,
    inlined,
    load,
    maximum,
    minimum,
    prefetch,
    select,
    spread,
    store,
    store_first,
)

Loops = Sequence[tuple[int, int, int]]

HEIGHT, WIDTH, DEPTH, EXAMPLES_IN, DEEPEST, PANELS, DIVIDES_ROWS, DIVIDES_COLUMNS, PACKING = range(FIELDS, FIELDS + 9)
OUT_ROWS, A_ROWS, OUT_COLUMNS, COUNTS, SOURCES, BREAKS, A_STEPS, B_STEPS = range(FIELDS + 9, FIELDS + 17)
A_LINES, A_LINE_COUNT, B_IS_FAR = range(FIELDS + 17, FIELDS + 20)
WHOLE, TRANSPOSED, TWO_PIECES, GATHERED = range(4)
"""How the vectors of a panel are found in `b`."""

_LINE = 64 // REAL_BYTES
_BLOCK_BYTES = 384 * 1024
"""Of `b`'s panels. The next block arrives in the second-level cache meanwhile."""
_NEAR_BYTES = 256 * 1024
"""An operand that is no larger is taken to be in that cache already."""
_DEEPEST, _DEEPEST_STRIDED = 768, 256
"""Steps in a block. There are fewer where each takes `a` to another cache line, which the next band needs again."""
_PACKING_BANDS = 2
"""Bands of rows that take as long as packing."""
_STREAMS = 8
"""The rows of `b` that are read side by side where it is not packed."""


@dataclass(frozen=True)
class Panels:
    """A loop is its length and its strides: rows in `out` and `a`, columns in `out` and `b`, depth in `a` and `b`.

    The length 0 stands for the examples of a block. Such a loop is the first of its kind.
    """

    rows: Loops
    columns: Loops
    depth: Loops
    divides: tuple[bool, bool]
    """May the workers divide the rows, and the columns? With neither, each caller does all of it."""

    def job(self, block: int) -> Job:
        parts = self.rows, self.columns, self.depth
        examples_in = next((k for k, loops in enumerate(parts) if loops and not loops[0][0]), -1)
        rows, depth = ([(n or block, p, q) for n, p, q in loops] for loops in (self.rows, self.depth))
        out_rows, a_rows, a_steps, b_steps = (offsets(loops, k) for loops in (rows, depth) for k in (1, 2))
        out_columns, counts, sources = _vectors(self.columns, block)
        sizes = [len(x) // (block if k == examples_in else 1) for k, x in enumerate((a_rows, counts, a_steps))]
        deepest = _DEEPEST if abs(depth[-1][1]) < _LINE else _DEEPEST_STRIDED
        deep = _layer(len(a_steps), deepest)
        panels = min(max(_BLOCK_BYTES // (LANES * REAL_BYTES), deepest * WIDEST), len(counts) * deepest)
        packing, breaks = _packing(sources, counts, depth)
        a_lines = _lines(a_rows[:TALLEST], a_steps[:deep]) if _is_far(a_rows, a_steps) else np.zeros(0, np.int64)
        padded = np.pad(a_lines, (0, 2 * len(a_lines) + panels + deepest), "edge" if len(a_lines) else "constant")
        tables = out_rows, a_rows, out_columns, counts, sources.ravel(), breaks, a_steps, b_steps, padded
        options = examples_in, deepest, panels, *self.divides, packing
        room = max(panels, SHORTEST * len(counts)) * LANES + 3 * (panels + deepest) * 8 // REAL_BYTES
        return Job(multiply_panels, room, [*sizes, *options, *tables, len(a_lines), _is_far(sources, b_steps)])


def _vectors(columns: Loops, block: int) -> tuple[Array, Array, Array]:
    """Where each vector of columns starts in `out`, how many lanes it uses, and where each lane is in `b`."""
    own = [loop for loop in columns if loop[0]]
    places, positions = offsets(own, 1), np.arange(len(offsets(own, 1)))
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=places[0]) != 1, positions, 0))
    starts = np.flatnonzero((positions - run_starts) % LANES == 0)
    counts = np.diff(starts, append=len(places))
    sources = offsets(own, 2)[starts[:, None] + np.minimum(np.arange(LANES), counts[:, None] - 1)]
    out_examples, b_examples = (offsets([(block, p, q) for n, p, q in columns if not n], k) for k in (1, 2))
    every = np.add.outer(out_examples, places[starts]).ravel(), np.add.outer(b_examples, sources).reshape(-1, LANES)
    return every[0], np.tile(counts, len(out_examples)), every[1]


def _packing(sources: Array, counts: Array, depth: Loops) -> tuple[int, Array]:
    """The cheapest way, and the lane at which each vector's second piece begins."""
    jumps = (np.diff(sources, prepend=sources[:, :1] - 1) != 1) & (np.arange(LANES) < counts[:, None])
    breaks = jumps.argmax(1)
    if not jumps.any():
        return WHOLE, breaks
    if depth[-1][2] == 1 and (len(depth) == 1 or depth[-1][0] % LANES == 0):
        return TRANSPOSED, breaks
    stays_inside = (sources[np.arange(len(sources)), breaks] - breaks >= sources.min()).all()
    return TWO_PIECES if jumps.sum(1).max() == 1 and stays_inside else GATHERED, breaks


def _is_far(across: Array, steps: Array) -> bool:
    return bool(min(across.size * steps.size, np.ptp(across) + np.ptp(steps)) * REAL_BYTES > _NEAR_BYTES)


def _lines(rows: Array, steps: Array) -> Array:
    """An offset in each cache line of a band of `a`, counted from the first step of its last row."""
    every = np.add.outer(steps - steps[0], rows[::-1] - rows[-1]).ravel()
    return every[np.sort(np.unique((every + _LINE // 2) // _LINE, return_index=True)[1])]


@helper
def _ceiling(count: int, unit: int) -> int:
    return (count + unit - 1) // unit


@helper
def _layer(depth: int, deepest: int) -> Any:
    """The steps in each of the equal layers of the depth, in whole vectors."""
    return _ceiling(_ceiling(depth, _ceiling(depth, deepest)), LANES) * LANES


@inlined
def _own_part(job: Pointer, run: Pointer, height: int, width: int) -> Any:
    """This worker's rows and vectors of columns. The workers form the grid in which the slowest ends first."""
    bands, tiles, workers = _ceiling(height, TALLEST), _ceiling(width, WIDEST), run[WORKERS]
    down, across, least = 1, 1, -1
    for tall in range(1, (workers if job[DIVIDES_ROWS] else 1) + 1):
        wide = workers // tall if job[DIVIDES_COLUMNS] else 1
        cost = (_ceiling(bands, tall) + _PACKING_BANDS) * _ceiling(tiles, wide)
        if least < 0 or cost < least:
            down, across, least = tall, wide, cost
    worker = run[WORKER] if job[DIVIDES_ROWS] + job[DIVIDES_COLUMNS] else 0
    row, column = worker // across, worker % across
    top, bottom = TALLEST * (bands * row // down), minimum(height, TALLEST * (bands * (row + 1) // down))
    return top, bottom, WIDEST * (tiles * column // across), minimum(width, WIDEST * (tiles * (column + 1) // across))


@inlined
def _pack(job: Pointer, b: Pointer, panels: Pointer, left: int, right: int, first: int, deep: int, pitch: int) -> None:
    """A panel holds a tile's vectors for one step after another."""
    steps, packing = at(table_at(job[B_STEPS]), first), job[PACKING]
    for tile in range(left, right, WIDEST):
        across = minimum(WIDEST, right - tile)
        panel, step = at(panels, (tile - left) * pitch * LANES), across * LANES
        sources = at(table_at(job[SOURCES]), tile * LANES)
        if packing == WHOLE:
            for k in range(deep):
                for vector in range(across):
                    store(panel, k * step + vector * LANES, load(b, sources[vector * LANES] + steps[k]))
            continue
        for vector in range(across):
            target, lanes = at(panel, vector * LANES), at(sources, vector * LANES)
            if packing == TRANSPOSED:
                for k in range(0, deep, LANES):
                    transpose(at(target, k * step), step, at(b, steps[k]), lanes)
            elif packing == TWO_PIECES:
                lane = table_at(job[BREAKS])[tile + vector]
                is_early, early, late = first_lanes(lane), at(b, lanes[0]), at(b, lanes[lane] - lane)
                for k in range(deep):
                    store(target, k * step, select(is_early, load(early, steps[k]), load(late, steps[k])))
            else:
                for k in range(deep):
                    store(target, k * step, gather_at(at(b, steps[k]), lanes))


@inlined
def _list_lines(job: Pointer, lines: Pointer, left: int, right: int, first: int, last: int) -> int:
    """Writes the offsets of a block of `b` in the order in which they lie, and gives their number."""
    sources, steps, count = table_at(job[SOURCES]), table_at(job[B_STEPS]), 0
    if job[PACKING] == TRANSPOSED:
        for column in range(left * LANES, right * LANES):
            for k in range(first, last, _LINE):
                lines[count], count = sources[column] + steps[k], count + 1
    else:
        for k in range(first, last):
            for vector in range(left, right, _LINE // LANES):
                lines[count], count = sources[vector * LANES] + steps[k], count + 1
    return count


@inlined
def _in_blocks(job: Pointer, buffers: Any, part: Any, depth: int, accumulate: int) -> None:
    (out, a, b, panels), (top, bottom, left, end) = buffers, part
    out_rows, a_rows, a_steps = table_at(job[OUT_ROWS]), table_at(job[A_ROWS]), table_at(job[A_STEPS])
    layer, b_lines, first = _layer(depth, job[DEEPEST]), table_in(at(panels, job[PANELS] * LANES)), 0
    tiles = _ceiling(end - left, WIDEST)
    wide = WIDEST * _ceiling(tiles, _ceiling(tiles, maximum(1, job[PANELS] // (layer * WIDEST))))
    while left < end:
        right, deep = minimum(end, left + wide), minimum(layer, depth - first)
        _pack(job, b, panels, left, right, first, deep, layer)
        next_left, next_first = (left, first + deep) if first + deep < depth else (right, 0)
        stretches, pending = _ceiling(deep, STRETCH), 0
        if job[B_IS_FAR]:
            next_right, next_last = minimum(end, next_left + wide), minimum(depth, next_first + layer)
            pending = _list_lines(job, b_lines, next_left, next_right, next_first, next_last)
        in_band = stretches * _ceiling(right - left, WIDEST)
        a_rate, b_rate = (
            _ceiling(job[A_LINE_COUNT], in_band),
            _ceiling(pending, in_band * _ceiling(bottom - top, TALLEST)),
        )
        row, b_done = top, 0
        while row < bottom:
            rest, a_done = bottom - row, 0
            height = SHORTEST if rest <= SHORTEST or TALLEST < rest <= 2 * SHORTEST else TALLEST
            next_row, next_step = (row + height, first) if rest > height else (top, next_first)
            ahead = at(a, a_rows[minimum(next_row + TALLEST, bottom) - 1] + a_steps[next_step])
            for tile in range(left, right, WIDEST):
                rate = minimum(b_rate, (pending - b_done) // stretches)
                operands = (
                    out, at(out_rows, row), at(table_at(job[OUT_COLUMNS]), tile), at(table_at(job[COUNTS]), tile),
                    a, at(a_rows, row), rest, at(a_steps, first),
                    at(panels, (tile - left) * layer * LANES), deep, accumulate + first,
                    ahead, at(table_at(job[A_LINES]), a_done), a_rate, b, at(b_lines, b_done), rate,
                )  # fmt: skip
                panel_tile(10 * height + minimum(WIDEST, right - tile), operands)
                a_done, b_done = a_done + a_rate * stretches, b_done + rate * stretches
            row += height
        left, first = next_left, next_first


@inlined
def _unpacked(job: Pointer, buffers: Any, part: Any, depth: int, accumulate: int) -> None:
    """So few rows wait only for `b`, which is read once, in order. The sums stay in the scratch memory."""
    (out, a, b, sums), (top, bottom, left, right) = buffers, part
    sources, a_steps, b_steps = table_at(job[SOURCES]), table_at(job[A_STEPS]), table_at(job[B_STEPS])
    for vector in range((bottom - top) * (right - left)):
        store(sums, vector * LANES, spread(0))
    for first in range(0, depth, _STREAMS):
        for row in range(top, bottom):
            own, factors = at(sums, ((row - top) * (right - left) - left) * LANES), at(a, table_at(job[A_ROWS])[row])
            ahead = b_steps[minimum(first + _STREAMS, depth - 1)] - b_steps[first]
            for vector in range(left, right):
                total, column = load(own, vector * LANES), at(b, sources[vector * LANES])
                for k in range(first, minimum(depth, first + _STREAMS)):
                    prefetch(column, b_steps[k] + ahead)
                    total = total + factors[a_steps[k]] * load(column, b_steps[k])
                store(own, vector * LANES, total)
    for row in range(top, bottom):
        for vector in range(left, right):
            total = load(sums, ((row - top) * (right - left) + vector - left) * LANES)
            place = table_at(job[OUT_ROWS])[row] + table_at(job[OUT_COLUMNS])[vector]
            store_first(out, place, total + load(out, place) if accumulate else total, table_at(job[COUNTS])[vector])


def multiply_panels(job: Pointer, run: Pointer, out: Pointer, a: Pointer, b: Pointer, accumulate: int) -> None:
    examples = run[LAST] - run[FIRST]
    height = job[HEIGHT] * (examples if job[EXAMPLES_IN] == 0 else 1)
    width = job[WIDTH] * (examples if job[EXAMPLES_IN] == 1 else 1)
    depth = job[DEPTH] * (examples if job[EXAMPLES_IN] == 2 else 1)
    part, buffers = _own_part(job, run, height, width), (out, a, b, scratch_of(job, run))
    if part[0] >= part[1] or part[2] >= part[3]:
        return
    if height < SHORTEST and job[PACKING] == WHOLE:
        _unpacked(job, buffers, part, depth, accumulate)
    else:
        _in_blocks(job, buffers, part, depth, accumulate)
