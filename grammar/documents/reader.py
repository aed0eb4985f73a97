"""What the readers of LaTeX and of Markdown share: following macros, and finding where a formula ends."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source, Span, SpecError, error_at
from eqc.grammar.macros import DEFINERS, Macro, define
from eqc.grammar.scan import Atom, atoms_in, scan

from .packages import usual_macros
from .pieces import Comment, Fault, Mathematics, Piece

DISPLAYS = "equation|align|alignat|flalign|eqnarray|gather|multline|displaymath"
DIRECTIVE = re.compile(r"(?:%+|<!--)\s*eqc: ?")

_ARGUMENT = re.compile(r"\s*(?:\*|=|#\d|\[[^\]]*\]|(?P<word>\\[a-zA-Z@]+|\\.)|(?P<group>\{))")
_BRACE = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_COMMAND = re.compile(r"%[^\n]*|\\[a-zA-Z]+|\\.")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_SENTENCE = re.compile(r"(?:^|[^\\{\w])(?:[A-Za-z]{2,}[,.]? ){3}[A-Za-z]{2,}|^#+ |\\(?:sub)*section", re.MULTILINE)
_TEXT = re.compile(r"\\(?:\w*text\w*|mbox|label|tag)\s*\{[^{}]*\}|%[^\n]*")
LONGEST_FORMULA = 20_000


class Reader:
    def __init__(self) -> None:
        self.macros: dict[str, Macro] = dict(usual_macros())
        """Replaced at each definition, so that a piece keeps those of its own place."""

    def closing(self, text: str, pattern: str, start: int, end: int, is_inline: bool) -> re.Match[str] | None:
        """Where a formula ends. One that is never closed would take in prose, or for an inline one a paragraph."""
        end = min(end, start + LONGEST_FORMULA)
        marks = re.compile(rf"({pattern})|\\.|(?<!\d)%[^\n$]*", re.DOTALL)
        if (found := next((mark for mark in marks.finditer(text, start, end) if mark[1]), None)) is None:
            return None
        gap = _BLANK_LINE.search(text, start, found.start())
        if gap and (is_inline or _SENTENCE.search(_TEXT.sub("", text[gap.start() : found.start()]))):
            return None
        return found

    def mathematics(self, span: Span, is_inline: bool, marks: re.Pattern[str] | None = None) -> Iterator[Piece]:
        """`marks` are the format's own, inside the formula. Markdown has no preamble, so a formula may define macros."""
        text, at, atoms = span.source.text, span.start, list[Atom]()
        for found in _COMMAND.finditer(text, span.start, span.end):
            if found.start() >= at and found[0] in DEFINERS:
                atoms += atoms_in(Span(span.source, at, found.start()))
                at = self.define(span.source, found.start())
            elif DIRECTIVE.match(found[0]):
                yield self.comment(comment_lines(span.source, found.start())[:1])
        atoms += atoms_in(Span(span.source, min(at, span.end), span.end))
        if marks:
            skipped = {k for found in marks.finditer(text, span.start, span.end) for k in range(*found.span())}
            atoms = [atom for atom in atoms if atom.span.start not in skipped]
        if atoms:
            yield Mathematics(span, atoms, self.macros, is_inline)

    def comment(self, spans: list[Span]) -> Comment:
        """The macros that it defines hold for the document too."""
        lines = scan(spans[0].source, spans)
        for line in (line for line in lines if line.atoms[0].text in DEFINERS):
            self._add(line.atoms)
        return Comment(spans[0], [line for line in lines if line.atoms[0].text not in DEFINERS], self.macros)

    def define(self, source: Source, start: int) -> int:
        """Gives where the definition ends. One that is beyond this reader leaves its command unknown."""
        word = _COMMAND.match(source.text, start)
        assert word
        end = after_arguments(source.text, word.end(), 3 if word[0] == "\\DeclarePairedDelimiter" else 2)
        self._add(atoms_in(Span(source, start, end)))
        return end

    def _add(self, atoms: list[Atom]) -> None:
        new = dict[str, Macro]()
        with suppress(SpecError):
            define(atoms, new, self.macros)
        self.macros = self.macros | new


def unclosed(span: Span) -> Fault:
    return Fault(span, error_at(Code.UNBALANCED, "this display is never closed", span).diagnostics[0])


def until(text: str, pattern: str, start: int) -> tuple[int, int]:
    found = re.compile(pattern).search(text, start)
    return found.span() if found else (len(text), len(text))


def comment_lines(source: Source, start: int) -> list[Span]:
    """What the `% eqc:` lines that follow each other say."""
    spans = []
    while found := re.compile(rf"{DIRECTIVE.pattern}(.*)\n?[ \t]*").match(source.text, start):
        spans.append(Span(source, *found.span(1)))
        start = found.end()
    return spans


def after_arguments(text: str, at: int, count: int) -> int:
    """Stars, parameters and options do not count. A group that is never closed ends with its line."""
    while count and (found := _ARGUMENT.match(text, at)):
        at, depth = found.end(), int(bool(found["group"]))
        count -= bool(found["word"] or found["group"])
        while depth and (brace := _BRACE.search(text, at, found.end() + LONGEST_FORMULA)):
            at, depth = brace.end(), depth + (brace[0] == "{") - (brace[0] == "}")
        if depth:
            return until(text, "\n", found.end())[0]
    return at
