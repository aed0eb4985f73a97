"""Dots: the values that they give, against NumPy, and the terms that fix no pattern."""

from math import comb, factorial

import numpy as np
import pytest

from eqc.compiler.verify.refute import Held, search
from support.claims import theory
from support.specs import assert_close, cases, check, load

CAST = r"""size n = 5, m = 4
given r, s \in \mathbb{R}
given \mathbf{a}, \mathbf{b} \in \mathbb{R}^n
given \mathbf{c} \in \mathbb{R}^{2n}
given \mathbf{A} \in \mathbb{R}^{m \times n}
given \mathbf{W}_k, \mathbf{D}_k \in \mathbb{R}^{2 \times 2} \quad k \in [n]
given \mathbf{h}_k \in \mathbb{R}^2 \quad k \in [n]
"""
n, r, s, k = 5, 0.7, -1.3, np.arange(1, 6)
a, b, c, A, W, D, h = map(np.random.default_rng(0).standard_normal, (5, 5, 10, (4, 5), (5, 2, 2), (5, 2, 2), (5, 2)))
DATA = {"r": r, "s": s, "a": a, "b": b, "c": c, "A": A, "W": W, "D": D, "h": h}
chain = np.linalg.multi_dot

SUMS = {
    r"a_1 b_1 + a_2 b_2 + \dots + a_n b_n": a @ b,
    r"s + a_1 + \cdots + a_n - r": s + a.sum() - r,
    r"a_1 - a_2 - \dots - a_n": a[0] - a[1:].sum(),
    r"a_n + \dots + a_2": a[1:].sum(),
    r"a_1 + \dots + a_3": a[:3].sum(),
    r"a_1 b_n + \dots + a_n b_1": a @ b[::-1],
    r"a_1 - b_1 + \dots + a_n - b_n": (a - b).sum(),
    r"a_1 + \dots + a_{m-1} + a_{m+1} + \dots + a_n": a.sum() - a[3],
    r"a_1 + \dots + a_m + \dots + a_n": a.sum(),
    r"c_1 + c_3 + \dots + c_{2n-1}": c[::2].sum(),
    r"c_2 + c_4 + \dots + c_{2n}": c[1::2].sum(),
    r"c_1 + c_2 + \dots + c_{2n}": c.sum(),
    r"c_1 - c_2 + c_3 - \dots - c_{2n}": c[::2].sum() - c[1::2].sum(),
    r"A_{11} + A_{22} + \dots + A_{mm}": np.trace(A),
    r"1 + r + r^2 + \dots + r^{n}": (1 - r**6) / (1 - r),
    r"r^n + \dots + r + 1": (1 - r**6) / (1 - r),
    r"1 - r + r^2 - \dots + (-1)^n r^n": (1 - r**6) / (1 + r),
    r"1 + r + \frac{r^2}{2} + \frac{r^3}{6} + \dots + \frac{r^n}{n!}": sum(r**j / factorial(j) for j in range(6)),
    r"r^{n-1} + r^{n-2} s + \dots + s^{n-1}": (r**n - s**n) / (r - s),
    r"r^n + \binom{n}{1} r^{n-1} s + \dots + s^n": sum(comb(n, j) * r ** (n - j) * s**j for j in range(6)),
    r"a_2 + r a_3 + \dots + r^{n-2} a_n": a[1:] @ r ** np.arange(4),
    r"1 + 2 + \dots + n": 15,
    r"1 + 3 + \dots + (2n - 1)": 25,
    r"1 + 4 + 9 + \dots + n^2": 55,
    r"1^2 + \dots + n^2": 55,
    r"1 + 2 + 4 + \dots + 2^n": 63,
    r"1 + 2 + 3 + \dots + 2^n": 528,
    r"2 + 4 + \dots + 100": 2550,
    r"1 + \frac{1}{2} + \dots + \frac{1}{n}": (1 / k).sum(),
    r"1 + \frac{1}{2^s} + \dots + \frac{1}{n^s}": (k**-s).sum(),
    r"\frac{1}{1 \cdot 2} + \frac{1}{2 \cdot 3} + \dots + \frac{1}{n (n + 1)}": 5 / 6,
    r"\mathbf{I} + W_1 + W_1^2 + \dots + W_1^n": sum(np.linalg.matrix_power(W[0], j) for j in range(6)),
}
PRODUCTS = {
    r"a_1 a_2 \cdots a_n": a.prod(),
    r"1 \cdot 2 \cdots n": 120,
    r"1 \times 3 \times \dots \times (2n - 1)": 945,
    r"n (n - 1) \cdots (n - m + 1)": 120,
    r"(r - a_1) \cdots (r - a_n)": (r - a).prod(),
    r"W_1 W_2 \cdots W_n": chain(W),
    r"W_n \cdots W_2 W_1 h_1": chain(W[::-1]) @ h[0],
    r"W_n \cdots W_{m-1}": chain(W[:1:-1]),
    r"W_1^T \cdots W_n^T W_n \cdots W_1": chain(W[::-1]).T @ chain(W[::-1]),
    r"D_n W_n \cdots D_1 W_1": chain((D @ W)[::-1]),
}
LISTS = {
    r"[a_1, \dots, a_n]^T": a,
    r"[1, a_n, \ldots, a_1]^\top": [1, *a[::-1]],
    r"[1, r, \dots, r^m]^T": r ** np.arange(5),
    r"[h_1; \dots; h_n]": h.ravel(),
    r"[h_1^T, \dots, h_n^T]^T": h.ravel(),
    r"[W_1, \dots, W_n]": np.hstack(W),
    r"\begin{bmatrix} \sin[a_1] \\ \sin[a_2] \\ \vdots \\ \sin[a_n] \end{bmatrix}": np.sin(a),
    r"\begin{bmatrix} h_1 & \cdots & h_n \end{bmatrix}": h.T,
    r"\begin{bmatrix} h_1^T \\ \vdots \\ h_n^T \end{bmatrix}": h,
    r"\begin{bmatrix} A_{11} & A_{12} & \cdots & A_{1n} \\ A_{21} & A_{22} & \cdots & A_{2n} \\"
    r"\vdots & \vdots & \ddots & \vdots \\ A_{m1} & A_{m2} & \cdots & A_{mn} \end{bmatrix}": A,
    r"\begin{bmatrix} 1 & a_1 & \cdots & a_1^m \\ \vdots & & & \vdots \\ 1 & a_n & \cdots & a_n^m \end{bmatrix}": (
        np.vander(a, increasing=True)
    ),
    r"\operatorname{concat}(h_1, \dots, h_n)": h.ravel(),
    r"\operatorname{diag}(a_1, \dots, a_n)": np.diag(a),
    r"\max(h_1, \dots, h_n)": h.max(0),
    r"\min\{0, a_1^2, \dots, a_n^2\}": 0,
    r"\operatorname{softmax}(a_1, \dots, a_n)": np.exp(a) / np.exp(a).sum(),
}


