"""Recognises a contraction of two operands, and gives each of its loops a part in a matrix product."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import extent, volume
from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.ir.expr import Read, factors, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, Tensor, examples_first, indices
from eqc.compiler.kernel_lib.kinds import ProductForm

from .layout import layout
from .loop_ir import Product, Start, Target
from .tasks import own_example


def as_product(
    equation: Equation, start: Start, around: Region, tensors: Mapping[str, Tensor], target: Target
) -> Product | None:
    """`around` holds the enclosing repeats."""
    orders = operand_orders(equation, around, tensors, target)
    options = (_arranged(equation, start, a, b, tensors, target) for a, b in orders)
    return max(filter(None, options), key=_merit, default=None)


def operand_orders(
    equation: Equation, around: Region, tensors: Mapping[str, Tensor], target: Target
) -> list[tuple[Read, Read]]:
    """The ways to take the equation as a sum of a · b, if it is one that stays inside its tensors."""
    operands, out = factors(equation.body), Read(equation.tensor, *equation.at)
    if equation.op != Combine.SUM or len(operands) != 2 or not all(isinstance(operand, Read) for operand in operands):
        return []
    has_gathers = any(reads(subscript) for read in (out, *operands) for subscript in read.args)
    varies_with_data = any(read.args for read in reads(equation.guard))  # a scalar limit only skips whole products
    if has_gathers or varies_with_data or volume(equation.loops) < cost_model.MIN_PRODUCT_POINTS:
        return []
    region = Region((*around.loops, *equation.loops), equation.guard).where(around.guard)
    subscripts = [pair for read in (out, *operands) for pair in zip(read.args, tensors[read.name].axes, strict=True)]
    if not all(region.contains(*pair) for pair in subscripts):
        return []
    return [(a, b) for a, b in (operands, operands[::-1]) if _takes_examples(equation, (out, a, b), tensors, target)]


def _takes_examples(equation: Equation, trio: Sequence[Read], tensors: Mapping[str, Tensor], target: Target) -> bool:
    """Are all three at one example? Or on a CPU is `a` at another, which is in the rows or in the depth?"""
    own = sorted((x for x in equation.loops if x.is_example), key=lambda loop: loop is not own_example(equation))
    loops, taken = indices(own), [read.args[: tensors[read.name].examples] for read in trio]
    rest = [subscript for read, first in zip(trio, taken, strict=True) for subscript in read.args[len(first) :]]
    if any(expr.has(*loops) for expr in (equation.guard, *rest)):
        return False
    if len(loops) == 2 and not target.is_device:
        return taken in ([loops, loops[1:], loops[:1]], [loops[:1], loops[1:], loops])
    return len(loops) < 2 and all(examples in ((), loops) for examples in taken)


def has_separate_rows(product: Product) -> bool:
    """Does each row write elements of its own, whatever the outer loops do? Then workers can divide the rows."""
    rows, outer = indices(product.rows), indices(product.outer)
    return not any(subscript.has(*rows) and subscript.has(*outer) for subscript in product.equation.at)


def _merit(product: Product) -> tuple[bool, bool, int]:
    return product.form != ProductForm.DOTS, product.form != ProductForm.PACKED, volume(product.rows)


def _arranged(
    equation: Equation, start: Start, a: Read, b: Read, tensors: Mapping[str, Tensor], target: Target
) -> Product | None:
    example, out = own_example(equation), Read(equation.tensor, *equation.at)
    loops = [loop for loop in equation.loops if loop is not example]
    every = (*out.args, *a.args, *b.args)
    tabled = [
        x for x in loops if x.index not in symbols(equation.guard) and None not in (slope(p, x.index) for p in every)
    ]
    for subscript in out.args:  # two loops that move one subscript could meet at an element, so one stays outside
        meeting = sorted((loop for loop in tabled if loop.index in symbols(subscript)), key=extent)
        tabled = [loop for loop in tabled if loop not in meeting[:-1]]

    def within(inside: Read, outside: Read) -> tuple[Axis, ...]:
        own = [x for x in tabled if x.index in (symbols(inside) & symbols(out)) - symbols(outside)]
        return tuple(sorted(own, key=lambda loop: position(loop, out)))

    rows, columns = within(a, b), within(b, a)
    depth = tuple(sorted((x for x in tabled if x.index not in symbols(out)), key=lambda loop: position(loop, b)))
    depth = examples_first(depth)
    outer = tuple(loop for loop in loops if loop not in (*rows, *columns, *depth))
    product = Product(equation, start, ProductForm.PLAIN, a, b, rows, columns, depth, outer)
    form = _form(product, tensors, target)
    if form is None or volume(rows) < cost_model.MIN_PRODUCT_ROWS:
        return None
    if max(map(volume, (rows, columns, depth))) > cost_model.MAX_OFFSET_TABLE:
        return None
    if form not in (ProductForm.OUTER, ProductForm.DOTS) and volume(depth) < 2:
        return None
    if start != Start.ACCUMULATE and any(loop.index not in symbols(out) for loop in outer):
        return None
    return replace(product, form=form)


def position(loop: Axis, read: Read) -> int:
    """The last of its subscripts that the loop moves."""
    return max((k for k, subscript in enumerate(read.args) if loop.index in symbols(subscript)), default=-1)


def _form(product: Product, tensors: Mapping[str, Tensor], target: Target) -> ProductForm | None:
    equation, last = product.equation, product.columns[-1] if product.columns else None
    a, b, out = (tensors[name] for name in (product.a.name, product.b.name, equation.tensor))
    full_rows = (
        last is not None
        and (target.within_example or not out.examples)
        and (last.index, last.lo, last.hi) == (equation.at[-1], out.axes[-1].lo, out.axes[-1].hi)
        and last.index not in equation.at[:-1]
        and layout(out, target).has_padded_rows
    )
    if target.within_example or own_example(equation) is None:
        if last is None or not full_rows:
            return None
        slopes = [slope(subscript, last.index) for subscript in product.b.args]
        return ProductForm.PLAIN if slopes == [0] * (len(slopes) - 1) + [1] else ProductForm.PACKED
    if not b.examples:
        return None
    if out.examples:
        return ProductForm.PAIRED if a.examples and product.a.args[0] == product.b.args[0] else ProductForm.LANES
    if not a.examples:
        return None
    return ProductForm.OUTER if full_rows and _pays_to_transpose(product, target) else ProductForm.DOTS


def _pays_to_transpose(product: Product, target: Target) -> bool:
    """Adding up the lanes costs little after a long sum, and transposing costs little before many rows."""
    length = extent(product.columns[-1])
    is_full = length > target.lanes and -length % target.lanes <= cost_model.MAX_TRANSPOSED_PADDING * length
    is_tall = volume(product.rows) >= cost_model.MIN_TRANSPOSED_ROWS * target.lanes
    return not product.depth or (is_full and is_tall and volume(product.depth) <= cost_model.MAX_TRANSPOSED_DEPTH)
