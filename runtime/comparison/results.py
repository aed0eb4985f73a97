"""Which of the spec's names each result of an implementation stands for, and in which order of axes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir.kinds import Role
from eqc.runtime.errors import UsageError
from eqc.runtime.manifest import Array, RequestKind

from .trial import Trial, gap


@dataclass(frozen=True)
class Match:
    key: str
    """The result's, in what the implementation gives."""
    name: str
    places: Array
    """For each of the result's elements, its flat position in the spec's array."""
    gap: float


class Result:
    def __init__(self, trial: Trial, key: str, names: Sequence[str], others: Sequence[str] = ()) -> None:
        """It should be one of `names`. The `others` have its shape too."""
        self.trial, self.key, self.names, self.others = trial, key, names, others

    def match(self, names: Sequence[str] | None = None) -> Match:
        """The nearest, at the parameters that the session now has."""
        return min((m for name in names or self.names for m in self._matches(name)), key=lambda match: match.gap)

    def _matches(self, name: str) -> Iterator[Match]:
        expected, found = self.trial.computed(RequestKind.EVALUATE, [name])[name], self.trial.run.results[self.key]
        if np.isnan(expected).any():
            raise UsageError(f"{name} is not a number at these inputs", "give data at which it has a value")
        for places in _views(self.trial, name, found):
            yield Match(self.key, name, places, gap(found, np.asarray(expected.ravel()[places])))


def results_of(trial: Trial, chosen: str | None) -> list[Result]:
    """A result that has no name stands for the last of the spec's that has its shape, unless one is `chosen`."""
    session, given = trial.session, trial.run.results
    manifest, program = session.manifest, session.build.fixed
    ordered = (
        name for group in components(program.tensors, program.sources) for name in group if name in manifest.names
    )
    defined = [name for name in ordered if manifest.names[name].role == Role.DEFINED or name in manifest.objectives]
    chosen = session.members(chosen)[-1] if chosen else None
    if named := [key for key in given if key in defined and chosen in (None, key)]:
        return [Result(trial, key, _fitting(trial, [key], given[key], [key])) for key in named]
    if len(given) != 1 or next(iter(given.values())).dtype.kind not in "biuf":
        message = "the implementation must give an array, or a dict of them under the spec's names"
        raise UsageError(message, f"those are {', '.join(defined)}")
    ((key, found),) = given.items()
    if chosen:
        return [Result(trial, key, _fitting(trial, [chosen], found, [chosen]))]
    alike = [name for name in defined if manifest.names[name].values.is_integer == (found.dtype.kind != "f")]
    fitting = _fitting(trial, alike, found, defined[-3:])
    before = {name: set(program.ancestors([name])) for name in fitting}
    last = [name for name in fitting if not any(name in before[x] and x not in before[name] for x in fitting)]
    names = [name for name in fitting if name in manifest.losses] or last
    return [Result(trial, key, names, [name for name in fitting if name not in names])]


def _fitting(trial: Trial, names: Sequence[str], found: Array, shown: Sequence[str]) -> list[str]:
    if fitting := [name for name in names if any(True for _ in _views(trial, name, found))]:
        return fitting
    shapes = ", ".join(f"{name} has {tuple(trial.shape(name))}" for name in shown)
    raise UsageError(f"the implementation gives the shape {found.shape}, which the spec has nothing for", shapes)


def _views(trial: Trial, name: str, found: Array) -> Iterator[Array]:
    """The axes may be in any order. A sequence may lack the base case of its recurrence, or be only its last step."""
    shape, program = trial.shape(name), trial.session.build.fixed
    tensor, whole = program.tensors[name], np.arange(math.prod(shape)).reshape(shape)
    times = range(tensor.examples, tensor.examples + tensor.family) if len(program.definitions[name]) > 1 else ()
    parts = (whole[(*[slice(None)] * axis, steps)] for axis in times for steps in (slice(1, None), slice(-1, None)))
    for part in map(np.squeeze, (whole, *parts)):
        for order in permutations(range(part.ndim)) if part.size == found.size else ():
            if part.transpose(order).shape == found.squeeze().shape:
                yield part.transpose(order).reshape(found.shape)
