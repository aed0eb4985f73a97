"""Maps an equation to the threads of a GPU: as a tiled product, or with a thread, warp or block for each element."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir.expr import Read, factors, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, Tensor, examples_first, indices
from eqc.compiler.kernel_lib.kinds import ProductForm

from .contractions import position
from .fusion import Nest
from .loop_ir import Product, Start, ThreadMapping
from .scatters import sorted_key


def as_tiles(equation: Equation, start: Start) -> Product | None:
    """A contraction whose guard leaves each sum whole. An operand that a guard skips need not be finite."""
    operands, written = factors(equation.body), symbols(Read(equation.tensor, *equation.at))
    if equation.op != Combine.SUM or len(operands) != 2 or not all(isinstance(operand, Read) for operand in operands):
        return None
    if not symbols(equation.guard).isdisjoint(indices(equation.bound)):
        return None

    def parts(a: Read, b: Read) -> tuple[tuple[Axis, ...], ...]:
        rows = [x for x in equation.free if x.index not in symbols(b)]
        columns = [x for x in equation.free if x.index in symbols(b) - symbols(a)]
        outer = [x for x in equation.loops if x.index in written & symbols(a) & symbols(b)]
        return _in_order(rows, a), _in_order(columns, b), _in_order(list(equation.bound), a), examples_first(outer)

    # Neighbouring threads take neighbouring columns, so those should be neighbours in memory.
    a, b = sorted(
        operands, key=lambda read: bool(equation.at) and not symbols(read).isdisjoint(symbols(equation.at[-1]))
    )
    rows, columns, depth, outer = parts(a, b)
    if min(map(volume, (rows, columns, depth))) < cost_model.MIN_TILED_SIDE:
        return None
    return Product(equation, start, ProductForm.TILES, a, b, rows, columns, depth, outer)


def _in_order(loops: list[Axis], read: Read) -> tuple[Axis, ...]:
    return examples_first(sorted(loops, key=lambda loop: position(loop, read)))


def may_collide(equation: Equation) -> bool:
    """Can two points of its free loops write one element?"""
    return equation.op != Combine.ASSIGN and not set(indices(equation.free)) <= set(equation.at)


def map_threads(nest: Nest, tensors: Mapping[str, Tensor]) -> tuple[Nest, ThreadMapping]:
    """The nest, whose outer loops run side by side, and what takes each of their points."""
    equation = nest.equation
    spread = replace(nest, outer=tuple(sorted(equation.free, key=lambda x: position(x, Read("", *equation.at)))))
    if may_collide(equation):
        key = sorted_key(equation, tensors)
        if key and set(indices(equation.free)) - set(equation.at) == {key[1].index}:
            return replace(nest, outer=(key[1], *nest.outer)), ThreadMapping.ROWS
        return (spread, ThreadMapping.ATOMIC) if equation.op == Combine.SUM else (nest, ThreadMapping.THREAD)
    terms, elements = volume(equation.bound), volume(equation.free)
    if terms >= cost_model.MIN_BLOCK_TERMS >= elements:
        return spread, ThreadMapping.BLOCK
    along_rows = any(read.args[-1:] == (loop.index,) for read in equation.reads for loop in equation.bound)
    if terms >= cost_model.WARP_SIZE and (elements < cost_model.ENOUGH_THREADS or along_rows):
        return spread, ThreadMapping.WARP
    return spread, ThreadMapping.THREAD
