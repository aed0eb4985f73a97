"""The prover alone, on the files beside this one. It must prove each `claim`, and no `refute`."""

from functools import partial
from pathlib import Path

import pytest

from eqc.compiler.verify.judge import Attempt, Method, Stopped
from eqc.runtime.verify.process_pool import judgements
from eqc.runtime.workers import FORKS
from support.claims import sections

FILES = {path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.eq"))}
SLOW = {"comparisons", "definiteness", "extrema", "inequalities", "matrices", "sums"}
NAMES = [pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else []) for name in FILES]


def statements(file, keyword):
    found = [(s.theory, claim) for s in sections(FILES[file]) for claim in s.claims if claim.keyword == keyword]
    assert found
    return found


def is_proved(theory, claim, seconds):
    return all(Attempt(Method.PROVE, link, seconds, seconds).run(theory, claim) for link in range(len(claim.links)))


@pytest.mark.parametrize("file", NAMES)
def test_true_claims_are_proved(file):
    assert [claim.span.text for theory, claim in statements(file, "claim") if not is_proved(theory, claim, 24)] == []


def proving(claim, seconds):
    """As the judge does it, so that a worker in which SymPy hangs is stopped."""
    for link in range(len(claim.links)):
        proof, _ = yield Attempt(Method.PROVE, link, seconds + 0.5, seconds)
        if not isinstance(proof, tuple):
            return proof.crash if isinstance(proof, Stopped) else ""
    return "proved"


def attempted(found, number, attempt):
    return attempt.run(*found[number])


@pytest.mark.skipif(not FORKS, reason="a Theory cannot be sent to another process")
@pytest.mark.parametrize("file", NAMES)
def test_false_claims_are_not(file):
    found = statements(file, "refute")
    results = judgements([proving(claim, 4) for _, claim in found], partial(attempted, found), 1)
    assert [(claim.span.text, result) for (_, claim), result in zip(found, results, strict=True) if result] == []
