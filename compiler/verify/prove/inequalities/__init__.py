"""Whether a polynomial is positive, or at least 0, wherever it is defined.

evident         signs that need no search: those of factors, and of sums of squares
samples         a few points, by which the searches drop goals that are false
signs           cases, summands and reductions, depth first
orderings       the same questions about a matrix
slopes          the mean value theorem
estimates       chains of bounds, best first
monotone        a bound on a part, carried out through what is monotone in it
tangents, convexity, inner_products, comparisons, spectra   the bounds themselves
"""

from .evident import evident_signs, with_plain_roots
from .orderings import facts_of_ordering, is_definite
from .signs import has_sign

__all__ = ["evident_signs", "facts_of_ordering", "has_sign", "is_definite", "with_plain_roots"]
