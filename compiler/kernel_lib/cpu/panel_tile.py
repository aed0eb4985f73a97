"""The microkernel of a large product: one tile, from a packed panel, while memory is fetched for later tiles."""

from collections.abc import Sequence
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .microkernel import TALLEST, WIDEST
from .simd import INTEGER, REALS, lanes_below, llvm, load_at, masked_load, masked_store, prefetch_at, splat

SHORTEST = 4
STRETCH = 16
"""Steps of the depth between two rounds of prefetching. The loop over them has no register to spare for that."""


def _emit_tile(builder: Any, height: int, width: int, args: Sequence[Any]) -> None:
    out, out_rows, out_columns, counts, a, a_rows, rows, a_steps, panel, depth, accumulate, *streams = args
    integer = depth.type

    def entry(table: Any, position: Any) -> Any:
        return builder.load(builder.gep(table, [position]))

    def least(x: Any, y: Any) -> Any:
        return builder.select(builder.icmp_signed("<", x, y), x, y)

    def row_starts(buffer: Any, table: Any) -> list[Any]:
        """A short tile repeats its last row."""
        last = builder.sub(rows, integer(1))
        return [builder.gep(buffer, [entry(table, least(integer(row), last))]) for row in range(height)]

    def targets() -> list[Any]:
        columns = [entry(out_columns, integer(column)) for column in range(width)]
        return [builder.gep(start, [column]) for start in row_starts(out, out_rows) for column in columns]

    for target in targets():
        prefetch_at(builder, target)
    a_starts = row_starts(a, a_rows)
    sums = [cgutils.alloca_once_value(builder, REALS(None)) for _ in range(height * width)]
    with cgutils.for_range(builder, builder.udiv(builder.add(depth, integer(STRETCH - 1)), integer(STRETCH))) as outer:
        for base, lines, count in (streams[:3], streams[3:]):
            with cgutils.for_range(builder, count) as line:
                position = builder.add(builder.mul(outer.index, count), line.index)
                prefetch_at(builder, builder.gep(base, [entry(lines, position)]))
        first = builder.mul(outer.index, integer(STRETCH))
        with cgutils.for_range(builder, least(builder.add(first, integer(STRETCH)), depth), start=first) as step:
            start, a_step = builder.mul(step.index, integer(width * REALS.count)), entry(a_steps, step.index)
            rights = [load_at(builder, panel, builder.add(start, integer(k * REALS.count))) for k in range(width)]
            for row, a_start in enumerate(a_starts):
                left = splat(builder, entry(a_start, a_step))
                for total, right in zip(sums[row * width :], rights, strict=False):
                    builder.store(llvm(builder, "llvm.fmuladd.{}", REALS, left, right, builder.load(total)), total)
    masks = [lanes_below(builder, entry(counts, integer(column))) for column in range(width)] * height
    places = list(zip(sums, targets(), masks, strict=True))
    with builder.if_then(builder.icmp_signed("!=", accumulate, integer(0))):
        for total, target, mask in places:  # every load comes before any store, because of the repeated rows
            builder.store(builder.fadd(builder.load(total), masked_load(builder, target, mask)), total)
    for total, target, mask in places:
        masked_store(builder, builder.load(total), target, mask)


@numba.extending.intrinsic
def panel_tile(_: Any, shape: Any, operands: Any) -> Any:
    """`shape` is ten times the height, plus the width.

    The operands end with two streams to fetch. Each is a pointer, a table of offsets from it, and how many of those to
    take in each stretch.
    """

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, end = cgutils.unpack_tuple(builder, args[1]), builder.append_basic_block()
        switch = builder.switch(args[0], end)
        for height, width in ((h, w) for h in (SHORTEST, TALLEST) for w in range(1, WIDEST + 1)):
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(ir.IntType(64)(10 * height + width), builder.block)
            _emit_tile(builder, height, width, values)
            builder.branch(end)
        builder.position_at_end(end)
        return context.get_dummy_value()

    return types.none(INTEGER, operands), lower
