"""The parameters end to end as one vector, and the set that it must stay in."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from eqc.compiler.ir.kinds import SetKind
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array, Name

_NEAREST = 1e-3
"""A step toward an open end leaves at least this fraction of the way."""


class Space:
    def __init__(self, names: Mapping[str, Name]) -> None:
        self.shapes = {key: tuple(name.shape or ()) for key, name in names.items()}
        ends = np.cumsum([0, *map(math.prod, self.shapes.values())])
        self.size, self.slices = int(ends[-1]), {key: slice(*ends[k : k + 2]) for k, key in enumerate(names)}
        self.lo, self.hi = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        self.is_open = np.zeros((2, self.size), bool)
        self._ties: list[Array] = []
        """Each is a direction in which no step may go."""
        self._definite = [key for key, name in names.items() if name.values.kind == SetKind.SPD]
        for key, name in names.items():
            self._declare(key, name)

    def _declare(self, key: str, name: Name) -> None:
        values, own = name.values, self.slices[key]
        places = np.arange(own.start, own.stop).reshape(self.shapes[key])
        if values.kind == SetKind.ORTH:
            raise UsageError(f"a fit cannot keep {key} orthogonal", "train it, or write it as expm[A - A^T]")
        self.lo[own] = 0 if values.kind == SetKind.SIMPLEX else -np.inf if values.lo is None else values.lo
        self.hi[own] = np.inf if values.hi is None or values.kind == SetKind.SIMPLEX else values.hi
        self.is_open[:, own] = np.array(values.open_ends)[:, None]
        if values.kind == SetKind.SIMPLEX:
            self._ties += [self._direction(row, 1) for row in places.reshape(-1, places.shape[-1])]
        if values.kind in (SetKind.SYM, SetKind.SPD):
            pairs = zip(places.ravel(), places.mT.ravel(), strict=True)
            self._ties += [self._direction([a, b], [1, -1]) for a, b in pairs if a < b]

    def _direction(self, places: Iterable[int], weights: int | Sequence[int]) -> Array:
        direction = np.zeros(self.size)
        direction[list(places)] = weights
        return direction

    @property
    def is_box(self) -> bool:
        return not (self._ties or self._definite)

    def joined(self, values: Mapping[str, Array]) -> Array:
        return np.concatenate([np.ravel(values[key]) for key in self.shapes]).astype(float)

    def split(self, point: Array) -> dict[str, Array]:
        return {key: point[own].reshape(self.shapes[key]).copy() for key, own in self.slices.items()}

    def contains(self, point: Array) -> bool:
        inside = np.where(self.is_open, [self.lo < point, point < self.hi], [self.lo <= point, point <= self.hi])
        matrices = (self.split(point)[key] for key in self._definite)
        return bool(
            np.isfinite(point).all() and inside.all() and all((np.linalg.eigvalsh(x) > 0).all() for x in matrices)
        )

    def stepped(self, point: Array, step: Array) -> Array:
        """As far as the bounds allow. Entries that are tied to others stop together."""
        with np.errstate(invalid="ignore"):
            lo, hi = (
                np.where(is_open & np.isfinite(end), end + _NEAREST * (point - end), end)
                for end, is_open in zip((self.lo, self.hi), self.is_open, strict=True)
            )
        if self._ties:
            room = np.where(step < 0, lo - point, hi - point)[step != 0] / step[step != 0]
            step = step * min(1, room.min(initial=1))
        moved = np.clip(point + step, lo, hi)
        return np.where(moved - lo <= 4 * np.spacing(np.abs(point)), lo, moved) if self._ties else moved

    def directions(self, is_held: Array) -> Array:
        """Columns that span the steps which leave the held entries as they are."""
        free = np.eye(self.size)[:, ~is_held]
        if not self._ties or not free.size:
            return free
        from scipy.linalg import null_space

        return free @ null_space(np.array(self._ties) @ free)

    def along(self, gradient: Array, is_held: Array) -> Array:
        """The gradient, less the part that the ties take up."""
        if not self._ties or is_held.all():
            return gradient
        ties = np.array(self._ties).T
        return gradient - ties @ np.linalg.lstsq(ties[~is_held], gradient[~is_held])[0]
