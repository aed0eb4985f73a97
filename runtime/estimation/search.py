"""Finds the minimum: SciPy's trust regions come near it, and Newton's steps then show whether it is one."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from scipy import optimize

from eqc.runtime.manifest import Array

from .problem import Local, Problem
from .quadratic import Quadratic

_ROUNDS, _NEWTON_STEPS, _HALVINGS = 6, 30, 12
_EVALUATIONS = 400
"""For each parameter, in one round of SciPy's."""
_SETTLED = 1e-7
"""The next step, as a fraction of each parameter."""
_FADED = 1e-13
"""What is left of a parameter's curvature, once it has run off to where it no longer matters."""
_MOST_WITHOUT_SLOPES = 12
_BRIEFLY, _THOROUGHLY = (30, 2, 40), (60, 6, np.inf)
"""How many other first values are evaluated, from how many of the best it descends, and each descent's evaluations."""
_SPARE_WORK = 800_000_000
"""The operations that may go to looking for a better minimum than a clear one."""
_ROUNDING = np.finfo(float).eps


class Ending(Enum):
    MINIMUM = auto()
    KINK = auto()
    """A minimum at which the objective is not smooth."""
    FLAT = auto()
    """A minimum that is not the only one near."""
    RUNS_OFF = auto()
    UNSETTLED = auto()
    NO_VALUE = auto()


@dataclass(frozen=True)
class Found:
    local: Local
    ending: Ending
    is_held: Array
    """The entries that lie at a bound."""
    is_moving: Array
    """Those that have not settled."""
    has_restarted: bool = False

    @property
    def has_converged(self) -> bool:
        return self.ending in (Ending.MINIMUM, Ending.KINK, Ending.FLAT)


def search(problem: Problem, start: Array) -> Found:
    """Other first values are tried too, the same in every run. After a clear minimum, only if that costs little."""
    first, best = problem.at(start).value, _Descent(problem, start, np.inf).run()
    is_clear = best.ending in (Ending.MINIMUM, Ending.KINK)
    candidates, restarts, each = _BRIEFLY if is_clear else _THOROUGHLY
    if is_clear and problem.work * (candidates + restarts * each) > _SPARE_WORK:
        return best
    for other in _other_starts(problem, start, candidates)[:restarts]:
        with suppress(_Spent):
            found = _Descent(problem, other, each).run()
            margin = 1e-7 * abs(found.local.value) + 1e-20 * np.nan_to_num(abs(first), posinf=0)
            is_lower = found.local.value < best.local.value - margin
            is_level = found.local.value <= best.local.value + margin and best.ending != Ending.RUNS_OFF
            is_clearer = found.ending == Ending.MINIMUM != best.ending
            if (is_lower and (found.has_converged or not is_clear)) or (is_level and is_clearer and not is_clear):
                best = replace(found, has_restarted=True)
    return best


def _other_starts(problem: Problem, start: Array, count: int) -> list[Array]:
    """Round the first values, and of the sizes that the data have, or of their reciprocals."""
    rng, space = np.random.default_rng(0), problem.space
    arrays = (
        np.ravel(x) for key, x in problem.feed.inputs.items() if key in problem.data and isinstance(x, np.ndarray)
    )
    seen = np.array(
        [1.0, *(q for x in arrays if x.size for q in (*np.quantile(x, [0.1, 0.3, 0.5, 0.7, 0.9]), x.std()) if q)]
    )
    candidates, free = [], space.directions(np.zeros(space.size, bool))
    for k in range(count):
        sizes = rng.choice(seen, space.size) ** rng.choice([-1, 0, 1, 1], space.size) * rng.choice(
            [-1, 1, 1, 1], space.size
        )
        near = np.where(start == 0, sizes, start * np.exp(rng.standard_normal(space.size)))
        wanted = np.ones(space.size) if k == 0 else near if k % 2 else sizes
        candidates.append(problem.at(space.stepped(start, free @ (free.T @ (wanted - start)))))
    ranked = sorted(
        (x for x in candidates if x.value < np.inf), key=lambda x: (not np.diag(x.curvature).all(), x.value)
    )
    return [local.point for local in ranked]


