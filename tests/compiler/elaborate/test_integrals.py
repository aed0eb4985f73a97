"""Integrals in models, and their derivatives, against closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

import eqc
from eqc.compiler.analysis.dependence import order, sweeps
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.manifest import Request, RequestKind

ROOT_E, PEAK = math.exp(0.5), stats.norm.pdf(0)
QUICK = [
    (r"\int_{\mathbb{R}} \exp[x] \mathcal{N}(x; m, 1) \, dx", ROOT_E, ROOT_E),
    (r"\int_{\mathbb{R}} \mathbb{I}[x > m] \mathcal{N}(x; 0, 1) \, dx", 0.5, -PEAK),
    (r"\int_0^{100} \sin(x + m) \, dx", 1 - math.cos(100), math.sin(100)),
]
MORE = [
    (r"\int_{\mathbb{R}} x \mathcal{N}(x; m + 10000, 10^{-2}) \, dx - 10000 + 1", 1, 1),
    (r"\int_0^\infty x^2 \exp[m - x] \, dx", 2, 2),
    (r"\int_0^{1 + m} \frac{1}{\sqrt{1 + m - x}} \, dx", 2, 1),
    (r"\int_1^m |x - 1/3| \, dx", -5 / 18, 1 / 3),
    (r"\log \int_{\mathbb{R}} \exp[3 x - (x - m)^2 - 1000] \, dx", math.log(math.pi) / 2 - 997.75, 3),
    (r"1 + \int_{\mathbb{R}} m x^2 \mathcal{N}(x; 0, 2 + m) \, dx", 1, 2),
    (r"\int_0^3 (1 + m) |\sin(5 x)| \, dx", (9 - math.cos(15)) / 5, (9 - math.cos(15)) / 5),
    (r"\int_{\mathbb{R}} \sum_{k=1}^3 \mathcal{N}(x; 500 k^2, 1) \, dx \cdot e^m", 3, 3),
    (r"\int_{\mathbb{R}} \mathbb{I}[x^2 < 1 + m] \, dx", 2, 1),
]


def load(formula, backend="numpy", dtype="float64"):
    return eqc.loads(r"param m \in \mathbb{R} = 0" + "\nL = " + formula, backend=backend, dtype=dtype)


@pytest.mark.parametrize(
    ("formula", "value", "slope"), [*QUICK, *(pytest.param(*x, marks=pytest.mark.slow) for x in MORE)]
)
def test_value_and_derivative(formula, value, slope):
    model = load(formula)
    assert model.evaluate("L") == pytest.approx(value, rel=1e-6)
    assert model.gradient("L")["m"] == pytest.approx(slope, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("formula", "value", "slope"), QUICK[:2])
def test_single_precision(formula, value, slope):
    model = load(formula, "cpu", "float32")
    assert model.evaluate("L") == pytest.approx(value, rel=1e-5)
    assert model.gradient("L")["m"] == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize(
    "formula",
    [
        r"\int_0^\infty \frac{\sin x}{x} \, dx",
        r"\int_0^1 \frac{1}{x} \, dx",
        pytest.param(r"\int_{-2}^2 \sqrt{1 - x^2} \, dx", marks=pytest.mark.slow),
        pytest.param(r"\int_1^2 \exp\left[-\int_0^1 \sin(s / x) \, dx\right] ds", marks=pytest.mark.slow),
        pytest.param(r"\int_{-1}^1 \frac{1}{x} \, dx", marks=pytest.mark.slow),
    ],
)
def test_what_cannot_be_vouched_for_is_an_error(formula):
    with pytest.raises(eqc.Failed, match=r"(?s)integral diverges.*2 \| L = "):
        load(formula).evaluate("L")


@pytest.mark.slow
def test_each_example_has_panels_of_its_own():
    lines = r"examples i \in \{1, \dots, I\}", r"given a_i \in \mathbb{R}", r"y_i = \int_0^1 \cos(a_i x) \, dx"
    a = np.geomspace(0.1, 200, 37)
    np.testing.assert_allclose(eqc.loads("\n".join(lines)).evaluate("y", {"a": a}), np.sin(a) / a, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "integrand",
    [r"\mathbb{I}[x + \sin x > 1 + m]", r"\mathbb{I}[x > 1 + m] + 2 \mathbb{I}[x > 1 - m]", r"\lfloor x + m \rfloor"],
)
def test_a_derivative_that_would_miss_a_jump_is_an_error(integrand):
    model = load(rf"\int_{{1/2}}^{{3/2}} ({integrand}) \, dx")
    assert model.evaluate("L") > 0
    with pytest.raises(eqc.Failed, match="moves a jump"):
        model.gradient("L")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limits", "integrand", "value"),
    [
        (r"\int_{\mathbb{R}}", r"\exp[-(x^2 - 1.6 x y + y^2) / 0.72]", 1.2 * math.pi),
        (r"\int_{-2}^2", r"\mathbb{I}[x^2 + y^2 < 1]", math.pi),
        (r"\int_0^1", r"\mathbb{I}[x + y < 1]", 0.5),
    ],
)
def test_double_integrals(limits, integrand, value):
    assert load(rf"{limits} {limits} {integrand} \, dx \, dy").evaluate("L") == pytest.approx(value, rel=1e-6)


@pytest.mark.slow
def test_a_far_peak_of_an_outer_integral_is_not_dropped():
    mixture = r"\mathcal{N}(x; 0, 1) \mathcal{N}(y; 0, 1) + \mathcal{N}(x; 0, 1) \mathcal{N}(y + \tanh y; 500, 1)"
    with pytest.raises(eqc.Failed, match="six digits"):
        load(rf"\int_{{\mathbb{{R}}}} \int_{{\mathbb{{R}}}} ({mixture}) \, dx \, dy").evaluate("L")


def test_the_search_for_panels_stops_when_it_is_done():
    program = lower(load(r"\int_0^1 x \, dx")._session.build.entry(Request(RequestKind.EVALUATE, ("L",)))).program
    assert [sweep.halts for sweep in sweeps(order(program))] == [True]


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_an_integral_in_a_recurrence(backend):
    text = r"K_0 = 1" + "\n" + r"K_l = \int_{K_{l-1}}^3 u \, du \quad l \in [3]"
    np.testing.assert_allclose(eqc.loads(text, backend=backend).evaluate("K"), [1, 4, -3.5, -1.625], rtol=1e-5)


RIPPLE = (1 - math.cos(200)) / 20
"""The integral of sin 20x from 0 to 10, which the first panels do not resolve."""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "slope"),
    [
        (r"\int_0^{10} (10^6 + m \sin(20 x)) \, dx", RIPPLE),
        (r"\int_0^{10} (1 + \prod_{k=0}^1 (k + m \sin(20 x))) \, dx", RIPPLE),
        (r"\int_0^{10} \operatorname{tr}[\begin{bmatrix} 1 - m \sin(20 x) & 0 \\ x & 1 \end{bmatrix}^{-1}] dx", RIPPLE),
        (r"\Im[\int_0^{10} (1 + m \exp[20 \imath x]) \, dx]", RIPPLE),
        (r"\frac{\partial}{\partial m} \int_0^{10} (1 + m^2 \sin(20 x)) \, dx", 2 * RIPPLE),
        (r"\int_0^{10} \frac{\partial}{\partial x} (x + m \sin(20 x)) \, dx", math.sin(200)),
        (r"\int_0^4 (1 + m \exp[-10^6 (x + \sin x - \pi / 2 - 1)^2]) \, dx", math.sqrt(math.pi) / 1000),
        (r"\int_{\mathbb{R}} \mathbb{I}[x > m] \mathcal{N}(x; m, 1) \, dx", 0),
    ],
)
def test_the_panels_resolve_what_only_a_derivative_shows(formula, slope):
    assert load(formula).gradient("L")["m"] == pytest.approx(slope, rel=1e-5)


@pytest.mark.slow
def test_a_derivative_has_its_panels_in_single_precision():
    model = load(r"\int_0^{10} (1 + m \sin(20 x)) \, dx", "cpu", "float32")
    assert model.gradient("L")["m"] == pytest.approx(RIPPLE, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"\int_0^{100} (1 + m \sin(50 x)) \, dx", 100),
        (r"\frac{\partial}{\partial m} \int_0^3 |\sin(5 x) + m| \, dx", 2 * math.pi / 5 - (math.pi / 5 + math.pi - 3)),
        (r"\int_0^{2 + m} \mathbb{I}[x + \sin x > \pi / 2 + 1] \, dx", 2 - math.pi / 2),
    ],
)
def test_a_derivative_that_cannot_be_vouched_for_fails_alone(formula, value):
    model = load(formula)
    assert model.evaluate("L") == pytest.approx(value, rel=1e-4)
    with pytest.raises(eqc.Failed, match=r"(?s)derivative.*2 \| L = "):
        model.gradient("L")
