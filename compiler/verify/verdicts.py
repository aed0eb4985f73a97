"""The four things that can be said of a claim. The runtime prints them, so this imports no SymPy."""

from enum import StrEnum, auto


class VerdictKind(StrEnum):
    PROVED = auto()
    CHECKED = auto()
    """No proof was found, but it held at every point that was tried."""
    REFUTED = auto()
    UNKNOWN = auto()
