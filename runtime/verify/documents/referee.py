"""A document in, its Review out. Comments' claims go first, then every link, then the bridges, and last the mends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from eqc.compiler.document import questions
from eqc.compiler.document.drafts import Step
from eqc.compiler.document.page import Display, Formula
from eqc.compiler.document.roles import Role
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Span, SpecError
from eqc.grammar.keywords import CLAIMS
from eqc.runtime.backends.select import thread_count
from eqc.runtime.compilation import loader
from eqc.runtime.verify.process_pool import judgements
from eqc.runtime.verify.verdict import Verdict

from . import findings
from .assistant import Assistant, comments
from .inquiry import Inquiry, Job, Question, differs_in_shape
from .review import NOT_READ, SKIPPED, Account, Finding, Progress, Review

T = TypeVar("T")

_MOST_MENDS = 8
"""Trying one costs a reading of the whole document."""
_STRONGEST_FIRST = (Role.DEFINITION, Role.UPDATE, Role.CONDITION)


def review(
    spec: loader.Spec,
    timeout: float,
    lines: Collection[int] = (),
    strict: bool = False,
    progress: Progress | None = None,
) -> Review:
    """With `lines`, of the displays and comments that reach one of them. With `strict`, a comment's fault is raised."""
    referee = _Referee(spec, timeout, progress)
    page, is_chosen = referee.document.page, _choice(referee, lines)
    if strict and referee.faults:
        raise SpecError(*referee.faults.values())
    found = referee.judge([x for x in page.formulas if is_chosen(x.display, x.passage, x.section)])
    if strict and referee.faults:
        raise SpecError(*referee.faults.values())
    displays = [x for x in page.displays if is_chosen(x.span, x.passage, x.section)]
    broken = {x: findings.unread(x.span, x.error) for x in displays if x.error and not x.is_skipped}
    placed = [(formula.number, 1, finding) for formula, own in found.items() for finding in own]
    placed += [(display.position, 0, finding) for display, finding in broken.items()]
    faults = [findings.faulty(error) for error in referee.faults.values()]
    faults += [] if lines or spec.section else [findings.unread(x.span, x.diagnostic) for x in page.faults]
    accounts = (referee.account(display, found, broken.get(display)) for display in displays)
    return Review(spec.name, (*faults, *(x for *_, x in sorted(placed, key=lambda x: x[:2]))), tuple(accounts))


def _choice(referee: _Referee, lines: Collection[int]) -> Callable[[Span, int, str], bool]:
    """A section is one that a comment begins, or else all that stands under a heading."""
    page, wanted = referee.document.page, referee.spec.section
    passages = questions.under_heading(page, wanted) if wanted and wanted not in page.sections else None
    if passages == set():
        known = ", ".join(dict.fromkeys([*page.sections, *(x.title for x in page.headings.values())])) or "none"
        raise SpecError(
            Diagnostic(Code.SECTION, f"{referee.spec.name} has no section {wanted} (its sections: {known})")
        )

    def is_chosen(span: Span, passage: int, section: str) -> bool:
        last = replace(span, start=span.end).line
        is_within = passage in passages if passages else wanted in ("", section)
        return is_within and (not lines or any(span.line <= line <= last for line in lines))

    return is_chosen


