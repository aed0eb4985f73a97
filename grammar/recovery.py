"""A statement in, even one that could not be parsed; where it writes the names that it introduces out."""

from __future__ import annotations

from collections.abc import Iterator

from .diagnostics import Span
from .documents.typography import kind_of, outermost
from .keywords import DECLARATIONS, DEFINITIONS
from .macros import DEFINERS
from .scan import Atom, atoms_in
from .syntax import Statement
from .token_kinds import TokenKind

_ENDS_NAME = (TokenKind.RELATION, TokenKind.COLON, TokenKind.OPEN)


def introduced(statement: Statement) -> tuple[Span, ...]:
    """It goes by the text alone: a name is what stands before a relation, a colon or a bracket."""
    if statement.keyword not in (*DECLARATIONS, *DEFINITIONS):
        return ()
    atoms = atoms_in(statement.span)[len(statement.keyword) :]
    if not atoms or atoms[0].text in DEFINERS:
        return ()
    if any(atom.text in ("\\leftarrow", "\\gets") for _, atom in outermost(atoms)):
        return ()  # an assignment
    items = _items(atoms) if statement.keyword in DECLARATIONS else [atoms]
    return tuple(name[0].span | name[-1].span for name in map(_name, items) if name)


def _items(atoms: list[Atom]) -> Iterator[list[Atom]]:
    """Those between the commas of a declaration, up to its quantifiers."""
    start, end = 0, len(atoms)
    for position, atom in outermost(atoms):
        if kind_of(atom) in (TokenKind.QUAD, TokenKind.QUANTIFIER):
            end = position
            break
        if atom.text == ",":
            yield atoms[start:position]
            start = position + 1
    yield atoms[start:end]


def _name(item: list[Atom]) -> list[Atom]:
    ends = (position for position, atom in outermost(item) if kind_of(atom) in _ENDS_NAME)
    return item[: next(ends, len(item))]
