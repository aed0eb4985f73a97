"""The backward pass as a person would write it, from the equations that are compiled.

backward     runs the calculus at symbolic sizes, after means has put one draw in place of each expectation
formulas     gives each tensor one formula, in the expressions of binders.py
selection    inlines and simplifies (simplify, identities, powers), until the lines worth printing are left
lines        cuts them into pieces, orders them, and lifts each to a tree in matrix notation (lift, atoms, leaves)
printers     prints the tree
"""

from .driver import FORMATS, derive, derived

__all__ = ["FORMATS", "derive", "derived"]
