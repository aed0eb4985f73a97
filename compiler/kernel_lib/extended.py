"""Double-double arithmetic: a number is the unevaluated sum of two doubles, and has about 29 digits.

Every product that is taken is either exact or a small correction, so fusing a multiply with an add does no harm.
"""

import math
from typing import Any

import numpy as np

from .abi import Number, real
from .jit import helper

Double = Any
"""The high part and the low part, as a tuple."""
_FIXED = 1 << 120


def _fixed_logarithms() -> list[int]:
    """log(j / 128) for j from 96 to 192, as multiples of 2⁻¹²⁰. log((j + 1) / j) is 2 atanh(1 / (2j + 1))."""
    logs = [0]
    for j in range(96, 192):
        logs.append(logs[-1] + sum(2 * _FIXED // (k * (2 * j + 1) ** k) for k in range(1, 17, 2)))
    return [value - logs[32] for value in logs]


def _from_fixed(value: int) -> Double:
    high = float(value)
    return high / _FIXED, (value - int(high)) / _FIXED


_FIXED_LOGS = _fixed_logarithms()
_LOGS = np.array([_from_fixed(value) for value in _FIXED_LOGS])
_LOG_2, _THIRD = _from_fixed(_FIXED_LOGS[-1] - _FIXED_LOGS[0]), _from_fixed(_FIXED // 3)
HALF_LOG_2_PI = (0.9189385332046728, -3.8782941580672414e-17)


@helper
def dd(x: Number) -> Double:
    return np.float64(x), 0.0


@helper
def dd_negative(a: Double) -> Double:
    return -a[0], -a[1]


@helper
def dd_add(a: Double, b: Double) -> Double:
    total = a[0] + b[0]
    if not abs(total) < math.inf:
        return total, 0.0
    part = total - a[0]
    error = ((a[0] - (total - part)) + (b[0] - part)) + (a[1] + b[1])
    high = total + error
    return high, error - (high - total)


@helper
def dd_multiply(a: Double, b: Double) -> Double:
    """Each high part is split into halves of 26 bits, whose products are exact (Dekker)."""
    if not (abs(a[0]) < 1e300 and abs(b[0]) < 1e300 and abs(a[0] * b[0]) < 1e300):
        return a[0] * b[0], 0.0
    x, y = a[0] * 2.0**27 + a[0], b[0] * 2.0**27 + b[0]
    x, y = x - (x - a[0]), y - (y - b[0])
    u, v = a[0] - x, b[0] - y
    return dd_add((x * y, u * v), (x * v + u * y, a[0] * b[1] + a[1] * b[0]))


@helper
def dd_divide(a: Double, b: Double) -> Double:
    quotient = np.float64(a[0]) / b[0]
    if not 0 < abs(quotient) < 1e300:
        return quotient, 0.0
    rest = dd_add(a, dd_multiply(b, (-quotient, 0.0)))
    return dd_add((quotient, 0.0), (rest[0] / b[0], 0.0))


@helper
def dd_log(a: Double) -> Double:
    """log(m 2ᵉ) = e log 2 + log c + 2 atanh((m − c) / (m + c)), where c is the entry of the table nearest to m."""
    if not 0 < a[0] < math.inf:
        return -math.inf if a[0] == 0 else a[0] if a[0] > 0 else math.nan, 0.0
    high, exponent = math.frexp(a[0])
    doubled = 1.0 if high < 0.75 else 0.0
    high += doubled * high
    m, entry = (high, a[1] / a[0] * high), int(high * 128 + 0.5)
    s = dd_divide(dd_add(m, (-entry / 128, 0.0)), dd_add(m, (entry / 128, 0.0)))
    square = dd_multiply(s, s)
    z = square[0]
    series = dd_multiply(square, dd_add(_THIRD, (z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z / 11))), 0.0)))
    half = dd_add(s, dd_multiply(s, series))
    known = dd_add(dd_multiply(_LOG_2, (exponent - doubled, 0.0)), (_LOGS[entry - 96, 0], _LOGS[entry - 96, 1]))
    return dd_add(known, (2 * half[0], 2 * half[1]))


@helper
def dd_exp(a: Double) -> Double:
    """The double's exponential, corrected by its logarithm."""
    if not -745 < a[0] < 709.7827128933:
        return 0.0 if a[0] < 0 else a[0] * math.inf, 0.0
    first = math.exp(a[0])
    if first < 1e-300:
        return first, 0.0
    gap = dd_add(a, dd_negative(dd_log((first, 0.0))))[0]
    return dd_add((first, 0.0), (first * (gap + gap * gap / 2), 0.0))


@helper
def dd_pow(base: Double, power: Double) -> Double:
    if not (0 < abs(base[0]) < math.inf and abs(power[0]) < math.inf):
        return np.float64(base[0]) ** power[0], 0.0
    sign = math.copysign(1.0, base[0])
    size = dd_exp(dd_multiply(power, dd_log((sign * base[0], sign * base[1]))))
    sign = np.float64(sign) ** power[0]
    return sign * size[0], sign * size[1]


@helper
def _fraction(x: Double) -> Double:
    """x − ⌊x⌋."""
    floor = math.floor(x[0]) * 1.0 if abs(x[0]) < 2.0**53 else x[0]
    if floor != x[0]:
        return dd_add(x, (-floor, 0.0))
    return dd_add((x[1], 0.0), (-1.0 * math.floor(x[1]), 0.0)) if abs(x[1]) < 2.0**53 else (0.0, 0.0)


