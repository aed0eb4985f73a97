"""Maps an equation to the threads of a GPU: as a tiled product, or with a thread, warp or block for each element."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.ir.expr import Read, factors, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis, Equation, Tensor, examples_first, indices
from eqc.compiler.kernel_lib.kinds import ProductForm

from .contractions import position
from .fusion import Nest
from .loop_ir import Product, Start, Target, ThreadMapping
from .scatters import sorted_key


def as_tiles(equation: Equation, start: Start, target: Target) -> Product | None:
    """A contraction in which each condition on the terms can be decided beside one of the operands."""
    operands, written = factors(equation.body), symbols(Read(equation.tensor, *equation.at))
    if equation.op != Combine.SUM or len(operands) != 2 or not all(isinstance(operand, Read) for operand in operands):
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
    if min(map(target.volume, (rows, columns, depth))) < cost_model.MIN_TILED_SIDE:
        return None
    if any(
        depends(part, rows) and depends(part, columns) and depends(part, depth) for part in conjuncts(equation.guard)
    ):
        return None
    return Product(equation, start, ProductForm.TILES, a, b, rows, columns, depth, outer)


def depends(condition: Expr, loops: Iterable[Axis]) -> bool:
    return not symbols(condition).isdisjoint(indices(tuple(loops)))


def tiling(node: Product, target: Target) -> tuple[int, int, int]:
    """A thread's sums along the rows and along the columns, and among how many blocks each sum is divided.

    Large tiles load least, but there must be enough blocks to occupy the device.
    """
    sides, slices = [target.volume(loops) for loops in (node.rows, node.columns)], 1
    for most in (4, 2, 1):
        rows, columns = (min(most, _registers(side)) for side in sides)
        tiles = target.volume(node.outer)
        for side, registers in zip(sides, (rows, columns), strict=True):
            tiles *= -(-side // (cost_model.TILE_SIDE * registers))
        slices = max(
            1, min(cost_model.ENOUGH_BLOCKS // max(1, tiles), target.volume(node.depth) // cost_model.MIN_SLICE_TERMS)
        )
        if 2 * tiles * slices > cost_model.ENOUGH_BLOCKS:
            break
    return rows, columns, slices


def _registers(side: int) -> int:
    return 4 if side >= cost_model.MIN_SIDE_FOR_FOUR_REGISTERS else 2 if side > cost_model.TILE_SIDE else 1


def sum_slices(elements: int, terms: int) -> int:
    """Among how many blocks each element's sum is divided."""
    return max(1, min(cost_model.ENOUGH_BLOCKS // max(1, elements), terms // cost_model.MIN_SUM_SLICE_TERMS))


def _in_order(loops: list[Axis], read: Read) -> tuple[Axis, ...]:
    return examples_first(sorted(loops, key=lambda loop: position(loop, read)))


def may_collide(equation: Equation) -> bool:
    """Can two points of its free loops write one element?"""
    return equation.op != Combine.ASSIGN and not set(indices(equation.free)) <= set(equation.at)


def map_threads(nest: Nest, tensors: Mapping[str, Tensor], target: Target) -> tuple[Nest, ThreadMapping]:
    """The nest, whose outer loops run side by side, and what takes each of their points."""
    equation = nest.equation
    spread = replace(nest, outer=tuple(sorted(equation.free, key=lambda x: position(x, Read("", *equation.at)))))
    if may_collide(equation):
        key = sorted_key(equation, tensors)
        if key and set(indices(equation.free)) - set(equation.at) == {key[1].index}:
            return replace(nest, outer=(key[1], *nest.outer)), ThreadMapping.ROWS
        return (spread, ThreadMapping.ATOMIC) if equation.op == Combine.SUM else (nest, ThreadMapping.THREAD)
    terms, elements = target.volume(equation.bound), target.volume(equation.free)
    if equation.op == Combine.SUM and sum_slices(elements, terms) > 1:
        return spread, ThreadMapping.SLICES
    would_idle = terms >= cost_model.MIN_IDLE_BLOCK_TERMS and elements <= cost_model.ENOUGH_BLOCKS
    if would_idle or terms >= cost_model.MIN_BLOCK_TERMS >= elements:
        return spread, ThreadMapping.BLOCK
    along_rows = any(read.args[-1:] == (loop.index,) for read in equation.reads for loop in equation.bound)
    if terms >= cost_model.WARP_SIZE and (elements < cost_model.ENOUGH_THREADS or along_rows):
        return spread, ThreadMapping.WARP
    return spread, ThreadMapping.THREAD
