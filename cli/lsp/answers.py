"""A request and the Analysis of its file in; the protocol's answer out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from eqc.grammar.diagnostics import Diagnostic, Fix, Span
from eqc.grammar.documents import is_document

from . import rename
from .analysis import Analysis, Occurrence, holds
from .completion import completions
from .positions import Positions
from .verdicts import Mark, Verdicts
from .workspace import Workspace, is_of_library

_MOST_SOURCES = 4


@dataclass(frozen=True)
class Context:
    analysis: Analysis
    workspace: Workspace
    positions: Positions
    verdicts: Verdicts

    def offset(self, position: types.Position) -> int:
        return self.positions.offset(self.analysis.source, position)

    def occurrence(self, position: types.Position) -> Occurrence | None:
        return self.analysis.occurrence_at(self.offset(position))

    def touches(self, chosen: types.Range, span: Span) -> bool:
        return self.offset(chosen.start) <= span.end and span.start <= self.offset(chosen.end)


def diagnostics(analysis: Analysis, marks: Iterable[tuple[Span, Mark]], positions: Positions) -> list[types.Diagnostic]:
    found = [_diagnostic(diagnostic, analysis, positions) for diagnostic in analysis.diagnostics]
    for span, mark in marks:
        levels = types.DiagnosticSeverity
        severity = levels.Hint if mark.passed else levels.Error if mark.is_wrong else levels.Information
        found.append(types.Diagnostic(positions.range(span), _told(mark), severity, mark.verdict, source="eqc"))
    return found


def _told(mark: Mark) -> str:
    return f"{mark.headline}\n{mark.details}".strip()


def _diagnostic(found: Diagnostic, analysis: Analysis, positions: Positions) -> types.Diagnostic:
    if found.labels and (culprit := found.labels[0].span).source is not analysis.source:
        found = replace(found, message=f"in {Path(culprit.source.name).name}:{culprit.line}: {found.message}")
    return positions.diagnostic(found, _place(found, analysis))


def _place(found: Diagnostic, analysis: Analysis) -> Span:
    """One that lies in another file is shown where this one names that."""
    source, spans = analysis.source, [label.span for label in found.labels]
    if own := [span for span in spans if span.source is source]:
        return own[0]
    imports = analysis.spec.imports.get(source.name, {})
    for word in (word for word, name in imports.items() if spans and name == spans[0].source.name):
        if line := re.search(rf"(?:import\s+|\{{){re.escape(word)}\b\}}?", source.text):
            return Span(source, *line.span())
    return Span(source, 0, len(source.lines[0]))


def _hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    offset = context.offset(params.position)
    found = context.analysis.describe(offset)
    blocks = [_fenced("text", found.facts)] if found else []
    blocks += [_fenced("latex", map(_quoted, found.sources[:_MOST_SOURCES]))] if found and found.sources else []
    for span, mark in () if context.occurrence(params.position) else context.verdicts.shown(context.analysis):
        blocks += [_fenced("text", [_told(mark)])] if holds(span, replace(span, start=offset, end=offset)) else []
    content = types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join(blocks))
    return types.Hover(content, context.positions.range(found.span) if found else None) if blocks else None


def _quoted(statement: Span) -> str:
    """In a spec, with the comments above it and beside it, which say what it means."""
    lines, first = statement.source.lines, statement.line - 1
    if is_document(statement.source.name):
        return statement.text
    while first and lines[first - 1].lstrip().startswith("%"):
        first -= 1
    return "\n".join(map(str.strip, lines[first : replace(statement, start=statement.end).line]))


def _fenced(language: str, lines: Iterable[str]) -> str:
    """Nothing in a user's text can end the block."""
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _definition(context: Context, params: types.DefinitionParams) -> list[types.Location]:
    analysis, offset = context.analysis, context.offset(params.position)
    if occurrence := analysis.occurrence_at(offset):
        return list(map(context.positions.location, analysis.definitions(occurrence)))
    line = analysis.source.lines[Span(analysis.source, offset, offset).line - 1]
    files = (analysis.imported(word, analysis.source) for word in re.findall(r"\bimport\s+([\w.-]+)", line))
    return [context.positions.location(Span(file, 0, 0)) for file in files if file]


