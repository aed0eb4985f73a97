"""A link of a claim as it was read: two terms and their relation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.theory import Relation
from eqc.grammar.diagnostics import Span


@dataclass(frozen=True)
class Stated:
    left: t.Term
    relation: Relation
    right: t.Term
    varied: tuple[t.Term, ...] = ()
    text: str = ""
    whole: Span | None = None
    """Its span, unless it is part of a longer chain."""


def sides(links: Iterable[Stated]) -> list[t.Term]:
    """Each once, though two links of a chain share it."""
    return list(dict.fromkeys(term for link in links for term in (link.left, link.right)))


def with_sides(links: Sequence[Stated], change: Callable[[t.Term], t.Term]) -> list[Stated]:
    changed = {term: change(term) for term in sides(links)}
    return [replace(link, left=changed[link.left], right=changed[link.right]) for link in links]
