"""A step about the densities of examples, p(xᵢ | θ), as one about any single example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqc.grammar import syntax as s

from . import calculus
from .resolution import Document
from .symbols import Key, Kind, Mention, bound_letters, items_of, mention_in, mentions, rewritten, walk, word_of


def of_one_example(document: Document, sides: Sequence[s.Node]) -> list[s.Node] | None:
    """None unless the densities have one index between them, and that is free or is summed over in every term."""
    densities = [name for name in mentions(sides) if name.key.kind == Kind.DENSITY and not name.key.is_declared]
    letters = {x.key if x else None for density in densities for x in map(mention_in, _first_indices(density))}
    if len(letters) != 1 or (letter := letters.pop()) is None or not _are_unrelated(document, densities):
        return None
    signs = [sign for sign in walk(sides) if any(x.key == letter for x in bound_letters(sign))]
    terms = [items[start:end] for items in map(items_of, sides) for start, end in calculus.terms(items)]
    leading = [next((x for x in term if not _is_coefficient(x)), None) for term in terms]
    if signs and (list(map(id, signs)) != list(map(id, leading)) or len(set(signs)) > 1 or word_of(signs[0]) != "sum"):
        return None
    members = {x.key for x in mentions(sides) if _without(letter, x) != x}
    wholes = {x.key for x in mentions(sides) if not x.indices}
    if any(key in document.argument.definitions or _one_of(key) in wholes for key in members):
        return None
    found = [rewritten(side, lambda node: _without(letter, node)) for side in sides]
    return None if any(name.key == letter for name in mentions(found)) else found


def _is_coefficient(item: s.Node) -> bool:
    is_plain = all(name.key.kind in (Kind.SIZE, Kind.VALUE) and not name.indices for name in mentions(item))
    return is_plain and isinstance(item, s.Number | s.Command | Mention) and not calculus.slope(item)


def _one_of(family: Key) -> Key:
    return replace(family, family=max(0, family.family - 1))


def _first_indices(density: Mention) -> list[s.Node]:
    return [name.indices[0] for name in map(mention_in, density.arguments) if name and name.indices]


def _are_unrelated(document: Document, densities: Sequence[Mention]) -> bool:
    """Not if the page has a chain of these variables, or gives a formula for their members."""
    stems = {name.key.stem for density in densities for name in mentions(density.arguments) if name.indices}
    indices = (
        x.indices[0]
        for call in document.densities
        for x in mentions(call.arguments)
        if x.indices and x.key.stem in stems
    )
    definitions = (x for density in densities for x in document.argument.definitions.get(density.key, ()))
    is_chain = any(isinstance(node, s.Operator | s.Colon) for node in walk(list(indices)))
    return not is_chain and not any(_first_indices(x.left) for x in definitions)


def _without(letter: Key, node: s.Node) -> s.Node:
    if isinstance(node, s.Row):
        return replace(node, items=tuple(x for x in node.items if not any(y.key == letter for y in bound_letters(x))))
    if isinstance(node, Mention) and node.indices and (first := mention_in(node.indices[0])) and first.key == letter:
        return replace(node, key=_one_of(node.key), indices=node.indices[1:])
    return node
