"""What the notation of derivations means. Each `claim` beside this file holds, and each `refute` is refuted."""

from pathlib import Path

import pytest

import eqc

FILES = sorted(Path(__file__).parent.glob("*.eq"))


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda path: path.stem)
def test_meaning(file):
    verdicts = eqc.verify(file, timeout=30)
    stated = [line for line in file.read_text(encoding="utf-8").splitlines() if line.startswith(("claim", "refute"))]
    assert len(verdicts) == len(stated)
    assert [(verdict.text, verdict.verdict, verdict.reason) for verdict in verdicts if not verdict.passed] == []
