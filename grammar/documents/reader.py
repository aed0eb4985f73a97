"""What the readers of LaTeX and of Markdown share: following macros, and finding where a formula ends."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source, Span, SpecError, error_at
from eqc.grammar.macros import DEFINERS, Macro, define
from eqc.grammar.scan import Atom, atoms_in, scan

from .packages import usual_macros
from .pieces import Comment, Fault, Mathematics, Piece

DISPLAYS = "equation|align|alignat|flalign|eqnarray|IEEEeqnarray|gather|multline|displaymath|dmath"
DIRECTIVE = re.compile(r"(?:%+|<!--)\s*eqc: ?")
LONGEST_FORMULA, MOST_MACROS, MOST_UNCLOSED = 20_000, 5000, 100

_DIRECTIVE_LINE = re.compile(rf"{DIRECTIVE.pattern}(.*)\n?[ \t]*")
_ARGUMENT = re.compile(r"\s*+(?:\*|=|#\d|\[[^\]]{0,200}\]|(?P<word>\\[a-zA-Z@]+|\\.)|(?P<group>\{))")
_BRACE = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_COMMAND = re.compile(r"%[^\n]*|\\[a-zA-Z]+|\\.", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t>]*+\n")
_WORDS = r"(?:[A-Za-z]{2,}+[,.]? ){3}[A-Za-z]{2,}"
_PARAGRAPH = re.compile(
    rf"(?:^|[^\\{{\w]){_WORDS}|^#+ |\\(?:sub)*section|^[A-Z][a-z]{{2,}}[a-z ,]*+[.:]?$", re.MULTILINE
)
_LINE_OF_PROSE = re.compile(rf"\n[ \t]*+{_WORDS}[^\n=&]*+\n")
_WORDS_IN_BRACES = r"\\(?:[a-z]{0,6}text[a-z]*+|mbox|label|tag)\s*+\{[^{}]*+\}"
_TEXT = re.compile(rf"{_WORDS_IN_BRACES}|%[^\n]*")
_OPENS_DISPLAY = rf"\\\[|\\begin\{{(?:{DISPLAYS})\*?\}}|(?<=\s)\$\$"


class Reader:
    remark = r"%[^\n]*"
    """What is no part of a formula that it stands in."""

    def __init__(self) -> None:
        self._macros, self._is_lent = dict(usual_macros()), False
        self._unclosed_groups = 0

    @property
    def macros(self) -> dict[str, Macro]:
        """Those in force here. Later definitions leave what this gives as it is."""
        self._is_lent = True
        return self._macros

    def closing(self, text: str, opener: str, closer: str, start: int, end: int) -> re.Match[str] | None:
        """Where a display ends. One that is never closed would take in another of its kind, or prose."""
        found = self._first(
            text, closer, re.escape(opener) + ("(?![a-zA-Z])" if opener[-1].isalpha() else ""), start, end
        )
        if found is None:
            return None
        inside = _TEXT.sub("{}", text[start : found.start()])
        gap = _BLANK_LINE.search(inside)
        has_prose = (gap and _PARAGRAPH.search(inside, gap.start())) or (
            opener == "$$" and _LINE_OF_PROSE.search(inside)
        )
        return None if has_prose else found

    def inline_closing(self, text: str, opener: str, closer: str, start: int, end: int) -> re.Match[str] | None:
        """An inline formula holds neither a display nor the end of a paragraph."""
        barriers = [_BLANK_LINE.pattern, _OPENS_DISPLAY, re.escape(opener)]
        return self._first(text, rf"(?!(?<=\s)\$\$){closer}", "|".join(barriers), start, end)

    def _first(self, text: str, closer: str, barrier: str, start: int, end: int) -> re.Match[str] | None:
        marks = re.compile(rf"(?P<closer>{closer})|(?P<barrier>{barrier})|{_WORDS_IN_BRACES}|\\[\s\S]|{self.remark}")
        found = next((x for x in marks.finditer(text, start, min(end, start + LONGEST_FORMULA)) if x.lastgroup), None)
        return found if found and found["closer"] else None

    def mathematics(self, span: Span, is_inline: bool, marks: re.Pattern[str] | None = None) -> Iterator[Piece]:
        """`marks` are the format's own, inside the formula. Markdown has no preamble, so it may define macros."""
        text, at, atoms = span.source.text, span.start, list[Atom]()
        for found in _COMMAND.finditer(text, span.start, span.end):
            if found.start() >= at and found[0] in DEFINERS:
                atoms += atoms_in(Span(span.source, at, found.start()))
                at = self.define(span.source, found.start())
            elif directive := _DIRECTIVE_LINE.match(text, found.start(), found.end()):
                yield self.comment([Span(span.source, *directive.span(1))])
        atoms += atoms_in(Span(span.source, min(at, span.end), span.end))
        if marks:
            skipped = {k for found in marks.finditer(text, span.start, span.end) for k in range(*found.span())}
            atoms = [atom for atom in atoms if atom.span.start not in skipped]
        if atoms:
            yield Mathematics(span, atoms, self.macros, is_inline)

    def comment(self, spans: list[Span]) -> Comment:
        """The macros that it defines hold for the document too."""
        lines = scan(spans[0].source, spans)
        kept = [line for line in lines if not (line.atoms[0].text in DEFINERS and self._add(line.atoms))]
        return Comment(spans[0], kept, self.macros)

    def define(self, source: Source, start: int) -> int:
        """Gives where the definition ends. One that is beyond this reader leaves its command unknown."""
        word = _COMMAND.match(source.text, start)
        assert word
        end = self.after_arguments(source, word.end(), 3 if word[0] == "\\DeclarePairedDelimiter" else 2)
        self._add(atoms_in(Span(source, start, end)))
        return end

    def _add(self, atoms: list[Atom]) -> bool:
        new = dict[str, Macro]()
        used = {atom.text: self._macros[atom.text] for atom in atoms if atom.text in self._macros}
        try:
            define(atoms, new, used)
        except SpecError:
            return False
        if len(self._macros) + len(new.keys() - used.keys()) > len(usual_macros()) + MOST_MACROS:
            raise error_at(Code.LIMIT, f"a document may define {MOST_MACROS:,} macros", atoms[0].span)
        if self._is_lent:
            self._macros, self._is_lent = dict(self._macros), False
        self._macros |= new
        self.defined(new)
        return True

    def defined(self, macros: dict[str, Macro]) -> None:
        """A reader may take note of new ones."""

    def after_arguments(self, source: Source, at: int, count: int) -> int:
        """Stars, parameters and options do not count. A group that is never closed ends with its line."""
        while count and (found := _ARGUMENT.match(source.text, at)):
            count -= bool(found["word"] or found["group"])
            end = _group_end(source.text, found.end()) if found["group"] else found.end()
            if end is None:
                return self._unclosed_group(source, found.end())
            at = end
        return at

    def _unclosed_group(self, source: Source, start: int) -> int:
        self._unclosed_groups += 1
        if self._unclosed_groups > MOST_UNCLOSED:
            raise error_at(Code.LIMIT, f"over {MOST_UNCLOSED} braces are never closed", Span(source, start - 1, start))
        return until(source.text, "\n", start)[0]


def _group_end(text: str, start: int) -> int | None:
    depth = 1
    for mark in _BRACE.finditer(text, start, start + LONGEST_FORMULA):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            return mark.end()
    return None


def unclosed(span: Span) -> Fault:
    hint = f"a display holds no paragraph, and at most {LONGEST_FORMULA:,} characters"
    return Fault(span, error_at(Code.UNBALANCED, "this display is never closed", span, hint).diagnostics[0])


def until(text: str, pattern: str, start: int) -> tuple[int, int]:
    found = re.compile(pattern).search(text, start)
    return found.span() if found else (len(text), len(text))


def comment_lines(source: Source, start: int) -> list[Span]:
    """What the `% eqc:` lines that follow each other say."""
    spans = []
    while found := _DIRECTIVE_LINE.match(source.text, start):
        spans.append(Span(source, *found.span(1)))
        start = found.end()
    return spans
