"""Spellings that are one: LaTeX's synonyms, decoration, Unicode, and the layout of lines."""

import numpy as np
import pytest

from support.specs import A, W, a, assert_close, b, c, cases, check, load, p, sigmoid, u, x, z


@cases(
    (r"y = \dfrac{a}{b} + \tfrac{a}{c}", a / b + a / c),
    (r"y = \mbox{ReLU}(b) + \textrm{sig}(a) + \mathop{\rm tr}(A)", sigmoid(a) + np.trace(A)),
    (r"y = {\rm tr}\,A + \mathop{\mathrm{tr}} A", 2 * np.trace(A)),
    (r"y = \operatorname{exp}(a) + \text{exp}(a) + exp(a)", 3 * np.exp(a)),
    (r"y = \mathbb{I}[b \leq a] + \mathbb I[a \geqslant b] + \mathbb{I}[a \neq b] + \mathbb{I}[a \not= b]", 4),
    (r"y = \lVert x \rVert + \Vert x \Vert + \left\Vert x \right\Vert", 3 * np.linalg.norm(x)),
    (r"y = \lvert b \rvert + \left| b \right| + \bigl| b \bigr| + \big| b \big|", -4 * b),
    (r"y \coloneqq a", a),
    (r"y \equiv a", a),
    (r"y \doteq a", a),
    (r"y \stackrel{\text{def}}{=} a", a),
    (r"y \overset{\Delta}{=} a", a),
    (r"y = \arg\max_j p_j", 1),
    (r"y = \arg \max \limits_{j} p_j", 1),
    (r"y = \underset{j}{\operatorname{argmax}} \; p_j", 1),
    (r"y = \underset{j}{\arg\max} \; p_j", 1),
    (r"y = \operatorname*{arg\,max}_j p_j", 1),
    (r"y = \mathop{\arg\max}_j p_j", 1),
    (r"y = \mathop{\rm argmax}\limits_j p_j", 1),
    (r"y = \mathrm{arg}\max_j p_j", 1),
    (r"y = \underset{j}{\max}\, p_j + \underset{j}{\sum} p_j", p.max() + 1),
    (r"y = \overset{N}{\underset{j=2}{\sum}} p_j", 0.8),
    (r"y = \Bigl( a + b \Bigr) \biggl[ c \biggr] \left( a \right)", (a + b) * c * a),
    (r"y = a \, b \; c \! \: \ a ~ b", a * b * c * a * b),
    (r"y = a \quad + \qquad b \hspace{1em} + c", a + b + c),
    (r"y = \displaystyle \sum_j x_j", x.sum()),
    (r"y &= a \\", r"  &\quad + b \nonumber", a + b),
    (r"y = a \\[2pt]", r"  + b", a + b),
    (r"y = \begin{bmatrix} a \\[1ex] b \end{bmatrix}", [a, b]),
    (r"y = \begin{aligned} & a \\ & + b \end{aligned}", a + b),
    (r"y = \underbrace{a + b}_{\text{the sum, 50\% of it}} + \overbrace{c}^{=: h}", a + b + c),
    (r"y = \underbrace{W}_{M \times N} \underbrace{x}_\text{input}", W @ x),
    (r"y = c \underbrace{a + b}_{h}", c * a + b),
    (r"y = c \boxed{a + b}", c * (a + b)),
    (r"y = {(a + b)}^2", (a + b) ** 2),
    (r"y = a + {b - c} + {ReLU}(b)", a + b - c),
    (r"y = {a b} {c} + {-a}", a * b * c - a),
    (r"y = {\sin}(a) + {\log a} + \sin{(a)}", 2 * np.sin(a) + np.log(a)),
    (r"y = \exp{\left(a + b\right)} c", np.exp(a + b) * c),
    (r"y = {\sum_j} x_j + {\mathbf{x}}_{1} + {x_2}^2", x.sum() + x[0] + x[1] ** 2),
    (r"y = a {+} b {}", a + b),
    (r"y = \textcolor{red}{a} + {\color{blue} b} + \boxed{c}", a + b + c),
    (r"y = a.", a),
    (r"y = 2.", 2),
    (r"y = a \,, \tag{1.2a}", a),
    (r"y = a \tag*{(3)} \label{eq:y}", a),
    (r"y = a \text{.}", a),
    (r"$y = a$", a),
    (r"\[ y = a \]", a),
    (r"y = .5 a + 0.25", a / 2 + 0.25),
    (r"y = a^2b + x_1a + x_1 2", a**2 * b + x[0] * a + x[0] * 2),
    (r"y = a^bc", a**b * c),
    (r"y = e^\frac{a}{2} + e^\pi", np.exp(a / 2) + np.exp(np.pi)),
    (r"y = a^-1", "^{-1}"),
    (r"y = \frac{a}", "needs an argument"),
    (r"y = \farc{a}{b}", r"did you mean \frac"),
    (r"y = a @ b", "no meaning"),
    (r"y = \underbrace{a}_", "needs an argument"),
    (r"y = \begin{table} a \end{table}", "unknown environment"),
    (r"y = \left a", "needs a bracket"),
    (r"y = (a + b]", "do not match"),
    (r"y = a + b)", "closes nothing"),
    (r"y = a +", "must follow"),
)
def test_latex(case):
    check(case)


