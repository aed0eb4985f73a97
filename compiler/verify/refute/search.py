"""The driver: a link in; a counterexample, or an account of the search that found none, out."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from eqc.compiler.ir.theory import Claim, Link, Relation, Theory
from eqc.compiler.verify.refute.arithmetic.budget import NoValue, OutOfTime, budget
from eqc.compiler.verify.refute.interpreter.points import Manner, Point
from eqc.compiler.verify.refute.interpreter.predicates import meets

from .far_sizes import reach_far
from .outcomes import Counterexample, Held, Inconclusive, Outcome
from .report import counterexample, number
from .seeking import Seeker
from .shrink import shrunk
from .sizing import SMALL, Sizing
from .strategy import Exploration, Found
from .suggestions import remarks
from .trials import USUAL_BITS, Failure, Problem, Trial

# Work is in the budget's units, of about a microsecond.
_QUICK, _THOROUGH, _EXPLAINING = 15_000, 160_000, 150_000
_PER_SECOND = 600_000
_DEEP_MODEL = 1_000
"""The work of a forward pass from which a derivative takes a tenth of a second or more."""
_ENOUGH_POINTS = 6
_SECONDS_FOR_CONDITIONS = 0.1
_DEEPEST_CALLS = 30_000
_OUT_OF_TIME = Inconclusive("the search for a counterexample ran out of time")


def search(theory: Theory, claim: Claim, link: Link, seconds: float, thorough: bool, extra: float = 0) -> Outcome:
    """The same link always gets the same answer, unless the time runs out. `extra` seconds are for explaining it."""
    with _running(seconds):
        problem = Problem(theory, claim, link)
        exploration = Exploration(problem, Sizing(problem), seconds * _PER_SECOND / 4 if thorough else 2 * _QUICK)
        try:
            if exploration.sizing.large and _work(exploration, 2) > _QUICK / 4:
                return _search_model(exploration, thorough)
            _explore(exploration, thorough)
        except Found as found:
            budget.deadline += extra
            failure = shrunk(exploration, found.failure, _EXPLAINING)
            return _explained(exploration, failure, remarks(exploration, failure, _EXPLAINING))
        except OutOfTime:
            if len(exploration.held) < _ENOUGH_POINTS:
                return _OUT_OF_TIME
        return _unrefuted(exploration)


@contextmanager
def _running(seconds: float) -> Iterator[None]:
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, _DEEPEST_CALLS))  # a lazy recurrence is as deep as it is long
    budget.deadline, budget.spent = time.monotonic() + seconds, 0
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        budget.deadline = math.inf
        sys.setrecursionlimit(depth)


def _explore(exploration: Exploration, thorough: bool) -> None:
    exploration.climb(_THOROUGH if thorough else _QUICK)
    if not thorough:
        exploration.sample(_QUICK, 40)
        if exploration.costly and not exploration.held:  # the next sizes are smaller
            exploration.sample(_QUICK, 4)
        exploration.deepen(_QUICK / 3)
        exploration.skew(_QUICK / 2)
        return
    exploration.begin_small()
    exploration.sample(_THOROUGH, 400)
    exploration.deepen(_THOROUGH / 3)
    Seeker(exploration).branch(_THOROUGH / 2)
    exploration.gather(_ENOUGH_POINTS, 2 * exploration.allowance - budget.spent)
    Seeker(exploration).tighten(_THOROUGH * 2)
    exploration.enlarge(_THOROUGH / 2)
    exploration.skew(1.5 * _THOROUGH)
    reach_far(exploration, 4 * exploration.allowance)


def _work(exploration: Exploration, size: int) -> float:
    choice = exploration.sizing.near((size,) * len(exploration.sizing.knobs), exploration.generator)
    return 0 if choice is None else exploration.sizing.work(choice)


def _search_model(declared: Exploration, thorough: bool) -> Outcome:
    """A model is searched widely with its large sizes made small, and then at a few points of its own size.

    Only those can refute it, as the claim is about the sizes that the spec gives.
    """
    problem = declared.problem
    for largest in (2, SMALL):  # a deep model loses layers and heads too, unless the claim then fails
        small, suspect = Exploration(problem, Sizing(problem, True, largest), declared.allowance), None
        if largest < SMALL and _work(Exploration(problem, Sizing(problem, True), 0), 2) < _DEEP_MODEL:
            continue
        try:
            if thorough:
                small.begin_cheaply(_ENOUGH_POINTS)
            _explore(small, thorough)
        except Found as found:
            suspect = found.failure
        except OutOfTime:
            if len(small.held) < _ENOUGH_POINTS:
                return _OUT_OF_TIME
        if small.held and not suspect:
            break
    try:
        if thorough and time.monotonic() < budget.deadline:
            _at_full_size(declared, suspect)
    except Found as found:
        return _explained(declared, found.failure, remarks(small, suspect, _EXPLAINING) if suspect else ())
    if suspect:
        return Inconclusive("it fails with the spec's sizes made small, but could not be shown to at their own values")
    if not small.held:
        return _unrefuted(declared if declared.held else small)
    own = f"and at {len(declared.held)} of its own size" if declared.held else "as its own are too large to evaluate"
    detail = f"at {len(small.held)} points with the spec's sizes made small, {own}"
    return Held(len(small.held) + len(declared.held), detail, _conditions(small))


def _at_full_size(declared: Exploration, suspect: Failure | None) -> None:
    """`suspect` is where it failed at small sizes. With none, one point that takes long is enough."""
    sizing, available = declared.sizing, _PER_SECOND * (budget.deadline - time.monotonic())
    wanted = (
        sizing.choice(suspect.point.sizes) if suspect else (2 if _work(declared, 2) < _THOROUGH else 1,) * sizing.open
    )
    choice = sizing.near(wanted, declared.generator)
    if choice is None or 2 * sizing.work(choice) > available:
        return
    end = budget.spent + (available if suspect else _THOROUGH)
    declared.allowance = available if suspect else min(available, _THOROUGH + 16 * sizing.work(choice))
    later = [suspect.point.style.manners] * 8 if suspect else [[Manner.SMALL], [Manner.POSITIVE], [Manner.GENERIC]]
    with suppress(OutOfTime):
        for manners in [[Manner.GENERIC], *later]:
            declared.test(declared.draw(choice, manners))
            if declared.costly or budget.spent > end:
                break


def _explained(exploration: Exploration, failure: Failure, found: tuple[str, ...]) -> Counterexample:
    budget.deadline = math.inf  # what has been found is told, however late
    return replace(counterexample(exploration.problem, exploration.sizing, failure), remarks=found)


def _trouble(exploration: Exploration) -> str:
    return exploration.troubles.most_common(1)[0][0]


def _unrefuted(exploration: Exploration) -> Held | Inconclusive:
    points = exploration.held
    if exploration.doubt:
        return Inconclusive(exploration.doubt)
    if not points:
        if exploration.troubles:
            return Inconclusive(_trouble(exploration), _conditions(exploration))
        if exploration.vacuous:
            return Inconclusive("its ranges were empty, or its conditions false, at every point that was tried")
        return Inconclusive("no sizes were found that the declarations and assumptions allow")
    detail = f"at {len(points)} {'points' if points[1:] else 'point'}"
    if sizes := [size for point in points for size in exploration.sizing.choice(point.sizes)]:
        detail += f", with sizes from {min(sizes)} to {number(max(sizes))}"
        if exploration.costly and max(sizes) == 1:
            return Inconclusive(f"it holds where every size is 1, but beyond that {_trouble(exploration)}")
        if exploration.costly and max(sizes) < SMALL:
            detail += " only, as larger ones cost too much"
    if exploration.digits < 40:
        detail += f", to {int(exploration.digits)} digits or more"
    return Held(len(points), detail, _conditions(exploration))


def _conditions(exploration: Exploration) -> tuple[str, ...]:
    """Why points were left out, unless the claim's restrictions account for it."""
    theory, predicate = exploration.problem.theory, exploration.problem.predicate
    restrictions, found = predicate.claim.restrictions, list[str]()
    stated = (part for restriction in restrictions for part in restriction.claims)
    problem = Problem(replace(theory, assumptions=(*theory.assumptions, *stated)), predicate.claim, predicate.link)

    def is_allowed(point: Point) -> bool:
        with suppress(NoValue, OutOfTime), budget.evaluation(USUAL_BITS, exploration.allowance):
            return all(map(meets, Trial(problem, point).assumed()))
        return False

    budget.deadline = max(budget.deadline, time.monotonic() + _SECONDS_FOR_CONDITIONS)
    if all(restriction.claims for restriction in restrictions) and any(map(is_allowed, exploration.undefined[:40])):
        is_ratio = predicate.link.relation == Relation.PROPORTIONAL
        found.append(f"both sides{' and their ratio' if is_ratio else ''} are defined")
    if any(map(is_allowed, exploration.divergent[:40])):
        found.append("its integrals and series converge")
    return tuple(found)
