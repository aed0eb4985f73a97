"""Cached files that end in a checksum. One that is damaged, stale or under the wrong name counts as missing."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

_LENGTH = hashlib.sha256().digest_size


def _checksum(path: Path, content: bytes, stamp: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + stamp + content).digest()


def read_checked(path: Path, stamp: bytes = b"", is_use: bool = True) -> bytes | None:
    """The content, if it was written under this name and with this stamp. A use renews the file's date."""
    try:
        found = path.read_bytes()
    except OSError:
        return None
    content, checksum = found[:-_LENGTH], found[-_LENGTH:]
    if checksum != _checksum(path, content, stamp):
        return None
    if is_use:
        with suppress(OSError):
            os.utime(path)
    return content


def write_checked(path: Path, content: bytes, stamp: bytes = b"") -> None:
    """Other processes see the old file or all of the new. A full disk costs only the time to make it again."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(content + _checksum(path, content, stamp))
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
