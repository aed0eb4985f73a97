"""`minimize`, `update` and `rule`: the values after three steps, against the same steps in NumPy."""

import numpy as np
import pytest

from support.specs import assert_close, cases, load, refusal

CAST = r"""param \mathbf{w} \in \mathbb{R}^2 = [1; -2]
param b \in \mathbb{R} = 3
state \mathbf{s} \in \mathbb{R}^2 = [1; 2]
L = \frac{1}{2} (\|w\|^2 + b^2)
"""
START = np.array([1.0, -2, 3])
DESCENT = r"    \phi \leftarrow \phi - \alpha \nabla_\phi L"


def _after(step):
    phi, memory = START, (0, 0)
    for t in range(3):
        phi, *memory = step(phi, t, *memory)
    return phi


def _adam(alpha):
    def step(phi, t, m, v):
        m, v = 0.9 * m + 0.1 * phi, 0.999 * v + 0.001 * phi**2
        return phi - alpha * m / (1 - 0.9 ** (t + 1)) / (np.sqrt(v / (1 - 0.999 ** (t + 1))) + 1e-8), m, v

    return _after(step)


def _momentum(alpha, beta, ahead=0):
    def step(phi, t, m, v):
        m = beta * m + (1 - beta) * (phi - ahead * alpha * beta * m)
        return phi - alpha * m, m, v

    return _after(step)


@cases(
    (r"minimize L", _adam(0.001)),
    (r"minimize L over \{w, b\} with Adam[]", _adam(0.001)),
    (r"param v_k \in \mathbb{R} \quad k \in [2]", r"minimize L over v_k, b with SGD[0.1]", START * [1, 1, 0.9**3]),
    (r"minimize L with Adam", _adam(0.001)),
    (r"minimize L with \operatorname{Adam}(0.1)", _adam(0.1)),
    (r"minimize L with Momentum[\beta = 0.5, \alpha = 0.1]", _momentum(0.1, 0.5)),
    (r"minimize L with Momentum[0.1, 0.5]", _momentum(0.1, 0.5)),
    (r"maximize L with SGD[0.1]", START * 1.1**3),
    (r"minimize 2 L + 1 with SGD[0.1]", START * 0.8**3),
    (r"minimize L over w with SGD[0.1]", START * [0.9**3, 0.9**3, 1]),
    (r"minimize L over b, \mathbf{w}", r"    with SGD[0.1]", START * 0.9**3),
    (r"const \alpha = 0.2", r"minimize L with SGD[\alpha = \alpha / 2]", START * 0.9**3),
    (r"minimize L with SGD[\alpha = 0.5^{t+1}]", START * 0.5 * 0.75 * 0.875),
    (r"minimize L with SGD[\begin{cases} 0.5 & t < 1 \\ 0.1 & \text{otherwise} \end{cases}]", START * 0.5 * 0.81),
    (r"\eta[t] = 0.5^{t+1}", r"minimize L with SGD[\eta[t]]", START * 0.5 * 0.75 * 0.875),
    (r"minimize L with SGD[0.1]", r"maximize L over b with SGD[0.5]", START * 0.9**3 * [1, 1, 1.5**3]),
    (r"minimize L over w with Adam[0.1]", r"minimize L over b with Adam[0.1]", _adam(0.1)),
    (r"minimize L with SGD[0.5]", r"update:", r"    b \leftarrow b + 1", [1 / 8, -2 / 8, 3 / 8 + 1.75]),
    (r"update:", r"    b \leftarrow b + 1", r"minimize L with SGD[0.5]", [1 / 8, -2 / 8, 3 / 8 + 0.875]),
    (r"update:", r"    w \leftarrow w - 0.1 \frac{\partial L}{\partial w}", START * [0.9**3, 0.9**3, 1]),
    (r"rule R[\alpha]:", DESCENT, r"minimize L with R[0.1]", START * 0.9**3),
    (r"rule Mine[\beta = 0.2, \alpha = \beta / 2]:", DESCENT, r"minimize L with Mine", START * 0.9**3),
    (r"const \alpha = 0.1", r"rule Plain:", DESCENT, r"minimize L with Plain", START * 0.9**3),
    (r"rule SGD[\alpha = 0.5]:", DESCENT, r"minimize L with SGD", START / 8),
    (
        r"rule Unit[\alpha = 1]:",
        r"    \mathbf{g} = \frac{\partial L}{\partial \boldsymbol{\phi}}",
        r"    \phi \leftarrow \phi - \alpha g / \|g\|",
        r"minimize L with Unit",
        START * (1 - 3 / np.linalg.norm(START)),
    ),
    (
        r"rule Ahead[\alpha, \beta]:",
        r"    state m = 0",
        r"    m \leftarrow \beta m + (1 - \beta) \frac{\partial L[\phi - \alpha \beta m]}{\partial \phi}",
        r"    \phi \leftarrow \phi - \alpha m",
        r"minimize L with Ahead[0.3, 0.6]",
        _momentum(0.3, 0.6, ahead=1),
    ),
    (
        r"rule Ahead[\alpha]:",
        r"    \phi \leftarrow \phi - \alpha \nabla_\phi L(\phi / 2)",
        r"minimize L with Ahead[0.2]",
        START * 0.9**3,
    ),
    (r"rule Twice[\alpha]:", DESCENT, DESCENT, r"minimize L with Twice[0.1]", START * 0.9**6),
    (
        r"rule Polyak:",
        r"    g = \nabla_\phi L",
        r"    \phi \leftarrow \phi - \frac{L}{g^T g} g",
        r"minimize L with Polyak",
        START / 8,
    ),
    (
        r"rule Each:",
        r"    g = \nabla_\phi L",
        r"    \phi_j \leftarrow \phi_j - 0.1 \operatorname{sign}(g_j)",
        r"minimize L with Each",
        START - 0.3 * np.sign(START),
    ),
    (
        r"rule Counting:",
        r"    state n \in \mathbb{R} = 0",
        r"    n \leftarrow n + 1",
        r"    \phi \leftarrow \phi + n",
        r"minimize L with Counting",
        START + 6,
    ),
    (r"layout numerator", r"minimize L", _adam(0.001)),
    (r"rule R[n]:", r"    state B \in \mathbb{R}^2 = 0", r"    B_n \leftarrow 0.1",
     r"    \phi \leftarrow \phi - (B_1 + 3 B_2) \nabla_\phi L", r"minimize L with R[1]", START * 0.9**3),
    (r"minimize L with SGD[0.1 \sum_{j=1}^{t} s_j]", START * 0.9 * 0.7),
)  # fmt: skip
def test_parameters_after_three_steps(case):
    model = load(CAST, *case[:-1])
    model.fit(steps=3)
    assert_close(np.append(model.params["w"], model.params["b"]), case[-1])


