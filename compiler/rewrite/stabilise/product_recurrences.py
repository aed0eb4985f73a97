"""Finds the recurrences that multiply, such as the forward pass of a hidden Markov model.

Every term of such a recurrence has an earlier element as a factor, so its values shrink or grow geometrically.
"""

from __future__ import annotations

from collections.abc import Container

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_op, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Program


def chains(program: Program, opaque: Container[str]) -> frozenset[str]:
    """The tensors of all such recurrences."""
    found: set[str] = set()
    for group in map(set, components(program.tensors, program.sources)):
        recurs = all(not group.isdisjoint(program.sources(name)) for name in group)
        if recurs and all(name not in opaque and _multiplies(program, name, group) for name in group):
            found |= group
    return frozenset(found)


def _multiplies(program: Program, name: str, group: set[str]) -> bool:
    own = program.definitions[name]
    if own[0].op != Combine.ASSIGN and (own[0].op not in (Combine.SUM, Combine.PROD, Combine.MAX) or own[1:]):
        return False
    whole = own[0].op == Combine.ASSIGN or own[0].covers(program.tensors[name])
    return whole and all(_is_piece(equation.body, group) for equation in own)


def _is_piece(expr: Expr, group: set[str]) -> bool:
    """A base case, or a step."""
    return all(read.name not in group for read in reads(expr)) or _has_factor(expr, group)


def _has_factor(expr: Expr, group: set[str]) -> bool:
    if isinstance(expr, Read):
        return expr.name in group
    if expr.is_Add or is_op(expr, ops.MAXIMUM):
        return all(_has_factor(term, group) for term in expr.args)
    if expr.is_Mul or is_op(expr, ops.SELECT):
        parts = expr.args if expr.is_Mul else expr.args[1:]
        return all(_is_piece(part, group) for part in parts) and any(_has_factor(part, group) for part in parts)
    return False
