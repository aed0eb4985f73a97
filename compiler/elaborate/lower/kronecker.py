"""⊗ and vec. Each joins several axes into one, whose index is taken apart again by `div` and `mod`.

(A ⊗ B)[r, c] = A[div(r − 1, p) + 1, div(c − 1, q) + 1] · B[mod(r − 1, p) + 1, mod(c − 1, q) + 1]    B is p × q
vec(X)[r] = X[mod(r − 1, m) + 1, div(r − 1, m) + 1]                                                  X is m × n
"""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import reads, symbols
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.ir.traversal import substitute

from .linear_algebra import times


def kronecker_product(env: Env, a: Value, b: Value) -> Value:
    """A vector is a matrix of one column, a row one of one row, and a scalar is both."""
    for operand in (a, b):
        _require_rectangular(env, operand, "⊗")
        if operand.rank > 2:
            raise env.mismatch(f"⊗ takes vectors and matrices, not {env.describe(operand)}", operand)
    a, b = (env.named(operand) if reads(operand.body) and operand.axes else operand for operand in (a, b.fresh()))
    down, across = (first + second for first, second in zip(_sides(a), _sides(b), strict=True))
    axes, subscripts = list[Axis](), dict[Expr, Expr]()
    for parts, letter in ((down, "m"), (across, "n")):
        if parts:
            axes.append(_joined(parts, letter))
            subscripts |= _digits(axes[-1], parts)
    product = Value(substitute(times(a.body, b.body), subscripts), tuple(axes), row=bool(across and not down))
    return product if env.mode.is_exact else env.named(product)  # so that the brackets of a chain can be moved


def vectorise(env: Env, value: Value) -> Value:
    """Stack the columns. Of more axes than two, the first moves fastest as well."""
    if value.rank < 2:
        return Value(value.body, value.axes, loose=value.loose)
    _require_rectangular(env, value, "vec")
    axis = _joined(value.axes, "j")
    return Value(substitute(value.body, _digits(axis, value.axes[::-1])), (axis,))


def _require_rectangular(env: Env, value: Value, what: str) -> None:
    if any(symbols(env.sizes.resolve(axis.size)) & set(indices(value.axes)) for axis in value.axes):
        raise env.mismatch(f"{what} cannot join parts of differing sizes", value)


def _sides(value: Value) -> tuple[tuple[Axis, ...], tuple[Axis, ...]]:
    """The axis that runs down, and the one that runs across, where it has them."""
    return ((), value.axes) if value.is_row else (value.axes[:1], value.axes[1:])


def _joined(parts: Sequence[Axis], letter: str) -> Axis:
    return axis_of(sp.Mul(*(part.size for part in parts)), letter)


def _digits(joined: Axis, parts: Sequence[Axis]) -> dict[Expr, Expr]:
    """The index of each part at the position `joined`. The last part moves fastest."""
    position, found = joined.index - 1, {}
    for part in reversed(parts[1:]):
        found[part.index], position = part.lo + ops.MOD(position, part.size), ops.DIV(position, part.size)
    return {**found, parts[0].index: parts[0].lo + position}
