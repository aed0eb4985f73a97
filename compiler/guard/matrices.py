"""Makes it a failure that a matrix primitive has no finite result, at no cost to the equations that use it.

`checked(value, flag)` is the value, but it rests on the flag, which is what fails. Once failures.py has seen that,
the mark goes, so that other passes meet the bare primitive.
"""

from __future__ import annotations

from dataclasses import replace

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES, checked
from eqc.compiler.ir.program import Builder, Program


def mark_primitives(program: Program) -> Program:
    builder = Builder(program, keep_equations=False)
    for equation in program.equations:
        if equation.op in PRIMITIVES and PRIMITIVES[equation.op].fails:
            bare = builder.declare(equation.tensor, program.tensors[equation.tensor].axes, equation.span)
            builder.equations.append(replace(equation, tensor=bare.name))
            body = checked(builder, equation, Read(bare.name, *equation.at))
            equation = replace(equation, loops=equation.free, body=body, op=Combine.ASSIGN)
        builder.equations.append(equation)
    return builder.program()


def unmark_primitives(program: Program) -> Program:
    unmarked = (replace(e, body=e.body.args[0]) if is_op(e.body, ops.CHECKED) else e for e in program.equations)
    return program.with_equations(unmarked)
