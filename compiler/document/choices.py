"""What a page leaves open. Each reading of a step makes some of the choices, and notes which others it met."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Span, SpecError, error_at


@dataclass
class Choices:
    """A choice goes by the words that state it in a verdict."""

    made: frozenset[str] = frozenset()
    met: dict[str, None] = field(default_factory=dict)
    assumed: dict[str, None] = field(default_factory=dict)
    """What the verdict must say of this reading."""
    doubts: dict[str, None] = field(default_factory=dict)
    """Why a counterexample to this reading would not show that the page is wrong."""

    def holds(self, choice: str, otherwise: str = "") -> bool:
        self.met[choice] = None
        self.assume(choice if choice in self.made else otherwise)
        return choice in self.made

    def assume(self, text: str) -> None:
        if text:
            self.assumed[text] = None

    def doubt(self, text: str) -> None:
        self.doubts[text] = None


def unreadable(message: str, span: Span, *hints: str) -> SpecError:
    return error_at(Code.UNSUPPORTED, message, span, *hints)


def first_of(error: SpecError) -> Diagnostic:
    return error.diagnostics[0]
