"""A session and its data, as functions of one vector of parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eqc.compiler.analysis.cost_model import points
from eqc.compiler.analysis.dependence import recurring
from eqc.compiler.estimation.entries import CURVATURE, SLOPE
from eqc.compiler.ir.expr import EXAMPLES
from eqc.compiler.ir.kinds import Role
from eqc.runtime import feeding
from eqc.runtime.backends.select import Backend
from eqc.runtime.data.graphs import Inputs
from eqc.runtime.errors import Failed, UsageError
from eqc.runtime.manifest import Array, RequestKind
from eqc.runtime.session import Session

from .space import Space

MOST_PARAMETERS = 1000
_MOST_INTERPRETED = 3_000_000
"""Beyond so many operations for the derivatives, compiling them takes less time than it saves."""
_ONE_STEP = 3000
"""The operations that the interpreter could do in the time that it takes to begin on an equation."""


@dataclass(frozen=True)
class Local:
    """The objective about one point. Where it has no value, that is ∞."""

    point: Array
    value: float
    gradient: Array
    curvature: Array
    """The Hessian, or for a sum of squares Gauss and Newton's 2 JᵀJ."""
    residuals: Array | None = None
    jacobian: Array | None = None
    outputs: Mapping[str, Array] = field(default_factory=dict)
    """All that was computed there."""


class Problem:
    def __init__(self, session: Session, data: Mapping[str, Any], backend: Backend | None) -> None:
        """With no `backend`, a small problem is interpreted, and so answers without waiting for a compiler."""
        self.session, self.data = session, data
        self.objective = _objective(session)
        session.require_sizes([self.objective, *session.manifest.having(Role.PARAM)])
        (self.loss, self.params), self.form = session.build.target, session.build.form()
        names, needs = session.manifest.names, feeding.needs_of(session, [self.objective])
        if not set(self.params) & set(needs):
            raise UsageError("the objective depends on no parameter, so there is nothing to fit")
        if drawn := [key for key in needs if names[key].role == Role.RANDOM and key not in data and self._uses(key)]:
            hint = "give its values in the data to hold them fixed, or use `eqc train`"
            raise UsageError(f"the objective draws {drawn[0]} afresh each time, so it has no one minimum", hint)
        self.space = Space({key: names[key] for key in self.params})
        if self.space.size > MOST_PARAMETERS:
            message = f"a fit takes at most {MOST_PARAMETERS:,} parameters, and this has {self.space.size:,}"
            raise UsageError(message, "use `eqc train`")
        self.feed = self.fed(data, [self.objective])
        self.count = self.feed.count or feeding.example_count(session, data) or 1
        operations, steps = self._extent()
        self.work = max(operations, 1)
        """About how many operations one evaluation takes."""
        is_large = operations + _ONE_STEP * steps > _MOST_INTERPRETED
        session.backend = backend or (Backend.CPU if is_large else Backend.NUMPY)
        self.uses_squares, self.history = bool(self.form.residuals), list[float]()
        self.failure: Failed | None = None
        """Why the objective last had no value, if an equation said."""
        self._last: Local | None = None

    def _uses(self, key: str) -> bool:
        """Outside training."""
        fed = feeding.Feed(self.session, Inputs(), None)
        return key in self.session.build.entry(fed.request(RequestKind.EVALUATE, [self.loss])).program.tensors

    def _extent(self) -> tuple[int, int]:
        """The operations for the derivatives; and the steps of recurrences, which the interpreter takes singly."""
        program = self.form.program
        equations, stepped = program.pruned([self.loss]).equations, recurring(program, [self.loss])
        work = sum(points(e.loops) * self.count ** sum(loop.is_example for loop in e.loops) for e in equations)
        steps = sum(points(e.loops) for e in equations if e.tensor in stepped)
        return int(work) * self.space.size, int(steps)

    def fed(self, data: Mapping[str, Any], names: Sequence[str]) -> feeding.Feed:
        session, program = self.session, self.form.program
        needs = [key for key in program.ancestors(names) if key in session.manifest.names]
        inputs = [key for key in needs if program.tensors[key].is_input or program.tensors[key].role == Role.RANDOM]
        return feeding.feed(session, list(dict.fromkeys([*inputs, *self.params])), data, "the fit")

    def _computed(self, kind: RequestKind, names: Sequence[str], point: Array, feed: feeding.Feed) -> dict[str, Array]:
        return feed.computed(kind, names, self.space.split(point), self.count)

    @property
    def is_compiled(self) -> bool:
        return self.session.backend != Backend.NUMPY

    def once(
        self, point: Array, of: Sequence[str], more: Sequence[str] = (), feed: feeding.Feed | None = None
    ) -> dict[str, Array]:
        """The values of these, and the derivatives of the first. That is not worth compiling, but for a recurrence."""
        session, backend = self.session, self.session.backend
        session.backend = backend if recurring(self.form.program, [*of, *more]) else Backend.NUMPY
        try:
            return self._computed(
                RequestKind.JACOBIAN, [*of, *(self.params if of else ()), *more], point, feed or self.feed
            )
        finally:
            session.backend = backend

    def leave_squares(self) -> None:
        self.uses_squares, self._last = False, None

    def at(self, point: Array) -> Local:
        if self._last is None or not np.array_equal(point, self._last.point):
            self._last = self.local(np.array(point), self.uses_squares)
            self.history.append(min([float(self._last.outputs.get(self.loss, np.inf)), *self.history[-1:]]))
        return self._last

    def local(self, point: Array, as_squares: bool) -> Local:
        size = self.space.size
        nowhere = Local(point, np.inf, np.zeros(size), np.zeros((size, size)))
        if not self.space.contains(point):
            return nowhere
        try:
            with np.errstate(all="ignore"):
                found = self._of_squares(point) if as_squares else self._of_objective(point)
        except Failed as failure:
            self.failure = failure
            return nowhere
        is_finite = all(np.isfinite(x).all() for x in (found.value, found.gradient, found.curvature))
        return found if is_finite else nowhere

    def _of_squares(self, point: Array) -> Local:
        names = self.form.residuals
        found = self._computed(
            RequestKind.JACOBIAN, [*names, *self.params, self.loss, *self.form.counted], point, self.feed
        )
        r = np.concatenate([found[name].ravel() for name in names])
        j = np.concatenate([found[SLOPE + name].reshape(-1, self.space.size) for name in names])
        return Local(point, float(r @ r), 2 * r @ j, 2 * j.T @ j, r, j, found)

    def _of_objective(self, point: Array) -> Local:
        found = self._computed(RequestKind.HESSIAN, [self.loss, *self.params], point, self.feed)
        curvature = found[CURVATURE + self.loss]
        return Local(
            point, float(found[self.loss]), found[SLOPE + self.loss], (curvature + curvature.T) / 2, outputs=found
        )

    @property
    def averaged_over(self) -> int:
        return int(self.form.averaged_over.subs(EXAMPLES, self.count))


def _objective(session: Session) -> str:
    losses = session.manifest.losses
    if not losses:
        raise UsageError(f"{session.spec.name} has nothing to fit", "add a line such as: minimize L")
    if len(losses) > 1:
        raise UsageError(f"a fit has one objective, and {session.spec.name} has {len(losses)}", "use `eqc train`")
    return losses[0]
