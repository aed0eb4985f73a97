"""Files, folders and names of the library in; a Verdict for each claim out."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from eqc.compiler.autodiff.reverse import requests
from eqc.compiler.elaborate.claims import Section, Unread, lies_in, theories
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.theory import Claim
from eqc.compiler.render.derivation import derived
from eqc.compiler.verify.judge import Attempt, Judgement, Method, Outcome, judge
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.equations import SHELVES
from eqc.grammar.diagnostics import Diagnostic, Source, Span, SpecError
from eqc.grammar.documents import is_document
from eqc.grammar.syntax import flattened
from eqc.grammar.typeset import latex
from eqc.runtime.backends.select import thread_count
from eqc.runtime.compilation import loader
from eqc.runtime.errors import UsageError

from .documents import document_verdicts
from .process_pool import judgements
from .verdict import Verdict, Verdicts

LONGEST_LIMIT = 86400
_PASSING = {ClaimKeyword.CLAIM: (VerdictKind.PROVED, VerdictKind.CHECKED), ClaimKeyword.REFUTE: (VerdictKind.REFUTED,)}


def verify(*files: str | os.PathLike[str], timeout: float = 10) -> list[Verdict]:
    """Judge the claims of files, sections, folders and files of the library. Each has `timeout` seconds."""
    return Verdicts(verdicts(files, timeout))


def verdicts(
    files: Sequence[str | os.PathLike[str] | loader.Spec],
    timeout: float,
    lines: Collection[int] = (),
    strict: bool = False,
) -> Iterator[Verdict]:
    """With `lines`, only the claims that start on one of them are judged.

    With `strict`, errors are raised before anything is judged. Otherwise they cost only their own claims a verdict.
    """
    if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout <= LONGEST_LIMIT:
        raise UsageError(f"the time limit must be a number of seconds above 0, up to {LONGEST_LIMIT}; it is {timeout}")
    if not files or not all(isinstance(file, str | os.PathLike | loader.Spec) for file in files):
        raise UsageError("name one or more files, folders or files of the library")
    found = [spec for file in files for spec in ([file] if isinstance(file, loader.Spec) else _specs(os.fspath(file)))]
    for is_page, group in groupby(found, lambda spec: isinstance(spec, loader.Spec) and is_document(spec.name)):
        if not is_page:
            yield from _of_specs(list(group), timeout, lines, strict)
        for page in group if is_page else ():
            assert isinstance(page, loader.Spec)
            yield from document_verdicts(page, partial(_of_specs, timeout=timeout))


def _of_specs(
    found: Sequence[loader.Spec | Verdict], timeout: float, lines: Collection[int] = (), strict: bool = False
) -> Iterator[Verdict]:
    batch = _Batch([spec for spec in found if isinstance(spec, loader.Spec)], lines)
    if strict and (errors := {str(error): error for error in batch.errors()}):
        raise SpecError(*errors.values())
    judged = judgements([judge(claim, timeout) for *_, claim in batch.claims], batch, thread_count())
    sections = iter(batch.sections)
    with closing(judged):
        for spec in found:
            if isinstance(spec, Verdict):
                yield spec
            else:
                for section in next(sections):
                    yield from _of_section(spec.name, section, judged)


def _of_section(file: str, section: Section, judged: Iterator[Judgement]) -> Iterator[Verdict]:
    if section.errors and not section.claims:
        yield _unjudged(file, section.name, Unread(ClaimKeyword.SECTION, "", section.span, section.errors))
    written = {statement.span: statement for layer in section.layers for _, statement in flattened(layer)}
    for claim in section.claims:
        if isinstance(claim, Unread):
            verdict = _unjudged(file, section.name, claim)
        else:
            verdict = _judged(file, section.name, claim, next(judged))
        others = [span for span, x in written.items() if x.keyword in ("claim", "refute") and span != claim.span]
        own = (d for d in section.theory.program.warnings if not any(_is_about(d, span) for span in others))
        verdict = replace(verdict, warnings=tuple(map(str, own)))
        yield replace(verdict, latex=latex(written[claim.span])) if claim.span in written else verdict


def _is_about(warning: Diagnostic, statement: Span) -> bool:
    return warning.labels[0].span.source is statement.source and lies_in(warning, statement)


def _specs(name: str) -> Iterator[loader.Spec | Verdict]:
    """In a folder, a file that cannot be read has a Verdict that says so."""
    if not Path(name).is_dir():
        yield loader.find(name, SHELVES)
        return
    inside = (path for path in Path(name).rglob("*.eq") if path.is_file())
    paths = sorted(path for path in inside if not any(part[0] == "." for part in path.relative_to(name).parts))
    if not paths:
        raise UsageError(f"there is no .eq file in {name}")
    for path in map(str, paths):
        try:
            yield loader.find(path)
        except UsageError as error:
            yield _unjudged(path, "", Unread(ClaimKeyword.SECTION, "", Span(Source(path, ""), 0, 0), error.diagnostics))


class _Batch:
    """The sections of each of some specs, and the claims that can be judged, in order."""

    def __init__(self, files: Sequence[loader.Spec], lines: Collection[int]) -> None:
        self._files, self._lines = files, lines
        self.sections = [list(map(self._chosen, theories(*spec.sources(), spec.section))) for spec in files]
        self.claims = [
            (spec, section, claim)
            for spec, sections in zip(files, self.sections, strict=True)
            for section in sections
            for claim in section.claims
            if isinstance(claim, Claim)
        ]

    def errors(self) -> Iterator[Diagnostic]:
        """Those that verdicts would show."""
        for section in chain.from_iterable(self.sections):
            if not section.claims:
                yield from section.errors
            for claim in section.claims:
                if isinstance(claim, Unread):
                    yield from claim.errors

    def _chosen(self, section: Section) -> Section:
        chosen = (claim for claim in section.claims if not self._lines or claim.span.line in self._lines)
        return replace(section, claims=tuple(chosen))

    def __call__(self, number: int, attempt: Attempt) -> Outcome:
        spec, section, claim = self.claims[number]
        if attempt.method != Method.DERIVE:
            return attempt.run(section.theory, claim)
        if not any(requests(section.theory.program)):
            return ()
        return tuple(derived(*spec.sources(), section.layers, claim, attempt.link))

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process elaborates afresh, since the compiler's own symbols differ there."""
        return _Batch, (self._files, self._lines)


