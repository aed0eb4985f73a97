"""The operators that only an exported Program has. Each stands for a routine that the frameworks provide."""

from __future__ import annotations

from eqc.compiler.ir.expr import Operator
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at

SOFTMAX = Operator("softmax", 2)
LOG_SOFTMAX = Operator("log_softmax", 2)
"""Of the first argument, along the index that is the second."""
STANDARDISED = Operator("standardise", None)
"""`standardise(x, ε, j, …)`: (x − its mean) / √(its variance + ε), along those indices."""
GELU = Operator("gelu", 1)
LOSS_AT = Operator("loss_at", 2)
GRADIENT_AT = Operator("gradient_at", 2)
"""In a rule: at the parameters that the first argument has along the index that is the second."""


def refusal(what: str, span: Span | None, *hints: str) -> SpecError:
    return error_at(Code.UNSUPPORTED, f"{what} cannot be exported", span, *hints)
