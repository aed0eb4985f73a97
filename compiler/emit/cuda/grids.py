"""Prints a CUDA kernel in which a thread, a warp or a block takes each point of the outer loops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.emit.kernels import KernelPrinter
from eqc.compiler.emit.memory import Memory
from eqc.compiler.emit.scopes import ATOM, Fragment
from eqc.compiler.emit.statements import COMBINE
from eqc.compiler.ir.expr import EXAMPLES, Read
from eqc.compiler.ir.kinds import EquationKind
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import IDENTITY, Axis, examples_first, indices
from eqc.compiler.schedule.contractions import position
from eqc.compiler.schedule.gpu_mapping import sum_slices
from eqc.compiler.schedule.loop_ir import (
    Assignment,
    Factorisation,
    Fetch,
    Kernel,
    Loop,
    Node,
    Product,
    Start,
    ThreadMapping,
)

_THREADS = {ThreadMapping.WARP: "WARP", ThreadMapping.BLOCK: "THREADS", ThreadMapping.SLICES: "THREADS"}
"""How many take a point together."""


def size_of(loops: Iterable[Axis]) -> Expr:
    return sp.Mul(*(loop.size if loop.is_example else max(0, loop.size) for loop in loops))


def on_host(size: Expr) -> str:
    """In terms of `examples`."""
    return str(size.subs(EXAMPLES, sp.Symbol("examples")))


def grid_of(kernel: Kernel) -> tuple[list[Axis], list[Node]]:
    """The loops that run side by side, and what is inside them."""
    loops, body = list[Axis](), kernel.body
    while len(body) == 1 and isinstance(body[0], Loop):
        loops.append(body[0].axis)
        body = body[0].body
    return loops, body


class GridPrinter(KernelPrinter):
    """Buffers and the indices of recurrences are parameters, so a step can be recorded once and replayed."""

    blocks: str
    """How many to launch, in terms of `examples`."""

    def __init__(self, memory: Memory, kernel: Kernel, repeats: tuple[Axis, ...], cite: bool) -> None:
        super().__init__(memory, kernel, repeats, cite)
        self.times: dict[int, str] = {}
        self.is_atomic = False

    def time(self, depth: int, hint: str) -> str:
        if depth not in self.times:
            self.times[depth] = self.scopes.names.fresh(hint)
        return self.times[depth]

    def pointers(self) -> Iterable[str]:
        return ()

    def call(self, node: Product | Factorisation | Fetch) -> None:
        raise AssertionError("print_plan has replaced every call")

    def count(self, loops: Iterable[Axis]) -> str:
        return self.integer(size_of(loops)).within(ATOM)

    def decode(self, point: str, loops: Sequence[Axis]) -> None:
        """Give the loops their values at a point that is counted from 0, the last of them fastest."""
        self.around = Region(dict.fromkeys((*self.around.loops, *loops)), self.around.guard)
        for k, axis in enumerate(loops):
            text = point + (f" // {self.count(loops[k + 1 :])}" if loops[k + 1 :] else "")
            name = self.scopes.names.fresh(axis.index.name)
            self.scopes.line(f"{name} = {text}" + (f" % {self.count([axis])}" if k else ""))
            self.bind(axis, name)

    def write(self, target: Read, kind: EquationKind, start: Start, value: Fragment, masks: list[Fragment]) -> None:
        if self.is_atomic:
            buffer, (offset, _) = self.buffer(target.name), self.address(target)
            self.scopes.line(f"cuda.atomic.add({buffer}, {offset.text}, {value.text})")
        else:
            super().write(target, kind, start, value, masks)


class ElementPrinter(GridPrinter):
    _total: tuple[Assignment, Fragment] | None = None
    """The reduction that the warp or block has done together."""

    def __init__(self, memory: Memory, parts: Sequence[Kernel], repeats: tuple[Axis, ...], cite: bool) -> None:
        """The parts have one guard, and none depends on another."""
        super().__init__(memory, Kernel(parts[0].guard, [node for x in parts for node in x.body]), repeats, cite)
        self.parts = parts

    def outermost(self, body: list[Node]) -> None:
        around, floor, blocks = self.around, self.scopes.floor, list[str]()
        for part in self.parts:
            self.kernel, self.around, self.scopes.floor = part, around, floor
            self._part(*grid_of(part))
            blocks.append(self.blocks)
        self.blocks = f"max({', '.join(blocks)})" if blocks[1:] else blocks[0]

    def _part(self, loops: list[Axis], body: list[Node]) -> None:
        mapping = self.kernel.mapping
        size, self.is_atomic = _THREADS.get(mapping, "1"), mapping in (ThreadMapping.ATOMIC, ThreadMapping.SLICES)
        self.blocks = f"blocks_for({on_host(size_of(loops))}, {size})"
        with ExitStack() as stack:
            if size == "1":
                header = f"for point in range(cuda.grid(1), {self.count(loops)}, cuda.gridsize(1)):"
                stack.enter_context(self.scopes.block(header))
                self.scopes.floor = self.scopes.level  # a thread with no point must touch nothing
                self.decode("point", loops)
            else:
                self._reduce_together(stack, loops, size, body[0])
            if mapping == ThreadMapping.ROWS:
                self._along_a_row(stack, loops[0])
            self.nodes(body)

    def _along_a_row(self, stack: ExitStack, edges: Axis) -> None:
        """The thread at the first of a run of equal keys takes the whole run, and the others nothing."""
        first, keys = self.integer(edges.index - edges.lo).text, self.buffer(self.kernel.runs)
        stack.enter_context(self.loop(edges, f"{first}, end_of_run({keys}, {first}, {self.count([edges])})"))

    def _reduce_together(self, stack: ExitStack, loops: list[Axis], size: str, node: Node) -> None:
        """All threads run every iteration, for its barriers. After the reduction, one of each warp or block goes on."""
        assert isinstance(node, Assignment)
        line, count, equation = self.scopes.line, self.count(loops), node.equation
        slices = ""
        if self.kernel.mapping == ThreadMapping.SLICES:
            slices = f"min({sum_slices(*map(self.memory.plan.target.volume, (loops, equation.bound)))}, MOST_SLICES)"
            count, self.blocks = f"{count} * {slices}", f"{self.blocks} * {slices}"
        first, shared = self.scopes.names.fresh("first"), self.scopes.names.fresh("shared")
        if size == "THREADS":
            line(f"{shared} = cuda.shared.array(WARPS, real)")
        start, step = (f"cuda.{name}.x * (THREADS // {size})" for name in ("blockIdx", "gridDim"))
        stack.enter_context(self.scopes.block(f"for {first} in range({start}, {count}, {step}):"))
        self.scopes.floor, own = self.scopes.level, f"{first} + cuda.threadIdx.x // {size}"
        line(f"point = min({own}, {count} - 1)")
        self.decode(f"point // {slices}" if slices else "point", loops)
        self.comment(equation)
        lane = f"cuda.threadIdx.x % {size}"
        terms = (f"point % {slices} * THREADS + {lane}", f"{slices} * THREADS") if slices else (lane, size)
        total = self._own_terms(node, *terms)

        def add(value: str) -> None:
            line(f"{total.text} = {COMBINE[equation.op].format(total.text, value)}")

        with self.scopes.counted("step", "WARP_STEPS") as step:
            add(f"from_lane({total.text}, 1 << {step})")
        if size == "THREADS":
            line("cuda.syncthreads()")
            with self.scopes.block("if cuda.threadIdx.x % WARP == 0:"):
                line(f"{shared}[cuda.threadIdx.x // WARP] = {total.text}")
            line("cuda.syncthreads()")
        stack.enter_context(self.scopes.block(f"if cuda.threadIdx.x % {size} == 0 and {own} < {count}:"))
        self.scopes.floor, self._total = self.scopes.level, (node, total)
        if size == "THREADS":
            with self.scopes.counted("warp", "1, WARPS") as warp:
                add(f"{shared}[{warp}]")

    def _own_terms(self, node: Assignment, first: str, step: str) -> Fragment:
        equation = node.equation
        total = self.scopes.assign(
            "total", replace(self.expressions.real(IDENTITY[equation.op]), level=self.scopes.level)
        )
        widest = max(
            equation.reads, key=lambda read: len(read.free_symbols & set(indices(equation.bound))), default=Read("")
        )
        loops = examples_first(sorted(equation.bound, key=lambda loop: position(loop, widest)))
        with ExitStack() as stack:
            limits = f"{first}, {self.count(loops)}, {step}"
            self.decode(stack.enter_context(self.scopes.counted("term", limits)), loops)
            self.enter(stack, list(conjuncts(equation.guard)), set(), [])
            term = self.expressions.real(equation.body).within(ATOM)
            self.scopes.line(f"{total.text} = {COMBINE[equation.op].format(total.text, term)}")
        return total

    def _reduction(self, node: Assignment, waiting: list[Expr], closed: set[Expr]) -> Fragment:
        return self._total[1] if self._total and self._total[0] is node else super()._reduction(node, waiting, closed)
