"""From a kernel to one that does the same and is compiled at most once, in this process or an earlier one.

Numba's own cache knows a kernel by its file and its line, and has no checksum. This one knows it by its bytecode, so
that layers and models share kernels that differ only in their names. That takes one private name of Numba's, `_cache`.
"""

import hashlib
import pickle
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
from numba import cuda

from ..checksums import read_checked, write_checked

_FIRST_OF_ITS_KIND: dict[str, Any] = {}


@dataclass(frozen=True)
class _CachedKernel:
    """A kernel's files, behind the two methods that Numba calls as it compiles."""

    folder: Path
    code: str

    def _path(self, signature: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, version("numba-cuda"), cuda.runtime.get_version()
        key = __package__, self.code, str(signature), versions, tuple(cuda.get_current_device().compute_capability)
        return self.folder / f"cuda.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = read_checked(self._path(signature))
        return None if content is None else pickle.loads(content)

    def save_overload(self, signature: Any, kernel: Any) -> None:
        write_checked(self._path(signature), pickle.dumps(kernel))


@cache
def shared(kernel: Any, folder: Path) -> Any:
    """A kernel's global names are all the library's, and bytecode has numbers in place of its local ones."""
    code = kernel.py_func.__code__
    text = repr((code.co_code, code.co_consts, code.co_names, code.co_argcount))
    if _FIRST_OF_ITS_KIND.setdefault(text, kernel) is kernel:
        kernel._cache = _CachedKernel(folder, text)
    return _FIRST_OF_ITS_KIND[text]
