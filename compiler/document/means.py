"""`E_q[…]` and `E_τ[…]`, with the distribution that the page has for that letter written out below them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.grammar import syntax as s

from .page import Formula
from .symbols import Kind, Mention, listed, mention_in, mentions, outcomes, rewritten, walk, word_of


def spell_out_means(formulas: Sequence[Formula]) -> None:
    nodes = [(formula.number, x.node) for formula in formulas for x in formula.members]
    calls = [(at, x) for at, node in nodes for x in mentions(node) if x.key.kind == Kind.DENSITY and x.brackets]
    for formula in formulas if calls else ():
        nearest = [call for _, call in sorted(calls, key=lambda pair: abs(pair[0] - formula.number))]
        for member in formula.members:
            member.node = member.node and rewritten(member.node, lambda node, near=nearest: _spelled(node, near))  # type: ignore[misc]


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
