"""Scalar functions that neither the C library nor the GPU has, and the order of the examples in an epoch."""

import math
from collections.abc import Callable
from functools import cache
from typing import cast

import numba
import numpy as np

from .abi import Array, Number, real
from .jit import helper

_POWERS = (-80, 100, 64, -76) if real is np.float32 else (-800, 900, 600, -600)
FEW_SQUARES, MANY_SQUARES, SCALE_UP, SCALE_DOWN = (real(2.0**power) for power in _POWERS)
"""Where a sum of squares is below the first or above the second, its terms' roots are multiplied by a scale."""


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
def erfc_hazard(x: float) -> float:
    """−erfc′(x) / erfc(x). In the tail, by Laplace's continued fraction."""
    if not x > 6:
        return 2 / math.sqrt(math.pi) * math.exp(-x * x) / math.erfc(x)
    fraction = x
    for k in range(16, 0, -1):
        fraction = x + k / 2 / fraction
    return 2 * fraction


@helper
def log_tail(x: float) -> float:
    """log(erfc(x) / 2)."""
    if x > 6:
        return -x * x - math.log(math.sqrt(math.pi) * erfc_hazard(x))
    return math.log(math.erfc(x) / 2) if x > 0 else math.log1p(-math.erfc(-x) / 2)


@helper
def _inverse_erf(z: float, tail: float) -> float:
    """The x ≥ 0 with erf(x) = z, or erfc(x) / 2 = tail, whichever has more digits of it. By Newton's method."""
    if not tail > 0:
        return math.inf if tail == 0 else math.nan
    if z < 0.5:
        x = z * math.sqrt(math.pi) / 2 * (1 + 0.29 * z * z)
        for _ in range(3):
            x -= (math.erf(x) - z) * math.sqrt(math.pi) / 2 * math.exp(x * x)
        return x
    t = math.sqrt(-2 * math.log(tail))
    x = (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) / math.sqrt(2.0)  # A. & S. 26.2.22
    for _ in range(3):
        x += (log_tail(x) - math.log(tail)) / erfc_hazard(x)
    return x


@helper
def erfinv(z: float) -> float:
    return math.copysign(_inverse_erf(abs(z), (1 - abs(z)) / 2), z)


@helper
def probit(p: float) -> float:
    return math.copysign(math.sqrt(2.0) * _inverse_erf(abs(2 * p - 1), min(p, 1 - p)), p - 0.5)


@helper
def scalar_poisson(u: Number, mean: Number) -> Number:
    """The least k whose cumulative probability reaches u.

    At a large rate that is the floor of the quantile's Cornish-Fisher expansion, whose next term is below 10⁻⁵.
    """
    rate = np.float64(mean)
    if not 0 < rate < math.inf:
        return 0.0 if rate == 0 else math.nan
    if rate > 2000:
        w, root = probit(np.float64(u)), math.sqrt(rate)
        skew = 1 / 3 + w * w / 6 - w * (2 + w * w) / (72 * root) + (w * w * (7 + 3 * w * w) - 16) / (810 * rate)
        quantile = rate + (root * w + skew)
        return math.floor(quantile) * 1.0 if abs(quantile) < 2.0**53 else quantile
    k = max(0.0, math.floor(rate - 8 * math.sqrt(rate)) * 1.0)  # the mass below this is negligible
    mass = math.exp(k * math.log(rate) - rate - math.lgamma(k + 1))
    total = mass
    while total < u and (k < rate or mass > 1e-18):
        k += 1
        mass *= rate / k
        total += mass
    return k
