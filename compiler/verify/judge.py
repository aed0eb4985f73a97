"""A claim in, its verdict out: the order in which the refuter and the prover try its links, and for how long.

SymPy can hang, so nothing is tried here: `judge` yields each Attempt to a caller that can stop it.
"""

from __future__ import annotations

import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from eqc.compiler.ir import ops
from eqc.compiler.ir.theory import Claim, Theory

from .prove import prove
from .refute import Counterexample, Held, Inconclusive, search
from .verdicts import VerdictKind

Proof = tuple[str, ...]


@dataclass(frozen=True)
class Restricted:
    positions: tuple[int, ...]
    """Among a claim's restrictions, those that are not known to follow from its declarations and assumptions."""


Outcome = Proof | Restricted | Counterexample | Held | Inconclusive | None

QUICK_SHARE, PROVER_SHARE, RESTRICTION_SHARE = 0.2, 0.4, 0.15
"""Of a claim's time. The thorough search has all that these leave."""
EXPLAINING_SHARE = 0.2
"""A quick search that succeeds has this much more in which to shrink and explain its counterexample."""
RECHECK_SHARE = 0.04
"""The thorough search of a proved link only guards against a bug in the prover."""
_MARGIN = 0.85
"""An attempt is asked to end this far into its time, so that it is seldom stopped."""


class Method(StrEnum):
    QUICK = auto()
    THOROUGH = auto()
    """These two search for a counterexample."""
    PROVE = auto()
    RESTRICT = auto()
    """Finds the restrictions that the verdict must state."""
    DERIVE = auto()
    """Gives the true value of a derivative. It needs the spec's text, and so is the caller's to run."""


@dataclass(frozen=True)
class Attempt:
    method: Method
    link: int
    seconds: float
    """When it is stopped."""
    wanted: float
    """When it should end by itself."""
    stated: tuple[int, ...] = ()
    """The positions of the restrictions that the verdict will state."""

    def run(self, theory: Theory, claim: Claim) -> Outcome:
        theory, link = replace(theory, assumptions=theory.assumptions + claim.premises), claim.links[self.link]
        if self.method == Method.RESTRICT:
            return _restricted(theory, claim, self.wanted)
        theory = replace(theory, assumptions=theory.assumptions + link.premises)
        claim = replace(claim, guard=ops.AND(claim.guard, link.guard))
        if self.method == Method.PROVE:
            return prove(theory, claim, link, self.wanted)
        claim = replace(claim, restrictions=tuple(claim.restrictions[position] for position in self.stated))
        return search(
            theory, claim, link, self.wanted, self.method == Method.THOROUGH, self.seconds * _MARGIN - self.wanted
        )


def _restricted(theory: Theory, claim: Claim, seconds: float) -> Restricted:
    """The shorter ones go first, and each that stays is assumed for the rest. So x > 0 takes x² > 0 with it."""
    end, stated = time.monotonic() + seconds, list[int]()
    ordered = sorted(enumerate(claim.restrictions), key=lambda pair: len(pair[1].text))
    for done, (position, restriction) in enumerate(ordered):
        share = (end - time.monotonic()) / min(len(ordered) - done, 4) / max(1, len(restriction.claims))
        is_met = share > 0 and all(prove(theory, part, part.links[0], share) for part in restriction.claims)
        if not (restriction.claims and is_met):
            stated.append(position)
            theory = replace(theory, assumptions=theory.assumptions + restriction.claims)
    return Restricted(tuple(sorted(stated)))


@dataclass(frozen=True)
class Stopped:
    """An attempt that overran or crashed."""

    crash: str = ""


@dataclass(frozen=True)
class Judgement:
    verdict: VerdictKind
    link: int | None = None
    """The first of the worst links, unless all are proved."""
    reason: str = ""
    counterexample: Counterexample | None = None
    proofs: tuple[Proof | None, ...] = ()
    """For each link."""
    seconds: float = 0.0
    derived: tuple[str, ...] = ()
    """The true value of a derivative in the link that is refuted."""
    conditions: tuple[str, ...] = ()
    """A claim that is proved or checked holds where all of these do."""


