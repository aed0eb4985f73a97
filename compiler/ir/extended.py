"""What `extended(x)` means: x is computed from its operands with about 29 digits, and rounded once.

rewrite/stabilise/extended.py puts it where terms cancel or an integer is due. emit/extended.py prints it, and
interpreter/extended.py has its value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

from sympy import Expr

from . import ops
from .expr import HALF, Op, Operator, is_op
from .ops import select
from .traversal import rebuild

GAMMAS = (ops.LGAMMA, ops.POLYGAMMA, ops.LOG_BESSEL)
"""These grow like x log x, and their differences do not."""
ROUTINES = (ops.ERFINV, ops.PROBIT, ops.LOG_TAIL, ops.ERFC_HAZARD, ops.BESSEL_J)
"""Computed an element at a time, in doubles."""
_SPELLED: dict[Operator, Callable[..., Expr]] = {
    ops.EXTENDED: lambda x: x,
    ops.LOG1P: lambda x: Op(ops.LOG, 1 + x),
    ops.SQRT: lambda x: Op(ops.POW, x, HALF),
    ops.ABS: lambda x: select(ops.LT(x, 0), -x, x),
    ops.LOGADDEXP: lambda a, b: select(
        ops.LT(a, b), b + Op(ops.LOG, 1 + ops.EXP(a - b)), a + Op(ops.LOG, 1 + ops.EXP(select(ops.NE(a, b), b - a)))
    ),
}


def extended(expr: Expr) -> Expr:
    return ops.EXTENDED(expr) if inner_parts(expr) and not is_op(expr, ops.EXTENDED) else expr


def inner_parts(node: Expr) -> tuple[Expr, ...]:
    """The arguments that stay unrounded. A node without any is a constant or an operand."""
    if node.is_Add or node.is_Mul or node.is_Pow or is_op(node, ops.LOG, ops.EXP, ops.POW, *_SPELLED, *GAMMAS):
        return tuple(node.args)
    return tuple(node.args[1:]) if is_op(node, ops.SELECT) else ()


def map_parts(node: Expr, change: Callable[[Expr], Expr]) -> Expr:
    parts = inner_parts(node)
    return rebuild(node, (*node.args[: len(node.args) - len(parts)], *map(change, parts)))


def unrounded(expr: Expr) -> Iterator[Expr]:
    """Every node down to the operands, once for each use."""
    yield expr
    for part in inner_parts(expr):
        yield from unrounded(part)


@lru_cache(maxsize=1 << 10)
def spelled_out(expr: Expr) -> Expr:
    """In arithmetic, `select`, `log`, `exp`, `pow` and the GAMMAS."""
    node = map_parts(expr, spelled_out)
    return _SPELLED[node.operator](*node.args) if is_op(node, *_SPELLED) else node
