"""Scalar functions that neither the C library nor the GPU has, and the order of the examples in an epoch."""

import math
from collections.abc import Callable
from functools import cache
from typing import cast

import numba
import numpy as np

from .common import Array, Number
from .vectors import helper


@helper
def scramble(state: Number, value: Number) -> Number:
    """One round of SplitMix64."""
    z = np.uint64(np.int64(state)) + (np.uint64(np.int64(value)) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))


@helper
def shuffle(rows: Array, count: int, seed: int, epoch: int) -> None:
    """The order depends only on the seed and the epoch, so a resumed run finds it again."""
    key = scramble(scramble(seed, -1), epoch)
    for k in range(count):
        other = np.int64(((scramble(key, k) >> 11) & (2**53 - 1)) * 2.0**-53 * (k + 1))
        rows[k] = rows[other]
        rows[other] = k


def epoch_order(count: int, seed: int, epoch: int) -> Array:
    rows = np.arange(count)
    _compiled_shuffle()(rows, count, seed, epoch)
    return rows


@cache
def _compiled_shuffle() -> Callable[..., None]:
    def shuffled(rows: Array, count: int, seed: int, epoch: int) -> None:
        shuffle(rows, count, seed, epoch)

    return cast(Callable[..., None], numba.njit(shuffled))


@helper
def scalar_polygamma(order: Number, x: Number) -> Number:
    """Climb by the recurrence to where the asymptotic series is exact."""
    n, x, total = float(order), float(x), 0.0
    if not x > -1e6 or (x <= 0 and x == math.floor(x)):
        return math.nan
    while x < 20 + n:
        total += x ** (-n - 1)
        x += 1
    total += (x**-n / n if n else -math.log(x)) + x ** (-n - 1) / 2
    term = (n + 1) * x ** (-n - 2) / 2
    k = 2.0
    for bernoulli in (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6):
        total += bernoulli * term
        term *= (n + k) * (n + k + 1) / ((k + 1) * (k + 2) * x * x)
        k += 2
    return total * math.gamma(n + 1) * (1 if n % 2 else -1)


@helper
def scalar_poisson(u: Number, rate: Number) -> Number:
    """The least k whose cumulative probability reaches u. The mass eight deviations below the mean is negligible."""
    if not 0 < rate < 1e12:
        return 0.0 if rate == 0 else math.nan
    k = max(0.0, float(math.floor(rate - 8 * math.sqrt(rate))))
    mass = math.exp(k * math.log(float(rate)) - float(rate) - math.lgamma(k + 1))
    total = mass
    while total < u and (k < rate or mass > 1e-18):
        k += 1
        mass *= float(rate) / k
        total += mass
    return k
