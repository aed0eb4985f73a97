"""Runs the attempts on claims in processes of their own, which are killed and replaced if they overrun."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from eqc.compiler.verify.judge import Attempt, Judgement, Judging, Outcome, Stopped

Runner = Callable[[int, Attempt], Outcome]
"""Makes an attempt on the claim with this number. Where processes cannot fork, it is pickled."""


class _Worker:
    def __init__(self, runner: Runner) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        self.claim, self.began, self.deadline = 0, 0.0, 0.0
        self._process = None
        if not hasattr(os, "fork"):
            self._process = multiprocessing.get_context("spawn").Process(target=_serve, args=(runner, far_end))
            self._process.start()
        elif pid := os.fork():  # the child starts with everything imported and elaborated
            self._pid = pid
        else:
            try:
                self.pipe.close()
                _serve(runner, far_end)
            finally:
                os._exit(0)
        far_end.close()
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

    def kill(self) -> None:
        if self.pipe.closed:
            return
        self.pipe.close()
        if self._process:
            self._process.kill()
            self._process.join()
            return
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


def _serve(runner: Runner, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # collecting what was inherited would copy all of it
    alarm = getattr(signal, "alarm", None)
    if alarm:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
    pipe.send(None)
    with suppress(EOFError, OSError):
        while True:
            claim, attempt = pipe.recv()
            began = time.monotonic()
            if alarm:  # an attempt that hangs must not outlive a parent that was killed
                alarm(int(attempt.seconds) + 2)
            outcome = _survived(runner, claim, attempt)
            if alarm:
                alarm(0)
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
    busy, idle = list[_Worker](), list[_Worker]()

    def begin(claim: int, attempt: Attempt) -> None:
        busy.append(idle.pop() if idle else _Worker(runner))
        busy[-1].begin(claim, attempt)

    try:
        for wanted in range(len(claims)):
            while wanted not in done:
                while waiting and len(busy) < processes:
                    claim = waiting.popleft()
                    begin(claim, next(claims[claim]))
                ready = wait([w.pipe for w in busy], max(0, min(w.deadline for w in busy) - time.monotonic()))
                for worker in [w for w in busy if w.pipe in ready or w.deadline <= time.monotonic()]:
                    answer = worker.answer()
                    busy.remove(worker)
                    idle.extend([] if worker.pipe.closed else [worker])
                    try:
                        begin(worker.claim, claims[worker.claim].send(answer))
                    except StopIteration as end:
                        done[worker.claim] = end.value
            yield done.pop(wanted)
    finally:
        for worker in (*busy, *idle):
            worker.kill()
