"""Finds the statements and the displayed equations in a LaTeX or Markdown document, and follows its macros."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from .codes import Code
from .diagnostics import Source, Span, SpecError, error_at
from .macros import DEFINERS, Macro, define
from .scan import Atom, Line, atoms_in, scan

SUFFIXES = (".tex", ".md", ".markdown")
DEEPEST_INPUT, MOST_INPUTS = 16, 1000
DISPLAYS = "equation|align|alignat|flalign|eqnarray|gather|multline|displaymath"
INPUT = re.compile(r"\\(?:input|include|subfile|usepackage)\s*(?:\[[^\]\n]*\])?(?:\{\s*([^{}\n]*?)\s*\}| +([\w./-]+))")

_LITERAL = r"\\begin\{(?P<literal>[vV]erbatim\*?|lstlisting|minted|comment)\}|\\verb\*?(?P<mark>\W)|\\iffalse\b"
_SHARED = rf"\\begin\{{(?P<display>(?:{DISPLAYS})\*?)\}}|\$\$|\\[a-zA-Z]+|\\."
_LATEX = re.compile(rf"%[^\n]*|\\end\{{document\}}|{_LITERAL}|{_SHARED}|\$(?:\\.|[^$\\\n])+\$", re.DOTALL)
_MARKDOWN = re.compile(
    rf"^ {{0,3}}(?P<fence>```++|~~~++) *+(?P<language>\w*+).*\n|(?<!`)`++[^`\n]++`+|<!--|{_SHARED}", re.MULTILINE
)
_DIRECTIVE = re.compile(r"(?:%+|<!--)\s*eqc: ?")
_ARGUMENT = re.compile(r"\s*(?:\*|=|#\d|\[[^\]]*\]|(?P<word>\\[a-zA-Z@]+|\\.)|(?P<group>\{))")
_BRACE = re.compile(r"\\.|%[^\n]*|[{}]", re.DOTALL)
_QUOTE = re.compile(r"^ {0,3}>", re.MULTILINE)
_PAIRED = "\\DeclarePairedDelimiter"
_USUAL = r"\def\ensuremath#1{#1} \def\xspace{} \def\intertext#1{} \def\lefteqn#1{#1} \def\MoveEqLeft{} \def\qedhere{}"

Includer = Callable[[str, Source], Source | None]


@dataclass(frozen=True)
class Piece:
    """Statements of the language, as `lines`; or a display, as `atoms`; or an error."""

    span: Span
    macros: dict[str, Macro] = field(default_factory=dict)
    lines: list[Line] | None = None
    atoms: list[Atom] | None = None
    error: SpecError | None = None


def is_document(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def pieces(source: Source, include: Includer) -> Iterator[Piece]:
    reader = _Reader(include, source.name.lower().endswith(".tex"))
    define(atoms_in(Span(Source("", _USUAL), 0, len(_USUAL))), reader.macros)
    return reader.read(source, (source.name,))


class _Reader:
    def __init__(self, include: Includer, is_latex: bool) -> None:
        self.include, self.is_latex, self.inputs = include, is_latex, 0
        self.macros: dict[str, Macro] = {}
        """Replaced at each definition, so that a piece keeps those of its own place."""

    def read(self, source: Source, chain: tuple[str, ...]) -> Iterator[Piece]:
        text, at = source.text, 0
        while found := (_LATEX if self.is_latex else _MARKDOWN).search(text, at):
            word, at, groups = found[0], found.end(), found.groupdict()
            if word == "\\end{document}":
                return
            if word in DEFINERS:
                at = self._define(source, found.start())
            elif self.is_latex and (given := INPUT.match(text, found.start())):
                yield from self._input(given[1] or given[2] or "", Span(source, *given.span()), chain)
            elif word[0] == "%" and _DIRECTIVE.match(word):
                spans = list(_comments(source, found.start()))
                at = spans[-1].end
                yield Piece(spans[0], self.macros, scan(source, spans))
            elif word == "<!--":
                end, at = _until(text, "-->", at)
                if start := _DIRECTIVE.match(text, found.start()):
                    yield Piece(span := Span(source, start.end(), end), self.macros, scan(source, [span]))
            elif groups.get("fence"):
                end, at = _until(text, rf"(?m)^ {{0,3}}{groups['fence']}", at)
                span = Span(source, found.end(), end)
                if groups["language"] == "eq":
                    yield Piece(span, self.macros, scan(source, [span]))
                elif groups["language"] == "math":
                    yield from self._display(span)
            elif groups.get("literal") or groups.get("mark") or word == "\\iffalse":
                closing = f"\\end{{{groups['literal']}}}" if groups["literal"] else groups["mark"]
                at = _until(text, re.escape(closing) if closing else r"\\(fi|else)\b", at)[1]
            elif display := self._display_at(source, found):
                at = display.end
                yield from self._display(display)

    def _display_at(self, source: Source, found: re.Match[str]) -> Span | None:
        """The whole of the display that this opens, itself or through a macro."""
        text, word, start = source.text, found[0], found.start()
        if word == "\\[" and not self.is_latex and text[text.rfind("\n", 0, start) + 1 : start].strip():
            return None  # within a line of Markdown, it is a bracket
        opening = self._spelled(word)
        if not re.search(rf"\\begin\{{({DISPLAYS})|\\\[|\$\$", opening):
            return None
        closing, end = rf"\\end\{{(?:{DISPLAYS})\*?\}}|\\\]|(?<=[^$])\$\$", found.end()
        if word in self.macros and re.search(closing, opening):
            return Span(source, start, _after_arguments(text, end, self.macros[word].arity))
        closers = [name for name in self.macros if re.fullmatch(closing, self._spelled(name))]
        pattern = "|".join([closing, *(re.escape(name) + "(?![a-zA-Z])" for name in closers)])
        ends = (m for m in re.compile(rf"({pattern})|\\.|%[^\n]*").finditer(text, end) if m[1])
        return Span(source, start, next((m.end() for m in ends), len(text)))

    def _spelled(self, word: str) -> str:
        return "".join(atom.text for atom in self.macros[word].body) if word in self.macros else word

    def _display(self, span: Span) -> Iterator[Piece]:
        """Markdown has no preamble, so macros are defined in displays too."""
        text, at, atoms = span.source.text, span.start, list[Atom]()
        for found in re.compile(r"%[^\n]*|\\[a-zA-Z]+|\\.").finditer(text, span.start, span.end):
            if found.start() >= at and found[0] in DEFINERS:
                atoms += atoms_in(Span(span.source, at, found.start()))
                at = self._define(span.source, found.start())
            elif _DIRECTIVE.match(found[0]):
                yield Piece(span, self.macros, scan(span.source, list(_comments(span.source, found.start()))[:1]))
        atoms += atoms_in(Span(span.source, min(at, span.end), span.end))
        if not self.is_latex and _QUOTE.match(text, span.start - span.column + 1):
            quotes = (found.span() for found in _QUOTE.finditer(text, span.start, span.end))
            marks = {place for ends in quotes for place in range(*ends)}
            atoms = [atom for atom in atoms if atom.span.start not in marks]
        yield Piece(span, self.macros, atoms=atoms)

    def _define(self, source: Source, start: int) -> int:
        """Gives where the definition ends. One that is beyond this reader leaves its command unknown."""
        word = re.compile(r"\\[a-zA-Z]+").match(source.text, start)
        assert word
        end = _after_arguments(source.text, word.end(), 3 if word[0] == _PAIRED else 2)
        atoms, new = atoms_in(Span(source, start, end)), dict[str, Macro]()
        with suppress(SpecError):
            define(atoms, new, self.macros)
        self.macros = self.macros | new
        return end

    def _input(self, name: str, span: Span, chain: tuple[str, ...]) -> Iterator[Piece]:
        source, self.inputs = self.include(name, span.source), self.inputs + 1
        if source is None:
            if not span.text.startswith("\\usepackage"):
                yield Piece(span, error=error_at(Code.IMPORT, f"there is no file {name} beside the document", span))
        elif source.name in chain or len(chain) > DEEPEST_INPUT or self.inputs > MOST_INPUTS:
            limits = f"inputs may nest {DEEPEST_INPUT} deep, and number {MOST_INPUTS}"
            raise error_at(Code.IMPORT, f"{name} is read within itself, or too often", span, limits)
        else:
            yield from self.read(source, (*chain, source.name))


def _until(text: str, pattern: str, start: int) -> tuple[int, int]:
    found = re.compile(pattern).search(text, start)
    return found.span() if found else (len(text), len(text))


def _comments(source: Source, start: int) -> Iterator[Span]:
    """What the `% eqc:` lines that follow each other say."""
    while found := re.compile(rf"{_DIRECTIVE.pattern}(.*)\n?[ \t]*").match(source.text, start):
        yield Span(source, *found.span(1))
        start = found.end()


def _after_arguments(text: str, at: int, count: int) -> int:
    """Stars, parameters and options do not count."""
    while count and (found := _ARGUMENT.match(text, at)):
        at, depth = found.end(), int(bool(found["group"]))
        count -= bool(found["word"] or found["group"])
        while depth and (brace := _BRACE.search(text, at)):
            at, depth = brace.end(), depth + (brace[0] == "{") - (brace[0] == "}")
        at = len(text) if depth else at
    return at
