"""Large arrays that cross between the caller and the kernels without a copy.

An input is read where it lies, and never written. A result is written into memory of its own, which the caller is
given, and which is used again once no array refers to it.
"""

import weakref

import numpy as np

from ..abi import Array, real
from ..config import LANES
from .calls import REAL_BYTES, aligned

_PAGE = 4096


def has_slack(array: Array) -> bool:
    """May a vector that starts inside the array run past its end? It may within the same page."""
    return bool(array.flags.aligned and -(array.ctypes.data + array.nbytes) % _PAGE >= LANES * REAL_BYTES)


class Recycler:
    """Hands out arrays of one size. It keeps the memory of one that was dropped, since new pages are slow to touch."""

    def __init__(self, size: int) -> None:
        self.size, self.spare = size, list[Array]()

    def take(self) -> Array:
        block = self.spare.pop() if self.spare else self._allocate()
        array = np.frombuffer(block.data, real)  # its views refer to it, and not to the block
        weakref.finalize(array, self.spare.__setitem__, slice(None), [block]).atexit = False
        return array

    def _allocate(self) -> Array:
        block, step = aligned(self.size + 128 // REAL_BYTES), 128 // REAL_BYTES
        return block[: self.size] if has_slack(block[: self.size]) else block[step : step + self.size]

    def readable(self, array: Array) -> Array:
        """The array itself, flat, or a copy if the kernels could fault at its end."""
        if has_slack(array):
            return array.reshape(-1)
        copy = self.take()
        copy[:] = array.reshape(-1)
        return copy
