"""The derivative of one scalar body by each of its reads, with the condition under which that read counts."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, ONE, TRUE, ZERO, Edge, Op, Read, is_op, nodes
from eqc.compiler.ir.extended import GAMMAS, extended
from eqc.compiler.ir.ops import select


@lru_cache(maxsize=1 << 14)
def edges(node: Expr) -> tuple[Edge, ...]:
    args = node.args
    if node.is_Add:
        return tuple((term, ONE, TRUE) for term in args)
    if node.is_Mul:
        return tuple((factor, sp.Mul(*args[:k], *args[k + 1 :]), TRUE) for k, factor in enumerate(args))
    if node.is_Pow:
        return ((node.base, node.exp * node.base ** (node.exp - 1), TRUE),)
    if not isinstance(node, Op):
        return ()
    if node.operator is ops.EXTENDED:
        return tuple(_joined(read, terms) for read, terms in partials(args[0], ONE, varying(args[0])).items())
    if node.operator.slope:
        return ((args[0], node.operator.slope(args[0], node), TRUE),)
    return node.operator.edges(node, *args) if node.operator.edges else ()


def _joined(read: Read, terms: dict[Expr, Expr]) -> Edge:
    """One edge, so that nothing is rounded before its terms have cancelled."""
    total = sp.Add(*(map(select, terms, terms.values()) if len(terms) > 1 else terms.values()))
    return read, extended(total) if any(is_op(part, *GAMMAS) for part in nodes(total)) else total, ops.OR(*terms)


@lru_cache(maxsize=1 << 14)
def varying(expr: Expr) -> tuple[str, ...]:
    """The tensors that a derivative of `expr` can reach."""
    if isinstance(expr, Read):
        return (expr.name,)
    return tuple(dict.fromkeys(name for argument, _, _ in edges(expr) for name in varying(argument)))


def partials(
    body: Expr, cotangent: Expr, wanted: Container[str], is_mask: Callable[[Expr], bool] = lambda _: False
) -> dict[Read, dict[Expr, Expr]]:
    """For each read of a wanted tensor, `cotangent` times the derivative by it, as terms keyed by their conditions.

    A factor that `is_mask` may be infinite. What it has masked out has the cotangent 0, and passes nothing on.
    """
    found: dict[Expr, dict[Expr, Expr]] = {body: {TRUE: cotangent}}
    for node in reversed(list(nodes(body))):
        for argument, derivative, condition in edges(node) if node in found else ():
            if any(name in wanted for name in varying(argument)):
                terms = found.setdefault(argument, {})
                for outer, value in found[node].items():
                    if (both := ops.AND(outer, condition)) != FALSE:
                        masked = ops.VANISHES(value, derivative) if is_mask(derivative) else FALSE
                        terms[both] = terms.get(both, ZERO) + select(masked, 0, value * derivative)
    return {node: terms for node, terms in found.items() if isinstance(node, Read) and node.name in wanted}
