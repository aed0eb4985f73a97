"""The threads that work beside the caller's. They wait a moment for another call, and then end.

Starting a thread and waiting for its end take as long as a small evaluation does. No result rests on a thread being
there, since the leader does any chunk that is left.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any, ClassVar

from ..abi import Array
from .thread_pool import DISMISSED, DUTY, IDLE, RESTING, STATE_SIZE, STATUS, WANTED

_PATIENCE_SECONDS = 0.1
"""A dismissed thread ends at once, unless another caller has just set its team to work again."""


class Team:
    _resting: ClassVar[list["Team"]] = []

    def __init__(self, shared: Any, states: Array, run_worker: Callable[[Any, int], None]) -> None:
        """A thread holds the team, and so the memory that it watches."""
        self.shared, self.states, self.run_worker = shared, states, run_worker
        self.duties, self.threads = states[DUTY::STATE_SIZE], dict[int, Thread]()

    @contextmanager
    def working(self, size: int) -> Iterator[None]:
        """`size` counts the caller. Any other team leaves the cores to this one."""
        self.dismiss_resting(self)
        self.states[STATUS::STATE_SIZE] = IDLE
        try:
            self.duties[:size], self.duties[size:] = WANTED, DISMISSED
            for worker in range(1, size):
                if worker not in self.threads or not self.threads[worker].is_alive():
                    self.threads[worker] = Thread(target=self._work, args=(worker,), name="eqc worker", daemon=False)
                    self.threads[worker].start()
            yield
        finally:
            self.duties[:size] = RESTING
            self._resting.append(self)

    def _work(self, worker: int) -> None:
        while self.duties[worker] == WANTED:  # again, if a call began as it was leaving
            self.run_worker(self.shared, worker)

    @classmethod
    def dismiss_resting(cls, spared: "Team | None" = None) -> None:
        resting, cls._resting = cls._resting, []
        for team in resting:
            if team is not spared and team.duties[0] == RESTING:
                team.duties[:] = DISMISSED
                for thread in list(team.threads.values()):
                    if thread.is_alive():
                        thread.join(_PATIENCE_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=Team.dismiss_resting)
