"""The one allocation that holds a plan's buffers."""

from ..abi import Array
from .calls import REAL_BYTES, aligned

LINE, _HUGE_PAGE = 64 // REAL_BYTES, (2 << 20) // REAL_BYTES


def arena(count: int) -> Array:
    """Zeros. NumPy asks for huge pages from 4 MB on, and with them large products wait far less for addresses."""
    if count < _HUGE_PAGE // 4:
        return aligned(count)
    block = aligned(count + 2 * _HUGE_PAGE)
    return block[-block.ctypes.data // REAL_BYTES % _HUGE_PAGE :]
