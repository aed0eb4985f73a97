"""The words that the library's files define, and how to import one."""

from __future__ import annotations

import re
from functools import cache

from eqc.equations import library_files
from eqc.grammar.diagnostics import Edit, Source, Span

_WORD = re.compile(r"^(?:rule |\[)?\\operatorname\{([\w ]+)\}", re.MULTILINE)
_OPENING_COMMENTS = re.compile(r"(?:%.*\n)*")


@cache
def library_words() -> dict[str, str]:
    """For each, the file to import."""
    files = library_files("lib").items()
    return {word: name for name, path in files for word in _WORD.findall(path.read_text(encoding="utf-8"))}


def import_edit(source: Source, file: str) -> Edit:
    """Below the comments that open a spec, where every section sees it."""
    comments = _OPENING_COMMENTS.match(source.text)
    start = comments.end() if comments else 0
    return Edit(Span(source, start, start), f"import {file}\n")
