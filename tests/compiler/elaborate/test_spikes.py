"""Integrands with a spike that no cut shows, against closed forms. Without it, each would pass every other check."""

import math

import numpy as np
import pytest
from scipy import optimize, special

import eqc


def root(level):
    return optimize.brentq(lambda x: x + math.sin(x) - level, 0, 2, xtol=1e-15)


U = r"(x + \sin x - 1)"
DX_DU, WINDOW = 1 / (1 + math.cos(root(1))), 1e4 * (root(1.0001) - root(1))
NORMAL = rf"\mathcal{{N}}({U}; 0, 10^{{-10}})"
SPIKES = [
    (r"1000 \exp[10^7 (\cos(x - 1.3) - 1)]", 2000 * math.pi * special.i0e(1e7)),
    (rf"10^4 \mathbb{{I}}[0 < {U} < 10^{{-4}}]", WINDOW),
    (rf"10^4 (\sigma[10^6 {U}] - \sigma[10^6 {U} - 100])", WINDOW),
    (rf"10^4 (\tanh[10^6 {U}] - \tanh[10^6 {U} - 100])", 2 * WINDOW),
    (rf"10^4 \max(0, 1 - 10^4 |{U}|)", DX_DU),
    (rf"10^5 / (1 + 10^{{10}} {U}^2)^4", 5 * math.pi / 16 * DX_DU),
    (r"1000 \sin(x + 0.3)^{10^8}", 1000 * math.sqrt(2 * math.pi / 1e8)),
    (r"10^4 \exp[10^8 (0.3 \log[x / 0.6] + 0.7 \log[(2 - x) / 1.4])]", 2e4 * math.sqrt(2 * math.pi * 0.21 / 1e8)),
    (rf"10^4 \prod_{{k=1}}^2 \exp[-10^9 ({U} + (k - 1.5) / 10^5)^2]", math.sqrt(math.pi / 20 / math.e**0.1) * DX_DU),
    (rf"10^5 \exp[-10^{{10}} |\imath {U} \exp[\imath x]|^2]", math.sqrt(math.pi) * DX_DU),
    (
        rf"\begin{{cases}} \sqrt{{10^8 - 10^{{16}} {U}^2}} & {U}^2 < 10^{{-8}} \\ 0 & \text{{otherwise}} \end{{cases}}",
        math.pi / 2 * DX_DU,
    ),
]


def load(*lines, backend="numpy", dtype="float64"):
    return eqc.loads("\n".join(lines), backend=backend, dtype=dtype)


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_a_peak_at_the_root_of_a_curve(backend):
    model = load(rf"L = \int_0^2 (1 + {NORMAL}) \, dx", backend=backend)
    assert model.evaluate("L") == pytest.approx(2 + DX_DU, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("spike", "area"), SPIKES)
def test_a_spike_on_a_floor(spike, area):
    assert load(rf"L = \int_0^2 (1 + {spike}) \, dx").evaluate("L") == pytest.approx(2 + area, rel=1e-6)


@pytest.mark.slow
def test_a_peak_behind_a_definition_and_its_derivative():
    lines = r"param x \in \mathbb{R}", r"param a \in \mathbb{R} = 3", f"f = a {NORMAL}", r"L = \int_0^2 (1 + f) \, dx"
    assert load(*lines).gradient("L")["a"] == pytest.approx(DX_DU, rel=1e-6)


@pytest.mark.slow
def test_a_peak_behind_layers():
    model = load(
        r"given \mathbf{W} \in \mathbb{R}^{3 \times 3}",
        r"given \mathbf{w} \in \mathbb{R}^3",
        r"g[x] = \sum_j h_{2j} where",
        r"    \mathbf{h}_0 = x \mathbf{w}",
        r"    \mathbf{h}_l = \tanh[\mathbf{W} \mathbf{h}_{l-1}] \quad l \in [2]",
        r"L = \int_0^2 (1 + \mathcal{N}(g[x]; 1, 10^{-10})) \, dx",
    )
    rng = np.random.default_rng(0)
    W, w = rng.uniform(0.2, 1, (3, 3)), rng.uniform(0.2, 1, 3)

    def g(x):
        return np.tanh(W @ np.tanh(W @ w * x)).sum()

    slope = g(optimize.brentq(lambda x: g(x) - 1, 0, 2) + 1e-20j).imag / 1e-20
    assert model.evaluate("L", {"W": W, "w": w}) == pytest.approx(2 + 1 / slope, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"\int_{\mathbb{R}} (\mathcal{N}(x; 0, 1) + \mathcal{N}(x + \tanh x; 5000, 1)) \, dx", 2),
        (r"\int_0^1 (1 + \sum_{k=1}^{20} \mathcal{N}(x; k / 21, 10^{-10})) \, dx", 21),
        (r"\int_{\mathbb{R}} \frac{e^{-x}}{(1 + e^{-x})^2} \, dx", 1),
        (r"\int_0^3 \max(0, |\sin(3 x)| - 5) \, dx", 0),
        (r"\int_0^{2 \pi} \frac{\sin(5 x)^2}{\sin(x)^2} \, dx", 10 * math.pi),
        (r"\int_{\pi / 2}^{3 \pi / 2} \log|\sin x| \, dx", -math.pi * math.log(2)),
    ],
)
def test_far_peaks_many_peaks_and_none(formula, value):
    assert load("L = " + formula).evaluate("L") == pytest.approx(value, rel=1e-6)


@pytest.mark.slow
def test_more_spikes_than_the_panels_can_hold_are_an_error():
    with pytest.raises(eqc.Failed, match=r"(?s)six digits.*1 \| L = "):
        load(r"L = \int_0^{100} (1 + 1000 \exp[10^7 (\cos(7 x + 1) - 1)]) \, dx").evaluate("L")
