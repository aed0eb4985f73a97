"""A document's Review on a terminal: refutations first, then what is open by its cause, then what holds."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import click

from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.runtime.verify.documents import wording
from eqc.runtime.verify.documents.assistant import comments
from eqc.runtime.verify.documents.review import NOT_READ, Account, Finding, Review
from eqc.runtime.verify.verdict import headline

_INDENT = " " * len("definition ")
_WIDTH = 120


def print_review(review: Review, steps: bool, lists_all: bool) -> None:
    decided = [finding for finding in review.findings if finding.verdict != VerdictKind.UNKNOWN]
    groups = wording.by_cause(review.findings)
    paragraphs = [list(_decided(finding, steps)) for finding in decided if not finding.passed]
    paragraphs += [list(_open(group)) for group in groups]
    if any(not finding.passed for display in review.displays for finding in display.findings):
        assume, skip = (comments(review.file, (statement,)) for statement in ("assume …", "skip"))
        paragraphs.append([f"Above a display, `{assume}` states a condition, and `{skip}` leaves it out."])
    paragraphs.append([line for finding in decided if finding.passed for line in _decided(finding, steps)])
    if lists_all:
        paragraphs.append(
            [_headed(x.verdict if x.role == "claim" and x.verdict else x.role, x) for x in review.displays]
        )
    for lines in filter(None, paragraphs):
        click.echo("\n".join(lines) + "\n")
    click.echo(_printable(f"{review.file}: {wording.tally(review)}"))


def records(review: Review, lists_all: bool) -> Iterator[dict[str, Any]]:
    """For JSON. With `lists_all` each has a role, and a display without a claim has a record without a verdict."""
    if not lists_all:
        yield from map(asdict, review.findings)
        return
    yield from (_with_role(finding) for finding in review.others)
    for display in review.displays:
        yield from map(_with_role, display.findings)
        if not display.findings:
            keys = "file", "line", "column", "cell", "tag", "text", "role", "verdict"
            yield {key: getattr(display, key) for key in keys}


def _with_role(finding: Finding) -> dict[str, Any]:
    return asdict(finding) | {"role": "claim" if finding.spec else NOT_READ}


def _decided(finding: Finding, steps: bool) -> Iterator[str]:
    heading = _headed(finding.verdict, finding, headline(finding)[1])
    if finding.keyword == ClaimKeyword.REFUTE:
        heading += ", as `refute` expects" if finding.passed else ", but `refute` expects a counterexample"
    yield heading
    if not (finding.passed or finding.link or heading.endswith(finding.text)):
        yield from _indented([finding.text])
    yield from _indented([*wording.details(finding), *(finding.steps if steps else ())])


def _open(group: Sequence[Finding]) -> Iterator[str]:
    first = group[0]
    word = VerdictKind.UNKNOWN.value if first.spec else NOT_READ
    yield _styled(word, "yellow") + _printable(wording.readable(first.cause) if first.spec else first.cause)
    yield from _indented(f"= {hint}" for hint in first.hints)
    for finding in group:
        yield _INDENT + _named(finding)
        yield from _indented(wording.details(finding), "  ")


def _headed(word: str, part: Finding | Account, colour: str | None = None) -> str:
    return _styled(word, colour) + _named(part)


def _styled(word: str, colour: str | None) -> str:
    return click.style(word.ljust(len(_INDENT)), fg=colour, bold=True)


def _named(part: Finding | Account) -> str:
    origin = wording.place(part) + (f"  ({part.tag})" if part.tag else "")
    room = max(30, _WIDTH - len(_INDENT) - len(origin) - 2)
    return _printable(f"{origin}  {part.text if len(part.text) <= room else part.text[: room - 1] + '…'}")


def _indented(texts: Iterable[str], more: str = "") -> Iterator[str]:
    return (textwrap.indent(_printable(text), _INDENT + more) for text in texts)


def _printable(text: str) -> str:
    """No character of a document steers the terminal."""
    return "".join(x if x.isprintable() or x == "\n" else " " for x in text)
