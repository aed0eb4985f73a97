"""Notices when another process has one of the cores, and tries going on with one thread fewer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_ENOUGH_SECONDS, _CALLS_BETWEEN_TRIALS = 0.02, 8


class Crowding:
    """A thread that loses its core in mid-share holds up all the others. Shares are fixed, so no result changes."""

    def __init__(self, threads: int) -> None:
        self.threads, self.calls_without, self.crowded_seconds = threads, 0, 0.0

    @property
    def awake(self) -> int:
        return self.threads - bool(self.calls_without)

    @contextmanager
    def watching(self, steps: int) -> Iterator[None]:
        began, used = time.perf_counter(), time.process_time()
        yield
        seconds = time.perf_counter() - began
        if seconds >= _LONG_ENOUGH_SECONDS:
            self.note(seconds / steps, (time.process_time() - used) / seconds)
        else:
            self.calls_without = 0

    def note(self, step_seconds: float, cores: float) -> None:
        if self.calls_without:
            self.calls_without = self.calls_without - 1 if step_seconds < self.crowded_seconds else 0
        elif self.threads > 1 and cores < self.threads - 0.5:
            self.calls_without, self.crowded_seconds = _CALLS_BETWEEN_TRIALS, step_seconds
