"""Recurrences, as their papers print them."""

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.special import expit, log_softmax, logsumexp, softmax
from scipy.stats import multivariate_normal, norm

from support.differences import check, labels, normal, on_both, randomised


def test_s4_with_bilinear_discretisation(backend="numpy"):
    text = r"""
size N = 5, T = 7
examples i \in \{1, \dots, I\}
given u_{it}, z_{it} \in \mathbb{R} \quad t \in \{1, \dots, T\}
param \mathbf{A} \in \mathbb{R}^{N \times N}
param \mathbf{B}, \mathbf{C} \in \mathbb{R}^N
param s \in \mathbb{R}
\Delta = \exp(s)
\bar{\mathbf{A}} = (\mathbf{I} - \frac{\Delta}{2} \mathbf{A})^{-1} (\mathbf{I} + \frac{\Delta}{2} \mathbf{A})
\bar{\mathbf{B}} = (\mathbf{I} - \frac{\Delta}{2} \mathbf{A})^{-1} \Delta \mathbf{B}
\mathbf{x}_0 = \mathbf{0}
\mathbf{x}_t = \bar{\mathbf{A}} \mathbf{x}_{t-1} + \bar{\mathbf{B}} u_t
L = \frac{1}{I} \sum_{i,t} (\mathbf{C}^\top \mathbf{x}_t - z_t)^2
"""

    def loss(v):
        step, x, total = np.exp(v.s), np.zeros((11, 5)), 0
        left = np.linalg.inv(np.eye(5) - step / 2 * v.A)
        for t in range(7):
            x = x @ (left @ (np.eye(5) + step / 2 * v.A)).T + np.outer(v.u[:, t], left @ v.B * step)
            total += np.sum((x @ v.C - v.z[:, t]) ** 2)
        return total / 11

    check(randomised(text, backend, 0.2), {"u": normal(11, 7), "z": normal(7, 11).T}, loss)


@on_both
def test_selective_scan(backend):
    text = r"""
size D = 9, N = 5, T = 6
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
param A \in \mathbb{R}^{D \times N}
param W_B, W_C \in \mathbb{R}^{N \times D}
param W \in \mathbb{R}^{D \times D}
param b \in \mathbb{R}^D
B_t = W_B x_t
C_t = W_C x_t
\Delta_t = \operatorname{softplus}(W x_t + b)
h_{0dn} = 0
h_{tdn} = \exp(-\Delta_{td} e^{A_{dn}}) h_{t-1,d,n} + \Delta_{td} B_{tn} x_{td}
y_{td} = \sum_n C_{tn} h_{tdn}
L = \frac{1}{I T} \sum_{i,t,d} (y_{td} x_{td} \sigma(x_{td}))^2
"""

    def loss(v):
        h, total = np.zeros((11, 9, 5)), 0
        for x in v.x.transpose(1, 0, 2):
            delta = np.logaddexp(0, x @ v.W.T + v.b)[..., None]
            h = np.exp(-delta * np.exp(v.A)) * h + delta * (x @ v.W_B.T)[:, None] * x[..., None]
            total += np.sum((np.einsum("in,idn->id", x @ v.W_C.T, h) * x * expit(x)) ** 2)
        return total / 66

    check(randomised(text, backend, 0.2), {"x": normal(11, 6, 9)}, loss)


def test_zero_order_hold(backend="numpy"):
    text = r"""
size N = 4, T = 5
given u_t \in \mathbb{R} \quad t \in \{1, \dots, T\}
param A \in \mathbb{R}^{N \times N}
param B \in \mathbb{R}^N
\bar{A} = \operatorname{expm}(A)
\bar{B} = A^{-1} (\bar{A} - I) B
x_0 = \mathbf{0}
x_t = \bar{A} x_{t-1} + \bar{B} u_t
L = \|x_T\|
"""

    def loss(v):
        x = np.zeros(4)
        for u in v.u:
            x = expm(v.A) @ x + np.linalg.solve(v.A, (expm(v.A) - np.eye(4)) @ v.B) * u
        return np.linalg.norm(x)

    check(randomised(text, backend), {"u": normal(5)}, loss)


