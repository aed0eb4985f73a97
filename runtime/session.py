"""A spec with its sizes and its stored values: everything that a Model does, apart from its public face."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ..grammar.diagnostics import did_you_mean
from . import arrays, backends, cache
from .arrays import Array
from .backends import Machine, Position
from .errors import DataError, UsageError, hinted
from .manifest import Manifest, Request
from .specs import Spec

if TYPE_CHECKING:
    from .build import Build

TRAINING, EVALUATION, FIRST_VALUES = range(3)
"""Each has random draws of its own."""


@dataclass
class Progress:
    """What a checkpoint holds besides the spec and the arrays."""

    seed: int = 0
    position: Position = field(default_factory=Position)
    evaluations: int = 0
    examples: int = 0
    """The number in the data that `position` refers to."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the command was run with, and the vocabulary of its text."""


class Session:
    def __init__(
        self, spec: Spec, settings: Mapping[str, Any], dtype: str, backend: str, progress: Progress,
        found: Mapping[str, int] | None = None,
    ) -> None:  # fmt: skip
        backends.require(backend, dtype)
        self.spec, self.dtype, self.backend, self.progress = spec, dtype, backend, progress
        self.settings = {name: _setting(name, value) for name, value in settings.items()}
        self.values: dict[str, Array] = {}
        self.step_seconds = math.inf
        self._read(dict(found or {}))
        for name, value in self.settings.items():
            if name in self.manifest.having("const") and isinstance(value, list):
                raise UsageError(f"the constant {name} is one number, and cannot be set to {value}")

    def _read(self, found: dict[str, int]) -> None:
        """A real constant is an input of the code, so its value is no part of the key."""
        key = asdict(self.spec), {n: None if isinstance(v, float) else v for n, v in self.settings.items()}, found
        self._builds: dict[str, Build] = {}
        self.manifest = Manifest.from_json(cache.remembered(key, lambda: asdict(self._build(found).manifest())))
        self.key, self.found, self._machines = key, found, dict[Request, Machine]()

    def _build(self, found: Mapping[str, int]) -> Build:
        from .build import Build

        if (key := cache.digest(found)) not in self._builds:
            self._builds[key] = Build(self.spec, self.settings, found)
        return self._builds[key]

    @property
    def build(self) -> Build:
        return self._build(self.found)

    def set_default(self, size: str, value: int) -> None:
        self.settings.setdefault(size, value)
        self._read(self.found)

    def seed(self, stream: int) -> int:
        return 3 * self.progress.seed + stream

    def members(self, name: str) -> list[str]:
        """The name itself, or the members of a family whose shapes differ."""
        names = self.manifest.names
        if found := [name] if name in names else [key for key, other in names.items() if other.member_of == name != ""]:
            return found
        visible = [key for key in names if "." not in key]
        raise UsageError(
            hinted(
                f"there is no name {name}", did_you_mean(str(name), visible) or f"the names are {', '.join(visible)}"
            )
        )

    def learn_sizes(self, data: Mapping[str, Any]) -> None:
        """If the data then turns out to be faulty, the sizes stay open."""
        names = self.manifest.names
        waiting = {key: arrays.as_numbers(key, data[key]) for key in names if key in data and names[key].shape is None}
        if shown := arrays.sizes_shown(self.manifest, waiting):
            before = self.found
            self._read({**before, **shown})
            try:
                for key in (key for key in waiting if self.manifest.names[key].shape is not None):
                    arrays.checked(key, self.manifest.names[key], waiting[key], self.dtype)
            except DataError:
                self._read(before)
                raise

    def require_sizes(self, names: Iterable[str]) -> None:
        for key in names:
            if unknown := self.manifest.names[key].open_sizes:
                message = f"{key} depends on the size {unknown[0]}, which has no value yet"
                raise DataError(hinted(message, "give data whose shape shows it, or set it"))

    def inputs(self, needs: Sequence[str], data: Mapping[str, Any], purpose: str) -> dict[str, Array]:
        """The checked arrays for `needs`. A random name in `data` is pinned."""
        names = self.manifest.names
        if missing := [key for key in needs if names[key].role == "given" and key not in data]:
            present = f"it has {', '.join(map(str, data))}" if len(data) else ""
            raise DataError(hinted(f"the data has no array {', '.join(missing)}, which {purpose} needs", present))
        self.require_sizes(needs)
        given = [key for key in needs if names[key].role in ("given", "random") and key in data]
        found = {key: arrays.checked(key, names[key], arrays.as_numbers(key, data[key]), self.dtype) for key in given}
        counts = {key: len(array) for key, array in found.items() if names[key].examples}
        if len(set(counts.values())) > 1 or 0 in counts.values():
            listed = ", ".join(f"{key} has {count}" for key, count in counts.items())
            raise DataError(f"the arrays must have one row for each example, and at least one: {listed}")
        return found | self.stored([key for key in needs if names[key].role in ("param", "state", "const")], data)

    def stored(self, keys: Sequence[str], data: Mapping[str, Any]) -> dict[str, Array]:
        """Parameters, state and constants, which get their first values when first wanted."""
        names = self.manifest.names
        self.require_sizes(keys)
        for key in (key for key in keys if key not in self.values):
            if (start := self.settings.get(key, names[key].start)) is not None:
                self.values[key] = self.as_kept(
                    key, np.full(names[key].shape or (), start - names[key].values.is_class)
                )
        if any(key not in self.values for key in keys):
            drawn = [
                k
                for k in self.manifest.having("param", "state")
                if names[k].start is None and names[k].shape is not None
            ]
            drawn = [k for k in drawn if k in keys or all(names[n].role != "given" for n in self.first_needs([k]))]
            needs = [key for key in self.first_needs(drawn) if names[key].role in ("given", "const")]
            machine = self.started(
                Request("first_values", tuple(drawn)), self.inputs(needs, data, f"the first value of {drawn[0]}")
            )
            machine.advance(Position(), self.seed(FIRST_VALUES))
            self.values = {key: self.as_kept(key, value) for key, value in machine.outputs().items()} | self.values
        return {key: self.values[key] for key in keys}

    def first_needs(self, keys: Sequence[str]) -> list[str]:
        names, found = self.manifest.names, list(keys)
        for key in found:  # grows as it is walked
            found += (
                [need for need in names[key].needs if need not in found]
                if names[key].role in ("param", "state")
                else []
            )
        return found

    def as_kept(self, key: str, array: Array) -> Array:
        whole = self.manifest.names[key].values.is_whole and np.isfinite(array).all()
        return np.asarray(array, np.int64 if whole else self.dtype)

    def started(
        self, request: Request, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1
    ) -> Machine:
        if request not in self._machines:
            key = self.key, asdict(request)
            self._machines[request] = backends.machine(key, lambda: self.build.entry(request), self.backend, self.dtype)
        count = self.example_count(inputs, count)
        _require_memory(self._machines[request].sizes(min(batch or count, count)), np.dtype(self.dtype).itemsize)
        self._machines[request].start(inputs, batch, count)
        return self._machines[request]

    def example_count(self, data: Mapping[str, Any], default: int = 1) -> int:
        per_example = (
            data[key]
            for key, name in self.manifest.names.items()
            if name.examples and name.role in ("given", "random") and key in data
        )
        return next((len(array) for array in per_example if np.ndim(array)), default)

    def pinned(self, inputs: Mapping[str, Array]) -> tuple[str, ...]:
        return tuple(key for key in self.manifest.having("random") if key in inputs)

    def compute(
        self, kind: str, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None
    ) -> dict[str, Array]:
        """Evaluate `keys`, or take the gradient of the first by the rest."""
        names = self.manifest.names
        needs = dict.fromkeys(
            n for key in keys for n in ([key] if names[key].role in ("param", "state", "const") else names[key].needs)
        )
        inputs = self.inputs(list(needs), data, keys[0])
        self.require_sizes(keys)
        if count is not None and self.example_count(inputs, count) != count:
            raise UsageError(
                f"a count of {count} was asked for, but the data has {self.example_count(inputs)} examples"
            )
        machine = self.started(
            Request(kind, tuple(keys), self.pinned(inputs)), inputs, None, count or max(1, self.example_count(data))
        )
        machine.advance(Position(self.progress.evaluations), self.seed(EVALUATION))
        self.progress.evaluations += any(names[key].role == "random" for key in needs)
        found = machine.outputs().items()
        return {key: self.as_kept(key, x) if kind == "evaluate" else np.asarray(x, self.dtype) for key, x in found}


def _setting(name: str, value: object) -> Any:
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    if (
        isinstance(value, list | tuple | np.ndarray)
        and np.ndim(value) == 1
        and all(isinstance(x, numbers.Integral) for x in value)
    ):
        return [int(x) for x in value]
    raise UsageError(f"{name} can be set to a finite number or a list of integers, and not to {value!r}")


def _require_memory(sizes: Mapping[str, int], width: int) -> None:
    if hasattr(os, "sysconf") and sum(sizes.values()) * width > (
        room := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    ):
        largest = max(sizes, key=sizes.__getitem__)
        gigabytes = (f"{count / 1e9:.1f} GB" for count in (sum(sizes.values()) * width, room, sizes[largest] * width))
        message = "this needs {} of memory, and the computer has {}; its largest tensor, {name}, takes {}"
        raise UsageError(
            hinted(message.format(*gigabytes, name=largest.partition(".")[0]), "use smaller sizes or a smaller batch")
        )
