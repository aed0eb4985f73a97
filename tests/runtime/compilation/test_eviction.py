"""The cache stays within its limit, and only eqc's own files are ever deleted."""

import os

import pytest

import eqc
from eqc.cli import cache as command
from eqc.compiler.kernel_lib.checksums import write_checked
from eqc.runtime.compilation import cache, eviction

FOREIGN = ("notes.entry", "model.py", "mine.arrays", "__pycache__/model.f-1.py311.1.nbc", f"deeper/{'0' * 24}.entry")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    for path in (tmp_path / name for name in FOREIGN):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(400_000))
        os.utime(path, (0, 0))
    return tmp_path


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()} - {"eqc.trimmed"}


def test_what_was_used_longest_ago_goes_first(folder, monkeypatch):
    monkeypatch.setenv("EQC_CACHE_MB", "1")
    for number in range(5):
        cache.kept(cache.entry_name(number), lambda: bytes(300_000))
        os.utime(folder / cache.entry_name(number), (number, number))
    assert cache.kept(cache.entry_name(0), bytes) == bytes(300_000)
    os.utime(folder / "eqc.trimmed", (0, 0))
    cache.disk_cached("new", list)
    assert names(folder) == {*FOREIGN, *map(cache.entry_name, (0, 4, "new"))}


def test_clearing_takes_all_that_eqc_wrote_and_a_model_goes_on(folder, capsys):
    text = "given x \\in \\mathbb{R}\nf = 7183 x\ng = f + 1"
    model = eqc.loads(text)
    assert model.evaluate("f", {"x": 2}) == 14366
    write_checked(folder / "digits.arrays", b"data")
    being_written, abandoned = (folder / f".{digit * 24}.entry.0123abcd.part" for digit in "12")
    being_written.touch()
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    count = len(names(folder)) - len(FOREIGN) - 1
    command.show()
    command.clear()
    assert capsys.readouterr().out.count(f"MB in {count} files") == 2
    assert names(folder) == {*FOREIGN, being_written.name}
    assert (model.evaluate("f", {"x": 1}), model.evaluate("g", {"x": 1})) == (7183, 7184)


@pytest.mark.parametrize("value", ["0", "-1", "1GB", "²"])
def test_a_limit_that_is_no_number_is_refused(value, monkeypatch):
    monkeypatch.setenv("EQC_CACHE_MB", value)
    with pytest.raises(eqc.UsageError, match="EQC_CACHE_MB"):
        eviction.limit()
