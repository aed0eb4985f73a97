"""A link in, the kind of Predicate that judges it out."""

from __future__ import annotations

from eqc.compiler.ir.theory import Claim, Link, Relation

from .predicates import Predicate

_BY_RELATION: dict[Relation, type[Predicate]] = {}


def predicate_of(claim: Claim, link: Link) -> Predicate:
    return _BY_RELATION.get(link.relation, Predicate)(claim, link)
