"""Markdown, and the Markdown cells of a notebook, to pieces. markdown-it finds the code and the headings."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Source, Span, SpecError, error_at
from eqc.grammar.macros import DEFINERS
from eqc.grammar.scan import Atom

from .pieces import Fault, Heading, Mathematics, Piece, Prose
from .reader import DIRECTIVE, DISPLAYS, Reader, unclosed

LONGEST_TEXT, DEEPEST_DIRECTIVE = 1 << 20, 16
_SIGHT = 200
"""How many characters on either side of a formula tell whether it stands in a sentence."""

_MARKS = re.compile(
    r"\{math\}`(?P<role>[^`\n]++)`|(?<!`)(?P<ticks>`++)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)|\*\*(?P<bold>[A-Za-z])\*\*"
    r"|<script type=.math/tex(?P<mode>[^<>\n]{1,40})>|\{% *(?P<tag>math|m|katex(?: display)?) *%\}"
    r"|(?P<literal><!--|<(?:pre|code|script|style)\b|\{%-? *(?:highlight|comment)\b)|(?<!:):::++ ?\{math\}"
    rf"|\\begin\{{(?P<name>(?:{DISPLAYS})\*?)\}}|\$\$?|\\\\[(\[]|\\[a-zA-Z]+|\\[\s\S]"
)
_SINGLE = re.compile(r"(?<![$\\])\$[^\s$\d][^$\n]*+(?<=\S)\$(?!\$)")
_DOUBLE = re.compile(r"[A-Za-z] \$\$[^$\n]++\$\$")
_CLOSERS = {"$$": r"\$\$", "$": r"\$", "\\(": r"\\\)", "\\\\(": r"\\\\\)", "\\[": r"\\\]", "\\\\[": r"\\\\\]"}
_QUOTES = re.compile(r"^(?: {0,3}>)+", re.MULTILINE)
_OPTIONS = re.compile(r"^[ \t]*+:\w+:.*$", re.MULTILINE)
_TICKS = re.compile("`")
_MATH_FENCES = ("math", "{math}")
_CODE_DIRECTIVES = ("{code", "{r", "{python", "{.", "{julia", "{literalinclude", "{raw", "{eval")
_PARSER = MarkdownIt("commonmark").disable(["code", "lheading", "html_block", "inline"])
"""Authors indent formulas, and a row of a formula may be a lone = or -, so those two make no blocks."""


def cells(source: Source) -> list[Source]:
    """The Markdown cells of a notebook."""
    try:
        listed = enumerate(json.loads(source.text)["cells"], 1)
        texts = {number: "".join(cell["source"]) for number, cell in listed if cell["cell_type"] == "markdown"}
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SpecError(Diagnostic(Code.SYNTAX, f"{source.name} is not a notebook in Jupyter's format 4")) from None
    if sum(map(len, texts.values())) > LONGEST_TEXT:
        raise SpecError(Diagnostic(Code.LIMIT, f"the Markdown of {source.name} is over {LONGEST_TEXT:,} characters"))
    return [Source(source.name, text.replace("\r\n", "\n"), number) for number, text in texts.items()]


class MarkdownReader(Reader):
    remark = r"(?<!\d)%[^\n$]*"

    def __init__(self) -> None:
        super().__init__()
        self.at = 0
        """How far the source has been read. A comment may reach over several blocks."""
        self.is_jekyll = False
        """Its inline formulas are between double dollars."""
        self.endless = set[str]()
        """The closing marks that the rest of the source lacks."""

    def read(self, source: Source) -> Iterator[Piece]:
        self.at, self.endless = 0, set()
        self.is_jekyll = source.cell is None and len(_DOUBLE.findall(source.text)) > len(_SINGLE.findall(source.text))
        return self._blocks(source, 0, len(source.lines), 0)

    def _blocks(self, source: Source, first: int, last: int, depth: int) -> Iterator[Piece]:
        """The lines from `first` up to `last`."""
        for token in _PARSER.parse("\n".join(source.lines[first:last])):
            if token.map and token.type in ("fence", "heading_open"):
                top, bottom = (first + line for line in token.map)
                block = _lines(source, top, bottom)
                yield from self._text(source, block.start)
                if self.at > block.start:
                    continue
                if token.type == "heading_open":
                    yield Heading(block, len(token.markup), block.text.strip("#> "))
                else:
                    end = min(bottom, top + 1 + token.content.removesuffix("\n").count("\n") + bool(token.content))
                    yield from self._fence(source, token.info.strip(), top + 1, end, depth)
                self.at = max(self.at, block.end)
        yield from self._text(source, _lines(source, first, last).end)

    def _fence(self, source: Source, language: str, first: int, last: int, depth: int) -> Iterator[Piece]:
        """Any of MyST's directives that holds no code holds Markdown."""
        span = _lines(source, first, last)
        if language == "eq":
            yield self.comment([span])
        elif language in _MATH_FENCES:
            yield from self.mathematics(span, False, _OPTIONS)
        elif language.startswith("{") and not language.startswith(_CODE_DIRECTIVES):
            if depth == DEEPEST_DIRECTIVE:
                error = error_at(Code.LIMIT, f"directives nest more than {DEEPEST_DIRECTIVE} deep", span)
                yield Fault(_lines(source, first - 1, first), error.diagnostics[0], is_display=False)
            else:
                self.at = span.start
                yield from self._blocks(source, first, last, depth + 1)

    def _text(self, source: Source, end: int) -> Iterator[Piece]:
        prose = self.at
        while found := _MARKS.search(source.text, self.at, end):
            pieces, self.at = self._at(found, Span(source, prose, end))
            if pieces is not None:
                yield Prose(Span(source, prose, found.start()))
                yield from pieces
                prose = self.at
        yield Prose(Span(source, min(prose, end), end))
        self.at = max(self.at, end)

    def _at(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        """What starts at a mark, or None if it is part of the prose; and where that ends."""
        source, word, (start, end) = block.source, found[0], found.span()
        if word in DEFINERS:
            return [], self.define(source, start)
        if found["mode"] or found["tag"]:
            return self._tagged(found, block)
        if found["literal"]:
            return self._literal(source, found)
        if found["bold"]:
            span = Span(source, start, end)
            return [Mathematics(span, [Atom("\\mathbf", span), Atom(found["bold"], span)], {}, True)], end
        if found["role"]:
            return list(self.mathematics(Span(source, *found.span("role")), True)), end
        if word.startswith(":::"):
            if (closing := self.closing(source.text, word, r":::+(?![: ]*\{)", end, block.end)) is None:
                return [unclosed(Span(source, start, end))], end
            return list(self.mathematics(Span(source, end, closing.start()), False, _OPTIONS)), closing.end()
        if word == "$" or (word in _CLOSERS and word.endswith("(")):
            return self._inline(found, block)
        if found["name"] or word in _CLOSERS:
            return self._display(found, block)
        return None, end

    def _literal(self, source: Source, found: re.Match[str]) -> tuple[list[Piece] | None, int]:
        """A comment, or code in HTML or in Liquid."""
        word = found[0].lstrip("<{%- ")
        closer = "-->" if word == "!--" else f"</{word}>" if found[0][0] == "<" else f"end{word}"
        inside = -1 if closer in self.endless else source.text.find(closer, found.end())
        directive = DIRECTIVE.match(source.text, found.start())
        if inside < 0:
            self.endless.add(closer)
            return None, found.end()
        return [self.comment([Span(source, directive.end(), inside)])] if directive else [], inside + len(closer)

    def _tagged(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        """MathJax's script element, or a formula between Liquid's tags."""
        source, tag, (start, end) = block.source, found["tag"], found.span()
        closer = r"\{% *(?:end(?:math|m|katex)|em) *%\}" if tag else r"(?:%\]\]>)?</script>"
        if (closing := self.closing(source.text, found[0], closer, end, block.end)) is None:
            return [unclosed(Span(source, start, end))], end
        is_inline = tag != "math" and "display" not in found[0]
        return list(self.mathematics(Span(source, end, closing.start()), is_inline)), closing.end()

    def _inline(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        text, word, end = block.source.text, found[0], found.end()
        closing = self.inline_closing(text, word, _CLOSERS[word], end, block.end)
        if closing is None or (word == "$" and text[closing.end() : closing.end() + 1].isdigit()):  # from $5 to $10
            return None, end
        return list(self.mathematics(Span(block.source, end, closing.start()), True, _TICKS)), closing.end()

    def _display(self, found: re.Match[str], block: Span) -> tuple[list[Piece] | None, int]:
        source, text, word, (start, end) = block.source, block.source.text, found[0], found.span()
        before = text[max(0, start - _SIGHT) : start].rpartition("\n")[2]
        if word.endswith("[") and re.search(r"\w", before):  # within a line, it is a bracket
            return None, end
        pattern = rf"\\end\{{{re.escape(found['name'])}\}}" if found["name"] else _CLOSERS[word]
        if (closing := self.closing(text, word, pattern, end, block.end)) is None:
            return [unclosed(Span(source, start, end))], end
        after = text[closing.end() : closing.end() + _SIGHT].partition("\n")[0]
        is_in_sentence = bool(re.search(r"[A-Za-z]{2}", before) or re.match(r"[^\w({<]*[A-Za-z]{2}", after))
        is_inline = word == "$$" and self.is_jekyll and is_in_sentence and "\n" not in text[start : closing.end()]
        span = Span(source, start, closing.end()) if found["name"] else Span(source, end, closing.start())
        return list(self.mathematics(span, is_inline, _QUOTES if _QUOTES.match(before) else None)), closing.end()


def _lines(source: Source, first: int, last: int) -> Span:
    start, end = (source.starts[line] if line < len(source.starts) else len(source.text) for line in (first, last))
    return Span(source, start, max(start, end))
