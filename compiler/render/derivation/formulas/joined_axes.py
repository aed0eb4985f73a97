"""An expression and an axis that ⊗ or vec has made of two in; those two axes, and the expression over them, out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, ZERO, is_op, new_index, nodes, symbols
from eqc.compiler.ir.ops import between
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import replace_nodes, transform

from .binders import Known, split


class Parted(NamedTuple):
    high: Axis
    low: Axis
    """It moves the faster."""
    body: Expr


def parted(body: Expr, axis: Axis) -> Parted | None:
    """None unless `body` divides the axis's position by a factor of its size."""
    position = axis.index - axis.lo
    radices = (node.args[1] for node in nodes(body) if is_op(node, ops.DIV, ops.MOD) and node.args[0] == position)
    radix = next((radix for radix in radices if radix != axis.size and sp.denom(axis.size / radix) == 1), None)
    if radix is None:
        return None
    high, low = (Axis(new_index(axis.index.name), ONE, size) for size in (axis.size / radix, radix))
    values = {
        ops.DIV(position, radix): high.index - 1,
        ops.MOD(position, radix): low.index - 1,
        axis.index: axis.lo - 1 + radix * (high.index - 1) + low.index,
    }
    return Parted(high, low, replace_nodes(body, values.get))


def without_division(index: Expr, known: Known) -> Expr:
    """With div(p a + b, p) as a and mod(p a + b, p) as b, where b is known to lie below p."""

    def exact(node: Expr) -> Expr:
        if not is_op(node, ops.DIV, ops.MOD) or node.args[1].is_Number:
            return node
        position, radix = node.args
        quotients = (term / radix for term in sp.Add.make_args(sp.expand(position)))
        whole = sp.Add(*(quotient for quotient in quotients if sp.denom(quotient) == 1))
        rest = sp.expand(position - radix * whole)
        if whole == 0 or not known.holds(between(ZERO, rest, radix - 1)):
            return node
        return whole if node.operator == ops.DIV else rest

    return transform(index, exact)


def over_parts(axes: Sequence[Axis], body: Expr) -> tuple[list[Axis], Expr] | None:
    """The same sum with one axis parted. A product with a whole Kronecker product stays, for it has a matrix form."""
    divided = {x for node in nodes(body) if is_op(node, ops.DIV, ops.MOD) for x in symbols(node.args[0])}
    if not divided or (divided - set(indices(axes)) and not split(body)[0]):
        return None
    for k, axis in enumerate(axes):
        if not any(other.size.has(axis.index) for other in axes) and (found := parted(body, axis)):
            return [*axes[:k], found.high, found.low, *axes[k + 1 :]], found.body
    return None
