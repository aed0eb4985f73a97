"""Diagnostics, hover, definitions, references and completion, through a real client."""

from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from lsprotocol import types

from eqc.cli.lsp.files import analyse
from eqc.cli.lsp.workspace import Workspace
from eqc.equations import FOLDER
from support.editor import edited

MODEL = r"""size D = 3, H = 4
examples i \in \{1, \dots, I\}
given \mathbf{x}_i \in \mathbb{R}^D
% The weights of the first layer.
param \mathbf{W} \in \mathbb{R}^{H \times D}
\mathbf{h} = \operatorname{ReLU}[\mathbf{W} \mathbf{x}_i]
L = \sum_i \sum_m h_m W_{m1}
minimize L
"""


def test_an_error_comes_and_goes_as_it_is_typed(editor, buffer):
    uri = buffer(MODEL)
    assert editor.diagnostics(uri) == []
    buffer(MODEL.replace(r"\mathbf{W} \mathbf{x}_i", r"\mathbf{W} \mathbf{W}"))
    (error,) = editor.diagnostics(uri)
    assert (error.code, error.range.start.line, error.severity) == ("shape_mismatch", 5, types.DiagnosticSeverity.Error)
    assert error.related_information
    buffer(MODEL)
    assert editor.diagnostics(uri) == []


def test_a_broken_line_costs_only_itself(editor, buffer):
    uri = buffer(MODEL + "g = (W +\nk = W + x\nn = W_{9,1}\n")
    assert [(x.range.start.line, x.code) for x in editor.diagnostics(uri)][:2] == [
        (8, "unbalanced"),
        (9, "shape_mismatch"),
    ]
    assert "4×3 (H × D)" in editor.hover(uri, "§W_{m1}")
    assert "h" in editor.completions(uri, "g = (§W")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_positions_count_in_utf_16(editor, buffer, ending):
    lines = ["% 😀 \u2028 \x0c", "given 𝐱, 𝐳 ∈ ℝ^2", "y = 𝐱 + 𝐳 + q", "u = 𝐱 + 𝐳"]
    uri = buffer(ending.join(lines))
    (error,) = editor.diagnostics(uri)
    assert (error.range.start.line, error.range.start.character, editor.text_at(uri, error.range)) == (2, 14, "q")
    (home,) = editor.definitions(uri, "u = 𝐱 + §𝐳")
    assert (home.range.start.line, editor.text_at(uri, home.range)) == (1, "𝐳")


def test_hover_gives_shape_and_meaning(editor, buffer):
    uri = buffer(MODEL)
    shown = editor.hover(uri, "§W_{m1}")
    assert "W: param, 4×3 (H × D)" in shown and "W_{m1} is a scalar" in shown and "of the first layer" in shown
    assert "definition, 4 (H) per example" in editor.hover(uri, "§h_m")
    assert "index over 1..4 (1..H)" in editor.hover(uri, "h_§m")
    assert "size, 3" in editor.hover(uri, r"\times §D")
    assert r"\max(0, z)" in editor.hover(uri, "Re§LU")
    assert "is a vector of 4 (H)" in editor.hover(uri, r"[\mathbf{W}§ \mathbf{x}_i") + editor.hover(uri, "Re§LU")
    assert "Σ_{m ∈ 1..4 (1..H)}" in editor.hover(uri, "L §= ")


def test_a_comment_stays_text_in_a_hover(editor, buffer):
    shown = editor.hover(buffer("% ``` ![x](y)\nconst c = 1\nd = c"), "= §c")
    assert "````latex\n% ``` ![x](y)\nconst c = 1\n````" in shown


def test_definitions_and_references(editor, buffer):
    uri = buffer(MODEL)
    assert [x.range.start.line for x in editor.definitions(uri, "§W_{m1}")] == [4]
    assert [editor.text_at(uri, x.range) for x in editor.references(uri, "§W_{m1}")] == [*[r"\mathbf{W}"] * 2, "W"]
    assert [x.range.start.line for x in editor.references(uri, "§W_{m1}", False)] == [5, 6]
    assert [x.range.start.line for x in editor.references(uri, r"\sum_§i")] == [1, 2, 5, 6]
    (home,) = editor.definitions(uri, "Re§LU")
    assert "ReLU" in Path(url2pathname(urlparse(home.uri).path)).read_text().split("\n")[home.range.start.line]