def test_kalman_filter(backend="numpy"):
    text = r"""
size N = 5, M = 3, T = 6
examples i \in \{1, \dots, I\}
given z_{it} \in \mathbb{R}^M \quad t \in \{1, \dots, T\}
param F \in \mathbb{R}^{N \times N}
param H \in \mathbb{R}^{M \times N}
param q \in \mathbb{R}^N
param G \in \mathbb{R}^{M \times M}
Q = \operatorname{diag}(\exp(q))
R = G G^\top + \mathbf{I}
x_0 = \mathbf{0}
P_0 = \mathbf{I}_N
for t \in \{1, \dots, T\}:
    \hat{x}_t = F x_{t-1}
    \hat{P}_t = F P_{t-1} F^\top + Q
    y_t = z_t - H \hat{x}_t
    S_t = H \hat{P}_t H^\top + R
    K_t = \hat{P}_t H^\top S_t^{-1}
    x_t = \hat{x}_t + K_t y_t
    P_t = (\mathbf{I} - K_t H) \hat{P}_t
L = \frac{1}{2} \sum_{i,t} (y_t^\top S_t^{-1} y_t + \log \det (2 \pi S_t))
"""

    def loss(v):
        x, P, total = np.zeros((11, 5)), np.eye(5), 0
        for z in v.z.transpose(1, 0, 2):
            x, P = x @ v.F.T, v.F @ P @ v.F.T + np.diag(np.exp(v.q))
            y, S = z - x @ v.H.T, v.H @ P @ v.H.T + v.G @ v.G.T + np.eye(3)
            K = P @ v.H.T @ np.linalg.inv(S)
            x, P = x + y @ K.T, P - K @ v.H @ P
            total -= multivariate_normal(cov=S).logpdf(y).sum()
        return total

    check(randomised(text, backend), {"z": normal(11, 6, 3)}, loss)


@on_both
def test_linear_chain_crf(backend):
    text = r"""
size K = 5, D = 7, T = 6
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given y_{it} \in [K] \quad t \in \{1, \dots, T\}
param W \in \mathbb{R}^{K \times D}
param A \in \mathbb{R}^{K \times K}
P_t = W x_t
s = \sum_{t=1}^{T} P_{t, y_t} + \sum_{u=2}^{T} A_{y_{u-1}, y_u}
\alpha_{1k} = P_{1k}
\alpha_{tk} = P_{tk} + \log \sum_j \exp(\alpha_{t-1,j} + A_{jk}) \quad t \in \{2, \dots, T\}
L = \frac{1}{I} \sum_i (\log \sum_k \exp(\alpha_{Tk}) - s)
"""

    def loss(v):
        P = v.x @ v.W.T
        alpha = P[:, 0]
        for t in range(1, 6):
            alpha = P[:, t] + logsumexp(alpha[:, :, None] + v.A, 1)
        score = np.take_along_axis(P, v.y[..., None], 2).sum() + v.A[v.y[:, :-1], v.y[:, 1:]].sum()
        return (logsumexp(alpha, 1).sum() - score) / 11

    check(randomised(text, backend), {"x": 300 * normal(11, 6, 7), "y": labels(5, 11, 6)}, loss)


def forward_algorithm(log_start, log_moves, log_emissions):
    alpha = log_start + log_emissions[:, 0]
    for emission in log_emissions.transpose(1, 0, 2)[1:]:
        alpha = emission + logsumexp(alpha[:, :, None] + log_moves, 1)
    return -logsumexp(alpha, 1).mean()


@on_both
def test_hmm_written_with_probabilities_does_not_underflow(backend):
    text = r"""
size K = 5, T = 12
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R} \quad t \in \{1, \dots, T\}
param a, \mu \in \mathbb{R}^K
param W \in \mathbb{R}^{K \times K}
\pi = \operatorname{softmax}(a)
A = \operatorname{rowsoftmax}(W)
\alpha_{1k} = \pi_k \mathcal{N}(x_1; \mu_k, 1)
\alpha_{tk} = \mathcal{N}(x_t; \mu_k, 1) \sum_j \alpha_{t-1,j} A_{jk} \quad t \in \{2, \dots, T\}
L = -\frac{1}{I} \sum_i \log \sum_k \alpha_{Tk}
"""

    def loss(v):
        return forward_algorithm(log_softmax(v.a), log_softmax(v.W, 1), norm.logpdf(v.x[..., None], v.mu))

    check(randomised(text, backend), {"x": 20 * normal(11, 12)}, loss)


