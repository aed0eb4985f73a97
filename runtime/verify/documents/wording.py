"""A Review in words, for a terminal and for a page."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from latex2mathml.symbols_parser import convert_symbol

from eqc.compiler.document.roles import Role
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.diagnostics import counted
from eqc.runtime.verify.verdict import explanation, extent

from .review import NOT_READ, SKIPPED, Account, Finding, Review

_EXPECTED = "refuted as expected"
_FONT = re.compile(r"\\(?:math(?:bf|rm|it|sf)|boldsymbol|operatorname|text)\s*\{([^{}]*)\}")
_SPELLINGS = {r"\mathbb{R}": "ℝ", r"\mathbb{Z}": "ℤ", r"\mathcal{N}": "𝒩", r"\dots": "…", r"\{": "{", r"\}": "}"}
_SPELLINGS |= {r" \times ": "×", r"\top": "T", r"\quad": "", "( ": "(", " )": ")", " ,": ","}


def place(part: Finding | Account) -> str:
    return f"{part.file}:{part.line}:{part.column}" + (f" (cell {part.cell})" if part.cell else "")


def readable(text: str) -> str:
    """Words with LaTeX among them, in Unicode and without fonts."""

    def symbol(command: re.Match[str]) -> str:
        return chr(int(code, 16)) if (code := convert_symbol(command[0])) else command[0]

    for latex, plain in _SPELLINGS.items():
        text = text.replace(latex, plain)
    text = _FONT.sub(r"\1", _FONT.sub(r"\1", text))
    text = re.sub(r"\\[a-zA-Z]++(?!\{)", symbol, text)
    return " ".join(re.sub(r"(?<=[_^])\{(\w)\}", r"\1", text).split())


def assumptions(finding: Finding) -> Iterator[str]:
    """One line, if it has any. Names that lie in one set share it."""
    names, others = dict[str, list[str]](), list[str]()
    for text in map(readable, finding.assumed):
        if membership := re.fullmatch(r"(\S+) ∈ (\S+)", text):
            names.setdefault(membership[2], []).append(membership[1])
        else:
            others.append(text)
    if parts := [*(f"{', '.join(dict.fromkeys(own))} ∈ {members}" for members, own in names.items()), *others]:
        yield f"assuming {'; '.join(parts)}"


def details(finding: Finding) -> Iterator[str]:
    """What is its own. Its cause and its hints are shared with others."""
    if finding.passed:
        yield from extent(finding)
    elif finding.counterexample and finding.cause:
        yield "it fails as it was read:"
        yield from explanation(replace(finding, reason=""))
    elif finding.spec:
        yield from explanation(replace(finding, reason="" if finding.reason == finding.cause else finding.reason))
    elif not finding.reason.endswith(finding.cause):
        yield finding.reason
    if finding.spec:
        yield from assumptions(finding)
    if finding.mend:
        yield f"= if it is meant for all such values, this above it removes the doubt:\n{finding.mend}"


def by_cause(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Those that are unknown. The causes that cost most come first."""
    groups = dict[str, list[Finding]]()
    for finding in findings:
        if finding.verdict == VerdictKind.UNKNOWN and finding.keyword != ClaimKeyword.SECTION:
            groups.setdefault(finding.cause, []).append(finding)
    return sorted(groups.values(), key=len, reverse=True)


def tally(review: Review) -> str:
    """The counts of the roles add up to that of the displays."""
    roles = Counter(display.role for display in review.displays)
    claims = (display.verdict for display in review.displays if display.role == Role.CLAIM)
    parts = [counted(roles[role], role) for role in Role if roles[role] and role != Role.CLAIM]
    parts += [counted(roles[Role.CLAIM], "claim") + _verdicts(claims)] if roles[Role.CLAIM] else []
    parts += [f"{roles[word]} {word}" for word in (NOT_READ, SKIPPED) if roles[word]]
    text = f"{counted(len(review.displays), 'display')}: {', '.join(parts)}" if parts else "no displays"
    if others := [_outcome(finding) for finding in review.others if finding.spec]:
        text += f"; {counted(len(others), 'claim')} in comments and sentences{_verdicts(others)}"
    if faults := sum(bool(finding.errors) for finding in review.findings):
        text += f"; {counted(faults, 'fault')} in comments"
    return text


def _outcome(finding: Finding) -> str:
    return _EXPECTED if finding.passed and finding.keyword == ClaimKeyword.REFUTE else finding.verdict


def _verdicts(words: Iterable[str | None]) -> str:
    counts = Counter(words)
    return f" ({', '.join(f'{counts[word]} {word}' for word in (*VerdictKind, _EXPECTED) if counts[word])})"
