"""Exported modules against eqc's interpreter: values and gradients, in float64."""

from pathlib import Path

import numpy as np
import pytest

import eqc
import eqc.equations
from eqc.compiler.ir.kinds import Role
from eqc.runtime.comparison.drawing import drawn
from eqc.runtime.frameworks import framework_source
from support.frameworks import FRAMEWORKS, assert_agrees, assert_close, exported, with_draws
from support.programs import MOVES, sample

each_framework = pytest.mark.parametrize(
    "framework", [pytest.param(x, marks=[pytest.mark.slow] if x == "jax" else []) for x in FRAMEWORKS]
)
"""JAX takes long to trace."""
MODELS = sorted(path.stem for path in (Path(eqc.equations.__path__[0]) / "models").glob("*.eq"))
SMALL = {
    "gat": {"N": 9, "F": 5}, "gcn": {"N": 9, "F": 5}, "gpt": {"V": 7, "N": 5, "K": 2, "D": 8, "H": 2},
    "gru": {"T": 9}, "lstm": {"T": 9, "H": 5}, "diffusion": {"T": 24, "H": 6}, "resnet": {"N": 9, "B": 2},
}  # fmt: skip


def at_random(model, count=3):
    """Gives it parameters, and returns data."""
    names, rng = model._session.manifest.names, np.random.default_rng(0)
    for name in model._session.manifest.having(Role.PARAM):
        model.params[name] = drawn(names[name].values, names[name].shape, rng, 0.4)
    givens = ((key, names[key]) for key in model._session.manifest.having(Role.GIVEN))
    return with_draws(model, {key: drawn(x.values, [count] * x.examples + x.shape, rng) for key, x in givens}, count)


def interpreted(text):
    return eqc.loads(text, backend="numpy", dtype="float64")


@each_framework
@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_each_model_of_the_library(name, framework):
    model = eqc.load(name, set=SMALL.get(name), backend="numpy", dtype="float64")
    data = at_random(model)
    assert_agrees(model, framework, data, [x for x in model._session.manifest.having(Role.DEFINED) if "." not in x])


@each_framework
@pytest.mark.parametrize("seed", range(300, 300 + len(MOVES)))
def test_random_specs(seed, framework):
    case = sample(seed + len(MOVES) * list(FRAMEWORKS).index(framework), length=4, largest=7)
    model = case.randomise(interpreted(case.text))
    assert_agrees(model, framework, with_draws(model, case.data, len(case.data["x"])))


NEIGHBOURS = r"""
size N = 9
given A \in \operatorname{Graph}(N)
param \mathbf{u} \in \mathbb{R}^N
s_{nm} = A_{nm} \sin[u_n - 2 u_m]
p_n = \max_{m : A_{nm} \ne 0} u_m
L = \sum_n (p_n + s_{nn} + \sum_m (s_{nm} s_{mn} u_m + s_{nm}))^2
minimize L
"""


@each_framework
@pytest.mark.parametrize("name", ["gcn", "gat", "neighbours"])
def test_a_graph_by_its_edges(name, framework):
    model = (
        eqc.load(name, set=SMALL[name], backend="numpy", dtype="float64") if name in SMALL else interpreted(NEIGHBOURS)
    )
    data = at_random(model)
    source = framework_source(model._session, framework, has_edges=True)
    twin = FRAMEWORKS[framework](source, dict(model.params))
    listed = data | {"A": np.random.default_rng(0).permutation(np.array(data["A"].nonzero()), axis=1)}
    assert "9, 9" not in source
    assert_close(twin.values(listed)["L"], model.evaluate("L", data))
    found = twin.gradient("L", listed)
    for key, expected in model.gradient("L", data).items():
        assert_close(found[key], expected, key)
    assert twin.values(listed, training=True)["L"] == pytest.approx(model.fit(data, steps=1)["loss"][0], rel=1e-10)


