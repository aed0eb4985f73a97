"""Names and the caller's data in; the names' values or gradients out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.compiler.kernel_lib.abi import Position
from eqc.grammar.diagnostics import Coupled

from .data import ragged
from .errors import Failed, UsageError
from .feeding import Feed, example_count, feed, needs_of
from .manifest import RequestKind
from .session import Session, Stream


def compute(
    session: Session, kind: RequestKind, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None,
    divided: bool = False,
) -> dict[str, Any]:  # fmt: skip
    """Evaluate `keys`, or take the gradient of the first by the rest. `data` has been through `learn_sizes`."""
    names, needs = session.manifest.names, needs_of(session, keys)
    inputs = feed(session, needs, data, keys[0])
    session.require_sizes(keys)
    if count is not None and inputs.count not in (None, count):
        raise UsageError(f"a count of {count} was asked for, but the data has {inputs.count} examples")
    executor = inputs.start(kind, keys, None, count or example_count(session, data) or 1, divided)
    executor.advance(Position(session.progress.evaluations), session.seed(Stream.EVALUATION))
    session.progress.evaluations += any(names[key].role == Role.RANDOM for key in needs)
    found = {}
    for key, value in executor.outputs().items():
        kept = session.as_kept(key, value) if kind == RequestKind.EVALUATE else np.asarray(value, session.dtype)
        found[key] = ragged.trimmed(names[key], kept, data)
    return found


def numbers(
    session: Session, kind: RequestKind, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None
) -> dict[str, Any]:
    """As `compute`, but a NaN is an error that shows where it arose."""
    draws, found = session.progress.evaluations, compute(session, kind, keys, data, count)
    if has_nan(found):
        inputs = feed(session, needs_of(session, keys), data, keys[0])
        raise nan_error(found, inputs, kind, keys, draws, count or example_count(session, data) or 1)
    return found


def has_nan(results: Mapping[str, Any]) -> bool:
    """A NaN is the least of any array that has one, and finding that takes no memory."""
    arrays = (row for value in results.values() for row in (value if isinstance(value, list) else [value]))
    return any(np.isnan(np.min(array, initial=0)) for array in arrays)


def nan_error(
    results: Mapping[str, Any], inputs: Feed, kind: RequestKind, keys: Sequence[str], draws: int, count: int
) -> Failed:
    """For the first of `results` that has a NaN. `draws` is the number of the evaluation that gave them."""
    from .nan_diagnosis import in_evaluation  # it loads the compiler

    key, label = next(key for key, value in results.items() if _nans(value).any()), None
    with suppress(MemoryError):
        label = in_evaluation(inputs, kind, keys, draws, count)
    what = key if kind == RequestKind.EVALUATE else f"the derivative of {keys[0]} by {key}"
    has_rows = inputs.session.manifest.names[key].examples
    where = f" in row {np.argwhere(_nans(results[key]))[0, 0]}, counted from 0" if has_rows else ""
    return Failed(f"{what} is not a number{where}", label=label)


def _nans(value: Any) -> Any:
    return np.array([np.isnan(row).any() for row in value]) if isinstance(value, list) else np.isnan(value)


def summary(session: Session, keys: Sequence[str], data: Mapping[str, Any], count: int | None = None) -> dict[str, Any]:
    """Evaluate `keys` on every rank. They divide the work where they can."""
    with suppress(Coupled):
        if not any(session.manifest.names[key].examples for key in keys):
            return compute(session, RequestKind.EVALUATE, keys, data, count, True)
    return compute(session, RequestKind.EVALUATE, keys, data, count)
