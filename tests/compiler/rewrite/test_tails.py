"""The slopes of σ and tanh keep their digits far out, next to a product of matrices too."""

import numpy as np
import pytest

import eqc

NETWORK = r"""
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^2
param W, V \in \mathbb{R}^{2 \times 2} = \mathbf{I}
\mathbf{h} = %s[W \mathbf{x}_i]
L = \sum_i \sum_m %s
"""
SLOPES = {r"\sigma": lambda z: 0.25 / np.cosh(z / 2) ** 2, r"\tanh": lambda z: 1 / np.cosh(z) ** 2}
X = np.array([[40.0, -38], [39, -41]])
everywhere = pytest.mark.parametrize(
    ("backend", "dtype"), [("numpy", "float64"), pytest.param("cpu", "float32", marks=pytest.mark.slow)]
)


@everywhere
@pytest.mark.parametrize("function", SLOPES)
def test_a_gradient_through_a_hidden_layer(function, backend, dtype):
    model = eqc.loads(NETWORK % (function, r"[V \mathbf{h}]_m"), backend=backend, dtype=dtype)
    found = model.gradient("L", {"x": X / 2})["W"]
    np.testing.assert_allclose(found, SLOPES[function](X / 2).T @ X / 2, rtol=1e-5)


@everywhere
@pytest.mark.parametrize("function", SLOPES)
def test_a_step_through_a_last_layer(function, backend, dtype):
    text = NETWORK % (function, "h_m") + r"minimize L over W with \operatorname{SGD}[\alpha = 1]"
    model = eqc.loads(text, backend=backend, dtype=dtype)
    model.fit({"x": X / 2}, steps=1)
    np.testing.assert_allclose(model.params["W"], np.eye(2) - SLOPES[function](X / 2).T @ X / 2, rtol=1e-5)
