"""Bessel's functions, of scalars in double precision or more."""

import math

import numpy as np

from .abi import Array, Number
from .extended import HALF_LOG_2_PI, Double, dd_add, dd_divide, dd_lgamma, dd_log, dd_multiply, dd_negative, dd_pow
from .jit import helper

_DEBYE_TERMS = 16


def _debye_table() -> Array:
    """Row k has the coefficients of uₖ(t) / tᵏ in t², from uₖ₊₁ = t² (1 − t²) uₖ′ / 2 + ∫ (1 − 5t²) uₖ dt / 8."""
    table = [[1.0] + [0.0] * _DEBYE_TERMS]
    for k in range(_DEBYE_TERMS - 1):
        row = [0.0] * (_DEBYE_TERMS + 1)
        for j, coefficient in enumerate(table[k][: k + 1]):
            power = k + 2 * j
            row[j] += coefficient * (power / 2 + 1 / (8 * (power + 1)))
            row[j + 1] -= coefficient * (power / 2 + 5 / (8 * (power + 3)))
        table.append(row)
    return np.array(table)


_DEBYE = _debye_table()


@helper
def dd_log_bessel(order: Double, x: Double) -> Double:
    """The logarithm of I_ν(x) Γ(ν + 1) / (x / 2)^ν, for ν > −1: by its series, or by Debye's expansion in 1 / r."""
    nu, size = order[0], abs(x[0])
    if not (-1 < nu < math.inf and size < 1e100):
        return size if -1 < nu < 1e50 else math.nan, 0.0
    if size < 40 or size * size < 100 * nu:
        term, total, square, k = (1.0, 0.0), (0.0, 0.0), dd_multiply(x, x), 0.0
        while term[0] > 1e-22 * total[0]:
            k += 1
            term = dd_divide(dd_multiply(term, square), dd_multiply((4 * k, 0.0), dd_add(order, (k, 0.0))))
            total = dd_add(total, term)
        return dd_log(dd_add((1.0, 0.0), total))
    r = dd_pow(dd_add(dd_multiply(order, order), dd_multiply(x, x)), (0.5, 0.0))
    series, t = 0.0, nu / r[0]
    for row in range(_DEBYE_TERMS - 1, 1, -1):
        polynomial = 0.0
        for column in range(row, -1, -1):
            polynomial = polynomial * t * t + _DEBYE[row, column]
        series = (series + polynomial) / r[0]
    # The first term, (3 − 5t²) / 24r, needs all the digits: a slope by the order is a difference of these values.
    ratio = dd_divide(order, r)
    first = dd_divide(dd_add((3.0, 0.0), dd_multiply((-5.0, 0.0), dd_multiply(ratio, ratio))), (24.0, 0.0))
    total = dd_add((1.0, 0.0), dd_divide(dd_add(first, (series, 0.0)), r))
    falling = dd_multiply(order, dd_log(dd_multiply((0.5, 0.0), dd_add(order, r))))
    falling = dd_add(falling, dd_add(dd_multiply((0.5, 0.0), dd_log(r)), HALF_LOG_2_PI))
    rising = dd_add(dd_add(r, dd_lgamma(dd_add(order, (1.0, 0.0)))), dd_log(total))
    return dd_add(rising, dd_negative(falling))


@helper
def _hankel(n: float, x: float) -> float:
    """J₀ or J₁ of an x above 30, by the asymptotic series. The phase is not subtracted from x, which would round."""
    even, odd, term = 1.0, 0.0, 1.0
    for k in range(1, 24, 2):
        term *= (4 * n - (2 * k - 1) ** 2) / (8 * k * x)
        odd += term
        term *= -(4 * n - (2 * k + 1) ** 2) / (8 * (k + 1) * x)
        even += term
    plus, minus = math.sin(x) + math.cos(x), math.sin(x) - math.cos(x)
    return (even * minus + odd * plus if n > 0 else even * plus - odd * minus) / math.sqrt(math.pi) / math.sqrt(x)


@helper
def bessel_j(order: float, argument: float) -> Number:
    """Jₙ₊₁ + Jₙ₋₁ = 2n Jₙ / x is stable upwards while n < x. Otherwise it runs down, from far enough above (Miller)."""
    n, x = abs(order), abs(argument)
    if not (n <= 2.0**24 and x < math.inf):
        return 0.0 if n <= 2.0**24 and x == math.inf else math.nan
    sign = -1.0 if int(n) % 2 == 1 and (order < 0) != (argument < 0) else 1.0
    if x < 1e-8:
        value = 1.0
        for k in range(1, min(int(n), 50) + 1):
            value *= x / (2 * k)
        return sign * value
    if x > 30 and n < x:
        here, above = _hankel(0.0, x), _hankel(1.0, x)
        for k in range(1, int(n) + 1):
            here, above = above, 2 * k / x * above - here
        return sign * here
    top = max(n, x)
    here, above, wanted, total = 1.0, 0.0, 0.0, 0.0
    for k in range(int(top + 20 + 16 * top ** (1 / 3)), 0, -1):
        total += 2 * here if k % 2 == 0 else 0.0  # J₀ + 2 J₂ + 2 J₄ + … = 1
        here, above = 2 * k / x * here - above, here
        wanted = here if k - 1 == n else wanted
        if abs(here) > 1e100:
            here, above, wanted, total = here * 1e-100, above * 1e-100, wanted * 1e-100, total * 1e-100
    return sign * wanted / (total + here)
