"""Standard identities of linear algebra. Each `claim` must be proved. Each `refute` must have a counterexample, which
shows that it is false, and no proof."""

from pathlib import Path

import pytest

from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample
from support.claims import sections

FILES = sorted((Path(__file__).parent / "textbook").glob("*.eq"))


def outcomes(method, theory, claim, seconds):
    return (Attempt(method, link, seconds, seconds).run(theory, claim) for link in range(len(claim.links)))


def is_as_stated(theory, claim):
    if claim.keyword == "claim":
        return all(outcomes(Method.PROVE, theory, claim, 40))
    found = (x for method in (Method.QUICK, Method.THOROUGH) for x in outcomes(method, theory, claim, 20))
    is_false = any(isinstance(x, Counterexample) for x in found)
    return is_false and not all(outcomes(Method.PROVE, theory, claim, 1))


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem)
def test_textbook(file):
    (section,) = sections(file.read_text(encoding="utf-8"))
    assert section.claims
    assert [claim.span.text for claim in section.claims if not is_as_stated(section.theory, claim)] == []
