"""The folder of manifests and generated modules. Everything in it can be made again, and is if it is damaged."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from .. import compiler, equations, grammar


@cache
def folder() -> Path:
    path = Path(os.environ.get("EQC_CACHE") or platformdirs.user_cache_dir("eqc"))
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(tempfile.mkdtemp(prefix="eqc-"))
    return path if os.access(path, os.W_OK) else Path(tempfile.mkdtemp(prefix="eqc-"))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


@cache
def _own_source() -> str:
    """Changes whenever the compiler does."""
    roots, found = [*compiler.__path__, *grammar.__path__, os.path.dirname(__file__)], [*map(str, equations.PRELUDE)]
    for place, folders, names in chain.from_iterable(map(os.walk, roots)):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        found += [os.path.join(place, name) for name in sorted(names) if name.endswith((".py", ".lark", ".j2"))]
    return hashlib.sha256(b"".join(Path(name).read_bytes() for name in found)).hexdigest()


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever happens meanwhile, `path` holds its old content or all of the new."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remembered(key: object, make: Callable[[], Any]) -> Any:
    """What `make` gives, as JSON."""
    path = folder() / f"{digest(_own_source(), key)}.json"
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    content = json.dumps(make())
    with suppress(OSError):  # a full disk costs only the time to make it again
        write_atomically(path, content.encode())
    return json.loads(content)


def module(kind: str, source: str) -> ModuleType:
    """The module is named after its text. Numba keeps its machine code beside it."""
    name = f"eqc_{kind}_{digest(source)}"
    if name not in sys.modules:
        path = folder() / f"{name}.py"
        if not path.is_file() or path.read_bytes() != source.encode():
            write_atomically(path, source.encode())
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
