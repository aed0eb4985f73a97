"""The language's first values suit `W x + b`. A page's parameters get the same ones however it lays them out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.compiler.document import evidence, spellings
from eqc.compiler.document.symbols import NOWHERE, Key, Mention, listed, row, walk, word_of
from eqc.compiler.elaborate.names.scopes import label_text
from eqc.grammar import syntax as s
from eqc.grammar.keywords import Keyword

from .entries import Entry, set_of, stating
from .names import Names

_ZERO, _ONE = (row(s.Number(NOWHERE, digit)) for digit in "01")


def with_first_values(entries: Sequence[Entry], names: Names) -> list[Entry]:
    """A bias starts at 0 though it is a matrix of one row, and the variance of a weight is 1 over its fan-in."""
    uses = [use for entry in entries for use in _factors(names.read(entry.statement, names.inside(entry.statement)))]

    def started(entry: Entry) -> Entry:
        entity = names.introduced(entry) if entry.formula and entry.statement.keyword == Keyword.PARAM else None
        if entity is None or len(sizes := evidence.dimensions(set_of(entry.statement)) or []) != 2:
            return entry
        places = {is_last for key, is_last in uses if key == names.keys[entity]}
        if places == {True}:
            variance = s.Command(NOWHERE, "frac", (_ONE, sizes[0]))
            first = "∼", row(spellings.NORMAL, s.Fenced(NOWHERE, "(", listed(_ZERO, variance), ")"))
        elif not places and "1" in map(label_text, sizes):
            first = "=", _ZERO
        else:
            return entry
        statement = stating(Keyword.PARAM, entry.span, entry.head, ("∈", set_of(entry.statement)), first)
        return replace(entry, statement=replace(entry.statement, items=statement.items))

    return list(map(started, entries))


def _factors(statement: s.Node) -> Iterator[tuple[Key, bool]]:
    """Each name in a product, and whether it ends that untransposed, so that its first axis is summed over."""
    for items in (node.items for node in walk(statement) if isinstance(node, s.Row)):
        for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
            if isinstance(item, Mention) and (_is_factor(before) or _is_factor(after)):
                yield item.key, not (_is_factor(after) or item.power)


def _is_factor(item: s.Node | None) -> bool:
    return item is not None and (not isinstance(item, s.Operator) or word_of(item) == "·")
