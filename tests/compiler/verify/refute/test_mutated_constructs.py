"""For each construct of a claim, a slip in a true claim that makes it false is refuted, and is never proved.

A slip is made in one plain formula within the claim, and the compiled model says whether it changes that formula's
value. The prover is given every such mutant, whatever the search makes of it.
"""

import random
import re
import warnings
from itertools import chain, islice

import numpy as np
import pytest

import eqc
from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held
from eqc.grammar.diagnostics import SpecError
from support.claims import theory
from support.slips import SLIPS, slipped

CAST = r"""size n, m, K
given A, B, C \in \mathbb{R}^{n \times n}
given W \in \mathbb{R}^{m \times n}
given J_k \in \mathbb{R}^{n \times n} \quad k \in [K]
given P, S \in \operatorname{SPD}(n)
given u, v \in \mathbb{R}^n
given y \in \mathbb{R}^m
given t, c \in \mathbb{R}
given s \in \mathbb{R}_{>0}
"""
SIZES = {"n": 3, "m": 2, "K": 3}
NORMAL = r"random x \in \mathbb{R}^n \sim \mathcal{N}(u, P)"
DENSITY = r"given x, z \in \mathbb{R}^n" "\n" r"given p(x, z), q(z | x)"
FUNCTIONS = r"given g, h : \mathbb{R} \to \mathbb{R}"
VECTOR = r"given w \in \mathbb{R}^n"
OVER_W = r"_{w \in \mathbb{R}^n}"

TRUTHS = {
    "kronecker": [
        ("", r"(A \otimes W)^T = @", r"A^T \otimes W^T"),
        ("", r"(A \otimes B)^{-1} (u \otimes v) = @", r"(A^{-1} u) \otimes (B^{-1} v)"),
        ("", r"\det(A \otimes W W^T) = @", r"(\det A)^m (\det(W W^T))^n"),
    ],
    "vec": [
        ("", r"\operatorname{vec}(A C B) = @", r"(B^T \otimes A) \operatorname{vec}(C)"),
        ("", r"\operatorname{tr}(A B) = @", r"\operatorname{vec}(A^T)^T \operatorname{vec}(B)"),
    ],
    "dots": [
        ("", r"u_1 v_1 + u_2 v_2 + \dots + u_n v_n = @", r"\sum_{j=1}^{n} u_j v_j"),
        ("", r"(1 - t) (1 + t + t^2 + \dots + t^K) = @", r"1 - t^{K + 1}"),
    ],
    "products": [
        ("", r"\det(J_1 J_2 \cdots J_K) = @", r"\prod_{k=1}^{K} \det J_k"),
        ("", r"\left(A \prod_{k=1}^{K} J_k\right)^T = @", r"J_K^T J_{K-1}^T \cdots J_1^T A^T"),
    ],
    "differentials": [
        ("", r"\mathrm{d}(A^{-1}) = @", r"-A^{-1} (\mathrm{d}A) A^{-1}"),
        ("", r"\mathrm{d}(u^T A^T A u) = @", r"2 u^T A^T (\mathrm{d}A) u"),
    ],
    "composition": [(FUNCTIONS, r"\frac{d}{dt} (g \circ h)(c t) = (@) \cdot g'(h(c t)) h'(c t)", "c")],
    "limits": [
        ("", r"\lim_{h \to 0} \frac{(A + h B)^{-1} - A^{-1}}{h} = @", r"-A^{-1} B A^{-1}"),
        ("", r"\lim_{N \to \infty} (1 + \frac{t - c}{N})^{2 N} = @", r"e^{2 (t - c)}"),
        ("", r"\lim_{r \to \infty} \frac{1}{r} \log(e^{r t} + e^{r c}) = @", r"\frac{1}{2} (t + c + |t - c|)"),
    ],
    "orders": [
        ("", r"\log(1 + 2 c t) = @ + O(t^3) \quad \text{as } t \to 0", r"2 c t - 2 c^2 t^2"),
        ("", r"(A + t B)^{-1} = @ + o(t) \quad \text{as } t \to 0", r"A^{-1} - t A^{-1} B A^{-1}"),
    ],
    "proportions": [("", r"\mathcal{N}(t; c, 1) \propto \exp[@]", r"c t - \frac{t^2}{2}")],
    "approximations": [("", r"@ \approx 4.28319", r"2 \pi - 2")],
    "extrema": [
        ("", rf"\operatorname{{argmin}}{OVER_W} (\|A w - u\|^2 + s \|w\|^2) = @", r"(A^T A + s \mathbf{I})^{-1} A^T u"),
        ("", rf"\max{OVER_W} (2 u^T A w - w^T P w) = @", r"u^T A P^{-1} A^T u"),
        ("", r"\min_{w \in \mathbb{R}} (e^w - s w) = @", r"s - s \log s"),
    ],
    "implications": [
        ("", r"\nabla_u \|A u - v\|^2 = 0 \implies A^T A u = @", r"A^T v"),
        ("", r"A u = c u \implies @ = (c^2 + 2 c) u", r"A A u + 2 A u"),
    ],
    "witnesses": [("", r"A^T u + z v = @ + c v \quad \text{for some } z \in \mathbb{R}", r"A^T u")],
    "integrals": [
        ("", r"\int_{\mathbb{R}^n} (A w) w^T \mathcal{N}(w; u, P) \, dw = @", r"A P + A u u^T"),
        (VECTOR, r"\int \mathcal{N}(v; A w, S) \mathcal{N}(w; u, P) \, dw = \mathcal{N}(v; @, S + A P A^T)", r"A u"),
    ],
    "densities": [(DENSITY, r"\int p(x | z) p(z) (t + c) \, dz = (@) \cdot p(x)", r"t + c")],
    "laws": [
        (NORMAL, r"A x + v \sim \mathcal{N}(@, A P A^T)", r"A u + v"),
        (NORMAL, r"A x + v \sim \mathcal{N}(A u + v, @)", r"A P A^T"),
        (NORMAL, r"2 u - x \overset{d}{=} x + (@) - u + v", r"u - v"),
    ],
}  # fmt: skip
SWAPS = [(r"\bA\b(.*?)\bB\b", r"B\1A"), (r"\bu\b(.*?)\bv\b", r"v\1u"), (r"\^\{-1\}", ""), (r"\bn\b", "m")]
ALL_SLIPS = [*chain(*SLIPS.values()), *SWAPS]


