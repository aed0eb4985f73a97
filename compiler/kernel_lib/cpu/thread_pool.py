"""Runs a plan's kernels, many steps in one compiled call, on a few threads.

The plan is a list of instructions. The calling thread walks it, and at each phase offers a chunk to each other worker.
It does any chunk itself that has not been taken by the time its own is done, so a busy computer delays nothing. Chunks
are fixed beforehand, so the result does not depend on who ran them.
"""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..abi import (
    COPIES,
    EXAMPLES,
    FIRST,
    FRESH,
    KEY,
    LAST,
    MEMORY,
    REALS_TABLE,
    ROWS,
    SIZES_TABLE,
    STEP,
    TIME,
    UNSETTLED,
    WORKER,
    WORKERS,
    Pointer,
    inf,
)
from ..jit import helper
from ..special import shuffle
from .calls import REAL_BYTES, TABLE, buffer_at, call_address, table_at
from .compilation import IS_X86
from .math import mix
from .simd import I32, INTEGER, at, inlined, llvm, minimum, operation
from .timers import nanoseconds

# An instruction is four integers: its code, and then its operands.
CALL, OPEN, CLOSE, HALT, SERIAL, SPLIT, BY_EXAMPLE, FIRST_BLOCK, NEXT_BLOCK = range(9)
# The entries of the shared state.
CODE, WORKER_STATES, THREADS, BLOCK, GROUP, START, END, STEPS = range(8)
SEED, ORDER, ORDER_EPOCH, COUNT, BATCH, EPOCH, ROW, LOSS, LOSSES, REASON, MOST_COPIES = range(8, 19)
# A worker's own state is its `run`, its status, the program counter of the phase that it is offered, and its duty.
STATUS, PC, DUTY, STATE_SIZE = 62, 63, 64, 80
IDLE, OFFERED, TAKEN = range(3)
DISMISSED, WANTED, RESTING = range(3)
_REST_NANOSECONDS = 1_000_000
"""How long a worker waits for another call."""

RUN_LEADER, RUN_WORKER = types.int64(TABLE), types.void(TABLE, INTEGER)


@operation(lambda address, memory, run: (types.none, INTEGER, INTEGER, run))
def _call_kernel(builder: Any, address: Any, memory: Any, run: Any) -> None:
    call_address(builder, address, builder.inttoptr(memory, run.type), run)


@operation(lambda state: (INTEGER, state))
def _status(builder: Any, state: Any) -> Any:
    return builder.load_atomic(builder.gep(state, [I32(STATUS)]), "acquire", 8)


@operation(lambda state: (INTEGER, state))
def _duty(builder: Any, state: Any) -> Any:
    return builder.load_atomic(builder.gep(state, [I32(DUTY)]), "acquire", 8)


@operation(lambda state, status: (types.none, state, INTEGER))
def _set_status(builder: Any, state: Any, status: Any) -> None:
    builder.store_atomic(status, builder.gep(state, [I32(STATUS)]), "release", 8)


@operation(lambda state: (types.boolean, state))
def _take(builder: Any, state: Any) -> Any:
    offered, taken = (ir.IntType(64)(status) for status in (OFFERED, TAKEN))
    return builder.extract_value(
        builder.cmpxchg(builder.gep(state, [I32(STATUS)]), offered, taken, "acq_rel", "acquire"), 1
    )


@operation(lambda spins: (INTEGER, INTEGER))
def _wait(builder: Any, spins: Any) -> Any:
    """Count one more iteration of a spin, and after many let another thread have the core."""
    with builder.if_then(builder.icmp_signed(">", spins, spins.type(20000))):
        llvm(builder, "SwitchToThread" if os.name == "nt" else "sched_yield", I32)
    return builder.add(spins, spins.type(1))


@operation(lambda bits, kept: (INTEGER, INTEGER, INTEGER))
def _float_mode(builder: Any, bits: Any, kept: Any) -> Any:
    """Set the x86 control register to `bits` and what `kept` keeps of it, and give its old value."""
    if REAL_BYTES == 8 or not IS_X86:
        return bits
    slot = cgutils.alloca_once(builder, I32)
    llvm(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), slot)
    old = builder.zext(builder.load(slot), bits.type)
    builder.store(builder.trunc(builder.or_(bits, builder.and_(old, kept)), I32), slot)
    llvm(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), slot)
    return old


_FLUSH_DENORMALS = 0x8040


@inlined
def _advance(shared: Pointer, run: Pointer, pc: int) -> int:
    """Carry out a CALL, an OPEN, a CLOSE or a HALT, and give the next program counter."""
    instruction = at(table_at(shared[CODE]), 4 * pc)
    if instruction[0] == CALL:
        run[SIZES_TABLE], run[REALS_TABLE] = instruction[2], instruction[3]
        _call_kernel(instruction[1], run[MEMORY], run)
    elif instruction[0] == OPEN:
        run[TIME + instruction[1]] = instruction[2]
    elif run[TIME + instruction[1]] != instruction[2] and (instruction[0] == CLOSE or run[UNSETTLED]):
        run[TIME + instruction[1]] += 1 if instruction[2] > run[TIME + instruction[1]] else -1
        if instruction[0] == HALT:
            run[UNSETTLED] = 0
        pc = instruction[3] - 1
    return pc + 1


