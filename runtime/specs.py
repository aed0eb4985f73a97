"""Finds a spec and all that it imports, so that nothing after this reads a file."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..equations import library_files
from ..grammar.diagnostics import did_you_mean
from .decoding import unicode_text
from .errors import UsageError, hinted

_IMPORT = re.compile(r"^\s*import\s+([\w-]+(?:\.eq)?)\s*(?:%.*)?$", re.MULTILINE)
LARGEST_FILE = 1 << 20


@dataclass(frozen=True)
class Spec:
    name: str
    section: str
    texts: Mapping[str, str]
    """Its own text under `name`, and those of its imports."""
    imports: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each file, the file that each of its `import` lines means."""


def find(name: str) -> Spec:
    """A file, `file.eq:SECTION`, or a model of the library."""
    file, section = name, ""
    if not Path(name).is_file() and ":" in name:
        file, _, section = name.rpartition(":")
    models = library_files("models")
    if Path(file).is_file():
        return gather(file, _text(Path(file)), Path(file).parent, section)
    if file in models:
        return gather(models[file].name, _text(models[file]), None, section)
    hint = did_you_mean(file, models) or f"the library's models are {', '.join(models)}"
    raise UsageError(hinted(f"there is no file or library model {file}", hint))


def gather(name: str, text: str, folder: Path | None, section: str = "") -> Spec:
    """An import is looked for beside the importing file, and then in the library."""
    texts, imports, waiting = {name: text}, dict[str, dict[str, str]](), [(name, folder)]
    while waiting:
        importer, beside = waiting.pop()
        for word in _IMPORT.findall(texts[importer]):
            stem = word.removesuffix(".eq")
            local = beside / f"{stem}.eq" if beside else None
            path = local if local and local.is_file() else library_files("lib").get(stem)
            if path:
                key = str(path) if path is local else f"lib/{path.name}"
                key = name if path is local and Path(name).resolve() == path.resolve() else key
                imports.setdefault(importer, {})[word] = key
                if key not in texts:
                    texts[key] = _text(path)
                    waiting.append((key, beside if path is local else None))
    return Spec(name, section, texts, imports)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UsageError(f"{path} is larger than a spec may be, {LARGEST_FILE} bytes")
        return unicode_text(path.read_bytes()).replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(hinted(f"{path} is not text in UTF-8", "save it as UTF-8")) from None
