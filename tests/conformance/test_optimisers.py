"""Rules and projections, step for step against NumPy."""

import numpy as np
import pytest
from scipy.linalg import polar

import eqc
from support.differences import normal, on_both, randomised

TWO_MATRICES = r"""
param A \in \mathbb{R}^{5 \times 7}
param B_k \in \mathbb{R}^{6 \times 3} \quad k \in \{1, 2\}
L = \sum_{m,n} \sin(A_{mn}) + \sum_{k,m,n} \sin(B_{kmn})
"""


def trained(rule, backend):
    model = randomised(TWO_MATRICES + rule, backend)
    start = {name: value.copy() for name, value in model.params.items()}
    model.fit({}, steps=3)
    return start, model.params


@on_both
def test_muon(backend):
    rule = r"""
rule \operatorname{Muon}[\eta = 0.1, \mu = 0.9]:
    param \phi \in \mathbb{R}^{m \times n}
    state M = 0
    M \leftarrow \mu M + \nabla_\phi L
    X_0 = \frac{M}{\|M\|_F}
    for k \in \{1, \dots, 5\}:
        G_k = X_{k-1} X_{k-1}^T
        X_k = 3.4445 X_{k-1} + (-4.775 G_k + 2.0315 G_k^2) X_{k-1}
    \phi \leftarrow \phi - \eta \sqrt{\max(1, m / n)} X_5
minimize L with \operatorname{Muon}
"""
    start, end = trained(rule, backend)
    for W, found in zip([start["A"], *start["B"]], [end["A"], *end["B"]], strict=True):
        M = 0
        for _ in range(3):
            M = 0.9 * M + np.cos(W)
            X = M / np.linalg.norm(M)
            for _ in range(5):
                G = X @ X.T
                X = 3.4445 * X + (-4.775 * G + 2.0315 * G @ G) @ X
            W = W - 0.1 * np.sqrt(max(1, W.shape[0] / W.shape[1])) * X
        np.testing.assert_allclose(found, W, rtol=1e-8)


def joined(params):
    return np.concatenate([params["A"].ravel(), params["B"].ravel()])


def test_clipping_by_the_norm_of_all_gradients(backend="numpy"):
    rule = r"""
rule \operatorname{Clipped}[\alpha = 0.1, c = 1]:
    g = \nabla_\phi L
    \phi \leftarrow \phi - \alpha \min(1, \frac{c}{\|g\|}) g - 0.01 \frac{g}{\|g\|_\infty}
minimize L with \operatorname{Clipped}[\alpha = 0.5 / (1 + t)]
"""
    start, end = trained(rule, backend)
    phi = joined(start)
    for t in range(3):
        g = np.cos(phi)
        phi = phi - 0.5 / (1 + t) * g / np.linalg.norm(g) - 0.01 * g / np.abs(g).max()
    np.testing.assert_allclose(joined(end), phi, rtol=1e-9)


@pytest.mark.parametrize(
    "gradient",
    [
        r"\frac{\partial L[\phi + \rho g / \|g\|]}{\partial \phi}",
        r"\left. \frac{\partial L}{\partial \phi} \right|_{\phi = \phi + \rho g / \|g\|}",
    ],
    ids=["argument", "bar"],
)
def test_sharpness_aware_steps(gradient, backend="numpy"):
    rule = r"""
rule \operatorname{SAM}[\alpha = 0.1, \rho = 0.5]:
    g = \nabla_\phi L
    \phi \leftarrow \phi - \alpha GRADIENT
minimize L with \operatorname{SAM}
"""
    start, end = trained(rule.replace("GRADIENT", gradient), backend)
    phi = joined(start)
    for _ in range(3):
        phi = phi - 0.1 * np.cos(phi + 0.5 * np.cos(phi) / np.linalg.norm(np.cos(phi)))
    np.testing.assert_allclose(joined(end), phi, rtol=1e-9)


