"""Attention, convolutions, normalisation and losses, as their papers print them."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from support.differences import check, labels, normal, on_both, randomised


def test_causal_rotary_attention(backend="numpy"):
    text = r"""
size D = 7, P = 3, N = 5
examples i \in \{1, \dots, I\}
given x_{in} \in \mathbb{R}^D \quad n \in \{1, \dots, N\}
param W_q, W_k \in \mathbb{R}^{2P \times D}
param W_v \in \mathbb{R}^{D \times D}
\theta_j = 10000^{-(j-1)/P} \quad j \in [P]
\operatorname{rope}[\mathbf{u}, m] = \mathbf{r} where
    r_{2j-1} = u_{2j-1} \cos(m \theta_j) - u_{2j} \sin(m \theta_j) \quad j \in [P]
    r_{2j} = u_{2j-1} \sin(m \theta_j) + u_{2j} \cos(m \theta_j) \quad j \in [P]
q_n = \operatorname{rope}[W_q x_n, n]
k_n = \operatorname{rope}[W_k x_n, n]
s_{mn} = \frac{q_m^\top k_n}{\sqrt{2P}}
o_m = \frac{\sum_{n \le m} \exp(s_{mn}) W_v x_n}{\sum_{n \le m} \exp(s_{mn})}
L = \sum_{i,m} \|o_m\|^2
"""

    def loss(v):
        turn = np.exp(1j * np.outer(np.arange(1, 6), 10000 ** (-np.arange(3) / 3)))
        q, k = ((u[..., ::2] + 1j * u[..., 1::2]) * turn for u in (v.x @ v.W_q.T, v.x @ v.W_k.T))
        s = np.einsum("imj,inj->imn", q, k.conj()).real / np.sqrt(6)
        return np.sum((softmax(np.where(np.tri(5), s, -np.inf), 2) @ v.x @ v.W_v.T) ** 2)

    check(randomised(text, backend), {"x": normal(11, 5, 7)}, loss)


@on_both
def test_symmetric_info_nce(backend):
    text = r"""
size D = 7, E = 5
examples i \in \{1, \dots, I\}
given x_i, y_i \in \mathbb{R}^D
param U, V \in \mathbb{R}^{E \times D}
param t \in \mathbb{R}
u_i = \frac{U x_i}{\|U x_i\|}
v_i = \frac{V y_i}{\|V y_i\|}
s_{ii'} = e^t u_i^\top v_{i'}
L = -\frac{1}{2I} \sum_i \left(\log \frac{\exp(s_{ii})}{\sum_{i'} \exp(s_{ii'})}
    + \log \frac{\exp(s_{ii})}{\sum_{i'} \exp(s_{i'i})}\right)
"""

    def loss(v):
        a, b = (z / np.linalg.norm(z, axis=1, keepdims=True) for z in (v.x @ v.U.T, v.y @ v.V.T))
        s = np.exp(v.t) * a @ b.T
        return -np.trace(log_softmax(s, 0) + log_softmax(s, 1)) / 26

    check(randomised(text, backend, t=7.0), {"x": normal(13, 7), "y": normal(7, 13).T}, loss)


def test_supervised_contrastive_loss(backend="numpy"):
    text = r"""
