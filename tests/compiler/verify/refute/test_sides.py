"""A claim means what its formulas do. A fault in elaboration would mislead the prover and the refuter alike.

So the value of a side is compared with that of the same formula in a model, which is lowered in another mode and run by
another interpreter. Those two share the parser, so a list of formulas is also written out in NumPy.
"""

from functools import reduce
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.linalg import det, inv, multi_dot, norm, solve

from support.programs import MOVES, sample
from support.sides import claimed, compiled

HEAD = r"""size n = 3, m = 2, p = 4, K = 3
given A, B \in \mathbb{R}^{n \times n}
given U \in \mathbb{R}^{n \times m}
given H \in \mathbb{R}^{m \times p}
given G \in \mathbb{R}^{m \times m}
given J_k \in \mathbb{R}^{n \times n} \quad k \in [K]
given P \in \operatorname{SPD}(n)
given a, b \in \mathbb{R}^n
given c \in \mathbb{R}^m
given t \in \mathbb{R}
given s \in \mathbb{R}_{>0}
"""


def vec(matrix):
    return matrix.T.ravel()


IN_MODELS = {
    r"U \otimes H": lambda v: np.kron(v.U, v.H),
    r"(U \otimes H)^T (a \otimes c)": lambda v: np.kron(v.U, v.H).T @ np.kron(v.a, v.c),
    r"a \otimes c^T": lambda v: np.outer(v.a, v.c),
    r"A \otimes G \otimes U": lambda v: reduce(np.kron, (v.A, v.G, v.U)),
    r"(A \otimes G)^{-1}": lambda v: inv(np.kron(v.A, v.G)),
    r"\det(A \otimes G + \mathbf{I})": lambda v: det(np.kron(v.A, v.G) + np.eye(6)),
    r"\operatorname{vec}(U H)": lambda v: vec(v.U @ v.H),
    r"(H^T \otimes A) \operatorname{vec}(U)": lambda v: np.kron(v.H.T, v.A) @ vec(v.U),
    r"\prod_{k=1}^{K} J_k": lambda v: multi_dot(list(v.J)),
    r"J_K J_{K-1} \cdots J_1": lambda v: multi_dot(list(v.J[::-1])),
    r"\operatorname{tr}(a^T A b)": lambda v: v.a @ v.A @ v.b,
    r"a_1 b_1 + a_2 b_2 + \dots + a_n b_n": lambda v: v.a @ v.b,
    r"a_1 a_2 \cdots a_n": lambda v: v.a.prod(),
    r"1 + t + t^2 + \dots + t^p": lambda v: sum(v.t**k for k in range(5)),
    r"[a_1^2, a_2^2, \dots, a_n^2]^T": lambda v: v.a**2,
    r"\nabla_a \|A a - b\|": lambda v: v.A.T @ (v.A @ v.a - v.b) / norm(v.A @ v.a - v.b),
}
IN_CLAIMS = {
    r"\lim_{h \to 0} \frac{\sin(t + h) - \sin t}{h}": lambda v: np.cos(v.t),
    r"\lim_{h \to 0^-} \frac{|h| t}{h}": lambda v: -v.t,
    r"\lim_{h \to 0} \frac{(A + h B)^{-1} - A^{-1}}{h}": lambda v: -inv(v.A) @ v.B @ inv(v.A),
    r"\lim_{N \to \infty} \left(1 + \frac{t}{N}\right)^N": lambda v: np.exp(v.t),
    r"\lim_{x \to -\infty} \arctan(s x)": lambda v: -np.pi / 2,
    r"\operatorname{argmin}_{w \in \mathbb{R}^m} \|U w - a\|^2": lambda v: np.linalg.lstsq(v.U, v.a)[0],
    r"\operatorname{argmax}_{X \in \mathbb{R}^{n \times m}} (\operatorname{tr}(U^T X) - \|X\|_F^2)": lambda v: v.U / 2,
    r"\min_{w \in \mathbb{R}^n} (w^T P w - 2 b^T w)": lambda v: -v.b @ solve(v.P, v.b),
    r"\max_{x \in \mathbb{R}} (s x - e^x)": lambda v: v.s * np.log(v.s) - v.s,
    r"\int_{\mathbb{R}^n} \exp(-x^T P x + b^T x) \, dx": lambda v: (
        np.sqrt(np.pi**3 / det(v.P)) * np.exp(v.b @ solve(v.P, v.b) / 4)
    ),
    r"\int_{\mathbb{R}^n} x x^T \mathcal{N}(x; a, P) \, dx": lambda v: v.P + np.outer(v.a, v.a),
    r"\mathbb{E}_{x \sim \mathcal{N}(a, P)}[x^T A x]": lambda v: np.trace(v.A @ v.P) + v.a @ v.A @ v.a,
}


@pytest.mark.parametrize("formula", [*IN_MODELS, *(pytest.param(x, marks=pytest.mark.slow) for x in IN_CLAIMS)])
def test_a_side_has_the_value_that_numpy_gives_it(formula):
    value, inputs = claimed(HEAD, formula, seed=len(formula))
    np.testing.assert_allclose(value, (IN_MODELS | IN_CLAIMS)[formula](SimpleNamespace(**inputs)), rtol=1e-8)
    if formula in IN_MODELS:
        np.testing.assert_allclose(value, compiled(HEAD, formula, inputs), rtol=1e-8)


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=pytest.mark.slow if seed % 6 else ()) for seed in range(len(MOVES))]
)
def test_a_side_has_the_value_of_the_same_formula_in_a_random_model(seed):
    """A claim's draws are not a model's, so a spec that has some gives way to the next with the same move."""
    texts = (sample(seed + k * len(MOVES), length=3, largest=4).text for k in range(20))
    head = next((text for text in texts if "random" not in text), None) or sample(1000, length=3, largest=4).text
    value, inputs = claimed(head, "L", seed)
    assert value == pytest.approx(compiled(head, "L", inputs), rel=1e-9)
