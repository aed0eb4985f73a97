"""The backward pass as a person would write it, from the equations that are compiled.

expectations  puts one draw in place of each expectation
backward      runs the compiler's calculus at symbolic sizes
formulas/     gives each tensor one formula, simplifies it, and chooses those that get a line
layout/       finds the lightest notation for each line, and prints it
driver        runs these in turn
"""

from .driver import FORMATS, derive, derived

__all__ = ["FORMATS", "derive", "derived"]
