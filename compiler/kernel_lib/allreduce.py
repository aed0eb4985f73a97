"""Where processes that share a minibatch combine their sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .abi import Array, inf

_NEUTRAL = {"sum": 0, "prod": 1, "max": -inf, "min": inf}


@dataclass(frozen=True)
class Exchange:
    kind: str
    buffer: str


def exchange(parts: Sequence[tuple[str, Array]], combine: Callable[[str, Array], None], is_idle: bool) -> None:
    """The parts of one kind travel as one message. A process that had no example adds nothing."""
    for kind in dict.fromkeys(kind for kind, _ in parts):
        arrays = [array for own, array in parts if own == kind]
        message, start = np.concatenate(arrays), 0
        if is_idle:
            message[:] = _NEUTRAL[kind]
        combine(kind, message)
        for array in arrays:
            array[:], start = message[start : start + len(array)], start + len(array)
