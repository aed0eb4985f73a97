"""The outermost scope: the built-in names, and those of equations/prelude, each parsed when it is first looked up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from eqc.grammar.diagnostics import DiagnosticSink, Source, Span
from eqc.grammar.macros import ExpansionBudget
from eqc.grammar.parse import parse_lines
from eqc.grammar.scan import scan

from .clause import Clause
from .scopes import Entity, Scope, Stem
from .symbol_table import collect

_HEAD = re.compile(r"^(?:rule )?\\(?!end\b)(?:operatorname\{([\w ]+)\}|([A-Za-z]+))", re.MULTILINE)
"""Each statement starts a line with the one name that it defines."""


def _statements(source: Source) -> Iterator[tuple[Stem, Span]]:
    heads = list(_HEAD.finditer(source.text))
    ends = [*(head.start() for head in heads[1:]), len(source.text)]
    for head, end in zip(heads, ends, strict=True):
        yield Stem((head[1] or head[2]).replace(" ", "_")), Span(source, head.start(), end)


class Prelude(Scope):
    def __init__(self, builtins: Iterable[Entity], sources: Sequence[Source]) -> None:
        super().__init__(prelude=True)
        for entity in builtins:
            self.add(entity)
        self._texts = {stem: span for source in sources for stem, span in _statements(source)}
        self._read: dict[Stem, list[Entity]] = {}
        self.clauses: dict[Entity, list[Clause]] = {}

    def stems(self) -> Iterable[Stem]:
        return self.entities | self._texts

    def own(self, stem: Stem) -> Sequence[Entity]:
        if stem not in self._texts:
            return super().own(stem)
        if stem not in self._read:
            span, sink = self._texts[stem], DiagnosticSink()
            statements = parse_lines(scan(span.source, [span]), {}, ExpansionBudget(), sink)
            found = collect(statements, self.inside(), sink)
            sink.raise_any()
            self.clauses |= {e: [replace(c, scope=self) for c in clauses] for e, clauses in found.clauses.items()}
            self._read.setdefault(stem, list(found.clauses))
        return self._read[stem]

    def word(self, text: str) -> Entity:
        return self.own(Stem(text))[0]
