"""Verdicts come in the background, and none is shown beside a text that it is not about."""

import psutil
import pytest
from lsprotocol import types

from support.editor import Editor

CLAIMS = "given x \\in \\mathbb{R}\ny = 2 x\nclaim y = x + x\nclaim y = x\n"


def codes(diagnostics):
    return {x.range.start.line: x.code for x in diagnostics}


def test_verdicts_follow_the_text(editor, buffer):
    uri = buffer(CLAIMS)
    assert editor.diagnostics(uri) == [] and "given" in editor.hover(uri, "2 §x")
    found = editor.diagnostics(uri, lambda found: len(found) == 2)
    assert codes(found) == editor.hints(uri) == {2: "proved", 3: "refuted"}
    assert "left" in found[1].message and "left" in editor.hover(uri, "§claim y = x\n")

    buffer("% A remark.\n" + CLAIMS)
    assert codes(editor.diagnostics(uri)) == {3: "proved", 4: "refuted"}

    first = len(editor.published[uri])
    buffer(CLAIMS.replace("2 x", "x"))
    assert editor.diagnostics(uri) == [] and editor.hints(uri) == {}
    editor.diagnostics(uri, lambda found: len(found) == 2)
    assert all(
        codes(x.diagnostics).items() <= {2: "refuted", 3: "proved"}.items() for x in editor.published[uri][first:]
    )


def descendants(pid):
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]


@pytest.mark.slow
def test_an_edit_ends_the_judging_and_so_does_the_server_s_end(tmp_path):
    hints = types.TextDocumentClientCapabilities(inlay_hint=types.InlayHintClientCapabilities())
    editor, uri = Editor(types.ClientCapabilities(text_document=hints)), (tmp_path / "claims.eq").as_uri()
    many = "given x \\in \\mathbb{R}\n" + "".join(f"claim (x + {k})^9 = ({k} + x)^9\n" for k in range(150))

    def judges():
        return found if len(found := descendants(editor.process.pid)) > 1 else []

    editor.type(uri, many)
    started = editor.until(judges)
    editor.type(uri, CLAIMS)
    editor.until(lambda: not any(map(psutil.pid_exists, started)))
    assert codes(editor.diagnostics(uri, bool)) == {3: "refuted"}, "what passes is only a hint, where there are hints"
    assert editor.hints(uri) == {2: "proved", 3: "refuted"}

    editor.until(lambda: not descendants(editor.process.pid))
    editor.type(uri, many)
    started = editor.until(judges)
    editor.stop()
    assert not any(map(psutil.pid_exists, started)) and editor.complaints == []
