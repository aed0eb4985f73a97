"""Every contraction: out[row, column] += Σ a[row, depth] · b[depth, column], a tile of registers at a time.

Rows, columns and depth are each a table of offsets, so a convolution or a transposed operand is no special case.
The forms differ in what a vector holds:

    lanes    examples, in `b` and `out`; `a` is shared by all of them
    paired   examples, in all three
    dots     examples, in `a` and `b`, and the lanes are added up at the end
    outer    part of a row of `out`; the depth is the examples, and `b` is transposed to suit
    plain    part of a row of `out`, with no examples anywhere
    packed   the same, where `b` must first be copied into rows
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .common import FIRST, LANES, LAST, REGISTERS, WORKER, WORKERS, Pointer
from .routines import FIELDS, Job, examples_here, offsets, scratch_of, table_at, transpose
from .vectors import I32, REAL, REALS, WHOLE, at, fold, helper, lanes_below, llvm, load_at, splat, vector_at

FORMS = ("lanes", "paired", "dots", "outer", "plain", "packed")
BY_LANES, PAIRED, DOTS, OUTER, PLAIN, PACKED = range(6)
FORM, HEIGHT, WIDTH, DEPTH, OUT_ROWS, A_ROWS, OUT_COLUMNS, B_COLUMNS, A_DEPTH, B_DEPTH, FROM_COLUMNS, FROM_DEPTH = (
    range(FIELDS, FIELDS + 12)
)
WIDEST = 2 if REGISTERS < 32 else 4
DEEPEST = 256
PANEL = 128 * 1024 // (LANES * REAL.bitwidth // 8)
"""The vectors of `b` that stay in the second-level cache while the rows go by."""


@dataclass(frozen=True)
class Product:
    """A loop is its length and its strides: rows in `out` and `a`, columns in `out` and `b`, depth in `a` and `b`."""

    form: str
    rows: Sequence[tuple[int, int, int]]
    columns: Sequence[tuple[int, int, int]]
    depth: Sequence[tuple[int, int, int]]
    groups: tuple[int, int, int] = (0, 0, 0)
    """The distance between vectors of examples in `out`, `a` and `b`."""

    def job(self, block: int) -> Job:
        rows, columns, depth = (list(loops) for loops in (self.rows, self.columns, self.depth))
        out_group, a_group, b_group = self.groups
        sources: list[Any] = [0, 0]
        if self.form in ("outer", "plain", "packed"):
            length, _, stride = columns.pop()
            padded = np.minimum(np.arange(length + -length % LANES), length - 1) * stride
            sources = [
                np.add.outer(offsets(columns, 2), padded).ravel(),
                b_group if self.form == "outer" else offsets(depth, 2),
            ]
            columns.append((len(padded) // LANES, LANES, LANES))
        width, deep = len(offsets(columns, 1)), len(offsets(depth, 1))
        columns = [(block, out_group, b_group)] * (self.form == "lanes") + columns
        depth = (
            [(block, a_group, b_group)] * (self.form in ("dots", "outer"))
            + depth
            + [(LANES, 1, 1)] * (self.form == "outer")
        )
        tables = [np.pad(offsets(rows, k), (0, 4), "edge") for k in (1, 2)]
        tables += [offsets(loops, k) for loops in (columns, depth) for k in (1, 2)]
        scratch = 0
        if self.form in ("outer", "packed"):
            count = len(tables[5])
            tables[3], tables[5] = np.arange(width) * (count + 2) * LANES, np.arange(count) * LANES
            scratch = width * (count + 2) * LANES
        return Job(multiply, scratch, [FORMS.index(self.form), len(tables[0]) - 4, width, deep, *tables, *sources])


def _tile(builder: Any, form: int, height: int, width: int, args: Sequence[Any]) -> None:
    out, out_rows, out_columns, a, a_rows, a_depth, b, b_columns, b_depth, depth, accumulate, valid = args

    def entries(table: Any, count: int) -> list[Any]:
        return [builder.load(builder.gep(table, [I32(k)])) for k in range(count)]

    a_starts = [builder.gep(a, [offset]) for offset in entries(a_rows, height)]
    b_starts = [builder.gep(b, [offset]) for offset in entries(b_columns, width)]
    sums = [cgutils.alloca_once_value(builder, REALS(None)) for _ in range(height * width)]
    with cgutils.for_range(builder, depth) as loop:
        a_step, b_step = (builder.load(builder.gep(table, [loop.index])) for table in (a_depth, b_depth))
        rights = [load_at(builder, start, b_step) for start in b_starts]
        for row, start in enumerate(a_starts):
            shared = form == BY_LANES
            left = (
                splat(builder, builder.load(builder.gep(start, [a_step])))
                if shared
                else load_at(builder, start, a_step)
            )
            for total, right in zip(sums[row * width :], rights, strict=False):
                builder.store(llvm(builder, "llvm.fmuladd.{}", REALS, left, right, builder.load(total)), total)
    places = [builder.add(row, column) for row in entries(out_rows, height) for column in entries(out_columns, width)]
    values = [builder.load(total) for total in sums]
    pointers = [builder.gep(out, [place]) if form == DOTS else vector_at(builder, out, place) for place in places]
    if form == DOTS:
        values = [
            fold(builder, builder.select(lanes_below(builder, valid), x, REALS(None)), builder.fadd) for x in values
        ]
    with builder.if_else(builder.icmp_signed("!=", accumulate, accumulate.type(0))) as branches:
        for branch, adds in zip(branches, (True, False), strict=True):
            with branch:  # every load comes first, because a short tile repeats its last row
                pairs = zip(values, pointers, strict=True)
                results = [builder.fadd(x, builder.load(p, align=4, typ=x.type)) for x, p in pairs] if adds else values
                for result, pointer in zip(results, pointers, strict=True):
                    builder.store(result, pointer, align=4)


@numba.extending.intrinsic
def tile(_: Any, shape: Any, operands: Any) -> Any:
    """One tile, of the form, height and width that `shape` encodes."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, end = cgutils.unpack_tuple(builder, args[1]), builder.append_basic_block()
        switch = builder.switch(args[0], end)
        for form, height, width in (
            (f, h, w) for f in (BY_LANES, PAIRED, DOTS) for h in (4, 6) for w in range(1, WIDEST + 1)
        ):
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(ir.IntType(64)(100 * form + 10 * height + width), builder.block)
            _tile(builder, form, height, width, values)
            builder.branch(end)
        builder.position_at_end(end)
        return context.get_dummy_value()

    return types.none(WHOLE, operands), lower


