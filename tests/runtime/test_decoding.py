"""Caches are derived where the equations are causal and nowhere else, and give what the whole window gives."""

import random

import numpy as np
import pytest

import eqc
from eqc.runtime import decoding
from eqc.runtime.decoding import CachedDecoder
from tests.support.sequences import ACAUSAL, CAUSAL, plainly, stacked

QUICK = ("an added mask", "a recurrence one ahead", "a convolution")
QUICK_MISSES = (
    "a mask one too wide", "softmax over the queries", "an open second layer",
    "a centred convolution", "a recurrence from the end", "earlier noise",
)  # fmt: skip
TOKENS = [1, 5, 2, 6, 0, 3, 3, 4, 1]


@pytest.fixture(autouse=True)
def short_chunks(monkeypatch):
    """So that a window of 9 has several, and its last must overlap the one before."""
    monkeypatch.setattr(decoding, "_CHUNK", 4)
    monkeypatch.setattr(decoding, "_FEWEST_IN_CHUNK", 2)


def slow_unless(quick, names):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in names]


def assert_same_logits(model, reference, tolerance=1e-9):
    """One position at a time, then after chunks, then after a change in the middle."""
    decoder, other = CachedDecoder.of(model._session, "x", "f"), [*TOKENS[:3], 2, 2, 5, 0, 6, 4]
    assert decoder
    expected = reference.evaluate("f", {"x": [TOKENS, other, other[::-1]]})
    calls = [*((0, TOKENS[:n]) for n in range(1, 10)), (2, other[::-1][:4]), (2, other[::-1]), (0, TOKENS), (1, other)]
    for row, tokens in [*calls, (1, other[:6]), (1, other)]:
        np.testing.assert_allclose(
            decoder.after(tokens), expected[row, len(tokens) - 1], rtol=tolerance, atol=tolerance
        )
    assert set(decoder.executors) == ({1, 4} if decoder.axes else {1})


@pytest.mark.parametrize("name", slow_unless(QUICK, CAUSAL))
def test_cached_logits_are_those_of_the_whole_window(name):
    model = stacked([CAUSAL[name]])
    assert_same_logits(model, model)


@pytest.mark.parametrize("name", slow_unless(QUICK_MISSES, ACAUSAL))
def test_a_near_miss_gets_no_cache(name):
    assert CachedDecoder.of(stacked([ACAUSAL[name]])._session, "x", "f") is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ACAUSAL)
def test_in_a_near_miss_earlier_positions_do_change(name):
    model = stacked([ACAUSAL[name]])
    whole = model.evaluate("f", {"x": [TOKENS]})[0]
    cut = (model.evaluate("f", {"x": [TOKENS[:n] + [6] * (9 - n)]})[0, :n] for n in range(1, 9))
    assert any(not np.allclose(part, whole[: len(part)], rtol=1e-9, atol=1e-9) for part in cut)


@pytest.mark.parametrize("seed", slow_unless((1,), range(8)))
def test_a_random_stack_is_cached_just_if_each_block_is_causal(seed):
    draws = random.Random(seed)
    blocks = draws.choices(list(CAUSAL.values()), k=draws.randint(2, 3))
    model = stacked(blocks, seed=seed)
    assert_same_logits(model, model)
    blocks.insert(draws.randrange(len(blocks) + 1), draws.choice(list(ACAUSAL.values())))
    assert CachedDecoder.of(stacked(blocks)._session, "x", "f") is None


@pytest.mark.parametrize(
    "block", [CAUSAL["a mean of the earlier ones"], ACAUSAL["a mean over all"]], ids=["cached", "plain"]
)
def test_samples_are_those_of_the_whole_window_as_it_moves_on(block):
    found = stacked([block]).generate("draw", TOKENS[:4], 20)
    assert found == plainly(stacked([block]), "draw", TOKENS[:4], 20)
    assert len(set(found)) > 2


