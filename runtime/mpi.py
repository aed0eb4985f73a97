"""The processes that train together under a launcher, such as `mpiexec` or `srun`."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from eqc.compiler.kernel_lib import host

from .errors import UsageError
from .manifest import Array

_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE")
_SIGNS = ("PMI_PORT", "PMI_FD", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE")
"""Launchers set these, whether or not they tell the number of ranks."""
_SECONDS_TO_AGREE = 5


class Ranks:
    """One process by itself."""

    rank, size = 0, 1
    neighbours: Sequence[host.Limits] = ()
    """What each other rank on this computer may use."""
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

    def agree(self, value: object) -> bool:
        """Have all ranks given the same?"""
        return True

    def fail(self, message: str, status: int) -> None:
        """Report what ends the run. If it returns, the caller exits."""
        print(message, file=sys.stderr)


ALONE = Ranks()


class _World(Ranks):
    def __init__(self, mpi: Any) -> None:
        self.mpi, self.all, self.failing = mpi, mpi.COMM_WORLD, mpi.COMM_WORLD.Dup()
        self.rank, self.size = self.all.rank, self.all.size
        computer = self.all.Split_type(mpi.COMM_TYPE_SHARED)
        self.neighbours = [own for rank, own in enumerate(computer.allgather(host.limits())) if rank != computer.rank]
        self.all.Set_errhandler(mpi.ERRORS_ARE_FATAL)  # compiled code calls `combine`, and could not take an exception
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "interrupted", True))

    def combine(self, kind: str, array: Array) -> None:
        self.messages, self.bytes = self.messages + 1, self.bytes + array.nbytes
        self.all.Allreduce(self.mpi.IN_PLACE, array, getattr(self.mpi, kind.upper()))

    def maximum(self, value: float) -> float:
        return float(self.all.allreduce(value, self.mpi.MAX))

    def agree(self, value: object) -> bool:
        return all(other == value for other in self.all.allgather(value))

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


def launched(variables: Mapping[str, str]) -> int | None:
    """How many processes were started together, or None if a launcher leaves that for MPI to tell."""
    # An mpiexec in a Slurm job starts one helper on each computer through srun, and the ranks inherit that count.
    names = _SIZES if "MPI_LOCALNRANKS" in variables else (*_SIZES, "SLURM_STEP_NUM_TASKS")
    told = (int(size) for name in names if (size := variables.get(name, "")).isdecimal())
    return next(told, None if any(name in variables for name in _SIGNS) else 1)


@cache
def world() -> Ranks:
    """MPI is started only in a process that may have been launched with others. It then says which they are."""
    if (told := launched(os.environ)) == 1:
        return ALONE
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        hint = "install the extra eqc[mpi], and an MPI library such as the package mpich"
        raise UsageError(f"this runs under mpiexec or srun, but MPI cannot be loaded: {error}", hint) from None
    here = int(count) if (count := os.environ.get("MPI_LOCALNRANKS", "")).isdecimal() else 1
    if MPI.COMM_WORLD.size < (told or here):  # each would train alone, and write the same files
        hint = "use the mpiexec of the MPI library that mpi4py loads, or give srun that library's --mpi"
        raise UsageError(f"{told or here} processes were started, but MPI sees {MPI.COMM_WORLD.size}", hint)
    return _World(MPI) if MPI.COMM_WORLD.size > 1 else ALONE


def started() -> Ranks:
    """The world, if a command has joined it."""
    return world() if world.cache_info().currsize else ALONE
