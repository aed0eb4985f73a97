"""What the notation of claims means. The refuter, which only evaluates, is the judge of each statement."""

import numpy as np
import pytest

import eqc
from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held
from support.claims import sections, theory
from support.examples import CLASSIFIER, clusters

MATRICES = r"""size n, m
given A, B \in \mathbb{R}^{n \times n}
given W \in \mathbb{R}^{m \times n}
given \mathbf{x} \in \mathbb{R}^n
given a, b \in \mathbb{R}
given f : \mathbb{R}^m \to \mathbb{R}
"""
JOINT = r"""size M, N
given p(x, z), q(z | x) \quad x \in [M], z \in [N]
given g \in \mathbb{R}^N
"""
CHAIN = r"""size A, B, C
given p(a), p(b | a), p(c | b) \quad a \in [A], b \in [B], c \in [C]
"""
SMOOTH = r"""size M
given \theta, \theta' \in \mathbb{R}
given \Pr(x | \theta), \pi_\theta(x) \quad x \in [M]
J[\theta] = \pi_\theta(1)
"""
RANDOM = r"""given a \in \mathbb{R}
random u \in \mathbb{R} \sim \mathcal{N}(a, 1)
random w \in \mathbb{R} \sim \mathcal{N}(2 u, 1)
random k \in [4] \sim \operatorname{Uniform}
random x, y \in \mathbb{R}
random v_j \in \mathbb{R} \quad j \in [2]
"""


def outcomes(method, text):
    found, (claim,) = theory(text)
    return {type(Attempt(Method(method), link, 60, 60).run(found, claim)) for link in range(len(claim.links))}


def pairs(cast, *table):
    return [pytest.param(cast, true, false, id=true) for true, false in table]


@pytest.mark.parametrize(
    ("cast", "true", "false"),
    [
        *pairs(
            MATRICES,
            (r"[A B]_{jk} = \sum_l A_{jl} B_{lk}", r"[A B]_{jk} = \sum_l A_{kl} B_{lj}"),
            (r"\delta_{jk} = 0 \quad j, k \in [n], j \ne k", r"\delta_{jk} = 0 \quad j, k \in [n]"),
            (r"|a| = a \quad a > 0", r"|a| = a \quad b > 0"),
            (r"\sum_j x_j = x_1 + x_2 \quad \text{if } n = 2", r"\sum_j x_j = x_1 \quad \text{if } n = 2"),
            (r"A - A = 0", r"A - A = a - a"),
            (r"\frac{\partial x}{\partial x} = I", r"\frac{\partial x}{\partial x} = \mathbf{1}"),
            (r"x \le \|x\|", r"x \le a"),
            (r"(W^T)^T = W", r"W^T = W"),
            (r"W W^T \succeq 0", r"W W^T \succ 0"),
            (r"\sigma(a) \in (0, 1)", r"\operatorname{ReLU}[a] \in (0, \infty)"),
            (r"e^{a + b} \propto_a e^a", r"e^{a + b} \propto_{a, b} e^a"),
            (r"(a + b)^2 = a^2 + 2 a b + \text{const}_a", r"(a + b)^2 = a^2 + \text{const}_a"),
            (r"\nabla_x f(W x) = W^T \nabla f(W x)", r"\nabla_x f(2 W x) = W^T \nabla f(2 W x)"),
            (r"\int_0^1 a \, da = 0.5", r"\int_0^1 a \, db = 0.5"),
            (r"\sum_{k=1}^\infty 2^{-k} = 1", r"\sum_{k=0}^\infty 2^{-k} = 1"),
        ),
        *pairs(
            JOINT,
            (r"p(z | x) p(x) = p(z, x)", r"p(x | z) p(x) = p(z, x)"),
            (r"\sum_{z'} p(x = 1, z') = p(x = 1)", r"\sum_{x'} p(x', z = 1) = p(x = 1)"),
            (r"\sum_z q(z | x) = 1", r"\sum_x q(z | x) = 1"),
            (r"\sum_z g_z + p(z = 1) = p(z = 1) + \sum_z g_z", r"\sum_z g_z + p(z) = \sum_z g_z"),
            (r"\sum_z g_z + \mathbb{E}_{p(z)}[g_z] = \sum_z (1 + p(z)) g_z", r"\mathbb{E}_{p(z)}[g_z] = g_1"),
            (r"\mathbb{E}_{z \sim q}[g_z] = \sum_z q(z | x) g_z", r"\mathbb{E}_{q}[g_z] = \sum_z p(z | x) g_z"),
            (
                r"\operatorname{Var}_{p(z)}[g_z] = \mathbb{E}_{z \sim p}[g_z^2] - \mathbb{E}_{p}[g_z]^2",
                r"\operatorname{Var}_{p(z)}[g_z] = \mathbb{E}_{p(z)}[g_z^2]",
            ),
            (r"H_p(x, z) = H_p(x) + H_p(z | x)", r"H_p(x, z) = H_p(x) + H[p(z | x)]"),
            (
                r"D_{KL}[q(z | x) \| p(z)] = \sum_z q(z | x) \log \frac{q(z | x)}{p(z)}",
                r"D_{KL}[q(z | x) \| p(z)] = D_{KL}[p(z) \| q(z | x)]",
            ),
        ),
        *pairs(
            CHAIN,
            (r"p(c | a, b) = p(c | b)", r"p(c | a) = p(c)"),
            (r"p(a | b, c) = p(a | b)", r"p(b | a, c) = p(b | a)"),
        ),
        *pairs(
            SMOOTH,
            (r"\mathbb{E}_{\Pr}[\nabla_\theta \log \Pr(x | \theta)] = 0", r"\Pr(x | \theta) = \Pr(x | \theta')"),
            (r"J[\theta'] = \left. \pi_\theta(1) \right|_{\theta = \theta'}", r"\nabla_\theta \pi_\theta(x) = 0"),
        ),
        *pairs(
            RANDOM,
            (r"\mathbb{E}[w | u] = 2 u", r"\mathbb{E}[w | u] = \mathbb{E}[w]"),
            (r"\operatorname{Var}[w | u] = 1, \operatorname{Var}[u | u] = 0", r"\operatorname{Var}[w] = 1"),
            (r"\mathbb{E}_{z \sim \mathcal{N}(a, 4)}[z^2] = a^2 + 4", r"\mathbb{E}_{u \sim \mathcal{N}(0, 1)}[u] = a"),
            (r"\Pr(k > 3 | k > 2) = 0.5", r"\Pr(k > 3) = 0.5"),
            (r"\mathbb{E}[x y] = \mathbb{E}[x] \mathbb{E}[y]", r"\mathbb{E}[(x - \mathbb{E}[x])^3] = 0"),
            (r"\mathbb{E}[v_1 v_2] = \mathbb{E}[v_1]^2", r"\mathbb{E}[x] = \mathbb{E}[y]"),
        ),
    ],
)
def test_a_statement_holds_and_its_neighbour_does_not(cast, true, false):
    assert outcomes("quick", f"{cast}claim {true}") == {Held}
    assert Counterexample in outcomes("thorough", f"{cast}claim {false}")


