"""Links about distributions, and what their refutations show."""

import re
from dataclasses import replace

import pytest

from eqc.compiler.ir.theory import Relation
from eqc.compiler.verify.refute import Counterexample, Held, search
from support.claims import theory

CAST = r"""size n
given A \in \mathbb{R}^{n \times n}
given Q \in \operatorname{Orth}(n)
given p \in (0, 1)
random x, y \in \mathbb{R} \sim \mathcal{N}(0, 1)
random z \in \mathbb{R}^n \sim \mathcal{N}(0, 1)
random u, v \in (0, 1) \sim \operatorname{Uniform}
random a, b \in \{0, 1\} \sim \operatorname{Bernoulli}(p)
random c, d \in \{0, 1\} \sim \operatorname{Bernoulli}(1 / 2)
random k \in [6] \sim \operatorname{Uniform}
random r, s \in \mathbb{R}
"""


def searched(left, right=None, is_thorough=False):
    """With no `right`, the link says that the left side is normal."""
    known, (claim,) = theory(rf"{CAST}claim {left} \overset{{d}}{{=}} {right or left}")
    link = claim.links[0] if right else replace(claim.links[0], relation=Relation.NORMAL)
    return search(known, replace(claim, links=(link,)), link, 30, is_thorough)


@pytest.mark.slow
@pytest.mark.parametrize(
    "sides",
    [
        ("x + y", r"\sqrt{2} x"),
        ("Q z", "z"),
        ("u", "1 - v"),
        (r"\max(u, v)", r"\sqrt{u}"),
        ("a b", r"\min(a, b)"),
        ("k", "7 - k"),
        ("x y", r"\frac{x^2 - y^2}{2}"),
        ("(2 c - 1) r", "(1 - 2 d) r"),
        ("A z + x",),
        ("(2 c - 1) |x|",),
        (r"\sqrt{-2 \log u} \cos[2 \pi v]",),
    ],
    ids=" ≐ ".join,
)
def test_a_true_link_holds(sides):
    assert isinstance(searched(*sides, is_thorough=True), Held)


@pytest.mark.parametrize(
    ("sides", "left", "right", "detail"),
    [
        (("u", "v^2"), "1/2", "1/3", "these are the means of the sides"),
        (("x + y", "2 x"), "2", "4", "these are the variances of the sides"),
        (("x^2 - 1", "1 - x^2"), "8", "-8", "these are the central moments of order 3 of the sides"),
        (("x y", "x"), "9", "3", "these are the central moments of order 4 of the sides"),
        (
            ("2 c - 1",),
            "1",
            "3",
            "these are its central moment of order 4, and that of a normal law with its covariance",
        ),
        (
            (r"\sqrt{3} (\mathbb{I}[k = 1] - \mathbb{I}[k = 6])",),
            "9",
            "15",
            "these are its central moment of order 6, and that of a normal law with its covariance",
        ),
    ],
)
def test_a_refutation_shows_the_moment_that_differs(sides, left, right, detail):
    found = searched(*sides)
    assert (found.left, found.right, found.detail) == (left, right, detail)


@pytest.mark.parametrize(
    "sides",
    [
        ("A z", "A^T z"),
        ("z", r"x \mathbf{1}_n"),
        ("a + b", "2 a"),
        ("r", "-r"),
        (r"\begin{bmatrix} x \\ (2 c - 1) x \end{bmatrix}",),
        (r"\frac{1}{u}", r"\frac{2}{u}"),
    ],
    ids=" ≐ ".join,
)
def test_a_false_link_is_refuted(sides):
    assert isinstance(searched(*sides, is_thorough=True), Counterexample)


def test_a_claim_that_holds_only_for_normal_densities_is_refuted_by_a_mixture():
    known, (claim,) = theory(
        "given z \\in \\mathbb{R}\ngiven p(z)\nclaim \\mathbb{E}_{p(z)}[(z - \\mathbb{E}_{p(z)}[z])^3] = 0"
    )
    found = search(known, claim, claim.links[0], 30, False)
    assert re.fullmatch(r"\(t\) ↦ \d/\d N\(t; 0, 1\) \+ \d/\d N\(t; 1, 1\)", found.values["p(z)"])
    assert found.remarks == ("it holds for normal densities",)
