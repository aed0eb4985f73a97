"""`\\newcommand`, `\\def` and `\\DeclareMathOperator`."""

import numpy as np

from support.specs import A, W, a, b, c, cases, check, p, x


@cases(
    (r"\newcommand{\vx}{\mathbf{x}}", r"y = W\vx + \vx_1", W @ x + x[0]),
    (r"y = \half a", r"\newcommand\half{\frac{1}{2}}", a / 2),
    (r"\newcommand{\R}{\mathbb{R}}", r"param w \in \R^2 = 1", r"y = w", [1, 1]),
    (r"\newcommand{\norm}[1]{\left\| #1 \right\|}", r"y = \norm{x}_2^2 + \norm x", x @ x + np.linalg.norm(x)),
    (r"\newcommand{\pd}[2]{\frac{\partial #1}{\partial #2}}", r"y = \pd{a^2}{a} + \pd ab", 2 * a),
    (r"\newcommand{\pow}[2][2]{(#2)^{#1}}", r"y = \pow{a} + \pow[3]{b}", a**2 + b**3),
    (r"\newcommand*{\T}{\top}", r"y = x^\T x", x @ x),
    (r"\newcommand{\T}{^{\mathsf{T}}}", r"y = x\T x", x @ x),
    (r"\newcommand{\inv}{-1}", r"y = A^\inv", np.linalg.inv(A)),
    (r"\newcommand{\both}{a + b}", r"y = c \both", c * a + b),
    (r"\newcommand{\twice}[1]{2 (#1)}", r"y = \twice{\twice{a}}", 4 * a),
    (r"\newcommand{\ab}[2]{#1#2}", r"ab = 1", r"y = \ab{a}{b}", 1),
    (r"\def\minus#1#2{#1 - #2}", r"y = \minus a{b}", a - b),
    (r"\def\one{1} \def\two{2}", r"y = \one + \two", 3),
    (r"\newcommand{\long}{a", r"    + b}", r"y = \long", a + b),
    (r"\DeclareMathOperator{\relu}{ReLU}", r"y = \relu(a) + \relu b", a),
    (r"\DeclareMathOperator*{\argmax}{arg\,max}", r"y = \argmax_j p_j", p.argmax()),
    (r"\DeclareMathOperator{\sq}{square}", r"\sq(t) = t^2", r"y = \sq(a) + square(b)", a**2 + b**2),
    (r"\renewcommand{\vec}[1]{\mathbf{#1}}", r"y = \vec{x}", x),
    (r"\newcommand{\h}{a}", r"\providecommand{\h}{b}", r"y = \h", a),
    (r"\newcommand{\h}{a}", r"g = \h", r"\renewcommand{\h}{b}", r"y = g - \h", a - b),
    (r"section one", r"\def\h{a}", r"y = \h", a),
    (r"\let\eps\epsilon", r"\eps = a", r"y = \epsilon", a),
    (r"\def\h{a}", r"\let\g\h", r"\def\h{b}", r"y = \g - \h", a - b),
    (r"\let\root\sqrt", r"\renewcommand{\sqrt}[1]{2 \root{#1}}", r"y = \sqrt{c}", 2 * c**0.5),
    (r"\let\h\sin \let\sin\cos \let\cos\h", r"y = \sin a - \cos b", np.cos(a) - np.sin(b)),
    (r"\providecommand{\log}{\sin}", r"y = \log a", np.log(a)),
    (r"\newcommand{\h}{a}", r"\newcommand{\h}{b}", "defined twice"),
    (r"\def\h{\g}", r"\def\g{\h}", r"y = \h", "without end"),
    (r"\def\h#1{\h{#1#1}}", r"y = \h a", "without end"),
    (r"\newcommand{\h}[1]{#2}", "1 argument"),
    (r"\newcommand{\h}[1]{#1}", r"y = \h", "needs an argument"),
    (r"\newcommand{h}{a}", "needs a command"),
    (r"\newcommand{\h}{a", "never closed"),
)
def test_macros(case):
    check(case)
