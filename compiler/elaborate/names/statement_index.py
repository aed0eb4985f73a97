"""Statements by the words that they introduce, so that a name can be resolved without reading a whole document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from eqc.compiler.ir.program import reachable
from eqc.grammar import syntax as s
from eqc.grammar.keywords import DECLARATIONS, RELATIONS, Keyword

_ALWAYS = ""


class StatementIndex:
    def __init__(self, statements: Iterable[s.Statement] = ()) -> None:
        self.entries: dict[str, list[tuple[int, s.Statement]]] = {}
        self.count = 0
        self.add(statements)

    def add(self, statements: Iterable[s.Statement]) -> None:
        for statement in (statement for statement in statements if statement.keyword not in RELATIONS):
            is_plain = statement.keyword in (Keyword.NONE, *DECLARATIONS)
            heads = {next(_words(item), _ALWAYS) for item in statement.items} if is_plain else {_ALWAYS}
            for head in heads:
                self.entries.setdefault(head, []).append((self.count, statement))
            self.count += 1


def bearing_on(node: s.Node, layers: Sequence[StatementIndex]) -> list[list[s.Statement]]:
    """In each layer and in their order, the statements that can change how `node` is read."""

    def mentioned(word: str) -> Iterator[str]:
        return (x for layer in layers for _, statement in layer.entries.get(word, ()) for x in _words(statement))

    words = reachable([_ALWAYS, *_words(node)], mentioned)
    chosen = (dict(entry for word in words for entry in layer.entries.get(word, ())) for layer in layers)
    return [[found[number] for number in sorted(found)] for found in chosen]


def _words(part: object) -> Iterator[str]:
    """A run of letters may be one word, or each letter."""
    if isinstance(part, s.Glyph):
        yield part.text
        if part.run:
            yield from part.text
    elif isinstance(part, s.Node | tuple):
        for inner in part if isinstance(part, tuple) else vars(part).values():
            yield from _words(inner)
