"""Losses that have derivatives inside them."""

import numpy as np
import pytest

import eqc
from support.differences import check, normal, randomised


def test_physics_informed_burgers(backend="numpy"):
    text = r"""
size H = 9
examples i \in \{1, \dots, I\}
given x_i, t_i \in \mathbb{R}
param a, b, c, w \in \mathbb{R}^H
u = w^T \tanh(a x + b t + c)
f = \frac{\partial u}{\partial t} + u \frac{\partial u}{\partial x} - 0.1 \frac{\partial^2 u}{\partial x^2}
L = \frac{1}{I} \sum_i f^2
"""

    def loss(v):
        h = np.tanh(np.outer(v.x, v.a) + np.outer(v.t, v.b) + v.c)
        slope = (1 - h**2) * v.w
        return np.mean((slope @ v.b + (h @ v.w) * (slope @ v.a) + 0.2 * (h * slope) @ v.a**2) ** 2)

    check(randomised(text, backend), {"x": normal(11), "t": normal(11, 1)[:, 0] ** 2}, loss)


def test_score_matching_with_a_laplacian(backend="numpy"):
    text = r"""
size D = 3, H = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param W \in \mathbb{R}^{H \times D}
E = \sum_h \operatorname{softplus}(W_h \cdot x)
L = \sum_i \left(\frac{1}{2} \|\nabla_x E\|^2 - \operatorname{tr}(\nabla_x^2 E)\right)
"""

    def loss(v):
        s = 1 / (1 + np.exp(-v.x @ v.W.T))
        return np.sum((s @ v.W) ** 2) / 2 - np.sum(s * (1 - s) @ v.W**2)

    check(randomised(text, backend), {"x": normal(11, 3)}, loss)


def test_gradient_penalty_and_the_log_determinant_of_a_jacobian(backend="numpy"):
    text = r"""
size D = 3, H = 5
examples i \in \{1, \dots, I\}
given x_i \in \mathbb{R}^D
param W \in \mathbb{R}^{H \times D}
param V \in \mathbb{R}^{D \times H}
z = x + V \tanh(W x)
f = \sum_d z_d
L = \sum_i \left((\|\nabla_x f\|_2 - 1)^2 - \log \left|\det \frac{\partial z}{\partial x}\right|\right)
"""

    def loss(v):
        J = np.eye(3) + np.einsum("dh,ih,he->ide", v.V, 1 - np.tanh(v.x @ v.W.T) ** 2, v.W)
        return np.sum((np.linalg.norm(J.sum(1), axis=1) - 1) ** 2 - np.linalg.slogdet(J)[1])

    check(randomised(text, backend), {"x": normal(11, 3)}, loss)


def test_maml_adapts_to_each_task(backend="numpy"):
    text = r"""
size D = 5, N = 6
examples i \in \{1, \dots, I\}
given X_i, X'_i \in \mathbb{R}^{N \times D}
param \theta \in \mathbb{R}^D
S = \|\tanh(X \theta) - 1\|^2
Q = \|\tanh(X' \theta) - 1\|^2
L = \sum_i \left. Q \right|_{\theta = \theta - 0.1 \nabla_\theta S}
"""

    def loss(v):
        h = np.tanh(v.X @ v.theta)
        adapted = v.theta - 0.2 * np.einsum("in,ind->id", (h - 1) * (1 - h**2), v.X)
        return np.sum((np.tanh(np.einsum("ind,id->in", v.X_prime, adapted)) - 1) ** 2)

    check(randomised(text, backend), {"X": normal(11, 6, 5), "X_prime": normal(5, 6, 11).T}, loss)


def test_several_steps_of_maml(backend="numpy"):
    text = r"""
size D = 5, N = 6, K = 3
given X \in \mathbb{R}^{N \times D}
param \theta \in \mathbb{R}^D
param \alpha \in \mathbb{R}
S = \|\tanh(X \theta) - 1\|^2
g = \nabla_\theta S
w_0 = \theta
w_k = w_{k-1} - \alpha \left. g \right|_{\theta = w_{k-1}} \quad k \in \{1, \dots, K\}
L = \left. S \right|_{\theta = w_K}
"""

    def loss(v):
        w = v.theta
        for _ in range(3):
            h = np.tanh(v.X @ w)
            w = w - 2 * v.alpha * ((h - 1) * (1 - h**2)) @ v.X
        return np.sum((np.tanh(v.X @ w) - 1) ** 2)

    check(randomised(text, backend, alpha=0.05), {"X": normal(6, 5)}, loss)


