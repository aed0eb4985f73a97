"""⊗ and vec, products of matrices over an index, and axes of length 1, against NumPy."""

import numpy as np
import pytest

from support.specs import CAST, DATA, A, B, W, a, assert_close, cases, check, load, u, x, z

FAMILY = r"F_k = A + k B \quad k \in \{1, \dots, N\}"
F1, F2, F3 = (A + k * B for k in (1, 2, 3))
UNITS = r"""C_{jk} = u_j \quad k \in [1]
R_{kj} = x_j \quad k \in [1]"""


@cases(
    (r"y = W \otimes A \otimes u", np.kron(np.kron(W, A), u[:, None])),
    (r"y = (x^T \otimes u^T) (z \otimes u)", (x @ z) * (u @ u)),
    (r"y = x^T \otimes u", np.outer(u, x)),
    (r"y = a \otimes W", a * W),
    (r"y = (\mathbf{1}^T \otimes \mathbf{I}_M) \mathrm{vec}(W)", W.sum(1)),
    (r"y = \mathbf{I}_M \otimes \mathbf{I}_N + \mathbf{I}_{MN}", 2 * np.eye(6)),
    (r"y = \text{vec}(W) + \operatorname{vec}(x^T \otimes u)", (W + np.outer(u, x)).T.ravel()),
    (r"\operatorname{vec}[X] = 2 X", r"y = \operatorname{vec}[W]", 2 * W),
    (r"y = \mathbf{I} \otimes A", "nothing fixes the size"),
    (r"y = (\mathbf{I} \otimes A) u", "cannot multiply"),
)
def test_kronecker_products(case):
    check(case)


@cases(
    (FAMILY, r"y = \prod_k F_k", F1 @ F2 @ F3),
    (FAMILY, r"y = \prod_{k=N}^{1} F_k", F3 @ F2 @ F1),
    (FAMILY, r"y = \prod_{k \ne 2} F_k", F1 @ F3),
    (FAMILY, r"y_t = \prod_{k=1}^{t} F_k \quad t \in [N]", [F1, F1 @ F2, F1 @ F2 @ F3]),
    (FAMILY, r"y_t = \prod_{k=N}^{t+1} F_k \quad t \in [N]", [F3 @ F2, F3, np.eye(3)]),
    (FAMILY, r"y_t = \prod_{k=t+2}^{N} F_k \quad t \in [N]", [F3, np.eye(3), np.eye(3)]),
    (FAMILY, r"y = \prod_{k=M}^{N} F_k", "or falling"),
    (FAMILY, r"y = \prod_{k \in \{N, \dots, 1\}} F_k", "needs an order"),
    (r"y = \prod_{k=1}^{N} (k W)", "cannot multiply the next"),
)
def test_products_over_an_index(case):
    check(case)


def test_a_deep_linear_network_of_differing_widths_has_its_gradient():
    model = load(
        r"size K = 3, D = (2, 4, 3, 1)",
        r"param W_k \in \mathbb{R}^{D_k \times D_{k-1}} \quad k \in \{1, \dots, K\}",
        r"L = \|W_K \cdots W_2 W_1\|_F^2",
    )
    first, second, third = model.params.values()
    whole = third @ second @ first
    assert model.evaluate("L") == pytest.approx(np.sum(whole**2))
    assert_close(list(model.gradient("L").values())[1], 2 * third.T @ whole @ first.T)


@cases(
    (r"y = \operatorname{tr}(x^T A x) + \det(a)", x @ A @ x + a),
    (r"f[w] = \operatorname{tr}[w]", "y = f[A]", np.trace(A)),
    (UNITS, "y = W + C - R", W + u[:, None] - x),
    (UNITS, "y = W x + C", W @ x + u),
    (UNITS, r"y = (C^T C) A + \frac{A}{C^T C} + C^T C", (u @ u) * A + A / (u @ u) + u @ u),
    (UNITS, "y = C x^T", np.outer(u, x)),
    (UNITS, "y = C + R", "cannot add"),
    (UNITS, "y = A + C", "cannot add"),
    ("size K = 1", r"C_{jk} = u_j \quad k \in [K]", "y = W + C", "cannot add"),
)
def test_axes_of_length_one(case):
    check(case, CAST, DATA)


@pytest.mark.slow
def test_sequences_of_unequal_length_give_what_each_gives_alone():
    model = load(
        "size T",
        r"examples i \in \{1, \dots, I\}",
        r"given X_i \in \mathbb{R}^{T \times 2}",
        r"v = \operatorname{vec}(X_i) + X_{i,1} \otimes X_{i,:,2}",
        r"p = \sum_j j v_j",
        r"P = \prod_{t=T}^{1} (X_{i,t} X_{i,1}^T + \mathbf{I})",
    )
    X = [np.random.default_rng(length).standard_normal((length, 2)) for length in (2, 4, 3)]
    joined = [each.T.ravel() + np.kron(each[0], each[:, 1]) for each in X]
    products = [np.linalg.multi_dot([np.outer(row, each[0]) + np.eye(2) for row in each[::-1]]) for each in X]
    assert_close(model.evaluate("p", {"X": X}), [v @ np.arange(1, len(v) + 1) for v in joined])
    assert_close(model.evaluate("P", {"X": X}), products)
