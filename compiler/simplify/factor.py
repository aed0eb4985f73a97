"""More tensors, where they save work: a sum of products becomes contractions of two named operands, and a costly
function gets a name, so that its value can be shared.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, factors, is_leaf, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import COSTLY, all_of, conjuncts
from eqc.compiler.ir.program import Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import rebuild


def factor(program: Program) -> Program:
    builder = Builder(program, keep_equations=False)
    for equation in program.equations:
        if equation.op == Combine.SUM and equation.loops:
            equation = _contracted(builder, equation)
        elif (
            equation.op in (*PRIMITIVES, Combine.MAX, Combine.MIN)
            and reads(equation.body)
            and not is_leaf(equation.body)
        ):
            equation = replace(equation, body=builder.define(equation, equation.body))
        builder.equations.append(equation)
    return builder.program()


def _contracted(builder: Builder, equation: Equation) -> Equation:
    loops = {loop.index: loop for loop in equation.loops}
    summed = frozenset(index for index in loops if index not in equation.at)
    groups: dict[frozenset[Expr], Expr] = {}
    for part in factors(equation.body):
        key = frozenset(symbols(part) & loops.keys())
        groups[key] = groups.get(key, ONE) * part
    if not summed or sum(1 for key in groups if key & summed) < 2:
        return equation
    if frozenset(loops) in groups:
        return _with_named_vector(builder, equation, groups[frozenset(loops)])
    guarded = frozenset().union(*map(symbols, conjuncts(equation.guard)))
    outside = ONE
    if equation.covers(builder.tensors[equation.tensor]):  # under a guard the sum may be empty, and a factor infinite
        outside = sp.Mul(*(groups.pop(key) for key in list(groups) if not (key if guarded & summed else key & summed)))

    def cost(key: frozenset[Expr]) -> int:
        return volume(loops[index] for index in key)

    def named(body: Expr) -> Expr:
        return body if is_leaf(body) else builder.define(equation, body)

    while len(groups) > 2:
        a, b = min(combinations(groups, 2), key=lambda pair: (_is_outer(*pair), cost(pair[0] | pair[1])))
        x, y = groups.pop(a), groups.pop(b)
        inner = ((a | b) & summed) - guarded.union(*groups, *map(symbols, equation.at))
        if inner:
            bound = [loop for loop in equation.loops if loop.index in inner]
            pair = x * y if a <= b or b <= a else named(x) * named(y)
            x, y = builder.define(equation, pair, Combine.SUM, bound), ONE
            equation = replace(equation, loops=tuple(loop for loop in equation.loops if loop not in bound))
        key = (a | b) - inner
        groups[key] = groups.get(key, ONE) * x * y
    whole = frozenset(indices(equation.loops))
    body = sp.Mul(*(part if whole in groups else named(part) for part in groups.values()))
    if outside == 1:
        return replace(equation, body=body)
    total = builder.define(equation, body, Combine.SUM, equation.bound)
    guard = all_of(part for part in conjuncts(equation.guard) if not symbols(part) & summed)
    return replace(equation, body=outside * total, loops=equation.free, guard=guard)


def _with_named_vector(builder: Builder, equation: Equation, matrix: Expr) -> Equation:
    """In a large product of a matrix and a formula, the formula is not computed again for each row."""
    vector = sp.Mul(*(part for part in factors(equation.body) if part not in factors(matrix)))
    rows = [loop for loop in equation.loops if loop.index not in symbols(vector)]
    is_large = volume(rows) > 1 and volume(equation.loops) >= cost_model.MIN_NAMED_VECTOR_POINTS
    if not (is_large and is_leaf(matrix) and equation.guard == TRUE) or is_leaf(vector):
        return equation
    return replace(equation, body=matrix * builder.define(equation, vector))


def _is_outer(a: frozenset[Expr], b: frozenset[Expr]) -> bool:
    """An outer product may be cheap to form, but it leaves every index to be summed later."""
    return bool(a and b) and a.isdisjoint(b)


def name_costly(program: Program) -> Program:
    """What lies in a branch stays there, and so does what must not be rounded."""
    builder = Builder(program, keep_equations=False)

    def visit(node: Expr, equation: Equation) -> Expr:
        if is_leaf(node) or is_op(node, ops.SELECT, ops.PARTIAL):
            return node
        inner = node if is_op(node, ops.EXTENDED) else rebuild(node, (visit(part, equation) for part in node.args))
        costly = is_op(inner, *COSTLY) and symbols(inner) - {sp.Symbol("pi")} | set(reads(inner))
        return (
            builder.define(equation, inner)
            if costly and (node is not equation.body or equation.op != Combine.ASSIGN)
            else inner
        )

    for equation in program.equations:
        dense = not reads(equation.guard)
        builder.equations.append(replace(equation, body=visit(equation.body, equation)) if dense else equation)
    return builder.program()
