"""Distributes a product over a term of low rank: (W + B A) x becomes W x + B (A x).

The sum is then never formed, and neither is a gradient of its shape.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis import cost_model
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.ir.expr import TRUE, Read, factors, symbols
from eqc.compiler.ir.kinds import Combine
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices

from .definitions import Definitions


@dataclass(frozen=True)
class _Distributed:
    """A contraction as `base`, plus `rest` times the tensor that `inner` gives along the axes `free`."""

    base: Equation
    inner: Equation
    free: tuple[Axis, ...]
    rest: Equation

    @property
    def cost(self) -> int:
        """Beyond that of `base`."""
        return volume((*self.free, *self.inner.loops)) + volume(self.rest.loops)


def distribute_low_rank(program: Program, varied: frozenset[str]) -> Program:
    builder, known = Builder(program, keep_equations=False), Definitions(program, varied)
    for equation in program.equations:
        is_large = equation.op == Combine.SUM and volume(equation.loops) >= cost_model.MIN_REBRACKETED_POINTS
        best = min(_ways(equation, known), key=lambda way: way.cost, default=None) if is_large else None
        if best and best.cost * cost_model.MIN_LOW_RANK_GAIN <= volume(equation.loops):
            inner = builder.define_over(best.free, best.inner)
            builder.equations += [best.base, replace(best.rest, body=best.rest.body * inner)]
        else:
            builder.equations.append(equation)
    return builder.program()


def _ways(equation: Equation, known: Definitions) -> Iterator[_Distributed]:
    for matrix in (factor for factor in factors(equation.body) if isinstance(factor, Read) or factor.is_Add):
        terms, other = sp.Add.make_args(_written_out(matrix, known)), equation.body / matrix
        for base, update in (terms, terms[::-1]) if len(terms) == 2 else ():
            scale, parts = _split(_written_out(update, known), equation.loops)
            product = known.reduction(parts[0]) if len(parts) == 1 else None
            if not product or product.guard != TRUE or not _is_stored(base, equation.loops):
                continue
            inner_scale, operands = _split(product.body, (*equation.loops, *product.loops))
            whole = replace(equation, loops=(*equation.loops, *product.loops))
            for first, last in (operands, operands[::-1]) if len(operands) == 2 else ():
                fixed = symbols(last) | symbols(equation.guard)
                if bound := tuple(loop for loop in equation.bound if loop.index not in fixed):
                    outer = tuple(loop for loop in whole.loops if loop not in bound)
                    used = symbols(first * other) | symbols(equation.guard)
                    yield _Distributed(
                        replace(equation, body=base * other),
                        replace(equation, loops=bound, body=first * other),
                        tuple(loop for loop in outer if loop.index in used),
                        replace(equation, loops=outer, body=scale * inner_scale * last),
                    )


def _written_out(expr: Expr, known: Definitions) -> Expr:
    """Through copies, to the first formula that is more than one."""
    seen = set[str]()
    while isinstance(expr, Read) and expr.name not in seen and (formula := known.formula(expr)) is not None:
        seen.add(expr.name)
        expr = formula
    return expr


def _split(term: Expr, loops: tuple[Axis, ...]) -> tuple[Expr, tuple[Expr, ...]]:
    """The product of the factors that no loop moves, and the other factors."""
    moving = tuple(factor for factor in factors(term) if not symbols(factor).isdisjoint(indices(loops)))
    return sp.Mul(*(factor for factor in factors(term) if factor not in moving)), moving


def _is_stored(term: Expr, loops: tuple[Axis, ...]) -> bool:
    parts = _split(term, loops)[1]
    return len(parts) == 1 and isinstance(parts[0], Read)
