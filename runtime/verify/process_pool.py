"""Claims in, their judgements out. Each attempt runs in a worker, which is killed and replaced if it overruns."""

from __future__ import annotations

import os
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from eqc.compiler.verify.judge import Attempt, Judgement, Judging, Outcome, Stopped
from eqc.runtime.workers import Worker, dying_after, ready

Runner = Callable[[int, Attempt], Outcome]
"""Makes an attempt on the claim with this number. Where processes cannot fork, it is pickled."""


class _Attempter(Worker):
    def __init__(self, runner: Runner) -> None:
        super().__init__(partial(_serve, runner))
        self.claim, self.began, self.deadline = 0, 0.0, 0.0
        with suppress(EOFError, OSError):
            self.pipe.recv()  # the time to start is no claim's

    def begin(self, claim: int, attempt: Attempt) -> None:
        self.claim, self.began = claim, time.monotonic()
        self.deadline = self.began + attempt.seconds
        with suppress(OSError):  # a worker that has died is noticed when it is read
            self.pipe.send((claim, attempt))

    def answer(self) -> tuple[Outcome | Stopped, float]:
        """How the attempt ended, and how long it took. If it has not ended, it is stopped."""
        stopped = Stopped()
        try:
            if self.pipe.poll():
                answer: tuple[Outcome | Stopped, float] = self.pipe.recv()
                return answer
        except (EOFError, OSError):
            stopped = Stopped("its process died")
        self.kill()
        return stopped, min(time.monotonic(), self.deadline) - self.began


def _serve(runner: Runner, pipe: Connection) -> None:
    pipe.send(None)
    with suppress(EOFError, OSError):
        while True:
            claim, attempt = pipe.recv()
            began = time.monotonic()
            with dying_after(int(attempt.seconds) + 2):
                outcome = _survived(runner, claim, attempt)
            pipe.send((outcome, time.monotonic() - began))


def _survived(runner: Runner, claim: int, attempt: Attempt) -> Outcome | Stopped:
    try:
        return runner(claim, attempt)
    except Exception as error:
        if os.environ.get("EQC_TRACEBACK"):
            traceback.print_exc()
        return Stopped(f"{type(error).__name__}: {error}"[:200])


def judgements(claims: Sequence[Judging], runner: Runner, processes: int) -> Generator[Judgement, None, None]:
    """Each claim's, in order, as soon as those before it are known."""
    waiting, done = deque(range(len(claims))), dict[int, Judgement]()
    busy, idle = list[_Attempter](), list[_Attempter]()

    def begin(claim: int, attempt: Attempt) -> None:
        busy.append(idle.pop() if idle else _Attempter(runner))
        busy[-1].begin(claim, attempt)

    try:
        for wanted in range(len(claims)):
            while wanted not in done:
                while waiting and len(busy) < processes:
                    claim = waiting.popleft()
                    begin(claim, next(claims[claim]))
                answered = ready(busy, min(worker.deadline for worker in busy))
                for worker in [w for w in busy if w in answered or w.deadline <= time.monotonic()]:
                    answer = worker.answer()
                    busy.remove(worker)
                    if not worker.is_killed:
                        idle.append(worker)
                    try:
                        begin(worker.claim, claims[worker.claim].send(answer))
                    except StopIteration as end:
                        done[worker.claim] = end.value
            yield done.pop(wanted)
    finally:
        for worker in (*busy, *idle):
            worker.kill()
