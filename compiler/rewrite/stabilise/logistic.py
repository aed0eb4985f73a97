"""Lets the softplus and the sigmoid of z and of −z share one exponential, as in a cross-entropy and its gradient.

With E = exp(−|z|), softplus(z) is max(0, z) + log(1 + E), and sigmoid(z) is 1 / (1 + E), times E where z < 0.
`name_costly` and `share` then find the common parts. It comes after differentiating, because |z| has a corner.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, is_op, nodes, reads
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Program
from eqc.compiler.ir.traversal import replace_nodes, transform

from .slopes import PLAIN


def share_exponentials(program: Program) -> Program:
    program = program.with_equations(e.map(lambda expr: transform(expr, _plain)) for e in program.equations)
    every = nodes(*(equation.body for equation in program.equations))
    softened = {_sources(node) for node in every if _is_softplus(node)}

    def expanded(node: Expr) -> Expr | None:
        if is_op(node, ops.EXTENDED):
            return node
        if not (_is_softplus(node) or (is_op(node, ops.SIGMOID) and _sources(node) in softened)):
            return None
        z = replace_nodes(sp.Add(*node.args), expanded)
        small = ops.EXP(-ops.ABS(_unsigned(z)))
        if node.operator == ops.SIGMOID:
            return ops.MAXIMUM(small, select(ops.LE(0, z), 1)) / (1 + small)  # a branch would hide E
        return ops.MAXIMUM(0, z) + ops.LOG1P(small)

    return program.with_equations(e.map(lambda expr: replace_nodes(expr, expanded)) for e in program.equations)


def _plain(node: Expr) -> Expr:
    return Op(PLAIN[node.operator], *node.args) if is_op(node, *PLAIN) else node


def _is_softplus(node: Expr) -> bool:
    return is_op(node, ops.LOGADDEXP) and 0 in node.args


def _sources(expr: Expr) -> tuple[str, ...]:
    return tuple(sorted(read.name for read in reads(expr)))


def _unsigned(z: Expr) -> Expr:
    """The same for z and −z, whatever their indices are called."""
    return -z if max(sp.Add.make_args(z), key=_sources).as_coeff_Mul()[0] < 0 else z
