"""A document in; a spec with a section for each of its steps and definitions out, as the referee reads each."""

from __future__ import annotations

from collections.abc import Iterator

from eqc.compiler.document import questions
from eqc.compiler.document.drafts import Step
from eqc.compiler.document.model.extraction import place
from eqc.compiler.document.page import Formula
from eqc.compiler.document.readings import Readings
from eqc.compiler.document.roles import Role
from eqc.grammar.diagnostics import SpecError
from eqc.grammar.keywords import CLAIMS, DECLARATIONS, Keyword
from eqc.runtime.backends.select import thread_count
from eqc.runtime.compilation import loader
from eqc.runtime.verify.process_pool import judgements
from eqc.runtime.verify.verdict import Verdict

from . import findings
from .assistant import Assistant
from .inquiry import Inquiry, Question


def transcript(spec: loader.Spec, timeout: float) -> str:
    """Which reading of a step is meant depends on the verdicts, so the steps are judged. Those are kept on disk."""
    writer = _Writer(spec, timeout)
    texts = {formula: list(writer.claims(formula)) for formula in writer.formulas}
    for formula in reversed(writer.formulas):
        texts[formula] = [*writer.definition(formula), *texts[formula]]
    parts, count = list[str](), 0
    for formula, own in texts.items():
        for text in own:
            count += bool(text)
            remark = f"% {place(formula.span)}"
            parts.append(f"{remark}\nsection step{count}\n{text}\n" if text else f"{remark} has no firm reading\n")
    return "\n".join(parts)


class _Writer:
    """It gives the text of each section, and no text for what has no reading that is beyond doubt."""

    def __init__(self, spec: loader.Spec, timeout: float) -> None:
        self.inquiry = Inquiry(assistant := Assistant(spec), timeout)
        self.document, self.gaps = assistant.document, questions.Gaps(assistant.document)
        if self.document.page.errors:
            raise SpecError(*self.document.page.errors)
        self.formulas = [formula for formula in self.document.page.formulas if spec.section in ("", formula.section)]
        steps = [step for formula in self.formulas for step in questions.steps(self.document, formula)]
        self.asked = dict[Formula, list[Question]]()
        for question in judgements(list(map(self.inquiry.link, steps)), assistant, thread_count()):
            self.asked.setdefault(question.step.formula, []).append(question)
        self.written = set[str]()
        """The lines of the sections so far, without their quantifiers."""

    def claims(self, formula: Formula) -> Iterator[str]:
        if formula.keyword in CLAIMS:
            text = questions.Comments(self.document).spec_of(formula)
            trial = self.inquiry.trial(text, self.inquiry.timeout)
            if isinstance(next(iter(judgements([trial], self.inquiry.assistant, 1))), Verdict):
                yield text
                return
        for question in findings.reported(self.document, self.asked.get(formula, [])):
            answer = question.passed or (None if self.gaps.under(question.step) else question.refutation)
            if answer or not formula.is_inline:
                text = answer[0].text if answer else ""
                self.written.update(map(_bare, text.split("\n")))
                yield text

    def definition(self, formula: Formula) -> Iterator[str]:
        """A displayed one that no other section has. It is what the step from its left to its right rests on."""
        if formula.is_inline or self.document.argument.parts[formula].role != Role.DEFINITION:
            return
        readings = Readings(self.document, Step(formula, 0, 1, "="), self.inquiry.assistant.memory.solve)
        reading = next(iter(readings), None) if all(member.node for member in formula.members[:2]) else None
        lines = [line for line in (reading.text.split("\n") if reading else ()) if _keyword(line) not in CLAIMS]
        defining = {_bare(line) for line in lines if _keyword(line) not in (*DECLARATIONS, Keyword.ASSUME)}
        if not defining:
            yield ""
        elif not defining <= self.written:
            self.written |= defining
            yield "\n".join(lines)


def _keyword(line: str) -> str:
    return line.partition(" ")[0]


def _bare(line: str) -> str:
    return line.partition("\\quad")[0].strip()
