"""What `eqc verify` and `eqc report` make of a document."""

import json
import re

import pytest
from click.testing import CliRunner

from eqc.cli.main import app

PAPER = r"""\section{<script>Sums</script>}
Let $A, B \in \mathbb{R}^{n \times n}$. Then
\[ (A + B)^\top = A^\top + B^\top \]
and \[ C = A B, \]
so \[ C^\top = A^\top B^\top. \tag{<img src=x>} \]
\[ A \oplus B = B \oplus A \]
\[ 2 (A \oplus A) = A \text{<b>} \]
\[ \frac{A}{2} \]
\[ w \leftarrow w - 1 \]
% eqc: skip
\[ 1 = 2 \]
"""
TALLY = "8 displays: 1 definition, 1 update, 1 expression, 2 claims (1 proved, 1 refuted), 2 not read, 1 skipped"


@pytest.fixture
def eqc(tmp_path, monkeypatch):
    def run(text, command, *options, name="paper.tex"):
        (tmp_path / name).write_text(text)
        return CliRunner().invoke(app, [command, name, "--timeout", "60", *options], catch_exceptions=False)

    monkeypatch.chdir(tmp_path)
    return run


def test_refutations_come_first_and_each_cause_once(eqc):
    done = eqc(PAPER, "verify")
    lines = done.stdout.splitlines()
    assert (
        done.exit_code == 1 and lines[0].startswith("refuted    paper.tex:5:7") and lines[-1] == f"paper.tex: {TALLY}"
    )
    assert done.stdout.count(r"unknown command \oplus") == 1
    assert re.findall(r"paper.tex:(\d+):\d+", done.stdout) == ["5", "6", "7", "3"]
    assert done.stdout.count("assuming A, B ∈ ℝ^{") == 2


def test_all_lists_every_display_and_json_otherwise_the_claims(eqc):
    assert [x["line"] for x in json.loads(eqc(PAPER, "verify", "--json").stdout)] == [3, 5, 6, 7]
    roles = ["claim", "definition", "claim", "not read", "not read", "expression", "update", "skipped"]
    assert [x["role"] for x in json.loads(eqc(PAPER, "verify", "--json", "--all").stdout)] == roles
    assert "\nupdate     paper.tex:9:1" in eqc(PAPER, "verify", "--all").stdout


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        (r"\[ 1 + 1 = 2 \]", [0, 0]),
        (r"\[ 1 \oplus 1 = 2 \]", [1, 0]),
        (r"\[ 1 + 1 = 3 \]", [1, 1]),
        ("% eqc: size (", [2, 2]),
    ],
)
def test_the_exit_status(eqc, text, statuses):
    assert [eqc(text, "verify", *options).exit_code for options in ((), ("--fail-on", "refuted"))] == statuses


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paper.tex", "notes.md"])
def test_a_comment_that_is_offered_removes_the_doubt(eqc, name):
    text = "$$ (x + 1)^2 = x^2 + 2 x + y $$"
    (doubted,) = json.loads(eqc(text, "verify", "--json", name=name).stdout)
    assert doubted["verdict"] == "unknown" and doubted["counterexample"]
    (mended,) = json.loads(eqc(f"{doubted['mend']}\n{text}", "verify", "--json", name=name).stdout)
    assert mended["verdict"] == "refuted"


def test_a_comment_gives_a_sign_its_meaning(eqc):
    text = r"\[ 1 \oplus 1 = 2 \]"
    assert r"`eqc: \def\COMMAND{…}`" in eqc(text, "verify").stdout
    assert eqc("% eqc: \\def\\oplus{+}\n" + text, "verify").stdout.startswith("proved")


def test_no_character_of_a_document_steers_the_terminal(eqc):
    assert "\x1b" not in eqc("\\[ 1 = \x1b]0;x\x07 \\] \\input{\x1b]0;x}", "verify", "--all").stdout


def test_the_page_has_every_display_and_the_authors_text_as_text(eqc, tmp_path):
    assert eqc(PAPER, "report", "-o", "page.html").stdout == TALLY + "\n"
    page = (tmp_path / "page.html").read_text()
    badges = re.findall(r'class="role">\s*<span class="badge \w+">([^<]+)', page)
    assert badges == ["proved", "definition", "refuted", "not read", "not read", "expression", "update", "skipped"]
    assert page.count("<math") > 8 and not re.search(r"<(script|img|b)\b", page)
    assert {*re.findall(r'href="#([^"]+)', page)} <= {*re.findall(r'id="([^"]+)', page)}
