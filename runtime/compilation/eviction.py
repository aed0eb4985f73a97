"""What the cache's folder holds, and how it is kept within its limit or emptied.

Only files with the names that eqc gives are counted or deleted. Any of them may go while other processes run: a reader
takes a whole file or none, and makes again what it does not find.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eqc.compiler.kernel_lib.checksums import read_checked
from eqc.runtime.errors import UsageError

MACHINE_CODE = "__pycache__"
"""The folder of that, within the cache's."""
MEGABYTE, _DEFAULT_MEGABYTES = 10**6, 500
_SECONDS_BETWEEN_TRIMS, _SECONDS_TO_WRITE = 60, 3600
_KEPT_SHARE = 0.8
"""Of the limit, after a trim."""
_STAMP = "eqc.trimmed"
_DIGEST = "[0-9a-f]{24}"
_OWN_NAMES = {
    "": rf"{_DIGEST}\.entry|eqc_[a-z]+_{_DIGEST}\.(py|{_DIGEST}\.code)",
    MACHINE_CODE: rf"[^.]+\.{_DIGEST}\.nbc",
}


class CachedFile(NamedTuple):
    used: float
    """When it was last written or read."""
    size: int
    path: str


def limit() -> int:
    """In bytes."""
    wanted = os.environ.get("EQC_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not re.fullmatch("[1-9][0-9]{0,8}", wanted):
        raise UsageError(f"EQC_CACHE_MB must be a positive integer, and is {wanted}")
    return int(wanted) * MEGABYTE


def contents(folder: Path) -> list[CachedFile]:
    return [file for part, names in _OWN_NAMES.items() for file in _files(folder / part, names)]


def _files(folder: Path, names: str) -> Iterator[CachedFile]:
    """With those that a writer left unfinished long ago. A data set's name could be anyone's, so its checksum tells."""
    whole, unfinished = re.compile(names), re.compile(rf"\.({names}|\w+\.arrays)\.[0-9a-f]{{8}}\.part")
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):  # another process has deleted it
                status, name = entry.stat(follow_symlinks=False), entry.name
                if entry.is_file(follow_symlinks=False) and (
                    whole.fullmatch(name)
                    or (unfinished.fullmatch(name) and status.st_mtime < time.time() - _SECONDS_TO_WRITE)
                    or (name.endswith(".arrays") and read_checked(Path(entry), is_use=False) is not None)
                ):
                    yield CachedFile(status.st_mtime, status.st_size, entry.path)


def delete(files: Iterable[CachedFile]) -> list[CachedFile]:
    """Gives those that it did delete."""
    deleted = []
    for file in files:
        with suppress(OSError):
            os.unlink(file.path)
            deleted.append(file)
    return deleted


def trim(folder: Path) -> None:
    """If the cache is past its limit, the files that were used longest ago go. It looks at most once a minute."""
    most, stamp = limit(), folder / _STAMP
    with suppress(OSError):
        if stamp.exists() and abs(time.time() - stamp.stat().st_mtime) < _SECONDS_BETWEEN_TRIMS:
            return
        stamp.touch()
    files = sorted(contents(folder))
    total, oldest = sum(file.size for file in files), []
    for file in files if total > most else ():
        if total > _KEPT_SHARE * most:
            oldest.append(file)
            total -= file.size
    delete(oldest)
