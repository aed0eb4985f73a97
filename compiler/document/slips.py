"""Slips of the pen. If undoing one makes a false step true, the step was meant as an identity."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from eqc.grammar import syntax as s

from .symbols import NOWHERE, Key, Mention, fence_of, items_of, listed, row, walk, with_children, word_of

Spelling = Callable[[s.Node], str]
_TWO = listed(s.Number(NOWHERE, "2"))
_OPPOSITE = {"+": "-", "-": "+", "≤": "≥", "≥": "≤", "<": ">", ">": "<"}
_SHOWN = 3
"""How many items after a change say where it is."""


def undone(link: s.Chain, spelled: Spelling, names: Collection[Key]) -> Iterator[tuple[str, s.Node]]:
    """Each change in words, and the link with it. The likeliest come first, and of those the ones on the right.

    One of the `names` may have been written for another.
    """
    if (sign := link.relations[0]).text in _OPPOSITE:
        turned = replace(sign, text=_OPPOSITE[sign.text])
        yield f"{turned.text} for {sign.text}", replace(link, relations=(turned,))
    rows = [node for node in walk(link.operands[::-1]) if isinstance(node, s.Row)]
    for change in (_signs, _numbers, _squares, _differences, partial(_neighbours, names)):
        for old in rows:
            for position, items in change(old.items):
                before, after = (spelled(row(*x[position : position + _SHOWN])) for x in (old.items, items))
                changed = _with(link, old, replace(old, items=items))
                if len({spelled(side) for side in getattr(changed, "operands", ())}) > 1:
                    yield f"{after} for {before}", changed


def _with(node: s.Node, old: s.Node, new: s.Node) -> s.Node:
    return new if node is old else with_children(node, lambda child: _with(child, old, new))


Items = tuple[s.Node, ...]


def _signs(items: Items) -> Iterator[tuple[int, Items]]:
    for k, item in enumerate(items[:-1]):
        if isinstance(item, s.Operator) and item.text in ("+", "-"):
            yield k, (*items[:k], replace(item, text=_OPPOSITE[item.text]), *items[k + 1 :]) if k else items[1:]


def _differences(items: Items) -> Iterator[tuple[int, Items]]:
    """b − a for a − b."""
    signs = [k for k, item in enumerate(items) if isinstance(item, s.Operator) and item.text in ("+", "-")]
    if len(signs) == 1 and (k := signs[0]) and word_of(items[k]) == "-":
        yield 0, (*items[k + 1 :], items[k], *items[:k])


def _numbers(items: Items) -> Iterator[tuple[int, Items]]:
    """A factor, or the 1 that ends a limit."""
    for k, item in enumerate(items):
        before, after = items[k - 1] if k else None, items[k + 1] if items[k + 1 :] else None
        if isinstance(item, s.Number) and after and not isinstance(after, s.Operator):
            yield k, (*items[:k], *items[k + 1 :])
        elif (
            isinstance(item, s.Number) and item.text == "1" and k == 2 and not after and isinstance(before, s.Operator)
        ):
            yield 0, items[:1]


def _squares(items: Items) -> Iterator[tuple[int, Items]]:
    """One too many, or one too few on a norm or a deviation."""
    for k, item in enumerate(items):
        other: s.Node | None = None
        if isinstance(item, Mention) and not item.brackets:
            is_deviation = item.key.stem.text == "sigma" and not item.power
            other = (
                replace(item, power=_TWO)
                if is_deviation
                else replace(item, power=None)
                if _is_two(item.power)
                else None
            )
        elif isinstance(item, s.Scripted) and _is_two(item.sup):
            other = replace(item, sup=None)
        elif (fence := fence_of(item)) and fence.opening == "‖" and not getattr(item, "sup", None):
            other = replace(item, sup=_TWO) if isinstance(item, s.Scripted) else s.Scripted(NOWHERE, item, sup=_TWO)
        if other:
            yield k, (*items[:k], other, *items[k + 1 :])


def _neighbours(names: Collection[Key], items: Items) -> Iterator[tuple[int, Items]]:
    """The z of a layer for its a, or the a of another layer."""
    for k, item in enumerate(items):
        if isinstance(item, Mention) and item.key in names and item.key.label:
            key = item.key
            for other in (x for x in names if (x.stem == key.stem) != (x.label == key.label)):
                if (other.kind, other.bold, other.family, other.is_capital) == (
                    key.kind,
                    key.bold,
                    key.family,
                    key.is_capital,
                ):
                    yield k, (*items[:k], replace(item, key=other), *items[k + 1 :])


def _is_two(script: s.List | None) -> bool:
    return script is not None and items_of(script) == items_of(_TWO)
