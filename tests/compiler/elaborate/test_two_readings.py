"""Notation that authors use in two senses is refused, and the spellings that the refusal offers work."""

import numpy as np
import pytest

from support.specs import BATCH, CAST, A, S, a, b, c, cases, check, check_batch, p, r, refusal, v, x, z


@pytest.mark.parametrize(
    ("cast", "lines"),
    [
        *((CAST, [f"y = {formula}"]) for formula in (
            r"a / b c", r"a / bc", r"1 / 2a", r"a / b \cdot c", r"a / b (a + c)", r"a / 2 \log c", r"e^{a / 2 c}",
            r"\log a / c", r"\log a \cdot c", r"\sin 2a / c", r"\log(2 \pi)^{N/2}", r"\ln[a]^2", r"\log_2(a)^2",
            r"\tanh^{-1}(a)", r"\sigma^{-1}(a)", r"a(b)", r"A(x)", r"a[b]", r"A[x]", r"x(\kappa)",
            r"\prod_j x_j \, a", r"\prod_j x_j a b", r"\prod_j x_j / a", r"\prod_j x_j \odot z",
            r"\sum_j x_j + a + z_j", r"\sum_j x_j - a + b - 2 z_j", r"\sum_j (\sum_j x_j + z_j)",
            r"\frac{\partial}{\partial a} \sin(a) \cos(a)", r"\frac{d}{da} (a + 1) a", r"\nabla_x \|x\| \cdot z",
            r"\sqrt{S}", r"e^A", r"2^A", r"|A|", r"|W|", r"\|A\|", r"softmax[W]", r"\mathbb{E}[a]",
            r"a \qquad h = b", r"1e-3", r"a^10", r"x_1^2.5", r"N!!",
            r"A^T_{12}", r"W_{1,2}^\top", r"S^{-1}_{12}", r"\log a \sqrt{c}", r"\sum_j \sum_{j < k} A_{jk}",
        )),
        (CAST, [r"size I = 2", r"y = A + a^2 I"]),
        (CAST, [r"size I = 2", r"y = (I - A)^{-1}"]),
        (CAST, [r"size I = 2", r"y = A + \frac{I}{2}"]),
        (CAST, [r"size I = 2", r"y = A - (a I)"]),
        (CAST, [r"size I = 2", r"y = \mathcal{N}(x; z, a I)"]),
        (CAST, [r"\sigma = a", r"y = \sigma(a + b)"]),
        (CAST, [r"\boldsymbol{\sigma} = x", r"y = \sigma[2 z]"]),
        (CAST, [r"y_j = \sum_j x_j + z_j \quad j \in [N]"]),
        (CAST, [r"y_j = \sum_j x_j + z_j"]),
        (CAST, [r"f = x^T x", r"y = \nabla_x f \cdot z"]),
        (CAST, [r"f = a^2", r"y = \frac{\partial}{\partial a} f a"]),
        (CAST, [r"h = a^2", r"L[a] = h + a"]),
        (CAST, [r"h = a^2", r"g[t] = h t", r"L[a] = g[a]"]),
        (CAST, [r"h^t = t x \quad t \in [2]", r"y = h^T"]),
        (CAST, [r"size T = 2", r"h^{(t)} = t x \quad t \in [T]", r"y = h^T"]),
        (CAST, [r"size T = 2", r"y = (x^\top z)^T"]),
        (CAST, [r"x_d = a", r"y = \sum_{d=1}^N x_d"]),
        (CAST, [r"x_d = a", r"y_d = x_d \quad d \in [N]"]),
        (CAST, [r"d = 2", r"y = \frac{da}{db}"]),
        (CAST, [r"h = a, \quad y = b"]),
        (BATCH, [r"y = \sum_i v_{i1} + r"]),
        (BATCH, [r"y = 2 \sum_i r_i + a - r"]),
        (BATCH, [r"y_i = \sum_i r_i + r_i"]),
        (BATCH, [r"y = \prod_i r_i a"]),
        (BATCH, [r"y = \mathbb{E}[r_i]"]),
        (BATCH, [r"y = \mathbb{E}_i[r_i]"]),
        (BATCH, [r"y = \operatorname{Var}[r]"]),
        (BATCH, [r"given q_{train} \in \mathbb{R}"]),
        (BATCH, [r"r_{min} = \min_i r_i"]),
        (BATCH, [r"y = r^{(i)}"]),
        (CAST, [r"y = \sin^{(2)}(a)"]),
        (CAST, [r"T = x", r"y = a^T"]),
        (BATCH, [r"y = W W^T + a I"]),
    ],
    ids=lambda part: " ⏎ ".join(part) if isinstance(part, list) else "",
)  # fmt: skip
def test_refused_with_both_spellings(cast, lines):
    (error,) = refusal(cast, *lines).diagnostics
    assert error.labels[0].span.line == cast.count("\n") + 1 + len(lines)
    assert len(error.hints) == 2 or " or " in error.hints[0]


