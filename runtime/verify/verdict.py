"""Verdicts in words: what the reader needs in order to act on one, and the tally of many."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.documents import is_document

if TYPE_CHECKING:
    from .driver import Verdict

_WIDTH = 80


def headline(verdict: Verdict) -> tuple[str, str]:
    """The verdict, and its colour."""
    colour = "green" if verdict.passed else "yellow" if verdict.verdict == VerdictKind.UNKNOWN else "red"
    expectation = ", as expected" if verdict.passed else ", but expected to be refuted"
    return verdict.verdict + expectation * (verdict.keyword == ClaimKeyword.REFUTE), colour


def extent(verdict: Verdict) -> list[str]:
    """Where it holds, if that is less than what was declared. This is shown wherever the verdict is."""
    *others, last = verdict.conditions or [""]
    return [f"where {', '.join(others)} and {last}" if others else f"where {last}"] if last else []


def explanation(verdict: Verdict) -> Iterator[str]:
    if verdict.errors:
        yield f"not judged: {verdict.reason}"
        return
    if verdict.link:
        place = f", on line {verdict.link_line}" * (verdict.link_line != verdict.line)
        yield f"link {verdict.link}{' fails' * (verdict.verdict == VerdictKind.REFUTED)}{place}: {verdict.link_text}"
    if verdict.reason:
        yield verdict.reason
    if verdict.counterexample:
        yield from _counterexample(verdict.counterexample)
    if verdict.derived:
        yield "= in fact, " + "\n  ".join(verdict.derived)
    if verdict.verdict == VerdictKind.REFUTED and not verdict.passed and is_document(verdict.file):
        yield "= the prose is not read: state a condition with `eqc: assume …`, or pass over a display with `eqc: skip`"


def _counterexample(found: Mapping[str, Any]) -> Iterator[str]:
    def labelled(label: str, text: str) -> str:
        return label + text.replace("\n", "\n" + " " * len(label))

    whole = ", ".join(f"{name} = {value}" for name, value in {**found["sizes"], **found["indices"]}.items())
    values = [labelled(f"{name} = ", value) for name, value in found["values"].items()]
    if whole or values:
        joined = ", ".join([whole] * bool(whole) + values)
        short = len(joined) < _WIDTH and "\n" not in joined
        yield labelled("with   ", joined if short else "\n".join([whole] * bool(whole) + values))
    if found["shapes_differ"]:
        yield "the shapes differ"
    if found["element"]:
        yield f"at     element {', '.join(map(str, found['element']))}"
    yield labelled("left   ", found["left"])
    yield labelled("right  ", found["right"])
    yield from [found["detail"]] * bool(found["detail"])
    yield from (labelled("= ", remark) for remark in found["remarks"])


def summary(found: Sequence[Verdict]) -> str:
    claims = [verdict for verdict in found if verdict.keyword != ClaimKeyword.SECTION]
    if not claims:
        return "no claims"
    counts = Counter((verdict.verdict, verdict.keyword == ClaimKeyword.REFUTE and verdict.passed) for verdict in claims)
    parts = [
        f"{counts[word, expected]} {word}{' as expected' * expected}"
        for word in VerdictKind
        for expected in (True, False)
        if counts[word, expected]
    ]
    failed = sum(not verdict.passed for verdict in claims)
    ending = f"{failed} did not pass" if failed else "all passed"
    return f"{len(claims)} claim{'s' * (len(claims) > 1)}: {', '.join(parts)}; {ending}"