def _unjudged(file: str, section: str, claim: Unread) -> Verdict:
    text = "" if claim.keyword == ClaimKeyword.SECTION else claim.span.text
    errors = tuple(dict.fromkeys(map(str, claim.errors)))
    origin = claim.span.source.name or file, claim.span.line, claim.tag
    kinds = VerdictKind.UNKNOWN.value, claim.keyword.value
    return Verdict(*origin, *kinds, section, text, reason=claim.errors[0].message, errors=errors)


def _judged(file: str, section: str, claim: Claim, judgement: Judgement) -> Verdict:
    texts = [link.text for link in claim.links]
    link = judgement.link if texts[1:] else None
    steps = list[str]()
    for number, (text, proof) in enumerate(zip(texts, judgement.proofs, strict=False), 1):
        if proof is not None:
            steps += [f"link {number}: {text}", *(f"  {step}" for step in proof)] if texts[1:] else proof
    return Verdict(
        claim.span.source.name or file,
        claim.span.line,
        claim.tag,
        judgement.verdict.value,
        claim.keyword.value,
        section,
        claim.span.text,
        passed=judgement.verdict in _PASSING[claim.keyword],
        link=None if link is None else link + 1,
        link_text="" if link is None else texts[link],
        reason=judgement.reason,
        counterexample=asdict(judgement.counterexample) if judgement.counterexample else None,
        steps=tuple(steps),
        seconds=round(judgement.seconds, 3),
        derived=judgement.derived,
        conditions=judgement.conditions,
        link_line=None if link is None else max(s.span.line for s in (claim.links[link].left, claim.links[link].right)),
    )
