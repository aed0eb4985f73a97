"""Where the families of a slice begin. Where they end is left to the solver of sizes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqc.compiler.elaborate.names.scopes import unwrap
from eqc.grammar import syntax as s

from .slices import Slice, index_letters
from .symbols import Key, Mention, bound_letters, items_of, mention_in, mentions, walk

_LOWEST = -2


def shifted(index: s.Node) -> tuple[Key | None, int] | None:
    """`t - 1` as t and −1, and `0` as None and 0."""
    match items_of(index):
        case (s.Number(text=text),) if text.isdigit():
            return None, int(text)
        case (Mention(key=key),):
            return key, 0
        case (Mention(key=key), s.Operator(text="+" | "-" as sign), s.Number(text=text)) if text.isdigit():
            return key, int(sign + text)
        case (s.Colon(left=s.Node() as first),):
            return shifted(first)
    return None


def free_letters(parts: Sequence[s.Node]) -> list[Key]:
    """The indices that no big operator binds, in the order in which they stand."""
    letters, found = index_letters(parts), dict[Key, None]()

    def visit(node: s.Node, bound: frozenset[Key]) -> None:
        if isinstance(node, Mention) and node.key in letters - bound:
            found[node.key] = None
        for child in node.items if isinstance(node, s.Row) else s.children(node):
            bound |= {letter.key for letter in bound_letters(child)}
            visit(child, bound)

    for part in parts:
        visit(part, frozenset())
    return list(found)


def choosing(parts: Sequence[s.Node]) -> set[Key]:
    """The letters that need a range of their own: those that choose a member of a family, or that are shifted."""
    found = set[Key]()
    for name in mentions(parts):
        shifts = (index for index in name.indices if (shift := shifted(index)) and shift[1])
        found |= {x.key for x in mentions([*name.indices[: name.key.family], *shifts])}
    return found


class Beginnings:
    """The first index of each family: 1, or less if it is read there."""

    def __init__(self, own: Slice, statements: Sequence[s.Node], first: int) -> None:
        self.slice, self.lowest = own, dict[tuple[Key, int], int]()
        self.note(statements, dict.fromkeys(free_letters(statements), first))
        for _ in range(1 - _LOWEST):
            for key, (piece, *others) in own.pieces.items():
                self.note([piece.left, piece.body], self.letters(key))
                self.note([part for other in others for part in (other.left, other.body)], {})

    def of(self, key: Key, slot: int) -> int:
        return self.lowest.get((key, slot), 1)

    def letters(self, key: Key) -> dict[Key, int]:
        """Where each letter on the left of a definition starts. A recurrence defines its members from 1 on."""
        found, is_recurrent = dict[Key, int](), self.slice.is_recurrent(key)
        for slot, index in enumerate(self.slice.pieces[key][0].left.indices[: key.family]):
            if (shift := shifted(index)) and shift[0]:
                has_first = self.slice.pieces[key][1:] or is_recurrent
                start = max([0, *self.given_values(key, slot)]) + 1 if has_first else self.of(key, slot)
                found[shift[0]] = start - shift[1]
        return found

    def given_values(self, key: Key, slot: int) -> Iterator[int]:
        """The indices of the first values that the page gives."""
        for piece in self.slice.pieces[key][1:]:
            if (shift := shifted(piece.left.indices[slot])) and shift[0] is None:
                yield shift[1]

    def note(self, parts: Sequence[s.Node], starts: dict[Key, int]) -> None:
        starts = dict(starts)
        for sign in walk(parts):
            for letter in bound_letters(sign):
                chain = unwrap(sign.sub) if isinstance(sign, s.Scripted) and sign.sub else None
                shift = (
                    shifted(chain.operands[1]) if isinstance(chain, s.Chain) and mention_in(chain.operands[0]) else None
                )
                start = shift[1] if shift and shift[0] is None else 1
                starts[letter.key] = min(start, starts.get(letter.key, start))
        for name in mentions(parts):
            for slot, index in enumerate(name.indices[: name.key.family]):
                if shift := shifted(index):
                    lowest = shift[1] + (0 if shift[0] is None else starts.get(shift[0], 2))
                    self.lowest[name.key, slot] = max(_LOWEST, min(self.of(name.key, slot), lowest))
