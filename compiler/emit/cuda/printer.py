"""Prints a plan as CUDA kernels, which kernel_lib/cuda/executor.py runs. Matrix primitives go through the host."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqc.compiler.emit.kernels import exchanges, kernel_name
from eqc.compiler.emit.memory import Memory, Printed
from eqc.compiler.emit.scopes import Names
from eqc.compiler.ir.expr import TRUE, ZERO, Read, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, indices
from eqc.compiler.kernel_lib.kinds import BufferKind
from eqc.compiler.schedule.fusion import as_nest, insert
from eqc.compiler.schedule.gpu_mapping import map_threads, tiling
from eqc.compiler.schedule.loop_ir import (
    Assignment,
    Factorisation,
    Fetch,
    Kernel,
    Plan,
    Product,
    Start,
    ThreadMapping,
    kernels,
)

from .blas import gemm
from .grids import ElementPrinter, GridPrinter, grid_of
from .packing import packed
from .tiling import TilePrinter


def print_plan(plan: Plan, name: str, names: Names, cite: bool) -> Printed:
    guests = dict[Kernel, list[Kernel]]()
    plan = replace(plan, setup=packed(plan.setup, plan.target, guests), steps=packed(plan.steps, plan.target, guests))
    memory, functions, calls = Memory(plan), list[tuple[str, str, list[str]]](), dict[Kernel, str]()

    def launch(kernel: Kernel, repeats: tuple[Axis, ...]) -> str:
        printer: GridPrinter
        if isinstance(kernel.body[0], Product):
            printer = TilePrinter(memory, kernel, repeats, cite)
        else:
            printer = ElementPrinter(memory, [kernel, *guests.get(kernel, ())], repeats, cite)
        function = kernel_name(kernel, name, names)
        lines = printer.lines()
        functions.append((function, ", ".join(["run", *printer.buffers.values(), *printer.times.values()]), lines))
        slots = [memory.index[tensor] for tensor in printer.buffers]
        return f"Launch({function}, {slots}, {list(printer.times)}, lambda examples: {printer.blocks})"

    for kernel, repeats in kernels([*plan.setup, *plan.steps]):
        node = kernel.body[0]
        if isinstance(node, Fetch):
            data = memory.add(memory.describe(node.name, BufferKind.DATA))
            calls[kernel] = f"Fetch({memory.index[node.name]}, {data})"
        elif not (text := exchanges(kernel)):
            text = ", ".join(x if isinstance(x, str) else launch(x, repeats) for x in _stages(kernel, memory))
            library = gemm(node, kernel.guard, repeats, memory) if isinstance(node, Product) else ""
            calls[kernel] = f"Gemm({library}, [{text}])" if library else text
        else:
            calls[kernel] = text
    return memory.printed(name, functions, calls)


def _stages(kernel: Kernel, memory: Memory) -> Iterator[Kernel | str]:
    node = kernel.body[0]
    if isinstance(node, Factorisation):
        yield from _through_the_host(node.equation, kernel, memory)
        return
    loops, (first, *_) = grid_of(kernel)
    is_sliced = (
        tiling(node, memory.plan.target)[2] > 1 if isinstance(node, Product) else kernel.mapping == ThreadMapping.SLICES
    )
    if is_sliced and isinstance(first, Product | Assignment) and first.start == Start.OVERWRITE:
        free = (*loops, *first.equation.free)
        yield _kernel_of(replace(first.equation, loops=free, body=ZERO, op=Combine.ASSIGN, guard=TRUE), kernel, memory)
    yield kernel


def _through_the_host(equation: Equation, kernel: Kernel, memory: Memory) -> Iterator[Kernel | str]:
    outer = equation.loops[:-2]
    axes = (*sorted(outer, key=lambda loop: not loop.is_example), *equation.loops[-2:])
    operand = memory.temporary(equation.tensor, axes)
    result = memory.temporary(
        equation.tensor, [a for a in axes if a in outer or a.index in symbols(Read("", *equation.at))]
    )
    yield _kernel_of(replace(equation, tensor=operand.name, at=indices(axes), op=Combine.ASSIGN), kernel, memory)
    yield f"OnHost({equation.op.value!r}, {memory.index[result.name]}, {memory.index[operand.name]})"
    yield _kernel_of(replace(equation, body=result.read(), loops=result.axes, op=Combine.ASSIGN), kernel, memory)


def _kernel_of(equation: Equation, like: Kernel, memory: Memory) -> Kernel:
    tensors, target = memory.tensors, memory.plan.target
    nest, mapping = map_threads(as_nest(equation, Start.OVERWRITE, tensors, target), tensors, target)
    kernel = Kernel(like.guard, mapping=mapping)
    insert(kernel.body, nest, [])
    return kernel
