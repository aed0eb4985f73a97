"""Each chapter has every equation of the book's under its number, and its claims pass."""

import re

import pytest
from claims import sections

import eqc
from eqc.compiler.claims import Claim
from eqc.compiler.judge import Attempt
from eqc.compiler.refute import Counterexample, Held
from eqc.equations import library_files

EQUATIONS = {2: 6, 3: 14, 4: 18, 5: 36, 6: 23, 7: 48, 8: 8, 9: 23, 10: 6, 11: 10, 12: 20, 13: 30, 14: 3, 15: 21}


def text_of(chapter):
    return library_files("chapters")[f"chapter{chapter}"].read_text(encoding="utf-8")


@pytest.mark.parametrize(("chapter", "count"), EQUATIONS.items())
def test_every_equation_has_its_tag(chapter, count):
    text = text_of(chapter)
    assert set(map(int, re.findall(rf"\\tag\{{{chapter}\.(\d+)\}}", text))) == set(range(1, count + 1))


@pytest.mark.parametrize("chapter", [pytest.param(n, marks=[pytest.mark.slow] * (n > 7)) for n in EQUATIONS])
def test_each_claim_survives_a_search_and_each_refute_does_not(chapter):
    """Without the prover, and mostly by the quick search, to save time. `.ci/run` verifies them in full."""
    for section in sections(text_of(chapter)):
        for claim in section.claims:
            assert isinstance(claim, Claim), claim.faults
            expected = Held if claim.keyword == "claim" else Counterexample
            for link in range(len(claim.links)):
                outcome = Attempt("quick", link, 60, 60).run(section.theory, claim)
                if not isinstance(outcome, expected | Counterexample):
                    outcome = Attempt("thorough", link, 60, 60).run(section.theory, claim)
                assert isinstance(outcome, expected), claim.tag


def test_a_section_of_a_chapter_is_verified_by_name():
    verdicts = {verdict.tag: verdict.verdict for verdict in eqc.verify("chapter7:layer")}
    assert verdicts == {"7.39": "proved", "7.42": "proved"}
