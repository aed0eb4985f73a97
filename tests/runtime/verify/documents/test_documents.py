"""`eqc.verify` on LaTeX, Markdown and notebooks."""

import json
import random
import re
from pathlib import Path

import pytest

import eqc
from eqc.compiler.document import questions
from eqc.compiler.document.readings import Readings
from eqc.compiler.document.resolution import Document
from eqc.compiler.verify import judge
from eqc.grammar.diagnostics import Source
from eqc.runtime.compilation import cache, loader
from eqc.runtime.verify.documents import memory
from eqc.runtime.verify.driver import verdicts

HERE = Path(__file__).parent
HEAD = "% eqc: given a, b \\in \\mathbb{R}\n"


@pytest.fixture
def verify(tmp_path):
    def run(text, name="paper.tex", section="", **options):
        (tmp_path / name).write_text(text)
        return list(verdicts([f"{tmp_path / name}{section}"], 60, **options))

    return run


def brief(found):
    return [(verdict.line, verdict.verdict) for verdict in found]


@pytest.mark.slow
def test_a_paper_with_macros_and_inputs():
    found = eqc.verify(HERE / "paper.tex", timeout=60)
    places = {
        word: [(Path(v.file).stem, v.line) for v in found if v.verdict == word]
        for word in ("proved", "refuted", "unknown")
    }
    lines = 15, 21, 22, 24, 24, 24, 25, 28, 31, 32, 32, 33, 33
    assert places["proved"] == [("paper", line) for line in lines] + [("more", 3)]
    assert places["refuted"] == [("paper", 5), ("paper", 18), ("more", 2)]
    assert places["unknown"] == [("paper", 36), ("paper", 29)]
    tagged = [verdict for verdict in found if verdict.tag]
    assert [verdict.tag for verdict in tagged] == ["eq:grad", "7"] and tagged[1].derived


def test_notes_in_markdown():
    found = eqc.verify(HERE / "notes.md", timeout=60)
    assert [(v.line, v.verdict, v.link) for v in found] == [
        (12, "proved", None),
        (15, "proved", None),
        (15, "refuted", 2),
        (20, "proved", None),
    ]
    assert found[-1].assumed == (r"v \in \mathbb{R}",)


def test_quotes_reasons_starred_names_and_the_line_of_a_slip(verify):
    lines = [
        r"<!-- eqc: given w, a \in \mathbb{R} -->",
        "> $$",
        "> w^* = 2a",
        "> $$",
        r"$$ w^* - a = a \qquad \text{since } w^* = 2a $$",
        r"$$\begin{aligned} (w + a)^2 &= (w + a)(w + a) \\",
        r"&= w^2 + a^2 \end{aligned}$$",
    ]
    found = [(v.verdict, v.line, v.link_line) for v in verify("\n".join(lines), "a.md")]
    assert found == [("proved", 5, None), ("proved", 6, None), ("refuted", 6, 7)]


def test_a_condition_in_words_is_never_dropped(verify):
    (verdict,) = verify(HEAD + r"\[ \sqrt{a^2} = a \quad \text{for positive numbers} \]")
    assert verdict.verdict == "unknown" and "positive numbers" in verdict.cause


def test_what_rests_on_an_unread_definition_has_its_cause_and_is_not_refuted(verify):
    found = verify(HEAD + "\\[ c = a \\oplus b \\]\n\\[ d = 2 c \\]\n\\[ d - c = a \\]\n\\[ d - c = c \\]")
    assert brief(found) == [(2, "unknown"), (4, "unknown"), (5, "proved")]
    assert found[0].cause == found[1].cause and "\\oplus" in found[0].cause


@pytest.mark.slow
def test_sections_lines_and_headings_choose_what_is_judged(verify):
    text = HEAD + "% eqc: section one\n$$c = a$$\n$$c = b$$\n% eqc: section two\n$$c = b$$\n$$ 2c = b + b $$"
    assert brief(verify(text)) == [(4, "refuted"), (7, "proved")]
    assert brief(verify(text, section=":two")) == brief(verify(text, lines={7})) == [(7, "proved")]
    text = "# A\n$$ 1 + 1 = 2 $$\n# The rest\n## B\n$$ 1 + 2 = 3 $$\n# C\n$$ 1 + 3 = 4 $$"
    assert brief(verify(text, "a.md", ":the rest")) == [(5, "proved")]
    with pytest.raises(eqc.SpecError, match=r"no section D \(its sections: A, The rest, B, C\)"):
        verify(text, "a.md", ":D")


def test_claims_in_comments_keep_their_keyword_and_tag(verify):
    lines = [
        r"\[ c = a + b \]",
        r"% eqc: refute c = a \tag{no}",
        r"% eqc: claim a = b \Rightarrow c = 2 a",
        r"% eqc: for k \in \{2, \dots, 5\}:",
        r"% eqc:     claim k^2 > k",
        r"Let $u = 2 v$ with $v \in \mathbb{R}$.",
        r"% eqc: refute u = v + v = v \tag{inferred}",
        r"% eqc: refute a = a",
    ]
    assert [(v.line, v.keyword, v.tag, v.verdict, v.passed) for v in verify(HEAD + "\n".join(lines))] == [
        (3, "refute", "no", "refuted", True),
        (4, "claim", "", "proved", True),
        (6, "claim", "", "proved", True),
        (8, "refute", "inferred", "refuted", True),
        (9, "refute", "", "proved", False),
    ]