@pytest.mark.parametrize(
    ("cast", "line", "words"),
    [
        (MATRICES, r"claim a", "a relation is expected"),
        (MATRICES, r"claim a \approx b", "state the error as a bound"),
        (MATRICES, r"claim a \propto b", "proportional in what"),
        (MATRICES, r"claim a = b + \text{const}", "constant in what"),
        (MATRICES, r"claim a = b \qquad b = a", "two statements"),
        (MATRICES, r"claim x_{j+1} = x_j", "out of range"),
        (MATRICES, r"claim x_j = W_{j1}", "cannot run over both"),
        (MATRICES, r"claim c = a", "unknown name c"),
        (MATRICES, r"claim W \succ 0", "square"),
        (MATRICES, r"assume W = A", "cannot compare"),
        (MATRICES, r"claim \nabla \exp(a) = a", "needs its variable"),
        (JOINT, r"claim q(x | z) = 1", "gives it no probability"),
        (JOINT, r"claim q(z) = 1", "depends on x"),
        (JOINT, r"claim p(1) = 1", "which variable"),
        (JOINT, r"claim p(x, x') = 1", "two values"),
        (JOINT, r"claim p(x > 1) = 1", "one value"),
        (JOINT, r"claim H(z) = 1", "more than one distribution"),
        (JOINT, r"claim D_{KL}[p(x) \| p(z)] = 0", "same letters"),
        (JOINT, r"claim \mathbb{E}_{x \sim q(z | x)}[1] = 1", "before the bar"),
        (JOINT, r"given p(x) \quad x \in [M]", "drawn twice"),
        (JOINT, r"given r(x | z), r(z | x) \quad x \in [M], z \in [N]", "given itself"),
        (JOINT, r"given r(x), r(z | y) \quad x \in [M], z \in [N]", "y needs a set"),
        (JOINT, "given u \\in [0, 1]\ngiven r(u)", "finite range"),
        (SMOOTH, r"claim \Pr(x) = 1", "depends on θ"),
        (RANDOM, r"claim \mathbb{E}[u | w] = u", "u must be known too"),
        (RANDOM, r"claim \mathbb{E}[w | a] = u", "`random` name"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_what_is_refused(cast, line, words):
    with pytest.raises(eqc.SpecError) as caught:
        theory(cast + line)
    assert words in str(caught.value)


def test_an_assumption_governs_its_section_and_one_above_governs_all():
    text = "given a, b \\in \\mathbb{R}\nassume a > 0\nsection one\nassume b > 0\nsection two\n"
    assert [len(section.theory.assumptions) for section in sections(text)] == [1, 2, 1]


def test_claims_do_not_change_how_a_spec_trains():
    claims = (
        "\nassume W = 0\ngiven p(u) \\quad u \\in [3]\nU = p(1)\nclaim L = U\nrefute \\sum_u p(u) = 2 \\quad L > 0\n"
    )
    models = [eqc.loads(text, backend="numpy") for text in (CLASSIFIER, CLASSIFIER + claims)]
    for model in models:
        model.fit(clusters(), steps=3)
    np.testing.assert_array_equal(models[0].params["W"], models[1].params["W"])
    assert len(theory(CLASSIFIER + claims)[1]) == 2


@pytest.mark.parametrize("use", ["minimize w y", "report z = y"])
def test_what_only_a_claim_can_compute_is_refused_in_training(use):
    text = "param w \\in \\mathbb{R}\ny = \\sum_{k=1}^\\infty 2^{-k}\nclaim y = 1\n"
    assert list(eqc.loads(text, backend="numpy").params) == ["w"]
    with pytest.raises(eqc.SpecError, match="only in a claim"):
        eqc.loads(text + use)
