"""The scalar functions of CUDA kernels. None raises, because the simulator runs them as Python."""

import math
from typing import Any

from numba import cuda
from numba.extending import register_jitable

from .common import Number, inf, nan, real

device = cuda.jit(device=True)
helper: Any = register_jitable


@device
def select(condition: Number, a: Number, b: Number) -> Number:
    return a if condition else b


@device
def negate(condition: Number) -> Number:
    return not condition


@device
def maximum(a: Number, b: Number) -> Number:
    return a if a > b or a != a else b


@device
def minimum(a: Number, b: Number) -> Number:
    return a if a < b or a != a else b


@device
def number(x: Number) -> Number:
    return real(x)


@device
def whole(x: Number) -> Number:
    return int(x) if abs(x) < real(2**31 - 128) else 2**31 - 128


@device
def absolute(x: Number) -> Number:
    return abs(x)


@device
def sign(x: Number) -> Number:
    return real(1) if x > real(0) else real(-1) if x < real(0) else x


@device
def sqrt(x: Number) -> Number:
    return real(math.sqrt(x)) if x >= real(0) else nan


@device
def floor(x: Number) -> Number:
    return real(math.floor(x)) if abs(x) < real(2**53) else x


@device
def exp(x: Number) -> Number:
    return inf if x > real(709.78) else real(math.exp(x))


@device
def expm1(x: Number) -> Number:
    return inf if x > real(709.78) else real(math.expm1(x))


@device
def log(x: Number) -> Number:
    return real(math.log(x)) if x > real(0) else -inf if x == real(0) else nan


@device
def log1p(x: Number) -> Number:
    return real(math.log1p(x)) if x > real(-1) else -inf if x == real(-1) else nan


@device
def sin(x: Number) -> Number:
    return real(math.sin(x)) if abs(x) < inf else nan


@device
def cos(x: Number) -> Number:
    return real(math.cos(x)) if abs(x) < inf else nan


@device
def tanh(x: Number) -> Number:
    return real(math.tanh(x))


@device
def arctan(x: Number) -> Number:
    return real(math.atan(x))


@device
def erf(x: Number) -> Number:
    return real(math.erf(x))


@device
def lgamma(x: Number) -> Number:
    return inf if x <= real(0) and x == floor(x) else real(math.lgamma(x))


@device
def power(x: Number, y: Number) -> Number:
    return x**y


@device
def sigmoid(x: Number) -> Number:
    return real(1) / (real(1) + exp(-x))


@device
def logaddexp(a: Number, b: Number) -> Number:
    return maximum(a, b) + log1p(exp(real(0) if a == b else -abs(a - b)))


@device
def uniform(state: Number) -> Number:
    return (real((state >> 41) & (2**23 - 1)) + real(0.5)) * real(2.0**-23)
