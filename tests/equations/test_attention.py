"""The transformers agree with one in NumPy, and the word embeddings reach their closed forms."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_expit, log_softmax, softmax

from support.library import close, normal, system

pytestmark = pytest.mark.slow

TEXT, TARGET = np.array([0, 3, 5, 1]), np.array([2, 2, 4])
COUNTS = np.array([[4, 1, 2], [1, 3, 1], [2, 2, 5]])
PAIRS = dict(zip("wv", np.repeat(np.indices((3, 3)).reshape(2, -1), COUNTS.ravel(), 1), strict=True))
PMI = np.log(COUNTS * COUNTS.sum() / np.outer(COUNTS.sum(1), COUNTS.sum(0)))


def random(name, **settings):
    model = system(f"attention:{name}", **settings)
    for seed, key in enumerate(model.params):
        model.params[key] = 0.5 * normal(*model.params[key].shape, seed=seed)
    return model, SimpleNamespace(**model.params)


# Here each token is a row, as is usual in NumPy.
def attention(W, x, z, heads=2, causal=False):
    q, k, v = ((tokens @ w.T).reshape(len(tokens), heads, -1) for tokens, w in zip((x, z, z), W, strict=False))
    scores = np.einsum("nhq,mhq->hnm", q, k) / np.sqrt(q.shape[-1])
    weights = softmax(np.where(np.tri(len(x)), scores, -np.inf) if causal else scores, -1)
    return np.einsum("hnm,mhq->nhq", weights, v).reshape(x.shape)


def normalised(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


def attend(W, x, z, causal=False):
    return normalised(x + attention(W, x, z, causal=causal) @ W[3].T)


def feed(F, x):
    return normalised(x + np.maximum(x @ F[0].T, 0) @ F[1].T)


def placed(x):
    angles = np.outer(np.arange(1, len(x) + 1), 1e-4 ** (np.arange(0, 8, 2) / 8))
    return x + np.stack([np.sin(angles), np.cos(angles)], 2).reshape(x.shape)


@pytest.mark.system("Scaled dot-product self-attention", "Multi-head attention", "Masked attention", "Cross-attention")
def test_the_kinds_of_attention():
    model, p = random("heads", N=4, S=3)
    x, z = normal(4, 8), normal(3, 8)
    expected = {
        "single": attention(p.W, x, x, heads=1),
        "multiple": attention(p.W, x, x) @ p.W[3].T,
        "masked": attention(p.W, x, x, causal=True) @ p.W[3].T,
        "cross": attention(p.W, x, z) @ p.W[3].T,
    }
    for name, value in expected.items():
        close(model.evaluate(name, {"X": x.T, "Z": z.T}), value.T)


@pytest.mark.system("Embedding", "Positional encoding", "Transformer layer / encoder")
def test_an_encoder():
    model, p = random("encoder", N=4)
    layers = [placed(p.E.T[TEXT])]
    for W, F in zip(p.W, p.F, strict=True):
        layers.append(feed(F, attend(W, layers[-1], layers[-1])))
    close(model.evaluate("X", {"x": TEXT[None]})[0], np.swapaxes(layers, 1, 2))


@pytest.mark.system("Encoder-decoder transformer")
def test_an_encoder_decoder():
    model, p = random("translation", N=4, S=3)
    x, y = placed(p.E.T[TEXT]), placed(np.r_[np.zeros((1, 8)), p.E.T[TARGET[:-1]]])
    decoded = feed(p.F_prime, attend(p.C, attend(p.W_prime, y, y, causal=True), feed(p.F, attend(p.W, x, x))))
    expected = -log_softmax(decoded @ p.Omega.T, 1)[range(3), TARGET].mean()
    close(model.evaluate("L", {"x": TEXT[None], "y": TARGET[None]}), expected)


@pytest.mark.system("Autoregressive LM / GPT")
def test_the_probabilities_of_all_texts_add_up_to_one():
    """They would not if a word could see itself or a later one."""
    model, _ = random("autoregressive", N=3, V=3)
    p = model.evaluate("p", {"x": np.array(list(itertools.product(range(3), repeat=3)))})
    close(p.sum(), 1)
    assert p.max() > 3 * p.min()


@pytest.mark.system("BERT")
def test_bert_restores_the_words_that_were_masked_changed_or_kept():
    model, p = random("bert", N=4)
    x = placed(p.E.T[[6, 2, 5, 1]])
    z = feed(p.F, attend(p.W, x, x))
    expected = -log_expit(p.w @ z[0]) - log_softmax(z @ p.Omega.T, 1)[range(3), TEXT[:3]].sum()
    draws = {"u": np.array([[0.1, 0.13, 0.14, 0.5]]), "r": np.full((1, 4), 2)}
    close(model.evaluate("L", {"x": TEXT[None], "c": np.array([1]), **draws}), expected)


@pytest.mark.system("Vision transformer")
def test_a_vision_transformer():
    model, p = random("vision")
    image = normal(8, 8)
    x = p.Pi.T + np.r_[p.c[None], image.reshape(2, 4, 2, 4).swapaxes(1, 2).reshape(4, 16) @ p.E.T]
    close(model.evaluate("p", {"x": image[None]})[0], softmax(p.Omega @ feed(p.F, attend(p.W, x, x))[0]))


@pytest.mark.system("Skip-gram / log-bilinear, PMI")
def test_skip_gram_learns_the_pointwise_mutual_information():
    model = system("attention:skipgram", V=3)
    model.fit(PAIRS, steps=200)
    close(model.evaluate("pmi", PAIRS), PMI, 1e-3)


@pytest.mark.system("Negative sampling")
def test_negative_sampling_learns_the_shifted_mutual_information():
    model = system("attention:negative", V=3)
    data = {**{key: np.tile(words, 100) for key, words in PAIRS.items()}, "q": COUNTS.sum(0) / COUNTS.sum()}
    model.fit(data, steps=150)
    np.testing.assert_allclose(model.evaluate("S"), PMI - np.log(5), atol=0.1)
