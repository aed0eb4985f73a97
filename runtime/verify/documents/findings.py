"""The answers for a formula's links in; its Findings out, in the page's terms."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from eqc.compiler.document import questions
from eqc.compiler.document.drafts import Step
from eqc.compiler.document.page import Formula
from eqc.compiler.document.resolution import Document
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Span
from eqc.grammar.keywords import Keyword
from eqc.runtime.verify.verdict import Verdict

from .inquiry import Answer, Question
from .review import WORST_FIRST, Finding

_LAYOUT = re.compile(r"\\\\(?:\[\w+\])?|(?<!\\)&|\\(?:q?quad|nonumber|notag)\b")

Sourced = tuple[Finding, Question | None]
"""With the Question that it leaves open, if it does."""


def bridges(asked: Sequence[Question]) -> Iterator[Step]:
    """Where the links on both sides of some members are open, the members on either side can still be compared."""
    for is_open, (first, *others) in ((key, list(run)) for key, run in groupby(asked, lambda x: not x.passed)):
        if (
            is_open
            and others
            and (step := questions.across(first.step.formula, first.step.left, others[-1].step.right))
        ):
            yield step


def reported(document: Document, asked: Sequence[Question]) -> list[Question]:
    """A tentative link is a claim only if it holds."""

    def is_claim(question: Question) -> bool:
        part = document.argument.parts[question.step.formula]
        return bool(question.passed) or not (part.is_tentative and question.step.left == part.first)

    return list(filter(is_claim, asked))


@dataclass(frozen=True)
class Findings:
    gaps: questions.Gaps

    def of(self, formula: Formula, asked: Sequence[Question], bridging: Sequence[Question]) -> Iterator[Sourced]:
        for passes, run in groupby(asked, lambda question: bool(question.passed)):
            own = list(run)
            bridge = next((x for x in bridging if x.step.left == own[0].step.left), None)
            refuted = (x for x in (*own, bridge) if x and x.refutation and not self.gaps.under(x.step))
            if passes:
                yield _passing(own), None
            elif (question := next(refuted, None)) and (answer := question.refutation):
                yield _told(question.step, answer), None
            else:
                yield from [(_passing([bridge]), None)] if bridge and bridge.passed else []
                yield self._undecided(own[0]), own[0]
        members = formula.members[formula.goes_on :] if formula.relations else []
        if (member := next((member for member in members if member.error), None)) and member.error:
            yield unread(member.span if asked else formula.span, member.error, formula), None

    def _undecided(self, question: Question) -> Finding:
        step, end = question.step, question.end
        if not question.answers:
            error = end.error if end and end.error else Diagnostic(Code.CLAIM, "it has no reading")
            finding = _linked(unread(step.formula.span, error, step.formula), step)
        else:
            open_ones = (answer for answer in question.answers if answer[1].verdict == VerdictKind.UNKNOWN)
            finding = _told(step, answer := next(open_ones, question.answers[0]))
            finding = replace(finding, cause=finding.reason)
            if finding.verdict != VerdictKind.UNKNOWN:
                finding = _doubted(finding, _doubt(answer, question))
        if gap := self.gaps.under(step):
            reason = f"it rests on the definition on line {gap[0].span.line}, which was not read"
            return replace(
                finding, reason=reason, cause=gap[1].message, hints=gap[1].hints, spec="", counterexample=None
            )
        return finding


def _doubt(answer: Answer, question: Question) -> str:
    untried = (f"another reading could not be tried: {x}" for x in (question.end.untried if question.end else ()))
    return next(iter((*answer[0].doubts, *untried)), "the shapes that were inferred may not be those that are meant")


def _doubted(finding: Finding, doubt: str) -> Finding:
    reason = f"it {'holds' if finding.passed else 'fails'} as it was read, but {doubt}"
    return replace(finding, verdict=VerdictKind.UNKNOWN.value, passed=False, reason=reason, cause=doubt)


def _passing(run: Sequence[Question]) -> Finding:
    answers = [answer for question in run if (answer := question.passed)]
    weakest = max(answers, key=lambda answer: answer[1].verdict != VerdictKind.PROVED)
    return replace(
        _told(replace(run[0].step, right=run[-1].step.right), weakest),
        link=None,
        link_text="",
        link_line=None,
        assumed=tuple(dict.fromkeys(text for reading, _ in answers for text in reading.assumed)),
        conditions=tuple(dict.fromkeys(text for _, verdict in answers for text in verdict.conditions)),
        steps=tuple(step for _, verdict in answers for step in verdict.steps),
        seconds=round(sum(verdict.seconds for question in run for _, verdict in question.answers), 3),
    )


def _told(step: Step, answer: Answer) -> Finding:
    (reading, verdict), formula = answer, step.formula
    left, right = (step.left, step.right) if verdict.passed else (0, len(formula.members) - 1)
    start = formula.members[left].span if left else formula.span
    warnings = tuple(str(warning) for member in formula.members[left : right + 1] for warning in member.warnings)
    finding = replace(placed(verdict, start, formula), warnings=warnings)
    return _linked(replace(finding, text=_text(formula, left, right), assumed=reading.assumed, spec=reading.text), step)


def _text(formula: Formula, left: int, right: int) -> str:
    links = zip(formula.relations[left:right], formula.members[left + 1 : right + 1], strict=True)
    return " ".join([_side(formula.members[left].span), *(f"{sign.text} {_side(x.span)}" for sign, x in links)])


def _side(span: Span) -> str:
    """Without the marks that only lay it out over several rows."""
    return span.text if "\\begin" in span.text else " ".join(_LAYOUT.sub(" ", span.text).split())


def _linked(finding: Finding, step: Step) -> Finding:
    left, right = (step.formula.members[k].span for k in (step.left, step.right))
    if len(step.formula.members) == 2:
        return replace(finding, link=None, link_text="", link_line=None)
    return replace(
        finding, link=step.left + 1, link_text=f"{_side(left)} {step.relation} {_side(right)}", link_line=right.line
    )


def placed(verdict: Verdict, span: Span, formula: Formula | None = None) -> Finding:
    finding = Finding(**vars(verdict), column=span.column, cell=span.source.cell)
    finding = replace(finding, file=span.source.name, line=span.line, text=span.text)
    return replace(finding, tag=formula.tag, section=formula.section) if formula else finding


def unread(span: Span, error: Diagnostic, formula: Formula | None = None) -> Finding:
    verdict = Verdict("", 0, "", VerdictKind.UNKNOWN.value, ClaimKeyword.CLAIM.value, "", "")
    finding = placed(verdict, span, formula)
    return replace(finding, reason=f"not judged: {error.message}", cause=error.message, hints=error.hints)


def faulty(error: Diagnostic) -> Finding:
    """Of an error whose first label is in a comment."""
    finding = unread(span := error.labels[0].span, error)
    told = replace(error, hints=(*error.hints, f"this is in cell {span.source.cell}")) if span.source.cell else error
    return replace(finding, keyword=ClaimKeyword.SECTION.value, reason=error.message, errors=(str(told),))


def stated(formula: Formula, found: Sequence[Finding]) -> Finding:
    """A comment's claim has one verdict, as a spec's has."""
    worst = min(found, key=lambda finding: WORST_FIRST.index(VerdictKind(finding.verdict)))
    is_expected = worst.verdict == VerdictKind.REFUTED if formula.keyword == Keyword.REFUTE else worst.passed
    place = formula.span
    worst = replace(worst, line=place.line, column=place.column, text=place.text)
    return replace(worst, keyword=formula.keyword.value, passed=is_expected)