def test_a_bar_in_a_rule_for_matrices(backend="numpy"):
    rule = r"""
rule \operatorname{Ahead}:
    param \phi \in \mathbb{R}^{m \times n}
    \phi \leftarrow \phi - \left. \frac{\partial L}{\partial \phi} \right|_{\phi = 2 \phi}
minimize L with \operatorname{Ahead}
"""
    start, end = trained(rule, backend)
    phi = joined(start)
    for _ in range(3):
        phi = phi - np.cos(2 * phi)
    np.testing.assert_allclose(joined(end), phi, rtol=1e-9)


def test_hessian_vector_product_in_a_rule(backend="numpy"):
    rule = r"""
rule \operatorname{Curved}[\alpha = 0.1]:
    g = \nabla_\phi L
    s = g^T g
    \phi \leftarrow \phi - \alpha \nabla_\phi s
minimize L with \operatorname{Curved}
"""
    start, end = trained(rule, backend)
    phi = joined(start)
    for _ in range(3):
        phi = phi + 0.1 * np.sin(2 * phi)
    np.testing.assert_allclose(joined(end), phi, rtol=1e-9)


def onto_simplex(x):
    ordered = np.sort(x)[::-1]
    return np.maximum(0, x - np.max((np.cumsum(ordered) - 1) / np.arange(1, len(x) + 1)))


def onto_cone(x):
    values, vectors = np.linalg.eigh((x + x.T) / 2)
    return vectors * np.maximum(values, 0) @ vectors.T


@pytest.mark.parametrize(
    ("domain", "start", "nearest", "tolerance"),
    [
        (r"[-0.5, 0.25]^{5}", np.zeros(5), lambda x: np.clip(x, -0.5, 0.25), 1e-12),
        (r"(0, 1)^{5}", np.full(5, 0.5), lambda x: np.clip(x, 0, 1), 1e-12),
        (r"\Delta^{5}", np.full(5, 0.2), onto_simplex, 1e-12),
        (r"\operatorname{Sym}(5)", np.eye(5), lambda x: (x + x.T) / 2, 1e-12),
        (r"\operatorname{SPD}(5)", np.eye(5), onto_cone, 1e-5),
        (r"\operatorname{Orth}(5)", np.eye(5), lambda x: polar(x)[0], 1e-10),
    ],
    ids=["closed", "open", "simplex", "Sym", "SPD", "Orth"],
)
def test_a_step_ends_at_the_nearest_point_of_the_set(domain, start, nearest, tolerance, backend="numpy"):
    shape, entry = ("5", "m") if start.ndim == 1 else (r"5 \times 5", "m,n")
    text = rf"""
given y \in \mathbb{{R}}^{{{shape}}}
param w \in {domain}
L = \frac{{1}}{{2}} \sum_{{{entry}}} (w_{{{entry}}} - y_{{{entry}}})^2
minimize L with \operatorname{{SGD}}[\alpha = 1]
"""
    model, y = randomised(text, backend, w=start), normal(*start.shape)
    model.fit({"y": y}, steps=60 if domain.startswith("(") else 2)  # an open end is approached by halves
    np.testing.assert_allclose(model.params["w"], nearest(y), atol=tolerance, rtol=0)
    model.params["w"] = model.params["w"]  # which is refused outside the set


def test_single_precision_keeps_a_matrix_positive_definite_at_any_scale():
    text = r"""
given y \in \mathbb{R}^{6 \times 6}
param w \in \operatorname{SPD}(6)
L = \frac{1}{2} \|w - y\|_F^2
minimize L with \operatorname{SGD}[\alpha = 1]
"""
    model, basis = eqc.loads(text, dtype="float32"), polar(normal(6, 6))[0]
    for scale in (1e-4, 1, 1e4):
        for spectrum, error in (([-1, -0.01, -1e-5, 0, 0.1, 1], 1e-3), ([1e-4, 1e-3, 0.1, 1, 1, 1], 1e-6)):
            model.params["w"], y = scale * np.eye(6), scale * basis * spectrum @ basis.T
            model.fit({"y": y}, steps=3)
            assert np.linalg.eigvalsh(model.params["w"].astype(float))[0] > 0
            np.testing.assert_allclose(model.params["w"], onto_cone(y), atol=error * scale, rtol=0)
