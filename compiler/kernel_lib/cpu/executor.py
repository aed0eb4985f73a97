"""Gives a plan its memory, and runs it on the CPU."""

import ctypes
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..abi import (
    BEFORE,
    CLOCKS,
    DATA_SIZE,
    FAILED,
    MEMORY,
    ROOM,
    STEP,
    TOTAL,
    Array,
    Buffer,
    Charge,
    Phase,
    Plan,
    Position,
    Repeat,
    checked,
    example_count,
    real,
    strided,
)
from ..allreduce import Exchange, exchange
from ..special import epoch_order
from .arena import arena, busiest, placed
from .calls import KERNEL, ROUTINE, Job, aligned
from .compilation import CodeCache, compiled
from .gemm import Product
from .linalg.routines import one_lapack_thread
from .thread_backoff import Crowding
from .thread_pool import (
    BATCH,
    BLOCK,
    BY_EXAMPLE,
    CALL,
    CLOSE,
    CODE,
    COUNT,
    DESK,
    DESKS,
    DISMISSED,
    END,
    EPOCH,
    GROUP,
    HALT,
    IDLE,
    LEAD,
    LOSS,
    LOSSES,
    OPEN,
    ORDER,
    ORDER_EPOCH,
    REASON,
    ROW,
    SEED,
    SERIAL,
    SERVE,
    SPLIT,
    START,
    STATE,
    STEPS,
    THREADS,
    lead,
    serve,
)

