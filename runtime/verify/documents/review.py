"""What became of a document: a Finding for each stretch of each claim, and an Account of each display."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from eqc.compiler.verify.verdicts import VerdictKind
from eqc.runtime.verify.verdict import Verdict

NOT_READ, SKIPPED = "not read", "skipped"
"""What a display is if it has no role in the page's argument."""
Progress = Callable[[str, int, int], None]
"""While a Review is made, it is told the file, how many jobs are done, and how many are known."""
WORST_FIRST = (VerdictKind.REFUTED, VerdictKind.UNKNOWN, VerdictKind.CHECKED, VerdictKind.PROVED)


@dataclass(frozen=True)
class Finding(Verdict):
    """A Verdict on a part of a document."""

    column: int = 1
    cell: int | None = None
    """In a notebook, the cell that `line` counts within."""
    assumed: tuple[str, ...] = ()
    """The shapes, hypotheses and conventions that did not come from a comment."""
    spec: str = ""
    """The spec that it was read as. It has none if it was not read."""
    cause: str = ""
    """If it is unknown: the root of that, in the same words wherever it is the root."""
    hints: tuple[str, ...] = ()
    mend: str = ""
    """Comments that have been seen to remove the cause."""


@dataclass(frozen=True)
class Account:
    """One display."""

    file: str
    line: int
    column: int
    cell: int | None
    text: str
    role: str
    """A Role, NOT_READ or SKIPPED."""
    tag: str = ""
    heading: str = ""
    """The nearest above it."""
    rows: tuple[str, ...] = ()
    """In LaTeX, without the document's macros."""
    findings: tuple[Finding, ...] = ()

    @property
    def verdict(self) -> str | None:
        """The worst of its own."""
        return min((finding.verdict for finding in self.findings), key=WORST_FIRST.index, default=None)


@dataclass(frozen=True)
class Review:
    file: str
    findings: tuple[Finding, ...]
    """In the document's order, after those that tell of a fault in a comment or in an `\\input`."""
    displays: tuple[Account, ...]

    @property
    def others(self) -> list[Finding]:
        """Those outside the displays: in comments, and in sentences."""
        displayed = {id(finding) for display in self.displays for finding in display.findings}
        return [finding for finding in self.findings if id(finding) not in displayed]
