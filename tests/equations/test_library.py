"""The importable optimisers and layers agree with their formulas in NumPy."""

import numpy as np
import pytest

import eqc

START = np.array([3.0, -2.0, 0.5])


def loaded(text):
    return eqc.loads(text, dtype="float64", backend="numpy")


def gradient(w):
    return w**3


def nesterov(w, m, v, t):
    m = 0.9 * m + 0.1 * gradient(w - 0.1 * 0.9 * m)
    return w - 0.1 * m, m, v


def adagrad(w, m, v, t):
    v = v + gradient(w) ** 2
    return w - 0.1 * gradient(w) / (np.sqrt(v) + 1e-8), m, v


def rmsprop(w, m, v, t):
    v = 0.99 * v + 0.01 * gradient(w) ** 2
    return w - 0.1 * gradient(w) / (np.sqrt(v) + 1e-8), m, v


def adamw(w, m, v, t, longest=np.inf):
    g = gradient(w) * min(1, longest / np.linalg.norm(gradient(w)))
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
    return w - 0.1 * (0.01 * w + m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)), m, v


@pytest.mark.system("Nesterov", "AdaGrad", "RMSProp")
@pytest.mark.parametrize(
    ("rule", "step"),
    [
        (r"Nesterov[\alpha = 0.1]", nesterov),
        (r"AdaGrad[\alpha = 0.1]", adagrad),
        (r"RMSProp[\alpha = 0.1]", rmsprop),
        (r"AdamW[\alpha = 0.1]", adamw),
        (r"ClippedAdamW[\alpha = 0.1, c = 20]", lambda *state: adamw(*state, longest=20)),
    ],
    ids=["Nesterov", "AdaGrad", "RMSProp", "AdamW", "ClippedAdamW"],
)
def test_optimiser(rule, step):
    model = loaded(rf"""
import optimisers
param a \in \mathbb{{R}}^2
param b \in \mathbb{{R}}
L = (\sum_j a_j^4 + b^4) / 4
minimize L with {rule}
""")
    model.params["a"], model.params["b"] = START[:2], START[2]
    model.fit(steps=8)
    state = START, 0, 0
    for t in range(1, 9):
        state = step(*state, t)
    np.testing.assert_allclose([*model.params["a"], model.params["b"]], state[0], rtol=1e-10)


def test_schedule_climbs_falls_and_stays():
    model = loaded("import optimisers\n" r"r_t = WarmupCosine[t, 4, 1, 2, 5] \quad t \in \{0, \dots, 6\}")
    np.testing.assert_allclose(model.evaluate("r"), [2, 4, 4, 3.25, 1.75, 1, 1])


@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        ("LeakyReLU", [3, -0.4, 0.5]),
        ("ELU", [3, np.expm1(-2), 0.5]),
        ("SiLU", START / (1 + np.exp(-START))),
        ("LayerNorm", (START - START.mean()) / np.sqrt(START.var() + 1e-5)),
        ("RMSNorm", START / np.sqrt(np.mean(START**2) + 1e-5)),
    ],
)
@pytest.mark.system("Layer normalisation")
def test_layer(layer, expected):
    model = loaded(f"import layers\ngiven x \\in \\mathbb{{R}}^3\ny = {layer}[x]")
    np.testing.assert_allclose(model.evaluate("y", {"x": START}), expected, rtol=1e-10)


def test_dropout_acts_only_in_a_training_step():
    model = loaded(r"""
import layers
given x, u \in \mathbb{R}^3
state s \in \mathbb{R}^3 = 0
y = Dropout[x, u, 0.2]
update:
    s \leftarrow y
""")
    data = {"x": START, "u": np.array([0.9, 0.1, 0.3])}
    model.fit(data, steps=1)
    np.testing.assert_allclose(model.params["s"], [3.75, 0, 0.625])
    np.testing.assert_allclose(model.evaluate("y", data), START)