_WORK_FOR_A_THREAD, _SURELY_FITS = 150_000, 1 << 26

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class CpuExecutor:
    """`start` takes the inputs, `advance` takes steps, and `outputs` and `changed` give the results."""

    combine: Callable[[str, Array], None]
    """Set by whoever runs a plan that has exchanges."""
    epoch_order = staticmethod(epoch_order)

    def __init__(
        self,
        plan: Plan,
        threads: int,
        code_cache: CodeCache | None,
        prepare: Callable[[list[Any]], object] | None = None,
    ) -> None:
        """`prepare` gets a call that compiles each function, and may make those calls ahead of need."""
        self.plan, self.most_threads, self.prepare = plan, threads, prepare
        self.code_cache = code_cache
        self.buffers = {slot.name: slot for slot in plan.memory if isinstance(slot, Buffer) and slot.kept != "data"}
        self.arrays: dict[str, Array] = {}
        self.batch = 0

    def sizes(self, batch: int) -> dict[str, int]:
        """The numbers that each tensor needs room for, at the moment when most are in use."""
        threads, sizes = self._threads(batch), self._sizes(batch)
        whole = {name: size * (threads if self.buffers[name].kept == "block" else 1) for name, size in sizes.items()}
        return whole if sum(whole.values()) < _SURELY_FITS else busiest(list(self.buffers.values()), whole)

    def _sizes(self, batch: int) -> dict[str, int]:
        groups = -(-batch // self.plan.group)
        return {
            name: buffer.size * {
                "whole": groups * self._room(batch) ** (buffer.examples - 1) if buffer.examples else 1,
                "block": self._block(batch),
                "partial": self._threads(batch),
            }[buffer.kept]
            for name, buffer in self.buffers.items()
        }  # fmt: skip

    def _room(self, batch: int) -> int:
        return batch + -batch % self.plan.group

    def _threads(self, batch: int) -> int:
        return max(1, min(self.most_threads, (self.plan.work[0] * batch + self.plan.work[1]) // _WORK_FOR_A_THREAD))

    def _block(self, batch: int) -> int:
        return min(self.plan.block, -(-batch // (self.plan.group * self._threads(batch))))

    def _place(self) -> None:
        """Each worker has its own table of addresses, because its blocks of examples and its scratch are its own."""
        sizes, slots = self._sizes(self.batch), list(enumerate(self.plan.memory))
        routines = {k: x.with_room(self._room(self.batch)) if isinstance(x, Product) else x for k, x in slots}
        jobs = {k: slot.job(self._block(self.batch)) for k, slot in routines.items() if not isinstance(slot, Buffer)}
        if self.prepare:
            self.prepare([partial(self._compiled, *pair) for pair in dict.fromkeys(self._functions(jobs.values()))])
        shared, common = placed([buffer for buffer in self.buffers.values() if buffer.kept != "block"], sizes)
        private, blocks = placed([buffer for buffer in self.buffers.values() if buffer.kept == "block"], sizes)
        each = blocks + max([0, *(job.scratch for job in jobs.values())]) // 64 * 64 + 64
        self.arena = arena(common + each * self.threads)
        self.arrays = {name: self.arena[start : start + sizes[name] + 1] for name, start in shared.items()}
        self.jobs = {k: (job, self._table(job, self.arena[common + blocks :], each)) for k, job in jobs.items()}
        self.memory = np.zeros((self.threads, len(slots) + 1), np.int64)
        for k, slot in slots:
            if k in jobs:
                self.memory[:, k] = self.jobs[k][1].ctypes.data
            elif slot.kept != "data":
                starts = shared.get(slot.name, common + private.get(slot.name, 0) + each * np.arange(self.threads))
                self.memory[:, k] = self.arena.ctypes.data + self.arena.itemsize * starts

    def _allocate(self, batch: int) -> None:
        self.batch, self.threads = batch, self._threads(batch)
        self.crowding = Crowding(self.threads, self.plan.work[0] > 0 and batch <= self.plan.group * (self.threads - 1))
        self._place()
        code: list[list[int]] = []
        self.meetings: list[Any] = []
        self.ends = [self._assemble(part, code, 0) for part in (self.plan.setup, self.plan.steps)]
        self.code, self.desks = np.array(code, np.int64), aligned(DESK * self.threads, np.int64)
        self.clocks = np.zeros((self.threads, len(self.plan.sections) + 16), np.int64)
        self.desks[CLOCKS::DESK][: self.threads] = [row[1:].ctypes.data for row in self.clocks]
        self.desks[MEMORY::DESK][: self.threads] = [row.ctypes.data for row in self.memory]
        self.desks[ROOM] = self._room(batch)
        self.lead = self._compiled(lead, LEAD).ctypes
        self.serve = self._compiled(serve, SERVE).ctypes if self.threads > 1 else None
        self.board = aligned(32, np.int64)
        self.board[[CODE, DESKS]] = self.code.ctypes.data, self.desks.ctypes.data
        self.board[[THREADS, BLOCK, GROUP]] = self.threads, self._block(batch), self.plan.group

    def _functions(self, jobs: Iterable[Job]) -> Iterator[tuple[Callable[..., object], Any]]:
        """All that a run calls, each with its signature."""
        yield from ((job.routine, ROUTINE) for job in jobs)
        yield lead, LEAD
        if self.threads > 1:
            yield serve, SERVE
        yield from ((kernel, KERNEL) for kernel in _kernels([*self.plan.setup, *self.plan.steps]))

    def _compiled(self, function: Callable[..., object], signature: Any) -> Any:
        return compiled(function, signature, self.code_cache)

    def _table(self, job: Job, scratch: Array, stride: int) -> Array:
        fields = (field.ctypes.data if isinstance(field, np.ndarray) else field for field in job.fields)
        return np.array([self._compiled(job.routine, ROUTINE).address, scratch.ctypes.data, stride, *fields], np.int64)

    def _assemble(self, steps: Iterable[Any], code: list[list[int]], depth: int) -> int:
        for step in steps:
            start = len(code)
            if isinstance(step, Repeat):
                code.append([OPEN, step.depth, step.first, 0])
                self._assemble(step.body, code, depth + 1)
                code.append([HALT if step.halts else CLOSE, step.depth, step.last, start + 1])
            elif isinstance(step, Phase) and step.kind == "exchange":
                code.append([CALL, self._meeting(step), 0, 0])
            elif isinstance(step, Phase):
                code.append([{"serial": SERIAL, "split": SPLIT, "examples": BY_EXAMPLE}[step.kind], 0, depth, 0])
                code[start][1] = self._assemble(step.body, code, depth)
            else:
                code.append([CALL, self._compiled(step, KERNEL).address, 0, 0])
        return len(code)

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        """`count` is the number of examples where no input shows it. Without `batch`, a step takes them all."""
        self.data = {k: checked(self.plan.memory[k], inputs[name]) for name, k in self.plan.fetched.items()}
        self.count = example_count(list(self.data.values()), count)
        if (batch := min(batch or self.count, self.count)) != self.batch:
            self._allocate(batch)
        for k, array in self.data.items():
            self.memory[:, k] = array.ctypes.data
        for buffer in (self.buffers[name] for name in self.plan.inputs if not self.buffers[name].examples):
            strided(self.arrays[buffer.name], buffer.shape, buffer.strides)[...] = checked(buffer, inputs[buffer.name])
        self.order = np.arange(self.count, dtype=np.int64)
        self.board[[ORDER, ORDER_EPOCH, COUNT, BATCH]] = self.order.ctypes.data, -1, self.count, batch
        self.desks[DATA_SIZE] = self.count
        if self.plan.setup:
            self.board[[START, END, STEPS, ROW, LOSS, REASON]] = 0, self.ends[0], 1, 0, 0, 0
            self._run()
        self.clocks[:] = 0

    def load(self, rows: Mapping[str, Array], own: slice, total: int, count: int) -> None:
        """The next steps take these rows, this process's part of a minibatch of `total` from `count` examples."""
        for name, k in self.plan.fetched.items():
            self.data[k] = checked(self.plan.memory[k], rows[name])
            self.memory[:, k] = self.data[k].ctypes.data
        self.board[[COUNT, BATCH]] = own.stop - own.start
        self.desks[[TOTAL, BEFORE, DATA_SIZE]] = total, own.start, count

    def _meeting(self, phase: Phase) -> int:
        """The address of a function that compiled code calls in place of a kernel."""
        parts = [(part.kind, self.arrays[part.buffer][:-1]) for part in phase.body]
        self.meetings.append(_CALLBACK(lambda *_: exchange(parts, self.combine, not self.board[COUNT])))
        return ctypes.cast(self.meetings[-1], ctypes.c_void_p).value or 0

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """Gives each step's loss, and moves `position` on. It stops after a failure, or a loss that is not finite."""
        losses = np.zeros(steps, real)
        watched = {name: self.arrays[tensor].ctypes.data for name, tensor in self.plan.outputs.items()}
        loss, self.board[REASON] = watched.get("loss", 0) if self.plan.changed else 0, watched.get(FAILED, 0)
        self.board[[START, END, STEPS, SEED]] = *self.ends, steps, seed
        self.board[[EPOCH, ROW, LOSS, LOSSES]] = position.epoch, position.row, loss, losses.ctypes.data
        self.desks[STEP] = first = position.step
        try:
            with self.crowding.watching(steps):
                self._run()
        finally:  # an interrupt arrives as the compiled call returns
            position.step, position.epoch, position.row = (
                int(self.desks[STEP]),
                int(self.board[EPOCH]),
                int(self.board[ROW]),
            )
        return losses[: position.step - first]

    def _run(self) -> None:
        board = ctypes.cast(self.board.ctypes.data, ctypes.POINTER(ctypes.c_int64))
        self.desks[STATE::DESK] = IDLE
        others = [threading.Thread(target=self.serve, args=(board, k)) for k in range(1, self.crowding.awake)]
        try:
            for thread in others:
                thread.start()
            with one_lapack_thread(self.plan):
                self.lead(board)
        finally:
            self.desks[STATE::DESK] = DISMISSED
            for thread in (thread for thread in others if thread.ident):
                thread.join()

    def timings(self) -> list[tuple[float, Sequence[Charge]]]:
        """The seconds that each section has taken since `start`."""
        return list(zip(self.clocks[:, 2:].sum(0) / 1e9, self.plan.sections, strict=False))

    def outputs(self) -> dict[str, Array]:
        return {name: self._read(self.buffers[tensor]) for name, tensor in self.plan.shown.items()}

    def failure(self) -> float:
        """The number of the reason why the latest step failed, or ∞."""
        return float(self.arrays[self.plan.outputs[FAILED]][0] if FAILED in self.plan.outputs else np.inf)

    def changed(self) -> dict[str, Array]:
        return {name: self._read(self.buffers[name]) for name in self.plan.changed}

    def _read(self, buffer: Buffer) -> Array:
        flat, more = self.arrays[buffer.name], buffer.examples - 1
        if not buffer.examples:
            return np.array(strided(flat, buffer.shape, buffer.strides) - real(buffer.origin))
        shape = (*[self.batch] * more, *buffer.shape)
        strides = [buffer.size * self._room(self.batch) ** power for power in range(more, -1, -1)]
        groups, group = -(-self.batch // self.plan.group), self.plan.group
        view = strided(flat, (groups, group, *shape), (strides[0], 1, *strides[1:], *buffer.strides))
        return view.reshape(groups * group, *shape)[: self.batch] - real(buffer.origin)


def _kernels(steps: Iterable[Any]) -> Iterator[Any]:
    for step in (step for step in steps if not isinstance(step, Exchange)):
        yield from _kernels(step.body) if isinstance(step, Phase | Repeat) else [step]
