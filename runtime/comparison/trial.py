"""One run of an implementation, with the inputs and the parameters that the spec is given too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role, SetKind
from eqc.runtime import feeding
from eqc.runtime.data import frames, validation
from eqc.runtime.data.graphs import Inputs
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.session import Session

from .counterparts import Pool
from .drawing import drawn
from .implementation import Call, Implementation

_EXAMPLES, _FIRST_OPEN_SIZE = 3, 5
_SPREAD = 0.3
"""The most that is added to a parameter whose entries are all alike, as a fraction of them."""


class Trial:
    def __init__(self, session: Session, implementation: Implementation, data: Any, tolerance: float | None) -> None:
        self.session, self.implementation = session, implementation
        self.rng = np.random.default_rng(session.progress.seed)
        self.data = self._data(data)
        self.count = feeding.example_count(session, self.data) or 1
        self.stored = [key for key in session.manifest.having(Role.PARAM, Role.STATE) if "." not in key]
        self.call = Call.of(
            implementation.signature, list(self.data), self.stored if implementation.weights is None else ()
        )
        self.weights = self._weights()
        self.run = implementation.run(
            self.call, self.weights, {k: x for k, x in self.data.items() if self.call.takes(k)}
        )
        self.tolerance = tolerance or max(1e-8, 1000 * self.run.rounding)

    def _data(self, data: Any) -> dict[str, Array]:
        """In the order of the declarations. Without any, it is drawn. So are the random names."""
        session, found = self.session, dict[str, Array]()
        if isinstance(data, dict):
            data = {key: x.detach().cpu().numpy() if hasattr(x, "detach") else x for key, x in data.items()}
        given = feeding.learn_sizes(session, frames.mapping(session, data))
        if data is None and (unknown := [size for size, value in session.manifest.sizes.items() if value is None]):
            session.bind_sizes({size: _FIRST_OPEN_SIZE + k for k, size in enumerate(unknown)})
        count = feeding.example_count(session, given) or _EXAMPLES
        for key in [*session.manifest.having(Role.GIVEN), *session.manifest.having(Role.RANDOM)]:
            name = session.manifest.names[key]
            if key in given:
                found[key] = validation.checked(key, name, validation.as_numbers(key, given[key]), "float64")
            elif "." not in key and name.shape is not None and (data is None or name.role == Role.RANDOM):
                found[key] = drawn(name.values, [*[count] * name.examples, *name.shape], self.rng)
        return found

    def _weights(self) -> dict[str, Array]:
        """A parameter that starts at 0 or 1 would hide a fault in its use, so it is moved."""
        own, names = self.implementation.weights, self.session.manifest.names
        found = dict(feeding.stored(self.session, self.stored, self.data) if own is None else own)
        trained = (
            [key for key in self.stored if names[key].role == Role.PARAM]
            if own is None
            else self.implementation.trained
        )
        for key, x in ((key, found[key]) for key in trained):
            if not (x.size and x.dtype.kind == "f" and np.ptp(x) == 0):
                continue
            values = names[key].values if own is None else None
            if values and (values.lo, values.hi, values.kind) != (None, None, SetKind.REAL):
                found[key] = np.asarray(drawn(values, x.shape, self.rng))
            else:
                found[key] = np.asarray(x + _SPREAD * self.rng.uniform(0.1, 1, x.shape) * max(abs(x.flat[0]), 0.1))
        return found

    def require_draws(self, outputs: Sequence[str]) -> None:
        """Both sides must have the same. One that only training uses does not matter."""
        request = feeding.Feed(self.session, Inputs(self.data), None).request(RequestKind.EVALUATE, outputs)
        used = self.session.build.entry(request).program.tensors
        if own := [key for key in request.pinned if key in used and not self.call.takes(key)]:
            raise UsageError(f"the spec draws {own[0]}, so the implementation must take it as an argument of that name")

    def shape(self, name: str) -> list[int]:
        known = self.session.manifest.names[name]
        return [*[self.count] * known.examples, *(known.shape or ())]

    def feed(self, names: Sequence[str]) -> feeding.Feed:
        return feeding.feed(self.session, feeding.needs_of(self.session, names), self.data, names[0])

    def computed(
        self, kind: RequestKind, keys: Sequence[str], more: Mapping[str, Array] | None = None
    ) -> dict[str, Array]:
        """By the spec."""
        return self.feed(keys).computed(kind, keys, more or {}, self.count)

    def pool(self, computed: Sequence[Array]) -> Pool:
        given = (*self.data.values(), *self.weights.values(), *self.run.results.values())
        return Pool([*computed, *given], self.tolerance / 10)


def gap(found: Array, expected: Array, floor: float = 0.0) -> float:
    """The largest difference, as a fraction of the largest value."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(found == expected, 0, np.abs(found.astype(float) - expected))
        scale = max(floor, np.abs(expected[np.isfinite(expected)]).max(initial=0), np.finfo(float).tiny)
        return float(np.where(np.isnan(gaps), np.inf, gaps).max(initial=0) / scale)
