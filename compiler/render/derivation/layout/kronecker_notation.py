"""A formula that divides the indices of its matrix in; its tree as A ⊗ B or vec[X] out, if it is one of those."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import factors, symbols
from eqc.compiler.ir.program import indices
from eqc.compiler.render.derivation.formulas.binders import Known
from eqc.compiler.render.derivation.formulas.joined_axes import parted

from . import layout_tree
from .layout_tree import Node
from .scalar_layout import Lifter
from .subscripts import Shape, along


def lift(lifter: Lifter, expr: Expr, shape: Shape, known: Known) -> Node | None:
    high, low = list(shape), list(shape)
    for side, axis in enumerate(shape):
        if axis and (found := parted(expr, axis)):
            high[side], low[side], expr = found
    if high == low:
        return None
    known = known.over([axis for axis in (*high, *low) if axis and axis not in shape])
    own = [axis for axis in low if axis and axis not in shape]
    second = sp.Mul(*(factor for factor in factors(expr) if not symbols(factor).isdisjoint(indices(own))))
    first = sp.Mul(*(factor for factor in factors(expr) if symbols(factor).isdisjoint(indices(own))))
    if shape[1] is None and along(second, high[0]):
        word, matrix = lifter.spelling.word("vec"), lifter.sized(second, (low[0], high[0]), known)
        return layout_tree.Call(word, (matrix,)) if word and matrix and first == 1 else None
    for side, axis in enumerate(shape):  # an axis that is whole belongs to one of the two
        if high[side] == axis:
            (high if along(second, axis) else low)[side] = None
    if any(along(second, axis) for axis in high) or any(along(first, axis) for axis in low):
        return None
    a, b = lifter.sized(first, (high[0], high[1]), known), lifter.sized(second, (low[0], low[1]), known)
    return layout_tree.Chain((a, b), ("⊗",)) if a and b else None
