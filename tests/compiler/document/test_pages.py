"""Pages without declarations. Each step ends in a mark of what must become of it, and nothing else is a claim."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

import eqc
from eqc.compiler.document import questions
from eqc.compiler.document.readings import Readings
from eqc.compiler.document.resolution import Document
from eqc.grammar.diagnostics import Source

QUICK = {"least_squares", "events"}
PAGES = sorted((Path(__file__).parent / "pages").glob("*.md"))
OUTCOMES = {"proved": "holds", "checked": "holds", "unknown": "open", "refuted": "fails"}


@pytest.mark.parametrize(
    "page", [pytest.param(x, id=x.stem, marks=[] if x.stem in QUICK else [pytest.mark.slow]) for x in PAGES]
)
def test_page(page):
    lines = enumerate(page.read_text(encoding="utf-8").splitlines(), 1)
    marked = {number: mark[1] for number, line in lines if (mark := re.search(r"<!-- (\w+) -->$", line))}
    verdicts = sorted(eqc.verify(page, timeout=30), key=lambda verdict: list(OUTCOMES).index(verdict.verdict))
    assert marked
    assert {verdict.line: OUTCOMES[verdict.verdict] for verdict in verdicts} == marked


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_page_gives_drafts_or_errors(seed):
    """Of each step, its outline and its slips. No draft is elaborated."""
    generator, drafts = random.Random(seed), 0
    for page in generator.sample(PAGES, 4):
        words = re.findall(r"\\[a-zA-Z]+|\$\$|.", page.read_text(encoding="utf-8"), re.DOTALL)
        damaged = (generator.choice([generator.choice(words), ""]) if generator.random() < 0.02 else x for x in words)
        document = Document(Source(page.name, "".join(damaged)), lambda *_: None)
        for step in (step for formula in document.page.formulas for step in questions.steps(document, formula)):
            for is_outline in (False, True):
                suspect = replace(step, is_outline=is_outline, is_suspect=True)
                readings = Readings(document, suspect, lambda *_: ({}, []))
                reading = next(iter(readings), None)
                assert reading or readings.error.code != "internal"
                drafts += bool(reading)
    assert drafts