def data():
    rng, (n, m, k) = np.random.default_rng(0), SIZES.values()
    shapes = dict.fromkeys("ABCPS", (n, n)) | {"W": (m, n), "J": (k, n, n), "u": n, "v": n, "y": m, "t": (), "c": ()}
    values = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    return values | {name: values[name] @ values[name].T + np.eye(n) for name in "PS"} | {"s": 1.7}


def differs(formula, mutant):
    """A differential is any matrix. False if the mutant cannot be read, or its shape or its indices do not fit."""
    gap = re.sub(r"\\mathrm\{d\}A", "C", rf"\mathrm{{gap}} = \left({formula}\right) - \left({mutant}\right)")
    try:
        with warnings.catch_warnings(action="ignore"):
            model = eqc.loads(CAST + gap, set=SIZES, backend="numpy", dtype="float64")
            return np.abs(model.evaluate("gap", data())).max() > 1e-7
    except eqc.Error:
        return False


def stated(declarations, claim, formula):
    known, (found,) = theory(f"{CAST}{declarations}\nclaim {claim.replace('@', formula)}")
    return known, found


def false_mutants(construct):
    found = [(truth, mutant) for truth in TRUTHS[construct] for mutant in dict.fromkeys(slipped(truth[2], ALL_SLIPS))]
    for (declarations, claim, formula), mutant in random.Random(construct).sample(found, len(found)):
        if differs(formula, mutant):
            try:
                yield stated(declarations, claim, mutant)
            except SpecError:
                continue


def outcomes(method, seconds, known, claim):
    return (Attempt(method, link, seconds, seconds).run(known, claim) for link in range(len(claim.links)))


def check_mutants(construct, first, last):
    mutants = list(islice(false_mutants(construct), first, last))
    assert mutants
    for mutant in mutants:
        assert not all(outcomes(Method.PROVE, 0.3, *mutant)), mutant[1].span.text
        searches = chain(outcomes(Method.QUICK, 30, *mutant), outcomes(Method.THOROUGH, 30, *mutant))
        assert any(isinstance(found, Counterexample) for found in searches), mutant[1].span.text


@pytest.mark.parametrize("construct", ["kronecker", "differentials", "limits", "extrema", "laws"])
def test_no_false_mutant_survives(construct):
    check_mutants(construct, 0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("construct", TRUTHS)
def test_nor_do_more(construct):
    check_mutants(construct, 1, 3)


@pytest.mark.slow
@pytest.mark.parametrize("construct", TRUTHS)
def test_the_claims_that_are_mutated_hold(construct):
    for truth in TRUTHS[construct]:
        assert all(isinstance(found, Held) for found in outcomes(Method.QUICK, 30, *stated(*truth))), truth
