"""`--watch`: a command and what it reads in; the command is run again whenever those texts change."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import watchfiles

from eqc.grammar.diagnostics import Error
from eqc.runtime.compilation.loader import Spec

_LOOK_AGAIN = 1000
"""Milliseconds. It catches a change from just before the watch began, or in a folder that is not watched."""


def watch(run: Callable[[], object], read: Callable[[], Sequence[object]], clears: bool) -> None:
    """Until Ctrl-C. `read` gives the specs, with their imports. Only at first is it an error if it cannot."""
    found = read()
    while True:
        if clears:
            click.clear()
        try:
            run()
        except Error as error:
            print(error, file=sys.stderr)
        sys.stdout.flush()
        print("\nwatching for changes; Ctrl-C stops", file=sys.stderr, flush=True)
        found = _next_version(read, found)


def _next_version(read: Callable[[], Sequence[object]], last: Sequence[object]) -> Sequence[object]:
    """Folders are watched, since many editors save by replacing the file."""
    names = (name for spec in last if isinstance(spec, Spec) for name in spec.texts if os.path.isfile(name))
    folders = {Path(name).absolute().parent for name in names} or {Path()}
    changes = watchfiles.watch(
        *folders, watch_filter=None, debounce=300, recursive=False, rust_timeout=_LOOK_AGAIN, yield_on_timeout=True
    )
    while (now := _version(read)) == last:
        next(changes)
    changes.close()
    return now


def _version(read: Callable[[], Sequence[object]]) -> Sequence[object]:
    try:
        return read()
    except Error as error:
        return [str(error)]
