"""Jobs in, their results out. Each of a job's tasks runs in a worker, which is killed and replaced if it overruns."""

from __future__ import annotations

import os
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Protocol, TypeVar

from eqc.compiler.verify.judge import Stopped
from eqc.runtime.workers import Worker, dying_after, ready


class Task(Protocol):
    @property
    def seconds(self) -> float:
        """When it is stopped."""


T = TypeVar("T", bound=Task)
R = TypeVar("R")
Runner = Callable[[int, T], object]
"""Does a task of the job with this number. Where processes cannot fork, it is pickled."""


class _TimedWorker(Worker):
    def __init__(self, runner: Runner[Any]) -> None:
        super().__init__(partial(_serve, runner))
        self.job, self.began, self.deadline = 0, 0.0, 0.0
        with suppress(EOFError, OSError):
            self.pipe.recv()  # the time to start is no job's

    def begin(self, job: int, task: Task) -> None:
        self.job, self.began = job, time.monotonic()
        self.deadline = self.began + task.seconds
        with suppress(OSError):  # a worker that has died is noticed when it is read
            self.pipe.send((job, task))

    def answer(self) -> tuple[object, float]:
        """How the task ended, and how long it took. If it has not ended, it is stopped."""
        stopped = Stopped()
        try:
            if self.pipe.poll():
                answer: tuple[object, float] = self.pipe.recv()
                return answer
        except (EOFError, OSError):
            stopped = Stopped("its process died")
        self.kill()
        return stopped, min(time.monotonic(), self.deadline) - self.began


def _serve(runner: Runner[Any], pipe: Connection) -> None:
    pipe.send(None)
    with suppress(EOFError, OSError):
        while True:
            job, task = pipe.recv()
            began = time.monotonic()
            with dying_after(int(task.seconds) + 2):
                outcome = _survived(runner, job, task)
            pipe.send((outcome, time.monotonic() - began))


def _survived(runner: Runner[Any], job: int, task: Task) -> object:
    try:
        return runner(job, task)
    except Exception as error:
        if os.environ.get("EQC_TRACEBACK"):
            traceback.print_exc()
        return Stopped(f"{type(error).__name__}: {error}"[:200])


def judgements(
    jobs: Sequence[Generator[T, tuple[Any, float], R]], runner: Runner[T], processes: int
) -> Generator[R, None, None]:
    """Each job's result, in order, as soon as those before it are known.

    A job yields tasks. It is sent what the runner made of each, or Stopped, with the time that this took.
    """
    waiting, done = deque(range(len(jobs))), dict[int, R]()
    busy, idle = list[_TimedWorker](), list[_TimedWorker]()

    def advance(job: int, answer: tuple[object, float] | None) -> None:
        try:
            task = jobs[job].send(answer) if answer else next(jobs[job])
        except StopIteration as end:
            done[job] = end.value
        else:
            busy.append(idle.pop() if idle else _TimedWorker(runner))
            busy[-1].begin(job, task)

    try:
        for wanted in range(len(jobs)):
            while wanted not in done:
                if waiting and len(busy) < processes:
                    advance(waiting.popleft(), None)
                    continue
                answered = ready(busy, min(worker.deadline for worker in busy))
                for worker in [w for w in busy if w in answered or w.deadline <= time.monotonic()]:
                    answer = worker.answer()
                    busy.remove(worker)
                    if not worker.is_killed:
                        idle.append(worker)
                    advance(worker.job, answer)
            yield done.pop(wanted)
    finally:
        for worker in (*busy, *idle):
            worker.kill()
