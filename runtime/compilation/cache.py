"""The folder of manifests and generated modules. Everything in it can be made again, and is if it is damaged."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import marshal
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from eqc import compiler, equations, grammar, runtime
from eqc.compiler.kernel_lib.checksums import read_checked, write_checked

from .eviction import trim

_IMPORTING = threading.RLock()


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
    roots, found = [*compiler.__path__, *grammar.__path__, *runtime.__path__], [*map(str, equations.PRELUDE)]
    for parent, folders, names in chain.from_iterable(map(os.walk, roots)):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        found += [os.path.join(parent, name) for name in sorted(names) if name.endswith((".py", ".lark", ".j2"))]
    return hashlib.sha256(b"".join(Path(name).read_bytes() for name in found)).hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write. Whatever happens meanwhile, `path` holds its old content or all of the new."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        temporary.touch(exist_ok=False)
        mode = temporary.stat().st_mode
        yield temporary
        if temporary.stat().st_mode != mode:  # safetensors puts a private file of its own in that place
            temporary.chmod(mode)
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def kept(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives. Its file ends in a checksum."""
    content = read_checked(folder() / name)
    if content is None:
        trim(folder())
        content = make()
        write_checked(folder() / name, content)
    return content


def entry_name(key: object) -> str:
    """For what this version of the compiler makes of `key`."""
    return f"{digest(_own_source(), key)}.entry"


def holds(key: object) -> bool:
    """Is `disk_cached` likely to find it?"""
    return (folder() / entry_name(key)).is_file()


def disk_cached(key: object, make: Callable[[], Any]) -> Any:
    """What `make` gives, as JSON."""
    return json.loads(kept(entry_name(key), lambda: json.dumps(make()).encode()))


def module(kind: str, source: str) -> ModuleType:
    """The module is named after its text, so machine code that is cached under that name is never stale."""
    name = f"eqc_{kind}_{digest(source)}"
    with _IMPORTING:
        if name not in sys.modules:
            _import(name, source)
        return sys.modules[name]


def _import(name: str, source: str) -> None:
    """Python's own files of bytecode have no checksum."""
    path = folder() / f"{name}.py"
    try:
        os.utime(path)
        is_there = path.read_bytes() == source.encode()
    except OSError:
        is_there = False
    if not is_there:
        write_atomically(path, source.encode())
    file = f"{name}.{digest(str(path), sys.version)}.code"
    code = kept(file, lambda: marshal.dumps(compile(source, path, "exec", dont_inherit=True)))
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(marshal.loads(code), vars(sys.modules[name]))
    except BaseException:
        del sys.modules[name]
        raise
