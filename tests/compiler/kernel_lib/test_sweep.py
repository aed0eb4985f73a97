"""Every function of numbers in the prelude and the library, and its derivative, against mpmath over its whole range.

A result may be off by a few roundings of itself, and by what a few roundings of its argument would change.
"""

import re
from functools import cache

import mpmath as mp
import numpy as np
import pytest
from mpmath import binomial, erf, erfc, exp, gamma, log, mpf, ncdf, sqrt

import eqc
from eqc.equations import FOLDER

ROUNDINGS = 12


def sig(x):
    return 1 / (1 + exp(-x))


def lgamma(x):
    return mp.re(mp.loggamma(x))


def probit(p):
    """mpmath's erfinv cannot reach the tails."""
    if 0.01 < p < 0.99:
        return sqrt(2) * mp.erfinv(2 * p - 1)
    q = min(p, 1 - p)
    x = -sqrt(-2 * log(q))
    for _ in range(11):
        x -= log(ncdf(x) / q) * ncdf(x) / mp.npdf(x)
    return x if p < 0.5 else -x


def sizes(rng, count, lo, hi):
    """Half of them at any scale between the limits, and half where most functions change their ways."""
    wide = np.exp(rng.uniform(np.log(lo), np.log(hi), count // 2))
    return np.concatenate([wide, np.exp(rng.uniform(np.log(max(lo, 0.01)), np.log(min(hi, 120)), count - len(wide)))])


def positive(hi=None, lo=None):
    return lambda rng, count, info: sizes(rng, count, lo or float(info.tiny) * 16, hi or float(info.max) / 16)


def signed(hi=None, lo=None):
    return lambda rng, count, info: positive(hi, lo)(rng, count, info) * rng.choice([-1, 1], count)


def unit(rng, count, info):
    """In (0, 1), and close to either end."""
    near_one = 1 - np.exp(rng.uniform(np.log(float(info.eps)), 0, count))
    return np.where(rng.random(count) < 0.4, near_one, positive(1)(rng, count, info))


def signed_unit(rng, count, info):
    return unit(rng, count, info) * rng.choice([-1, 1], count)


def off_poles(rng, count, info):
    return np.where(rng.random(count) < 0.7, positive()(rng, count, info), -positive(1000)(rng, count, info))


LINE, MODERATE = signed(), signed(1e4)
FUNCTIONS = {
    r"\exp[x]": (exp, MODERATE),
    r"\operatorname{expm1}[x]": (mp.expm1, MODERATE),
    r"\log[x]": (log, positive()),
    r"\log_{10}[x]": (mp.log10, positive()),
    r"\operatorname{log1p}[x]": (mp.log1p, signed_unit),
    r"\sqrt{x}": (sqrt, positive()),
    r"\sin[x]": (mp.sin, LINE),
    r"\cos[x]": (mp.cos, LINE),
    r"\tan[x]": (mp.tan, MODERATE),
    r"\sinh[x]": (mp.sinh, MODERATE),
    r"\cosh[x]": (mp.cosh, MODERATE),
    r"\tanh[x]": (mp.tanh, LINE),
    r"\arcsin[x]": (mp.asin, signed_unit),
    r"\arccos[x]": (mp.acos, signed_unit),
    r"\arctan[x]": (mp.atan, LINE),
    r"\operatorname{erf}[x]": (erf, MODERATE),
    r"\operatorname{sig}[x]": (sig, MODERATE),
    r"\sigma[x]": (sig, MODERATE),
    r"\operatorname{softplus}[x]": (lambda x: mp.log1p(exp(x)), MODERATE),
    r"\operatorname{ReLU}[x]": (lambda x: max(x, 0), LINE),
    r"\operatorname{GELU}[x]": (lambda x: x * ncdf(x), signed(1e30)),
    r"\operatorname{lgamma}[x]": (lgamma, off_poles),
    r"\Gamma[x]": (gamma, signed(200)),
    r"\operatorname{factorial}[x]": (mp.factorial, signed(200)),
    r"\binom{x}{3}": (lambda x: x * (x - 1) * (x - 2) / 6, signed(1e12, 1e-12)),
    r"\binom{200}{x}": (lambda x: binomial(200, x), positive(200)),
    r"\operatorname{digamma}[x]": (mp.digamma, off_poles),
    r"\operatorname{Beta}[x, 2.5]": (lambda x: mp.beta(x, 2.5), positive(1e12)),
    r"\operatorname{erfc}[x]": (erfc, MODERATE),
    r"\operatorname{NormalCDF}[x]": (ncdf, MODERATE),
    r"\operatorname{probit}[x]": (probit, unit),
    r"\operatorname{erfinv}[x]": (mp.erfinv, signed_unit),
    r"\operatorname{BesselI}[0, x]": (lambda x: mp.besseli(0, x), signed(1000)),
    r"\operatorname{BesselI}[37.5, x]": (lambda x: mp.besseli(37.5, x), positive(1000)),
    r"\operatorname{BesselI}[x, 50]": (lambda x: mp.besseli(x, 50), positive(300, 1)),
    r"\operatorname{BesselJ}[0, x]": (lambda x: mp.besselj(0, x), signed(1e12)),
    r"\operatorname{BesselJ}[-3, x]": (lambda x: -mp.besselj(3, x), signed(1e6)),
    r"\operatorname{BesselJ}[70, x]": (lambda x: mp.besselj(70, x), signed(1e3, 1)),
    r"\operatorname{PReLU}[x, 0.25]": (lambda x: max(x, x / 4), LINE),
    r"\operatorname{HardSwish}[x]": (lambda x: x * min(max(x + 3, 0), 6) / 6, LINE),
    r"\operatorname{Heaviside}[x]": (lambda x: mpf(x >= 0), LINE),
    r"\operatorname{rect}[x]": (lambda x: mpf(0 <= x <= 1), LINE),
    r"\operatorname{TanhGELU}[x]": (lambda x: x * sig(sqrt(8 / mp.pi) * (x + mpf("0.044715") * x**3)), signed(1e10)),
    r"\mathcal{N}(x; 1, 4)": (lambda x: mp.npdf(x, 1, 2), MODERATE),
    r"\operatorname{Bernoulli}(0; x)": (lambda x: 1 - x, unit),
    r"\operatorname{Poisson}(300; x)": (lambda x: x**300 * exp(-x) / mp.factorial(300), positive(1000, 100)),
    r"\operatorname{Uniform}(0; -1, x)": (lambda x: 1 / (1 + x), positive()),
    r"D_{KL}[\mathcal{N}(1, x) \| \mathcal{N}(0, 2)]": (lambda x: ((x + 1) / 2 - 1 + log(2 / x)) / 2, positive()),
    r"D_{KL}[\operatorname{Uniform}(0, 1) \| \operatorname{Uniform}(-1, 1 + x)]": (lambda x: log(2 + x), positive()),
    r"D_{KL}[\operatorname{Bernoulli}(x) \| \operatorname{Bernoulli}(1/4)]": (
        lambda x: x * log(4 * x) + (1 - x) * log((1 - x) * 4 / 3),
        unit,
    ),
    r"D_{KL}[\operatorname{Poisson}(3) \| \operatorname{Poisson}(x)]": (lambda x: x - 3 + 3 * log(3 / x), positive()),
}
FORMULAS = {
    r"e^x - 1": (mp.expm1, MODERATE),
    r"\frac{e^x - 1}{x}": (lambda x: mp.expm1(x) / x, signed(80)),
    r"\frac{x}{1 - e^{-x / 10}}": (lambda x: -x / mp.expm1(-x / 10), MODERATE),
    r"\frac{3^x - 1}{x}": (lambda x: mp.expm1(x * log(3)) / x, signed(70)),
    r"\frac{\log[1 + x]}{x}": (lambda x: mp.log1p(x) / x, signed_unit),
    r"\frac{\sin[x]}{x}": (mp.sinc, MODERATE),
    r"\frac{\sinh[x]}{x}": (lambda x: mp.sinh(x) / x, signed(80)),
    r"\frac{1 - \cos[x]}{x^2}": (lambda x: 2 * (mp.sin(x / 2) / x) ** 2, MODERATE),
    r"(1 + x)^{1000}": (lambda x: exp(1000 * mp.log1p(x)), signed(0.05)),
    r"\sqrt{1 + x^2} - 1": (lambda x: mp.expm1(mp.log1p(x * x) / 2), LINE),
    r"\sqrt{x^2 + (3 x)^2}": (lambda x: sqrt(10) * abs(x), LINE),
    r"\|[x; 2 x; -2 x]\|": (lambda x: 3 * abs(x), LINE),
    r"\|[x; 2 x]\|_{30}": (lambda x: (1 + mpf(2) ** 30) ** (1 / mpf(30)) * abs(x), LINE),
    r"1 - \sigma[x]": (lambda x: sig(-x), MODERATE),
    r"1 - \operatorname{NormalCDF}[x]": (lambda x: ncdf(-x), MODERATE),
    r"\log[1 + \operatorname{erf}[x]]": (lambda x: log(erfc(-x)) if x < -1 else mp.log1p(erf(x)), signed(1e15)),
    r"\log[1 - \operatorname{NormalCDF}[x]]": (lambda x: mp.log1p(-ncdf(x)) if x < 0 else log(ncdf(-x)), MODERATE),
    r"\log[\operatorname{NormalCDF}[x + 1] - \operatorname{NormalCDF}[x - 1]]": (
        lambda x: log(ncdf(1 - abs(x)) - ncdf(-1 - abs(x))),
        signed(1e3, 1),
    ),
    r"\operatorname{probit}[1 - x]": (lambda x: -probit(x), unit),
    r"\operatorname{erfinv}[2 x - 1]": (lambda x: probit(x) / sqrt(2), unit),
    r"\log \operatorname{softplus}[x]": (lambda x: log(mp.log1p(exp(x))), MODERATE),
    r"\log \sigma'(x)": (lambda x: log(sig(x) * sig(-x)), signed(1e4, 1)),
    r"\log \tanh'(x)": (lambda x: -2 * log(mp.cosh(x)), signed(1e4, 1)),
    r"\log \cosh[x]": (lambda x: mp.log1p(2 * mp.sinh(x / 2) ** 2), MODERATE),
    r"\log[1 - e^{-x}]": (lambda x: log(-mp.expm1(-x)) if x < 1 else mp.log1p(-exp(-x)), positive(1e4)),
    r"\log[1 - \exp[-\exp[-x]]]": (lambda x: log(-mp.expm1(-exp(-x))), positive(1e4)),
    r"\log \operatorname{BesselI}[2, x]": (lambda x: log(mp.besseli(2, x)), positive(1e30)),
    r"\log \operatorname{Beta}[x, 3]": (lambda x: log(2 / (x * (x + 1) * (x + 2))), positive(1e14)),
    r"\frac{\Gamma[x + 1/2]}{\Gamma[x]}": (lambda x: mp.rf(x, 0.5), positive(1e12)),
    r"\operatorname{lgamma}[x + 2] - \operatorname{lgamma}[x]": (lambda x: log(x * (x + 1)), positive(1e14)),
    r"x \log[x] - x - \operatorname{lgamma}[x + 1]": (lambda x: x * log(x) - x - lgamma(x + 1), positive(1e12, 1e-6)),
}


def cancelling(function):
    """With enough further digits for five terms of a series to cancel."""

    def accurate(x):
        with mp.extradps(int(6 * max(0, -mp.log10(abs(x)))) + 10):
            return function(x)

    return accurate


NEAR, SMALL = signed(60, 1e-9), signed(0.95, 1e-9)
REMAINDERS = {
    r"e^x - 1 - x": (lambda x: exp(x) - 1 - x, NEAR),
    r"e^{-x / 10} - 1 + \frac{x}{10} - \frac{x^2}{200}": (lambda x: exp(-x / 10) - 1 + x / 10 - x * x / 200, NEAR),
    r"e^x - x": (lambda x: exp(x) - x, NEAR),
    r"\cosh[x] - 1 - \frac{x^2}{2}": (lambda x: mp.cosh(x) - 1 - x * x / 2, NEAR),
    r"x - \sin[x]": (lambda x: x - mp.sin(x), NEAR),
    r"\log[1 + x] - x": (lambda x: log(1 + x) - x, SMALL),
    r"1 - \cos[x] - \frac{x^2}{2}": (lambda x: 1 - mp.cos(x) - x * x / 2, NEAR),
    r"\tanh[x] - x": (lambda x: mp.tanh(x) - x, NEAR),
    r"\tan[x] - \sin[x]": (lambda x: mp.tan(x) - mp.sin(x), SMALL),
    r"\cosh[x] - 1": (lambda x: mp.cosh(x) - 1, NEAR),
    r"\sinh[x] - x": (lambda x: mp.sinh(x) - x, NEAR),
    r"\arcsin[x] - \arctan[x]": (lambda x: mp.asin(x) - mp.atan(x), SMALL),
    r"\sqrt{1 + x} - 1 - \frac{x}{2}": (lambda x: sqrt(1 + x) - 1 - x / 2, SMALL),
    r"(1 + x) \log[1 + x] - x": (lambda x: (1 + x) * log(1 + x) - x, SMALL),
    r"2^x - 1 - x \log[2]": (lambda x: 2**x - 1 - x * log(2), NEAR),
    r"e^{-x^2 / 2} - \cos[x]": (lambda x: exp(-x * x / 2) - mp.cos(x), NEAR),
    r"\sigma[x] - \frac{1}{2}": (lambda x: sig(x) - 0.5, NEAR),
    r"\operatorname{softplus}[x] - \log[2]": (lambda x: log((1 + exp(x)) / 2), NEAR),
    r"\operatorname{NormalCDF}[x] - \frac{1}{2}": (lambda x: ncdf(x) - 0.5, NEAR),
    r"\frac{1}{1 + x} - 1": (lambda x: -x / (1 + x), SMALL),
    r"\frac{e^x - 1 - x}{x^2}": (lambda x: (exp(x) - 1 - x) / x**2, NEAR),
    r"\frac{x - \sin[x]}{x^3}": (lambda x: (x - mp.sin(x)) / x**3, NEAR),
    r"\frac{1}{\tanh[x]} - \frac{1}{x}": (lambda x: mp.coth(x) - 1 / x, NEAR),
    r"\frac{1}{x} - \frac{1}{e^x - 1}": (lambda x: 1 / x - 1 / (exp(x) - 1), NEAR),
    r"\frac{\sin[x]}{x} - 1": (lambda x: mp.sinc(x) - 1, NEAR),
    r"\frac{\arcsin[x]}{x}": (lambda x: mp.asin(x) / x, SMALL),
    r"\log[\cos[x]]": (lambda x: log(mp.cos(x)), SMALL),
    r"\log[\frac{\sinh[x]}{x}]": (lambda x: log(mp.sinh(x) / x), NEAR),
    r"\log[e^x - 1 - x]": (lambda x: log(exp(x) - 1 - x), NEAR),
    r"x - 1 - \log[x]": (lambda x: x - 1 - log(x), unit),
}
TABLE = FUNCTIONS | FORMULAS | {name: (cancelling(f), sample) for name, (f, sample) in REMAINDERS.items()}


def derivatives(function, x):
    """The value and two derivatives, with more digits where the function is so flat that differences vanish."""
    for digits in (70, 760):
        with mp.workdps(digits):
            point, step = mpf(x), min(abs(mpf(x)), 1) * mpf(10) ** -22
            below, here, above = (function(point + k * step) for k in (-1, 0, 1))
            if abs(above - below) >= abs(here) * mpf(10) ** (42 - digits):
                break
    with mp.workdps(digits):
        return here, (above - below) / (2 * step), (above - 2 * here + below) / step**2


@cache
def reference(formula, dtype, count):
    """The points, and for the value and the derivative, what each must be and how far from that it may be."""
    (function, sample), info = TABLE[formula], np.finfo(dtype)
    points = sample(np.random.default_rng(list(formula.encode())), count, info).astype(dtype).astype(float)
    rows = []
    for x in points:
        exact = derivatives(function, x)
        slack = [
            ROUNDINGS * float(info.eps) * (abs(a) + abs(x * b)) + 64 * float(info.tiny)
            for a, b in (exact[:2], exact[1:])
        ]
        rows.append([[float(a), float(b)] for a, b in zip(exact, slack, strict=False)])
    return points, np.transpose(rows, (1, 2, 0))


def computed(formulas, points, backend, dtype):
    """For each formula, its values and its derivatives."""
    lines, rows, data = ["import special", "import activations", r"examples i \in \{1, \dots, I\}"], [], {}
    for letter, formula, own in zip("abcdefghijklmnopqrstuvwxyz", formulas, points, strict=False):
        x, y = rf"\mathrm{{x{letter}}}", rf"\mathrm{{y{letter}}}"
        lines += [rf"given {x}_i \in \mathbb{{R}}", f"{y} = " + re.sub(r"(?<![a-z])x", lambda _: f"{{{x}}}", formula)]  # noqa: B023
        rows += [y, rf"\frac{{\partial {y}}}{{\partial {x}}}"]
        data[f"x{letter}"] = own
    model = eqc.loads("\n".join([*lines, f"R = [{'; '.join(rows)}]"]), backend=backend, dtype=dtype)
    return model.evaluate("R", data).T.reshape(len(formulas), 2, -1)


def assert_accurate(formulas, backend, dtype, count):
    references, errors = [reference(formula, dtype, count) for formula in formulas], []
    found = computed(formulas, [points for points, _ in references], backend, dtype)
    for formula, (points, expected), results in zip(formulas, references, found, strict=True):
        for what, (want, slack), got in zip(("value", "slope"), expected, results, strict=True):
            with np.errstate(all="ignore"):
                overflows = (np.abs(want) > np.finfo(dtype).max / 4) & (got == np.sign(want) * np.inf)
                wrong = np.flatnonzero(~(overflows | (np.abs(got - want) <= slack)))
            errors += [f"{formula}: the {what} at {points[k]} is {got[k]}, not {want[k]}" for k in wrong[:3]]
    assert not errors, "\n".join(errors)


def batches(size):
    names = list(TABLE)
    return pytest.mark.parametrize("formulas", [names[k : k + size] for k in range(0, len(names), size)])


@batches(8)
def test_the_interpreter(formulas):
    assert_accurate(formulas, "numpy", "float64", 12)


def test_compiled_routines_in_single_precision():
    words = ("GELU", "probit", "BesselJ}[70", "BesselI}[2", "log[1 - \\operatorname{N", "Beta}[x, 3", "-2 x", "{e^x")
    assert_accurate([formula for formula in TABLE if any(word in formula for word in words)], "cpu", "float32", 16)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@batches(13)
def test_compiled(formulas, dtype):
    assert_accurate(formulas, "cpu", dtype, 120)


@pytest.mark.parametrize("file", ["prelude/functions.eq", "lib/special.eq", "lib/activations.eq"])
def test_no_function_of_numbers_is_left_out(file):
    heads = re.findall(r"^(\\\w+(?:\{[\w ]+\})?)\[[\\\w, ]+\] =", (FOLDER / file).read_text(), re.MULTILINE)
    swept = " ".join(FUNCTIONS).replace(r"\binom", r"\operatorname{binomial coefficient}[")
    assert heads
    assert [head for head in heads if f"{head}[" not in swept] == []
