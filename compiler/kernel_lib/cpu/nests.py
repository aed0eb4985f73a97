"""From a `Nest` of a plan to its function, and to the tables in which that finds its numbers."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from ..abi import REALS_TABLE, SIZES_TABLE, Array, Nest, real
from . import exports
from .calls import BUFFER, TABLE
from .simd import I32, REALS, operation


@operation(lambda run: (TABLE, run))
def sizes_of(builder: Any, run: Any) -> Any:
    return builder.inttoptr(builder.load(builder.gep(run, [I32(SIZES_TABLE)])), ir.IntType(64).as_pointer())


@operation(lambda run: (BUFFER, run))
def reals_of(builder: Any, run: Any) -> Any:
    return builder.inttoptr(builder.load(builder.gep(run, [I32(REALS_TABLE)])), REALS.element.as_pointer())


_GLOBALS = vars(exports) | {"sizes_of": sizes_of, "reals_of": reals_of}


@cache
def function_of(body: str) -> Callable[..., None]:
    """It is named after its text, so machine code that is cached under that name is never stale."""
    name, made = f"nest_{hashlib.sha256(body.encode()).hexdigest()[:24]}", dict[str, Any]()
    exec(f"def {name}(mem, run):\n{body}", _GLOBALS, made)
    function: Callable[..., None] = made[name]
    return function


def tables_of(nest: Nest) -> tuple[Array, Array]:
    with np.errstate(over="ignore"):
        return np.array(nest.sizes, np.int64), np.array(nest.reals, real)
