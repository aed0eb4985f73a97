"""A named group of parameters: its vector, derivatives by it, and a copy of it as a target network."""

import numpy as np
import pytest

import eqc
from support import specs
from support.library import close, normal
from support.specs import cases

CAST = r"""
param W \in \mathbb{R}^{2 \times 2} = \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}
param b \in \mathbb{R}^2 = [5; 6]
param c \in \mathbb{R} = 7
given x \in \mathbb{R}^2
\phi = \{W, b\}
f = c \, \mathbf{1}^T W x + b \cdot b
"""


@cases(
    (r"y = \phi", [1, 2, 3, 4, 5, 6]),
    (r"y = \{c, \phi\}", [7, 1, 2, 3, 4, 5, 6]),
    (r"y = \|\phi\|^2", 91),
    (r"y = \nabla_\phi f", [7, -7, 7, -7, 10, 12]),
    (r"y = \frac{\partial f}{\partial \phi_6}", 12),
    (r"y = \nabla_\phi^2 f", np.diag([0, 0, 0, 0, 2, 2])),
    (r"y = \left. f + \phi_1 \right|_{\phi = 2 \phi}", -28 + 244 + 2),
    (r"y = \left. f \right|_{\phi_5 = 0}", -14 + 36),
    (r"\theta = \{W\}", r"y = \left. f \right|_{\theta = 0} + \theta_{12}", 63),
    (r"y = \left. f \right|_{\phi = 0, b = 1}", "replaces each name once"),
    (r"y = \{W, x\}", "a group lists whole parameters"),
    (r"y = \{W_1, b\}", "a group lists whole parameters"),
    (r"y = \{W, f\}", "f is defined"),
    (r"y = \{W, \phi\}", "W is in this group twice"),
)
def test_values(case):
    specs.check(case, CAST, {"x": np.array([1.0, -1])})


@pytest.mark.parametrize("backend", ["numpy", pytest.param("cpu", marks=pytest.mark.slow)])
def test_a_target_network_whose_layers_differ_in_shape(backend):
    text = r"""
size D = (2, 3, 1)
examples i \in \{1, \dots, I\}
given \mathbf{s}_i, \mathbf{s}'_i \in \mathbb{R}^{D_0}
for k \in \{0, 1\}:
    param \boldsymbol{\Omega}_k \in \mathbb{R}^{D_{k+1} \times D_k}
param r \in \mathbb{R} = 1
\phi = \{\boldsymbol{\Omega}_k\}
\theta = \{\phi, r\}
state \theta^- = \theta
q = r + [\Omega_1 \tanh[\Omega_0 s]]_1
minimize \sum_i (q - 1 - 0.9 \left. q \right|_{s = s', \theta = \theta^-})^2 over \phi with SGD[0.1]
update:
    \theta^- \leftarrow \begin{cases} \theta & t_0 > 0 \\ \theta^- & \text{otherwise} \end{cases}
    t_0 \leftarrow 1 - t_0
    \theta \leftarrow 0.5 \theta
state t_0 \in \mathbb{R} = 0
"""
    model, data = (
        eqc.loads(text, backend=backend, dtype="float64"),
        {"s": normal(4, 2), "s_prime": normal(4, 2, seed=1)},
    )

    def joined():
        return np.concatenate([model.params[name].ravel() for name in ("Omega_0", "Omega_1", "r")])

    def q(theta, s):
        return theta[9] + np.tanh(s @ theta[:6].reshape(3, 2).T) @ theta[6:9]

    theta = target = joined()
    close(model.params["theta_minus"], theta)
    for step in range(3):
        wanted = 1 + 0.9 * q(target, data["s_prime"])
        slope = [np.sum((q(theta + 1e-30j * unit, data["s"]) - wanted) ** 2).imag * 1e30 for unit in np.eye(10)[:9]]
        theta = theta - 0.1 * np.append(slope, 0)
        target, theta = theta if step % 2 else target, theta / 2
    model.fit(data, steps=3)
    close(joined(), theta)
    close(model.params["theta_minus"], target)
