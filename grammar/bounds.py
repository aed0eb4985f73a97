"""`0 \\le a, b \\le 1` bounds both names on both sides, though its comma divides it into two relations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import syntax as s


def with_shared_bounds(items: Sequence[s.Node], separators: Sequence[str]) -> tuple[s.Node, ...]:
    """The items of a list, with a whole chain for each name between a shared pair of bounds."""
    found = list(items)
    for start, first in enumerate(items):
        if not (_direction(first) and isinstance(first, s.Chain) and _is_name(first.operands[1])):
            continue
        end = next((k for k in range(start + 1, len(items)) if not _is_name(items[k])), start)
        last = items[end]
        if (
            end == start
            or set(separators[start:end]) != {","}
            or not (_direction(last) == _direction(first) and isinstance(last, s.Chain))
        ):
            continue
        (before, head), (tail, after) = first.operands, last.operands
        names = [head, *items[start + 1 : end], tail]
        are_bounds = _is_fixed(before, after) and _has_room(before, after, _direction(first))
        if _is_name(tail) and are_bounds and _mentioned(after).isdisjoint(map(_spelled, names)):
            whole = replace(first, span=first.span | last.span, relations=(*first.relations, *last.relations))
            found[start : end + 1] = [replace(whole, operands=(before, name, after)) for name in names]
    return tuple(found)


def _direction(node: s.Node) -> int:
    """1 for a single `<` or `≤`, -1 for a single `>` or `≥`, and 0 for anything else."""
    sign = node.relations[0].text if isinstance(node, s.Chain) and len(node.relations) == 1 else ""
    return (sign in ("<", "≤")) - (sign in (">", "≥"))


def _within(node: s.Node) -> Iterator[s.Node]:
    yield node
    for child in s.children(node):
        yield from _within(child)


def _mentioned(bound: s.Node) -> set[str]:
    parts = list(_within(bound))
    runs = (part.text for part in parts if isinstance(part, s.Glyph) and part.run)
    return set(map(_spelled, parts)).union(*runs)


def _parts(node: s.Node) -> Sequence[s.Node]:
    return node.items if isinstance(node, s.Row) else ()


def _spelled(node: s.Node) -> str:
    return "".join(node.span.text.split())


def _is_name(node: s.Node) -> bool:
    bases = [part.base if isinstance(part, s.Scripted) else part for part in _parts(node)]
    return len(bases) == 1 and isinstance(bases[0], s.Glyph)


def _is_fixed(first: s.Node, other: s.Node) -> bool:
    """A number, or the negative of the other bound. In `x < a, b < y`, the x may be what is bounded."""
    is_number = bool(_parts(first)) and not any(isinstance(part, s.Glyph) for part in _within(first))
    return is_number or _spelled(first) == "-" + _spelled(other) or _spelled(other) == "-" + _spelled(first)


def _has_room(first: s.Node, other: s.Node, direction: int) -> bool:
    """Might something lie between them? `0 < a, b < 0` says that a is positive and b negative."""
    try:
        return direction * (float(_spelled(other)) - float(_spelled(first))) > 0
    except ValueError:
        return _spelled(first) != _spelled(other)
