"""What a page leaves open. Each reading of a step makes some of the choices, and notes which others it met."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at


@dataclass
class Choices:
    """A choice goes by the words that state it in a verdict."""

    made: frozenset[str] = frozenset()
    met: dict[str, None] = field(default_factory=dict)
    assumed: dict[str, None] = field(default_factory=dict)
    """What the verdict must say of this reading."""
    doubts: dict[str, None] = field(default_factory=dict)
    """Why a counterexample to this reading would not show that the page is wrong."""
    is_narrow: bool = False
    """It holds fixed what may vary, so its truth would not show that the page is right."""

    def holds(self, choice: str, otherwise: str = "") -> bool:
        self.met[choice] = None
        self.assume(choice if choice in self.made else otherwise)
        return choice in self.made

    def assume(self, text: str) -> None:
        if text:
            self.assumed[text] = None

    def doubt(self, text: str) -> None:
        self.doubts[text] = None


class Unreadable(SpecError):
    """`body` is that of the definition which is the cause, if one is."""

    def __init__(self, message: str, span: Span, *hints: str, body: s.Node | None = None) -> None:
        super().__init__(*error_at(Code.UNSUPPORTED, message, span, *hints).diagnostics)
        self.body = body
