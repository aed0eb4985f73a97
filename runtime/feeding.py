"""From the caller's data to a started machine: sizes are learned, arrays checked, and stored values added."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role, SetKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Coupled, Diagnostic
from eqc.runtime.backends.data_parallel import SharedMachine
from eqc.runtime.backends.select import Machine, Position
from eqc.runtime.compilation.parallel_compile import seldom_collecting
from eqc.runtime.data.graphs import Graph, Inputs
from eqc.runtime.data.validation import Array

from .data import labels, precision, validation
from .data import ragged as sequences
from .errors import DataError, Failed, UsageError
from .manifest import Name, Request
from .mpi import ALONE
from .session import EVALUATION, FIRST_VALUES, Session

_STORED = (Role.PARAM, Role.STATE, Role.CONST)


@dataclass(frozen=True)
class Feed:
    """Checked inputs."""

    session: Session
    inputs: Inputs
    count: int | None
    """The number of examples, if the inputs show it."""

    def request(self, kind: str, keys: Sequence[str] = (), is_shared: bool = False) -> Request:
        pinned = tuple(key for key in self.session.manifest.having(Role.RANDOM) if key in self.inputs)
        graphs = tuple((key, len(value)) for key, value in self.inputs.items() if isinstance(value, Graph))
        ragged = tuple(size for size in self.session.manifest.sizes if size + sequences.SUFFIX in self.inputs)
        return Request(kind, tuple(keys), pinned, graphs, ragged, is_shared)

    def start(
        self, kind: str, keys: Sequence[str] = (), batch: int | None = None, count: int = 1, divided: bool = False
    ) -> Machine:
        """With `divided`, the session's ranks share the examples."""
        ranks = self.session.ranks if divided else ALONE
        request, count = self.request(kind, keys, ranks.size > 1), self.count or count
        at_once = min(batch or count, count)
        with seldom_collecting():
            machine = self.session.machine(request, batch)
            machine = SharedMachine(machine, ranks) if ranks.size > 1 else machine
            _require_memory(machine.sizes(at_once), np.dtype(self.session.dtype).itemsize)
            machine.start(self.inputs, batch, count)
        return machine


def learn_sizes(
    session: Session, data: Mapping[str, Any], roles: Sequence[Role] = (Role.GIVEN, Role.RANDOM)
) -> Mapping[str, Any]:
    """Gives the data, with numbers for its labels, and any sequences of unequal length padded."""
    data = labels.encoded(session, data)
    if own := sequences.lengths(session.manifest, data):
        longest, known = {size: int(lengths.max()) for size, lengths in own.items()}, session.manifest.sizes
        if more := {s: n for s, n in longest.items() if known[s] is None or (s in session.found and n > known[s])}:
            session.fix_sizes(more)
        data = sequences.padded(session.manifest, data, own)
    names = session.manifest.names
    waiting = [key for key in session.manifest.having(*roles) if key in data and names[key].shape is None]
    shapes = {key: getattr(data[key], "shape", None) or validation.as_numbers(key, data[key]).shape for key in waiting}
    if shown := validation.sizes_shown(session.manifest, shapes):
        session.fix_sizes(shown)
    return data


def feed(session: Session, needs: Sequence[str], data: Mapping[str, Any], purpose: str) -> Feed:
    """`data` has been through `learn_sizes`. A random name in it is pinned."""
    names = session.manifest.names
    if missing := [key for key in needs if names[key].role == Role.GIVEN and key not in data]:
        present = f"it has {', '.join(map(str, data))}" if len(data) else "no data was given"
        raise DataError(f"the data has no array {', '.join(missing)}, which {purpose} needs", present)
    session.require_sizes(needs)
    given = [key for key in needs if names[key].role in (Role.GIVEN, Role.RANDOM) and key in data]
    inputs = Inputs({key: _checked(key, names[key], data[key], session) for key in given})
    reals = (key for key in given if names[key].role == Role.GIVEN and not names[key].values.is_whole)
    own_rows = {key: _own_rows(session, key, data[key]) for key in reals}
    if refusal := next(precision.flattenings(own_rows, session.dtype), None):
        raise DataError(*refusal)
    lengths = {key: data[key] for size in session.manifest.sizes if (key := size + sequences.SUFFIX) in data}
    counts = {key: len(inputs[key]) for key in given if names[key].examples} | {k: len(x) for k, x in lengths.items()}
    if len(set(counts.values())) > 1 or 0 in counts.values():
        listed = ", ".join(f"{key} has {count}" for key, count in counts.items())
        raise DataError(f"the arrays must have one row for each example, and at least one: {listed}")
    inputs.update(lengths | stored(session, [key for key in needs if names[key].role in _STORED], data))
    return Feed(session, inputs, next(iter(counts.values()), None))


