"""Finds a spec and all that it imports, so that nothing after this reads a file."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from eqc.equations import library_files
from eqc.grammar.diagnostics import Source, did_you_mean
from eqc.grammar.documents import is_document
from eqc.grammar.documents.latex import INPUT
from eqc.runtime.errors import UsageError

_IMPORT = re.compile(r"^[^\S\n]*+import\s++([\w-]+(?:\.eq)?)[^\S\n]*+(?:%.*)?$", re.MULTILINE)
_DOCUMENT_IMPORT = re.compile(r"(?:^|eqc:)[ \t]*import\s+([\w-]+(?:\.eq)?)", re.MULTILINE)
_TEX_SOURCES = (".tex", ".sty", ".tikz", ".def", ".bbl")
LARGEST_FILE = 1 << 20
RUNNABLE = ("models", "systems", "chapters")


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
        return gather(file, _text(Path(file)), Path(file).parent, section)
    if file in models:
        return gather(models[file].name, _text(models[file]), None, section)
    kind = "model" if shelves == RUNNABLE else "file"
    hint = did_you_mean(file, models) or f"the library's {kind}s are {', '.join(models)}"
    raise UsageError(f"there is no file or library {kind} {file}", hint)


def of_text(text: str) -> Spec:
    """Its imports are looked for in the working folder."""
    if not isinstance(text, str):
        raise UsageError(f"a spec's text must be a string, and not {type(text).__name__}")
    if len(text) > LARGEST_FILE:
        raise UsageError(f"the text is longer than a spec may be, {LARGEST_FILE:,} characters")
    return gather("<text>", text.removeprefix("\ufeff").replace("\r\n", "\n"), Path())


def gather(name: str, text: str, folder: Path | None, section: str = "") -> Spec:
    """An import is looked for beside the importing file, and then in the library."""
    texts, imports, waiting = {name: text}, dict[str, dict[str, str]](), [(name, folder)]
    while waiting:
        importer, beside = waiting.pop()
        for word, file in _inputs(texts[importer], folder) if name.lower().endswith(".tex") and folder else ():
            key = name if Path(name).resolve() == file.resolve() else os.path.normpath(file)
            imports.setdefault(importer, {})[word] = key
            if key not in texts:
                texts[key] = _text(file)
                waiting.append((key, beside))
        for word in (_DOCUMENT_IMPORT if is_document(importer) else _IMPORT).findall(texts[importer]):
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


def _inputs(text: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """As in LaTeX, each is found from the folder of the main file. No other kind of file is ever opened."""
    for found in INPUT.finditer(text):
        word = found[1] or found[2] or ""
        names = [f"{word}.sty"] if found[0].startswith("\\usepackage") else [f"{word}.tex", word]
        names = [name for name in names if (folder / name).resolve().suffix.lower() in _TEX_SOURCES]
        if files := [folder / name for name in names if os.path.isfile(folder / name)]:
            yield word, files[0]


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UsageError(f"{path} is larger than a spec may be, {LARGEST_FILE:,} bytes")
        return path.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not text in UTF-8", "save it as UTF-8") from None
