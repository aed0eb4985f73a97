"""A true claim with one slip in it is refuted, and never proved, if the slip changes a value.

The compiled model says whether it does. That shares no calculus and no arithmetic with the refuter or the prover.
"""

import random
import re
import warnings

import numpy as np
import pytest

import eqc
from eqc.compiler.verify.prove import prove
from eqc.compiler.verify.refute import Counterexample, search
from support.claims import theory
from support.slips import SLIPS, slipped

CAST = r"""size n, m, N
param A, B \in \mathbb{R}^{n \times n} \sim \mathcal{N}(0, 1)
param W \in \mathbb{R}^{m \times n} \sim \mathcal{N}(0, 1)
param u, v \in \mathbb{R}^n \sim \mathcal{N}(0, 1)
param y \in \mathbb{R}^m \sim \mathcal{N}(0, 1)
param r \in \mathbb{R}^N \sim \mathcal{N}(0, 1)
param w, x \in \mathbb{R} \sim \mathcal{N}(0, 1)
param b \in (0, 1)^N \sim \operatorname{Uniform}(0.1, 0.9)
"""
SIZES = {"n": 3, "m": 2, "N": 4}
RECURRENCE = r"""h_0 = x
h_t = \tanh(w h_{t-1} + r_t) \quad t \in [N]
"""
LAYERS = r"""f_0 = u
f_k = A \operatorname{ReLU}[f_{k-1}] + v \quad k \in [N]
\ell = \|f_N\|^2
"""
TRUTHS = [
    ("", r"\nabla_u (u^T A u)", r"(A + A^T) u", ""),
    ("", r"\nabla_W \|W u - y\|^2", r"2 (W u - y) u^T", ""),
    ("", r"\nabla_A \operatorname{tr}[B A^{-1}]", r"-(A^{-1})^T B^T (A^{-1})^T", ""),
    ("", r"\nabla_A \log \det[A^T A + \mathbf{I}]", r"2 A (A^T A + \mathbf{I})^{-1}", ""),
    ("", r"(A + u v^T)^{-1}", r"A^{-1} - \frac{A^{-1} u v^T A^{-1}}{1 + v^T A^{-1} u}", ""),
    ("", r"[A^T B]_{jk}", r"\sum_{l=1}^{n} A_{l,j} B_{l,k}", r"j \in [n], k \in [n]"),
    (
        "s = \\operatorname{softmax}[u]\n",
        r"\frac{\partial s_j}{\partial u_k}",
        r"s_{j} \cdot (\delta_{jk} - s_{k})",
        r"j \in [n], k \in [n]",
    ),
    ("", r"\frac{\partial^2}{\partial x^2} \sigma(w x)", r"w^2 \sigma'(w x) \cdot (1 - 2 \sigma(w x))", ""),
    ("", r"D_{KL}[\mathcal{N}(x, b_1) \| \mathcal{N}(w, 1)]", r"\frac{1}{2} (b_1 + (x - w)^2 - 1 - \log[b_1])", ""),
    ("", r"\sum_{k=1}^{N} r_k", r"\left(\sum_{k=1}^{t-1} r_{k}\right) + \sum_{k=t}^{N} r_{k}", r"t \in [N]"),
    (
        "",
        r"1 - \prod_{s=1}^{t} (1 - b_s)",
        r"\sum_{j=1}^{t} \left(b_{j} \prod_{s=j+1}^{t} (1 - b_{s})\right)",
        r"t \in [N]",
    ),
    (
        RECURRENCE,
        r"\frac{\partial h_N}{\partial h_{t-1}}",
        r"w \cdot (1 - h_{t}^2) \frac{\partial h_N}{\partial h_{t}}",
        r"t \in [N]",
    ),
    (
        RECURRENCE,
        r"\frac{\partial h_N}{\partial w}",
        r"\sum_{j=1}^{N} \left(w^{N-j} h_{j-1} \prod_{s=j}^{N} (1 - h_{s}^2)\right)",
        "",
    ),
    (
        LAYERS,
        r"\frac{\partial \ell}{\partial f_{k-1}}",
        r"\mathbb{I}[f_{k-1} > 0] \odot A^T \frac{\partial \ell}{\partial f_{k}}",
        r"k \in [N]",
    ),
    (
        LAYERS,
        r"\frac{\partial \ell}{\partial A}",
        r"\sum_{k=1}^{N} \frac{\partial \ell}{\partial f_{k}} \operatorname{ReLU}[f_{k-1}]^T",
        "",
    ),
]


def mutants(kind):
    """Each truth with each slip of this kind in each position of its right side, shuffled."""
    found = {
        (definitions, left, mutant, quantifier): None
        for definitions, left, right, quantifier in TRUTHS
        for mutant in slipped(right, SLIPS[kind])
    }
    return random.Random(kind).sample(list(found), len(found))


def quantified(text, quantifier):
    return rf"{text} \quad {quantifier}" if quantifier else text


def differs(definitions, left, right, quantifier):
    """Raises eqc.Error if the slip leaves shapes that do not fit, or an index out of range."""
    at = ",".join(re.findall(r"(\w) \\in", quantifier))
    gap = rf"\mathrm{{gap}}_{{{at}}}" if at else r"\mathrm{gap}"
    spec = quantified(rf"{CAST}{definitions}{gap} = \left({left}\right) - \left({right}\right)", quantifier)
    with warnings.catch_warnings(action="ignore"):
        model = eqc.loads(spec, set=SIZES, backend="numpy", dtype="float64")
        return np.abs(model.evaluate("gap", {})).max() > 1e-7


def stated(definitions, left, right, quantifier):
    known, (claim,) = theory(quantified(f"{CAST}{definitions}claim {left} = {right}", quantifier))
    return known, claim, claim.links[0]


def check_mutants(kind, most):
    killed = 0
    for mutant in mutants(kind):
        try:
            if not differs(*mutant):
                continue
        except eqc.Error:
            continue
        assert prove(*stated(*mutant), seconds=0.4) is None, mutant
        assert any(isinstance(search(*stated(*mutant), 30, deep), Counterexample) for deep in (False, True)), mutant
        if (killed := killed + 1) == most:
            return
    pytest.fail(f"fewer than {most} slips of this kind change a value")


@pytest.mark.parametrize("kind", SLIPS)
def test_no_mutant_that_differs_in_value_survives(kind):
    check_mutants(kind, 2)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SLIPS)
def test_nor_do_many_more(kind):
    check_mutants(kind, 6)


@pytest.mark.slow
@pytest.mark.parametrize("truth", TRUTHS, ids=range(len(TRUTHS)))
def test_the_claims_that_are_mutated_are_true(truth):
    assert not differs(*truth)
    assert not isinstance(search(*stated(*truth), 30, False), Counterexample)
