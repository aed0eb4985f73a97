"""`eqc report`: one page with a spec's equations, its backward pass, its verdicts and its training.

That of a document has each display, with its role or its verdicts.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2

from eqc.compiler.ir.kinds import Role
from eqc.equations import SHELVES
from eqc.grammar.diagnostics import Error
from eqc.grammar.documents import is_document
from eqc.grammar.keywords import Keyword
from eqc.grammar.syntax import Statement, flattened
from eqc.grammar.typeset import latex
from eqc.runtime import checkpoint
from eqc.runtime.compilation.cache import write_atomically
from eqc.runtime.compilation.loader import Spec, is_checkpoint
from eqc.runtime.data.datasets import DATASETS
from eqc.runtime.estimation.result import HEADS
from eqc.runtime.present import display
from eqc.runtime.present.derivation import backward_pass
from eqc.runtime.session import Session
from eqc.runtime.verify.documents import wording
from eqc.runtime.verify.documents.review import Review
from eqc.runtime.verify.driver import examine, verdicts
from eqc.runtime.verify.verdict import Verdict, explanation, extent, headline, summary

from . import fit, pictures, train
from .mathml import as_written, mathml
from .options import Common, require_writable
from .progress import judging_bar
from .splits import Test
from .verify import exit_status

_MOST_NUMBERS = 12
_OBJECTIVES = ("minimize", "maximize")


@dataclass(frozen=True)
class _Row:
    depth: int
    statement: Statement
    comment: str
    """What the spec says above it."""
    verdict: Verdict | None


def report(options: Common, test: Test, length: train.Length, timeout: float, output: Path, fail_on: str) -> int:
    """Returns the exit status."""
    require_writable(output, options.spec, options.data, test.data)
    spec = checkpoint.spec_of(options.spec or "", SHELVES)
    title = Path(spec.name).name + (f":{spec.section}" if spec.section else "")
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters.update(math=mathml, latex=latex, headline=headline, explanation=explanation, extent=extent)
    if is_document(spec.name):
        return exit_status(_document(spec, timeout, pages, title, output), fail_on)
    judged, statements = list(verdicts([spec], timeout, strict=True)), display.statements(spec)
    page = pages.get_template("report.html.j2").render(
        title=title,
        rows=list(_rows(statements, judged)),
        passes=list(_passes(spec, statements)),
        verdicts=judged,
        file=spec.name,
        tally=summary(judged),
        training=_training(options, test, length, statements),
    )
    write_atomically(output, page.encode(errors="replace"))
    if judged:
        print(summary(judged))
    return exit_status(judged, fail_on)


def _document(spec: Spec, timeout: float, pages: jinja2.Environment, title: str, output: Path) -> Sequence[Verdict]:
    with judging_bar() as progress:
        (review,) = examine([spec], timeout, strict=True, progress=progress)
    assert isinstance(review, Review)
    pages.filters.update(place=wording.place, details=wording.details, readable=wording.readable, typeset=as_written)
    page = pages.get_template("document.html.j2").render(
        title=title,
        review=review,
        tally=wording.tally(review),
        causes=wording.by_cause(review.findings),
    )
    write_atomically(output, page.encode(errors="replace"))
    print(wording.tally(review))
    return review.findings


def _rows(statements: Sequence[Statement], judged: Sequence[Verdict]) -> Iterator[_Row]:
    claims = {verdict.line: verdict for verdict in judged}
    lines = statements[0].span.source.lines if statements else []
    for depth, statement in flattened(statements):
        first = last = statement.span.line - 1
        while (
            first and re.match(r"\s*(%|$|\\newcommand)", lines[first - 1]) and (not depth or lines[first - 1].strip())
        ):
            first -= 1
        comment = " ".join(line.strip().lstrip("% ") for line in lines[first:last] if line[:1] != "\\").strip()
        yield _Row(depth, statement, comment, claims.get(last + 1))


def _passes(spec: Spec, statements: Sequence[Statement]) -> Iterator[tuple[str, list[list[str]], str]]:
    """For each section with something to differentiate: its name, the sides of its lines, and why it has none."""
    section, wanted = "", dict[str, bool]()
    for statement in statements:
        section = statement.words if statement.keyword == "section" else section
        if statement.keyword in (*_OBJECTIVES, "param"):
            wanted[section] = wanted.get(section, False) or statement.keyword != "param"
    for section, has_objective in ({spec.section: any(wanted.values())} if spec.section else wanted).items():
        try:
            lines = backward_pass(replace(spec, section=section), "", (), "latex").splitlines()
            yield section, [line.removesuffix(r" \\").split(" &= ", 1) for line in lines if " &= " in line], ""
        except Error as error:
            if has_objective:
                yield section, [], error.diagnostics[0].message


def _training(
    options: Common, test: Test, length: train.Length, statements: Sequence[Statement]
) -> dict[str, Any] | None:
    """A spec is trained if its data and its length are known, and a checkpoint only if further steps are asked for.

    Given data and no length, a spec is fitted, as is a checkpoint that a fit wrote.
    """
    keywords = [statement.keyword for statement in statements]
    is_asked = options.data is not None or length != train.Length(None, None, None)
    if not (is_asked or ({*_OBJECTIVES, "update"} & {*keywords} and keywords.count(Keyword.SECTION) < 2)):
        return None
    session = options.open()
    if options.data is not None and length == train.Length(None, None, None) and test.data is None:
        was_fitted = session.progress.notes.get("fitted") == session.progress.position.step
        if was_fitted if is_checkpoint(options.spec or "") else not _has_length(session):
            return _fitted(options)
    if is_checkpoint(options.spec or "") and length.steps is None and length.epochs is None:
        if not is_asked and not _has_its_data(session):
            return _shown(session, {"steps": session.progress.position.step}, {}, None)
        length = replace(length, steps=0)
    elif not is_asked and not _has_defaults(session):
        return {"reason": "This model has not been trained. Give the data and a number of steps, or a checkpoint."}
    run, split = train.prepared(session, options, test, None, length)
    results = train.results(run, split, train.take_steps(run))
    return _shown(session, results, run.history(), train.judged(run, split))


def _fitted(options: Common) -> dict[str, Any]:
    outcome = fit.fitted(options, None)[1]
    return {"fit": outcome.result(), "heads": HEADS, "image": base64.b64encode(pictures.fit(outcome, "svg")).decode()}


def _has_defaults(session: Session) -> bool:
    manifest = session.manifest
    needs_data = any(manifest.names[key].role == Role.GIVEN for key in manifest.step_needs)
    has_data = not needs_data or bool({"data", "environment"} & {*manifest.settings})
    return has_data and _has_length(session)


def _has_length(session: Session) -> bool:
    return bool({"steps", "epochs"} & {*session.manifest.settings})


def _has_its_data(session: Session) -> bool:
    """A checkpoint names the files that it was trained on, but only the user may have one read."""
    notes = session.progress.notes
    return notes.get("data") in DATASETS and notes.get("test") is None


def _shown(session: Session, results: dict[str, Any], history: dict[str, Any], data: Any) -> dict[str, Any]:
    image = pictures.training(session, history, data, "svg")
    figures = {name: results[name] for name in ("steps", "loss") if results.get(name) is not None}
    figures |= dict(train.figures(session, results))
    numbers = [
        key for key in session.manifest.having(Role.PARAM) if key in session.values and not session.values[key].ndim
    ]
    figures |= {key: float(session.values[key]) for key in numbers[:_MOST_NUMBERS]}
    shown = {name: f"{value:.4g}" if isinstance(value, float) else value for name, value in figures.items()}
    return {"image": base64.b64encode(image).decode(), "figures": shown}