def force(x, W):
    return np.tanh(x @ W.T) @ W


def test_langevin_steps(backend="numpy"):
    text = r"""
size D = 3, H = 5, K = 4
examples i \in \{1, \dots, I\}
given z_i \in \mathbb{R}^D
random \epsilon_{ik} \in \mathbb{R}^D \sim \mathcal{N}(0, 1) \quad k \in \{1, \dots, K\}
param W \in \mathbb{R}^{H \times D}
E[\mathbf{x}] = \sum_h \log \cosh(W_h \cdot \mathbf{x})
x_0 = z
x_k = x_{k-1} - 0.1 \nabla_{x_{k-1}} E[x_{k-1}] + \sqrt{0.2} \epsilon_k
L = \sum_i \|x_K\|^2
"""

    def loss(v):
        x = v.z
        for noise in v.epsilon.transpose(1, 0, 2):
            x = x - 0.1 * force(x, v.W) + np.sqrt(0.2) * noise
        return np.sum(x**2)

    check(randomised(text, backend), {"z": normal(11, 3), "epsilon": normal(11, 4, 3)}, loss)


def leapfrog(v):
    q, p = v.z, np.zeros_like(v.z)
    for _ in range(4):
        p = p - 0.1 * force(q, v.W)
        q = q + 0.2 * p
        p = p - 0.1 * force(q, v.W)
    return np.sum(q**2) + np.sum(p * q)


LEAPFROG = r"""
size D = 3, H = 5, K = 4
examples i \in \{1, \dots, I\}
given z_i \in \mathbb{R}^D
param W \in \mathbb{R}^{H \times D}
U[\mathbf{x}] = \sum_h \log \cosh(W_h \cdot \mathbf{x})
q_0 = z
p_0 = 0 z
L = \sum_i (\|q_K\|^2 + p_K \cdot q_K)
"""


def test_leapfrog(backend="numpy"):
    steps = r"""
for k \in \{1, \dots, K\}:
    r_k = p_{k-1} - 0.1 \frac{\partial U[q_{k-1}]}{\partial q_{k-1}}
    q_k = q_{k-1} + 0.2 r_k
    p_k = r_k - 0.1 \frac{\partial U[q_k]}{\partial q_k}
"""
    check(randomised(LEAPFROG + steps, backend), {"z": normal(11, 3)}, leapfrog)


def test_leapfrog_through_a_function(backend="numpy"):
    steps = r"""
F[\mathbf{x}] = \nabla_{\mathbf{x}} U[\mathbf{x}]
for k \in \{1, \dots, K\}:
    r_k = p_{k-1} - 0.1 F[q_{k-1}]
    q_k = q_{k-1} + 0.2 r_k
    p_k = r_k - 0.1 F[q_k]
"""
    check(randomised(LEAPFROG + steps, backend), {"z": normal(11, 3)}, leapfrog)


def test_hamiltonian_network(backend="numpy"):
    text = r"""
size H = 5, K = 3
param a, b \in \mathbb{R}^H
q_0 = 1
p_0 = 0.5
for k \in \{0, \dots, K - 1\}:
    E_k = \sum_h \sin(a_h q_k + b_h p_k)
    q_{k+1} = q_k + 0.3 \frac{\partial E_k}{\partial p_k}
    p_{k+1} = p_k - 0.3 \frac{\partial E_k}{\partial q_k}
L = q_K p_K
"""

    def loss(v):
        q, p = 1, 0.5
        for _ in range(3):
            slope = 0.3 * np.cos(v.a * q + v.b * p)
            q, p = q + slope @ v.b, p - slope @ v.a
        return q * p

    check(randomised(text, backend), {}, loss)


