"""Makes a package importable from the texts of its modules, which a file from `eqc compile` carries."""

import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any


class TextLoader(SourceFileLoader):
    """Loads a source file that is not on the disk. Python caches its bytecode as it would for one that is."""

    def __init__(self, name: str, path: Path, text: str) -> None:
        super().__init__(name, str(path))
        self.content = text.encode()

    def get_data(self, path: str) -> bytes:
        return self.content if path == self.path else super().get_data(path)

    def path_stats(self, path: str) -> Mapping[str, Any]:
        return {"mtime": 0, "size": len(self.content)}


class EmbeddedPackage:
    """A finder for `sys.meta_path`. The name must change whenever a source does, or the bytecode would be stale."""

    def __init__(self, name: str, sources: Mapping[str, str], cache: Path) -> None:
        self.name, self.sources, self.folder = name, sources, cache / name

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != self.name:
            return None
        files = "/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"
        file = next((file for file in files if file in self.sources), None)
        if file is None:
            return None
        loader = TextLoader(name, self.folder / file, self.sources[file])
        return spec_from_file_location(name, loader.path, loader=loader)

    def install(self) -> None:
        sys.meta_path.insert(0, self)
