"""The operators that only a derivation has. binders.py describes their arguments."""

from __future__ import annotations

from eqc.compiler.ir.expr import Operator
from eqc.compiler.ir.kinds import Combine, EquationKind

WHEN = Operator("when", 1)
PAD = Operator("pad", 1)
CALL = Operator("call", None)
BUILTIN = Operator("builtin", None)

SUM, PROD, MAX, MIN, ARGMAX, ARGMIN, ARRAY = BINDERS = tuple(
    Operator(name, None) for name in ("sum", "prod", "max", "min", "argmax", "argmin", "array")
)
REDUCTIONS: dict[EquationKind, Operator] = {
    Combine.PROD: PROD, Combine.MAX: MAX, Combine.MIN: MIN, Combine.ARGMAX: ARGMAX, Combine.ARGMIN: ARGMIN,
}  # fmt: skip
"""Those that keep their guard apart from their body."""
