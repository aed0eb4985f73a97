"""An occurrence in; the others of its name, in every file, and the edits that rename it out.

The edited texts are read again, and the edits are refused unless they then mean what they did.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from eqc.compiler.elaborate.names.scopes import Symbol
from eqc.grammar.diagnostics import Edit, Severity, Span
from eqc.grammar.documents import is_document
from eqc.grammar.keywords import Keyword
from eqc.grammar.scan import atoms_in

from .analysis import Analysis, Occurrence, holds, letter_span, same_letter
from .documents import DocumentAnalysis
from .files import analyse
from .respelling import applied, label_in, read_name, respelled, written
from .specs import SpecAnalysis
from .workspace import Workspace, is_of_library, path_of

_NAMING_SETTING = r"\b(?:stop-on|policy)\s*=\s*(?:\\\w+\{)?(%s)(?![\w-])"


class Refused(Exception):
    """Its text says why, to the user."""


def references(analysis: Analysis, chosen: Occurrence, workspace: Workspace) -> list[Span]:
    found = (x.span for file in _files(analysis, chosen, workspace) for x in file.occurrences if x.name == chosen.name)
    return list({(path_of(span.source.name), span.start): span for span in found}.values())


def _files(analysis: Analysis, chosen: Occurrence, workspace: Workspace) -> list[Analysis]:
    """Those that may use the name."""
    homes = [span.source.name for span in analysis.definitions(chosen)[:1] if not is_of_library(span.source.name)]
    readers = (spec for home in homes if not is_document(home) for spec in workspace.readers(Path(home)))
    return [analysis, *(analyse(spec) for spec in readers if spec.name != analysis.spec.name)]


def placeholder(analysis: Analysis, chosen: Occurrence) -> str:
    """The name as the user is to edit it."""
    homes = analysis.definitions(chosen)
    is_of_document = isinstance(analysis, DocumentAnalysis)
    if not (homes or is_of_document) or any(is_of_library(span.source.name) for span in homes):
        raise Refused(f"{written(chosen)} belongs to the language or to its library")
    if is_of_document and (imported := [span for span in homes if not is_document(span.source.name)]):
        raise Refused(f"{written(chosen)} is imported; rename it in {_place(imported[0])}")
    return written(chosen)


def rename(analysis: Analysis, chosen: Occurrence, text: str, workspace: Workspace) -> list[Edit]:
    old, new = placeholder(analysis, chosen), read_name(text)
    if new is None:
        raise Refused(rf"{text} is not a name; write one such as U, \theta, W_{{\text{{in}}}} or loss")
    if new.sup:
        raise Refused("a superscript is kept as it is; give the new name without one")
    files, edits = _files(analysis, chosen, workspace), dict[tuple[Path, int, int], Edit]()
    for file in files:
        _require_all_found(file, chosen, type(file) is type(analysis))
        for rival in file.rivals(chosen.name):
            if replace(rival.symbol.stem, primes=rival.primes) == new.stem and rival.label == label_in(new):
                raise Refused(f"{text} is a name already, in {_place(rival.span)}")
        own = (edit for x in file.occurrences if x.name == chosen.name for edit in respelled(x, new))
        for edit in (*own, *_settings(file, chosen, new)):
            edits[path_of(edit.span.source.name), edit.span.start, edit.span.end] = edit
    _require_same_meaning(files, list(edits.values()), workspace, f"renaming {old} to {text}")
    return list(edits.values())


def _place(span: Span) -> str:
    return f"{Path(span.source.name).name}:{span.line}"


def _require_all_found(file: Analysis, chosen: Occurrence, shares_names: bool) -> None:
    """Each of its letters must be known for this name, or for something else. A document shares none with a spec."""
    if errors := [x for x in file.diagnostics if x.severity == Severity.ERROR]:
        where = _place(errors[0].labels[0].span) if errors[0].labels else Path(file.spec.name).name
        raise Refused(f"mend the error in {where} first: {errors[0].message}")
    stem, known = chosen.symbol.stem, file.occurrences if shares_names else []
    spans = {letter_span(x.symbol) for x in known}
    words = [letter_span(x.symbol) for x in known if x.symbol.base and x.symbol.base.run]
    labels = [x.symbol.span for x in known if stem.text in x.label + x.above]
    alike = (x for x in file.symbols if same_letter(x.stem, stem) and (stem.text[1:] or not x.upright))
    for span in (span for span in map(letter_span, alike) if span not in spans):
        is_explained = is_of_library(span.source.name) or any(holds(other, span) for other in (*words, *labels))
        if not is_explained and file.may_be(chosen.name, span):
            raise Refused(f"eqc cannot tell whether the {span.text} in {_place(span)} is this name")
    for span in file.unread():
        if any(atom.text.lstrip("\\") == stem.text for atom in atoms_in(span)):
            raise Refused(f"the formula in {_place(span)} may have this name, and is not read")


def _settings(file: Analysis, chosen: Occurrence, new: Symbol) -> Iterator[Edit]:
    """`train with` has a name by its spelling outside the file."""
    if isinstance(file, SpecAnalysis) and (key := file.key_of(chosen.name)):
        spelling = "_".join(filter(None, (new.stem.ascii, label_in(new))))
        for span in (x.span for x in file.statements if x.keyword == Keyword.TRAIN):
            for found in re.compile(_NAMING_SETTING % re.escape(key)).finditer(span.source.text, span.start, span.end):
                yield Edit(Span(span.source, *found.span(1)), spelling)


def _require_same_meaning(files: Sequence[Analysis], edits: Sequence[Edit], workspace: Workspace, what: str) -> None:
    texts = dict(workspace.unsaved)
    for path, source in {path_of(edit.span.source.name): edit.span.source for edit in edits}.items():
        text = applied(source.text, [edit for edit in edits if path_of(edit.span.source.name) == path])
        if text is None:
            raise Refused(f"{what} cannot be done where the name stands in its own subscript")
        texts[path] = text
    for before in files:
        after = analyse(Workspace(texts).spec(Path(before.spec.name)))
        if errors := [x for x in after.diagnostics if x.severity == Severity.ERROR]:
            where = f" in {_place(errors[0].labels[0].span)}" if errors[0].labels else ""
            raise Refused(f"{what} would give an error{where}: {errors[0].message}")
        if after.meaning() != before.meaning():
            raise Refused(f"{what} would change how {Path(before.spec.name).name} is read")
