"""From one start to a local minimum, by BFGS. The steps are floats, and the values that judge them are balls.

The line search asks only for Wolfe's weak conditions, with which the method also finds a minimum that lies on a kink.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb, fmpq

from .numbers import Infinite, Number, as_float, plain

_LEAST_STEP, _RADIUS = 1e-11, 1e-9
"""Relative to 1 + |u|: the step at which a descent ends, and how far the minimum is then taken to be at most."""
_FARTHEST = 1e15


@dataclass(frozen=True)
class Sample:
    point: np.ndarray
    value: arb
    gradient: np.ndarray
    is_stationary: bool
    """The gradient is 0, and not only too small for a float."""

    @staticmethod
    def of(point: np.ndarray, value: Number, slopes: Sequence[Number]) -> Sample | None:
        gradient = np.array([as_float(slope) for slope in slopes])
        if isinstance(value := plain(value), Infinite) or not (arb(value).is_finite() and np.isfinite(gradient).all()):
            return None
        return Sample(point, arb(value), gradient, all(arb(plain(slope)).contains(0) for slope in slopes))

    @property
    def extent(self) -> float:
        return 1 + float(np.abs(self.point).max(initial=0))


Sampler = Callable[[np.ndarray], Sample | None]


@dataclass(frozen=True)
class Descent:
    end: Sample
    value: arb | None = None
    """What the values tend to, if they settled."""
    point: Sequence[Number] | None = None
    """What the points tend to, if they did too."""


def exactly(x: float) -> fmpq:
    return fmpq(*float(x).as_integer_ratio())


def descend(sample: Sampler, here: Sample, enough: float) -> Descent:
    """It stops at a value below `enough`."""
    inverse, path = np.eye(len(here.point)), [here]
    for iteration in range(120 + 30 * len(here.point)):
        if here.value < enough or here.extent > _FARTHEST:
            break
        if here.is_stationary:
            return _arrived(here)
        direction = -inverse @ here.gradient if iteration else -here.gradient / np.abs(here.gradient).max() / 2
        if not (np.isfinite(direction).all() and direction @ here.gradient < 0):
            break
        if (there := _along(sample, here, direction)) is None:
            return _arrived(here)
        inverse = updated(inverse, there.point - here.point, there.gradient - here.gradient, first=not iteration)
        path.append(here := there)
    return _extrapolated(path)


def _extrapolated(path: Sequence[Sample]) -> Descent:
    """Of a descent that is still under way. What changed far less in its last third than before has settled."""
    first, second, end = path[len(path) // 3], path[2 * len(path) // 3], path[-1]
    if len(path) < 9 or not 1000 * (drop := second.value - end.value) < first.value - second.value:
        return Descent(end)
    earlier, later = (float(np.abs(a.point - b.point).max()) for a, b in ((first, second), (second, end)))
    point = [arb(float(x), later + _RADIUS * end.extent) for x in end.point] if 10 * later < earlier else None
    return Descent(end, end.value + arb(0, 4) * drop, point)


def _arrived(end: Sample) -> Descent:
    """Values that are themselves estimates place a minimum only to the root of their error."""
    radius = end.extent * (_RADIUS + 8 * math.sqrt(float(end.value.rad() / (1 + abs(end.value)))))
    error = arb(float(np.abs(end.gradient).sum()) * radius) + abs(end.value) * 2.0**-50
    if not error < 1e-6 * (1 + abs(end.value)):
        return Descent(end)
    return Descent(end, end.value + arb(0, 1) * error, [arb(float(x), radius) for x in end.point])


def _along(sample: Sampler, here: Sample, direction: np.ndarray) -> Sample | None:
    """A lower point, where the slope has eased if one can be found. None if even the least step is not lower."""
    slope, length = float(direction @ here.gradient), float(np.abs(direction).max())
    short, long, share, found = 0.0, math.inf, 1.0, None
    for _ in range(60):
        there = sample(here.point + share * direction)
        if there is None or not there.value - here.value < 1e-4 * share * slope:
            long = share
        else:
            short, found = share, there
            if direction @ there.gradient >= 0.9 * slope or there.extent > _FARTHEST:
                break
        if (long - short) * length < _LEAST_STEP * here.extent:
            break
        share = 4 * share if long == math.inf else (short + long) / 2 if short else long / 4
    return found if short * length >= _LEAST_STEP * here.extent else None


def updated(inverse: np.ndarray, step: np.ndarray, change: np.ndarray, first: bool) -> np.ndarray:
    """The inverse Hessian, after a step that changed the gradient so."""
    if not (size := np.abs(step).max()) > 0:
        return inverse
    step, change = step / size, change / size
    if not (bend := step @ change) > 0:
        return np.asarray(4 * inverse)
    if first:
        inverse = inverse * bend / (change @ change)
    across = np.eye(len(step)) - np.outer(step, change) / bend
    return np.asarray(across @ inverse @ across.T + np.outer(step, step) / bend)
