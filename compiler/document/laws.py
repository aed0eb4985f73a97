"""The names of a slice that are drawn at random, each with its distribution if the page gives it one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from eqc.grammar import syntax as s

from .choices import Unreadable
from .resolution import Document
from .slices import Slice, index_letters
from .symbols import (
    MOMENTS,
    Key,
    Kind,
    mention_in,
    mentions,
    shown,
    walk,
    word_of,
)


def laws_of(document: Document, own: Slice, statements: Sequence[s.Node]) -> dict[Key, s.Node | None]:
    """An expectation of something in which nothing is random would be no expectation."""
    parts, laws = [*statements, *own.bodies()], dict[Key, s.Node | None]()
    averaged = list(_averaged(parts))
    inputs = own.inputs(averaged)
    for key in inputs:
        if (fact := next((fact for fact in document.evidence.about(key, own.at) if fact.law), None)) and fact.law:
            laws[key] = own.add(fact.law, fact.formula)
    for key in own.inputs(list(_named_below(parts))):
        own.choices.doubt(f"nothing says what else is random with {shown(key)}")
        own.choices.is_narrow |= bool(_only_averaged(own, parts) - {*laws, *own.inputs(list(_named_below(parts)))})
        fact = next((fact for fact in document.evidence.about(key, own.at) if fact.law), None)
        laws[key] = own.add(fact.law, fact.formula) if fact and fact.law else None
    if not averaged or laws or not document.drawn.isdisjoint(inputs):
        return laws
    inside = {id(name) for name in mentions(averaged)}
    outside = {name.key for name in mentions(parts) if id(name) not in inside}
    candidates = [key for key in inputs if key.kind == Kind.VALUE and key not in outside]
    if not candidates or any(key.is_declared for key in candidates):
        pieces = (piece for group in own.pieces.values() for piece in group if any(_averaged([piece.body])))
        body = next((piece.source.bodies[0] for piece in pieces if piece.source), None)
        raise Unreadable("nothing says what is random here", own.at.span, "declare it with `eqc: random`", body=body)
    own.choices.doubt("nothing says what is random here")
    own.choices.assume("the random names are independent" if candidates[1:] else "")
    return dict.fromkeys(candidates)


def _only_averaged(own: Slice, parts: Sequence[s.Node]) -> set[Key]:
    """The undeclared values that stand nowhere but under an 𝔼ₓ."""
    rows = (node.items for node in walk(parts) if isinstance(node, s.Row))
    under = [after for items in rows for item, after in pairwise(items) if any(_named_below([item]))]
    inside = {id(name) for name in mentions(under)}
    keys = {x.key for x in mentions(under)} - {x.key for x in mentions(parts) if id(x) not in inside}
    return {key for key in keys - index_letters(parts) if key.kind == Kind.VALUE and not key.is_declared} - {
        *own.pieces
    }


def _named_below(parts: Sequence[s.Node]) -> Iterator[s.Node]:
    """The x of E_x[…]."""
    for node in walk(parts):
        name = mention_in(node.sub) if isinstance(node, s.Scripted) and word_of(node) in MOMENTS else None
        if name and name.key.kind == Kind.VALUE and not (name.key.is_declared or name.indices):
            yield name


def _averaged(parts: Sequence[s.Node]) -> Iterator[s.Node]:
    """What follows each expectation, variance or covariance that names no distribution."""
    for node in (node for node in walk(parts) if isinstance(node, s.Row)):
        pairs = zip(node.items, node.items[1:], strict=False)
        yield from (after for item, after in pairs if word_of(item) in MOMENTS and not getattr(item, "sub", None))
