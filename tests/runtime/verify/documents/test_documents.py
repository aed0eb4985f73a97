"""`eqc verify` on LaTeX and Markdown."""

import random
import re
from pathlib import Path

import pytest

import eqc
from eqc.compiler.elaborate.documents import document_theories
from eqc.grammar.diagnostics import Source

HERE = Path(__file__).parent
HEAD = "% eqc: given a, b \\in \\mathbb{R}\n"


def read(text, name="paper.tex"):
    return [claim for section in document_theories(Source(name, text), lambda *_: None) for claim in section.claims]


def test_a_paper_with_macros_and_inputs():
    verdicts = eqc.verify(HERE / "paper.tex", timeout=60)
    places = {
        word: [(Path(v.file).stem, v.line) for v in verdicts if v.verdict == word]
        for word in ("proved", "refuted", "unknown")
    }
    assert places["proved"] == [("paper", line) for line in (15, 21, 22, 24, 24, 24, 25, 31, 32, 32)] + [("more", 3)]
    assert places["refuted"] == [("paper", 18), ("more", 2)]
    assert places["unknown"] == [("paper", line) for line in (28, 29, 33, 33, 33, 36)]
    assert [verdict.tag for verdict in verdicts[:2]] == ["eq:grad", "7"] and verdicts[1].derived
    reasons = "\n".join(verdict.reason for verdict in verdicts)
    for advice in (r"% eqc: given \vect{y} \in \mathbb{R}^n", "% eqc: size M", "its definition, on line 33"):
        assert advice in reasons


def test_notes_in_markdown():
    verdicts = eqc.verify(HERE / "notes.md", timeout=60)
    assert [(v.line, v.verdict, v.link) for v in verdicts] == [
        (12, "proved", None),
        (15, "refuted", 2),
        (20, "unknown", None),
    ]
    assert r"<!-- eqc: given v \in \mathbb{R} -->" in verdicts[-1].reason


@pytest.mark.parametrize(
    ("display", "links"),
    [
        (r"a &= b \\ &= a \\ &\le b", [3]),
        (r"a &= b \\ -a &= -b", [1, 1]),
        (r"a &= b \\ &\quad - a", [1]),
        (r"a &= b + \\ & a = b", [2]),
        (r"a &= (b \\ & a) \\ \Rightarrow b &= a", [1, 1]),
        (r"a &= b \\ &\vdots \\ &= a", [2]),
        (r"a = b \quad \text{and} \quad b = a", [1, 1]),
        (r"a = b, \quad \text{if } b = 1", [1]),
        (r"a^2 = b. (3.1)", [1]),
    ],
)
def test_rows_are_joined_or_parted(display, links):
    assert [len(claim.links) for claim in read(HEAD + rf"\begin{{align}}{display}\end{{align}}")] == links


def test_a_condition_in_words_is_never_dropped():
    (claim,) = read(HEAD + r"\[ \sqrt{a^2} = a \quad \text{for positive numbers} \]")
    assert claim.errors


def test_sections_keep_their_names_apart():
    claims = read(HEAD + "% eqc: section one\n$$c = a$$\n$$c = b$$\n% eqc: section two\n$$c = b$$\n")
    assert [claim.span.line for claim in claims] == [4]


def test_a_document_without_statements_or_that_reads_itself(tmp_path):
    (tmp_path / "bare.tex").write_text("$$1 = 1$$")
    assert "has no statement for eqc" in eqc.verify(tmp_path / "bare.tex")[0].reason
    (tmp_path / "loop.tex").write_text(r"\input{loop}")
    with pytest.raises(eqc.Error, match="within itself"):
        eqc.verify(tmp_path / "loop.tex")


@pytest.mark.parametrize("name", ["paper.tex", "notes.md"])
def test_a_damaged_document_gives_sections_or_an_error(name):
    text, rng = (HERE / "macros.sty").read_text() + (HERE / name).read_text(), random.Random(0)
    words = re.findall(r"\\[a-zA-Z]+|.", text, re.DOTALL)
    for _ in range(15):
        damaged = [rng.choice([rng.choice(words), ""]) if rng.random() < 0.02 else word for word in words]
        try:
            claims = read("".join(damaged), name)
        except eqc.Error:
            continue
        assert not any("has a bug" in fault.message for claim in claims for fault in getattr(claim, "faults", ()))


def test_quotes_reasons_starred_names_and_the_line_of_a_slip(tmp_path):
    lines = [
        r"<!-- eqc: given w, a \in \mathbb{R} -->",
        "> $$",
        "> w^* = 2a",
        "> $$",
        r"$$ w^* - a = a \qquad \text{since } w^* = 2a $$",
        r"$$\begin{aligned} (w + a)^2 &= (w + a)(w + a) \\",
        r"&= w^2 + a^2 \end{aligned}$$",
    ]
    (tmp_path / "a.md").write_text("\n".join(lines))
    found = [(v.verdict, v.line, v.link_line) for v in eqc.verify(tmp_path / "a.md")]
    assert found == [("proved", 5, None), ("refuted", 6, 7)]
