"""The kernel library: elementary functions, every form of product, blocks of examples, and threads."""

import numpy as np
import pytest
from scipy import special

import eqc
from eqc.runtime import evaluation
from eqc.runtime.manifest import RequestKind

FUNCTIONS = {
    r"\exp[x_j]": np.exp,
    r"\operatorname{expm1}[x_j]": np.expm1,
    r"\log[x_j]": np.log,
    r"\log[1 + x_j]": np.log1p,
    r"\tanh[x_j]": np.tanh,
    r"\sigma[x_j]": special.expit,
    r"\operatorname{softplus}[x_j]": lambda x: np.logaddexp(0, x),
    r"\operatorname{erf}[x_j]": special.erf,
    r"\arctan[x_j]": np.arctan,
    r"\sin[x_j]": np.sin,
    r"\cos[x_j]": np.cos,
}


def test_single_precision_functions_are_within_a_few_units_in_the_last_place():
    magnitudes = np.concatenate([np.geomspace(1e-30, 1e30, 1001), np.linspace(0, 100, 2001)])
    x = np.concatenate([-magnitudes, magnitudes, [np.inf, -np.inf]]).astype(np.float32)
    rows = " \\\\ ".join(FUNCTIONS)
    model = eqc.loads(
        rf"""size N = {len(x)}
state x \in \mathbb{{R}}^N = 0
y_j = \begin{{bmatrix}} {rows} \end{{bmatrix}}"""
    )
    model.params["x"] = x
    # With its NaNs, which `evaluate` refuses.
    found = evaluation.compute(model._session, RequestKind.EVALUATE, ["y"], {})["y"]
    for (name, function), got in zip(FUNCTIONS.items(), found.T, strict=True):
        with np.errstate(all="ignore"):
            want = function(x.astype(float)).astype(np.float32)
        floor = (
            2e-7 if name.startswith((r"\sin", r"\cos")) else 1e-37
        )  # near a zero of theirs, the argument's own error
        np.testing.assert_allclose(got, want, rtol=6e-7, atol=floor, err_msg=name)


def test_the_derivatives_of_log_gamma_and_poisson_draws():
    model = eqc.loads(
        r"""given x \in \mathbb{R}^5
a_j = \frac{\partial}{\partial x_j} \operatorname{lgamma}[x_j]
b_j = \frac{\partial a_j}{\partial x_j}
random k \in \mathbb{N}^{4000} \sim \operatorname{Poisson}(300)
y = [a; b; k]""",
        dtype="float64",
    )
    x = np.array([-2.5, 0.01, 1, 7.3, 500])
    y = model.evaluate("y", {"x": x})
    np.testing.assert_allclose(y[:10], [*special.digamma(x), *special.polygamma(1, x)], rtol=1e-11)
    assert (y[10:].mean(), y[10:].var()) == (pytest.approx(300, abs=1.5), pytest.approx(300, rel=0.1))


@pytest.mark.parametrize("backend", ["cpu", "numpy"])
def test_powers_of_an_index_do_not_wrap_round(backend):
    value = eqc.loads(r"y = \sum_{k=1}^{30} k^{20}", backend=backend, dtype="float64").evaluate("y")
    assert value == pytest.approx(sum(k**20 for k in range(31)), rel=1e-14)


def test_a_long_sum_keeps_its_digits():
    model = eqc.loads("size N\ngiven x \\in \\mathbb{R}^N\ny = \\frac{1}{N} \\sum_j x_j")
    assert model.evaluate("y", {"x": np.full(5_000_000, 0.1)}) == pytest.approx(0.1, rel=2e-5)