def test_each_section_has_its_own_names_and_claims_have_theirs(editor, buffer):
    uri = buffer(
        "const c\nsection a\ngiven x \\in \\mathbb{R}\nclaim c x = x c\n"
        "section b\ngiven x \\in \\mathbb{R}^2\nclaim x c = c x\nclaim x = q\n"
    )
    assert [(x.code, x.range.start.line) for x in editor.diagnostics(uri)] == [("unknown_name", 7)]
    assert [x.range.start.line for x in editor.references(uri, "claim c §x")] == [2, 3, 3]
    assert [x.range.start.line for x in editor.references(uri, "claim §c x")] == [0, 3, 3, 6, 6]
    assert "given, 2" in editor.hover(uri, "claim §x c")


def test_an_import_is_read_from_its_unsaved_buffer_and_then_from_disk(editor, buffer, tmp_path):
    (tmp_path / "parts.eq").write_text("f[z] = 2 z\n")
    uri = buffer("import parts\ny = g[1]\n")
    assert [x.code for x in editor.diagnostics(uri)] == ["unknown_name"]
    parts = buffer("g[z] = 2 z\n", "parts.eq")
    editor.diagnostics(uri, lambda found: not found)
    assert [x.uri for x in (*editor.definitions(uri, "§g[1]"), *editor.definitions(uri, "import §parts"))] == [
        parts
    ] * 2
    buffer("g[z] = 2 z\nk = (\n", "parts.eq")
    (error,) = editor.diagnostics(uri, bool)
    assert editor.text_at(uri, error.range) == "import parts" and error.message.startswith("in parts.eq:2")
    editor.close(parts)
    editor.diagnostics(uri, lambda found: [x.code for x in found] == ["unknown_name"])
    (tmp_path / "parts.eq").write_text("g[z] = 2 z\n")
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([]))
    editor.diagnostics(uri, lambda found: not found)


def test_completion(editor, buffer, tmp_path):
    def accepted(text, marked, label):
        item = editor.completions(uri := buffer(MODEL + text), marked)[label]
        return edited(editor.texts[uri], [item.text_edit, *item.additional_text_edits]).replace(MODEL, "…")

    (tmp_path / "parts.eq").write_text("")
    assert accepted("y = 2 W", "y = 2 W§", "W") == r"…y = 2 \mathbf{W}"
    assert accepted(r"y = \sof", r"\sof§", "softmax") == r"…y = \operatorname{softmax}"
    assert accepted(r"y = \operatorname{sof}", "{sof§", "softmax") == r"…y = \operatorname{softmax}"
    assert accepted("y = Si", "Si§", "SiLU") == "import layers\n…y = \\operatorname{SiLU}"
    assert accepted(r"y = \alp", r"\alp§", "alpha") == r"…y = \alpha"
    assert accepted("repo", "repo§", "report") == "…report"
    assert [accepted("import pa", "import pa§", x) for x in ("parts", "layers")] == ["…import parts", "…import layers"]
    assert editor.completions(buffer(MODEL), "% The§") == {}


def test_a_buffer_with_no_file_and_one_too_long(editor):
    assert [x.code for x in editor.diagnostics(editor.type("untitled:1", "import layers\ny = SiLU[q]"))] == [
        "unknown_name"
    ]
    (error,) = editor.diagnostics(editor.type("untitled:1", "%" * 2_000_000))
    assert "longer than" in error.message and editor.hover("untitled:1", "§%") is None


@pytest.mark.slow
def test_the_library_has_no_diagnostics():
    paths = [*FOLDER.glob("models/*.eq"), *FOLDER.glob("lib/*.eq"), *FOLDER.glob("chapters/chapter?.eq")]
    assert [str(x) for path in paths for x in analyse(Workspace({}).spec(path)).diagnostics] == []


def test_a_preview_has_the_errors_of_syntax_and_then_those_of_shapes(tmp_path):
    path, stages = tmp_path / "model.eq", []
    whole = analyse(Workspace({path: MODEL + "g = (W +\nk = W + x\nn = W_{9,1}\n"}).spec(path), stages.append)
    codes = [[x.code for x in analysis.diagnostics] for analysis in (*stages, whole)]
    assert codes == [["unbalanced", "shape_mismatch", "out_of_range"][:count] for count in (1, 2, 3)]
