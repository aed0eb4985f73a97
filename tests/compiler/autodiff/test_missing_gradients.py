"""A derivative through a discrete draw, a random event or a branch at one point is true, or is refused."""

import numpy as np
import pytest

import eqc
from support.specs import assert_close, cases, load

RANDOM = r"""size draws = 4000
param p \in (0, 1) = 0.25
param \theta \in \mathbb{R} = 0.5
\mathbf{q} = \operatorname{softmax}[[\theta; 0]]
\mathbf{c} = [1; 3]
random b \in \{0, 1\} \sim \operatorname{Bernoulli}(p)
random k \in [2] \sim \operatorname{Categorical}(\mathbf{q})
random n \in \mathbb{N} \sim \operatorname{Poisson}(p)
random z \in \mathbb{R} \sim \mathcal{N}(0, 1)
random w \in \mathbb{R} \sim \mathcal{N}(\theta, 1)
"""
DRAW, EVENT, KINK = "discrete draw", "random event", "random kink"


@cases(
    (r"L = \mathbb{E}[3 b] + p^2", DRAW),
    (r"L = (b - 1)^2 + p^2", DRAW),
    (r"L = \mathbb{E}[c_k]", DRAW),
    (r"L = c_k - \log q_k", DRAW),
    (r"L = \mathbb{E}[c_k \log q_k]", DRAW),
    (r"L = \operatorname{Var}[n]", DRAW),
    (r"random m \in \mathbb{Z} \sim \operatorname{Uniform}(0, 10 \theta)", r"L = \mathbb{E}[m]", DRAW),
    (r"L = \mathbb{E}[\mathbb{I}[z > \theta]]", EVENT),
    (r"L = \Pr(w > 0)", EVENT),
    (r"L = \Pr(z > 1 \mid z > \theta)", EVENT),
    (r"L = \mathbb{I}[w > 0] + \theta^2", EVENT),
    (r"m = \mathbb{I}[z > \theta]", r"L = \mathbb{E}[m z]", EVENT),
    (r"L = \mathbb{E}[\begin{cases} w^2 & w > 1 \\ 0 & \text{otherwise} \end{cases}]", EVENT),
    (r"L = \mathbb{E}[w + \mathbb{I}[w > 3 \land z > 5000]]", EVENT),
    (r"L = \mathbb{E}[10^4 w + \mathbb{I}[|w - z| < 0.001]]", EVENT),
    (r"a = [\operatorname{argsort}[[w; z]]]_1", r"L = \mathbb{E}[c_a]", EVENT),
    (r"L = \mathbb{E}[\mathbb{I}[w > 0] \max(0, z - 5)]", EVENT),
    (r"a = \operatorname{argmax}_j (q_j + z c_j)", r"L = \mathbb{E}[q_a]", EVENT),
    (r"L = \mathbb{E}[\lfloor w \rfloor]", EVENT),
    (r"L = \mathbb{E}[\operatorname{sign}[w]]", EVENT),
    (r"L = \mathbb{E}[\sum_{j : c_j < w} c_j]", EVENT),
    (r"L = \mathbb{E}[\operatorname{argmax}_j (w c_j)]", EVENT),
    (r"L = \frac{\partial \mathbb{E}[|z - \theta|]}{\partial \theta}", KINK),
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[w \mathbb{I}[w > 0]]", KINK),
)
def test_a_gradient_that_would_miss_a_probability_is_refused(case):
    model = load(RANDOM, *case[:-1], "minimize L")
    assert np.isfinite(model.evaluate("L"))
    for ask in (lambda: model.gradient("L"), lambda: model.fit(steps=1)):
        with pytest.raises(eqc.SpecError, match=f"(?s){case[-1]}.*-->.*write"):
            ask()


def test_a_written_derivative_is_refused_when_it_is_asked_for():
    model = load(RANDOM, r"g = \frac{\partial \mathbb{E}[b]}{\partial p}", r"h = \frac{\partial b}{\partial p}")
    for name in "gh":
        with pytest.raises(eqc.SpecError, match=DRAW):
            model.evaluate(name)


_SCORE = -2 * np.exp(0.5) / (1 + np.exp(0.5)) ** 2
_ABOVE = 0.6915
"""The probability that w > 0."""


@cases(
    (r"L = \mathbb{E}[b \theta]", 0.25),
    (r"L = \mathbb{E}[\operatorname{sg}[c_k] \log q_k]", _SCORE),
    (r"L = \mathbb{E}[\theta \operatorname{sg}[\mathbb{I}[w > 0]]]", _ABOVE),
    (r"L = \mathbb{E}[w \mathbb{I}[w > 0]]", _ABOVE),
    (r"m = \mathbb{I}[w > 0]", r"L = \mathbb{E}[m w]", _ABOVE),
    (r"L = \mathbb{E}[\max(0, w)]", _ABOVE),
    (r"L = \mathbb{E}[[\operatorname{sort}[[w; z]]]_2]", 0.638),
    (r"L = \mathbb{E}[[\operatorname{topk}[2 [w; z; -9], 2]]_1] / 2", 0.638),
    (r"r = |w|", r"L = \mathbb{E}[\begin{cases} w^2 / 2 & r < 9 \\ 9 r - 40.5 & \text{otherwise} \end{cases}]", 0.5),
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[\max(0, w)^2]", 2 * _ABOVE),
    (
        r"random j \in [2] \sim \operatorname{Categorical}(\operatorname{sg}[\mathbf{q}])",
        r"L = \theta + \mathbb{E}[c_j]",
        1,
    ),
)
def test_a_gradient_that_misses_nothing_is_given(case):
    assert load(RANDOM, *case[:-1]).gradient("L", wrt="theta")["theta"] == pytest.approx(case[-1], abs=0.05)


