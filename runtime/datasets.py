"""The built-in data sets. Each comes from an installed package, and is cached."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from . import cache
from .arrays import Array


def _mnist1d() -> dict[str, Array]:
    from mnist1d.data import make_dataset

    made = make_dataset()
    return {key: made[key] for key in ("x", "y", "x_test", "y_test")}


DATASETS: dict[str, tuple[str, Callable[[], dict[str, Array]]]] = {
    "mnist1d": (
        "MNIST-1D (Greydanus and Kobak): 4000 training and 1000 test signals x of length 40, in 10 classes y",
        _mnist1d,
    ),
}


def built_in(name: str) -> dict[str, Array]:
    path = cache.folder() / f"{name}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as archive:
        return dict(archive)
    arrays, content = DATASETS[name][1](), io.BytesIO()
    np.savez(content, **arrays)
    cache.write_atomically(path, content.getvalue())
    return arrays
