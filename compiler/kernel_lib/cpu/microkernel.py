"""The microkernel: one tile of a product, summed in registers.

A tile is a few rows of `out`, each a few vectors wide. Every operand is a pointer with tables of offsets from it.
"""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..config import REGISTERS
from .simd import I32, INTEGER, REALS, fold, lanes_below, llvm, load_at, prefetch_at, splat, vector_at

TALLEST, WIDEST = 6, 2 if REGISTERS < 32 else 4
SHAPES = [(height, width) for height in (4, TALLEST) for width in range(1, WIDEST + 1)] + [(4, WIDEST + 1)]
STREAMING = 100
"""Added to a shape, it asks the tile to fetch a row of `a` for a later one. That slows it by a thirtieth."""


class _Tile(StrEnum):
    SHARED = auto()
    """Each number of `a` multiplies whole vectors of `b`."""
    STREAMING = auto()
    """The same, and it fetches a row of `a` for a later tile."""
    PAIRED = auto()
    """Vectors multiply vectors."""
    DOTS = auto()
    """The same, and each result's first `valid` lanes are added up into one number."""


def _emit_tile(builder: Any, kind: _Tile, height: int, width: int, args: Sequence[Any]) -> None:
    out, out_rows, out_columns, a, a_rows, ahead, b, b_columns, steps, depth, accumulate, valid = args

    def entries(table: Any, count: int) -> list[Any]:
        return [builder.load(builder.gep(table, [I32(k)])) for k in range(count)]

    def targets() -> list[Any]:
        rows, columns = entries(out_rows, height), entries(out_columns, width)
        return [builder.gep(out, [builder.add(row, column)]) for row in rows for column in columns]

    for target in targets():
        prefetch_at(builder, target, for_writing=True, level=1)
    a_starts = [builder.gep(a, [offset]) for offset in entries(a_rows, height)]
    b_starts = [builder.gep(b, [offset]) for offset in entries(b_columns, width)]
    sums = [cgutils.alloca_once_value(builder, REALS(None)) for _ in range(height * width)]
    with cgutils.for_range(builder, depth) as loop:
        a_step, b_step = entries(builder.gep(steps, [builder.add(loop.index, loop.index)]), 2)
        if kind == _Tile.STREAMING:
            skew = builder.and_(loop.index, depth.type(15))  # or the steps down a column would all miss in one tile
            prefetch_at(builder, builder.gep(ahead, [builder.add(a_step, skew)]), level=1)
        rights = [load_at(builder, start, b_step) for start in b_starts]
        for row, start in enumerate(a_starts):
            if kind in (_Tile.SHARED, _Tile.STREAMING):
                left = splat(builder, builder.load(builder.gep(start, [a_step])))
            else:
                left = load_at(builder, start, a_step)
            for total, right in zip(sums[row * width :], rights, strict=False):
                builder.store(llvm(builder, "llvm.fmuladd.{}", REALS, left, right, builder.load(total)), total)
    values = [builder.load(total) for total in sums]
    if kind == _Tile.DOTS:
        used = lanes_below(builder, valid)
        values = [fold(builder, builder.select(used, x, REALS(None)), builder.fadd) for x in values]
    pointers = targets() if kind == _Tile.DOTS else [vector_at(builder, target, I32(0)) for target in targets()]
    with builder.if_else(builder.icmp_signed("!=", accumulate, accumulate.type(0))) as branches:
        for branch, adds in zip(branches, (True, False), strict=True):
            with branch:  # every load comes first, because a short tile repeats its last row
                pairs = zip(values, pointers, strict=True)
                results = [builder.fadd(x, builder.load(p, align=4, typ=x.type)) for x, p in pairs] if adds else values
                for result, pointer in zip(results, pointers, strict=True):
                    builder.store(result, pointer, align=4)


def _tile_of(kind: _Tile) -> Any:
    def tile(_: Any, shape: Any, operands: Any) -> Any:
        """`shape` is ten times the height, plus the width."""

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values, end = cgutils.unpack_tuple(builder, args[1]), builder.append_basic_block()
            switch = builder.switch(args[0], end)
            for height, width in SHAPES:
                can_stream = kind == _Tile.SHARED and (height == TALLEST or width > WIDEST)
                cases = {kind: [0], _Tile.STREAMING: [STREAMING]} if can_stream else {kind: [0, STREAMING]}
                for variant, additions in cases.items():
                    builder.position_at_end(builder.append_basic_block())
                    for addition in additions:
                        switch.add_case(ir.IntType(64)(10 * height + width + addition), builder.block)
                    _emit_tile(builder, variant, height, width, values)
                    builder.branch(end)
            builder.position_at_end(end)
            return context.get_dummy_value()

        return types.none(INTEGER, operands), lower

    tile.__name__ = tile.__qualname__ = f"{kind}_tile"
    return numba.extending.intrinsic(tile)


shared_tile, paired_tile, dots_tile = map(_tile_of, (_Tile.SHARED, _Tile.PAIRED, _Tile.DOTS))
