"""What a picture of a fit shows: the observations, and the model's values with their confidence band."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from eqc.compiler.estimation.entries import SLOPE
from eqc.compiler.estimation.forms import Curve
from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import Failed
from eqc.runtime.feeding import Feed
from eqc.runtime.manifest import Array

from .problem import Problem

_POINTS, _MOST_SERIES = 200, 4


@dataclass(frozen=True)
class Series:
    title: str
    input: str
    """What lies along the horizontal axis."""
    x: Array
    observed: Array
    fitted: Array
    grid: Array
    curve: Array
    margin: Array | None
    """How far the band reaches to either side of the curve."""


def series_of(problem: Problem, point: Array, spread: Array | None) -> list[Series]:
    """`spread` is a root of the covariance, times the multiple that an interval reaches."""
    curves = problem.form.curves[:_MOST_SERIES]
    return [own for curve in curves for own in _series(problem, curve, point, spread)][:_MOST_SERIES]


def _series(problem: Problem, curve: Curve, point: Array, spread: Array | None) -> Iterator[Series]:
    """Against the one input that the model has, if it has one. Otherwise against the fitted values."""
    program, names = problem.form.program, [curve.fitted]

    def band(feed: Feed) -> tuple[Array, Array | None]:
        found = problem.once(point, names, (), feed)
        values = found[curve.fitted].reshape(len(found[curve.fitted]), -1)
        return values, None if spread is None else np.linalg.norm(
            found[SLOPE + curve.fitted] @ spread, axis=-1
        ).reshape(values.shape)

    fitted, margin = band(problem.feed)
    observed = problem.once(point, (), [curve.observed])[curve.observed].reshape(fitted.shape)
    givens = [
        t
        for t in map(program.tensors.get, program.ancestors(names))
        if t and t.role == Role.GIVEN and t.name in problem.feed.inputs
    ]
    inputs = [t for t in givens if np.size(problem.feed.inputs[t.name]) == len(fitted)]
    is_curve = len(inputs) == 1 and not any(t.examples for t in givens if t not in inputs)
    x = np.ravel(problem.feed.inputs[inputs[0].name]) if is_curve else None
    grid, values = x, fitted
    if x is not None and inputs[0].examples and not inputs[0].domain.is_integer:
        even = np.linspace(x.min(), x.max(), _POINTS)
        data = {**problem.data, inputs[0].name: even.reshape(-1, *np.shape(problem.feed.inputs[inputs[0].name])[1:])}
        with suppress(Failed):  # the model need not have a value between the observations
            (values, margin), grid = band(problem.fed(data, names)), even
    name = curve.target if curve.is_plain else f"{curve.target}, as it is compared"
    for k in range(min(fitted.shape[1], _MOST_SERIES)):
        across, along = (fitted[:, k] if own is None else own for own in (x, grid))
        title, order = name + (f"[{k + 1}]" if fitted.shape[1] > 1 else ""), np.argsort(along)
        yield Series(
            title, inputs[0].name if is_curve else "fitted value", across, observed[:, k], fitted[:, k],
            along[order], values[order, k], None if margin is None else margin[order, k],
        )  # fmt: skip