@cases(
    (r"y = σ(a) · π − b × c", sigmoid(a) * np.pi - b * c),
    (r"y = ∑_j x_j² + x₁ + A₁₂", x @ x + x[0] + A[0, 1]),
    (r"y = Wᵀu ⊙ z + A⁻¹x", W.T @ u * z + np.linalg.solve(A, x)),
    (r"y = ‖x‖² + ⟨x, z⟩ + ⌊c⌋", x @ x + x @ z + 2),
    (r"y = 𝕀[a ≤ c ∧ a ≠ b] + x_κ", 1 + x[1]),
    (r"f = a³", r"y = ∂f/∂a + ∇_a f", 6 * a**2),
    (r"param θ ∈ ℝ² = 1", r"y_j = θ_j  ∀ j ∈ \{1, …, 2\}", [1, 1]),
    (r"α = a", r"y = \alpha α", a**2),
    (r"y = √a + √(a + c) + √16", np.sqrt(a) + np.sqrt(a + c) + 4),
    (r"y = 𝐖𝐱 + 𝑎 𝒖", W @ x + a * u),
    (r"\hat{h} = a", r"\bar{x} = b", r"y = ĥ + x̄", a + b),
    (r"h' = a", r"y = h′ + h’", 2 * a),
    ("y = a\u00a0+\u2009b", a + b),
    (r"y = a ± b", "no meaning"),
    (r"y = ½ a", a / 2),
)
def test_unicode(case):
    check(case)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffh = 1\ny = h + 2",
        "h = 1\r\ny = h\r\n  + 2\r\n",
        "h = 1\ry = h\r  + 2\r",
        "for k \\in [2]:\n\th_k = k\ny = h_1\n\t+ h_2",
        "for k \\in [2]:\n\tg_k = k\n    h_k = g_k\ny = h_1 + h_2",
        "y = 1 % one\n\n% a comment between\n  + 2 % and two",
        "  h = 1\n  y = h + 2",
        "y =\n    1 +\n  2",
        "for k \\in [2]:  % each\n    h_k = k\n        + 0\ny = \\sum_k h_k",
        "y = \\begin{cases}\n  3 & 1 > 0 \\\\\n  0 & \\text{otherwise}\n\\end{cases}",
        "y = \\left(\n  1 + 2\n\\right)",
        "y = 3 \\\n",
        "state = 1\nsize = 2\ny = \\mathrm{state} + \\mathrm{size}",
        "\\begin{equation}\ny = 3\n\\end{equation}",
    ],
    ids=repr,
)
def test_lines(text):
    assert_close(load(text).evaluate("y"), 3)
