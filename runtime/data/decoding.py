"""Opens a data file as text: in UTF-8, or in the encoding that the user names. Nothing is guessed."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from eqc.runtime.errors import DataError, UsageError

CURE = "save it as UTF-8, or name its encoding: --encoding cp1252, shift_jis, utf-16, …"


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Line ends stay as they are."""
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        file = path.open(encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")
    except LookupError:
        raise UsageError(f"there is no text encoding {encoding}", CURE) from None
    with file:
        try:
            yield file
        except UnicodeError as error:
            raise DataError(f"{path} is not text in {encoding or 'UTF-8'}: {_told(error)}", CURE) from None


def _told(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    before = error.object[max(0, error.start - 20) : error.start].decode(error.encoding, "ignore")
    return f"it has the byte {error.object[error.start]:#04x}" + (f" after {before!r}" if before else "")
