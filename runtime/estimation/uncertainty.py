"""The covariance of the estimates, by the form of the objective."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from eqc.compiler.estimation.entries import SLOPE
from eqc.compiler.estimation.forms import Kind
from eqc.grammar.diagnostics import Error
from eqc.runtime.manifest import Array

from .problem import Local, Problem
from .quadratic import Quadratic
from .search import Ending, Found

LEVEL = 0.95
_MISMATCH, _ENOUGH_TO_TELL = 1.3, 50
"""How far the sandwich's errors may lie from a likelihood's, on so many observations, before that is remarked on."""


@dataclass(frozen=True)
class Uncertainty:
    method: str
    """A sentence that says what the errors are, or why there are none."""
    root: Array | None = None
    """The covariance is this times its transpose."""
    multiple: float = float(special.ndtri((1 + LEVEL) / 2))
    """Of a standard error, that an interval reaches to either side."""
    model: Quadratic | None = None
    remark: str = ""


def uncertainty_of(problem: Problem, found: Found) -> Uncertainty:
    if not found.has_converged:
        return Uncertainty("There are no standard errors, since these values are no minimum.")
    if found.ending == Ending.KINK:
        return Uncertainty("There are no standard errors, since the objective is not smooth at its minimum.")
    free, kind = problem.space.directions(found.is_held), problem.form.kind
    if kind == Kind.SQUARES and problem.uses_squares:
        return _of_squares(problem, found.local, Quadratic(found.local, free))
    model = Quadratic(_with_hessian(problem, found.local), free)
    sandwich = _sandwich(problem, model)
    if kind == Kind.LIKELIHOOD:
        return _of_likelihood(problem, model, sandwich)
    if sandwich is None:
        return Uncertainty(
            "There are no standard errors, since the objective is no sum over enough observations.", model=model
        )
    method = (
        "The objective is neither a plain sum of squares nor a plain log-likelihood, so the standard errors are the"
        " sandwich estimate: how the minimum would vary with new, independent observations. They leave out any bias."
    )
    return Uncertainty(method, sandwich, model=model)


def _with_hessian(problem: Problem, local: Local) -> Local:
    """A solver has no second derivative. Its residuals' Gauss–Newton curvature then stands in."""
    if local.jacobian is None:
        return local
    try:
        exact = problem.local(local.point, False)
    except Error:
        return local
    return exact if exact.value < np.inf else local


def _of_squares(problem: Problem, local: Local, model: Quadratic) -> Uncertainty:
    counted = int(sum(local.outputs[name].sum() for name in problem.form.counted))
    if (freedom := counted - model.rank) < 1:
        return Uncertainty(
            f"There are no standard errors, since {counted} observations are fitted exactly.", model=model
        )
    method = (
        f"Standard errors are those of least squares, with the noise estimated from {counted:,} residuals"
        f" ({freedom:,} degrees of freedom)."
    )
    root = model.inverse_root() * np.sqrt(2 * local.value / freedom)
    return Uncertainty(method, root, float(special.stdtrit(freedom, (1 + LEVEL) / 2)), model)


def _of_likelihood(problem: Problem, model: Quadratic, sandwich: Array | None) -> Uncertainty:
    count, remark = problem.averaged_over, ""
    root, how = model.inverse_root() / np.sqrt(count), f"averaged over {count:,} terms" if count > 1 else "summed"
    if sandwich is not None and sandwich.shape[1] >= _ENOUGH_TO_TELL and model.rank:
        ratio = float(np.linalg.norm(np.linalg.lstsq(root, sandwich)[0]) / np.sqrt(model.rank))
        if not 1 / _MISMATCH < ratio < _MISMATCH:
            remark = (
                f"The scatter of the observations suggests errors {ratio:.2g} times as large: the model may not fit,"
                " or the objective may be a multiple of a log-likelihood."
            )
    method = f"Standard errors are from the curvature, taking the objective as a negative log-likelihood, {how}."
    return Uncertainty(method, root, model=model, remark=remark)


def _sandwich(problem: Problem, model: Quadratic) -> Array | None:
    """H⁻¹ times each observation's gradient, less their mean."""
    if not (name := problem.form.contributions) or (problem.form.kind == Kind.LIKELIHOOD and problem.is_compiled):
        return None
    scores = problem.once(model.local.point, [name])[SLOPE + name]
    if len(scores) <= model.rank or not np.isfinite(scores).all():
        return None
    root = model.inverse_root()
    return root @ (root.T @ (scores - scores.mean(0)).T)
