"""A document in; the text of its model's spec out, or errors that point into the document."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import PurePath

from eqc.compiler.document.page import Page, read_page
from eqc.compiler.driver.bind_sizes import try_sizes
from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.spec import elaborate
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, Label, Source, Span, SpecError
from eqc.grammar.keywords import OBJECTIVES, Keyword

from .batches import Batches
from .entries import Entry
from .first_values import with_first_values
from .names import Forms
from .notation import Convention, Notation
from .selection import Selection, question


@dataclass(frozen=True)
class Extraction:
    text: str
    """Each statement ends with a remark that says where it stands in the document."""
    taken: tuple[tuple[str, str, str], ...]
    """For each that is no comment: its place, its text, and what it rests on besides its formula."""


def trains(page: Page, section: str) -> bool:
    """Do its comments say what a step of training is?"""
    own = (statement for _, name, statement in page.statements if name in ("", section) or not section)
    return any(statement.keyword in (*OBJECTIVES, Keyword.UPDATE) for statement in own)


def extract(source: Source, section: str, importer: Importer) -> Extraction:
    page = read_page(source, importer)
    if page.errors:
        raise SpecError(*page.errors)
    selection = Selection(source, importer, page, _section(source, page, section))
    if not (entries := _once(selection.entries())):
        hint = "comments that start with `eqc:` give the data and the loss"
        raise SpecError(Diagnostic(Code.DEFINITION, f"{source.name} defines no model", hints=(hint,)))
    entries = with_first_values(entries, selection.names)
    forms = Forms(selection.names, selection.shapes, [entry.statement for entry in entries])

    def reading(unusual: Collection[Convention]) -> _Reading:
        return _Reading(source, importer, forms, [Notation(entry, page, forms, unusual) for entry in entries])

    met = list(dict.fromkeys(convention for part in reading(()).parts for convention in part.open))
    chosen = _only([reading(unusual) for count in range(len(met) + 1) for unusual in combinations(met, count)])
    own = (entry for entry in chosen.entries if entry.formula)
    taken = ((place(x.span), " ".join(map(str.strip, x.lines)), "; ".join(x.notes)) for x in own)
    return Extraction(chosen.text, tuple(taken))


def place(span: Span) -> str:
    cell = f" cell {span.source.cell}" if span.source.cell else ""
    name = "".join(filter(str.isprintable, PurePath(span.source.name).name))
    return f"{name}{cell}:{span.line}"


def _section(source: Source, page: Page, wanted: str) -> str:
    known = list(dict.fromkeys(page.sections))
    if wanted in known or not (wanted or known[1:]):
        return wanted or "".join(known)
    problem = f"has no section {wanted}" if wanted else "has several sections"
    message = f"{source.name} {problem}; write {source.name}:NAME (its sections: {', '.join(known) or 'none'})"
    raise SpecError(Diagnostic(Code.SECTION, message))


def _once(entries: Sequence[Entry]) -> list[Entry]:
    """A page may repeat itself."""
    first = {entry.statement: entry for entry in reversed(entries)}
    return [entry for entry in entries if not entry.formula or first[entry.statement] is entry]


@dataclass(frozen=True)
class _Reading:
    document: Source
    importer: Importer
    forms: Forms
    parts: Sequence[Notation]

    @cached_property
    def entries(self) -> list[Entry]:
        return Batches(self.forms, [part.entry for part in self.parts]).apart()

    @cached_property
    def text(self) -> str:
        return "".join(f"{line}  % {place(span)}\n" for line, span in self._lines())

    def _lines(self) -> Iterator[tuple[str, Span]]:
        for entry in self.entries:
            yield from zip(entry.lines, entry.spans, strict=True)

    @cached_property
    def faults(self) -> tuple[list[Diagnostic], int]:
        """Its errors, and how many warnings it has. Sizes that agree only in value get one."""
        sink = DiagnosticSink()
        with sink.caught():
            source = Source(self.document.name + "#", self.text)
        if sink.found:
            return sink.found, 0
        found = elaborate(source, "", {}, lambda word, at: self.importer(word, self.document if at is source else at))
        sink.found += found.errors
        with sink.caught():
            try_sizes(found.program, sink)
        return [self._located(error, source) for error in dict.fromkeys(sink.found)], len(found.program.warnings)

    def _located(self, error: Diagnostic, source: Source) -> Diagnostic:
        lines, labels, shown = list(self._lines()), list[Label](), dict[str, None]()
        for label in error.labels:
            if label.span.source is source:
                line, span = lines[min(label.span.line, len(lines)) - 1]
                shown[f"line {span.line} was read as  {line.strip()}"] = None
                label = Label(span, label.text)
            labels.append(label)
        return replace(error, labels=tuple(labels), hints=(*error.hints, *shown), edits=())


def _only(readings: Sequence[_Reading]) -> _Reading:
    """The one whose shapes fit."""
    fitting = [reading for reading in readings if not reading.faults[0]]
    if not fitting:
        raise SpecError(*min((reading.faults[0] for reading in readings), key=_gravity))
    first, *others = (x for x in fitting if x.faults[1] == min(reading.faults[1] for reading in fitting))
    sink = DiagnosticSink()
    for position, part in enumerate(first.parts):
        versions = [reading.parts[position] for reading in (first, *others)]
        if differing := [x for x in part.open if any(other.open.get(x) != part.open[x] for other in versions)]:
            sink.found += _asked(versions, differing).diagnostics
    sink.raise_any()
    return first


def _gravity(errors: Sequence[Diagnostic]) -> tuple[int, int]:
    """An error that is no mismatch of shapes is there in every reading, and hides the others."""
    return sum(error.code in (Code.SHAPE_MISMATCH, Code.EXAMPLE_INDEX) for error in errors), len(errors)


def _asked(versions: Sequence[Notation], differing: Sequence[Convention]) -> SpecError:
    """The answer is a comment that restates the line. In a function, that is the first line which differs."""
    columns = list(zip(*(version.entry.lines for version in versions), strict=True))
    at = next(k for k, lines in enumerate(columns) if len(set(lines)) > 1)
    cases = (" and ".join(version.open[x] for x in differing if x in version.open) for version in versions)
    answers = {line.strip().removesuffix(" where"): f"if {case}" for line, case in zip(columns[at], cases, strict=True)}
    span = versions[0].entry.spans[at]
    return question(f"nothing says {differing[0].question}", span, [(case, line) for line, case in answers.items()])
