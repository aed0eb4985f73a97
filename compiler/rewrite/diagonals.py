"""Stores a tensor that is zero off a diagonal as that diagonal.

This makes a diagonal matrix a vector, and keeps a per-example Jacobian from being I×I. Every pair of axes is first
taken to be tied, and ties are dropped until the equations bear the rest out, so a recurrence can keep its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations

from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, is_index, is_op
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import replace_reads

Pairs = set[tuple[int, int]]
Ties = set[frozenset[Expr]] | None
"""The pairs of indices that are equal wherever an expression is not zero. None if it is always zero."""


def store_diagonals(program: Program, opaque: frozenset[str], outputs: Iterable[str]) -> Program:
    tied = _tied_axes(program, opaque)
    builder = Builder(program, keep_equations=False)
    kept = {n: [p for p in range(len(program.tensors[n].axes)) if all(p != q for _, q in tied[n])] for n in tied}
    short = {
        n: builder.declare(n, [program.tensors[n].axes[p] for p in kept[n]], program.tensors[n].span) for n in tied
    }

    def on_diagonal(name: str, at: tuple[Expr, ...]) -> Expr:
        return all_of(ops.EQ(at[p], at[q]) for p, q in sorted(tied[name]))

    def shortened(read: Read) -> Expr:
        if read.name not in tied:
            return read
        return select(
            on_diagonal(read.name, read.args), Read(short[read.name].name, *(read.args[p] for p in kept[read.name]))
        )

    for equation in program.equations:
        if _is_of_diagonal(equation, tied) and (of_diagonal := PRIMITIVES[equation.op].of_diagonal):
            rows, columns = equation.loops[-2:]
            equation = equation.substitute({columns.index: rows.index - rows.lo + columns.lo})
            kind, body = of_diagonal(equation.body)
            equation = replace(equation, op=kind, body=body)
        if not is_op(equation.body, ops.PARTIAL):
            equation = equation.map(lambda expr: replace_reads(expr, shortened))
        if (name := equation.tensor) in tied:
            equation = _restricted(equation, tied[name])
            equation = replace(equation, tensor=short[name].name, at=tuple(equation.at[p] for p in kept[name]))
        builder.equations.append(equation)
    whole = [e.body.args[0].name for e in program.equations if is_op(e.body, ops.PARTIAL)]
    for tensor in (program.tensors[name] for name in dict.fromkeys((*outputs, *whole)) if name in tied):
        dense = Equation(tensor.name, indices(tensor.axes), tensor.axes, shortened(tensor.read()), span=tensor.span)
        builder.equations.append(dense)
    return builder.program()


def _restricted(equation: Equation, pairs: Pairs) -> Equation:
    for p, q in sorted(pairs):
        a, b = equation.at[p], equation.at[q]
        ranges = {loop.index: (loop.lo, loop.hi) for loop in equation.loops}
        if a != b and a in ranges and ranges.get(b) == ranges[a]:
            equation = equation.substitute({b: a})
        elif a != b:
            equation = replace(equation, guard=ops.AND(equation.guard, ops.EQ(a, b)))
    return equation


def _tied_axes(program: Program, opaque: frozenset[str]) -> dict[str, Pairs]:
    tied: dict[str, Pairs] = {}
    for name, own in program.definitions.items():
        if own and name not in opaque and (own[0].op in (Combine.ASSIGN, Combine.SUM) or own[0].op in PRIMITIVES):
            axes = enumerate(program.tensors[name].axes)
            tied[name] = {(p, q) for (p, a), (q, b) in combinations(axes, 2) if (a.lo, a.hi) == (b.lo, b.hi)}
    changed = True
    while changed:
        changed = False
        for equation in (equation for equation in program.equations if tied.get(equation.tensor)):
            holding = {pair for pair in tied[equation.tensor] if _holds(equation, pair, tied)}
            changed |= holding != tied[equation.tensor]
            tied[equation.tensor] = holding
    zero = {name for name in tied if all(equation.body == 0 for equation in program.definitions[name])}
    return {name: pairs for name, pairs in tied.items() if pairs and name not in zero}


def _holds(equation: Equation, pair: tuple[int, int], tied: Mapping[str, Pairs]) -> bool:
    subscripts = frozenset(equation.at[position] for position in pair)
    if equation.op in PRIMITIVES:
        return subscripts == set(indices(equation.loops[-2:])) and _is_of_diagonal(equation, tied)
    ties = _ties(select(equation.guard, equation.body), tied)
    return len(subscripts) == 1 or ties is None or subscripts in ties


def _is_of_diagonal(equation: Equation, tied: Mapping[str, Pairs]) -> bool:
    if equation.op not in PRIMITIVES or not PRIMITIVES[equation.op].of_diagonal:
        return False
    if equation.loops[-1].size != equation.loops[-2].size:
        return False
    return frozenset(indices(equation.loops[-2:])) in (_ties(equation.body, tied) or ())


def _ties(expr: Expr, tied: Mapping[str, Pairs]) -> Ties:
    if expr == 0:
        return None
    if isinstance(expr, Read):
        return _all([{frozenset((expr.args[p], expr.args[q])) for p, q in tied.get(expr.name, ())}])
    if expr.is_Mul:
        return _all(_ties(factor, tied) for factor in expr.args)
    if expr.is_Add:
        return _any(_ties(term, tied) for term in expr.args)
    if is_op(expr, ops.SELECT):
        equal = {frozenset(c.args) for c in conjuncts(expr.args[0]) if is_op(c, ops.EQ) and all(map(is_index, c.args))}
        return _any([_all([equal, _ties(expr.args[1], tied)]), _ties(expr.args[2], tied)])
    return (
        _ties(expr.args[0], tied) if is_op(expr, ops.SG, ops.ABS, ops.SQRT) or (expr.is_Pow and expr.exp > 0) else set()
    )


def _any(parts: Iterable[Ties]) -> Ties:
    nonzero = [ties for ties in parts if ties is not None]
    return set.intersection(*nonzero) if nonzero else None


def _all(parts: Iterable[Ties]) -> Ties:
    classes: list[frozenset[Expr]] = []
    for ties in parts:
        if ties is None:
            return None
        for pair in ties:
            classes = [c for c in classes if not c & pair] + [pair.union(*(c for c in classes if c & pair))]
    return {frozenset(pair) for members in classes for pair in combinations(members, 2)}
