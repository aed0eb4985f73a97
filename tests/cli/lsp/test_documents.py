"""LaTeX and Markdown files in the editor."""

import pytest
from pygls.exceptions import JsonRpcException

PAPER = r"""For $X \in \mathbb{R}^{n \times p}$ and a vector $\mathbf{w}$, we let
\[ J = \|X \mathbf{w} - y\|^2 + \sum_j w_j^2 , \]
whose gradient is
\[ \nabla_{\mathbf{w}} J = 2 X^T (X \mathbf{w} - y) + \mathbf{w} . \]
"""


def test_a_page_s_names_have_a_meaning_a_home_and_uses(editor, buffer):
    uri = buffer(PAPER, "paper.tex")
    shown = editor.hover(uri, "2 §X^T")
    assert "a matrix" in shown and r"X \in \mathbb{R}^{n \times p}" in shown
    assert [x.range.start.line for x in editor.definitions(uri, "} §J =")] == [1]
    assert [x.range.start.line for x in editor.references(uri, "2 §X^T")] == [0, 1, 3, 3]
    assert editor.completions(uri, r"\[ J = §")["w"].text_edit.new_text == r"\mathbf{w}"
    assert editor.completions(uri, "whose grad§") == {}


def test_a_rename_leaves_the_prose_alone(editor, buffer):
    expected = PAPER.replace("{w}", "{v}").replace("w_j", "v_j")
    assert editor.renamed(buffer(PAPER, "paper.tex"), "§w_j", "v") == expected
    with pytest.raises(JsonRpcException, match="a name already"):
        editor.rename(buffer(PAPER, "paper.tex"), "§w_j", "y")
    with pytest.raises(JsonRpcException, match="not read"):
        editor.rename(buffer(PAPER + "% eqc: skip\n\\[ w = 0 \\]\n", "paper.tex"), "§w_j", "v")


def test_a_comment_s_error_has_its_place_and_its_fix(editor, buffer):
    text = "<!-- eqc: size n -->\n<!-- eqc: given x \\in \\mathbb{R}^n -->\n\n$$ y = 2 x $$\n"
    uri = buffer(text, "notes.md")
    assert editor.renamed(uri, "2 §x", "z") == text.replace("x ", "z ")
    buffer(text.replace("mathbb", "mahtbb"), "notes.md")
    (error,) = editor.diagnostics(uri)
    assert editor.text_at(uri, error.range) == r"\mahtbb"
    assert [x.new_text for x in editor.fixes(uri, error)[0].edit.changes[uri]] == [r"\mathbb"]


@pytest.mark.slow
def test_a_step_gets_its_verdict(editor, buffer):
    uri = buffer(PAPER, "paper.tex")
    (refuted,) = editor.diagnostics(uri, bool)
    assert (refuted.code, refuted.range.start.line) == ("refuted", 3) and "assuming" in refuted.message
    buffer(PAPER.replace(r"+ \mathbf{w} .", r"+ 2 \mathbf{w} ."), "paper.tex")
    assert [x.code for x in editor.diagnostics(uri, bool)] == ["proved"]
    assert editor.hints(uri) == {3: "proved"}
