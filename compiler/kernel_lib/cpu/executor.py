"""Gives a plan its memory, and runs it on the CPU."""

import ctypes
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..abi import (
    BEFORE,
    DATA_SIZE,
    MEMORY,
    NOT_FINITE,
    REHEARSAL,
    ROOM,
    STEP,
    TIMERS,
    TOTAL,
    Array,
    Buffer,
    Charge,
    Nest,
    Phase,
    Plan,
    Position,
    Repeat,
    checked,
    example_count,
    real,
    strided,
)
from ..allreduce import Exchange, exchange, protocol
from ..kinds import FAILED, BufferKind, PhaseKind
from ..placement import assign_offsets, peak_live
from ..special import epoch_order
from .arena import LINE, arena
from .calls import KERNEL, ROUTINE, Job, aligned
from .compilation import CodeCache, compiled, is_cached
from .gemm import Product
from .in_place import Recycler
from .linalg.routines import calls_lapack, is_mostly_lapack, lapack_threads
from .nests import function_of, tables_of
from .team import Team
from .thread_backoff import ThreadBackoff
from .thread_pool import (
    BATCH,
    BLOCK,
    BY_EXAMPLE,
    CALL,
    CLOSE,
    CODE,
    COUNT,
    END,
    EPOCH,
    FIRST_BLOCK,
    GROUP,
    HALT,
    LOSS,
    LOSSES,
    MOST_COPIES,
    NEXT_BLOCK,
    OPEN,
    ORDER,
    ORDER_EPOCH,
    REASON,
    ROW,
    RUN_LEADER,
    RUN_WORKER,
    SEED,
    SERIAL,
    SPLIT,
    START,
    STATE_SIZE,
    STEPS,
    THREADS,
    WORKER_STATES,
    run_leader,
    run_worker,
)

_WORK_FOR_A_THREAD = 150_000
"""The operations in a step for which one more thread is started."""
_SURELY_FITS = 1 << 26
"""Below this many numbers in all, it is not worth finding which are in use together."""

_PHASE_CODES: dict[str, int] = {PhaseKind.SERIAL: SERIAL, PhaseKind.SPLIT: SPLIT, PhaseKind.EXAMPLES: BY_EXAMPLE}
_UNNAMED = (BufferKind.DATA, BufferKind.SUCCESSOR)
"""These share a tensor's name with its own buffer."""
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