@helper
def _complement(x: Double) -> Double:
    return dd_add((1.0, 0.0), dd_negative(x))


@helper
def _positive_lgamma(x: Double) -> Double:
    """Climb by Γ(x + 1) = x Γ(x) to where Stirling's series is exact."""
    if x[1] == 0 and x[0] <= 23 and x[0] == int(x[0]):
        factorial = 1.0
        for k in range(2, int(x[0])):
            factorial *= k
        return dd_log((factorial, 0.0))
    product = (1.0, 0.0)
    while x[0] < 24:
        product, x = dd_multiply(product, x), dd_add(x, (1.0, 0.0))
    z = 1 / (x[0] * x[0])
    tail = -691 / 360360 + z * (1 / 156 + z * (-3617 / 122400 + z * (43867 / 244188)))
    tail = z * (-1 / 360 + z * (1 / 1260 + z * (-1 / 1680 + z * (1 / 1188 + z * tail))))
    series = dd_add(dd_divide(dd_add((_THIRD[0] / 4, _THIRD[1] / 4), (tail, 0.0)), x), HALF_LOG_2_PI)
    leading = dd_add(dd_multiply(dd_add(x, (-0.5, 0.0)), dd_log(x)), dd_negative(x))
    return dd_add(leading, dd_add(series, dd_negative(dd_log(product))))


@helper
def dd_lgamma(x: Double) -> Double:
    """log |Γ(x)|. |Γ(x) Γ(1 − x)| has the period 1."""
    if not abs(x[0]) < math.inf:
        return abs(x[0]), 0.0
    if x[0] > 0:
        return _positive_lgamma(x)
    r = _fraction(x)
    if r[0] == 0:
        return math.inf, 0.0
    periodic = dd_add(_positive_lgamma(r), _positive_lgamma(_complement(r)))
    return dd_add(periodic, dd_negative(_positive_lgamma(_complement(x))))


@helper
def _positive_polygamma(n: float, x: Double) -> Double:
    """(−1)ⁿ⁺¹ ψ⁽ⁿ⁾(x) / n!, which is Σ (x + k)⁻ⁿ⁻¹ for n > 0. The sum ends with Euler and Maclaurin's formula."""
    total = (0.0, 0.0)
    while True:
        inverse, lower = dd_divide((1.0, 0.0), x), (1.0, 0.0)
        for _ in range(int(n)):
            lower = dd_multiply(lower, inverse)
        term = dd_multiply(lower, inverse)
        if x[0] >= 24 + n:
            break
        total, x = dd_add(total, term), dd_add(x, (1.0, 0.0))
    total = dd_add(total, dd_divide(lower, (n, 0.0)) if n > 0 else dd_negative(dd_log(x)))
    weight, tail, k = (n + 1) * term[0] * inverse[0] / 2, 0.0, 2.0
    for bernoulli in (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510):
        tail += bernoulli * weight
        weight *= (n + k) * (n + k + 1) / ((k + 1) * (k + 2) * x[0] * x[0])
        k += 2
    return dd_add(total, dd_add((term[0] / 2, term[1] / 2), (tail, 0.0)))


@helper
def dd_polygamma(order: Double, x: Double) -> Double:
    """ψ⁽ⁿ⁾(x) − (−1)ⁿ ψ⁽ⁿ⁾(1 − x) has the period 1."""
    n, scale = order[0], -1.0
    for k in range(int(n)):
        scale *= -1.0 - k
    if x[0] > 0:
        return dd_multiply((scale, 0.0), _positive_polygamma(n, x))
    r = _fraction(x)
    if not r[0] > 0:
        return math.nan, 0.0
    mirrored = dd_add(_positive_polygamma(n, _complement(x)), dd_negative(_positive_polygamma(n, _complement(r))))
    total = dd_add(_positive_polygamma(n, r), mirrored if scale < 0 else dd_negative(mirrored))
    return dd_multiply((scale, 0.0), total)


# A result in single precision needs only double, where no argument of Γ is large: that is what `is_mild` says.
_ROUNDS_TO_SINGLE = real is np.float32


@helper
def quick_log(is_mild: bool, a: Double) -> Double:
    return (math.log(a[0]) + a[1] / a[0], 0.0) if _ROUNDS_TO_SINGLE and is_mild and a[0] > 0 else dd_log(a)


@helper
def quick_exp(is_mild: bool, a: Double) -> Double:
    return (math.exp(a[0]), 0.0) if _ROUNDS_TO_SINGLE and is_mild and a[0] < 700 else dd_exp(a)


@helper
def quick_lgamma(is_mild: bool, x: Double) -> Double:
    return (math.lgamma(x[0]), 0.0) if _ROUNDS_TO_SINGLE and is_mild and x[0] > 0 else dd_lgamma(x)


@helper
def quick_polygamma(is_mild: bool, order: Double, argument: Double) -> Double:
    if not (_ROUNDS_TO_SINGLE and is_mild and order[0] == 0 and argument[0] > 0):
        return dd_polygamma(order, argument)
    x, total = argument[0], 0.0
    while x < 12:
        total, x = total - 1 / x, x + 1
    z = 1 / (x * x)
    tail = z * (1 / 12 + z * (-1 / 120 + z * (1 / 252 + z * (-1 / 240 + z * (1 / 132 - z * (691 / 32760))))))
    return total + math.log(x) - 0.5 / x - tail, 0.0
