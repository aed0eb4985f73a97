"""Functions at 200 bits, on NumPy arrays of mpmath's numbers: the values of what is computed in extended precision."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import mpmath
import numpy as np

MP = mpmath.mp.clone()
MP.prec = 200


def _real(function: Callable[..., Any], at_pole: Any = MP.nan) -> Any:
    """On arrays of mpmath's numbers, with NaN where there is no real value."""

    def total(*args: Any) -> Any:
        with suppress(ValueError, ZeroDivisionError):
            value = MP.nan if any(map(MP.isnan, args)) else function(*args)
            return MP.nan if MP.im(value) else MP.re(value)
        return at_pole

    return lambda *args: np.frompyfunc(total, len(args), 1)(*args)


def _power(base: Any, exponent: Any) -> Any:
    if base and MP.isfinite(base) and MP.isfinite(exponent):
        return base**exponent
    return MP.mpf(float(np.power(float(base), float(exponent))))


def _log_bessel(order: Any, x: Any) -> Any:
    if not -1 < order < MP.inf:
        return MP.nan
    return MP.log(MP.hyp0f1(order + 1, x * x / 4, maxterms=10**7)) if abs(x) < 1e100 else abs(x)


def _reflected(order: int, x: Any) -> Any:
    """mpmath would climb from a negative x one step at a time."""
    if not MP.isfinite(x) or MP.isint(x):
        return MP.nan
    r = MP.frac(x)
    return MP.psi(order, r) + (-1) ** order * (MP.psi(order, 1 - x) - MP.psi(order, 1 - r))


exactly, rounded = np.frompyfunc(lambda x: MP.mpf(float(x)), 1, 1), np.frompyfunc(float, 1, 1)
log, power, log_bessel = _real(MP.log), _real(_power), _real(_log_bessel)
exp = _real(lambda x: MP.exp(x if abs(x) < 1e6 else x * MP.inf))
lgamma = _real(lambda x: MP.re(MP.loggamma(x)) if MP.isfinite(x) else MP.inf, MP.inf)
polygamma = _real(lambda order, x: MP.psi(int(order), x) if x > -1 else _reflected(int(order), x))
