"""The prover's rules of probability, on the files beside this one. It must prove each `claim`, and no `refute`."""

from pathlib import Path

import pytest

from eqc.compiler.verify.judge import Attempt, Method
from support.claims import sections

QUICK = {"draws", "densities"}
FILES = [
    pytest.param(path, id=path.stem, marks=() if path.stem in QUICK else pytest.mark.slow)
    for path in sorted(Path(__file__).parent.glob("*.eq"))
]


def is_proved(theory, claim):
    seconds = 40 if claim.keyword == "claim" else 4
    return all(Attempt(Method.PROVE, link, seconds, seconds).run(theory, claim) for link in range(len(claim.links)))


@pytest.mark.parametrize("path", FILES)
def test_just_the_true_claims_are_proved(path):
    found = [(s.theory, claim) for s in sections(path.read_text(encoding="utf-8")) for claim in s.claims]
    assert {claim.keyword for _, claim in found} == {"claim", "refute"}
    assert [claim.span.text for theory, claim in found if is_proved(theory, claim) != (claim.keyword == "claim")] == []
