"""Each search is compared with a table of the probabilities of all texts."""

import itertools

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from support.library import close, normal, system

pytestmark = pytest.mark.slow

# With these seeds, each of the widths 1, 2 and 3 finds another text.
PARAMS = {"E": normal(3, 4, seed=43), "Omega": normal(3, 4, seed=44), "W": normal(4, 4, seed=43)}
START = {"c": normal(4)}
TEXTS = list(itertools.product(range(3), repeat=4))


def log_probability(text):
    h, total = START["c"], 0
    for word in text:
        total += log_softmax(PARAMS["Omega"] @ h)[word]
        h = np.tanh(PARAMS["W"] @ h + PARAMS["E"][word])
    return total


def beam_search(width):
    kept = [()]
    for _ in range(4):
        kept = sorted(((*text, word) for text in kept for word in range(3)), key=log_probability, reverse=True)[:width]
    return kept[0]


def decoder(name, **settings):
    model = system(f"decoding:{name}", **settings)
    for key, value in PARAMS.items():
        model.params[key] = value
    return model


@pytest.mark.system("Greedy search")
def test_greedy_search_misses_the_best_text():
    close(decoder("greedy").evaluate("y", START), beam_search(1))
    assert beam_search(1) != max(TEXTS, key=log_probability)


@pytest.mark.system("Exhaustive search")
def test_exhaustive_search_finds_it():
    close(decoder("exhaustive").evaluate("y", START), max(TEXTS, key=log_probability))


@pytest.mark.system("Beam search")
@pytest.mark.parametrize("width", [2, 3])
def test_a_wider_beam_finds_a_better_text(width):
    close(decoder("beam", B=width).evaluate("y", START), beam_search(width))
    assert log_probability(beam_search(width)) > log_probability(beam_search(width - 1))


@pytest.mark.system("Noisy-channel decoding")
def test_the_noisy_channel_is_bayes_s_rule():
    channel, heard = softmax(2 * np.eye(3) + normal(3, 3), 1), np.array([2, 0, 1, 1])
    joint = np.array([np.exp(log_probability(text)) * channel[text, heard].prod() for text in TEXTS])
    model, data = decoder("channel"), {**START, "w": np.array(TEXTS), "x": heard, "C": channel}
    close(model.evaluate("posterior", data), joint / joint.sum())
    assert model.evaluate("j_hat", data) == joint.argmax()
