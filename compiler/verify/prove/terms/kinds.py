"""The kinds of atom that the normal form is made of. functions.py adds one for each smooth function.

They are rows and not an Enum, because the table is open, and because reading an Enum's member is slow in Python 3.11.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, eq=False, repr=False)
class Kind:
    name: str
    """The steps of a proof show it. Atoms are ordered by its hash, so another name may lead to another proof."""
    is_integer: bool = False
    keeps_integers: bool = False
    """It is an integer if its arguments are."""
    is_positive: bool = False
    is_partial: bool = False
    """It may have no value, though its arguments have."""
    is_strict: bool = False
    """It is a function of numbers, which has a value only where they all have."""
    is_smooth: bool = False
    """It has every derivative, wherever its arguments have."""
    is_flat: bool = False
    """Its derivative is 0."""

    def __repr__(self) -> str:
        return self.name


# Atoms without arguments.

INDEX = Kind("index", is_integer=True, is_smooth=True)
REAL = Kind("real", is_smooth=True)
TENSOR = Kind("tensor", is_smooth=True)
"""It occurs only as the first argument of a COMPONENT."""
VARIABLES = (INDEX, REAL, TENSOR)
"""Binders bind these three."""
SYMBOL = Kind("symbol", is_integer=True)
"""An integer that is fixed throughout, such as an index of the claim."""
SIZE = Kind("size", is_integer=True, is_positive=True)
PI = Kind("pi", is_positive=True)
UNDEFINED = Kind("undefined", is_partial=True)

# Comparisons with 0, whose value is 1 or 0. The argument of GE is an integer, and that of GT is not.

GE, GT, EQ, NE = (Kind(name, is_integer=True, is_flat=True) for name in ("ge", "gt", "eq", "ne"))
INDICATORS = frozenset({GE, GT, EQ, NE})

# The functions of numbers that the normal form has rules for.

BASE = Kind("base", is_strict=True)
"""A sum or a prime under a power that cannot be multiplied out."""
POW = Kind("pow", is_partial=True)
"""A power whose exponent is not a number."""
EXP = Kind("exp", is_positive=True, is_strict=True, is_smooth=True)
LOG = Kind("log", is_partial=True, is_strict=True)
"""If it has a name, it is of the absolute value."""
ABS = Kind("abs", keeps_integers=True, is_strict=True)
MAXIMUM = Kind("maximum", keeps_integers=True, is_strict=True)
FLOOR = Kind("floor", is_integer=True, is_flat=True)
AS_INTEGER = Kind("whole", is_integer=True, is_flat=True)
ITEM = Kind("item", is_integer=True, is_flat=True)
PERMUTED = Kind("permuted", is_integer=True, is_flat=True)
SG = Kind("sg", is_flat=True)

# Tensors, and functions that have no formula.

ELEMENT = Kind("element")
COMPONENT = Kind("component", is_smooth=True)
"""An element of a TENSOR variable."""
SPACE = Kind("space", is_smooth=True)
"""What a variable of a binder ranges over. It has no value."""
LOCATION = Kind("place")
"""Says which element a derivative is of, or is by. It has no value."""
DERIVATIVE = Kind("derivative")
CALL = Kind("call", is_smooth=True)
"""Its arguments are an OUTPUT, a product of the SLOTs that it is differentiated by, and the function's own."""
DENSITY = Kind("density", is_positive=True, is_smooth=True)
"""A call of a density. Its name, and that of a CALL which is its derivative, is the number of its outcomes."""
CALLS = (CALL, DENSITY)
OUTPUT = Kind("output", is_smooth=True)
SLOT = Kind("slot", is_smooth=True)
AVERAGE = Kind("average")
"""A mean that could not be taken."""

# Binders.

SUM = Kind("sum", keeps_integers=True, is_smooth=True)
PROD = Kind("prod", keeps_integers=True)
MAX = Kind("max")
SERIES = Kind("series", is_partial=True)
INTEGRAL = Kind("integral", is_partial=True)
ARRAY = Kind("array", is_smooth=True)
INTEGRAL_OVER = Kind("integral over", is_partial=True)
"""Its arguments are the integrand and the SPACE of each variable."""
COMPOSED = Kind("composed", is_partial=True)
"""The density of several steps of a chain. It binds the step and the values before and after it. Its arguments are the
density of one step, the SPACE of the values, the first and the last step, and the values at the start and the end."""
PENDING = Kind("pending", is_partial=True)
"""One of the last two, before it has bound its tensors."""

# Functions of a whole matrix, which is an ARRAY.

DET = Kind("det")
INVERSE = Kind("inverse", is_partial=True)
ADJUGATE = Kind("adjugate")
OPAQUE = Kind("opaque", is_partial=True)
"""Any other. Its name says which."""
