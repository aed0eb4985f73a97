"""The process that judges for the server. A spec and some lines come in as JSON; a line of JSON goes out for each."""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace

from eqc.compiler.verify.verdicts import VerdictKind
from eqc.runtime.compilation.loader import Spec
from eqc.runtime.verify.documents import wording
from eqc.runtime.verify.documents.review import Finding, Review
from eqc.runtime.verify.driver import examine
from eqc.runtime.verify.verdict import Verdict, explanation, extent, headline

from .verdicts import Mark, own_output

_SECONDS = 10
"""For each claim, as in `eqc verify`."""


def _mark(verdict: Verdict, line: int, column: int, details: Iterable[str]) -> Mark:
    is_wrong = not verdict.passed and verdict.verdict != VerdictKind.UNKNOWN
    return Mark(line, column, verdict.verdict, headline(verdict)[0], verdict.passed, is_wrong, "\n".join(details))


def _of_claim(verdict: Verdict) -> Mark:
    """It names no line, since it outlasts edits above it."""
    details = () if verdict.passed else explanation(replace(verdict, link_line=verdict.line))
    return _mark(verdict, 0, 1, [*extent(verdict), *details])


def _of_finding(finding: Finding) -> Mark:
    cause = [wording.readable(finding.cause), *finding.hints] if finding.cause else []
    return _mark(finding, finding.line - 1, finding.column, [*cause, *wording.details(finding)])


def main() -> None:
    output = own_output()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that its workers are stopped
    request = json.load(sys.stdin.buffer)
    spec = Spec(**request["spec"])
    for found in examine([spec], _SECONDS, request["lines"]):
        if isinstance(found, Review):
            line, marks = 1, [_of_finding(x) for x in found.findings if x.file == spec.name and not x.errors]
        else:
            line, marks = found.line, [_of_claim(found)]
        output.write(json.dumps({"line": line, "marks": list(map(asdict, marks))}).encode() + b"\n")
        output.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the server has gone
        main()
