"""The specs that a step of a page may fairly be read as, the likeliest first."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import sympy as sp

from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.open_sizes import solve_sizes
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Diagnostic, Source, SpecError, shallow

from .choices import Choices, Unreadable
from .declarations import OPEN
from .drafts import Draft, Step, draft
from .resolution import Document

MOST_READINGS, _MOST_DRAFTS, _MOST_CHOICES = 8, 32, 3
_OPEN_SIZE = re.compile(re.escape(OPEN.format("@")).replace("@", r"(\d+)"))
_OPEN_KEY = re.compile(r"n_size(\d+)")

Solver = Callable[[Source, Importer, re.Pattern[str]], tuple[dict[str, sp.Expr], list[Diagnostic]]]


@dataclass(frozen=True)
class Reading:
    text: str
    """A spec with one claim."""
    assumed: tuple[str, ...]
    doubts: tuple[str, ...]
    is_vacuous: bool
    may_be_slip: bool
    mends: tuple[tuple[str, str], ...]
    """Small changes in words, each with the spec as it would then be."""


class Readings:
    """Those that can be elaborated. If there is none, `error` says what stopped the likeliest."""

    def __init__(self, document: Document, step: Step, solve: Solver = solve_sizes) -> None:
        self.document, self.step, self.solve = document, step, solve
        self.error: Diagnostic | None = None
        self.untried = list[str]()
        """The choices that could not be read."""
        self._drafts = 0
        self._found = self._all()

    def __iter__(self) -> Iterator[Reading]:
        return self._found

    def _all(self) -> Iterator[Reading]:
        """A choice that leaves an error as it was is combined with no other."""
        waiting, seen, texts = deque([(frozenset[str](), "")]), {frozenset[str]()}, set[str]()
        while waiting and len(texts) < MOST_READINGS and self._drafts < _MOST_DRAFTS:
            made, inherited = waiting.popleft()
            outcome, choices = self._read(made)
            if isinstance(outcome, Diagnostic):
                self.error = self.error or outcome
            elif outcome.text not in texts:
                texts.add(outcome.text)
                yield outcome
            fault = re.sub(r"\d+", "", outcome.message) if isinstance(outcome, Diagnostic) else ""
            if len(made) < _MOST_CHOICES and not (fault and fault == inherited):
                further = [made | {choice} for choice in choices.met if made | {choice} not in seen]
                waiting += [(more, fault) for more in further]
                seen.update(further)

    def _read(self, made: frozenset[str]) -> tuple[Reading | Diagnostic, Choices]:
        """A definition that cannot be read is done without."""
        broken = list[s.Node]()
        while True:
            choices, self._drafts = Choices(made), self._drafts + 1
            try:
                with shallow(self.step.formula.span):
                    written = draft(self.document, self.step, choices, broken)
            except SpecError as error:
                if isinstance(error, Unreadable) and error.body and not any(error.body is other for other in broken):
                    broken.append(error.body)
                    continue
                return error.diagnostics[0], choices
            source = Source(self.document.source.name + "#", "\n".join(written.lines))
            solutions, errors = self.solve(
                source, lambda word, _: self.document.importer(word, self.document.source), _OPEN_KEY
            )
            if not errors:
                return self._solved(written, solutions, choices), choices
            lines = [label.span.line for error in errors for label in error.labels[:1] if label.span.source is source]
            bodies = (written.sources[line] for line in lines if line in written.sources)
            culprits = [body for body in bodies if not any(body is other for other in broken)]
            if not culprits or self._drafts > _MOST_DRAFTS:
                return errors[0], choices
            broken += culprits[:1]

    def _solved(self, written: Draft, solutions: Mapping[str, sp.Expr], choices: Choices) -> Reading:
        names = _Names(written, solutions)
        declared = {f"size {size}" for size in written.open_sizes}
        lines = [names.put_in(line) for line in written.lines if line not in declared]
        shapes = [names.put_in(line).partition(" ")[2] for line in written.shapes]
        text = "\n".join([*(f"size {name}" for name in names.chosen.values()), *lines])
        assumed = (*(_brief(shape) for shape in shapes), *choices.assumed)
        head = text[: text.rfind("\n") + 1]
        mends = tuple((words, head + names.put_in(line)) for words, line in written.mends)
        return Reading(text, assumed, tuple(choices.doubts), written.is_vacuous, written.may_be_slip, mends)


class _Names:
    """Each size that stays open gets a short name."""

    def __init__(self, written: Draft, solutions: Mapping[str, sp.Expr]) -> None:
        self.solutions, self.chosen = solutions, dict[str, str]()
        self.spellings, self.letters = written.spellings, written.letters

    def put_in(self, line: str) -> str:
        return _OPEN_SIZE.sub(
            lambda found: self._size(self.solutions.get(f"n_size{found[1]}", sp.Symbol(f"n_size{found[1]}"))), line
        )

    def _size(self, value: sp.Expr) -> str:
        names = {symbol: self._name(symbol.name) for symbol in sorted(value.free_symbols, key=str)}
        return str(sp.latex(value, symbol_names=names, mul_symbol="dot"))

    def _name(self, key: str) -> str:
        if not _OPEN_KEY.fullmatch(key):
            return self.spellings.get(key, key)
        return self.chosen.setdefault(key, self._new_name(key))

    def _new_name(self, key: str) -> str:
        """The page's own letter for it, if the reading has no other use for that."""
        solved = (x for x, value in self.solutions.items() if str(value) == key)
        letters = (letter for x in (key, *solved) if (letter := self.letters.get(x)))
        return next((x for x in letters if x not in self.chosen.values()), f"n_{{\\mathrm{{s{len(self.chosen) + 1}}}}}")


def _brief(declaration: str) -> str:
    return re.sub(r"n_\{\\mathrm\{(s\d+)\}\}", r"n_{\1}", declaration).replace("\\quad \\text{for }", "for")
