"""Notation that has a reading, but gets a warning; and the spellings that get none."""

import pytest
from specs import BATCH, CAST, load

import eqc

RANDOM = CAST + r"random w \in \mathbb{R} \sim \mathcal{N}(0, 1)"
KERNEL = BATCH + r"f[t] = \sum_i (t - r_i)^2"
SQUARE = CAST + "f[a] = a^2"
CENTRED = BATCH + r"h = r - \frac{1}{I} \sum_i r_i"


@pytest.mark.parametrize(
    ("cast", "doubtful", "words", "plain"),
    [
        (RANDOM, r"y = \mathbb{E}(w - a)^2", "expectation ends", r"y = \mathbb{E}[w - a]^2 + \mathbb{E}(w)^2"),
        (RANDOM, r"y = \mathbb{E}(w - a)(w - b)", "expectation ends", r"y = \mathbb{E}(w - a) \cdot (w - b)"),
        (CAST, r"y = 2\frac{1}{2}", "mixed number", r"y = 2 \cdot \frac{1}{2} + 2 \times \frac{1}{2} + 2 \frac{a}{2}"),
        (CAST, r"y = \kappa + 1 \bmod 3", "only 1 is divided", r"y = 1 + \kappa \bmod 3 + (\kappa + 1) \bmod 3"),
        (CAST, r"y = \max_j z_j / \max_j x_j", "inside the max", r"y = \max_j \frac{z_j}{\max_k x_k}"),
        (CAST, r"y = \min_j z_j \cdot \max_k x_k", "inside the min", r"y = \min_j z_j \cdot \max_k A_{jk}"),
        (CAST, r"y = \sum_{j, k > 1} A_{jk}", "and not j", r"y = \sum_{j, k : k > 1} A_{jk} + \sum_{j, k > j} A_{jk}"),
        (CAST, r"y = \sum_{j, k \ne 1} A_{jk}", "and not j", r"y = \sum_{j, k \ne j} A_{jk}"),
        (CAST, r"y = \mathbb{I}[\kappa!=2]", "a factorial", r"y = \mathbb{I}[\kappa! = 2]"),
        (CAST, r"y = \mathbb{I}[\kappa = 1 \mod 3]", "right side", r"y = \mathbb{I}[1 = \kappa \bmod 3]"),
        (CAST + "e = 3", r"y = \mathrm{e}^a", "own e", r"y = e^a"),
        (
            SQUARE,
            r"y = \nabla_a f(a) / b",
            "whole quotient",
            r"y = \nabla_a (f(a) / b) + \frac{\partial f(a) / b}{\partial a}",
        ),
        (SQUARE, r"y = \nabla_a f(b)", "derivative is 0", r"y = \nabla_a f(a b) + \nabla_c f(b)"),
        (CENTRED, r"y = \left. h_i \right|_{r_i = 0}", "every example", r"y = \left. h_i \right|_{r = 2 r_i}"),
        (KERNEL, r"y_i = f[r]", "runs over the examples", r"y = f[r]"),
        (KERNEL, r"y = f[r_i]", "runs over the examples", r"y_i = f[a]"),
    ],
)
def test_a_warning_and_how_to_avoid_it(cast, doubtful, words, plain):
    with pytest.raises(UserWarning, match=words):
        load(cast, doubtful)
    load(cast, plain)


def test_a_verdict_has_the_warnings_of_its_claim_and_of_its_section(tmp_path):
    (path := tmp_path / "notes.eq").write_text(r"""given \mathbf{x} \in \mathbb{R}^2
assume x \ne \mathbf{0}
claim 2\frac{1}{2} = 1
claim x_1 = x_1
""")
    first, second = eqc.verify(path)
    assert [len(first.warnings), len(second.warnings)] == [2, 1]
    assert "every element differs" in second.warnings[0]
