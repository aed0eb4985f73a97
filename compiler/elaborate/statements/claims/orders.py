"""Equations with O(…) and o(…), as links between a remainder and its gauge."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.constructs import limits, variables
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import INPUTS, SIZES
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.operands import number
from eqc.compiler.ir.expr import INFINITY, Read, reads
from eqc.compiler.ir.theory import Approach, Link, Relation
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings

from .stated import Stated

_ORDERS = (Relation.BIG_O, Relation.LITTLE_O)


@dataclass(frozen=True)
class _Parted:
    """A side that is linear in its orders."""

    rest: t.Term | None
    orders: tuple[t.Order, ...] = ()
    """Each has what it is multiplied by in its gauge."""


def links(link: Stated) -> Iterator[Stated]:
    """With orders on both sides, whatever the left can be, the right can be too."""
    left, right = _parted(link.left), _parted(link.right)
    if not (left.orders or right.orders) or link.relation != Relation.EQUAL:
        yield link
        return
    span, allowed = link.left.span | link.right.span, right.orders or left.orders
    if len({order.is_little for order in allowed}) > 1:
        raise error_at(Code.UNSUPPORTED, "one side has both O and o", span, "keep the larger")
    is_little = allowed[0].is_little
    gauge = t.Sum(span, tuple(t.Magnitude(order.span, order.gauge) for order in allowed), (False,) * len(allowed))
    gap = t.Sum(span, tuple(side.rest or number(span, "0") for side in (left, right)), (False, True))
    yield replace(link, left=gap, relation=_ORDERS[is_little], right=gauge)
    for order in left.orders if right.orders else ():
        yield replace(link, left=order.gauge, relation=_ORDERS[is_little and not order.is_little], right=gauge)


def refuse_dropped(left: t.Term, right: t.Term) -> None:
    """For a link that continues a chain. `a = b + O(h) = b` would seem to show that a is b."""
    if _parted(left).orders and not _parted(right).orders:
        hint = "keep the order on this side too, or make it a claim of its own"
        raise error_at(Code.CLAIM, "a chain cannot lose an order that it has gained", right.span, hint)


def _parted(term: t.Term) -> _Parted:
    """An order anywhere else stays in the rest, and is refused when that is lowered."""
    match term:
        case t.Order():
            return _Parted(None, (term,))
        case t.AfterSum(term=inner) if (part := _parted(inner)).orders:
            return replace(part, rest=part.rest and replace(term, term=part.rest))
        case t.Sum(terms=terms, negated=negated) if any(isinstance(part, t.Order) for part in t.walk(term)):
            parts = list(map(_parted, terms))
            kept = [(part.rest, minus) for part, minus in zip(parts, negated, strict=True) if part.rest]
            rest = t.Sum(term.span, *map(tuple, zip(*kept, strict=True))) if kept else None
            return _Parted(rest, tuple(order for part in parts for order in part.orders))
        case t.Product(factors=factors):
            parts = list(map(_parted, factors))
            if len(holding := [k for k, part in enumerate(parts) if part.orders]) == 1:
                (k,) = holding
                return _within(parts[k], lambda new: replace(term, factors=(*factors[:k], new, *factors[k + 1 :])))
        case t.Apply(operator="()" | "[]" | "/", operands=(first, *others)) if (part := _parted(first)).orders:
            return _within(part, lambda new: replace(term, operands=(new, *others)))
    return _Parted(term)


def _within(part: _Parted, around: Callable[[t.Term], t.Term]) -> _Parted:
    orders = tuple(replace(order, gauge=around(order.gauge)) for order in part.orders)
    return _Parted(part.rest and around(part.rest), orders)


def with_approach(links: Sequence[Link], stated: t.Limit | None, span: Span, env: Env) -> tuple[Link, ...]:
    """`stated` is the claim's `\\text{as } h \\to 0`."""
    if not any(link.relation in _ORDERS for link in links):
        if stated:
            raise error_at(Code.CLAIM, "only a claim with O or o tends anywhere", stated.span, "write \\lim")
        return tuple(links)
    if stated is None:
        raise two_readings(
            "nothing says where this order holds",
            span,
            "\\quad \\text{as } h \\to 0 after the claim, with its variable",
            "\\quad \\text{as } n \\to \\infty",
        )
    approach = _approach(stated, env)
    return tuple(replace(link, approach=approach) if link.relation in _ORDERS else link for link in links)


def _approach(stated: t.Limit, env: Env) -> Approach:
    name, point = stated.hidden, limits.point_of(stated, env).body
    if name is None or name.kind not in (*INPUTS, *SIZES):
        raise error_at(Code.CLAIM, "a declared name or size must tend somewhere", stated.span)
    value: Value = env.lower(t.Use(stated.span, name))
    if name in variables.behind(stated.point, env) and reads(point):
        raise error_at(Code.CLAIM, f"where {name.key} tends cannot depend on it", stated.point.span)
    has_value = name.kind in SIZES and env.sizes.value(value.body) != value.body
    if has_value or ((name.kind in SIZES or name.is_integer) and point != INFINITY):
        raise error_at(Code.CLAIM, f"{name.key} can only tend to ∞, and only if it has no value", stated.span)
    return Approach(value.body if name.kind in SIZES else Read(value.body.name), point, stated.side)
