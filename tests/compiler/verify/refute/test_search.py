"""The search alone, without the prover: it refutes each `refute` in claims/, and no `claim`."""

from pathlib import Path

import pytest

from eqc.compiler.ir.theory import Claim
from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held, Inconclusive, search
from support.claims import sections, theory

AMPLE = 300
"""Seconds. The search counts its work, so with time to spare it does the same on any machine."""
DEAR = ("extrema.eq", "implications.eq", "limits.eq")
"""Their true claims get the thorough search only if the quick one finds no point."""
CAST = r"""size m, n
given A, B \in \mathbb{R}^{n \times n}
given W \in \mathbb{R}^{m \times n}
given u, v \in \mathbb{R}^n
given x, y \in \mathbb{R}
"""


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.name, marks=() if path.stem in ("precision", "peaks") else pytest.mark.slow)
        for path in sorted(Path(__file__).with_name("claims").glob("*.eq"))
    ],
)
def test_false_claims_are_refuted_and_true_ones_are_not(name):
    wrong = []
    for section in sections((Path(__file__).with_name("claims") / name).read_text(encoding="utf-8")):
        for claim in section.claims:
            assert isinstance(claim, Claim), claim.errors
            assert len(claim.links) == 1
            outcome = Attempt(Method.QUICK, 0, AMPLE, AMPLE).run(section.theory, claim)
            is_enough = name in DEAR and claim.keyword == "claim" and isinstance(outcome, Held)
            if not (isinstance(outcome, Counterexample) or is_enough):
                outcome = Attempt(Method.THOROUGH, 0, AMPLE / 10, AMPLE / 10).run(section.theory, claim)
            if not isinstance(outcome, Held if claim.keyword == "claim" else Counterexample):
                wrong.append((claim.span.text, outcome))
    assert wrong == []


def searched(text):
    known, (claim,) = theory(f"{CAST}claim {text}")
    return search(known, claim, claim.links[0], AMPLE, False)


@pytest.mark.parametrize(
    ("claim", "remark"),
    [
        (r"\frac{\partial}{\partial x} \cos x = \sin x", "the sides differ by a sign"),
        (r"\nabla_u \|u\|^2 = u", "the sides differ by a constant factor: left = 2 × right"),
        (r"\operatorname{tr}[x \mathbf{I}_n] = x", "the sides differ by a constant factor: left = n × right"),
        (r"x \cdot (1 + 10^{-30}) = x", "the sides differ by a constant factor: left = (1 + 1e-30) × right"),
        (r"\log[2 e^x] = x", "the sides differ by an added constant: left = right + log 2"),
        (r"\nabla_A (u^T A v) = v u^T", "the sides differ by a transpose"),
        (r"\frac{\partial}{\partial u} (W u) = W", "the sides differ by a transpose"),
        (r"\nabla_u (u^T A u) = 2 A u", "it holds if A is symmetric"),
        (r"(A B)^{-1} = A^{-1} B^{-1}", "it holds if A and B commute"),
        (r"\sqrt{x^2} = x", "it holds if x is positive"),
        (r"\operatorname{tr}[W^T W] \cdot m = \|W\|_F^2 n", "it holds if m = n, for square matrices"),
        (r"e^x \le 1 + x", "it holds the other way round, with ≥"),
        (r"\sum_{j=1}^{k} u_j = \sum_{j=1}^{\min(k, n - 1)} u_j \quad k \in [n]", "it fails only at k = n"),
    ],
)
def test_a_refutation_says_what_would_mend_the_claim(claim, remark):
    assert searched(claim).remarks == (remark,)


def test_a_remark_that_holds_only_by_chance_is_not_made():
    assert searched(r"\sin x = x").remarks == ()


def test_a_counterexample_has_the_least_sizes_and_plain_numbers():
    found = searched(r"[A B]_{jk} = [B A]_{jk}")
    assert found.sizes == {"n": 2}
    assert set("".join(found.values.values())) <= set("[], 01")
    assert {found.left, found.right} == {"0", "1"}


def test_a_difference_beyond_the_digits_shown_is_given():
    assert searched(r"e^x = e^x + 10^{-30}").detail == "left − right = -1e-30"


