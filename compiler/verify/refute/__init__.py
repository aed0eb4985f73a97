"""Looks for a counterexample to a link of a claim, by evaluating both sides in exact and ball arithmetic.

It shares nothing with the calculus, the rewrites or the prover, so that it can catch their mistakes.

    arithmetic/                       numbers that may carry derivatives or unknowns, and their functions and limits
    interpreter/                      a Program and a link, evaluated lazily in those numbers at a point
    sizing, trials                    the sizes that are allowed, and whether the link holds at one point
    strategy, search                  which points are tried
    local_search, seeking, far_sizes  how they are moved to where the link may fail
    shrink, suggestions, report       what the user is told
"""

from .outcomes import Counterexample, Held, Inconclusive
from .search import search

__all__ = ["Counterexample", "Held", "Inconclusive", "search"]
