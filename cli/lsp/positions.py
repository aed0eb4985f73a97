"""Spans and diagnostics in; the protocol's ranges, diagnostics and edits out. An editor counts in units of its own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from eqc.grammar.diagnostics import Diagnostic, Edit, Severity, Source, Span

from .workspace import path_of

_SEVERITIES = {Severity.ERROR: types.DiagnosticSeverity.Error, Severity.WARNING: types.DiagnosticSeverity.Warning}


@dataclass(frozen=True)
class Positions:
    codec: PositionCodec
    uris: Mapping[Path, str]
    """Those of the open files, as the editor spells them."""

    def offset(self, source: Source, position: types.Position) -> int:
        if position.line >= len(source.lines):
            return len(source.text)
        line, column, units = source.lines[position.line], 0, 0
        while column < len(line) and units < position.character:
            column, units = column + 1, units + self.codec.client_num_units(line[column])
        return source.starts[position.line] + column

    def range(self, span: Span) -> types.Range:
        return types.Range(self._start(span), self._start(replace(span, start=span.end)))

    def _start(self, span: Span) -> types.Position:
        before = span.source.lines[span.line - 1][: span.column - 1]
        return types.Position(span.line - 1, self.codec.client_num_units(before))

    def uri(self, source: Source) -> str:
        path = path_of(source.name)
        return self.uris.get(path) or path.as_uri()

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source), self.range(span))

    def diagnostic(self, found: Diagnostic, place: Span) -> types.Diagnostic:
        own = [label.text for label in found.labels if label.span == place and label.text]
        others = [
            types.DiagnosticRelatedInformation(self.location(label.span), label.text or found.message)
            for label in found.labels
            if label.span != place and label.span.source.cell is None
        ]
        message = "\n".join([found.message, *own, *found.hints])
        severity = _SEVERITIES[found.severity]
        return types.Diagnostic(self.range(place), message, severity, found.code.value, None, "eqc", None, others)

    def edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        changes = dict[str, list[types.TextEdit]]()
        for edit in edits:
            changes.setdefault(self.uri(edit.span.source), []).append(types.TextEdit(self.range(edit.span), edit.text))
        return types.WorkspaceEdit(changes)
