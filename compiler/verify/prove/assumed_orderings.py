"""The assumptions that a matrix is definite or semidefinite, as facts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from eqc.compiler.ir.theory import Claim, Relation

from .inequalities import facts_of_ordering
from .premises import Proposition
from .terms import binders as b
from .terms.polynomial import ONE, NoProof
from .theories.context import Context
from .theories.intervals import NONNEGATIVE, POSITIVE
from .theories.simplify import Simplifier
from .unfold import Unfolder

MATRIX_SIGNS = {Relation.DEFINITE: POSITIVE, Relation.SEMIDEFINITE: NONNEGATIVE}


def with_orderings(assumptions: Sequence[Claim], unfolder: Unfolder, context: Context) -> Context:
    """Those that have indices or conditions of their own are left out."""
    links = ((claim, link) for claim in assumptions for link in claim.links if link.relation in MATRIX_SIGNS)
    simplify = Simplifier(0, {})
    for claim, link in links:
        with suppress(NoProof):
            own = Proposition(claim, link, unfolder.translator, lambda _: b.fresh())
            if claim.loops or own.guard != ONE or any(own.mismatches) or len(own.sizes) != 2:
                continue
            matrix, signs = b.array(own.positions, own.left - own.right, own.sizes), MATRIX_SIGNS[link.relation]
            context = context.knowing(facts_of_ordering(matrix, signs, context, simplify))
            if (full := unfolder.exposed(matrix, set(unfolder.graph.program.tensors), set())) != matrix:
                context = context.knowing(facts_of_ordering(full, signs, context, simplify))
    return context