HEAD = r"""
size N = 6, M = 4
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^N
given k_i \in [N]
param \mathbf{u} \in \mathbb{R}^N
param \mathbf{w} \in \mathbb{R}^3
param A \in \mathbb{R}^{N \times N}
param B \in \mathbb{R}^{N \times M}
param C \in \mathbb{R}^{M \times N \times 3}
S = A A^\top + \mathbf{I}
"""
VECTORS = {
    "a flipped kernel": r"y_j = \sum_m w_m \operatorname{pad}[x_i]_{j - m + 1} \quad j \in [N]",
    "a dilated, causal kernel": r"y_j = \sum_m w_m \operatorname{pad}[u]_{j - 2 (3 - m)} \quad j \in [N]",
    "a depthwise kernel": (
        r"y_j = \sum_{c \in [M]} \sin[\sum_m C_{c1m} \operatorname{pad}[B]_{2j + m - 2, c}] \quad j \in [3]"
    ),
    "a window that stops short": r"y_j = \sum_m w_m u_{2j + m - 1} \quad j \in [1]",
    "overlapping maxima": r"y_j = \max_{m \in [3]} u_{j + m - 1} \quad j \in [4]",
    "a moving sum": r"y_j = \sum_{m \in [3]} \operatorname{pad}[u]_{j + m - 2} \quad j \in [N]",
    "strided pieces": r"y_{2j} = u_j \quad j \in [N]" "\n" r"y_{2j-1} = x_j \quad j \in [N]",
    "a reversal": r"y_j = u_{N + 1 - j} x_j \quad j \in [N]",
    "a rotation": r"y_j = u_{(j \bmod N) + 1} \quad j \in [N]",
    "a diagonal": r"y_j = A_{jj} + A_{j, N + 1 - j}",
    "two gathers": r"y_j = A_{k_i, k_i} + B_{k_i, j}",
    "a one-hot vector": r"\mathbf{y} = \operatorname{onehot}[k_i] \odot \mathbf{u}",
    "the largest entries": r"\mathbf{y} = \operatorname{topk}[\mathbf{u} + \mathbf{x}_i, 3]",
    "sorting": r"\mathbf{y} = \operatorname{sort}[\mathbf{u} \odot \mathbf{x}_i]",
    "sorting many": r"\mathbf{y} = \operatorname{sort}[\operatorname{flatten}[A]]",
    "sums before and after": r"y_j = (\sum_{s < j} u_s) + (\prod_{s=j+1}^{N} u_s) \quad j \in [N]",
    "a discounted sum": r"y_j = \sum_{s=j}^{N} 0.9^{s - j} u_s \quad j \in [N]",
    "a softmax over the past": r"y_j = \frac{\sum_{s \le j} \exp[900 A_{js}] u_s}{\sum_{s \le j} \exp[900 A_{js}]}",
    "a causal softmax": (
        r"p_{js} = \frac{\exp[900 A_{js}]}{\sum_{r \le j} \exp[900 A_{jr}]}" "\n" r"y_j = \sum_{s \le j} p_{js} u_s"
    ),
    "one less a softmax": r"\mathbf{y} = \log[1 - \operatorname{softmax}[200 \mathbf{u}]]",
    "a logarithm that a branch leaves": (
        r"z_j = \log[u_j]" "\n" r"y_j = \begin{cases} x_j z_j & u_j > 0 \\ 1 & \text{otherwise} \end{cases}"
    ),
    "a sum that a branch leaves": (
        r"z_j = \sum_m \log[u_j w_m^2]" "\n" r"y_j = \begin{cases} z_j & u_j > 0 \\ 1 & \text{otherwise} \end{cases}"
    ),
    "ties": (
        r"y_j = \max(u_j - u_j x_1^0, \operatorname{sg}[u_j] - u_j) + |u_j - "
        r"\operatorname{sg}[u_j]| + \max_m [w_m - \operatorname{sg}[w_m]]"
    ),
    "two steps back": (
        r"h_1 = u_1" "\n" r"h_2 = u_2" "\n" r"h_t = \sin[h_{t-1}] + u_t h_{t-2} \quad t \in \{3, \dots, N\}" "\n"
        r"y_t = h_t \quad t \in [N]"
    ),
    "every step back": r"y_t = u_t + \sum_{s < t} A_{ts} \tanh[y_s] \quad t \in [N]",
    "layers of recurrences": (
        r"h_{0t} = x_t \quad t \in [N]" "\n" r"h_{l0} = w_l \quad l \in [3]" "\n" r"h_{0,0} = 0" "\n"
        r"h_{lt} = \tanh[w_l h_{l-1,t} + u_t h_{l,t-1}] \quad l \in [3], t \in [N]" "\n" r"y_t = h_{3t} \quad t \in [N]"
    ),
    "a derivative through a recurrence": (
        r"h_0 = 1" "\n" r"h_t = \sin[u_t h_{t-1}] \quad t \in [N]" "\n" r"\mathbf{y} = \nabla_{\mathbf{u}} h_N"
    ),
    "a Jacobian of a softmax": (
        r"\mathbf{y} = \frac{\partial \operatorname{softmax}[A \mathbf{u}]}{\partial \mathbf{u}} \mathbf{x}_i"
    ),
    "an evaluation bar": r"\mathbf{z} = A \mathbf{u}" "\n" r"\mathbf{y} = \left. \mathbf{z} \right|_{u = \mathbf{x}_i}",
    "solves": r"\mathbf{y} = A^{-1} \mathbf{u} + A^{-T} \mathbf{x}_i + (\mathbf{u}^\top A^{-1} B B^\top)^\top",
    "determinants": r"\mathbf{y} = (\det A + \log \det S) \mathbf{u}",
    "spectra": r"\mathbf{y} = \operatorname{eigenvectors}[S] \operatorname{eigenvalues}[S]",
    "singular vectors": (
        r"\mathbf{y} = \operatorname{left singular vectors}[B] \operatorname{right singular vectors}[B] "
        r"\operatorname{singular values}[B]"
    ),
    "matrix functions": r"\mathbf{y} = (\operatorname{expm}[A] + S^{1/2} + B B^+) \mathbf{u}",
    "factors": (
        "import matrices\n"
        r"\mathbf{y} = (\operatorname{cholesky}[S] + \operatorname{orthonormal}[A] + \operatorname{polar}[A])"
        r" \mathbf{u}"
    ),
    "a Fourier transform": r"\mathbf{y} = \Re \operatorname{FFT}[\mathbf{u} + \imath \mathbf{x}_i]",
    "special functions": (
        r"y_j = \Gamma[u_j^2 + 1] + \log[1 + \operatorname{erf}[9 u_j]] "
        r"+ \operatorname{softplus}[60 u_j] + \arcsin[\tanh[u_j]]"
    ),
    "a ramp that leaks": r"y_j = \max(u_j, 0.1 u_j) + \min(3 x_j u_j, x_j u_j) + \max(0.2 w_1, w_1)",
    "an expectation": r"random z \in \mathbb{R} \sim \mathcal{N}(u_1, 1)" "\n" r"\mathbf{y} = \mathbb{E}[z \mathbf{u}]",
}  # fmt: skip


