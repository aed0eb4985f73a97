"""Source text to logical lines of TeX atoms, nested by indentation."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from .diagnostics import Source, Span
from .vocabulary import ACCENTS, ALPHABETS, SUBSCRIPTS, SUPERSCRIPTS, UNICODE

_ATOM = re.compile(
    rf"%[^\r\n]*|\\[a-zA-Z]+|\\[^\r\n]|[{''.join(SUPERSCRIPTS)}]+|[{''.join(SUBSCRIPTS)}]+|\w[\u0300-\u036f]+|.",
    re.DOTALL,
)
_BLANK = {"~", "$", "\\", "\ufeff", "\u200b"}
_ACCENT_COMMANDS = {mark: name for name, mark in ACCENTS.items()}
_CLOSERS = {"\\end", "\\right", "\\]", ")", "]", "}", "\\}"}
_WHERE = re.compile(r" (?:\\(?:text|textrm|mathrm|mbox) ?\{ ?where ?\}|where(?= |:|$)):?")
_NEXT_STATEMENT = re.compile(r"[\r\n](?=\S)")
_NESTING = dict.fromkeys(("(", "[", "{"), 1) | dict.fromkeys((")", "]", "}"), -1)
MOST_ATOMS, _LONG, _DEEPEST = 100_000, 1000, 200
EXCESSES = {
    "too long": f"this statement has more than {MOST_ATOMS:,} symbols",
    "too deep": f"brackets and braces nest more than {_DEEPEST} deep here",
}
"""The atoms that stand for the rest of a statement which is not worth scanning, and why."""
_OPEN_GRID = re.compile(r"\\(begin|end)\{(?:d?cases|[bpv]?matrix|array)\}")


@dataclass(frozen=True, slots=True)
class Atom:
    """One character or one command, as TeX reads them."""

    text: str
    span: Span
    spaced: bool = False

    @property
    def written(self) -> str:
        """Its text, after a space if it follows one."""
        return f" {self.text}" if self.spaced else self.text


@dataclass
class Line:
    atoms: list[Atom]
    indent: int
    block: list[Line] = field(default_factory=list)


def scan(source: Source, spans: Sequence[Span] = ()) -> list[Line]:
    """Join continuation lines, and put the lines that follow a `:` or a `where` into its block."""
    top = Line([], -1)
    open_lines = [top]
    lines = (line for span in spans or [Span(source, 0, len(source.text))] for line in _physical_lines(span))
    for line in (part for whole in lines for part in _split_at_where(whole)):
        if _closes(line, open_lines[-1]):
            open_lines[-1].atoms += line.atoms
            continue
        while line.indent <= open_lines[-1].indent:
            open_lines.pop()
        parent = open_lines[-1]
        if parent is top or opens_block(parent.atoms):
            parent.block.append(line)
            open_lines.append(line)
        else:
            parent.atoms += line.atoms
    return top.block


def _closes(line: Line, statement: Line) -> bool:
    """A closing bracket, and the rows of a matrix or of cases, continue their statement without being indented."""
    if line.indent != statement.indent:
        return False
    marks = _OPEN_GRID.findall("".join(atom.text for atom in statement.atoms))
    return line.atoms[0].text in _CLOSERS or marks.count("begin") > marks.count("end")


def opens_block(atoms: list[Atom]) -> int:
    """How many atoms at the end of a line announce a block."""
    start, end = _find_where(atoms[-12:])
    count = end - start if end == len(atoms[-12:]) else int(bool(atoms) and atoms[-1].text == ":")
    is_unclosed = count and sum((atom.text in ("{", "\\{")) - (atom.text in ("}", "\\}")) for atom in atoms)
    return 0 if is_unclosed else count


def _find_where(atoms: list[Atom]) -> tuple[int, int]:
    """The positions of the first atom of a `where`, and of the first after it. Both are -1 if there is none."""
    if "where" not in "".join(atom.text for atom in atoms):
        return -1, -1
    spelled = [f" {atom.text}" if atom.text[0] == "\\" else atom.written for atom in atoms]
    starts = list(accumulate(map(len, spelled), initial=0))
    found = _WHERE.search("".join(spelled))
    return (bisect_left(starts, found.start()), bisect_left(starts, found.end())) if found else (-1, -1)


def _split_at_where(line: Line) -> list[Line]:
    """A definition that follows `where` on its line is the first of the block."""
    _, end = _find_where(line.atoms)
    if not (0 < end < len(line.atoms) and opens_block(line.atoms[:end])):
        return [line]
    return [Line(line.atoms[:end], line.indent), Line(line.atoms[end:], line.indent + line.atoms[end].span.column)]


def words_of(atoms: list[Atom]) -> str:
    return "".join(atom.written for atom in atoms).strip()


def atoms_in(span: Span) -> list[Atom]:
    return [atom for line in _physical_lines(span) for atom in line.atoms]


def _physical_lines(whole: Span) -> Iterator[Line]:
    atoms: list[Atom] = []
    source, indent, spaced, at, depth, count = whole.source, 0, True, whole.start, 0, 0
    while match := _ATOM.match(source.text, at, whole.end):
        text, at = match.group(), match.end()
        if text in ("\n", "\r"):
            if atoms:
                yield Line(atoms, indent)
            atoms, indent, spaced = [], 0, True
        elif text.isspace() or text in _BLANK or text[0] == "%":
            spaced = True
            if not atoms and text.isspace():
                indent += 4 - indent % 4 if text == "\t" else 1
        else:
            span = Span(source, match.start(), at)
            depth, count = (depth + _NESTING.get(text, 0), count + 1) if atoms or indent else (_NESTING.get(text, 0), 1)
            if depth > _DEEPEST or (count == _LONG and _is_too_long(source.text, at, whole.end)):
                atoms.append(Atom("too deep" if depth > _DEEPEST else "too long", span))
                at = _end_of_statement(source.text, at, whole.end)
                continue
            for part in _in_latex(text):
                atoms.append(Atom(part, span, spaced))
                spaced = False
    if atoms:
        yield Line(atoms, indent)


def _end_of_statement(text: str, at: int, end: int) -> int:
    following = _NEXT_STATEMENT.search(text, at, end)
    return following.start() if following else end


def _is_too_long(text: str, at: int, end: int) -> bool:
    """Counts the rest of a long statement, which is far quicker than scanning it."""
    rest = _ATOM.findall(text, at, _end_of_statement(text, at, end))
    return _LONG + sum(not (atom.isspace() or atom[0] == "%") for atom in rest) > MOST_ATOMS


def _in_latex(text: str) -> list[str]:
    for mark, scripts in (("^", SUPERSCRIPTS), ("_", SUBSCRIPTS)):
        if text[0] in scripts:
            return [mark, "{", *(scripts[character].strip() for character in text), "}"]
    if text.isascii():
        return [text]
    if text in UNICODE:
        return _ATOM.findall(UNICODE[text])
    if (apart := unicodedata.normalize("NFD", text))[1:] and apart[-1] in _ACCENT_COMMANDS:
        return ["\\" + _ACCENT_COMMANDS[apart[-1]], "{", *_in_latex(apart[:-1]), "}"]
    if len(text) == 1 and (parts := unicodedata.decomposition(text).split())[:1] == ["<font>"]:
        styled = _in_latex(chr(int(parts[1], 16)))
        for font in (font for word, font in ALPHABETS.items() if word in unicodedata.name(text)):
            styled = ["\\" + font, "{", *styled, "}"]
        return styled
    return [text]
