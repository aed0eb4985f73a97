"""Specs in; a Verdict for each of their claims out."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from eqc.compiler.autodiff.reverse import requests
from eqc.compiler.elaborate.claims import Section, Unread, lies_in, theories
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.ir.theory import Claim
from eqc.compiler.render.derivation import derived
from eqc.compiler.verify.judge import Attempt, Judgement, Method, Outcome, judge
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.diagnostics import Diagnostic, Span, SpecError
from eqc.grammar.syntax import flattened
from eqc.grammar.typeset import latex
from eqc.runtime.backends.select import thread_count
from eqc.runtime.compilation import loader

from .process_pool import judgements
from .verdict import Verdict

_PASSING = {ClaimKeyword.CLAIM: (VerdictKind.PROVED, VerdictKind.CHECKED), ClaimKeyword.REFUTE: (VerdictKind.REFUTED,)}


def of_specs(
    found: Sequence[loader.Spec | Verdict], timeout: float, lines: Collection[int] = (), strict: bool = False
) -> Iterator[Verdict]:
    batch = Batch([spec for spec in found if isinstance(spec, loader.Spec)], lines)
    if strict and (errors := {str(error): error for error in batch.errors()}):
        raise SpecError(*errors.values())
    results = judgements([judge(claim, timeout) for *_, claim in batch.claims], batch, thread_count())
    sections = iter(batch.sections)
    with closing(results):
        for spec in found:
            if isinstance(spec, Verdict):
                yield spec
            else:
                for section in next(sections):
                    yield from _of_section(spec.name, section, results)


def _of_section(file: str, section: Section, results: Iterator[Judgement]) -> Iterator[Verdict]:
    if section.errors and not section.claims:
        yield unjudged(file, section.name, Unread(ClaimKeyword.SECTION, "", section.span, section.errors))
    written = {statement.span: statement for layer in section.layers for _, statement in flattened(layer)}
    for claim in section.claims:
        if isinstance(claim, Unread):
            verdict = unjudged(file, section.name, claim)
        else:
            verdict = judged(file, section.name, claim, next(results))
        others = [span for span, x in written.items() if x.keyword in ("claim", "refute") and span != claim.span]
        own = (d for d in section.theory.program.warnings if not any(_is_about(d, span) for span in others))
        verdict = replace(verdict, warnings=tuple(map(str, own)))
        yield replace(verdict, latex=latex(written[claim.span])) if claim.span in written else verdict


def _is_about(warning: Diagnostic, statement: Span) -> bool:
    return warning.labels[0].span.source is statement.source and lies_in(warning, statement)


class Batch:
    """The sections of each of some specs, and the claims that can be judged, in order."""

    def __init__(self, files: Sequence[loader.Spec], lines: Collection[int] = ()) -> None:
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
        return Batch, (self._files, self._lines)


def unjudged(file: str, section: str, claim: Unread) -> Verdict:
    text = "" if claim.keyword == ClaimKeyword.SECTION else claim.span.text
    errors = tuple(dict.fromkeys(map(str, claim.errors)))
    origin = claim.span.source.name or file, claim.span.line, claim.tag
    kinds = VerdictKind.UNKNOWN.value, claim.keyword.value
    return Verdict(*origin, *kinds, section, text, reason=claim.errors[0].message, errors=errors)


def judged(file: str, section: str, claim: Claim, judgement: Judgement) -> Verdict:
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
