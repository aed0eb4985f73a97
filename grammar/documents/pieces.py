"""What a document is made of, whatever its format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from eqc.grammar.diagnostics import Diagnostic, Span
from eqc.grammar.macros import Macro
from eqc.grammar.scan import Atom, Line


@dataclass(frozen=True)
class Piece:
    span: Span


@dataclass(frozen=True)
class Prose(Piece):
    """Text, with whatever markup it has."""


@dataclass(frozen=True)
class Heading(Piece):
    level: int
    """1 for the highest."""
    title: str


@dataclass(frozen=True)
class Mathematics(Piece):
    atoms: list[Atom]
    macros: Mapping[str, Macro]
    is_inline: bool


@dataclass(frozen=True)
class Comment(Piece):
    """Statements for eqc."""

    lines: list[Line]
    macros: Mapping[str, Macro]


@dataclass(frozen=True)
class Fault(Piece):
    """Something that cannot be read, and costs only itself."""

    diagnostic: Diagnostic
    is_display: bool = True
