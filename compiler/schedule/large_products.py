"""In a cooperative plan: recognises a contraction, gives its loops their parts, and says how workers divide it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, points, volume
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir.expr import Read, symbols
from eqc.compiler.ir.program import Axis, Equation, Tensor, examples_first, indices
from eqc.compiler.kernel_lib.kinds import ProductForm

from .contractions import operand_orders
from .layout import layout
from .loop_ir import Product, Start, Target


def as_panels(
    equation: Equation, start: Start, around: Region, tensors: Mapping[str, Tensor], target: Target
) -> Product | None:
    """`around` holds the enclosing repeats. The operand along which `out` is contiguous becomes `b`."""
    out = Read(equation.tensor, *equation.at)

    def stride(read: Read, loop: Axis) -> int:
        return layout(tensors[read.name], target).stride(read, loop)

    def in_order(loops: Sequence[Axis], read: Read) -> tuple[Axis, ...]:
        return examples_first(sorted(loops, key=lambda loop: (extent(loop) > 1, -abs(stride(read, loop)))))

    for a, b in operand_orders(equation, around, tensors, target):
        tabled = _tabled(equation, (*out.args, *a.args, *b.args))
        moving = [loop for loop in tabled if loop.index in symbols(out)]
        rows = in_order([x for x in moving if x.index in symbols(a) - symbols(b)], out)
        columns = in_order([x for x in moving if x.index in symbols(b) - symbols(a)], out)
        depth = in_order([loop for loop in tabled if loop not in moving], b)
        outer = examples_first(loop for loop in equation.loops if loop not in (*rows, *columns, *depth))
        if not columns or columns[-1].is_example or stride(out, columns[-1]) != 1 or volume(depth) < 2:
            continue
        is_long = min(volume(columns), volume(depth)) >= cost_model.MIN_STREAMED_SIDE
        if volume(rows) < cost_model.MIN_PRODUCT_ROWS and not (is_long and stride(b, columns[-1]) == 1):
            continue  # plain loops take each dot product along its operands
        if max(map(points, (rows, columns, depth))) > cost_model.MAX_OFFSET_TABLE:
            continue
        if start == Start.ACCUMULATE or all(loop.index in symbols(out) for loop in outer):
            return Product(equation, start, ProductForm.PANELS, a, b, rows, columns, depth, outer)
    return None


def _tabled(equation: Equation, subscripts: Sequence[Expr]) -> list[Axis]:
    """The loops that a table of offsets can stand for. Of those that may meet at an element, only the longest."""
    affine = (x for x in equation.loops if None not in (slope(subscript, x.index) for subscript in subscripts))
    tabled = [loop for loop in affine if loop.index not in symbols(equation.guard)]
    for subscript in equation.at:
        if not is_injective(subscript, equation.loops):
            meeting = sorted((loop for loop in tabled if loop.index in symbols(subscript)), key=extent)
            tabled = [loop for loop in tabled if loop not in meeting[:-1]]
    return tabled


def is_injective(subscript: Expr, loops: Sequence[Axis]) -> bool:
    """Does it differ at each point of the loops that move it, as a number does with its digits?"""
    slopes = [(slope(subscript, loop.index), extent(loop)) for loop in loops if loop.index in symbols(subscript)]
    reach = 0
    for step, length in sorted((abs(step or 0), length) for step, length in slopes):
        if step <= reach:
            return False
        reach += step * (length - 1)
    return True


def division(product: Product) -> Axis | tuple[bool, bool]:
    """The outer loop that the workers divide, or else whether they may divide the rows, and the columns."""
    equation = product.equation
    shared = [symbols(subscript) for subscript in equation.at if not is_injective(subscript, equation.loops)]

    def are_separate(loops: Sequence[Axis]) -> bool:
        return all(used.isdisjoint(indices(loops)) for used in shared)

    outer = [x for x in product.outer if x in equation.free and not x.is_example and are_separate([x])]
    longest = max(outer, key=extent, default=None)
    is_small = points((*product.rows, *product.columns, *product.depth)) < cost_model.MIN_DIVIDED_PANEL_POINTS
    if longest and extent(longest) > 1 and is_small:
        return longest
    return are_separate(product.rows), are_separate(product.columns)
