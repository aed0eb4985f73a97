"""The curve that a model has fitted, where each example is one number and its target."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.grammar.diagnostics import Error
from eqc.runtime import evaluation, feeding
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.session import Session

_POINTS, _HALVINGS = 400, 16


@dataclass(frozen=True)
class Fit:
    input: str
    target: str
    label: str
    x: Array
    y: Array


def fitted(session: Session, data: Mapping[str, Any]) -> Fit | None:
    """At each input, the target that makes the loss least; failing that, the last name that predicts from the input."""
    manifest = session.manifest
    needs = feeding.needs_of(session, manifest.objectives[:1])
    pair = [key for key in needs if manifest.names[key].role == Role.GIVEN and manifest.names[key].examples]
    if len(pair) != 2 or not all(key in data and _is_number(session, key) for key in pair):
        return None
    x, y = pair if _predictions(session, *pair) or not _predictions(session, *pair[::-1]) else pair[::-1]
    if manifest.names[x].values.is_integer:
        return None
    spare = session.in_double("numpy")
    grid = np.linspace(np.min(data[x]), np.max(data[x]), _POINTS)
    inputs = {key: value for key, value in data.items() if not manifest.names[key].examples}
    inputs[x] = grid.reshape(-1, *manifest.names[x].shape or ())
    with suppress(Error):  # an error in a picture must not cost a run its result
        if not manifest.names[y].values.is_integer and (least := _least(spare, y, inputs, data[y])) is not None:
            return Fit(x, y, f"the {y} of least loss", grid, least)
        if predictions := _predictions(session, x, y):
            key = predictions[-1]
            return Fit(x, y, key, grid, evaluation.compute(spare, RequestKind.EVALUATE, [key], inputs)[key].ravel())
    return None


def _is_number(session: Session, key: str) -> bool:
    name = session.manifest.names[key]
    return name.examples == 1 and name.shape is not None and math.prod(name.shape) == 1


def _predictions(session: Session, x: str, y: str) -> list[str]:
    names, params = session.manifest.names, set(session.manifest.having(Role.PARAM))
    numbers = (key for key in session.manifest.having(Role.DEFINED) if _is_number(session, key))
    return [k for k in numbers if x in names[k].needs and y not in names[k].needs and params & set(names[k].needs)]


def _least(session: Session, y: str, inputs: Mapping[str, Any], seen: Array) -> Array | None:
    """By bisection on the sign of the loss's slope, at every input at once."""
    loss, name = session.manifest.objectives[0], session.manifest.names[y]

    def rises(targets: Array) -> Array:
        data = {**inputs, y: targets.reshape(-1, *name.shape or ())}
        return evaluation.compute(session, RequestKind.GRADIENT, [loss, y], data)[y].ravel() > 0

    margin = float(np.ptp(seen)) or 1.0
    first = float(np.min(seen)) - (margin if name.values.lo is None else 0)
    last = float(np.max(seen)) + (margin if name.values.hi is None else 0)
    low, high = np.full(_POINTS, first), np.full(_POINTS, last)
    above = rises(high)
    if not (crosses := rises(low) != above).any():
        return None
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_past = rises(middle) == above
        low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
    return np.where(crosses, (low + high) / 2, np.nan)