size D = 7, E = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in [3]
param U \in \mathbb{R}^{E \times D}
z_i = U x_i
Z_i = \sum_{i' \ne i} \exp(z_i \cdot z_{i'})
L = -\sum_i \sum_{i' \ne i} \mathbb{I}[y_i = y_{i'}] \log \frac{\exp(z_i \cdot z_{i'})}{Z_i}
"""

    def loss(v):
        z, others = v.x @ v.U.T, ~np.eye(11, dtype=bool)
        return -log_softmax(np.where(others, z @ z.T, -np.inf), 1)[others & (v.y[:, None] == v.y)].sum()

    check(randomised(text, backend), {"x": 10 * normal(11, 7), "y": labels(3, 11)}, loss)


def test_margin_loss_over_pairs_has_a_gradient_on_the_diagonal(backend="numpy"):
    text = r"""
size D = 7, E = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in [3]
param U \in \mathbb{R}^{E \times D}
d_{ii'} = \|U x_i - U x_{i'}\|
L = \sum_{i,i'} \begin{cases} d_{ii'}^2 & y_i = y_{i'} \\ \max(0, 4 - d_{ii'})^2 & \text{otherwise} \end{cases}
"""

    def loss(v):
        d = np.linalg.norm((v.x[:, None] - v.x) @ v.U.T, axis=2)
        return np.sum(np.where(v.y[:, None] == v.y, d, np.maximum(0, 4 - d)) ** 2)

    check(randomised(text, backend), {"x": normal(11, 7), "y": labels(3, 11)}, loss)


@on_both
def test_dilated_and_transposed_convolutions(backend):
    text = r"""
size C = 5, E = 6, N = 11
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^{C \times N}
param U \in \mathbb{R}^{E \times C \times 3}
param V \in \mathbb{R}^{C \times E \times 4}
h_{ej} = \tanh \sum_{c,m} U_{ecm} \operatorname{pad}[x]_{c, j - 2(m - 1)} \quad j \in [N]
y_{cn} = \sum_{e,m} \sum_{j : 2j + m - 2 = n} V_{cem} h_{ej} \quad n \in \{1, \dots, 2N + 2\}
L = \sum_{i,c,n} y_{cn}^2 \sin n
"""

    def loss(v):
        padded, y = np.pad(v.x, ((0, 0), (0, 0), (4, 0))), np.zeros((11, 5, 24))
        h = np.tanh(sum(v.U[:, :, m] @ padded[:, :, 4 - 2 * m : 15 - 2 * m] for m in range(3)))
        for m in range(4):
            y[:, :, m : m + 21 : 2] += v.V[:, :, m] @ h
        return np.sum(y**2 * np.sin(np.arange(1, 25)))

    check(randomised(text, backend), {"x": normal(11, 5, 11)}, loss)


def test_pooling_and_upsampling(backend="numpy"):
    text = r"""
size N = 3
param X \in \mathbb{R}^{2N \times 2N}
P_{jk} = \max_{m, n \in \{0, 1\}} X_{2j-m, 2k-n} \quad j, k \in [N]
U_{jk} = P_{\lfloor (j + 1) / 2 \rfloor, \lfloor (k + 1) / 2 \rfloor} \quad j, k \in [2N]
L = \sum_{j,k} U_{jk} X_{(j \bmod (2N)) + 1, k}
"""

    def loss(v):
        return np.sum(np.kron(v.X.reshape(3, 2, 3, 2).max((1, 3)), np.ones((2, 2))) * np.roll(v.X, -1, 0))

    check(randomised(text, backend), {}, loss)


def test_batch_normalisation_with_running_averages_and_dropout(backend="numpy"):
    text = r"""
size D = 7, H = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param W \in \mathbb{R}^{H \times D}
state m \in \mathbb{R}^H = 0
state s \in \mathbb{R}^H = 1
random r_i \in \{0, 1\}^H \sim \operatorname{Bernoulli}(0.8)
a_i = W x_i
\mu = \frac{1}{I} \sum_i a_i
v = \frac{1}{I} \sum_i (a_i - \mu)^2
h_i = \begin{cases} \frac{r_i}{0.8} \odot \frac{a_i - \mu}{\sqrt{v + 0.01}} & \mathrm{training} \\
    \frac{a_i - m}{\sqrt{s + 0.01}} & \text{otherwise} \end{cases}
L = \frac{1}{I} \sum_{i,d} \sin(h_{id} + 1)
update:
    m \leftarrow 0.9 m + 0.1 \mu
    s \leftarrow 0.9 s + 0.1 v
minimize L with \operatorname{SGD}[\alpha = 0.5]
"""
    model, data = randomised(text, backend, s=np.ones(5)), {"x": normal(11, 7), "r": labels(2, 11, 5)}
    W, m = model.params["W"].copy(), model.params["m"].copy()
    a = data["x"] @ W.T
    scale = np.sqrt(a.var(0) + 0.01)
    unit = (a - a.mean(0)) / scale
    pulled = np.cos(data["r"] / 0.8 * unit + 1) * data["r"] / 0.8 / 11
    pulled = (pulled - pulled.mean(0) - unit * (pulled * unit).mean(0)) / scale
    model.fit(data, steps=1)
    np.testing.assert_allclose(model.params["W"], W - 0.5 * pulled.T @ data["x"], rtol=1e-9)
    np.testing.assert_allclose(model.params["m"], 0.9 * m + 0.1 * a.mean(0), rtol=1e-9)
    np.testing.assert_allclose(model.params["s"], 0.9 + 0.1 * a.var(0), rtol=1e-9)
    check(model, data, lambda v: np.sin((v.x @ v.W.T - v.m) / np.sqrt(v.s + 0.01) + 1).sum() / 11)


def test_mixture_density_network(backend="numpy"):
    text = r"""
size D = 7, K = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
given y_i \in \mathbb{R}
param A, B, C \in \mathbb{R}^{K \times D}
\alpha = \operatorname{softmax}(A x)
\mu = B x
s = \exp(C x)
\phi_k = \frac{1}{\sqrt{2 \pi} s_k} \exp\left\{-\frac{(y - \mu_k)^2}{2 s_k^2}\right\}
L = -\frac{1}{I} \sum_i \ln \left\{\sum_k \alpha_k \phi_k\right\}
"""

    def loss(v):
        each = norm.logpdf(v.y[:, None], v.x @ v.B.T, np.exp(v.x @ v.C.T))
        return -logsumexp(log_softmax(v.x @ v.A.T, 1) + each, 1).mean()

    check(randomised(text, backend, 0.1), {"x": normal(11, 7), "y": 100 * normal(11)}, loss)


def test_mixture_of_correlated_normals(backend="numpy"):
    text = r"""
size D = 3, K = 4
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param a \in \mathbb{R}^K
for k \in [K]:
    param \mu_k \in \mathbb{R}^D
    param G_k \in \mathbb{R}^{D \times D}
    \Sigma_k = G_k G_k^T + \mathbf{I}
L = -\sum_i \log \sum_k \operatorname{softmax}_k[a] \mathcal{N}(x_i; \mu_k, \Sigma_k)
"""

    def loss(v):
        each = [multivariate_normal(m, G @ G.T + np.eye(3)).logpdf(v.x) for m, G in zip(v.mu, v.G, strict=True)]
        return -logsumexp(log_softmax(v.a)[:, None] + each, 0).sum()

    check(randomised(text, backend), {"x": 50 * normal(11, 3)}, loss)


def test_mixture_of_experts_with_a_hard_choice(backend="numpy"):
    text = r"""
size D = 5, K = 4
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param G \in \mathbb{R}^{K \times D}
param W_k \in \mathbb{R}^{D \times D} \quad k \in [K]
p = \operatorname{softmax}(G x)
c = \operatorname{argmax}_k p_k
L = \sum_i \|p_c W_c x - x\|^2 + \sum_k (\frac{1}{I} \sum_i p_k)^2
"""

    def loss(v):
        p = softmax(v.x @ v.G.T, 1)
        y = p.max(1)[:, None] * np.einsum("imn,in->im", v.W[p.argmax(1)], v.x)
        return np.sum((y - v.x) ** 2) + np.sum(p.mean(0) ** 2)

    check(randomised(text, backend), {"x": normal(11, 5)}, loss)


def test_sinkhorn_iterations(backend="numpy"):
    text = r"""
size M = 5, N = 6, S = 4
param C \in \mathbb{R}^{M \times N}
K_{mn} = e^{-C_{mn}}
v_{0n} = 1
for s \in \{1, \dots, S\}:
    u_{sm} = \frac{1}{M \sum_n K_{mn} v_{s-1,n}}
    v_{sn} = \frac{1}{N \sum_m K_{mn} u_{sm}}
P_{mn} = u_{Sm} K_{mn} v_{Sn}
L = \sum_{m,n} P_{mn} (C_{mn} + \log P_{mn})
"""

    def loss(v):
        K, right = np.exp(-v.C), np.ones(6)
        for _ in range(4):
            left = 1 / (5 * K @ right)
            right = 1 / (6 * left @ K)
        P = left[:, None] * K * right
        return np.sum(P * (v.C + np.log(P)))

    check(randomised(text, backend), {}, loss)
