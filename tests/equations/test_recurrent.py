"""The recurrent networks agree with loops in NumPy, and with closed forms."""

import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit, log_softmax, softmax

from support.library import close, normal, system

pytestmark = pytest.mark.slow

X = normal(2, 5, 3)
LABELS = np.array([[0, 3, 1, 4, 4], [2, 2, 0, 1, 3]])
ZERO = np.zeros(4)


def random(name, **settings):
    """A model with random parameters, and those parameters."""
    model = system(f"recurrent:{name}", T=5, **settings)
    for seed, key in enumerate(model.params):
        model.params[key] = 0.6 * normal(*model.params[key].shape, seed=seed)
    return model, SimpleNamespace(**model.params)


def scan(step, inputs, first=ZERO):
    """Every state, the first included."""
    return np.array(list(itertools.accumulate(inputs, step, initial=first)))


def plain(W, drives, first=ZERO):
    return scan(lambda h, drive: np.tanh(W @ h + drive), drives, first)


def surprise(logits, labels):
    return -log_softmax(logits, -1)[range(len(labels)), labels]


@pytest.mark.system("Simple RNN", "Many-to-one, one-to-many, aligned RNN")
def test_the_three_uses_of_a_recurrence():
    model, p = random("simple")
    read = surprise(plain(p.W, X[0] @ p.U.T + p.b)[1:] @ p.V.T, LABELS[0])
    unrolled = surprise(plain(p.W, [p.b] * 5, p.U @ X[0, 0])[1:] @ p.V.T, LABELS[0])
    for name, expected in {"last": read[-1], "aligned": read.sum(), "unrolled": unrolled.sum()}.items():
        close(model.evaluate(name, {"x": X[:1], "y": LABELS[:1]}), expected)


@pytest.mark.system("BPTT, truncated and randomised")
def test_truncation_cuts_the_gradient_and_randomised_truncation_is_unbiased():
    model, p = random("truncated")
    data = {"x": X[:1], "y": normal(1, 4)}
    h = plain(p.W, X[0] @ p.U.T)
    adjoint, full = 2 * (h[-1] - data["y"][0]), np.zeros((5, 3))
    for t in range(5, 0, -1):
        adjoint = adjoint * (1 - h[t] ** 2)
        full[t - 1], adjoint = p.U.T @ adjoint, p.W.T @ adjoint
    close(model.gradient("truncated", data, wrt=["x"])["x"][0], full * [[0], [0], [0], [1], [1]])
    masks = np.array(list(itertools.product((0, 1), repeat=5)))
    draws = [model.gradient("randomised", {**data, "m": m}, wrt=["x"])["x"][0] for m in masks]
    close(np.average(draws, 0, np.where(masks, 0.8, 0.2).prod(1)), full)
    assert not draws[0][:-1].any()


@pytest.mark.system("Bidirectional RNN")
def test_a_bidirectional_network():
    model, p = random("bidirectional")
    ahead, back = plain(p.W, X[1] @ p.U.T)[1:], plain(p.W_tilde, X[1, ::-1] @ p.U_tilde.T)[:0:-1]
    close(model.evaluate("y_hat", {"x": X})[1], softmax(ahead @ p.V.T + back @ p.V_tilde.T, 1))


@pytest.mark.system("Deep RNN")
def test_a_deep_network():
    model, p = random("deep")
    h = X[1] @ p.E.T
    for U, W in zip(p.U, p.W, strict=True):
        h = plain(W, h @ U.T)[1:]
    close(model.evaluate("y_hat", {"x": X})[1], h)


@pytest.mark.parametrize(
    ("name", "seen"),
    [
        pytest.param("lstm", 1, marks=pytest.mark.system("LSTM")),
        pytest.param("peephole", 0, marks=pytest.mark.system("Peephole LSTM")),
    ],
)
def test_a_long_short_term_memory(name, seen):
    model, p = random(name)

    def step(state, x):
        f, i, o, c = (vars(p)[f"W_{gate}"] @ np.r_[x, state[seen]] + vars(p)[f"b_{gate}"] for gate in "fioc")
        cell = expit(f) * state[0] + expit(i) * np.tanh(c)
        return cell, expit(o) * np.tanh(cell)

    close(model.evaluate("h", {"x": X})[1, -5:], scan(step, X[1], (ZERO, ZERO))[1:, 1])


