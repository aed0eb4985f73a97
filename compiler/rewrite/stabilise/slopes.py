"""Slopes that keep their digits where a function saturates.

Reverse mode takes σ′ = σ (1 − σ) and tanh′ = 1 − tanh² from the value that it has kept, and these round to 0 in the
tails. `tail_sigmoid` and `tail_tanh` have the same values, and slopes that cost another exponential.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.autodiff.partials import partials
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Read, is_op, reads
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Equation, Program
from eqc.compiler.ir.traversal import replace_reads, transform
from eqc.compiler.rewrite.definitions import Definitions

_DEEPEST = 6
PLAIN = {ops.TAIL_SIGMOID: ops.SIGMOID, ops.TAIL_TANH: ops.TANH}
_TAILED = {plain: tailed for tailed, plain in PLAIN.items()}


def _with_tails(expr: Expr) -> Expr:
    return transform(expr, lambda x: _TAILED[x.operator](*x.args) if is_op(x, *_TAILED) else x)


def keep_tails(program: Program, varied: frozenset[str], is_brief: bool) -> Program:
    """Except in hidden layers, if it `is_brief`: in a training step that would be a tenth of the arithmetic.

    There the slope is off by a rounding of 1, and a product of matrices has rounded its cotangent as much.
    """
    if not varied:
        return program
    layers = Definitions(program, varied).contracted if is_brief else frozenset()
    return program.with_equations(
        e if e.tensor in layers else replace(e, body=_with_tails(e.body)) for e in program.equations
    )


def closed_form(request: Equation, definitions: Definitions, stabilised: Callable[[Expr], Expr]) -> Expr | None:
    """A derivative as a formula, if the value depends on one element of the variable, through formulas only."""
    value, variable = request.body.args
    following = set(definitions.program.descendants([variable.name]))

    def written(read: Read) -> Expr:
        return (definitions.formula(read) if read.name in following else None) or read

    for _ in range(_DEEPEST):
        value = replace_reads(value, written)
    if any(read.name in following and read != variable for read in reads(value)):
        return None
    terms = partials(_with_tails(stabilised(value)), ONE, [variable.name]).get(variable, {})
    return sp.Add(*(select(condition, term) for condition, term in terms.items()))
