"""Roots, pseudo-inverses and expectations."""

import numpy as np
from scipy.linalg import sqrtm

from support.differences import check, normal, randomised


def test_frechet_distance(backend="numpy"):
    text = r"""
size D = 5
param F, G \in \mathbb{R}^{D \times D}
A = F F^T + I
B = G G^T + I
L = \operatorname{tr}(A + B - 2 (A^{1/2} B A^{1/2})^{1/2}) + \operatorname{tr}((A B)^{1/2})
"""

    def loss(v):
        A, B = v.F @ v.F.T + np.eye(5), v.G @ v.G.T + np.eye(5)
        return np.trace(A + B - sqrtm(A @ B)).real

    check(randomised(text, backend), {}, loss)


def test_whitening_a_batch(backend="numpy"):
    text = r"""
size D = 7, H = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param W \in \mathbb{R}^{H \times D}
h_i = W x_i
\mu = \frac{1}{I} \sum_i h_i
\Sigma = \frac{1}{I} \sum_i (h_i - \mu) (h_i - \mu)^T
z_i = \Sigma^{-1/2} (h_i - \mu)
L = \sum_{i,d} z_{id}^3
"""

    def loss(v):
        h = (v.x - v.x.mean(0)) @ v.W.T
        return np.sum((h @ np.linalg.inv(sqrtm(h.T @ h / 11))) ** 3)

    check(randomised(text, backend), {"x": normal(11, 7)}, loss)


def test_pseudo_inverses_and_the_spectral_norm(backend="numpy"):
    text = r"""
size M = 7, N = 5, R = 2
param A \in \mathbb{R}^{M \times N}
param U \in \mathbb{R}^{N \times R}
param V \in \mathbb{R}^{R \times M}
param y \in \mathbb{R}^M
L = \|A^+ y\|^2 + y^T (U V)^\dagger A^T y + \|A\|_2
"""

    def loss(v):
        low = v.y @ np.linalg.pinv(v.U @ v.V, 1e-10) @ v.A.T @ v.y
        return np.sum((np.linalg.pinv(v.A) @ v.y) ** 2) + low + np.linalg.norm(v.A, 2)

    check(randomised(text, backend), {}, loss)


def test_reparameterised_moments(backend="numpy"):
    text = r"""
param \mu, s \in \mathbb{R}
random z \in \mathbb{R} \sim \mathcal{N}(\mu, s^2)
m = \mathbb{E}[z]
q = \mathbb{E}[z^2]
v = \operatorname{Var}[z]
g = \frac{\partial q}{\partial \mu} - 2 m
h = s \frac{\partial v}{\partial s} - 2 v
r = [m; q; v; g; h]
"""
    m, q, v, g, h = randomised(text, backend, mu=3.0, s=0.01).evaluate("r")
    np.testing.assert_allclose([m, q], [3, 9], rtol=1e-2)
    assert 1e-5 < v < 1e-3
    np.testing.assert_allclose([g, h], 0, atol=1e-12)


def test_a_pinned_draw_is_its_own_expectation(backend="numpy"):
    text = r"""
param w \in \mathbb{R}^2
random q, r \in \mathbb{R}^2 \sim \mathcal{N}(0, 1)
L = \mathbb{E}[(w \cdot q)^2] + \mathbb{E}[q_1 + 10^{-20} r_1]
"""
    check(randomised(text, backend), {"q": normal(2)}, lambda v: (v.w @ v.q) ** 2 + v.q[0])
