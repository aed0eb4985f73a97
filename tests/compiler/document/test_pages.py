"""Pages without declarations. Each step ends in a mark of what must become of it, and nothing else is a claim."""

import re
from pathlib import Path

import pytest

import eqc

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
