"""What a spec is elaborated for, and the errors for what one mode offers and another does not."""

from __future__ import annotations

from enum import Enum, auto

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at


class Mode(Enum):
    ESTIMATE = auto()
    """To be computed. An expectation is estimated from draws, and an integral on a grid."""
    CLAIM = auto()
    """To be judged. Nothing is estimated: expectations and integrals stay requests (see ir/theory.py)."""
    DERIVATION = auto()
    """To be printed. It is exact too, but needs a formula for everything, and marks the calls that the user wrote."""

    @property
    def is_exact(self) -> bool:
        return self is not Mode.ESTIMATE


class UnavailableInMode(SpecError):
    """Something that training can use and claims cannot, or the reverse. It is an error only where it is used."""


class OnlyInClaims(UnavailableInMode):
    """Something that has a meaning, but no value that training could compute."""


def only_in_claims(message: str, span: Span, *hints: str) -> OnlyInClaims:
    return OnlyInClaims(*error_at(Code.ONLY_IN_CLAIMS, message, span, *hints).diagnostics)
