"""`eqc cache`: where the cache is and how much it holds, or its emptying."""

from __future__ import annotations

from collections.abc import Sequence

from eqc.runtime.compilation import cache, eviction
from eqc.runtime.errors import UsageError


def show() -> None:
    most = eviction.limit() // eviction.MEGABYTE
    print(f"{cache.folder()}\n{_amount(eviction.contents(cache.folder()))}, of at most {most:,} MB")


def clear() -> None:
    files = eviction.contents(cache.folder())
    deleted = eviction.delete(files)
    print(f"deleted {_amount(deleted)} from {cache.folder()}")
    if left := set(files).difference(deleted).intersection(eviction.contents(cache.folder())):
        raise UsageError(f"cannot delete {min(left).path}")


def _amount(files: Sequence[eviction.CachedFile]) -> str:
    megabytes = sum(file.size for file in files) / eviction.MEGABYTE
    return f"{megabytes:,.1f} MB in {len(files):,} {'file' if len(files) == 1 else 'files'}"
