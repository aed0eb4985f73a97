"""The jobs that judge a document. Each yields Requests for a worker, and is sent the answer and the time it took."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypeVar

from eqc.compiler.document.drafts import Step
from eqc.compiler.document.questions import line_of
from eqc.compiler.document.readings import Reading
from eqc.compiler.elaborate.claims import Unread
from eqc.compiler.verify.judge import Method, Stopped, judge
from eqc.compiler.verify.verdicts import VerdictKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic
from eqc.grammar.syntax import flattened
from eqc.grammar.typeset import latex
from eqc.runtime.verify.specs import judged
from eqc.runtime.verify.verdict import Verdict

from .assistant import Assistant, Exhausted, Link, Paste, Read, Request, Try

T = TypeVar("T")
Job = Generator[Request, tuple[Any, float], T]
Answer = tuple[Reading, Verdict]

_GLANCE = 0.2
"""The share of the time limit for a link that is seldom a claim at all."""


@dataclass
class Question:
    """A link, and what its readings have come to. It is refuted only if every one is."""

    step: Step
    answers: list[Answer] = field(default_factory=list)
    end: Exhausted | None = None
    """None if it may have further readings."""
    slip: Answer | None = None
    """A reading that fails, and that holds after one small change. That removes any doubt of it."""

    @property
    def passed(self) -> Answer | None:
        return next((answer for answer in self.answers if answer[1].passed and not answer[0].is_vacuous), None)

    @property
    def refutation(self) -> Answer | None:
        """Every reading fails, and one of them is beyond doubt."""
        if self.slip:
            return self.slip
        verdicts = (verdict for reading, verdict in self.answers if not reading.is_vacuous)
        if not self.end or self.end.untried or any(verdict.verdict != VerdictKind.REFUTED for verdict in verdicts):
            return None
        return next(filter(_is_firm, self.answers), None)


def _is_firm(answer: Answer) -> bool:
    reading, verdict = answer
    return not (reading.doubts or reading.is_vacuous or differs_in_shape(verdict))


def differs_in_shape(verdict: Verdict) -> bool:
    return bool(verdict.counterexample and verdict.counterexample["shapes_differ"])


@dataclass(frozen=True)
class Inquiry:
    assistant: Assistant
    timeout: float

    def link(self, step: Step) -> Job[Question]:
        """One that its readings leave open may still hold in outline, or be one slip away from holding."""
        question = yield from self._readings(step)
        if question.passed or self._is_tentative(step):
            return question
        suspects = [(question, 0)]
        if not question.refutation:
            outline = yield from self._readings(replace(step, is_outline=True))
            suspects += [(outline, 0), (outline, 1)]
            if outline.passed:
                return replace(outline, step=step)
        for suspect, position in suspects if not step.formula.is_inline else ():
            question.slip = question.slip or (yield from self._slip(suspect, position))
        return question

    def _slip(self, question: Question, position: int) -> Job[Answer | None]:
        """One of its readings, if that fails and one small change makes it hold."""
        if position >= len(question.answers):
            return None
        reading, verdict = question.answers[position]
        found = verdict.counterexample if verdict.verdict == VerdictKind.REFUTED else None
        if not found or reading.is_vacuous or not reading.may_be_slip or differs_in_shape(verdict):
            return None
        if found["remarks"] and question.refutation:
            return None
        again, _ = yield Read(Link.of(replace(question.step, is_suspect=True)), position)
        for words, text in again.mends if isinstance(again, Reading) and again.text == reading.text else ():
            other = yield from self.trial(text, self.timeout * _GLANCE, explains=False)
            if isinstance(other, Verdict) and other.passed:
                return reading, replace(verdict, counterexample=found | {"remarks": [f"it holds with {words}"]})
        return None

    def _is_tentative(self, step: Step) -> bool:
        part = self.assistant.document.argument.parts[step.formula]
        return part.is_tentative and step.left == part.first

    def _readings(self, step: Step) -> Job[Question]:
        """Its readings are made one at a time, until one holds."""
        question, is_tentative, error = Question(step), self._is_tentative(step), None
        for position in count():
            reading, _ = yield Read(Link.of(step), position)
            if not isinstance(reading, Reading):
                question.end = _interrupted(reading) if isinstance(reading, Stopped) else reading
                break
            is_glance = is_tentative and not position and bool(reading.doubts)
            explains = not (is_tentative or step.is_outline or reading.doubts or any(map(_is_firm, question.answers)))
            verdict = yield from self.trial(reading.text, self.timeout * (_GLANCE if is_glance else 1), explains)
            if isinstance(verdict, Verdict):
                question.answers.append((reading, verdict))
            else:
                error = error or Exhausted(verdict[0], line_of(verdict[0]))
            if question.passed or is_glance or (step.is_outline and position) or self._is_stuck(question):
                break
        if error and not question.answers:
            question.end = error
        return question

    def _is_stuck(self, question: Question) -> bool:
        """One reading that stays open rules out a refutation, and the others are seldom easier."""
        open_ones = (verdict for _, verdict in question.answers if verdict.verdict == VerdictKind.UNKNOWN)
        return sum(verdict.seconds for verdict in open_ones) > self.timeout / 2

    def trial(self, text: str, seconds: float, explains: bool = True) -> Job[Verdict | tuple[Diagnostic, ...]]:
        """The verdict on a spec's one claim, or its errors. To explain is to work out a refuted derivative."""
        memory, key = self.assistant.memory, (text, seconds, explains)
        if isinstance(known := memory.recall(key), Verdict):
            return known
        (section,) = self.assistant.batch(text).sections[0]
        claim = section.claims[-1]
        if isinstance(claim, Unread):
            return claim.errors
        judging, cut_short = judge(claim, seconds), set[Method]()
        try:
            attempt = next(judging)
            while True:
                is_wanted = explains or attempt.method != Method.DERIVE
                outcome, took = (yield Try(text, attempt)) if is_wanted else ((), 0.0)
                if isinstance(outcome, Stopped) or took >= attempt.wanted:
                    cut_short.add(attempt.method)
                attempt = judging.send((outcome, took))
        except StopIteration as end:
            *_, (_, statement) = flattened(section.layers[-1])
            verdict = replace(judged("", "", claim, end.value), latex=latex(statement))
        if not cut_short & _DECISIVE[VerdictKind(verdict.verdict)]:
            memory.keep(key, verdict)
        return verdict

    def mends(self, step: Step, text: str, statements: tuple[str, ...]) -> Job[bool]:
        """Would comments that say these remove every doubt of the reading with this text?"""
        memory, key = self.assistant.memory, (text, statements)
        if (answer := memory.recall(key)) is None:
            answer, _ = yield Paste(Link.of(step), statements)
            if not isinstance(answer, Stopped):
                memory.keep(key, answer)
        return answer is True


_DECISIVE = {
    VerdictKind.PROVED: {Method.RESTRICT},
    VerdictKind.CHECKED: {Method.RESTRICT, Method.PROVE, Method.THOROUGH},
    VerdictKind.REFUTED: set[Method](),
    VerdictKind.UNKNOWN: set(Method),
}
"""For each verdict, the attempts that might have changed it with more time."""


def _interrupted(stopped: Stopped) -> Exhausted:
    message = f"eqc has a bug, and cannot read this: {stopped.crash}" if stopped.crash else "reading it takes too long"
    return Exhausted(Diagnostic(Code.INTERNAL if stopped.crash else Code.LIMIT, message), untried=(message,))
