"""A link in, the kind of Predicate that judges it out."""

from __future__ import annotations

from collections.abc import Sequence

from eqc.compiler.ir.program import Program
from eqc.compiler.ir.theory import Claim, Link, Relation

from .approaches import LimitLink, OrderLink
from .extrema import InfimumLink, MinimiserLink
from .laws import LawLink
from .predicates import Predicate
from .witnesses import WitnessedLink

_BY_RELATION: dict[Relation, type[Predicate]] = {Relation.SAME_LAW: LawLink, Relation.NORMAL: LawLink}


def assumed(claim: Claim, link: Link) -> Predicate:
    """What it holds "for some" of is drawn like any input, and so moved until it does."""
    if link.approach:
        return OrderLink(claim, link, ())
    return _BY_RELATION.get(link.relation, Predicate)(claim, link)


def claimed(claim: Claim, link: Link, program: Program, assumptions: Sequence[Predicate]) -> Predicate:
    if link.witnesses:
        return WitnessedLink(claim, link)
    if link.approach:
        return OrderLink(claim, link, assumptions)
    for kind in (MinimiserLink, InfimumLink, LimitLink):
        if kind.suits(link, program):
            return kind(claim, link, program)
    return assumed(claim, link)
