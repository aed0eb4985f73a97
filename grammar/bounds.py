"""`0 \\le a, b \\le 1` bounds both names on both sides, though its comma divides it into two relations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from . import syntax as s


def with_shared_bounds(items: Sequence[s.Node], separators: Sequence[str]) -> tuple[s.Node, ...]:
    """The items of a list, with a whole chain for each name between a shared pair of bounds."""
    found = list(items)
    for start, first in enumerate(items):
        if not (_is_ascending(first) and isinstance(first, s.Chain) and _is_name(first.operands[1])):
            continue
        end = next((k for k in range(start + 1, len(items)) if not _is_name(items[k])), start)
        last = items[end]
        if (
            end == start
            or set(separators[start:end]) != {","}
            or not (_is_ascending(last) and isinstance(last, s.Chain))
        ):
            continue
        (lo, head), (tail, hi) = first.operands, last.operands
        names = [head, *items[start + 1 : end], tail]
        if _is_name(tail) and _is_fixed(lo, hi) and not {_spelled(x) for x in names} & set(map(_spelled, _parts(hi))):
            whole = replace(first, span=first.span | last.span, relations=(*first.relations, *last.relations))
            found[start : end + 1] = [replace(whole, operands=(lo, name, hi)) for name in names]
    return tuple(found)


def _is_ascending(node: s.Node) -> bool:
    return isinstance(node, s.Chain) and [relation.text for relation in node.relations] in (["<"], ["≤"])


def _parts(node: s.Node) -> Sequence[s.Node]:
    return node.items if isinstance(node, s.Row) else ()


def _spelled(node: s.Node) -> str:
    return "".join(node.span.text.split())


def _is_name(node: s.Node) -> bool:
    bases = [part.base if isinstance(part, s.Scripted) else part for part in _parts(node)]
    return len(bases) == 1 and isinstance(bases[0], s.Glyph)


def _is_fixed(lo: s.Node, hi: s.Node) -> bool:
    """A number, or the negative of the upper bound. In `x < a, b < y`, the x may be what is bounded."""
    is_number = bool(_parts(lo)) and all(isinstance(part, s.Number | s.Operator) for part in _parts(lo))
    return is_number or _spelled(lo) == "-" + _spelled(hi)
