"""Prints a plan as CUDA kernels, which kernel_lib/cuda/executor.py runs. Matrix primitives go through the host."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqc.compiler.emit.kernels import exchanges, kernel_name
from eqc.compiler.emit.memory import Memory, Printed
from eqc.compiler.emit.scopes import Names
from eqc.compiler.ir.expr import ZERO, Read, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Equation, indices
from eqc.compiler.kernel_lib.kinds import BufferKind
from eqc.compiler.schedule.fusion import as_nest, insert
from eqc.compiler.schedule.gpu_mapping import map_threads
from eqc.compiler.schedule.loop_ir import Factorisation, Fetch, Kernel, Plan, Product, Start, kernels

from .blas import gemm
from .grids import ElementPrinter, GridPrinter
from .tiling import TilePrinter, slices


def print_plan(plan: Plan, name: str, names: Names, cite: bool) -> Printed:
    memory, functions, calls = Memory(plan), list[tuple[str, str, list[str]]](), dict[Kernel, str]()

    def launch(kernel: Kernel, repeats: tuple[Axis, ...]) -> str:
        kind: type[GridPrinter] = TilePrinter if isinstance(kernel.body[0], Product) else ElementPrinter
        printer, function = kind(memory, kernel, repeats, cite), kernel_name(kernel, name, names)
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
    if isinstance(node, Product) and node.start == Start.OVERWRITE and slices(node) > 1:
        yield _kernel_of(replace(node.equation, loops=node.equation.free, body=ZERO, op=Combine.ASSIGN), kernel, memory)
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
    nest, mapping = map_threads(as_nest(equation, Start.OVERWRITE, memory.tensors, memory.plan.target), memory.tensors)
    kernel = Kernel(like.guard, mapping=mapping)
    insert(kernel.body, nest, [])
    return kernel
