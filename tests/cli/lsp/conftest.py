import pytest

from support.editor import Editor


@pytest.fixture(scope="session")
def running_editor():
    editor = Editor()
    yield editor
    editor.stop()
    assert editor.process.returncode == 0


@pytest.fixture
def editor(running_editor):
    yield running_editor
    for uri in list(running_editor.texts):
        running_editor.close(uri)
    assert running_editor.complaints == []


@pytest.fixture
def buffer(editor, tmp_path):
    """Opens an unsaved file, or types in it, and gives its URI."""
    return lambda text, name="model.eq": editor.type((tmp_path / name).as_uri(), text)
