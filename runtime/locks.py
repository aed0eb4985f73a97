"""The lock by which threads share a model."""

from __future__ import annotations

import threading


class SharedLock:
    """Re-entrant. A loop that keeps taking it calls `give_way` in between, or it would starve the other threads."""

    def __init__(self) -> None:
        self._lock, self._turnstile = threading.RLock(), threading.RLock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            with self._turnstile:
                self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def give_way(self) -> None:
        """Returns once a thread that was waiting has the lock. The caller must not hold it."""
        with self._turnstile:
            pass
