"""A LaTeX file, and those that it inputs, to pieces."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Source, Span, error_at
from eqc.grammar.macros import DEFINERS, Macro
from eqc.grammar.scan import atoms_in

from .pieces import Fault, Heading, Mathematics, Piece, Prose
from .reader import DIRECTIVE, DISPLAYS, Reader, comment_lines, unclosed, until

DEEPEST_INPUT, MOST_INPUTS, MOST_CHARACTERS = 16, 1000, 1 << 23

_INPUT = re.compile(
    r"\\(?:input|include|subfile|(?P<package>usepackage|RequirePackage))\s*+(?:\[[^\]]{0,200}\]\s*+)?"
    r"\{(?P<names>[^{}]{0,500})\}|\\input +(?P<name>[\w./-]+)"
)
_LITERAL = (
    r"\\begin\{(?P<literal>[vV]erbatim\*?|lstlisting|minted|comment|tikzpicture|filecontents\*?)\}"
    r"|\\(?:verb|lstinline)\*?(?P<mark>[^\w\s{\[]).{0,200}?(?P=mark)|\\(?:url|href)\{[^{}\n]*+\}"
)
_MARKS = re.compile(
    rf"%[^\n]*|\\end\{{document\}}|{_LITERAL}|\\begin ?\{{(?P<environment>[a-zA-Z]+\*?)\}}|\$\$?|\\[a-zA-Z]+|\\[\s\S]"
)
_CONDITIONALS = re.compile(r"%[^\n]*|\\(?:(?P<opens>if(?!f\b|thenelse)[a-zA-Z]*)|(?P<ends>fi|else)\b|[\s\S])")
_HEADINGS = {"\\chapter": 1, "\\section": 2, "\\subsection": 3, "\\subsubsection": 4}
_OPENS = re.compile(rf"\\begin ?\{{(?P<name>(?:{DISPLAYS})\*?)\}}|\\\[|\$\$")
_CLOSES = re.compile(rf"\\end\{{(?:{DISPLAYS})\*?\}}|\\\]")
_NEW_ENVIRONMENT = re.compile(r"\\(?:re)?newenvironment\*?\s*+\{(?P<name>[a-zA-Z]+\*?)\}")

Includer = Callable[[str, Source], Source | None]
Finding = Generator[Piece, None, int | None]
"""Yields what starts at a mark, and gives where it ends. None if the mark is part of the prose."""


def inputs(text: str) -> Iterator[str]:
    """The files that a text may ask for. That of a package ends in .sty."""
    return (name for found in _INPUT.finditer(text) for name in _names(found))


def _names(found: re.Match[str]) -> list[str]:
    written = (found["names"] or found["name"] or "").strip()
    return [f"{name.strip()}.sty" for name in written.split(",")] if found["package"] else [written]


class LatexReader(Reader):
    def __init__(self, include: Includer) -> None:
        super().__init__()
        self.include, self.inputs, self.characters = include, 0, 0
        self.packages = set[str]()
        self.spellings, self.closers = dict[str, str](), dict[str, str]()
        """The bodies of the macros that open a display, and of those that only close one."""
        self.environments = dict[str, tuple[Span, Span]]()
        """For each of the author's own that is a display, what it puts before and after its content."""

    def defined(self, macros: dict[str, Macro]) -> None:
        for name, macro in macros.items():
            body = "".join(atom.text for atom in macro.body)
            self.spellings.pop(name, None)
            self.closers.pop(name, None)
            if _OPENS.search(body):
                self.spellings[name] = body
            elif _CLOSES.fullmatch(body):
                self.closers[name] = body

    def read(self, source: Source, chain: tuple[str, ...] = ()) -> Iterator[Piece]:
        text, at, prose, chain = source.text, 0, 0, (*chain, source.name)
        while (found := _MARKS.search(text, at)) and found[0] not in ("\\end{document}", "\\endinput"):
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
        if named := _NEW_ENVIRONMENT.match(text, start):
            return self._environment(source, named)
        if given := _INPUT.match(text, start):
            for name in _names(given):
                yield from self._input(name, Span(source, *given.span()), chain, bool(given["package"]))
            return given.end()
        if DIRECTIVE.match(word):
            yield self.comment(spans := comment_lines(source, start))
            return spans[-1].end
        if word[0] == "%" or found["mark"]:
            return end
        if word in _HEADINGS:
            last = self.after_arguments(source, end, 1)
            title = Span(source, end, last).text.partition("{")[2].removesuffix("}")
            yield Heading(Span(source, start, last), _HEADINGS[word], title)
            return last
        if found["literal"]:
            return until(text, re.escape(f"\\end{{{found['literal']}}}"), end)[1]
        if word == "\\iffalse":
            return _after_branch(text, end)
        if word in ("$", "\\("):
            if (closing := self.inline_closing(text, word, r"\$" if word == "$" else r"\\\)", end, len(text))) is None:
                return None
            yield from self.mathematics(Span(source, end, closing.start()), True)
            return closing.end()
        if found["environment"] in self.environments:
            return (yield from self._own_display(source, found))
        return (yield from self._display(source, found))

    def _display(self, source: Source, found: re.Match[str]) -> Finding:
        """The one that this opens, itself or through a macro."""
        text, word, (start, end) = source.text, found[0], found.span()
        if not (opening := _OPENS.search(spelled := self.spellings.get(word, word))):
            return None
        pattern = rf"\\end ?\{{{re.escape(opening['name'])}\}}" if opening["name"] else r"\\\]|\$\$"
        if word in self.spellings and re.search(pattern, spelled[opening.end() :]):
            last = self.after_arguments(source, end, self.macros[word].arity)
        else:
            closers = (name for name, body in self.closers.items() if re.fullmatch(pattern, body))
            pattern = "|".join([pattern, *(re.escape(name) + "(?![a-zA-Z])" for name in closers)])
            if (closing := self.closing(text, word, pattern, end, len(text))) is None:
                yield unclosed(Span(source, start, end))
                return end
            last = closing.end()
        yield from self.mathematics(Span(source, start, last), False)
        return last

    def _environment(self, source: Source, named: re.Match[str]) -> int:
        middle = self.after_arguments(source, named.end(), 1)
        end = self.after_arguments(source, middle, 1)
        before, after = Span(source, named.end(), middle), Span(source, middle, end)
        if before.text.startswith("{") and _OPENS.search(before.text):
            self.environments[named["name"]] = before, after
        return end

    def _own_display(self, source: Source, found: re.Match[str]) -> Finding:
        name, mark = found["environment"], Span(source, *found.span())
        closing = self.closing(source.text, found[0], re.escape(f"\\end{{{name}}}"), mark.end, len(source.text))
        if closing is None:
            yield unclosed(mark)
            return mark.end
        before, after = ([replace(x, span=mark) for x in atoms_in(part)[1:-1]] for part in self.environments[name])
        for piece in self.mathematics(Span(source, mark.end, closing.start()), False):
            if isinstance(piece, Mathematics):
                piece = replace(piece, span=Span(source, mark.start, closing.end()), atoms=before + piece.atoms + after)
            yield piece
        return closing.end()

    def _input(self, name: str, span: Span, chain: tuple[str, ...], is_package: bool) -> Iterator[Piece]:
        """As in LaTeX, a package is read once."""
        source = self.include(name, span.source)
        if source is None or (is_package and name in self.packages):
            if not is_package:
                error = error_at(Code.IMPORT, f"there is no TeX file {name} that can be read", span)
                yield Fault(span, error.diagnostics[0], is_display=False)
            return
        self.inputs, self.characters = self.inputs + 1, self.characters + len(source.text)
        self.packages.add(name)
        is_too_much = len(chain) > DEEPEST_INPUT or self.inputs > MOST_INPUTS or self.characters > MOST_CHARACTERS
        if source.name in chain or is_too_much:
            limits = f"inputs may nest {DEEPEST_INPUT} deep, number {MOST_INPUTS}, and hold {MOST_CHARACTERS >> 20} MiB"
            raise error_at(Code.IMPORT, f"{name} is read within itself, or too often", span, limits)
        yield from self.read(source, chain)


def _after_branch(text: str, start: int) -> int:
    """Where what follows an `\\iffalse` is read again."""
    depth = 0
    for mark in _CONDITIONALS.finditer(text, start):
        if mark["ends"] and not depth:
            return mark.end()
        depth += bool(mark["opens"]) - (mark["ends"] == "fi")
    return len(text)


def _collected(finding: Finding) -> tuple[list[Piece], int | None]:
    pieces = []
    try:
        while True:
            pieces.append(next(finding))
    except StopIteration as stop:
        return pieces, stop.value