LARGE = r"""
size A = 67, B = 300, T = 13
examples i \in \{1, \dots, I\}
given X_i \in \mathbb{R}^{A \times T}
param W \in \mathbb{R}^{B \times A}
param U \in \mathbb{R}^{A \times B}
param V \in \mathbb{R}^{T \times A}
H = \tanh[W X]
S = \tanh[H^\top H / B]
v = \tanh[V U H \mathbf{1}]
M = W U W V^\top
L = \frac{1}{I} \sum_i (\|S v\|^2 + \sum_{m,n} \sin[S_{mn} + m]) + \|\tanh[M]\|_F^2 / B
minimize L with \operatorname{SGD}[\alpha = 0.001]
"""


@pytest.mark.parametrize("threads", ["1", "3"])
def test_products_of_odd_sizes_over_blocks_and_threads(threads, monkeypatch):
    monkeypatch.setenv("EQC_THREADS", threads)
    data = {"X": np.random.default_rng(0).standard_normal((53, 67, 13))}
    model, x = eqc.loads(LARGE, dtype="float64"), data["X"]
    w, u, v = (model.params[name] for name in "WUV")

    def loss(w, u, v):
        h = np.tanh(w @ x)
        s = np.tanh(h.transpose(0, 2, 1) @ h / 300)
        each = ((s @ np.tanh(v @ u @ h.sum(2, keepdims=True))) ** 2).sum() + np.sin(s + np.arange(1, 14)[:, None]).sum()
        return each / 53 + (np.tanh(w @ u @ w @ v.T) ** 2).sum() / 300

    assert model.fit(data, steps=1)["loss"][0] == pytest.approx(loss(w, u, v), rel=1e-12)
    rng, start = np.random.default_rng(1), {"w": w, "u": u, "v": v}
    for name in "WUV":
        direction = rng.standard_normal(model.params[name].shape)
        ends = [loss(**{**start, name.lower(): start[name.lower()] + step * direction}) for step in (1e-7, -1e-7)]
        gradient = (start[name.lower()] - model.params[name]) / 0.001
        assert np.sum(gradient * direction) == pytest.approx((ends[0] - ends[1]) / 2e-7, rel=1e-5)


def test_a_root_exists_for_a_singular_matrix_and_not_for_a_negative_one():
    text = "examples i \\in \\{1, \\dots, I\\}\ngiven A_i \\in \\mathbb{R}^{2 \\times 2}\nR = A^{1/2}"
    model, factors = eqc.loads(text, dtype="float64"), np.random.default_rng(0).standard_normal((40, 2, 2))
    with pytest.raises(eqc.Failed, match="no real principal root"):
        model.evaluate("R", {"A": -factors @ factors.transpose(0, 2, 1)})
    singular = factors[:, :, :1] @ factors[:, :, :1].transpose(0, 2, 1)
    roots = model.evaluate("R", {"A": singular})
    np.testing.assert_allclose(roots @ roots, singular, atol=1e-6)


def test_matrix_routines_agree_with_numpy():
    text = r"""
examples i \in \{1, \dots, I\}
given A_i \in \operatorname{SPD}(5)
given B \in \mathbb{R}^{5 \times 3}
Y = \begin{bmatrix} A^{-1} & A^{1/2} & (\det[-A]) \, (B^+)^\top & B ((B^\top)^+)^\top B \end{bmatrix}
"""
    rng = np.random.default_rng(0)
    root = rng.standard_normal((9, 5, 5))
    a, b = root @ root.transpose(0, 2, 1) + np.eye(5), rng.standard_normal((5, 2)) @ rng.standard_normal((2, 3))
    y = eqc.loads(text, dtype="float64").evaluate("Y", {"A": a, "B": b})
    np.testing.assert_allclose(y[..., :5], np.linalg.inv(a), atol=1e-12)
    np.testing.assert_allclose(y[..., 5:10] @ y[..., 5:10], a, atol=1e-11)
    np.testing.assert_allclose(y[..., 10:13], np.linalg.det(-a)[:, None, None] * np.linalg.pinv(b).T, rtol=1e-9)
    np.testing.assert_allclose(y[0, :, 13:], b, atol=1e-11)
