"""A page that spells out layer L, and then speaks of layer L − 1, means that one to be like it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from eqc.grammar import syntax as s

from . import calculus
from .roles import Definition
from .symbols import Key, Mention, mentions, rewritten

_LAYER = re.compile(r"([A-Z])(?:minus(\d))?")


def depth(key: Key) -> int:
    """How far its label is before L."""
    return int(found[2] or 0) if (found := _LAYER.fullmatch(key.label)) else 0


def deepest(nodes: Sequence[s.Node], definitions: Mapping[Key, Sequence[Definition]]) -> int:
    """The earliest layer that a step differentiates by, or of which it names more than what the next layer takes."""
    varied = [name.key for found in calculus.slopes(nodes) for name in found.by]
    if not (earlier := [name.key for name in mentions(nodes) if depth(name.key)]):
        return 0
    last = (x.bodies[0] for key, own in definitions.items() if key.label == earlier[0].label[0] for x in own)
    taken = {name.key.stem for name in mentions(list(last)) if depth(name.key)}
    return max(map(depth, [*varied, *(key for key in earlier if key.stem not in taken)]), default=0)


def by_analogy(key: Key, deepest: int, definitions: Mapping[Key, Sequence[Definition]]) -> Definition | None:
    if not 0 < (back := depth(key)) <= deepest or not (models := definitions.get(replace(key, label=key.label[0]))):
        return None
    return _moved(min(models, key=lambda definition: len(definition.left.indices)), back)


@lru_cache
def _moved(model: Definition, back: int) -> Definition:
    """It is the same object each time, since that is how one that cannot be read is known."""

    def moved(node: s.Node) -> s.Node:
        if isinstance(node, Mention) and _LAYER.fullmatch(node.key.label):
            return replace(node, key=replace(node.key, label=f"{node.key.label[0]}minus{depth(node.key) + back}"))
        return node

    left = rewritten(model.left, moved)
    assert isinstance(left, Mention)
    return replace(model, left=left, bodies=(rewritten(model.bodies[0], moved),))
