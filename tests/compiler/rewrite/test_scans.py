import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import logsumexp, softmax

import eqc
from eqc.compiler.analysis.cost_model import volume
from eqc.compiler.driver.pipeline import lower
from eqc.runtime.compilation import loader
from eqc.runtime.compilation.build import Build
from eqc.runtime.manifest import Request, RequestKind

SCANS = {
    r"\sum_{s=1}^{t} w_s": np.cumsum,
    r"\prod_{s \le t} w_s": np.cumprod,
    r"\sum_{s > t} w_s": lambda w: w.sum() - np.cumsum(w),
    r"\max_{s=t}^{T} w_s": lambda w: np.maximum.accumulate(w[::-1])[::-1],
    r"\sum_{s < t - 2} w_s^2": lambda w: np.pad(np.cumsum(w**2), (3, 0))[:-3],
    r"\max_{s \le t} (w_s - (t - s) w_1)": lambda w: (
        np.maximum.accumulate(w + np.arange(12) * w[0]) - np.arange(12) * w[0]
    ),
    r"\prod_s w_s": lambda w: np.full(len(w), w.prod()),
}


def spec(scan):
    return rf"""
size T = 12
param w \in \mathbb{{R}}^T
c_t = {scan} \quad t \in [T]
L = \sum_t t c_t
"""


@pytest.mark.parametrize("scan", SCANS)
def test_values_and_gradients_with_a_zero_factor(scan):
    model, w = eqc.loads(spec(scan), backend="numpy", dtype="float64"), np.random.default_rng(0).standard_normal(12)
    w[4] = 0
    model.params["w"] = w
    np.testing.assert_allclose(model.evaluate("c"), SCANS[scan](w), atol=1e-12)
    slopes = [np.arange(1, 13) @ (SCANS[scan](w + step) - SCANS[scan](w - step)) / 2e-6 for step in 1e-6 * np.eye(12)]
    np.testing.assert_allclose(model.gradient("L")["w"], slopes, atol=1e-6)


@pytest.mark.parametrize("scan", SCANS)
def test_the_cost_is_linear(scan):
    build = Build(loader.gather("scan", spec(scan), None), {"T": 100_000}, {})
    program = lower(build.entry(Request(RequestKind.GRADIENT, ("L", "w")))).program
    assert max(volume(equation.loops) for equation in program.equations) <= 100_001


def _lag(size):
    return np.subtract.outer(np.arange(size), np.arange(size))


def _between(d):
    """The product of d over the j with k < j ≤ t, at [t, k]."""
    return np.tril([[np.prod(d[k + 1 : t + 1]) for k in range(len(d))] for t in range(len(d))])


# Each is a matrix times r, which depends on γ and on the vector d.
DISCOUNTED = {
    r"\sum_{k=t}^{T} \gamma^{k-t} r_k": lambda g, d: np.triu(g ** np.abs(_lag(len(d)))),
    r"\sum_{k=t+1}^{T} \gamma^{k-t-1} r_k": lambda g, d: np.triu(g ** np.abs(_lag(len(d)) + 1), 1),
    r"\sum_{k=0}^{T-t} \gamma^k r_{t+k}": lambda g, d: np.triu(g ** np.abs(_lag(len(d)))),
    r"\sum_{l=0}^{T-t-1} (0.95 \gamma)^l r_{t+l+1}": lambda g, d: np.triu((0.95 * g) ** np.abs(_lag(len(d)) + 1), 1),
    r"\sum_{k=0}^{t-1} \gamma (1 - \gamma)^k r_{t-k}": lambda g, d: np.tril(g * (1 - g) ** np.abs(_lag(len(d)))),
    r"\sum_{k \le t} \frac{\gamma^{t-k} r_k}{t}": (
        lambda g, d: np.tril(g ** np.abs(_lag(len(d)))) / np.arange(1, len(d) + 1)[:, None]
    ),
    r"\sum_{k < t} e^{-\gamma (d_t - d_k)} r_k": lambda g, d: np.tril(np.exp(-g * np.subtract.outer(d, d)), -1),
    r"\frac{\sum_{k \le t} e^{-\gamma (t - k)} r_k}{\sum_{k=1}^{t} e^{-\gamma (t - k)}}": (
        lambda g, d: (w := np.tril(np.exp(-g * np.abs(_lag(len(d)))))) / w.sum(1, keepdims=True)
    ),
    r"\sum_{k=t}^{T} w_{tk} r_k": lambda g, d: np.triu(g ** np.abs(_lag(len(d)))),
    r"\sum_{k=1}^{t} \left(\prod_{j=k+1}^{t} d_j\right) r_k": lambda g, d: _between(d),
    r"\sum_{k=t}^{T} \gamma^{k-t} r_k \prod_{j=t}^{k-1} d_j": (
        lambda g, d: _between(d[::-1])[::-1, ::-1] * g ** np.abs(_lag(len(d)))
    ),
}


def discounted(formula, size):
    return rf"""
size T = {size}
param \gamma \in \mathbb{{R}}
param r, d \in \mathbb{{R}}^T
w_{{tk}} = \gamma^{{k-t}} \quad t \in [T], k \in [T]
G_t = {formula} \quad t \in [T]
L = \sum_t \sin[t] G_t
"""


@pytest.mark.parametrize("formula", DISCOUNTED)
def test_a_discounted_sum_is_linear(formula):
    build = Build(loader.gather("scan", discounted(formula, 100_000), None), {}, {})
    program = lower(build.entry(Request(RequestKind.GRADIENT, ("L", "r", "gamma")))).program
    assert max(volume(equation.loops) for equation in program.equations) <= 100_001