def test_only_keys_and_values_are_cached_and_a_prompt_needs_no_logits():
    decoder = CachedDecoder.of(stacked([CAUSAL["cases"]])._session, "x", "y")
    assert {name[0]: decoder.feed.inputs[name].shape for name in decoder.axes} == {"k": (9, 4), "v": (9, 4)}
    decoder.after(TOKENS)
    assert "U" in decoder.executors[1].sizes(1).keys() - decoder.executors[4].sizes(1).keys()


def test_a_failure_is_reported_at_the_position_that_has_it():
    block = r"OUT_n = \begin{cases} IN_n & \sum_{m=1}^{n} \mathbb{I}[x_m = 6] < 2 \end{cases} \quad n \in [N]"
    model = stacked([block])
    decoder = CachedDecoder.of(model._session, "x", "y")
    assert decoder.after([5, 0, 1, 2]) == plainly(model, "y", [5, 0, 1, 2], 1)[0]
    for attempt in (decoder.after, lambda tokens: model.generate("y", tokens, 1)):
        with pytest.raises(eqc.Error, match="none of the cases"):
            attempt([5, 0, 1, 2, 5])


@pytest.mark.slow
def test_a_loop_that_halts_gets_no_cache():
    model = stacked(
        [r"OUT_n = \operatorname{fix}_{\mathbf{v} \in \mathbb{R}^D} \tanh[\mathbf{v} / 2 + IN_n] \quad n \in [N]"]
    )
    assert CachedDecoder.of(model._session, "x", "y") is None
    assert model.generate("y", TOKENS[:3], 4) == plainly(model, "y", TOKENS[:3], 4)


def test_a_bad_prompt_or_output_is_refused():
    model = stacked([])
    for name, prompt, words in [
        ("y", [], "one or more"), ("y", [0.5], "as integers"), ("y", [[1]], "a list"), ("y", [7], "x has"),
        ("y", [-1], "x has"), ("y", "abc", "tokenizer"), ("f", [1], "must be a class"),
    ]:  # fmt: skip
        with pytest.raises(eqc.Error, match=words):
            model.generate(name, prompt, 2)


@pytest.mark.slow
def test_a_cached_exponential_does_not_overflow():
    block = r"""w#_n = \exp(2000 \sum_d IN_{nd}) \quad n \in [N]
OUT_n = IN_n \log(\sum_{m=1}^{n} w#_m) / 2000 \quad n \in [N]"""
    model = stacked([block])
    decoder, e = CachedDecoder.of(model._session, "x", "f"), model.params["E"][TOKENS]
    expected = e * np.logaddexp.accumulate(2000 * e.sum(1))[:, None] / 2000 @ model.params["U"].T
    np.testing.assert_allclose([decoder.after(TOKENS[:n]) for n in range(1, 10)], expected, rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "names", [("layers by a recurrence", "a convolution"), ("a recurrence from 1", "a sliding window")]
)
def test_compiled_kernels_agree_with_the_interpreter(names):
    blocks = [CAUSAL[name] for name in names]
    model, reference = stacked(blocks, backend="cpu", dtype="float32"), stacked(blocks)
    model.params.update(reference.params)
    assert_same_logits(model, reference, 2e-4)


@pytest.mark.slow
def test_a_large_model_reads_its_caches_in_blocks(monkeypatch):
    """Large enough that its weights and caches are read in place, and its chunks are products of the microkernel."""
    monkeypatch.undo()
    sizes = {"V": 70_000, "N": 150, "K": 2, "D": 64, "H": 2}
    model, reference = eqc.load("gpt2", set=sizes), eqc.load("gpt2", set={**sizes, "V": 50}, backend="numpy")
    model.params["E"] = 50 * model.params["E"]
    reference.params.update({**model.params, "E": model.params["E"][:50]})
    tokens, decoder = np.random.default_rng(0).integers(0, 50, 150), CachedDecoder.of(model._session, "x", "f")
    expected = reference.evaluate("f", {"x": [tokens]})[0]
    for length in (1, 2, 75, 76, 149, 150):
        np.testing.assert_allclose(decoder.after(tokens[:length])[:50], expected[length - 1], rtol=1e-3, atol=1e-3)
