"""The prover: it shows that a link of a claim holds for all sizes and values, or says nothing.

terms/                    the normal form, a Program in that form, and derivatives
theories/                 what is known at a point of a proof, and the rules and decision procedures that use it
premises                  the declarations and assumptions, as what is known at the start
unfold, recurrences       one step from a name to its definition, or to a closed form
tactics, inequalities/    what closes a goal
calculus/                 limits, orders, extrema and witnesses, as goals without them
search, induction, proof  what is tried, and in what order
"""

from .proof import prove

__all__ = ["prove"]