def _checked(key: str, name: Name, value: Any, session: Session) -> Any:
    if (
        name.values.kind == SetKind.GRAPH
        and name.role == Role.GIVEN
        and not name.examples
        and name.shape
        and not name.family
    ):
        return Graph(key, value, name.shape[0], session.dtype)
    array, ranks = validation.as_numbers(key, value), session.ranks
    if not (isinstance(array, np.memmap) and name.examples and array.ndim):
        return validation.checked(key, name, array, session.dtype)
    validation.check_rows(key, name, array, session.dtype, ranks.share(len(array)))
    ranks.most(0)  # no rank uses a row before another has checked it
    return array


def _own_rows(session: Session, key: str, value: Any) -> Array:
    """Of a file that is mapped into memory, a rank checks only its share."""
    array = validation.as_numbers(key, value)
    return array[session.ranks.share(len(array))] if isinstance(array, np.memmap) and array.ndim else array


def stored(session: Session, keys: Sequence[str], data: Mapping[str, Any]) -> dict[str, Array]:
    """Parameters, state and constants, which get their first values when first wanted."""
    names, values = session.manifest.names, session.values
    session.require_sizes(keys)
    _require_memory({key: math.prod(names[key].shape or ()) for key in keys}, np.dtype(session.dtype).itemsize)
    for key in (key for key in keys if key not in values):
        if (start := session.settings.get(key, names[key].start)) is not None:
            values[key] = session.as_kept(key, np.full(names[key].shape or (), start - names[key].values.is_class))
    if wanted := [key for key in keys if key not in values]:
        drawn = [key for key in startable(session, wanted) if names[key].start is None]
        needs = [key for key in _first_needs(session, drawn) if names[key].role in (Role.GIVEN, Role.CONST)]
        machine = feed(session, needs, data, f"the first value of {wanted[0]}").start("first_values", drawn)
        machine.advance(Position(), session.seed(FIRST_VALUES))
        session.values = {key: session.as_kept(key, value) for key, value in machine.outputs().items()} | values
    return {key: session.values[key] for key in keys}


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


def compute(
    session: Session, kind: str, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None,
    divided: bool = False,
) -> dict[str, Any]:  # fmt: skip
    """Evaluate `keys`, or take the gradient of the first by the rest. `data` has been through `learn_sizes`."""
    names, needs = session.manifest.names, needs_of(session, keys)
    inputs = feed(session, needs, data, keys[0])
    session.require_sizes(keys)
    if count is not None and inputs.count not in (None, count):
        raise UsageError(f"a count of {count} was asked for, but the data has {inputs.count} examples")
    machine = inputs.start(kind, keys, None, count or example_count(session, data) or 1, divided)
    machine.advance(Position(session.progress.evaluations), session.seed(EVALUATION))
    session.progress.evaluations += any(names[key].role == Role.RANDOM for key in needs)
    found = {}
    for key, value in machine.outputs().items():
        kept = session.as_kept(key, value) if kind == "evaluate" else np.asarray(value, session.dtype)
        found[key] = sequences.trimmed(names[key], kept, data)
    return found


def numbers(
    session: Session, kind: str, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None
) -> dict[str, Any]:
    """As `compute`, but a NaN is an error that shows where it arose."""
    draws, found = session.progress.evaluations, compute(session, kind, keys, data, count)
    for key, value in found.items():
        wrong = np.array([np.isnan(row).any() for row in value]) if isinstance(value, list) else np.isnan(value)
        if wrong.any():
            from .nan_diagnosis import in_evaluation  # it loads the compiler

            inputs, label = feed(session, needs_of(session, keys), data, keys[0]), None
            with suppress(MemoryError):
                label = in_evaluation(inputs, kind, keys, draws, count or example_count(session, data) or 1)
            what = key if kind == "evaluate" else f"the derivative of {keys[0]} by {key}"
            has_rows = session.manifest.names[key].examples
            place = f" in row {np.argwhere(wrong)[0, 0]}, counted from 0" if has_rows else ""
            raise Failed(Diagnostic(Code.FAILED, f"{what} is not a number{place}", (label,) if label else ()))
    return found


def summary(session: Session, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None) -> dict[str, Any]:
    """Evaluate `keys` on every rank. They divide the work where they can."""
    with suppress(Coupled):
        if not any(session.manifest.names[key].examples for key in keys):
            return compute(session, "evaluate", keys, data, count, True)
    return compute(session, "evaluate", keys, data, count)


def example_count(session: Session, data: Mapping[str, Any]) -> int | None:
    """As any array of the data shows it, needed or not."""
    keys = (key for key in session.manifest.having(Role.GIVEN, Role.RANDOM) if session.manifest.names[key].examples)
    return next((len(data[key]) for key in keys if key in data and hasattr(data[key], "__len__")), None)


def _require_memory(sizes: Mapping[str, int], width: int) -> None:
    room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else None
    if room and sum(sizes.values()) * width > room:
        largest = max(sizes, key=sizes.__getitem__)
        needed, taken = (f"{count * width / 1e9:,.1f} GB" for count in (sum(sizes.values()), sizes[largest]))
        message = f"this needs {needed} of memory, and the computer has {room / 1e9:,.1f} GB"
        hints = f"its largest tensor, {largest.partition('.')[0]}, takes {taken}", "use smaller sizes or batches"
        raise UsageError(message, *hints)