class _Referee:
    def __init__(self, spec: loader.Spec, timeout: float, progress: Progress | None) -> None:
        self.spec, self.inquiry, self.progress = spec, Inquiry(Assistant(spec), timeout), progress
        self.document = self.inquiry.assistant.document
        self.comments = questions.Comments(self.document)
        self.faults = dict[Span, Diagnostic]()
        """One for each statement of a comment that has any."""
        for error in (*self.document.page.errors, *self.comments.errors()):
            self._fault(error)
        self.done = self.total = 0

    def _fault(self, error: Diagnostic) -> None:
        span = error.labels[0].span
        start = span.source.starts[span.line - 1]
        self.faults.setdefault(Span(span.source, start, start), error)

    def _run(self, jobs: Iterable[Job[T]]) -> list[T]:
        def counted(job: Job[T]) -> Job[T]:
            result = yield from job
            self._advance(1)
            return result

        waiting = list(map(counted, jobs))
        self.total += len(waiting)
        self._advance(0)
        return list(judgements(waiting, self.inquiry.assistant, thread_count()))

    def _advance(self, count: int) -> None:
        self.done += count
        if self.progress and self.total:
            self.progress(self.spec.name, self.done, self.total)

    def _ask(self, steps: Iterable[Step]) -> defaultdict[Formula, list[Question]]:
        asked = defaultdict[Formula, list[Question]](list)
        for question in self._run(map(self.inquiry.link, steps)):
            asked[question.step.formula].append(question)
            self._blame_comment(question)
        return asked

    def _blame_comment(self, question: Question) -> None:
        end = None if question.answers else question.end
        if end and end.error and (span := self.comments.place_of(end.culprit, question.step.formula)):
            self._fault(replace(end.error, labels=(Label(span),)))

    def judge(self, formulas: Sequence[Formula]) -> dict[Formula, list[Finding]]:
        found = self._verbatim([formula for formula in formulas if formula.keyword in CLAIMS])
        formulas = [formula for formula in formulas if formula not in found]
        asked = self._ask(step for formula in formulas for step in questions.steps(self.document, formula))
        claimed = {formula: findings.reported(self.document, asked[formula]) for formula in formulas}
        bridging = self._ask(step for own in claimed.values() for step in findings.bridges(own))
        teller = findings.Findings(questions.Gaps(self.document))
        told = {x: list(teller.of(x, claimed[x], bridging[x])) for x in formulas}
        mends = self._mends(pair for formula, own in told.items() if not formula.is_inline for pair in own)
        for formula, pairs in told.items():
            own = [replace(finding, mend=mends.get(id(finding), "")) for finding, _ in pairs]
            if formula.keyword in CLAIMS:
                no_link = Diagnostic(Code.CLAIM, "this relation cannot be judged")
                own = [findings.stated(formula, own or [findings.unread(formula.span, no_link, formula)])]
            elif formula.is_inline:  # a sentence may say anything of a formula
                own = [finding for finding in own if finding.verdict != VerdictKind.UNKNOWN]
            found[formula] = own
        return found

    def _verbatim(self, claims: Sequence[Formula]) -> dict[Formula, list[Finding]]:
        """A comment's claim means what it does in a spec. A chain of names that only the page knows is left out."""
        texts = list(map(self.comments.spec_of, claims))
        results = self._run(self.inquiry.trial(text, self.inquiry.timeout) for text in texts)
        found = dict[Formula, list[Finding]]()
        for claim, text, result in zip(claims, texts, results, strict=True):
            if isinstance(result, Verdict):
                finding = replace(findings.placed(result, claim.span, claim), spec=text)
                cause = finding.reason if finding.verdict == VerdictKind.UNKNOWN else ""
                found[claim] = [replace(finding, cause=cause, link_line=claim.span.line if finding.link else None)]
            elif not (claim.relations and any(error.code == Code.UNKNOWN_NAME for error in result)):
                error, culprit = result[0], questions.line_of(result[0])
                self._fault(replace(error, labels=(Label(self.comments.place_of(culprit, claim) or claim.span),)))
                found[claim] = [findings.stated(claim, [findings.unread(claim.span, error, claim)])]
        return found

    def _mends(self, told: Iterable[findings.Sourced]) -> dict[int, str]:
        """By the id of a Finding that only a doubt keeps from being a refutation. Each cause is tried once."""
        trials = dict[str, tuple[Finding, Step, tuple[str, ...]]]()
        for finding, question in told:
            is_doubted = finding.counterexample and not differs_in_shape(finding) and len(trials) < _MOST_MENDS
            if question and is_doubted and (missing := self.comments.missing_from(finding.spec, question.step.formula)):
                trials.setdefault(finding.cause, (finding, question.step, missing))
        results = self._run(self.inquiry.mends(step, x.spec, statements) for x, step, statements in trials.values())
        return {
            id(finding): comments(self.spec.name, statements)
            for (finding, _, statements), does_mend in zip(trials.values(), results, strict=True)
            if does_mend
        }

    def account(self, display: Display, found: dict[Formula, list[Finding]], broken: Finding | None) -> Account:
        own = (*filter(None, [broken]), *(finding for formula in display.formulas for finding in found[formula]))
        span, tags = display.span, dict.fromkeys(formula.tag for formula in display.formulas if formula.tag)
        place = span.source.name, span.line, span.column, span.source.cell
        return Account(
            *place, span.text, self._role(display, own), ", ".join(tags), display.heading, tuple(display.rows), own
        )

    def _role(self, display: Display, own: Sequence[Finding]) -> str:
        if display.is_skipped:
            return SKIPPED
        if own:
            return Role.CLAIM.value if any(finding.spec for finding in own) else NOT_READ
        roles = set(self._roles(display))
        return next((role for role in _STRONGEST_FIRST if role in roles), Role.EXPRESSION).value

    def _roles(self, display: Display) -> Iterator[Role]:
        """A claim with no link to judge, such as a = b ∈ S or x ∼ p, is a condition."""
        for role in (self.document.argument.parts[formula].role for formula in display.formulas):
            yield Role.CONDITION if role == Role.CLAIM else role
