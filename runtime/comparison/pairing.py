"""Finds each element of the spec's parameters among a module's: by `load` statements, by name, or by shape."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from eqc.grammar.diagnostics import did_you_mean
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array
from eqc.runtime.pretrained import files, tensors
from eqc.runtime.session import Session

MOST_PAIRINGS = 48
_MODULE = "the module"


@dataclass(frozen=True)
class Pairing:
    places: Mapping[str, Array]
    """For each of the spec's, where its elements lie among all the module's, end to end."""
    guessed: Mapping[str, str]
    """Those that only their shapes have paired, each with what the module calls it."""


@dataclass(frozen=True)
class _Numbered(files.Tensor):
    """In place of each element, it holds its position."""

    def mapped(self) -> Array:
        return self.offset + np.arange(math.prod(self.shape), dtype=float).reshape(self.shape)


class Pairer:
    def __init__(self, session: Session, weights: Mapping[str, Array], aliases: Mapping[str, str]) -> None:
        self.session, self.aliases = session, aliases
        starts = np.cumsum([0, *(x.size for x in weights.values())]).tolist()
        self.own = {
            n: _Numbered(n, Path(), "F64", x.shape, k) for (n, x), k in zip(weights.items(), starts, strict=False)
        }
        self.missing: list[str] = []
        """The spec's parameters that the module has nothing for."""

    def pairings(self, keys: Sequence[str], chosen: Mapping[str, str], trained: Sequence[str]) -> list[Pairing]:
        """Every way that is left open, the likeliest first. `chosen` are the user's own pairs."""
        places, used = self._loaded()
        for key, name in chosen.items():
            if name not in self.aliases:
                raise UsageError(f"{_MODULE} has no parameter {name}", did_you_mean(name, self.aliases))
            if not (views := self._views(key, self.aliases[name])):
                shapes = self._shape(key), self.own[self.aliases[name]].shape
                raise UsageError(f"{key} has the shape {shapes[0]}, and {name} has {shapes[1]}")
            places[key], used = views[0][1], used | {self.aliases[name]}
        for key in (key for key in keys if key not in places):
            alike = {own for name, own in self.aliases.items() if key in (name, name.rpartition(".")[2])} - used
            if len(alike) == 1 and (views := self._views(key, *alike)):
                places[key], used = views[0][1], used | alike
        left, spare = [key for key in keys if key not in places], [n for n in (*trained, *self.own) if n not in used]
        options = {
            key: [(name, *view) for name in dict.fromkeys(spare) for view in self._views(key, name)] for key in left
        }
        found = [] if not all(options.values()) else list(islice(_choices(options, frozenset()), MOST_PAIRINGS + 1))
        if len(found) > MOST_PAIRINGS:
            key = max(options, key=lambda key: len(options[key]))
            message = f"their shapes leave it open which of {_MODULE}'s parameters is {key}"
            first = options[key][0][0]
            hint = f'say so with params={{"{key}": "{first}"}}, or in the spec with: load {key} = "{first}"'
            raise UsageError(message, f"it could be {', '.join(shown for _, shown, _ in options[key][:6])}", hint)
        self.missing = [] if found else [key for key in left if not options[key]] or left
        return [
            Pairing(places | {key: at for key, (_, at) in own.items()}, {key: shown for key, (shown, _) in own.items()})
            for own in found
        ]

    def unused(self, pairing: Pairing, trained: Sequence[str]) -> list[str]:
        taken = np.concatenate([[], *(np.ravel(at) for at in pairing.places.values())])
        return [name for name in trained if not np.isin(self.own[name].mapped(), taken).any()]

    def _loaded(self) -> tuple[dict[str, Array], set[str]]:
        """A spec for published weights may be compared with a module that has other names."""
        blocks = self.session.manifest.layout.blocks
        named = {name: self.own[self.aliases[name]] for block in blocks for name in block.names if name in self.aliases}
        if not named:
            return {}, set()
        listed = {name: _Numbered(name, x.path, x.dtype, x.shape, x.offset) for name, x in named.items()}
        loaded = tensors.by_layout(self.session, files.Published(_MODULE, listed, {}, Path()))
        return {key: at.astype(np.int64) for key, at in loaded}, {x.name for x in named.values()}

    def _shape(self, key: str) -> tuple[int, ...]:
        (key,) = self.session.members(key)
        return tuple(self.session.manifest.names[key].shape or ())

    def _views(self, key: str, name: str) -> list[tuple[str, Array]]:
        """It, and if it is a matrix its transpose, where they have the shape of `key` apart from axes of one."""
        shape, at = self._shape(key), self.own[name].mapped().astype(np.int64).squeeze()
        views = [(name, at), *([(f"the transpose of {name}", at.T)] if at.ndim == 2 else [])]
        return [(shown, x.reshape(shape)) for shown, x in views if list(x.shape) == [n for n in shape if n != 1]]


def _choices(
    options: Mapping[str, Sequence[tuple[str, str, Array]]], used: frozenset[str]
) -> Iterator[dict[str, tuple[str, Array]]]:
    if not options:
        yield {}
        return
    key, *others = options
    if len({name for own in options.values() for name, _, _ in own} - used) >= len(options):
        for name, shown, at in (option for option in options[key] if option[0] not in used):
            for rest in _choices({other: options[other] for other in others}, used | {name}):
                yield {key: (shown, at), **rest}
