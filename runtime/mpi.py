"""The processes that train together under `mpiexec`."""

from __future__ import annotations

import os
import signal
import sys
import time
from functools import cache
from typing import Any

from .errors import UsageError
from .manifest import Array

_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_SECONDS_TO_AGREE = 5


class Ranks:
    """One process by itself."""

    rank, size, neighbours = 0, 1, 1
    """`neighbours` counts those on this computer, itself included."""
    interrupted = False
    messages = bytes = 0
    """What this rank has given to `combine`."""

    def chunk(self, count: int) -> slice:
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def combine(self, kind: str, array: Array) -> None:
        """Replace each number by its sum, prod, max or min over the ranks."""

    def maximum(self, value: float) -> float:
        """Every rank waits here for the others."""
        return value

    def fail(self, message: str, status: int) -> None:
        """Report what ends the run. If it returns, the caller exits."""
        print(message, file=sys.stderr)


ALONE = Ranks()


class _World(Ranks):
    def __init__(self, mpi: Any) -> None:
        self.mpi, self.all, self.failing = mpi, mpi.COMM_WORLD, mpi.COMM_WORLD.Dup()
        self.rank, self.size = self.all.rank, self.all.size
        self.neighbours = self.all.Split_type(mpi.COMM_TYPE_SHARED).size
        self.all.Set_errhandler(mpi.ERRORS_ARE_FATAL)  # compiled code calls `combine`, and could not take an exception
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))

    def combine(self, kind: str, array: Array) -> None:
        self.messages, self.bytes = self.messages + 1, self.bytes + array.nbytes
        self.all.Allreduce(self.mpi.IN_PLACE, array, getattr(self.mpi, kind.upper()))

    def maximum(self, value: float) -> float:
        return float(self.all.allreduce(value, self.mpi.MAX))

    def fail(self, message: str, status: int) -> None:
        """An error that all ranks meet is told once. After another they would wait for ever, so the job is aborted."""
        meeting, end = self.failing.Ibarrier(), time.monotonic() + _SECONDS_TO_AGREE
        while not meeting.Test():
            if time.monotonic() > end:
                print(f"rank {self.rank}: {message}", file=sys.stderr, flush=True)
                self.all.Abort(status)
            time.sleep(0.01)
        if self.rank == 0:
            print(message, file=sys.stderr, flush=True)


@cache
def world() -> Ranks:
    """MPI is started only in a process that a launcher has started with others."""
    told = max(int(size) if (size := os.environ.get(name, "")).isdecimal() else 0 for name in _SIZES)
    if told == 1 or not (told or "PMIX_RANK" in os.environ):
        return ALONE
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        hint = "install the extra eqc[mpi], and an MPI library such as the package mpich"
        raise UsageError(f"this runs under mpiexec, but MPI cannot be loaded: {error}", hint) from None
    if told and MPI.COMM_WORLD.size != told:
        hint = "use the mpiexec of the MPI library that mpi4py loads"
        raise UsageError(f"mpiexec started {told} ranks, but MPI sees {MPI.COMM_WORLD.size}", hint)
    return _World(MPI) if MPI.COMM_WORLD.size > 1 else ALONE


def started() -> Ranks:
    """The world, if a command has joined it."""
    return world() if world.cache_info().currsize else ALONE
