"""From the caller's data to a started executor: sizes are learned, arrays checked, and stored values added."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib import host, precision
from eqc.compiler.kernel_lib.abi import Position
from eqc.grammar.diagnostics import Coupled
from eqc.runtime.backends.chunked import ChunkedExecutor
from eqc.runtime.backends.data_parallel import DataParallelExecutor
from eqc.runtime.backends.executor import Executor
from eqc.runtime.backends.failures import CheckedExecutor
from eqc.runtime.backends.select import Backend
from eqc.runtime.compilation.parallel_compile import seldom_collecting
from eqc.runtime.data.graphs import Graph, Inputs

from .data import labels, ragged, validation
from .errors import DataError, UsageError
from .manifest import Array, Name, Request, RequestKind
from .mpi import ALONE, Ranks, started
from .session import Session, Stream

_STORED = (Role.PARAM, Role.STATE, Role.CONST)
_SURELY_FITS = 1 << 26
"""Bytes. Python and the libraries have taken more already."""


@dataclass(frozen=True)
class Feed:
    """Checked inputs."""

    session: Session
    inputs: Inputs
    count: int | None
    """The number of examples, if the inputs show it."""

    def request(self, kind: RequestKind, keys: Sequence[str] = (), is_data_parallel: bool = False) -> Request:
        pinned = tuple(key for key in self.session.manifest.having(Role.RANDOM) if key in self.inputs)
        graphs = tuple((key, len(value)) for key, value in self.inputs.items() if isinstance(value, Graph))
        uneven = tuple(size for size in self.session.manifest.sizes if size + ragged.SUFFIX in self.inputs)
        return Request(kind, tuple(keys), pinned, graphs, uneven, is_data_parallel)

    def start(
        self,
        kind: RequestKind,
        keys: Sequence[str] = (),
        batch: int | None = None,
        count: int = 1,
        divided: bool = False,
    ) -> Executor:
        """With `divided`, the session's ranks divide the examples."""
        return self.started(self.request(kind, keys, divided and self.session.ranks.size > 1), batch, count)

    def computed(
        self, kind: RequestKind, keys: Sequence[str], more: Mapping[str, Array], count: int
    ) -> dict[str, Array]:
        """In double precision, with `more` inputs or other values of some."""
        executor = replace(self, inputs=Inputs({**self.inputs, **more})).start(kind, keys, None, count)
        executor.advance(Position(), 0)
        return {key: np.asarray(value, float) for key, value in executor.outputs().items()}

    def started(self, request: Request, batch: int | None = None, count: int = 1) -> Executor:
        ranks, count = self.session.ranks if request.is_data_parallel else ALONE, self.count or count
        at_once = min(batch or count, count)
        with seldom_collecting():
            if self.session.backend == Backend.CUDA:
                executor = self._on_device(request, ranks, batch, count)
            else:
                executor = self._executor(request, ranks, batch, at_once)
                _require_memory(executor.sizes(at_once), np.dtype(self.session.dtype).itemsize)
            executor.start(self.inputs, batch, count)
        return executor

    def _executor(self, request: Request, ranks: Ranks, batch: int | None, at_once: int) -> Executor:
        if ranks.size == 1:
            return self.session.executor(request, batch, at_once)
        return DataParallelExecutor(self._checked(request, batch, at_once), ranks, self.session.dtype)

    def _checked(self, request: Request, batch: int | None, at_once: int) -> CheckedExecutor:
        return self.session.executor(request, batch, at_once).wide_enough(self.inputs)

    def _on_device(self, request: Request, ranks: Ranks, batch: int | None, count: int) -> Executor:
        """An evaluation that does not fit goes in chunks, if its examples meet only in sums and extrema."""
        at_once = min(batch or count, count)
        own, device = -(-at_once // ranks.size), self._checked(request, batch, at_once).executor
        needed, room = device.needs(own, own if ranks.size > 1 else count), -ranks.maximum(-device.room())
        if needed <= room:
            return self._executor(request, ranks, batch, at_once)
        halved = (own >> times for times in range(1, own.bit_length()))
        for most in halved if request.kind in (RequestKind.EVALUATE, RequestKind.GRADIENT) else ():
            with suppress(Coupled):
                if device.needs(most, most) <= room:
                    divided = self._checked(replace(request, is_data_parallel=True), None, most)
                    if divided.executor.needs(most, most) <= room:
                        return ChunkedExecutor(divided, ranks, self.session.dtype, most)
                continue
            break
        data = {name: np.size(self.inputs[name]) for name in device.plan.fetched if ranks.size == 1}
        raise _too_large(device.sizes(own) | data, np.dtype(self.session.dtype).itemsize, needed, room, "the GPU's ")


def learn_sizes(
    session: Session, data: Mapping[str, Any], roles: Sequence[Role] = (Role.GIVEN, Role.RANDOM)
) -> Mapping[str, Any]:
    """Gives the data, with numbers for its labels, and any sequences of unequal length padded."""
    data = labels.encoded(session, data)
    if own := ragged.lengths(session.manifest, data):
        longest, known = {size: int(lengths.max()) for size, lengths in own.items()}, session.manifest.sizes
        if more := {s: n for s, n in longest.items() if known[s] is None or (s in session.found and n > known[s])}:
            session.bind_sizes(more)
        data = ragged.padded(session.manifest, data, own)
    names = session.manifest.names
    waiting = [key for key in session.manifest.having(*roles) if key in data and names[key].shape is None]
    shapes = {key: getattr(data[key], "shape", None) or validation.as_numbers(key, data[key]).shape for key in waiting}
    if shown := validation.sizes_shown(session.manifest, shapes):
        session.bind_sizes(shown)
    return data


def feed(
    session: Session, needs: Sequence[str], data: Mapping[str, Any], purpose: str,
    meanwhile: Callable[[Feed], AbstractContextManager[object]] = nullcontext,
) -> Feed:  # fmt: skip
    """`data` has been through `learn_sizes`. A random name in it is pinned.

    `meanwhile` is in force while first values are made. Its feed does not have the stored values yet.
    """
    names = session.manifest.names
    if missing := [key for key in needs if names[key].role == Role.GIVEN and key not in data]:
        present = f"it has {', '.join(map(str, data))}" if len(data) else "no data was given"
        raise DataError(f"the data has no array {', '.join(missing)}, which {purpose} needs", present)
    session.require_sizes(needs)
    given = [key for key in needs if names[key].role in (Role.GIVEN, Role.RANDOM) and key in data]
    inputs = Inputs({key: _checked(key, names[key], data[key], session) for key in given})
    reals = (key for key in given if names[key].role == Role.GIVEN and not names[key].values.is_integer)
    own_rows = {key: _own_rows(session, key, data[key]) for key in reals}
    if refusal := next(precision.flattenings(own_rows, session.dtype), None):
        raise DataError(*refusal)
    lengths = {key: data[key] for size in session.manifest.sizes if (key := size + ragged.SUFFIX) in data}
    counts = {key: len(inputs[key]) for key in given if names[key].examples} | {k: len(x) for k, x in lengths.items()}
    if len(set(counts.values())) > 1 or 0 in counts.values():
        listed = ", ".join(f"{key} has {count}" for key, count in counts.items())
        raise DataError(f"the arrays must have one row for each example, and at least one: {listed}")
    inputs.update(lengths)
    fed, keys = Feed(session, inputs, next(iter(counts.values()), None)), [k for k in needs if names[k].role in _STORED]
    with seldom_collecting(), nullcontext() if session.values.keys() >= set(keys) else meanwhile(fed):
        inputs.update(stored(session, keys, data))
    return fed


def _checked(key: str, name: Name, value: Any, session: Session) -> Any:
    if name.is_sparse and name.shape:
        return Graph(key, value, name.shape[0], session.dtype)
    array, ranks = validation.as_numbers(key, value), session.ranks
    if not (isinstance(array, np.memmap) and name.examples and array.ndim):
        return validation.checked(key, name, array, session.dtype)
    validation.check_rows(key, name, array, session.dtype, ranks.chunk(len(array)))
    ranks.maximum(0)  # no rank uses a row before another has checked it
    return array


def _own_rows(session: Session, key: str, value: Any) -> Array:
    """Of a file that is mapped into memory, a rank checks only its chunk."""
    array = validation.as_numbers(key, value)
    return array[session.ranks.chunk(len(array))] if isinstance(array, np.memmap) and array.ndim else array


def stored(session: Session, keys: Sequence[str], data: Mapping[str, Any]) -> dict[str, Array]:
    """Parameters, state and constants, which get their first values when first wanted."""
    names, values = session.manifest.names, session.values
    session.require_sizes(keys)
    require_room(session, keys)
    for key in (key for key in keys if key not in values):
        if (start := session.settings.get(key, names[key].start)) is not None:
            values[key] = session.as_kept(key, np.full(names[key].shape or (), start - names[key].values.is_class))
            session.own({key: values[key]})
    if wanted := [key for key in keys if key not in values]:
        drawn = [key for key in startable(session, wanted) if names[key].start is None and key not in values]
        needs = [key for key in _first_needs(session, drawn) if names[key].role in (Role.GIVEN, Role.CONST)]
        executor = feed(session, needs, data, f"the first value of {wanted[0]}").start(RequestKind.FIRST_VALUES, drawn)
        executor.advance(Position(), session.seed(Stream.FIRST_VALUES))
        first = {key: session.as_kept(key, value) for key, value in executor.outputs().items()}
        session.values = first | values
        session.own(first)
    return {key: session.values[key] for key in keys}


def assign(session: Session, key: str, array: Array) -> None:
    """Gives a parameter or a state this array itself, if it has the right type."""
    learn_sizes(session, {key: array}, (Role.PARAM, Role.STATE))
    session.require_sizes([key])
    name, notes = session.manifest.names[key], session.progress.notes
    session.values[key] = validation.checked(key, name, array, session.dtype, name.role == Role.PARAM)
    notes["assigned"], session.search = sorted({key, *notes.get("assigned", [])}), None


def startable(session: Session, others: Iterable[str]) -> list[str]:
    """The parameters and state whose first values need no data, and the `others`."""
    names = session.manifest.names
    shaped = [key for key in session.manifest.having(Role.PARAM, Role.STATE) if names[key].shape is not None]
    return [k for k in shaped if k in others or all(names[n].role != Role.GIVEN for n in _first_needs(session, [k]))]


def _first_needs(session: Session, keys: Sequence[str]) -> list[str]:
    names, found = session.manifest.names, list(keys)
    for key in found:  # grows as it is walked
        if names[key].role in (Role.PARAM, Role.STATE):
            found += [need for need in names[key].needs if need not in found]
    return found


def needs_of(session: Session, keys: Iterable[str]) -> list[str]:
    names = session.manifest.names
    return list(dict.fromkeys(n for key in keys for n in ([key] if names[key].role in _STORED else names[key].needs)))


def example_count(session: Session, data: Mapping[str, Any]) -> int | None:
    """As any array of the data shows it, needed or not."""
    keys = (key for key in session.manifest.having(Role.GIVEN, Role.RANDOM) if session.manifest.names[key].examples)
    return next((len(data[key]) for key in keys if key in data and hasattr(data[key], "__len__")), None)


def require_room(session: Session, keys: Iterable[str]) -> None:
    names = session.manifest.names
    _require_memory({key: math.prod(names[key].shape or ()) for key in keys}, np.dtype(session.dtype).itemsize)


def _require_memory(sizes: Mapping[str, int], width: int) -> None:
    if sum(sizes.values()) * width <= _SURELY_FITS:
        return
    import psutil  # a small model starts sooner without it

    room = host.limits().memory(psutil.virtual_memory().total, started().neighbours)
    if sum(sizes.values()) * width > room:
        raise _too_large(sizes, width, sum(sizes.values()) * width, room)


def _too_large(sizes: Mapping[str, int], width: int, needed: float, room: float, whose: str = "") -> UsageError:
    largest = max(sizes, key=sizes.__getitem__)
    message = f"this needs {_amount(needed)} of {whose}memory, and may use {_amount(room)}"
    taken = f"its largest tensor, {largest.partition('.')[0]}, takes {_amount(sizes[largest] * width)}"
    return UsageError(message, taken, "use smaller sizes or batches")


def _amount(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e8 else f"{size / 1e6:.1f} MB"
