"""Notation that a checkpoint of format version 1 can hold is refused, and the upgrade spells out what it meant."""

import math

import numpy as np
import pytest

import eqc
from eqc.runtime.compilation.loader import of_text
from eqc.runtime.compilation.upgrade import upgraded
from support.claims import theory
from support.specs import (
    BATCH,
    BATCH_DATA,
    CAST,
    DATA,
    A,
    W,
    a,
    assert_close,
    b,
    c,
    cases,
    check,
    load,
    r,
    refusal,
    x,
    z,
)

CERTAIN = r"random w \in \mathbb{R} \sim \operatorname{Uniform}(2, 2)"
KERNEL, SQUARE = r"f[t] = \sum_i (t - r_i)^2", "f[a] = a^2"
CENTRED = r"h = r - \frac{1}{I} \sum_i r_i"


def refused_and_upgraded(case, cast, data):
    *lines, meant = case
    errors = refusal(cast, *lines).diagnostics
    assert [len(error.hints) for error in errors] == [2] * len(errors)
    spec = upgraded(of_text("\n".join([cast, *lines])))
    assert_close(load(spec.texts[spec.name]).evaluate("y", data), meant)


@cases(
    (CERTAIN, r"y = \mathbb{E}(w - a)^2", (2 - a) ** 2),
    (CERTAIN, r"y = \mathbb{E}\left(a w\right)^3", (2 * a) ** 3),
    (CERTAIN, r"y = \mathbb{E}[w - \mathbb{E}[w]]^2", 0),
    (CERTAIN, r"y = \mathbb{E}(w / a)^2", (2 / a) ** 2),
    (CERTAIN, r"y = \mathbb{E}(w - a)(w - b)", (2 - a) * (2 - b)),
    (r"y = 2\frac{1}{2} + 3 \tfrac14", 1.75),
    (r"y = \kappa + 1 \bmod 3", 3),
    (r"y = \kappa + N \bmod 2", 3),
    (r"y = \max_j z_j / \max_j x_j", (z / x.max()).max()),
    (r"y = \min_j z_j \cdot \max_k x_k", (z * x.max()).min()),
    (r"y = \sum_{j, k > 1} A_{jk}", A[:, 1:].sum()),
    (r"y = \sum_{j, k \ne 1} A_{jk}", A[:, 1:].sum()),
    (r"y = \mathbb{I}[\kappa!=2]", 1),
    (r"y = \mathbb{I}[5 = 2 \mod 3]", 0),
    (r"y = \mathbb{I}[5 \ne 2 \bmod 3]", 1),
    ("e = 3", r"y = \mathrm{e}^a", 3**a),
    (SQUARE, r"y = \nabla_a f(a) / a", 1),
    (SQUARE, r"y = \nabla_a f(b)", 0),
)
def test_two_senses(case):
    refused_and_upgraded(case, CAST, DATA)


@cases(
    (r"y = c {a + b}", c * (a + b)),
    (r"y = 2 {\color{red} a + b} + 2 \textcolor{red}{a - b}", 4 * a),
    (r"y = {a + b}^2 + {-a}^2 + {a b}^2", (a + b) ** 2 + a**2 + (a * b) ** 2),
    (r"y = c \underbrace{{\color{red} a + b}}_{h}", c * (a + b)),
    (r"y = a - {b + c}", a - b - c),
    (r"y = a / {b c}", a / (b * c)),
    (r"y = {WA}^T", (W @ A).T),
    (r"y = \exp{a + b}", np.exp(a + b)),
    (r"y = {\log a}^2", np.log(a) ** 2),
    (r"y = \sum_j {x_j + a}", (x + a).sum()),
    (r"y = {\kappa + 1}!", math.factorial(3)),
    (r"y = 2 {a + 3 {b + c}}", 2 * (a + 3 * (b + c))),
    (r"y = \mathbb{I}[\neg {a > 0 \land b > 0}]", 1),
    (r"h = 2 {a + b}", r"y = 3 {h + c}", 3 * (2 * (a + b) + c)),
    (r"\newcommand{\sq}[1]{{#1}^2}", r"y = \sq{a + b} + \sq{c}", (a + b) ** 2 + c**2),
    (r"\def\s{{a + b}}", r"\def\twice{2 \s}", r"y = e^\twice + \twice", np.exp(2 * (a + b)) + 2 * (a + b)),
)
def test_groups_that_do_not_show(case):
    refused_and_upgraded(case, CAST, DATA)


