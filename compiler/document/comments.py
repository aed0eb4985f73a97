"""The `eqc:` comments that bear on a slice, as they stand."""

from __future__ import annotations

from collections.abc import Iterator

from eqc.grammar import syntax as s
from eqc.grammar import typeset
from eqc.grammar.keywords import CLAIMS, DECLARATIONS, PLAIN_TEXT, Keyword

from .page import Formula
from .resolution import Document

_KEPT = (*DECLARATIONS, Keyword.NONE, Keyword.FOR, Keyword.ASSUME, Keyword.EXAMPLES, Keyword.IMPORT, Keyword.LAYOUT)


def statements_for(document: Document, at: Formula) -> Iterator[str]:
    return (line for statement in document.comments_at(at) if statement.keyword in _KEPT for line in written(statement))


def written(statement: s.Statement, indent: str = "") -> Iterator[str]:
    """Its lines, without macros."""
    text = statement.words if statement.keyword in PLAIN_TEXT else typeset.latex(statement)
    ending = " where" if statement.has_locals else ":" if statement.block else ""
    tag = f" \\tag{{{statement.tag}}}" if statement.tag and statement.keyword in CLAIMS else ""
    yield indent + f"{statement.keyword} {text}{tag}{ending}".strip()
    for inner in statement.block:
        yield from written(inner, indent + "    ")
