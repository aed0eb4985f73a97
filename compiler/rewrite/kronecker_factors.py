"""A function of a Kronecker product of square matrices in; that function of each factor out. For A m × m and B p × p,

    (A ⊗ B)⁻¹ = A⁻¹ ⊗ B⁻¹        log |det(A ⊗ B)| = p log |det A| + m log |det B|

The determinant itself is left, since det(A)ᵖ may overflow where the whole does not.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import Read, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, MatrixOp
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.program import Axis, Builder, Equation, Program, indices
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.simplify.digits import Split, divides, multiplicands, separating, split_loop

from .definitions import Definitions

_OF_FACTORS: dict[EquationKind, Callable[[Expr, Expr, Expr, Expr], Expr]] = {
    MatrixOp.INVERSE: lambda a, b, m, p: a * b,
    MatrixOp.LOG_DET: lambda a, b, m, p: p * a + m * b,
    MatrixOp.SIGN_DET: lambda a, b, m, p: a**p * b**m,
}
"""From the function's value at each factor, and their sizes."""


def apply_to_factors(program: Program, varied: frozenset[str]) -> Program:
    builder, definitions = Builder(program, keep_equations=False), Definitions(program, varied)
    for equation in program.equations:
        builder.equations.append(
            _by_factors(builder, definitions, equation) if equation.op in _OF_FACTORS else equation
        )
    return builder.program()


def _by_factors(builder: Builder, definitions: Definitions, equation: Equation) -> Equation:
    *outer, rows, columns = equation.loops
    parts = _unfolded(equation.body, definitions, ())
    cuts = separating(parts)
    radices = {cut.radix for cut in cuts if cut.position == rows.index - rows.lo and divides(cut.radix, rows)}
    radices &= {cut.radix for cut in cuts if cut.position == columns.index - columns.lo}
    if not radices:
        return equation
    whole = Split(replace(equation, body=sp.Mul(*parts)), {})
    split = split_loop(split_loop(whole, rows, max(radices)), columns, max(radices))
    high, low = split.equation.loops[-4::2], split.equation.loops[-3::2]
    second = [x for x in multiplicands(split.equation.body) if not symbols(x).isdisjoint(indices(low))]
    first = [x for x in multiplicands(split.equation.body) if x not in second]
    if any(not symbols(x).isdisjoint(indices(high)) for x in second):
        return equation

    def of_factor(matrix: tuple[Axis, ...], body: Expr) -> Read:
        own = (*outer, *(() if PRIMITIVES[equation.op].is_scalar else matrix))
        tensor = builder.declare(equation.tensor, own, equation.span)
        operand = builder.define_over((*outer, *matrix), replace(equation, loops=(), body=body, op=Combine.ASSIGN))
        applied = replace(equation, tensor=tensor.name, at=indices(own), loops=(*outer, *matrix), body=body)
        inner = _by_factors(builder, definitions, applied)
        builder.equations.append(replace(applied, body=operand) if inner is applied else inner)
        return tensor.read()

    a, b = of_factor(high, sp.Mul(*first)), of_factor(low, sp.Mul(*second))
    body = substitute(_OF_FACTORS[equation.op](a, b, high[0].size, low[0].size), split.digits)
    return replace(equation, loops=equation.free, body=body, op=Combine.ASSIGN)


def _unfolded(expr: Expr, definitions: Definitions, within: tuple[str, ...]) -> list[Expr]:
    """Its factors, and in place of one that is a name for a product, that product's."""
    found = []
    for part in multiplicands(expr):
        formula = definitions.formula(part)
        if formula is None or part.name in within:
            found.append(part)
            continue
        inner = _unfolded(formula, definitions, (*within, part.name))
        found += inner if separating(inner) else [part]
    return found