def test_hmm_with_tables_of_probabilities(backend="numpy"):
    text = r"""
size K = 3, V = 20, T = 300
examples i \in \{1, \dots, I\}
given o_{it} \in [V] \quad t \in \{1, \dots, T\}
param \pi \in \Delta^K
param A_j \in \Delta^K \quad j \in [K]
param B_j \in \Delta^V \quad j \in [K]
\alpha_{1k} = \pi_k B_{k, o_1}
\alpha_{t+1,k} = \left[\sum_j \alpha_{tj} A_{jk}\right] B_{k, o_{t+1}} \quad t \in \{1, \dots, T - 1\}
L = -\frac{1}{I} \sum_i \log \sum_k \alpha_{Tk}
"""

    def loss(v):
        return forward_algorithm(np.log(v.pi), np.log(v.A), np.log(v.B.T[v.o]))

    tables = {"pi": softmax(normal(3)), "A": softmax(normal(3, 3) / 3, 1), "B": softmax(normal(3, 20) / 3, 1)}
    check(randomised(text, backend, **tables), {"o": labels(20, 2, 300)}, loss)


def test_viterbi_score(backend="numpy"):
    text = r"""
size K = 5, T = 6
param P \in \mathbb{R}^{T \times K}
param A \in \mathbb{R}^{K \times K}
v_{1k} = P_{1k}
v_{tk} = P_{tk} + \max_j (v_{t-1,j} + A_{jk}) \quad t \in \{2, \dots, T\}
L = \max_k v_{Tk}
"""

    def loss(v):
        best = v.P[0]
        for row in v.P[1:]:
            best = row + (best[:, None] + v.A).max(0)
        return best.max()

    check(randomised(text, backend), {}, loss)


def test_soft_dynamic_time_warping(backend="numpy"):
    text = r"""
size M = 5, N = 7
param x \in \mathbb{R}^M
param y \in \mathbb{R}^N
r_{0,0} = 0
r_{m,0} = \infty \quad m \in \{1, \dots, M\}
r_{0,n} = \infty \quad n \in \{1, \dots, N\}
r_{m,n} = (x_m - y_n)^2 - \log(e^{-r_{m-1,n}} + e^{-r_{m,n-1}} + e^{-r_{m-1,n-1}}) \quad m \in [M], n \in [N]
L = r_{M,N}
"""

    def loss(v):
        r = np.full((6, 8), np.inf)
        r[0, 0] = 0
        for m, n in np.ndindex(5, 7):
            r[m + 1, n + 1] = (v.x[m] - v.y[n]) ** 2 - logsumexp([-r[m, n + 1], -r[m + 1, n], -r[m, n]])
        return r[5, 7]

    check(randomised(text, backend), {}, loss)


def test_deep_bidirectional_gru(backend="numpy"):
    text = r"""
size H = 5, T = 4, K = 2
examples i \in \{1, \dots, I\}
given x_{it} \in \mathbb{R}^H \quad t \in \{1, \dots, T\}
\operatorname{GRU}[\mathbf{a}, \mathbf{h}, \mathbf{W}, \mathbf{U}] = (1 - z) \odot \mathbf{h} + z \odot n where
    z = \sigma(\mathbf{W}_1 \mathbf{a} + \mathbf{U}_1 \mathbf{h})
    r = \sigma(\mathbf{W}_2 \mathbf{a} + \mathbf{U}_2 \mathbf{h})
    n = \tanh(\mathbf{W}_3 \mathbf{a} + \mathbf{U}_3 (r \odot \mathbf{h}))
y_{0t} = x_t
for l \in \{1, \dots, K\}:
    param A_l, B_l, C_l, D_l \in \mathbb{R}^{3 \times H \times H}
    param V_l \in \mathbb{R}^{H \times 2H}
    f_{l,0} = \mathbf{0}
    b_{l,T+1} = \mathbf{0}
    for t \in \{1, \dots, T\}:
        f_{lt} = \operatorname{GRU}[y_{l-1,t}, f_{l,t-1}, A_l, B_l]
        b_{lt} = \operatorname{GRU}[y_{l-1,t}, b_{l,t+1}, C_l, D_l]
        y_{lt} = V_l [f_{lt}; b_{lt}]
L = \sum_{i,t} \|y_{Kt}\|^2
"""

    def scan(inputs, W, U):
        h = np.zeros((11, 5))
        for a in inputs:
            z, r = (expit(a @ W[k].T + h @ U[k].T) for k in (0, 1))
            yield (h := (1 - z) * h + z * np.tanh(a @ W[2].T + (r * h) @ U[2].T))

    def loss(v):
        y = v.x.transpose(1, 0, 2)
        for k in range(2):
            f, b = list(scan(y, v.A[k], v.B[k])), list(scan(y[::-1], v.C[k], v.D[k]))
            y = np.concatenate([f, b[::-1]], 2) @ v.V[k].T
        return np.sum(y**2)

    check(randomised(text, backend), {"x": normal(11, 4, 5)}, loss)


