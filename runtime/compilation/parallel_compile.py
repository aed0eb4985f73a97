"""Shortens a cold start: idle cores compile side by side, and Python's collector of cycles runs seldom."""

from __future__ import annotations

import gc
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .status import status_line

_ALLOCATIONS_WORTH_AGEING = 10_000
_ALLOCATIONS_BETWEEN_COLLECTIONS, _MOST_PROCESSES, _TASKS_FOR_A_PROCESS = 100_000, 8, 2
_PATIENCE_SECONDS = 60
_MOST_TASKS = 2000
"""Their numbers fit in any pipe."""


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Compilers make many objects that last, which each collection would walk again."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], _ALLOCATIONS_BETWEEN_COLLECTIONS), *before[1:])
    try:
        yield
    finally:
        if before[0] and gc.get_count()[0] > _ALLOCATIONS_WORTH_AGEING and not gc.get_freeze_count():
            _age_survivors()
        gc.set_threshold(*before)


def _age_survivors() -> None:
    """One collection, after which what is left counts as old. The collector would walk it twice to find that."""
    gc.collect(0)
    gc.freeze()
    gc.unfreeze()


def idle_cores() -> int:
    """Only Linux tells, and only there is it safe to fork."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError, IndexError):
            running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
            return (os.cpu_count() or 1) - running
    return 0


@contextmanager
def meanwhile(task: Callable[[], object], forks: int) -> Iterator[None]:
    """Forks of this process run a task that only fills the cache. The block ends when they have.

    Nothing depends on a fork: whatever one fails to finish is made when it is needed.
    """
    if forks < 1:
        yield
        return
    from numba.core.compiler_lock import global_compiler_lock

    from eqc.runtime.workers import Worker, ready  # a warm start loads no multiprocessing

    def serve(_: object) -> None:
        task()

    workers: list[Worker] = []
    try:
        # With the lock held, no other thread is inside Numba as the process is copied.
        with global_compiler_lock, warnings.catch_warnings(action="ignore"), suppress(OSError):
            while len(workers) < forks:
                workers.append(Worker(serve))
        yield
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for worker in workers:
            ready([worker], deadline)
    finally:
        for worker in workers:
            worker.kill()


def side_by_side(tasks: Sequence[Callable[[], object]], helpers: int) -> None:
    """Divides tasks that leave their results in the cache between this process and forks of it, in their order."""
    queue, entrance = os.pipe()
    os.write(entrance, b"".join(k.to_bytes(2) for k in range(min(len(tasks), _MOST_TASKS))))
    os.close(entrance)

    def work() -> None:
        while number := os.read(queue, 2):
            show(f"compiling kernel {int.from_bytes(number) + 1} of {len(tasks)}")
            tasks[int.from_bytes(number)]()

    forks = min(helpers, _MOST_PROCESSES - 1, len(tasks) // _TASKS_FOR_A_PROCESS)
    try:
        with status_line() as show, meanwhile(work, forks):
            work()
    finally:
        os.close(queue)