class _Descent:
    def __init__(self, problem: Problem, start: Array, evaluations: float) -> None:
        self.last_evaluation = len(problem.history) + evaluations
        self.problem, self.space, self.first = problem, problem.space, problem.at(start)
        self.local, self.steepest = self.first, np.abs(np.diag(self.first.curvature))

    def run(self) -> Found:
        nothing = np.zeros(self.space.size, bool)
        if self.local.value == np.inf:
            return Found(self.local, Ending.NO_VALUE, nothing, nothing)
        for _ in range(_ROUNDS):
            before = self.local.value
            with warnings.catch_warnings(action="ignore"), suppress(_Bounded, np.linalg.LinAlgError, ValueError):
                self._least_squares() if self.problem.uses_squares and self.space.is_box else self._trust_region()
            found = self._polished()
            if found.ending != Ending.UNSETTLED or self.local.value >= before - 1e-10 * abs(before):
                break
        return self._without_slopes(found) if found.ending == Ending.UNSETTLED else found

    def _at(self, point: Array) -> Local:
        """It keeps the best."""
        local = self.problem.at(point)
        if len(self.problem.history) > self.last_evaluation:
            raise _Spent
        if local.value < self.local.value:
            self.local, self.steepest = local, np.maximum(self.steepest, np.abs(np.diag(local.curvature)))
        return local

    def _least_squares(self) -> None:
        assert self.local.residuals is not None
        missing = np.full_like(self.local.residuals, np.inf)

        def residuals(point: Array) -> Array:
            return missing if (found := self._at(point).residuals) is None else found

        optimize.least_squares(
            residuals, self.local.point, lambda point: self._at(point).jacobian, (self.space.lo, self.space.hi),
            x_scale="jac", ftol=1e-13, xtol=1e-13, gtol=None, max_nfev=_EVALUATIONS * self.space.size,
        )  # fmt: skip

    def _trust_region(self) -> None:
        """In the units in which the curvature is 1. It ends at the first bound that it meets."""
        origin, frame = self.local, Quadratic(self.local, self.space.directions(self._held())).frame()
        unit = abs(origin.value) + float(np.sum((origin.gradient @ frame) ** 2)) or 1.0
        frame, outside = frame * np.sqrt(unit), list[Array]()

        def at(z: Array) -> Local:
            if not self.space.contains(point := origin.point + frame @ z) and not np.array_equal(z, outside[-1:]):
                outside.append(z)
            if len(outside) > 2 * _HALVINGS:
                raise _Bounded
            return self._at(point)

        if frame.size:
            optimize.minimize(
                lambda z: at(z).value / unit, np.zeros(frame.shape[1]), method="trust-exact",
                jac=lambda z: at(z).gradient @ frame / unit, hess=lambda z: frame.T @ at(z).curvature @ frame / unit,
                options={"gtol": 1e-9, "maxiter": 100, "max_trust_radius": 1e12},
            )  # fmt: skip

    def _held(self) -> Array:
        """At a bound, or all but at an open one, with the objective falling toward it."""
        local, space = self.local, self.space
        ends = np.array([space.lo, space.hi])
        with np.errstate(invalid="ignore"):
            room = np.abs(local.point - ends)
            is_spent = np.abs(local.gradient) * room <= 64 * _ROUNDING * abs(local.value)
            is_near = room <= 1e-9 * (np.abs(self.first.point - ends) + np.abs(ends))
            is_there = np.isfinite(ends) & ((room <= 4 * np.spacing(np.abs(ends))) | (is_near & is_spent))
            is_past = np.abs(local.gradient) >= room * np.abs(np.diag(local.curvature))
        slope = space.along(local.gradient, is_there.any(0))
        return (is_there & is_past & [slope > 0, slope < 0]).any(0)

    def _polished(self) -> Found:
        """Near the end the objective cannot tell two points apart, so a step also counts if the next is shorter."""
        for _ in range(_NEWTON_STEPS):
            held = self._held()
            model = Quadratic(self.local, self.space.directions(held))
            if self._share(model.step).max() <= 1e-3 * _SETTLED or not self._take(model, held):
                break
        held = self._held()
        self._snap(held)
        model = Quadratic(self.local, self.space.directions(held))
        has_faded = ~held & (np.abs(np.diag(self.local.curvature)) < _FADED * self.steepest) & self._has_grown()
        moving = (self._share(model.step) > _SETTLED) & (model.gain > 1e-3 * _ROUNDING * abs(self.local.value))
        moving |= self._share(model.step) > 1e4 * _SETTLED
        if has_faded.any():
            return Found(self.local, Ending.RUNS_OFF, held, has_faded)
        if moving.any() or not model.is_minimum or model.has_level_slope:
            return Found(self.local, Ending.UNSETTLED, held, moving if moving.any() else ~held)
        return Found(self.local, Ending.FLAT if model.is_flat else Ending.MINIMUM, held, moving)

    def _has_grown(self) -> Array:
        return np.abs(self.local.point) > 4 * np.abs(self.first.point)

    def _share(self, step: Array) -> Array:
        """Of each parameter; or of one that is 0, of the step that would double the objective."""
        with np.errstate(divide="ignore", invalid="ignore"):
            reach = np.nan_to_num(np.sqrt(abs(self.local.value) / self.steepest), posinf=0)
            return np.nan_to_num(np.abs(step) / (np.abs(self.local.point) + reach + 1e-9 * np.abs(self.first.point)))

    def _take(self, model: Quadratic, held: Array) -> bool:
        here = self.local
        for halved in range(_HALVINGS):
            there = self._at(self.space.stepped(here.point, model.step / 2**halved))
            if not halved and there.value <= here.value + 1e-9 * abs(here.value) and self.local is here:
                is_nearer = Quadratic(there, self.space.directions(held)).gain < model.gain / 2
                self.local = there if is_nearer else here
                return is_nearer
            if self.local is not here:
                return True
        return False

    def _snap(self, held: Array) -> None:
        """SciPy stays a rounding inside a closed bound."""
        space, point = self.space, self.local.point
        is_low = np.abs(point - space.lo) < np.abs(point - space.hi)
        moves = held & ~np.where(is_low, space.is_open[0], space.is_open[1])
        if (
            moves.any()
            and (there := self.problem.at(np.where(moves, np.where(is_low, space.lo, space.hi), point))).value < np.inf
        ):
            self.local = there

    def _is_continuous(self) -> bool:
        """A simplex also shrinks to a pole, and to where the objective overflows."""
        here, size = self.local, self.space.size
        moves = np.vstack([np.eye(size), -np.eye(size)]) * here.point * 10 * _SETTLED
        values = [self.problem.at(self.space.stepped(here.point, move)).value for move in moves]
        return max(values) - here.value <= 1e-3 * (abs(here.value) + abs(self.first.value))

    def _without_slopes(self, found: Found) -> Found:
        """At a kink, as a sum of absolute values has, only a simplex that shrinks to it shows the minimum."""
        if self.space.size > _MOST_WITHOUT_SLOPES or self.problem.uses_squares or not self.space.is_box:
            return found
        for _ in range(_ROUNDS):
            origin, scale = self.local, np.where(self.local.point == 0, 1, np.abs(self.local.point))
            simplex, most = np.eye(self.space.size + 1, self.space.size) / 4, _EVALUATIONS * self.space.size
            result = optimize.minimize(
                lambda z, origin=origin, scale=scale: self._at(origin.point + scale * z).value, simplex[-1],
                method="Nelder-Mead",
                options={
                    "initial_simplex": simplex, "adaptive": True, "xatol": _SETTLED / 100, "fatol": np.inf,
                    "maxfev": most,
                },
            )  # fmt: skip
            if result.success and self._share(self.local.point - origin.point).max() <= 10 * _SETTLED:
                smooth = self._polished()
                is_kink = smooth.ending == Ending.UNSETTLED and self._is_continuous()
                return Found(self.local, Ending.KINK, smooth.is_held, smooth.is_moving & False) if is_kink else smooth
        return self._polished()


class _Bounded(Exception):
    """The trust region keeps meeting the edge of the parameters' set."""


class _Spent(Exception):
    """A descent has had all its evaluations."""
