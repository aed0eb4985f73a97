"""The values of the operators that NumPy does not have as they stand."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import mpmath_values
from .deferred import special

Array = Any


def mix(state: Array, value: Array) -> Array:
    """One round of SplitMix64."""
    state, value = (np.asarray(x).astype(np.int64).view(np.uint64) for x in (state, value))
    with np.errstate(over="ignore"):
        z = state + (value + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return np.asarray(z ^ (z >> np.uint64(31))).view(np.int64)


def poisson(u: Array, rate: Array) -> Array:
    """SciPy's search fails at large rates, where the quantile is the normal's with a term for the skew."""
    from scipy import stats

    w = stats.norm.ppf(u)
    large = np.floor(rate + np.sqrt(rate) * w + (2 + w * w) / 6)
    return np.where(rate == 0, 0.0, np.where(rate > 1e8, large, stats.poisson.ppf(u, np.minimum(rate, 1e8))))


def as_integer(x: Array) -> Array:
    return np.clip(np.nan_to_num(x), -(2.0**53), 2.0**53).astype(np.int64)


def item(values: Array, position: Array) -> Array:
    return np.take(values, position, mode="clip")


def vanishes(a: Array, b: Array) -> Array:
    return (a == 0) & ~np.isfinite(b)


def log_bessel(order: Array, x: Array) -> Array:
    return np.asarray(mpmath_values.rounded(mpmath_values.log_bessel(*map(mpmath_values.exactly, (order, x)))), float)


def uniform(state: Array) -> Array:
    return (((state >> 41) & (2**23 - 1)) + 0.5) / 2**23


def log_tail(x: Array) -> Array:
    return special("log_ndtr")(-math.sqrt(2) * x)


def erfc_hazard(x: Array) -> Array:
    return 2 / math.sqrt(math.pi) / special("erfcx")(x)


def rescaling(squares: Array) -> Array:
    return np.where(squares < 2.0**-800, 2.0**600, np.where(squares < 2.0**900, 1.0, 2.0**-600))
