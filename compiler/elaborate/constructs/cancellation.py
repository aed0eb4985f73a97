"""Where a part has no value, the variable of an extremum or of "for some" does not range.

SymPy writes w³ / w as w², and the Program would let w be 0. Such a part is refused, since no condition could say so.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import restrictions
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Op, reads
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at

from .variables import statements_behind, varying_with

_NEED_A_SIGN = (ops.LOG, ops.SQRT, ops.POW, ops.LGAMMA, ops.MOD)


def refuse_cancelled(
    first: int, terms: object, bodies: Sequence[Expr], variable: Value, hidden: Entity | None, env: Env
) -> None:
    """`terms` became `bodies`, with the restrictions from the position `first` on."""
    if env.sizes.is_lenient:
        return
    noted = [*restrictions.of_statements(statements_behind(terms, env), env), *env.theory.restrictions[first:]]
    varying = varying_with(variable, hidden, env)

    def varies(expr: Expr) -> bool:
        return any(read.name in varying for read in reads(expr))

    if not (confining := [found for found in noted if restrictions.is_of_sign(found) and varies(found.subject)]):
        return
    program = env.builder.program()
    behind = set(program.ancestors([read.name for body in bodies for read in reads(body)]))
    stored = [equation.body for equation in program.equations if equation.tensor in behind]
    shown = {_unindexed(operand) for body in (*bodies, *stored) for operand in _confined(body)}
    shown |= {_unindexed(e.body) for e in program.equations if sp.Symbol(e.tensor) in shown}
    for found in confining:
        factors = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(found.subject) if varies(factor)]
        if _unindexed(found.subject) not in shown and not shown.issuperset(map(_unindexed, factors)):
            message = "this part cancels, and with it the points at which it has no value"
            raise error_at(Code.UNSUPPORTED, message, found.span, "cancel it yourself, and give the variable its set")


def _confined(body: Expr) -> Iterator[Expr]:
    """The divisors, and the operands of functions that have no value somewhere."""
    for node in sp.preorder_traversal(body):
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node.base
        elif isinstance(node, Op) and (node.operator.is_partial or node.operator in _NEED_A_SIGN):
            yield from node.args


def _unindexed(expr: Expr) -> Expr:
    """Storing a value renames its indices."""
    named = expr.xreplace({read: sp.Symbol(read.name) for read in reads(expr)})
    return named.xreplace({index: sp.Symbol("") for index in named.atoms(sp.Dummy)})
