"""The manual's examples run. A page's blocks run in order, in one folder; one that starts `% NAME.eq` is saved.

A table is saved under the name of the spec before it.
"""

import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

import eqc

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {page.name: BLOCK.findall(page.read_text()) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def reproducible(printed):
    """A run's time, and the last digits of its loss, depend on the computer."""
    return re.sub(r"in [\d.]+ s, loss (\S+)", lambda found: f"loss {float(found[1]):.2g}", printed)


@pytest.mark.parametrize(
    "page", [name for name, blocks in PAGES.items() if {"eq", "latex", "python", "sh"} & dict(blocks).keys()]
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for (language, text), (following, _) in pairwise([*PAGES[page], ("", "")]):
        if language == "eq":
            if re.search(r"^claim ", text, re.MULTILINE) and following != "console":
                Path("claims.eq").write_text(text)
                assert [verdict for verdict in eqc.verify("claims.eq") if not verdict.passed] == []
            else:
                assert isinstance(eqc.loads(text), eqc.Model)
        if named := re.match(r"% (\w+\.(?:eq|tex))\n", text):
            Path(named[1]).write_text(text)
        elif language == "csv":
            next(Path().glob("*.eq")).with_suffix(".csv").write_text(text)
        elif language == "python":
            if "import torch" in text:
                pytest.importorskip("torch")
            exec(text, variables)
        elif language == "console":
            for command, _, printed in (part.partition("\n") for part in re.split(r"(?m)^\$ ", text)[1:]):
                words = [sys.executable, "-m", *shlex.split(command)]
                done = subprocess.run(words, capture_output=True, encoding="utf-8")
                assert reproducible(done.stdout) == reproducible(printed)
        elif language == "sh":
            for line in (line for line in text.splitlines() if line.startswith("eqc ")):
                done = subprocess.run([sys.executable, "-m", *shlex.split(line, comments=True)], capture_output=True)
                assert done.returncode == 0, (line, done.stderr)


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w/]+\.md)", page.read_text()):
            assert (page.parent / target).is_file(), (page.name, target)