@each_framework
@pytest.mark.parametrize("case", VECTORS)
def test_each_construct(case, framework):
    model = interpreted(HEAD + VECTORS[case] + "\n" + r"L = \sum_i \sum_j (\sin[y_j + j] + x_1)")
    assert_agrees(model, framework, at_random(model), ["y", "L"])


RULES = {
    "Adam": r"minimize L with \operatorname{Adam}[\alpha = 0.1 / (1 + t)]",
    "clipping": (
        r"minimize L with \operatorname{ClippedAdamW}[\alpha = \operatorname{WarmupCosine}[t, "
        r"0.1, 0.01, 2, 4], c = 0.1]"
    ),
    "looking ahead": r"maximize L with \operatorname{Nesterov}[\alpha = 0.01]",
    "each matrix": r"minimize L over W with \operatorname{Muon}",
    "state before": "update:\n"
    r"    s \leftarrow s / 2 + \sum_i \frac{x_1}{I}"
    "\n"
    r"minimize L with \operatorname{SGD}",
    "state after": r"minimize L with \operatorname{SGD}" "\nupdate:\n" r"    s \leftarrow s + b_1",
}


@each_framework
@pytest.mark.parametrize("case", RULES)
def test_an_exported_optimiser_takes_the_specs_steps(case, framework):
    model = interpreted(
        r"""
import optimisers
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^3
param W_l \in \mathbb{R}^{2 \times 3} \quad l \in \{1, 2\}
param \mathbf{b} \in [-0.1, 0.1]^2
state s \in \mathbb{R} = 1
L = \sum_i \sum_l \|\tanh[s W_l \mathbf{x}_i] + 5 \mathbf{b} - 1\|^2
"""
        + RULES[case]
    )
    data = at_random(model)
    twin = exported(model, framework, has_optimiser=True)
    twin.train([("L", ""), *(["update"] if case == "state after" else [])], data, 5)
    model.fit(data, steps=5)
    for name, value in model.params.items():
        assert_close(np.asarray(twin.params[name]), value, name)


@each_framework
@pytest.mark.parametrize("name", ["resnet", "lenet", "gat"])
def test_training_mode_has_the_batch_statistics_and_the_dropout(name, framework):
    model = eqc.load(name, set=SMALL.get(name), backend="numpy", dtype="float64")
    data = at_random(model)
    twin, resting = exported(model, framework), model.evaluate("L", data)
    found = twin.values(data, training=True)["L"]
    assert found == pytest.approx(model.fit(data, steps=1, batch_size=None)["loss"][0], rel=1e-10)
    assert found != pytest.approx(resting)
    for key in (key for key in model._session.manifest.having(Role.STATE) if "." not in key):
        assert_close(np.asarray(twin.params[key]), model.params[key], key)
