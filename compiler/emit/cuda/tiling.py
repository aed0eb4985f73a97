"""Prints a contraction as a CUDA kernel. A block takes a tile of the result, through tiles of the operands in shared
memory, and each thread keeps up to 4 × 4 of its sums in registers."""

from __future__ import annotations

from contextlib import ExitStack, nullcontext
from itertools import product

from sympy import Expr

from eqc.compiler.emit.scopes import Fragment
from eqc.compiler.ir.expr import Read
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis
from eqc.compiler.schedule.contractions import position
from eqc.compiler.schedule.gpu_mapping import depends, may_collide, tiling
from eqc.compiler.schedule.loop_ir import Node, Product

from .grids import GridPrinter, on_host, size_of


class TilePrinter(GridPrinter):
    def outermost(self, body: list[Node]) -> None:
        (node,), fresh, line = body, self.scopes.names.fresh, self.scopes.line
        assert isinstance(node, Product)
        *registers, slices = tiling(node, self.memory.plan.target)
        self.node, parts = node, f"min({slices}, MOST_SLICES)" if slices > 1 else "1"
        self.is_atomic = parts != "1" or may_collide(node.equation)
        on_terms = [part for part in conjuncts(node.equation.guard) if depends(part, node.depth)]
        on_b = [part for part in on_terms if depends(part, node.columns)]
        sides = [
            _Side(self, node.a, node.rows, "row", registers[0], [part for part in on_terms if part not in on_b]),
            _Side(self, node.b, node.columns, "column", registers[1], on_b),
        ]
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
                    self._multiply(sides, k, sums)
                line("cuda.syncthreads()")
            self._store(sides, list(sums.values()))

    def _multiply(self, sides: list[_Side], k: str, sums: dict[tuple[int, int], str]) -> None:
        """A term that the guard leaves out is skipped. A zero would not hide a factor that is not finite."""
        a, b = (side.taken(side.tile, k) for side in sides)
        flags = [side.taken(side.flags, k) if side.conditions else [] for side in sides]
        lines: dict[str, list[str]] = {}
        for (p, q), name in sums.items():
            test = " and ".join(own[register] for own, register in zip(flags, (p, q), strict=True) if own)
            lines.setdefault(test, []).append(f"{name} += {a[p]} * {b[q]}")
        for test, own in lines.items():
            with self.scopes.block(f"if {test}:") if test else nullcontext():
                for line in own:
                    self.scopes.line(line)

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
            with self._within(points) as stack:
                if side.conditions:
                    self.scopes.line(f"{side.flags}[{side.place(k, along)}] = real(0)")
                    self.enter(stack, list(side.conditions), set(), [])
                    self.scopes.line(f"{side.flags}[{side.place(k, along)}] = real(1)")
                self.scopes.line(f"{side.tile}[{side.place(k, along)}] = {self.expressions.real(side.read).text}")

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
                self.enter(stack, [x for x in conjuncts(equation.guard) if not depends(x, self.node.depth)], set(), [])
                value = Fragment(f"({', '.join(sums)},)[{register}]")
                self.write(Read(equation.tensor, *equation.at), Combine.SUM, self.node.start, value, [])


class _Side:
    """An operand, with the loops that it shares with the result alone, and the conditions that it decides."""

    def __init__(
        self,
        printer: GridPrinter,
        read: Read,
        loops: tuple[Axis, ...],
        hint: str,
        registers: int,
        conditions: list[Expr],
    ) -> None:
        self.scopes, self.read, self.loops = printer.scopes, read, loops
        self.registers, self.conditions, self.span = registers, conditions, f"(SIDE * {registers})"
        names = (self.scopes.names.fresh(f"{x}_{hint}") for x in ("first", "own", "tile", "holds"))
        self.first, self.own, self.tile, self.flags = names
        for array in (self.tile, self.flags) if conditions else (self.tile,):
            self.scopes.line(f"{array} = cuda.shared.array(ROOM_{registers}, real)")
        self.scopes.line(f"{self.own} = cuda.threadIdx.x {'//' if hint == 'row' else '%'} SIDE")

    def place(self, k: str, along: str) -> str:
        """A spare column spreads the tile's rows over the banks of shared memory."""
        return f"{k} * ({self.span} + 1) + {along}"

    def taken(self, array: str, k: str) -> list[str]:
        places = (self.place(k, f"{self.own} + SIDE * {register}") for register in range(self.registers))
        return [self.scopes.assign("factor", Fragment(f"{array}[{x}]", self.scopes.level)).text for x in places]
