"""A LaTeX file, and those that it inputs, to pieces."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source, Span, error_at
from eqc.grammar.macros import DEFINERS

from .pieces import Fault, Heading, Piece, Prose
from .reader import DIRECTIVE, DISPLAYS, Reader, after_arguments, comment_lines, unclosed, until

DEEPEST_INPUT, MOST_INPUTS = 16, 1000
INPUT = re.compile(r"\\(?:input|include|subfile|usepackage)\s*(?:\[[^\]\n]*\])?(?:\{\s*([^{}\n]*?)\s*\}| +([\w./-]+))")

_LITERAL = (
    r"\\begin\{(?P<literal>[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture)\}|\\verb\*?(?P<mark>\W)|\\iffalse\b"
)
_MARKS = re.compile(
    rf"%[^\n]*|\\end\{{document\}}|{_LITERAL}|\\begin\{{(?:{DISPLAYS})\*?\}}|\$\$?|\\[a-zA-Z]+|\\.", re.DOTALL
)
_HEADINGS = {"\\chapter": 1, "\\section": 2, "\\subsection": 3, "\\subsubsection": 4}
_OPENS = re.compile(rf"\\begin\{{(?P<name>(?:{DISPLAYS})\*?)\}}|\\\[|\$\$")
_ENVIRONMENTS = ("\\newenvironment", "\\renewenvironment")

Includer = Callable[[str, Source], Source | None]
Finding = Generator[Piece, None, int | None]
"""Yields what starts at a mark, and gives where it ends. None if the mark is part of the prose."""


class LatexReader(Reader):
    def __init__(self, include: Includer) -> None:
        super().__init__()
        self.include, self.inputs = include, 0

    def read(self, source: Source, chain: tuple[str, ...] = ()) -> Iterator[Piece]:
        text, at, prose, chain = source.text, 0, 0, (*chain, source.name)
        while (found := _MARKS.search(text, at)) and found[0] != "\\end{document}":
            pieces, end = _collected(self._at(source, found, chain))
            if end is not None:
                yield Prose(Span(source, prose, found.start()))
                yield from pieces
                prose = end
            at = found.end() if end is None else end
        yield Prose(Span(source, prose, found.start() if found else len(text)))

    def _at(self, source: Source, found: re.Match[str], chain: tuple[str, ...]) -> Finding:
        text, word, (start, end) = source.text, found[0], found.span()
        if word in DEFINERS:
            return self.define(source, start)
        if word in _ENVIRONMENTS:
            return after_arguments(text, end, 3)
        if given := INPUT.match(text, start):
            yield from self._input(given[1] or given[2] or "", Span(source, *given.span()), chain)
            return given.end()
        if DIRECTIVE.match(word):
            yield self.comment(spans := comment_lines(source, start))
            return spans[-1].end
        if word[0] == "%":
            return end
        if word in _HEADINGS:
            yield Heading(Span(source, start, last := after_arguments(text, end, 1)), _HEADINGS[word])
            return last
        if found["literal"] or found["mark"] or word == "\\iffalse":
            closing = f"\\end{{{found['literal']}}}" if found["literal"] else found["mark"]
            return until(text, re.escape(closing) if closing else r"\\(fi|else)\b", end)[1]
        if word in ("$", "\\("):
            if (last_mark := self.closing(text, r"\$" if word == "$" else r"\\\)", end, len(text), True)) is None:
                return None
            yield from self.mathematics(Span(source, end, last_mark.start()), True)
            return last_mark.end()
        return (yield from self._display(source, found))

    def _display(self, source: Source, found: re.Match[str]) -> Finding:
        """The one that this opens, itself or through a macro."""
        text, word, (start, end) = source.text, found[0], found.span()
        if not (opening := _OPENS.search(spelled := self._spelled(word))):
            return None
        pattern = rf"\\end\{{{re.escape(opening['name'])}\}}" if opening["name"] else r"\\\]|\$\$"
        if word in self.macros and re.search(pattern, spelled[opening.end() :]):
            last = after_arguments(text, end, self.macros[word].arity)
        else:
            closers = (name for name in self.macros if re.fullmatch(pattern, self._spelled(name)))
            pattern = "|".join([pattern, *(re.escape(name) + "(?![a-zA-Z])" for name in closers)])
            if (closing := self.closing(text, pattern, end, len(text), False)) is None:
                yield unclosed(Span(source, start, end))
                return end
            last = closing.end()
        yield from self.mathematics(Span(source, start, last), False)
        return last

    def _spelled(self, word: str) -> str:
        return "".join(atom.text for atom in self.macros[word].body) if word in self.macros else word

    def _input(self, name: str, span: Span, chain: tuple[str, ...]) -> Iterator[Piece]:
        source, self.inputs = self.include(name, span.source), self.inputs + 1
        if source is None:
            if not span.text.startswith("\\usepackage"):
                yield Fault(span, error_at(Code.IMPORT, f"there is no TeX file {name}", span).diagnostics[0])
        elif source.name in chain or len(chain) > DEEPEST_INPUT or self.inputs > MOST_INPUTS:
            limits = f"inputs may nest {DEEPEST_INPUT} deep, and number {MOST_INPUTS}"
            raise error_at(Code.IMPORT, f"{name} is read within itself, or too often", span, limits)
        else:
            yield from self.read(source, chain)


def _collected(finding: Finding) -> tuple[list[Piece], int | None]:
    pieces = []
    try:
        while True:
            pieces.append(next(finding))
    except StopIteration as stop:
        return pieces, stop.value
