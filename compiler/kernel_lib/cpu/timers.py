"""The timers in kernels that are compiled for a profile. Each worker has its own row of them."""

import os
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ..abi import TIMERS, WORKERS, Pointer
from ..jit import helper
from .calls import table_at
from .simd import I32, INTEGER, llvm, operation

_CLOCK = "_timespec64_get" if os.name == "nt" else "timespec_get"
"""On Windows the standard name is only an inline function. Its nanoseconds fill the low half of their zeroed slot."""


@operation(lambda base: (INTEGER, INTEGER))
def nanoseconds(builder: Any, base: Any) -> Any:
    time = cgutils.alloca_once_value(builder, ir.ArrayType(base.type, 2)(None))
    llvm(builder, _CLOCK, I32, time, builder.trunc(base, I32))
    seconds, rest = (builder.extract_value(builder.load(time), k) for k in (0, 1))
    return builder.add(builder.mul(seconds, base.type(10**9)), rest)


@helper
def charge(run: Pointer, section: int) -> None:
    """Give a section the time since the last call, as this worker's part of the time that has passed for them all.

    Section 0 takes what lies between kernels. The entry before it holds the time of the last call.
    """
    now, timers = nanoseconds(1), table_at(run[TIMERS])
    timers[section] += (now - timers[-1]) // run[WORKERS]
    timers[-1] = now
