"""What the loops of a kernel cost, told in terms of the user's lines. `eqc train --profile` shows it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from eqc.compiler.analysis.cost_model import extent
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.ir.expr import Read, is_index, is_op, nodes
from eqc.compiler.ir.kinds import Combine, Origin
from eqc.compiler.ir.program import Axis, Equation, Program
from eqc.compiler.schedule.loop_ir import ACROSS_WORKERS, Fetch, Loop, Node

Charge = tuple[str, int, str, bool, int, int, int]
"""The fields of `Charge` in kernel_lib/abi.py."""


def charges(node: Node, around: Region, program: Program) -> list[Charge]:
    """One for each equation under `node`. `around` holds the enclosing repeats and the kernel's guard."""
    iterations = math.prod(max(0, int(hi - lo + 1)) for lo, hi in (around.bounds(axis.index) for axis in around.loops))
    if isinstance(node, Fetch):
        return [("", 0, "", False, 1, 0, 0)]
    found = []
    for equation, loops in _equations(node, ()):
        points = iterations * math.prod(extent(loop) for loop in loops if not loop.is_example)
        span, flops = equation.span, operations(equation)
        line = (span.source.name, span.line, span.text) if span else ("", 0, "")
        backward = any(own.note == Origin.GRADIENT for own in program.definitions[equation.tensor])
        power = sum(loop.is_example for loop in loops)
        found.append((*line, backward, points * (flops + 1), points * flops, power))
    return found


def operations(equation: Equation) -> int:
    """At one point of its loops. An elementary function counts as one, and arithmetic on indices as none."""
    if is_op(equation.body, ACROSS_WORKERS[Combine.SUM]):
        return 0
    inner = (node for node in nodes(equation.body) if not (node.is_Atom or isinstance(node, Read) or is_index(node)))
    count = sum(len(node.args) - 1 if node.is_Add or node.is_Mul else 1 for node in inner)
    return count if equation.op == Combine.ASSIGN else count + 1


def _equations(node: Node, outer: tuple[Axis, ...]) -> Iterator[tuple[Equation, tuple[Axis, ...]]]:
    if isinstance(node, Loop):
        for inner in node.body:
            yield from _equations(inner, (*outer, node.axis))
    elif not isinstance(node, Fetch):
        yield node.equation, (*outer, *node.equation.loops)
