"""Derivatives at kinks, at zeros and beside branches that are not taken, against closed forms."""

import numpy as np
import pytest
from numpy import e, log

import eqc
from eqc.compiler.driver import entry_points, pipeline
from eqc.compiler.ir.expr import is_leaf

MASK = r"m_k = \begin{cases} 0 & k \le 2 \\ -\infty & \text{otherwise} \end{cases} \quad k \in [3]" + "\n"
IF_POSITIVE = r"L = \sum_k \begin{cases} %s & x_k > 0 \\ x_k & \text{otherwise} \end{cases}"
SQUARE = r"A = \begin{bmatrix} x_1 & x_2 \\ x_3 & 4 \end{bmatrix}" + "\n"

# The definition of L, then x, L and its gradient.
CASES = {
    "ReLU at 0": (r"L = \sum_k \operatorname{ReLU}[x_k]", [-1, 0, 2], 2, [0, 0, 1]),
    "abs at 0": (r"L = \|x\|_1", [-1, 0, 2], 3, [-1, 0, 1]),
    "closed branch": (
        r"L = \sum_k \begin{cases} 2 x_k & x_k \ge 0 \\ 3 x_k & \text{otherwise} \end{cases}", [-1, 0, 2], 1, [3, 2, 2]
    ),
    "tied maximum": (r"L = \max_k x_k", [1, 2, 2], 2, [0, 1, 0]),
    "tied minimum": (r"L = \min_k x_k^2", [-1, 1, 2], 1, [-2, 0, 0]),
    "tied arguments": (r"L = \max(x_3, x_1, x_2)", [2, 2, 2], 2, [0, 0, 1]),
    "tied over two indices": (r"L = \max_{j,k} (x_j - x_k)", [0, 1, 1], 1, [-1, 1, 0]),
    "tied under a condition": (r"L = \sum_{j=1}^3 \max_{k \ne j} x_k", [1, 1, 1], 3, [2, 1, 0]),
    "tied running maximum": (r"L = \sum_{j=1}^3 \max_{k \le j} x_k", [1, 2, 2], 5, [1, 2, 0]),
    "tied greatest magnitude": (r"L = \|x\|_\infty", [1, -2, 2], 2, [0, -1, 0]),
    "tied under a logarithm": (r"L = \log \max_k e^{x_k}", [-3000, -2000, -2000], -2000, [0, 1, 0]),
    "loser with an infinite slope": (r"L = \max_k \sqrt{x_k}", [0, 4, 1], 2, [0, 0.25, 0]),
    "clamped logarithm": (r"L = \sum_k \max(-5, \log x_k)", [0, 1, e], -4, [0, 1, 1 / e]),
    "root of a ReLU": (r"L = \sum_k \sqrt{\operatorname{ReLU}[x_k]}", [-1, 0, 4], 2, [0, 0, 0.25]),
    "one zero factor": (r"L = \prod_k x_k", [2, 0, 3], 0, [0, 6, 0]),
    "two zero factors": (r"L = \prod_k x_k", [0, 0, 3], 0, [0, 0, 0]),
    "running product": (r"L = \sum_{j=1}^3 \prod_{k \le j} x_k", [2, 0, 3], 2, [1, 8, 0]),
    "Hessian of a product": (
        "P = \\prod_k x_k\nL = \\sum_k \\frac{\\partial P}{\\partial x_k}", [2, 0, 3], 6, [3, 5, 2]
    ),
    "negative factors": (r"L = \log \prod_k x_k", [-1, -2, 4], log(8), [-1, -0.5, 0.25]),
    "norm at 0": (r"L = \|x\|", [0, 0, 0], 0, [0, 0, 0]),
    "cubed norm at 0": (r"L = \|x\|^3", [0, 0, 0], 0, [0, 0, 0]),
    "3-norm at 0": (r"L = \|x\|_3", [0, 0, 0], 0, [0, 0, 0]),
    "Frobenius norm at 0": (r"L = \|x x^T\|_F", [0, 0, 0], 0, [0, 0, 0]),
    "spectral norm at 0": (r"L = \|x x^T\|_2", [0, 0, 0], 0, [0, 0, 0]),
    "guarded direction at 0": (r"L = \sum_k \frac{x_k}{\max(\|x\|, 0.5)}", [0, 0, 0], 0, [2, 2, 2]),
    "Hessian of a squared norm at 0": (
        "E = \\|x\\|^2\nL = \\sum_k \\frac{\\partial E}{\\partial x_k}", [0, 0, 0], 0, [2, 2, 2]
    ),
    "powers at 0": (r"L = \sum_k x_k^{k - 1}", [0, 0, 0], 1, [0, 1, 0]),
    "exponent over a zero base": (r"L = x_1^{x_2} + x_3^{1.5}", [0, 2, 0], 0, [0, 0, 0]),
    "zero weight on log 0": ("w = [0; 1; 2]\nL = \\sum_k w_k \\log x_k", [0, 1, e], 2, [0, 1, 2 / e]),
    "zero weight on a named log 0": ("w = [0; 1; 2]\nl = \\log x\nL = w^T l", [0, 1, e], 2, [0, 1, 2 / e]),
    "zero weight on a difference of logs": (
        "w = [0; 1; 1]\nL = \\sum_k w_k (\\log w_k - \\log x_k)", [0, 1, e], -1, [0, -1, -1 / e]
    ),
    "zero weight on log₂ 0": ("w = [0; 1; 2]\nL = \\sum_k w_k \\log_2 x_k", [0, 1, 2], 2, [0, 1 / log(2), 1 / log(2)]),
    "zero exponent on 0": ("w = [0; 1; 2]\nL = \\log \\prod_k x_k^{w_k}", [0, 1, e], 2, [0, 1, 2 / e]),
    "zero weight in a mixture": (r"L = \log(x_1 e^{x_2} + e^{x_3})", [0, 1, 0], 0, [e, 0, 1]),
    "untaken logarithm": (IF_POSITIVE % r"\log x_k", [-1, 0, 1], -1, [1, 1, 1]),
    "untaken chain of definitions": (
        "a = \\log x\nb = a \\odot a\nc = \\tanh(b) + a\n" + IF_POSITIVE % "c_k", [-1, 0, 1], -1, [1, 1, 1]
    ),
    "untaken row of a product": (
        "B = \\sqrt{x} x^T\nc_j = \\sum_k B_{jk}\n" + IF_POSITIVE % "c_k", [-1, 0, 4], 5, [3, 3, 2.75]
    ),
    "untaken row of a matrix product": (
        "B = \\sqrt{x} x^T\nC = B (x x^T + \\mathbf{I})\nc_j = \\sum_k C_{jk}\n" + IF_POSITIVE % "c_k",
        [-1, 0, 4], 107, [25, 37, 97.5],
    ),
    "untaken overflow": ("a = \\exp(-x)\n" + IF_POSITIVE % "a_k", [-1000, 0, 1], 1 / e - 1000, [1, 1, -1 / e]),
    "untaken recurrence": (
        "h_0 = x\nh_t = \\sqrt{h_{t-1}} \\quad t \\in [2]\n" + IF_POSITIVE % "h_{2k}", [-1, 0, 1], 0, [1, 1, 0.25]
    ),
    "untaken inverse": (
        SQUARE + "B = A^{-1}\nL = \\begin{cases} B_{11} & x_1 > 1 \\\\ x_2 & \\text{otherwise} \\end{cases}",
        [1, 2, 2], 2, [0, 1, 0],
    ),
    "untaken in a second derivative": (
        "a = \\sqrt{x}\n" + IF_POSITIVE.replace("L", "E") % "a_k" + "\nL = \\|\\nabla_x E\\|^2",
        [-1, 0, 1], 2.25, [0, 0, -0.25],
    ),
    "excluded by a condition": ("a = \\log x\nL = \\sum_{k : x_k > 0} a_k", [-1, 0, 2], log(2), [0, 0, 0.5]),
    "excluded by an index": ("a = \\log x\nL = a_3", [-1, 0, 2], log(2), [0, 0, 0.5]),
    "excluded by an indicator": (r"L = \sum_k \mathbb{I}[x_k > 0] \log x_k", [-1, 0, 2], log(2), [0, 0, 0.5]),
    "one entry of an inverse": (
        "A_{jk} = \\sqrt{x_j + x_k + 2 \\delta_{jk}} \\quad j, k \\in [2]\nB = A^{-1}\n"
        "L = \\begin{cases} B_{11} & x_1 > 0 \\\\ 0 & \\text{otherwise} \\end{cases}",
        [1, 1, 0], 1, [0, 0.25, 0],
    ),
    "zero factor in a mixture": (r"L = \log(1 + \prod_k x_k)", [2, 0, 3], 0, [0, 6, 0]),
    "noisy or": (r"L = \log(1 - \prod_k (1 - x_k))", [0.5, 1, 0.5], 0, [0, 0.25, 0]),
    "a sum that a condition empties": (
        "s_j = \\sum_k \\mathbb{I}[j > 1] e^{x_k} \\quad j \\in [2]\nL = \\sum_j \\log(1 + s_j)",
        [0, 0, 0], log(4), [0.25, 0.25, 0.25],
    ),
    "masked softmax": (MASK + r"L = \operatorname{softmax}_1[x + m]", [900, 900, 5000], 0.5, [0.25, -0.25, 0]),
    "masked entropy": (
        MASK + "p = \\operatorname{softmax}[x + m]\nL = -\\sum_k p_k \\log p_k", [900, 900, 5000], log(2), [0, 0, 0]
    ),
    "masked divergence": (
        MASK + "p = \\operatorname{softmax}[x + m]\nq = \\operatorname{softmax}[m]\n"
        "L = \\sum_k q_k \\log \\frac{q_k}{p_k}", [900, 900, 5000], 0, [0, 0, 0],
    ),
    "mask as a factor": (
        "w = [1; 1; 0]\nL = \\log \\sum_k w_k e^{x_k}", [-900, -900, 5000], log(2) - 900, [0.5, 0.5, 0]
    ),
    "mask as a logarithm": (
        "w = [1; 1; 0]\nL = \\log \\operatorname{softmax}_1[x + \\log w]", [9, 9, 5000], -log(2), [0.5, -0.5, 0]
    ),
    "mask under a temperature": (
        MASK + r"L = \operatorname{softmax}_1[(x + m) / x_3]", [1, 1, 2], 0.5, [0.125, -0.125, 0]
    ),
    "two impossible terms": (
        MASK + r"L = \log \sum_k \exp(\log(e^{x_k + m_k} + e^{m_k}))", [0, 0, 0], log(4), [0.25, 0.25, 0]
    ),
    "an impossible row": (
        MASK + "a_j = \\log \\sum_k e^{x_k + m_k + m_j}\nb_j = a_j + x_j\nL = \\log \\sum_j e^{b_j}",
        [0, 0, 0], log(4), [1, 1, 0],
    ),
    "impossible altogether": (MASK + r"L = \max(-7, \log \sum_k e^{x_k + m_3})", [0, 0, 0], -7, [0, 0, 0]),
    "singular determinant": (SQUARE + r"L = \det A", [1, 2, 2], 0, [4, -2, -2]),
    "determinant of rank one": (r"L = \det(x x^T)", [1, 2, 2], 0, [0, 0, 0]),
    "Hessian of a determinant": (
        SQUARE + "D = \\det A\nL = \\frac{\\partial D}{\\partial x_2}", [1, 2, 3], -3, [0, 0, -1]
    ),
    "negative determinant": (SQUARE + r"L = \log |\det A|", [1, 2, 3], log(2), [-2, 1.5, 1]),
    "vast determinant": (
        r"L = \log \det(10^{30} x_1 (\mathbf{I}_{20} + \mathbf{1}_{20} \mathbf{1}_{20}^T))",
        [2, 0, 0], 20 * log(2e30) + log(21), [10, 0, 0],
    ),
    "stopped gradient": (r"L = \sum_k x_k \operatorname{sg}[x_k] + \lfloor x_k \rfloor", [1, 2, 3], 20, [1, 2, 3]),
    "stopped under a logarithm": (
        r"L = \log(\operatorname{sg}[\sigma(x_1)] \sigma(x_2))", [-900, 0, 0], -900 - log(2), [0, 0.5, 0]
    ),
    "stopped at a ratio": (
        r"L = \frac{\sigma(x_1)}{\operatorname{sg}[\sigma(x_1)]}", [0, 0, 0], 1, [0.5, 0, 0]
    ),
    "by a stabilised name": (
        "p = \\operatorname{softmax}[x]\nE = \\log p_1\nL = \\frac{\\partial E}{\\partial p_1}",
        [0, 0, 0], 3, [-2, 1, 1],
    ),
    "Hessian of log-sum-exp": (
        "E = \\log \\sum_k e^{x_k}\nL = \\frac{\\partial E}{\\partial x_1}", [900, 900, 0], 0.5, [0.25, -0.25, 0]
    ),
}  # fmt: skip


