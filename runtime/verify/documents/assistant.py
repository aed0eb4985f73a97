"""What a worker does for a document: it makes readings, attempts their claims, and tries comments."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from eqc.compiler.document.drafts import Step
from eqc.compiler.document.questions import line_of
from eqc.compiler.document.readings import Reading, Readings
from eqc.compiler.document.resolution import Document
from eqc.compiler.verify.judge import Attempt
from eqc.grammar.diagnostics import Diagnostic
from eqc.runtime.compilation import loader
from eqc.runtime.verify.specs import Batch

from .memory import Memory

READING_SECONDS = 30.0
"""A reading takes a tenth of a second. This only ends one that hangs."""


@dataclass(frozen=True)
class Link:
    """A Step, as another process can be told of it."""

    formula: int
    left: int
    right: int
    relation: str
    is_outline: bool
    is_suspect: bool

    @staticmethod
    def of(step: Step) -> Link:
        return Link(step.formula.number, step.left, step.right, step.relation, step.is_outline, step.is_suspect)

    def step(self, document: Document) -> Step:
        return Step(
            document.page.formulas[self.formula], self.left, self.right, self.relation, self.is_outline, self.is_suspect
        )


@dataclass(frozen=True)
class Read:
    """Asks for a Reading. Past the last one, the answer is Exhausted."""

    link: Link
    position: int
    seconds: float = READING_SECONDS


@dataclass(frozen=True)
class Exhausted:
    error: Diagnostic | None = None
    """What stopped the likeliest reading, without its labels."""
    culprit: str = ""
    """The line of that reading which the error lies in."""
    untried: tuple[str, ...] = ()


@dataclass(frozen=True)
class Try:
    """Asks for the Outcome of an attempt on the one claim of a spec."""

    text: str
    attempt: Attempt

    @property
    def seconds(self) -> float:
        return self.attempt.seconds


@dataclass(frozen=True)
class Paste:
    """Asks whether these statements, in comments, would leave the link's first reading beyond doubt."""

    link: Link
    statements: tuple[str, ...]
    seconds: float = READING_SECONDS


Request = Read | Try | Paste


class Assistant:
    """A job's requests mostly go to one worker, so it holds on to the last job's readings and spec."""

    def __init__(self, spec: loader.Spec) -> None:
        self.spec, self.document, self.memory = spec, Document(*spec.sources()), Memory.of(spec)
        self._readings: tuple[Read, Readings] | None = None
        self._batch: tuple[str, Batch] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Assistant, (self.spec,)

    def __call__(self, _job: int, request: Request) -> object:
        match request:
            case Read():
                return self._read(request)
            case Try():
                return self.batch(request.text)(0, request.attempt)
            case Paste():
                document = Document(*_with_comments(self.spec, request.statements).sources())
                first = next(iter(Readings(document, request.link.step(document), self.memory.solve)), None)
                return first is not None and not first.doubts

    def batch(self, text: str) -> Batch:
        """A spec that stands where the document does, and so has its imports."""
        if not self._batch or self._batch[0] != text:
            name, spec = self.spec.name + "#", self.spec
            imports = {**spec.imports, name: spec.imports.get(spec.name, {})}
            self._batch = text, Batch([loader.Spec(name, "", {**spec.texts, name: text}, imports)])
        return self._batch[1]

    def _read(self, request: Read) -> Reading | Exhausted:
        if self._readings and self._readings[0] == request:
            readings, passed = self._readings[1], 0
        else:
            readings = Readings(self.document, request.link.step(self.document), self.memory.solve)
            passed = request.position
        self._readings = None
        if reading := next(islice(readings, passed, None), None):
            self._readings = replace(request, position=request.position + 1), readings
            return reading
        if (error := readings.error) is None:
            return Exhausted(untried=tuple(readings.untried))
        return Exhausted(replace(error, labels=(), edits=()), line_of(error), tuple(readings.untried))


def comments(file: str, statements: tuple[str, ...]) -> str:
    """As the file's format writes them."""
    form = "% eqc: {}" if file.lower().endswith(".tex") else "<!-- eqc: {} -->"
    return "\n".join(map(form.format, statements))


def _with_comments(spec: loader.Spec, statements: tuple[str, ...]) -> loader.Spec:
    added, text = comments(spec.name, statements), spec.texts[spec.name]
    if spec.name.lower().endswith(".ipynb"):
        text = json.dumps({"cells": [{"cell_type": "markdown", "source": added}, *json.loads(text)["cells"]]})
    else:
        text = f"{added}\n\n{text}"
    return replace(spec, texts={**spec.texts, spec.name: text})
