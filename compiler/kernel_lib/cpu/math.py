"""The elementary functions, on scalars and on vectors.

Single-precision vectors get polynomials, within a few units in the last place, that keep infinities and NaN.
Everything else goes to the C library a lane at a time.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import overload

from ..abi import Number, inf, nan, real
from ..config import LANES
from ..jit import CPU_OPTIONS, helper
from ..special import FEW_SQUARES, MANY_SQUARES, SCALE_DOWN, SCALE_UP, scalar_poisson
from .simd import (
    I32,
    REAL,
    REALS,
    Vector,
    absolute,
    floor,
    inlined,
    lanes_max,
    maximum,
    minimum,
    number,
    operation,
    pick,
    put,
    select,
    shift_right,
    splat,
    spread,
)

_BITS = ir.VectorType(I32, LANES)


@operation(lambda n: (Vector(REAL),) * 2)
def _power_of_two(builder: Any, n: Any) -> Any:
    """Adding 2²³ leaves an integer in the low bits, from where it is shifted into the exponent."""
    biased = builder.bitcast(builder.fadd(n, splat(builder, ir.FloatType()(2.0**23 + 127))), _BITS)
    return builder.bitcast(builder.shl(biased, splat(builder, I32(23))), REALS)


@operation(lambda x: (Vector(REAL),) * 2)
def _exponent(builder: Any, x: Any) -> Any:
    """The n for which x / 2ⁿ lies between √½ and √2."""
    shifted = builder.sub(builder.bitcast(x, _BITS), splat(builder, I32(0x3F3504F3)))
    return builder.sitofp(builder.ashr(shifted, splat(builder, I32(23))), REALS)


@operation(lambda x: (Vector(REAL),) * 2)
def _mantissa(builder: Any, x: Any) -> Any:
    root = splat(builder, I32(0x3F3504F3))
    fraction = builder.and_(builder.sub(builder.bitcast(x, _BITS), root), splat(builder, I32(0x7FFFFF)))
    return builder.bitcast(builder.add(fraction, root), REALS)


def _unary(scalar: Callable[[Any], Any], polynomial: Callable[[Any], Any] | None = None) -> Any:
    def function(x: Number) -> Number:
        return scalar(x)

    def by_lane(x: Number) -> Number:
        for lane in range(LANES):
            x = put(x, lane, scalar(pick(x, lane)))
        return x

    def choose(x):  # type: ignore[no-untyped-def]  # Numba compares this signature with the implementation's
        chosen = (
            function if not isinstance(x, Vector) else polynomial if polynomial and REAL.bitwidth == 32 else by_lane
        )
        return _unannotated(chosen, scalar)

    overload(function, jit_options=CPU_OPTIONS, strict=False)(choose)
    return function


def _unannotated(function: Any, scalar: Any) -> Any:
    function.__annotations__ = {}
    function.__qualname__ = f"{function.__name__}_{scalar.__name__}"
    return function


def _binary(scalar: Callable[[Any, Any], Any]) -> Any:
    def function(x: Number, y: Number) -> Number:
        return real(scalar(x, y))

    def by_lane(x: Number, y: Number) -> Number:
        result = spread(0)
        for lane in range(LANES):
            result = put(result, lane, scalar(pick(x, lane), pick(y, lane)))
        return result

    def choose(x, y):  # type: ignore[no-untyped-def]
        return _unannotated(by_lane if Vector in (type(x), type(y)) else function, scalar)

    overload(function, jit_options=CPU_OPTIONS, strict=False)(choose)
    return function


@inlined
def _reduced_expm1(x: Number, n: Number) -> Number:
    """exp(x − n log 2) − 1, where that argument is at most ½ log 2."""
    r = (x - n * 0.693359375) + n * 2.12194440e-4
    return r + r * r * (1 / 2 + r * (1 / 6 + r * (0.04166646 + r * (0.00833332 + r * (0.00139336 + r * 0.000198993)))))


@inlined
def _nearest(x: Number) -> Number:
    return (x + 12582912.0) - 12582912.0


def _exp(x: Number) -> Number:
    x = minimum(89.0, maximum(-87.4, x))
    n = _nearest(x * 1.442695041)
    half = _power_of_two(n - 1)  # so that 2¹²⁸ can be reached; 2⁻¹²⁷ comes out as 0
    return (_reduced_expm1(x, n) * half + half) * 2


def _expm1(x: Number) -> Number:
    x = minimum(89.0, maximum(-20.0, x))
    n = _nearest(x * 1.442695041)
    half = _power_of_two(n - 1)
    return (_reduced_expm1(x, n) * half + (half - 0.5)) * 2


def _tanh(x: Number) -> Number:
    twice = minimum(20.0, maximum(-20.0, 2 * x))
    n = _nearest(twice * 1.442695041)
    scale = _power_of_two(n)
    grown = _reduced_expm1(twice, n) * scale + (scale - 1)
    return grown / (grown + 2)


def _log(x: Number) -> Number:
    m = _mantissa(x)
    s = (m - 1) / (m + 1)
    z = s * s
    finite = _exponent(x) * 0.6931471806 + (2 * s + s * z * (2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9)))))
    return select((x > 0) & (x < inf), finite, select(x == 0, -inf, select(x > 0, inf, nan)))


def _log1p(x: Number) -> Number:
    u = 1 + x
    return log(u) + select((u > 0) & (u < 2), (x - (u - 1)) / u, 0.0)


@inlined
def _sine(x: Number, quarter_turns: float) -> Number:
    n = _nearest(x * 0.6366197724)
    r = ((x - n * 1.5703125) - n * 4.837512969970703125e-4) - n * 7.54978995489188216e-8
    z, quadrant = r * r, (n + quarter_turns) - 4 * floor((n + quarter_turns) * 0.25)
    odd = r + r * z * (-1 / 6 + z * (1 / 120 + z * (-1 / 5040 + z * (1 / 362880))))
    even = 1 + z * (-1 / 2 + z * (1 / 24 + z * (-1 / 720 + z * (1 / 40320))))
    value = select((quadrant == 1) | (quadrant == 3), even, odd)
    return select(quadrant >= 2, -value, value)


def _sin(x: Number) -> Number:
    return _sine(x, 0.0) if lanes_max(absolute(x)) < 8000 else _far_sin(x)


def _cos(x: Number) -> Number:
    return _sine(x, 1.0) if lanes_max(absolute(x)) < 8000 else _far_cos(x)


def _erf(x: Number) -> Number:
    """Taylor's series near 0, and formula 7.1.26 of Abramowitz and Stegun beyond."""
    z, t = x * x, 1 / (1 + 0.3275911 * absolute(x))
    near = 1.1283791671 * x * (1 + z * (-1 / 3 + z * (1 / 10 + z * (-1 / 42 + z * (1 / 216 + z * (-1 / 1320))))))
    far = 1 - t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)))) * exp(
        -z
    )
    return select(z < 0.25, near, select(x < 0, -far, far))


