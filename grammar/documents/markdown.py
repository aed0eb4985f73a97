"""Markdown, and the Markdown cells of a notebook, to pieces. markdown-it finds the code and the headings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Source, Span, SpecError
from eqc.grammar.macros import DEFINERS
from eqc.grammar.scan import Atom

from .pieces import Heading, Mathematics, Piece, Prose
from .reader import DIRECTIVE, DISPLAYS, Reader, unclosed, until

_MARKS = re.compile(
    rf"(?<!`)`++[^`\n]++`+|<!--|\*\*(?P<bold>[A-Za-z])\*\*|\\begin\{{(?P<name>(?:{DISPLAYS})\*?)\}}|\$\$?"
    r"|\\\\[(\[]|\\[a-zA-Z]+|\\.",
    re.DOTALL,
)
_CLOSERS = {"$$": r"\$\$", "$": r"\$", "\\(": r"\\\)", "\\\\(": r"\\\\\)", "\\[": r"\\\]", "\\\\[": r"\\\\\]"}
_QUOTES = re.compile(r"^(?: {0,3}>)+", re.MULTILINE)
_OPTIONS = re.compile(r"^\s*:\w+:.*$", re.MULTILINE)
_MATH_FENCES = ("math", "{math}")
_CODE_DIRECTIVES = ("{code", "{r", "{python", "{.", "{julia", "{literalinclude", "{raw", "{eval")
_PARSER = MarkdownIt("commonmark").disable(["code", "lheading", "html_block", "inline"])
"""Authors indent formulas, and a row of a formula may be a lone = or -, so those two make no blocks."""


def cells(source: Source) -> Iterator[Source]:
    """The Markdown cells of a notebook."""
    try:
        listed = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(source.text)["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SpecError(Diagnostic(Code.SYNTAX, f"{source.name} is not a notebook in Jupyter's format 4")) from None
    return (Source(source.name, text, number) for number, (kind, text) in enumerate(listed, 1) if kind == "markdown")


class MarkdownReader(Reader):
    def read(self, source: Source, first: int = 0, last: int | None = None) -> Iterator[Piece]:
        """The lines from `first` up to `last`."""
        starts, lines = [*source.starts, len(source.text)], source.lines[first:last]
        at = starts[first]
        for token in _PARSER.parse("\n".join(lines)):
            if token.map and token.type in ("fence", "heading_open"):
                top, bottom = (first + line for line in token.map)
                yield from self._text(Span(source, at, starts[top]))
                at = starts[bottom]
                if token.type == "heading_open":
                    yield Heading(Span(source, starts[top], at), len(token.markup))
                else:
                    yield from self._fence(source, token.info.strip(), top + 1, top + 1 + token.content.count("\n"))
        yield from self._text(Span(source, at, starts[first + len(lines)]))

    def _fence(self, source: Source, language: str, first: int, last: int) -> Iterator[Piece]:
        """Any of MyST's directives that holds no code holds Markdown."""
        starts = [*source.starts, len(source.text)]
        span = Span(source, starts[first], starts[last])
        if language == "eq":
            yield self.comment([span])
        elif language in _MATH_FENCES:
            yield from self.mathematics(span, False, _OPTIONS)
        elif language.startswith("{") and not language.startswith(_CODE_DIRECTIVES):
            yield from self.read(source, first, last)

    def _text(self, span: Span) -> Iterator[Piece]:
        source, at, prose = span.source, span.start, span.start
        while found := _MARKS.search(source.text, at, span.end):
            pieces, at = self._at(found, span)
            if pieces is not None:
                yield Prose(Span(source, prose, found.start()))
                yield from pieces
                prose = at
        yield Prose(Span(source, min(prose, span.end), span.end))

    def _at(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        """What starts at a mark, or None if it is part of the prose; and where that ends."""
        source, word, (start, end) = block.source, found[0], found.span()
        if word in DEFINERS:
            return [], self.define(source, start)
        if word == "<!--":
            inside, last = until(source.text, "-->", end)
            directive = DIRECTIVE.match(source.text, start)
            if inside >= block.end:
                return None, end
            return [self.comment([Span(source, directive.end(), inside)])] if directive else [], last
        if found["bold"]:
            span = Span(source, start, end)
            return [Mathematics(span, [Atom("\\mathbf", span), Atom(found["bold"], span)], {}, True)], end
        if found["name"] or word in _CLOSERS:
            return self._formula(found, block)
        return None, end

    def _formula(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        source, word, (start, end) = block.source, found[0], found.span()
        text, is_inline = source.text, word == "$" or word.endswith("(")
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if word.endswith("[") and re.search(r"\w", before):  # within a line, it is a bracket
            return None, end
        pattern = rf"\\end\{{{re.escape(found['name'])}\}}" if found["name"] else _CLOSERS[word]
        if (closing := self.closing(text, pattern, end, block.end, is_inline)) is None:
            return (None, end) if is_inline else ([unclosed(Span(source, start, end))], end)
        if word == "$" and text[closing.end() : closing.end() + 1].isdigit():  # from $5 to $10
            return None, end
        after = text[closing.end() : until(text, "\n", closing.end())[0]]
        if word == "$$" and "\n" not in text[start : closing.end()]:  # Jekyll has these inside a sentence too
            is_inline = bool(re.search(r"[A-Za-z]{2}", before) or re.match(r"[^\w({]*[A-Za-z]{2}", after))
        span = Span(source, start, closing.end()) if found["name"] else Span(source, end, closing.start())
        is_quoted = _QUOTES.match(before) is not None
        return list(self.mathematics(span, is_inline, _QUOTES if is_quoted else None)), closing.end()
