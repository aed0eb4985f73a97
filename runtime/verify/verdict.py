"""A Verdict, and how it is told: what the reader needs in order to act on it, in words or in LaTeX, and a tally."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.typeset import prose
from eqc.runtime.present.display import table

_WIDTH = 80
_RELATIONS = {">": ">", "≥": r"\ge", "≠": r"\ne", "≻": r"\succ", "⪰": r"\succeq"}


@dataclass(frozen=True)
class Verdict:
    """What became of one `claim` or `refute`. An error in a section that has no claim gets one too."""

    file: str
    line: int
    tag: str
    verdict: str
    """proved, checked, refuted or unknown. It is about the statement, whichever its keyword."""
    keyword: str
    section: str
    text: str
    passed: bool = False
    """A `claim` that is proved or checked, or a `refute` that is refuted."""
    link: int | None = None
    """In a chain, the link that decides the verdict, counted from 1."""
    link_text: str = ""
    reason: str = ""
    counterexample: dict[str, Any] | None = None
    steps: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """The errors that kept it from being judged."""
    seconds: float = 0.0
    derived: tuple[str, ...] = ()
    """If a link with a derivative is refuted: lines that give that side's true value."""
    link_line: int | None = None
    """The line of the later side of that link."""
    latex: str = ""
    """The statement as it was read, in standard LaTeX."""
    warnings: tuple[str, ...] = ()
    """About this statement, or about its section's definitions and assumptions."""
    conditions: tuple[str, ...] = ()
    """If it is proved or checked only for a part of what was declared: it holds where all of these do."""

    def _repr_latex_(self) -> str:
        return _typeset([self])


class Verdicts(list[Verdict]):
    def _repr_latex_(self) -> str:
        return _typeset(self)


def headline(verdict: Verdict) -> tuple[str, str]:
    """The verdict, and its colour."""
    colour = "green" if verdict.passed else "yellow" if verdict.verdict == VerdictKind.UNKNOWN else "red"
    if verdict.keyword != ClaimKeyword.REFUTE:
        return verdict.verdict, colour
    return verdict.verdict + (", as expected" if verdict.passed else ", but expected to be refuted"), colour


def extent(verdict: Verdict) -> list[str]:
    """Where it holds, if that is less than what was declared. This is shown wherever the verdict is."""
    *others, last = verdict.conditions or [""]
    return [f"where {', '.join(others)} and {last}" if others else f"where {last}"] if last else []


def explanation(verdict: Verdict) -> Iterator[str]:
    if verdict.errors:
        yield f"not judged: {verdict.reason}"
        return
    if verdict.link:
        where = f", on line {verdict.link_line}" if verdict.link_line != verdict.line else ""
        fails = " fails" if verdict.verdict == VerdictKind.REFUTED else ""
        yield f"link {verdict.link}{fails}{where}: {verdict.link_text}"
    if verdict.reason:
        yield verdict.reason
    if verdict.counterexample:
        yield from _counterexample(verdict.counterexample)
    if verdict.derived:
        yield "= in fact, " + "\n  ".join(verdict.derived)


def _counterexample(found: Mapping[str, Any]) -> Iterator[str]:
    def labelled(label: str, text: str) -> str:
        return label + text.replace("\n", "\n" + " " * len(label))

    integers = ", ".join(f"{name} = {value}" for name, value in {**found["sizes"], **found["indices"]}.items())
    values = [labelled(f"{name} = ", value) for name, value in found["values"].items()]
    if parts := [integers, *values] if integers else values:
        joined = ", ".join(parts)
        short = len(joined) < _WIDTH and "\n" not in joined
        yield labelled("with   ", joined if short else "\n".join(parts))
    if found["shapes_differ"]:
        yield "the shapes differ"
    if found["element"]:
        yield f"at     element {', '.join(map(str, found['element']))}"
    yield labelled("left   ", found["left"])
    yield labelled("right  ", found["right"])
    if found["detail"]:
        yield found["detail"]
    yield from (labelled("= ", remark) for remark in found["remarks"])


def summary(found: Sequence[Verdict]) -> str:
    claims = [verdict for verdict in found if verdict.keyword != ClaimKeyword.SECTION]
    if not claims:
        return "no claims"
    counts = Counter((verdict.verdict, verdict.keyword == ClaimKeyword.REFUTE and verdict.passed) for verdict in claims)
    parts = [
        f"{counts[word, expected]} {word}{' as expected' if expected else ''}"
        for word in VerdictKind
        for expected in (True, False)
        if counts[word, expected]
    ]
    failed = sum(not verdict.passed for verdict in claims)
    ending = f"{failed} did not pass" if failed else "all passed"
    return f"{len(claims)} claim{'s' if len(claims) > 1 else ''}: {', '.join(parts)}; {ending}"


def _typeset(verdicts: Iterable[Verdict]) -> str:
    return table("llr", (row for verdict in verdicts for row in _verdict_rows(verdict)))


def _verdict_rows(verdict: Verdict) -> Iterator[list[str]]:
    word, colour = headline(verdict)
    origin = f"({verdict.tag})" if verdict.tag else f"line {verdict.line}"
    yield [rf"{{\color{{{colour.replace('yellow', 'orange')}}} {prose(word)}}}", verdict.latex, prose(origin)]
    yield from (["", _condition(line), ""] for line in extent(verdict))
    if not verdict.passed:
        yield from (["", prose(line), ""] for text in explanation(verdict) for line in text.splitlines())


def _condition(line: str) -> str:
    """Its formulas are LaTeX as the user wrote it, which may have macros, so it is shown as text."""
    return " ".join(_RELATIONS.get(part) or prose(part) for part in re.split(f"([{''.join(_RELATIONS)}])", line))
