"""Finds scatters whose subscripts come in order, as a graph's edges do. Workers can divide one between two runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, nodes
from eqc.compiler.ir.ops import COSTLY
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, Tensor


def sorted_key(equation: Equation, tensors: Mapping[str, Tensor]) -> tuple[str, Axis] | None:
    """The sorted input that chooses a subscript, and the loop over its entries."""
    for key in (subscript.args[0] for subscript in equation.at if is_op(subscript, ops.INDEX)):
        if isinstance(key, Read) and tensors[key.name].is_sorted:
            loop = replace(tensors[key.name].axes[0], index=key.args[0])
            return (key.name, loop) if loop in equation.loops else None
    return None


def with_plain_scatters(program: Program) -> Program:
    """A scatter goes an element at a time, so a costly term is computed beforehand, in vectors."""
    builder = Builder(program, keep_equations=False)
    for equation in program.equations:
        key = sorted_key(equation, program.tensors)
        if key and any(is_op(node, ops.SELECT, *COSTLY) for node in nodes(equation.body)):
            others = [loop for loop in equation.loops if loop != key[1] and equation.body.has(loop.index)]
            equation = equation if others else replace(equation, body=builder.define(equation, equation.body))
        builder.equations.append(equation)
    return builder.program()
