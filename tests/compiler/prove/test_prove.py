"""The prover alone, on the files beside this one. It must prove each `claim`, and no `refute`."""

from pathlib import Path

import pytest
from claims import sections

from eqc.compiler.judge import Attempt

FILES = {path.stem: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.eq"))}


def statements(file, keyword):
    found = [(s.theory, claim) for s in sections(FILES[file]) for claim in s.claims if claim.keyword == keyword]
    assert found
    return found


def is_proved(theory, claim, seconds):
    return all(Attempt("prove", link, seconds, seconds).run(theory, claim) for link in range(len(claim.links)))


@pytest.mark.parametrize("file", FILES)
def test_true_claims_are_proved(file):
    assert [claim.span.text for theory, claim in statements(file, "claim") if not is_proved(theory, claim, 24)] == []


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES)
def test_false_claims_are_not(file):
    assert [claim.span.text for theory, claim in statements(file, "refute") if is_proved(theory, claim, 4)] == []
