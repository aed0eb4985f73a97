"""Shortens a cold start: idle cores compile functions side by side, and Python's collector of cycles runs seldom."""

from __future__ import annotations

import gc
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_ALLOCATIONS_BETWEEN_COLLECTIONS, _MOST_PROCESSES, _TASKS_FOR_A_PROCESS = 100_000, 8, 2
_PATIENCE_SECONDS = 30


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Compilers make many objects that last, which each collection would walk again."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _ALLOCATIONS_BETWEEN_COLLECTIONS), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


def idle_cores() -> int:
    """Only Linux tells, and only there is it safe to fork."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError, IndexError):
            running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
            return (os.cpu_count() or 1) - running
    return 0


def side_by_side(tasks: Sequence[Callable[[], object]], helpers: int) -> None:
    """Divides tasks that leave their results in Numba's cache between this process and forks of it.

    Nothing depends on a fork: whatever one fails to finish is compiled when it is needed.
    """
    helpers = min(helpers, _MOST_PROCESSES - 1, len(tasks) // _TASKS_FOR_A_PROCESS)
    if helpers < 1:
        return
    from numba.core.compiler_lock import global_compiler_lock

    from eqc.runtime.workers import Worker, ready  # a warm start loads no multiprocessing

    queue, entrance = os.pipe()
    os.write(entrance, bytes(range(min(len(tasks), 256))))
    os.close(entrance)

    def work() -> None:
        while number := os.read(queue, 1):
            tasks[number[0]]()

    workers: list[Worker] = []
    try:
        # With the lock held, no other thread is inside Numba as the process is copied.
        with global_compiler_lock, warnings.catch_warnings(action="ignore"), suppress(OSError):
            while len(workers) < helpers:
                workers.append(Worker(lambda _: work()))
        work()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for worker in workers:
            ready([worker], deadline)
    finally:
        os.close(queue)
        for worker in workers:
            worker.kill()