def test_newton_steps(backend="numpy"):
    text = r"""
size D = 3, H = 5, K = 2
param W \in \mathbb{R}^{H \times D}
param c \in \mathbb{R}^D
x_0 = c
for k \in \{0, \dots, K - 1\}:
    E_k = \sum_h \exp(W_h \cdot x_k) + \|x_k\|^2
    x_{k+1} = x_k - (\nabla_{x_k}^2 E_k)^{-1} \nabla_{x_k} E_k
L = \|x_K\|^2
"""

    def loss(v):
        x = v.c
        for _ in range(2):
            e = np.exp(v.W @ x)
            x = x - np.linalg.solve(v.W.T * e @ v.W + 2 * np.eye(3), e @ v.W + 2 * x)
        return x @ x

    check(randomised(text, backend), {}, loss)


def test_two_players_who_each_follow_their_own_gradient(backend="numpy"):
    text = r"""
size H = 5, K = 3
param a, b \in \mathbb{R}^H
x_0 = 1
y_0 = 0.5
m_0 = 0
for k \in \{0, \dots, K - 1\}:
    E_k = \sum_h \sin(a_h x_k + b_h y_k + m_k)
    m_{k+1} = 0.9 m_k + \frac{\partial E_k}{\partial x_k}
    x_{k+1} = x_k - 0.3 m_{k+1}
    F_k = \sum_h \cos(a_h x_k + b_h y_k)
    y_{k+1} = y_k + 0.3 \frac{\partial F_k}{\partial y_k} + 0.1 \frac{\partial E_k}{\partial m_k}
L = x_K y_K
"""

    def loss(v):
        x, y, m = 1, 0.5, 0
        for k in range(3):
            slope = np.cos(v.a * x + v.b * y + m)
            by_m = slope.sum() - 0.3 * (k > 0) * slope @ v.a  # x is made from m
            m = 0.9 * m + slope @ v.a
            x, y = x - 0.3 * m, y - 0.3 * np.sin(v.a * x + v.b * y) @ v.b + 0.1 * by_m
        return x * y

    check(randomised(text, backend), {}, loss)


def test_a_derivative_across_steps_follows_the_recurrence(backend="numpy"):
    text = r"""
param w \in \mathbb{R}
x_{k,0} = \begin{cases} 1 & k = 1 \\ x_{k-1,0} - 0.1 g_{k-1} & \text{otherwise} \end{cases} \quad k \in [3]
x_{k,j} = \sin(w x_{k,j-1}) \quad k \in [3], j \in [2]
g_k = \frac{\partial x_{k,2}}{\partial x_{k,0}} \quad k \in [3]
L = g_3
"""

    def loss(v):
        x, g = 1, 0
        for _ in range(3):
            x -= 0.1 * g
            g = v.w**2 * np.cos(v.w * x) * np.cos(v.w * np.sin(v.w * x))
        return g

    check(randomised(text, backend, w=0.8), {}, loss)


def test_a_derivative_through_itself_is_refused():
    text = r"""
x_0 = 1
x_1 = 2
x_{k+1} = x_k - \frac{\partial x_k^2}{\partial x_{k-1}} \quad k \in [4]
"""
    with pytest.raises(eqc.Error, match="through itself"):
        eqc.loads(text, backend="numpy").evaluate("x")


def test_an_inner_descent_within_an_outer_one(backend="numpy"):
    text = r"""
param w \in \mathbb{R}
u_1 = 1
for k \in [3]:
    z_{k,0} = u_k
    for j \in \{0, 1\}:
        E_{kj} = \sin(w z_{kj} + u_k)
        z_{k,j+1} = z_{kj} - \frac{\partial E_{kj}}{\partial z_{kj}}
    F_k = z_{k,2}^2
    u_{k+1} = u_k - 0.1 \frac{\partial F_k}{\partial u_k}
L = u_4
"""

    def loss(v):
        u = 1
        for _ in range(3):
            z, slope = u, 1
            for _ in range(2):
                angle = v.w * z + u
                z, slope = z - v.w * np.cos(angle), slope + v.w * np.sin(angle) * (v.w * slope + 1)
            u -= 0.2 * z * slope
        return u

    check(randomised(text, backend, w=0.8), {}, loss)
