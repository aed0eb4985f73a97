"""Limits, orders, extrema and witnesses: goals that speak of more than one value of a variable.

series, taylor, expansions   asymptotic series: their arithmetic, that of a smooth atom, and that of a polynomial
limits                       what a polynomial tends to
bound_tensors                a tensor that ranges over a set, and what a value must meet to be one of its values
minima                       where an objective is least
requests                     a goal with limits and extrema in it, as goals without
orders, witnesses            the links with O or o, and with "for some"
links                        which of these to try
"""

from .expansions import Undecided
from .links import finite_part, has_requests, is_analytic, ways

__all__ = ["Undecided", "finite_part", "has_requests", "is_analytic", "ways"]
