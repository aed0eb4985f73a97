"""Numba's cache, with a checksum at the end of each file. LLVM aborts the process if it is given damaged code."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


def _checksum(path: str, content: bytes) -> bytes:
    return hashlib.sha256(Path(path).name.encode() + content).digest()


def _is_intact(path: str) -> bool:
    with suppress(OSError):
        content = Path(path).read_bytes()
        return content[-32:] == _checksum(path, content[:-32])
    return False


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """A damaged file counts as missing. Numba reads them with pickle, which never reaches the checksum."""

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[BytesIO]:
        content = BytesIO()
        yield content
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + _checksum(path, content.getvalue()))


class CheckedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(signature, result)
