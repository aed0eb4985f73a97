"""What a spec says of another program's files. The runtime's manifests hold these too, so this imports no SymPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Block:
    """A box of a parameter's array, and the strided part of a file's tensor that holds it. All count from 0."""

    parameter: str
    corner: Sequence[int]
    shape: Sequence[int]
    names: Sequence[str]
    """The spellings of the tensor's name, of which the first that the file has is meant."""
    origin: Sequence[int]
    """Where the corner lies in the tensor."""
    steps: Sequence[Sequence[int]]
    """For each axis of the box, how one step along it moves each subscript of the tensor."""
    is_whole: Sequence[bool]
    """For each axis of the tensor: must it end where the blocks do?"""
    place: str
    """The file and the line of the statement."""

    @property
    def reach(self) -> list[int]:
        """The least shape of a tensor that holds it."""
        moves = list(zip(self.shape, self.steps, strict=True))
        return [
            start + 1 + sum(max(0, (length - 1) * step[axis]) for length, step in moves)
            for axis, start in enumerate(self.origin)
        ]


@dataclass(frozen=True)
class Entry:
    """A key of the configuration that lies beside the weights."""

    names: Sequence[str]
    place: str
    target: str = ""
    """The size or the constant that takes its value."""
    allowed: Sequence[str] = ()
    """Otherwise, the values that the equations are right for."""


@dataclass(frozen=True)
class Layout:
    blocks: Sequence[Block] = ()
    entries: Sequence[Entry] = ()
    unused: Sequence[str] = ()
    """Patterns for the tensors that may be left unread."""
    waiting: Sequence[str] = ()
    """The parameters that have no blocks yet, because a size has no value."""

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> Layout:
        blocks, entries = [Block(**x) for x in content["blocks"]], [Entry(**x) for x in content["entries"]]
        return Layout(**{**content, "blocks": blocks, "entries": entries})