@helper
def _take_block(shared: Pointer, run: Pointer, last: int) -> bool:
    """Move on to the next of the nearly equal blocks of groups before `last`, if there is one."""
    first = run[LAST]
    if first >= last:
        return False
    blocks = (last - first + shared[BLOCK] - 1) // shared[BLOCK]
    size = (last - first + blocks - 1) // blocks
    run[FIRST], run[LAST] = first, minimum(last, first + minimum(shared[BLOCK], size + size % 2))
    return True


@helper
def _run_chunk(shared: Pointer, run: Pointer) -> None:
    instruction = at(table_at(shared[CODE]), 4 * run[PC])
    by_example, groups = instruction[0] == BY_EXAMPLE, (run[EXAMPLES] - 1) // shared[GROUP] + 1
    last = groups * (run[WORKER] + 1) // run[WORKERS]
    if by_example:
        run[LAST], run[FRESH] = groups * run[WORKER] // run[WORKERS], 1
    while not by_example or _take_block(shared, run, last):
        pc = run[PC] + 1
        while pc < instruction[1]:
            pc = _advance(shared, run, pc)
        if not by_example:
            break
        run[FRESH] = 0


@inlined
def _run_phase(shared: Pointer, pc: int, workers: int) -> None:
    own = table_at(shared[WORKER_STATES])
    own[PC], own[WORKERS] = pc, workers
    for worker in range(1, workers):
        state = at(own, worker * STATE_SIZE)
        for slot in range(TIME + table_at(shared[CODE])[4 * pc + 2]):
            state[slot] = own[slot]
        state[WORKER], state[PC] = worker, pc
        _set_status(state, OFFERED)
    for worker in range(workers):
        state, spins = at(own, worker * STATE_SIZE), 0
        if worker == 0 or _take(state):
            _run_chunk(shared, state)
            _set_status(state, IDLE)
        while _status(state) != IDLE:
            spins = _wait(spins)
        own[UNSETTLED] |= state[UNSETTLED]


def run_leader(shared: Pointer) -> int:
    """Take shared[STEPS] steps, or stop after one that fails or whose loss is not finite. Gives the number taken."""
    mode, run, rows = _float_mode(_FLUSH_DENORMALS, -1), table_at(shared[WORKER_STATES]), table_at(shared[ORDER])
    taken, shuffled = 0, shared[BATCH] < shared[COUNT]
    while taken < shared[STEPS]:
        if shuffled and shared[ORDER_EPOCH] != shared[EPOCH]:
            shuffle(rows, shared[COUNT], shared[SEED], shared[EPOCH])
            shared[ORDER_EPOCH] = shared[EPOCH]
        run[EXAMPLES], run[ROWS] = minimum(shared[BATCH], shared[COUNT] - shared[ROW]), shared[ORDER] + 8 * shared[ROW]
        run[KEY] = mix(shared[SEED], run[STEP])
        run[COPIES] = minimum(shared[MOST_COPIES], (run[EXAMPLES] - 1) // shared[GROUP] + 1)
        pc = shared[START]
        while pc < shared[END]:
            instruction = at(table_at(shared[CODE]), 4 * pc)
            if instruction[0] < SERIAL:
                pc = _advance(shared, run, pc)
            elif instruction[0] >= FIRST_BLOCK:
                run[FRESH] = instruction[0] == FIRST_BLOCK
                run[LAST] = 0 if run[FRESH] else run[LAST]
                pc = instruction[1] if _take_block(shared, run, run[EXAMPLES]) else instruction[2]
            else:
                kind = instruction[0]
                _run_phase(shared, pc, 1 if kind == SERIAL else shared[THREADS] if kind == SPLIT else run[COPIES])
                pc = instruction[1]
        run[STEP], shared[ROW], taken = run[STEP] + 1, shared[ROW] + run[EXAMPLES], taken + 1
        if shared[ROW] == shared[COUNT]:
            shared[EPOCH], shared[ROW] = shared[EPOCH] + 1, 0
        if shared[LOSS]:
            loss = buffer_at(shared[LOSSES])[taken - 1] = buffer_at(shared[LOSS])[0]
            if loss - loss != 0:
                break
        if shared[REASON] and buffer_at(shared[REASON])[0] < inf:
            break
    _float_mode(mode, 0)
    return taken


def run_worker(shared: Pointer, worker: int) -> None:
    """Until it is dismissed, or has rested for long."""
    state, spins, rests_since = at(table_at(shared[WORKER_STATES]), worker * STATE_SIZE), 0, 0
    _float_mode(_FLUSH_DENORMALS, -1)
    while _duty(state) != DISMISSED:
        spins = _wait(spins)
        if _status(state) == OFFERED and _take(state):
            _run_chunk(shared, state)
            _set_status(state, IDLE)
            spins = 0
        if _duty(state) == WANTED:
            rests_since = 0
        elif rests_since == 0:
            rests_since = nanoseconds(1)
        elif abs(nanoseconds(1) - rests_since) > _REST_NANOSECONDS:
            break
