"""Pictures: training curves, a fit, and samples."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from eqc.runtime.errors import UsageError
from eqc.runtime.present.fitted_curve import fitted
from eqc.runtime.session import Session

if TYPE_CHECKING:
    from eqc.runtime.estimation.driver import Outcome

_MOST_PANELS, _MOST_DOTS = 100, 1000


def training(session: Session, history: Mapping[str, list[Any]], data: Mapping[str, Any] | None, form: str) -> bytes:
    """The loss since the first step, the returns of this run's episodes, and a fit to one-dimensional data."""
    curve, fit = session.progress.notes.get("curve", {}), data and fitted(session, data)
    count = 1 + bool(history.get("return")) + bool(fit)
    figure = Figure(figsize=(2 + 3.5 * count, 3.2), layout="constrained")
    panels, losses = figure.subplots(1, count, squeeze=False)[0], curve.get("loss", [])
    panels[0].plot(curve.get("step", []), losses, linewidth=1)
    panels[0].set(xlabel="step", ylabel="loss", yscale="log" if min(losses, default=0) > 0 else "linear")
    if history.get("return"):
        panels[1].plot(history["return"], linewidth=1)
        panels[1].set(xlabel="episode", ylabel="return")
    if data and fit:
        rows = slice(None, None, -(-len(data[fit.input]) // _MOST_DOTS))
        panels[-1].scatter(data[fit.input][rows], data[fit.target][rows], s=8, color="grey", alpha=0.6, label="data")
        panels[-1].plot(fit.x, fit.y, color="tab:red", label=fit.label)
        panels[-1].set(xlabel=fit.input, ylabel=fit.target)
        panels[-1].legend()
    return _saved(figure, form)


def fit(outcome: Outcome, form: str) -> bytes:
    """For each thing that is observed, the fit with its band, and below it the residuals. With none, the loss."""
    series = outcome.series()
    figure = Figure(figsize=(1.5 + 4.5 * max(1, len(series)), 4.8), layout="constrained")
    if not series:
        figure.subplots().plot(outcome.problem.history, linewidth=1)
        figure.axes[0].set(xlabel="evaluation", ylabel="least loss")
        return _saved(figure, form)
    panels = figure.subplots(2, len(series), sharex="col", squeeze=False, height_ratios=[3, 1])
    for own, above, below in zip(series, *panels, strict=True):
        rows = slice(None, None, -(-len(own.x) // _MOST_DOTS))
        above.scatter(own.x[rows], own.observed[rows], s=10, color="grey", alpha=0.7, label="data")
        above.plot(own.grid, own.curve, color="tab:red", label="fit")
        if own.margin is not None:
            edges = own.curve - own.margin, own.curve + own.margin
            above.fill_between(own.grid, *edges, color="tab:red", alpha=0.2, linewidth=0, label="95% confidence")
        above.set(ylabel=own.title)
        above.legend()
        below.scatter(own.x[rows], (own.observed - own.fitted)[rows], s=10, color="grey", alpha=0.7)
        below.axhline(0, color="tab:red", linewidth=1)
        below.set(xlabel=own.input, ylabel="residual")
    return _saved(figure, form)


def _saved(figure: Figure, form: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=120)
    return content.getvalue()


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
