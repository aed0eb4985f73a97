"""Tells a user at a terminal what is being compiled, on one line of standard error that is then wiped."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MAIN_PROCESS = os.getpid()


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """A fork writes nothing, and neither does a process whose stream has been replaced, as by a progress bar."""
    stream, width = sys.__stderr__, 0
    is_seen = stream is not None and not stream.closed and stream.isatty() and stream is sys.stderr

    def show(text: str) -> None:
        nonlocal width
        if is_seen and os.getpid() == _MAIN_PROCESS and (text or width):
            print(f"\r{text:{width}}", end="\r", file=stream, flush=True)
            width = len(text)

    try:
        yield show
    finally:
        show("")
