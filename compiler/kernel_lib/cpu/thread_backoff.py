"""Tries going on with one thread fewer, when another process has one of the cores or a thread has little to do."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONG_ENOUGH_SECONDS, _CALLS_BETWEEN_TRIALS = 0.02, 8
_FRACTION_LOST_IN_TRIALS = 0.01


class ThreadBackoff:
    """A thread that loses its core in mid-chunk holds up the others. Chunks are fixed, so no result changes."""

    def __init__(self, threads: int, has_spare: bool = False) -> None:
        """A spare thread gets no examples. Between distant cores, sending it the weights takes longer than its work."""
        self.threads, self.calls_without, self.seconds_with_all = threads, 0, 0.0
        self.calls_to_trial = 0.0 if has_spare else math.inf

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
        if self.calls_without and step_seconds < self.seconds_with_all:
            self.calls_without -= 1
        elif self.calls_without:
            self.calls_without = 0
            self.calls_to_trial += (step_seconds / self.seconds_with_all - 1) / _FRACTION_LOST_IN_TRIALS
        elif self.threads > 1 and (cores < self.threads - 0.5 or self.calls_to_trial < 1):
            self.calls_without, self.seconds_with_all = _CALLS_BETWEEN_TRIALS, step_seconds
        else:
            self.calls_to_trial -= 1