COMPILED = ["tied over two indices", "untaken chain of definitions", "an impossible row"]


@pytest.mark.parametrize(("case", "backend"), [(case, "numpy") for case in CASES] + [(c, "cpu") for c in COMPILED])
def test_value_and_gradient(case, backend):
    text, x, value, gradient = CASES[case]
    model = eqc.loads("param x \\in \\mathbb{R}^3\n" + text, backend=backend, dtype="float64")
    model.params["x"] = np.array(x, float)
    np.testing.assert_allclose([model.evaluate("L"), *model.gradient("L")["x"]], [value, *gradient], atol=1e-12)


def test_a_branch_far_downstream_leaves_the_products_of_matrices_whole():
    text = r"""
size D = 4
examples i \in \{1, \dots, I\}
given x_i, r_i \in \mathbb{R}^D
param U, V \in \mathbb{R}^{D \times D}
h = V \operatorname{softmax}[U x]
L = \sum_{i,d} \begin{cases} h_d^2 & r_d > 0 \\ 0 & \text{otherwise} \end{cases}
"""
    program = eqc.loads(text, backend="numpy")._session.build.fixed
    lowered = pipeline.lower(entry_points.gradient(program, "L", ["U", "V"])).program
    products = [equation for equation in lowered.equations if len(equation.loops) == 3]
    assert len(products) == 5
    assert all(equation.body.is_Mul and all(map(is_leaf, equation.body.args)) for equation in products)


def test_a_second_derivative_of_det_exists_at_any_rank():
    text = "param A \\in \\mathbb{R}^{2 \\times 2} = 0\nG = \\frac{\\partial}{\\partial A} \\det A\nL = G_{11}"
    model = eqc.loads(text, backend="numpy", dtype="float64")
    assert not model.evaluate("G").any()
    np.testing.assert_allclose(model.gradient("L")["A"], [[0, 0], [0, 1]], atol=1e-12)
    model.params["A"] = [[1, 2], [2, 4]]
    np.testing.assert_allclose(model.gradient("L")["A"], [[0, 0], [0, 1]], atol=1e-12)
