"""The names that are not local to a term. An entity in; its clauses, its definition as read, or its value out."""

from __future__ import annotations

from collections import ChainMap
from contextlib import suppress
from typing import Any

from eqc.compiler.elaborate.mode import UnavailableInMode
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.prelude import Prelude
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.clauses import read_pieces

from .transactions import Rollback, checkpoint
from .value import Value


class ShapePending(Exception):
    """A name was used whose shape is not known: it is part of a recurrence being solved, or it had an error."""


class Globals:
    def __init__(self, prelude: Prelude) -> None:
        self.prelude = prelude
        self.clauses: ChainMap[Entity, list[Clause]] = ChainMap({}, prelude.clauses)
        self.needs: dict[Entity, list[Entity]] = {}
        """For each name, those that are lowered before it."""
        self.values: dict[Entity, Value] = {}
        self.unavailable: dict[Entity, UnavailableInMode] = {}
        """The names that have no value in this mode, each with the error for a use."""
        self.strided: set[Entity] = set()
        """The names that are defined at a multiple of an index, as in `y_{2j}`."""
        self.solved: dict[object, Any] = {}
        """The differential equations that were solved, so that the members of a system share that work."""
        self._pieces: dict[Entity, tuple[t.Piece, ...]] = {}

    def checkpoint(self) -> Rollback:
        return checkpoint(self.values, self.solved)

    def pieces(self, entity: Entity) -> tuple[t.Piece, ...]:
        if entity not in self._pieces:
            self._pieces[entity] = ()  # stays so if it cannot be read, and its error is reported once
            self._pieces[entity] = read_pieces(self.clauses[entity])
        if not self._pieces[entity]:
            raise ShapePending
        return self._pieces[entity]

    def uses(self, part: object, certain: bool = False) -> list[Entity]:
        """The names that `part` uses, directly or through the functions that it calls."""
        found = dict.fromkeys(t.entities(part, certain))
        frontier = list(found)
        while frontier:
            if (entity := frontier.pop()).kind in (EntityKind.FUNCTION, EntityKind.SET) and entity in self.clauses:
                with suppress(ShapePending):
                    new = [inner for inner in t.entities(self.pieces(entity), certain) if inner not in found]
                    found.update(dict.fromkeys(new))
                    frontier += new
        return list(found)
