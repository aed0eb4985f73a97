"""Prints a plan as Numba CUDA kernels, which support/launcher.py runs.

A kernel has one thread for each point of its outer loops. Those loops each pick a part of the tensor written, so no two
threads meet at an element. Matrix primitives go through the host.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace

import sympy as sp

from ..program import Axis, Equation, indices
from ..regions import Region
from ..scalars import EXAMPLES, Read, symbols
from ..schedule.fuse import as_nest, place
from ..schedule.tree import Factorisation, Fetch, Kernel, Loop, Node, Plan, Product, kernels
from .kernels import KernelPrinter, exchanges, kernel_name
from .memory import Memory, Printed
from .scopes import Names


def print_plan(plan: Plan, name: str, names: Names, cite: bool) -> Printed:
    memory, functions, calls = Memory(plan), [], {}
    for kernel, repeats in kernels([*plan.setup, *plan.steps]):
        if messages := exchanges(kernel):
            calls[kernel] = messages
            continue
        node, launches = kernel.body[0], []
        if isinstance(node, Fetch):
            data = memory.add(memory.describe(node.name, "data"))
            calls[kernel] = f"Fetch({memory.index[node.name]}, {data})"
            continue
        for part in _stages(kernel, memory):
            if isinstance(part, str):
                launches.append(part)
                continue
            printer, function = _Printer(memory, part, repeats, cite), kernel_name(part, name, names)
            lines = printer.lines()
            functions.append((function, ", ".join(["run", *printer.buffers.values()]), lines))
            threads = sp.Mul(*(loop.size for loop in printer.parallel))
            grid = int(threads.subs(EXAMPLES, 1)), int(sp.degree(threads, EXAMPLES)) if threads != 0 else 0
            launches.append(f"Launch({function}, {[memory.index[tensor] for tensor in printer.buffers]}, {grid})")
        calls[kernel] = ", ".join(launches)
    return memory.printed(name, functions, calls)


def _stages(kernel: Kernel, memory: Memory) -> Iterable[Kernel | str]:
    node = kernel.body[0]
    if isinstance(node, Product):
        return [_kernel_of(node.equation, node.start, kernel, memory)]
    if not isinstance(node, Factorisation):
        return [kernel]
    equation = node.equation
    outer = equation.loops[:-2]
    axes = (*sorted(outer, key=lambda loop: not loop.is_example), *equation.loops[-2:])
    operand = memory.temporary(equation.tensor, axes)
    result = memory.temporary(
        equation.tensor, [a for a in axes if a in outer or a.index in symbols(Read("", *equation.at))]
    )
    gather = replace(equation, tensor=operand.name, at=indices(axes), op="=")
    scatter = replace(equation, body=result.read(), loops=result.axes, op="=")
    on_host = f"OnHost({equation.op!r}, {memory.index[result.name]}, {memory.index[operand.name]})"
    return [_kernel_of(gather, "overwrite", kernel, memory), on_host, _kernel_of(scatter, "overwrite", kernel, memory)]


def _kernel_of(equation: Equation, start: str, like: Kernel, memory: Memory) -> Kernel:
    kernel = Kernel(like.guard)
    place(kernel.body, as_nest(equation, start, memory.tensors, memory.plan.target), [])
    return kernel


class _Printer(KernelPrinter):
    parallel: list[Axis]

    def outermost(self, body: list[Node]) -> None:
        self.parallel = []
        while len(body) == 1 and isinstance(body[0], Loop):
            self.parallel.append(body[0].axis)
            body = body[0].body
        total = self.whole(sp.Mul(*(loop.size for loop in self.parallel))).text
        with ExitStack() as stack:
            stack.enter_context(self.scopes.block(f"for point in range(cuda.grid(1), {total}, cuda.gridsize(1)):"))
            self.scopes.floor = self.scopes.level  # a thread with no point must touch nothing
            self.around = Region((*self.around.loops, *self.parallel), self.around.guard)
            for position, axis in enumerate(self.parallel):
                inner = sp.Mul(*(loop.size for loop in self.parallel[position + 1 :]))
                text = "point" + (f" // {self.whole(inner).within(0)}" if inner != 1 else "")
                name = self.scopes.names.fresh(axis.index.name)
                self.scopes.line(f"{name} = {text}" + (f" % {self.whole(axis.size).within(0)}" if position else ""))
                self.bind(axis, name)
            self.nodes(body)

    def pointers(self) -> Iterable[str]:
        return ()  # buffers are the kernel's parameters

    def call(self, node: Product | Factorisation | Fetch) -> None:
        raise AssertionError("print_plan has replaced every call")
