"""The prover and the refuter together, on the files beside this one."""

from pathlib import Path

import pytest

from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held
from support.claims import sections

pytestmark = pytest.mark.slow


def statements(file, keyword):
    text = Path(__file__).with_name(f"{file}.eq").read_text(encoding="utf-8")
    found = [(s.theory, claim) for s in sections(text) for claim in s.claims if claim.keyword == keyword]
    assert found
    return found


def outcomes(method, theory, claim):
    return (Attempt(method, link, 60, 60).run(theory, claim) for link in range(len(claim.links)))


def test_the_derivations_are_proved():
    found = statements("probability", "claim")
    assert [claim.span.text for theory, claim in found if not all(outcomes(Method.PROVE, theory, claim))] == []


@pytest.mark.parametrize("file", ["probability", "densities"])
def test_the_claims_hold(file):
    def holds(theory, claim):
        return all(isinstance(outcome, Held) for outcome in outcomes(Method.QUICK, theory, claim))

    assert [claim.span.text for theory, claim in statements(file, "claim") if not holds(theory, claim)] == []


@pytest.mark.parametrize("file", ["probability", "densities"])
def test_their_false_twins_are_refuted(file):
    def fails(theory, claim):
        return any(isinstance(outcome, Counterexample) for outcome in outcomes(Method.THOROUGH, theory, claim))

    assert [claim.span.text for theory, claim in statements(file, "refute") if not fails(theory, claim)] == []
