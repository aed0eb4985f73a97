"""The one way in which eqc starts a process: a function goes in, and a Worker that runs it and can be killed comes out.

On Linux a worker is a fork, so it starts with all that its parent has imported and built. Windows has no forks, and
macOS's own libraries crash in one, so there it is a new interpreter. Neither is a `multiprocessing.Process`, which
refuses to start in a member of the caller's own pool, and would run the caller's script again.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Listener, wait

Service = Callable[[Connection], None]
"""What a worker does, given its end of a pipe. Where processes cannot fork, it is pickled."""

FORKS = sys.platform == "linux"
_BOOTSTRAP = """
import pickle, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
from multiprocessing.connection import Client
sys.path[:], address, key = pickle.load(sys.stdin.buffer)
pipe = Client(address, authkey=key)
pipe.recv()(pipe)
"""


class Worker:
    """It ignores Ctrl-C, so its parent must `kill` it in a `finally`. When it ends or dies, `pipe` reaches its end."""

    def __init__(self, service: Service) -> None:
        self._spawned: subprocess.Popen[bytes] | None = None
        if FORKS:
            self._fork(service)
        else:
            self._spawn(service)

    def _spawn(self, service: Service) -> None:
        key = os.urandom(32)
        with Listener(authkey=key) as listener:
            self._spawned = subprocess.Popen([sys.executable, "-P", "-c", _BOOTSTRAP], stdin=subprocess.PIPE)
            assert self._spawned.stdin
            with self._spawned.stdin as orders:
                orders.write(pickle.dumps((sys.path, listener.address, key)))
            self.pipe = listener.accept()
        with suppress(ConnectionError):  # one that has died is noticed when it is read
            self.pipe.send(service)

    def _fork(self, service: Service) -> None:
        self.pipe, far_end = multiprocessing.Pipe()
        with far_end:
            if pid := os.fork():
                self._pid = pid
            else:
                try:
                    self.pipe.close()
                    _run(service, far_end)
                finally:
                    os._exit(0)

    @property
    def is_killed(self) -> bool:
        return self.pipe.closed

    def kill(self) -> None:
        """Also what releases a worker that has ended by itself."""
        if self.is_killed:
            return
        self.pipe.close()
        if self._spawned:
            self._spawned.kill()
            self._spawned.wait()
            return
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


def _run(service: Service, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # collecting what was inherited would copy all of it
    service(pipe)


def ready(workers: Collection[Worker], deadline: float) -> list[Worker]:
    """Waits for those that have sent something or have ended, but not past `deadline`, a `time.monotonic()`."""
    pipes = wait([worker.pipe for worker in workers], max(0, deadline - time.monotonic()))
    return [worker for worker in workers if worker.pipe in pipes]


@contextmanager
def dying_after(seconds: int) -> Iterator[None]:
    """In a worker: work that hangs must not outlive a parent that was killed."""
    if not hasattr(signal, "alarm"):
        yield
        return
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
