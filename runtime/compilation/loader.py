"""Finds a spec and all that it imports, so that nothing after this reads a file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType

from eqc.equations import importable_files, library_files
from eqc.grammar.diagnostics import Source, did_you_mean
from eqc.grammar.documents import is_document
from eqc.grammar.documents.latex import inputs
from eqc.runtime.errors import UsageError

_IMPORT = re.compile(r"^[^\S\n]*+import\s++([\w-]+(?:\.eq)?)[^\S\n]*+(?:%.*)?$", re.MULTILINE)
_DOCUMENT_IMPORT = re.compile(r"(?:^|eqc:|\x22|\\n)[ \t]*+import\s+([\w-]+(?:\.eq)?)", re.MULTILINE)
_TEX_SOURCES = (".tex", ".sty", ".tikz", ".def", ".bbl")
LARGEST_FILE, LARGEST_NOTEBOOK = 1 << 20, 1 << 26
"""Most of a notebook is its outputs, which are not read."""
RUNNABLE = ("models", "pretrained", "systems", "chapters")


@dataclass(frozen=True)
class Spec:
    name: str
    section: str
    texts: Mapping[str, str]
    """Its own text under `name`, and those of its imports."""
    imports: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each file, the file that each of its `import` lines means."""

    def sources(self) -> tuple[Source, Callable[[str, Source], Source | None]]:
        """Its own, and a function that finds what an `import` in one of them means."""
        found = {name: Source(name, text) for name, text in self.texts.items()}
        return found[self.name], lambda word, source: found.get(self.imports.get(source.name, {}).get(word, ""))


def is_checkpoint(path: str) -> bool:
    """By its content too: a safetensors file starts with a length, whose high bytes are 0, and then a brace."""
    if not Path(path).is_file() or path.endswith((".eq", ".safetensors")):
        return path.endswith(".safetensors")
    try:
        with open(path, "rb") as file:
            return file.read(9)[5:] == b"\0\0\0{"
    except OSError:
        return False


def find(name: str, shelves: Sequence[str] = RUNNABLE) -> Spec:
    """A file, `file.eq:SECTION`, or a file on these shelves of the library."""
    file, section = name, ""
    if not Path(name).is_file() and ":" in name:
        file, _, section = name.rpartition(":")
    models = {key: path for shelf in shelves for key, path in library_files(shelf).items()}
    if Path(file).is_file():
        return gather(file, text_of(Path(file)), Path(file).parent, section)
    if file in models:
        return gather(models[file].name, text_of(models[file]), None, section)
    kind = "model" if shelves == RUNNABLE else "file"
    hint = did_you_mean(file, models) or f"the library's {kind}s are {', '.join(models)}"
    raise UsageError(f"there is no file or library {kind} {file}", hint)


def of_text(text: str) -> Spec:
    """Its imports are looked for in the working folder."""
    if not isinstance(text, str):
        raise UsageError(f"a spec's text must be a string, and not {type(text).__name__}")
    if len(text) > LARGEST_FILE:
        raise UsageError(f"the text is longer than a spec may be, {LARGEST_FILE:,} characters")
    return gather("<text>", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), Path())


def gather(
    name: str, text: str, folder: Path | None, section: str = "", unsaved: Mapping[Path, str] = MappingProxyType({})
) -> Spec:
    """An import is looked for beside the importing file, and then in the library. `unsaved` has an editor's texts."""
    texts, imports, waiting = {name: text}, dict[str, dict[str, str]](), [(name, folder)]
    while waiting:
        importer, beside = waiting.pop()
        is_tex = name.lower().endswith(".tex") and not importer.endswith(".eq")
        for word, file in _inputs(texts[importer], (folder, Path(importer).parent)) if is_tex and folder else ():
            key = name if Path(name).resolve() == file.resolve() else os.path.normpath(file)
            with suppress(UsageError):  # it costs only itself, as one that is missing does
                if key not in texts:
                    texts[key] = unsaved[Path(key)] if Path(key) in unsaved else text_of(file)
                    waiting.append((key, beside))
                imports.setdefault(importer, {})[word] = key
        for word in (_DOCUMENT_IMPORT if is_document(importer) else _IMPORT).findall(texts[importer]):
            stem = word.removesuffix(".eq")
            local = beside / f"{stem}.eq" if beside else None
            path = local if local and (local in unsaved or local.is_file()) else importable_files().get(stem)
            if path:
                key = str(path) if path is local else f"{path.parent.name}/{path.name}"
                key = name if path is local and Path(name).resolve() == path.resolve() else key
                imports.setdefault(importer, {})[word] = key
                if key not in texts:
                    texts[key] = unsaved[path] if path in unsaved else text_of(path)
                    waiting.append((key, beside if path is local else None))
    return Spec(name, section, texts, imports)


def _inputs(text: str, folders: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each is looked for from the main file's folder, and then from its own. No other kind of file is ever opened."""
    for word in dict.fromkeys(inputs(text)):
        files = (folder / name for folder in folders for name in (f"{word}.tex", word))
        if file := next((x for x in files if os.path.isfile(x) and x.resolve().suffix.lower() in _TEX_SOURCES), None):
            yield word, file


def text_of(path: Path) -> str:
    """An old TeX file may have another encoding. That costs only its accents, since its formulas are ASCII."""
    suffix = path.suffix.lower()
    largest = LARGEST_NOTEBOOK if suffix == ".ipynb" else LARGEST_FILE
    try:
        if path.stat().st_size > largest:
            raise UsageError(f"{path} is larger than a spec may be, {largest:,} bytes")
        content = path.read_bytes()
        errors = "replace" if suffix in _TEX_SOURCES and b"\0" not in content else "strict"
        return content.decode("utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not text in UTF-8", "save it as UTF-8") from None
