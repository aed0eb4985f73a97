"""What is displayed is what was read."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from eqc.cli.mathml import mathml
from eqc.equations import SHELVES, library_files
from eqc.grammar.diagnostics import DiagnosticSink, Source
from eqc.grammar.parse import parse
from eqc.grammar.syntax import flattened
from eqc.grammar.typeset import latex, prose


def read(text):
    errors = DiagnosticSink()
    statements = parse(Source("a.eq", text), errors)
    errors.raise_any()
    return statements


@pytest.mark.parametrize("shelf", SHELVES)
def test_every_statement_of_the_library_reads_back_the_same(shelf):
    statements = {s for path in library_files(shelf).values() for _, s in flattened(read(path.read_text())) if s.items}
    assert len(statements) > 50
    for statement in statements:
        keyword = statement.keyword if statement.keyword not in ("for", "rule", "update") else "given"
        (again,) = read(f"{keyword} {latex(statement)}".strip())
        assert again == replace(statement, keyword=keyword, block=(), tag=""), latex(statement)
        assert "\\" not in "".join(ElementTree.fromstring(mathml(latex(statement))).itertext()), latex(statement)


def test_macros_and_unicode_become_standard_commands():
    (statement,) = read("\\def\\norm#1{\\|#1\\|}\ny = \\norm{𝐖ᵀ x²} − σ")
    assert latex(statement) == r"y = \lVert \mathbf{W}^{\top} x^{2} \rVert - \sigma"


def test_text_never_becomes_a_command_or_a_tag():
    assert prose(r"} \href{a}$<b>") == r"\text{· ·href·a···b·}"
    assert not ElementTree.fromstring(mathml(r"\text{<script>x</script>} \href{a}{b}")).findall(".//script")
    assert "href" not in mathml(r"\href{a}{b}")
