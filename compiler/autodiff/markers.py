"""Removes the operators that only steer differentiation, once nothing more will be differentiated."""

from __future__ import annotations

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, is_op
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.traversal import transform


def drop_markers(program: Program) -> Program:
    return program.with_equations(e.map(lambda expr: transform(expr, _unmarked)) for e in program.equations)


def _unmarked(node: Expr) -> Expr:
    if is_op(node, ops.SG, ops.IMPLICIT):
        return node.args[0]
    return ZERO if is_op(node, ops.UNFOLLOWED) else ONE if is_op(node, ops.ONCE) else node
