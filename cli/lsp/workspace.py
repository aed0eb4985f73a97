"""A file's name in; the spec that it is with the editor's unsaved texts, and the files that it can bear on, out."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pygls import uris

from eqc.equations import FOLDER
from eqc.grammar.diagnostics import Error
from eqc.grammar.documents import is_document
from eqc.runtime.compilation import loader
from eqc.runtime.errors import UsageError

_SUFFIXES = {"latex": ".tex", "tex": ".tex", "plaintex": ".tex", "markdown": ".md"}
"""By the names that editors give the languages."""
_NO_FOLDER = Path(os.path.abspath(os.devnull))
"""Where a buffer that has no file is taken to lie. No file can stand beside it."""


def path_of(name: str) -> Path:
    """That of a Source. Only the library's have names that are not absolute."""
    return FOLDER / name


def is_of_library(name: str) -> bool:
    return not os.path.isabs(name)


def path_for(uri: str, language: str) -> Path:
    """Its suffix tells a document from a spec."""
    if uri.startswith("file:") and (name := uris.to_fs_path(uri)):
        return Path(os.path.normpath(name))
    return _NO_FOLDER / (uri.encode().hex() + _SUFFIXES.get(language, ".eq"))


@dataclass(frozen=True)
class Workspace:
    unsaved: Mapping[Path, str]

    def spec(self, path: Path) -> loader.Spec:
        text = self.unsaved[path] if path in self.unsaved else loader.text_of(path)
        if len(text) > loader.LARGEST_FILE:
            raise UsageError(f"this is longer than a spec may be, {loader.LARGEST_FILE:,} characters")
        return loader.gather(str(path), text, path.parent, unsaved=self.unsaved)

    def readers(self, path: Path) -> Iterator[loader.Spec]:
        """Itself, and the files that import it. Those all lie beside it."""
        beside = {*path.parent.glob("*"), *(other for other in self.unsaved if other.parent == path.parent)}
        for other in sorted(x for x in beside if x == path or x.suffix == ".eq" or is_document(x.name)):
            with suppress(Error):  # what cannot be read imports nothing
                if str(path) in (spec := self.spec(other)).texts:
                    yield spec
