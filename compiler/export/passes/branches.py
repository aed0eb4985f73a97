"""Keeps the NaNs of untaken branches out of gradients.

A framework's `where` gives an untaken branch the cotangent 0, and 0 · ∞ is NaN. So each function that may be singular
gets a harmless argument wherever its branch is not taken.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import recurring
from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.analysis.signs import Signs
from eqc.compiler.autodiff.nan_masks import is_contraction
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import HALF, ONE, TRUE, ZERO, Op, Read, Sign, factors, is_op, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import Builder, Equation, Program
from eqc.compiler.ir.traversal import rebuild, substitute
from eqc.compiler.rewrite.definitions import Definitions

from .draws import is_flag

_NEED_POSITIVE = (ops.LOG, ops.SQRT, ops.POW, ops.LGAMMA)
_HARMLESS = {
    **dict.fromkeys((ops.EXP, ops.EXPM1, ops.LOG1P, ops.ARCSIN, ops.ARCCOS, ops.ERFINV, ops.LOG_TAIL), ZERO),
    ops.ERFC_HAZARD: ZERO, ops.PROBIT: HALF, ops.POLYGAMMA: ONE,
}  # fmt: skip
_DEEPEST = 4
"""How many definitions are looked through for a singular function."""


def _singular(node: Expr, signs: Signs) -> tuple[int, Expr] | None:
    """Which argument may leave it without a finite value or slope, and one that does not."""
    if (node.is_Pow and node.exp < 0) or is_op(node, *_NEED_POSITIVE):
        return None if signs(node.args[0]) == Sign.POSITIVE or not (reads(node) or symbols(node)) else (0, ONE)
    return (len(node.args) - 1, _HARMLESS[node.operator]) if is_op(node, *_HARMLESS) else None


def _walk(expr: Expr, taken: Expr, change: Callable[[Expr, Expr], Expr]) -> Expr:
    """Innermost first, each node with the condition under which it is used. A flag's branch is not even computed."""
    done: dict[tuple[Expr, Expr], Expr] = {}

    def visit(node: Expr, taken: Expr) -> Expr:
        if node.is_Atom or (isinstance(node, Op) and node.operator.is_condition):
            return node
        if (node, taken) not in done:
            if is_op(node, ops.SELECT):
                condition, then, otherwise = node.args
                holds = all_of(part for part in conjuncts(condition) if not is_flag(part))
                fails = TRUE if holds == TRUE else ops.NOT(condition)
                made = select(condition, visit(then, ops.AND(taken, holds)), visit(otherwise, ops.AND(taken, fails)))
            else:
                inner = node if isinstance(node, Read) else rebuild(node, (visit(x, taken) for x in node.args))
                made = inner if taken == TRUE else change(inner, taken)
            done[node, taken] = made
        return done[node, taken]

    return visit(expr, taken)


def protected(expr: Expr, taken: Expr, signs: Signs) -> Expr:
    def change(node: Expr, taken: Expr) -> Expr:
        if (found := _singular(node, signs)) is None:
            return node
        return rebuild(node, (select(taken, x, found[1]) if k == found[0] else x for k, x in enumerate(node.args)))

    return _walk(expr, all_of(part for part in conjuncts(taken) if not is_flag(part)), change)


def move_into_branches(program: Program) -> Program:
    """A singular tensor that a branch reads is computed again in it, where `protected` will find it."""
    builder, definitions, signs = (
        Builder(program, keep_equations=False),
        Definitions(program, frozenset()),
        Signs(program),
    )
    in_recurrences = recurring(program, program.tensors)

    def is_risky(name: str, depth: int) -> bool:
        own = program.definitions.get(name, [])
        if not depth or len(own) != 1 or own[0].op not in (Combine.ASSIGN, Combine.SUM) or is_contraction(own[0]):
            return False
        body = own[0].body
        return any(_singular(node, signs) for node in nodes(body)) or any(
            is_risky(r.name, depth - 1) for r in reads(body)
        )

    def moved(reader: Equation, expr: Expr, taken: Expr, depth: int) -> Expr:
        def change(read: Expr, taken: Expr) -> Expr:
            if not (isinstance(read, Read) and all(at.is_Atom for at in read.args) and is_risky(read.name, depth)):
                return read
            own = all_of(part for part in conjuncts(taken) if symbols(part) <= symbols(read))
            if own != TRUE and (formula := definitions.formula(read)) is not None:
                return moved(reader, formula, own, depth - 1)
            if own == TRUE or read.name in in_recurrences or (total := definitions.reduction(read)) is None:
                return read
            total = replace(total, guard=ops.AND(own, total.guard))
            inner = replace(reader, loops=(*reader.loops, *total.loops))
            total = replace(total, body=moved(inner, total.body, total.guard, depth - 1))
            return builder.define_over((loop for loop in reader.loops if loop.index in symbols(read)), total)

        return _walk(expr, taken, change)

    for equation in program.equations:
        taken = all_of(part for part in conjuncts(equation.guard) if not is_flag(part))
        changed = (
            equation
            if equation.op in PRIMITIVES
            else replace(equation, body=moved(equation, equation.body, taken, _DEEPEST))
        )
        builder.equations.append(changed)
    return builder.program()


def drop_repeated_guards(program: Program, results: Container[str]) -> Program:
    """A temporary that is only read within a branch need not be masked to it, if that leaves a plain product."""
    taken_at: dict[str, list[tuple[Read, frozenset[Expr]]]] = {}

    def visit(node: Expr, taken: frozenset[Expr]) -> None:
        if isinstance(node, Read):
            taken_at.setdefault(node.name, []).append((node, taken))
        for k, part in enumerate(node.args):
            is_branch = is_op(node, ops.SELECT) and k
            condition = (node.args[0] if k == 1 else ops.NOT(node.args[0])) if is_branch else TRUE
            if (part, more := taken | frozenset(conjuncts(condition))) not in seen:
                seen.add((part, more))
                visit(part, more)

    def is_needed(condition: Expr, equation: Equation) -> bool:
        uses = (
            (substitute(condition, dict(zip(equation.at, r.args, strict=True))), t)
            for r, t in taken_at[equation.tensor]
        )
        return not all(own in taken for own, taken in uses) or not (is_flag(condition) or _is_plain(equation, program))

    seen: set[tuple[Expr, frozenset[Expr]]] = set()
    for equation in program.equations:
        visit(equation.body, frozenset(conjuncts(equation.guard)))
        visit(sp.Tuple(equation.guard, *equation.at), frozenset())
    equations = []
    for equation in program.equations:
        tensor = program.tensors[equation.tensor]
        is_alone = len(program.definitions[tensor.name]) == 1 and equation.covers(tensor)
        if is_alone and tensor.role == Role.TEMPORARY and tensor.name in taken_at and tensor.name not in results:
            equation = replace(equation, guard=all_of(c for c in conjuncts(equation.guard) if is_needed(c, equation)))
        equations.append(equation)
    return program.with_equations(equations)


def _is_plain(equation: Equation, program: Program) -> bool:
    """A sum of products of elements, all of which exist."""
    region = Region(equation.loops)
    axes = (pair for r in reads(equation.body) for pair in zip(r.args, program.tensors[r.name].axes, strict=True))
    is_product = all(isinstance(part, Read) or part.is_Number for part in factors(equation.body))
    return is_contraction(equation) and is_product and all(region.contains(at, axis) for at, axis in axes)
