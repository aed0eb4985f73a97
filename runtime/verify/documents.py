"""A document in; a Verdict for each stretch of each of its chains out. A link is refuted only if every reading is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

from eqc.compiler.document import questions
from eqc.compiler.document.drafts import Step
from eqc.compiler.document.page import Formula
from eqc.compiler.document.readings import Reading, Readings
from eqc.compiler.document.resolution import Document
from eqc.compiler.ir.kinds import ClaimKeyword
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Span, SpecError
from eqc.runtime.compilation import loader

from .verdict import Verdict

Judge = Callable[[Sequence[loader.Spec]], Iterator[Verdict]]
"""Gives one Verdict for each spec, which has one claim."""


@dataclass
class _Question:
    step: Step
    readings: Readings
    answers: list[tuple[Reading, Verdict]] = field(default_factory=list)

    @property
    def passed(self) -> tuple[Reading, Verdict] | None:
        found = [(reading, verdict) for reading, verdict in self.answers if verdict.passed and not reading.is_vacuous]
        return min(found, key=lambda answer: answer[1].verdict != VerdictKind.PROVED, default=None)

    @property
    def refutation(self) -> tuple[Reading, Verdict] | None:
        """Every reading fails, and one of them is beyond doubt."""
        judged = [(reading, verdict) for reading, verdict in self.answers if not (verdict.errors or reading.is_vacuous)]
        if not all(verdict.verdict == VerdictKind.REFUTED for _, verdict in judged):
            return None
        firm = (answer for answer in judged if not answer[0].doubts and not _differs_in_shape(answer[1]))
        return next(firm, None)


def document_verdicts(spec: loader.Spec, judge: Judge) -> Iterator[Verdict]:
    document = Document(*spec.sources())
    if spec.section and spec.section not in document.page.sections:
        raise SpecError(Diagnostic(Code.SECTION, f"{spec.name} has no section {spec.section}"))
    formulas = [formula for formula in document.page.formulas if formula.section == spec.section or not spec.section]
    asked = {f: [_Question(step, Readings(document, step)) for step in questions.steps(document, f)] for f in formulas}
    _answer([question for own in asked.values() for question in own], spec, judge)
    bridges = {formula: list(_bridges(document, own)) for formula, own in asked.items()}
    _answer([question for own in bridges.values() for question in own], spec, judge)
    found = [(fault.span, _unread(fault.span, fault.diagnostic)) for fault in document.page.faults]
    for formula in formulas:
        found += [
            (formula.span, verdict) for verdict in _of_formula(document, formula, asked[formula], bridges[formula])
        ]
    yield from (_faulty(spec, error) for error in document.page.errors)
    yield from (verdict for _, verdict in found)


def _answer(asked: Sequence[_Question], spec: loader.Spec, judge: Judge) -> None:
    """The likeliest reading of each goes first. The others are made only for those that it does not settle."""
    for count in (1, 2, None):
        trials = [(q, reading) for q in asked if not q.passed for reading in islice(q.readings, count)]
        for (question, reading), verdict in zip(
            trials, judge([_as_spec(spec, x.text) for _, x in trials]), strict=True
        ):
            question.answers.append((reading, verdict))


def _as_spec(document: loader.Spec, text: str) -> loader.Spec:
    name = document.name + "#"
    imports = {**document.imports, name: document.imports.get(document.name, {})}
    return loader.Spec(name, "", {**document.texts, name: text}, imports)


def _bridges(document: Document, asked: Sequence[_Question]) -> Iterator[_Question]:
    """Where the links on both sides of some members are open, the members on either side can still be compared."""
    for is_open, run in groupby(asked, lambda question: not question.passed):
        first, *others = run
        if (
            is_open
            and others
            and (step := questions.across(first.step.formula, first.step.left, others[-1].step.right))
        ):
            yield _Question(step, Readings(document, step))


def _of_formula(
    document: Document, formula: Formula, asked: Sequence[_Question], bridges: Sequence[_Question]
) -> Iterator[Verdict]:
    part = document.argument.parts[formula]
    if part.is_tentative:
        asked = [question for question in asked if question.passed or question.step.left != part.first]
    found = list[Verdict]()
    for passes, run in groupby(asked, lambda question: bool(question.passed)):
        own = list(run)
        bridge = next((x for x in bridges if x.step.left == own[0].step.left), None)
        if passes:
            found.append(_passing(own))
        elif refuted := next((x for x in (*own, bridge) if x and x.refutation), None):
            assert refuted.refutation
            found.append(_told(refuted.step, *refuted.refutation))
        else:
            found += [_passing([bridge])] if bridge and bridge.passed else []
            found.append(_undecided(own[0]))
    judged = {k for question in asked for k in (question.step.left, question.step.right)}
    for position, member in enumerate(formula.members):
        if member.error and position not in judged and formula.relations:
            found.append(_unread(formula.span, member.error, formula))
            break
    return (verdict for verdict in found if not formula.is_inline or verdict.verdict != VerdictKind.UNKNOWN)


def _passing(run: Sequence[_Question]) -> Verdict:
    answers = [answer for question in run if (answer := question.passed)]
    reading, verdict = max(answers, key=lambda answer: answer[1].verdict != VerdictKind.PROVED)
    whole = replace(run[0].step, right=run[-1].step.right)
    return replace(
        _told(whole, reading, verdict),
        link=None,
        link_text="",
        link_line=None,
        assumed=tuple(dict.fromkeys(text for reading, _ in answers for text in reading.assumed)),
        conditions=tuple(dict.fromkeys(text for _, verdict in answers for text in verdict.conditions)),
        steps=tuple(step for _, verdict in answers for step in verdict.steps),
        seconds=round(sum(verdict.seconds for question in run for _, verdict in question.answers), 3),
    )


def _undecided(question: _Question) -> Verdict:
    step, answers = question.step, [answer for answer in question.answers if not answer[1].errors]
    if not answers:
        error = question.readings.error
        message = error.message if error else next((v.reason for _, v in question.answers), "it has no reading")
        verdict = _unread(
            step.formula.span, Diagnostic(Code.CLAIM, message, (), error.hints if error else ()), step.formula
        )
        return replace(verdict, **_link(step))
    reading, verdict = next((answer for answer in answers if answer[1].verdict == VerdictKind.UNKNOWN), answers[0])
    if verdict.verdict == VerdictKind.UNKNOWN:
        return _told(step, reading, verdict)
    doubts = reading.doubts or ("the shapes that were inferred may not be those that are meant",)
    reason = f"it {'holds' if verdict.passed else 'fails'} as it was read, but {doubts[0]}"
    return replace(_told(step, reading, verdict), verdict=VerdictKind.UNKNOWN.value, passed=False, reason=reason)


def _told(step: Step, reading: Reading, verdict: Verdict) -> Verdict:
    """A reading's verdict, in the page's terms."""
    formula = step.formula
    is_whole = (step.left, step.right) == (0, len(formula.members) - 1) or not verdict.passed
    span = formula.span if is_whole else _between(step)
    return replace(
        verdict,
        **_place(span, formula),
        **_link(step),
        assumed=reading.assumed,
        spec=reading.text,
        warnings=(),
    )


def _between(step: Step) -> Span:
    members = step.formula.members
    first = step.left + (step.formula.goes_on and not step.left)
    return members[first].span | members[step.right].span


def _link(step: Step) -> dict[str, object]:
    members = step.formula.members
    if len(members) == 2:
        return {"link": None, "link_text": "", "link_line": None}
    text = f"{members[step.left].span.text} {step.relation} {members[step.right].span.text}"
    return {"link": step.left + 1, "link_text": text, "link_line": members[step.right].span.line}


def _place(span: Span, formula: Formula | None) -> dict[str, object]:
    place = {"file": span.source.name, "line": span.line, "column": span.column, "cell": span.source.cell}
    return place | {
        "text": span.text,
        "tag": formula.tag if formula else "",
        "section": formula.section if formula else "",
    }


def _unread(span: Span, error: Diagnostic, formula: Formula | None = None) -> Verdict:
    reason = "\n".join([f"not judged: {error.message}", *(f"= {hint}" for hint in error.hints)])
    return Verdict(
        **_place(span, formula), verdict=VerdictKind.UNKNOWN.value, keyword=ClaimKeyword.CLAIM.value, reason=reason
    )


def _faulty(spec: loader.Spec, error: Diagnostic) -> Verdict:
    line = error.labels[0].span.line if error.labels else 1
    kinds = VerdictKind.UNKNOWN.value, ClaimKeyword.SECTION.value
    return Verdict(spec.name, line, "", *kinds, "", "", reason=error.message, errors=(str(error),))


def _differs_in_shape(verdict: Verdict) -> bool:
    return bool(verdict.counterexample and verdict.counterexample["shapes_differ"])
