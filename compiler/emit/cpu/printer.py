"""Prints a plan as Numba kernels for the CPU, which kernel_lib/cpu/executor.py runs."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.emit.kernels import KernelPrinter, exchanges, kernel_name
from eqc.compiler.emit.memory import Memory, Printed
from eqc.compiler.emit.profile_labels import charges
from eqc.compiler.emit.scopes import Fragment, Names
from eqc.compiler.ir.expr import EXAMPLES, Read
from eqc.compiler.ir.kinds import EquationKind
from eqc.compiler.ir.ops import conjuncts
from eqc.compiler.ir.program import Axis, Equation
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.kernel_lib.kinds import BufferKind, ProductForm
from eqc.compiler.schedule.large_products import division
from eqc.compiler.schedule.loop_ir import (
    FRESH,
    Factorisation,
    Fetch,
    Kernel,
    Loop,
    Node,
    Plan,
    Product,
    Start,
    Target,
    kernels,
    written,
)
from eqc.compiler.schedule.tasks import own_example

from .nests import divided, generalised


def print_plan(plan: Plan, name: str, names: Names, cite: bool) -> Printed:
    memory, functions, calls = Memory(plan), [], {}
    for kernel, repeats in kernels([*plan.setup, *plan.steps]):
        if messages := exchanges(kernel):
            calls[kernel] = messages
            continue
        calls[kernel] = kernel_name(kernel, name, names)
        lines = _Printer(memory, kernel, repeats, cite, written(kernel.body)).lines()
        functions.append((calls[kernel], "mem, run", lines))
    return memory.printed(name, functions, calls)


def print_nests(plan: Plan, name: str) -> tuple[Printed, dict[str, str]]:
    """The plan with `Nest`s in place of functions, and the name that it has for each of their bodies."""
    memory, bodies, calls = Memory(plan), dict[str, str](), {}
    for kernel, repeats in kernels([*plan.setup, *plan.steps]):
        nests = []
        for nodes in () if exchanges(kernel) else divided(kernel.body):
            printer = _Printer(memory, replace(kernel, body=nodes), repeats, False, written(kernel.body))
            nest = generalised(printer.lines(), plan.target)
            nests.append(f"Nest({bodies.setdefault(nest.body, f'BODY_{len(bodies)}')}, {nest.sizes}, {nest.reals})")
        calls[kernel] = exchanges(kernel) or ", ".join(nests)
    return memory.printed(name, [], calls), bodies


class _Printer(KernelPrinter):
    may_break = True

    def __init__(
        self, memory: Memory, kernel: Kernel, repeats: tuple[Axis, ...], cite: bool, writes: Container[str]
    ) -> None:
        """`writes` has what the whole kernel writes, if this is a part of one."""
        super().__init__(memory, kernel, repeats, cite)
        self._written = writes

    @property
    def target(self) -> Target:
        return self.memory.plan.target

    @property
    def lanes(self) -> int:
        return self.target.lanes

    @property
    def _block(self) -> str:
        """The range of the worker's groups of examples."""
        return f"{self.setting('FIRST')}, {self.setting('LAST')}"

    def pointers(self) -> Iterator[str]:
        for name, variable in self.buffers.items():
            slot, size = f"mem[{self.memory.index[name]}]", self.layouts[name].size
            kind = own.kind if (own := self.memory.plan.storage.get(name)) else BufferKind.SUCCESSOR
            if kind == BufferKind.BLOCK:
                slot = f"at({slot}, {-size} * {self.setting('FIRST')})"
            elif kind == BufferKind.PARTIAL and name in self._written:
                slot = f"at({slot}, {self.setting('WORKER')} * {size})"
            yield f"{variable} = {slot}"

    def outermost(self, body: list[Node]) -> None:
        if not self.target.is_timed:
            return self.nodes(body)
        self.scopes.line("charge(run, 0)")
        for node in body:
            self.nodes([node])
            self.memory.sections.append(charges(node, self.around, self.memory.plan.entry.program))
            self.scopes.line(f"charge(run, {len(self.memory.sections)})")
        return None

    def open(self, axis: Axis, is_vector: bool) -> AbstractContextManager[None]:
        if is_vector and axis.is_example:
            return self.vector_loop(axis, self.lanes, self._block)
        depth = sum(scope.axis is not None for scope in self.scopes.stack)
        is_divided = self.kernel.is_split and depth == self.kernel.split_depth
        if axis.is_example and self.target.within_example:
            first, last = self.setting("FIRST"), self.setting("LAST")
            own = (f"{first} + {end}" for end in self._chunk(f"({last} - {first})")) if is_divided else (first, last)
            return self.loop(axis, ", ".join(own))
        count = -(-extent(axis) // self.lanes) if is_vector else extent(axis)
        limits = "" if axis.is_example else str(count)
        if is_divided:
            keys = self.kernel.runs and self.buffer(self.kernel.runs)
            limits = ", ".join(f"next_run({keys}, {end}, {count})" if keys else end for end in self._chunk(count))
        return self.vector_loop(axis, self.lanes, limits) if is_vector else self.loop(axis, limits)

    def open_loop(self, loop: Loop) -> AbstractContextManager[None]:
        if not loop.length:
            return super().open_loop(loop)
        if not loop.is_vector:
            return self.loop(loop.axis, str(loop.length))
        return self.vector_loop(loop.axis, self.lanes, str(-(-loop.length // self.lanes)), loop.length)

    def _chunk(self, count: int | str) -> list[str]:
        """The two ends of this worker's part of a range."""
        worker, workers = self.setting("WORKER"), self.setting("WORKERS")
        return [f"{count} * {chunk} // {workers}" for chunk in (worker, f"({worker} + 1)")]

    def write(self, target: Read, kind: EquationKind, start: Start, value: Fragment, masks: list[Fragment]) -> None:
        """A large stored value is checked on its way to memory, which spares the runtime a pass over it."""
        plan, successor = self.memory.plan, self.memory.successors.get(target.name)
        is_rehearsed = plan.is_rehearsed and target.name in plan.entry.commits
        if successor or is_rehearsed:
            left = self.lane and self.lane.left
            used = f"select(first_lanes({left.text}), {value.text}, real(0))" if left else value.text
            with self.scopes.block(f"if not all_finite({used}):"):
                self.scopes.line("run[NOT_FINITE] = 1")
        with self.scopes.block(f"if not {self.setting('REHEARSAL')}:") if is_rehearsed else nullcontext():
            super().write(Read(successor or target.name, *target.args), kind, start, value, masks)

    def call(self, node: Product | Factorisation | Fetch) -> None:
        if isinstance(node, Product) and node.form == ProductForm.PANELS:
            self._panels(node)
        elif isinstance(node, Product):
            self._product(node)
        elif isinstance(node, Factorisation):
            self._factorisation(node.equation, node.has_factors)
        else:
            layout = self.layouts[node.name]
            shape, strides = tuple(map(extent, layout.tensor.axes[1:])), tuple(map(int, layout.strides[1:]))
            data = f"mem[{self.memory.add(self.memory.describe(node.name, BufferKind.DATA))}]"
            self._invoke(
                f"Fetch({shape}, {strides}, {layout.size}, {layout.group})", self.buffer(node.name), data, data
            )

    def _invoke(self, job: str, out: str, a: str, b: str, accumulate: str = "0") -> None:
        self.scopes.line(f"call(mem[{self.memory.add(job)}], run, {out}, {a}, {b}, {accumulate})")

    def _stride(self, read: Read, loop: Axis) -> int:
        return self.layouts[read.name].stride(read, loop)

    def _levels(self, loop: Axis, p: Read, q: Read) -> list[tuple[int, ...]]:
        """A loop's length and its two strides. One over other examples is two: over their groups, and within one."""
        if not loop.is_example:
            return [(extent(loop), self._stride(p, loop), self._stride(q, loop))]
        sizes = [(self.layouts[read.name].size, read.args[0] == loop.index) for read in (p, q)]
        across = (size if is_first else size * self.lanes for size, is_first in sizes)
        return [(0, *across), (self.lanes, *(1 if is_first else size for size, is_first in sizes))]

    def _start(self, read: Read, tabled: Sequence[Axis], group: Expr | None = None) -> str:
        """A pointer to the first element that a routine takes. `group` counts vectors of examples."""
        layout = self.layouts[read.name]
        first = {loop.index: loop.lo for loop in tabled}
        offset = layout.offset([substitute(subscript, first) for subscript in read.args])
        offset += group * layout.strides[0] if group is not None else 0
        return f"at({self.buffer(read.name)}, {self.integer(offset).text})" if offset != 0 else self.buffer(read.name)

    def _around(self, stack: ExitStack, equation: Equation, loops: Sequence[Axis], limits: dict[Axis, str]) -> None:
        waiting, closed = list(conjuncts(equation.guard)), {loop.index for loop in loops}
        self.enter(stack, waiting, closed, [])
        for loop in loops:
            stack.enter_context(self.loop(loop, limits.get(loop, "")))
            closed.remove(loop.index)
            self.enter(stack, waiting, closed, [])

    def _product(self, node: Product) -> None:
        out, example = Read(node.equation.tensor, *node.equation.at), own_example(node.equation)
        parts = {
            "rows": (node.rows, out, node.a),
            "columns": (node.columns, out, node.b),
            "depth": (node.depth, node.a, node.b),
        }
        fields: dict[str, object] = {
            part: [level for loop in loops for level in self._levels(loop, p, q)]
            for part, (loops, p, q) in parts.items()
        }
        trio = {read: self.layouts[read.name] for read in (out, node.a, node.b)}
        moves = {read: bool(example and trio[read].tensor.examples and read.args[0] == example.index) for read in trio}
        if example:
            fields["groups"] = tuple(trio[read].size if moves[read] else 0 for read in (out, node.a, node.b))
        if any(layout.tensor.examples == 2 for layout in trio.values()):
            fields["pairs"] = tuple(trio[read].tensor.examples == 2 for read in (out, node.a, node.b))
        job = f"Product({node.form.value!r}, {', '.join(f'{name}={value}' for name, value in fields.items())})"
        with ExitStack() as stack:
            group = self.variable(self.setting("FIRST")) if example else None
            accumulate = self._accumulates(node)
            if example and (node.form == ProductForm.PAIRED or self.target.within_example):
                name = stack.enter_context(self.scopes.counted("group", self._block))
                group = self.variable(name)
                if node.start != Start.ACCUMULATE and not self.layouts[out.name].tensor.examples:
                    accumulate += f" + {name} - {self.setting('FIRST')}"
            self._around(stack, node.equation, node.outer, {})
            tabled = (*node.rows, *node.columns, *node.depth, *([example] if example else []))
            starts = [self._start(read, tabled, group if moves[read] else None) for read in (out, node.a, node.b)]
            self._invoke(job, starts[0], starts[1], starts[2], accumulate)

    def _accumulates(self, node: Product) -> str:
        if node.start == Start.FRESH:
            return f"1 - {self.ambient(FRESH)}"
        return "1" if node.start == Start.ACCUMULATE else "0"

    def _panels(self, node: Product) -> None:
        out, example = Read(node.equation.tensor, *node.equation.at), own_example(node.equation)
        parts = (node.rows, out, node.a), (node.columns, out, node.b), (node.depth, node.a, node.b)
        rows, columns, depth = (
            [(0 if x.is_example else extent(x), self._stride(p, x), self._stride(q, x)) for x in loops]
            for loops, p, q in parts
        )
        divides = division(node) if self.kernel.is_split else (False, False)
        limits = {example: self._block} if example else {}
        if isinstance(divides, Axis):
            limits[divides], divides = ", ".join(self._chunk(extent(divides))), (False, False)
        with ExitStack() as stack:
            tabled = (*node.rows, *node.columns, *node.depth)
            first = self.variable(self.setting("FIRST")) if example in tabled else None
            self._around(stack, node.equation, node.outer, limits)
            trio = [(read, example and read.has(example.index)) for read in (out, node.a, node.b)]
            starts = [self._start(read, tabled, first if moves else None) for read, moves in trio]
            job = f"Panels({rows=}, {columns=}, {depth=}, {divides=})"
            self._invoke(job, starts[0], starts[1], starts[2], self._accumulates(node))

    def _factorisation(self, equation: Equation, has_factors: bool) -> None:
        out, matrix, example = Read(equation.tensor, *equation.at), equation.loops[-2:], own_example(equation)
        strides = [tuple(self._stride(read, loop) for loop in matrix) for read in (equation.body, out)]
        limits = {}
        if example:
            first, last = (f"{self.target.group} * {self.setting(slot)}" for slot in ("FIRST", "LAST"))
            limits[example] = f"{first}, minimum({last}, {self.ambient(EXAMPLES)})"
        with ExitStack() as stack:
            self._around(stack, equation, equation.loops[:-2], limits)
            operand = self._start(equation.body, matrix)
            job = f"Factorisation({equation.op.value!r}, {tuple(map(extent, matrix))}, {strides[0]}, {strides[1]})"
            self._invoke(job, self._start(out, matrix), operand, operand, str(int(has_factors)))
