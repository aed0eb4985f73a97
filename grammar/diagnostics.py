"""Places in a source text, and the errors and warnings that are reported against them."""

from __future__ import annotations

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from itertools import accumulate

from .codes import Code

_LONGEST_SHOWN = 400


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    text: str = field(repr=False)
    cell: int | None = None
    """In a notebook, the number of the cell that this is, counted from 1."""

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\n|\r(?!\n)", self.text)

    @cached_property
    def starts(self) -> list[int]:
        """Where each line does."""
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    start: int
    end: int

    def __or__(self, other: Span) -> Span:
        """The smallest span that holds both."""
        if other.source is not self.source:
            return self
        return Span(self.source, min(self.start, other.start), max(self.end, other.end))

    @property
    def text(self) -> str:
        """What is written here, on one line."""
        return " ".join(self.source.text[self.start : self.end].split())

    @property
    def line(self) -> int:
        return bisect_right(self.source.starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.starts[self.line - 1] + 1


@dataclass(frozen=True)
class Label:
    span: Span
    text: str = ""


@dataclass(frozen=True)
class Edit:
    """`text` in place of what is written at `span`."""

    span: Span
    text: str


def wrapped(span: Span, opening: str = "(", closing: str = ")") -> tuple[Edit, ...]:
    return Edit(replace(span, end=span.start), opening), Edit(replace(span, start=span.end), closing)


class Fix(str):
    """A hint that an editor can carry out."""

    edits: tuple[Edit, ...]

    def __new__(cls, text: str, *edits: Edit) -> Fix:
        fix = super().__new__(cls, text)
        fix.edits = edits
        return fix


class Severity(StrEnum):
    ERROR = auto()
    WARNING = auto()


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. The first label marks the culprit; the others explain it."""

    code: Code
    message: str
    labels: tuple[Label, ...] = ()
    hints: tuple[str, ...] = ()
    severity: Severity = Severity.ERROR
    edits: tuple[Edit, ...] = ()
    """If this refuses notation that a checkpoint of format version 1 can hold: what spells out its meaning there."""

    def record(self) -> dict[str, object]:
        """For JSON. Its own place is its first label's."""
        labels = [_place(label.span) | {"text": label.text} for label in self.labels]
        fixes = [
            {"title": str(hint), "edits": [_place(edit.span) | {"text": edit.text} for edit in hint.edits]}
            for hint in self.hints
            if isinstance(hint, Fix) and hint.edits
        ]
        own = {"code": self.code.value, "severity": self.severity.value, "message": self.message}
        place = _place(self.labels[0].span if self.labels else None)
        return {**own, **place, "labels": labels, "hints": list(map(str, self.hints)), "fixes": fixes}

    def __str__(self) -> str:
        lines = [f"{self.severity}: {self.message}"]
        width = max((len(str(label.span.line)) for label in self.labels), default=1)
        gutter = " " * width
        places: dict[tuple[Source, int], list[Label]] = {}
        for label in self.labels:
            places.setdefault((label.span.source, label.span.line), []).append(label)
        shown = None
        for (source, number), labels in places.items():
            if source is not shown:
                lines += [f"{gutter}--> {source.name}:{number}:{labels[0].span.column}", f"{gutter} |"]
                shown = source
            text, skipped = _excerpt(source.lines[number - 1], labels[0].span.column)
            lines.append(f"{number:>{width}} | {text}")
            near = [label for label in labels if 0 < label.span.column - skipped <= _LONGEST_SHOWN]
            lines += [f"{gutter} | {row}" for row in _underline(text, skipped, near, self.labels[0])]
        return "\n".join(lines + [f"{gutter} = {hint}" for hint in self.hints])


def _place(span: Span | None) -> dict[str, object]:
    keys = "file", "line", "column", "end_line", "end_column"
    if span is None:
        return dict.fromkeys(keys)
    end = replace(span, start=span.end)
    return dict(zip(keys, (span.source.name, span.line, span.column, end.line, end.column), strict=True))


def _excerpt(line: str, column: int) -> tuple[str, int]:
    """The part of a line that is shown, and how much is left out before it. No character in it steers a terminal."""
    skipped = 0 if column < _LONGEST_SHOWN else column - _LONGEST_SHOWN // 4
    text = "".join(x if x.isprintable() else " " for x in line[skipped : skipped + _LONGEST_SHOWN]).rstrip()
    return (text + "…" if len(line) > skipped + _LONGEST_SHOWN else text), skipped


def _underline(text: str, skipped: int, labels: list[Label], culprit: Label) -> Iterator[str]:
    """The marks under one source line: the rightmost label's text beside its mark, the others' hanging below."""
    labels = sorted(labels, key=lambda label: label.span.column)
    marks = ""
    for label in labels:
        start = label.span.column - 1 - skipped
        end = max(start + 1, min(len(text), start + label.span.end - label.span.start))
        marks = marks.ljust(start).ljust(end, "^" if label is culprit else "-")
    yield f"{marks} {labels[-1].text}".rstrip()
    hanging = [label for label in labels[:-1] if label.text]
    while hanging:
        stems = ""
        for label in hanging:
            stems = stems.ljust(label.span.column - 1 - skipped) + "|"
        yield stems
        yield stems[:-1] + hanging.pop().text


class Error(Exception):
    """An error in what the user supplied. Its text is the diagnostic that the command prints."""

    exit_status = 2

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return str(self).split("\n")


class SpecError(Error):
    """An error in a spec."""


class Coupled(SpecError):
    """Its examples interact in a way that processes cannot share."""


def error_at(code: Code, message: str, where: Span | Label | None, *more: Label | str) -> SpecError:
    """An error at `where`, if that is known. Each further label explains it, and each further string is a hint."""
    places = (Label(where) if isinstance(where, Span) else where, *more)
    labels = tuple(place for place in places if isinstance(place, Label))
    return SpecError(Diagnostic(code, message, labels, tuple(m for m in more if isinstance(m, str) and m)))


TOO_DEEP = Diagnostic(Code.LIMIT, "a formula is nested too deeply to compile; give some of its parts names")
"""For a recursion that overflows where no one statement can be blamed."""


@contextmanager
def shallow(where: Span) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise error_at(Code.LIMIT, "this is nested too deeply", where, "give some of its parts names") from None


def in_place(span: Span, text: str, sense: str = "") -> Fix:
    """A spelling that can stand for all that is written at `span`, and what it means."""
    return Fix(f"{text} {sense}".strip(), Edit(span, text))


def two_readings(message: str, where: Span, *spellings: str, edits: Iterable[Edit] = ()) -> SpecError:
    """The refusal of notation that authors use in two senses, with how to write each."""
    hints = tuple(Fix(f"write {x}", *x.edits) if isinstance(x, Fix) else f"write {x}" for x in spellings)
    return SpecError(Diagnostic(Code.AMBIGUOUS, message, (Label(where),), hints, edits=tuple(edits)))


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    """The known word that this is likeliest a slip for, if any is near. Wrong case and swapped letters count least."""
    options = sorted(known)
    alike = [x for x in options if x == word] or [x for x in options if x.lower() == word.lower() and word[1:]]
    swaps = {word[:k] + word[k + 1] + word[k] + word[k + 2 :] for k in range(len(word) - 1) if 3 <= len(word) < 40}
    return next(
        iter(alike or [x for x in options if x in swaps] or difflib.get_close_matches(word, options, 1, cutoff)), ""
    )


def did_you_mean(word: str, known: Iterable[str], spelling: str = "{}", at: Span | None = None) -> str:
    """A hint that names the nearest known word, or nothing if none is near. `at` is what that would replace."""
    if not (near := nearest(word, known)):
        return ""
    text = spelling.replace("{}", near)
    return Fix(f"did you mean {text}?", Edit(at, text)) if at else f"did you mean {text}?"


def part_of(span: Span, word: str) -> Span | None:
    """Where a word is first written in it."""
    start = span.source.text.find(word, span.start, span.end)
    return Span(span.source, start, start + len(word)) if start >= 0 else None


def counted(count: int, noun: str) -> str:
    """`1 argument`, `2 arguments`."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


class DiagnosticSink:
    """Collects independent errors, so that one run shows them all."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except SpecError as error:
            self.found += error.diagnostics

    def raise_any(self) -> None:
        if self.found:
            raise SpecError(
                *sorted(dict.fromkeys(self.found), key=lambda d: d.labels[0].span.start if d.labels else -1)
            )