def test_discounted_returns_and_stick_breaking(backend="numpy"):
    text = r"""
size T = 7
param r, a \in \mathbb{R}^T
G_{T+1} = 0
G_t = r_t + 0.9 G_{t+1} \quad t \in \{1, \dots, T\}
w_t = \sigma(a_t) \prod_{s < t} (1 - \sigma(a_s))
L = \sum_{t=1}^{T} G_t w_t + \sum_u \log w_u
"""

    def loss(v):
        w = expit(v.a) * np.cumprod([1, *expit(-v.a[:-1])])
        return sum(w[t] * np.sum(v.r[t:] * 0.9 ** np.arange(7 - t)) for t in range(7)) + np.log(w).sum()

    check(randomised(text, backend), {}, loss)


def test_posteriors_of_baum_welch_in_matrix_form(backend="numpy"):
    text = r"""
size K = 3, T = 9
param W \in \mathbb{R}^{K \times K}
param e_t \in \mathbb{R}^K \quad t \in \{1, \dots, T\}
A = \operatorname{rowsoftmax}(W)
\alpha_0 = \mathbf{1}_K
\beta_T = \mathbf{1}_K
for t \in \{1, \dots, T\}:
    b_t = \exp(e_t - 300)
    \alpha_t = b_t \odot (A^\top \alpha_{t-1})
    \beta_{t-1} = A (b_t \odot \beta_t)
    \gamma_t = \frac{\alpha_t \odot \beta_t}{\alpha_t^\top \beta_t}
L = \sum_{t=1}^{T} t \gamma_{t1}
"""

    def loss(v):
        A, alpha, beta = softmax(v.W, 1), [np.ones(3)], [np.ones(3)]
        for t in range(9):
            alpha.append(np.exp(v.e[t]) * (alpha[-1] @ A))
            beta.insert(0, A @ (np.exp(v.e[8 - t]) * beta[0]))
        gamma = np.multiply(alpha, beta)
        return np.arange(10) @ (gamma[:, 0] / gamma.sum(1))

    check(randomised(text, backend), {}, loss)


def test_left_to_right_hmm_has_a_gradient_by_its_zeros(backend="numpy"):
    text = r"""
size K = 4, T = 7
param A \in \mathbb{R}^{K \times K}
param E \in \mathbb{R}^{T \times K}
\alpha_{0k} = \delta_{k1} \quad k \in [K]
\alpha_{tk} = \exp(E_{tk} - 400) \sum_j \alpha_{t-1,j} A_{jk} \quad t \in [T], k \in [K]
L = \log \alpha_{TK}
"""

    def loss(v):
        alpha = np.eye(4)[0]
        for row in v.E:
            alpha = np.exp(row) * (alpha @ v.A)
        return np.log(alpha[3]) - 2800

    check(randomised(text, backend, A=(np.eye(4) + np.eye(4, k=1)) / 2), {}, loss)


