"""The derivatives in a page's formula, found before it has any other structure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from eqc.grammar import syntax as s

from .symbols import BINDING, Key, Mention, items_of, mentions, walk, word_of


@dataclass(frozen=True)
class Slope:
    """A derivative as it is written."""

    of: tuple[s.Node, ...]
    """Empty for an operator, which takes what follows it."""
    by: tuple[Mention, ...]
    order: int = 1


def _is_sign(item: s.Node) -> bool:
    return word_of(item) == "partial" or (word_of(item) == "d" and not isinstance(item, Mention))


def slope(item: s.Node) -> Slope | None:
    """`item` as ∂y/∂x in a fraction, or as the operator ∂/∂x, ∂_x or ∇_x."""
    if isinstance(item, s.Scripted) and word_of(item) in ("nabla", "partial") and item.sub:
        return Slope((), tuple(mentions(item.sub))[:1], _order(item))
    if isinstance(item, s.Command) and item.name == "frac":
        top, bottom = map(items_of, item.arguments)
        if top and bottom and _is_sign(top[0]) and _is_sign(bottom[0]):
            return Slope(top[1:], tuple(name for part in bottom for name in list(mentions(part))[:1]), _order(top[0]))
    return None


def _order(sign: s.Node) -> int:
    return 2 if isinstance(sign, s.Scripted) and sign.sup else 1


def slopes(part: s.Node | Sequence[s.Node]) -> Iterator[Slope]:
    """All of them, each operator with the rest of its term."""
    for node in (node for node in walk(part) if isinstance(node, s.Row)):
        for position, item in enumerate(node.items):
            if found := slope(item):
                rest = node.items[position + 1 :]
                end = next((k for k, other in enumerate(rest) if k and word_of(other) in ("+", "-")), len(rest))
                yield found if found.of else Slope(rest[:end], found.by, found.order)


def bound_variables(parts: Sequence[s.Node]) -> set[Key]:
    """Those of integrals, of limits and of extrema."""
    found = set[Key]()
    for node in (node for node in walk(parts) if isinstance(node, s.Row)):
        integrates = any(word_of(item).endswith("int") for item in node.items)
        for item, following in zip(node.items, node.items[1:], strict=False):
            if integrates and _is_sign(item) and isinstance(following, Mention):
                found.add(following.key)
            elif isinstance(item, s.Scripted) and word_of(item) in ("lim", *BINDING):
                found |= {name.key for name in list(mentions(item.sub))[:1]}
    return found


def has_sign(items: Sequence[s.Node]) -> bool:
    return any(word_of(node) in ("partial", "nabla") for node in walk(items))


def terms(items: Sequence[s.Node]) -> Iterator[tuple[int, int]]:
    """Where each term of a row starts and ends, without its sign."""
    start = 0
    for position, item in enumerate(items):
        if isinstance(item, s.Operator) and item.text in "+-":
            if position > start:
                yield start, position
            start = position + 1
    if start < len(items):
        yield start, len(items)
