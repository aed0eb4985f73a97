"""Source text to logical lines of TeX atoms, nested by indentation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .diagnostics import Source, Span
from .vocabulary import SUBSCRIPTS, SUPERSCRIPTS, UNICODE

_ATOM = re.compile(
    rf"%[^\n]*|\\[a-zA-Z]+|\\[^\n]|[{''.join(SUPERSCRIPTS)}]+|[{''.join(SUBSCRIPTS)}]+|.",
    re.DOTALL,
)
_BLANK = {"~", "$", "\ufeff", "\u200b"}


@dataclass(frozen=True)
class Atom:
    """One character or one command, as TeX reads them."""

    text: str
    span: Span
    spaced: bool = False


@dataclass
class Line:
    atoms: list[Atom]
    indent: int
    block: list[Line] = field(default_factory=list)


def scan(source: Source) -> list[Line]:
    """Join continuation lines, and put the lines that follow a `:` or a `where` into its block."""
    top = Line([], -1)
    open_lines = [top]
    for line in _physical_lines(source):
        while line.indent <= open_lines[-1].indent:
            open_lines.pop()
        parent = open_lines[-1]
        if parent is top or opens_block(parent.atoms):
            parent.block.append(line)
            open_lines.append(line)
        else:
            parent.atoms += line.atoms
    return top.block


def opens_block(atoms: list[Atom]) -> int:
    """How many atoms at the end of a line announce a block."""
    unclosed = sum((atom.text in ("{", "\\{")) - (atom.text in ("}", "\\}")) for atom in atoms)
    if not atoms or unclosed:
        return 0
    if atoms[-1].text == ":":
        return 1 + _where_length(atoms[:-1])
    return _where_length(atoms)


def _where_length(atoms: list[Atom]) -> int:
    return 5 if "".join(atom.text for atom in atoms[-5:]) == "where" and atoms[-5].spaced else 0


def _physical_lines(source: Source) -> Iterator[Line]:
    atoms: list[Atom] = []
    indent, spaced = 0, True
    for match in _ATOM.finditer(source.text + "\n"):
        text = match.group()
        if text == "\n":
            if atoms:
                yield Line(atoms, indent)
            atoms, indent, spaced = [], 0, True
        elif text.isspace() or text in _BLANK or text[0] == "%":
            spaced = True
            if not atoms and text.isspace():
                indent += 4 - indent % 4 if text == "\t" else 1
        else:
            span = Span(source, *match.span())
            for part in _in_latex(text):
                atoms.append(Atom(part, span, spaced))
                spaced = False


def _in_latex(text: str) -> list[str]:
    for mark, scripts in (("^", SUPERSCRIPTS), ("_", SUBSCRIPTS)):
        if text[0] in scripts:
            return [mark, "{", *(scripts[character].strip() for character in text), "}"]
    return _ATOM.findall(UNICODE[text]) if text in UNICODE else [text]
