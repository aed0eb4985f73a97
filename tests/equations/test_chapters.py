"""Each chapter has every equation of the book's under its number, and its claims pass."""

import re

import pytest

import eqc
from eqc.equations import library_files

EQUATIONS = {2: 6, 3: 14, 4: 18, 5: 36, 6: 23, 7: 48}


@pytest.mark.parametrize(("chapter", "count"), EQUATIONS.items())
def test_every_equation_has_its_tag(chapter, count):
    text = library_files("chapters")[f"chapter{chapter}"].read_text(encoding="utf-8")
    assert set(map(int, re.findall(rf"\\tag\{{{chapter}\.(\d+)\}}", text))) == set(range(1, count + 1))


@pytest.mark.parametrize("chapter", EQUATIONS)
def test_the_claims_pass(chapter):
    verdicts = eqc.verify(f"chapter{chapter}")
    assert verdicts and [(v.tag, v.verdict, v.reason) for v in verdicts if not v.passed] == []
