"""The shape of a block of CUDA threads, and how its threads find their work and pass values to each other."""

import os
import threading
from typing import Any

import numba
from numba import cuda

from ..abi import Array, Number
from ..jit import helper

SIMULATED = bool(numba.config.ENABLE_CUDASIM)
_IS_SMALL = SIMULATED and not os.environ.get("EQC_SIMULATE_FULL_BLOCKS")
"""The simulator starts a real thread for each, so there a block is small. The kernels are the same."""
WARP_STEPS, SIDE, DEPTH, MOST_BLOCKS, MOST_SLICES = (1, 2, 32, 2, 2) if _IS_SMALL else (5, 16, 16, 1 << 16, 1 << 10)
WARP, THREADS = 1 << WARP_STEPS, SIDE * SIDE
WARPS = THREADS // WARP
ROOM_1, ROOM_2, ROOM_4 = (DEPTH * (SIDE * registers + 1) for registers in (1, 2, 4))


@helper
def pieces(count: int, size: int) -> int:
    return (count + size - 1) // size


def blocks_for(points: int, threads_per_point: int) -> Any:
    return pieces(points, THREADS // threads_per_point)


@helper
def end_of_run(keys: Array, first: int, count: int) -> int:
    """Where the run of equal keys that starts at `first` ends. If none starts there, that is `first` itself."""
    end = first
    if first == 0 or keys[first - 1] != keys[first]:
        while end < count and keys[end] == keys[first]:
            end += 1
    return end


@helper
def _shuffled(value: Number, mask: int) -> Number:
    return cuda.shfl_xor_sync(0xFFFFFFFF, value, mask)


_OFFERED: list[Number] = [0] * THREADS


def _passed(value: Number, mask: int) -> Number:
    """The simulator lacks the shuffle instruction. Its device functions race to find `cuda`, so this is not one."""
    thread: Any = threading.current_thread()
    _OFFERED[thread.threadIdx.x] = value
    thread.syncthreads()
    other = _OFFERED[thread.threadIdx.x ^ mask]
    thread.syncthreads()
    return other


from_lane = _passed if SIMULATED else _shuffled
"""The value of the thread whose number in the warp differs by the bits of `mask`."""
