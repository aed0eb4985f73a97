"""Data parallelism: from a Program to one in which each MPI rank sums over its own examples.

An exchange then combines the ranks' sums.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import EXAMPLES, TRUE, Op, Read, is_op, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import IDENTITY, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import replace_nodes
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Coupled, Diagnostic, Label

from .loop_ir import ACROSS_RANKS
from .tasks import Task, own_example, with_partial_sums

TOTAL = sp.Dummy("total", integer=True, positive=True)
"""The examples of all ranks together. EXAMPLES counts this one's, and may be 0."""
BEFORE = sp.Dummy("before", integer=True, nonnegative=True)
"""The examples of the ranks before this one."""


def across_ranks(program: Program) -> Program:
    for equation in program.equations:
        if reason := _coupling(equation, program):
            hints = "only sums, maxima and minima over the examples can be shared", "train it in one process"
            labels = [Label(span) for span in (equation.span, program.tensors[equation.tensor].span) if span][:1]
            message = f"this cannot be divided among MPI ranks: it {reason}"
            raise Coupled(Diagnostic(Code.UNSUPPORTED, message, tuple(labels), hints))
    renumbered = program.with_equations(_renumbered(equation, program) for equation in program.equations)
    return with_partial_sums(renumbered, ACROSS_RANKS)[0]


def _coupling(equation: Equation, program: Program) -> str:
    examples = [loop for loop in equation.loops if loop.is_example]
    accesses = Read(equation.tensor, *equation.at), *equation.reads
    subscripts = {subscript for read in accesses for subscript in read.args[: program.tensors[read.name].examples]}
    if len(examples) > 1 or any(program.tensors[read.name].examples > 1 for read in accesses):
        return "runs over pairs of examples"
    if not subscripts <= set(indices(examples)):
        return "reads an example other than its own"
    if equation.op not in (Combine.ASSIGN, *IDENTITY) and any(loop.is_example for loop in equation.loops[-2:]):
        return "takes the examples as the rows of a matrix"
    limits = (end for loop in equation.loops if not loop.is_example for end in (loop.lo, loop.hi))
    if any(symbols(end) & {EXAMPLES, *indices(examples)} for end in limits):
        return "has a range that depends on the examples"
    return ""


def _renumbered(equation: Equation, program: Program) -> Equation:
    """As numbers, I and i are those of the whole minibatch. So an example's draws are the same on any rank."""
    example = own_example(equation)
    values = {EXAMPLES: TOTAL} | ({example.index: example.index + BEFORE} if example else {})

    def rule(node: Expr) -> Expr | None:
        if isinstance(node, Read) and program.tensors[node.name].examples:
            return Read(node.name, node.args[0], *(replace_nodes(subscript, rule) for subscript in node.args[1:]))
        return values.get(node)

    written, body, guard = (
        replace_nodes(expr, rule) for expr in (Read(equation.tensor, *equation.at), equation.body, equation.guard)
    )
    return replace(equation, at=written.args, body=body, guard=guard)


def is_exchange(equation: Equation | None) -> bool:
    return equation is not None and is_op(equation.body, *ACROSS_RANKS.values())


def with_messages(tasks: Iterable[Task], tensors: dict[str, Tensor]) -> Iterator[Task]:
    """An exchange works on the whole of a buffer, which this adds to `tensors`. The copies in and out fuse away."""
    for task in tasks:
        if task.equation is None or not is_exchange(task.equation):
            yield replace(task, inner=tuple(with_messages(task.inner, tensors)))
            continue
        equation, (part,) = task.equation, task.equation.body.args
        message = Tensor(f"{part.name}.{len(tensors)}", equation.loops, span=equation.span)
        tensors[message.name] = message
        into = replace(equation, tensor=message.name, at=indices(equation.loops), op=Combine.ASSIGN)
        yield Task(replace(into, body=part))
        yield Task(replace(into, body=Op(equation.body.operator, message.read()), guard=TRUE))
        yield replace(task, equation=replace(equation, body=message.read()))