def assert_all(table):
    names = [f"y{chr(97 + number // 26)}{chr(97 + number % 26)}" for number in range(len(table))]
    model = load(CAST, *(rf"\mathrm{{{name}}} = {text}" for name, text in zip(names, table, strict=True)))
    for name, (text, expected) in zip(names, table.items(), strict=True):
        np.testing.assert_allclose(model.evaluate(name, DATA), expected, rtol=1e-9, err_msg=text)
        assert np.shape(model.evaluate(name, DATA)) == np.shape(expected), text


@pytest.mark.parametrize(
    "table", [pytest.param(SUMS, marks=pytest.mark.slow), PRODUCTS, LISTS], ids=["sums", "products", "lists"]
)
def test_values(table):
    assert_all(table)


@cases(
    (r"y = 1 + 2 + \dots + 2^n", r"\sum_{k=0}^{n} 2^k"),
    (r"y = 1 + \dots + n^2", "more than one pattern"),
    (r"y = c_2 + \dots + c_{2n}", "more than one pattern"),
    (r"y = a_1 + a_3 + \dots + a_n", "does not fit"),
    (r"y = 1 + r^2 + \dots + r^n", "does not fit"),
    (r"y = a_1 - a_2 + \dots + a_n", "no pattern"),
    (r"y = a_1 + \dots + b_n", "no pattern"),
    (r"y = r + \dots + r", "no pattern"),
    (r"y = 1 + r + \dots", "no pattern"),
    (r"y = 1 + r + r^2 + \dots", "only in a claim"),
    (r"y = \dots + a_n", "each side"),
    (r"y = a_n + \dots + a_m", "up or down"),
    (r"y = a_2 + a_1 + \dots + a_n", "run away"),
    (r"y = A_{11} + \dots + A_{13}", "one index or two"),
    (r"y = W_1 D_1 + D_2 W_2 + \dots + W_n D_n", "no pattern"),
    (r"y = W_n D_m W_m \cdots W_2 D_1 W_1", "does not fit"),
    (r"y = h_1 \cdots h_n", "cannot multiply"),
    (r"y = [a_1, \dots, a_n]", "a row or a column"),
    (r"y = [h_1, \dots, h_n]^T", "side by side"),
    (r"y = \operatorname{softmax}(h_1, \dots, h_n)", "a vector of numbers"),
    (r"y = W_1 \odot \dots \odot W_n", "cannot stand here"),
)
def test_refusals(case):
    check(case, CAST, DATA)


def test_the_terms_that_are_shown_go_when_the_range_is_short():
    text = "size n = 1\ngiven a \\in \\mathbb{R}^n\ny = a_1 + a_2 + a_3 + \\dots + a_n"
    assert_close(load(text).evaluate("y", {"a": [0.5]}), 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        r"1 + r + r^2 + \dots = \frac{1}{1 - r}",
        r"1 + r + \dots + r^n + \dots = \frac{1}{1 - r}",
        r"r - \frac{r^3}{3!} + \frac{r^5}{5!} - \dots = \sin r",
        r"r - \frac{r^2}{2} + \frac{r^3}{3} - \dots = \log(1 + r)",
        r"\frac{1}{2} + \frac{1}{4} + \frac{1}{8} + \dots = 1",
    ],
)
def test_a_series(claim):
    found, (claim,) = theory(f"size n\ngiven r \\in (0, 0.5)\nclaim {claim}")
    assert isinstance(search(found, claim, claim.links[0], 600, thorough=False), Held)
