"""The values of marginals and conditionals, against sums over every outcome and against the algebra of Gaussians.

The prover and the refuter both start from the elaborator's Theory, so neither would notice a fault in it.
"""

from fractions import Fraction
from itertools import pairwise, product
from math import prod

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import eqc
from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held
from support.claims import theory

T = 4
STEPS = range(1, T + 1)


def found(text):
    known, (claim,) = theory(text)
    return {type(Attempt(Method.QUICK, link, 60, 60).run(known, claim)) for link in range(len(claim.links))}


def matrix(rows):
    def cell(x):
        return rf"\frac{{{x.numerator}}}{{{x.denominator}}}" if isinstance(x, Fraction) else f"{x:.14f}"

    return r"\begin{bmatrix}" + r" \\ ".join(" & ".join(map(cell, row)) for row in rows) + r"\end{bmatrix}"


def column(values):
    return matrix([x] for x in values)


def stochastic(seed):
    odds = np.random.default_rng(seed).permutation(9)[:2] + 1
    return [[Fraction(int(k), 11), Fraction(11 - int(k), 11)] for k in odds]


A, B, C = map(stochastic, range(3))
SEEN = dict(zip(STEPS, (1, 2, 2, 1), strict=True))
FINITE = rf"""size T = {T}
given z_t, y_t \in [2] \quad t \in [T]
A = {matrix(A)}
B = {matrix(B)}
C = {matrix(C)}
Y_t = 1 + (\lfloor t / 2 \rfloor \bmod 2) \quad t \in [T]
given p(z_1) = C_{{1, z_1}}
given p(z_t | z_{{t-1}}) = A_{{z_{{t-1}}, z_t}} \quad t \in \{{2, \dots, T\}}
given p(y_t | z_t) = B_{{z_t, y_t}} \quad t \in [T]
given q(z_T) = C_{{2, z_T}}
given q(z_{{t-1}} | z_t) = A_{{z_t, z_{{t-1}}}} \quad t \in \{{2, \dots, T\}}
given r(z_1) = C_{{1, z_1}}
given r(y_t | z_t) = B_{{z_t, y_t}} \quad t \in [T]
given r(z_{{t+1}} | z_t, y_t) = \frac{{A_{{z_t, z_{{t+1}}}} + C_{{y_t, z_{{t+1}}}}}}{{2}} \quad t \in [T - 1]
"""


def hidden_markov(z, y):
    return C[0][z[0]] * prod(A[a][b] for a, b in pairwise(z)) * prod(B[a][b] for a, b in zip(z, y, strict=True))


def backward(z, y):
    return C[1][z[-1]] * prod(A[b][a] for a, b in pairwise(z))


def controlled(z, y):
    moves = ((A[a][b] + C[u][b]) / 2 for a, u, b in zip(z, y, z[1:], strict=False))
    return C[0][z[0]] * prod(moves) * prod(B[a][b] for a, b in zip(z, y, strict=True))


def chance(joint, asked, given):
    """Each of these maps a letter and a step to a value."""

    def mass(event):
        paths = ({"z": z, "y": y} for z, y in product(product((0, 1), repeat=T), repeat=2))
        return sum(joint(**path) for path in paths if all(path[x][t - 1] == k - 1 for (x, t), k in event.items()))

    return mass(asked | given) / mass(given)


