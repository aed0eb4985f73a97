"""A session and an implementation in; whether the two agree in their values and their gradients out."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import Role
from eqc.runtime import feeding
from eqc.runtime.errors import UsageError
from eqc.runtime.session import Session

from .counterparts import first_absent, writes_of
from .gradients import Gradients
from .implementation import LIBRARIES, Implementation, library_of
from .in_numpy import NumpyFunction
from .pairing import Pairer, Pairing
from .results import Match, Result, results_of
from .trial import Trial
from .verdict import Comparison, differing

_MOST_INTERPRETED = 1_000_000
"""A model with more parameters is worth compiling."""
_LISTED = 8

Verdict = tuple[Comparison, float]
"""With the number of the spec's equations that come before the first difference."""


@dataclass(frozen=True)
class Options:
    output: str | None
    params: Mapping[str, str]
    call: Callable[..., Any] | None
    arrays: str | None
    tolerance: float | None


def compare(original: Session, implementation: Any, data: Any, options: Options) -> Comparison:
    """Neither the model nor the implementation is changed."""
    count = sum(math.prod(original.manifest.names[key].shape or ()) for key in original.manifest.having(Role.PARAM))
    session = original.in_double("numpy" if count < _MOST_INTERPRETED else "cpu")
    trial = Trial(session, _wrapped(implementation, options), data, options.tolerance)
    results = results_of(trial, options.output)
    names = [name for result in results for name in result.names]
    trial.require_draws(names)
    if trial.implementation.weights is None:
        session.values |= trial.weights
        return _judged(trial, results, None, ())[0]
    pairer, trained = Pairer(session, trial.weights, trial.implementation.aliases), trial.implementation.trained
    pairings = pairer.pairings(
        [key for key in feeding.needs_of(session, names) if key in trial.stored], options.params, trained
    )
    if not pairings:
        return _unpaired(trial, pairer.missing[0])
    flat, verdicts = np.concatenate([[], *map(np.ravel, trial.weights.values())]), list[Verdict]()
    for pairing in pairings:
        session.values |= {key: session.as_kept(key, flat[places]) for key, places in pairing.places.items()}
        notes = [f"the spec has nothing for the module's {name}" for name in pairer.unused(pairing, trained)[:_LISTED]]
        if len(pairings) > 1:
            pairs = ", ".join(f"{key} is {name}" for key, name in pairing.guessed.items())
            notes.append(f"no pairing of the parameters by their shapes agrees; in the nearest, {pairs}")
        verdicts.append(_judged(trial, results, pairing, notes))
        if verdicts[-1][0]:
            return verdicts[-1][0]
    return max(verdicts, key=lambda verdict: verdict[1])[0]


def _wrapped(given: Any, options: Options) -> Implementation:
    """A framework is imported only if it is used."""
    if "torch" in sys.modules and isinstance(given, sys.modules["torch"].nn.Module):
        from .in_torch import TorchModule

        return TorchModule(given, options.call)
    if not callable(given):
        raise UsageError("an implementation is a PyTorch module or a function")
    if options.call or options.params:
        raise UsageError("`call` and `params` are for a PyTorch module", "a function gets the spec's own parameters")
    match options.arrays or library_of(given):
        case "torch":
            from .in_torch import TorchFunction

            return TorchFunction(given)
        case "jax":
            from .in_jax import JaxFunction

            return JaxFunction(given)
        case "numpy":
            return NumpyFunction(given)
    raise UsageError(f"there are no arrays of {options.arrays}", f"the choices are {', '.join(LIBRARIES)}")


def _unpaired(trial: Trial, key: str) -> Comparison:
    shapes = ", ".join(f"{name} {trial.weights[name].shape}" for name in trial.implementation.trained[:_LISTED])
    message = f"the module has no parameter for {key}, of the shape {tuple(trial.shape(key))}"
    hint = f'if it is part of another, say where in the spec: load {key} = "NAME"_{{1:D}}'
    return differing(message, key, trial.session.build.fixed.tensors[key].span, "", f"it has {shapes or 'none'}", hint)


def _judged(trial: Trial, results: Sequence[Result], pairing: Pairing | None, notes: Sequence[str]) -> Verdict:
    matches = [result.match() for result in results]
    for result, match in zip(results, matches, strict=True):
        if match.gap > trial.tolerance:
            return _unlike_values(trial, result, match, notes)
    summary = f"agrees in {', '.join(_title(match.name) for match in matches)} to {max(m.gap for m in matches):.1e}"
    reals = [match for match in matches if trial.run.results[match.key].dtype.kind == "f"]
    if not (trial.run.pullback and reals):
        return Comparison(True, f"{summary}; it has no gradients to compare"), math.inf
    gradients = Gradients(trial, reals, pairing)
    if (difference := gradients.difference(notes)) is not None:
        return difference, math.inf
    worst = max(gradients.gaps.values(), default=0)
    return Comparison(True, f"{summary}, and in {len(gradients.gaps)} gradients to {worst:.1e}"), math.inf


def _title(name: str) -> str:
    return "the objective" if "." in name else name


def _unlike_values(trial: Trial, result: Result, match: Match, notes: Sequence[str]) -> Verdict:
    program, writes = writes_of(trial.feed([match.name]), [match.name], trial.count)
    hints = [f"{_title(match.name)} is off by {match.gap:.2g} of its largest value", *notes]
    if result.others and (other := result.match(result.others)).gap <= trial.tolerance:
        hints.append(f'it does give {other.name}: if that is all that it should, pass output="{other.name}"')
    if (position := first_absent(program, writes, trial.pool(trial.run.computed))) is None:
        message = f"the implementation computes each value of the spec, but does not give {_title(match.name)}"
        return differing(message, match.name, program.definitions[match.name][-1].span, "", *hints), len(writes)
    equation = writes[position].equation
    message = f"the value of {_title(equation.tensor)} appears nowhere in the implementation"
    return differing(message, equation.tensor, equation.span, "is the first such equation", *hints), position
