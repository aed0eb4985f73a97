"""A derivative through a discrete draw, a random event or a branch at one point is true, or is refused."""

import numpy as np
import pytest

import eqc
from support.specs import assert_close, cases, load, softmax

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
NOISY = r"given x \in \mathbb{R}", r"h = \theta x + z / 100"
GUMBEL = r"random u_j \in \mathbb{R} \sim \operatorname{Uniform}(0, 1) \quad j \in [2]", r"g_j = q_j - \log[-\log u_j]"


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
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[\max_j (w c_j)]", KINK),
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[[\operatorname{sort}[[w; z]]]_2]", KINK),
    (*GUMBEL, r"L = \sum_j c_j \mathbb{I}[g_j = \max_m g_m]", EVENT),
    (r"r = \max(0, w)", r"L = \mathbb{E}[\mathbb{I}[r \ne 0]]", EVENT),
    (r"r = |w|", r"L = \mathbb{E}[w / r]", EVENT),
    (r"L = \mathbb{E}[\arctan[1 / w]]", EVENT),
    (r"L = (k - \theta)^2 \log q_k", DRAW),
    (r"L = ((k - \theta)^2 - \operatorname{sg}[p]) \log q_k", DRAW),
    (r"L = c_k \log q_k + 3 k", DRAW),
    (r"L = (c_k \log q_k)^2", DRAW),
    (r"L = c_k (\log q_k)^2", DRAW),
    (r"L = (c_k + b) \log q_k", DRAW),
    (r"L = \operatorname{sg}[c_k] \log[\theta + k]", DRAW),
    (r"\mathbf{r} = \operatorname{softmax}[[\theta; p]]", r"L = c_k \log r_k", DRAW),
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[\operatorname{sg}[c_k] \log q_k]", DRAW),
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
    (r"L = \mathbb{E}[\|\operatorname{ReLU}[[w; -9]]\|]", _ABOVE),
    (r"r = \max(0, w)", r"L = \mathbb{E}[r \mathbb{I}[r \ne 0]]", _ABOVE),
    (r"L = \mathbb{E}[[\operatorname{topk}[\operatorname{ReLU}[[w; -9; -9]], 2]]_1]", _ABOVE),
    (r"L = \mathbb{E}[w^2 / |w|]", 2 * _ABOVE - 1),
    (r"L = \mathbb{E}[\arctan[1 / \exp[w]] + \arctan[\exp[w]] + w]", 1),
    (r"L = \mathbb{E}[\arctan[1 / (1 + w^2)] + \arctan[1 + w^2] + w]", 1),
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


@cases(
    (r"L = c_k \log q_k", _SCORE),
    (r"L = 2 \mathbb{I}[k = 2] \log q_k", _SCORE),
    (r"R = c_k + b", r"L = R \log q_k + R \log \operatorname{Bernoulli}(b; p) - 2 \log q_k", _SCORE),
    (r"param v \in \mathbb{R} = 2", r"\ell = \log q_k", r"L = (c_k - v) \ell + \theta^2", _SCORE + 1),
    (r"\mathbf{f} = [\theta; 0]", r"L = c_k \cdot (f_k - \log \sum_j \exp[f_j])", _SCORE),
    (r"f = c_k + \theta", r"L = \operatorname{sg}[f] \log q_k + f", _SCORE + 1),
)
def test_the_estimator_for_one_draw_is_accepted_and_unbiased(case):
    model = load(RANDOM, *case[:-1])
    model.gradient("L")
    outcomes = enumerate(softmax(np.array([0.5, 0])))
    mean = sum(chance * model.gradient("L", {"k": k, "b": 1})["theta"] for k, chance in outcomes)
    assert_close(mean, case[-1])


@cases(
    (r"L = \theta \mathbb{I}[h > 0]", EVENT),
    (r"L = (\lfloor h + 0.5 \rfloor - 1)^2", EVENT),
    (*GUMBEL, r"a = \operatorname{argmax}_j (x g_j)", "L = c_a q_a", EVENT),
    (r"L = \theta \mathbb{I}[\operatorname{sg}[h] > 0]", 1),
    (r"L = h + \operatorname{sg}[\lfloor h \rfloor - h]", 2),
    (r"L = \begin{cases} h & h > 0 \\ \exp[h] - 1 & \text{otherwise} \end{cases}", 2),
    (r"L = \theta \mathbb{I}[x + z / 100 > 0]", 1),
)
def test_a_jump_in_perturbed_data_is_an_event_like_any_other(case):
    model = load(RANDOM, *NOISY, *case[:-1])
    if case[-1] == EVENT:
        with pytest.raises(eqc.SpecError, match=EVENT):
            model.gradient("L", {"x": 2.0})
    else:
        assert_close(model.gradient("L", {"x": 2.0})["theta"], case[-1])


@cases(
    (r"L = \int_0^1 t \mathbb{I}[z > \theta] dt", EVENT),
    (r"L = \int_0^1 \mathbb{I}[t w > 0] dt", EVENT),
    (r"L = \int_0^1 t \mathbb{I}[\int_0^1 s w ds > 0] dt", EVENT),
    (r"L = \int_{-9}^9 \mathbb{I}[t > w] dt", -1),
    (r"L = \int_0^1 t (w + 9) \mathbb{I}[w + 9 > 0] dt", 0.5),
)
def test_an_integral_answers_only_for_the_jumps_along_its_variable(case):
    model = load(RANDOM, case[0])
    if case[1] == EVENT:
        with pytest.raises(eqc.SpecError, match=EVENT):
            model.gradient("L")
    else:
        assert model.gradient("L")["theta"] == pytest.approx(case[1], rel=1e-6)


def derived(folder, *lines):
    (folder / "spec.eq").write_text("\n".join([RANDOM, *lines]))
    return eqc.derive(folder / "spec.eq", wrt=["theta"])


@cases(
    (r"L = \Pr(w > 0)", EVENT),
    (*NOISY, r"L = \theta \mathbb{I}[h > 0]", EVENT),
    (r"L = (k - \theta)^2", DRAW),
    (r"L = \frac{\partial}{\partial \theta} \mathbb{E}[|w|]", KINK),
    (r"L = \frac{\partial}{\partial p} \mathbb{E}[\theta \mathbb{I}[z > p]]", EVENT),
)
def test_derive_refuses_what_training_does(case, tmp_path):
    with pytest.raises(eqc.SpecError, match=case[-1]):
        derived(tmp_path, *case[:-1])


@cases(
    (r"L = c_k \log q_k", "cₖ (𝕀[k = 1] − q₁)"),
    (r"L = \mathbb{E}[\theta \mathbb{I}[z > 0]]", "𝔼[𝕀[z > 0]]"),
    ("size D = (2, 3)", r"L = \mathbb{E}[\mathbb{I}[w > 0] w / D_1]", "𝔼[𝕀[w > 0]/D₁]"),
)
def test_derive_prints_what_misses_nothing(case, tmp_path):
    assert derived(tmp_path, *case[:-1]) == f"∂L/∂θ = {case[-1]}\n"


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
