"""Rewrites a scalar expression node by node. What is rebuilt is folded, and a shared node is visited once."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping

from sympy import Expr

from . import ops
from .expr import Op, Read, symbols


def rebuild(expr: Expr, args: Iterable[Expr]) -> Expr:
    """The same node over other arguments."""
    args = tuple(args)
    if len(args) == len(expr.args) and all(map(operator.is_, args, expr.args)):
        return expr
    if expr.is_Pow:
        return ops.POW(*args)
    return expr.operator(*args) if isinstance(expr, Op) else expr.func(*args)


def transform(expr: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Apply `rule` to every node, innermost first."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = rule(rebuild(node, map(visit, node.args)))
        return done[node]

    return visit(expr)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replace symbols, all at once."""
    if expr.is_Atom:
        return values.get(expr, expr)
    done, keys = dict(values), frozenset(values)

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = node if keys.isdisjoint(symbols(node)) else rebuild(node, map(visit, node.args))
        return done[node]

    return visit(expr)


def replace_reads(expr: Expr, rule: Callable[[Read], Expr]) -> Expr:
    return transform(expr, lambda node: rule(node) if isinstance(node, Read) else node)


def replace_nodes(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Apply `rule` outermost first. Where it gives None, go on to the arguments."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            found = rule(node)
            done[node] = rebuild(node, map(visit, node.args)) if found is None else found
        return done[node]

    return visit(expr)
