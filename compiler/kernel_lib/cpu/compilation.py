"""From a Python function and a signature to machine code that can be called by address, and is cached on disk.

Numba's own cache will not do. It lies beside the source file, which every configuration shares, and it has no
checksum, though LLVM aborts the process if it is given damaged code. Numba has no public way to keep machine code
elsewhere, so this module uses three of its private names: `_cache`, `_reduce` and `_rebuild`.
"""

import hashlib
import pickle
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding
from numba.core import serialize
from numba.core.ccallback import CFunc
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from ..checksums import read_checked, write_checked
from ..jit import CPU_OPTIONS
from .calls import KERNEL
from .pipeline import KernelCompiler

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


@dataclass(frozen=True)
class CodeCache:
    """A folder of machine code. Numba imports a function's module as it loads the code, so that must be possible."""

    folder: Path
    stamp: bytes = b""
    """Changes whenever the functions do. It is not needed where their modules are named after their texts."""


def code_cache_for(function: Callable[..., object]) -> CodeCache | None:
    """For the kernels in this function's module, in the folder that Numba would choose for it."""
    file = Path(getattr(sys.modules.get(function.__module__), "__file__", None) or "")
    if file.stem != function.__module__ or not file.is_file():
        return None
    try:
        folder = numba.njit(cache=True)(function).stats.cache_path
    except RuntimeError:  # Numba has found no folder that it can write to
        return None
    return CodeCache(Path(folder, file.stem), hashlib.sha256(file.read_bytes()).digest())


@dataclass(frozen=True)
class _CachedFunction:
    """One function's file, behind the two methods that Numba calls as it compiles."""

    function: Callable[..., object]
    cache: CodeCache

    def path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, int(numba.config.OPT)
        key = self.function.__module__, self.function.__qualname__, str(signature), codegen.magic_tuple(), versions
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return self.cache.folder / f"{self.function.__name__[:40]}.{digest}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        content = read_checked(self.path(signature, context.codegen()), self.cache.stamp)
        return None if content is None else CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # those are addresses in this process
            write_checked(self.path(signature, result.codegen), serialize.dumps(result._reduce()), self.cache.stamp)


def is_cached(function: Callable[..., object], signature: Any, code_cache: CodeCache | None) -> bool:
    """Is `compiled` likely to find its code on the disk?"""
    codegen = cpu_target.target_context.codegen()
    return code_cache is not None and _CachedFunction(function, code_cache).path(signature, codegen).is_file()


@contextmanager
def _in_written_order() -> Iterator[None]:
    """LLVM's scheduler moves loads early. With x86's few registers that spills a tile's sums, at twice the time.

    The core reorders instructions itself. The switch is the whole process's, so it is put back for other code.
    """
    if not IS_X86:
        yield
        return
    with global_compiler_lock:
        binding.set_option("", "-enable-misched=false")
        try:
            yield
        finally:
            binding.set_option("", "-enable-misched=true")


@cache
@_in_written_order()
def compiled(function: Callable[..., object], signature: Any, code_cache: CodeCache | None) -> Any:
    pipeline = KernelCompiler if signature == KERNEL else Compiler
    made = CFunc(function, (signature.args, signature.return_type), {}, dict(CPU_OPTIONS), pipeline)
    if code_cache:
        made._cache = _CachedFunction(function, code_cache)
    made.compile()
    return made
