"""The scalar functions of CUDA kernels. None raises, because the simulator runs them as Python."""

import math

import numpy as np

from ..abi import Number, inf, nan, real
from ..jit import helper
from ..special import FEW_SQUARES, MANY_SQUARES, SCALE_DOWN, SCALE_UP, scalar_poisson, scramble


@helper
def select(condition: Number, a: Number, b: Number) -> Number:
    return a if condition else b


@helper
def negate(condition: Number) -> Number:
    return not condition


@helper
def maximum(a: Number, b: Number) -> Number:
    return a if a > b or a != a else b


@helper
def minimum(a: Number, b: Number) -> Number:
    return a if a < b or a != a else b


@helper
def number(x: Number) -> Number:
    return real(x)


@helper
def trunc(x: Number) -> Number:
    return int(x) if abs(x) < real(2**53) else 2**53


@helper
def absolute(x: Number) -> Number:
    return abs(x)


@helper
def sign(x: Number) -> Number:
    return real(1) if x > real(0) else real(-1) if x < real(0) else x


@helper
def sqrt(x: Number) -> Number:
    return real(math.sqrt(x)) if x >= real(0) else nan


@helper
def floor(x: Number) -> Number:
    return real(math.floor(x)) if abs(x) < real(2**53) else x


@helper
def exp(x: Number) -> Number:
    return inf if x > real(709.78) else real(math.exp(x))


@helper
def expm1(x: Number) -> Number:
    return inf if x > real(709.78) else real(math.expm1(x))


@helper
def log(x: Number) -> Number:
    return real(math.log(x)) if x > real(0) else -inf if x == real(0) else nan


@helper
def log1p(x: Number) -> Number:
    return real(math.log1p(x)) if x > real(-1) else -inf if x == real(-1) else nan


_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041
_WINDOWS = np.array([(_TWO_OVER_PI >> (192 - 38 - power)) % 2**64 for power in range(129)], np.uint64)
"""For each exponent of a float32, the 64 bits of 2/π that bear on the quadrant and on the angle in it."""
_ANGLE = real(math.pi / 2**65)


@helper
def _sine(x: Number, quarters: Number) -> Number:
    """sin(x + quarters · π/2) for x ≥ 0. CUDA's own sine of a float32 reduces large angles in float64."""
    mantissa, power = math.frexp(x)
    if power > 0:
        phase = np.uint64(real(mantissa) * real(2**24)) * _WINDOWS[power]
        quarters += np.int64((phase + np.uint64(2**61)) >> np.uint64(62))
        x = real(np.int64(phase << np.uint64(2))) * _ANGLE
    sine = cosine = real(1)
    for n in (10, 8, 6, 4, 2):  # Taylor's series, from the inside
        sine = real(1) - sine * x * x * (real(1) / real(n * (n + 1)))
        cosine = real(1) - cosine * x * x * (real(1) / real(n * (n - 1)))
    total = cosine if quarters & 1 else x * sine
    return -total if quarters & 2 else total


_IS_SINGLE = real is np.float32


@helper
def sin(x: Number) -> Number:
    if not abs(x) < inf:
        return nan
    return sign(x) * _sine(abs(x), 0) if _IS_SINGLE else real(math.sin(x))


@helper
def cos(x: Number) -> Number:
    if not abs(x) < inf:
        return nan
    return _sine(abs(x), 1) if _IS_SINGLE else real(math.cos(x))


@helper
def tanh(x: Number) -> Number:
    return real(math.tanh(x))


@helper
def arcsin(x: Number) -> Number:
    return real(math.asin(x)) if abs(x) <= real(1) else nan


@helper
def arccos(x: Number) -> Number:
    return real(math.acos(x)) if abs(x) <= real(1) else nan


@helper
def arctan(x: Number) -> Number:
    return real(math.atan(x))


@helper
def erf(x: Number) -> Number:
    return real(math.erf(x))


@helper
def erfc(x: Number) -> Number:
    return real(math.erfc(x))


@helper
def rescaling(squares: Number) -> Number:
    return SCALE_UP if squares < FEW_SQUARES else real(1) if squares < MANY_SQUARES else SCALE_DOWN


@helper
def power(x: Number, y: Number) -> Number:
    return x**y


@helper
def sigmoid(x: Number) -> Number:
    return real(1) / (real(1) + exp(-x))


@helper
def logaddexp(a: Number, b: Number) -> Number:
    return maximum(a, b) + log1p(exp(real(0) if a == b else -abs(a - b)))


@helper
def mix(state: Number, value: Number) -> Number:
    return scramble(state, value)


@helper
def poisson(u: Number, rate: Number) -> Number:
    return real(scalar_poisson(u, rate))


@helper
def uniform(state: Number) -> Number:
    return (real((state >> 41) & (2**23 - 1)) + real(0.5)) * real(2.0**-23)
