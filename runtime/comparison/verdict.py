"""What `Model.compare` gives."""

from __future__ import annotations

from dataclasses import dataclass

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Span


@dataclass(frozen=True, repr=False)
class Comparison:
    """It is true if the implementation computes the spec. Its text says what was compared, or where the two part."""

    agrees: bool
    text: str
    name: str | None = None
    """That of the first equation which has no counterpart."""
    line: int | None = None

    def __bool__(self) -> bool:
        return self.agrees

    def __repr__(self) -> str:
        return self.text

    def check(self) -> None:
        """Raises an AssertionError with the whole text, which pytest would shorten in a plain `assert`."""
        if not self.agrees:
            raise AssertionError(self.text)


def differing(message: str, name: str | None, span: Span | None, note: str, *hints: str) -> Comparison:
    text = str(Diagnostic(Code.FAILED, message, (Label(span, note),) if span else (), hints))
    return Comparison(False, "differs" + text.removeprefix("error"), name, span.line if span else None)
