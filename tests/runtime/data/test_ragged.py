"""Sequences of unequal length give what each gives alone."""

import numpy as np
import pytest

import eqc

HEAD = r"""
size T, D = 3
examples i \in \{1, \dots, I\}
given \mathbf{x}_{it} \in \mathbb{R}^D \quad t \in \{1, \dots, T\}
given y_{it} \in [D] \quad t \in \{1, \dots, T\}
param W, U \in \mathbb{R}^{D \times D}
"""
TAIL = "\n" + r"L = \sum_i \ell_i" + "\n" + r"minimize L with \operatorname{SGD}"
MODELS = {
    "last state": r"""h_0 = \mathbf{0}
h_t = \tanh[W x_t + U h_{t-1}]
\ell_i = \|h_T\|^2""",
    "bidirectional tagger": r"""f_0 = \mathbf{0}
f_t = \tanh[W x_t + U f_{t-1}]
b_{T+1} = \mathbf{1}
b_t = \tanh[U x_t + W b_{t+1}]
h_t = f_t + b_t \quad t \in \{1, \dots, T\}
\ell_i = -\frac{1}{T} \sum_t \log \operatorname{softmax}_{y_t}[h_t]""",
    "attention": r"""s_{tu} = (W x_t) \cdot (U x_u)
h_t = \sum_u \operatorname{softmax}_u[s_t] x_u
\ell_i = \sum_d \max_t h_{td}""",
    "padded and reversed": r"""h_{td} = \sum_m W_{dm} \operatorname{pad}[x]_{t+m-2, d} + U_{d1} x_{T+1-t, d} \quad t \in [T]
\ell_i = \sum_{t,d} t \sin[h_{td}]""",  # noqa: E501
    "position only": r"""w_t = \frac{t}{T} \quad t \in \{1, \dots, T\}
h_t = w_t W U x_t
\ell_i = \sum_t \|h_t\|^2 + \log[w_t]""",
    "counted down": r"""h_T = W x_T
h_{t-1} = \tanh[U h_t + x_{t-1}] \quad t \in \{2, \dots, T\}
\ell_i = \|h_1\|^2""",
}
LENGTHS = [4, 2, 7, 3, 7, 2, 5, 6, 2]


def sequences(lengths=LENGTHS):
    rng = np.random.default_rng(0)
    return {"x": [rng.standard_normal((n, 3)) for n in lengths], "y": [rng.integers(0, 3, n) for n in lengths]}


def load(name, backend="numpy"):
    return eqc.loads(HEAD + MODELS[name] + TAIL, backend=backend, dtype="float64")


@pytest.mark.parametrize(("name", "backend"), [*((name, "numpy") for name in MODELS), ("bidirectional tagger", "cpu")])
def test_each_result_is_that_of_the_sequence_alone(name, backend):
    data, model = sequences(), load(name, backend)
    losses, states, gradient = model.evaluate("ell", data), model.evaluate("h", data), model.gradient("L", data)
    total = dict.fromkeys(gradient, 0.0)
    for length in set(LENGTHS):
        rows = [row for row, n in enumerate(LENGTHS) if n == length]
        alone, same = load(name), {key: np.stack([data[key][row] for row in rows]) for key in data}
        np.testing.assert_allclose(losses[rows], alone.evaluate("ell", same))
        np.testing.assert_allclose([states[row] for row in rows], alone.evaluate("h", same))
        total = {key: total[key] + value for key, value in alone.gradient("L", same).items()}
    for key, want in total.items():
        np.testing.assert_allclose(gradient[key], want, atol=1e-12)


def test_minibatches_keep_their_lengths_and_longer_data_may_follow():
    model, data = load("last state"), sequences()
    before = model.evaluate("L", data)
    model.fit(data, epochs=60, batch_size=4)
    assert model.evaluate("L", data) < before / 10
    assert [len(h) for h in model.evaluate("h", sequences([12, 1]))] == [13, 2]


def test_the_length_outside_the_sum_over_examples_is_refused():
    model = eqc.loads(HEAD + r"L = \frac{1}{I T} \sum_{i,t} \|W x_t\|^2", backend="numpy")
    with pytest.raises(eqc.Error, match="move it inside"):
        model.evaluate("L", sequences())


def test_lengths_that_disagree_are_refused():
    data = {"x": sequences([2, 3])["x"], "y": sequences([2, 4])["y"]}
    with pytest.raises(eqc.DataError, match="row 1"):
        load("last state").evaluate("L", data)


def test_a_vector_that_weights_multiply_has_one_length():
    with pytest.raises(eqc.DataError, match="row 1"):
        load("last state").evaluate("L", {"x": [np.ones((2, 3)), np.ones((3, 2))]})
