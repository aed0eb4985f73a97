"""Where processes that share a minibatch combine their sums."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .abi import Array, Buffer, Plan, inf

_NEUTRAL = {"sum": 0, "prod": 1, "max": -inf, "min": inf}


@dataclass(frozen=True)
class Exchange:
    kind: str
    buffer: str


def exchange(parts: Sequence[tuple[str, Array]], combine: Callable[[str, Array], None], is_idle: bool) -> None:
    """The parts of one kind travel as one message. A process that had no example adds nothing.

    A part is a view of a tensor's elements, since the padding between them depends on the processor.
    """
    for kind in dict.fromkeys(kind for kind, _ in parts):
        arrays = [array for own, array in parts if own == kind]
        message, start = np.concatenate(arrays, axis=None), 0
        if is_idle:
            message[:] = _NEUTRAL[kind]
        combine(kind, message)
        for array in arrays:
            array[...], start = message[start : start + array.size].reshape(array.shape), start + array.size


def protocol(plan: Plan) -> list[tuple[str, str, tuple[int, ...]]]:
    """What the plan exchanges, in order, with its shape. Processes that work together must have the same."""

    def exchanges(steps: Iterable[Any]) -> Iterator[Exchange]:
        for step in steps:
            yield from [step] if isinstance(step, Exchange) else exchanges(getattr(step, "body", ()))

    shapes = {slot.name: slot.shape for slot in plan.memory if isinstance(slot, Buffer)}
    return [(part.kind, part.buffer, shapes[part.buffer]) for part in exchanges([*plan.setup, *plan.steps])]