def test_the_score_function_estimator_trains():
    model = load(RANDOM, r"minimize c_k \log q_k with SGD[0.1]")
    model.fit(steps=150)
    assert model.params["theta"] > 2


def test_a_threshold_on_perturbed_data_is_no_event():
    model = load(RANDOM, r"given x \in \mathbb{R}", r"h = \theta x + z / 100", r"L = \theta \mathbb{I}[h > 0]")
    assert model.gradient("L", {"x": 1.0})["theta"] == 1


POINT = r"""param w \in \mathbb{R} = 0
param \mathbf{v} \in \mathbb{R}^2 = 0
const c = 3
g = \frac{\partial L}{\partial w}
h = \frac{\partial g}{\partial w}
"""


def branch(own, condition, otherwise):
    return rf"L = \begin{{cases}} {own} & {condition} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"


@cases(
    (branch(r"\frac{\sin w}{w}", r"w \ne 0", 1), [1, 0, -1 / 3]),
    (branch(1, "w = 0", r"\frac{\exp[w] - 1}{w}"), [1, 1 / 2, 1 / 3]),
    (branch(r"\frac{w}{1 - \exp[-w]}", "|w| > 0", 1), [1, 1 / 2, 1 / 6]),
    (branch(r"\frac{1 - \cos w}{w^2}", r"w^2 > 0", "0.5"), [0.5, 0, -1 / 12]),
    (branch(r"\frac{\log[1 + w]}{w}", r"w < 0 \lor w > 0", 1), [1, -1 / 2, 2 / 3]),
    (branch(r"\frac{\tanh w}{w} & w > 0 \\ \frac{\arctan w}{w}", "w < 0", 1), [1, 0, -2 / 3]),
    (branch(r"\log c", "w = 0", r"\frac{c^w - 1}{w}"), np.log(3) ** np.arange(1, 4) / [1, 2, 3]),
    (r"u = 2 w + 1", r"s = \log u", branch(1, "u = 1", r"\frac{s}{u - 1}"), [1, -1, 8 / 3]),
    (branch(1, "c w = 0", r"\frac{\exp[c w] - 1}{c w}"), [1, 3 / 2, 3]),
    (branch(1, "v_1 w = 0", r"\frac{\exp[v_1 w] - 1}{v_1 w}"), [1, 0, 0]),
    (branch(1, "w = 0", r"\frac{\sin[\pi w]}{\pi w}"), [1, 0, -(np.pi**2) / 3]),
    (r"L = \|\mathbf{v} + w \mathbf{1}\|^3", [0, 0, 0]),
    ("f[x]" + branch(1, "x = 0", r"\frac{e^x - 1}{x}")[1:], "L = f[c w] - f[c] + f[3]", [1, 3 / 2, 3]),
    (branch(0, "w = 0", "w"), [0, 1, 0]),
    (r"L = (w + w^2) \mathbb{I}[w \ne 0]", [0, 1, 2]),
    (r"m = \mathbb{I}[w \ne 0]", r"L = m \sin w", [0, 1, 0]),
    (r"x_j = j w \quad j \in [2]", r"L = \sum_{j : x_j \ne 0} x_j", [0, 3, 0]),
    (r"r = \|\mathbf{v} + w \mathbf{1}\|", branch(r"\frac{\sin r}{r}", "r > 0", 1), [1, 0, -2 / 3]),
    (branch(r"w & w > 0 \\ -w", "w < 0", 0), [0, 0, 0]),
    (r"L = w + \mathbb{I}[w \ne 0]", [0, 1, 0]),
    (r"r = \max(0, w - 1)", branch(0, "r = 0", r"r \log r"), [0, 0, 0]),
    (r"r = \min(0, w + 1)", branch(5, "r = 0", "1 / r"), [5, 0, 0]),
)
def test_a_branch_at_one_point_has_the_derivatives_of_the_function(case):
    model = load(POINT, *case[:-1])
    assert_close([model.evaluate(name) for name in "Lgh"], case[-1])


@cases(
    (branch(5, "w = 0", "w^2"), 2),
    (branch(0, "w = 0", r"w \log |w|"), 1),
    (branch(0, "w = 0", r"w^2 \sin[1 / w]"), 2 * np.sin(1) - np.cos(1)),
    (branch(0, r"w = 0 \land v_1 = 0", r"\frac{w^3}{w^2 + v_1^2}"), 1),
)
def test_a_point_without_a_series_fails_there_and_nowhere_else(case):
    model = load(POINT, *case[:-1])
    with pytest.raises(eqc.Error, match=r"(?s)single point.*begin\{cases\}"):
        model.gradient("L")
    model.params["w"] = 1
    assert_close(model.gradient("L")["w"], case[-1])
