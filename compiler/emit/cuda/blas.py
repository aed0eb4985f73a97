"""Describes a large contraction as loops with strides, where it is such a nest, so that cuBLAS can do it."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.emit.memory import Memory
from eqc.compiler.ir.expr import EXAMPLES, TRUE, Read, symbols
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.schedule.loop_ir import Product, Start

from .grids import on_host


def gemm(node: Product, guard: Expr, repeats: tuple[Axis, ...], memory: Memory) -> str:
    """The fields of `Gemm` in kernel_lib/cuda/cublas.py but the last, or nothing."""
    equation, least = node.equation, (cost_model.MIN_CUBLAS_SIDE, cost_model.MIN_CUBLAS_POINTS)
    if equation.guard != TRUE or memory.plan.target.volume(equation.loops) < cost_model.MIN_CUBLAS_POINTS:
        return ""
    during = [Axis(loop.index, *map(sp.Integer, Region(repeats, guard).bounds(loop.index))) for loop in repeats]
    reads, loops = (Read(equation.tensor, *equation.at), node.a, node.b), (*during, *equation.loops)
    if Region(during).decide(guard) != TRUE or not all(_is_strided(read, loops, memory) for read in reads):
        return ""
    layouts = [(memory.layouts[read.name], read.args) for read in reads]

    def strided(loop: Axis) -> str:
        steps = (sum(slope(p, loop.index) * x for p, x in zip(at, own.strides, strict=True)) for own, at in layouts)
        return f"({', '.join(on_host(sp.sympify(number)) for number in (loop.size, *steps))})"

    times = [sp.Symbol(f"time{depth}") for depth in range(len(repeats))]
    first = {loop.index: loop.lo for loop in equation.loops} | dict(zip(indices(repeats), times, strict=True))
    starts = ", ".join(on_host(substitute(layout.offset(at), first)) for layout, at in layouts)
    fields = (
        tuple(memory.index[read.name] for read in reads),
        f"lambda {', '.join(['examples', *map(str, times)])}: ({starts})",
        f"lambda examples: [{', '.join(map(strided, equation.loops))}]",
        [(loop.lo, loop.hi) for loop in during],
        node.start == Start.ACCUMULATE,
        least,
    )
    return ", ".join(map(str, fields))


def _is_strided(read: Read, loops: tuple[Axis, ...], memory: Memory) -> bool:
    """Is each subscript affine in the loops, and always in range?"""
    own = set(indices(loops))
    for subscript, axis in zip(read.args, memory.tensors[read.name].axes, strict=True):
        is_affine = symbols(subscript) <= own | {EXAMPLES} and None not in (slope(subscript, x) for x in own)
        if not is_affine or not subscript.is_polynomial() or not Region(loops).contains(subscript, axis):
            return False
    return True