Judging = Generator[Attempt, tuple[Outcome | Stopped, float], Judgement]


def judge(claim: Claim, seconds: float) -> Judging:
    """Each attempt is answered with its outcome and the time that it took."""
    found = yield from _decide(claim, seconds)
    if found.verdict != VerdictKind.REFUTED or found.link is None or (left := seconds - found.seconds) <= 0:
        return found
    lines, took = yield Attempt(Method.DERIVE, found.link, left, left)
    return replace(found, derived=lines if isinstance(lines, tuple) else (), seconds=found.seconds + took)


def _decide(claim: Claim, seconds: float) -> Judging:
    links, spent = range(len(claim.links)), 0.0
    stated = tuple(range(len(claim.restrictions)))

    def attempt(
        method: Method, link: int, share: float, wanted: float = seconds
    ) -> Generator[Attempt, tuple[Outcome | Stopped, float], Outcome | Stopped]:
        nonlocal spent
        if min(share, wanted) <= 0:
            return Stopped()
        outcome, took = yield Attempt(method, link, share, min(wanted, share * _MARGIN), stated)
        spent += took
        return outcome

    for link in links:
        share = (seconds * QUICK_SHARE - spent) / (len(links) - link)
        found = yield from attempt(Method.QUICK, link, share + seconds * EXPLAINING_SHARE, share)
        if isinstance(found, Counterexample):
            return Judgement(VerdictKind.REFUTED, link, counterexample=found, seconds=spent)
    proofs, end = list[Proof | None](), spent + seconds * PROVER_SHARE
    for link in links:
        # A chain is proved only if every link is, so a hard link may have most of what is left.
        found = yield from attempt(Method.PROVE, link, (end - spent) * (1 if link == links[-1] else 0.75))
        proofs.append(found if isinstance(found, tuple) else None)
    found = yield from attempt(Method.RESTRICT, 0, seconds * RESTRICTION_SHARE if stated else 0)
    stated = found.positions if isinstance(found, Restricted) else stated
    searched = dict[int, Outcome | Stopped]()
    for position, link in enumerate(sorted(links, key=lambda link: proofs[link] is None)):
        wanted = seconds if proofs[link] is None else seconds * RECHECK_SHARE / len(links)
        found = searched[link] = yield from attempt(
            Method.THOROUGH, link, (seconds - spent) / (len(links) - position), wanted
        )
        if isinstance(found, Counterexample) and proofs[link] is None:
            return Judgement(VerdictKind.REFUTED, link, "", found, tuple(proofs), spent)
        if isinstance(found, Counterexample):
            reason = "eqc has a bug: it has both a proof and a counterexample"
            return Judgement(VerdictKind.UNKNOWN, link, reason, found, tuple(proofs), spent)
    unproved = [(link, searched[link]) for link in links if proofs[link] is None]
    for link, found in unproved:
        if not isinstance(found, Held):
            return Judgement(
                VerdictKind.UNKNOWN, link, f"no proof was found, and {_why(found, seconds)}", None, tuple(proofs), spent
            )
    seen = (
        condition
        for found in searched.values()
        if isinstance(found, Held | Inconclusive)
        for condition in found.conditions
    )
    conditions = tuple(dict.fromkeys((*(claim.restrictions[position].text for position in stated), *seen)))
    passed = Judgement(VerdictKind.PROVED, proofs=tuple(proofs), seconds=spent, conditions=conditions)
    if unproved:
        link, found = unproved[0]
        assert isinstance(found, Held)
        return replace(
            passed, verdict=VerdictKind.CHECKED, link=link, reason=f"no proof was found, but it held {found.detail}"
        )
    return passed


def _why(outcome: Outcome | Stopped, seconds: float) -> str:
    if isinstance(outcome, Inconclusive):
        return outcome.reason
    if isinstance(outcome, Stopped) and outcome.crash:
        return f"the search for a counterexample met a bug in eqc: {outcome.crash}"
    return f"the search for a counterexample reached the time limit of {seconds:g} s"