@cases(
    (r"s \leftarrow 2 s", [8, 16]),
    (r"s \gets s + 1", r"s \longleftarrow 2 s", [22, 30]),
    (r"s_j \leftarrow s_{3-j} + j", [6, 6]),
    (r"s_1 \leftarrow s_1 + s_2", [7, 2]),
    (r"s[2] \leftarrow 0", [1, 0]),
    (r"s_j \leftarrow s_j + 1 \quad j \in \{2\}", [1, 5]),
    (r"for j \in [2]:", r"    s_j \leftarrow j s_j", [1, 16]),
    (r"s_{\operatorname{argmin}_j s_j} \leftarrow 3 \min_j s_j", [9, 6]),
    (r"k = \operatorname{argmin}_j s_j", r"s_k \leftarrow 3 s_k", [9, 6]),
    (r"h = s", r"s \leftarrow 0", r"s \leftarrow s + 2 h", [8, 16]),
    (r"h = s", r"s \leftarrow h + 1", r"h = 2 s", r"s \leftarrow h", [22, 30]),
    (r"s \leftarrow s + \mathrm{training}", [4, 5]),
    (r"b \leftarrow 0", r"s \leftarrow s + L", [8.5, 9.5]),
)
def test_state_after_three_updates(case):
    model = load(CAST, "update:", *(f"    {line}" for line in case[:-1]))
    model.fit(steps=3)
    assert_close(model.params["s"], case[-1])


def test_an_index_on_the_left_may_be_shifted_by_another():
    model = load(
        r"state B \in \mathbb{R}^{2 \times 4} = 0", "update:", r"    B_{k,j+k} \leftarrow j \quad j, k \in [2]"
    )
    model.fit(steps=1)
    assert_close(model.params["B"], [[0, 1, 2, 0], [0, 0, 1, 2]])


def test_a_rule_with_a_matrix_takes_each_matrix_on_its_own():
    model = load(
        r"param A \in \mathbb{R}^{2 \times 3} = 1",
        r"param B \in \mathbb{R}^{4 \times 1} = 2",
        r"rule Unit:",
        r"    param \phi \in \mathbb{R}^{m \times n}",
        r"    \phi \leftarrow n \phi / \|\phi\|_F",
        r"minimize \|A\|_F^2 + \|B\|_F^2 with Unit",
    )
    model.fit(steps=1)
    assert_close(model.params["A"], np.full((2, 3), 3 / np.sqrt(6)))
    assert_close(model.params["B"], np.full((4, 1), 0.5))


@pytest.mark.parametrize(("members", "lo", "hi"), [(r"\mathbb{R}_{>0}", 1e-300, 1), ("[0.25, 1]", 0.25, 0.25)])
def test_a_parameter_stays_in_its_set(members, lo, hi):
    model = load(rf"param w \in {members} = 0.5", "minimize w with SGD[1]")
    model.fit(steps=3)
    assert lo <= model.params["w"] <= hi


@cases(
    (r"minimize w", "must be a scalar"),
    (r"minimize L over s", "not the name of a `param`"),
    (r"minimize L with Adm", "Adam"),
    (r"minimize L with SGD[\eta = 1]", r"SGD takes \alpha"),
    (r"minimize L with SGD[1, 2]", r"SGD takes \alpha"),
    (r"minimize L with SGD[w]", "one number"),
    (r"minimize L, b", "one objective"),
    (r"rule R[\alpha]:", DESCENT, r"minimize L with R", r"needs a value for \alpha"),
    (r"update:", r"    L \leftarrow 0", "only a `state` or a `param`"),
    (r"update:", r"    for k \in [3]:", r"        b \leftarrow 2 b", "does not repeat"),
    (r"update:", r"    b \leftarrow w", "is a scalar"),
    (r"update:", r"    s_3 \leftarrow 0", "out of range"),
    (r"update:", r"    s = s + 1", r"\leftarrow"),
    (r"update:", r"    given x \in \mathbb{R}", "only assignments"),
    (r"examples i \in [I]", r"given x_i \in \mathbb{R}", r"update:", r"    b \leftarrow x", "same for all examples"),
    (r"examples i \in [I]", r"given x_i \in \mathbb{R}", r"minimize b x", "each example"),
    (r"minimize L with SGD[1 / \sum_{j=0}^{t} j^2]", "running total"),
)
def test_faulty_steps(case):
    faults = refusal(CAST, *case[:-1]).diagnostics
    assert case[-1] in "\n".join(text for fault in faults for text in (fault.message, *fault.hints))
