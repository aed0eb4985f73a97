"""`eqc verify`: a line for each claim, and beneath it what the reader needs in order to act."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

import click

from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.runtime.verify.driver import verdicts
from eqc.runtime.verify.verdict import Verdict, explanation, extent, headline, summary

_INDENT = " " * len("refuted  ")
_WIDTH = 100


def verify(files: Sequence[str], timeout: float, steps: bool, as_json: bool) -> int:
    """Returns the exit status."""
    found, shown, spaced = list[Verdict](), set[str](), True
    for verdict in verdicts(files, timeout):
        found.append(verdict)
        if not as_json:
            spaced = print_verdict(verdict, steps)
        for error in (error for error in (*verdict.errors, *verdict.warnings) if error not in shown):
            print(f"\n{error}\n", file=sys.stderr, flush=True)
        shown.update(verdict.errors, verdict.warnings)
    if as_json:
        print(json.dumps(list(map(asdict, found)), indent=2))
    else:
        print(summary(found) if spaced else f"\n{summary(found)}")
    return 2 if any(verdict.errors for verdict in found) else int(not all(verdict.passed for verdict in found))


def print_verdict(verdict: Verdict, steps: bool) -> bool:
    """Returns whether it ended with an empty line."""
    colour = headline(verdict)[1]
    origin = f"{verdict.file}:{verdict.line}"
    text = verdict.text.removeprefix(verdict.keyword).strip()
    if not text and verdict.section:
        text = f"section {verdict.section}"
    room = max(30, _WIDTH - len(origin) - 11)
    name = f"({verdict.tag})" if verdict.tag else textwrap.shorten(text, room, placeholder=" …")
    if verdict.keyword == ClaimKeyword.REFUTE:
        name += ", as `refute` expects" if verdict.passed else ", but `refute` expects a counterexample"
    click.echo(f"{click.style(verdict.verdict.ljust(len(_INDENT)), fg=colour, bold=True)}{origin}  {name}".rstrip())
    for line in extent(verdict):
        click.echo(_INDENT + line)
    lines = [*(explanation(verdict) if steps or not verdict.passed else ()), *(verdict.steps if steps else ())]
    for line in lines:
        click.echo(textwrap.indent(line, _INDENT))
    if lines:
        click.echo()
    return bool(lines)
