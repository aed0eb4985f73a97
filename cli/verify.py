"""`eqc verify`: a line for each claim, and beneath it what the reader needs in order to act."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import click

from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.documents import is_document
from eqc.runtime.verify.documents.review import Review
from eqc.runtime.verify.driver import examine, specs_named
from eqc.runtime.verify.verdict import Verdict, explanation, extent, headline, summary

from .progress import judging_bar

_INDENT = " " * len("refuted  ")
_WIDTH = 100


def verify(
    files: Sequence[str], timeout: float, steps: bool, as_json: bool, lists_all: bool = False, fail_on: str = "unknown"
) -> int:
    """Returns the exit status."""
    found, of_specs, listed = list[Verdict](), list[Verdict](), list[dict[str, Any]]()
    shown, spaced = set[str](), True
    with judging_bar() as progress:
        for result in examine(files, timeout, progress=progress):
            own = result.findings if isinstance(result, Review) else (result,)
            found += own
            if isinstance(result, Verdict):
                of_specs.append(result)
                listed.append(asdict(result))
                spaced = as_json or print_verdict(result, steps)
            else:
                from .referee import print_review, records  # specs start sooner without these

                listed += records(result, lists_all)
                if not as_json:
                    print_review(result, steps, lists_all)
            for error in dict.fromkeys(x for verdict in own for x in (*verdict.errors, *verdict.warnings)):
                if error not in shown:
                    print(f"\n{error}\n", file=sys.stderr, flush=True)
                    shown.add(error)
    if as_json:
        print(json.dumps(listed, indent=2))
    elif of_specs or not all(is_document(file) or is_document(file.rpartition(":")[0]) for file in files):
        print(summary(of_specs) if spaced else f"\n{summary(of_specs)}")
    return exit_status(found, fail_on)


def watch_files(run: Callable[[], int], files: Sequence[str], clears: bool) -> None:
    from .watch import watch

    watch(run, lambda: [spec for file in files for spec in specs_named(file)], clears)


def exit_status(found: Sequence[Verdict], fail_on: str) -> int:
    if any(verdict.errors for verdict in found):
        return 2
    failures = (verdict for verdict in found if not verdict.passed)
    return int(any(fail_on == VerdictKind.UNKNOWN or verdict.verdict != VerdictKind.UNKNOWN for verdict in failures))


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