def _erfc(x: Number) -> Number:
    """exp(x²) erfc(x) / t is nearly constant in t = 3 / (3 + x). The polynomial is a minimax fit, good to 1.4e-7."""
    t = 3 / (3 + absolute(x))
    u = t - 0.5
    high = 0.638070928 + u * (0.286291287 + u * (-0.0347376244 + u * -0.125110985))
    tail = t * (0.358002349 + u * (0.588929736 + u * (0.786957919 + u * (0.827898746 + u * high)))) * exp(-(x * x))
    return select(x < 0, 2 - tail, select(x == 0, 1.0, tail))


exp, expm1, tanh = _unary(math.exp, _exp), _unary(math.expm1, _expm1), _unary(math.tanh, _tanh)
log, log1p, erf = _unary(math.log, _log), _unary(math.log1p, _log1p), _unary(math.erf, _erf)
sin, cos, _far_sin, _far_cos = _unary(math.sin, _sin), _unary(math.cos, _cos), _unary(math.sin), _unary(math.cos)
arcsin, arccos, arctan = _unary(math.asin), _unary(math.acos), _unary(math.atan)
erfc = _unary(math.erfc, _erfc)
power, poisson = _binary(math.pow), _binary(scalar_poisson)


@helper
def rescaling(squares: Number) -> Number:
    return select(squares < FEW_SQUARES, SCALE_UP, select(squares < MANY_SQUARES, real(1), SCALE_DOWN))


@helper
def sign(x: Number) -> Number:
    return select(x > 0, real(1), select(x < 0, real(-1), x))


@helper
def sigmoid(x: Number) -> Number:
    return real(1) / (real(1) + exp(-x))


@helper
def logaddexp(a: Number, b: Number) -> Number:
    return maximum(a, b) + log1p(exp(-select(a == b, real(0), absolute(a - b))))


@helper
def mix(state: Number, value: Number) -> Number:
    """`scramble`, for vectors too."""
    z = state + (value + 1) * -7046029254386353131
    z = (z ^ shift_right(z, 30)) * -4658895280553007687
    z = (z ^ shift_right(z, 27)) * -7723592293110705685
    return z ^ shift_right(z, 31)


@helper
def uniform(state: Number) -> Number:
    return (number(shift_right(state, 41)) + real(0.5)) * real(2.0**-23)
