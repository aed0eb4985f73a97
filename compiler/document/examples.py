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
    letters = {x and x.key for density in densities for x in map(mention_in, _first_indices(density))}
    if len(letters) != 1 or (letter := letters.pop()) is None or not _are_unrelated(document, densities):
        return None
    signs = [sign for sign in walk(sides) if any(x.key == letter for x in bound_letters(sign))]
    terms = [items[start:end] for items in map(items_of, sides) for start, end in calculus.terms(items)]
    leading = [next((x for x in term if word_of(x) == "sum"), None) for term in terms]
    if signs and not (all(x is y for x, y in zip(signs, leading, strict=False)) and len(signs) == len(leading)):
        return None
    if len(set(signs)) > 1:
        return None
    found = [rewritten(side, lambda node: _without(letter, node)) for side in sides]
    return None if any(name.key == letter for name in mentions(found)) else found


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
        return replace(node, key=replace(node.key, family=max(0, node.key.family - 1)), indices=node.indices[1:])
    return node
