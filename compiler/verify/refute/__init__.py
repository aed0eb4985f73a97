"""Looks for a counterexample to a link of a claim, by evaluating both sides in exact and ball arithmetic.

It shares nothing with the calculus, the rewrites or the prover, so that it can catch their mistakes.

    numbers, tapes, unknowns    the numbers: plain, with derivatives, and inside an expectation or an integral
    limits, means, matrices     series, integrals, expectations and matrix functions of those numbers
    enclosures                  bounds over whole ranges, which check the series and the integrals
    formulas, pieces, frames    the interpreter of the Program
    points, inputs, sizing      the values that it is run on
    statements, trials          whether the link holds at one point
    steering, explore, search   which points are tried
    shrink, remarks, wording    what the user is told
"""

from .outcomes import Counterexample, Held, Inconclusive
from .search import search

__all__ = ["Counterexample", "Held", "Inconclusive", "search"]