@pytest.mark.parametrize(
    ("claim", "left", "right", "detail"),
    [
        (r"\lim_{h \to 0} \frac{|h|}{h} = 1", "no limit", "1", "it tends to -1 from below, but to 1 from above"),
        (
            r"e^x = 1 + x + O(x^3) \quad \text{as } x \to 0",
            "1/2 ε^2 + …",
            "ε^3",
            "with x = ε and ε ↓ 0, their ratio grows without bound",
        ),
        (
            r"\operatorname{argmin}_{w \in \mathbb{R}} (w - 1)^2 = 3",
            "1",
            "3",
            "the objective is better by 4 at the left",
        ),
        (
            r"\max_{w \in \mathbb{R}} (2 w - e^w) < -1",
            "at least -0.613706…",
            "-1",
            "that is the value at w = 0.693147…",
        ),
        (
            r"t + 2 < 0 \quad \text{for some } t \in [1, 2]",
            "3.00000…",
            "0",
            "it holds for no t, and comes nearest at t = 1.00000…",
        ),
    ],
)
def test_a_limit_or_an_extremum_that_fails_is_explained(claim, left, right, detail):
    found = searched(claim)
    assert (found.left, found.right, found.detail, found.values) == (left, right, detail, {})


def test_a_large_size_is_found_and_brought_down_to_the_first_that_fails():
    known, (claim,) = theory("size n\n" r"claim \sum_{k=1}^n \frac{1}{k} \le 8")
    assert search(known, claim, claim.links[0], AMPLE / 10, True).sizes == {"n": 1674}


def test_a_claim_whose_premise_was_never_met_is_not_said_to_hold():
    known, (claim,) = theory(rf"{CAST}claim x^2 + 1 = 0 \implies y = 3")
    assert isinstance(Attempt(Method.QUICK, 0, AMPLE, AMPLE).run(known, claim), Inconclusive)


def test_an_order_is_not_refuted_by_a_value_that_it_only_holds_for_some_of():
    claim = r"e^x = 1 + c x + O(x^2) \quad \text{as } x \to 0 \quad \text{for some } c \in \mathbb{R}"
    assert isinstance(searched(claim), Inconclusive)


def test_a_claim_that_is_nowhere_defined_is_not_said_to_hold():
    assert searched(r"\log[-1 - x^2] = y") == Inconclusive("a side is undefined at every point that was tried")


@pytest.mark.parametrize(
    "claim",
    [
        r"\sum_{k=0}^{\infty} (2^{-k} + \exp[-(k - 50000)^2]) > 3",
        r"\sum_{k=1}^{\infty} \frac{1}{\sqrt{k}} > 0",
        r"\sum_{k=1}^{\infty} \frac{1}{\sqrt{k}} \left(\frac{1}{k} + \frac{1}{1000}\right) > 3",
        r"\sum_{k=1}^{\infty} \frac{\sigma(10^6 - k)}{k^2} < \frac{\pi^2}{6} - 10^{-7}",
        r"\min_{w \in \mathbb{R}} (w^2 - 30 \exp[-30 (w - 3)^2]) < -1",
        r"\min_{w \in \mathbb{R}} (w^2 - 2 \cdot \mathbb{I}[3 w = 1]) < -1",
        r"\operatorname{argmax}_{w \in \mathbb{R}} 4 w^2 = \operatorname{argmax}_{w \in \mathbb{R}} \tanh[4 w^2]",
        r"\lim_{x \to \infty} \max(0, \log \log \log x - 3) = \infty",
        r"\int_0^{\infty} \int_0^1 (\exp[-t - s t] + \exp[-(t - s - 300)^4]) \, ds \, dt > 2",
    ],
)
def test_a_true_claim_whose_value_cannot_be_vouched_for_is_left_open(claim):
    known, (stated,) = theory(f"claim {claim}")
    assert isinstance(search(known, stated, stated.links[0], AMPLE, True), Inconclusive)


@pytest.mark.parametrize(
    ("claim", "outcome"),
    [
        (r"\operatorname{erf}[\operatorname{inverse erf}[x]] = x", Held),
        (r"\operatorname{normal quantile}[x] = -\operatorname{normal quantile}[1 - x]", Held),
        (r"\frac{d}{dx} \operatorname{erf}[\operatorname{inverse erf}[x]] = 1", Held),
        (r"\operatorname{largest modulus}[2 A] = 2 \operatorname{largest modulus}[A^T]", Held),
        (r"\operatorname{largest modulus}[x \mathbf{I}_n] = |x|", Held),
        (r"\operatorname{largest modulus}[A] = \|A\|_2", Counterexample),
        (r"\operatorname{normal quantile}[x] = \operatorname{inverse erf}[2 x - 1]", Counterexample),
    ],
)
def test_a_function_that_takes_an_iteration_is_exact_in_a_claim(claim, outcome):
    assert isinstance(searched(claim), outcome)


def test_a_failure_that_cannot_be_confirmed_is_not_passed_over():
    """Only at x = 0 is the assumption exact, and there the claim holds."""
    known, (claim,) = theory(rf"{CAST}assume \sin^2 x + \cos^2 x = 1" "\n" r"claim x \tanh[10^6 + y^2] = 0")
    assert isinstance(search(known, claim, claim.links[0], AMPLE, False), Inconclusive)
