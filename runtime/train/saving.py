"""Where and when a run is saved. Only a run that has finished replaces the checkpoint of another."""

from __future__ import annotations

import os
import time
from pathlib import Path

from eqc.runtime import checkpoint
from eqc.runtime.session import Session

_LEAST_SECONDS, _FRACTION_OF_TIME = 2, 0.02
"""Between two saves of a run, and of its time that saving may take."""


def beside(path: Path) -> Path:
    return path.with_name(path.name + ".unfinished")


class Checkpointer:
    """Saves a run as it goes on, as often as costs it little. So a run that is killed loses a few seconds."""

    def __init__(self, session: Session, path: Path, origin: str | None) -> None:
        """`origin` is the checkpoint that the run goes on from."""
        self._session, self._path, self._first = session, path, session.progress.position.step
        is_free = not path.exists() or (_is_same(path, origin) and not checkpoint.read(str(path)).is_finished)
        self.interim = path if is_free else beside(path)
        self._holds_origin, self._has_written = _is_same(self.interim, origin), False
        self._due = time.monotonic() + _LEAST_SECONDS

    @property
    def has_stepped(self) -> bool:
        return self._session.progress.position.step > self._first

    def save_if_due(self) -> None:
        if (began := time.monotonic()) >= self._due:
            self.save_unfinished(False)
            self._due = began + max(_LEAST_SECONDS, (time.monotonic() - began) / _FRACTION_OF_TIME)

    def save_unfinished(self, has_failed: bool) -> Path | None:
        """The last values before a failure are worth less than those that the run began with."""
        if not self.has_stepped or (has_failed and self._holds_origin):
            return None
        checkpoint.save(self._session, self.interim, is_finished=False)
        self._has_written = True
        return self.interim

    def finish(self) -> None:
        if self.has_stepped:
            checkpoint.save(self._session, self._path)
            if self.interim != self._path and (self._has_written or self._holds_origin):
                self.interim.unlink(missing_ok=True)


def _is_same(path: Path, other: str | None) -> bool:
    return bool(other and path.exists() and os.path.samefile(path, other))