@pytest.mark.parametrize("formula", DISCOUNTED)
def test_the_value_and_gradient_of_a_discounted_sum(formula):
    size = 12 if "prod" in formula else 1100
    model = eqc.loads(discounted(formula, size), backend="numpy", dtype="float64")
    r, d = np.random.default_rng(0).uniform(0.1, 1, (2, size))
    weights = np.sin(np.arange(1, size + 1))
    for g in (0.99, 0.0):
        model.params.update(gamma=g, r=r, d=d)
        matrix = DISCOUNTED[formula](g + 1e-30j, d)  # whose imaginary part is the derivative by γ
        np.testing.assert_allclose(model.evaluate("G"), matrix.real @ r, rtol=1e-10, atol=1e-20)
        slopes = model.gradient("L")
        np.testing.assert_allclose(slopes["r"], weights @ matrix.real, rtol=1e-8, atol=1e-11)
        np.testing.assert_allclose(slopes["gamma"], 1e30 * weights @ matrix.imag @ r, rtol=1e-8, atol=1e-11)


# Each is a formula, the m that it takes at [n, m], and its scores there.
PEAKED = {
    "causal": (r"m \le n", "2000 a_m", lambda lag, a: lag >= 0, lambda lag, a, g: 2000 * a),
    "backward and masked": (
        r"m \ge n, a_m < 0.9", r"2000 \gamma a_m", lambda lag, a: (lag <= 0) & (a < 0.9), lambda lag, a, g: 2000 * g * a
    ),
    "decaying": (
        r"m \le n", r"200 a_m + \gamma (n - m)", lambda lag, a: lag >= 0, lambda lag, a, g: 200 * a + g * lag
    ),
}  # fmt: skip


def peaked(case, size):
    terms, score, *_ = PEAKED[case]
    return rf"""
size N = {size}
param \gamma \in \mathbb{{R}}
param a, v \in \mathbb{{R}}^N
y_n = \log \sum_{{{terms}}} \exp({score}) \quad n \in [N]
z_n = \frac{{\sum_{{{terms}}} \exp({score}) v_m}}{{\sum_{{{terms}}} \exp({score})}} \quad n \in [N]
L = \sum_n \sin[n] (y_n + z_n)
"""


@pytest.mark.parametrize("case", PEAKED)
def test_a_cumulative_softmax_is_linear(case):
    build = Build(loader.gather("scan", peaked(case, 100_000), None), {}, {})
    program = lower(build.entry(Request(RequestKind.GRADIENT, ("L", "a", "v")))).program
    assert max(volume(equation.loops) for equation in program.equations) <= 100_001


@pytest.mark.parametrize(
    ("case", "size", "dtype", "backend"),
    [
        ("causal", 9, "float32", "numpy"),
        ("causal", 9, "float64", "numpy"),
        ("backward and masked", 9, "float64", "numpy"),
        ("decaying", 40, "float32", "numpy"),
        pytest.param("causal", 9, "float32", "cpu", marks=pytest.mark.slow),
        pytest.param("decaying", 1100, "float32", "cpu", marks=pytest.mark.slow),
    ],
)
def test_a_cumulative_softmax_of_scores_that_are_far_apart(case, size, dtype, backend):
    *_, takes, scores = PEAKED[case]
    a = np.resize([-768, 512, 511, -1024, 1000, 513, -900, 1001, 512], size) / 1024
    v, weights, lag, g = np.cos(np.arange(size)), np.sin(np.arange(1, size + 1)), _lag(size), -0.7
    model = eqc.loads(peaked(case, size), backend=backend, dtype=dtype)
    model.params.update(gamma=g, a=a, v=v)
    logits = np.where(takes(lag, a), scores(lag, a, g), -np.inf)
    p = softmax(logits, 1)
    by_logit = weights[:, None] * p * (1 + v - (p @ v)[:, None])
    expected = {
        "y": logsumexp(logits, 1),
        "z": p @ v,
        "v": weights @ p,
        "a": (by_logit * scores(lag, a + 1j, g).imag).sum(0),
        "gamma": (by_logit * np.imag(scores(lag, a, g + 1j))).sum(),
    }
    found = {"y": model.evaluate("y"), "z": model.evaluate("z"), **model.gradient("L")}
    for name, value in expected.items():
        tolerance = 1e-4 if dtype == "float32" else 1e-11
        np.testing.assert_allclose(found[name], value, atol=tolerance * np.abs(value).max(), rtol=0, err_msg=name)


def test_a_cumulative_log_sum_exp_may_begin_with_no_weight():
    model = eqc.loads(r"""
given a \in \mathbb{R}^9
y_n = \log \sum_{m < n} \exp(\log[a_m] - 5000) \quad n \in [9]
""", backend="numpy", dtype="float64")  # fmt: skip
    a = np.array([0, 0, 2, 0, 1e-200, 1e200, 1e-200, 0, 1])
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(model.evaluate("y", {"a": a}), np.log(np.cumsum([0, *a[:-1]])) - 5000)


def test_long_running_sums_keep_their_digits_in_single_precision():
    model = eqc.loads(r"""
size T = 300000
param r \in \mathbb{R}^T
a_t = \sum_{k \le t} r_k \quad t \in [T]
b_0 = 0
b_t = b_{t-1} + r_t \quad t \in [T]
G_t = \sum_{k=t}^{T} (1 - 2^{-16})^{k-t} r_k \quad t \in [T]
L = \sum_t a_t / 10
y_t = [a_t; b_t; G_t; \frac{\partial L}{\partial r_t}] \quad t \in [T]
""")
    model.params["r"] = r = np.full(300_000, np.float32(0.1), float)
    expected = [r.cumsum(), r.cumsum(), lfilter([1], [1, 2.0**-16 - 1], r)[::-1], r.cumsum()[::-1]]
    np.testing.assert_allclose(model.evaluate("y").T, expected, rtol=1e-5)
