"""PNG files: a training curve, and samples."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..runtime.errors import UsageError

_MOST_PANELS = 100


def draw_history(history: Mapping[str, list[Any]], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    if "return" in history:  # the loss says little where the data follows the policy
        axes.plot(history["return"], linewidth=1)
        axes.set(xlabel="episode", ylabel="return")
    else:
        axes.plot(history["step"][: len(history["loss"])], history["loss"], linewidth=1)
        axes.set(xlabel="step", ylabel="loss", yscale="log" if min(history["loss"], default=0) > 0 else "linear")
    figure.savefig(path, format="png", dpi=120)


def draw_samples(samples: Any, path: Path) -> None:
    """Numbers make a histogram, pairs a scatter plot, longer vectors curves, and matrices images."""
    figure = Figure(figsize=(6, 6), layout="constrained")
    if samples.ndim > 3:
        raise UsageError(f"a picture shows numbers, vectors or matrices, and each of these has {samples.ndim - 1} axes")
    if samples[0].size == 1:
        figure.subplots().hist(samples[np.isfinite(samples)], bins=50)
    elif samples.shape[1:] == (2,):
        figure.subplots().scatter(samples[:, 0], samples[:, 1], s=4)
    else:
        side = math.ceil(math.sqrt(min(len(samples), _MOST_PANELS)))
        for k, panel in enumerate(figure.subplots(side, side, squeeze=False).flat):
            panel.set_axis_off()
            if k < len(samples) and samples.ndim == 3:
                panel.imshow(samples[k], cmap="gray_r")
            elif k < len(samples):
                panel.plot(samples[k], linewidth=1)
    figure.savefig(path, format="png", dpi=120)
