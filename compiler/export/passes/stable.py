"""The stable forms that the frameworks have routines or habits for. eqc's own stabiliser then does the rest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.signs import Signs
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, Read, Sign, factors, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Builder, Equation, Program
from eqc.compiler.ir.traversal import replace_nodes
from eqc.compiler.rewrite.definitions import Definitions

_DEEPEST = 3


def name_log_sums(program: Program, varied: frozenset[str]) -> Program:
    """Σ exp z becomes exp(logsumexp z), where it only divides an exponential, or stands under a logarithm."""
    builder, definitions = Builder(program, keep_equations=False), Definitions(program, varied)
    infinite = (e.tensor for e in program.equations if any(x == INFINITY or is_op(x, ops.LOG) for x in nodes(e.body)))
    may_vanish, complemented = set(program.descendants(infinite)), set(_complemented(program))
    for equation in program.equations:
        name = equation.tensor
        is_plain = definitions.reduction(program.tensors[name].read()) and equation.bound and name not in complemented
        is_dense = not any(is_op(node, ops.EDGE) for node in nodes(equation.guard))
        exponent = _exponent(equation.body, definitions) if is_plain and is_dense else None
        readers = program.readers[name]
        if exponent is not None and readers:
            allows_log = name not in may_vanish and equation.guard == TRUE
            if all(_only_normalises(reader, name, definitions, allows_log) for reader in readers):
                total = replace(equation, body=exponent, op=Combine.LOGSUMEXP, loops=equation.bound)
                body = ops.EXP(builder.define_over(equation.free, total))
                equation = replace(equation, body=body, op=Combine.ASSIGN, loops=equation.free, guard=TRUE)
        builder.equations.append(equation)
    return builder.program()


def _exponent(expr: Expr, definitions: Definitions, depth: int = _DEEPEST) -> Expr | None:
    if is_op(expr, ops.EXP):
        return expr.args[0]
    if expr.is_Mul:
        parts = [_exponent(part, definitions, depth) for part in expr.args]
        return None if None in parts else sp.Add(*parts)
    formula = definitions.formula(expr) if depth else None
    return None if formula is None else _exponent(formula, definitions, depth - 1)


def _only_normalises(reader: Equation, name: str, definitions: Definitions, allows_log: bool) -> bool:
    def is_total(node: Expr) -> bool:
        return isinstance(node, Read) and node.name == name

    def without_uses(node: Expr) -> Expr | None:
        if is_op(node, ops.LOG) and is_total(node.args[0]) and allows_log:
            return sp.Dummy()
        divisors = [part for part in factors(node) if part.is_Pow and part.exp == -1 and is_total(part.base)]
        if divisors and any(_exponent(part, definitions) is not None for part in factors(node)):
            return replace_nodes(node / divisors[0], without_uses)
        return None

    return not any(map(is_total, (*reads(replace_nodes(reader.body, without_uses)), *reads(reader.guard))))


def _complemented(program: Program) -> Iterator[str]:
    """What is subtracted from 1. The stabiliser has a form of its own for 1 − softmax."""
    sums = (node for e in program.equations for node in nodes(e.body) if node.is_Add and node.as_coeff_Add()[0] == 1)
    found = [read for node in sums for term in node.args if term.as_coeff_Mul()[0] < 0 for read in reads(term)]
    for _ in range(_DEEPEST + 1):
        yield from (read.name for read in found)
        own = [e for read in found for e in program.definitions[read.name]]
        found = list(dict.fromkeys(r for e in own if e.op == Combine.ASSIGN or len(e.reads) == 2 for r in e.reads))


def flatten_roots(program: Program) -> Program:
    """A root of a sum of squares has the slope 0 where it is 0."""
    signs = Signs(program)

    def flattened(node: Expr) -> Expr | None:
        is_root = is_op(node, ops.SQRT) or (is_op(node, ops.POW) and node.args[1].is_Number and 0 < node.args[1] < 1)
        if is_op(node, ops.SELECT) and is_op(root := node.args[2], ops.SQRT, ops.POW):
            return node if node.args[:2] == (ops.EQ(root.args[0], 0), 0) else None
        if is_root and signs(node.args[0]) == Sign.NONNEGATIVE and reads(node):
            return select(ops.EQ(node.args[0], 0), 0, node)
        return None

    return program.with_equations(replace(e, body=replace_nodes(e.body, flattened)) for e in program.equations)
