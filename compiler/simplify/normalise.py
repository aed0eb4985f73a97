"""Tidies each equation on its own: conditions that its loops settle go, and a Kronecker delta takes a loop with it."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region
from eqc.compiler.expand.specialise import is_empty
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ZERO, Read, factors, is_index, is_op, new_index, nodes, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import Axis, Equation, Program
from eqc.compiler.ir.traversal import replace_nodes, replace_reads, substitute

from .deltas import solutions


def normalise(program: Program) -> Program:
    """A tensor that is left without equations is zero, and is no longer read."""
    equations = [tidy for equation in program.equations if not _is_void(tidy := normalised(equation))]
    while True:
        zero = {n for n, t in program.tensors.items() if not t.is_input} - {equation.tensor for equation in equations}
        zero -= {read.name for equation in equations if is_op(equation.body, ops.PARTIAL) for read in equation.reads}
        stale = [any(read.name in zero for read in equation.reads) for equation in equations]
        if not any(stale):
            return program.with_equations(equations)
        changed = (normalised(_without(e, zero)) if old else e for e, old in zip(equations, stale, strict=True))
        equations = [equation for equation in changed if not _is_void(equation)]


def _without(equation: Equation, zero: set[str]) -> Equation:
    return equation.map(lambda expr: replace_reads(expr, lambda read: ZERO if read.name in zero else read))


def _is_void(equation: Equation) -> bool:
    return (equation.op == Combine.SUM and equation.body == 0) or (
        equation.op in (Combine.ASSIGN, Combine.SUM) and is_empty(equation)
    )


def normalised(equation: Equation) -> Equation:
    if equation.op in PRIMITIVES or is_op(equation.body, ops.PARTIAL):
        return equation
    while True:
        equation = _decided(_lifted(equation) if equation.op == Combine.SUM else equation)
        simpler = _solved(equation) or _shifted(equation) or _counted(equation)
        if simpler is None:
            return equation
        equation = simpler


def _on_indices(condition: Expr) -> bool:
    return not reads(condition) and all(is_index(node) for node in nodes(condition) if node.is_Atom)


def _lifted(equation: Equation) -> Equation:
    """A factor of a summand that is 0 outside a condition on indices makes that condition a guard."""
    guards, parts = [equation.guard], []
    for factor in factors(equation.body):
        base, power = factor.as_base_exp()
        if is_op(base, ops.SELECT) and base.args[2] == 0 and power > 0:
            guards += filter(_on_indices, conjuncts(base.args[0]))
            factor = select(all_of(c for c in conjuncts(base.args[0]) if not _on_indices(c)), base.args[1]) ** power
        parts.append(factor)
    return _lifted(replace(equation, body=sp.Mul(*parts), guard=all_of(guards))) if guards[1:] else equation


def _decided(equation: Equation) -> Equation:
    kept: list[Expr] = []
    for part in conjuncts(equation.guard):
        kept.append(Region(equation.loops, all_of(kept)).decide(part))
    region = Region(equation.loops, all_of(kept))

    def settled(node: Expr) -> Expr | None:
        if not is_op(node, ops.SELECT):
            return None
        return select(region.decide(node.args[0]), *(replace_nodes(branch, settled) for branch in node.args[1:]))

    return replace(equation, guard=region.guard, body=replace_nodes(equation.body, settled))


def _solved(equation: Equation) -> Equation | None:
    """Use an equality in the guard to remove a loop, a bound one if possible."""
    for part in conjuncts(equation.guard):
        if not (is_op(part, ops.EQ) and _on_indices(part)):
            continue
        involved = [loop for loop in equation.loops if loop.index in symbols(part.args[0] - part.args[1])]
        examples = [loop.index for loop in involved if loop.is_example]
        candidates = [loop for loop in involved if loop in equation.bound] or involved
        for found in solutions(part, reversed(candidates), examples.__contains__):
            if found.stride == 1 and (found.axis.is_example or not examples):
                guard = ops.AND(equation.guard, found.exists)
                return replace(equation, guard=guard).substitute({found.axis.index: found.value})
    return None


def _shifted(equation: Equation) -> Equation | None:
    """Count a loop by the subscript that it writes: T[t − 1] for t in 1..n becomes T[t] for t in 0..n − 1."""
    for position, loop in enumerate(equation.loops):
        shifts = [subscript - loop.index for subscript in equation.at if loop.index in symbols(subscript)]
        if len(shifts) == 1 and shifts[0].is_Integer and shifts[0] != 0 and not loop.is_example:
            new = Axis(new_index(loop.index.name), loop.lo + shifts[0], loop.hi + shifts[0])
            moved = equation.map(lambda expr: substitute(expr, {loop.index: new.index - shifts[0]}))  # noqa: B023
            return replace(moved, loops=(*equation.loops[:position], new, *equation.loops[position + 1 :]))
    return None


def _counted(equation: Equation) -> Equation | None:
    """A bound loop goes if it has one value, or if it only repeats a summand."""
    for loop in equation.bound:
        ordering = any(loop.index in symbols(c) and len(symbols(c)) > 1 for c in conjuncts(equation.guard))
        if loop.size == 1 and not ordering:  # k < n is what lets a recurrence over n read its own element k
            return equation.substitute({loop.index: loop.lo})
        if equation.op == Combine.SUM and loop.index not in symbols(equation.body) | symbols(equation.guard):
            return replace(equation, body=equation.body * loop.size).substitute({loop.index: loop.lo})
    return None


def element(equation: Equation, read: Read) -> Expr:
    """The body of a covering equation, at the indices of `read`."""
    return substitute(equation.body, dict(zip(equation.at, read.args, strict=True)))