@cases(
    (r"y = (a / b) c", a / b * c),
    (r"y = \log[a] / c + \log[a / c]", np.log(a) / c + np.log(a / c)),
    (r"y = (\log(a))^2 + \log[(a)^2]", np.log(a) ** 2 + np.log(a**2)),
    (r"y = [A^\top]_{1,2} + (A_{1,2})^{-1} + A^{-1}_{22}", A[1, 0] + 1 / A[0, 1] + 1 / A[1, 1]),
    (r"y = \sum_j \sum_{k : j < k} A_{jk}", np.triu(A, 1).sum()),
    (r"y = \log^2(a)", np.log(a) ** 2),
    (r"y = \exp(a)^2", np.exp(2 * a)),
    (r"y = a \cdot (b) + a (b + c) + 2(a) + a(-b)", a * b + a * (b + c) + 2 * a - a * b),
    (r"\sigma = a", r"y = \sigma \cdot (a + b)", a * (a + b)),
    (r"y = a \prod_j x_j + \prod_j (x_j a)", (a + a**3) * x.prod()),
    (r"y = \prod_j \frac{x_j}{a}", x.prod() / a**3),
    (r"y = \sum_j (x_j + a + z_j)", (x + a + z).sum()),
    (r"y_j = (\sum_j x_j) + z_j", x.sum() + z),
    (r"y_j = \frac{p_j}{\sum_j p_j} + z_j", p + z),
    (r"f = x^T x", r"y = (\nabla_x f) \cdot z", 2 * x @ z),
    (r"y = A^{\odot 2} + S^{\odot 1} + \exp[A]", A**2 + S + np.exp(A)),
    (r"size I = 2", r"y = A + I \mathbf{1} \mathbf{1}^T", A + 2),
    (r"size I = 2", r"y = A + \frac{1}{I}", A + 0.5),
    (r"size I = 2", r"y = x + I", x + 2),
    (r"h[a] = a^2", r"L[a] = h[a] + a", r"y = L[b]", b**2 + b),
    (r"size T = 2", r"h^t = t x \quad t \in [T]", r"y = (h^{(T)})^\top z", 2 * x @ z),
    (r"size T = 2", r"y = (x^\top z)^{(T)} + (x^\top z)^\top", (x @ z) ** 2 + x @ z),
    (r"size T = 2", r"y = (1 - a)^T", (1 - a) ** 2),
    (r"x_d = a", r"y = \sum_{d=1}^N [x]_d + \sum_{j=1}^N x_d", x.sum() + 3 * a),
    (r"d = 2", r"y = \frac{\mathrm{d} a^2}{\mathrm{d} a} + \frac{a d}{b d} + \frac{d}{a}", 2 * a + a / b + 2 / a),
    (r"y = 1 \times 10^{-3} + 2 e - 3", 1e-3 + 2 * np.e - 3),
)
def test_each_reading_can_be_written(case):
    check(case)


@cases(
    (r"y = \sum_i (v_{i1} + r)", r.sum() + v[:, 0].sum()),
    (r"r_{\text{min}} = \min_i r_i", r"q_{i, \text{mn}} = r", r"y = q_{mn} - r_{min}", r - r.min()),
    (r"y = (\sum_i r_i) + r", r.sum() + r),
    (r"y = \prod_i a r", a**4 * r.prod()),
)
def test_each_reading_over_examples_can_be_written(case):
    check_batch(case)
