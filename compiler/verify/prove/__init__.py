"""The prover: it shows that a link of a claim holds for all sizes and values, or says nothing.

terms, functions, binders        the normal form
dependence, translate, unfold    a Program in that form, with derivatives and moments
premises, context                what is known, with integers, intervals and forms for signs
simplify                         rewriting, by identities, matrices, integrals and the rules of networks
tactics, inequalities            what closes a goal, with ranges, extremes and recurrences
search, induction, proof         what is tried, and in what order
"""

from .proof import prove

__all__ = ["prove"]