@helper
def _tiles(
    job: Pointer, form: int, buffers: Any, rows: Any, width: int, depth: Any, accumulate: int, valid: int
) -> None:
    out, a, b = buffers
    out_rows, a_rows = table_at(job[OUT_ROWS]), table_at(job[A_ROWS])
    out_columns, b_columns = table_at(job[OUT_COLUMNS]), table_at(job[B_COLUMNS])
    layers = (depth[1] - depth[0] + DEEPEST - 1) // DEEPEST
    deep = (depth[1] - depth[0] + layers - 1) // layers
    wide = max(1, PANEL // deep // WIDEST) * WIDEST
    for left in range(0, width, wide):
        right = min(width, left + wide)
        for k in range(depth[0], depth[1], deep):
            a_depth, b_depth = at(table_at(job[A_DEPTH]), k), at(table_at(job[B_DEPTH]), k)
            count, adds, row = min(deep, depth[1] - k), accumulate + k - depth[0], rows[0]
            while row < rows[1]:
                height, column = 4 if rows[1] - row <= 4 or 7 <= rows[1] - row <= 8 else 6, left
                while column < right:
                    out_part, a_part = (out, at(out_rows, row), at(out_columns, column)), (a, at(a_rows, row), a_depth)
                    b_part = (b, at(b_columns, column), b_depth)
                    tile(
                        100 * form + 10 * height + min(WIDEST, right - column),
                        out_part + a_part + b_part + (count, adds, valid),
                    )
                    column += WIDEST
                row += height


@helper
def _pack(job: Pointer, run: Pointer, b: Pointer) -> Pointer:
    panels, starts, columns = scratch_of(job, run), table_at(job[B_COLUMNS]), table_at(job[FROM_COLUMNS])
    for column in range(job[WIDTH]):
        panel, places = at(panels, starts[column]), at(columns, column * LANES)
        if job[FORM] == OUTER:
            for group in range(run[LAST] - run[FIRST]):
                transpose(at(panel, group * LANES * LANES), LANES, at(b, group * job[FROM_DEPTH]), places)
        else:
            for k in range(job[DEPTH]):
                for lane in range(LANES):
                    panel[k * LANES + lane] = b[places[lane] + table_at(job[FROM_DEPTH])[k]]
    return panels


def multiply(job: Pointer, run: Pointer, out: Pointer, a: Pointer, b: Pointer, accumulate: int) -> None:
    form, first, last, width, depth = job[FORM], 0, job[HEIGHT], job[WIDTH], job[DEPTH]
    whole_depth, valid = depth, LANES
    if form == BY_LANES:
        width *= run[LAST] - run[FIRST]
    elif form == DOTS:  # the idle lanes of a last, short vector are left out in a second round
        valid = examples_here(run) % LANES
        whole_depth, depth = depth * (examples_here(run) // LANES), depth * (run[LAST] - run[FIRST])
    elif form == OUTER:
        whole_depth = depth = examples_here(run)
    elif form != PAIRED:  # each worker takes some rows, in whole tiles
        bands = (last + 5) // 6
        first, last = (
            6 * (bands * run[WORKER] // run[WORKERS]),
            min(last, 6 * (bands * (run[WORKER] + 1) // run[WORKERS])),
        )
    if form in (OUTER, PACKED):
        b = _pack(job, run, b)
    for start, end, lanes in ((depth - depth, whole_depth, valid - valid + LANES), (whole_depth, depth, valid)):
        if start < end:
            _tiles(
                job,
                form if form <= DOTS else BY_LANES,
                (out, a, b),
                (first, last),
                width,
                (start, end),
                accumulate + start,
                lanes,
            )
