"""Prints a contraction as a CUDA kernel. A block takes a tile of the result, through tiles of the operands in shared
memory, and each thread keeps up to 4 × 4 of its sums in registers."""

from __future__ import annotations

from contextlib import ExitStack
from itertools import product

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.emit.scopes import Fragment
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis
from eqc.compiler.schedule.contractions import position
from eqc.compiler.schedule.gpu_mapping import may_collide
from eqc.compiler.schedule.loop_ir import Node, Product

from .grids import GridPrinter, on_host, size_of


def slices(node: Product) -> int:
    """Among how many blocks each sum is divided, where the tiles alone would leave most of a GPU idle."""
    tiles = volume(node.outer)
    for loops in (node.rows, node.columns):
        tiles *= -(-volume(loops) // (cost_model.TILE_SIDE * _registers(loops)))
    return max(1, min(cost_model.ENOUGH_BLOCKS // max(1, tiles), volume(node.depth) // cost_model.MIN_SLICE_TERMS))


def _registers(loops: tuple[Axis, ...]) -> int:
    if volume(loops) >= cost_model.MIN_SIDE_FOR_FOUR_REGISTERS:
        return 4
    return 2 if volume(loops) > cost_model.TILE_SIDE else 1


class TilePrinter(GridPrinter):
    def outermost(self, body: list[Node]) -> None:
        (node,), fresh, line = body, self.scopes.names.fresh, self.scopes.line
        assert isinstance(node, Product)
        self.node, parts = node, f"min({slices(node)}, MOST_SLICES)" if slices(node) > 1 else "1"
        self.is_atomic = parts != "1" or may_collide(node.equation)
        sides = [_Side(self, node.a, node.rows, "row", "//"), _Side(self, node.b, node.columns, "column", "%")]
        counts = [f"pieces({on_host(size_of(side.loops))}, {side.span})" for side in sides]
        self.blocks = " * ".join([on_host(size_of(node.outer)), *counts, parts])
        self.comment(node.equation)
        tile, start, k = fresh("tile"), fresh("start"), fresh("k")
        rows, columns = (f"pieces({self.count(side.loops)}, {side.span})" for side in sides)
        total = f"{self.count(node.outer)} * {rows} * {columns} * {parts}"
        with self.scopes.block(f"for {tile} in range(cuda.blockIdx.x, {total}, cuda.gridDim.x):"):
            self.scopes.floor = self.scopes.level
            line(f"{sides[1].first} = {tile} // {parts} % {columns} * {sides[1].span}")
            line(f"{sides[0].first} = {tile} // {parts} // {columns} % {rows} * {sides[0].span}")
            self.decode(f"{tile} // {parts} // {columns} // {rows}", node.outer)
            sums = {(p, q): fresh(f"sum{p}{q}") for p, q in product(*(range(side.registers) for side in sides))}
            line(f"{' = '.join(sums.values())} = real(0)")
            depth = self.count(node.depth)
            with self.scopes.block(f"for {start} in range({tile} % {parts} * DEPTH, {depth}, {parts} * DEPTH):"):
                for side in sides:
                    self._fill(side, start)
                line("cuda.syncthreads()")
                with self.scopes.block(f"for {k} in range(min(DEPTH, {depth} - {start})):"):
                    a, b = (side.taken(k) for side in sides)
                    for (p, q), name in sums.items():
                        line(f"{name} += {a[p]} * {b[q]}")
                line("cuda.syncthreads()")
            self._store(sides, list(sums.values()))

    def _fill(self, side: _Side, start: str) -> None:
        """What lies past an edge is left as it is: it reaches only sums that are not stored."""
        fresh, depth = self.scopes.names.fresh, self.node.depth
        k, along = fresh("k"), fresh("along")
        with self.scopes.counted("slot", f"cuda.threadIdx.x, DEPTH * {side.span}, THREADS") as slot:
            if position(depth[-1], side.read) > position(side.loops[-1], side.read):  # neighbours read neighbours
                self.scopes.line(f"{along}, {k} = {slot} // DEPTH, {slot} % DEPTH")
            else:
                self.scopes.line(f"{k}, {along} = {slot} // {side.span}, {slot} % {side.span}")
            points = {f"({side.first} + {along})": side.loops, f"({start} + {k})": depth}
            with self._within(points):
                self.scopes.line(f"{side.element(k, along)} = {self.expressions.real(side.read).text}")

    def _within(self, points: dict[str, tuple[Axis, ...]]) -> ExitStack:
        stack, tests = ExitStack(), (f"{point} < {self.count(loops)}" for point, loops in points.items())
        stack.enter_context(self.scopes.block(f"if {' and '.join(tests)}:"))
        for point, loops in points.items():
            self.decode(point, loops)
        return stack

    def _store(self, sides: list[_Side], sums: list[str]) -> None:
        equation, width = self.node.equation, sides[1].registers
        with self.scopes.counted("register", str(len(sums))) as register:
            steps = f"{register} // {width}", f"{register} % {width}"
            points = {f"({x.first} + {x.own} + SIDE * ({step}))": x.loops for x, step in zip(sides, steps, strict=True)}
            with self._within(points) as stack:
                self.enter(stack, list(conjuncts(equation.guard)), set(), [])
                value = Fragment(f"({', '.join(sums)},)[{register}]")
                self.write(Read(equation.tensor, *equation.at), Combine.SUM, self.node.start, value, [])


class _Side:
    """An operand, with the loops that it shares with the result alone."""

    def __init__(self, printer: GridPrinter, read: Read, loops: tuple[Axis, ...], hint: str, part: str) -> None:
        self.scopes, self.read, self.loops, self.registers = printer.scopes, read, loops, _registers(loops)
        self.first, self.own, self.tile = (self.scopes.names.fresh(f"{x}_{hint}") for x in ("first", "own", "tile"))
        self.span = f"(SIDE * {self.registers})"
        self.scopes.line(f"{self.tile} = cuda.shared.array(ROOM_{self.registers}, real)")
        self.scopes.line(f"{self.own} = cuda.threadIdx.x {part} SIDE")

    def element(self, k: str, along: str) -> str:
        """A spare column spreads the tile's rows over the banks of shared memory."""
        return f"{self.tile}[{k} * ({self.span} + 1) + {along}]"

    def taken(self, k: str) -> list[str]:
        elements = (self.element(k, f"{self.own} + SIDE * {register}") for register in range(self.registers))
        return [self.scopes.assign("factor", Fragment(element, self.scopes.level)).text for element in elements]
