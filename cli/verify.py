"""`eqc verify`: a line for each claim, and beneath it what the reader needs in order to act."""

from __future__ import annotations

import json
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import typer

from ..runtime.verify import Verdict, verdicts

_VERDICTS = ("proved", "checked", "refuted", "unknown")
_INDENT = " " * len("refuted  ")
_WIDTH = 100


def verify(files: Sequence[str], timeout: float, steps: bool, as_json: bool) -> int:
    """Returns the exit status."""
    found, shown, spaced = list[Verdict](), set[str](), True
    for verdict in verdicts(files, timeout):
        found.append(verdict)
        if not as_json:
            spaced = print_verdict(verdict, steps)
        for error in (error for error in verdict.errors if error not in shown):
            print(f"\n{error}\n", file=sys.stderr, flush=True)
        shown.update(verdict.errors)
    print(json.dumps(list(map(asdict, found)), indent=2) if as_json else "\n" * (not spaced) + _summary(found))
    return 2 if shown else int(not all(verdict.passed for verdict in found))


def print_verdict(verdict: Verdict, steps: bool) -> bool:
    """Returns whether it ended with an empty line."""
    colour = "green" if verdict.passed else "yellow" if verdict.verdict == "unknown" else "red"
    place = f"{verdict.file}:{verdict.line}"
    text = verdict.text.removeprefix(verdict.keyword).strip() or f"section {verdict.section}" * bool(verdict.section)
    name = (
        f"({verdict.tag})"
        if verdict.tag
        else textwrap.shorten(text, max(30, _WIDTH - len(place) - 11), placeholder=" …")
    )
    if verdict.keyword == "refute":
        name += ", as `refute` expects" if verdict.passed else ", but `refute` expects a counterexample"
    typer.echo(f"{typer.style(verdict.verdict.ljust(len(_INDENT)), fg=colour, bold=True)}{place}  {name}".rstrip())
    lines = [*(_explanation(verdict) if steps or not verdict.passed else ()), *verdict.steps * steps]
    for line in lines:
        typer.echo(textwrap.indent(line, _INDENT))
    if lines:
        typer.echo()
    return bool(lines)


def _explanation(verdict: Verdict) -> Iterator[str]:
    if verdict.errors:
        yield f"not judged: {verdict.reason}"
        return
    if verdict.link:
        yield f"link {verdict.link}{' fails' * (verdict.verdict == 'refuted')}: {verdict.link_text}"
    if verdict.reason:
        yield verdict.reason
    if verdict.counterexample:
        yield from _counterexample(verdict.counterexample)
    if verdict.derived:
        yield "= in fact, " + "\n  ".join(verdict.derived)


def _counterexample(found: Mapping[str, Any]) -> Iterator[str]:
    def labelled(label: str, text: str) -> str:
        return label + text.replace("\n", "\n" + " " * len(label))

    whole = ", ".join(f"{name} = {value}" for name, value in {**found["sizes"], **found["indices"]}.items())
    values = [labelled(f"{name} = ", value) for name, value in found["values"].items()]
    if whole or values:
        joined = ", ".join([whole] * bool(whole) + values)
        short = len(joined) < _WIDTH - 20 and "\n" not in joined
        yield labelled("with   ", joined if short else "\n".join([whole] * bool(whole) + values))
    if found["shapes_differ"]:
        yield "the shapes differ"
    if found["element"]:
        yield f"at     element {', '.join(map(str, found['element']))}"
    yield labelled("left   ", found["left"])
    yield labelled("right  ", found["right"])
    yield from [found["detail"]] * bool(found["detail"])
    yield from (labelled("= ", remark) for remark in found["remarks"])


def _summary(found: Sequence[Verdict]) -> str:
    claims = [verdict for verdict in found if verdict.keyword != "section"]
    if not claims:
        return "no claims"
    counts = Counter((verdict.verdict, verdict.keyword == "refute" and verdict.passed) for verdict in claims)
    parts = [
        f"{counts[word, expected]} {word}{' as expected' * expected}"
        for word in _VERDICTS
        for expected in (True, False)
        if counts[word, expected]
    ]
    failed = sum(not verdict.passed for verdict in claims)
    ending = f"{failed} did not pass" if failed else "all passed"
    return f"{len(claims)} claim{'s' * (len(claims) > 1)}: {', '.join(parts)}; {ending}"
