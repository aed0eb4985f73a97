"""The jobs of large.py: a spec in models/, the shape of its random data, and the shapes of its twins' weights."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

VOCABULARY, WIDTH, HEADS = 50257, 768, 12
_DENSE = [(WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
_LAYER = [shape for matrix in _DENSE for shape in (matrix, matrix[1:])] + [(WIDTH,)] * 4
_CHANNELS = (3, 64, 64, 128, 128, 256, 256)
_WEIGHTS: dict[str, list[tuple[int, ...]]] = {
    "gpt": [(VOCABULARY, WIDTH), (1024, WIDTH), (WIDTH,), (WIDTH,), *_LAYER * 6],
    "convnet": [*(shape for a, b in pairwise(_CHANNELS) for shape in ((b, a, 3, 3), (b,))), (4096, 10)],
    "separable": [*[(128, 1, 3, 3), (128, 128, 1, 1)] * 3, (128, 10)],
    "process": [(2,)],
}


@dataclass(frozen=True)
class Job:
    model: str
    shape: tuple[int, ...]
    """Of the input."""
    trains: bool = True

    def data(self) -> tuple[Any, Any]:
        """The input and the target."""
        rng = np.random.default_rng(0)
        if self.model == "gpt":
            tokens = rng.integers(0, VOCABULARY, self.shape)
            return tokens, tokens[:, 1:]
        x = rng.standard_normal(self.shape, np.float32)
        return x, np.sin(x[:, 0]) if self.model == "process" else rng.integers(0, 10, len(x))

    def weights(self) -> list[Any]:
        rng = np.random.default_rng(1)
        return [0.02 * rng.standard_normal(shape, np.float32) for shape in _WEIGHTS[self.model]]


JOBS = {
    "gpt-train": Job("gpt", (4, 128)),
    "gpt-forward": Job("gpt", (1, 64), trains=False),
    "conv-train": Job("convnet", (32, 3, 32, 32)),
    "conv-forward": Job("convnet", (1, 3, 32, 32), trains=False),
    "gpt-train-1": Job("gpt", (1, 128)),
    "gpt-forward-1024": Job("gpt", (1, 1024), trains=False),
    "conv-train-3": Job("convnet", (3, 3, 32, 32)),
    "conv-forward-200": Job("convnet", (200, 3, 32, 32), trains=False),
    "depthwise-train": Job("separable", (16, 128, 32, 32)),
    "depthwise-forward": Job("separable", (1, 128, 32, 32), trains=False),
    "process-train": Job("process", (2000, 8)),
}