@pytest.mark.system("GRU")
def test_a_gated_recurrent_unit():
    model, p = random("gru")

    def step(h, x):
        keep, reset = expit(p.W_z @ np.r_[x, h] + p.b_z), expit(p.W_r @ np.r_[x, h] + p.b_r)
        return keep * h + (1 - keep) * np.tanh(p.W_h @ np.r_[x, reset * h] + p.b_h)

    close(model.evaluate("h", {"x": X})[1], scan(step, X[1]))


@pytest.mark.system("Linear recurrent unit")
def test_a_linear_unit_is_a_bank_of_filters_with_one_complex_pole():
    model, p = random("linear")
    poles = np.exp(-np.exp(p.xi) + 1j * p.theta)
    states = [lfilter([1], [1, -pole], drive) for pole, drive in zip(poles, p.B @ X[1].T, strict=True)]
    close(model.evaluate("y_hat", {"x": X})[1], (p.C @ states).real.T)


@pytest.mark.system("Neural Turing machine memory")
def test_a_memory_blends_what_is_written_and_recalls_it_from_a_part():
    model = system("recurrent:memory", K=2)
    model.params["s"] = 50
    written = [[1, 0, 2], [0, 1, -3], [1, 0, 4]]
    data = {"w": [written], "beta": [[[1, 0], [0, 1], [0.5, 0]]], "q": [[[1, 0, 0], [0, 1, 0], [1, 0, 0]]]}
    close(model.evaluate("r", {key: np.array(x, float) for key, x in data.items()})[0], [*written[:2], [1, 0, 3]])


@pytest.mark.system("Recursive network")
def test_a_recursive_network():
    model, p = random("tree")
    a, b, c, d, e = X[1] @ p.U.T

    def join(left, right):
        return np.tanh(p.W @ np.r_[left, right])

    close(model.evaluate("root", {"x": X})[1], join(join(join(d, e), a), join(b, c)))


@pytest.mark.system("Encoder-decoder, teacher forcing")
def test_a_decoder_is_fed_the_target_to_train_and_its_own_words_to_translate():
    model, p = random("seq2seq", S=3)
    source, target = LABELS[0], LABELS[1, :3]
    code = plain(p.U, p.E[source])[-1]
    forced = plain(p.W, p.F[target[:-1]], code)
    close(model.evaluate("L", {"x": source[None], "y": target[None]}), surprise(forced @ p.V.T, target).mean())
    free = scan(lambda g, _: np.tanh(p.W @ g + p.F[np.argmax(p.V @ g)]), range(2), code)
    close(model.evaluate("y_hat", {"x": source[None]})[0], (free @ p.V.T).argmax(1))


def test_an_encoder_decoder_learns_to_reverse():
    x = np.array(list(itertools.product(range(3), repeat=3)))
    model = system("recurrent:seq2seq", H=16, K=3)
    model.fit({"x": x, "y": x[:, ::-1]}, steps=150)
    close(model.evaluate("y_hat", {"x": x}), x[:, ::-1])


@pytest.mark.system("Encoder-decoder with attention")
def test_a_decoder_attends_to_the_encoder():
    model, p = random("attention", S=3)
    source, target = LABELS[0], LABELS[1, :3]
    h = plain(p.U, p.E[source])[1:]
    g = scan(lambda g, fed: np.tanh(p.W @ g + p.C @ (softmax(h @ g) @ h) + fed), [ZERO, *p.F[target[:-1]]], h[-1])
    close(model.evaluate("L", {"x": source[None], "y": target[None]}), surprise(g[1:] @ p.V.T, target).mean())


@pytest.mark.system("ELMo")
def test_elmo_mixes_the_layers_of_two_language_models():
    model, p = random("elmo")
    text = LABELS[0]

    def step(W, state, x):
        o, f, i, c = np.split(W @ np.r_[x, state[1]], 4)
        cell = expit(f) * state[0] + expit(i) * np.tanh(c)
        return cell, expit(o) * np.tanh(cell)

    def stack(weights, words):
        return scan(lambda below, W: scan(partial(step, W), below, (ZERO, ZERO))[1:, 1], weights, p.E[words])

    ahead, back = stack(p.W, text), stack(p.W_tilde, text[::-1])[:, ::-1]
    mixed = p.gamma * np.tensordot(softmax(p.s), np.concatenate([ahead, back], 2), 1)
    close(model.evaluate("r", {"x": text[None]})[0], mixed)
    loss = surprise(ahead[-1, :-1] @ p.V.T, text[1:]) + surprise(back[-1, 1:] @ p.V.T, text[:-1])
    close(model.evaluate("L", {"x": text[None]}), loss.sum())