def _references(context: Context, params: types.ReferenceParams) -> list[types.Location]:
    if (chosen := context.occurrence(params.position)) is None:
        return []
    homes = [] if params.context.include_declaration else context.analysis.definitions(chosen)
    spans = rename.references(context.analysis, chosen, context.workspace)
    starts = {(span.source.name, span.start) for span in homes}
    return [context.positions.location(x) for x in spans if (x.source.name, x.start) not in starts]


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except rename.Refused as refusal:
        raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed) from None


def _chosen(context: Context, position: types.Position) -> Occurrence:
    if (chosen := context.occurrence(position)) is None:
        raise rename.Refused("there is no name here, or its line has an error")
    return chosen


def _prepare_rename(context: Context, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
    with _refusing():
        chosen = _chosen(context, params.position)
        text = rename.placeholder(context.analysis, chosen)
        return types.PrepareRenamePlaceholder(context.positions.range(chosen.span), text)


def _rename(context: Context, params: types.RenameParams) -> types.WorkspaceEdit:
    with _refusing():
        chosen = _chosen(context, params.position)
        return context.positions.edit(rename.rename(context.analysis, chosen, params.new_name, context.workspace))


def _completion(context: Context, params: types.CompletionParams) -> list[types.CompletionItem]:
    found, to_range = completions(context.analysis, context.offset(params.position)), context.positions.range
    return [
        types.CompletionItem(
            x.label,
            kind=x.kind,
            detail=x.detail,
            sort_text=f"{position:04}",
            filter_text=f"\\{x.label}" if x.edit.span.text.startswith("\\") else x.label,
            text_edit=types.TextEdit(to_range(x.edit.span), x.edit.text),
            additional_text_edits=[types.TextEdit(to_range(edit.span), edit.text) for edit in x.others],
        )
        for position, x in enumerate(found)
    ]


def _quick_fixes(context: Context, params: types.CodeActionParams) -> list[types.CodeAction]:
    analysis, found = context.analysis, list[types.CodeAction]()
    editable = [source for name, source in analysis.sources.items() if not is_of_library(name)]
    for diagnostic in (x for x in analysis.diagnostics if context.touches(params.range, _place(x, analysis))):
        shown = [_diagnostic(diagnostic, analysis, context.positions)]
        for fix in (hint for hint in diagnostic.hints if isinstance(hint, Fix)):
            if fix.edits and all(edit.span.source in editable for edit in fix.edits):
                edit = context.positions.edit(fix.edits)
                found.append(types.CodeAction(str(fix), types.CodeActionKind.QuickFix, shown, edit=edit))
    return found


def _inlay_hints(context: Context, params: types.InlayHintParams) -> list[types.InlayHint]:
    found = []
    for span, mark in context.verdicts.shown(context.analysis):
        line = replace(span, start=span.end).line - 1
        end = span.source.starts[line] + len(span.source.lines[line])
        if params.range.start.line <= line <= params.range.end.line:
            position = context.positions.range(replace(span, end=end)).end
            found.append(types.InlayHint(position, mark.headline, tooltip=mark.details or None, padding_left=True))
    return found


REQUESTS: dict[str, tuple[Callable[[Context, Any], object], object]] = {
    types.TEXT_DOCUMENT_HOVER: (_hover, None),
    types.TEXT_DOCUMENT_DEFINITION: (_definition, None),
    types.TEXT_DOCUMENT_REFERENCES: (_references, None),
    types.TEXT_DOCUMENT_PREPARE_RENAME: (_prepare_rename, None),
    types.TEXT_DOCUMENT_RENAME: (_rename, None),
    types.TEXT_DOCUMENT_COMPLETION: (_completion, types.CompletionOptions(["\\", "{"])),
    types.TEXT_DOCUMENT_CODE_ACTION: (_quick_fixes, types.CodeActionOptions([types.CodeActionKind.QuickFix])),
    types.TEXT_DOCUMENT_INLAY_HINT: (_inlay_hints, None),
}
"""For each, what answers it, and the options that the server announces."""
