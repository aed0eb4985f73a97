"""A session and its data in; the estimates out, which the session then has as its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqc.compiler.estimation.entries import SLOPE
from eqc.compiler.ir.kinds import Role
from eqc.grammar.diagnostics import Error, counted
from eqc.runtime import evaluation, feeding
from eqc.runtime.backends.select import Backend
from eqc.runtime.errors import DataError, Failed
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.session import Session

from .curves import Series, series_of
from .problem import Problem
from .result import Estimate, Fit, Status
from .search import Ending, Found, search
from .symbols import symbols_of
from .uncertainty import Uncertainty, uncertainty_of

_LISTED = 4


def fit(session: Session, data: Mapping[str, Any], backend: Backend | None = None) -> Outcome:
    """It computes in double precision, whatever the session's own is."""
    with session.tentatively():
        data = feeding.learn_sizes(session, data)
        problem = Problem(session.in_double(Backend.NUMPY), data, backend)
        start = problem.space.joined(problem.feed.inputs)
        if problem.uses_squares and problem.at(start).value == np.inf and problem.local(start, False).value < np.inf:
            problem.leave_squares()  # a weight is negative
        with np.errstate(all="ignore"):
            found = search(problem, start)
        if found.ending == Ending.NO_VALUE:
            raise _without_value(problem)
        values = problem.space.split(found.local.point)
        problem.session.values |= values
        outcome = Outcome(problem, found, uncertainty_of(problem, found))
        with suppress(*([] if found.has_converged else [DataError])):  # what ran away may be too large for the model
            for key, value in values.items():
                feeding.assign(session, key, value)
    return outcome


def _without_value(problem: Problem) -> Error:
    """An evaluation shows the equation, if the value itself is at fault."""
    try:
        evaluation.numbers(problem.session, RequestKind.EVALUATE, [problem.objective], problem.data)
        evaluation.numbers(problem.session, RequestKind.GRADIENT, [problem.objective, *problem.params], problem.data)
    except Failed as failure:
        return failure
    message = "the objective or its derivatives are not finite at the first values, nor at others that were tried"
    return problem.failure or Failed(message, "declare others, as in: param a \\in \\mathbb{R} = 2")


@dataclass(frozen=True)
class Outcome:
    problem: Problem
    found: Found
    uncertainty: Uncertainty

    @property
    def spread(self) -> Array | None:
        root = self.uncertainty.root
        return None if root is None else root * self.uncertainty.multiple

    def series(self) -> list[Series]:
        return series_of(self.problem, self.found.local.point, self.spread)

    def result(self) -> Fit:
        problem, point, space = self.problem, self.found.local.point, self.problem.space
        unit, parameters = np.eye(space.size), dict[str, Estimate]()
        for key, own in space.slices.items():
            estimate = self._estimate(key, point[own], unit[own], Status.AT_BOUND)
            ends = (x[own].reshape(*space.shapes[key], 1) for x in (space.lo, space.hi))
            parameters[key] = Estimate(**vars(estimate) | {"interval": np.clip(estimate.interval, *ends)})
        loss = float(self.found.local.outputs[problem.loss]) * (1 if problem.loss == problem.objective else -1)
        moving = [str(x) for own in parameters.values() for x in own.symbols[own.status == Status.MOVING]]
        notes = [note for note in (*self._notes(), self.uncertainty.method, self.uncertainty.remark) if note]
        return Fit(self.found.has_converged, loss, parameters, self._reports(), self._headline(loss, moving), notes)

    def _headline(self, loss: float, moving: list[str]) -> str:
        if self.found.has_converged:
            return f"converged, loss {loss:.6g}"
        names = ", ".join(moving[:_LISTED]) + (
            f" and {counted(len(moving) - _LISTED, 'other')}" if moving[_LISTED:] else ""
        )
        if self.found.ending == Ending.RUNS_OFF:
            return f"did not converge, loss {loss:.6g}: the objective only levels off as {names} runs away"
        return f"did not converge, loss {loss:.6g}: {names} had not settled"

    def _notes(self) -> list[str]:
        found, notes = self.found, list[str]()
        if not found.has_converged:
            notes.append(
                "The objective may have no minimum. If it has one, declare first values that are nearer to it."
            )
        elif found.has_restarted:
            notes.append("This is the best minimum from several starts. The first values did not lead to it.")
        if found.is_held.any() and self.uncertainty.root is not None:
            notes.append("The other errors take a parameter at its bound as fixed there.")
        return notes

    def _reports(self) -> dict[str, Estimate]:
        """One that is made of data too, as an accuracy is, gets no error."""
        problem, session, point, found = (
            self.problem,
            self.problem.session,
            self.found.local.point,
            dict[str, Estimate](),
        )
        names = session.manifest.names
        for key in (
            key for name in session.manifest.reports for key in session.members(name) if not names[key].examples
        ):
            needs, feed = names[key].needs, problem.fed(problem.data, [key])
            has_data = any(names[need].role == Role.RANDOM or names[need].examples for need in needs)
            is_smooth = not (has_data or names[key].values.is_integer) and not set(needs).isdisjoint(problem.params)
            own = problem.once(point, [key], (), feed) if is_smooth else problem.once(point, (), [key], feed)
            values, slopes = own[key], own[SLOPE + key].reshape(-1, problem.space.size) if is_smooth else None
            found[key] = self._estimate(key, values.ravel(), slopes, Status.RESTS_ON_BOUND)
        return found

    def _estimate(self, key: str, values: Array, slopes: Array | None, at_bound: Status) -> Estimate:
        """By the delta method, from its derivatives by the parameters."""
        symbols, root, model = symbols_of(self.problem.session, key), self.uncertainty.root, self.uncertainty.model
        errors, status = np.full(len(values), np.nan), np.full(len(values), Status.FREE.value, object)
        if slopes is not None:
            errors = errors if root is None else np.linalg.norm(slopes @ root, axis=1)
            status[slopes[:, self.found.is_moving].any(1)] = Status.MOVING.value
            status[model.is_undetermined(slopes) if model else False] = Status.UNDETERMINED.value
            status[slopes[:, self.found.is_held].any(1)] = at_bound.value
        errors = np.where(status == Status.FREE.value, errors, np.nan)
        interval = values[:, None] + self.uncertainty.multiple * errors[:, None] * [-1, 1]
        shape = symbols.shape
        return Estimate(
            values.reshape(shape), errors.reshape(shape), interval.reshape(*shape, 2), status.reshape(shape), symbols
        )
