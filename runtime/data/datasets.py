"""The built-in data sets. Each comes from an installed package, and is cached."""

from __future__ import annotations

import io
from collections.abc import Callable

import numpy as np

from eqc.runtime.compilation import cache
from eqc.runtime.manifest import Array


def _mnist1d() -> dict[str, Array]:
    from mnist1d.data import make_dataset

    made = make_dataset()
    return {key: made[key] for key in ("x", "y", "x_test", "y_test")}


def _digits() -> dict[str, Array]:
    from sklearn.datasets import load_digits

    made = load_digits()
    x, y = made.images / 16, made.target
    held = np.arange(len(y)) % 5 == 0
    return {"x": x[~held], "y": y[~held], "x_test": x[held], "y_test": y[held]}


DATASETS: dict[str, tuple[str, Callable[[], dict[str, Array]]]] = {
    "mnist1d": (
        "MNIST-1D (Greydanus and Kobak): 4000 training and 1000 test signals x of length 40, in 10 classes y",
        _mnist1d,
    ),
    "digits": (
        "Handwritten digits (Alpaydin and Kaynak): 1437 training and 360 test images x, 8×8 in [0, 1], in 10 classes y",
        _digits,
    ),
}


def built_in(name: str) -> dict[str, Array]:
    def packed() -> bytes:
        content = io.BytesIO()
        np.savez(content, **DATASETS[name][1]())
        return content.getvalue()

    return dict(np.load(io.BytesIO(cache.kept(f"{name}.arrays", packed))))
