"""Runs a plan's kernels, many steps in one compiled call, on a few threads.

The plan is a list of instructions. The calling thread walks it, and at each phase offers a share to each other worker.
It does any share itself that has not been taken by the time its own is done, so a busy machine delays nothing. Shares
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
    ROWS,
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
from .simd import I32, WHOLE, at, inlined, llvm, minimum, operation

# An instruction is four integers: its code, and then its operands.
CALL, OPEN, CLOSE, HALT, SERIAL, SPLIT, BY_EXAMPLE = range(7)
# The board that all workers see.
CODE, DESKS, THREADS, BLOCK, GROUP, START, END, STEPS = range(8)
SEED, ORDER, ORDER_EPOCH, COUNT, BATCH, EPOCH, ROW, LOSS, LOSSES, REASON = range(8, 18)
# A worker's desk is its `run`, and then these.
DESK, STATE, PLACE = 64, 62, 63
IDLE, OFFERED, TAKEN, DISMISSED = range(4)

LEAD, SERVE = types.int64(TABLE), types.void(TABLE, WHOLE)


@operation(lambda address, memory, run: (types.none, WHOLE, WHOLE, run))
def _call_kernel(builder: Any, address: Any, memory: Any, run: Any) -> None:
    call_address(builder, address, builder.inttoptr(memory, run.type), run)


@operation(lambda desk: (WHOLE, desk))
def _state(builder: Any, desk: Any) -> Any:
    return builder.load_atomic(builder.gep(desk, [I32(STATE)]), "acquire", 8)


@operation(lambda desk, state: (types.none, desk, WHOLE))
def _set_state(builder: Any, desk: Any, state: Any) -> None:
    builder.store_atomic(state, builder.gep(desk, [I32(STATE)]), "release", 8)


@operation(lambda desk: (types.boolean, desk))
def _take(builder: Any, desk: Any) -> Any:
    offered, taken = (ir.IntType(64)(state) for state in (OFFERED, TAKEN))
    return builder.extract_value(
        builder.cmpxchg(builder.gep(desk, [I32(STATE)]), offered, taken, "acq_rel", "acquire"), 1
    )


@operation(lambda spins: (WHOLE, WHOLE))
def _wait(builder: Any, spins: Any) -> Any:
    """Count one more turn of a spin, and after many let another thread have the core."""
    if os.name == "posix":
        with builder.if_then(builder.icmp_signed(">", spins, spins.type(20000))):
            llvm(builder, "sched_yield", I32)
    return builder.add(spins, spins.type(1))


@operation(lambda bits, kept: (WHOLE, WHOLE, WHOLE))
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
def _advance(board: Pointer, run: Pointer, place: int) -> int:
    """Carry out a CALL, an OPEN, a CLOSE or a HALT, and give the place of the next instruction."""
    line = at(table_at(board[CODE]), 4 * place)
    if line[0] == CALL:
        _call_kernel(line[1], run[MEMORY], run)
    elif line[0] == OPEN:
        run[TIME + line[1]] = line[2]
    elif run[TIME + line[1]] != line[2] and (line[0] == CLOSE or run[UNSETTLED]):
        run[TIME + line[1]] += 1 if line[2] > run[TIME + line[1]] else -1
        if line[0] == HALT:
            run[UNSETTLED] = 0
        place = line[3] - 1
    return place + 1


@helper
def _do_share(board: Pointer, run: Pointer) -> None:
    line = at(table_at(board[CODE]), 4 * run[PLACE])
    groups = (run[EXAMPLES] - 1) // board[GROUP] + 1 if line[0] == BY_EXAMPLE else run[WORKERS]
    first, last = groups * run[WORKER] // run[WORKERS], groups * (run[WORKER] + 1) // run[WORKERS]
    run[FRESH] = 1
    while first < last:
        blocks = (last - first + board[BLOCK] - 1) // board[BLOCK]
        size = (last - first + blocks - 1) // blocks
        run[FIRST], run[LAST] = first, minimum(last, first + minimum(board[BLOCK], size + size % 2))
        place = run[PLACE] + 1
        while place < line[1]:
            place = _advance(board, run, place)
        first, run[FRESH] = run[LAST], 0


@inlined
def _do_phase(board: Pointer, place: int, workers: int) -> None:
    own = table_at(board[DESKS])
    own[PLACE], own[WORKERS] = place, workers
    for worker in range(1, workers):
        desk = at(own, worker * DESK)
        for slot in range(TIME + table_at(board[CODE])[4 * place + 2]):
            desk[slot] = own[slot]
        desk[WORKER], desk[PLACE] = worker, place
        _set_state(desk, OFFERED)
    for worker in range(workers):
        desk, spins = at(own, worker * DESK), 0
        if worker == 0 or _take(desk):
            _do_share(board, desk)
            _set_state(desk, IDLE)
        while _state(desk) != IDLE:
            spins = _wait(spins)
        own[UNSETTLED] |= desk[UNSETTLED]


def lead(board: Pointer) -> int:
    """Take board[STEPS] steps, or stop after one that fails or whose loss is not finite. Gives the number taken."""
    mode, run, rows = _float_mode(_FLUSH_DENORMALS, -1), table_at(board[DESKS]), table_at(board[ORDER])
    taken, shuffled = 0, board[BATCH] < board[COUNT]
    while taken < board[STEPS]:
        if shuffled and board[ORDER_EPOCH] != board[EPOCH]:
            shuffle(rows, board[COUNT], board[SEED], board[EPOCH])
            board[ORDER_EPOCH] = board[EPOCH]
        run[EXAMPLES], run[ROWS] = minimum(board[BATCH], board[COUNT] - board[ROW]), board[ORDER] + 8 * board[ROW]
        run[KEY] = mix(board[SEED], run[STEP])
        run[COPIES] = minimum(board[THREADS], (run[EXAMPLES] - 1) // board[GROUP] + 1)
        place = board[START]
        while place < board[END]:
            line = at(table_at(board[CODE]), 4 * place)
            if line[0] < SERIAL:
                place = _advance(board, run, place)
            else:
                _do_phase(board, place, 1 if line[0] == SERIAL else board[THREADS] if line[0] == SPLIT else run[COPIES])
                place = line[1]
        run[STEP], board[ROW], taken = run[STEP] + 1, board[ROW] + run[EXAMPLES], taken + 1
        if board[ROW] == board[COUNT]:
            board[EPOCH], board[ROW] = board[EPOCH] + 1, 0
        if board[LOSS]:
            loss = buffer_at(board[LOSSES])[taken - 1] = buffer_at(board[LOSS])[0]
            if loss - loss != 0:
                break
        if board[REASON] and buffer_at(board[REASON])[0] < inf:
            break
    _float_mode(mode, 0)
    return taken


def serve(board: Pointer, worker: int) -> None:
    desk, spins = at(table_at(board[DESKS]), worker * DESK), 0
    _float_mode(_FLUSH_DENORMALS, -1)
    while _state(desk) != DISMISSED:
        spins = _wait(spins)
        if _state(desk) == OFFERED and _take(desk):
            _do_share(board, desk)
            _set_state(desk, IDLE)
            spins = 0
