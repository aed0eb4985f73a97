"""The claims of the first chapters pass. `.ci/run` verifies the whole library."""

import pytest

import eqc
from eqc.compiler.ir.theory import Claim
from eqc.compiler.verify.judge import Attempt, Method
from eqc.compiler.verify.refute import Counterexample, Held, Inconclusive
from eqc.equations import library_files
from support.claims import sections

BEYOND_SEARCH = {"2.3-level", "5.3", "5.6", "5.12", "5.15", "5.30", "5.31", "5.34-total", "6.1-rest"}
"""They minimise or integrate a function that has no formula."""


@pytest.mark.parametrize("chapter", range(2, 8))
def test_each_claim_survives_a_search_and_each_refute_does_not(chapter):
    """Mostly by the quick search, to save time. Those that it cannot evaluate must be proved."""
    for section in sections(library_files("chapters")[f"chapter{chapter}"].read_text(encoding="utf-8")):
        for claim in section.claims:
            assert isinstance(claim, Claim), claim.errors
            expected = Held if claim.keyword == "claim" else Counterexample
            for link in range(len(claim.links)):
                outcome = Attempt(Method.QUICK, link, 60, 60).run(section.theory, claim)
                if isinstance(outcome, Inconclusive) and claim.tag in BEYOND_SEARCH:
                    assert Attempt(Method.PROVE, link, 60, 60).run(section.theory, claim), claim.tag
                    continue
                if not isinstance(outcome, expected | Counterexample):
                    outcome = Attempt(Method.THOROUGH, link, 60, 60).run(section.theory, claim)
                assert isinstance(outcome, expected), claim.tag


def test_a_section_of_a_chapter_is_verified_by_name():
    verdicts = {verdict.tag: verdict.verdict for verdict in eqc.verify("chapter7:layer")}
    assert verdicts == {"7.39": "proved", "7.42": "proved"}
