"""Sums over indices that are taken apart by div and mod in; sums over their digits out, each in a tensor of its own.

    y[r] = Σ_c A[r div p, c div q] B[r mod p, c mod q] x[c]    becomes    y[r] = Y[r div p, r mod p], where
    Y[a, b] = Σ_{c, d} A[a, c] B[b, d] x[q c + d]

factor.py then contracts those a pair at a time, so A ⊗ B is never formed. Factors that share no summed digit are
summed apart, which makes (A ⊗ B)(C ⊗ D) the product AC ⊗ BD. inline.py brings such products to the sums that read them.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import factors, is_op, reads, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import substitute

from .digits import digits_in, has_separable_term, split_loops
from .normalise import normalised


def separate(program: Program) -> Program:
    if not any(map(_has_digits, program.equations)):
        return program
    builder = Builder(program, keep_equations=False)
    recurrences = {name: group for group in components(program.tensors, program.sources) for name in group}
    for equation in program.equations:
        if _has_digits(equation):
            for term in _distributed(equation):
                builder.equations.append(_separated(builder, term, recurrences[equation.tensor]))
        else:
            builder.equations.append(equation)
    return builder.program()


def _has_digits(equation: Equation) -> bool:
    """Is it a sum that has some in what it writes, or in what it adds up?"""
    if equation.op != Combine.SUM:
        return False
    summed = (equation.body, equation.guard) if equation.bound else ()
    return any(map(digits_in, (*equation.at, *summed))) and not reads(equation.guard)


def _distributed(equation: Equation) -> Iterator[Equation]:
    """(A ⊗ B + C) x as two sums. A product of two such brackets stays, since its terms could cancel."""
    brackets = [factor for factor in factors(equation.body) if factor.is_Add and reads(factor)]
    if len(brackets) != 1 or not equation.bound or not has_separable_term(brackets[0]):
        yield equation
        return
    others = [factor for factor in factors(equation.body) if factor is not brackets[0]]
    for term in brackets[0].args:
        yield from _distributed(normalised(replace(equation, body=sp.Mul(term, *others))))


def _separated(builder: Builder, equation: Equation, recurrence: Container[str]) -> Equation:
    bound = set(indices(equation.bound))
    ordered = frozenset().union(*(symbols(test) for test in conjuncts(equation.guard) if not is_op(test, ops.EQ)))
    if ordered & bound:  # the sum may be empty, and a factor that left it infinite
        return equation
    pinned = ordered | _keeping_time(equation, recurrence)
    if any(map(digits_in, equation.at)):
        return split_loops(equation, pinned).equation
    outside = [factor for factor in factors(equation.body) if symbols(factor).isdisjoint(bound)]
    inside = [factor for factor in factors(equation.body) if factor not in outside]
    split = split_loops(replace(equation, body=sp.Mul(*inside)), pinned)
    if not split.digits:
        return replace(split.equation, body=sp.Mul(split.equation.body, *outside))
    rest = list(factors(split.equation.body))
    for loops in _independent(split.equation):
        own = [factor for factor in rest if not symbols(factor).isdisjoint(indices(loops))]
        total = builder.define(split.equation, sp.Mul(*own), Combine.SUM, loops)
        rest = [total, *(factor for factor in rest if factor not in own)]
    guard = all_of(test for test in conjuncts(equation.guard) if symbols(test).isdisjoint(bound))
    body = sp.Mul(substitute(sp.Mul(*rest), split.digits), *outside)
    return replace(equation, loops=equation.free, body=body, guard=guard)


def _keeping_time(equation: Equation, recurrence: Container[str]) -> set[Expr]:
    """The indices along which a recurrence may run through this equation. It could not be ordered by their digits."""
    earlier = frozenset().union(*(symbols(read) for read in equation.reads if read.name in recurrence))
    return {index for index in earlier if any(slope(subscript, index) for subscript in equation.at)}


def _independent(equation: Equation) -> Iterator[list[Axis]]:
    """Its bound loops, in groups that no factor and no condition joins."""
    parts = [symbols(part) for part in (*factors(equation.body), *conjuncts(equation.guard))]

    def joined(loop: Axis) -> list[Axis]:
        return [other for other in equation.bound if any({loop.index, other.index} <= part for part in parts)]

    for group in components(equation.bound, joined):
        yield [loop for loop in equation.bound if loop in group]
