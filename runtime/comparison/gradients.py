"""Compares the gradients of an implementation whose values agree, along one random direction of its results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from eqc.compiler.driver.entry_points import COTANGENT
from eqc.compiler.ir.kinds import Role
from eqc.runtime.manifest import Array, RequestKind

from .counterparts import first_lost_gradient, users_of
from .pairing import Pairing
from .results import Match
from .trial import Trial, gap
from .verdict import Comparison, differing

_LISTED = 6


class Gradients:
    def __init__(self, trial: Trial, matches: Sequence[Match], pairing: Pairing | None) -> None:
        assert trial.run.pullback
        self.trial, self.matches, self.program = trial, matches, trial.session.build.fixed
        self.seeds = {match.key: trial.rng.standard_normal(match.places.shape) for match in matches}
        by_weights, by_inputs, self.computed = trial.run.pullback(self.seeds)
        self.used = self.program.ancestors(match.name for match in matches)
        params, inputs = self._reals(Role.PARAM), [key for key in self._reals(Role.GIVEN) if key in by_inputs]
        expected = self._pulled_back([*params, *inputs])
        pairs = {key: (by_inputs[key], expected[key]) for key in inputs}
        if pairing:
            pairs |= self._as_the_module_has_them({key: expected[key] for key in params}, pairing, by_weights)
        else:
            pairs |= {key: (by_weights[key], expected[key]) for key in params}
        floor = max((np.abs(x).max(initial=0) for _, x in pairs.values()), default=0) / 100  # for one that is truly 0
        self.gaps = {key: gap(found, wanted, floor) for key, (found, wanted) in pairs.items()}

    def _reals(self, *roles: Role) -> list[str]:
        manifest = self.trial.session.manifest
        return [
            key for key in manifest.having(*roles) if key in self.used and not manifest.names[key].values.is_integer
        ]

    def difference(self, notes: Sequence[str]) -> Comparison | None:
        if not (wrong := [key for key, own in self.gaps.items() if own > self.trial.tolerance]):
            return None
        program, pool = self.program, self.trial.pool([*self.computed, *self.seeds.values()])
        lost = first_lost_gradient(program, self._pulled_back(self._reals(Role.DEFINED, Role.PARAM, Role.GIVEN)), pool)
        extent = f"the gradients by {', '.join(wrong[:_LISTED])} differ, by up to {max(self.gaps.values()):.2g}"
        hints = extent, "is a term detached?", *notes
        if lost is None:
            return differing("the values agree, and the gradients do not", None, None, "", *hints)
        users = [name for name in users_of(program, lost) if name in self.used]
        name, note = (users[0], "should pass it on") if len(users) == 1 else (lost, "is the first such, going backward")
        span = next((equation.span for equation in program.definitions[name][::-1]), program.tensors[name].span)
        message = f"the values agree, but the gradient by {lost} appears nowhere in the implementation"
        return differing(message, name, span, note, *hints)

    def _pulled_back(self, by: Sequence[str]) -> dict[str, Array]:
        total = {key: np.zeros(self.trial.shape(key)) for key in by}
        for match in self.matches if by else ():
            cotangent = np.zeros(self.trial.shape(match.name))
            cotangent.put(match.places, self.seeds[match.key])
            found = self.trial.computed(RequestKind.PULLBACK, [match.name, *by], {COTANGENT: cotangent})
            total = {key: total[key] + found[key] for key in by}
        return total

    def _as_the_module_has_them(
        self, expected: Mapping[str, Array], pairing: Pairing, found: Mapping[str, Array]
    ) -> dict[str, tuple[Array, Array]]:
        """Both gradients, at those elements of each of its parameters that the spec has."""
        ends = np.cumsum([0, *(x.size for x in self.trial.weights.values())])
        flat, is_paired = np.zeros(ends[-1]), np.zeros(ends[-1], bool)
        for key, gradient in expected.items():
            np.add.at(flat, pairing.places[key], gradient)
            is_paired[pairing.places[key]] = True
        parts = zip(self.trial.weights, np.split(flat, ends[1:]), np.split(is_paired, ends[1:]), strict=False)
        return {name: (found[name].ravel()[own], x[own]) for name, x, own in parts if name in found and own.any()}