@pytest.mark.parametrize(
    "comment",
    [r"given x \in (", "import nowhere", r"given x \in \mathbb{R}^{-1}", r"\newcommand{x}", r"claim a[1] = b"],
)
def test_a_fault_in_a_comment_is_told_once_at_its_place(verify, comment):
    text = f"{HEAD}\n% eqc: {comment}\n\\[ a + a = 2 a \\]\n\\[ a + b = b + a \\]"
    (fault,) = (verdict for verdict in verify(text) if verdict.errors)
    assert fault.line == 3 and len(fault.errors) == 1 and "paper.tex:3:" in fault.errors[0]
    with pytest.raises(eqc.SpecError, match=r"paper\.tex:3:"):
        verify(text, strict=True)


def test_a_notebook_with_large_outputs(verify):
    cells = [{"cell_type": "code", "source": [], "outputs": ["x" * loader.LARGEST_FILE]}]
    cells.append({"cell_type": "markdown", "source": ["So\n", "  $$ 1 + 1 = 3 $$"]})
    (verdict,) = verify(json.dumps({"cells": cells}), "a.ipynb")
    assert (verdict.verdict, verdict.cell, verdict.line, verdict.column) == ("refuted", 2, 2, 6)


def test_a_document_that_reads_itself(verify):
    with pytest.raises(eqc.Error, match="within itself"):
        verify(r"\input{loop}", "loop.tex")


def test_only_tex_sources_are_input(verify, tmp_path):
    for name in ("private.txt", "private", "private.md"):
        (tmp_path / name).write_text(r"\[ 1 = 271828 \]")
    (tmp_path / "alias.tex").symlink_to(tmp_path / "private.txt")
    (tmp_path / "large.tex").write_text("%" * (loader.LARGEST_FILE + 1))
    (tmp_path / "old.tex").write_bytes("Gödel: \\[ 1 + 1 = 2 \\]".encode("latin-1"))
    names = "private.txt", "private", "private.md", "alias", "large", "a\0b", "x" * 400, "old"
    found = verify("".join(f"\\input{{{name}}}\n" for name in names))
    assert [verdict.verdict for verdict in found] == ["unknown"] * 7 + ["proved"]
    assert "271828" not in repr(found) + repr(loader.find(str(tmp_path / "paper.tex")))


@pytest.mark.slow
def test_where_there_is_no_fork(verify, monkeypatch):
    monkeypatch.setattr("eqc.runtime.workers.FORKS", False)
    monkeypatch.setenv("EQC_THREADS", "1")
    assert brief(verify(HEAD + "\\[ 3 a - a = 2 a \\]\n\\[ 3 a = a \\]")) == [(2, "proved"), (3, "refuted")]


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    (folder := tmp_path / "cache").mkdir()
    monkeypatch.setattr(cache, "folder", lambda: folder)


def test_only_a_changed_display_is_judged_again(verify, empty_cache, monkeypatch):
    first = verify(HEAD + "\\[ a + a = 2 a \\]\n\\[ a b = b \\]")
    monkeypatch.setattr(judge.Attempt, "run", None)
    assert verify(HEAD + "\\[ a + a = 2 a \\]\n\\[ a b = b \\]") == first
    monkeypatch.setattr(memory, "solve_sizes", None)
    found = verify(HEAD + "Moved.\n\\[ a + a = 2 a \\]\n\\[ a b = b \\]\n\\[ a b = b a \\]")
    assert brief(found) == [(3, "proved"), (4, "refuted"), (5, "unknown")]


def test_what_ran_out_of_time_is_not_kept(verify, empty_cache, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(judge, "PROVER_SHARE", 1e-9)
        assert brief(verify(HEAD + r"\[ a + a = 2 a \]")) == [(2, "checked")]
    assert brief(verify(HEAD + r"\[ a + a = 2 a \]")) == [(2, "proved")]


@pytest.mark.slow
def test_a_changed_import_is_noticed(verify, tmp_path):
    for value, word in ((2, "proved"), (3, "refuted")):
        (tmp_path / "mine.eq").write_text(f"\\operatorname{{twice}}[x] = {value} x")
        assert brief(verify(HEAD + "% eqc: import mine\n\\[ 2 a = \\operatorname{twice}[a] \\]")) == [(3, word)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paper.tex", "notes.md"])
def test_a_damaged_document_gives_readings_or_an_error(name):
    text, rng = (HERE / "macros.sty").read_text() + (HERE / name).read_text(), random.Random(0)
    words = re.findall(r"\\[a-zA-Z]+|.", text, re.DOTALL)
    for _ in range(6):
        damaged = [rng.choice([rng.choice(words), ""]) if rng.random() < 0.02 else word for word in words]
        try:
            document = Document(Source(name, "".join(damaged)), lambda *_: None)
        except eqc.Error:
            continue
        for step in (step for formula in document.page.formulas for step in questions.steps(document, formula)):
            readings = Readings(document, step)
            assert next(iter(readings), None) or readings.error.code != "internal"