def seen(last):
    return {("y", t): SEEN[t] for t in range(1, last + 1)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("joint", "query", "first", "last", "events"),
    [
        (hidden_markov, "p(z_t = 1)", 1, T, lambda t: ({("z", t): 1}, {})),
        (hidden_markov, "p(y_t = 2)", 1, T, lambda t: ({("y", t): 2}, {})),
        (hidden_markov, "p(z_t = 1 | z_1 = 2)", 2, T, lambda t: ({("z", t): 1}, {("z", 1): 2})),
        (hidden_markov, "p(z_t = 1 | z_T = 2)", 1, T - 1, lambda t: ({("z", t): 1}, {("z", T): 2})),
        (
            hidden_markov,
            "p(z_t = 1 | z_{t+1} = 2, z_1 = 1)",
            2,
            T - 1,
            lambda t: ({("z", t): 1}, {("z", t + 1): 2, ("z", 1): 1}),
        ),
        (hidden_markov, "p(z_t = 1 | y_{1:t} = Y_{1:t})", 1, T, lambda t: ({("z", t): 1}, seen(t))),
        (hidden_markov, "p(z_t = 1 | y = Y)", 1, T, lambda t: ({("z", t): 1}, seen(T))),
        (hidden_markov, "p(y_t = 1 | y_{<t} = Y_{1:t-1})", 2, T, lambda t: ({("y", t): 1}, seen(t - 1))),
        (hidden_markov, r"\mathbb{E}_{p(z_{1:T} | y = Y)}[2 - z_t]", 1, T, lambda t: ({("z", t): 1}, seen(T))),
        (hidden_markov, r"\sum_{z_t} p(z_t, y_t = 2)", 1, T, lambda t: ({("y", t): 2}, {})),
        (backward, r"\mathbb{E}_q[2 - z_t]", 1, T, lambda t: ({("z", t): 1}, {})),
        (backward, "q(z_t = 1)", 1, T, lambda t: ({("z", t): 1}, {})),
        (backward, "q(z_1 = 1 | z_t = 2)", 2, T, lambda t: ({("z", 1): 1}, {("z", t): 2})),
        (backward, "q(z_t = 1 | z_1 = 2)", 2, T, lambda t: ({("z", t): 1}, {("z", 1): 2})),
        (controlled, "r(z_t = 1)", 1, T, lambda t: ({("z", t): 1}, {})),
        (controlled, "r(z_{t+1} = 1 | z_t = 2)", 1, T - 1, lambda t: ({("z", t + 1): 1}, {("z", t): 2})),
        (controlled, "r(y_T = 1 | z_t = 2)", 1, T - 1, lambda t: ({("y", T): 1}, {("z", t): 2})),
        (controlled, "r(z_{t+1} = 1 | y_t = 2)", 1, T - 1, lambda t: ({("z", t + 1): 1}, {("y", t): 2})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_query_is_the_sum_over_every_path(joint, query, first, last, events):
    values = [chance(joint, *events(t)) if first <= t <= last else Fraction(0) for t in STEPS]
    claim = rf"claim {query} = v_t \quad t \in \{{{first}, \dots, {last}\}}"
    assert found(f"{FINITE}v = {column(values)}\n{claim}") == {Held}


def test_what_is_given_screens_off_what_is_not():
    chain = r"given p(a | s), p(b | a), p(c | b) \quad a, b, c, s \in [2]"
    assert found(chain + "\nclaim p(b, c | a) = p(b | a) p(c | b)") == {Held}


def test_a_value_may_be_made_of_the_variable_that_is_integrated_out():
    assert found(r"""given x, z \in \mathbb{R}
m = 2 z
p(z) = \mathcal{N}(0, 1)
p(x | z) = \mathcal{N}(m, 1)
claim p(x = z) = \mathcal{N}(z; 0, 5)""") == {Held}


def test_a_wrong_value_would_be_seen():
    assert found(FINITE + r"claim p(z_t = 1) = p(z_1 = 1) \quad t \in [T]") == {Counterexample}


def conditional_density(mean, covariance, asked, given):
    def density(event):
        at = list(event)
        return multivariate_normal(mean[at], covariance[np.ix_(at, at)]).pdf(list(event.values())) if at else 1

    return density(asked | given) / density(given)


@pytest.mark.parametrize(
    ("query", "first", "events"),
    [
        ("q(x_t = 0.3)", 1, lambda t: ({t: 0.3}, {})),
        ("q(x_t = 0.3 | x_0 = 1)", 1, lambda t: ({t: 0.3}, {0: 1})),
        ("q(x_{t-1} = 0.5 | x_t = 0.3, x_0 = 1)", 2, lambda t: ({t - 1: 0.5}, {t: 0.3, 0: 1})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_gaussian_chain(query, first, events):
    gains, variances = np.array([0.5, -0.75, 1.25]), np.array([2, 0.25, 0.5, 1])
    spread = np.linalg.inv(np.eye(4) - np.diag(gains, -1))
    law = spread[:, 0], spread @ np.diag(variances) @ spread.T
    values = [conditional_density(*law, *events(t)) if t >= first else 0 for t in (1, 2, 3)]
    assert found(rf"""given x_t \in \mathbb{{R}} \quad t \in \{{0, \dots, 3\}}
a = {column(gains)}
s = {column(variances[1:])}
v = {column(values)}
m_t = a_t x_{{t-1}} \quad t \in [3]
q(x_0) = \mathcal{{N}}(1, 2)
q(x_t | x_{{t-1}}) = \mathcal{{N}}(x_t; m_t, s_t) \quad t \in [3]
claim |{query} - v_t| < 10^{{-9}} \quad t \in \{{{first}, \dots, 3\}}""") == {Held}


def test_the_posterior_of_a_linear_model():
    X, w, y = np.array([[1, 2], [0.5, -1], [0, 3]]), [0.25, -0.5], [1, 0, -2]
    prior = np.array([[2, 0.5], [0.5, 1]])
    covariance = np.block([[prior, prior @ X.T], [X @ prior, X @ prior @ X.T + 0.25 * np.eye(3)]])
    value = conditional_density(np.zeros(5), covariance, dict(enumerate(w)), dict(enumerate(y, 2)))
    assert found(rf"""given \mathbf{{w}} \in \mathbb{{R}}^2
given \mathbf{{y}} \in \mathbb{{R}}^3
p(w) = \mathcal{{N}}(w; 0, {matrix(prior)})
p(y | w) = \mathcal{{N}}(y | {matrix(X)} w, 0.25 \mathbf{{I}})
claim |p(w = {column(w)} | y = {column(y)}) - {value:.14f}| < 10^{{-9}}""") == {Held}


def test_derive_does_not_take_an_integral_for_a_constant(tmp_path):
    (spec := tmp_path / "normaliser.eq").write_text(
        r"""param a \in \mathbb{R}_{>0}
L = \int_{\mathbb{R}^2} e^{-a \|w\|^2} \, dw
claim L > 0"""
    )
    with pytest.raises(eqc.SpecError, match="has no formula"):
        eqc.derive(spec)


REAL = r"""size n, T
given \mathbf{x}, \mathbf{z} \in \mathbb{R}^n
given u, v \in \mathbb{R}
given h_t \in \mathbb{R} \quad t \in \{0, \dots, T\}
given p(x, z), q(h_t | h_{t-1}) \quad t \in [T]
random e \in \mathbb{R} \sim \mathcal{N}(0, 1)
"""


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (r"claim \int u \, du = \frac{u^2}{2}", "could be an antiderivative"),
        (r"claim \int_{\mathbb{R}^T} p(x) \, dx = 1", "cannot range over this set"),
        (r"claim \int_{\mathbb{R}^n} p(x, z) \, dx \, dz = 1", "needs one set"),
        (r"claim \int_0^1 u v \, du \, dv = 1", "has one variable"),
        (r"claim \int dx \, p(x) + p(x) = 1", "a later term"),
        (r"claim \int e^{-\operatorname{tr}(\mathbf{W})} d\mathbf{W} = 1", "needs a set"),
        (r"claim \sum_{h_{1:T}} q(h_{1:T} | h_0) = 1", "takes an integral"),
        (r"claim p(x = u) = 1", "not a scalar"),
        (r"claim q(h_T) = 1", "depends on h_{0}"),
        (r"claim q(h_0 | h_1) = 1", "gives it no probability"),
        (r"claim q(h_t | h_s) = 1 \quad s, t \in [T]", "two values"),
        (r"claim q(h_t | h_s, h_0) = 1 \quad s, t \in [T], s \ne t", "two values"),
        (r"claim q(h_1, h_3, \dots, h_T | h_0) = 1", "no gaps"),
        (r"given q(h_1)", "drawn twice"),
        (r"given r(h_t | h_{t-1}, h_{t+1}) \quad t \in [T - 1]", "given itself"),
        (r"given r(h_{2 t} | h_t) \quad t \in [1]", "a fixed way"),
        (r"given r(u), r(v) = \mathcal{N}(v; u, 1)", "depends on u, which its left side lacks"),
        (r"given r(h_t | h_{t-1}) = \mathcal{N}(h_t; h_0, 1) \quad t \in [T]", "depends on h_0"),
        (r"given r(x) = x", "one number"),
        (r"given r(u) = r(u)", "in terms of itself"),
        (r"claim u \sim \mathcal{N}(0, 1)", "nothing random"),
        (r"claim 2 e \sim \mathcal{N}(e, 1)", "are random"),
        (r"claim \prod_{t=T}^{1} h_t = 1", "could count down"),
        (r"claim \min_{k > 0} (k + 1 / k) = 2", "nothing fixes the range"),
        (r"claim e \sim u", "a distribution is expected"),
    ],
)
def test_what_is_refused(lines, words):
    with pytest.raises(eqc.SpecError) as caught:
        theory(REAL + lines)
    assert words in str(caught.value)