class CpuExecutor:
    """`start` takes the inputs, `advance` takes steps, and `outputs` and `changed` give the results."""

    combine: Callable[[str, Array], None]
    """Set by whoever runs a plan that has exchanges."""
    epoch_order, protocol = staticmethod(epoch_order), staticmethod(protocol)

    def __init__(
        self,
        plan: Plan,
        threads: int,
        code_cache: CodeCache | None,
        prepare: Callable[[list[Any]], object] | None = None,
    ) -> None:
        """`prepare` gets a call that compiles each function not yet cached, and may make those calls early."""
        self.plan, self.most_threads, self.prepare = plan, threads, prepare
        self.code_cache = code_cache
        buffers = (slot for slot in plan.memory if isinstance(slot, Buffer))
        self.buffers = {buffer.name: buffer for buffer in buffers if buffer.kept not in _UNNAMED}
        self.in_place, self.successors = (self._slots(kind) for kind in (BufferKind.IN_PLACE, BufferKind.SUCCESSOR))
        self.arrays: dict[str, Array] = {}
        self.batch, self._needed = 0, (0, dict[str, int]())
        self.calls_lapack, self.lapack_threads = calls_lapack(plan), 1
        if is_mostly_lapack(plan):
            self.most_threads, self.lapack_threads = 1, threads
        self.update, self.donated = 0, set[str]()
        """Where the update begins in the code, if it can be rehearsed, and the inputs that it may overwrite."""
        self.has_overwritten = False

    def _slots(self, kind: BufferKind) -> dict[str, int]:
        return {x.name: k for k, x in enumerate(self.plan.memory) if isinstance(x, Buffer) and x.kept == kind}

    def _is_private(self, buffer: Buffer) -> bool:
        """Does each worker have its own?"""
        return buffer.kept == BufferKind.BLOCK and not self.plan.is_cooperative

    def sizes(self, batch: int) -> dict[str, int]:
        """The numbers that each tensor needs room for, at the moment when most are in use."""
        if self._needed[0] != batch:
            self._needed = batch, self._peak_sizes(batch)
        return self._needed[1]

    def _peak_sizes(self, batch: int) -> dict[str, int]:
        threads, sizes = self._threads(batch), self._sizes(batch)
        totals = {
            name: size * threads if self._is_private(self.buffers[name]) else size for name, size in sizes.items()
        }
        return totals if sum(totals.values()) < _SURELY_FITS else peak_live(list(self.buffers.values()), totals)

    def _sizes(self, batch: int) -> dict[str, int]:
        return {name: buffer.size * self._copies(buffer, batch) for name, buffer in self.buffers.items()}

    def _copies(self, buffer: Buffer, batch: int) -> int:
        if buffer.kept == BufferKind.BLOCK:
            return self._block(batch)
        if buffer.kept == BufferKind.PARTIAL:
            return self._threads(batch)
        groups = -(-batch // self.plan.group)
        return int(groups * self._room(batch) ** (buffer.examples - 1)) if buffer.examples else 1

    def _room(self, batch: int) -> int:
        return batch + -batch % self.plan.group

    def _threads(self, batch: int) -> int:
        return max(1, min(self.most_threads, (self.plan.work[0] * batch + self.plan.work[1]) // _WORK_FOR_A_THREAD))

    def _parts(self, batch: int) -> int:
        """Into how many parts the examples are divided."""
        return 1 if self.plan.is_cooperative else self._threads(batch)

    def _block(self, batch: int) -> int:
        return min(self.plan.block, -(-batch // (self.plan.group * self._parts(batch))))

    def _lay_out_memory(self) -> None:
        """Each worker has its own table of addresses, because its blocks of examples and its scratch are its own."""
        sizes, slots = self._sizes(self.batch), list(enumerate(self.plan.memory))
        routines = {k: x.with_room(self._room(self.batch)) if isinstance(x, Product) else x for k, x in slots}
        jobs = {k: slot.job(self._block(self.batch)) for k, slot in routines.items() if not isinstance(slot, Buffer)}
        if self.prepare:
            self.prepare([partial(self._compiled, *pair) for pair in self._missing(jobs.values())])
        buffers = [buffer for buffer in self.buffers.values() if buffer.name not in self.in_place]
        offsets, common = assign_offsets([buffer for buffer in buffers if not self._is_private(buffer)], sizes, LINE)
        private, blocks = assign_offsets([buffer for buffer in buffers if self._is_private(buffer)], sizes, LINE)
        self.recyclers = {name: Recycler(sizes[name]) for name in self.in_place}
        each = blocks + max([0, *(job.scratch for job in jobs.values())]) // 64 * 64 + 64
        self.arena = arena(common + each * self.threads)
        self.arrays = {name: self.arena[start : start + sizes[name] + 1] for name, start in offsets.items()}
        shared = (buffer for buffer in buffers if buffer.name in self.plan.inputs and not buffer.examples)
        self.copied = {x.name: strided(self.arrays[x.name], x.shape, x.strides) for x in shared}
        self.jobs = {k: (job, self._table(job, self.arena[common + blocks :], each)) for k, job in jobs.items()}
        self.memory = np.zeros((self.threads, len(slots) + 1), np.int64)
        for k, slot in slots:
            if k in jobs:
                self.memory[:, k] = self.jobs[k][1].ctypes.data
            elif slot.kept not in (*_UNNAMED, BufferKind.IN_PLACE):
                starts = offsets.get(slot.name, common + private.get(slot.name, 0) + each * np.arange(self.threads))
                self.memory[:, k] = self.arena.ctypes.data + self.arena.itemsize * starts

    def _allocate(self, batch: int) -> None:
        self.batch, self.threads = batch, self._threads(batch)
        has_spare = self.plan.work[0] > 0 and batch <= self.plan.group * (self._parts(batch) - 1)
        self.backoff = ThreadBackoff(self.threads, has_spare)
        self._lay_out_memory()
        code: list[list[int]] = []
        self.callbacks: list[Any] = []
        self.tables: list[Array] = []
        self.ends = [self._assemble(part, code, 0) for part in (self.plan.setup, self.plan.steps)]
        self.code, self.worker_states = np.array(code, np.int64), aligned(STATE_SIZE * self.threads, np.int64)
        self.timers = np.zeros((self.threads, len(self.plan.sections) + 16), np.int64)
        self.worker_states[TIMERS::STATE_SIZE][: self.threads] = [row[1:].ctypes.data for row in self.timers]
        self.worker_states[MEMORY::STATE_SIZE][: self.threads] = [row.ctypes.data for row in self.memory]
        self.worker_states[ROOM] = self._room(batch)
        self.run_leader = self._compiled(run_leader, RUN_LEADER).ctypes
        self.shared = aligned(32, np.int64)
        self.shared[[CODE, WORKER_STATES]] = self.code.ctypes.data, self.worker_states.ctypes.data
        self.shared[[THREADS, BLOCK, GROUP]] = self.threads, self._block(batch), self.plan.group
        self.shared[MOST_COPIES] = self._parts(batch)
        self.address = self.shared.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))
        work = self._compiled(run_worker, RUN_WORKER) if self.threads > 1 else None
        self.team = work and Team(self.address, self.worker_states, work.ctypes)

    def _missing(self, jobs: Iterable[Job]) -> list[tuple[Callable[..., object], Any]]:
        """What is not cached yet. The slowest to compile come first: routines, and then kernels by their lengths."""
        pairs = (pair for pair in dict.fromkeys(self._functions(jobs)) if not is_cached(*pair, self.code_cache))
        return sorted(pairs, key=lambda pair: (pair[1] == KERNEL, -len(pair[0].__code__.co_code)))

    def _functions(self, jobs: Iterable[Job]) -> Iterator[tuple[Callable[..., object], Any]]:
        """All that a run calls, each with its signature."""
        yield from ((job.routine, ROUTINE) for job in jobs)
        yield run_leader, RUN_LEADER
        if self.threads > 1:
            yield run_worker, RUN_WORKER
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
            elif isinstance(step, Phase) and step.kind == PhaseKind.EXCHANGE:
                code.append([CALL, self._exchange_callback(step), 0, 0])
            elif isinstance(step, Phase) and step.kind == PhaseKind.BLOCKS:
                code.append([FIRST_BLOCK, start + 1, 0, 0])
                code[start][2] = end = self._assemble(step.body, code, depth) + 1
                code.append([NEXT_BLOCK, start + 1, end, 0])
            elif isinstance(step, Phase) and step.kind == PhaseKind.UPDATE:
                self.update = start
                self._assemble(step.body, code, depth)
            elif isinstance(step, Phase):
                code.append([_PHASE_CODES[step.kind], 0, depth, 0])
                code[start][1] = self._assemble(step.body, code, depth)
            elif isinstance(step, Nest):
                self.tables += (tables := tables_of(step))
                address = self._compiled(function_of(step.body), KERNEL).address
                code.append([CALL, address, *(table.ctypes.data for table in tables)])
            else:
                code.append([CALL, self._compiled(step, KERNEL).address, 0, 0])
        return len(code)

    def start(self, inputs: Mapping[str, Array], batch: int | None = None, count: int = 1) -> None:
        """`count` is the number of examples where no input shows it. Without `batch`, a step takes them all."""
        self.inputs = inputs
        self.data = {k: checked(self.plan.memory[k], inputs[name]) for name, k in self.plan.fetched.items()}
        self.count = example_count(list(self.data.values()), count)
        if (batch := min(batch or self.count, self.count)) != self.batch:
            self._allocate(batch)
        for k, array in self.data.items():
            self.memory[:, k] = array.ctypes.data
        for buffer in (self.buffers[name] for name in self.plan.inputs if not self.buffers[name].examples):
            name, array = buffer.name, checked(buffer, inputs[buffer.name])
            if name in self.in_place:
                self._place(name, self.recyclers[name].readable(array))
            else:
                self.copied[name][...] = array
        self.order = np.arange(self.count, dtype=np.int64)
        self.shared[[ORDER, ORDER_EPOCH, COUNT, BATCH]] = self.order.ctypes.data, -1, self.count, batch
        self.worker_states[DATA_SIZE] = self.count
        if self.plan.setup:
            self.shared[[START, END, STEPS, ROW, LOSS, REASON]] = 0, self.ends[0], 1, 0, 0, 0
            self._run()
        self.timers[:] = 0

    def refresh(self, name: str, at: tuple[Any, ...]) -> None:
        """The caller has changed these elements of an array that it gave to `start`, and that has no examples."""
        if name in self.plan.inputs and not np.may_share_memory(self.arrays[name], self.inputs[name]):
            buffer = self.buffers[name]
            strided(self.arrays[name], buffer.shape, buffer.strides)[at] = self.inputs[name][at] + buffer.origin

    def _place(self, name: str, array: Array) -> None:
        self.arrays[name] = array
        self.memory[:, self.in_place[name]] = array.ctypes.data

    def load(self, rows: Mapping[str, Array], own: slice, total: int, count: int) -> None:
        """The next steps take these rows, this process's part of a minibatch of `total` from `count` examples."""
        for name, k in self.plan.fetched.items():
            self.data[k] = checked(self.plan.memory[k], rows[name])
            self.memory[:, k] = self.data[k].ctypes.data
        self.shared[[COUNT, BATCH]] = own.stop - own.start
        self.worker_states[[TOTAL, BEFORE, DATA_SIZE]] = total, own.start, count

    def _exchange_callback(self, phase: Phase) -> int:
        """The address of a function that compiled code calls in place of a kernel."""
        buffers = ((part.kind, self.buffers[part.buffer]) for part in phase.body)
        parts = [(kind, strided(self.arrays[x.name], x.shape, x.strides)) for kind, x in buffers]
        self.callbacks.append(_CALLBACK(lambda *_: exchange(parts, self.combine, not self.shared[COUNT])))
        return ctypes.cast(self.callbacks[-1], ctypes.c_void_p).value or 0

    def advance(self, position: Position, seed: int, steps: int = 1) -> Array:
        """Gives each step's loss, and moves `position` on. It stops after a failure, or a loss that is not finite."""
        for name in self.in_place.keys() & self.plan.outputs.values():
            self.arrays.pop(name, None)  # first, so that its memory may be the next
            self._place(name, self.recyclers[name].take())
        if not self.successors:
            return self._take_steps(position, seed, steps)
        donated, self.donated = self.donated, set()
        self.worker_states[NOT_FINITE::STATE_SIZE] = 0
        if donated:
            return self._rehearsed_step(position, seed, donated)
        first = self._step_into(position, seed, ())  # no one else has the new arrays, so later steps overwrite them
        if steps == 1 or not self._is_sound(first):
            return first
        return np.concatenate([first, self._take_steps(position, seed, steps - 1)])

    def donate(self, names: Collection[str]) -> None:
        """The next `advance` may overwrite these inputs, with finite values only. If it tries, it takes one step."""
        self.donated, self.has_overwritten = self.successors.keys() & names, False

    def _is_sound(self, losses: Array) -> bool:
        return bool(np.isfinite(losses[-1])) and self.failure() == np.inf

    def _rehearsed_step(self, position: Position, seed: int, donated: Collection[str]) -> Array:
        self.worker_states[REHEARSAL::STATE_SIZE], before = 1, position.step
        try:
            losses = self._take_steps(replace(position), seed, 1)
        finally:
            self.worker_states[REHEARSAL::STATE_SIZE] = 0
        may_overwrite = self._is_sound(losses) and bool(self.finite())
        try:
            return self._step_into(position, seed, donated if may_overwrite else (), self.update)
        finally:
            self.has_overwritten = may_overwrite and position.step > before
            for name in self.successors:
                self.recyclers[name].spare.clear()

    def _step_into(self, position: Position, seed: int, overwritten: Collection[str], start: int = 0) -> Array:
        """One step, whose other large results go to new arrays."""
        new = {x: self.arrays[x] if x in overwritten else self.recyclers[x].take() for x in self.successors}
        for name, k in self.successors.items():
            self.memory[:, k] = new[name].ctypes.data
        try:
            return self._take_steps(position, seed, 1, start)
        finally:
            for name, array in new.items():
                self._place(name, array)

    def _take_steps(self, position: Position, seed: int, steps: int, start: int = 0) -> Array:
        """`start` is the instruction to go on from, if not a step's first."""
        losses = np.zeros(steps, real)
        watched = {name: self.arrays[tensor].ctypes.data for name, tensor in self.plan.outputs.items()}
        loss = watched.get("loss", 0) if self.plan.changed else 0
        self.shared[REASON] = watched.get(FAILED, 0)
        self.shared[[START, END, STEPS, SEED]] = start or self.ends[0], self.ends[1], steps, seed
        self.shared[[EPOCH, ROW, LOSS, LOSSES]] = position.epoch, position.row, loss, losses.ctypes.data
        self.worker_states[STEP] = first = position.step
        try:
            with self.backoff.watching(steps):
                self._run()
        finally:  # an interrupt arrives as the compiled call returns
            position.step = int(self.worker_states[STEP])
            position.epoch, position.row = int(self.shared[EPOCH]), int(self.shared[ROW])
        return losses[: position.step - first]

    def _run(self) -> None:
        with (
            self.team.working(self.backoff.awake) if self.team else nullcontext(),
            lapack_threads(self.lapack_threads) if self.calls_lapack else nullcontext(),
        ):
            self.run_leader(self.address)

    def timings(self) -> list[tuple[float, Sequence[Charge]]]:
        """The seconds that each section has taken since `start`."""
        return list(zip(self.timers[:, 2:].sum(0) / 1e9, self.plan.sections, strict=False))

    def outputs(self) -> dict[str, Array]:
        return {name: self._read(self.buffers[tensor]) for name, tensor in self.plan.shown.items()}

    def failure(self) -> float:
        """The number of the reason why the latest step failed, or ∞."""
        return float(self.arrays[self.plan.outputs[FAILED]][0] if FAILED in self.plan.outputs else np.inf)

    def changed(self) -> dict[str, Array]:
        return {name: self._read(self.buffers[name]) for name in self.plan.changed}

    def finite(self) -> list[str]:
        """Those of `changed` that the latest steps have seen to be finite."""
        return [] if self.worker_states[NOT_FINITE::STATE_SIZE].any() else list(self.successors)

    def _read(self, buffer: Buffer) -> Array:
        if buffer.name in self.in_place:
            return self.arrays[buffer.name].reshape(*[self.batch] * buffer.examples, *buffer.shape)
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
        if isinstance(step, Phase | Repeat):
            yield from _kernels(step.body)
        else:
            yield function_of(step.body) if isinstance(step, Nest) else step
