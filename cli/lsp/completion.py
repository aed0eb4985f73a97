"""A place in a file in; what could be typed there out: names, the prelude's words, commands, keywords and imports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsprotocol.types import CompletionItemKind as Kind

from eqc.compiler.elaborate.claims import prelude_names
from eqc.compiler.elaborate.names.library import import_edit, library_words
from eqc.compiler.elaborate.names.unknown_name import spelling_of
from eqc.equations import importable_files
from eqc.grammar.diagnostics import Edit, Span
from eqc.grammar.documents import is_document
from eqc.grammar.keywords import KEYWORDS
from eqc.grammar.vocabulary import COMMANDS, GREEK

from .analysis import Analysis, Offer

_IMPORT = re.compile(r"(?:^|eqc:)\s*import\s+([\w-]*)$")
_IN_WORD = re.compile(r"\\(?:operatorname|mathrm|text)\{([\w ]*)$")
_TYPED = re.compile(r"\\?[A-Za-z]*$")
_WORD = re.compile(r"\\(?:operatorname|mathrm)\{([\w ]+)\}")
_IN_FORMULA = re.compile(r"eqc:|\$|\\[\[(]")


@dataclass(frozen=True)
class Completion:
    label: str
    edit: Edit
    kind: Kind
    detail: str = ""
    others: tuple[Edit, ...] = ()


def completions(analysis: Analysis, offset: int) -> list[Completion]:
    """The file's own names come first."""
    here = Span(analysis.source, offset, offset)
    line = analysis.source.lines[here.line - 1][: here.column - 1]
    if typed := _IMPORT.search(line):
        return list(_imports(Path(analysis.spec.name), Span(here.source, offset - len(typed[1]), offset)))
    if not _is_in_formula(analysis, line, offset):
        return []
    in_word, found = _IN_WORD.search(line), dict[str, Completion]()
    start = in_word.start(1) if in_word else next(_TYPED.finditer(line)).start()
    span = Span(here.source, offset - len(line) + start, offset)
    for offer, kind, others in _offers(analysis, offset, not line[:start].strip()):
        word = _WORD.fullmatch(offer.text)
        if text := (word and word[1]) if in_word else offer.text:
            found.setdefault(text, Completion(offer.key, Edit(span, text), kind, offer.detail, others))
    return list(found.values())


def _is_in_formula(analysis: Analysis, line: str, offset: int) -> bool:
    if not is_document(analysis.spec.name):
        return not re.search(r"(?<!\\)%", line)
    return bool(_IN_FORMULA.search(line)) or analysis.is_displayed(offset)


def _imports(path: Path, span: Span) -> Iterator[Completion]:
    files = dict.fromkeys(importable_files(), "in the library")
    files |= {other.stem: "beside this file" for other in path.parent.glob("*.eq") if other != path}
    return (Completion(name, Edit(span, name), Kind.Module, where) for name, where in files.items())


def _offers(analysis: Analysis, offset: int, starts_line: bool) -> Iterator[tuple[Offer, Kind, tuple[Edit, ...]]]:
    is_spec = not is_document(analysis.spec.name)
    for offer in analysis.offers(offset):
        yield offer, Kind.Function if offer.is_function else Kind.Variable, ()
    for word in KEYWORDS if starts_line and is_spec else ():
        yield Offer(word, word, "", False), Kind.Keyword, ()
    for entity, definition in prelude_names().items():
        if entity.key.isidentifier():
            detail = definition.text if definition else "built in"
            offer = Offer(entity.key, spelling_of(entity), detail, entity.is_callable)
            yield offer, Kind.Function if entity.is_callable else Kind.Constant, ()
    for word, file in library_words().items() if is_spec else ():
        offer = Offer(word, rf"\operatorname{{{word}}}", f"import {file}", True)
        yield offer, Kind.Function, (import_edit(analysis.source, file),)
    for command in sorted(filter(str.isalpha, COMMANDS)):
        yield Offer(command, f"\\{command}", GREEK.get(command, ""), False), Kind.Operator, ()