def test_viterbi_written_with_probabilities(backend="numpy"):
    text = r"""
size K = 4, T = 7
param A \in \mathbb{R}^{K \times K}
param E \in \mathbb{R}^{T \times K}
v_{0k} = 1 \quad k \in [K]
v_{tk} = \exp(E_{tk} - 400) \max_j v_{t-1,j} A_{jk}^2 \quad t \in [T], k \in [K]
L = \log \max_k v_{Tk}
"""

    def loss(v):
        best = np.ones(4)
        for row in v.E:
            best = np.exp(row) * (best[:, None] * v.A**2).max(0)
        return np.log(best.max()) - 2800

    check(randomised(text, backend), {}, loss)


CTC = r"""
size K = 4, T = 8, S = 5
examples i \in \{1, \dots, I\}
given l_{is} \in [K] \quad s \in [S]
param U \in \mathbb{R}^{T \times K}
y = \operatorname{rowsoftmax}(U)
"""
CTC_WITH_PROBABILITIES = r"""
\alpha_{1s} = \begin{cases} y_{1, l_s} & s \le 2 \\ 0 & \text{otherwise} \end{cases} \quad s \in [S]
for t \in \{2, \dots, T\}, s \in [S]:
    \alpha_{ts} = y_{t, l_s} \begin{cases} \alpha_{t-1,s} & s = 1 \\
        \alpha_{t-1,s} + \alpha_{t-1,s-1} & s = 2 \\
        \alpha_{t-1,s} + \alpha_{t-1,s-1} + \mathbb{I}[l_s \ne l_{s-2}] \alpha_{t-1,s-2} & \text{otherwise} \end{cases}
L = -\sum_i \ln(\alpha_{TS} + \alpha_{T,S-1})
"""
CTC_WITH_LOGARITHMS = r"""
a_{1s} = \begin{cases} \log y_{1, l_s} & s \le 2 \\ -\infty & \text{otherwise} \end{cases} \quad s \in [S]
for t \in \{2, \dots, T\}, s \in [S]:
    a_{ts} = \log y_{t, l_s} + \begin{cases} a_{t-1,s} & s = 1 \\
        \log(e^{a_{t-1,s}} + e^{a_{t-1,s-1}}) & s = 2 \\
        \log(e^{a_{t-1,s}} + e^{a_{t-1,s-1}}) & l_s = l_{s-2} \\
        \log(e^{a_{t-1,s}} + e^{a_{t-1,s-1}} + e^{a_{t-1,s-2}}) & \text{otherwise} \end{cases}
L = -\sum_i \ln(e^{a_{TS}} + e^{a_{T,S-1}})
"""


@pytest.mark.parametrize("recursion", [CTC_WITH_PROBABILITIES, CTC_WITH_LOGARITHMS], ids=["products", "sums"])
def test_connectionist_temporal_classification(recursion, backend="numpy"):
    def loss(v):
        y = log_softmax(v.U, 1)[:, v.l]
        a = np.where(np.arange(5) < 2, y[0], -np.inf)
        for row in y[1:]:
            before = a.copy()
            a[:, 1:] = np.logaddexp(a[:, 1:], before[:, :-1])
            a[:, 2:] = np.logaddexp(a[:, 2:], np.where(v.l[:, 2:] != v.l[:, :-2], before[:, :-2], -np.inf))
            a += row
        return -logsumexp(a[:, 3:], 1).sum()

    check(randomised(CTC + recursion, backend, 300), {"l": np.array([[0, 1, 0, 2, 0], [0, 3, 0, 3, 0]])}, loss)


def test_windows_that_stop_at_the_ends(backend="numpy"):
    text = r"""
size T = 9
param r \in \mathbb{R}^T
G_t = \sum_{s=t}^{\min(t + 2, T)} 0.9^{s - t} r_s \quad t \in [T]
h_1 = G_1
h_t = G_t + \tanh \sum_{s=\max(1, t - 3)}^{t - 1} h_s \quad t \in \{2, \dots, T\}
L = \sum_{t=1}^{T} \max_{s \in \{\max(1, t - 1), \dots, \min(T, t + 1)\}} h_s
"""

    def loss(v):
        h = []
        for t in range(9):
            h.append(sum(0.9**k * r for k, r in enumerate(v.r[t : t + 3])) + np.tanh(sum(h[-3:])))
        return sum(max(h[max(0, t - 1) : t + 2]) for t in range(9))

    check(randomised(text, backend), {}, loss)
