"""`E_q[…]`, `E_τ[…]` and a bare `E[log q(z)]`, with the page's distribution for each written out below it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, zip_longest

from eqc.grammar import syntax as s

from .page import Formula, nearest
from .symbols import (
    Kind,
    Mention,
    fence_of,
    has_moment,
    latex,
    listed,
    mention_in,
    mentions,
    outcomes,
    rewritten,
    walk,
    word_of,
)


def spell_out_means(formulas: Sequence[Formula]) -> None:
    nodes = [(formula.number, x.node) for formula in formulas for x in formula.members]
    calls = [(at, x) for at, node in nodes for x in mentions(node) if x.key.kind == Kind.DENSITY and x.brackets]
    averaging = [formula for formula in formulas if has_moment(formula.nodes)]
    for formula in averaging if calls else ():
        closest = [call for _, call in sorted(calls, key=lambda pair: abs(pair[0] - formula.number))]
        for member in formula.members:
            member.node = member.node and rewritten(member.node, partial(_spelled, calls=closest))
    weights = [_Weight(formula, density) for formula in formulas for density in _weights(formula.nodes)]
    for formula in averaging if weights else ():
        near = sorted(nearest(weights, formula), key=lambda x: abs(x.formula.number - formula.number))
        for member in formula.members:
            used = list[Mention]()
            member.node = member.node and rewritten(member.node, partial(_weighted, [x.density for x in near], used))
            member.assumed += tuple(f"a bare 𝔼 is over {text}" for text in dict.fromkeys(map(latex, used)))


@dataclass(frozen=True)
class _Weight:
    formula: Formula
    density: Mention


def _weights(nodes: Sequence[s.Node]) -> Iterator[Mention]:
    """The densities below an expectation, and those that come first in a divergence."""
    for items in (node.items for node in walk(nodes) if isinstance(node, s.Row)):
        for item, following in zip_longest(items, items[1:]):
            fence = fence_of(following) if word_of(item) == "D" else None
            below = getattr(item, "sub", None) if word_of(item) == "E" else None
            name = mention_in(fence.body.items[0] if fence else below)
            if name and name.key.kind == Kind.DENSITY and name.brackets and not name.key.is_declared:
                yield name


def _weighted(weights: Sequence[Mention], used: list[Mention], node: s.Node) -> s.Node:
    """A bare expectation of densities is over the first of the `weights` that draws one of their variables."""
    items = list(node.items) if isinstance(node, s.Row) else []
    for position, (item, following) in enumerate(pairwise(items)):
        densities = [name for name in mentions(following) if name.key.kind == Kind.DENSITY]
        if not (word_of(item) == "E" and not isinstance(item, s.Scripted) and densities):
            continue
        variables = {name.key for name in mentions(densities)}
        if weight := next((x for x in weights if any(y.key in variables for y in mentions(outcomes(x)))), None):
            items[position] = s.Scripted(item.span, item, listed(weight))
            used.append(weight)
    return replace(node, items=tuple(items)) if isinstance(node, s.Row) else node


def _spelled(node: s.Node, calls: Sequence[Mention]) -> s.Node:
    if not (isinstance(node, s.Scripted) and word_of(node) in ("E", "Var", "Cov")):
        return node
    name = mention_in(node.sub)
    if name is None or name.brackets or name.key.is_declared:
        return node
    if name.key.kind == Kind.DENSITY:
        fitting = [call for call in calls if call.key.stem == name.key.stem]
        is_chain = bool(fitting) and any(x.indices for x in mentions(outcomes(fitting[0])))
        fitting = [
            call for call in fitting if not is_chain or any(isinstance(x, s.Colon) for x in walk(outcomes(call)))
        ]
    else:
        fitting = [call for call in calls if list(map(mention_in, outcomes(call))) == [name]]
    return replace(node, sub=listed(replace(fitting[0], power=None))) if fitting else node
