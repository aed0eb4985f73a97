"""Describes a large contraction as a product of two strided matrices, where it is one, so that cuBLAS can do it."""

from __future__ import annotations

from itertools import pairwise

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.emit.memory import Memory
from eqc.compiler.ir.expr import TRUE, ZERO, Read
from eqc.compiler.ir.program import Axis
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.schedule.loop_ir import Product, Start

from .grids import on_host, size_of


def gemm(node: Product, guard: Expr, repeats: tuple[Axis, ...], memory: Memory) -> str:
    """The fields of `Gemm` in kernel_lib/cuda/cublas.py but the last, or nothing."""
    equation, parts = node.equation, (node.rows, node.columns, node.depth)
    if node.outer or guard != TRUE or equation.guard != TRUE or volume(equation.loops) < cost_model.MIN_CUBLAS_POINTS:
        return ""
    matrices = [
        _matrix(Read(equation.tensor, *equation.at), node.rows, node.columns, repeats, memory),
        _matrix(node.a, node.rows, node.depth, repeats, memory),
        _matrix(node.b, node.depth, node.columns, repeats, memory),
    ]
    if not all(matrices):
        return ""
    sizes = ", ".join(on_host(size_of(loops)) for loops in parts)
    return f"{', '.join(matrices)}, lambda examples: ({sizes}), {node.start == Start.ACCUMULATE}"


def _matrix(
    read: Read, rows: tuple[Axis, ...], columns: tuple[Axis, ...], repeats: tuple[Axis, ...], memory: Memory
) -> str:
    layout, loops = memory.layouts[read.name], (*repeats, *rows, *columns)
    offset = layout.offset(read.args)
    slopes = {loop: slope(offset, loop.index) for loop in loops}
    if None in slopes.values() or not all(map(Region(loops).contains, read.args, layout.tensor.axes)):
        return ""
    steps = {loop: step or 0 for loop, step in slopes.items()}
    if any(steps[x] != steps[y] * extent(y) or y.is_example for side in (rows, columns) for x, y in pairwise(side)):
        return ""
    near, far = sorted((rows, columns), key=lambda side: steps[side[-1]])
    if steps[near[-1]] != 1 or near[0].is_example or steps[far[-1]] < volume(near):
        return ""
    start = substitute(offset, {loop.index: ZERO if loop in repeats else loop.lo for loop in loops})
    times = tuple(steps[loop] for loop in repeats)
    fields = f"{memory.index[read.name]}, {start}, {times}, {steps[far[-1]]}, {near is columns}"
    return f"Matrix({fields})" if start.is_Integer else ""
