"""Times greedy generation against `transformers` with its cache, and stops if the tokens differ.

python benchmarks/generation.py [--prompts 16 512] [--count 64] [MODEL …]

It needs the extra `pretrained`, `torch`, and `transformers` 5.27. Each system runs in a process of its own, in float32.
Both have as many threads as eqc takes, which `EQC_THREADS` sets.
A time is the median of five, after warming up. A token's is the difference between generating many and generating one.
"""

from __future__ import annotations

import argparse
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

MODELS = {
    "distilgpt2": ("gpt2", "distilbert/distilgpt2"),
    "gpt2": ("gpt2", "openai-community/gpt2"),
    "smollm2": ("llama", "HuggingFaceTB/SmolLM2-135M-Instruct"),
}
_TEXT = """The harbour freezes late in the year. Until then the ferries run twice a day, and the islanders bring over
fish, wool and letters, and take back flour, lamp oil and news. Nobody there owns a clock that agrees with another. """
_ROUNDS = 5
Generate = Callable[[list[int], int], list[int]]


class Result(NamedTuple):
    tokens: list[int]
    first: float
    """Seconds to the first token."""
    each: float
    """Seconds for each later one."""


def _seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def _measured(generate: Generate, prompt: list[int], count: int) -> Result:
    tokens = generate(prompt, count)
    rounds = [[_seconds(partial(generate, prompt, n)) for n in (1, count)] for _ in range(_ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    return Result(tokens, one, (many - one) / (count - 1))


def _eqc(name: str, prompts: Sequence[list[int]], count: int) -> list[Result]:
    import eqc

    model = eqc.load(MODELS[name][0])
    model.load_weights(MODELS[name][1])
    return [_measured(partial(model.generate, "y_hat"), prompt, count) for prompt in prompts]


def _transformers(name: str, lengths: Sequence[int], count: int) -> tuple[list[list[int]], list[Result], float]:
    """The prompts; the better times of `generate` and of a bare loop; and the seconds for one read of the weights."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

    from eqc.runtime.backends.select import thread_count

    torch.set_num_threads(thread_count())
    torch.set_grad_enabled(False)
    model = AutoModelForCausalLM.from_pretrained(MODELS[name][1], dtype=torch.float32).eval()
    model.generation_config = GenerationConfig(do_sample=False, use_cache=True)  # with no token that ends a text
    text = AutoTokenizer.from_pretrained(MODELS[name][1])(_TEXT).input_ids
    prompts = [(text * length)[:length] for length in lengths]

    def by_generate(prompt: list[int], count: int) -> list[int]:
        return model.generate(torch.tensor([prompt]), max_new_tokens=count)[0, len(prompt) :].tolist()

    def by_loop(prompt: list[int], count: int) -> list[int]:
        tokens, latest, past = [], torch.tensor([prompt]), None
        for _ in range(count):
            found = model(latest, cache=past, use_cache=True, logits_to_keep=1)
            latest, past = found.logits[:, -1].argmax(-1, keepdim=True), found.cache
            tokens.append(int(latest))
        return tokens

    results = []
    for prompt in prompts:
        whole, bare = (_measured(generate, prompt, count) for generate in (by_generate, by_loop))
        assert bare.tokens == whole.tokens
        results.append(Result(whole.tokens, min(whole.first, bare.first), min(whole.each, bare.each)))
    weights = torch.cat([weight.flatten() for weight in model.parameters()])
    return prompts, results, statistics.median(_seconds(weights.sum) for _ in range(4 * _ROUNDS))


def _alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=f"of {', '.join(MODELS)}")
    parser.add_argument("--prompts", nargs="+", type=int, default=[16, 512], help="their lengths, in tokens")
    parser.add_argument("--count", type=int, default=64, help="the tokens to generate, at least 2")
    options = parser.parse_args()
    if options.count < 2 or min(options.prompts) < 1 or not set(options.models) <= MODELS.keys():
        parser.error("give known models, prompts of at least 1 token, and a count of at least 2")
    titles = "a token: eqc, ms", "transformers", "ratio", "summing the weights", "the first: eqc, ms", "transformers"
    print(f"| model | prompt | {' | '.join(titles)} | ratio |\n|{' --- |' * 9}")
    for name in options.models:
        prompts, peers, reading = _alone(_transformers, name, sorted(options.prompts), options.count)
        for prompt, own, peer in zip(prompts, _alone(_eqc, name, prompts, options.count), peers, strict=True):
            if own.tokens != peer.tokens:
                sys.exit(f"{name}, after {len(prompt)} tokens: eqc gives {own.tokens}, and transformers {peer.tokens}")
            each = f"{1e3 * own.each:.1f} | {1e3 * peer.each:.1f} | {peer.each / own.each:.2f} | {1e3 * reading:.1f}"
            first = f"{1e3 * own.first:.0f} | {1e3 * peer.first:.0f} | {peer.first / own.first:.2f}"
            print(f"| {name} | {len(prompt)} | {each} | {first} |", flush=True)


if __name__ == "__main__":
    main()