@cases(
    (CENTRED, r"y = \left. h_i \right|_{r_i = 0}", np.zeros(4)),
    (KERNEL, r"y_i = f[r]", np.zeros(4)),
    (KERNEL, r"y = f[2 r_i]", (r**2).sum()),
    (KERNEL, r"y = f[2 r_i] + f[a]", (r**2).sum() + ((a - r) ** 2).sum()),
    (r"y = {\sum_i r_i} + r", r.sum() + r),
)
def test_two_senses_over_examples(case):
    refused_and_upgraded(case, BATCH, BATCH_DATA)


@cases(
    (CERTAIN, r"y = \mathbb{E}[w - a]^2 + \mathbb{E}(w)^2 + \mathbb{E}(w - a) b", (2 - a) ** 2 + 4 + (2 - a) * b),
    (r"y = 2 \cdot \frac{1}{2} + 2 \times \frac{1}{2} + 2 \frac{a}{2}", 2 + a),
    (r"y = 1 + \kappa \bmod 2 + (\kappa + 1) \bmod 2", 2),
    (r"y = \max_j \frac{z_j}{\max_k x_k} + \min_j z_j \cdot \max_k A_{jk}", (z / x.max()).max() + (z * A.max(1)).min()),
    (r"y = \sum_{j, k : k > 1} A_{jk} + \sum_{j, k > j} A_{jk}", A[:, 1:].sum() + np.triu(A, 1).sum()),
    (r"y = \mathbb{I}[\kappa! = 2] + \mathbb{I}[\kappa != 2] + \mathbb{I}[5 \equiv 2 \bmod 3]", 2),
    (SQUARE, r"y = \nabla_a (f(a) / b) + \nabla_a f(a) / 2 + \nabla_a f(a b)", 2 * a / b + a + 2 * a * b**2),
    (r"y = {a + b} + 2 {a b} - {c^2} + {\frac{a}{b}}^2 + {a \over b}", a + b + 2 * a * b - c**2 + (a / b) ** 2 + a / b),
    (r"y = \sum_j {x_j z_j} + \exp{-a^2} + \log{a c} + {x^T} z", 2 * x @ z + np.exp(-(a**2)) + np.log(a * c)),
)
def test_one_reading(case):
    check(case)


@pytest.mark.parametrize("statement", [r"assume x \ne \mathbf{0}", r"claim x \ne z", r"claim a = a \quad x \ne 0"])
def test_unequal_tensors(statement):
    with pytest.raises(eqc.SpecError, match="some element differs"):
        theory(CAST + statement)
    spec = upgraded(of_text(CAST + statement))
    found, claims = theory(spec.texts[spec.name])
    stated = [*found.assumptions, *(part for claim in claims for part in claim.premises or [claim])]
    assert [(link.relation, len(link.left.axes)) for claim in stated for link in claim.links] == [(">", 1)]


def test_a_document_means_what_it_prints_and_says_so(tmp_path):
    (path := tmp_path / "paper.tex").write_text(r"""% eqc: given a, b \in \mathbb{R}
\[ 3 {\color{blue} a - b} = 3a - b \]
\[ {a + b}^2 = (a + b)^2 \]
""")
    verdicts = eqc.verify(path)
    assert [verdict.verdict for verdict in verdicts] == ["proved", "refuted"]
    assert [["taken not to group" in warning for warning in verdict.warnings] for verdict in verdicts] == [[True]] * 2
