"""A claim in, its verdict out: the order in which the refuter and the prover try its links, and for how long.

SymPy can hang, so nothing is tried here: `judge` yields each Attempt to a caller that can stop it.
"""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, replace

from .claims import Claim, Theory
from .prove import prove
from .refute import Counterexample, Held, Inconclusive, search

Proof = tuple[str, ...]
Outcome = Proof | Counterexample | Held | Inconclusive | None

QUICK_SHARE, PROVER_SHARE = 0.2, 0.4
"""Of a claim's time. The thorough search has all that these two leave."""
EXPLAINING_SHARE = 0.2
"""A quick search that succeeds has this much more in which to shrink and explain its counterexample."""
RECHECK_SHARE = 0.04
"""The thorough search of a proved link only guards against a bug in the prover."""
_MARGIN = 0.85
"""An attempt is asked to end this far into its time, so that it is seldom stopped."""


@dataclass(frozen=True)
class Attempt:
    method: str
    """quick, prove or thorough; or derive, which needs the spec's text, and so is the caller's to run."""
    link: int
    seconds: float
    """When it is stopped."""
    wanted: float
    """When it should end by itself."""

    def run(self, theory: Theory, claim: Claim) -> Outcome:
        theory, link = replace(theory, assumptions=theory.assumptions + claim.premises), claim.links[self.link]
        if self.method == "prove":
            return prove(theory, claim, link, self.wanted)
        return search(theory, claim, link, self.wanted, self.method == "thorough", self.seconds * _MARGIN - self.wanted)


@dataclass(frozen=True)
class Stopped:
    """An attempt that overran or crashed."""

    crash: str = ""


@dataclass(frozen=True)
class Judgement:
    verdict: str
    """proved, checked, refuted or unknown."""
    link: int | None = None
    """The first of the worst links, unless all are proved."""
    reason: str = ""
    counterexample: Counterexample | None = None
    proofs: tuple[Proof | None, ...] = ()
    """For each link."""
    seconds: float = 0.0
    derived: tuple[str, ...] = ()
    """The true value of a derivative in the link that is refuted."""


Judging = Generator[Attempt, tuple[Outcome | Stopped, float], Judgement]


def judge(claim: Claim, seconds: float) -> Judging:
    """Each attempt is answered with its outcome and the time that it took."""
    found = yield from _decide(claim, seconds)
    if found.verdict != "refuted" or found.link is None or (left := seconds - found.seconds) <= 0:
        return found
    lines, took = yield Attempt("derive", found.link, left, left)
    return replace(found, derived=lines if isinstance(lines, tuple) else (), seconds=found.seconds + took)


def _decide(claim: Claim, seconds: float) -> Judging:
    links, spent = range(len(claim.links)), 0.0

    def attempt(
        method: str, link: int, share: float, wanted: float = seconds
    ) -> Generator[Attempt, tuple[Outcome | Stopped, float], Outcome | Stopped]:
        nonlocal spent
        if min(share, wanted) <= 0:
            return Stopped()
        outcome, took = yield Attempt(method, link, share, min(wanted, share * _MARGIN))
        spent += took
        return outcome

    for link in links:
        share = (seconds * QUICK_SHARE - spent) / (len(links) - link)
        found = yield from attempt("quick", link, share + seconds * EXPLAINING_SHARE, share)
        if isinstance(found, Counterexample):
            return Judgement("refuted", link, counterexample=found, seconds=spent)
    proofs, end = list[Proof | None](), spent + seconds * PROVER_SHARE
    for link in links:
        # A chain is proved only if every link is, so a hard link may have most of what is left.
        found = yield from attempt("prove", link, (end - spent) * (1 if link == links[-1] else 0.75))
        proofs.append(found if isinstance(found, tuple) else None)
    searched = dict[int, Outcome | Stopped]()
    for position, link in enumerate(sorted(links, key=lambda link: proofs[link] is None)):
        wanted = seconds if proofs[link] is None else seconds * RECHECK_SHARE / len(links)
        found = searched[link] = yield from attempt(
            "thorough", link, (seconds - spent) / (len(links) - position), wanted
        )
        if isinstance(found, Counterexample) and proofs[link] is None:
            return Judgement("refuted", link, "", found, tuple(proofs), spent)
        if isinstance(found, Counterexample):
            reason = "eqc has a bug: it has both a proof and a counterexample"
            return Judgement("unknown", link, reason, found, tuple(proofs), spent)
    unproved = [(link, searched[link]) for link in links if proofs[link] is None]
    for link, found in unproved:
        if not isinstance(found, Held):
            return Judgement(
                "unknown", link, f"no proof was found, and {_why(found, seconds)}", None, tuple(proofs), spent
            )
    for link, found in unproved:
        assert isinstance(found, Held)
        return Judgement("checked", link, f"no proof was found, but it held {found.detail}", None, tuple(proofs), spent)
    return Judgement("proved", proofs=tuple(proofs), seconds=spent)


def _why(outcome: Outcome | Stopped, seconds: float) -> str:
    if isinstance(outcome, Inconclusive):
        return outcome.reason
    if isinstance(outcome, Stopped) and outcome.crash:
        return f"the search for a counterexample met a bug in eqc: {outcome.crash}"
    return f"the search for a counterexample reached the time limit of {seconds:g} s"
