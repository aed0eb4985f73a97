"""The driver: a link in; a counterexample, or an account of the search that found none, out."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ..claims import Claim, Link, Theory
from .explore import Exploration, Found
from .frames import Machine
from .ledger import OutOfTime, ledger
from .outcomes import Counterexample, Held, Inconclusive, Outcome
from .remarks import remarks
from .shrink import shrunk
from .sizing import Sizing
from .trials import Failure, Problem
from .wording import counterexample

# Work is in the ledger's units, of about a microsecond.
_QUICK, _THOROUGH, _EXPLAINING = 20_000, 160_000, 150_000
_ENOUGH_POINTS = 6
_DEEPEST_CALLS = 30_000


def search(theory: Theory, claim: Claim, link: Link, seconds: float, thorough: bool) -> Outcome:
    """The same link always gets the same answer, unless the time runs out."""
    with _running(seconds):
        problem = Problem(Machine(theory), claim, link)
        allowance = seconds * 150_000 if thorough else 2 * _QUICK
        declared = Exploration(problem, Sizing(problem), allowance)
        try:
            if declared.sizing.large and _work(declared) > _QUICK / 4:
                return _search_large(declared, thorough)
            _explore(declared, thorough)
        except Found as found:
            return _explained(declared, found.failure)
        except OutOfTime:
            if len(declared.held) < _ENOUGH_POINTS:
                return Inconclusive("the search for a counterexample ran out of time")
        return _unrefuted(declared)


@contextmanager
def _running(seconds: float) -> Iterator[None]:
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _DEEPEST_CALLS))  # a lazy recurrence is as deep as it is long
    ledger.deadline, ledger.spent = time.monotonic() + seconds, 0
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        ledger.deadline = math.inf
        sys.setrecursionlimit(depth)


def _explore(exploration: Exploration, thorough: bool) -> None:
    if not thorough:
        exploration.sample(_QUICK, 40)
        exploration.deepen(_QUICK / 20)
        return
    exploration.sample(_THOROUGH, 400)
    exploration.deepen(_THOROUGH / 8)
    exploration.branch(_THOROUGH / 2)
    if len(exploration.held) < _ENOUGH_POINTS:
        for _ in range(400):
            exploration.sample(0, 1)
            if len(exploration.held) >= _ENOUGH_POINTS or ledger.spent > 3 * exploration.allowance:
                break
    exploration.tighten(_THOROUGH * 1.5)
    exploration.enlarge(_THOROUGH / 2)


def _work(exploration: Exploration) -> float:
    choice = exploration.sizing.near((2,) * exploration.sizing.open, exploration.generator)
    return 0 if choice is None else exploration.sizing.work(choice)


def _search_large(declared: Exploration, thorough: bool) -> Outcome:
    """A model is searched widely with its large sizes made small, and then at a few points of its own size.

    Only those can refute it, as the claim is about the sizes that the spec gives.
    """
    problem = declared.problem
    small, suspect = Exploration(problem, Sizing(problem, reduced=True), declared.allowance), None
    try:
        _explore(small, thorough)
    except Found as found:
        suspect = found.failure
    left = 1e6 * (ledger.deadline - time.monotonic())
    choice = declared.sizing.near(
        (2 if suspect or _work(declared) < _THOROUGH else 1,) * declared.sizing.open, declared.generator
    )
    if thorough and choice is not None and 3 * declared.sizing.work(choice) < left:
        declared.allowance, end = (
            min(left * 0.6, _THOROUGH + 12 * declared.sizing.work(choice)),
            ledger.spent + 2 * _THOROUGH,
        )
        try:
            for manners in [
                ["generic"],
                *([suspect.point.style.manners] * 8 if suspect else []),
                ["small"],
                ["generic"],
                ["positive"],
            ]:
                declared.test(declared.draw(choice, manners))
                if declared.costly or ledger.spent > end + suspect_work(suspect):
                    break
        except OutOfTime:
            pass
        except Found as found:
            shown = counterexample(problem, declared.sizing, found.failure)
            return replace(shown, remarks=remarks(small, suspect, _EXPLAINING)) if suspect else shown
    if suspect and not declared.held:
        return Inconclusive("it fails with the spec's sizes made small, and could not be evaluated at their own values")
    if suspect:
        return _unrefuted(declared)
    result = _unrefuted(small)
    if isinstance(result, Inconclusive):
        return _unrefuted(declared) if declared.held else result
    own = (
        f"and at {len(declared.held)} of its own size" if declared.held else "as its own size is too large to evaluate"
    )
    return Held(
        result.points + len(declared.held), f"at {result.points} points with the spec's sizes made small, {own}"
    )


def suspect_work(suspect: Failure | None) -> float:
    return 10 * _THOROUGH if suspect else 0


def _explained(exploration: Exploration, failure: Failure) -> Counterexample:
    failure = shrunk(exploration, failure, _EXPLAINING)
    found = remarks(exploration, failure, _EXPLAINING)
    ledger.deadline = math.inf
    return replace(counterexample(exploration.problem, exploration.sizing, failure), remarks=found)


def _unrefuted(exploration: Exploration) -> Held | Inconclusive:
    points = exploration.held
    if not points:
        if exploration.troubles:
            return Inconclusive(exploration.troubles.most_common(1)[0][0])
        if exploration.vacuous:
            return Inconclusive("its ranges were empty, or its conditions false, at every point that was tried")
        return Inconclusive("no sizes were found that the declarations and assumptions allow")
    detail = f"at {len(points)} point{'s' * (len(points) > 1)}"
    if sizes := [n for point in points for n in exploration.sizing.choice(point.sizes)]:
        detail += f", with sizes from {min(sizes)} to {max(sizes)}"
    if exploration.digits < 40:
        detail += f", to {int(exploration.digits)} digits or more"
    return Held(len(points), detail)
